"""Narrowing a value by the tests that the path has passed: under `if x:`, `x` is not None."""

from __future__ import annotations

from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Choice, Const, Lazy, Value
from prefixlint.source import ir
from prefixlint.source.syntax import dotted


def narrowed(m: Machine, frame: Frame, expr: ir.Name | ir.Attribute, value: Value) -> Value:
    """The value of a name or attribute, on the path that the frame has taken."""
    if frame.path and (type(value) is Lazy or type(value) is Choice):
        name = dotted(expr)
        for fork, arm in frame.path:
            if fork.present and (name, arm) in fork.present:
                return without_none(m, value)
    return value


def _may_be_none(value: Value) -> bool:
    if type(value) is Lazy:
        return type(value.result) is Choice if value.result else type(value.expr) is not ir.Text
    return type(value) is Choice


def without_none(m: Machine, value: Value) -> Value:
    if not _may_be_none(value):
        return value
    return m.later(_without_none, m, value, expr=value.expr if type(value) is Lazy else None)


def _without_none(m: Machine, value: Value) -> Value:
    value = m.force(value)
    if not isinstance(value, Choice):
        return MISSING if _is_none(value) else value
    arms = [MISSING if _is_none(arm) else without_none(m, arm) for arm in value.arms]
    left = [arm for arm in arms if arm is not MISSING]
    return left[0] if len(left) == 1 else Choice(value.fork, tuple(arms))


def _is_none(value: Value) -> bool:
    known = value.result if type(value) is Lazy else value
    return type(known) is Const and known.value is None
