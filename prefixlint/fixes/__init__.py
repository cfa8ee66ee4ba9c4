"""Edits that remove findings. This module imports no parser, so that a clean run stays quick."""

_SORTS = ("walks.sort_walk", "jinja.sort_in_template", "ordering.sort_members")
_MOVES = ("moving.move_to_user_message", "reordering.move_behind")

SAFE_FIXERS = frozenset(_SORTS)
"""The fixers whose edits can be safe."""

FIXERS: dict[str, tuple[str, ...]] = {
    "unstable-order": _SORTS,
    "unsorted-dump": ("dumps.sort_keys", *_SORTS),
    # A move keeps all that the model was told, so it comes before the cut.
    "clock-in-prefix": (*_MOVES, "dates.cut_to_date"),
    "random-in-prefix": _MOVES,
    "request-id-in-prefix": _MOVES,
    "retrieval-in-prefix": _MOVES,
    "changing-text": _MOVES,
    "user-data-in-prefix": _MOVES[::-1],
    "input-before-instructions": _MOVES[::-1],
    "sliding-history": ("windows.cut_in_steps",),
    "missing-breakpoint": ("breakpoints.add_breakpoint",),
    "wasted-breakpoint": ("breakpoints.move_breakpoint",),
    "invalid-breakpoints": ("breakpoints.order_lifetimes",),
    "unused-suppression": ("comments.remove_suppression",),
}
"""The fixers to try for each rule, in order, as `module.function`. Each is imported when it is needed."""


def is_moved(rule: str) -> bool:
    """Whether the cure for a rule is to put its value in another place."""
    return _MOVES[0] in FIXERS.get(rule, ())
