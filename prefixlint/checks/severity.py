"""How much a changing value matters where it stands."""

from prefixlint.checks.doubts import is_doubtful
from prefixlint.checks.stranding import (
    LONG_TEXT,
    SHORT_TEXT,
    TRIVIAL_LOSS,
    Stranding,
    changes_each_turn,
    is_input,
)
from prefixlint.model.report import Severity
from prefixlint.model.request import SHARED_PARTS, Anchor, Hole

_ABOUT_SHARING = ("user-data-in-prefix",)
"""Rules whose value stays the same through a conversation, so that only text shared by all is at stake."""


def severity_of(behind: Stranding, least: Stranding, hole: Hole) -> Severity | None:
    """`least` is the same request with as little text as it can have. None is the right place."""
    piece, cadence = behind.piece, hole.lifetime.cadence
    if cadence == "never" or behind.is_past_the_cache or piece.part in ("assistant", "tool"):
        return None
    is_opening = piece.part in SHARED_PARTS and not behind.is_newest and not behind.follows_history
    level = _in_opening(behind, hole) if is_opening else _in_a_later_message(behind, least, hole)
    if level != "warning":
        return level
    if cadence in ("day", "hour") or is_doubtful(behind, hole):
        return "note"
    return "error" if _surely_misses(behind, hole) else "warning"


def _surely_misses(behind: Stranding, hole: Hole) -> bool:
    """Whether each request is seen to miss what the one before it would have cached."""
    is_seen = behind.request.anchor >= Anchor.MESSAGES and not behind.assumes_history
    only_the_block_is_lost = behind.stranded < SHORT_TEXT and not behind.loses_history
    rests_on_a_doubt = only_the_block_is_lost and "boundary" in behind.pricing.rules.unconfirmed
    may_be_too_short = behind.is_too_short or behind.is_one_short_call
    return changes_each_turn(hole) and is_seen and not may_be_too_short and not rests_on_a_doubt


def _in_opening(behind: Stranding, hole: Hole) -> Severity | None:
    """In the tools or the system text."""
    has_text_behind = behind.stranded >= SHORT_TEXT or any(
        other.kind in ("fixed", "unknown") for other in behind.after
    )
    if hole.rule in _ABOUT_SHARING:
        is_block_known = behind.marks and not behind.pricing.origin
        shared = max(behind.stranded, behind.lost) if is_block_known else behind.stranded
        if shared >= LONG_TEXT:
            return "note" if behind.is_too_short else "warning"
        return "note" if has_text_behind else None
    strands_history = behind.loses_history and (changes_each_turn(hole) or behind.assumes_history)
    if behind.piece.part != "system" or strands_history:
        return "warning"
    if behind.is_too_short:
        return "warning" if has_text_behind else "note"
    if behind.lost >= TRIVIAL_LOSS or (has_text_behind and behind.is_partly_seen):
        return "warning"
    return "note" if has_text_behind else None


def _in_a_later_message(behind: Stranding, least: Stranding, hole: Hole) -> Severity | None:
    """The right place for what changes, unless long fixed text or a history comes behind it."""
    is_rebuilt_ahead = any(other.is_earlier_turns for other in behind.after)
    if is_rebuilt_ahead and not behind.follows_history and not behind.is_newest and changes_each_turn(hole):
        # A summary that stands for the start of a history is made once, under a condition, and then kept.
        return "note" if behind.piece.path and hole.rule == "random-in-prefix" else "warning"
    if behind.stranded < LONG_TEXT or behind.follows_history:
        return None
    follows_input = any(map(is_input, behind.before))
    if follows_input or (hole.rule == "retrieval-in-prefix" and behind.is_too_short):
        # Moving this value alone gains nothing, and the input is reported where moving it would.
        return None
    if hole.rule != "clock-in-prefix" and any(other.grows_here for other in behind.pieces[behind.index :]):
        return "note"  # The message is built once, and every later step of the loop reads it from the cache.
    # The input, which must come somewhere, ends what moving this value would free.
    freed = least.stranded if hole.rule == "clock-in-prefix" else least.stranded_until(is_input)
    reaches_minimum = not behind.pricing.is_surely_short(behind.stable_after_fix)
    return "warning" if reaches_minimum and freed >= 2 * LONG_TEXT else "note"
