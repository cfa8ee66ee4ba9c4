"""The requests of a log, held in about a hundred bytes each, with repeats dropped.

Nothing is summed while reading: a later line may replace an earlier one, or show what the input counts mean.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from prefixlint.usage.counts import NO_VALUE
from prefixlint.usage.layouts import Layout, Timing
from prefixlint.usage.marks import PLAIN, UNCOUNTED_SUM, Nature
from prefixlint.usage.privacy import without_keys
from prefixlint.usage.vocabulary import Inclusion, TierName, Vocabulary

Extras = tuple[int, float, int]
"""The requests that the row sums, its latency as logged or else 0, and the number of its group."""

Row = tuple[str, int, float, int, int, int, int, int, int, int, int, Extras | None]
"""Task id, model, time, arrival, series; input as logged, reads, writes, 1h and 12h writes, output; extras.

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
    counts_output: bool = True
    estimated: bool = False
    """The counts were worked out from the body."""
    nature: Nature = PLAIN
    timing: Timing | None = None
    by_day: bool = False
    omits_zero: Literal["surely", "perhaps"] | None = None
    """Whether a missing count of reads is a zero that the API left out."""


def series_of(
    layout: Layout,
    model: str | None,
    platform: str | None,
    tier: str | None,
    nature: Nature,
    vocabulary: Vocabulary,
) -> Series:
    model = without_keys((model or "").strip())
    tier = tier and tier.strip().lower()
    named = vocabulary.tiers.get(tier or "", TierName(tier=tier))
    dialect = layout.dialect
    return Series(
        model="" if model.lower() in NO_VALUE else model,
        platform=dialect.platform or named.platform or (platform and platform.strip().lower()),
        tier="batch" if nature.is_batch else layout.tier or named.tier,
        dialect=dialect.name,
        inclusion=dialect.includes_cache,
        reported=layout.reported,
        counts_writes=layout.counts_writes,
        prompt=None,
        counts_output=layout.has_output or dialect.omits_zero,
        nature=nature,
        timing=None if nature.sums else layout.timing,
        by_day=layout.by_day,
        omits_zero=("surely" if layout.is_recorded else "perhaps") if dialect.omits_zero else None,
    )


class Ledger:
    def __init__(self) -> None:
        self.series: list[Series] = []
        self.by_id: dict[int, bytes] = {}
        """Keyed by a 60-bit hash to save memory. Of a million ids, two collide once in 2 million logs."""
        self.without_id: list[bytes] = []
        self.duplicates = 0
        self._numbers: dict[Series, int] = {}
        self._models: dict[str, int] = {}
        self._with_prompt: dict[tuple[int, int | None], int] = {}

    def number(self, series: Series) -> tuple[int, int]:
        """The numbers of its model and of the series."""
        if series not in self._numbers:
            self._numbers[series] = len(self.series)
            self.series.append(series)
        return self._models.setdefault(series.model, len(self._models)), self._numbers[series]

    def with_prompt(self, number: int, prompt: int | None) -> int:
        if (number, prompt) not in self._with_prompt:
            self._with_prompt[number, prompt] = self.number(self.series[number]._replace(prompt=prompt))[1]
        return self._with_prompt[number, prompt]

    def settled_series(self, missing_cache_is_zero: bool) -> list[Series]:
        """The series, with what other records of their dialect have shown about them."""
        reporting = {series.dialect for series in self.series if series.reported}
        daily_sums = {series.dialect for series in self.series if series.by_day and series.nature.sums}
        settled = []
        for series in self.series:
            # A log that never has the field may be someone's choice of columns.
            is_zero = series.omits_zero == "surely" or (series.omits_zero and series.dialect in reporting)
            if missing_cache_is_zero or is_zero:
                series = series._replace(reported=True)
            if series.by_day and series.dialect in daily_sums and series.nature is PLAIN:
                series = series._replace(nature=UNCOUNTED_SUM, timing=None)
            settled.append(series)
        return settled

    def merge(self, key: int, row: Row) -> None:
        """Keep the fuller of two lines for one message, with the earlier time and any task id or prompt."""
        first = unpack(self.by_id[key])
        kept = max(row, first, key=lambda each: (self.series[each[4]].reported, each[10], sum(each[5:8])))
        series = self.series[kept[4]]
        self.duplicates += series.is_request
        model, number = self.number(series._replace(prompt=self.series[first[4]].prompt))
        task = min(first[0], row[0]) or max(first[0], row[0])
        time = min(first[2], row[2]) or max(first[2], row[2])
        self.by_id[key] = pack((task, model, time, first[3], number, *kept[5:]))

    def drain(self) -> Iterator[Row]:
        """Every row, by task, model and time. The ledger is emptied, to free its memory for the sums."""
        rows, self.without_id = self.without_id, []
        rows.extend(self.by_id.values())
        self.by_id.clear()
        rows.sort(reverse=True)
        return map(unpack, (rows.pop() for _ in range(len(rows))))
