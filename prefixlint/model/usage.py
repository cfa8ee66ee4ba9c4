"""What usage logs show. Prompt text is held in `Block` and `Difference.excerpts` alone."""

from decimal import Decimal
from typing import Any, Literal, NamedTuple

from msgspec import Struct

_ZERO = Decimal(0)

Wait = Literal["first token", "whole reply"]
"""What a latency is measured to."""

DifferenceKind = Literal[
    "time",
    "id",
    "number",
    "key-order",
    "tool-order",
    "item-order",
    "white-space",
    "tools",
    "dropped-message",
    "inserted-message",
    "edited-message",
    "text",
    "setting",
]

RULES_OF: dict[DifferenceKind, tuple[str, ...]] = {
    "time": ("clock-in-prefix",),
    "id": ("request-id-in-prefix", "random-in-prefix", "user-data-in-prefix"),
    "key-order": ("unsorted-dump", "unstable-order", "random-in-prefix"),
    "item-order": ("unstable-order", "unsorted-dump", "random-in-prefix"),
    "tool-order": ("unstable-order", "changing-tools", "random-in-prefix"),
    "tools": ("changing-tools", "retrieval-in-prefix"),
    "dropped-message": ("sliding-history",),
    "inserted-message": ("rewritten-history",),
    "edited-message": ("rewritten-history",),
}
"""The rules whose values can make each kind of difference, the likeliest first."""


class LogLine(Struct, frozen=True, order=True):
    path: str
    line: int
    """From 1. Zero stands for the whole file."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class SkippedLine(Struct, frozen=True, order=True):
    place: LogLine
    reason: str


class Totals(Struct, frozen=True):
    """The sums over some requests. The four kinds of token are disjoint."""

    requests: int = 0
    input_tokens: int = 0
    write_tokens: int = 0
    read_tokens: int = 0
    output_tokens: int = 0
    requests_without_cache_fields: int = 0
    reported_tokens: int = 0
    """Input, writes and reads of the requests that report cache fields."""
    requests_under_minimum: int = 0
    tokens_under_minimum: int = 0
    unpriced_requests: int = 0
    surcharged_requests: int = 0
    """They are priced as text, and cost more than that."""
    usd_input: Decimal = _ZERO
    usd_write: Decimal = _ZERO
    usd_read: Decimal = _ZERO
    usd_output: Decimal = _ZERO
    usd_uncached: Decimal = _ZERO
    usd_over_reads: Decimal = _ZERO
    """What the input and writes of the requests with cache fields cost, less what reading them would have."""
    usd_vs: Decimal = _ZERO
    """At the second set of prices, for the requests that have both."""
    usd_vs_base: Decimal = _ZERO
    """The same requests at the first set."""
    vs_requests: int = 0
    usd_in_tasks: Decimal = _ZERO
    tasks: int = 0
    priced_tasks: int = 0
    estimated_requests: int = 0
    """Their counts were worked out from their bodies."""
    summed_requests: int = 0
    """They are in rows that sum several."""
    uncounted_rows: int = 0
    """Sums that do not say of how many requests. Each is taken as one, so `requests` is a lower bound."""

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.write_tokens + self.read_tokens

    @property
    def usd_is_lower_bound(self) -> bool:
        return bool(self.unpriced_requests or self.surcharged_requests)

    @property
    def reported_requests(self) -> int:
        return self.requests - self.requests_without_cache_fields

    @property
    def hit_rate(self) -> float | None:
        return self.read_tokens / self.reported_tokens if self.reported_tokens else None

    @property
    def write_to_read(self) -> float | None:
        return self.write_tokens / self.read_tokens if self.read_tokens else None

    @property
    def usd(self) -> Decimal | None:
        """For the priced requests. None where there are none."""
        if self.requests == self.unpriced_requests and not self.usd_uncached:
            return None
        return self.usd_input + self.usd_write + self.usd_read + self.usd_output

    @property
    def usd_saved(self) -> Decimal | None:
        """Against no cache. Negative where the cache costs more than it saves."""
        return None if self.usd is None else self.usd_uncached - self.usd

    @property
    def usd_per_request(self) -> Decimal | None:
        priced = self.requests - self.unpriced_requests
        return self.usd / priced if priced and self.usd is not None and not self.uncounted_rows else None

    @property
    def usd_per_task(self) -> Decimal | None:
        return self.usd_in_tasks / self.priced_tasks if self.priced_tasks else None


class Task(Struct, frozen=True):
    id: str
    requests: int
    usd: float


class LoggedRequest(Struct):
    """A record's request body, with its parts as they were logged."""

    model: str
    platform: str | None
    """A platform's name, or a host."""
    tools: Any
    schema: Any
    system: Any
    messages: Any
    request: dict[str, Any] | None
    """The whole body, where the record holds it as one object."""
    stack: list[Any] | None
    task: str
    time: float
    place: LogLine
    has_counts: bool
    canned: bool
    """No provider answered it, so its time says nothing of real traffic."""


class Block(NamedTuple):
    part: str
    """`tools`, `schema`, or the role of the message: `system`, `user`, `assistant`, `tool`."""
    text: str
    """Anything that is not text is compact JSON in the order sent, with no cache marker."""


class Difference(Struct, frozen=True):
    """The first place where a request departs from the one whose cache entry it could have read."""

    kind: DifferenceKind
    part: str
    """For a `setting`, its path in the body."""
    block: int
    """An index into the request's blocks in cache order, from 0."""
    offset: int
    """The first character that differs in that block, from 0."""
    count: int
    """How many requests differ in this way and place. The other fields describe the first of them."""
    place: LogLine
    previous_place: LogLine
    excerpts: tuple[str, str] = ("", "")
    """The text around the offset, before and after."""


class ObservedTraffic(Struct, frozen=True):
    """The requests to one model, or to one prompt of it. None stands for what the log cannot show."""

    model: str
    """As it is priced. Empty where neither the log nor the user names one."""
    platform: str | None
    totals: Totals
    requests_per_day: float | None
    ttl_seconds: int
    within_ttl_share: float | None
    turns_per_conversation: float | None
    history_tokens: int | None
    """The mean over all requests, first turns included."""
    avoidable_usd: float | None
    """Over the whole log. An estimate for a prompt, and an upper bound for a model."""

    @property
    def requests(self) -> int:
        return self.totals.requests

    @property
    def hit_rate(self) -> float | None:
        return self.totals.hit_rate


class ObservedPrompt(Struct, frozen=True):
    """Requests to one model whose bodies open with much the same text."""

    traffic: ObservedTraffic
    place: LogLine
    """Its first request."""
    compared: int
    """The requests that had an earlier one to compare with."""
    differences: tuple[Difference, ...]
    """The most frequent first."""
    number: int
    """In the order in which prompts first appear in the log."""
    repeated_tokens: int = 0
    """The text that a request has in common with the one before, on average."""
    is_cacheable: bool = True
    """False where the cache model would read none of that text, however it were laid out."""
    unread_tokens: int = 0
    """Over the whole log, the text ahead of any difference that a warm cache could have read, and did not."""
    shared_tokens: int = 0
    """The opening that a request has in common with the one before, on average."""
    stack: tuple[str, ...] = ()
    """The application's `path:line` on the stack of its first request, the innermost first."""
    seconds: float = 0.0
    """From its first request to its last. 0 if they have no times."""


class Observed(Struct, frozen=True):
    """What `check` takes from logs. The busiest model and prompt come first."""

    models: tuple[ObservedTraffic, ...]
    prompts: tuple[ObservedPrompt, ...]
    skipped: tuple[SkippedLine, ...]
    skipped_count: int
    """`skipped` holds only the first of very many."""


class Diagnosis(Struct, frozen=True):
    name: str
    model: str
    message: str
    evidence: str
    next_step: str
    usd: float | None = None
    """What it cost over the log, where that can be told."""


class Latency(Struct, frozen=True):
    """One model's requests that read from the cache, against those that read nothing. Medians, in seconds."""

    model: str
    measure: Wait
    hits: int
    misses: int
    hit_seconds: float | None
    miss_seconds: float | None


class Measure(Struct, frozen=True):
    """One figure of a log, to be compared with another log's."""

    value: float | None
    error: float = 0.0
    """Its standard error."""


class UsageReport(Struct, frozen=True):
    totals: Totals
    days: tuple[tuple[str | None, Totals], ...]
    """ISO dates in UTC, then None for records with no time."""
    models: tuple[tuple[str, Totals], ...]
    """The costliest first."""
    days_by_model: tuple[tuple[str | None, str, Totals], ...]
    costliest_tasks: tuple[Task, ...]
    diagnoses: tuple[Diagnosis, ...]
    observed: Observed
    notes: tuple[str, ...]
    """What was assumed or left out."""
    duplicates: int
    lines_without_usage: int
    vs: str | None = None
    """The second set of prices, in words."""
    latencies: tuple[Latency, ...] = ()
    group_by: str | None = None
    groups: tuple[tuple[str | None, Totals], ...] = ()
    """The costliest first. None stands for the records that lack the field."""
    span: tuple[float, float] | None = None
    """The times of the first and the last request."""
    measures: dict[str, Measure] | None = None
    """By name, for a log that is compared."""


Trend = Literal["better", "worse", "same", "unclear", "unknown"]


class Change(Struct, frozen=True):
    name: str
    before: float | None
    after: float | None
    outcome: Trend


class LogComparison(Struct, frozen=True):
    """Two logs, from before and after a change."""

    logs: tuple[str, str]
    before: UsageReport
    after: UsageReport
    changes: tuple[Change, ...]
    verdict: Trend | Literal["mixed"]
    notes: tuple[str, ...]
