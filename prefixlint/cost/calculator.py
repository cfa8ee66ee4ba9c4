"""What a workload would cost with a prefix cache, and without.

The cache model says what a hit and a miss do at each turn. The bill weighs the two by the chance of a hit, so
its counts are expected values and can be fractions.
"""

from collections.abc import Callable
from decimal import Decimal, localcontext

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.cost.bill import MILLION, Bill
from prefixlint.cost.cache_model import Block, CacheUse, Prompt, bill_of, cache_use, helpful_marker
from prefixlint.cost.traffic import share_within
from prefixlint.model.caching import CacheRules, Prices

# Enough digits that no product of counts and prices that the command accepts is rounded.
PRECISION = 120


class Workload(Struct, frozen=True, kw_only=True):
    prefix: int
    input: int = 0
    output: int = 0
    requests: int
    turns: int = 1
    """The requests in one conversation. Each turn's input and output are history to the next."""
    hit_rate: Decimal | None = None
    gap_seconds: Decimal | None = None
    """Requests come evenly, this far apart."""
    requests_per_day: Decimal | None = None
    """Requests come at random, at this average rate."""
    storage_hours: Decimal = Decimal(0)

    @property
    def is_timed(self) -> bool:
        return self.gap_seconds is not None or self.requests_per_day is not None

    def recounted(self, ratio: float) -> "Workload":
        """The same text for a model that counts `ratio` times as many tokens."""
        if ratio == 1:
            return self
        prefix, fresh, output = (round(tokens * ratio) for tokens in (self.prefix, self.input, self.output))
        return replace(self, prefix=prefix, input=fresh, output=output)


class Offer(Struct, frozen=True, kw_only=True):
    """The cache rules and prices of a model, or prices alone."""

    model: str | None
    prices: Callable[[int, int], Prices]
    """Gives the prices for a prompt length and a TTL."""
    rules: CacheRules
    ttl_seconds: int
    ttls: tuple[int, ...]
    """The TTLs to choose from. Empty for a cache object, which is paid for by the hour."""
    storage: Decimal = Decimal(0)
    """The price of storing a million tokens for an hour."""
    assumptions: tuple[str, ...] = ()

    @property
    def minimum(self) -> int:
        """The shortest prefix that is cached, which is a whole number of intervals."""
        minimum, interval = self.rules.minimum or 0, self.rules.interval
        return minimum + -minimum % interval


class TtlChoice(Struct, frozen=True):
    ttl_seconds: int
    hit_rate: Decimal
    total: Decimal


class Quote(Struct, frozen=True):
    """What a workload costs under an offer."""

    work: Workload
    offer: Offer
    prices: Prices
    """For the first request of a conversation."""
    hit_rate: Decimal
    """The share of requests that read from the cache."""
    bill: Bill
    break_even_uses: int | None
    one_use: Bill
    """The prefix alone, written once and never read."""
    ttl_choices: tuple[TtlChoice, ...]
    """The cheapest first. Empty unless the timing of requests is known."""


def quote(work: Workload, offer: Offer) -> Quote:
    with localcontext(prec=PRECISION):
        prices = offer.prices(work.prefix + work.input, offer.ttl_seconds)
        storage = offer.storage * work.storage_hours
        choices = []
        for ttl in offer.ttls if work.is_timed else ():
            bill, hit_rate = _bill(work, offer, ttl)
            choices.append(TtlChoice(ttl, hit_rate, bill.total))
        choices.sort(key=lambda choice: (choice.total, choice.ttl_seconds != offer.ttl_seconds))
        bill, hit_rate = _bill(work, offer, offer.ttl_seconds)
        _, first = _hit_and_miss(replace(work, input=0), offer.rules, turn=0)
        one_use = bill_of(first, prices) + Bill(storage=bill.storage)
        uses = break_even_uses(prices, storage) if first.written else None
        return Quote(work, offer, prices, hit_rate, bill, uses, one_use, tuple(choices))


def break_even_uses(prices: Prices, storage: Decimal = Decimal(0)) -> int | None:
    """The least N for which write + (N - 1) x read + storage is below N x input. None if there is none."""
    premium = prices.write + storage - prices.input
    if premium < 0:
        return 1
    discount = prices.input - prices.read
    return int(premium // discount) + 2 if discount > 0 else None


def _warm_share(work: Workload, offer: Offer, ttl_seconds: int) -> Decimal:
    """The chance that a request finds the entry that an earlier one left."""
    if work.hit_rate is not None:
        return work.hit_rate
    if work.storage_hours and offer.storage:
        return Decimal(1)
    if work.gap_seconds is not None:
        # An entry has expired by the time that a request comes exactly one TTL later.
        return Decimal(work.gap_seconds < ttl_seconds)
    if work.requests_per_day is not None:
        return Decimal(f"{share_within(ttl_seconds, float(work.requests_per_day)):.12f}")
    return Decimal(1)


def _bill(work: Workload, offer: Offer, ttl_seconds: int) -> tuple[Bill, Decimal]:
    """The bill, and the hit rate behind it."""
    warm = _warm_share(work, offer, ttl_seconds)
    conversations, cut_short = divmod(work.requests, work.turns)
    bill = Bill(storage=work.prefix * offer.storage * work.storage_hours / MILLION)
    all_hits = Decimal(0)
    rules = replace(offer.rules, ttl_seconds=ttl_seconds)
    for turn in range(min(work.turns, work.requests)):
        requests = conversations + (turn < cut_short)
        hit, miss = _hit_and_miss(work, rules, turn)
        # A given hit rate already counts the first requests, which always miss.
        cold = cold_requests(work, rules) if turn == 0 and work.hit_rate is None else 0
        hits = warm * max(requests - cold, 0) if hit.read else Decimal(0)
        prices = offer.prices(hit.tokens, ttl_seconds)
        for use, times in ((hit, hits), (miss, requests - hits)):
            bill += bill_of(use, prices, output=work.output) * times
        all_hits += hits
    return bill, all_hits / work.requests


def cold_requests(work: Workload, rules: CacheRules) -> int:
    """How many conversations open with a miss, from an empty cache."""
    prefix = Block("prefix", work.prefix, "system", marker=helpful_marker(rules))
    opening = Prompt((prefix, Block(None, work.input, "user")))
    second, later = (cache_use(opening, opening, rules, is_second=each).read for each in (True, False))
    return 1 + (second < later)


def _hit_and_miss(work: Workload, rules: CacheRules, turn: int) -> tuple[CacheUse, CacheUse]:
    """The cache use of one turn, counted from 0, if the previous entry is alive and if it has expired."""
    marker = helpful_marker(rules)
    prefix = Block("prefix", work.prefix, "system", marker=marker)
    question = Block(None, work.input, "user", marker=marker)
    previous: tuple[Block, ...]
    current: tuple[Block, ...]
    if work.turns == 1:
        # Input that no later request repeats is kept out of the cache.
        previous = current = (prefix,)
    elif turn == 0:
        previous = current = (prefix, question)
    else:
        asked = Block("asked", (turn - 1) * (work.input + work.output) + work.input, "history")
        previous = (prefix, replace(asked, marker=marker))
        current = (prefix, asked, Block(None, work.output, "assistant"), question)
    hit, miss = (cache_use(before, Prompt(current), rules) for before in (Prompt(previous), None))
    outside = work.input if work.turns == 1 else 0
    return replace(hit, full=hit.full + outside), replace(miss, full=miss.full + outside)
