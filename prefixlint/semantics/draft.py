"""Editing text that has holes.

A Draft spells the text out as one string, with a private-use character for each part that is not known.
String operations work on that, and the result is cut back into parts that keep their sites.
"""

from __future__ import annotations

import itertools
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial

from msgspec.structs import replace

from prefixlint.interpreter import limits
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    Branch,
    Choice,
    Concat,
    Const,
    Dumped,
    Item,
    Items,
    Lazy,
    Placed,
    Repeat,
    Unknown,
    Value,
)
from prefixlint.model.site import Site

STAND_IN = "\U000f0000"

_SEARCHED_LINES = 200
"""How far from its expected line a slot is looked for. Escapes and folded lines shift it."""

_PARTS_PAST_THE_BUDGET = 1000
"""Once the budget is spent, a text of ordinary size is still edited whole."""

_EXPRESSIONS_PER_SLOT = 500
"""A slot that takes more is left to be worked out, and edited, when the prompt is written."""

Edit = tuple[int, int, Items]


class Draft:
    def __init__(self, m: Machine, value: Value, inside: Callable[[Value], Value] | None = None) -> None:
        """`inside`, if given, is applied lazily to the text within each branch and repeat."""
        self._m, self._inside = m, inside
        self._starts: list[int] = []
        self._items: list[Item] = []
        self._chunks: list[str] = []
        self._length = self._visited = 0
        self._is_cut = False
        self._lines: dict[Site, list[str]] = {}
        self._add(value, ())
        m.steps += self._visited // 4
        self.text = "".join(self._chunks)

    @cached_property
    def _breaks(self) -> list[int]:
        """The offset of each line break, after -1 for the start of the text."""
        return [-1, *(found.start() for found in re.finditer("\n", self.text))]

    def _add(self, item: Item, around: tuple[Placed, ...]) -> None:
        self._visited += 1
        if isinstance(item, Lazy) and item.result is None and any(one.among_words for one in around):
            # One slot that is slow to work out must not use up the budget before the text around it is read.
            item = self._m.attempt(_EXPRESSIONS_PER_SLOT, partial(self._m.force, item)) or item
        elif isinstance(item, Value):
            item = self._m.force(item)
        most = _PARTS_PAST_THE_BUDGET if self._m.exhausted else limits.PARTS
        if self._visited > most or self._length > limits.TEXT_LENGTH:
            if not self._is_cut:
                self._is_cut = True
                self._push(self._m.out_of_budget(self._m.site), STAND_IN)
        elif isinstance(item, Concat):
            for part in item.parts:
                self._add(part, around)
        elif isinstance(item, Placed) and item in around:
            self._push(Unknown("defined in terms of itself", item.site), STAND_IN)
        elif isinstance(item, Placed):
            self._add(item.value, (item, *around))
        elif isinstance(item, Const) and isinstance(item.value, str):
            self._push(item, item.value)
        elif not isinstance(item, Dumped) and item is not MISSING:
            item = self._descend(item)
            for outer in around:
                item = replace(outer, value=item if isinstance(item, Value) else Concat((item,)))
            self._push(item, STAND_IN)

    def _push(self, item: Item, text: str) -> None:
        self._starts.append(self._length)
        self._items.append(item)
        self._chunks.append(text)
        self._length += len(text)

    def _descend(self, item: Item) -> Item:
        inside, later = self._inside, self._m.later
        if inside is None:
            return item

        def edited(items: Items) -> Items:
            return (later(lambda: inside(Concat(items))),) if items else ()

        if isinstance(item, Lazy):
            return later(partial(inside, item))
        if isinstance(item, Branch):
            return Branch(item.fork, tuple(map(edited, item.arms)))
        if isinstance(item, Repeat):
            return replace(item, items=edited(item.items))
        if isinstance(item, Choice):
            return Branch(item.fork, tuple(edited((arm,)) for arm in item.arms))
        return item

    def between(self, start: int, end: int) -> Items:
        """The parts that make up `text[start:end]`."""
        parts: list[Item] = []
        for index in range(max(bisect_right(self._starts, start) - 1, 0), len(self._items)):
            first, item, chunk = self._starts[index], self._items[index], self._chunks[index]
            if first >= end:
                break
            low, high = max(start - first, 0), min(end - first, len(chunk))
            if high - low == len(chunk):
                parts.append(item)
            elif low < high and isinstance(item, Const):
                site = self._stretch(index, first + low, first + high)
                parts.append(Const(chunk[low:high], site, item.whole or item.site))
        return tuple(parts)

    def edited(self, edits: Iterable[Edit]) -> Concat:
        """The text with each range replaced by new parts. The edits must be in order and not overlap."""
        parts: list[Item] = []
        done = 0
        for start, end, new in edits:
            parts += (*self.between(done, start), *new)
            done = end
            self._m.steps += 1
            if len(parts) > (_PARTS_PAST_THE_BUDGET if self._m.exhausted else limits.PARTS):
                return Concat((*parts, self._m.out_of_budget(self._m.site)))
        return Concat((*parts, *self.between(done, len(self.text))))

    def converted(self, convert: Callable[[str], str]) -> Iterator[Edit]:
        """The edits that convert each stretch of known text."""
        for run in re.finditer(f"[^{STAND_IN}]+", self.text):
            yield *run.span(), (Const(convert(run[0]), self.locate(*run.span())),)

    def _line_at(self, index: int, offset: int) -> int:
        item = self._items[index]
        assert isinstance(item, Const)
        breaks = bisect_right(self._breaks, offset - 1) - bisect_right(self._breaks, self._starts[index] - 1)
        return min(item.site.line + breaks, (item.whole or item.site).end_line)

    def _stretch(self, index: int, start: int, end: int) -> Site:
        item = self._items[index]
        assert isinstance(item, Const)
        line, end_line = self._line_at(index, start), self._line_at(index, end)
        column = item.site.column if line == item.site.line else 1
        end_column = item.site.end_column if end_line == item.site.end_line else column
        return replace(item.site, line=line, column=column, end_line=end_line, end_column=end_column)

    def locate(self, start: int, end: int) -> Site:
        """The site in the source of `text[start:end]`."""
        if not self._items:
            return self._m.site
        index = max(bisect_right(self._starts, start) - 1, 0)
        item = self._items[index]
        if not isinstance(item, Const) or not item.site.path:
            return getattr(item, "site", self._m.site)
        token = self.text[start : min(end, self._starts[index] + len(self._chunks[index]))]
        if not token.strip() or "\n" in token:
            return self._stretch(index, start, start + len(token))
        whole = item.whole or item.site
        if whole not in self._lines:
            self._lines[whole] = self._m.project.source_lines(whole)
        lines, expected = self._lines[whole], self._line_at(index, start) - whole.line
        line_start = max(self._breaks[bisect_right(self._breaks, start - 1) - 1] + 1, self._starts[index])
        for distance in range(min(len(lines), _SEARCHED_LINES)):
            for row in (expected + distance, expected - distance):
                begin = whole.column - 1 if row == 0 else 0
                if 0 <= row < len(lines) and (column := lines[row].find(token, begin)) >= 0:
                    for _ in range(min(self.text.count(token, line_start, start), _SEARCHED_LINES)):
                        column = max(lines[row].find(token, column + 1), column)
                    line = whole.line + row
                    return Site(whole.path, line, column + 1, line, column + 1 + len(token), whole.cell)
        return self._stretch(index, start, start + len(token))


def rewrite(m: Machine, value: Value, edits: Callable[[Draft], Iterable[Edit]]) -> Value:
    """Apply the same edits to a text and to the text inside its branches."""
    draft = Draft(m, value, lambda inner: rewrite(m, inner, edits))
    return draft.edited(edits(draft))


def unwrapped(m: Machine, value: Value) -> Value:
    """The value without the `Placed` and one-part `Concat` wrappers around it."""
    while True:
        value = m.force(value)
        if isinstance(value, Placed):
            value = value.value
        elif isinstance(value, Concat) and len(value.parts) == 1 and isinstance(value.parts[0], Value):
            value = value.parts[0]
        else:
            return value


def seen_texts(m: Machine, value: Value) -> Iterator[str]:
    """The text outside all branches, and then the text within each."""
    pending = [value]
    for one in itertools.islice(pending, limits.PARTS):
        draft = Draft(m, one)
        yield draft.text
        for item in draft.between(0, len(draft.text)):
            inner = unwrapped(m, item) if isinstance(item, Value) else item
            inner = inner.parts[0] if isinstance(inner, Concat) and inner.parts else inner
            if isinstance(inner, Choice):
                pending += inner.arms
            elif isinstance(inner, Branch | Repeat):
                pending += map(Concat, inner.arms if isinstance(inner, Branch) else (inner.items,))
