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
from operator import add, itemgetter
from typing import Any, TypeVar

from msgspec.structs import astuple, replace

from prefixlint.cost.bill import MILLION, Bill, bill_for
from prefixlint.model.usage import Task, Totals
from prefixlint.usage.accounts import Account, Card, card_for
from prefixlint.usage.conversations import Conversations
from prefixlint.usage.ledger import Row
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.privacy import shown_id
from prefixlint.usage.samples import Samples
from prefixlint.usage.times import UNDATED

K = TypeVar("K", bound=Hashable)

COSTLIEST_TASKS = 10


class Bucket:
    """The requests of one series that share a day and prices."""

    __slots__ = (
        "account",
        "alike",
        "card",
        "day",
        "in_tasks",
        "rates",
        "small",
        "small_tokens",
        "sums",
        "vs_card",
    )

    def __init__(self, account: Account, time: float, prompt_tokens: int) -> None:
        when = datetime.fromtimestamp(time, UTC) if time else None
        self.account = account
        self.day = when.date().isoformat() if when else None
        self.card = card_for(account.tariff, account.series, when, prompt_tokens)
        self.vs_card = card_for(
            account.vs_tariff, account.series, when, ceil(prompt_tokens * account.vs_ratio)
        )
        self.alike = self
        """The first bucket of its account that has the same prices."""
        self.sums = [0] * 7
        """Requests with no task id; their input, reads, writes, 1-hour writes, 12-hour writes and output."""
        self.in_tasks = [0] * 7
        self.small = self.small_tokens = 0
        self.rates: tuple[float, ...] = (0.0,) * 6
        """For one token of each kind, to rank tasks by."""
        if self.card:
            usual, hour, half_day = self.card
            premiums = (hour.write - usual.write, half_day.write - usual.write)
            prices = (usual.input, usual.read, usual.write, *premiums, usual.output)
            self.rates = tuple(float(price) / MILLION for price in prices)

    @property
    def counts(self) -> list[int]:
        return [alone + in_task for alone, in_task in zip(self.sums, self.in_tasks, strict=True)]

    def totals(self, alone: list[int], in_tasks: list[int]) -> Totals:
        """Of some of its requests, or of all."""
        series = self.account.series
        calls, input, read, write, _, _, output = counts = list(map(add, alone, in_tasks))
        requests = calls if series.is_request else 0
        bill = _bill(self.card, counts)
        compared = self.card is not None and self.vs_card is not None
        as_reads = bill_for(self.card[0], read=input + write).read if self.card else 0
        return Totals(
            requests=requests,
            input_tokens=input,
            write_tokens=write,
            read_tokens=read,
            output_tokens=output,
            requests_without_cache_fields=0 if series.reported else requests,
            reported_tokens=input + write + read if series.reported else 0,
            requests_under_minimum=self.small,
            tokens_under_minimum=self.small_tokens,
            unpriced_requests=0 if self.card else requests,
            usd_input=bill.input,
            usd_write=bill.write,
            usd_read=bill.read,
            usd_output=bill.output,
            usd_uncached=bill.uncached,
            usd_over_reads=(bill.input + bill.write - as_reads) * series.reported,
            usd_vs=_bill(self.vs_card if compared else None, counts).total
            * Decimal(f"{self.account.vs_ratio:.4f}"),
            usd_vs_base=bill.total * compared,
            vs_requests=requests * compared,
            usd_in_tasks=_bill(self.card if in_tasks[0] else None, in_tasks).total,
            estimated_requests=requests * series.estimated,
            summed_requests=requests * bool(series.nature.sums),
            uncounted_rows=requests * (series.nature.sums == "uncounted"),
        )


def _bill(card: Card | None, counts: list[int]) -> Bill:
    if card is None:
        return Bill()
    _, input, read, write, write_1h, write_12h, output = counts
    bill = bill_for(card[0], input=input, write=write - write_1h - write_12h, read=read, output=output)
    for prices, tokens in zip(card[1:], (write_1h, write_12h), strict=True):
        if tokens:
            bill += bill_for(prices, write=tokens)
    return bill


class Books:
    """The sums of a log, to be grouped in any way."""

    def __init__(self, accounts: list[Account], rows: Iterable[Row], options: UsageOptions) -> None:
        self.accounts = accounts
        self.samples = Samples(options.is_compared)
        self._is_grouped = options.group_by is not None
        self._group_sums: dict[tuple[int, Bucket, bool], list[int]] = defaultdict(lambda: [0] * 7)
        """By group, prices, and whether the requests are in tasks."""
        self._group_tasks: Counter[tuple[int, bool]] = Counter()
        self._alike: dict[tuple[Account, Card | None, Card | None], Bucket] = {}
        self.conversations = {account.name: Conversations() for account in accounts}
        self._task_buckets: Counter[frozenset[Bucket]] = Counter()
        self._costliest: list[tuple[float, str, int]] = []
        self.buckets_of: dict[Account, dict[tuple[float, int], Bucket]] = {each: {} for each in accounts}
        self._post(rows)
        self.buckets = [bucket for each in self.buckets_of.values() for bucket in each.values()]
        self._totals = {
            bucket: astuple(bucket.totals(bucket.sums, bucket.in_tasks)) for bucket in self.buckets
        }

    def _open(self, account: Account, time: float, prompt_tokens: int) -> Bucket:
        bucket = Bucket(account, time, prompt_tokens)
        bucket.alike = self._alike.setdefault((account, bucket.card, bucket.vs_card), bucket)
        return bucket

    def _post(self, rows: Iterable[Row]) -> None:
        """The loop over every request, so it is written for speed."""
        accounts, samples = self.accounts, self.samples
        account = accounts[0]
        buckets = list(self.buckets_of.values())
        is_detailed = self._is_grouped or samples.is_compared
        for task, task_rows in groupby(rows, itemgetter(0)):
            touched: set[Bucket] = set()
            groups: dict[int, bool] = {}
            usd, requests, current = 0.0, 0, -1
            prompts, times = array("q"), array("d")
            for (
                _,
                model,
                time,
                _,
                number,
                input,
                read,
                write,
                write_1h,
                write_12h,
                output,
                extras,
            ) in task_rows:
                if model != current:
                    if prompts:
                        self.conversations[account.name].add(task, prompts, times)
                        requests += len(prompts)
                        prompts, times = array("q"), array("d")
                    current = model
                account = accounts[number]
                if account.includes_cache:
                    prompt, input = input, input - read - write
                else:
                    prompt = input + read + write
                calls, length = 1, prompt
                if not account.is_single and (nature := account.series.nature).sums:
                    calls = extras[0] if extras else 1
                    length = max(prompt // calls * (nature.sums == "counted"), nature.least_prompt)
                    requests += calls
                    if nature.sums == "counted":
                        account.sum_times.append(time)
                slot = time // account.slot_seconds
                key = (slot, bisect_left(account.thresholds_in(slot), length))
                try:
                    bucket = buckets[number][key]
                except KeyError:
                    bucket = buckets[number][key] = self._open(account, time, length)
                if task or is_detailed:
                    a, b, c, d, e, f = bucket.rates
                    cost = input * a + read * b + write * c + write_1h * d + write_12h * e + output * f
                if task:
                    sums = bucket.in_tasks
                    touched.add(bucket)
                    usd += cost
                else:
                    sums = bucket.sums
                sums[0] += calls
                sums[1] += input
                sums[2] += read
                sums[6] += output
                if write:
                    sums[3] += write
                    sums[4] += write_1h
                    sums[5] += write_12h
                if account.is_single:
                    prompts.append(prompt)
                    if account.is_canned:
                        times.append(UNDATED)
                    else:
                        times.append(time)
                        account.times.append(time)
                    if prompt < account.minimum and prompt == input:
                        bucket.small += 1
                        bucket.small_tokens += prompt * account.series.reported
                    if extras and extras[1] and account.series.timing:
                        samples.add_latency(account, extras[1], prompt, read, output)
                if not is_detailed:
                    continue
                if samples.is_compared:
                    samples.add(account, calls, prompt, read, cost if bucket.card else None)
                if self._is_grouped:
                    group = extras[2] if extras else 0
                    groups[group] = groups.get(group, False) or bucket.card is not None
                    sums = self._group_sums[group, bucket.alike, bool(task)]
                    sums[:] = map(add, sums, (calls, input, read, write, write_1h, write_12h, output))
            if prompts:
                self.conversations[account.name].add(task, prompts, times)
            if task:
                self._task_buckets[frozenset(touched)] += 1
                if groups:
                    self._group_tasks.update(groups.items())
                keep = heappush if len(self._costliest) < COSTLIEST_TASKS else heappushpop
                keep(self._costliest, (usd, task, requests + len(prompts)))

    def by_group(self) -> dict[int, Totals]:
        """By the number of the value of the field that the user groups by."""
        grouped, nothing, tasks = defaultdict(list), [0] * 7, self._group_tasks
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
        """A task that spans several groups counts once in each."""
        keys = {bucket: key(bucket) for bucket in self.buckets}
        grouped = defaultdict(list)
        for bucket, totals in self._totals.items():
            grouped[keys[bucket]].append(totals)
        tasks: Counter[K] = Counter()
        priced: Counter[K] = Counter()
        for buckets, number in self._task_buckets.items():
            for each in {keys[bucket] for bucket in buckets}:
                tasks[each] += number
            for each in {keys[bucket] for bucket in buckets if bucket.card}:
                priced[each] += number
        return {
            each: replace(_added(rows), tasks=tasks[each], priced_tasks=priced[each])
            for each, rows in grouped.items()
        }


def _added(rows: list[tuple[Any, ...]]) -> Totals:
    sums: list[Any] = [sum(column) for column in zip(*rows, strict=True)]
    return Totals(*sums)
