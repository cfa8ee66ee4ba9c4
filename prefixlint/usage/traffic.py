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
from prefixlint.usage.accounts import LONG_TTLS, Account
from prefixlint.usage.billing import Books
from prefixlint.usage.conversations import Conversations, gaps_between
from prefixlint.usage.prompt_groups import PromptGroup
from prefixlint.usage.stacks import own_frames

# A rate is not drawn from a log that spans less than this: three test calls are not a day's traffic.
MIN_SPAN_SECONDS = 600


class Stream:
    """The requests of some accounts of one model, in order of time."""

    def __init__(self, accounts: Sequence[Account], totals: Totals, books: Books) -> None:
        self.totals = totals
        self.rules = max(accounts, key=lambda account: _requests_of(account, books)).rules
        if not self.rules.known:
            # An assumed minimum is no ground for calling a miss unavoidable.
            self.rules = replace(self.rules, minimum=None)
        times = sorted(filter(None, chain.from_iterable(account.times for account in accounts)))
        ends = [*times[:1], *times[-1:], *filter(None, chain.from_iterable(a.sum_times for a in accounts))]
        self.span = (min(ends), max(ends)) if ends else None
        gaps = gaps_between(times)
        del times
        self.gaps = array("d", sorted(gaps))
        self.ttl_seconds = self.rules.ttl_seconds
        buckets = [bucket.counts for account in accounts for bucket in books.buckets_of[account].values()]
        for column, ttl in enumerate(LONG_TTLS, 4):
            if 2 * sum(counts[column] for counts in buckets) > totals.write_tokens:
                self.ttl_seconds = ttl

    @property
    def within_ttl_share(self) -> float | None:
        return bisect_right(self.gaps, self.ttl_seconds) / len(self.gaps) if self.gaps else None

    def unread(self, readable_tokens: float) -> float:
        """Of the tokens that the cache could have given back, those that it did not."""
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


def _requests_of(account: Account, books: Books) -> int:
    return sum(bucket.counts[0] for bucket in books.buckets_of[account].values())


def model_streams(books: Books) -> dict[str, Stream]:
    """The busiest first."""
    accounts = defaultdict(list)
    for account in books.accounts:
        accounts[account.name].append(account)
    totals = books.by(lambda bucket: bucket.account.name)
    ranked = sorted(totals, key=lambda name: (-totals[name].requests, name))
    return {name: Stream(accounts[name], totals[name], books) for name in ranked}


def days_covered(streams: Sequence[Stream]) -> float | None:
    """The length of the whole log, so that one burst of a rare prompt is not taken for its rate."""
    spans = [stream.span for stream in streams if stream.span]
    if not spans:
        return None
    seconds = max(end for _, end in spans) - min(start for start, _ in spans)
    if not any(time % DAY_SECONDS for span in spans for time in span):
        return seconds / DAY_SECONDS + 1
    requests = sum(stream.totals.requests for stream in streams)
    # N requests have N - 1 gaps between them.
    return seconds * requests / (requests - 1) / DAY_SECONDS if seconds >= MIN_SPAN_SECONDS else None


def observe_model(stream: Stream, conversations: Conversations, days: float | None) -> ObservedTraffic:
    """With no text to compare, every request but the first is taken to repeat an earlier one in full."""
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


def observe_prompts(books: Books, groups: Sequence[PromptGroup], days: float | None) -> list[ObservedPrompt]:
    accounts = defaultdict(list)
    for account in books.accounts:
        accounts[account.series.prompt].append(account)
    totals = books.by(lambda bucket: bucket.account.series.prompt)
    prompts = [
        _observe_prompt(group, Stream(accounts[group.number], totals[group.number], books), days)
        for group in groups
        if group.number in totals
    ]
    return sorted(prompts, key=lambda prompt: (-prompt.traffic.requests, prompt.place))


def _observe_prompt(group: PromptGroup, stream: Stream, days: float | None) -> ObservedPrompt:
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
    )
