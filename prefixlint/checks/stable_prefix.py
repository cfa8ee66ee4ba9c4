"""How much of the start of a request stays the same from one request to the next."""

from collections.abc import Sequence
from itertools import takewhile

from prefixlint.model.request import JSON_PARTS, Piece, Request


def _is_stable(piece: Piece) -> bool:
    if piece.kind == "hole":
        return piece.hole is not None and not piece.hole.lifetime.ends_prefix
    return piece.kind in ("text", "fixed", "breakpoint")


def _is_likely_stable(piece: Piece) -> bool:
    """Whether it is a condition, or an unread part of a schema, in which nothing is seen to vary."""
    is_in_a_schema = piece.kind == "unknown" and piece.part in JSON_PARTS
    return _is_stable(piece) or is_in_a_schema or (piece.kind == "fork" and not piece.varies)


def stable_start(pieces: Sequence[Piece], *, past_unknowns: bool = False) -> list[Piece]:
    """The pieces of one path that come before the first that is unknown or changes faster than hourly.

    A condition or a tool that is not seen to vary between requests is taken to be fixed for a deployment.
    """
    return list(
        takewhile(lambda one: _is_likely_stable(one) or (past_unknowns and one.kind == "unknown"), pieces)
    )


def stable_prefix(request: Request) -> list[Piece]:
    """The start that is stable on every path, whatever each condition turns out to depend on."""
    return list(takewhile(_is_stable, request.pieces))
