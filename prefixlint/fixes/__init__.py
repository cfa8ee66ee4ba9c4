"""Edits that remove findings. This module imports no parser, so that a run without `--fix` stays quick."""

from collections.abc import Sequence

from prefixlint.model.report import Finding

SAFE_FIXERS = ("sort", "sort walk", "sort in template")
_MOVES = ("move to user message", "move behind")
FIXERS: dict[str, tuple[str, ...]] = {
    "unstable-order": SAFE_FIXERS,
    "unsorted-dump": ("sort keys", *SAFE_FIXERS),
    # A move keeps all that the model was told, so it comes before the cut.
    "clock-in-prefix": (*_MOVES, "cut to date"),
    "random-in-prefix": _MOVES,
    "request-id-in-prefix": _MOVES,
    "retrieval-in-prefix": _MOVES,
    "user-data-in-prefix": ("move behind",),
    "input-before-instructions": ("move behind",),
    "missing-breakpoint": ("add breakpoint",),
    "wasted-breakpoint": ("move breakpoint",),
    "invalid-breakpoints": ("order lifetimes",),
    "unused-suppression": ("remove suppression",),
}
"""What is tried for each rule, in order."""


def count_fixable(findings: Sequence[Finding]) -> tuple[int, int]:
    """Upper bounds, by rule alone: the findings that may have a safe fix, and those that may have any."""
    in_code = [each for each in findings if not all(at.site.cell for at in each.locations)]
    in_code = [each for each in in_code if not (each.evidence and each.evidence.log_only)]
    offered = [FIXERS[each.rule] for each in in_code if each.rule in FIXERS]
    return sum(SAFE_FIXERS[0] in fixers for fixers in offered), len(offered)
