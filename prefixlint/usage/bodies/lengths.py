"""How long the repeated text of a log's requests is, and how much of it a cache could give back."""

from bisect import bisect_right
from collections import defaultdict

from prefixlint.cost.cache_model import best_use
from prefixlint.model.caching import CacheRules

# Lengths this close, about 16 tokens, are judged by their mean. A long log then needs few questions.
_BIN_CHARACTERS = 64
# A gap is rounded down to one of these, which are the TTLs that providers offer.
_GAPS = (0, 300, 1_800, 3_600, 7_200, 43_200, 86_400)


class Lengths:
    """A histogram of lengths in characters, and of the time since the request that had the same text."""

    def __init__(self) -> None:
        self._counts: dict[tuple[int, int], float] = defaultdict(float)
        self._sums: dict[tuple[int, int], float] = defaultdict(float)

    def add(self, characters: int, gap_seconds: float, weight: float) -> None:
        key = characters // _BIN_CHARACTERS, _GAPS[bisect_right(_GAPS, gap_seconds) - 1]
        self._counts[key] += weight
        self._sums[key] += characters * weight

    @property
    def mean(self) -> float:
        return sum(self._sums.values()) / (sum(self._counts.values()) or 1)

    def is_cacheable(self, rules: CacheRules, tokens_per_character: float) -> bool:
        """Whether the longest would be read from a warm cache."""
        longest = max((self._sums[key] / count for key, count in self._counts.items()), default=0)
        return best_use(round(longest * tokens_per_character), rules).read > 0

    def readable_tokens(self, rules: CacheRules, tokens_per_character: float) -> float:
        """The sum of the hits, if each length were a prefix with any marker that it needs."""
        return sum(
            count * best_use(round(self._sums[key] / count * tokens_per_character), rules, key[1]).read
            for key, count in self._counts.items()
        )
