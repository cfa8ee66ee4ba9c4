"""The cache rules and prices that hold for each series of a log."""

from array import array
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from msgspec.structs import astuple

from prefixlint.catalog.providers import Providers
from prefixlint.cost.prices import Tariff
from prefixlint.model.caching import CacheRules, Prices
from prefixlint.usage.fields.counts import LONG_TTLS
from prefixlint.usage.options import UsageOptions, rules_of
from prefixlint.usage.reading.ledger import Series

SPECIAL_TIERS = ("batch", "flex", "priority", "fast")


class RateCard(NamedTuple):
    """The prices with writes at the default TTL, and at each of `LONG_TTLS`."""

    usual: Prices
    hour: Prices
    half_day: Prices


class PricedSeries:
    """A series with its cache rules and prices, and the times of its requests."""

    def __init__(
        self,
        series: Series,
        name: str,
        includes_cache: bool,
        rules: CacheRules,
        tariffs: tuple[Tariff, Tariff | None],
        vs_ratio: float = 1,
    ) -> None:
        """`vs_ratio` is the tokens that the second tariff's model counts for each logged one."""
        self.series = series
        self.name = name
        self.includes_cache = includes_cache
        self.rules = rules
        self.tariff, self.vs_tariff = tariffs
        self.vs_ratio = vs_ratio
        self.thresholds_in = cache(self._thresholds_in)
        self.slot_seconds = min(tariff.slot_seconds for tariff in tariffs if tariff)
        self.minimum = (rules.known and rules.minimum) or 0
        self.is_single = series.is_request and not series.kind.sums
        """Each row is one request."""
        self.is_canned = series.kind.is_canned
        self.times = array("d")
        """The times of its single requests, if they were real traffic."""
        self.sum_times = array("d")
        """The times of its sums that say how many requests they hold."""

    def _thresholds_in(self, slot: float) -> list[int]:
        """The prompt lengths above which either set of prices changes, in one slot of time."""
        when = datetime.fromtimestamp(slot * self.slot_seconds, UTC) if slot else None
        others = self.vs_tariff.thresholds(when) if self.vs_tariff else ()
        return sorted({*self.tariff.thresholds(when), *(int(length / self.vs_ratio) for length in others)})


def price_series(
    every: Iterable[Series],
    includes_cache: Callable[[Series], bool],
    options: UsageOptions,
    providers: Providers,
) -> list[PricedSeries]:
    """Each series with the rules and prices of its model, in the same order."""

    @cache
    def tariffs(rules: CacheRules) -> tuple[Tariff, Tariff | None]:
        other = None
        if options.vs_model:
            other = Tariff(providers.rules_for(options.vs_model), providers, options.vs_prices)
        elif options.vs_prices:
            other = Tariff(rules, providers, {**(options.prices or {}), **options.vs_prices})
        return Tariff(rules, providers, options.prices), other

    all_series = []
    for series in every:
        name = series.model or options.model or options.default_model or ""
        rules = rules_of(series.model, series.platform, options, providers)
        ratio = providers.token_ratio(rules.model, options.vs_model) if options.vs_model else 1
        all_series.append(PricedSeries(series, name, includes_cache(series), rules, tariffs(rules), ratio))
    return all_series


def card_for(
    tariff: Tariff | None, series: Series, when: datetime | None, prompt_tokens: int
) -> RateCard | None:
    """The prices for a prompt of this length at this time. None for an unpriced model."""
    if tariff is None:
        return None
    usual, hour, half_day = (_prices(tariff, series, when, prompt_tokens, ttl) for ttl in (None, *LONG_TTLS))
    return RateCard(usual, hour, half_day) if usual and hour and half_day else None


def _prices(
    tariff: Tariff, series: Series, when: datetime | None, length: int, ttl: int | None
) -> Prices | None:
    def at(day: datetime | None, tier: str | None) -> Prices | None:
        # Qwen, which has other prices for marked requests, counts writes for those alone.
        return tariff.at(
            day, prompt_tokens=length, ttl_seconds=ttl, marked=series.counts_writes, service_tier=tier
        )

    prices = at(when, series.tier)
    if prices is None or series.tier not in SPECIAL_TIERS or prices != at(when, None):
        return prices
    # The price list has tiers only from the day it began to record them. Before, they keep today's ratio.
    special, plain = at(None, series.tier), at(None, None)
    if special is None or plain is None:
        return prices
    terms = zip(astuple(prices), astuple(special), astuple(plain), strict=True)
    return Prices(*(price * now / usual if usual else price for price, now, usual in terms))
