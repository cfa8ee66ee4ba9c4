"""Telling a window that slides on every turn from a list that is cut back now and then.

Both keep the last N. The difference is in the test that guards the cut: `len(h) > N` cuts each time, while
`len(h) > 2 * N`, or a budget, leaves the start alone for many turns.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from prefixlint.interpreter import window_limits
from prefixlint.interpreter.frame import Exit, Frame
from prefixlint.interpreter.linear import (
    LENGTH,
    ONE,
    Linear,
    combined,
    count_from_end,
    is_fewer_than,
    linear,
    scaled,
)
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import new_hole
from prefixlint.interpreter.values import Fork, Items, List, Repeat, Unknown, Value
from prefixlint.model.request import Hole
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, is_inequality, snake, walk

RULE = "sliding-history"
HISTORY_NAME = re.compile(r"histor|messages|msgs|conversation|turns|dialog|transcript|chat_?log")
_COMPACTION = re.compile(
    r"summar|compact|compress|consolidat|condens|archiv|reset|clear|resum|recover|seed|connect"
)
_SIDE_CALL = re.compile(r"review|digest|title|judge|classif|analy[sz]|extract|reflect|naming|generate_name")
_SUMMARISES = re.compile(r"\w*summari[sz]e\w*\(")

_SHORTEST_WINDOW = 3
"""The last one or two messages are the newest turn, not a history."""

_SLACK = 2
"""A cut that leaves room for no more than one turn is made on every turn."""


def is_window(hole: Hole) -> bool:
    return hole.rule == RULE


def _is_compacting(frame: Frame) -> bool:
    """Or opening a session, or cutting an excerpt for a call of its own. None is done on each turn."""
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
        gap = combined("-", [linear(m, test.left, frame), linear(m, test.right, frame)])
        if gap is None:
            return False
        if LENGTH not in gap and set(gap) - {ONE} <= set(count):
            continue
        limit = scaled({name: weight for name, weight in gap.items() if name != LENGTH}, -gap.get(LENGTH, 0))
        slack = combined("-", [limit or {ONE: 0}, count]) or {}
        is_trivial = set(limit or ()) <= {ONE} and (limit or {}).get(ONE, 0) <= _SLACK and LENGTH in gap
        leaves_room = any(weight > _SLACK if name == ONE else weight for name, weight in slack.items())
        if leaves_room and not is_trivial:
            return False
    return True


def _hole(site: Site, subject: str, frame: Frame, limit: window_limits.Limit) -> Hole:
    is_named = HISTORY_NAME.search(snake(subject)) is not None
    hole = new_hole(
        RULE, "the start of the history", "request", site, Frame(frame.module), doubtful=not is_named
    )
    return replace(hole, confidence=hole.confidence if limit.is_reached else "low", window=limit.messages)


def window(m: Machine, index: ir.Slice, expr: ir.Subscript, frame: Frame) -> Hole | None:
    """For `history[-n:]`."""
    count = count_from_end(m, index.lower, frame)
    if count is None or is_fewer_than(count, _SHORTEST_WINDOW):
        return None
    if not happens_every_turn(m, count, frame):
        return None
    return _hole(expr.site, dotted(expr.value), frame, window_limits.of_slice(m, index.lower, count, frame))


def note_deleted_slice(m: Machine, cell: List, target: ir.Subscript, before: Items, frame: Frame) -> None:
    """For `del history[:-n]`."""
    assert isinstance(target.index, ir.Slice)
    count = count_from_end(m, target.index.upper, frame)
    if count is not None and happens_every_turn(m, count, frame):
        limit = window_limits.of_slice(m, target.index.upper, count, frame)
        hole = _hole(target.site, dotted(target.value), frame, limit)
        m.write(cell, slide(before, hole, kept=1 if target.index.lower else 0))


def _asks_for_a_few(test: ir.Compare) -> bool:
    """As `len(messages) >= 2` does, before the first two are looked at."""
    number = test.right.value if isinstance(test.right, ir.Constant) else None
    return isinstance(number, int) and number < _SHORTEST_WINDOW


def dropping_oldest(m: Machine, index: int | None, site: Site, frame: Frame) -> Hole | None:
    """For `history.pop(0)` under a test of its size."""
    tests = list(_comparisons(frame.path))
    sizes = [test for test in tests if test.operator in (">", ">=") and not _asks_for_a_few(test)]
    if index not in (0, 1) or not sizes or _is_compacting(frame):
        return None
    names = [
        dotted(node) for test in tests for node in walk(test) if isinstance(node, ir.Name | ir.Attribute)
    ]
    if any(name.endswith("content") for name in names):
        return None  # The blocks of one message are no history.
    budgets = [test for test in sizes if not window_limits.counts_messages(test)]
    return _hole(site, " ".join(names), frame, window_limits.of_tests(m, budgets or sizes, frame))


def bounded_queue(m: Machine, length: Value, site: Site, frame: Frame) -> Hole:
    """For `deque(maxlen=n)`."""
    return _hole(site, "", frame, window_limits.of_queue(m, length, frame))


def slide(items: Items, hole: Hole, kept: int) -> Items:
    return (*items[:kept], Repeat(items[kept:], hole, Unknown("earlier turns", hole.made)))


def effect_of_loop(m: Machine, frame: Frame, loop: Repeat, breaks: Sequence[Exit], site: Site) -> Repeat:
    """A loop that collects from the newest message backwards, until a budget is spent, is a window too."""
    tests = [test for state in breaks for test in _comparisons(state.path[-1:]) if is_inequality(test)]
    if loop.cause or not loop.backwards or not tests or _is_compacting(frame):
        return loop
    keyword = replace(site, end_line=site.line, end_column=site.column + len("for"))
    return replace(loop, cause=_hole(keyword, "", frame, window_limits.of_tests(m, tests, frame)))


def names_a_summary(source: str) -> bool:
    """Whether code has a model summarise, which is done now and then and never on each turn."""
    return _SUMMARISES.search(source) is not None
