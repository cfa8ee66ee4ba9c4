"""The traffic that a log shows, for each model and for each prompt."""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from msgspec.structs import replace

from prefixlint.cost.cache_model import best_use
from prefixlint.cost.traffic import DAY_SECONDS
from prefixlint.model.usage import ObservedPrompt, ObservedTraffic, Totals
from prefixlint.usage.billing.bills import Bills, Sums
from prefixlint.usage.billing.conversations import Conversations, gaps_between
from prefixlint.usage.billing.pricing import PricedSeries
from prefixlint.usage.bodies.prompt_groups import PromptGroup
from prefixlint.usage.bodies.stacks import own_frames
from prefixlint.usage.fields.counts import LONG_TTLS

# A rate is not drawn from a log that spans less than this: three test calls are not a day's traffic.
MIN_SPAN_SECONDS = 600


class RequestStream:
    """The requests of one model or one prompt: their totals, cache rules, and the gaps between them."""

    def __init__(self, all_series: Sequence[PricedSeries], totals: Totals, bills: Bills) -> None:
        self.totals = totals
        self.rules = max(all_series, key=lambda priced: _requests_of(priced, bills)).rules
        if not self.rules.known:
            # An assumed minimum is no ground for calling a miss unavoidable.
            self.rules = replace(self.rules, minimum=None)
        times = sorted(filter(None, chain.from_iterable(priced.times for priced in all_series)))
        ends = [*times[:1], *times[-1:], *filter(None, chain.from_iterable(a.sum_times for a in all_series))]
        self.span = (min(ends), max(ends)) if ends else None
        gaps = gaps_between(times)
        del times
        self.gaps = array("d", sorted(gaps))
        self.ttl_seconds = self.rules.ttl_seconds
        buckets = [bucket.sums for priced in all_series for bucket in bills.buckets_of[priced].values()]
        sums = sum(buckets, Sums())
        for ttl, written in zip(LONG_TTLS, (sums.write_1h, sums.write_12h), strict=True):
            if 2 * written > totals.write_tokens:
                self.ttl_seconds = ttl

    @property
    def within_ttl_share(self) -> float | None:
        return bisect_right(self.gaps, self.ttl_seconds) / len(self.gaps) if self.gaps else None

    def unread(self, readable_tokens: float) -> float:
        """How many of `readable_tokens`, which a cache could have served, were paid for in full."""
        totals = self.totals
        reported = totals.reported_tokens / max(totals.prompt_tokens, 1)
        return max(readable_tokens * reported - totals.read_tokens, 0.0)

    def observe(self, days: float | None, readable_tokens: float) -> ObservedTraffic:
        """`readable_tokens` is what the cache model reads when the requests are laid out at their best."""
        totals, warm = self.totals, self.within_ttl_share
        avoidable = None
        if totals.usd is not None and totals.reported_tokens:
            paid_for = max(totals.reported_tokens - totals.read_tokens, 1)
            avoidable = max(
                float(totals.usd_over_reads) * min(self.unread(readable_tokens) / paid_for, 1), 0.0
            )
        return ObservedTraffic(
            model=self.rules.model,
            platform=self.rules.platform if self.rules.known else None,
            totals=totals,
            requests_per_day=totals.requests / days
            if days and self.span and not totals.uncounted_rows
            else None,
            ttl_seconds=self.ttl_seconds,
            within_ttl_share=warm,
            turns_per_conversation=None,
            history_tokens=None,
            avoidable_usd=avoidable,
        )


def _requests_of(priced: PricedSeries, bills: Bills) -> int:
    return sum(bucket.sums.requests for bucket in bills.buckets_of[priced].values())


def model_streams(bills: Bills) -> dict[str, RequestStream]:
    """Each model's requests by its name, the busiest first."""
    all_series = defaultdict(list)
    for priced in bills.all_series:
        all_series[priced.name].append(priced)
    totals = bills.by(lambda bucket: bucket.priced.name)
    ranked = sorted(totals, key=lambda name: (-totals[name].requests, name))
    return {name: RequestStream(all_series[name], totals[name], bills) for name in ranked}


def days_covered(streams: Sequence[RequestStream]) -> float | None:
    """The days that the whole log spans, or None if it is too short to give a rate."""
    spans = [stream.span for stream in streams if stream.span]
    if not spans:
        return None
    seconds = max(end for _, end in spans) - min(start for start, _ in spans)
    if not any(time % DAY_SECONDS for span in spans for time in span):
        return seconds / DAY_SECONDS + 1
    requests = sum(stream.totals.requests for stream in streams)
    # N requests have N - 1 gaps between them.
    return seconds * requests / (requests - 1) / DAY_SECONDS if seconds >= MIN_SPAN_SECONDS else None


def observe_model(stream: RequestStream, conversations: Conversations, days: float | None) -> ObservedTraffic:
    """A model's traffic. With no text to compare, each request but the first counts as a repeat."""
    totals = stream.totals
    long_enough = totals.requests - totals.requests_under_minimum
    mean = (totals.prompt_tokens - totals.tokens_under_minimum) // max(long_enough, 1)
    warm = 1 if stream.within_ttl_share is None else stream.within_ttl_share
    observed = stream.observe(days, max(long_enough - 1, 0) * warm * best_use(mean, stream.rules).read)
    if not conversations.count:
        return observed
    return replace(
        observed,
        turns_per_conversation=conversations.turns / conversations.count,
        history_tokens=round(conversations.history_tokens / conversations.turns),
    )


def observe_prompts(bills: Bills, groups: Sequence[PromptGroup], days: float | None) -> list[ObservedPrompt]:
    all_series = defaultdict(list)
    for priced in bills.all_series:
        all_series[priced.series.prompt].append(priced)
    totals = bills.by(lambda bucket: bucket.priced.series.prompt)
    prompts = [
        _observe_prompt(group, RequestStream(all_series[group.number], totals[group.number], bills), days)
        for group in groups
        if group.number in totals
    ]
    return sorted(prompts, key=lambda prompt: (-prompt.traffic.requests, prompt.place))


def _observe_prompt(group: PromptGroup, stream: RequestStream, days: float | None) -> ObservedPrompt:
    totals, characters = stream.totals, max(group.characters, 1)
    tokens_per_character = totals.prompt_tokens / characters / group.scale
    rules = replace(stream.rules, ttl_seconds=stream.ttl_seconds)
    traffic = replace(
        stream.observe(days, group.repeated.readable_tokens(rules, tokens_per_character) * group.scale),
        turns_per_conversation=group.requests
        / (totals.tasks or max(group.requests - group.continued * group.scale, 1)),
        history_tokens=round(group.history_characters / characters * totals.prompt_tokens / group.requests),
    )
    return ObservedPrompt(
        traffic,
        group.place,
        group.compared,
        group.ranked_differences(),
        group.number,
        repeated_tokens=round(group.repeated.mean * tokens_per_character),
        is_cacheable=group.repeated.is_cacheable(rules, tokens_per_character),
        unread_tokens=round(
            stream.unread(group.shared.readable_tokens(rules, tokens_per_character) * group.scale)
        ),
        shared_tokens=round(group.shared.mean * tokens_per_character),
        stack=tuple(f"{frame.path}:{frame.line}" for frame in own_frames(group.stack)),
        seconds=max(group.latest - group.earliest, 0.0),
    )
