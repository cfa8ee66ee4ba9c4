"""The requests of one prompt in a log, and what comparing them has shown."""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import inf
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.model.caching import CacheRules
from prefixlint.model.usage import Block, Difference, DifferenceKind, LogLine
from prefixlint.usage.bodies.blocks import Body, changed_settings
from prefixlint.usage.bodies.differences import (
    classify,
    first_differing,
    is_one_value_apart,
    shared_end,
    shared_start,
)
from prefixlint.usage.bodies.lengths import Lengths
from prefixlint.usage.bodies.stacks import Stack, route_of

MIN_STRANDED = 1_000
"""Characters. Fixed text behind the newest input is worth a report from about 250 tokens."""

PROBES = 16
"""Two openings are one prompt if half of this many stretches of the first are in the second."""
_PROBE_LENGTH = 24
# An opening that is this many times as long may hold them by chance.
_LONGEST_RATIO = 4
# Openings that start or end with this much equal text are one prompt too.
_EDGE_LENGTH = 200
_EXCERPT_REACH = 30
# What a block and a request take in memory beside their text, in characters.
_BLOCK_OVERHEAD = 170
_REQUEST_OVERHEAD = 1_600
# Of a long opening, this much is kept to tell whether another call sends the same prompt.
_KEPT_OPENING = 32_000


class SeenRequest(Struct, eq=False):
    body: Body
    head: int
    """The number of blocks before the conversation."""
    size: int
    time: float
    place: LogLine
    weight: float
    """The requests that it stands for, where a long log is sampled."""

    @property
    def memory(self) -> int:
        return self.size + _BLOCK_OVERHEAD * len(self.body.blocks) + _REQUEST_OVERHEAD


def characters(blocks: Iterable[Block]) -> int:
    return sum(map(len, map(itemgetter(1), blocks)))


class PromptGroup:
    """The requests of one prompt. Its sums are over a weighted sample, and `scale` gives the whole."""

    def __init__(self, number: int, opening: str, place: LogLine, stack: Stack) -> None:
        self.number, self.place, self.stack = number, place, stack
        self.routes = {route_of(stack)}
        self.requests = 0
        self.compared = 0
        self.weight = 0.0
        self.earliest, self.latest = inf, 0.0
        self.continued = 0.0
        """Requests that carry on a conversation."""
        self.characters = 0.0
        self.history_characters = 0.0
        self.shared = Lengths()
        """For each compared request, the opening that the earlier one had too."""
        self.repeated = Lengths()
        """Likewise all the text that it had too, before or behind a difference."""
        self._differences: dict[Hashable, Difference] = {}
        self._counts: Counter[Hashable] = Counter()
        length = max(min(_PROBE_LENGTH, len(opening) // 8), 1)
        starts = (i * (len(opening) - length) // (PROBES - 1) for i in range(PROBES))
        self._probes = [opening[start : start + length] for start in starts]
        self._edges = (opening[:_EDGE_LENGTH], opening[-_EDGE_LENGTH:])
        self._length = len(opening)
        self._opening = opening[:_KEPT_OPENING] if stack else ""

    @property
    def scale(self) -> float:
        return self.requests / self.weight

    def likeness(self, opening: str, stack: Stack) -> int:
        """How like this prompt's opening another is: 0 for another prompt, up to `PROBES + 1`."""
        is_same_route = route_of(stack) in self.routes
        if stack and self.stack and not is_same_route:
            # Other code sends another prompt, however much text the two share.
            return PROBES - 2 if is_one_value_apart(self._opening, opening[:_KEPT_OPENING]) else 0
        if not opening or not self._length:
            return int(len(opening) == self._length)
        if len(opening) < _LONGEST_RATIO * self._length + _EDGE_LENGTH:
            # A search from where the last probe was found is short when the texts are alike.
            found = position = 0
            for probe in self._probes:
                if (at := opening.find(probe, position)) >= 0:
                    position = at
                found += at >= 0 or probe in opening
            if found * 2 >= PROBES:
                return found + 1
        return int(opening.startswith(self._edges[0]) or opening.endswith(self._edges[1]))

    def count(self, request: SeenRequest, continues: bool) -> None:
        if request.time:
            self.earliest, self.latest = min(self.earliest, request.time), max(self.latest, request.time)
        self.weight += request.weight
        self.characters += request.size * request.weight
        self.continued += continues * request.weight

    def count_history(self, turn: SeenRequest, weight: float) -> None:
        self.history_characters += characters(turn.body.blocks[turn.head : -1]) * weight

    def compare(self, before: SeenRequest, after: SeenRequest, continues: bool, rules: CacheRules) -> None:
        olds, news = before.body.blocks, after.body.blocks
        weight = max(before.weight, after.weight)
        gap = abs(after.time - before.time) if before.time and after.time else 0.0
        index = first_differing(olds, news)
        if index is None:
            shared = repeated = min(before.size, after.size)
        else:
            old, new = olds[index], news[index]
            start = shared_start(old.text, new.text) if old.part == new.part else 0
            end = shared_end(old.text, new.text, start)
            known = set(olds[index:])
            behind = characters(filter(known.__contains__, news[index + 1 :]))
            behind += len(new.text) - start if new in known else end
            shared = characters(news[:index]) + start
            repeated = shared + behind
            # The newest message is meant to differ, even from what the history then keeps of it.
            is_old = continues and any(block.part == "assistant" for block in olds[index:])
            if index < max(before.head, after.head) or is_old or behind >= MIN_STRANDED:
                self._note_text(before, after, continues, index, (start, end))
        if continues and before.body.settings != after.body.settings:
            shared = min(shared, self._note_settings(before, after, rules))
        self.shared.add(shared, gap, weight)
        self.repeated.add(repeated, gap, weight)

    def _note_text(
        self, before: SeenRequest, after: SeenRequest, continues: bool, index: int, same: tuple[int, int]
    ) -> None:
        """Count a difference in one block. `same` is the equal characters at its start and its end."""
        old, new = before.body.blocks[index], after.body.blocks[index]
        kind: DifferenceKind = classify(before.body.blocks, after.body.blocks, index, *same)
        if kind == "edited-message" and not continues:
            kind = "text"
        start = 0 if kind in ("dropped-message", "inserted-message", "tool-order") else same[0]
        part = "tools" if old.part == "tools" else new.part
        key = (kind, part, index if index < max(before.head, after.head) and part != "tools" else None)
        self._counts[key] += 1
        if key not in self._differences:
            around = slice(max(start - _EXCERPT_REACH, 0), start + _EXCERPT_REACH)
            excerpts = old.text[around], new.text[around]
            self._differences[key] = Difference(
                kind, part, index, start, 1, after.place, before.place, excerpts
            )

    def _note_settings(self, before: SeenRequest, after: SeenRequest, rules: CacheRules) -> int:
        """Count each changed setting that resets the cache. Returns the characters that stay cached."""
        kept, resets = after.size, dict(rules.resets)
        for name, path in changed_settings(before.body, after.body).items():
            if name in resets:
                self._counts[path] += 1
                self._differences.setdefault(
                    path, Difference("setting", path, 0, 0, 1, after.place, before.place)
                )
                head = after.body.blocks[: after.head * (resets[name] != "tools")]
                kept = min(
                    kept, characters(b for b in head if resets[name] == "messages" or b.part != "system")
                )
        return kept

    def ranked_differences(self) -> tuple[Difference, ...]:
        counted = (replace(first, count=self._counts[key]) for key, first in self._differences.items())
        return tuple(sorted(counted, key=lambda each: (-each.count, each.block, each.offset, each.kind)))
