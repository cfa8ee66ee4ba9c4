"""Measuring and dividing pieces by the arms of the forks that they lie on."""

from collections import Counter
from collections.abc import Iterable, Set
from itertools import groupby

from msgspec.structs import replace

from prefixlint.model.request import ForkPath, Piece


def lengths_by_fork(lengths: Iterable[tuple[ForkPath, int]]) -> Counter[int]:
    """For the number of each fork, the sum of the lengths on the paths through it."""
    total: Counter[int] = Counter()
    for path, run in groupby(lengths, lambda pair: pair[0]):
        length = sum(length for _, length in run)
        for number, _ in path:
            total[number] += length
    return total


def by_arm(pieces: Iterable[Piece], forks: Set[int], count: int) -> list[list[Piece]]:
    """For each of `count` arms, the pieces that are sent if all these forks take it, without those forks."""
    sent: list[list[Piece]] = [[] for _ in range(count)]
    for path, run in groupby(pieces, lambda piece: piece.path):
        kept = [piece for piece in run if piece.kind != "fork" or piece.fork not in forks]
        taken = {arm for number, arm in path if number in forks}
        if taken:
            rest = tuple(step for step in path if step[0] not in forks)
            kept = [replace(piece, path=rest) for piece in kept]
        for arm in (taken or range(count)) if len(taken) < 2 else ():
            sent[arm] += kept
    return sent
