"""The rule about a call's input that stands ahead of fixed text or of the history."""

from collections.abc import Iterator

from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.evidence import facts_of
from prefixlint.checks.gain import CLOSING_REMARK, Outcome, weigh
from prefixlint.checks.placement import is_input
from prefixlint.checks.severity import severity_of
from prefixlint.checks.trail import dismissed, marks_for
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Dismissal, Facts, Reason
from prefixlint.model.facts import Evidence
from prefixlint.model.request import INPUT_RULE, Hole, Piece, Request
from prefixlint.model.site import Site


def check_input(request: Request, pricing: Pricing) -> Iterator[Verdict | Dismissal]:
    """One verdict for all the inputs of a prompt, since moving the instructions ahead mends them all."""
    found: list[tuple[Outcome, Facts]] = []
    for piece, hole in _inputs(request):
        outcome = weigh(request, piece, hole, pricing)
        if isinstance(outcome, Reason):
            yield dismissed(piece, hole, outcome)
        else:
            # A value is known as the input only as well as the way on which it is sent.
            is_only_named = hole.evidence is Evidence.NAME and request.link is Evidence.NAME
            gain = replace(outcome.gain, rests_on_unseen=True) if is_only_named else outcome.gain
            found.append((outcome, facts_of(request, gain, max(hole.evidence, request.link))))
    if not found:
        return
    plainest = min(map(_rank, found))
    # What stands earlier is often the same for a whole run, so the last input is named first.
    (outcome, facts), *others = (each for each in reversed(found) if _rank(each) == plainest)
    for other, _ in (each for each in found if _rank(each) != plainest):
        yield dismissed(other.place.piece, other.place.hole, Reason.REPORTED_ELSEWHERE)
    place = outcome.place
    placed, *trail = marks_for(place, "differs in each call")
    yield Verdict(
        INPUT_RULE,
        facts,
        f"the input of each call comes ahead of {_stranded(outcome)}",
        (
            placed,
            *(Mark("placed", other.place.piece.site, "and this input too") for other, _ in others),
            *trail,
            *(Mark("made", other.place.hole.made, "differs in each call") for other, _ in others),
        ),
        outcome.cost,
        place.hole.made,
        _help(outcome, pricing),
        outcome.prefix,
        outcome.start,
        place.hole.what if place.hole.guessed else "",
    )


def _inputs(request: Request) -> list[tuple[Piece, Hole]]:
    """The pieces that are the call's input. Of several at one site, the one with the best evidence."""
    inputs: dict[Site, tuple[Piece, Hole]] = {}
    for piece in filter(is_input, request.pieces):
        known = inputs.get(piece.site)
        if piece.hole and (known is None or _doubt(piece.hole) < _doubt(known[1])):
            inputs[piece.site] = piece, piece.hole
    return list(inputs.values())


def _doubt(hole: Hole) -> tuple[int, bool]:
    """A sort key, lowest for what is most surely the input. A bare argument may be only a setting."""
    return hole.evidence, hole.confidence == "low"


def _rank(found: tuple[Outcome, Facts]) -> tuple[bool, int, bool]:
    outcome, facts = found
    return severity_of(facts) == "note", *_doubt(outcome.place.hole)


def _stranded(outcome: Outcome) -> str:
    """A phrase for what the input keeps out of the cache."""
    text = f"{wording.tokens(outcome.behind)} of fixed instructions"
    if outcome.gain.history:
        return f"{text} and the history" if outcome.behind >= CLOSING_REMARK else "the conversation history"
    is_unread = outcome.behind < CLOSING_REMARK
    return "text that is the same in every call, and is likely to be long" if is_unread else text


def _help(outcome: Outcome, pricing: Pricing) -> str:
    if outcome.gain.history:
        return "move the input to the newest user message"
    return "" if pricing.rules.boundary == "interval" else wording.fixed_text_first(pricing.rules)
