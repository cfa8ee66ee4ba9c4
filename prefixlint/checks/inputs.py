"""The rule about a call's input that stands ahead of its fixed instructions."""

from collections.abc import Iterator

from prefixlint.checks import wording
from prefixlint.checks.losses import cost_of, gain_of, marks_for
from prefixlint.checks.stranding import LONG_TEXT, Stranding, certain, is_input
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing, tokens_in
from prefixlint.model.request import INPUT_RULE, Anchor, Hole, Request

_LIKELY_SHARE = 0.75
"""A partly seen prompt that shows this share of the minimum is taken to reach it."""

_INPUTS = 16
"""Inputs of one prompt that are looked at."""


def check_input(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    """One verdict for all the inputs of a prompt, since moving the instructions ahead mends them all."""
    found = list(_early_inputs(request, pricing))
    if not found:
        return
    # A bare argument may be a setting, so it is named only where nothing is more plainly the input.
    found = [(behind, hole) for behind, hole in found if hole.confidence != "low"] or found
    # What stands earlier is often the same for a whole run, so the last input is named first.
    found.reverse()
    behind, hole = found[0]
    least = Stranding(request, behind.piece, pricing, longest=False)
    is_seen_to_reach = not pricing.is_surely_short(behind.stable_after_fix)
    may_reach = behind.is_partly_seen and behind.stable_after_fix >= _LIKELY_SHARE * pricing.minimum
    is_evident = any(one.confidence != "low" for _, one in found) or (
        is_seen_to_reach and request.anchor >= Anchor.PART
    )
    is_long = least.stranded >= LONG_TEXT // 2
    placed, *trail = marks_for(behind, hole, "differs in each call")
    others = [Mark("placed", other.piece.site, "and this input too") for other, _ in found[1:]]
    trail += [Mark("made", one.made, "differs in each call") for _, one in found[1:]]
    amount = wording.tokens(least.stranded or behind.stranded)
    yield Verdict(
        INPUT_RULE,
        "warning" if (is_seen_to_reach or may_reach) and is_evident and is_long else "note",
        "medium",
        f"the input of each call comes ahead of {amount} of fixed instructions",
        (placed, *others, *trail),
        cost_of(behind, least, hole),
        hole.made,
        prefix=gain_of(least),
        start=behind.read_now,
        is_guess=True,
    )


def _early_inputs(request: Request, pricing: Pricing) -> Iterator[tuple[Stranding, Hole]]:
    """The inputs with long fixed text behind them."""
    if sum(len(piece.text) for piece in request.pieces if piece.kind == "text") < LONG_TEXT:
        return
    inputs = {piece.site: (piece, piece.hole) for piece in request.pieces if piece.hole and is_input(piece)}
    for piece, hole in list(inputs.values())[:_INPUTS]:
        behind = Stranding(request, piece, pricing)
        is_later = piece.part == "user" and not behind.is_newest
        own = [other for other in behind.after if other.message == piece.message or not is_later]
        if (
            tokens_in(certain(own)) >= LONG_TEXT
            and not behind.follows_history
            and not behind.is_past_the_cache
        ):
            yield behind, hole
