"""The places at which the interpreter should start, because a part of a request is made there."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence, Set
from typing import Literal

from msgspec import Struct

from prefixlint.index.facts import Entry
from prefixlint.index.flow import Node, Sort
from prefixlint.index.frequency import Frequency
from prefixlint.index.inference import Instance
from prefixlint.index.routes import MESSAGES, SYSTEM, TOOLS, Routes
from prefixlint.index.units import Unit
from prefixlint.model.site import Site

_OWN_PROMPT = 400
"""Characters. A caller that passes less as the user's text is asking a question, not bringing a prompt."""

_OF_TOOLS = re.compile(r"(?i)tool|function")

EntryKind = Literal["send", "hand-off", "system", "tools", "reshaping"]


class EntryPoint(Struct, frozen=True):
    kind: EntryKind
    site: Site
    """A call for a send or a hand-off, and otherwise the expression to read."""
    arguments: tuple[tuple[Sort, Site], ...] = ()
    adds_tools: bool = False
    """The call brings tools that its function was not handed."""


def entry_points(
    routes: Routes,
    frequency: Frequency,
    ordered: Set[Node],
    is_state: Callable[[Instance, str], bool],
    length_of: Callable[[Unit, Entry], int],
) -> Iterator[EntryPoint]:
    """The sends, the hand-offs, the code that places a changing value, and each cut of a history."""
    for send in routes.sends:
        yield EntryPoint(
            "send",
            send.unit.site(send.call.start, send.call.end),
            _parts(send.unit, [(entry, demand.sort) for entry, demand in send.arguments if not demand.path]),
        )
        yield from (EntryPoint("send", site) for site in send.sites[:-1])
    for caller, given in routes.hand_offs.items():
        unit = caller.unit
        parts = [
            (entry, demand.sort)
            for entry, demand in given
            if demand.sort in ("messages", "tools")
            or (demand.sort == "system" and not routes.makes_a_block(caller))
        ]
        if frequency.sends(caller.call):
            texts = [
                entry
                for entry, demand in given
                if demand.sort in ("question", "content") and not _is_relayed(unit, entry)
            ]
            has_more = any(sort == "system" for _, sort in parts)
            parts += [
                (entry, "messages") for entry in texts if has_more or length_of(unit, entry) >= _OWN_PROMPT
            ]
        sorts = {sort for _, sort in parts}
        is_request = "system" in sorts or ("messages" in sorts and frequency.sends(caller.call))
        if is_request and sorts == {"messages"} and not routes.is_sent_at_once(caller):
            # Most calls that store messages add a turn, which is read with the request that it is in.
            is_request = any(length_of(unit, entry) >= _OWN_PROMPT for entry, _ in parts)
        if (
            is_request
            and caller.call not in routes.replies
            and not all(_is_relayed(unit, entry) for entry, _ in parts)
        ):
            adds_tools = any(sort == "tools" and not _is_relayed(unit, entry) for entry, sort in parts)
            site = unit.site(caller.call.start, caller.call.end)
            yield EntryPoint("hand-off", site, _parts(unit, parts), adds_tools)
    for unit, kind in _changing(routes, ordered, is_state):
        sorts_of_kind = SYSTEM if kind == "system" else ("tools",)
        exits = (
            mark
            for mark in routes.marks[unit]
            if mark.is_exit
            and routes.masks.get(mark.node)
            and mark.demand.sort in sorts_of_kind
            and not mark.demand.path
            and (kind == "system" or mark.node in ordered)
        )
        yield from (EntryPoint(kind, unit.site(mark.start, mark.end)) for mark in exits)
    yield from (EntryPoint("reshaping", unit.site(start, end)) for unit, start, end in routes.reshapings)


def _parts(unit: Unit, given: Sequence[tuple[Entry, Sort]]) -> tuple[tuple[Sort, Site], ...]:
    """The sort and site of each argument. Of several sorts, messages win over system, then tools."""
    sorts = dict(sorted(given, key=lambda pair: (pair[1] in MESSAGES, pair[1] in SYSTEM)))
    return tuple(
        (sort, unit.site(entry.start, entry.end))
        for entry, sort in sorted(sorts.items(), key=lambda pair: pair[0].start)
    )


def _is_relayed(unit: Unit, entry: Entry) -> bool:
    """Whether an argument is a parameter that is handed on as it came."""
    name = entry.value
    home = unit.home_of(name) if isinstance(name, str) else unit
    return name is None or (isinstance(name, str) and name in home.parameters and name not in home.writes)


def _changing(
    routes: Routes, ordered: Set[Node], is_state: Callable[[Instance, str], bool]
) -> Iterator[tuple[Unit, EntryKind]]:
    """For each changing value, the first functions on its way that put it among words or in a list of tools.

    Reading each of them apart keeps a long way, or a crowd of callers, from hiding the value.
    """
    stateful = (
        node
        for node in routes.edges
        if isinstance(node.subject, Instance)
        and node.demand.sort in SYSTEM
        and is_state(node.subject, node.demand.path[0])
    )
    pending = list(dict.fromkeys((*routes.changes, *stateful)))
    seen, found = set(pending), dict[tuple[Unit, EntryKind], None]()
    for node in pending:
        sort, is_code = node.demand.sort, node.kind != "field"
        if sort == "tools" and is_code and node in ordered and _lists_tools(routes, node.unit):
            found[node.unit, "tools"] = None
        elif sort not in TOOLS and is_code and node.unit in routes.worded:
            found[node.unit, "system"] = None
        elif sort in (*SYSTEM, *TOOLS):
            fresh = [user for user in routes.users[node] if user not in seen]
            seen.update(fresh)
            pending += fresh
    return iter(found)


def _lists_tools(routes: Routes, unit: Unit) -> bool:
    """Whether a unit's own names speak of tools. A route alone also leads to the data behind them."""
    nodes = (mark.node for mark in routes.marks[unit] if mark.demand.sort == "tools")
    names = (name for node in nodes for name in (node.subject, *node.demand.path) if isinstance(name, str))
    return any(map(_OF_TOOLS.search, (unit.name, *names)))
