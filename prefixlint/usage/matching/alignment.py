"""Laying the text of a rebuilt request over a logged body.

Each line of text that is found pins the two together. What lies between two pins in the body belongs to the
pieces that lie between them in the request. Nothing has to be found, so a body may have more or less than
the source says.
"""

import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from prefixlint.model.request import JSON_PARTS, SHARED_PARTS, ForkPath, Piece, Request
from prefixlint.model.usage import Block
from prefixlint.usage.bodies.differences import head_length

Zone = Literal["tools", "schema", "system", "opening", "closing"]
"""`opening` is the messages ahead of the history, or all where there is none. `closing` is the rest."""

_Arms = set[tuple[int, int]]

DISTINCTIVE = 12
"""Characters. A shorter line can be part of any value, so it is no evidence unless it has just one place."""

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
# Only the strings of JSON are the same in every serialisation.
_JSON_STRING = re.compile(r"\w(?:[^\n\"]*[^\s\"])?")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


class Line(NamedTuple):
    """A line of a piece's text. Lines sort in the order of the request."""

    piece: int
    offset: int
    text: str


class Overlay(NamedTuple):
    """The text of one zone of a body, and where the request's lines were found in it."""

    text: str
    pins: dict[Line, int]
    """Where each line that was found starts."""
    starts: dict[int, int]
    """Where each block of the body starts, by its index."""

    def spot(self, start: int, end: int) -> "Spot":
        """A stretch of the text, as far as it lies in the block in which it starts."""
        block, offset = max(((b, at) for b, at in self.starts.items() if at <= start), default=(-1, 0))
        return Spot(block, start - offset, end - offset)


class Spot(NamedTuple):
    """Characters of one block of a body. `end` may lie beyond the block's."""

    block: int
    start: int
    end: int


class Alignment(NamedTuple):
    zones: dict[Zone, Overlay]
    sent: frozenset[int]
    """The pieces on the arms that the body does not rule out."""
    texts: list[str]
    """Of each block, with the escapes of JSON undone."""


def is_open(piece: Piece) -> bool:
    """Whether a piece stands for text that the source does not spell out."""
    return piece.kind not in ("text", "breakpoint", "fork") or piece.repeated


def unescaped(json: str) -> str:
    return _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else _CONTROLS.get(m[2], m[2]), json)


class RequestPattern:
    """A request, ready to be laid over bodies."""

    def __init__(self, request: Request) -> None:
        self.pieces = request.pieces
        self._forks = request.forks
        self.lines: list[list[Line]] = []
        """Of each piece, those that have one place in a body."""
        self._arm_lines: dict[str, tuple[_Arms, _Arms]] = defaultdict(lambda: (set(), set()))
        """The arms that a line speaks for if it is there, and against if it is not. Each counts it once."""
        for index, piece in enumerate(self.pieces):
            lines = list(_lines(index, piece))
            self.lines.append([] if piece.repeated else lines)
            for line in lines:
                if piece.path and len(line.text) >= DISTINCTIVE:
                    self._arm_lines[line.text][0].update(piece.path)
                    # A loop may have run no times.
                    self._arm_lines[line.text][1].update(() if piece.repeated else piece.path[-1:])
        self.zones: dict[Zone, list[int]] = defaultdict(list)
        history = [index for index, piece in enumerate(self.pieces) if piece.part == "history"]
        messages: dict[ForkPath, Piece] = {}
        for index, piece in enumerate(self.pieces):
            if piece.part not in SHARED_PARTS and piece.kind not in ("fork", "breakpoint"):
                messages.setdefault(piece.path, piece)
            # Each arm of a fork may have a system text and messages of its own.
            in_head = not any(map(piece.meets, messages.values()))
            if piece.kind == "breakpoint":
                continue
            if piece.part == "tools" or piece.part == "schema" or (piece.part == "system" and in_head):
                self.zones[piece.part].append(index)
            elif not history or index < history[0]:
                self.zones["opening"].append(index)
            elif index > history[-1]:
                self.zones["closing"].append(index)

    def over(self, blocks: Sequence[Block]) -> Alignment:
        head = head_length(blocks)
        texts = [unescaped(block.text) if block.part in JSON_PARTS else block.text for block in blocks]
        sent = self._sent("\n".join(texts))
        zones = {}
        for zone, indices in self.zones.items():
            own = [index for index in indices if index in sent]
            count = len({self.pieces[index].block for index in own if self.pieces[index].kind != "fork"})
            chosen: Sequence[int]
            if zone == "opening":
                chosen = range(head, min(head + count, len(blocks)))
            elif zone == "closing":
                chosen = range(max(len(blocks) - count, head), len(blocks))
            else:
                chosen = [index for index in range(head) if blocks[index].part == zone]
            text = "\n".join(texts[index] for index in chosen)
            starts = accumulate((len(texts[index]) + 1 for index in chosen), initial=0)
            pins = self._pinned([line for i in own for line in self.lines[i]], text)
            zones[zone] = Overlay(text, pins, dict(zip(chosen, starts, strict=False)))
        return Alignment(zones, sent, texts)

    def _sent(self, body: str) -> frozenset[int]:
        """The pieces that the body was made from: at each fork, the arms whose text it matches best."""
        scores: Counter[tuple[int, int]] = Counter()
        for text, (arms, innermost) in self._arm_lines.items():
            is_there = text in body
            for arm in arms if is_there else innermost:
                scores[arm] += len(text) if is_there else -len(text)
        best = [max(scores[fork, arm] for arm in range(arms)) for fork, arms in enumerate(self._forks)]
        return frozenset(
            index
            for index, piece in enumerate(self.pieces)
            if all(scores[step] == best[step[0]] for step in piece.path)
        )

    def _pinned(self, lines: list[Line], text: str) -> dict[Line, int]:
        """Where each line that is found starts in `text`. The lines keep their order."""
        pins: dict[Line, int] = {}
        order: list[Line] = []

        def room(line: Line) -> tuple[int, int]:
            at = bisect_left(order, line)
            low = pins[order[at - 1]] + len(order[at - 1].text) if at else 0
            return low, pins[order[at]] if at < len(order) else len(text)

        def pin(line: Line, start: int) -> None:
            pins[line] = start
            insort(order, line)

        # Long lines that have one place go first, and leave little room for the others to be wrong in.
        for line in sorted(lines, key=lambda line: -len(line.text)):
            low, high = room(line)
            start = text.find(line.text, low, high)
            if start >= 0 and text.find(line.text, start + 1, high) < 0:
                pin(line, start)
        # Of the others, a short one is trusted only right behind the last pin.
        for line in lines:
            low, high = room(line)
            start = -1 if line in pins else text.find(line.text, low, high)
            if start >= 0 and (
                len(line.text) >= DISTINCTIVE or (line.text.strip() and not text[low:start].strip())
            ):
                pin(line, start)
        return pins


def _lines(index: int, piece: Piece) -> Iterator[Line]:
    if piece.kind != "text":
        return
    if piece.part in JSON_PARTS:
        yield from (Line(index, m.start(), m[0]) for m in _JSON_STRING.finditer(unescaped(piece.text)))
    elif piece.text.isspace():
        yield Line(index, 0, piece.text)
    else:
        yield from (Line(index, match.start(), match[0]) for match in _LINE.finditer(piece.text))
