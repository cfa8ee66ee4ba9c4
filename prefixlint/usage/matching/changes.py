"""Every place where two logged bodies differ, as a piece of the request that they were sent by.

A PieceChange holds positions, kinds and counts, and never the text of a log.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from prefixlint.model.request import JSON_PARTS
from prefixlint.model.usage import RULES_OF, Block, DifferenceKind
from prefixlint.usage.bodies.differences import (
    classify,
    differing_runs,
    first_differing,
    head_length,
    shared_end,
    shared_start,
)
from prefixlint.usage.matching.alignment import Alignment, Line, RequestPattern, Spot, Zone, is_open
from prefixlint.usage.matching.pairs import Pair

KEPT_HISTORY = 0.75
"""A history that is cut to less than this share was compacted in one large step, which is the advice."""

_NEAR = 80
"""Characters of a value that may be the same by chance, as the date ahead of a time is."""

_ORDERS = ("key-order", "item-order", "tool-order")
_WORD = re.compile(r"\w+")
# A request is compared with the one before it and the one after, and a few heads recur.
_REMEMBERED_BODIES = 8

Cause = Literal["value", "condition", "replaced", "added"]
"""A piece that is not spelt out; the choice of an arm; source text that is not sent; text that it lacks."""


class PieceChange(NamedTuple):
    piece: int
    offset: int
    """Into a text piece. Otherwise 0."""
    kind: DifferenceKind
    source: Cause
    beside: tuple[int, ...] = ()
    """Other pieces of the same stretch, which may have changed too."""
    spot: Spot = Spot(-1, 0, 0)
    """What differs, in the newer body. A change of the history has none."""
    is_pinned: bool = False
    """Text of the source was found right beside it."""


class Stretch(NamedTuple):
    """What two bodies have between the same two pins."""

    first: Line | None
    last: Line | None
    old: slice
    new: slice


class Comparer:
    def __init__(self, pattern: RequestPattern) -> None:
        self._pattern, self._pieces = pattern, pattern.pieces
        self.aligned = lru_cache(_REMEMBERED_BODIES)(pattern.over)

    def changes(self, pair: Pair) -> Iterator[PieceChange]:
        old, new = self.aligned(pair.before.blocks), self.aligned(pair.after.blocks)
        for zone in self._pattern.zones:
            if zone == "tools" and (kind := _tool_list_change(pair)):
                start = shared_start(old.zones[zone].text, new.zones[zone].text)
                yield self._of_tool_list(kind, old, new)._replace(spot=new.zones[zone].spot(start, start))
            elif old.zones[zone].text != new.zones[zone].text:
                yield from self._in_zone(zone, old, new)
        if pair.continues and (kind := _history_change(pair)):
            histories = [index for index in sorted(new.sent) if self._pieces[index].kind == "history"]
            if histories:
                yield PieceChange(self._with_rule(histories, kind) or histories[0], 0, kind, "value")

    def covered(self, pair: Pair) -> Iterator[int]:
        """The pieces that the newer body has a place for. A logger may leave a part out."""
        new = self.aligned(pair.after.blocks)
        for zone, indices in self._pattern.zones.items():
            yield from new.sent.intersection(indices) if new.zones[zone].text else ()
        if pair.continues:
            yield from (index for index in new.sent if self._pieces[index].kind == "history")

    def _in_zone(self, zone: Zone, old: Alignment, new: Alignment) -> Iterator[PieceChange]:
        old_text, new_text = old.zones[zone].text, new.zones[zone].text
        differing = [each for each in _stretches(zone, old, new) if old_text[each.old] != new_text[each.new]]
        while differing:
            length = _reordered_run(differing, old_text, new_text)
            first, last, differing = differing[0], differing[length - 1], differing[length:]
            stretch = Stretch(
                first.first,
                last.last,
                slice(first.old.start, last.old.stop),
                slice(first.new.start, last.new.stop),
            )
            yield from self._in_stretch(zone, stretch, (old, new), may_split=length == 1)

    def _in_stretch(
        self, zone: Zone, stretch: Stretch, both: tuple[Alignment, Alignment], *, may_split: bool
    ) -> Iterator[PieceChange]:
        old, new = (each.zones[zone] for each in both)
        before, after = old.text[stretch.old], new.text[stretch.new]

        def kind_of(was: slice, now: slice) -> DifferenceKind:
            # The text around a value helps to tell what it is: `id: `, or the rest of a date.
            ahead, behind = (
                new.text[: stretch.new.start + now.start],
                new.text[stretch.new.start + now.stop :],
            )
            blocks = [[Block("system", ahead + text + behind)] for text in (before[was], after[now])]
            return classify(blocks[0], blocks[1], 0, len(ahead), len(behind))

        runs = differing_runs(before, after, 0)
        # Text that the source does not show may hold several values, with fixed text between them.
        is_unseen = any(self._pieces[i].kind in ("unknown", "fixed") for i in self._between(zone, stretch))
        if runs and may_split and is_unseen and kind_of(*runs[0]) not in _ORDERS:
            runs = differing_runs(before, after)
        for was, now in runs:
            change = self._blame(zone, stretch, kind_of(was, now), both, after[: now.start])
            is_pinned = (stretch.first and now.start < _NEAR) or (
                stretch.last and len(after) - now.stop < _NEAR
            )
            spot = new.spot(stretch.new.start + now.start, stretch.new.start + now.stop)
            yield change._replace(spot=spot, is_pinned=bool(is_pinned))

    def _between(self, zone: Zone, stretch: Stretch) -> list[int]:
        """The pieces of a stretch, and those that hold its pins."""
        low = stretch.first.piece if stretch.first else 0
        high = stretch.last.piece if stretch.last else len(self._pieces)
        return [index for index in self._pattern.zones[zone] if low <= index <= high]

    def _blame(
        self, zone: Zone, stretch: Stretch, kind: DifferenceKind, both: tuple[Alignment, Alignment], same: str
    ) -> PieceChange:
        """The piece likeliest to have made a difference. `same` is the stretch's text ahead of that."""
        old, new = both
        pieces, between = self._pieces, self._between(zone, stretch)
        opened = [
            index for index in between if index in old.sent and index in new.sent and is_open(pieces[index])
        ]
        culprit = self._with_rule(opened, kind)
        if culprit is None and kind in _ORDERS and between:
            # The members of a set stand behind its hole, as text.
            ahead = [i for i in reversed(self._pattern.zones[zone]) if i <= between[-1]]
            culprit = self._with_rule([i for i in ahead if pieces[i].block == pieces[ahead[0]].block], kind)
        switched = [index for index in between if (index in old.sent) != (index in new.sent)]
        if culprit is None and switched:
            return self._of_condition(switched[0], "text", between)
        # Text that several arms share can rule out the one that was taken.
        opened = opened or [index for index in between if is_open(pieces[index])]
        if culprit is None and opened:
            culprit = min(opened, key=lambda index: (-self._label_end(index, same), self._blame_rank(index)))
        if culprit is not None:
            return PieceChange(
                culprit, 0, kind, "value", tuple(index for index in opened if index != culprit)
            )
        if optional := [
            index for index in between if pieces[index].path and not self._is_pin(index, stretch)
        ]:
            return self._of_condition(optional[0], kind, between)
        return self._in_text(zone, stretch, kind, new)

    @staticmethod
    def _is_pin(index: int, stretch: Stretch) -> bool:
        return any(pin and pin.piece == index for pin in (stretch.first, stretch.last))

    def _label_end(self, index: int, same: str) -> int:
        """Where the label ahead of a piece in a loop last ends in `same`, or 0. The latest is blamed."""
        label = self._pieces[index - 1]
        words = label.text.strip() if index and label.kind == "text" and label.repeated else ""
        at = same.rfind(words) if words and self._pieces[index].kind != "text" else -1
        return at + len(words) if at >= 0 else 0

    def _blame_rank(self, index: int) -> int:
        """A rank among the pieces of one stretch. The lowest is the likeliest to have changed."""
        piece = self._pieces[index]
        if piece.hole and piece.hole.lifetime.ends_prefix:
            return 2 if piece.hole.rule == "clock-in-prefix" else 0
        return 1 if piece.kind == "unknown" else 3 if piece.kind != "text" else 4

    def _with_rule(self, indices: Sequence[int], kind: DifferenceKind) -> int | None:
        holes = [(index, hole.rule) for index in indices if (hole := self._pieces[index].hole)]
        return next((index for rule in RULES_OF.get(kind, ()) for index, own in holes if own == rule), None)

    def _of_condition(self, optional: int, kind: DifferenceKind, among: Sequence[int]) -> PieceChange:
        """A change at the condition that chooses a piece or, if that is not shown, at the piece."""
        forks = {str(fork) for fork, _ in self._pieces[optional].path}
        tests = [
            i
            for i in among
            if i < optional and self._pieces[i].kind == "fork" and self._pieces[i].text in forks
        ]
        return PieceChange(tests[-1] if tests else optional, 0, kind, "condition")

    def _in_text(self, zone: Zone, stretch: Stretch, kind: DifferenceKind, new: Alignment) -> PieceChange:
        """A change where the source has only fixed text: a line was replaced, or text was added."""
        sent = set(new.zones[zone].text[stretch.new].split())
        between = self._between(zone, stretch)
        for line in (line for index in between for line in self._pattern.lines[index]):
            is_inside = (not stretch.first or stretch.first < line) and (
                not stretch.last or line < stretch.last
            )
            if is_inside and zone not in JSON_PARTS and not sent.issuperset(line.text.split()):
                return PieceChange(line.piece, line.offset, kind, "replaced")
        pin = stretch.first or stretch.last
        return PieceChange(pin.piece if pin else between[0], pin.offset if pin else 0, kind, "added")

    def _of_tool_list(self, kind: DifferenceKind, old: Alignment, new: Alignment) -> PieceChange:
        indices = self._pattern.zones["tools"]
        opened = [index for index in indices if is_open(self._pieces[index])]
        if (culprit := self._with_rule(opened, kind)) is not None:
            return PieceChange(
                culprit, 0, kind, "value", tuple(index for index in opened if index != culprit)
            )
        if switched := [index for index in indices if (index in old.sent) != (index in new.sent)]:
            return self._of_condition(switched[0], kind, indices)
        # A value inside a tool's description does not choose or order the tools.
        blocks = Counter(self._pieces[index].block for index in indices if self._pattern.lines[index])
        whole = [index for index in opened if self._pieces[index].block not in blocks]
        return PieceChange((whole or indices)[0], 0, kind, "value")


def _stretches(zone: Zone, old: Alignment, new: Alignment) -> Iterator[Stretch]:
    before, after = old.zones[zone], new.zones[zone]
    first, old_start, new_start = None, 0, 0
    for pin in sorted(before.pins.keys() & after.pins.keys()):
        yield Stretch(first, pin, slice(old_start, before.pins[pin]), slice(new_start, after.pins[pin]))
        first, old_start, new_start = pin, before.pins[pin] + len(pin.text), after.pins[pin] + len(pin.text)
    yield Stretch(first, None, slice(old_start, len(before.text)), slice(new_start, len(after.text)))


def _reordered_run(differing: Sequence[Stretch], old: str, new: str) -> int:
    """How many stretches make the first difference. Items that change places do so across pins."""
    balance: Counter[str] = Counter()
    for length, stretch in enumerate(differing, 1):
        balance.update(_WORD.findall(old[stretch.old]))
        balance.subtract(_WORD.findall(new[stretch.new]))
        if not any(balance.values()):
            return length
    return 1


def _first_difference(before: Sequence[Block], after: Sequence[Block]) -> tuple[int, DifferenceKind] | None:
    index = first_differing(before, after)
    if index is None:
        return None
    start = shared_start(before[index].text, after[index].text)
    return index, classify(
        before, after, index, start, shared_end(before[index].text, after[index].text, start)
    )


def _tool_list_change(pair: Pair) -> DifferenceKind | None:
    """A change in which tools are sent, or in their order, and not inside one of them."""
    old, new = (
        [block for block in blocks if block.part == "tools"]
        for blocks in (pair.before.blocks, pair.after.blocks)
    )
    if old != new and sorted(old) == sorted(new):
        return "tool-order"
    return "tools" if Counter(map(_tool_name, old)) != Counter(map(_tool_name, new)) else None


def _tool_name(tool: Block) -> str:
    match = re.search(r'"name":\s*"[^"]*"', tool.text)
    return match[0] if match else ""


def _history_change(pair: Pair) -> DifferenceKind | None:
    old, new = (blocks[head_length(blocks) :] for blocks in (pair.before.blocks, pair.after.blocks))
    found = _first_difference(old, new)
    if found is None or len(new) < len(old) * KEPT_HISTORY:
        return None
    index, kind = found
    if kind == "dropped-message":
        return kind
    # What was added to the newest message for one turn, as the advice is, is not kept in the history.
    if not any(block.part == "assistant" for block in old[index:]):
        return None
    return kind if kind == "inserted-message" else "edited-message"
