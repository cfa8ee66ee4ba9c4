"""The entry points by which the interpreter calls this package. It implements `extensions.Semantics`."""

from __future__ import annotations

from functools import partial

from prefixlint.interpreter import enums, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Class,
    Const,
    FilePath,
    Function,
    Native,
    Unknown,
    Value,
    Volatile,
)
from prefixlint.model.site import Site
from prefixlint.semantics import (
    clocks,
    dumps,
    formatting,
    introspection,
    paths,
    strings,
    template_loaders,
    unread,
)
from prefixlint.source import ir

item = clocks.item
lines = paths.lines
arithmetic = clocks.arithmetic
model_as_json = dumps.model_as_json
call = unread.call
affect = unread.affect


def attribute(m: Machine, value: Value, name: str, site: Site) -> Value:
    if isinstance(value, Volatile):
        return clocks.attribute(m, value, name, site)
    if isinstance(value, FilePath):
        return paths.attribute(m, value, name, site)
    if isinstance(value, Function | Class):
        return introspection.attribute(m, value, name, site)
    if isinstance(value, Const) and name != "value" and (own := enums.attribute(m, value, name, site)):
        return own
    # An enum member is taken for its value.
    return value if name == "value" else Native(partial(strings.method, m, value, name))


def sliced(m: Machine, value: Value, bounds: slice | None, site: Site) -> Value:
    """A slice of text or of a changing value. `bounds` is None where they are not known."""
    if isinstance(value, Volatile):
        return clocks.sliced(value, bounds.start, bounds.stop) if bounds else value
    return strings.sliced(m, value, bounds, site)


def operate(m: Machine, expr: ir.Operation, left: Value, right: Value, frame: Frame) -> Value | None:
    if expr.operator == "%" and text.is_text(left):
        return formatting.percent(m, left, right, expr, frame)
    return paths.divide(m, left, right, expr.site) if expr.operator == "/" else None


def as_text(
    m: Machine, value: Value, site: Site, frame: Frame, conversion: str | None, spec: Value | None
) -> Value:
    if isinstance(value, Volatile):
        return clocks.as_text(m, value, spec, site)
    if isinstance(value, Unknown):
        return dumps.unseen_as_str(m, value, site, frame)
    return dumps.as_str(m, value, site, frame, is_repr=conversion in ("r", "a"))


def after_call(m: Machine, arguments: Arguments, result: Value) -> Value:
    return template_loaders.template_named_in(m, arguments, result) or result
