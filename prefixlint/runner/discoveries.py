"""Putting what a log shows to change into a rebuilt request as holes, for the usual rules to judge."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.findings.suppression import CHANGING_TEXT
from prefixlint.model.lifetime import Lifetime, Period, Scope
from prefixlint.model.report import Confidence
from prefixlint.model.request import INPUT_RULE, Hole, Piece, Request
from prefixlint.model.site import Site
from prefixlint.model.usage import RULES_OF, DifferenceKind
from prefixlint.source.project import Project
from prefixlint.usage.changes import Change
from prefixlint.usage.sightings import Sighting, Sightings

RARE_SHARE = 0.05
"""A change in fewer of the requests than this is an edit or a deployment, and so is a single one."""
EVERY_SHARE = 0.9
"""From here a value is said to change with every request. Retries repeat a few."""
LONG_STRETCH = 200
"""Characters. So much stable text beside a value counts as text that was not seen."""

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


class Discovery(Struct, frozen=True):
    sighting: Sighting
    hole: Hole
    is_constant: bool
    """It changes with every request, or with every conversation, as its hole says."""


def discoveries(
    request: Request, sightings: Sightings, project: Project, *, is_sure: bool
) -> Iterator[Discovery]:
    """The changes that the source does not explain. `is_sure` is whether the bodies were known by text."""
    for sighting in sightings.changes:
        change, share = sighting.change, sighting.changed / sightings.compared
        piece = request.pieces[change.piece]
        is_repeated = sighting.changed > 1 or (share == 1 and change.kind in ("time", "id"))
        # Tools that hold for a whole conversation are a choice, and no fault.
        is_choice = change.kind == "tools" and not sighting.within_conversations
        if _is_explained(piece) or share < RARE_SHARE or not is_repeated or is_choice:
            continue
        scope = Scope.SHARED if sighting.within_conversations else Scope.CONVERSATION
        confidence: Confidence = "high" if is_sure and change.source in ("value", "condition") else "medium"
        hole = Hole(
            _rule(sighting, piece),
            "optional text"
            if change.source == "condition" and change.kind == "text"
            else _WHAT.get(change.kind, "the text"),
            Lifetime(Period.REQUEST, scope),
            _site(piece, change, project),
            confidence,
        )
        yield Discovery(sighting, hole, share >= EVERY_SHARE or scope is Scope.CONVERSATION)


def _is_explained(piece: Piece) -> bool:
    """A value that is called a date can still hold the time of day. One that is seen to be a date cannot."""
    return piece.hole is not None and (piece.hole.lifetime.ends_prefix or not piece.hole.guessed)


def _rule(sighting: Sighting, piece: Piece) -> str:
    kind = sighting.change.kind
    if piece.part == "user" and kind not in RULES_OF:
        return INPUT_RULE
    if kind in _OF_ONE_USER and not sighting.within_conversations:
        return "user-data-in-prefix"
    return RULES_OF.get(kind, (CHANGING_TEXT,))[0]


def _site(piece: Piece, change: Change, project: Project) -> Site:
    """A long text is narrowed to the line that differs."""
    site = piece.site
    if change.source not in ("replaced", "added") or site.line == site.end_line:
        return site
    lines = project.source_lines(site)
    words = piece.text[change.offset :].partition("\n")[0].strip()
    # Escapes and folded lines shift a text against its source.
    expected = piece.text.count("\n", 0, change.offset)
    rows = [row for row, line in enumerate(lines) if words and words in line]
    if not rows:
        return site
    row = min(rows, key=lambda row: abs(row - expected))
    column = lines[row].index(words) + 1
    line = site.line + row
    return replace(site, line=line, column=column, end_line=line, end_column=column + len(words))


def revised(request: Request, found: Sequence[Discovery]) -> Request:
    pieces = list(request.pieces)
    # From the end, so that the indices of the others hold.
    for each in sorted(found, key=lambda each: each.sighting.change[:2], reverse=True):
        change = each.sighting.change
        pieces[change.piece : change.piece + 1] = _with_hole(pieces[change.piece], change, each.hole)
    return replace(request, pieces=tuple(pieces))


def _with_hole(piece: Piece, change: Change, hole: Hole) -> list[Piece]:
    if piece.kind == "history":
        return [replace(piece, hole=hole)]
    slot = replace(piece, kind="hole", text=hole.what, site=hole.made, hole=hole, repeated=False)
    if change.source == "condition":
        return [slot if piece.kind == "fork" else replace(slot, path=piece.path[:-1]), piece]
    if piece.kind in ("text", "fork"):
        ahead, behind = (
            replace(piece, text=text) for text in (piece.text[: change.offset], piece.text[change.offset :])
        )
        return [*[ahead] * bool(ahead.text), slot, behind]
    rest = replace(piece, kind="unknown", hole=None) if piece.hole else piece
    return [
        *[rest] * (change.same_ahead >= LONG_STRETCH),
        slot,
        *[rest] * (change.same_behind >= LONG_STRETCH),
    ]
