"""Code that stores a value now and then, for many requests to use. Each function says how long it is kept.

A stored value is taken to be made anew on each turn only where nothing but a switch stands in the way:

    if self.shows_the_time:
        self.system = system_text()      # on each turn
    if self.system is None or command == "/reset":
        self.system = system_text()      # once for a conversation
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from prefixlint.index.searches import names_a_search
from prefixlint.interpreter import def_use
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.predicates import Block, finds_present, holds_again, keys_in, present_when
from prefixlint.interpreter.values import Dict, Instance
from prefixlint.model.lifetime import Scope
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Module
from prefixlint.source.syntax import dotted, last_name, statements, walk


def by_test(m: Machine, frame: Frame, test: ir.Expr, body: Block, *, holds: bool) -> Scope:
    """How long the values of an arm last, which runs when `test` is `holds`."""
    written, calls_itself = _effects_of(body)
    if not written and not calls_itself:
        return Scope.SHARED
    tested = keys_in(test)
    stored = {
        key
        for key in written
        if key in frame.outer_names
        or (key.startswith("self.") and (key in tested or key in m.world.material(frame)))
        or (key in tested and _is_filled(key, test, body, holds))
    }
    if not (stored or calls_itself) or holds_again(test, body, holds) or _holds_the_send(frame, body):
        return Scope.SHARED
    if not stored.isdisjoint(frame.outer_names):
        return Scope.PROCESS
    is_own = all(key.startswith("self.") for key in stored)
    return Scope.SHARED if is_own and _is_made_for_the_request(frame) else Scope.CONVERSATION


def by_assignment(frame: Frame, statement: ir.Assign) -> Scope:
    """How long an assigned value lasts: longer in a global, or if it only fills a gap.

    That is `self.text = self.text or build()`, and `text = session.setdefault("text", build())`.
    """
    target, value = statement.targets[0], statement.value
    if frame.outer_names.get(dotted(target)) is False:
        return Scope.PROCESS
    first = value.operands[0] if isinstance(value, ir.Operation) and value.operator == "or" else None
    is_filled = first is not None and not isinstance(target, ir.Name) and dotted(first) == dotted(target)
    if isinstance(value, ir.Call) and isinstance(method := value.function, ir.Attribute):
        is_own = isinstance(frame.variables.get(def_use.root_key(method.value)), Dict)
        is_filled = method.name == "setdefault" and not is_own
    return Scope.CONVERSATION if is_filled else Scope.SHARED


def at_the_top(m: Machine, module: Module) -> Scope:
    """How long a module's own values last. Streamlit runs a chat's script again for each question."""
    is_a_chat = all(module.path in m.project.mentioning(word) for word in ("streamlit", "chat_input"))
    return Scope.SHARED if is_a_chat else Scope.PROCESS


def by_callers(m: Machine, site: Site) -> Scope:
    """How long the values that a function stores last: one request if each turn is seen to call it."""
    for way in m.world.index.turn_calls(site):
        if not any(_is_occasional(m, call) for call in way):
            return Scope.SHARED
    return Scope.CONVERSATION


def _is_occasional(m: Machine, call: Site) -> bool:
    """Whether a call runs only on an event: under a test that the turn's requests are not under."""
    definition = m.project.definition_at(call)
    if definition is None:
        return False
    function = m.world.routine(definition).node
    if function is None or by_early_return(function):
        return function is not None
    sends = m.world.index.sending_calls(definition.site)
    others = [one for one in sends if (one.line, one.column) != (call.line, call.column)]
    for statement in (one for one in statements(function.body) if one.site.holds(call)):
        if len(others) < len(sends) and all(map(statement.site.holds, others)):
            continue  # The call is itself one of the turn's requests.
        for test, body, holds in _arms_of(statement):
            inside = [any(one.site.holds(site) for one in body) for site in (call, *others)]
            if inside[0] and not any(inside[1:]) and not holds_again(test, body, holds):
                return True
    return False


def _arms_of(statement: ir.Stmt) -> Iterator[tuple[ir.Expr, Block, bool]]:
    if isinstance(statement, ir.If):
        yield from ((test, body, True) for test, body in statement.arms)
        yield statement.arms[-1][0], statement.otherwise, False


@cache
def _effects_of(body: Block) -> tuple[frozenset[str], bool]:
    """The keys that a block writes, and whether it calls a method of its own object."""
    written = frozenset[str]().union(*map(def_use.written, body))
    return written, any(map(_calls_own_method, statements(body)))


def _calls_own_method(statement: ir.Stmt) -> bool:
    call = statement.value if isinstance(statement, ir.Evaluate) else None
    return isinstance(call, ir.Call) and dotted(call) == f"self.{last_name(call.function)}"


def _is_filled(key: str, test: ir.Expr, body: Block, holds: bool) -> bool:
    """Whether the arm changes an object that it has found lacking, as `if not session.prompt:` does."""
    is_changed = any(key in def_use.summary(statement).mutates for statement in body)
    return is_changed and finds_present(test, holds, {key}) is False


def _holds_the_send(frame: Frame, body: Block) -> bool:
    criterion = frame.criterion
    if criterion is None or not any(one in criterion.enclosing for one in body):
        return False
    calls = (node for node in criterion.points if isinstance(node, ir.Call) and criterion.sends(node))
    return any(one.site.holds(call.site) for call in calls for one in body)


def _is_made_for_the_request(frame: Frame) -> bool:
    """Whether `self` is an object, such as a builder, that does not outlive the request."""
    receiver = frame.function and frame.function.receiver
    return isinstance(receiver, Instance) and receiver.arguments is not None and not receiver.maker.kept


@cache
def by_early_return(function: ir.Function) -> Scope:
    """How long a function's values last, if it opens with `if self.ready: return` and then sets that flag."""
    flags = {
        name
        for test, block in _guards(function.body)
        if block and isinstance(block[-1], ir.Return)
        for name, arm in present_when(test)
        if arm == 0
    }
    inner = list(statements(function.body)) if flags else []
    shared = {name for one in inner if isinstance(one, ir.Global) and not one.nonlocal_ for name in one.names}
    writes = [
        (dotted(target), one.value) for one in inner if isinstance(one, ir.Assign) for target in one.targets
    ]
    cleared = {name for name, value in writes if isinstance(value, ir.Constant) and not value.value}
    kept = flags.intersection(name for name, _ in writes) - cleared
    if any(name.startswith("self.") for name in kept):
        return Scope.CONVERSATION
    return Scope.PROCESS if kept & shared else Scope.SHARED


def _guards(body: Block) -> Iterator[tuple[ir.Expr, Block]]:
    """The test and first block of each `if` that every run of a block meets."""
    for statement in body:
        if isinstance(statement, ir.If):
            yield statement.arms[0]
        elif isinstance(statement, ir.With):
            yield from _guards(statement.body)


def by_lookup(m: Machine, function: ir.Function) -> Scope:
    """How long a function's values last, if it makes them only when a store lacks them.

    A store of answers, or of what was found for a question, saves nothing on a new question.
    """
    if not _returns_what_it_stored(function):
        return Scope.SHARED
    index, calls = m.world.index, (node for node in walk(function) if isinstance(node, ir.Call))
    searches = any(names_a_search(last_name(one.function)) or index.is_a_search(one.site) for one in calls)
    return Scope.SHARED if searches or index.sending_calls(function.site) else Scope.CONVERSATION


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
