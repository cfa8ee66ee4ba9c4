"""The edits that may remove a finding. None is trusted until the project is analysed again with it."""

from collections.abc import Callable, Iterator

from prefixlint.fixes import (
    FIXERS,
    SAFE_FIXERS,
    breakpoints,
    comments,
    dates,
    dumps,
    jinja,
    moving,
    ordering,
    walks,
)
from prefixlint.fixes.code import Code
from prefixlint.fixes.edits import Fix
from prefixlint.model.report import Finding

Fixer = Callable[[Code, Finding], Iterator[Fix]]

_BY_NAME: dict[str, Fixer] = {
    "sort": ordering.sort_members,
    "sort walk": walks.sort_walk,
    "sort in template": jinja.sort_in_template,
    "sort keys": dumps.sort_keys,
    "move to user message": moving.move_to_user_message,
    "move behind": moving.move_behind,
    "cut to date": dates.cut_to_date,
    "add breakpoint": breakpoints.add_breakpoint,
    "move breakpoint": breakpoints.move_breakpoint,
    "order lifetimes": breakpoints.order_lifetimes,
    "remove suppression": comments.remove_suppression,
}


def proposals(code: Code, finding: Finding, *, unsafe: bool) -> list[Fix]:
    """The best first, and each set of edits once."""
    fixers = [_BY_NAME[name] for name in FIXERS.get(finding.rule, ()) if unsafe or name in SAFE_FIXERS]
    found = sorted((fix for fixer in fixers for fix in fixer(code, finding)), key=lambda fix: not fix.safe)
    distinct: dict[object, Fix] = {}
    for fix in found:
        if unsafe or fix.safe:
            distinct.setdefault(fix.edits, fix)
    return list(distinct.values())
