"""The requests of a log, held in about a hundred bytes each, with repeats dropped.

Nothing is summed while reading: a later line may replace an earlier one, or show what the input counts mean.
"""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from prefixlint.usage.vocabulary import Inclusion

Row = tuple[str, int, float, int, int, int, int, int, int, int, int]
"""Task id, model, time, arrival, series; input as logged, reads, writes, 1h writes, 12h writes, output.

Its MessagePack bytes sort as the first four do, which puts each conversation together and in order.
"""

pack = msgspec.msgpack.Encoder().encode
unpack = msgspec.msgpack.Decoder(Row).decode


class Series(NamedTuple):
    """All that requests must share to be priced and counted alike."""

    model: str
    platform: str | None
    tier: str | None
    dialect: str
    inclusion: Inclusion
    reported: bool
    counts_writes: bool
    prompt: int | None
    is_request: bool = True
    """False for a further call that a request caused, such as a compaction."""


class Ledger:
    def __init__(self) -> None:
        self.series: list[Series] = []
        self.by_id: dict[int, bytes] = {}
        """Keyed by a 60-bit hash to save memory. Of a million ids, two collide once in 2 million logs."""
        self.without_id: list[bytes] = []
        self.duplicates = 0
        self._numbers: dict[Series, int] = {}
        self._models: dict[str, int] = {}

    def number(self, series: Series) -> tuple[int, int]:
        """The numbers of its model and of the series."""
        if series not in self._numbers:
            self._numbers[series] = len(self.series)
            self.series.append(series)
        return self._models.setdefault(series.model, len(self._models)), self._numbers[series]

    def merge(self, key: int, row: Row) -> None:
        """Keep the fuller of two lines for one message, with the earlier time and any task id or prompt."""
        first = unpack(self.by_id[key])
        kept = max(row, first, key=lambda each: (self.series[each[4]].reported, each[10], sum(each[5:8])))
        series = self.series[kept[4]]
        self.duplicates += series.is_request
        model, number = self.number(series._replace(prompt=self.series[first[4]].prompt))
        task, time = (min(first[i], row[i]) or max(first[i], row[i]) for i in (0, 2))
        self.by_id[key] = pack((task, model, time, first[3], number, *kept[5:]))

    def drain(self) -> Iterator[Row]:
        """Every row, by task, model and time. The ledger is emptied, to free its memory for the sums."""
        rows, self.without_id = self.without_id, []
        rows.extend(self.by_id.values())
        self.by_id.clear()
        rows.sort(reverse=True)
        return map(unpack, (rows.pop() for _ in range(len(rows))))
