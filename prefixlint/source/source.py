"""The text of one Python file or notebook, and the way from an offset in it to a Site."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from importlib.util import decode_source
from itertools import accumulate

from prefixlint.model.site import Site


class Refused(Exception):
    """Code that cannot be analysed, with the reason that the user sees and where in the text it lies."""

    def __init__(self, reason: str, offset: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.offset = offset


class Source:
    """Python code whose lines all end in `\\n`. A notebook is its code cells, one after another."""

    def __init__(
        self, path: str, text: str, cells: tuple[tuple[int, int], ...] = (), written: str | None = None
    ) -> None:
        self.path = path
        self.text = text
        self._cells = cells
        """For each code cell, the number of lines before it and its own number."""
        self._written = text if written is None else written
        """The same lines as the user wrote them, with a notebook's magics."""

    @property
    def notebook_layout(self) -> object:
        """A notebook's cells and original text, for its digest. Empty for a Python file."""
        return self._cells and (self._cells, self._written)

    @cached_property
    def line_starts(self) -> Sequence[int]:
        return array("I", accumulate([len(line) + 1 for line in self.text.split("\n")], initial=0))

    def site(self, start: int, end: int) -> Site:
        starts = self.line_starts
        line = bisect_right(starts, start)
        end_line = line if end < starts[line] else bisect_right(starts, end, line)
        column, end_column = start - starts[line - 1] + 1, end - starts[end_line - 1] + 1
        if not self._cells:
            return Site(self.path, line, column, end_line, end_column)
        before, cell = self._cells[bisect_right(self._cells, (line,)) - 1]
        return Site(self.path, line - before, column, end_line - before, end_column, cell)

    def offset(self, line: int, column: int, cell: int = 0) -> int:
        """The inverse of `site`. A place outside the text gives its nearest end."""
        index = max(self._lines_before(cell) + line - 1, 0)
        starts = self.line_starts
        return min(starts[min(index, len(starts) - 1)] + max(column - 1, 0), len(self.text))

    def lines(self, site: Site) -> list[str]:
        before = self._lines_before(site.cell)
        return _lines_of(self._written)[before + site.line - 1 : before + site.end_line]

    def explain(self, refusal: Refused) -> str:
        """The reason for a refusal, with its line and any cell."""
        if refusal.offset is None:
            return refusal.reason
        offset = min(refusal.offset, max(len(self.text) - 1, 0))
        site = self.site(offset, offset)
        return f"{refusal.reason} ({f'cell {site.cell}, ' if site.cell else ''}line {site.line})"

    def _lines_before(self, cell: int) -> int:
        return next((before for before, number in self._cells if number == cell), 0) if cell else 0


@lru_cache(maxsize=16)
def _lines_of(text: str) -> list[str]:
    return text.split("\n")


def python_source(path: str, data: bytes) -> Source:
    """Decode a file as Python does: by its byte-order mark or coding line, and otherwise as UTF-8."""
    if b"\0" in data:
        raise Refused("a binary or UTF-16 file, which Python cannot run")
    try:
        text = decode_source(data)
        # Some codecs can produce lone surrogates, which no parser takes.
        text.encode()
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise Refused(f"cannot be decoded: {error}") from error
    return Source(path, text)
