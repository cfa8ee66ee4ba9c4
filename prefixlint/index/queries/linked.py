"""What all questions share: the facts of all files, linked on first use, and the way from a site to them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from msgspec import json

from prefixlint.index.call_graph import CallGraph
from prefixlint.index.catalog import Catalog, catalog_for
from prefixlint.index.facts import Call, FileFacts, Term
from prefixlint.index.flow import Cursor, Demand
from prefixlint.index.frequency import Frequency
from prefixlint.index.inference import Inference, Instance
from prefixlint.index.provenance import Carried, Composed
from prefixlint.index.reader import read_file
from prefixlint.index.references import References
from prefixlint.index.route_walk import RouteWalk
from prefixlint.index.routes import Routes
from prefixlint.index.sends import SendFinder
from prefixlint.index.state import State, state_of
from prefixlint.index.symbols import Symbols
from prefixlint.index.terms import read_term
from prefixlint.index.units import Files, Unit
from prefixlint.model.site import Site
from prefixlint.source.journal import INDEX, Question
from prefixlint.source.project import Project

P = ParamSpec("P")
T = TypeVar("T")
L = TypeVar("L", bound="Linked")
W = TypeVar("W", bound=Carried)


def question(ask: Callable[Concatenate[L, P], T]) -> Callable[Concatenate[L, P], T]:
    """Make a method remember its answers, and note each call of it in the project's journal."""
    name = ask.__name__

    @wraps(ask)
    def asked(index: L, /, *arguments: P.args, **_: P.kwargs) -> T:
        key = (name, *arguments)
        if (known := index.answers.get(key)) is None:
            # What the index reads for itself is covered by its answer.
            with index.project.journal.page():
                answer = ask(index, *arguments, **_)
            known = index.answers[key] = (INDEX, name, json.encode(arguments).decode()), answer
        noted, answer = known
        index.project.journal.asked.add(noted)
        return answer

    return asked


class Linked:
    def __init__(
        self,
        project: Project,
        extensions: tuple[Path, ...],
        facts: Callable[[], Mapping[str, FileFacts]] | None = None,
    ) -> None:
        """`facts` gives what has been read from each file already, by path."""
        self.project, self._extensions, self._facts = project, extensions, facts or self._read_files
        self.answers: dict[tuple[object, ...], tuple[Question, Any]] = {}

    def _read_files(self) -> dict[str, FileFacts]:
        modules = filter(None, map(self.project.module, self.project.sources))
        return {module.path: read_file(module) for module in modules}

    @cached_property
    def _catalog(self) -> Catalog:
        return catalog_for(self._extensions)

    @cached_property
    def _graph(self) -> CallGraph:
        return CallGraph(Inference(Symbols(Files(self.project, self._facts())), self._catalog.sdks))

    @cached_property
    def references(self) -> References:
        return References(self._graph)

    @cached_property
    def _routes(self) -> Routes:
        sources, sdks, frameworks = self._catalog
        return RouteWalk(self._graph, sdks, sources, SendFinder(self._graph, sdks, frameworks).find()).find()

    @cached_property
    def _frequency(self) -> Frequency:
        return Frequency(self._graph, self._routes.sends)

    def _locate(self, site: Site) -> tuple[Unit, int, int] | None:
        """The innermost unit at a site, and the site's start and end as offsets."""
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
        """The longest call inside a site."""
        unit, start, end = self._locate(site) or (None, 0, 0)
        inside = (call for call in (unit.calls if unit else ()) if start <= call.start and call.end <= end)
        call = max(inside, key=lambda call: call.end - call.start, default=None)
        return (unit, call) if unit and call else None

    def _term(self, site: Site) -> tuple[Unit, Term] | None:
        """The expression at a site, which may be a slot with its braces."""
        found = self._locate(site)
        return found and (found[0], read_term(*found))

    def _walk(self, kind: type[W], unit: Unit) -> tuple[W, Cursor]:
        walk = kind(self._routes, self._frequency, self._catalog.sdks, self._catalog.sources)
        return walk, walk.start(unit)

    def _state(self, instance: Instance, field: str) -> State | None:
        return state_of(self._routes, self._frequency, partial(self._walk, Composed), instance, field)

    def _walk_from(self, kind: type[W], unit: Unit, *terms: Term) -> W:
        """A walk that is ready to run backwards from these terms."""
        walk, at = self._walk(kind, unit)
        walk.visit_all(at, terms, Demand("any"))
        return walk

    @staticmethod
    def _site(unit: Unit) -> Site:
        return unit.site(unit.facts.start, unit.facts.end)
