"""The rule about a cache marker that stands behind less text than the model will cache."""

from collections.abc import Iterator

from prefixlint.checks import wording
from prefixlint.checks.facts import facts_of
from prefixlint.checks.marking import markers_of
from prefixlint.checks.placement import is_unseen
from prefixlint.checks.trail import mark_on_text
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing, tokens_in
from prefixlint.model.decision import Gain, Grade, Reason
from prefixlint.model.evidence import Evidence
from prefixlint.model.request import Anchor, Request, has_kind

_SMALLEST_MINIMUM = 512
"""Of the models that take markers. Below it, a prefix is too short whichever of them is used."""


def check_minimum(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    """The verdict if all the text ahead of the last marker is seen, and is below the model's minimum."""
    rules, markers = pricing.rules, markers_of(request.pieces)
    if not markers or request.anchor < Anchor.MESSAGES or rules.minimum is None or not rules.honours_markers:
        return
    marker = markers[-1]
    # Of two prompts behind one marker the shorter may fall short. Merely optional text counts in full.
    pieces = request.longest_path(marker.path)
    if not pricing.is_surely_short(tokens_in(pieces[: pieces.index(marker)])):
        pieces = request.shortest_path(marker.path, skips_empty_arms=True)
    marked = pieces[: pieces.index(marker)]
    tokens = tokens_in(marked)
    is_seen = all(piece.kind in ("text", "breakpoint", "fork") and not piece.repeated for piece in marked)
    if not is_seen or not tokens or not pricing.is_surely_short(tokens):
        return
    if pricing.is_guessed and tokens * rules.ratio.high >= _SMALLEST_MINIMUM:
        return
    own = pricing.own_tokens(tokens)
    marks = (
        Mark("made", marker.site, "this breakpoint caches nothing"),
        *mark_on_text("placed", marked, "the marked text"),
    )
    message = (
        f"the marked prefix has about {wording.tokens(own)}, and {rules.model} caches from {rules.minimum:,}"
    )
    grown = f"the text is grown to {rules.minimum:,} tokens"
    cost = pricing.cost(
        "request", own, is_written=False, assumptions=[grown], behind=[marker], padded_to=rules.minimum
    )
    is_sure = not pricing.origin and "minimum" not in rules.unconfirmed
    # A marker in code with other callers is for their prompts, and one in a chat may be joined by more.
    has_history = has_kind(pieces, "history")
    ahead = request.pieces[: request.pieces.index(marker)]
    may_be_longer = any(is_unseen(piece) and piece.meets(marker) for piece in ahead)
    is_shared = request.caller or may_be_longer or (has_history and request.may_be_marked)
    gain = (
        Gain(Grade.SLIGHT, own, reason=Reason.MAY_BE_LONGER)
        if is_shared
        else Gain(Grade.LIKELY, own, own, own)
    )
    facts = facts_of(request, gain, Evidence.TRACED if is_sure else Evidence.INFERRED)
    yield Verdict("below-minimum", facts, message, marks, cost, marker.site, _advice_on_growing(own, pricing))


def _advice_on_growing(own_tokens: int, pricing: Pricing) -> str:
    """Whether to pad the prefix, by the price of reading the minimum against paying for it as it is."""
    prices = pricing.prices
    if prices is None or not prices.input:
        return ""
    if own_tokens * prices.input > pricing.minimum * prices.read:
        return (
            "remove the breakpoint if calls are rare; under steady traffic, "
            f"growing it to {pricing.minimum:,} tokens with examples or rules that help the model "
            "would cost less than now"
        )
    return (
        "growing it to the minimum would cost more than it saves; "
        "remove the breakpoint, or choose a model with a lower minimum"
    )
