"""Choosing one arm at each fork of a request, to get the pieces that are really sent together.

Pieces are known here only by their indices. A request can have thousands, and each changing value asks for
several paths through them, so the pieces of each arm are listed once and every answer is kept.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Literal

ForkPath = tuple[tuple[int, int], ...]
"""Pairs of a fork's number and the arm taken."""

Preference = Literal["typical", "longest", "shortest", "shortest with text"]
"""Which arm is taken at a fork that the given path leaves open."""

_FALLBACK_RATIO = 5
"""An arm this many times lighter than the heaviest is a fallback, and is not what is usually sent."""


def agrees(arms: Mapping[int, int], path: ForkPath) -> bool:
    """Whether a path takes the same arm at each fork that `arms` has too."""
    return all(arms.get(fork, arm) == arm for fork, arm in path)


class ForkTable:
    def __init__(
        self,
        arm_counts: Sequence[int],
        paths: Sequence[ForkPath],
        weights: Sequence[int],
        lengths: Sequence[int],
        cut_short: Set[int],
    ) -> None:
        """Each piece has a path, a weight and a length of text. `cut_short` are where the budget ended."""
        self._weights, self._lengths, self._cut_short = weights, lengths, cut_short
        self._arms: dict[int, list[set[int]]] = {}
        self._forks_at_depth: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        self._answers: dict[tuple[ForkPath, Preference], list[int]] = {}
        by_path: dict[ForkPath, list[int]] = defaultdict(list)
        for index, path in enumerate(paths):
            by_path[path].append(index)
        for path, indices in by_path.items():
            for depth, (fork, arm) in enumerate(path):
                if fork not in self._arms:
                    self._arms[fork] = [set() for _ in range(arm_counts[fork])]
                self._arms[fork][arm].update(indices)
                self._forks_at_depth[depth][fork].update(indices)

    def along(self, through: ForkPath, preference: Preference) -> list[int]:
        """The indices, in order, of the pieces that are sent when the arms of `through` are taken."""
        if (through, preference) not in self._answers:
            given, sent = dict(through), set(range(len(self._weights)))
            self._take(given, sent)
            for forks in self._rounds(sent, given, preference):
                self._take({fork: self._arm(fork, sent, preference) for fork in forks}, sent)
            self._answers[through, preference] = sorted(sent)
        return self._answers[through, preference]

    def _take(self, arms: Mapping[int, int], sent: set[int]) -> None:
        """Remove from `sent` the pieces on the other arms of these forks."""
        for fork, taken in arms.items():
            for arm, indices in enumerate(self._arms.get(fork, ())):
                if arm != taken:
                    sent -= indices

    def _rounds(
        self, sent: set[int], given: Mapping[int, int], preference: Preference
    ) -> list[Iterable[int]]:
        """The open forks that have pieces in `sent`, in groups that are decided together."""
        rounds: list[Iterable[int]] = []
        seen = set(given)
        for _, forks in sorted(self._forks_at_depth.items()):
            found = [fork for fork, held in forks.items() if fork not in seen and not sent.isdisjoint(held)]
            seen.update(found)
            rounds.append(found)
        # With the inner forks decided first, an arm weighs what it sends and not all that it could.
        return rounds[::-1] if preference == "typical" else [seen - given.keys()]

    def _arm(self, fork: int, sent: set[int], preference: Preference) -> int:
        arms = [indices & sent for indices in self._arms[fork]]
        weights = [sum(map(self._weights.__getitem__, indices)) for indices in arms]
        heaviest = max(weights)
        if preference == "shortest":
            return weights.index(min(weights))
        if preference == "shortest with text":
            return weights.index(min(filter(None, weights), default=0))
        # Where the budget cut arms short, the fullest is the best guide.
        if preference == "longest" or not all(map(self._cut_short.isdisjoint, arms)):
            return weights.index(heaviest)
        # A history outweighs any text, so an arm that has lost its instructions is told by its length.
        lengths = {
            arm: sum(map(self._lengths.__getitem__, arms[arm]))
            for arm, weight in enumerate(weights)
            if weight * _FALLBACK_RATIO >= heaviest
        }
        longest = max(lengths.values())
        usual = sorted(weights[arm] for arm, length in lengths.items() if length * _FALLBACK_RATIO >= longest)
        return weights.index(usual[len(usual) // 2])
