"""Calls that change a list or dict from inside an expression, as in `parts.pop() + "".join(parts)`.

Expressions are lazy, so such a change would be lost. The call is made before its statement runs, and its
result is pinned to its node. What Python evaluates ahead of the call is pinned first, so that it sees the old
content.
"""

from __future__ import annotations

from collections.abc import Sequence, Set
from functools import partial

from prefixlint.interpreter import calls, conditions, def_use, expressions, statements
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.source import ir
from prefixlint.source.syntax import children, walk

_READERS = (ir.Call, ir.Subscript, ir.Text, ir.Operation, ir.Compare, ir.Comprehension)
"""The expressions that may read the content of a list or dict, and not only refer to it."""


def run(m: Machine, frame: Frame, root: ir.Node, candidates: Sequence[ir.Call]) -> None:
    """Make those of the calls under `root` that change a list or dict which is read later."""
    frame.pinned = {}
    changing = {call for call in candidates if calls.changes_a_container(m, frame, call)}
    if changing:
        holders = {node for node in walk(root) if not changing.isdisjoint(walk(node))}
        _run_in_order(m, frame, root, changing, holders)


def run_in(m: Machine, frame: Frame, expr: ir.Expr) -> None:
    """Like `run`, for a test or for the member of a comprehension."""
    if candidates := def_use.effects_in(expr):
        run(m, frame, expr, candidates)


def _run_in_order(
    m: Machine, frame: Frame, node: ir.Node, changing: Set[ir.Call], holders: Set[ir.Node]
) -> bool:
    """`holders` are the nodes that hold a changing call. Returns True, as a statement that goes on does."""
    visit = partial(_run_in_order, m, frame, changing=changing, holders=holders)

    def visit_if(test: ir.Expr, then: ir.Expr | None, otherwise: ir.Expr | None) -> None:
        arms = [partial(visit, arm) if arm and arm in holders else lambda: True for arm in (then, otherwise)]
        decided = conditions.decide(m, frame, test)
        if decided is None:
            statements.run_arms(m, frame, *conditions.either(m, frame, test, arms[0], arms[1]))
        else:
            arms[not decided]()

    match node:
        case _ if node not in holders:
            _pin_unchanged(m, frame, node)
        case ir.Conditional():
            visit(node.test)
            _pin_content(m, frame, node.test)
            visit_if(node.test, node.then, node.otherwise)
        case ir.Operation(operator="and" | "or"):
            for index, operand in enumerate(node.operands):
                if index == 0 or operand not in holders:
                    visit(operand)
                else:
                    ahead = ir.Operation(node.site, node.operator, node.operands[:index])
                    visit_if(ahead, *((operand, None) if node.operator == "and" else (None, operand)))
                _pin_content(m, frame, operand)
        case ir.Comprehension():
            if not frame.is_on_the_way(node):
                frame.pinned = frame.pinned | {node: expressions.evaluate(m, frame, node)}
        case _:
            inner = children(node)
            last = max((index for index, child in enumerate(inner) if child in holders), default=-1)
            for child in inner[: last + 1]:
                visit(child)
            if isinstance(node, ir.Call) and node in changing:
                result = calls.run_for_both(m, frame, node)
                frame.pinned = frame.pinned | {node: result}
    return True


def _pin_unchanged(m: Machine, frame: Frame, node: ir.Node) -> None:
    if isinstance(node, ir.Slot | ir.Starred):
        _pin_content(m, frame, node.value)
    elif isinstance(node, _READERS) and not frame.is_on_the_way(node):
        frame.pinned = frame.pinned | {node: expressions.delay(m, frame, node)}


def _pin_content(m: Machine, frame: Frame, expr: ir.Expr) -> None:
    """For an expression that is tested, formatted or spread, which reads a list as it is at that moment."""
    if not frame.is_on_the_way(expr):
        frame.pinned = frame.pinned | {expr: m.frozen(expressions.delay(m, frame, expr))}
