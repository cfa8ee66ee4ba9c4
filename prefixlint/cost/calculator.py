"""What a workload would cost with a prefix cache, and without.

A miss writes the prefix and a hit renews it. Counts are expected values, so they can be fractions, and a
hit is not rounded down to a provider's block size.
"""

from collections.abc import Callable
from decimal import Decimal, localcontext

from msgspec import Struct

from prefixlint.cost.bill import MILLION, Bill, bill_for
from prefixlint.cost.traffic import share_within
from prefixlint.model.caching import Prices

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


class Offer(Struct, frozen=True, kw_only=True):
    """A model, or a bare price list."""

    model: str | None
    prices: Callable[[int, int], Prices]
    """By prompt length and TTL."""
    ttl_seconds: int
    ttls: tuple[int, ...]
    """All that it offers. Empty for a cache object, which is paid for by the hour."""
    minimum: int = 0
    storage: Decimal = Decimal(0)
    """For a million tokens for an hour."""
    assumptions: tuple[str, ...] = ()


class TtlChoice(Struct, frozen=True):
    ttl_seconds: int
    hit_rate: Decimal
    total: Decimal


class Quote(Struct, frozen=True):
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
        one_use = bill_for(prices, write=work.prefix) + Bill(storage=bill.storage)
        uses = break_even_uses(prices, storage) if work.prefix >= max(offer.minimum, 1) else None
        return Quote(offer, prices, hit_rate, bill, uses, one_use, tuple(choices))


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
    stored = work.prefix
    for turn in range(min(work.turns, work.requests)):
        requests = conversations + (turn < cut_short)
        prompt = work.prefix + turn * (work.input + work.output) + work.input
        # In a conversation the whole prompt is written, because the next turn opens with it.
        cached = prompt if work.turns > 1 else work.prefix
        cached = cached if cached >= offer.minimum else 0
        # A given hit rate already counts the very first request, which always misses.
        cold = turn == 0 and work.hit_rate is None
        hits = warm * (requests - cold) if stored >= max(offer.minimum, 1) else Decimal(0)
        bill += bill_for(
            offer.prices(prompt, ttl_seconds),
            input=requests * (prompt - cached),
            write=requests * cached - hits * stored,
            read=hits * stored,
            output=requests * work.output,
        )
        all_hits += hits
        stored = cached
    return bill, all_hits / work.requests
