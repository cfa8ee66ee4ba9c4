"""Grouping request bodies by prompt, and comparing each with the request whose cache entry it could read.

That is the previous turn of its conversation, or else a recent request with the same tools and system text,
or else the prompt's last request. So conversations that interleave in a log are not mistaken for breaks.
"""

from collections import deque
from collections.abc import Hashable, Iterable
from itertools import compress, count
from operator import itemgetter, ne

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.model.usage import Block, Difference, DifferenceKind, LogLine
from prefixlint.usage.differences import classify, head_length, shared_end, shared_start
from prefixlint.usage.lengths import Lengths

# Applications have tens of prompts. Beyond this many, requests that fit none are counted and not compared.
MAX_PROMPTS = 2_000
# A new opening is tried against this many of a model's prompts, the most recently used first.
MAX_CANDIDATES = 64
# Recent requests are remembered up to this many characters.
MAX_REMEMBERED = 24_000_000
# Fixed text behind the newest input is worth a report from about 250 tokens.
MIN_STRANDED = 1_000

# Two openings are one prompt if half of these stretches of the first are in the second,
_PROBES = 16
_PROBE_LENGTH = 24
# unless that is so much longer that it holds them by chance,
_LONGEST_RATIO = 4
# or if they start or end with the same few sentences.
_EDGE_LENGTH = 200
# An earlier request with the same opening is taken to be in the cache for this long.
_WARM_SECONDS = 3_600
_EXCERPT_REACH = 30
# What a block and a request take in memory beside their text, in characters.
_BLOCK_OVERHEAD = 130
_REQUEST_OVERHEAD = 1_200


class Tracked(Struct, eq=False):
    blocks: tuple[Block, ...]
    head: int
    size: int
    time: float
    place: LogLine
    keys: list[Hashable]

    @property
    def memory(self) -> int:
        return self.size + _BLOCK_OVERHEAD * len(self.blocks) + _REQUEST_OVERHEAD


class PromptGroup:
    def __init__(self, number: int, opening: str, place: LogLine) -> None:
        self.number = number
        self.place = place
        self.requests = 0
        self.compared = 0
        self.continued = 0
        """Requests that carry on a conversation."""
        self.characters = 0
        self.history_characters = 0
        self.shared = Lengths()
        """For each compared request, the opening that the earlier one had too."""
        self.repeated = Lengths()
        """Likewise all the text that it had too, before or behind a difference."""
        self.differences: dict[tuple[DifferenceKind, str, int | None], Difference] = {}
        self.counts: dict[tuple[DifferenceKind, str, int | None], int] = {}
        length = max(min(_PROBE_LENGTH, len(opening) // 8), 1)
        starts = (i * (len(opening) - length) // (_PROBES - 1) for i in range(_PROBES))
        self._probes = [opening[start : start + length] for start in starts]
        self._edges = (opening[:_EDGE_LENGTH], opening[-_EDGE_LENGTH:])
        self._length = len(opening)

    def likeness(self, opening: str) -> int:
        """From 0, for another prompt, to one more than the number of probes."""
        if not opening or not self._length:
            return int(len(opening) == self._length)
        if len(opening) < _LONGEST_RATIO * self._length + _EDGE_LENGTH:
            # A search from where the last probe was found is short when the texts are alike.
            found = position = 0
            for probe in self._probes:
                if (at := opening.find(probe, position)) >= 0:
                    position = at
                found += at >= 0 or probe in opening
            if found * 2 >= _PROBES:
                return found + 1
        return int(opening.startswith(self._edges[0]) or opening.endswith(self._edges[1]))

    def count_history(self, turn: Tracked) -> None:
        self.history_characters += _characters(turn.blocks[turn.head : -1])

    def ranked_differences(self) -> tuple[Difference, ...]:
        counted = (replace(first, count=self.counts[key]) for key, first in self.differences.items())
        return tuple(sorted(counted, key=lambda each: (-each.count, each.block, each.offset, each.kind)))


class PromptTracker:
    def __init__(self) -> None:
        self.groups: list[PromptGroup] = []
        self.ungrouped = 0
        self._candidates: dict[str, list[PromptGroup]] = {}
        self._by_opening: dict[int, PromptGroup] = {}
        self._index: dict[Hashable, Tracked] = {}
        self._recent: deque[Tracked] = deque()
        self._remembered = 0

    def add(
        self, model: str, blocks: tuple[Block, ...], task: str, time: float, place: LogLine
    ) -> int | None:
        """The number of the request's prompt."""
        head = head_length(blocks)
        group = self.group_of(model, blocks, head, place)
        if group is None:
            self.ungrouped += 1
            return None
        request = Tracked(blocks, head, _characters(blocks), time, place, [])
        group.requests += 1
        group.characters += request.size
        previous, continues = self._link(request, group.number, task)
        if previous is not None:
            group.compared += 1
            group.continued += continues
            # Many exports put the newest request first.
            if 0 < time < previous.time:
                self.compare(group, request, previous, continues)
            else:
                self.compare(group, previous, request, continues)
        self._remember(request)
        return group.number

    def group_of(
        self, model: str, blocks: tuple[Block, ...], head: int, place: LogLine
    ) -> PromptGroup | None:
        opening = _opening(blocks, head)
        key = hash((model, opening))
        if group := self._by_opening.get(key):
            return group
        candidates = self._candidates.setdefault(model, [])
        best = 0
        for candidate in candidates:
            if (likeness := candidate.likeness(opening)) > best:
                group, best = candidate, likeness
                if likeness >= _PROBES - 1:
                    break
        if group is not None:
            candidates.remove(group)
        elif len(self.groups) < MAX_PROMPTS:
            group = self._by_opening[key] = PromptGroup(len(self.groups), opening, place)
            self.groups.append(group)
        else:
            # Or each later request would be tried against prompts that were seen only once.
            candidates[:] = [candidate for candidate in candidates if candidate.requests > 1]
            return None
        candidates[:] = [group, *candidates[: MAX_CANDIDATES - 1]]
        return group

    def _link(self, request: Tracked, prompt: int, task: str) -> tuple[Tracked | None, bool]:
        """The request to compare with, and whether this one is the next turn of its conversation."""
        find = self._index.get
        turns = request.blocks[request.head :]
        same_head = (prompt, "head", hash(request.blocks[: request.head]))
        # A request is known by how it ends, and a later turn repeats that somewhere before its own end.
        endings = ((prompt, task, turns[max(end - 2, 0) : end]) for end in range(len(turns), 0, -1))
        request.keys = [prompt, same_head, next(endings, prompt)]
        previous = next(filter(None, map(find, endings)), None)
        if len(turns) > 1:
            # A narrow window keeps only the last message of the turn before.
            request.keys.append((prompt, task, turns[-1]))
            previous = previous or find((prompt, task, turns[0]))
        if task:
            request.keys.append((prompt, task))
            in_task = find((prompt, task))
            if previous is None and in_task is not None:
                replies = [[b for b in each.blocks if b.part == "assistant"] for each in (in_task, request)]
                return in_task, replies[0] != replies[1]
        if previous is not None:
            return previous, True
        alike = find(same_head)
        return alike if alike and abs(request.time - alike.time) <= _WARM_SECONDS else find(prompt), False

    def compare(self, group: PromptGroup, before: Tracked, after: Tracked, continues: bool) -> None:
        index = next(compress(count(), map(ne, before.blocks, after.blocks)), None)
        if continues:
            group.count_history(after)
        gap = abs(after.time - before.time) if before.time and after.time else 0.0
        if index is None:
            group.shared.add(min(before.size, after.size), gap)
            group.repeated.add(min(before.size, after.size), gap)
            return
        old, new = before.blocks[index], after.blocks[index]
        start = shared_start(old.text, new.text) if old.part == new.part else 0
        end = shared_end(old.text, new.text, start)
        known = set(before.blocks[index:])
        behind = _characters(filter(known.__contains__, after.blocks[index + 1 :]))
        behind += len(new.text) - start if new in known else end
        shared = _characters(after.blocks[:index]) + start
        group.shared.add(shared, gap)
        group.repeated.add(shared + behind, gap)
        in_head = index < max(before.head, after.head)
        if not (in_head or continues or behind >= MIN_STRANDED):
            return  # A new question, which is where requests are meant to differ.
        kind = classify(before.blocks, after.blocks, index, start, end)
        if kind == "edited-message" and not continues:
            kind = "text"
        if kind in ("dropped-message", "inserted-message", "tool-order"):
            start = 0
        part = "tools" if old.part == "tools" else new.part
        key = (kind, part, index if in_head and part != "tools" else None)
        group.counts[key] = group.counts.get(key, 0) + 1
        if key not in group.differences:
            around = slice(max(start - _EXCERPT_REACH, 0), start + _EXCERPT_REACH)
            group.differences[key] = Difference(
                *(kind, part, index, start, 1, after.place, before.place),
                excerpts=(old.text[around], new.text[around]),
            )

    def _remember(self, request: Tracked) -> None:
        for key in request.keys:
            # Popped first, or the dict would keep the old key, and with it the old request's text.
            self._index.pop(key, None)
            self._index[key] = request
        self._recent.append(request)
        self._remembered += request.memory
        while self._remembered > MAX_REMEMBERED and len(self._recent) > 1:
            oldest = self._recent.popleft()
            self._remembered -= oldest.memory
            for key in oldest.keys:
                if self._index.get(key) is oldest:
                    del self._index[key]


def _characters(blocks: Iterable[Block]) -> int:
    return sum(map(len, map(itemgetter(1), blocks)))


def _opening(blocks: tuple[Block, ...], head: int) -> str:
    """What tells prompts apart: the system text, or else the tools, or else a long first message."""
    system = [block.text for block in blocks[:head] if block.part == "system"]
    if head:
        return "".join(system or sorted(block.text for block in blocks[:head]))
    return blocks[0].text if len(blocks[0].text) >= MIN_STRANDED else ""
