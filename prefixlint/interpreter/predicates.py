"""What the test of a branch says, from its syntax alone. `holds` is the outcome of the test."""

from __future__ import annotations

from collections.abc import Iterator, Set
from functools import cache

from prefixlint.interpreter import def_use
from prefixlint.source import ir
from prefixlint.source.syntax import blocks, dotted, last_name, walk

Block = tuple[ir.Stmt, ...]

PRESENCE_CALLS = ("isinstance", "hasattr", "getattr", "get", "len", "strip")
"""In a test, these only ask whether a value is there."""


def tests_of(node: ir.Node) -> list[ir.Expr]:
    """The tests of an `if` and its `elif`s, a `while` or a conditional expression. Of other nodes, none."""
    if isinstance(node, ir.If):
        return [test for test, _ in node.arms]
    return [node.test] if isinstance(node, ir.While | ir.Conditional) else []


def conjuncts(test: ir.Expr, holds: bool) -> Iterator[tuple[ir.Expr, bool]]:
    """The parts of a test whose outcome follows from that of the whole, each with its outcome.

    If `a and not b` holds, `a` is true and `b` is false. If `a or b` holds, nothing follows.
    """
    match test:
        case ir.Unary(operator="not"):
            yield from conjuncts(test.operand, not holds)
        case ir.Operation(operator="and" | "or"):
            for operand in test.operands if holds is (test.operator == "and") else ():
                yield from conjuncts(operand, holds)
        case _:
            yield test, holds


@cache
def present_when(test: ir.Expr) -> frozenset[tuple[str, int]]:
    """Names that cannot be None, each with the arm on which that is so: 0 if the test holds, and else 1."""
    found = set()
    for arm, outcome in enumerate((True, False)):
        for part, holds in conjuncts(test, outcome):
            match part:
                case ir.Compare(operator="is not" | "!=" | "is" | "==", right=ir.Constant(value=None)):
                    holds = holds is (part.operator in ("is not", "!="))
                    part = part.left
            if holds and isinstance(part, ir.Name | ir.Attribute | ir.Walrus):
                found.add((part.name if isinstance(part, ir.Walrus) else dotted(part), arm))
    return frozenset(found)


@cache
def keys_in(test: ir.Expr) -> frozenset[str]:
    return frozenset(
        def_use.root_key(node) for node in walk(test) if isinstance(node, ir.Name | ir.Attribute)
    )


@cache
def holds_again(test: ir.Expr, body: Block, holds: bool) -> bool:
    """Whether a test that has let `body` run will do so on the next turn too, as a switch does."""
    own = [one for one in body if not blocks(one)]
    assigned = {dotted(target) for one in own if isinstance(one, ir.Assign) for target in one.targets}
    is_reset = any(dotted(one) in assigned for one in walk(test) if isinstance(one, ir.Attribute))
    changed = {key for one in own for key in def_use.summary(one).mutates}
    return not is_reset and finds_present(test, holds, changed) is True


def compares_members(test: ir.Expr) -> bool:
    """Whether a test looks for something in a collection, and not only whether the collection is empty."""
    compared = (node.right for node in walk(test) if isinstance(node, ir.Compare))
    is_search = any(isinstance(node, ir.Comprehension) for node in walk(test))
    return is_search or any(not isinstance(one, ir.Constant) or one.value for one in compared)


def finds_present(test: ir.Expr, holds: bool, changed: Set[str]) -> bool | None:
    """True if a test finds something there or switched on, False if it finds it lacking, and else None."""
    match test:
        case ir.Name() | ir.Attribute() | ir.Subscript() | ir.Walrus():
            return holds
        case ir.Call() if last_name(test.function) in (*PRESENCE_CALLS, "any"):
            return holds
        case ir.Compare(operator=">", left=ir.Call(function=ir.Name(id="len")), right=ir.Constant(value=0)):
            return holds
        case ir.Unary(operator="not"):
            return finds_present(test.operand, not holds, changed)
        case ir.Compare(operator="is" | "==" | "is not" | "!=", right=ir.Constant(value=None | 0 | "")):
            return holds is (test.operator in ("is not", "!="))
        case ir.Compare(operator="==" | "in" | ">" | "!=" | "not in") if keys_in(test) & changed:
            return holds is (test.operator in ("==", "in", ">"))
        case ir.Operation(operator="and" | "or"):
            found = {finds_present(one, holds, changed) for one in test.operands}
            needs_all = (test.operator == "and") is holds
            return next(
                one for one in ((False, None, True) if needs_all else (True, False, None)) if one in found
            )
    return None
