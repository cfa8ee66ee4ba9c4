"""The rule about a call's input that stands ahead of fixed text or of the history."""

from collections.abc import Iterator

from msgspec.structs import replace

from prefixlint.catalog.conventions import load_conventions
from prefixlint.checks import wording
from prefixlint.checks.facts import facts_of
from prefixlint.checks.gain import CLOSING_REMARK, Impact, weigh
from prefixlint.checks.lengths import known_tokens
from prefixlint.checks.severity import severity_of
from prefixlint.checks.trail import dismissed, marks_for
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Dismissal, Facts, Grade, Reason
from prefixlint.model.evidence import Evidence
from prefixlint.model.request import INPUT_RULE, Hole, Piece, Request, is_input
from prefixlint.model.site import Site
from prefixlint.source.syntax import ends_in, has_word


def check_input(request: Request, pricing: Pricing) -> Iterator[Verdict | Dismissal]:
    """One verdict for all the inputs of a prompt, since moving the instructions ahead mends them all."""
    found: list[tuple[Impact, Facts]] = []
    for piece, hole in _inputs(request):
        impact = weigh(request, piece, hole, pricing)
        if isinstance(impact, Reason):
            yield dismissed(piece, hole, impact)
        else:
            # A value is known as the input only as well as the way on which it is sent.
            is_only_named = hole.evidence is Evidence.NAME and request.link is Evidence.NAME
            gain = replace(impact.gain, rests_on_unseen=True) if is_only_named else impact.gain
            if gain.grade is not Grade.SLIGHT and _may_be_shared(impact):
                gain = replace(gain, grade=Grade.SLIGHT, reason=Reason.MAY_BE_SHARED)
            found.append((impact, facts_of(request, gain, max(hole.evidence, request.link))))
    if not found:
        return
    plainest = min(map(_rank, found))
    # What stands earlier is often the same for a whole run, so the last input is named first.
    (impact, facts), *others = (each for each in reversed(found) if _rank(each) == plainest)
    for other, _ in (each for each in found if _rank(each) != plainest):
        yield dismissed(other.place.piece, other.place.hole, Reason.REPORTED_ELSEWHERE)
    place = impact.place
    each = "conversation" if place.cadence == "conversation" else "call"
    placed, *trail = marks_for(place, f"differs in each {each}")
    yield Verdict(
        INPUT_RULE,
        facts,
        f"the input of each {each} comes ahead of {_stranded(impact)}",
        (
            placed,
            *(Mark("placed", other.place.piece.site, "and this input too") for other, _ in others),
            *trail,
            *(Mark("made", other.place.hole.made, f"differs in each {each}") for other, _ in others),
        ),
        impact.cost,
        place.hole.made,
        help=_help(impact, pricing),
        prefix=impact.prefix,
        start=impact.start,
        subject=place.hole.what if place.hole.guessed else "",
    )


def _inputs(request: Request) -> list[tuple[Piece, Hole]]:
    """The pieces that are the call's input. Of several at one site, the one with the best evidence."""
    inputs: dict[Site, tuple[Piece, Hole]] = {}
    for piece in filter(is_input, request.pieces):
        known = inputs.get(piece.site)
        if piece.hole and (known is None or _doubt(piece.hole) < _doubt(known[1])):
            inputs[piece.site] = piece, piece.hole
    return list(inputs.values())


def _may_be_shared(impact: Impact) -> bool:
    """Whether a guessed input may be the same in each call, since a likelier input follows the fixed text."""
    place, words = impact.place, load_conventions()
    if not place.hole.guessed or ends_in(place.piece.text, words.questions):
        return False
    asked = (one.name for one in place.pieces if one.part == "user" and one.kind != "text")
    if place.is_in_opening and place.piece.text in asked:
        return False  # The question holds it too.
    ahead = {piece.text for piece in place.pieces[: place.index + 1] if is_input(piece)}
    is_bare = place.hole.confidence == "low" or place.piece.repeated

    def is_a_rival(piece: Piece) -> bool:
        if piece.hole and is_input(piece):
            return piece.text not in ahead and (is_bare or _doubt(piece.hole) <= _doubt(place.hole))
        is_unread = (piece.kind, piece.part) == ("unknown", "user")
        return is_bare and is_unread and not has_word(piece.name, words.steers)

    last = max((at for at, piece in enumerate(place.pieces) if is_a_rival(piece)), default=place.index)
    return 2 * known_tokens(place.pieces[place.index : last]) > impact.behind


def _doubt(hole: Hole) -> tuple[int, bool]:
    """A sort key, lowest for what is most surely the input. A bare argument may be only a setting."""
    return hole.evidence, hole.confidence == "low"


def _rank(found: tuple[Impact, Facts]) -> tuple[bool, int, bool]:
    impact, facts = found
    return severity_of(facts) == "note", *_doubt(impact.place.hole)


def _stranded(impact: Impact) -> str:
    """A phrase for what the input keeps out of the cache."""
    text = f"{wording.tokens(impact.behind)} of fixed instructions"
    if impact.gain.history:
        return f"{text} and the history" if impact.behind >= CLOSING_REMARK else "the conversation history"
    is_unread = impact.behind < CLOSING_REMARK
    return "text that is the same in every call, and is likely to be long" if is_unread else text


def _help(impact: Impact, pricing: Pricing) -> str:
    if impact.gain.history:
        return "move the input to the newest user message"
    return "" if pricing.rules.boundary == "interval" else wording.fixed_text_first(pricing.rules)
