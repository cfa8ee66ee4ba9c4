"""Prompts that a function builds and that nothing asks it for. They reach no request."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from prefixlint.lint.findings import Occurrence
from prefixlint.model.request import Anchor
from prefixlint.model.site import Site
from prefixlint.program.project import Project

_WHOLE_PROJECT = 15
"""Sources. Fewer may be an excerpt or a script, whose callers are elsewhere."""

_BUILDER = re.compile(r"\s*(?:async\s+)?def\s+\w*(?:prompt|instructions|messages|history|context)\s*\(")
"""An undecorated function that is named for what it returns. Any other may be an entry point."""


def with_leftovers_as_notes(occurrences: Sequence[Occurrence], project: Project) -> list[Occurrence]:
    if len(project.sources) < _WHOLE_PROJECT:
        return list(occurrences)
    return [_as_note_if_unused(one, project) for one in occurrences]


def _as_note_if_unused(one: Occurrence, project: Project) -> Occurrence:
    verdict, request = one.verdict, one.request
    if verdict.severity == "note" or request.anchor is Anchor.CALL:
        return one
    name = _unused_function(request.site, project)
    if name is None:
        return one
    message = f"{verdict.message}, but nothing in the project uses `{name}`"
    return replace(one, verdict=replace(verdict, severity="note", message=message))


def _unused_function(site: Site, project: Project) -> str | None:
    module = project.module(site.path)
    found = module and module.definition_at(module.source.offset(site.line, site.column, site.cell))
    # A base class may call a method.
    if not module or not found or found.owner or not _BUILDER.match(found.text):
        return None
    is_alone = len(re.findall(rf"\b{found.name}\b", module.text)) == 1
    return found.name if is_alone and project.mentioning(found.name) == [site.path] else None
