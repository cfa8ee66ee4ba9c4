"""The questions that the rest of the analysis asks of the index.

Questions and answers are sites and plain values. Each question is noted in the project's journal, so that a
cached result is used again only while the index still gives the answers that it rests on.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property, wraps
from inspect import signature
from pathlib import Path
from types import GenericAlias
from typing import Any, Concatenate, ParamSpec, TypeVar, get_type_hints

from msgspec import Struct, json

from prefixlint.index.call_graph import Caller
from prefixlint.index.catalog import catalog_for
from prefixlint.index.entry_points import EntryPoint, entry_points
from prefixlint.index.facts import Attr, Call, Entry
from prefixlint.index.flow import Demand, Node, Sort
from prefixlint.index.histories import is_single_turn
from prefixlint.index.inference import Instance
from prefixlint.index.lifetimes import kept_by_loops, made_for
from prefixlint.index.linked import Linked
from prefixlint.index.markers import takes_markers_off, written_markers
from prefixlint.index.model_calls import model_calls
from prefixlint.index.orders import in_order
from prefixlint.index.provenance import Composed, Provenance, counts_turns
from prefixlint.index.reader import read_term
from prefixlint.index.routes import MESSAGES, SYSTEM
from prefixlint.index.searches import Searched, is_a_search, is_the_question, lookup_by_question
from prefixlint.index.state import State
from prefixlint.index.trails import Hop, hops_from
from prefixlint.index.units import Unit
from prefixlint.model.evidence import Reuse
from prefixlint.model.lifetime import Scope
from prefixlint.model.report import CandidateCall
from prefixlint.model.site import Site
from prefixlint.source.project import Project
from prefixlint.source.syntax import MUTATORS

P = ParamSpec("P")
T = TypeVar("T")

KIND = "index"

_MOST_TOOL_NODES = 3_000
"""Enough for a registry of some hundreds of tools."""


class Reach(Struct, frozen=True):
    sends: tuple[Site, ...]
    """Empty where the route ends at a system message that no call is seen to send."""
    is_messages: bool
    """It goes there as whole messages, and not only as text or tools."""
    is_system: bool
    """It goes there as system text, or as messages, which may hold one."""
    takes_tools: bool
    """One of the sends is given tools."""
    sorts: tuple[Sort, ...]
    """What it goes there as."""
    keeps_order: bool
    """If it is a list, its members can arrive in the order that they have here."""
    is_single_turn: bool = False
    """It is system text, and is only sent with one question and no history."""


class CallSite(Struct, frozen=True):
    site: Site
    skipped: int
    """Leading arguments that are not for the function."""
    is_candidate: bool


def _question(ask: Callable[Concatenate[Index, P], T]) -> Callable[Concatenate[Index, P], T]:
    @wraps(ask)
    def asked(index: Index, /, *arguments: P.args, **_: P.kwargs) -> T:
        key = (ask.__name__, *arguments)
        if key not in index.answers:
            # What the index reads for itself is covered by its answer.
            with index.project.journal.page():
                index.answers[key] = (
                    (KIND, ask.__name__, json.encode(arguments).decode()),
                    ask(index, *arguments, **_),
                )
        question, answer = index.answers[key]
        index.project.journal.asked.add(question)
        return answer  # type: ignore[no-any-return]

    return asked


@cache
def _decoder(question: str) -> json.Decoder[tuple[object, ...]]:
    ask = getattr(Index, question)
    hints = get_type_hints(ask)
    return json.Decoder(
        GenericAlias(tuple, tuple(hints[name] for name in list(signature(ask).parameters)[1:]))
    )


def _is_of_a_record(demand: Demand) -> bool:
    return len(demand.unpositioned.path) > 1


def index_of(project: Project, extensions: tuple[Path, ...]) -> Index:
    """The one index of a project."""
    if not isinstance(index := project.index, Index):
        index = project.index = project.answerers[KIND] = Index(project, extensions)
    return index


class Index(Linked):
    def __init__(self, project: Project, extensions: tuple[Path, ...]) -> None:
        super().__init__(project, extensions)
        self.answers: dict[tuple[object, ...], tuple[tuple[str, ...], Any]] = {}
        self._carried: dict[tuple[Unit, bytes], Provenance] = {}

    def __call__(self, name: str, packed: str) -> object:
        """The present answer to a question from the journal."""
        return getattr(self, name)(*_decoder(name).decode(packed))

    @cached_property
    def _in_order(self) -> set[Node]:
        return in_order(self._routes)

    @staticmethod
    def _call_sites(callers: list[Caller]) -> tuple[CallSite, ...]:
        sites = {
            CallSite(one.unit.site(one.call.start, one.call.end), one.skipped, one.is_candidate)
            for one in callers
        }
        return tuple(sorted(sites, key=lambda one: (one.is_candidate, one.site, one.skipped)))

    # The call graph

    @_question
    def callers(self, definition: Site) -> tuple[CallSite, ...]:
        """Of the function, or the constructions of the class, whose keyword is at this site."""
        unit = self._unit(definition)
        return self._call_sites(self._graph.callers(unit)) if unit else ()

    @_question
    def callees(self, call: Site) -> tuple[tuple[Site, bool], ...]:
        """The definitions that a call may run, each with whether it is only a candidate."""
        found = self._call(call)
        return (
            tuple((self._site(one.unit), one.is_candidate) for one in self._graph.likely_targets(*found))
            if found
            else ()
        )

    @_question
    def subclasses(self, cls: Site) -> tuple[Site, ...]:
        unit = self._unit(cls)
        return tuple(map(self._site, self._graph.symbols.subclasses(unit))) if unit else ()

    @_question
    def outer_writers(self, cls: Site, field: str) -> tuple[Site, ...]:
        """The values that code outside a class gives to a field of its objects."""
        unit, graph = self._unit(cls), self._graph
        writes = (
            one for one in (graph.writers(unit, field) if unit else ()) if not graph.inference.own_class(*one)
        )
        return tuple(
            writer.site(one.start, one.end) for writer, one in writes if one.kind == "set" and not one.inner
        )

    @_question
    def global_writers(self, path: str, name: str) -> tuple[Site, ...]:
        """The functions of a file that bind one of its globals anew, or change the object in it."""
        file = self._graph.files.by_path.get(path)
        users = (
            one for one in (file.using(name) if file else ()) if one.parent and not one.home_of(name).parent
        )
        changes = {f"{name}.{method}" for method in MUTATORS}
        return tuple(
            self._site(one)
            for one in sorted(users, key=lambda one: one.facts.start)
            if name in one.writes or any(one.spelt(call.callee) in changes for call in one.calls)
        )

    # What reaches a send

    @cached_property
    def _entry_points(self) -> dict[str, tuple[EntryPoint, ...]]:
        found = defaultdict(list)
        for point in dict.fromkeys(
            entry_points(
                self._routes,
                self._frequency,
                self._in_order,
                lambda *field: bool(self._state(*field)),
                self._length_of,
            )
        ):
            found[point.site.path].append(point)
        return {
            path: tuple(sorted(found[path], key=lambda one: (one.site, one.kind))) for path in sorted(found)
        }

    @_question
    def model_calls(self) -> tuple[CandidateCall, ...]:
        return model_calls(self._routes, catalog_for(self._extensions).sdks)

    @_question
    def all_entry_points(self) -> tuple[Site, ...]:
        return tuple(one.site for found in self._entry_points.values() for one in found)

    @_question
    def has_sends(self) -> bool:
        return bool(self._routes.sends)

    @_question
    def entry_points(self, definition: Site) -> tuple[EntryPoint, ...]:
        return tuple(one for one in self._entry_points.get(definition.path, ()) if definition.holds(one.site))

    @_question
    def reach(self, site: Site) -> Reach | None:
        """Where the expression at a site goes, or for a definition, where anything in it goes."""
        unit, marks = self._unit(site), self._marks(site)
        if (
            unit
            and unit.kind == "function"
            and self._site(unit).line == site.line
            and self._site(unit).column == site.column
        ):
            marks = self._routes.marks.get(unit, [])
        if not marks:
            return None
        sends = self._routes.sends_of(mark.node for mark in marks)
        sites = tuple(dict.fromkeys(site for send in sends for site in send.sites))
        return Reach(
            sites,
            any(mark.demand.sort in MESSAGES and not _is_of_a_record(mark.demand) for mark in marks),
            any(mark.demand.sort in (*SYSTEM, "messages") for mark in marks),
            any(demand.sort == "tools" and not demand.path for send in sends for _, demand in send.arguments),
            tuple(sorted({mark.demand.sort for mark in marks})),
            any(mark.node in self._in_order for mark in marks),
            bool(system := [mark.node for mark in marks if mark.demand.sort in SYSTEM])
            and not any(mark.demand.sort in MESSAGES for mark in marks)
            and unit is not None
            and is_single_turn(self._routes, self._frequency, unit, system),
        )

    def trail(self, line: Site) -> list[Hop]:
        """Where the values of a line go. Only `why` asks, and its answer is not kept."""
        _, start, end = self._locate(line) or (None, 0, 0)
        return hops_from(self._routes, line.path, start, end) if start < end else []

    @_question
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

    @_question
    def field_sorts(self, field: str) -> tuple[str, ...]:
        """As what the fields of this name go into requests, spelt as by `sorts`."""
        return tuple(sorted({one.sort + "." * bool(one.path) for one in self._routes.fields.get(field, ())}))

    @_question
    def field_reach(self, field: str) -> Reach | None:
        """Where the fields of this name are sent as a list of messages."""
        nodes = (one for one in self._routes.field_nodes.get(field, ()) if one.demand.sort in MESSAGES)
        sends = self._routes.sends_of(one for one in nodes if len(one.demand.path) == 1)
        sites = tuple(dict.fromkeys(site for send in sends for site in send.sites))
        return (
            Reach(
                sites,
                is_messages=True,
                is_system=False,
                takes_tools=False,
                sorts=("messages",),
                keeps_order=True,
            )
            if sites
            else None
        )

    @_question
    def sorts(self, parameter: Site, name: str) -> tuple[str, ...]:
        """As what a variable goes into requests. A sort ends in `.` where only a part of it does."""
        unit = self._unit(parameter)
        demands = self._routes.variables.get(unit.home_of(name), {}).get(name, ()) if unit else ()
        return tuple(sorted({one.sort + "." * bool(one.path) for one in demands}))

    @_question
    def is_the_question(self, function: Site, name: str) -> bool:
        """Whether a parameter holds what the user says, or what else the function is called to process."""
        unit = self._unit(function)
        return unit is not None and is_the_question(self._routes, self._frequency, unit, name)

    @_question
    def marker_sites(self, send: Site) -> tuple[tuple[str, Site], ...]:
        """The key and place of each cache marker that is written by code on the way to a send."""
        found = self._call(send)
        bits = sum(
            1 << number for number, one in enumerate(self._routes.sends) if found and one.call is found[1]
        )
        return tuple((key, site) for key, site, mask in self._markers if mask & bits)

    @_question
    def takes_markers_off(self) -> bool:
        return takes_markers_off(self._graph.files)

    @cached_property
    def _markers(self) -> list[tuple[str, Site, int]]:
        return written_markers(self._routes)

    # What a value carries

    @_question
    def carried(self, site: Site) -> Provenance:
        if (found := self._locate(site)) is None:
            return Provenance(is_open=True)
        unit, term = found[0], read_term(*found)
        # Like terms in a unit carry the same, and a long function has many.
        if (key := (unit, json.encode(term))) not in self._carried:
            walk, at = self._walk(unit)
            walk.visit(at, term, Demand("any"))
            self._carried[key] = walk.result()
        return self._carried[key]

    @_question
    def composed(self, site: Site) -> Provenance:
        """Like `carried`, by sure steps alone."""
        if (found := self._locate(site)) is None:
            return Provenance(is_open=True)
        walk, at = self._walk(found[0], Composed)
        walk.visit(at, read_term(*found), Demand("any"))
        return walk.result()

    @_question
    def carried_by_parameter(self, function: Site, name: str) -> Provenance:
        unit = self._unit(function)
        if unit is None or name not in unit.parameters:
            return Provenance(is_open=True)
        walk, at = self._walk(unit)
        walk.parameter(at, name, Demand("any"))
        return walk.result()

    @_question
    def carried_by_field(self, cls: Site, name: str) -> Provenance:
        if (unit := self._unit(cls)) is None:
            return Provenance(is_open=True)
        walk, at = self._walk(unit)
        walk.link_field(at, Instance(unit, False), Demand("any", (name,)))
        return walk.result()

    @_question
    def carried_by_writer(self, function: Site, field: str) -> Provenance:
        """What one function writes to a field."""
        if (unit := self._unit(function)) is None:
            return Provenance(is_open=True)
        walk, at = self._walk(unit)
        walk.visit_all(
            at, (one.value for one in unit.facts.writes if field in (one.name, *one.keys)), Demand("any")
        )
        return walk.result()

    @_question
    def is_given(self, cls: Site, field: str) -> bool:
        """Whether some call of a generated constructor supplies a field."""
        unit = self._unit(cls)
        return unit is not None and any(self._graph.field_arguments(Instance(unit, False), field))

    @_question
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
        return is_edit or ("messages" in sorts and self._routes.leads_to_a_system_text(unit))

    @_question
    def lookup_by_question(self, site: Site) -> Site | None:
        """The call that is handed the question, if the expression at a site is made from its result."""
        unit, start, end = self._locate(site) or (None, 0, 0)
        found = unit and lookup_by_question(self._routes, self._frequency, unit, read_term(unit, start, end))
        return found[0].site(found[1].start, found[1].end) if found else None

    @_question
    def is_a_search(self, call: Site) -> bool:
        found = self._call(call)
        return found is not None and is_a_search(self._graph, *found)

    @_question
    def counts_turns(self, call: Site) -> bool:
        """Whether a call of `len` is handed the messages of a conversation."""
        found = self._call(call)
        return found is not None and counts_turns(self._routes, self._frequency, *found)

    @_question
    def definitions_at(self, site: Site) -> tuple[Site, ...]:
        """The functions and classes that the expression at a site may be, hold, or hold objects of."""
        if (walk := self._walk_from(site)) is None:
            return ()
        walk.result(_MOST_TOOL_NODES)
        return tuple(sorted(map(self._site, walk.definitions)))

    @_question
    def search_behind(self, site: Site) -> Site | None:
        """A search whose results the expression at a site is made from."""
        unit, start, end = self._locate(site) or (None, 0, 0)
        if unit is None:
            return None
        sources, sdks, _ = catalog_for(self._extensions)
        walk = Searched(self._routes, self._frequency, sdks, sources)
        walk.visit(walk.start(unit), read_term(unit, start, end), Demand("any"))
        walk.result(_MOST_TOOL_NODES // 3)
        return walk.search and walk.search[0].site(walk.search[1].start, walk.search[1].end)

    @_question
    def state(self, cls: Site, field: str) -> State | None:
        unit = self._unit(cls)
        return self._state(Instance(unit, False), field) if unit else None

    def _length_of(self, unit: Unit, entry: Entry) -> int:
        walk, at = self._walk(unit)
        walk.entry(at, entry, Demand("any"))
        return walk.result().length

    @_question
    def state_at(self, attribute: Site) -> State | None:
        """For a field that is read from an object which the interpreter does not know."""
        unit, start, end = self._locate(attribute) or (None, 0, 0)
        term = read_term(unit, start, end) if unit else None
        cls = self._graph.only_class_with(term.name) if isinstance(term, Attr) and not term.is_key else None
        if (
            cls is None
            or not isinstance(term, Attr)
            or any(one.sort in MESSAGES for one in self._routes.fields.get(term.name, ()))
        ):
            return None
        return self._state(Instance(cls, False), term.name)

    # How often code runs

    @_question
    def reuse(self, site: Site) -> Reuse:
        found = self._locate(site)
        return self._frequency.reuse(found[0], found[1]) if found else Reuse.UNKNOWN

    @_question
    def hands_off(self, call: Site) -> bool:
        """Whether a call sends, or gives a part of a request to code that does."""
        found = self._call(call)
        return found is not None and found[1] in self._handing_calls

    @cached_property
    def _handing_calls(self) -> set[Call]:
        return self._routes.replies | {caller.call for caller in self._routes.hand_offs}

    @_question
    def is_handed_off(self, function: Site) -> bool:
        """Whether a function sends, so that the calls which give it a request are entry_points of their own."""
        return self._unit(function) in self._frequency.sending

    @_question
    def is_an_adapter(self, function: Site) -> bool:
        """Whether a method is one of several that its calls may reach, as each provider's own is."""
        unit, graph = self._unit(function), self._graph
        callers = graph.callers(unit) if unit and unit.owner else ()
        return any(len(graph.targets(one.unit, one.call)) > 1 for one in callers)

    @_question
    def is_handler(self, function: Site) -> bool:
        unit = self._unit(function)
        return unit is not None and self._frequency.is_handler(unit)

    @_question
    def turn_calls(self, site: Site) -> tuple[tuple[Site, ...], ...]:
        """The chains of calls by which the code of a turn gets to the function around a site."""
        unit = self._unit(site)
        ways = self._frequency.turn_calls(unit) if unit else ()
        return tuple(tuple(one.site(offset, offset) for one, offset in way) for way in ways)

    @_question
    def answers_one_turn(self, function: Site) -> bool:
        """Whether its loops that send take the model's steps for one turn of a longer conversation."""
        unit = self._unit(function)
        return (
            unit is not None and kept_by_loops(self._routes, self._frequency, unit) is not Scope.CONVERSATION
        )

    @_question
    def runs_each_turn(self, function: Site) -> bool:
        unit = self._unit(function)
        return unit is not None and self._frequency.runs_each_turn(unit)

    @_question
    def is_in_a_sending_loop(self, site: Site) -> bool:
        found = self._locate(site)
        return found is not None and self._frequency.is_in_a_sending_loop(found[0], found[1])

    @_question
    def is_outside_the_loop(self, site: Site) -> bool:
        """Whether its function sends in a loop, and a site is not in that loop."""
        found = self._locate(site)
        return bool(found and self._frequency.has_a_sending_loop(found[0])) and not self.is_in_a_sending_loop(
            site
        )

    @_question
    def made_for(self, function: Site) -> Scope:
        """For how long the parts of a request that a function makes are used."""
        unit = self._unit(function)
        return made_for(self._routes, self._frequency, unit) if unit else Scope.SHARED

    @_question
    def is_unused(self, function: Site) -> bool:
        """Whether nothing names a function, in a project whose requests are seen to be made without it."""
        unit = self._unit(function)
        return unit is not None and self._frequency.is_unused(unit)

    @_question
    def keeps_a_history(self, cls: Site) -> bool:
        """Whether the objects of a class collect the turns of a conversation, and start with none."""
        unit = self._unit(cls)
        constructor = unit and self._graph.constructor(unit)
        if not constructor:
            return False
        fields, variables = self._routes.fields, self._routes.variables.get(constructor, {})
        is_given = any(Demand("messages") in variables.get(name, ()) for name in constructor.parameters)
        made = (one.unit for call in constructor.calls for one in self._graph.targets(constructor, call))
        parts = filter(None, (self._graph.constructor(one) for one in made if one.kind == "class"))
        own = (one.field.name for part in (constructor, *parts) for one in part.facts.writes if one.field)
        return not is_given and any(Demand("messages") in fields.get(name, ()) for name in own)

    @_question
    def lifetime(self, cls: Site) -> Scope:
        unit = self._unit(cls)
        return self._frequency.lifetime(unit) if unit else Scope.CONVERSATION

    @_question
    def sending_calls(self, definition: Site) -> tuple[Site, ...]:
        """The calls in a definition in whose course a request is sent."""
        units = self._frequency.sending_by_path.get(definition.path, ())
        sites = (
            unit.site(call.start, call.end)
            for unit in units
            for call in unit.calls
            if self._frequency.sends(call)
        )
        return tuple(sorted(filter(definition.holds, sites)))
