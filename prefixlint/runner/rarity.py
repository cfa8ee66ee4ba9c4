"""How often code runs, judged by the blocks that hold it and its calls."""

import re
from collections.abc import Iterator
from itertools import starmap

from prefixlint.model.site import Site
from prefixlint.runner import reach
from prefixlint.source.module import Definition, Module
from prefixlint.source.project import Project

_SELDOM = re.compile(
    r"except\b|if\b.*%.*== 0|if\b.*tokens\b.*>"
    r"|(?:if|elif|def|async def)\b.*(?<!micro)(?<!micro_)(?:compact|compress)"
)
"""The header of a block that runs after a failure, on every nth turn, or when the context is full."""

_RETURNS_A_SUMMARY = re.compile(r"\btry:.*?summar.*?\breturn\b.*?\bexcept\b", re.DOTALL)

_LOOP = re.compile(r"(?:async\s+)?(?:for|while)\b(?!.*(?i:attempt|retr|tries|provider|model))")
"""Not one that tries again, or tries another model, until a single request succeeds."""

_MAPS = re.compile(r"\bfor\b|\.(?:map|submit)\(")
_ENDS_AN_ARGUMENT = re.compile(r"\s*[,)]")
_SERVES = re.compile(r"@(?:\w+\.)+(?:get|post|put|route|websocket|on\w*|tool|task|event|\w*message\w*)\b")
_ANSWERS = re.compile(r"(?:^|_)(?:handler?|on)(?:_|$)")

_MOST_CALLERS = 40


def is_repeated(site: Site, project: Project, callers: int) -> bool:
    """Whether a loop or a handler of requests leads to a place, through so many callers. It goes by names."""
    module, seen = project.module(site.path), set[Definition]()
    places = [(module, module.source.offset(site.line, site.column, site.cell))] if module else []
    for _ in range(callers + 1):
        if any(starmap(_runs_again, places)):
            return True
        holders = dict.fromkeys(_called_as(module.definition_at(at)) for module, at in places)
        fresh = [each for each in holders if each and each.name and each not in seen]
        seen.update(fresh)
        uses = [(each, *use) for each in fresh[:_MOST_CALLERS] for use in _uses(each, project)]
        if any(starmap(_is_handed_on, uses)):
            return True
        places = [(module, at) for _, module, at in uses]
    return False


def _called_as(definition: Definition | None) -> Definition | None:
    return definition.owner if definition and definition.name.endswith("__") else definition


def _uses(definition: Definition, project: Project) -> Iterator[tuple[Module, int]]:
    for module, offset in reach.mentions(definition, project):
        holder = module.definition_at(offset)
        if module.mask.startswith(definition.name, offset) and holder and not holder.is_import:
            yield module, offset


def _runs_again(module: Module, offset: int) -> bool:
    line = module.mask[module.mask.rfind("\n", 0, offset) + 1 : module.mask.find("\n", offset)]
    if _MAPS.search(line) or any(map(_LOOP.match, _headers_above(module, offset))):
        return True
    holder = module.definition_at(offset)
    return holder is not None and bool(
        _SERVES.search(holder.masked_decorators) or _ANSWERS.search(holder.name)
    )


def _is_handed_on(definition: Definition, module: Module, offset: int) -> bool:
    """As a callback or a node of a graph is, to code that may call it any number of times."""
    is_argument = _ENDS_AN_ARGUMENT.match(module.mask, offset + len(definition.name)) is not None
    # A short name is as often that of a variable.
    is_distinct = "_" in definition.name and "property" not in definition.masked_decorators
    return is_argument and is_distinct and definition.kind == "function"


def runs_seldom(function: Definition, project: Project) -> bool:
    if _SELDOM.match(f"def {function.name}"):
        return True
    uses = reach.mentions(function, project)
    calls = [(module, at) for module, at in uses if module.mask.startswith(f"{function.name}(", at)]
    return bool(calls) and all(any(map(_SELDOM.match, _headers_above(*call))) for call in calls)


def is_a_fallback(function: Definition, site: Site) -> bool:
    """Whether a place is reached only when no summary could be made."""
    module = function.module
    before = module.mask[function.body_start : module.source.offset(site.line, site.column, site.cell)]
    return _RETURNS_A_SUMMARY.search(before) is not None


def _headers_above(module: Module, offset: int) -> Iterator[str]:
    """The first lines of the blocks that hold a place. Indentation tells them without a parser."""
    holder = module.definition_at(offset)
    start = module.mask.rfind("\n", 0, holder.span.start) + 1 if holder else 0
    *above, line = module.mask[start : offset + 1].split("\n")
    depth = len(line) - len(line.lstrip())
    for line in reversed(above):
        header = line.lstrip()
        if header and len(line) - len(header) < depth and not header.startswith(")"):
            depth = len(line) - len(header)
            yield header
        if not depth:
            return
