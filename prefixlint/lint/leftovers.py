"""Findings in code that does not run on each turn, or is not the project's to mend. They become notes."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from prefixlint.lint.findings import Occurrence
from prefixlint.model.request import INPUT_RULE, Anchor, Request
from prefixlint.model.site import Site
from prefixlint.program.module import Definition, Module
from prefixlint.program.project import Project

_WHOLE_PROJECT = 15
"""Sources. Fewer may be an excerpt or a script, whose callers are elsewhere."""

_VENDORED = re.compile(r"(?:^|/)(?:_vendor|_?vendored|third_?party)/")
_UNDECORATED = re.compile(r"\s*(?:@(?:static|class)method\s+)?(?:async\s+)?def\s")
_BUILDER = re.compile(r"(?:prompt|instructions|messages|history)$")
"""A function that is named for what it returns. Any other may be an entry point."""

_SELDOM = re.compile(
    r"except\b|if\b.*%.*== 0|(?:if|elif|def|async def)\b.*(?<!micro)(?<!micro_)(?:compact|compress)"
)
"""The header of a block that runs after a failure, on every nth turn, or when the context is full."""

_RETURNS_A_SUMMARY = re.compile(r"\btry:.*?summar.*?\breturn\b.*?\bexcept\b", re.DOTALL)

_NEED_REPEATS = ("sliding-history", "rewritten-history", INPUT_RULE)
"""Rules whose fault costs nothing if its code runs once in a while."""


def with_leftovers_as_notes(occurrences: Sequence[Occurrence], project: Project) -> list[Occurrence]:
    return [_as_note_if_left_over(one, project) for one in occurrences]


def _as_note_if_left_over(one: Occurrence, project: Project) -> Occurrence:
    reason = one.verdict.severity != "note" and _reason(one, project)
    if not reason:
        return one
    message = f"{one.verdict.message}, but {reason}"
    return replace(one, verdict=replace(one.verdict, severity="note", message=message))


def _reason(one: Occurrence, project: Project) -> str | None:
    placed = one.verdict.marks[0].site
    if _VENDORED.search(placed.path) and _VENDORED.search(one.request.site.path):
        return "this is a copy of another project's code"
    if unused := _unused_builder(one.request, project):
        return f"nothing in the project uses `{unused.name}`"
    function = _function_at(placed, project) if one.verdict.rule in _NEED_REPEATS else None
    if function and (_SELDOM.match(f"def {function.name}") or _is_seldom_called(function, project)):
        return f"`{function.name}` runs only now and then"
    if function and one.verdict.rule != INPUT_RULE and _falls_back(function, placed):
        return "it is reached only when no summary could be made"
    return None


def _function_at(site: Site, project: Project) -> Definition | None:
    """Without decorators, which may hand it to whatever calls it."""
    module = project.module(site.path)
    found = module and module.definition_at(module.source.offset(site.line, site.column, site.cell))
    return found if found and _UNDECORATED.match(found.text) and not found.name.endswith("__") else None


def _unused_builder(request: Request, project: Project) -> Definition | None:
    if request.anchor is Anchor.CALL or len(project.sources) < _WHOLE_PROJECT:
        return None
    function = _function_at(request.site, project)
    if function is None:
        return None
    if owner := function.owner:
        # A base class may call any method.
        has_bases = "(" in owner.module.mask[owner.span.keyword : owner.body_start]
        is_own = function.name.startswith("_") and not has_bases
    else:
        is_own = function.name.startswith("_") or _BUILDER.search(function.name) is not None
    return function if is_own and not any(_uses(function, project)) else None


def _uses(function: Definition, project: Project) -> Iterator[tuple[Module, int]]:
    """Where its name stands, in strings and comments too, but for its own header."""
    name = re.compile(rf"(?<!def )\b{function.name}\b")
    for module in filter(None, map(project.module, project.mentioning(function.name))):
        yield from ((module, match.start()) for match in name.finditer(module.text))


def _is_seldom_called(function: Definition, project: Project) -> bool:
    uses = _uses(function, project)
    calls = [(module, at) for module, at in uses if module.mask.startswith(f"{function.name}(", at)]
    return bool(calls) and all(any(map(_SELDOM.match, _headers_above(*call))) for call in calls)


def _falls_back(function: Definition, site: Site) -> bool:
    module = function.module
    before = module.mask[function.body_start : module.source.offset(site.line, site.column, site.cell)]
    return _RETURNS_A_SUMMARY.search(before) is not None


def _headers_above(module: Module, offset: int) -> Iterator[str]:
    """The first lines of the blocks that hold a place. Indentation tells them without a parser."""
    *above, line = module.mask[: offset + 1].split("\n")
    depth = len(line) - len(line.lstrip())
    for line in reversed(above):
        header = line.lstrip()
        if header and len(line) - len(header) < depth and not header.startswith(")"):
            depth = len(line) - len(header)
            yield header
        if not depth:
            return
