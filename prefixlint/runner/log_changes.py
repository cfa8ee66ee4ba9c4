"""What a log shows to change, as holes for the usual rules to judge."""

from msgspec.structs import replace

from prefixlint.findings.source_text import words_within
from prefixlint.model.evidence import Confidence
from prefixlint.model.lifetime import EACH_TURN, Lifetime, Period, Scope
from prefixlint.model.request import INPUT_RULE, STATE_RULE, Hole, Piece
from prefixlint.model.site import Site
from prefixlint.model.usage import RULES_OF, DifferenceKind
from prefixlint.source.project import Project
from prefixlint.usage.matching.change_counts import ChangeCount, ChangeCounts
from prefixlint.usage.matching.changes import PieceChange
from prefixlint.usage.matching.pairs import Pair

RARE_SHARE = 0.05
"""A change in fewer of the requests than this is an edit or a deployment, and so is a single one."""
EVERY_SHARE = 0.9
"""From here a value is said to change with every request. Retries repeat a few."""
FEW, MANY = 3, 10
"""Requests that should have shown a change. A few refute a guess, and it takes many to refute the code."""

_WHAT: dict[DifferenceKind, str] = {
    "time": "a time",
    "id": "an id",
    "number": "a number",
    "key-order": "the order of keys",
    "item-order": "the order of items",
    "tool-order": "the order of the tools",
    "white-space": "white space",
    "tools": "the choice of tools",
}
# These are made by the code of one call, and so they stay the same through a conversation.
_OF_ONE_USER: tuple[DifferenceKind, ...] = ("id", "number", "text")
_CLOCK = "clock-in-prefix"
_ALWAYS_NEW = (_CLOCK, "random-in-prefix", "request-id-in-prefix")


def is_explained(piece: Piece) -> bool:
    """Whether the source already says how the piece changes.

    A value that is only named like a date does not, since it can still hold the time of day.
    """
    return piece.hole is not None and (piece.hole.lifetime.ends_prefix or not piece.hole.guessed)


def hole_for(counted: ChangeCount, counts: ChangeCounts, project: Project, *, is_sure: bool) -> Hole | None:
    """The hole for a change that a log shows. None if it is too rare to come from the code.

    `is_sure` is whether the logged requests are known to be from this prompt.
    """
    (piece, _), change = counted.slot, counted.change
    share = counted.changed / len(counts.pairs)
    if piece.hole and is_explained(piece):
        is_chance = share < RARE_SHARE and piece.hole.confidence != "high"
        return None if is_chance else _corrected(piece.hole, counted, counts)
    # No release comes between two requests of one recording.
    is_habit = change.kind in ("time", "id") or counted.pair.is_recorded
    is_repeated = counted.changed > 1 or (share == 1 and is_habit)
    is_lasting = bool(counts.turns) and not counted.between_turns
    # Tools that hold for a whole conversation are a choice, and no fault.
    if share < RARE_SHARE or not is_repeated or (change.kind == "tools" and is_lasting):
        return None
    is_optional = change.source == "condition" and change.kind == "text"
    confidence: Confidence = "high" if is_sure and change.source in ("value", "condition") else "medium"
    return Hole(
        _rule(change.kind, piece, is_lasting),
        "optional text" if is_optional else _WHAT.get(change.kind, "the text"),
        Lifetime(Period.REQUEST, Scope.CONVERSATION if is_lasting else Scope.SHARED),
        _site(piece, change, project),
        confidence,
    )


def _corrected(hole: Hole, counted: ChangeCount, counts: ChangeCounts) -> Hole:
    """The source's hole, now known to change, and with the log's lifetime where the turns show another."""
    lifetime, turns = hole.lifetime, counts.turns
    if lifetime.ends_prefix and turns >= FEW:
        if lifetime.cadence not in EACH_TURN and counted.between_turns >= EVERY_SHARE * turns:
            lifetime = Lifetime(Period.REQUEST)
        elif lifetime.cadence == "request" and not counted.between_turns and hole.rule != _CLOCK:
            lifetime = Lifetime(Period.REQUEST, Scope.CONVERSATION)
    return replace(hole, lifetime=lifetime, guessed=False, confidence="high")


def is_refuted(hole: Hole, unchanged: list[Pair]) -> bool:
    """Whether these requests, in which a value stayed the same, prove that it does not change.

    No log refutes what differs between users or processes, since a test has one of each. Nor does it refute a
    condition that is seen in the code, which the run may not have met.
    """
    is_traced = hole.confidence == "high" and not hole.guessed
    if (is_traced and hole.rule not in _ALWAYS_NEW) or hole.rule.endswith("-history"):
        return False
    needed = MANY if is_traced or hole.lifetime.cadence not in EACH_TURN or hole.rule == STATE_RULE else FEW
    return sum(_would_show(hole, pair) for pair in unchanged) >= needed


def _would_show(hole: Hole, pair: Pair) -> bool:
    """Whether the value should differ between the two requests, if it changes as the source says."""
    cadence = hole.lifetime.cadence
    if hole.rule == _CLOCK:
        tick = 60 if cadence == "minute" or hole.guessed else 1
        has_ticked = all(pair.times) and len({time // tick for time in pair.times}) > 1
        return has_ticked and cadence in EACH_TURN
    if pair.before.blocks == pair.after.blocks:
        return False  # A retry.
    if hole.rule == STATE_RULE:
        return pair.continues and not pair.is_canned  # A canned reply calls no tool, and so changes no state.
    return cadence == "request" or (cadence == "conversation" and not pair.continues)


def _rule(kind: DifferenceKind, piece: Piece, is_lasting: bool) -> str:
    if piece.part == "user" and kind not in RULES_OF:
        return INPUT_RULE
    if kind in _OF_ONE_USER and is_lasting:
        return "user-data-in-prefix"
    return RULES_OF.get(kind, (STATE_RULE,))[0]


def _site(piece: Piece, change: PieceChange, project: Project) -> Site:
    """The site of a change: the line that differs in a long text, or else the whole piece."""
    if change.source not in ("replaced", "added"):
        return piece.site
    words = piece.text[change.offset :].partition("\n")[0].strip()
    return words_within(project, piece.site, words, piece.text.count("\n", 0, change.offset))
