"""The rules about a history that does not only grow, and about the key that routes a conversation."""

from collections.abc import Iterator

from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.facts import facts_of
from prefixlint.checks.gain import weigh
from prefixlint.checks.placement import changes_each_turn
from prefixlint.checks.trail import dismissed
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Dismissal, Gain, Grade, Reason
from prefixlint.model.evidence import Evidence
from prefixlint.model.lifetime import Lifetime, Period
from prefixlint.model.request import SHARED_PARTS, Anchor, Hole, HoleKind, Piece, Request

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
    HoleKind.SWAP: (
        "the system text is replaced during a conversation, so the whole history is paid for again",
        "the system text is replaced here",
        "this happens once in a conversation",
    ),
}
"""By a hole's kind or rule: the message, the label of the line to edit, and when the loss begins."""


def check_history(request: Request, pricing: Pricing) -> Iterator[Verdict | Dismissal]:
    for piece in request.pieces:
        if piece.kind == "history" and piece.hole:
            yield _judge_history(request, piece, piece.hole, pricing)


def _judge_history(request: Request, piece: Piece, hole: Hole, pricing: Pricing) -> Verdict | Dismissal:
    is_bare = not request.sent and not any(other.part in SHARED_PARTS for other in request.pieces)
    if is_bare and request.anchor is Anchor.MESSAGES:
        return dismissed(piece, hole, Reason.NOT_A_PROMPT)  # As likely a transcript for export or display.
    impact = weigh(request, piece, replace(hole, lifetime=Lifetime(Period.REQUEST)), pricing)
    if isinstance(impact, Reason):
        return dismissed(piece, hole, impact)
    gain = impact.gain
    if hole.doubt:
        gain = replace(gain, grade=Grade.SLIGHT, reason=hole.doubt)
    facts = facts_of(request, gain, hole.evidence)
    if is_bare and (hole.rule == "sliding-history" or hole.guessed):
        # Lists of messages are also cut to be stored or shown, so only its name makes this one a history.
        facts = replace(facts, value=Evidence.NAME, gain=replace(gain, rests_on_unseen=True))
    message, label, condition = _MESSAGES.get(hole.kind) or _MESSAGES[hole.rule]
    marks = (Mark("made", hole.made, label), *(Mark("via", site, "the limit is here") for site in hole.via))
    cost = impact.cost
    if hole.kind is HoleKind.SWAP and cost.loss:
        cost = pricing.cost("conversation", gain.tokens, history=True, obstacles=cost.obstacles)
    cost = replace(cost, assumptions=(condition, *cost.assumptions))
    return Verdict(hole.rule, facts, message, marks, cost, hole.made, hole.advice, start=impact.start)


def check_cache_key(request: Request, pricing: Pricing) -> Iterator[Verdict | Dismissal]:
    for piece in request.cache_key:
        if piece.hole and changes_each_turn(piece.hole):
            yield _judge_key(request, piece, piece.hole, pricing)


def _judge_key(request: Request, key: Piece, hole: Hole, pricing: Pricing) -> Verdict:
    # A new key finds no entry, just as if the very first token had changed.
    first = replace(key, kind="hole", part="tools", message=-1, block=-1, repeated=False)
    keyed = replace(
        request, pieces=(first, *request.pieces), anchor=request.anchor if request.pieces else Anchor.PART
    )
    impact = weigh(keyed, first, hole, pricing)
    if isinstance(impact, Reason):
        gain = Gain(Grade.SLIGHT, reason=Reason.SMALL_GAIN)
        cost = pricing.free("the request has no opening that another could share")
    else:
        gain, cost = impact.gain, impact.cost
        cost = replace(
            cost, assumptions=("a request with a new key finds no cached prefix", *cost.assumptions)
        )
    if key.path and gain.grade is Grade.CERTAIN:
        gain = replace(gain, grade=Grade.LIKELY)  # The other arm may be the key that is kept.
    marks = (Mark("placed", key.site, "used as the cache key here"), Mark("made", hole.made, "made here"))
    message = f"the cache key is made from {hole.what}, which {wording.CHANGES[hole.lifetime.cadence]}"
    facts = facts_of(request, gain, hole.evidence)
    return Verdict("unstable-cache-key", facts, message, marks, cost, hole.made, hole.advice)
