"""The nodes whose order can be the order in which things are sent.

A route says that a value's members reach a send. Their order does so only if no step on the way replaces it.
"""

from __future__ import annotations

from prefixlint.catalog.tools import tool_spellings
from prefixlint.index.facts import Attr, Call
from prefixlint.index.flow import Node
from prefixlint.index.routes import Routes


def in_order(routes: Routes) -> set[Node]:
    """The nodes with a route on which nothing is sorted, picked out by key, or made a part of one tool."""
    words = tool_spellings()
    parts = {*words.name, *words.description, *words.parameters}
    order = [node for node in routes.edges if node.kind == "start"]
    seen = set(order)
    for node in order:
        for other in routes.edges[node]:
            is_a_part = other.demand.sort == "tools" and not parts.isdisjoint(other.demand.path)
            if not (other in seen or is_a_part or (node, other) in routes.lookups or _is_sorted(other)):
                seen.add(other)
                order.append(other)
    return seen


def _is_sorted(node: Node) -> bool:
    """Whether it is a call of `sorted`, or a variable that is sorted at some point."""
    unit, subject = node.unit, node.subject
    if isinstance(subject, Call):
        return subject.callee == "sorted"
    if node.kind != "variable" or not isinstance(subject, str):
        return False
    values = (one.value for one in unit.writes.get(subject, ()) if one.kind == "set" and not one.keys)
    methods = (call.callee for call in unit.calls_by_name.get("sort", ()) if call.is_statement)
    return any(isinstance(one, int) and unit.calls[one].callee == "sorted" for one in values) or any(
        isinstance(one, Attr) and one.base == subject for one in methods
    )
