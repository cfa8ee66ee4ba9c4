"""How long a request's prompt is."""

from collections.abc import Sequence

from prefixlint.checks.lengths import known_tokens
from prefixlint.checks.placement import certain, is_unseen
from prefixlint.cost.estimate import tokens_in
from prefixlint.model.report import Size
from prefixlint.model.request import JSON_PARTS, SHARED_PARTS, Anchor, Piece, Request, text_length

_SHORT_VALUES = ("clock-in-prefix", "random-in-prefix", "request-id-in-prefix")
"""Rules whose values are a few tokens long. Any other may hold pages."""


def size_of(request: Request) -> Size:
    usual = _counted(_without_reminders(request.typical_path()))
    least, most = _counted(request.shortest_path()), _counted(request.longest_path())
    is_open = request.anchor < Anchor.MESSAGES or any(map(_has_no_bound, _counted(request.pieces)))
    tokens = known_tokens(usual)
    return Size(
        tokens,
        min(tokens_in(certain(least)), tokens),
        None if is_open else max(known_tokens(most), tokens),
        known_tokens([piece for piece in usual if piece.part in JSON_PARTS]),
    )


def _without_reminders(pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces ahead of the conversation, or all of them if most of the system text comes later.

    A system message behind the conversation belongs to a turn, and not to the prompt.
    """
    late = (
        at for at, piece in enumerate(pieces) if piece.part in ("user", "history") and piece.kind != "fork"
    )
    end = next(late, len(pieces))
    ahead, behind = (
        text_length(piece for piece in side if piece.part == "system")
        for side in (pieces[:end], pieces[end:])
    )
    return list(pieces[:end] if behind < 2 * ahead else pieces)


def written_length(request: Request) -> int:
    """The characters of a request's instructions on all paths, each text counted once."""
    texts = (one for one in _counted(request.pieces) if one.kind == "text" and one.part not in JSON_PARTS)
    return sum(len(text) for _, text in {(one.site, one.text) for one in texts})


def _counted(pieces: Sequence[Piece]) -> list[Piece]:
    """The tools and the system text. With no system text, the fixed text of the first message stands in."""
    opening = [piece for piece in pieces if piece.part in SHARED_PARTS]
    if any(piece.part == "system" for piece in opening):
        return opening
    # A fork bears the number of its first arm's message, whichever arm is taken.
    first = next((piece.message for piece in pieces if piece.part == "user" and piece.kind != "fork"), None)
    return opening + [
        piece for piece in pieces if (piece.part, piece.message) == ("user", first) and piece.kind != "hole"
    ]


def _has_no_bound(piece: Piece) -> bool:
    if piece.hole:
        return piece.hole.rule not in _SHORT_VALUES
    return is_unseen(piece)
