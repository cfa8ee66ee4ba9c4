"""One way through the forks of a request: the pieces that are really sent together."""

from collections import defaultdict
from collections.abc import Sequence

from prefixlint.model.request import SHARED_PARTS, Path, Piece, Request


def reading(
    request: Request, through: Path = (), *, longest: bool, skips_empty_arms: bool = False
) -> list[Piece]:
    """The pieces along a path. At other forks it takes the arm with the most text, or the least."""
    chosen = dict(through)
    pieces = _along(chosen, request.pieces)
    by_path: dict[Path, int] = defaultdict(int)
    for piece in pieces:
        by_path[piece.path] += _weight(piece)
    weights: dict[int, list[int]] = defaultdict(list)
    for path, weight in by_path.items():
        for fork, arm in path:
            weights[fork] = weights[fork] or [0] * request.forks[fork]
            weights[fork][arm] += weight
    for fork, arms in weights.items():
        least = min(filter(None, arms), default=0) if skips_empty_arms else min(arms)
        chosen.setdefault(fork, arms.index(max(arms) if longest else least))
    return _along(chosen, pieces)


def _along(chosen: dict[int, int], pieces: Sequence[Piece]) -> list[Piece]:
    if not chosen:
        return list(pieces)
    steps = set[tuple[int, int]]().union(*(piece.path for piece in pieces))
    untaken = {(fork, arm) for fork, arm in steps if chosen.get(fork, arm) != arm}
    return [piece for piece in pieces if untaken.isdisjoint(piece.path)]


def _weight(piece: Piece) -> int:
    # History and breakpoints count for much, since an arm that lacks them hides what the others lose.
    return {"text": len(piece.text), "history": 10_000, "breakpoint": 1_000, "fork": 0}.get(piece.kind, 1)


def newest_message(pieces: Sequence[Piece]) -> int:
    """The index at which the newest turn starts. All ahead of it could be the same in the next request."""
    start = len(pieces)
    opening = next((i for i, piece in enumerate(pieces) if piece.part in ("user", "history")), len(pieces))
    for index in reversed(range(len(pieces))):
        piece = pieces[index]
        if piece.is_earlier_turns:
            break
        if piece.part in SHARED_PARTS and index < opening:
            break
        if start < len(pieces) and pieces[start].part == "user" and piece.part == "assistant":
            break
        start = index
    return start
