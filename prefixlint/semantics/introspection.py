"""What code can ask of a function or a class: its name, docstring, signature, schema and subclasses."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import calls, dicts, expressions, objects
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    NONE,
    Arguments,
    Class,
    Const,
    Function,
    Instance,
    Native,
    Unknown,
    Value,
    library,
)
from prefixlint.model.site import Site
from prefixlint.semantics import dumps, json_schemas, tools
from prefixlint.source import ir

_SCHEMA_METHODS = ("model_json_schema", "schema")


def attribute(m: Machine, value: Function | Class, name: str, site: Site) -> Value:
    """An attribute that the source of the function or class does not define."""
    return (
        _of_function(m, value, name, site) if isinstance(value, Function) else _of_class(m, value, name, site)
    )


def _of_class(m: Machine, cls: Class, name: str, site: Site) -> Value:
    info = cls.info
    if name in _SCHEMA_METHODS:
        return Native(lambda _: json_schemas.of_class(m, info))
    if name == "schema_json":
        return Native(
            lambda given: dumps.dumps(m, json_schemas.of_class(m, info), dumps.json_style(m, given))
        )
    if name == "__subclasses__":
        children = tuple(Class(one) for one in info.subclasses if one.lineage[1:2] == [info])
        return Native(lambda _: m.new_list(children, site))
    return Unknown("generated from a class", site, "setting", name)


def _of_function(m: Machine, function: Function, name: str, site: Site) -> Value:
    node = function.routine.node
    if name in (assigned := _assigned(m, function)):
        return assigned[name]
    if name in ("__name__", "__qualname__"):
        return Const(function.routine.name, site)
    if name == "__doc__":
        return Const(node.docstring.value, node.docstring.site) if node and node.docstring else NONE
    if name == "__annotations__":
        return type_hints(m, function, site)
    if node is None or not node.decorators or function.routine in m.expanding:
        return Unknown("an attribute that is not modelled", site, name=name)
    m.refuse_probe()
    made = m.force(m.later(partial(_decorated, m, function, node)))
    if isinstance(made, Instance):
        return objects.attribute(m, made, name, site, function.closure)
    if isinstance(made, Function) and name in (assigned := _assigned(m, made)):
        return assigned[name]
    role = tools.role_of(name)
    part = tools.parts_of(m, function, function.closure).get(role) if role else None
    return part or Unknown("set by a decorator", site, "derived", name, base=function)


def _assigned(m: Machine, function: Function) -> dict[Hashable, Value]:
    return m.entries(dicts.attributes_of(m, function)).known


def _decorated(m: Machine, function: Function, node: ir.Function) -> Value:
    """The result of applying a function's decorators, which the interpreter otherwise skips."""
    frame = tools.defining_frame(function)
    result: Value = replace(function)  # A copy, so that what a decorator sets on it outlasts this run.
    m.expanding.add(function.routine)
    try:
        for decorator in reversed(node.decorators):
            wrap = expressions.delay(m, frame, decorator)
            wrapped = m.force(calls.call(m, wrap, Arguments(decorator.site, frame, (result,))))
            result = wrapped if isinstance(wrapped, Function | Instance) else result
    finally:
        m.expanding.discard(function.routine)
    return result


def type_hints(m: Machine, function: Function, site: Site) -> Value:
    read = partial(expressions.delay, m, tools.defining_frame(function))
    hints = {one.name: read(one.annotation) for one in tools.own_parameters(function) if one.annotation}
    return m.new_table(hints, site)


def signature(m: Machine, function: Function, site: Site) -> Value:
    """The result of `inspect.signature`. Only its `parameters` are modelled."""
    frame = tools.defining_frame(function)
    parameters = {one.name: _parameter(m, one, frame) for one in tools.own_parameters(function)}
    return _record({"parameters": m.new_table(parameters, site)})


def _parameter(m: Machine, parameter: ir.Parameter, frame: Frame) -> Value:
    def read(expr: ir.Expr | None) -> Value:
        return (
            expressions.delay(m, frame, expr) if expr else library("inspect.Parameter.empty", parameter.site)
        )

    name = Const(parameter.name, parameter.site)
    return _record(
        {"name": name, "annotation": read(parameter.annotation), "default": read(parameter.default)}
    )


def _record(fields: dict[str, Value]) -> Value:
    return Native(attribute=lambda name, site: fields.get(name) or library(f"inspect.{name}", site))
