"""The routes by which values reach each send, and the questions that they answer.

A route is a chain of flow nodes from a send back to a value. In `create(messages=[system, *history])` both
variables are on a route, with the sort `messages`, and the text of `system` is on one with the sort `system`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec import Struct

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.call_graph import CallGraph
from prefixlint.index.callees import Caller
from prefixlint.index.facts import Attr, Call, Entry, Group, Term
from prefixlint.index.flow import LONGEST_PATH, Demand, Edges, Node, Sort
from prefixlint.index.roles import Roles
from prefixlint.index.sends import Send
from prefixlint.index.traversal import reachable
from prefixlint.index.units import Unit

MESSAGES: tuple[Sort, ...] = ("messages", "late")
"""`late` messages are added behind those that a stored list holds already."""
SYSTEM: tuple[Sort, ...] = ("system", "section")
"""A whole system text, and what is put into one."""
INSERTED: tuple[Sort, ...] = ("section", "description")
"""What is put into a system text, or into the text of a tool."""
TOOLS: tuple[Sort, ...] = ("tools", "description")


class Mark(Struct, frozen=True, gc=False):
    """An argument, a written value, an entry or a result that is on a route."""

    start: int
    end: int
    demand: Demand
    node: Node
    is_exit: bool
    """Here the value leaves its function, is put in a record, or becomes the text of a message."""


class Routes:
    """`route_walk.py` fills it in. The cached properties may be read only once that walk is over."""

    def __init__(self, graph: CallGraph, roles: Roles, sends: Sequence[Send], edges: Edges) -> None:
        self.graph, self._roles, self.sends, self.edges = graph, roles, sends, edges
        self.replies = {send.call for send in sends if not send.is_declaration}
        """The calls whose result is a model's reply."""
        self.marks: dict[Unit, list[Mark]] = defaultdict(list)
        self.hand_offs: dict[Caller, list[tuple[Entry, Demand]]] = defaultdict(list)
        """The calls that hand a part of a request to the project's own code, on the way to a send."""
        self.takers: dict[Caller, list[Node]] = defaultdict(list)
        """For each hand-off, the parameters and fields that receive its arguments."""
        self.reshapings: dict[tuple[Unit, int, int], None] = {}
        """Where a list of messages is cut, or one of them is edited."""
        self.changes: list[Node] = []
        """Where a changing value or an unstable order enters a system text or the tools."""
        self.lookups: set[tuple[Node, Node]] = set()
        """The edges to a table from which a loop picks tools by key, so that its own order is not kept."""
        self.worded: set[Unit] = set()
        """The units that put values among the words of a system text."""
        self.variables: dict[Unit, dict[str, set[Demand]]] = defaultdict(lambda: defaultdict(set))
        """What requests take from each variable."""
        self.fields: dict[str, set[Demand]] = defaultdict(set)
        """What requests take from the fields of each name, whatever their class."""
        self.field_nodes: dict[str, list[Node]] = defaultdict(list)
        self.tools: set[Unit] = set()
        """The functions and classes that are given to a model as tools."""

    @cached_property
    def masks(self) -> dict[Node, int]:
        """For each node, the sends that it reaches: bit `n` stands for `sends[n]`."""
        masks = {node: 1 << node.subject >> 1 for node in self.edges if isinstance(node.subject, int)}
        pending = dict.fromkeys(masks)
        while pending:
            batch, pending = pending, {}
            for node in batch:
                mask = masks[node]
                for other in self.edges[node]:
                    known = masks.get(other, 0)
                    if known | mask != known:
                        masks[other] = known | mask
                        pending[other] = None
        return masks

    def sends_of(self, nodes: Iterable[Node]) -> list[Send]:
        mask = 0
        for node in nodes:
            mask |= self.masks.get(node, 0)
        return [send for number, send in enumerate(self.sends) if mask >> number & 1]

    def holds_messages(self, unit: Unit, term: Term) -> bool:
        """Whether a variable, or a part of one, is a list that is sent as messages."""
        path: tuple[str, ...] = ()
        while isinstance(term, Attr | Group) and len(path) <= LONGEST_PATH:
            if isinstance(term, Attr):
                if not term.is_key and Demand("messages", path) in self.fields.get(term.name, ()):
                    return True
                path, term = (term.name, *path), term.base
            else:
                term = term.parts[0] if term.kind == "either" and term.parts else None
        wanted = self.variables.get(unit.home_of(term), {}).get(term, ()) if isinstance(term, str) else ()
        return bool(wanted) and any(Demand(sort, path) in wanted for sort in MESSAGES)

    def loads_messages(self, node: Node) -> bool:
        """Whether a call gives messages that it neither makes nor is seen to take from somewhere."""
        assert isinstance(node.subject, Call)
        is_made = self._roles.of_call(node.unit, node.subject) or node.subject in self.replies
        return not is_made and not any(one.kind == "result" for one in self.edges[node])

    def is_sent_at_once(self, hand_off: Caller) -> bool:
        """Whether something that a call hands over gets to a send without being stored on the way."""
        return not self._unstored.isdisjoint(self.takers[hand_off])

    def makes_a_block(self, hand_off: Caller) -> bool:
        """Whether a call fills a field that also holds the text of turns, and so says nothing of its role."""
        fields = (node for node in self.takers[hand_off] if node.kind == "field")
        return any(
            other.unit is node.unit and other.demand.sort in ("content", "question")
            for node in fields
            if node.demand.path[0] in load_conventions().content
            for other in self.field_nodes[node.demand.path[0]]
        )

    @cached_property
    def _unstored(self) -> set[Node]:
        sends = (node for node in self.edges if node.kind == "start" and node.subject)
        return set(reachable(sends, lambda node: (one for one in self.edges[node] if one.kind != "field")))

    @cached_property
    def system_carriers(self) -> set[Unit]:
        """The units through which a system message passes on its way to a list."""
        marked = [
            (unit, mark.node)
            for unit, marks in self.marks.items()
            for mark in marks
            if mark.demand.sort == "system"
        ]
        onward = reachable(
            (node for _, node in marked), lambda node: () if node.kind == "field" else self.users[node]
        )
        return {*(unit for unit, _ in marked), *(node.unit for node in onward)}

    @cached_property
    def users(self) -> dict[Node, list[Node]]:
        """For each node, the nodes into which its value flows."""
        found: dict[Node, list[Node]] = defaultdict(list)
        for node, others in self.edges.items():
            for other in dict.fromkeys(others):
                found[other].append(node)
        return found
