"""Which rebuilt requests a logged body could have come from.

A request is known by a few short runs of words from each of its texts, so holes, spacing and the way that
tools are serialised make no difference. This runs for every record of a log.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from prefixlint.model.request import JSON_PARTS, Anchor, Piece, Request
from prefixlint.model.usage import Block
from prefixlint.usage.matching.alignment import is_open, unescaped

MIN_KNOWN = 24
"""Characters. Less text than this is found in other prompts by chance."""
ESSENTIAL = 100
"""Characters. A body that lacks a text as long as this is another prompt, however much else the two share."""
SLACK = 200
"""Characters that a gateway may add to a system text that the source spells out in full."""

_PROBES = 8
_PROBE_WORDS = 4
# A text is there if this share of its probes is, which leaves room for a few edited or filled lines.
_PRESENT = 0.5
# Fixed blocks and the recent turns of the conversations that interleave in a log.
_REMEMBERED_BLOCKS = 256
_WORD = re.compile(r"\w+")


class _Profile(Struct, frozen=True):
    texts: dict[int, int]
    """The length of each text, by its number."""
    certain: frozenset[int]
    """The texts outside the tools that are sent on every path. A logger may leave the tools out."""
    longest_system: int | None
    """None where the system text has a piece of unknown length."""
    has_system: bool


class Recogniser:
    def __init__(self, requests: Sequence[Request]) -> None:
        self._numbers: dict[str, int] = {}
        self._probe_counts: list[int] = []
        self._probes: dict[str, list[tuple[str, int]]] = defaultdict(list)
        """Each probe and the number of its text, under its longest word."""
        self._profiles = [self._profile(request) for request in requests]
        self._calls = {index for index, request in enumerate(requests) if request.anchor is Anchor.CALL}
        self._holders: dict[int, list[int]] = defaultdict(list)
        for index, profile in enumerate(self._profiles):
            for text in profile.texts:
                self._holders[text].append(index)
        self._found_in = lru_cache(_REMEMBERED_BLOCKS)(self._search)
        self._judged = lru_cache(_REMEMBERED_BLOCKS)(self._judge)

    def scores(self, blocks: Sequence[Block], on_stack: frozenset[int]) -> dict[int, int]:
        """The requests that the body does not rule out, with the characters of their text that it has.

        Under MIN_KNOWN, they are on the stack, or are calls that show too little to be ruled out.
        """
        found = frozenset().union(*map(self._found_in, blocks))
        system = sum(len(block.text) for block in blocks if block.part == "system")
        return self._judged(found, -(-system // SLACK), on_stack)

    def _judge(
        self, found: frozenset[tuple[str, int]], system_steps: int, on_stack: frozenset[int]
    ) -> dict[int, int]:
        counts = Counter(text for _, text in found)
        present = {text for text, count in counts.items() if count >= self._probe_counts[text] * _PRESENT}

        scores = {}
        for index in self._calls | on_stack | {index for text in present for index in self._holders[text]}:
            profile = self._profiles[index]
            missing = [profile.texts[text] for text in profile.certain - present]
            there = (
                profile.texts[t] * counts[t] // self._probe_counts[t] for t in present & profile.texts.keys()
            )
            score = sum(there) - sum(missing)
            has_room = profile.longest_system is None or (system_steps - 2) * SLACK < profile.longest_system
            is_whole = max(missing, default=0) < ESSENTIAL
            is_possible = index in self._calls and not missing and profile.has_system <= bool(system_steps)
            if is_whole and (index in on_stack or (has_room and (score >= MIN_KNOWN or is_possible))):
                scores[index] = score
        return scores

    def _search(self, block: Block) -> frozenset[tuple[str, int]]:
        words = _WORD.findall(unescaped(block.text) if block.part in JSON_PARTS else block.text)
        text = " ".join(words)
        listed = (entry for word in self._probes.keys() & words for entry in self._probes[word])
        return frozenset(entry for entry in listed if entry[0] in text)

    def _profile(self, request: Request) -> _Profile:
        texts, certain = {}, set()
        for piece in request.pieces:
            if piece.kind == "text" and (number := self._number(piece)) is not None:
                texts[number] = len(piece.text)
                if not (piece.path or piece.repeated or piece.part in JSON_PARTS):
                    certain.add(number)
        system = [piece for piece in request.pieces if piece.part == "system"]
        # Messages that are not seen can open with a system message.
        opening = system or [piece for piece in request.pieces if piece.part == "history"]
        is_whole = request.anchor >= Anchor.MESSAGES and not any(map(is_open, opening))
        longest = sum(len(piece.text) for piece in system) if is_whole else None
        return _Profile(texts, frozenset(certain), longest, any(not piece.path for piece in system))

    def _number(self, piece: Piece) -> int | None:
        text = unescaped(piece.text) if piece.part in JSON_PARTS else piece.text
        if text not in self._numbers:
            if not (probes := set(_probes_of(text))):
                return None
            number = self._numbers[text] = len(self._probe_counts)
            self._probe_counts.append(len(probes))
            for probe in probes:
                self._probes[max(probe, key=len)].append((" ".join(probe), number))
        return self._numbers[text]


def _probes_of(text: str) -> Iterator[tuple[str, ...]]:
    words = _WORD.findall(text)
    # A word at either end can run on into the value beside it.
    words = words[bool(_WORD.match(text)) : len(words) - bool(_WORD.match(text[-1:]))] or words
    last = max(len(words) - _PROBE_WORDS, 0)
    for step in range(_PROBES if words else 0):
        start = step * last // (_PROBES - 1)
        yield tuple(words[start : start + _PROBE_WORDS])
