"""How long a request's prompt is."""

from collections.abc import Sequence
from itertools import takewhile

from prefixlint.checks.lengths import known_tokens
from prefixlint.checks.placement import certain, is_unseen
from prefixlint.cost.estimate import tokens_in
from prefixlint.model.report import Size
from prefixlint.model.request import JSON_PARTS, SHARED_PARTS, Anchor, Piece, Request, text_length

_SHORT_VALUES = ("clock-in-prefix", "random-in-prefix", "request-id-in-prefix")
"""Rules whose values are a few tokens long. Any other may hold pages."""


def size_of(request: Request) -> Size:
    typical = request.typical_path()
    usual = _counted(_without_reminders(typical))
    least, most = _counted(request.shortest_path()), _counted(request.longest_path())
    is_open = request.anchor < Anchor.MESSAGES or any(map(_has_no_bound, _counted(request.pieces)))
    # Messages that are passed on may open with a system text.
    is_open |= (
        next((one.part for one in typical if one.part not in JSON_PARTS and one.kind != "fork"), "")
        == "history"
    )
    tokens = known_tokens(usual)
    return Size(
        tokens,
        min(tokens_in(certain(least)), tokens),
        None if is_open else max(known_tokens(most), tokens),
        known_tokens([piece for piece in usual if piece.part in JSON_PARTS]),
    )


def _without_reminders(pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces without the system text behind the first user message, unless that is most of it.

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
    return [one for at, one in enumerate(pieces) if at < end or one.part != "system" or behind >= 2 * ahead]


def written_length(request: Request) -> int:
    """The characters of a request's instructions on all paths, each text counted once."""
    texts = (one for one in _counted(request.pieces) if one.kind == "text" and one.part not in JSON_PARTS)
    return sum(len(text) for _, text in {(one.site, one.text) for one in texts})


def _counted(pieces: Sequence[Piece]) -> list[Piece]:
    """The tools, the system text and the examples. With neither of the last, the first message stands in."""
    opening = [piece for piece in pieces if piece.part in SHARED_PARTS] + _examples(pieces)
    if any(piece.part not in JSON_PARTS for piece in opening):
        return opening
    # A fork bears the number of its first arm's message, whichever arm is taken.
    first = next((piece.message for piece in pieces if piece.part == "user" and piece.kind != "fork"), None)
    return opening + [
        piece for piece in pieces if (piece.part, piece.message) == ("user", first) and piece.kind != "hole"
    ]


def _examples(pieces: Sequence[Piece]) -> list[Piece]:
    """The fixed text of an exchange that is written out in the source, ahead of any history."""
    ahead = list(takewhile(lambda piece: piece.kind != "history", pieces))
    replies = [at for at, piece in enumerate(ahead) if (piece.part, piece.kind) == ("assistant", "text")]
    exchange = ahead[: replies[-1] + 1] if replies else []
    return [piece for piece in exchange if piece.part in ("user", "assistant") and piece.kind != "hole"]


def _has_no_bound(piece: Piece) -> bool:
    if piece.hole:
        return piece.hole.rule not in _SHORT_VALUES
    return is_unseen(piece)
