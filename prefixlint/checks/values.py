"""The rules about a value that changes, ahead of something that does not. Only their sources differ."""

from collections import Counter
from collections.abc import Iterator

from prefixlint.checks import wording
from prefixlint.checks.doubts.case import LISTING
from prefixlint.checks.losses import cost_of, gain_of, marks_for
from prefixlint.checks.severity import severity_of
from prefixlint.checks.stranding import SHORT_TEXT, TRIVIAL_LOSS, Stranding, changes_each_turn, is_input
from prefixlint.checks.verdict import Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.lifetime import CADENCES
from prefixlint.model.report import Confidence
from prefixlint.model.request import JSON_PARTS, Anchor, Hole, Piece, Request
from prefixlint.model.site import Site

_TRIES = 3
"""Paths on which one placement of one value is judged. Others nearly always repeat them."""


def check_values(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    tries: Counter[tuple[str | Site, ...]] = Counter()
    holes = [
        (piece, piece.hole)
        for piece in request.pieces
        if piece.kind == "hole" and piece.hole and not is_input(piece)
    ]
    traced = {piece.site for piece, hole in holes if not hole.guessed}
    holes = [(piece, hole) for piece, hole in holes if not (hole.guessed and piece.site in traced)]
    # Of the uses of one value, the one that changes most often speaks for it, and of those the first.
    for piece, hole in sorted(holes, key=lambda pair: -CADENCES.index(pair[1].lifetime.cadence)):
        key = _identity(piece, hole)
        tries[key] += 1
        if tries[key] <= _TRIES and (verdict := _judge(request, piece, hole, pricing)):
            tries[key] = _TRIES
            yield verdict


def _identity(piece: Piece, hole: Hole) -> tuple[str | Site, ...]:
    if hole.rule == "changing-tools":
        return (hole.rule,)  # However many conditions choose the tools, the fix is one.
    if hole.guessed:
        return hole.rule, hole.what, piece.text  # Its origin is not seen, so its name stands for it.
    return hole.rule, hole.made, piece.site


def _judge(request: Request, piece: Piece, hole: Hole, pricing: Pricing) -> Verdict | None:
    rule = hole.rule
    if piece.part in JSON_PARTS and rule == "retrieval-in-prefix":
        rule = "changing-tools"
    if rule == "changing-tools" and piece.part not in JSON_PARTS:
        return None
    if rule == "sliding-history" and any(_is_cut_by(other, hole) for other in request.pieces):
        return None  # A provider's code picks the system messages out of a history, whose window is reported.
    behind = Stranding(request, piece, pricing)
    if rule == "unsorted-dump" and hole.guessed and not _stands_in_text(behind):
        return None  # A provider's conversion of a whole message, and no part of a prompt.
    least = Stranding(request, piece, pricing, longest=False)
    severity = severity_of(behind, least, hole)
    if severity is None:
        return None
    confidence: Confidence = "medium" if request.anchor <= Anchor.NAME else hole.confidence
    if severity == "error" and confidence != "high":
        severity = "warning"
    cost = cost_of(behind, least, hole)
    return Verdict(
        rule,
        severity,
        confidence,
        f"{hole.what} {_changes(hole)}, {_harm(behind, least, hole)}",
        marks_for(behind, hole),
        cost,
        hole.made,
        _help(piece, hole),
        gain_of(least),
        behind.read_now,
        hole.guessed and hole.rule != "unsorted-dump",
    )


def _is_cut_by(piece: Piece, window: Hole) -> bool:
    return piece.kind == "history" and piece.hole is not None and piece.hole.made == window.made


def _stands_in_text(behind: Stranding) -> bool:
    place = behind.piece.part, behind.piece.message
    own = [other for other in behind.pieces if (other.part, other.message) == place]
    return any(other.kind == "text" and any(map(str.isalpha, other.text)) for other in own)


def _changes(hole: Hole) -> str:
    if hole.what == LISTING:
        return "can differ between machines and after any change to the folder"
    return wording.CHANGES[hole.lifetime.cadence]


def _harm(behind: Stranding, least: Stranding, hole: Hole) -> str:
    if behind.is_too_short:
        return "in a prompt that is too short to cache yet"
    if behind.piece.part in JSON_PARTS and behind.assumes_history and behind.request.anchor < Anchor.CALL:
        return f"in {wording.PARTS[behind.piece.part]}"
    is_mostly_optional = least.stranded * 2 < behind.stranded
    count = behind.stranded if is_mostly_optional else least.stranded
    history = behind.loses_history and changes_each_turn(hole)
    if count >= SHORT_TEXT:
        amount = f"up to {wording.tokens(count)}" if is_mostly_optional else wording.tokens(count)
        if count < TRIVIAL_LOSS and not history and behind.is_partly_seen:
            return f"ahead of {amount} in a prompt that is only partly seen"
        return f"ahead of {amount} {'and the history' if history else 'that could be cached'}"
    if behind.lost >= TRIVIAL_LOSS:
        return f"in a block of {wording.tokens(behind.stable_after_fix)} that is cached only as a whole"
    return "ahead of the conversation history" if history else f"in {wording.PARTS[behind.piece.part]}"


def _help(piece: Piece, hole: Hole) -> str:
    if hole.advice and hole.lifetime.cadence != "day":
        return hole.advice
    if hole.rule == "clock-in-prefix" and hole.lifetime.cadence in ("day", "hour"):
        return "move it to the newest user message, if one rebuild of the cache in that time matters"
    if piece.part == "user" and hole.rule not in ("unstable-order", "unsorted-dump"):
        return "move it behind the fixed text, or put the fixed text in a system message"
    return ""
