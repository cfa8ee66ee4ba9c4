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

from prefixlint.interpreter import def_use, lazy_init
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.predicates import Block, holds_again, keys_in, present_when
from prefixlint.interpreter.values import Dict, Instance
from prefixlint.model.lifetime import Scope
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Module
from prefixlint.source.syntax import dotted, last_name, statements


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
        or (key in tested and lazy_init.is_filled(m, frame, key, test, body, holds))
    }
    if not (stored or calls_itself) or holds_again(test, body, holds) or _holds_the_send(frame, body):
        return Scope.SHARED
    if not stored.isdisjoint(frame.outer_names):
        return Scope.PROCESS
    is_own = all(key.startswith("self.") for key in stored)
    return Scope.SHARED if is_own and _is_made_for_the_request(frame) else Scope.CONVERSATION


def by_assignment(m: Machine, frame: Frame, statement: ir.Assign) -> Scope:
    """How long an assigned value lasts: longer in a global, or if it only fills a gap.

    That is `self.text = self.text or build()`, and `text = session.setdefault("text", build())`.
    """
    target, value = statement.targets[0], statement.value
    if frame.outer_names.get(dotted(target)) is False:
        return Scope.PROCESS
    present = _kept_if_present(value)
    if present is not None and isinstance(target, ir.Name):
        return lazy_init.by_write_back(m, frame, [target.id], (statement,))
    is_filled = present is not None and dotted(present) == dotted(target)
    if isinstance(value, ir.Call) and isinstance(method := value.function, ir.Attribute):
        is_own = isinstance(frame.variables.get(def_use.root_key(method.value)), Dict)
        is_filled = method.name == "setdefault" and not is_own
    return Scope.CONVERSATION if is_filled else Scope.SHARED


def _kept_if_present(value: ir.Expr | None) -> ir.Expr | None:
    """The `old` of `old or new`, and of `new if old is None else old`."""
    if isinstance(value, ir.Conditional):
        arms, present = (value.then, value.otherwise), present_when(value.test)
        return next((arm for at, arm in enumerate(arms) if (dotted(arm), at) in present), None)
    return value.operands[0] if isinstance(value, ir.Operation) and value.operator == "or" else None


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
