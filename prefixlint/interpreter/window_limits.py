"""Whether an ordinary conversation reaches the limit of a window on its history."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from prefixlint.interpreter import expressions, limits
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.linear import ONE, Linear
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Const, Unknown, Value
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, snake, walk

_WHOLE_CONTEXT = re.compile(r"context_(?:size|window|length)|n(?:um)?_ctx")

_LONG_WINDOW = 150
"""Messages. A window of this size is a safety net, and something else usually shortens the history first."""

_LARGE_BUDGET = 100_000
"""Tokens or characters. A limit of this size guards against an overflow, and is seldom reached."""


class Limit(Struct, frozen=True):
    is_reached: bool
    messages: int = 0
    """Zero for a budget, and where the number is not seen."""


def of_slice(m: Machine, bound: ir.Expr | None, count: Linear, frame: Frame) -> Limit:
    names = set(count) - {ONE}
    variable = next((node for node in _names_in(bound) if {dotted(node)} == names), None)
    if variable is None:
        return _of_sizes([] if names else [count[ONE]], bound, frame)
    numbers = _numbers(_options(m, expressions.delay(m, frame, variable)))
    sizes = [count[dotted(variable)] * number + count.get(ONE, 0) for number in numbers]
    return _of_sizes(sizes, bound, frame)


def of_queue(m: Machine, length: Value, frame: Frame) -> Limit:
    return _of_sizes(_numbers(_options(m, length)), None, frame)


def of_tests(m: Machine, tests: Sequence[ir.Compare], frame: Frame) -> Limit:
    """For comparisons of a history's size with a limit. The first that is reached makes the cut."""
    found = (_of_test(m, test, frame) for test in tests)
    return next((limit for limit in found if limit.is_reached), Limit(is_reached=False))


def counts_messages(test: ir.Compare) -> bool:
    return any(isinstance(side, ir.Call) and dotted(side) == "len" for side in (test.left, test.right))


def _of_test(m: Machine, test: ir.Compare, frame: Frame) -> Limit:
    bound = test.right if test.operator in (">", ">=") else test.left
    options = _options(m, expressions.delay(m, frame, bound))
    numbers = _numbers(options)
    if counts_messages(test):
        return _of_sizes(numbers, bound, frame)
    # A budget that is worked out is mostly the model's whole context.
    is_argument = any(isinstance(one, Unknown) and one.origin == "parameter" for one in options)
    is_modest = min(numbers) < _LARGE_BUDGET if numbers else is_argument
    return Limit(is_modest and not _WHOLE_CONTEXT.search(snake(dotted(bound))))


def _of_sizes(sizes: Sequence[float], bound: ir.Expr | None, frame: Frame) -> Limit:
    """`sizes` are the numbers of messages that defaults and callers give."""
    usual = [size for size in sizes if size < _LONG_WINDOW]
    is_set = bool(usual) if sizes else not _can_be_switched_off(bound, frame)
    return Limit(is_set and not _is_long_by_default(bound, frame), int(max(usual, default=0)))


def _options(m: Machine, limit: Value) -> list[Value]:
    return m.attempt(limits.CONDITION_EXPRESSIONS, lambda: list(m.options(limit))) or []


def _numbers(options: list[Value]) -> list[float]:
    """Zero and below stand for no limit."""
    values = (one.value for one in options if isinstance(one, Const))
    return [value for value in values if isinstance(value, int | float) and value > 0]


def _names_in(bound: ir.Expr | None) -> list[ir.Name | ir.Attribute]:
    return [node for node in walk(bound) if isinstance(node, ir.Name | ir.Attribute)] if bound else []


def _is_long_by_default(bound: ir.Expr | None, frame: Frame) -> bool:
    function = frame.function.routine.node if frame.function else None
    names = set(map(dotted, _names_in(bound)))
    parameters = [one for one in function.parameters if one.name in names] if function else []
    defaults = (getattr(one.default, "value", None) for one in parameters)
    return any(isinstance(default, int) and default >= _LONG_WINDOW for default in defaults)


def _can_be_switched_off(bound: ir.Expr | None, frame: Frame) -> bool:
    """Whether the way to the cut asks if a limit is set at all."""
    asked = {name for fork, _ in frame.path if fork.node for name in _asked_if_set(fork.node)}
    return not asked.isdisjoint(map(dotted, _names_in(bound)))


def _asked_if_set(test: ir.Node) -> Iterator[str]:
    match test:
        case ir.Name() | ir.Attribute():
            yield dotted(test)
        case ir.Unary(operator="not"):
            yield from _asked_if_set(test.operand)
        case ir.Operation(operator="and" | "or"):
            for operand in test.operands:
                yield from _asked_if_set(operand)
        case ir.Compare(right=ir.Constant(value=None | 0 | -1)):
            yield from _asked_if_set(test.left)
