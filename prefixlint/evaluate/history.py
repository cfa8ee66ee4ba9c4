"""Telling a window that slides on every turn from a list that is cut back now and then.

Both keep the last N. The difference is in the test that guards the cut: `len(h) > N` cuts each time, while
`len(h) > 2 * N`, or a budget, leaves the start alone for many turns.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from prefixlint.evaluate import expressions, limits, text
from prefixlint.evaluate.frame import Exit, Frame
from prefixlint.evaluate.machine import Machine
from prefixlint.evaluate.sources import new_hole
from prefixlint.evaluate.syntax import dotted, is_inequality, snake, walk
from prefixlint.evaluate.values import Const, Fork, Items, Lazy, List, Repeat, Unknown
from prefixlint.model.request import FEW_TURNS, Hole
from prefixlint.model.site import Site
from prefixlint.program import ir

RULE = "sliding-history"
HISTORY_NAME = re.compile(r"histor|messages|msgs|conversation|turns|dialog|transcript|chat_?log")
_COMPACTION = re.compile(r"summar|compact|compress|consolidat|condens|archiv|reset|clear")
_SIDE_CALL = re.compile(r"review|digest|title|judge|classif|analy[sz]|extract|reflect|naming|generate_name")
_WHOLE_CONTEXT = re.compile(r"context_(?:size|window|length)|n(?:um)?_ctx")
_SUMMARISES = re.compile(r"\w*summari[sz]e\w*\(")

_SHORTEST_WINDOW = 3
"""The last one or two messages are the newest turn, not a history."""

_EXCERPT = 8
"""Messages. Fewer are as often context for another call as the conversation itself."""

_LONG_WINDOW = 150
"""Messages. Few conversations fill a window of this size."""

_LARGE_BUDGET = 100_000
"""Tokens or characters. A limit of this size guards against an overflow, and is seldom reached."""

_SLACK = 2
"""A cut that leaves room for no more than one turn is made on every turn."""

_ALIAS_DEPTH = 3
"""Variables that are followed back to the arithmetic that made a number."""

LENGTH, _ONE = "len()", ""
Linear = dict[str, float]
"""A sum of terms: the length of a list, named numbers, and a constant."""


def is_window(hole: Hole) -> bool:
    return hole.rule == RULE


def linear(m: Machine, expr: ir.Expr, frame: Frame, depth: int = 0) -> Linear | None:
    match expr:
        case ir.Constant(value=int(number) | float(number)):
            return {_ONE: number}
        case ir.Call(function=ir.Name(id="len")):
            return {LENGTH: 1}
        case ir.Call(function=ir.Name(id="max" | "min" | "int"), arguments=arguments):
            varying = [argument for argument in arguments if not isinstance(argument, ir.Constant)]
            return linear(m, varying[0], frame, depth) if varying else None
        case ir.Unary(operator="-"):
            return _scaled(linear(m, expr.operand, frame, depth), -1)
        case ir.Operation(operator="+" | "-" | "*" | "/" | "//"):
            return _combined(expr.operator, [linear(m, operand, frame, depth) for operand in expr.operands])
        case ir.Name() | ir.Attribute() | ir.Subscript() | ir.Call():
            value = expressions.delay(m, frame, expr)
            known = m.probe(partial(text.constant, m, value))
            if known is not None and isinstance(known.value, int):
                return {_ONE: known.value}
            bound = value.expr if isinstance(expr, ir.Name) and isinstance(value, Lazy) else None
            if depth < _ALIAS_DEPTH and isinstance(bound, ir.Operation | ir.Unary | ir.Call):
                return linear(m, bound, frame, depth + 1) or {dotted(expr): 1}
            return {dotted(expr): 1}
    return None


def _scaled(terms: Linear | None, factor: float) -> Linear | None:
    return terms and {name: weight * factor for name, weight in terms.items()}


def _combined(operator: str, operands: Sequence[Linear | None]) -> Linear | None:
    total = operands[0]
    for terms in operands[1:]:
        if total is None or terms is None:
            return None
        if operator in "+-":
            sign = 1 if operator == "+" else -1
            total = {name: total.get(name, 0) + sign * terms.get(name, 0) for name in total | terms}
        elif set(terms) == {_ONE} and terms[_ONE] and (operator == "*" or LENGTH not in total):
            total = _scaled(total, terms[_ONE] if operator == "*" else 1 / terms[_ONE])
        else:
            total = _scaled(terms, total[_ONE]) if operator == "*" and set(total) == {_ONE} else None
    return total


def count_from_end(m: Machine, bound: ir.Expr | None, frame: Frame) -> Linear | None:
    """N, where a bound is `-N` or `len(x) - N`."""
    terms = bound and linear(m, bound, frame)
    if not terms or terms.get(LENGTH, 0) not in (0, 1):
        return None
    count = {name: -weight for name, weight in terms.items() if name != LENGTH and weight}
    named = [weight for name, weight in count.items() if name != _ONE]
    return count if (all(weight > 0 for weight in named) if named else count.get(_ONE, 0) > 0) else None


def is_fewer_than(count: Linear, number: int) -> bool:
    return set(count) == {_ONE} and count[_ONE] < number


def _is_compacting(frame: Frame) -> bool:
    """Or cutting an excerpt for a call of its own, which is not the conversation's next turn."""
    names = [routine.name.lower() for routine in frame.stack]
    module = frame.module.name.rpartition(".")[2] if frame.module else ""
    return any(map(_COMPACTION.search, names)) or any(map(_SIDE_CALL.search, (*names[-2:], module)))


def _comparisons(path: Sequence[tuple[Fork, int]]) -> Iterator[ir.Compare]:
    """Those in the conditions that lead here."""
    nodes = (node for fork, _ in path if fork.node for node in walk(fork.node))
    return (node for node in nodes if isinstance(node, ir.Compare))


def happens_every_turn(m: Machine, count: Linear, frame: Frame) -> bool:
    """Whether nothing holds back a cut to the last `count` until the list has grown well past that."""
    if _is_compacting(frame):
        return False
    for test in filter(is_inequality, _comparisons(frame.path)):
        gap = _combined("-", [linear(m, test.left, frame), linear(m, test.right, frame)])
        if gap is None:
            return False
        if LENGTH not in gap and set(gap) - {_ONE} <= set(count):
            continue
        limit = _scaled({name: weight for name, weight in gap.items() if name != LENGTH}, -gap.get(LENGTH, 0))
        slack = _combined("-", [limit or {_ONE: 0}, count]) or {}
        is_trivial = set(limit or ()) <= {_ONE} and (limit or {}).get(_ONE, 0) <= _SLACK and LENGTH in gap
        leaves_room = any(weight > _SLACK if name == _ONE else weight for name, weight in slack.items())
        if leaves_room and not is_trivial:
            return False
    return True


def _hole(site: Site, subject: str, frame: Frame, *, fills: bool = True) -> Hole:
    """`fills` says that an ordinary conversation reaches the limit."""
    is_named = HISTORY_NAME.search(snake(subject)) is not None
    hole = new_hole(
        RULE, "the start of the history", "request", site, Frame(frame.module), doubtful=not is_named
    )
    return hole if fills else replace(hole, confidence="low")


def _is_modest_budget(m: Machine, test: ir.Compare, frame: Frame) -> bool:
    """Whether the limit is written out. One that is worked out is mostly the model's whole context."""
    bound = test.right if test.operator in (">", ">=") else test.left
    if _WHOLE_CONTEXT.search(snake(dotted(bound))):
        return False
    limit = expressions.delay(m, frame, bound)
    options = m.attempt(limits.CONDITION_EXPRESSIONS, lambda: list(m.options(limit))) or []
    numbers = [one.value for one in options if isinstance(one, Const) and isinstance(one.value, int | float)]
    is_argument = any(isinstance(one, Unknown) and one.origin == "parameter" for one in options)
    return any(0 < number < _LARGE_BUDGET for number in numbers) if numbers else is_argument


def _counts_messages(test: ir.Compare) -> bool:
    return any(isinstance(side, ir.Call) and dotted(side) == "len" for side in (test.left, test.right))


def _is_long_by_default(bound: ir.Expr | None, frame: Frame) -> bool:
    """A limit with such a default is a safety net, and something else usually shortens the history first."""
    function = frame.function.routine.node if frame.function else None
    if function is None or bound is None:
        return False
    names = {node.id for node in walk(bound) if isinstance(node, ir.Name)}
    defaults = (getattr(one.default, "value", None) for one in function.parameters if one.name in names)
    return any(isinstance(default, int) and default >= _LONG_WINDOW for default in defaults)


def window(m: Machine, index: ir.Slice, expr: ir.Subscript, frame: Frame) -> Hole | None:
    """For `history[-n:]`."""
    count = count_from_end(m, index.lower, frame)
    if count is None or is_fewer_than(count, _SHORTEST_WINDOW):
        return None
    if not happens_every_turn(m, count, frame):
        return None
    is_long = set(count) == {_ONE} and not is_fewer_than(count, _LONG_WINDOW)
    fills = not is_long and not _is_long_by_default(index.lower, frame)
    hole = _hole(expr.site, dotted(expr.value), frame, fills=fills)
    return replace(hole, what=FEW_TURNS) if is_fewer_than(count, _EXCERPT) else hole


def note_deleted_slice(m: Machine, cell: List, target: ir.Subscript, before: Items, frame: Frame) -> None:
    """For `del history[:-n]`."""
    assert isinstance(target.index, ir.Slice)
    count = count_from_end(m, target.index.upper, frame)
    if count is not None and happens_every_turn(m, count, frame):
        hole = _hole(target.site, dotted(target.value), frame)
        m.write(cell, slide(before, hole, kept=1 if target.index.lower else 0))


def dropping_oldest(m: Machine, index: int | None, site: Site, frame: Frame) -> Hole | None:
    """For `history.pop(0)` under a test of its size."""
    tests = list(_comparisons(frame.path))
    sizes = [test for test in tests if test.operator in (">", ">=")]
    if index not in (0, 1) or not sizes or _is_compacting(frame):
        return None
    names = [
        dotted(node) for test in tests for node in walk(test) if isinstance(node, ir.Name | ir.Attribute)
    ]
    if any(name.endswith("content") for name in names):
        return None  # The blocks of one message are no history.
    budgets = [test for test in sizes if not _counts_messages(test)]
    fills = not budgets or any(_is_modest_budget(m, test, frame) for test in budgets)
    return _hole(site, " ".join(names), frame, fills=fills)


def bounded_queue(site: Site, frame: Frame) -> Hole:
    """For `deque(maxlen=n)`."""
    return _hole(site, "", frame)


def slide(items: Items, hole: Hole, kept: int) -> Items:
    return (*items[:kept], Repeat(items[kept:], hole, Unknown("earlier turns", hole.made)))


def effect_of_loop(m: Machine, frame: Frame, loop: Repeat, breaks: Sequence[Exit], site: Site) -> Repeat:
    """A loop that collects from the newest message backwards, until a budget is spent, is a window too."""
    tests = [test for state in breaks for test in _comparisons(state.path[-1:]) if is_inequality(test)]
    if loop.cause or not loop.backwards or not tests or _is_compacting(frame):
        return loop
    fills = any(_counts_messages(test) or _is_modest_budget(m, test, frame) for test in tests)
    keyword = replace(site, end_line=site.line, end_column=site.column + len("for"))
    return replace(loop, cause=_hole(keyword, "", frame, fills=fills))


def names_a_summary(source: str) -> bool:
    """Whether code has a model summarise, which is done now and then and never on each turn."""
    return _SUMMARISES.search(source) is not None
