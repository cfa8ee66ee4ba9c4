"""CSV, as programs and spreadsheets save it."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import compress, islice

from msgspec import Struct

from prefixlint.usage.fields.vocabulary import Vocabulary
from prefixlint.usage.formats import Records, Skip

# A cell can hold a request body, and a million-token prompt is a few megabytes.
MAX_CELL_CHARACTERS = 16_000_000

_DELIMITERS = ",;\t|"
_SUM_LABELS = frozenset({"total", "totals", "grand total", "subtotal", "sum", "average", "mean"})


class Header(Struct, frozen=True):
    line: int
    delimiter: str
    names: list[str]


def find_header(head: Sequence[str], vocabulary: Vocabulary) -> Header | None:
    """The first line with a column of input tokens or, failing that, one that can hold them as JSON."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    candidates = [
        Header(number, delimiter, [name.strip() for name in next(csv.reader([line], delimiter=delimiter))])
        for number, line in enumerate(head, 1)
        if "{" not in line and len(line) < MAX_CELL_CHARACTERS
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True)[:1]
    ]
    counted = (header for header in candidates if any(map(vocabulary.is_input, header.names)))
    wrapped = (
        header
        for header in candidates
        if len(list(filter(None, header.names))) > 1 and any(map(vocabulary.is_wrapper, header.names))
    )
    return next(counted, None) or next(wrapped, None)


def read_table(lines: Iterator[str], header: Header, vocabulary: Vocabulary, skip: Skip) -> Records:
    names = header.names
    counts = [i for i, name in enumerate(names) if vocabulary.is_input(name) or vocabulary.is_output(name)]
    # Spreadsheets may leave out a row's last cells when they are empty, which these never are.
    fewest = max(counts, default=0) + 1
    first = next(i for i, name in enumerate(names) if name)
    rows = _Rows(islice(lines, header.line, None), header)
    for line, cells in rows:
        if cells is None:
            skip(line, "a quote is not closed, or a cell is too long")
        elif (not cells or not cells[0].strip()) and not "".join(cells).strip():
            continue
        elif len(cells) < fewest or (len(cells) > len(names) and "".join(cells[len(names) :]).strip()):
            skip(line, f"{len(cells)} cells, where the header has {len(names)}")
            rows.read_again()
        elif cells[fewest - 1].strip() == names[fewest - 1]:
            continue  # The header again, where files were joined.
        elif cells[first].strip(" :").lower() in _SUM_LABELS:
            skip(line, "a row of totals")
        else:
            yield line, dict(compress(zip(names, cells, strict=False), cells))


class _Rows:
    """Numbered rows, with None for a broken one. A stray quote costs its own line, not those after it."""

    def __init__(self, lines: Iterator[str], header: Header) -> None:
        self._lines = lines
        self._delimiter = header.delimiter
        self._header_line = header.line
        self._taken: list[str] = []
        self._returned: deque[str] = deque()

    def read_again(self) -> None:
        """Give back all but the first line of the last row."""
        self._returned.extendleft(reversed(self._taken[1:]))
        del self._taken[1:]

    def _take(self) -> Iterator[str]:
        while line := self._returned.popleft() if self._returned else next(self._lines, ""):
            self._taken.append(line)
            yield line

    def __iter__(self) -> Iterator[tuple[int, list[str] | None]]:
        number, taken = self._header_line + 1, self._taken
        while True:
            try:
                for cells in csv.reader(
                    self._take(), delimiter=self._delimiter, skipinitialspace=True, strict=True
                ):
                    yield number, cells
                    number += len(taken)
                    taken.clear()
                return
            except csv.Error:
                yield number, None
                self.read_again()
                number += 1
                taken.clear()
