"""The markers that LiteLLM adds where `cache_control_injection_points` asks for them.

Only the two usual points are read: the system message, and the last message.
"""

from __future__ import annotations

from typing import Literal

from msgspec.structs import replace

from prefixlint.interpreter import text
from prefixlint.interpreter.values import MISSING, Const, List, Tuple, Value, plain
from prefixlint.model.request import Piece
from prefixlint.requests.frameworks import options
from prefixlint.requests.piece_writer import PieceWriter


def with_injected(w: PieceWriter, points: Value, pieces: tuple[Piece, ...]) -> tuple[Piece, ...] | None:
    """The pieces with a marker added at each point. None if it is not seen where they all land."""
    points = w.m.force(points)
    if points is MISSING:
        return pieces
    members = plain(w.members(points)) if isinstance(points, List | Tuple) else None
    if members is None:
        return None
    for point in map(w.m.force, members):
        target = _target(w, point)
        ends = [
            at for at, piece in enumerate(pieces) if target == "last" or (target and piece.part == "system")
        ]
        if not ends:
            return None
        last, site = pieces[ends[-1]], getattr(point, "site", w.site)
        marker = Piece("breakpoint", last.part, last.message, last.block, _ttl(w, point), site)
        pieces = (
            *pieces[: ends[-1] + 1],
            replace(marker, never_stored=last.never_stored),
            *pieces[ends[-1] + 1 :],
        )
    return pieces


def _target(w: PieceWriter, point: Value) -> Literal["system", "last"] | None:
    index, role = w.m.force(options.at(w, point, "index")), options.at(w, point, "role")
    if index is MISSING:
        return "system" if text.literal(w.m, role) == "system" else None
    return "last" if isinstance(index, Const) and index.value == -1 else None


def _ttl(w: PieceWriter, point: Value) -> str:
    return text.literal(w.m, options.at(w, point, "control.ttl")) or ""
