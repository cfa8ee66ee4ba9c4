"""How much of the start of a request stays the same from one request to the next."""

from collections.abc import Sequence
from itertools import takewhile

from prefixlint.model.request import Piece, Request


def _is_stable(piece: Piece) -> bool:
    if piece.kind == "hole":
        return piece.hole is not None and not piece.hole.lifetime.ends_prefix
    return piece.kind in ("text", "fixed", "breakpoint")


def stable_start(pieces: Sequence[Piece], *, past_unknowns: bool = False) -> list[Piece]:
    """The pieces of one path that come before the first that is unknown or changes faster than hourly.

    A condition that is not seen to vary between requests is taken to be fixed for a deployment.
    """
    passed = ("fork", "unknown") if past_unknowns else ("fork",)
    return list(takewhile(lambda one: _is_stable(one) or (one.kind in passed and not one.varies), pieces))


def stable_prefix(request: Request) -> list[Piece]:
    """The start that is stable on every path, whatever each condition turns out to depend on."""
    return list(takewhile(_is_stable, request.pieces))
