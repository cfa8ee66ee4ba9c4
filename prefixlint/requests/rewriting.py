"""Code that edits messages once they are a certain number of turns old.

The point at which it edits moves through the history with each turn, so no two requests share all of it. The
pattern is local to one function, and is read from its syntax: the list itself passes through too many hands.
"""

from __future__ import annotations

from collections.abc import Iterator

from prefixlint.interpreter import expressions, functions, history
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.linear import LENGTH, count_from_end, is_fewer_than, linear
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import LIFETIMES
from prefixlint.interpreter.values import Fork, Lazy
from prefixlint.model.report import Confidence
from prefixlint.model.request import Anchor, Hole, Piece, Request
from prefixlint.model.site import Site
from prefixlint.requests import shapes
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import (
    children,
    constant_text,
    dotted,
    is_inequality,
    last_name,
    statements,
    walk,
)

_FEWEST_KEPT = 2
"""Leaving only the last message alone is how a new message is told from those already sent."""


def requests_in(m: Machine, definition: Definition) -> list[Request]:
    body = functions.body_of(definition)
    if definition.kind != "function" or not shapes.names_messages(definition.text):
        return []
    frame = Frame(definition.module, definition, function=functions.function_of(m, definition))
    for statement in statements(body):
        if isinstance(statement, ir.Assign) and statement.value and isinstance(statement.targets[0], ir.Name):
            frame.bind(statement.targets[0].id, expressions.delay(m, frame, statement.value))
    for edit, around in _edits(body, ()):
        for node in around:
            bound, test = _age_limit(m, frame, node)
            count = count_from_end(m, bound, frame)
            if bound is None and (found := _counted_back(node, around, body)):
                bound, test = found.right, found
                count = linear(m, bound, frame)
            if bound is None or count is None or is_fewer_than(count, _FEWEST_KEPT):
                continue
            guards = [guard for guard in _size_guards(body) if guard is not test]
            frame.path = tuple((Fork("condition", guard.site, node=guard), 0) for guard in guards)
            if history.happens_every_turn(m, count, frame) and not history.names_a_summary(definition.text):
                return [_request(definition, edit.site, bound.site)]
    return []


def _request(definition: Definition, edit: Site, bound: Site) -> Request:
    # Code that counts tokens edits only once the context is full, and so does a module of compaction.
    names = (
        node.id
        for statement in functions.body_of(definition)
        for node in walk(statement)
        if isinstance(node, ir.Name)
    )
    is_seldom = any("tokens" in name for name in names) or "compaction" in definition.module.name
    confidence: Confidence = "low" if is_seldom else "medium"
    hole = Hole("rewritten-history", "an old message", LIFETIMES["request"], edit, confidence, (bound,))
    piece = Piece("history", "history", 1, 1, "earlier turns", edit, hole=hole)
    return Request(definition.site, Anchor.PART, (piece,), may_be_marked=True, is_fragment=True)


def _edits(
    nodes: tuple[ir.Node, ...], around: tuple[ir.Node, ...]
) -> Iterator[tuple[ir.Node, tuple[ir.Node, ...]]]:
    """Each change to a message's content, with the loops and tests that govern it."""
    for node in nodes:
        if _changes_content(node):
            yield node, around
        elif isinstance(node, ir.Assign) and _is_one_position(node.targets[0]):
            continue
        elif isinstance(node, ir.For | ir.If | ir.Comprehension | ir.Conditional):
            headers = [
                child
                for child in children(node)
                if isinstance(child, ir.Expr | ir.Clause) and child is not getattr(node, "value", None)
            ]
            yield from _edits(tuple(children(node)), (*around, *headers))
            if isinstance(node, ir.If) and _ends_in_a_jump(node.arms[0][1]):
                around = (*around, *headers)
        else:
            yield from _edits(tuple(children(node)), around)


def _is_one_position(target: ir.Expr) -> bool:
    return isinstance(target, ir.Subscript) and isinstance(getattr(target.index, "value", None), int)


def _ends_in_a_jump(block: tuple[ir.Stmt, ...]) -> bool:
    return bool(block) and isinstance(block[-1], ir.Jump)


def _changes_content(node: ir.Node) -> bool:
    if isinstance(node, ir.Assign) and isinstance(node.value, ir.DictDisplay):
        is_stub = any(constant_text(key) == "content" for key, _ in node.value.entries)
        target = node.targets[0]
        return is_stub and isinstance(target, ir.Subscript) and not isinstance(target.index, ir.Constant)
    if isinstance(node, ir.Assign):
        return not isinstance(node.targets[0], ir.Name) and last_name(node.targets[0]) == "content"
    if isinstance(node, ir.DictDisplay):
        keys = [key and constant_text(key) for key, _ in node.entries]
        return "content" in keys and any(key is None for key, _ in node.entries)
    is_copy = isinstance(node, ir.Call) and last_name(node.function) in ("replace", "model_copy", "_replace")
    return is_copy and any(
        constant_text(part) == "content" or "content" in dict(getattr(part, "keywords", ()))
        for part in walk(node)
    )


def _age_limit(m: Machine, frame: Frame, header: ir.Node) -> tuple[ir.Expr | None, ir.Node | None]:
    """The bound `len(x) - n` in the header of a loop or a test, and the comparison that holds it."""
    for node in walk(header):
        value = frame.variables.get(node.id) if isinstance(node, ir.Name) else None
        expr = value.expr if isinstance(value, Lazy) and value.expr else node
        bounds: list[ir.Expr | None] = []
        if isinstance(expr, ir.Subscript) and isinstance(expr.index, ir.Slice):
            bounds = [expr.index.upper]
        elif isinstance(expr, ir.Call) and dotted(expr) == "range":
            bounds = [*expr.arguments[-1:]] if len(expr.arguments) < 3 else []
        elif is_inequality(expr):
            bounds = [side for side in (expr.left, expr.right) if (linear(m, side, frame) or {}).get(LENGTH)]
        for bound in bounds:
            if count_from_end(m, bound, frame):
                return bound, expr
    return None, None


def _counted_back(
    header: ir.Node, around: tuple[ir.Node, ...], body: tuple[ir.Stmt, ...]
) -> ir.Compare | None:
    """The test `seen > n`, in a loop that counts from the newest message backwards."""
    if not any(isinstance(node, ir.Call) and dotted(node) == "reversed" for node in around):
        return None
    counters = {
        dotted(step.target)
        for step in statements(body)
        if isinstance(step, ir.Augment) and step.operator == "+" and getattr(step.value, "value", None) == 1
    }
    return next(
        (node for node in walk(header) if is_inequality(node) and dotted(node.left) in counters), None
    )


def _is_break(statement: ir.Stmt) -> bool:
    return isinstance(statement, ir.Jump) and statement.kind == "break"


def _size_guards(body: tuple[ir.Stmt, ...]) -> list[ir.Expr]:
    """The tests outside every loop, which decide whether anything is edited at all."""
    guards: list[ir.Expr] = []
    for statement in body:
        if isinstance(statement, ir.If):
            guards += [test for test, _ in statement.arms] + _size_guards(statement.arms[0][1])
        elif isinstance(statement, ir.For | ir.While):
            arms = (inner.arms[0] for inner in statement.body if isinstance(inner, ir.If))
            guards += [test for test, block in arms if any(map(_is_break, block))]
    return guards
