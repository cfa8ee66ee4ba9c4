"""Values that a function reads from a store and puts back, from its syntax alone.

A store is whatever outlives the call: a dict, a field, a cache or a database.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from prefixlint.interpreter import def_use
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, last_name, statements, walk


def write_backs(function: ir.Function, name: str, site: Site) -> Iterator[ir.Stmt]:
    """The statements from `site` on that put a variable back where it was read from.

    After `text = texts.get(user)` that is `texts[user] = text`, or `texts.save(user, text)`.
    """
    loads = [
        node
        for value in values_of(function, name)
        for node in walk(value)
        if isinstance(node, ir.Attribute | ir.Subscript | ir.Call)
    ]
    later = (one for one in statements(function.body) if one.site >= site)
    return (one for one in later if any(_saves(one, name, load) for load in loads if load.site < one.site))


def values_of(function: ir.Function, name: str) -> list[ir.Expr]:
    """The expressions that a function assigns to a variable."""
    values: list[ir.Expr] = []
    for statement in statements(function.body):
        own = def_use.summary(statement)
        values += [one.value for one in own.walruses if one.name == name]
        if isinstance(statement, ir.Assign) and statement.value and name in own.assigns:
            values.append(statement.value)
    return values


def is_a_copy(expr: ir.Expr) -> bool:
    """Whether an expression makes a new list, so that a change to it reaches no store."""
    match expr:
        case ir.Call(function=function):
            return last_name(function) in ("list", "copy", "deepcopy")
        case ir.Operation(operator="+") | ir.Subscript(index=ir.Slice()) | ir.Display() | ir.Comprehension():
            return True
    return False


def _saves(statement: ir.Stmt, name: str, load: ir.Expr) -> bool:
    own, store = def_use.summary(statement), def_use.root_key(load)
    match statement:
        case ir.Assign(value=value) if value is not None and store in own.mutates - {name}:
            return name in own.assigns or _holds_whole(value, name)
        case ir.Evaluate(value=ir.Call() as call) if isinstance(load, ir.Call) and own.passes:
            given = (*load.arguments, *(value for _, value in load.keywords))
            keys = {def_use.root_key(one) for one in given} - {""}
            is_same_place = store == def_use.root_key(call) != name and keys <= own.reads
            return is_same_place and bool(store or keys) and _holds_whole(call, name)
    return False


def _holds_whole(expr: ir.Expr, name: str) -> bool:
    """Whether an expression holds a variable, and takes no slice or selection of it."""
    parts = (node for node in walk(expr) if isinstance(node, ir.Subscript | ir.Comprehension))
    return _reads(expr, name) and not any(_reads(part, name) for part in parts)


def _reads(expr: ir.Expr, name: str) -> bool:
    return any(isinstance(node, ir.Name) and node.id == name for node in walk(expr))


@cache
def returns_what_it_stored(function: ir.Function) -> bool:
    """Whether a function returns `store[key]` or `store.get(key)`, and further down writes to that store."""
    inner = statements(function.body)
    for at, statement in enumerate(inner):
        store = _store_written_by(statement)
        for early in (one for one in inner[:at] if isinstance(one, ir.Return)) if store else ():
            returned = {node.id for node in walk(early) if isinstance(node, ir.Name)}
            sources: list[ir.Node] = [early]
            for own in (one for one in inner if one.site < early.site):
                summary = def_use.summary(own)
                sources += [own] if isinstance(own, ir.Assign) and summary.assigns & returned else []
                sources += [one for one in summary.walruses if one.name in returned]
            if any(_store_read_by(node) == store for source in sources for node in walk(source)):
                return True
    return False


def _store_written_by(statement: ir.Stmt) -> str:
    match statement:
        case ir.Assign(targets=targets):
            return next((dotted(one.value) for one in targets if isinstance(one, ir.Subscript)), "")
        case ir.Evaluate(value=ir.Call(function=ir.Attribute(value=store, name="set" | "setex" | "put"))):
            return dotted(store)
    return ""


def _store_read_by(node: ir.Node) -> str:
    match node:
        case ir.Subscript(value=store) | ir.Call(function=ir.Attribute(value=store, name="get")):
            return dotted(store)
    return ""
