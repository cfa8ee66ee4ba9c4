"""Whether a system text opens a conversation, or is only ever sent with a single question."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.context import Context
from prefixlint.index.facts import Call
from prefixlint.index.flow import Node
from prefixlint.index.routes import MESSAGES, SYSTEM, Routes


def is_single_turn(routes: Routes, context: Context, nodes: Iterable[Node]) -> bool:
    """Whether every request that these nodes go into is seen to have no history."""
    openings = list(_openings(routes, nodes))
    return bool(openings) and all(_has_no_history(routes, context, one) for one in openings)


def _openings(routes: Routes, nodes: Iterable[Node]) -> Iterator[Node]:
    """The nearest nodes at which the text has become a message, or the argument of a call."""
    order = list(dict.fromkeys(nodes))
    seen = set(order)
    for node in order:
        if node.demand.sort not in SYSTEM:
            yield node
            continue
        fresh = [user for user in routes.users.get(node, ()) if user not in seen]
        seen.update(fresh)
        order += fresh


def _has_no_history(routes: Routes, context: Context, opening: Node) -> bool:
    scope, variables = opening.scope, routes.variables.get(opening.scope, {})
    if opening.kind == "start" and not opening.subject:
        return any(map(_takes_one_question, scope.calls))
    if opening.kind == "start" or scope not in context.sending or context.has_a_sending_loop(scope):
        return False  # A framework or a server may keep a history, and a caller may add one.
    lists = [name for name, demands in variables.items() if any(one.sort in MESSAGES for one in demands)]
    is_grown = any(
        name in scope.parameters or any(one.kind != "set" for one in scope.writes.get(name, ()))
        for name in lists
    )
    own = {mark.node for mark in routes.marks.get(scope, ()) if mark.demand.sort in MESSAGES}
    sources = (other for node in own for other in routes.edges[node] if other.demand.sort in MESSAGES)
    return (
        bool(lists)
        and not is_grown
        and all(one in own or (one.scope is scope and one.kind == "variable") for one in sources)
    )


def _takes_one_question(call: Call) -> bool:
    words, names = load_conventions().arguments, {one.name for one in call.arguments}
    return bool(names & words["system"] and names & words["question"] and not names & words["messages"])
