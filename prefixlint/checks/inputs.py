"""The rule about a call's input that stands ahead of its fixed instructions."""

from collections.abc import Iterator

from prefixlint.checks import wording
from prefixlint.checks.losses import cost_of, gain_of, marks_for
from prefixlint.checks.stranding import LONG_TEXT, TRIVIAL_LOSS, Stranding, certain, is_input
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing, tokens_in
from prefixlint.model.request import INPUT_RULE, Anchor, Hole, Piece, Request
from prefixlint.model.site import Site

_MOVED_TEXT = 800
"""Tokens. Less than this behind the input is a reminder that authors put last on purpose."""

_STEPS = 3
"""What is put into longer texts more often than this on its way is as likely a setting as the input."""

_CONDITIONS = 1
"""Under more, an input in code is an optional section, and not what each call is made for."""

_CONDITIONS_OF_A_FILE = 4
"""A template file always has its slot. The conditions are those of the code that loads and fills it."""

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
    placed, *trail = marks_for(behind, hole, "differs in each call")
    others = [Mark("placed", other.piece.site, "and this input too") for other, _ in found[1:]]
    trail += [Mark("made", one.made, "differs in each call") for _, one in found[1:]]
    amount = wording.tokens(least.stranded or behind.stranded)
    yield Verdict(
        INPUT_RULE,
        "warning" if _is_worth_reordering(behind, least, hole) else "note",
        "medium",
        f"the input of each call comes ahead of {amount} of fixed instructions",
        (placed, *others, *trail),
        cost_of(behind, least, hole),
        hole.made,
        prefix=gain_of(least),
        start=behind.read_now,
        is_guess=True,
    )


def _is_worth_reordering(behind: Stranding, least: Stranding, hole: Hole) -> bool:
    pricing = behind.pricing
    if behind.stable_after_fix * pricing.rules.ratio.low < pricing.minimum or least.stranded < TRIVIAL_LOSS:
        return False
    if any(piece.grows_here for piece in behind.request.pieces):
        return False  # The message is built once, and every later step of the loop reads it from the cache.
    peers = [piece for piece in behind.request.pieces if piece.site == behind.piece.site and is_input(piece)]
    if min(len(set(piece.via)) for piece in peers) > _STEPS:
        return False
    is_in_code = behind.piece.site.path.endswith((".py", ".ipynb"))
    if min(len(piece.path) for piece in peers) > (_CONDITIONS if is_in_code else _CONDITIONS_OF_A_FILE):
        return False
    if any(piece.hole and piece.hole.rule == "user-data-in-prefix" for piece in _system_text(behind)):
        return False  # The prefix has ended already.
    is_weak = behind.request.anchor < Anchor.MESSAGES
    if hole.confidence == "low" or is_weak:
        # With so little evidence, only one unbroken stretch of instructions counts.
        unbroken = behind.stranded_until(
            lambda piece: piece.kind in ("unknown", "hole") and not piece.repeated
        )
        is_direct = (
            behind.request.anchor >= Anchor.PART and len(behind.piece.via) <= 1 and not behind.piece.path
        )
        is_evident = hole.confidence != "low" or is_direct
        return is_evident and unbroken >= _MOVED_TEXT
    return behind.stranded >= _MOVED_TEXT


def _system_text(behind: Stranding) -> list[Piece]:
    return [piece for piece in behind.before if piece.part == "system"]


def _early_inputs(request: Request, pricing: Pricing) -> Iterator[tuple[Stranding, Hole]]:
    """The inputs with long fixed text behind them."""
    if sum(len(piece.text) for piece in request.pieces if piece.kind == "text") < LONG_TEXT:
        return
    inputs: dict[Site, tuple[Piece, Hole]] = {}
    for piece in filter(is_input, request.pieces):
        if piece.hole and (piece.hole.confidence != "low" or piece.site not in inputs):
            inputs[piece.site] = piece, piece.hole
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
