"""Whether the requests that a text goes into have a history.

One client often serves a chat and many single questions, so only the code on the text's own way counts.
"""

from __future__ import annotations

from collections.abc import Iterable, Set

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.facts import Call
from prefixlint.index.flow import Node
from prefixlint.index.frequency import Frequency
from prefixlint.index.routes import MESSAGES, SYSTEM, Routes
from prefixlint.index.traversal import reachable
from prefixlint.index.units import Unit


def is_single_turn(routes: Routes, frequency: Frequency, unit: Unit, nodes: Iterable[Node]) -> bool:
    """True if the system text that a unit puts into these nodes is never seen with a history."""
    order = []
    for node in reachable(nodes, lambda one: routes.users.get(one, ()) if one.demand.sort in SYSTEM else ()):
        if node.kind == "field":
            return False  # What is stored is there for more than one request.
        order.append(node)
    starts = [node for node in order if node.kind == "start"]
    sends = [
        routes.sends[node.subject - 1] for node in starts if isinstance(node.subject, int) and node.subject
    ]
    if not routes.sends_of(order):
        return bool(starts) and all(any(map(_takes_one_question, node.unit.calls)) for node in starts)
    way = {unit, *(node.unit for node in order)}
    if any(send.is_declaration or send.receiver for send in sends) or any(
        map(frequency.has_a_sending_loop, way)
    ):
        return False
    return frequency.sending.issuperset(node.unit for node in order if node.demand.sort not in SYSTEM) and (
        not has_earlier_turns(routes, frequency, way)
    )


def has_earlier_turns(routes: Routes, frequency: Frequency, way: Set[Unit]) -> bool:
    """Whether the messages of these units hold any that are stored, loaded, or handed in from further up."""
    marks = [mark for unit in way for mark in routes.marks.get(unit, ()) if mark.demand.sort in MESSAGES]
    supplied = {mark.node for mark in marks}
    own = (one for node in supplied if node.unit in way for one in (node, *routes.edges[node]))
    # A callee's parameter is also supplied by other callers.
    passed = (one for node in supplied for one in routes.edges[node] if _is_read_in(frequency, one, way))
    order = list(dict.fromkeys((*own, *passed)))
    seen = set(order)
    for node in (one for one in order if one.demand.sort in MESSAGES):
        unit, sources = node.unit, routes.edges[node]
        if node.kind == "variable" and node.subject in unit.parameters and node.context is None:
            if not any(one.unit in way for one in routes.graph.callers(unit)):
                return True
            sources = sources if any(_is_supplied(routes, node, one) for one in way) else []
        elif node.kind == "field" or (isinstance(node.subject, Call) and routes.loads_messages(node)):
            return True
        fresh = [one for one in sources if one not in seen]
        seen.update(fresh)
        order += fresh
    return not marks


def _is_read_in(frequency: Frequency, node: Node, way: Set[Unit]) -> bool:
    if node.kind == "field":
        readers = (one for one in way if one.owner is node.unit and node.demand.path[0] in one.values)
        return any(map(frequency.outlives_a_call, readers))
    return node.unit in way


def _is_supplied(routes: Routes, parameter: Node, caller: Unit) -> bool:
    return caller is not parameter.unit and any(
        mark.node == parameter for mark in routes.marks.get(caller, ())
    )


def _takes_one_question(call: Call) -> bool:
    """Whether a call has keywords for a system text and a question, and none for messages."""
    words, names = load_conventions().arguments, {one.name for one in call.arguments}
    return bool(names & words["system"] and names & words["question"] and not names & words["messages"])
