"""For how long the parts of a request that a function makes are used, by their way to a send.

A text is made for one request unless something on that way keeps it: a loop that sends it again and again,
an agent that takes steps of its own, or a field of an object that outlives the request.
"""

from __future__ import annotations

from collections.abc import Iterator

from prefixlint.index.flow import Node
from prefixlint.index.frequency import Frequency
from prefixlint.index.histories import has_earlier_turns
from prefixlint.index.routes import MESSAGES, SYSTEM, TOOLS, Routes
from prefixlint.index.units import Unit
from prefixlint.model.lifetime import Scope

_PARTS = (*SYSTEM, *MESSAGES, *TOOLS)


def made_for(routes: Routes, frequency: Frequency, unit: Unit) -> Scope:
    """For how long the parts of a request that a function makes are used. SHARED is one request."""
    by_callers = None if unit in frequency.sending else frequency.made_for(unit)
    if by_callers is not None and by_callers is not Scope.SHARED:
        return by_callers
    is_in_a_turn = by_callers is not None or (
        unit in frequency.sending and not frequency.starts_a_conversation(unit)
    )
    keepers = set(_keepers(routes, frequency, unit, is_in_a_turn))
    return Scope.SHARED if Scope.SHARED in keepers else max(keepers, default=Scope.SHARED)


def kept_by_loops(routes: Routes, frequency: Frequency, unit: Unit) -> Scope:
    """For how long the loops of a function send what is made ahead of them. SHARED if it has none."""
    kept = frequency.kept_by_loops(unit)
    return (
        Scope.CONVERSATION if kept is Scope.RUN and not has_earlier_turns(routes, frequency, {unit}) else kept
    )


def _readers(routes: Routes, field: Node) -> frozenset[Unit]:
    return frozenset(one.unit for one in routes.users[field])


def _keepers(routes: Routes, frequency: Frequency, unit: Unit, is_in_a_turn: bool) -> Iterator[Scope]:
    """For each way to a send, how long the first thing on it keeps the value."""
    marks = (mark for mark in routes.marks.get(unit, ()) if mark.demand.sort in _PARTS)
    order = list(dict.fromkeys(mark.node for mark in marks if routes.masks.get(mark.node)))
    seen = set(order)
    for node in order:
        is_passed = node.kind == "variable" and node.subject in node.unit.parameters
        if node.kind == "start" and isinstance(node.subject, int):
            yield Scope.RUN if routes.sends[node.subject - 1].takes_steps else Scope.SHARED
        elif node.kind == "field" and not frequency.is_one_request(node.unit, _readers(routes, node)):
            yield Scope.RUN if is_in_a_turn else Scope.CONVERSATION
        elif is_passed and node.unit is not unit and (kept := kept_by_loops(routes, frequency, node.unit)):
            yield kept
        else:
            fresh = [one for one in routes.users[node] if one not in seen and routes.masks.get(one)]
            seen.update(fresh)
            order += fresh
