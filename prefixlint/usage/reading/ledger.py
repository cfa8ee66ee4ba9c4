"""The requests of a log, held in about a hundred bytes each, with repeats dropped.

Nothing is summed while reading: a later line may replace an earlier one, or show what the input counts mean.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from prefixlint.usage.fields.counts import NO_VALUE
from prefixlint.usage.fields.layouts import RecordLayout, Timing
from prefixlint.usage.fields.record_kinds import PLAIN, UNCOUNTED_SUM, RecordKind
from prefixlint.usage.fields.vocabulary import Inclusion, TierName, Vocabulary
from prefixlint.usage.privacy import without_keys


class Extras(msgspec.Struct, array_like=True, gc=False):
    """What few logs have, kept apart so that the rows of the others stay small."""

    requests: int
    """How many the row sums."""
    latency: float
    """In the log's own unit. 0 if it has none."""
    group: int
    """The number of its value for `--group-by`."""


class Row(msgspec.Struct, array_like=True, gc=False):
    """One request. Packed rows sort by the first four fields, which puts each conversation in order."""

    task: str
    model: int
    time: float
    position: int
    """Among all the records that were read."""
    series: int
    input: int
    """As logged: the series says whether it includes the cached tokens."""
    read: int
    write: int
    write_1h: int
    write_12h: int
    output: int
    extras: Extras | None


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
    """Its records have a count of cache reads."""
    counts_writes: bool
    prompt: int | None
    is_request: bool = True
    """False for a further call that a request caused, such as a compaction."""
    counts_output: bool = True
    estimated: bool = False
    """The counts were worked out from the body."""
    kind: RecordKind = PLAIN
    timing: Timing | None = None
    by_day: bool = False
    is_surcharged: bool = False
    """Its records show audio, a search or something else that costs more than their price as text."""
    omits_zero: Literal["surely", "perhaps"] | None = None
    """Whether a missing count of reads is a zero that the API left out."""


def series_of(
    layout: RecordLayout,
    model: str | None,
    platform: str | None,
    tier: str | None,
    kind: RecordKind,
    vocabulary: Vocabulary,
) -> Series:
    model = without_keys((model or "").strip())
    tier = tier and tier.strip().lower()
    named = vocabulary.tiers.get(tier or "", TierName(tier=tier))
    dialect = layout.dialect
    return Series(
        model="" if model.lower() in NO_VALUE else model,
        platform=dialect.platform or named.platform or (platform and platform.strip().lower()),
        tier="batch" if kind.is_batch else layout.tier or named.tier,
        dialect=dialect.name,
        inclusion=dialect.includes_cache,
        reported=layout.reported,
        counts_writes=layout.counts_writes,
        prompt=None,
        counts_output=layout.has_output or dialect.omits_zero,
        kind=kind,
        timing=None if kind.sums else layout.timing,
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
        daily_sums = {series.dialect for series in self.series if series.by_day and series.kind.sums}
        settled = []
        for series in self.series:
            # A log that never has the field may be someone's choice of columns.
            is_zero = series.omits_zero == "surely" or (series.omits_zero and series.dialect in reporting)
            if missing_cache_is_zero or is_zero:
                series = series._replace(reported=True)
            if series.by_day and series.dialect in daily_sums and series.kind is PLAIN:
                series = series._replace(kind=UNCOUNTED_SUM, timing=None)
            settled.append(series)
        return settled

    def merge(self, key: int, row: Row) -> None:
        """Keep the fuller of two lines for one message, with the earlier time and any task id or prompt."""
        first = unpack(self.by_id[key])
        kept = max(row, first, key=self._fullness)
        series = self.series[kept.series]
        self.duplicates += series.is_request
        model, number = self.number(series._replace(prompt=self.series[first.series].prompt))
        task = min(first.task, row.task) or max(first.task, row.task)
        time = min(first.time, row.time) or max(first.time, row.time)
        self.by_id[key] = pack(
            replace(kept, task=task, model=model, time=time, position=first.position, series=number)
        )

    def _fullness(self, row: Row) -> tuple[bool, int, int]:
        return self.series[row.series].reported, row.output, row.input + row.read + row.write

    def drain(self) -> Iterator[Row]:
        """Every row, by task, model and time. The ledger is emptied, to free its memory for the sums."""
        rows, self.without_id = self.without_id, []
        rows.extend(self.by_id.values())
        self.by_id.clear()
        rows.sort(reverse=True)
        return map(unpack, (rows.pop() for _ in range(len(rows))))
