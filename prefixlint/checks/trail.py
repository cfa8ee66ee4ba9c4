"""The places that a verdict on a changing value shows: where it is made and placed, and what it costs."""

from collections.abc import Sequence

from prefixlint.checks.placement import Placement
from prefixlint.checks.verdict import Mark
from prefixlint.model.decision import Dismissal, Reason
from prefixlint.model.report import LocationRole
from prefixlint.model.request import PART_NAMES, Hole, Piece

_VIA_SHOWN = 8
"""Places on a value's way that are all shown. Beyond them, only the first in each further file is."""


def marks_for(place: Placement, made_label: str = "") -> tuple[Mark, ...]:
    """Where a value is placed, made and passed on, and the text that it keeps out of the cache."""
    piece, hole = place.piece, place.hole
    via = [site for site in dict.fromkeys((*hole.via, *piece.via)) if site not in (piece.site, hole.made)]
    first_in_file = {site.path: site for site in reversed(via)}
    shown = [site for index, site in enumerate(via) if index < _VIA_SHOWN or first_in_file[site.path] is site]
    return (
        Mark("placed", piece.site, f"placed in {PART_NAMES[piece.part]} here"),
        Mark("made", hole.made, made_label or ("judged by its name" if hole.guessed else "made here")),
        *(Mark("via", site, "passes through here") for site in shown),
        *_stranded_marks(place.after),
    )


def dismissed(piece: Piece, hole: Hole, reason: Reason) -> Dismissal:
    return Dismissal(hole.rule, reason, tuple(dict.fromkeys((piece.site, hole.made))), hole.what)


def _stranded_marks(pieces: list[Piece]) -> list[Mark]:
    """The longest stretch of stranded text in each file, so that an edit to any of them shows the finding."""
    texts = (piece for piece in pieces if piece.kind == "text" and piece.text.strip())
    longest: dict[str, Piece] = {}
    for piece in sorted(texts, key=lambda piece: -len(piece.text)):
        longest.setdefault(piece.site.path, piece)
    return [Mark("stranded", piece.site, "this text comes behind it") for piece in longest.values()]


def mark_on_text(role: LocationRole, pieces: Sequence[Piece], label: str) -> list[Mark]:
    """A mark on the longest text, if there is any."""
    texts = [piece for piece in pieces if piece.kind == "text"]
    return [Mark(role, max(texts, key=lambda piece: len(piece.text)).site, label)] if texts else []
