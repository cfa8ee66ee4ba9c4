"""The rules about a changing value that stands ahead of fixed text. They differ only in their sources."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.facts import facts_of
from prefixlint.checks.gain import PUNCTUATION, WORTHWHILE, Impact, weigh
from prefixlint.checks.placement import Placement, is_unseen
from prefixlint.checks.trail import dismissed, marks_for
from prefixlint.checks.verdict import Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Dismissal, Gain, Grade, Reason
from prefixlint.model.evidence import Evidence
from prefixlint.model.lifetime import CADENCES, EACH_TURN
from prefixlint.model.request import (
    JSON_PARTS,
    ORDER_RULES,
    PART_NAMES,
    STATE_RULE,
    Anchor,
    Hole,
    Piece,
    Request,
    has_kind,
    is_input,
)

_OF_TURNS = ("retrieval-in-prefix", STATE_RULE, "changing-tools")


def check_values(request: Request, pricing: Pricing) -> Iterator[Verdict | Dismissal]:
    holes = [
        (piece, piece.hole)
        for piece in request.pieces
        if piece.kind == "hole" and piece.hole and not is_input(piece)
    ]
    traced = {piece.site for piece, hole in holes if piece.is_seen_to_change and not hole.guessed}
    uses: dict[Hashable, list[tuple[Piece, Hole]]] = defaultdict(list)
    # Of the uses of one value, the one that changes most often speaks for it, and of those the first.
    for piece, hole in sorted(holes, key=lambda pair: -CADENCES.index(pair[1].lifetime.cadence)):
        if not (hole.guessed and piece.site in traced):
            uses[_identity(piece, hole)].append((piece, hole))
    for same in uses.values():
        yield _worst(request, same, pricing)


def _identity(piece: Piece, hole: Hole) -> Hashable:
    """A key that is equal for all uses of one value."""
    if hole.rule == "changing-tools":
        return (hole.rule,)  # However many conditions choose the tools, the fix is one.
    if hole.guessed:
        return hole.rule, hole.what, piece.text  # Its origin is not seen, so its name stands for it.
    return hole.rule, hole.made, piece.site


def _worst(request: Request, uses: list[tuple[Piece, Hole]], pricing: Pricing) -> Verdict | Dismissal:
    """The first use that is an error or a warning, or else the first note."""
    mildest: list[Verdict | Dismissal] = []
    for piece, hole in uses:
        found = _judge(request, piece, hole, pricing)
        if isinstance(found, Verdict) and found.severity != "note":
            return found
        mildest.append(found)
    return min(mildest, key=lambda found: isinstance(found, Dismissal))


def _judge(request: Request, piece: Piece, hole: Hole, pricing: Pricing) -> Verdict | Dismissal:
    rule = "changing-tools" if piece.part in JSON_PARTS and hole.rule == "retrieval-in-prefix" else hole.rule
    impact = _out_of_scope(request, piece, hole) or weigh(request, piece, hole, pricing)
    if isinstance(impact, Reason):
        return dismissed(piece, hole, impact)
    gain, evidence = impact.gain, hole.evidence
    is_named = request.anchor <= Anchor.NAME or request.link is Evidence.NAME
    if is_named and piece.part in JSON_PARTS and not _orders_the_list(impact.place):
        # A record that is only named like a tool has many fields besides the schema that is sent.
        gain, evidence = replace(gain, rests_on_unseen=True), max(evidence, Evidence.INFERRED)
    is_chosen_once = hole.rule == "changing-tools" and impact.place.cadence not in EACH_TURN
    is_unsure = hole.confidence == "low" and hole.rule in _OF_TURNS
    if is_chosen_once or is_unsure or _belongs_to_a_record(request, piece, hole):
        gain = replace(gain, grade=Grade.SLIGHT, reason=Reason.MAY_STAY_THE_SAME)
    elif hole.rule in ("retrieval-in-prefix", STATE_RULE) and evidence is Evidence.INFERRED:
        gain = _of_a_lookup(gain, hole, piece, request)
    if hole.rule in ORDER_RULES and gain.grade is not Grade.SLIGHT:
        gain = _of_an_order(gain, impact.place)
    if gain.grade is Grade.LIKELY and gain.rests_on_unseen and _may_come_last(impact.place):
        gain = replace(gain, grade=Grade.SLIGHT, reason=Reason.PLACE_NOT_SEEN)
    if gain.grade is Grade.LIKELY and _is_bare(request):
        gain = replace(gain, grade=Grade.SLIGHT, reason=Reason.WEAK_AND_UNSEEN_GAIN)
    return Verdict(
        rule,
        facts_of(request, gain, evidence),
        f"{hole.what} {_changes(impact.place)}, {_harm(impact)}",
        marks_for(impact.place),
        impact.cost,
        hole.made,
        help=_help(impact, pricing),
        prefix=impact.prefix,
        start=impact.start,
        subject=hole.what if hole.guessed and hole.rule != "unsorted-dump" else "",
    )


def _belongs_to_a_record(request: Request, piece: Piece, hole: Hole) -> bool:
    """Whether it is the id or time of a listed record, made only where the record has none of its own."""
    if not piece.repeated or hole.rule not in ("random-in-prefix", "clock-in-prefix") or hole.guessed:
        return False
    return any(
        one.kind == "unknown" and one.site == piece.site and not one.meets(piece) for one in request.pieces
    )


def _may_come_last(place: Placement) -> bool:
    """Whether a value fills a template that is not seen, and would cost nothing at that template's end."""
    if not place.hole.slot or place.may_lose_history or has_kind(place.pieces, "breakpoint"):
        return False
    behind = [is_unseen(piece) for piece in place.after if piece.kind not in ("hole", "fork")]
    return behind[:1] == [True] and not any(behind[1:])


def _is_bare(request: Request) -> bool:
    """Whether only the index takes a request for system text: it has no words, and no message around it."""
    texts = (piece.text for piece in request.pieces if piece.kind == "text")
    has_words = any(any(map(str.isalpha, text)) and (" " in text or not text.isascii()) for text in texts)
    is_alone = request.anchor <= Anchor.NAME and all(piece.part == "system" for piece in request.pieces)
    return request.link is not Evidence.TRACED and is_alone and not has_words


def _of_a_lookup(gain: Gain, hole: Hole, piece: Piece, request: Request) -> Gain:
    """The gain for retrieved text or state, which counts only if a history or seen text is at stake."""
    if gain.rests_on_unseen and not gain.history:
        return replace(gain, grade=Grade.SLIGHT, reason=Reason.WEAK_AND_UNSEEN_GAIN)
    is_placed = piece.part == "system" and request.link is not Evidence.NAME
    # A history grows past any minimum, whatever the length of the text that is not seen.
    return replace(gain, rests_on_unseen=False) if is_placed and hole.rule != STATE_RULE else gain


def _of_an_order(gain: Gain, place: Placement) -> Gain:
    """The gain for an unstable order, in doubt if it is only guessed: an unseen dict mostly has one order."""
    request, hole, part = place.request, place.hole, place.piece.part
    if hole.guessed:
        return replace(gain, rests_on_unseen=True, reason=Reason.ORDER_NOT_SEEN)
    is_placed = part == "system" and request.link is not Evidence.NAME and bool(request.sent)
    if hole.rule == "unstable-order" and hole.evidence is Evidence.INFERRED and is_placed:
        return replace(gain, rests_on_unseen=False)  # The order of a listing is never better known.
    return gain


def _orders_the_list(place: Placement) -> bool:
    return place.hole.rule in ORDER_RULES and not any(other.kind == "text" for other in place.before[1:])


def _out_of_scope(request: Request, piece: Piece, hole: Hole) -> Reason | None:
    if hole.rule == "changing-tools" and piece.part not in JSON_PARTS:
        return Reason.NOT_A_PROMPT
    windows = (other.hole for other in request.pieces if other.kind == "history" and other.hole)
    if hole.rule == "sliding-history" and any(window.made == hole.made for window in windows):
        # A provider's code picks the system messages out of a history, whose window is reported.
        return Reason.REPORTED_ELSEWHERE
    if hole.rule == "unsorted-dump" and hole.guessed and not _stands_in_text(request, piece):
        return Reason.NOT_A_PROMPT  # A provider's conversion of a whole message.
    return None


def _stands_in_text(request: Request, piece: Piece) -> bool:
    own = (other for other in request.pieces if (other.part, other.message) == (piece.part, piece.message))
    return any(
        other.kind == "text" and other.meets(piece) and any(map(str.isalpha, other.text)) for other in own
    )


def _changes(place: Placement) -> str:
    hole = place.hole
    if hole.rule in ORDER_RULES and place.cadence == "process":
        return "can differ between processes"
    if hole.rule in (STATE_RULE, "changing-tools") and place.cadence == "request" and hole.evidence:
        return "can change between turns"
    return wording.CHANGES[place.cadence]


def _harm(impact: Impact) -> str:
    place, gain = impact.place, impact.gain
    part = PART_NAMES[place.piece.part]
    if gain.reason is Reason.TOO_SHORT:
        return "in a prompt that is too short to cache yet"
    if place.piece.part in JSON_PARTS and place.is_start_only:
        return f"in {part}"
    history = "the history" if place.sees_history else "any history"
    if impact.behind >= PUNCTUATION:
        amount = wording.tokens(impact.behind)
        if impact.behind < WORTHWHILE and not gain.history and gain.most is None:
            return f"ahead of {amount} in a prompt that is only partly seen"
        return f"ahead of {amount} {f'and {history}' if gain.history else 'that could be cached'}"
    if gain.tokens >= WORTHWHILE:
        return f"in a block of {wording.tokens(impact.prefix.after_fix)} that is cached only as a whole"
    if gain.history:
        return (
            "ahead of the conversation history" if place.sees_history else f"in {part}, ahead of any history"
        )
    return f"in {part}"


def _help(impact: Impact, pricing: Pricing) -> str:
    place, hole = impact.place, impact.place.hole
    if hole.advice and place.cadence != "day":
        return hole.advice
    if hole.rule == "clock-in-prefix" and place.cadence in ("day", "hour"):
        return "move it to the newest user message, if one rebuild of the cache in that time matters"
    if hole.rule in ORDER_RULES:
        return ""
    is_choice = hole.rule in ("changing-tools", "retrieval-in-prefix") and place.piece.part == "tools"
    if is_choice and (restriction := pricing.rules.tool_restriction):
        return f"send the same tools on every turn, and use {restriction}"
    if place.piece.part == "user" and not place.loses_history:
        return wording.fixed_text_first(pricing.rules)
    if hole.rule == "user-data-in-prefix" and pricing.rules.boundary != "interval":
        return "move it to a user message, or behind a breakpoint that ends the text which all users share"
    return ""
