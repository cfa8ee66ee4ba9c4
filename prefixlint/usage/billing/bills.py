"""Summing the ledger. Requests that share prices are added as integers, and each sum is priced exactly."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from heapq import heappush, heappushpop
from itertools import groupby
from math import ceil
from operator import add, attrgetter
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from prefixlint.cost.bill import MILLION, Bill, bill_for
from prefixlint.model.usage import Task, Totals
from prefixlint.usage.billing.conversations import Conversations
from prefixlint.usage.billing.pricing import PricedSeries, RateCard, card_for
from prefixlint.usage.billing.samples import Samples
from prefixlint.usage.fields.times import UNDATED
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.privacy import shown_id
from prefixlint.usage.reading.ledger import Row

K = TypeVar("K", bound=Hashable)

COSTLIEST_TASKS = 10


class Sums(Struct, gc=False):
    """Token counts of some requests. `input` is uncached, and `write` includes the two long kinds."""

    requests: int = 0
    input: int = 0
    read: int = 0
    write: int = 0
    write_1h: int = 0
    write_12h: int = 0
    output: int = 0

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*map(add, astuple(self), astuple(other)))


class Bucket:
    """The requests of one series that share a day and prices."""

    def __init__(self, priced: PricedSeries, time: float, prompt_tokens: int) -> None:
        when = datetime.fromtimestamp(time, UTC) if time else None
        self.priced = priced
        self.day = when.date().isoformat() if when else None
        self.card = card_for(priced.tariff, priced.series, when, prompt_tokens)
        self.vs_card = card_for(priced.vs_tariff, priced.series, when, ceil(prompt_tokens * priced.vs_ratio))
        self.outside_tasks, self.in_tasks = Sums(), Sums()
        self.requests_under_minimum = self.tokens_under_minimum = 0
        self.rates: tuple[float, ...] = (0.0,) * 6
        """The dollars for one token of each kind in `Sums`, as floats, to rank tasks by."""
        if self.card:
            usual, hour, half_day = self.card
            premiums = (hour.write - usual.write, half_day.write - usual.write)
            prices = (usual.input, usual.read, usual.write, *premiums, usual.output)
            self.rates = tuple(float(price) / MILLION for price in prices)

    @property
    def sums(self) -> Sums:
        return self.outside_tasks + self.in_tasks

    def totals(self, outside_tasks: Sums, in_tasks: Sums) -> Totals:
        """What these requests cost at its prices."""
        series = self.priced.series
        sums = outside_tasks + in_tasks
        input, read, write = sums.input, sums.read, sums.write
        requests = sums.requests if series.is_request else 0
        bill = _bill(self.card, sums)
        compared = self.card is not None and self.vs_card is not None
        as_reads = bill_for(self.card.usual, read=input + write).read if self.card else 0
        return Totals(
            requests=requests,
            input_tokens=input,
            write_tokens=write,
            read_tokens=read,
            output_tokens=sums.output,
            requests_without_cache_fields=0 if series.reported else requests,
            reported_tokens=input + write + read if series.reported else 0,
            requests_under_minimum=self.requests_under_minimum,
            tokens_under_minimum=self.tokens_under_minimum,
            unpriced_requests=0 if self.card else requests,
            surcharged_requests=requests * (series.is_surcharged and series.is_request),
            usd_input=bill.input,
            usd_write=bill.write,
            usd_read=bill.read,
            usd_output=bill.output,
            usd_uncached=bill.uncached,
            usd_over_reads=(bill.input + bill.write - as_reads) * series.reported,
            usd_vs=_bill(self.vs_card if compared else None, sums).total
            * Decimal(f"{self.priced.vs_ratio:.4f}"),
            usd_vs_base=bill.total * compared,
            vs_requests=requests * compared,
            usd_in_tasks=_bill(self.card if in_tasks.requests else None, in_tasks).total,
            estimated_requests=requests * series.estimated,
            summed_requests=requests * bool(series.kind.sums),
            uncounted_rows=requests * (series.kind.sums == "uncounted"),
        )


def _bill(card: RateCard | None, sums: Sums) -> Bill:
    if card is None:
        return Bill()
    write = sums.write - sums.write_1h - sums.write_12h
    bill = bill_for(card.usual, input=sums.input, write=write, read=sums.read, output=sums.output)
    for prices, tokens in ((card.hour, sums.write_1h), (card.half_day, sums.write_12h)):
        if tokens:
            bill += bill_for(prices, write=tokens)
    return bill


class Bills:
    """A log's priced sums, which can be totalled by day, model, prompt or group."""

    def __init__(self, all_series: list[PricedSeries], rows: Iterable[Row], options: UsageOptions) -> None:
        self.all_series = all_series
        self.samples = Samples(options.is_compared)
        self._is_grouped = options.group_by is not None
        self._group_sums: dict[tuple[int, Bucket, bool], Sums] = defaultdict(Sums)
        """By group, prices, and whether the requests are in tasks."""
        self._group_tasks: Counter[tuple[int, bool]] = Counter()
        self._alike: dict[tuple[PricedSeries, RateCard | None, RateCard | None], Bucket] = {}
        self._first_alike: dict[Bucket, Bucket] = {}
        """Days with the same prices share their sums by group, or memory would grow with both."""
        self.conversations = {priced.name: Conversations() for priced in all_series}
        self._task_buckets: Counter[frozenset[Bucket]] = Counter()
        self._costliest: list[tuple[float, str, int]] = []
        self.buckets_of: dict[PricedSeries, dict[tuple[float, int], Bucket]] = {
            each: {} for each in all_series
        }
        self._add_rows(rows)
        self.buckets = [bucket for each in self.buckets_of.values() for bucket in each.values()]
        self._totals = {
            bucket: astuple(bucket.totals(bucket.outside_tasks, bucket.in_tasks)) for bucket in self.buckets
        }

    def _open(self, priced: PricedSeries, time: float, prompt_tokens: int) -> Bucket:
        bucket = Bucket(priced, time, prompt_tokens)
        self._first_alike[bucket] = self._alike.setdefault((priced, bucket.card, bucket.vs_card), bucket)
        return bucket

    def _add_rows(self, rows: Iterable[Row]) -> None:
        """Add each row to its bucket. This runs for every request, so it is written for speed."""
        all_series, samples = self.all_series, self.samples
        priced = all_series[0]
        buckets = list(self.buckets_of.values())
        is_detailed = self._is_grouped or samples.is_compared
        for task, task_rows in groupby(rows, attrgetter("task")):
            touched: set[Bucket] = set()
            groups: dict[int, bool] = {}
            usd, requests, current = 0.0, 0, -1
            prompts, times = array("q"), array("d")
            for row in task_rows:
                input, read, write, output = row.input, row.read, row.write, row.output
                time, number, extras = row.time, row.series, row.extras
                if row.model != current:
                    if prompts:
                        self.conversations[priced.name].add(task, prompts, times)
                        requests += len(prompts)
                        prompts, times = array("q"), array("d")
                    current = row.model
                priced = all_series[number]
                if priced.includes_cache:
                    prompt, input = input, input - read - write
                else:
                    prompt = input + read + write
                calls, length = 1, prompt
                if not priced.is_single and (kind := priced.series.kind).sums:
                    calls = extras.requests if extras else 1
                    length = max(prompt // calls * (kind.sums == "counted"), kind.least_prompt)
                    requests += calls
                    if kind.sums == "counted":
                        priced.sum_times.append(time)
                slot = time // priced.slot_seconds
                key = (slot, bisect_left(priced.thresholds_in(slot), length))
                try:
                    bucket = buckets[number][key]
                except KeyError:
                    bucket = buckets[number][key] = self._open(priced, time, length)
                if task or is_detailed:
                    per_input, per_read, per_write, per_1h, per_12h, per_output = bucket.rates
                    cost = input * per_input + read * per_read + write * per_write
                    cost = cost + row.write_1h * per_1h + row.write_12h * per_12h + output * per_output
                if task:
                    sums = bucket.in_tasks
                    touched.add(bucket)
                    usd += cost
                else:
                    sums = bucket.outside_tasks
                sums.requests += calls
                sums.input += input
                sums.read += read
                sums.output += output
                if write:
                    sums.write += write
                    sums.write_1h += row.write_1h
                    sums.write_12h += row.write_12h
                if priced.is_single:
                    prompts.append(prompt)
                    if priced.is_canned:
                        times.append(UNDATED)
                    else:
                        times.append(time)
                        priced.times.append(time)
                    if prompt < priced.minimum and prompt == input:
                        bucket.requests_under_minimum += 1
                        bucket.tokens_under_minimum += prompt * priced.series.reported
                    if extras and extras.latency and priced.series.timing:
                        samples.add_latency(priced, extras.latency, prompt, read, output)
                if not is_detailed:
                    continue
                if samples.is_compared:
                    samples.add(priced, calls, prompt, read, cost if bucket.card else None)
                if self._is_grouped:
                    group = extras.group if extras else 0
                    groups[group] = groups.get(group, False) or bucket.card is not None
                    own = Sums(calls, input, read, write, row.write_1h, row.write_12h, output)
                    self._group_sums[group, self._first_alike[bucket], bool(task)] += own
            if prompts:
                self.conversations[priced.name].add(task, prompts, times)
            if task:
                self._task_buckets[frozenset(touched)] += 1
                if groups:
                    self._group_tasks.update(groups.items())
                keep = heappush if len(self._costliest) < COSTLIEST_TASKS else heappushpop
                keep(self._costliest, (usd, task, requests + len(prompts)))

    def by_group(self) -> dict[int, Totals]:
        """The totals for each value of `--group-by`, under its number in `GroupNames`."""
        grouped, nothing, tasks = defaultdict(list), Sums(), self._group_tasks
        for (group, bucket, in_tasks), sums in self._group_sums.items():
            grouped[group].append(astuple(bucket.totals(*((nothing, sums) if in_tasks else (sums, nothing)))))
        return {
            group: replace(
                _added(rows),
                tasks=tasks[group, True] + tasks[group, False],
                priced_tasks=tasks[group, True],
                requests_under_minimum=0,
                tokens_under_minimum=0,
            )
            for group, rows in grouped.items()
        }

    @property
    def costliest_tasks(self) -> tuple[Task, ...]:
        ranked = sorted(self._costliest, key=lambda each: (-each[0], each[1]))
        return tuple(Task(shown_id(task), requests, round(usd, 10)) for usd, task, requests in ranked if usd)

    def by(self, key: Callable[[Bucket], K]) -> dict[K, Totals]:
        """The totals for each value of `key`. A task that spans several values counts once in each."""
        keys = {bucket: key(bucket) for bucket in self.buckets}
        grouped = defaultdict(list)
        for bucket, totals in self._totals.items():
            grouped[keys[bucket]].append(totals)
        tasks: Counter[K] = Counter()
        priced_tasks: Counter[K] = Counter()
        for buckets, number in self._task_buckets.items():
            for each in {keys[bucket] for bucket in buckets}:
                tasks[each] += number
            for each in {keys[bucket] for bucket in buckets if bucket.card}:
                priced_tasks[each] += number
        return {
            each: replace(_added(rows), tasks=tasks[each], priced_tasks=priced_tasks[each])
            for each, rows in grouped.items()
        }


def _added(rows: list[tuple[Any, ...]]) -> Totals:
    sums: list[Any] = [sum(column) for column in zip(*rows, strict=True)]
    return Totals(*sums)
