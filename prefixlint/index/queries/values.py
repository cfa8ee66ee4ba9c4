"""Questions about what flows into a value: text, clocks, counts, replies and searches."""

from __future__ import annotations

from functools import cached_property

from msgspec import json

from prefixlint.index.facts import Attr
from prefixlint.index.flow import Demand
from prefixlint.index.inference import Instance
from prefixlint.index.provenance import Carried, Composed, Provenance, counts_turns
from prefixlint.index.queries.linked import Linked, question
from prefixlint.index.routes import MESSAGES
from prefixlint.index.searches import Searched, is_a_search, lookup_by_question
from prefixlint.index.state import State
from prefixlint.index.units import Unit
from prefixlint.model.site import Site

_MOST_TOOL_NODES = 3_000
"""Enough for a registry of some hundreds of tools."""


class ValueQueries(Linked):
    @question
    def carried(self, site: Site) -> Provenance:
        """What may flow into the expression at a site."""
        if (found := self._term(site)) is None:
            return Provenance(is_open=True)
        unit, term = found
        # Like terms in a unit carry the same, and a long function has many.
        if (key := (unit, json.encode(term))) not in self._carried:
            self._carried[key] = self._walk_from(Carried, unit, term).result()
        return self._carried[key]

    @cached_property
    def _carried(self) -> dict[tuple[Unit, bytes], Provenance]:
        return {}

    @question
    def composed(self, site: Site) -> Provenance:
        """What is sure to flow into the expression at a site."""
        found = self._term(site)
        return self._walk_from(Composed, *found).result() if found else Provenance(is_open=True)

    @question
    def carried_by_parameter(self, function: Site, name: str) -> Provenance:
        unit = self._unit(function)
        if unit is None or name not in unit.parameters:
            return Provenance(is_open=True)
        walk, at = self._walk(Carried, unit)
        walk.parameter(at, name, Demand("any"))
        return walk.result()

    @question
    def carried_by_field(self, cls: Site, name: str) -> Provenance:
        if (unit := self._unit(cls)) is None:
            return Provenance(is_open=True)
        walk, at = self._walk(Carried, unit)
        walk.link_field(at, Instance(unit, False), Demand("any", (name,)))
        return walk.result()

    @question
    def carried_by_writer(self, function: Site, field: str) -> Provenance:
        """What may flow into the values that one function writes to a field."""
        if (unit := self._unit(function)) is None:
            return Provenance(is_open=True)
        values = (one.value for one in unit.facts.writes if field in (one.name, *one.keys))
        return self._walk_from(Carried, unit, *values).result()

    @question
    def lookup_by_question(self, site: Site) -> Site | None:
        """The call that is handed the question, if the expression at a site is made from its result."""
        found = self._term(site)
        return lookup_by_question(self._routes, self._frequency, *found) if found else None

    @question
    def is_a_search(self, call: Site) -> bool:
        found = self._call(call)
        return found is not None and is_a_search(self._graph, *found)

    @question
    def counts_turns(self, call: Site) -> bool:
        """Whether a call of `len` is handed the messages of a conversation."""
        found = self._call(call)
        return found is not None and counts_turns(self._routes, self._frequency, *found)

    @question
    def definitions_at(self, site: Site) -> tuple[Site, ...]:
        """The functions and classes that the expression at a site may be, hold, or hold objects of."""
        if (found := self._term(site)) is None:
            return ()
        walk = self._walk_from(Carried, *found)
        walk.run(_MOST_TOOL_NODES)
        return tuple(sorted(self._site(note) for note in walk.notes if isinstance(note, Unit)))

    @question
    def search_behind(self, site: Site) -> Site | None:
        """A search whose results the expression at a site is made from."""
        if (found := self._term(site)) is None:
            return None
        walk = self._walk_from(Searched, *found)
        walk.run(_MOST_TOOL_NODES // 3)
        return next((note for note in walk.notes if isinstance(note, Site)), None)

    @question
    def state(self, cls: Site, field: str) -> State | None:
        """A write that changes a field between two requests, if there is one."""
        unit = self._unit(cls)
        return self._state(Instance(unit, False), field) if unit else None

    @question
    def state_at(self, attribute: Site) -> State | None:
        """Like `state`, for `a.field` where the class of `a` is unknown and only one class has the field."""
        _, term = self._term(attribute) or (None, None)
        if not isinstance(term, Attr) or term.is_key:
            return None
        cls = self._graph.only_class_with(term.name)
        if cls is None or any(one.sort in MESSAGES for one in self._routes.fields.get(term.name, ())):
            return None
        return self._state(Instance(cls, False), term.name)
