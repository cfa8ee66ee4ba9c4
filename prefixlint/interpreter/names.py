"""What a name means: a variable, a class member, a global or a builtin.

A global is worked out on its own, by running only the top-level statements that bind it.
"""

from __future__ import annotations

import builtins
import re

from prefixlint.index import imports
from prefixlint.interpreter import merging, objects, run_once, statements, writers
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    Class,
    Const,
    FilePath,
    Function,
    Lazy,
    ModuleValue,
    Unknown,
    Value,
    library,
)
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Definition, Module

_BUILTINS = frozenset(dir(builtins))


def variable(frame: Frame, name: str) -> Value:
    """The value of a variable of this function or of one around it, or MISSING."""
    value = frame.variables.get(name, MISSING)
    while value is MISSING and frame.parent is not None:
        frame = frame.parent
        value = frame.variables.get(name, MISSING)
    return value


def lookup(m: Machine, frame: Frame, name: str, site: Site) -> Value:
    if (found := variable(frame, name)) is not MISSING:
        return found
    if frame.rendering is not None:
        return frame.rendering.lookup(m, frame, name, site)
    if frame.cls is not None and frame.cls.own(name):
        member = objects.class_attribute(m, frame.cls, name, site, frame)
        if type(member) is not Lazy or member.run is not m.run:
            return member
    module = frame.module
    assert module is not None
    value: Value = MISSING
    if name == "__file__":
        return FilePath(module.path, site, True)
    if name == "__package__":
        return Const(module.name if module.is_package else module.name.rpartition(".")[0], site)
    if name == "__name__":
        return Unknown("the name of the module", site, "setting", name)
    if frame.function is None and frame.definition is not None:
        # Code at the top level sees only what was bound above it.
        value = global_value(m, module, name, site, before=_top_level(frame.definition).index)
    if value is MISSING:
        value = global_value(m, module, name, site)
    return merging.or_else(m, value, lambda: _unbound(m, module, name, site))


def _top_level(definition: Definition) -> Definition:
    while definition.owner is not None:
        definition = definition.owner
    return definition


def _unbound(m: Machine, module: Module, name: str, site: Site) -> Value:
    if name in _BUILTINS:
        return library(f"builtins.{name}", site)
    # What a library exports is not known, but the names of the sources are.
    for node in module.star_imports:
        full = f"{node.module}.{name}"
        if not node.level and any(f"{call}.".startswith(f"{full}.") for call in m.world.sources.calls):
            return library(full, site)
    return Unknown("not defined", site, name=name)


def global_value(m: Machine, module: Module, name: str, site: Site, before: int | None = None) -> Value:
    bindings = [found for found in module.binding(name) if before is None or found.index < before]
    if not bindings:
        source = imports.star_source(m.project, module, name) or imports.submodule(m.project, module, name)
        return MISSING if source is None else _value_of(m, source, site)
    initial = m.once((module, name, len(bindings)), lambda: _run_bindings(m, module, name, bindings))
    if before is not None or bindings[-1].name == name:
        return initial
    return m.once((module, name), lambda: writers.global_with_writers(m, module, name, initial))


def _run_bindings(m: Machine, module: Module, name: str, bindings: list[Definition]) -> Value:
    frame = Frame(module, kept=run_once.at_the_top(m, module))
    for definition in bindings:
        frame.definition = definition
        if definition.kind == "function":
            frame.bind(definition.name, Function(m.world.routine(definition), Frame(module)))
        elif definition.kind == "class":
            frame.bind(definition.name, Class(m.world.class_info(definition)))
        elif not _is_script(definition) or len(bindings) == 1:
            m.visit(definition)
            statements.run_for(m, frame, definition.code(), {name})
            # The other names that the statement binds have their own bindings, which may come later.
            frame.variables = {name: frame.variables.get(name, MISSING)}
    return frame.variables.get(name, MISSING)


def _is_script(definition: Definition) -> bool:
    return re.match(r"\s*if __name__\b", definition.text) is not None


def import_value(m: Machine, frame: Frame, node: ir.Import) -> Value:
    module = frame.module
    assert module is not None
    return m.later(lambda: _value_of(m, imports.imported(m.project, node, module), node.site))


def _value_of(m: Machine, target: imports.Referent, site: Site) -> Value:
    if isinstance(target, str):
        return library(target, site)
    if isinstance(target, Module):
        return ModuleValue(target)
    return module_attribute(m, target[0], target[1], site)


def module_attribute(m: Machine, module: Module, name: str, site: Site) -> Value:
    if name == "__file__":
        return FilePath(module.path, site, True)
    value = global_value(m, module, name, site)
    return merging.or_else(m, value, lambda: Unknown("not found in its module", site, name=name))
