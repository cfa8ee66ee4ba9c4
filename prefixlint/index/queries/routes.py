"""Questions about what reaches a send, and as which part of the request."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from prefixlint.index.entry_points import EntryPoint, entry_points
from prefixlint.index.facts import Call, Entry, Write
from prefixlint.index.flow import Demand, Node, Sort
from prefixlint.index.histories import is_single_turn
from prefixlint.index.markers import takes_markers_off, written_markers
from prefixlint.index.model_calls import model_calls
from prefixlint.index.orders import in_order
from prefixlint.index.provenance import Carried
from prefixlint.index.queries.linked import Linked, question
from prefixlint.index.routes import MESSAGES, SYSTEM, Mark
from prefixlint.index.searches import is_the_question
from prefixlint.index.sends import Send
from prefixlint.index.trails import Hop, hops_from
from prefixlint.index.units import Unit
from prefixlint.model.report import CandidateCall
from prefixlint.model.site import Site


class Reach(Struct, frozen=True, kw_only=True):
    """The sends that a value reaches, and as what."""

    sends: tuple[Site, ...]
    """Empty where the route ends at a system message that no call is seen to send."""
    sorts: tuple[Sort, ...]
    is_messages: bool
    """It is sent as whole messages, and is not just a record that holds some."""
    takes_tools: bool = False
    """One of the sends is given tools."""
    keeps_order: bool = True
    """If it is a list, its members can arrive in the order that they have here."""
    is_single_turn: bool = False
    """It is system text, and is only sent with one question and no history."""

    @property
    def is_system(self) -> bool:
        """Whether it is sent as system text, or as messages, which may hold one."""
        return any(sort in (*SYSTEM, "messages") for sort in self.sorts)


class RouteQueries(Linked):
    @cached_property
    def _in_order(self) -> set[Node]:
        return in_order(self._routes)

    @cached_property
    def _entry_points(self) -> dict[str, list[EntryPoint]]:
        """By path, in the order of the source."""
        points = entry_points(
            self._routes,
            self._frequency,
            self._in_order,
            lambda *field: bool(self._state(*field)),
            self._length_of,
        )
        found = defaultdict(list)
        for point in sorted(dict.fromkeys(points), key=lambda one: (one.site, one.kind)):
            found[point.site.path].append(point)
        return found

    def _length_of(self, unit: Unit, entry: Entry) -> int:
        walk, at = self._walk(Carried, unit)
        walk.entry(at, entry, Demand("any"))
        return walk.result().length

    @question
    def model_calls(self) -> tuple[CandidateCall, ...]:
        return model_calls(self._routes, self._catalog.sdks)

    @question
    def all_entry_points(self) -> tuple[Site, ...]:
        """The site of every place at which the interpreter should start."""
        return tuple(one.site for found in self._entry_points.values() for one in found)

    @question
    def has_sends(self) -> bool:
        """Whether the project has any call that sends a request or declares an agent."""
        return bool(self._routes.sends)

    @question
    def entry_points(self, definition: Site) -> tuple[EntryPoint, ...]:
        """The places in a definition at which the interpreter should start."""
        return tuple(one for one in self._entry_points.get(definition.path, ()) if definition.holds(one.site))

    @question
    def reach(self, site: Site) -> Reach | None:
        """Where the expression at a site goes, or for a definition, where anything in it goes."""
        unit, marks = self._unit(site), self._marks(site)
        if unit is None or not marks:
            return None
        sends = self._routes.sends_of(mark.node for mark in marks)
        sorts = {mark.demand.sort for mark in marks}
        system = [mark.node for mark in marks if mark.demand.sort in SYSTEM]
        is_only_text = bool(system) and sorts.isdisjoint(MESSAGES)
        return Reach(
            sends=_sites_of(sends),
            sorts=tuple(sorted(sorts)),
            is_messages=any(
                mark.demand.sort in MESSAGES and not _is_of_a_record(mark.demand) for mark in marks
            ),
            takes_tools=any(demand == Demand("tools") for send in sends for _, demand in send.arguments),
            keeps_order=any(mark.node in self._in_order for mark in marks),
            is_single_turn=is_only_text and is_single_turn(self._routes, self._frequency, unit, system),
        )

    @question
    def is_on_a_route(self, site: Site) -> bool:
        """Whether `reach` has an answer. It is cheaper, and does not change when a send moves."""
        return bool(self._marks(site))

    def trail(self, line: Site) -> list[Hop]:
        """Where the values of a line go. Only `why` asks, and its answer is not kept."""
        _, start, end = self._locate(line) or (None, 0, 0)
        return hops_from(self._routes, line.path, start, end) if start < end else []

    @question
    def material(self, function: Site) -> tuple[str, ...]:
        """The variables of a function, and the fields as `self.name`, that hold a part of some request."""
        unit, variables, fields = self._unit(function), self._routes.variables, self._routes.fields
        if unit is None:
            return ()
        own = (
            name
            for name, demands in variables.get(unit, {}).items()
            if any(one.sort != "question" for one in demands)
        )
        written = (write.field.name for write in unit.facts.writes if write.field)
        return tuple(sorted({*own, *(f"self.{name}" for name in written if name in fields)}))

    @question
    def field_sorts(self, field: str) -> tuple[str, ...]:
        """Like `sorts`, for the fields of this name in any class."""
        return _sorts_of(self._routes.fields.get(field, ()))

    @question
    def field_reach(self, field: str) -> Reach | None:
        """Where the fields of this name are sent as a list of messages."""
        nodes = (one for one in self._routes.field_nodes.get(field, ()) if one.demand.sort in MESSAGES)
        sites = _sites_of(self._routes.sends_of(one for one in nodes if len(one.demand.path) == 1))
        return Reach(sends=sites, sorts=("messages",), is_messages=True) if sites else None

    @question
    def sorts(self, parameter: Site, name: str) -> tuple[str, ...]:
        """The sorts as which a variable is sent. One ends in `.` where only a part of the variable is."""
        unit = self._unit(parameter)
        demands = self._routes.variables.get(unit.home_of(name), {}).get(name, ()) if unit else ()
        return _sorts_of(demands)

    @question
    def is_the_question(self, function: Site, name: str) -> bool:
        """Whether a parameter holds what the user says, or what else the function is called to process."""
        unit = self._unit(function)
        return unit is not None and is_the_question(self._routes, self._frequency, unit, name)

    @question
    def marker_sites(self, send: Site) -> tuple[tuple[str, Site], ...]:
        """The key and place of each cache marker that is written by code on the way to a send."""
        found = self._call(send)
        bits = sum(
            1 << number for number, one in enumerate(self._routes.sends) if found and one.call is found[1]
        )
        return tuple((key, site) for key, site, mask in self._markers if mask & bits)

    @question
    def takes_markers_off(self) -> bool:
        return takes_markers_off(self._graph.files)

    @cached_property
    def _markers(self) -> list[tuple[str, Site, int]]:
        return written_markers(self._routes)

    @question
    def shapes_messages(self, function: Site, field: str) -> bool:
        """Whether a function cuts a stored list of messages, or may put a system message in it."""
        if (unit := self._unit(function)) is None:
            return False
        writes = [one for one in unit.facts.writes if field in one.keys and getattr(one.value, "parts", True)]
        is_newest = any(one.is_of_the_last for one in writes)
        cuts = [start for one, start, _ in self._routes.reshapings if one is unit]
        if any(one.start <= start < one.end and one.keys[-1] == field for one in writes for start in cuts):
            return True
        marks = [
            mark
            for mark in self._routes.marks.get(unit, ())
            if any(mark.start == one.start for one in writes)
        ]
        sorts = {mark.demand.sort for mark in marks}
        is_edit = "content" in sorts and not is_newest
        return is_edit or ("messages" in sorts and unit in self._routes.system_carriers)

    @question
    def hands_off(self, call: Site) -> bool:
        """Whether a call sends, or gives a part of a request to code that does."""
        found = self._call(call)
        return found is not None and found[1] in self._handing_calls

    @cached_property
    def _handing_calls(self) -> set[Call]:
        return self._routes.replies | {caller.call for caller in self._routes.hand_offs}

    def _marks(self, site: Site) -> list[Mark]:
        """The marks inside a site, and those of the innermost argument, write or result around it."""
        if (found := self._locate(site)) is None:
            return []
        unit, start, end = found
        marks = self._routes.marks.get(unit, [])
        facts = unit.facts
        if not marks or (unit.kind == "function" and start == facts.start):
            return marks
        entries: list[Entry | Write] = [
            *facts.writes,
            *facts.results,
            *(one for call in facts.calls for one in call.arguments),
        ]
        around = (one for one in entries if one.start <= start and end <= one.end)
        first, last = min(
            ((one.start, one.end) for one in around), key=lambda span: span[1] - span[0], default=(start, end)
        )
        return [
            mark
            for mark in marks
            if (mark.start, mark.end) == (first, last) or start <= mark.start <= mark.end <= end
        ]


def _is_of_a_record(demand: Demand) -> bool:
    return len(demand.unpositioned.path) > 1


def _sites_of(sends: Iterable[Send]) -> tuple[Site, ...]:
    return tuple(dict.fromkeys(site for send in sends for site in send.sites))


def _sorts_of(demands: Iterable[Demand]) -> tuple[str, ...]:
    return tuple(sorted({one.sort + "." * bool(one.path) for one in demands}))
