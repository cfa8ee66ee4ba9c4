"""Lazy initialization: a value that is made only when it is found lacking, and is kept for later turns.

    text = texts.get(user)
    if text is None:
        text = texts[user] = system_text()    # once for a conversation, since it is put back

A store is whatever outlives the call: a dict, a field, a cache or a database.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

from prefixlint.index.searches import names_a_search
from prefixlint.interpreter import def_use
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.predicates import Block, compares_members, finds_present
from prefixlint.interpreter.replay.screening import names_a_history
from prefixlint.interpreter.sources import LIFETIMES
from prefixlint.interpreter.values import Unknown, Value, Volatile
from prefixlint.model.lifetime import Scope
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, last_name, statements, walk


def is_filled(m: Machine, frame: Frame, key: str, test: ir.Expr, body: Block, holds: bool) -> bool:
    """Whether what an arm has found lacking stays for later turns, as after `if not session.prompt:`."""
    if finds_present(test, holds, {key}) is not False:
        return False
    is_changed = any(key in def_use.summary(statement).mutates for statement in body)
    if is_changed and not (compares_members(test) and _is_the_requests_own(m, frame, key)):
        return True
    return _outlasts_a_pass(frame, key, body) or bool(by_write_back(m, frame, [key], body))


def _is_the_requests_own(m: Machine, frame: Frame, name: str) -> bool:
    """Whether a variable holds a copy that its function has made, or messages that a client has sent."""
    function = frame.function.routine.node if frame.function else None
    if function is None:
        return False
    sent = {one.name for one in function.parameters} if m.world.index.is_handler(function.site) else set()
    values = _values_of(function, name)
    if values and all(map(_is_a_copy, values)):
        return True
    roots = {def_use.root_key(one) for one in values} or {name}
    return roots <= sent - {"self"} and any(map(names_a_history, (name, *map(dotted, values))))


def _outlasts_a_pass(frame: Frame, name: str, body: Block) -> bool:
    """Whether a loop that sends makes a variable only in this block, and at most clears it on an event."""
    sending = frame.criterion.sending_loops if frame.criterion else ()
    loops = [one for one in sending if isinstance(one, ir.For | ir.While) and body[0] in statements(one.body)]
    if not loops:
        return False
    loop, own = max(loops, key=lambda one: one.site), statements(body)
    others = (one for one in statements((loop,)) if name in def_use.summary(one).assigns and one not in own)
    return all(
        isinstance(one, ir.Assign) and isinstance(one.value, ir.Constant) and one not in loop.body
        for one in others
    )


def by_write_back(m: Machine, frame: Frame, names: Iterable[str], body: Block) -> Scope:
    """How long the values last with which a block fills variables that it has found lacking."""
    function, definition = frame.function.routine.node if frame.function else None, frame.definition
    if function is None or definition is None:
        return Scope.SHARED
    saves = (one for name in names for one in _write_backs(function, name) if one.site >= body[0].site)
    calls = (one.value if isinstance(one, ir.Evaluate) else None for one in saves)
    is_saved = any(not (isinstance(call, ir.Call) and m.world.sends(definition, call)) for call in calls)
    return Scope.CONVERSATION if is_saved and not _searches(m, body) else Scope.SHARED


def by_lookup(m: Machine, function: ir.Function) -> Scope:
    """How long a function's values last, if it makes them only when a store lacks them and asks no model."""
    is_kept = _returns_what_it_stored(function) and not m.world.index.sending_calls(function.site)
    return Scope.CONVERSATION if is_kept and not _searches(m, function.body) else Scope.SHARED


def _searches(m: Machine, body: Block) -> bool:
    """Whether a block makes a search. A store of what was found saves nothing on a new question."""
    calls = (node for statement in body for node in walk(statement) if isinstance(node, ir.Call))
    return any(
        names_a_search(last_name(one.function)) or m.world.index.is_a_search(one.site) for one in calls
    )


def as_a_fallback(m: Machine, stored: Unknown, value: Value) -> Value:
    """The second operand of `session.id or uuid4()`, which is made only as often as a record lacks the first.

    How often that is cannot be traced. It lasts as long as the name of the first suggests.
    """
    if not isinstance(value, Volatile) or value.hole.lifetime.scope or value.hole.confidence != "high":
        return value
    named = m.world.sources.named(stored.name.removesuffix(".get"))
    scope = LIFETIMES[named.source.changes].scope if named else Scope.SHARED
    lifetime = replace(value.hole.lifetime, scope=scope)
    return Volatile(replace(value.hole, lifetime=lifetime, confidence="medium"), value.form)


@cache
def _write_backs(function: ir.Function, name: str) -> list[ir.Stmt]:
    """The statements that put a variable back where it was read from.

    After `text = texts.get(user)` that is `texts[user] = text`, or `texts.save(user, text)`.
    """
    parts = (node for value in _values_of(function, name) for node in walk(value))
    loads = [node for node in parts if isinstance(node, ir.Attribute | ir.Subscript | ir.Call)]
    summaries = ((one, def_use.summary(one)) for one in statements(function.body))
    uses = (one for one, own in summaries if name in own.reads or name in own.assigns)
    return [one for one in uses if any(_saves(one, name, load) for load in loads if load.site < one.site)]


def _values_of(function: ir.Function, name: str) -> list[ir.Expr]:
    """The expressions that a function assigns to a variable."""
    values: list[ir.Expr] = []
    for statement in statements(function.body):
        own = def_use.summary(statement)
        values += [one.value for one in own.walruses if one.name == name]
        if isinstance(statement, ir.Assign) and statement.value and name in own.assigns:
            values.append(statement.value)
    return values


def _is_a_copy(expr: ir.Expr) -> bool:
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
def _returns_what_it_stored(function: ir.Function) -> bool:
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
