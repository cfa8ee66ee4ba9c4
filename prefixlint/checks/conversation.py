"""The rules about a history that does not only grow, and about the key that routes a conversation."""

from collections.abc import Iterator

from prefixlint.checks import wording
from prefixlint.checks.stranding import (
    LONG_TEXT,
    NEARLY_CACHED,
    Stranding,
    certain,
    changes_each_turn,
    is_unseen,
)
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing, tokens_in
from prefixlint.model.reading import newest_message, reading
from prefixlint.model.report import Severity
from prefixlint.model.request import SHARED_PARTS, Anchor, Hole, Piece, Request

_AN_INSTRUCTION = 20
"""Tokens."""

_EXCERPT = 12
"""Messages. Fewer are as often context for another call as the conversation itself."""

_MESSAGES = {
    "sliding-history": (
        "once the window is full, the history starts at another message on every turn",
        "the oldest message is dropped here",
        "the window is full",
    ),
    "rewritten-history": (
        "a message that was already sent is edited on every turn, so the history behind it is paid for again",
        "an old message is edited here",
        "the conversation is long enough for old messages to be edited",
    ),
}
"""For each rule: the message, the label of the line to edit, and when the loss begins."""


def check_history(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    for piece in request.pieces:
        if piece.kind != "history" or piece.hole is None:
            continue
        hole, behind = piece.hole, Stranding(request, piece, pricing)
        if request.anchor is Anchor.MESSAGES and not any(other.part == "system" for other in behind.before):
            # Such a list is as likely to be a transcript for export or display.
            continue
        message, label, condition = _MESSAGES[hole.rule]
        is_past_markers = pricing.rules.needs_marker and bool(behind.marks) and behind.is_past_the_cache
        is_uncached = behind.lacks_marker or is_past_markers
        assumptions = [condition]
        if is_uncached:
            assumptions.append("the fix saves nothing until the history has a cache breakpoint too")
        ahead = [other.hole for other in _opening(behind) if other.hole]
        is_behind_a_change = any(changes_each_turn(one) for one in ahead if one.made != hole.made)
        if is_behind_a_change:
            assumptions.append("the fix saves nothing while a value ahead of the history changes too")
        must_wait = is_behind_a_change or (is_uncached and not pricing.is_guessed) or is_past_markers
        # A fix that must wait for another is worth a warning only where every call is seen to need it.
        is_in_vain = must_wait and (request.anchor < Anchor.CALL or bool(piece.path))
        cost = pricing.cost("request", 0, history=True, is_written=not is_uncached, assumptions=assumptions)
        marks = (
            Mark("made", hole.made, label),
            *(Mark("via", site, "the limit is here") for site in hole.via),
        )
        severity: Severity = "note" if is_in_vain or _is_doubtful(behind, hole) else "warning"
        yield Verdict(hole.rule, severity, hole.confidence, message, marks, cost, hole.made, hole.advice)


def _opening(behind: Stranding) -> list[Piece]:
    return [other for other in behind.before if other.part in SHARED_PARTS]


def _is_doubtful(behind: Stranding, hole: Hole) -> bool:
    if hole.confidence == "low":
        return True  # An ordinary conversation does not reach the limit.
    if sum(other.is_earlier_turns for other in behind.pieces) > 1:
        return True  # Other turns are sent beside the window, and may be those that it leaves out.
    return hole.rule == "sliding-history" and _is_no_conversation(behind, hole.window)


def _is_no_conversation(behind: Stranding, messages: int) -> bool:
    """Whether a window may well bound what is stored or shown, or cut an excerpt for another call."""
    anchor, opening = behind.request.anchor, _opening(behind)
    if anchor < Anchor.MESSAGES:
        return True
    # With a written task behind them, turns are an excerpt that a question is asked about.
    has_task = tokens_in(certain(behind.pieces[behind.index :])) >= _AN_INSTRUCTION
    if has_task and not any(map(is_unseen, opening)) and tokens_in(opening) < _AN_INSTRUCTION:
        return True
    if messages >= _EXCERPT or (not messages and anchor is Anchor.CALL):
        return False
    is_direct = anchor is Anchor.CALL and len(behind.piece.path) <= 1
    return has_task or tokens_in(opening) < NEARLY_CACHED or (messages > 0 and not is_direct)


def check_cache_key(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    for piece in request.cache_key:
        hole = piece.hole
        if hole is None or not changes_each_turn(hole):
            continue
        pieces = reading(request, piece.path, longest=False)
        stable = pieces[: newest_message(pieces)]
        is_seen = bool(stable) and all(other.kind in ("text", "breakpoint") for other in stable)
        tokens = tokens_in(certain(stable))
        if is_seen and pricing.is_surely_short(tokens):
            cost = pricing.free(f"the stable text is below the {pricing.minimum:,} tokens that can be cached")
        else:
            has_history = not stable or any(other.kind == "history" for other in stable)
            assumptions = ["a request with a new key finds no cached prefix"]
            cost = pricing.cost(
                "request",
                pricing.own_tokens(tokens),
                history=has_history,
                at_least=not is_seen,
                assumptions=assumptions,
            )
        is_sure = hole.confidence == "high" and pieces and not piece.path and cost.loss
        severity: Severity = (
            "note" if _is_harmless_key(piece, hole, pieces) else "error" if is_sure else "warning"
        )
        marks = (
            Mark("placed", piece.site, "used as the cache key here"),
            Mark("made", hole.made, "made here"),
        )
        message = f"the cache key is made from {hole.what}, which {wording.CHANGES[hole.lifetime.cadence]}"
        yield Verdict(
            "unstable-cache-key", severity, hole.confidence, message, marks, cost, hole.made, hole.advice
        )


def _is_harmless_key(key: Piece, hole: Hole, pieces: list[Piece]) -> bool:
    is_unsure = bool(key.path) or hole.confidence != "high" or not pieces
    if hole.rule != "unstable-cache-key" and hole.made.path != key.site.path and is_unsure:
        return True  # An id from another file is mostly made once for a conversation.
    turn = newest_message(pieces)
    if hole.advice:
        # A run on a question that is written out is a demonstration.
        return bool(pieces[turn:]) and all(piece.kind == "text" for piece in pieces[turn:])
    has_opening = any(piece.part in ("system", "history") for piece in pieces)
    return bool(pieces) and not has_opening and tokens_in(pieces[:turn]) < LONG_TEXT
