"""Questions about the call graph: who calls a function, and who writes a field or a global."""

from __future__ import annotations

from msgspec import Struct

from prefixlint.index.frameworks import Heirs
from prefixlint.index.inference import Instance
from prefixlint.index.queries.linked import Linked, question
from prefixlint.model.site import Site
from prefixlint.source.syntax import MUTATORS


class CallSite(Struct, frozen=True):
    site: Site
    skipped: int
    """Leading arguments that are not for the function."""
    is_candidate: bool


class Spellings(Struct, frozen=True):
    """The endings of the dotted names by which one file may call a model."""

    of_sdks: tuple[str, ...]
    of_frameworks: tuple[str, ...]
    names_a_url: bool
    """The file holds the URL or a header of some API."""


class CallQueries(Linked):
    @question
    def heirs(self) -> Heirs:
        return self._catalog.frameworks.heirs(self._graph.files)

    @question
    def spellings(self, path: str) -> Spellings:
        _, sdks, frameworks = self._catalog
        if (module := self.project.module(path)) is None:
            return Spellings((), (), False)
        found = sdks.spellings(module.text), frameworks.spellings(module, self.heirs())
        of_sdks, of_frameworks = (tuple(f".{name}" for name in sorted(names)) for names in found)
        return Spellings(of_sdks, of_frameworks, bool(sdks.named_in(module.text)))

    @question
    def callers(self, definition: Site) -> tuple[CallSite, ...]:
        """The calls of the function or class whose keyword is at a site, with mere candidates last."""
        unit = self._unit(definition)
        sites = {
            CallSite(one.unit.site(one.call.start, one.call.end), one.skipped, one.is_candidate)
            for one in (self._graph.callers(unit) if unit else ())
        }
        return tuple(sorted(sites, key=lambda one: (one.is_candidate, one.site, one.skipped)))

    @question
    def callees(self, call: Site) -> tuple[tuple[Site, bool], ...]:
        """The definitions that a call may run, each with whether it is only a candidate."""
        found = self._call(call)
        targets = self._graph.likely_targets(*found) if found else ()
        return tuple((self._site(one.unit), one.is_candidate) for one in targets)

    @question
    def subclasses(self, cls: Site) -> tuple[Site, ...]:
        unit = self._unit(cls)
        return tuple(map(self._site, self._graph.symbols.subclasses(unit))) if unit else ()

    @question
    def outer_writers(self, cls: Site, field: str) -> tuple[tuple[Site, bool], ...]:
        """The values that code outside a class gives to a field of its objects, and whether each is added."""
        unit, graph = self._unit(cls), self._graph
        writes = (
            one for one in (graph.writers(unit, field) if unit else ()) if not graph.inference.own_class(*one)
        )
        return tuple(
            (writer.site(one.start, one.end), one.kind == "grow")
            for writer, one in writes
            if one.kind in ("set", "grow") and not one.inner
        )

    @question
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

    @question
    def is_given(self, cls: Site, field: str) -> bool:
        """Whether some call of a generated constructor supplies a field."""
        unit = self._unit(cls)
        return unit is not None and any(self._graph.field_arguments(Instance(unit, False), field))

    @question
    def is_an_adapter(self, function: Site) -> bool:
        """Whether a method is one of several that its calls may reach, as each provider's own is."""
        unit, graph = self._unit(function), self._graph
        callers = graph.callers(unit) if unit and unit.owner else ()
        return any(len(graph.targets(one.unit, one.call)) > 1 for one in callers)
