"""Grouping a log's bodies by the rebuilt requests that sent them, with a fair sample of what was compared.

Likeness alone would take prompts that share a long text for one, and their openings for differences.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from hashlib import blake2b
from heapq import heappop, heappush
from typing import NamedTuple

from prefixlint.model.usage import Block, LoggedRequest, LogLine
from prefixlint.usage.bodies.blocks import Body
from prefixlint.usage.bodies.prompt_groups import PromptGroup, SeenRequest
from prefixlint.usage.bodies.stacks import Stack
from prefixlint.usage.bodies.tracker import PromptTracker
from prefixlint.usage.matching.senders import Senders
from prefixlint.usage.options import UsageOptions

SAMPLED_PAIRS = 100
"""For each prompt. A share that is measured on as many is within ten points, 19 times in 20."""
MAX_PAIRED = 64_000_000
"""Characters in the samples of all prompts. Beyond it the largest sample shrinks."""


class Pair(NamedTuple):
    """A request, and the earlier one whose cache entry it could have read."""

    place: LogLine
    before: Body
    after: Body
    continues: bool
    """They are turns of one conversation."""
    times: tuple[float, float]
    """Zero where the log has none."""
    is_recorded: bool
    """The bodies are as they were sent. Other loggers may leave out markers and settings."""
    is_canned: bool
    """No model answered."""

    @property
    def seconds(self) -> float:
        return abs(self.times[1] - self.times[0]) if all(self.times) else 0.0


class _Kept(NamedTuple):
    lot: tuple[float, int]
    size: int
    pair: Pair


class PairTracker(PromptTracker):
    def __init__(
        self, options: UsageOptions, identify: Callable[[str, Sequence[Block], Stack], Senders]
    ) -> None:
        super().__init__(options)
        self.senders: dict[int, Senders] = {}
        """By the number of the group."""
        self._identify = identify
        self._named: dict[tuple[str, Senders], PromptGroup] = {}
        self._samples: dict[int, list[_Kept]] = defaultdict(list)
        self._size = 0

    def pairs(self, number: int) -> list[Pair]:
        return sorted((kept.pair for kept in self._samples[number]), key=lambda pair: pair.place)

    def group_of(
        self, logged: LoggedRequest, blocks: tuple[Block, ...], head: int, stack: Stack
    ) -> PromptGroup:
        key = logged.model, self._identify(logged.model, blocks, stack)
        if key not in self._named:
            self._named[key] = PromptGroup(len(self.groups), "", logged.place, stack)
            self.senders[len(self.groups)] = key[1]
            self.groups.append(self._named[key])
        return self._named[key]

    def compare(
        self,
        group: PromptGroup,
        before: SeenRequest,
        after: SeenRequest,
        continues: bool,
        logged: LoggedRequest,
    ) -> None:
        if not self.senders[group.number].requests:
            return
        # Lots drawn by a hash are repeatable and, unlike every nth pair, cannot keep step with the traffic.
        draw = int.from_bytes(blake2b(b"%d" % group.compared, digest_size=4).digest()) / 2**32
        lot = draw ** (1 / max(before.weight, after.weight)), group.compared
        times = before.time, after.time
        pair = Pair(after.place, before.body, after.body, continues, times, bool(group.stack), logged.canned)
        sample = self._samples[group.number]
        heappush(sample, _Kept(lot, before.memory + after.memory, pair))
        self._size += before.memory + after.memory
        if len(sample) > SAMPLED_PAIRS:
            self._size -= heappop(sample).size
        while self._size > MAX_PAIRED:
            self._size -= heappop(max(self._samples.values(), key=len)).size
