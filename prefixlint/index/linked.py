"""The facts of all files, linked on first use, and the way from a site to the facts about it."""

from __future__ import annotations

from functools import cached_property, partial
from pathlib import Path

from prefixlint.index.call_graph import CallGraph
from prefixlint.index.catalog import catalog_for
from prefixlint.index.facts import Call, Entry, Write
from prefixlint.index.flow import Cursor, Demand
from prefixlint.index.frequency import Frequency
from prefixlint.index.inference import Inference, Instance
from prefixlint.index.provenance import Carried, Composed
from prefixlint.index.reader import read_file, read_term
from prefixlint.index.references import References
from prefixlint.index.routes import Mark, Routes
from prefixlint.index.sends import SendFinder
from prefixlint.index.state import State, state_of
from prefixlint.index.symbols import Symbols
from prefixlint.index.units import Files, Unit
from prefixlint.model.site import Site
from prefixlint.source.project import Project


class Linked:
    def __init__(self, project: Project, extensions: tuple[Path, ...]) -> None:
        self.project, self._extensions = project, extensions

    @cached_property
    def _graph(self) -> CallGraph:
        modules = filter(None, map(self.project.module, self.project.sources))
        facts = (
            self.project.facts()
            if self.project.facts
            else {module.path: read_file(module) for module in modules}
        )
        return CallGraph(Inference(Symbols(Files(self.project, facts)), catalog_for(self._extensions).sdks))

    @cached_property
    def references(self) -> References:
        return References(self._graph)

    @cached_property
    def _routes(self) -> Routes:
        sources, sdks, frameworks = catalog_for(self._extensions)
        return Routes(self._graph, sdks, sources, SendFinder(self._graph, sdks, frameworks).find())

    @cached_property
    def _frequency(self) -> Frequency:
        return Frequency(self._graph, self._routes.sends)

    def _locate(self, site: Site) -> tuple[Unit, int, int] | None:
        file = self._graph.files.by_path.get(site.path)
        if file is None:
            return None
        offset = file.module.source.offset
        start = offset(site.line, site.column, site.cell)
        return file.unit_at(start), start, offset(site.end_line, site.end_column, site.cell)

    def _unit(self, site: Site) -> Unit | None:
        found = self._locate(site)
        return found and found[0]

    def _call(self, site: Site) -> tuple[Unit, Call] | None:
        unit, start, end = self._locate(site) or (None, 0, 0)
        inside = (call for call in (unit.calls if unit else ()) if start <= call.start and call.end <= end)
        call = max(inside, key=lambda call: call.end - call.start, default=None)
        return (unit, call) if unit and call else None

    def _walk(self, unit: Unit, kind: type[Carried] = Carried) -> tuple[Carried, Cursor]:
        sources, sdks, _ = catalog_for(self._extensions)
        walk = kind(self._routes, self._frequency, sdks, sources)
        return walk, walk.start(unit)

    def _state(self, instance: Instance, field: str) -> State | None:
        return state_of(self._routes, self._frequency, partial(self._walk, kind=Composed), instance, field)

    def _walk_from(self, site: Site) -> Carried | None:
        """Ready to run from the expression at a site, which may be a slot with its braces."""
        if (found := self._locate(site)) is None:
            return None
        unit, start, end = found
        walk, at = self._walk(unit)
        walk.visit(at, read_term(unit, start, end), Demand("any"))
        return walk

    def _marks(self, site: Site) -> list[Mark]:
        """Those of the innermost argument, written value or result that holds a site."""
        if (found := self._locate(site)) is None:
            return []
        unit, start, end = found
        marks = self._routes.marks.get(unit, [])
        facts = unit.facts
        entries: list[Entry | Write] = [
            *facts.writes,
            *facts.results,
            *(one for call in facts.calls for one in call.arguments),
        ]
        around = (one for one in entries if one.start <= start and end <= one.end) if marks else ()
        first, last = min(
            ((one.start, one.end) for one in around), key=lambda span: span[1] - span[0], default=(start, end)
        )
        return [
            mark
            for mark in marks
            if (mark.start, mark.end) == (first, last) or start <= mark.start <= mark.end <= end
        ]

    @staticmethod
    def _site(unit: Unit) -> Site:
        return unit.site(unit.facts.start, unit.facts.end)
