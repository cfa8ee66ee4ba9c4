"""Grouping a log's bodies by the rebuilt requests that sent them, with a fair sample of what was compared.

Likeness alone would take prompts that share a long text for one, and their openings for differences.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from hashlib import blake2b
from heapq import heappop, heappush
from typing import NamedTuple

from prefixlint.model.usage import Block, LogLine
from prefixlint.usage.prompts import PromptGroup, PromptTracker, Tracked

SAMPLED_PAIRS = 100
"""For each prompt. A share that is measured on as many is within ten points, 19 times in 20."""
MAX_PAIRED = 64_000_000
"""Characters in the samples of all prompts. Beyond it the largest sample shrinks."""


class Pair(NamedTuple):
    """A request, and the earlier one whose cache entry it could have read."""

    place: LogLine
    before: tuple[Block, ...]
    after: tuple[Block, ...]
    continues: bool
    """They are turns of one conversation."""
    seconds: float
    """Between the two. Zero where the log has no times."""


class Senders(NamedTuple):
    requests: tuple[int, ...]
    """Indices. There are several where nothing in a body tells them apart."""
    by_text: bool


class _Kept(NamedTuple):
    lot: tuple[bytes, int]
    size: int
    pair: Pair


class PairTracker(PromptTracker):
    def __init__(self, identify: Callable[[str, Sequence[Block]], Senders]) -> None:
        super().__init__()
        self.senders: dict[int, Senders] = {}
        """By the number of the group."""
        self._identify = identify
        self._named: dict[tuple[str, Senders], PromptGroup] = {}
        self._samples: dict[int, list[_Kept]] = defaultdict(list)
        self._size = 0

    def pairs(self, number: int) -> list[Pair]:
        return sorted((kept.pair for kept in self._samples[number]), key=lambda pair: pair.place)

    def group_of(self, model: str, blocks: tuple[Block, ...], head: int, place: LogLine) -> PromptGroup:
        key = model, self._identify(model, blocks)
        if key not in self._named:
            self._named[key] = PromptGroup(len(self.groups), "", place)
            self.senders[len(self.groups)] = key[1]
            self.groups.append(self._named[key])
        return self._named[key]

    def compare(self, group: PromptGroup, before: Tracked, after: Tracked, continues: bool) -> None:
        if continues:
            group.count_history(after)
        if not self.senders[group.number].requests:
            return
        # Lots drawn by a hash are repeatable and, unlike every nth pair, cannot keep step with the traffic.
        lot = blake2b(b"%d" % group.compared, digest_size=8).digest(), group.compared
        seconds = abs(after.time - before.time) if before.time and after.time else 0.0
        pair = Pair(after.place, before.blocks, after.blocks, continues, seconds)
        sample = self._samples[group.number]
        heappush(sample, _Kept(lot, before.memory + after.memory, pair))
        self._size += before.memory + after.memory
        if len(sample) > SAMPLED_PAIRS:
            self._size -= heappop(sample).size
        while self._size > MAX_PAIRED:
            self._size -= heappop(max(self._samples.values(), key=len)).size
