"""What passing a test says of the value that was tested: under `if x:`, `x` is not None."""

from __future__ import annotations

from collections.abc import Iterator

from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Choice, Const, Lazy, Value
from prefixlint.source import ir
from prefixlint.source.syntax import dotted


def present_when(test: ir.Expr, arm: int = 0) -> Iterator[tuple[str, int]]:
    """Names that cannot be None, each with the arm of the test on which that holds."""
    match test:
        case ir.Name() | ir.Attribute():
            yield dotted(test), arm
        case ir.Walrus():
            yield test.name, arm
        case ir.Unary(operator="not"):
            yield from present_when(test.operand, 1 - arm)
        case ir.Compare(operator="is not" | "!=" | "is" | "==", right=ir.Constant(value=None)):
            if isinstance(test.left, ir.Name | ir.Attribute | ir.Walrus):
                yield from present_when(test.left, arm if test.operator in ("is not", "!=") else 1 - arm)
        case ir.Operation(operator="and" | "or"):
            # All operands of a true `and` are true, and all those of a false `or` are false.
            telling = arm if test.operator == "and" else 1 - arm
            for operand in test.operands:
                yield from (found for found in present_when(operand, arm) if found[1] == telling)


def narrowed(m: Machine, frame: Frame, expr: ir.Name | ir.Attribute, value: Value) -> Value:
    """The value of a name or attribute, on the path that the frame has taken."""
    if frame.path and _may_be_none(value):
        name = dotted(expr)
        if any((name, arm) in fork.present for fork, arm in frame.path):
            return without_none(m, value)
    return value


def _may_be_none(value: Value) -> bool:
    if isinstance(value, Lazy):
        return isinstance(value.result, Choice) if value.result else not isinstance(value.expr, ir.Text)
    return isinstance(value, Choice)


def without_none(m: Machine, value: Value) -> Value:
    if not _may_be_none(value):
        return value
    lazy = m.later(lambda: _without_none(m, m.force(value)))
    lazy.expr = value.expr if isinstance(value, Lazy) else None
    return lazy


def _without_none(m: Machine, value: Value) -> Value:
    if not isinstance(value, Choice):
        return MISSING if _is_none(value) else value
    arms = [MISSING if _is_none(arm) else without_none(m, arm) for arm in value.arms]
    left = [arm for arm in arms if arm is not MISSING]
    return left[0] if len(left) == 1 else Choice(value.fork, tuple(arms))


def _is_none(value: Value) -> bool:
    known = value.result if isinstance(value, Lazy) else value
    return isinstance(known, Const) and known.value is None
