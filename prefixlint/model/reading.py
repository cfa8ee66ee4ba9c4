"""One way through the forks of a request: the pieces that are really sent together."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_high

from prefixlint.model.request import BEYOND_BUDGET, SHARED_PARTS, Path, Piece, Request

_FALLBACK_RATIO = 5


def reading(
    request: Request, through: Path = (), *, longest: bool, skips_empty_arms: bool = False
) -> list[Piece]:
    """The pieces along a path. At other forks it takes the arm with the most text, or the least."""
    chosen = dict(through)
    pieces = _along(chosen, request.pieces)
    for fork, arms in _weights(request, pieces).items():
        least = min(filter(None, arms), default=0) if skips_empty_arms else min(arms)
        chosen.setdefault(fork, arms.index(max(arms) if longest else least))
    return _along(chosen, pieces)


def typical(request: Request, through: Path = ()) -> list[Piece]:
    """The pieces that are usually sent along a path.

    Defaults are taken. Of two arms the fuller is taken, so an optional section is there and the short text
    that stands in for it is not. Of more alternatives, one of middle size is taken.
    """
    chosen = dict(request.defaults) | dict(through)
    pieces = _along(chosen, request.pieces)
    places = {
        (depth, fork) for path in {piece.path for piece in pieces} for depth, (fork, _) in enumerate(path)
    }
    depths = {fork: depth for depth, fork in sorted(places, reverse=True) if fork not in chosen}
    # The inner forks come first, so that an arm weighs what it sends and not all that it could.
    for depth in sorted({*depths.values()}, reverse=True):
        cut = {fork for piece in pieces if piece.text.endswith(BEYOND_BUDGET) for fork, _ in piece.path}
        weights = _weights(request, pieces)
        level = {
            fork: _usual_arm(arms, is_cut=fork in cut)
            for fork, arms in weights.items()
            if depths.get(fork) == depth
        }
        pieces = _along(level, pieces)
    return pieces


def _usual_arm(weights: list[int], *, is_cut: bool) -> int:
    """Where the budget cut arms short, the fullest is the best guide. A tiny arm is a fallback."""
    real = [weight for weight in weights if weight * _FALLBACK_RATIO >= max(weights)]
    return weights.index(max(real) if is_cut else median_high(real))


def _weights(request: Request, pieces: Sequence[Piece]) -> dict[int, list[int]]:
    """How much lies on each arm of each fork."""
    by_path: dict[Path, int] = defaultdict(int)
    for piece in pieces:
        by_path[piece.path] += _weight(piece)
    weights: dict[int, list[int]] = defaultdict(list)
    for path, weight in by_path.items():
        for fork, arm in path:
            weights[fork] = weights[fork] or [0] * request.forks[fork]
            weights[fork][arm] += weight
    return weights


def _along(chosen: dict[int, int], pieces: Sequence[Piece]) -> list[Piece]:
    if not chosen:
        return list(pieces)
    steps = set[tuple[int, int]]().union(*(piece.path for piece in pieces))
    untaken = {(fork, arm) for fork, arm in steps if chosen.get(fork, arm) != arm}
    return [piece for piece in pieces if untaken.isdisjoint(piece.path)]


def _weight(piece: Piece) -> int:
    # History and breakpoints count for much, since an arm that lacks them hides what the others lose.
    weights = {"text": len(piece.text), "history": 10_000, "breakpoint": 1_000, "fork": 0}
    return weights.get(piece.kind, piece.likely_length or 1)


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
