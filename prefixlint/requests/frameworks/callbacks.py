"""The arguments that a library hands to the functions of the project that it calls."""

from __future__ import annotations

import re

from msgspec.structs import replace

from prefixlint.catalog.libraries import Callback, Context, Library
from prefixlint.index.frameworks import is_imported
from prefixlint.interpreter import calls, declared
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Function, Unknown, Value, derived
from prefixlint.model.site import Site
from prefixlint.requests.frameworks import graph_state
from prefixlint.semantics import settings_files, tools
from prefixlint.source import ir
from prefixlint.source.syntax import dotted


def argument(m: Machine, function: Function, parameter: ir.Parameter) -> Value | None:
    """The value that a library passes for a parameter. None unless a described library calls the function."""
    node, parameters = function.routine.node, tools.own_parameters(function)
    if node is None or parameter not in parameters:
        return None
    position = parameters.index(parameter)
    for decorator in node.decorators if position == 0 else ():
        if isinstance(decorator, ir.Call) and dotted(decorator) == "hydra.main":
            return settings_files.hydra_settings(m, calls.arguments_of(m, function.closure, decorator))
    for library, row in m.world.frameworks.callbacks:
        if position < len(row.parameters) and _is_called(m, library, row, function):
            return _of_class(m, row.parameters[position], function, parameter)
    return None


def _of_class(m: Machine, name: str, function: Function, parameter: ir.Parameter) -> Value:
    if name == graph_state.CLASS:
        unseen = Unknown("the state of a graph", parameter.site, "parameter", parameter.name)
        return graph_state.as_read_by(m, function, unseen)
    value = handed(name, parameter.site)
    return graph_state.within(m, function, value) if m.world.frameworks.middleware_of(name) else value


def context(m: Machine, row: Context, function: Value, held: Value) -> tuple[Value, ...]:
    """The arguments for a function that an agent calls for its prompt. `held` is the run's own context."""
    if not isinstance(function, Function):
        return ()
    first = next(iter(tools.own_parameters(function)), None)
    if first is None or first.default is not None or first.kind != "positional":
        return ()
    value = handed(row.name, first.site)
    if row.holds:
        held = derived(replace(value), row.holds, first.site) if held is MISSING else held
        if isinstance(first.annotation, ir.Subscript):
            held = declared.refine(m, held, first.annotation.index, function.closure)
        value.shadow = m.new_table({row.holds: held}, first.site, (replace(value),))
    return (value,)


def handed(name: str, site: Site) -> Unknown:
    """An object of a library's class, of which nothing else is known."""
    return Unknown("handed over by a library", site, "opaque", name, True)


def _is_called(m: Machine, library: Library, row: Callback, function: Function) -> bool:
    routine, owner, module = function.routine, function.owner, function.closure.module
    if routine.name in row.methods and owner is not None:
        return owner.extends(*row.bases)
    if not routine.decorators.isdisjoint(row.decorators):
        return module is not None and is_imported(library, module.text)
    if not row.handed_to or not routine.name.isidentifier():
        return False
    return any(
        found == routine.name
        for method in row.handed_to
        for definition in m.project.definitions_matching(method, re.compile(rf"{method}\("))
        for found in re.findall(
            rf"{method}\(\s*(?:[^,()]+,\s*)?(?:\w+=)?(?:\w+\.)*(\w+)\s*[,)]", definition.text
        )
    )
