"""For how long the parts of a request that a function makes are used, by their way to a send.

A text is made for one request unless something on that way keeps it: a loop that sends it again and again,
an agent that takes steps of its own, or a field of an object that outlives the request.
"""

from __future__ import annotations

from collections.abc import Iterator

from prefixlint.index.context import Context
from prefixlint.index.flow import Node
from prefixlint.index.histories import has_earlier_turns
from prefixlint.index.routes import MESSAGES, SYSTEM, TOOLS, Routes
from prefixlint.index.scopes import Scope
from prefixlint.model.lifetime import Scope as Kept

_PARTS = (*SYSTEM, *MESSAGES, *TOOLS)


def made_for(routes: Routes, context: Context, scope: Scope) -> Kept:
    by_callers = None if scope in context.sending else context.made_for(scope)
    if by_callers not in (None, Kept.SHARED, Kept.RUN):
        return by_callers
    is_in_a_turn = by_callers is not None or (
        scope in context.sending and not context.starts_a_conversation(scope)
    )
    keepers = set(_keepers(routes, context, scope, is_in_a_turn))
    return by_callers or (Kept.SHARED if Kept.SHARED in keepers else max(keepers, default=Kept.SHARED))


def kept_by_loops(routes: Routes, context: Context, scope: Scope) -> Kept:
    """For how long the loops of a function send what is made ahead of them. SHARED if it has none."""
    kept = context.kept_by_loops(scope)
    return Kept.CONVERSATION if kept is Kept.RUN and not has_earlier_turns(routes, context, {scope}) else kept


def _readers(routes: Routes, field: Node) -> Iterator[Scope]:
    return (one.scope for one in routes.users[field])


def _keepers(routes: Routes, context: Context, scope: Scope, is_in_a_turn: bool) -> Iterator[Kept]:
    """For each way to a send, how long the first thing on it keeps the value."""
    marks = (mark for mark in routes.marks.get(scope, ()) if mark.demand.sort in _PARTS)
    order = list(dict.fromkeys(mark.node for mark in marks if routes.masks.get(mark.node)))
    seen = set(order)
    for node in order:
        is_passed = node.kind == "variable" and node.subject in node.scope.parameters
        if node.kind == "start" and isinstance(node.subject, int):
            yield Kept.RUN if routes.sends[node.subject - 1].takes_steps else Kept.SHARED
        elif node.kind == "field" and not context.is_one_request(node.scope, _readers(routes, node)):
            yield Kept.RUN if is_in_a_turn else Kept.CONVERSATION
        elif is_passed and node.scope is not scope and (kept := kept_by_loops(routes, context, node.scope)):
            yield kept
        else:
            fresh = [one for one in routes.users[node] if one not in seen and routes.masks.get(one)]
            seen.update(fresh)
            order += fresh
