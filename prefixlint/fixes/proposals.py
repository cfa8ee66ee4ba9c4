"""The edits that may remove a finding. None is trusted until the project is analysed again with it."""

from collections.abc import Callable, Iterator

from prefixlint.fixes import breakpoints, comments, dates, dumps, jinja, moving, ordering
from prefixlint.fixes.code import Code
from prefixlint.fixes.edits import Fix
from prefixlint.model.report import Finding

Fixer = Callable[[Code, Finding], Iterator[Fix]]

_SORT: tuple[Fixer, ...] = (ordering.sort_members, jinja.sort_in_template)
_MOVE: tuple[Fixer, ...] = (moving.move_to_user_message, moving.move_behind)
_FIXERS: dict[str, tuple[Fixer, ...]] = {
    "unstable-order": _SORT,
    "unsorted-dump": (dumps.sort_keys, *_SORT),
    # A move keeps all that the model was told, so it comes before the cut.
    "clock-in-prefix": (*_MOVE, dates.cut_to_date),
    "random-in-prefix": _MOVE,
    "request-id-in-prefix": _MOVE,
    "retrieval-in-prefix": _MOVE,
    "user-data-in-prefix": (moving.move_behind,),
    "input-before-instructions": (moving.move_behind,),
    "missing-breakpoint": (breakpoints.add_breakpoint,),
    "wasted-breakpoint": (breakpoints.move_breakpoint,),
    "invalid-breakpoints": (breakpoints.order_lifetimes,),
    "unused-suppression": (comments.remove_suppression,),
}


def proposals(code: Code, finding: Finding, *, unsafe: bool) -> list[Fix]:
    """The best first, and each set of edits once."""
    fixers = [each for each in _FIXERS.get(finding.rule, ()) if unsafe or each in _SORT]
    found = sorted((fix for fixer in fixers for fix in fixer(code, finding)), key=lambda fix: not fix.safe)
    distinct: dict[object, Fix] = {}
    for fix in found:
        if unsafe or fix.safe:
            distinct.setdefault(fix.edits, fix)
    return list(distinct.values())
