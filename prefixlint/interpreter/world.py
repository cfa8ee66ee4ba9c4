"""What an evaluation draws on: the project, the catalog, and facts about definitions."""

from __future__ import annotations

from collections.abc import Hashable
from pathlib import Path
from weakref import WeakKeyDictionary

from prefixlint.catalog.providers import load_providers
from prefixlint.index.catalog import catalog_for
from prefixlint.index.queries import index_of
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.extensions import Hooks, Semantics
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.routines import Routine
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.project import Project

_ROUTINES: WeakKeyDictionary[Project, dict[Definition | ir.Function, Routine]] = WeakKeyDictionary()
"""Shared by all roots, since a routine reads nothing but its own definition."""


class World:
    """Each root gets its own. A memo that outlived it would hide from the cache what the next root reads."""

    def __init__(
        self, project: Project, extensions: tuple[Path, ...], semantics: Semantics, hooks: Hooks
    ) -> None:
        self.project, self.semantics, self.hooks = project, semantics, hooks
        self._extensions = extensions
        self.sources, self.sdks, self.frameworks = catalog_for(extensions)
        self.index = index_of(project, extensions)
        self.providers = load_providers(extensions)
        self.templates: dict[Hashable, tuple[ir.Stmt, ...] | None] = {}
        self._material: dict[Site, frozenset[str]] = {}
        self._sending: dict[Definition, set[tuple[int, int]]] = {}
        self._routines = _ROUTINES.setdefault(project, {})
        self.changed_parameters: dict[tuple[Routine, ClassInfo | None, int], frozenset[str]] = {}
        self._classes: dict[Definition | ir.Class, ClassInfo] = {}

    def fresh(self) -> World:
        """For work whose result is kept across roots, together with all that it reads."""
        return World(self.project, self._extensions, self.semantics, self.hooks)

    def material(self, frame: Frame) -> frozenset[str]:
        """A running function's variables, and the fields that it writes, that hold a part of a request."""
        if frame.definition is None:
            return frozenset()
        site = ((frame.function and frame.function.routine.inline) or frame.definition).site
        if site not in self._material:
            self._material[site] = frozenset(self.index.material(site))
        return self._material[site]

    def sends(self, definition: Definition, call: ir.Call) -> bool:
        """Whether a request is sent in the course of a call."""
        if definition not in self._sending:
            self._sending[definition] = {
                (one.end_line, one.end_column) for one in self.index.sending_calls(definition.site)
            }
        return (call.site.end_line, call.site.end_column) in self._sending[definition]

    def routine(self, definition: Definition | None, inline: ir.Function | None = None) -> Routine:
        key = inline or definition
        assert key is not None
        if key not in self._routines:
            self._routines[key] = Routine(definition, inline)
        return self._routines[key]

    def class_info(self, definition: Definition, inline: ir.Class | None = None) -> ClassInfo:
        key = inline or definition
        if key not in self._classes:
            self._classes[key] = ClassInfo(self, definition, inline)
        return self._classes[key]
