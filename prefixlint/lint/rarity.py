"""Whether code runs only now and then, judged by the blocks that hold it and its calls."""

import re
from collections.abc import Iterator

from prefixlint.lint import reach
from prefixlint.model.site import Site
from prefixlint.program.module import Definition, Module
from prefixlint.program.project import Project

_SELDOM = re.compile(
    r"except\b|if\b.*%.*== 0|if\b.*tokens\b.*>"
    r"|(?:if|elif|def|async def)\b.*(?<!micro)(?<!micro_)(?:compact|compress)"
)
"""The header of a block that runs after a failure, on every nth turn, or when the context is full."""

_RETURNS_A_SUMMARY = re.compile(r"\btry:.*?summar.*?\breturn\b.*?\bexcept\b", re.DOTALL)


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
