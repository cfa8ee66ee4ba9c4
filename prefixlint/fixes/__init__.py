"""Edits that remove findings. This module imports no parser, so that a clean run stays quick."""

_SORTS = ("sort walk", "sort in template", "sort")
_MOVES = ("move to user message", "move behind")

SAFE_FIXERS = frozenset(_SORTS)
"""Those whose edits can be safe."""

FIXERS: dict[str, tuple[str, ...]] = {
    "unstable-order": _SORTS,
    "unsorted-dump": ("sort keys", *_SORTS),
    # A move keeps all that the model was told, so it comes before the cut.
    "clock-in-prefix": (*_MOVES, "cut to date"),
    "random-in-prefix": _MOVES,
    "request-id-in-prefix": _MOVES,
    "retrieval-in-prefix": _MOVES,
    "changing-text": _MOVES,
    "user-data-in-prefix": _MOVES[::-1],
    "input-before-instructions": _MOVES[::-1],
    "sliding-history": ("cut in steps",),
    "missing-breakpoint": ("add breakpoint",),
    "wasted-breakpoint": ("move breakpoint",),
    "invalid-breakpoints": ("order lifetimes",),
    "unused-suppression": ("remove suppression",),
}
"""What is tried for each rule, in order."""


def is_moved(rule: str) -> bool:
    """Whether the cure for a rule is to put its value in another place."""
    return _MOVES[0] in FIXERS.get(rule, ())
