"""Findings in code that does not run on each turn, or is not the project's to mend. They become notes."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from prefixlint.catalog.libraries import load_libraries
from prefixlint.cost.estimate import USUAL_MINIMUM
from prefixlint.findings.grouping import Occurrence
from prefixlint.model.request import INPUT_RULE, Anchor, Request
from prefixlint.model.site import Site
from prefixlint.runner import rarity, reach
from prefixlint.source.module import Definition
from prefixlint.source.project import Project

_WHOLE_PROJECT = 15
"""Sources. Fewer may be an excerpt or a script, whose callers are elsewhere."""

_VENDORED = re.compile(r"(?:^|/)(?:_vendor|_?vendored|third_?party)/")
_UNDECORATED = re.compile(r"\s*(?:@(?:static|class)method\s+)?(?:async\s+)?def\s")
_BUILDER = re.compile(r"(?:prompt|instructions|messages|history)$")
"""A function that is named for what it returns. Any other may be an entry point."""

_NEED_REPEATS = ("sliding-history", "rewritten-history", INPUT_RULE)
"""Rules whose fault costs nothing if its code runs once in a while."""

_NEAR, _FAR = 1, 8
"""Callers through which a loop is sought: from a call, and from a text that is built well ahead of one."""

_OF_SPARE_PARTS = ("sliding-history", "rewritten-history", "retrieval-in-prefix")
"""Rules about memories and searches, of which projects keep many more than they use."""


def with_leftovers_as_notes(
    occurrences: Sequence[Occurrence], requests: Sequence[Request], project: Project
) -> list[Occurrence]:
    has_markers = any(piece.kind == "breakpoint" for request in requests for piece in request.pieces)
    return [_as_note_if_left_over(one, project, has_markers=has_markers) for one in occurrences]


def _as_note_if_left_over(one: Occurrence, project: Project, *, has_markers: bool) -> Occurrence:
    reason = one.verdict.severity != "note" and _reason(one, project, has_markers=has_markers)
    if not reason:
        return one
    message = f"{one.verdict.message}, but {reason}"
    return replace(one, verdict=replace(one.verdict, severity="note", message=message))


def _reason(one: Occurrence, project: Project, *, has_markers: bool) -> str | None:
    placed, is_whole = one.verdict.marks[0].site, len(project.sources) >= _WHOLE_PROJECT
    if _VENDORED.search(placed.path) and _VENDORED.search(one.request.site.path):
        return "this is a copy of another project's code"
    if is_whole and (reason := _reason_in_a_whole_project(one, project, has_markers=has_markers)):
        return reason
    function = _function_at(placed, project) if one.verdict.rule in _NEED_REPEATS else None
    if function and rarity.runs_seldom(function, project):
        return f"`{function.name}` runs only now and then"
    if function and one.verdict.rule != INPUT_RULE and rarity.is_a_fallback(function, placed):
        return "it is reached only when no summary could be made"
    return None


def _reason_in_a_whole_project(one: Occurrence, project: Project, *, has_markers: bool) -> str | None:
    rule, cost = one.verdict.rule, one.verdict.cost
    if unused := _unused_builder(one.request, project) or _spare_part(one, project):
        return f"nothing in the project uses `{unused.name}`"
    if single := _single_call(one, project):
        return f"no loop or handler in the project leads to `{single.name}`, so it may be sent only once"
    if rule == "clock-in-prefix" and cost.usd_per_1k_requests == 0 and not cost.loss:
        return "nothing is lost until the prompt grows"
    if rule == "missing-breakpoint":
        return _reason_for_no_marker(one, project, has_markers=has_markers)
    return None


def _single_call(one: Occurrence, project: Project) -> Definition | None:
    """With no history in a request, its prefix is read again only if the code is run again soon."""
    request, rule = one.request, one.verdict.rule
    is_loose_clock = rule == "clock-in-prefix" and request.anchor < Anchor.MESSAGES
    if (rule != "missing-breakpoint" and not is_loose_clock) or any(
        piece.kind == "history" for piece in request.pieces
    ):
        return None
    site = request.caller or request.site
    holder = _definition_at(site, project)
    if holder is None or holder.kind != "function":
        return None
    return None if rarity.is_repeated(site, project, _FAR if is_loose_clock else _NEAR) else holder


def _reason_for_no_marker(one: Occurrence, project: Project, *, has_markers: bool) -> str | None:
    """Where the gain rests on a history, and not on text that is seen to be long enough."""
    if one.verdict.cost.tokens_lost >= USUAL_MINIMUM:
        return None
    if has_markers:
        return "the project marks other requests, so this one may be left out on purpose"
    grows = any(piece.grows_here for piece in one.request.pieces)
    results = (word for library in load_libraries() for word in library.tool_results)
    if not grows and not any(map(project.mentioning, results)):
        return "nothing in the project sends a tool's result back, so each call may be a single question"
    return None


def _definition_at(site: Site, project: Project) -> Definition | None:
    module = project.module(site.path)
    return module.definition_at(module.source.offset(site.line, site.column, site.cell)) if module else None


def _spare_part(one: Occurrence, project: Project) -> Definition | None:
    sites = (one.verdict.marks[0].site, one.request.site) if one.verdict.rule in _OF_SPARE_PARTS else ()
    holders = (_definition_at(site, project) for site in sites)
    return next(
        (each for each in holders if each and each.name and not reach.is_reached(each, project)), None
    )


def _function_at(site: Site, project: Project) -> Definition | None:
    """Without decorators, which may hand it to whatever calls it."""
    found = _definition_at(site, project)
    return found if found and _UNDECORATED.match(found.text) and not found.name.endswith("__") else None


def _unused_builder(request: Request, project: Project) -> Definition | None:
    if request.anchor is Anchor.CALL:
        return None
    function = _function_at(request.site, project)
    if function is None:
        return None
    if owner := function.owner:
        # A base class may call any method.
        is_own = function.name.startswith("_") and not reach.has_bases(owner)
    else:
        is_own = function.name.startswith("_") or _BUILDER.search(function.name) is not None
    return function if is_own and not any(reach.mentions(function, project)) else None
