"""Questions about lowered code that need no evaluation."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from functools import cache
from typing import Any, TypeGuard

from msgspec.structs import astuple

from prefixlint.source import ir

MUTATORS = frozenset(
    {
        "add",
        "append",
        "appendleft",
        "clear",
        "discard",
        "extend",
        "insert",
        "pop",
        "popleft",
        "remove",
        "reverse",
        "setdefault",
        "sort",
        "update",
        "write",
        "writelines",
    }
)

# Looking a type up here is quicker than `isinstance`, which goes through msgspec's metaclass.
_NODE_TYPES = frozenset(ir.Node.__subclasses__())
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")


@cache
def snake(name: str) -> str:
    """`ctx.user.displayName` is `ctx_user_display_name`."""
    return "_".join(word for word in _WORD_BREAK.split(name) if word).lower()


def children(node: ir.Node) -> list[ir.Node]:
    """The nodes directly inside a node, in the order of its fields."""
    return _nodes_in(astuple(node), [])


def _nodes_in(fields: tuple[Any, ...], found: list[ir.Node]) -> list[ir.Node]:
    for value in fields:
        if type(value) in _NODE_TYPES:
            found.append(value)
        elif type(value) is tuple:
            _nodes_in(value, found)
    return found


def walk(node: ir.Node) -> Iterator[ir.Node]:
    """A node and all the nodes inside it, parents first."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if type(node) is not ir.Constant and type(node) is not ir.Name:
            pending += children(node)[::-1]


@cache
def blocks(statement: ir.Stmt) -> tuple[tuple[ir.Stmt, ...], ...]:
    """The blocks that run as part of a statement."""
    match statement:
        case ir.If():
            return (*(body for _, body in statement.arms), statement.otherwise)
        case ir.For() | ir.While():
            return (statement.body, statement.otherwise)
        case ir.With():
            return (statement.body,)
        case ir.Try():
            return (statement.body, *statement.handlers, statement.final)
    return ()


@cache
def statements(body: tuple[ir.Stmt, ...]) -> tuple[ir.Stmt, ...]:
    """Each statement of a function, at any depth of blocks."""
    found: list[ir.Stmt] = []
    for statement in body:
        found.append(statement)
        for block in blocks(statement):
            found += statements(block)
    return tuple(found)


@cache
def dotted(expr: ir.Expr) -> str:
    """The chain of names in an expression, without its calls. Constant keys count as attributes."""
    match expr:
        case ir.Name():
            return expr.id
        case ir.Library():
            return expr.name
        case ir.Attribute():
            base = dotted(expr.value)
            return f"{base}.{expr.name}" if base else expr.name
        case ir.Subscript(index=ir.Constant(value=str(key))):
            return f"{dotted(expr.value)}.{key}"
        case ir.Subscript():
            return dotted(expr.value)
        case ir.Call(
            function=ir.Attribute(name="get") as getter, arguments=(ir.Constant(value=str(key)), *_)
        ):
            return f"{dotted(getter.value)}.{key}"
        case ir.Call():
            return dotted(expr.function)
    return ""


@cache
def last_name(expr: ir.Expr) -> str:
    """The final name of `a.b` or `a["b"]`, or an empty string."""
    match expr:
        case ir.Name():
            return expr.id
        case ir.Attribute():
            return expr.name
        case ir.Subscript(index=ir.Constant(value=str(key))):
            return key
    return ""


def is_inequality(node: ir.Node) -> TypeGuard[ir.Compare]:
    return isinstance(node, ir.Compare) and node.operator in ("<", "<=", ">", ">=")


def constant_text(expr: ir.Node | None) -> str | None:
    return expr.value if isinstance(expr, ir.Constant) and isinstance(expr.value, str) else None


RUNS_ITS_ARGUMENT = {
    **dict.fromkeys(("to_thread", "partial", "submit", "run_sync", "run_in_threadpool"), 0),
    "run_in_executor": 1,
}
"""Functions that call one argument with those after it, and that argument's position."""


def ends_in(name: str, endings: Set[str]) -> bool:
    """Whether the last words of a name, in whatever case style, are among these."""
    return any(f"_{snake(name)}".endswith(f"_{ending}") for ending in endings)


def has_word(name: str, words: Set[str]) -> bool:
    """Whether one of the words of a name, in whatever case style, is among these."""
    return not words.isdisjoint(snake(name).split("_"))
