"""What a model charges: the user's prices, else the catalog's, else those of genai-prices."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, cached_property
from typing import Any, TypeVar, cast

from prefixlint.cache.memory import remembered
from prefixlint.catalog.provider_schema import CacheFacts, PriceTier, ttl_to_seconds
from prefixlint.catalog.providers import DEFAULT_TTL, Model, Providers
from prefixlint.cost.price_lists import Listing, find_listing, price_list_date
from prefixlint.cost.traffic import DAY_SECONDS
from prefixlint.errors import UserError
from prefixlint.model.caching import CacheRules, Prices

T = TypeVar("T")

FRESH_DAYS = 90
"""Prices that are older than this are said to be old. Providers change some price about every month."""

# With no time given, prices are today's at this hour, which is outside every provider's peak.
STANDARD_TIME = time(12, tzinfo=UTC)
# Peak hours start and end on the half hour.
_SLOT_SECONDS = 1800
_HOUR_SECONDS = 3600
_SATURDAY = 5
_ONE = Decimal(1)
# OpenRouter writes `4.6` where Anthropic writes `4-6`.
_DASHED_VERSION = re.compile(r"(?<=\d)-(?=\d\b)")


class Tariff:
    """One model's prices for any date, prompt length and TTL. Keep it and call `at`, which is memoised.

    Answers are also kept between runs, because importing genai-prices takes longer than a warm check.
    """

    def __init__(
        self,
        rules: CacheRules,
        providers: Providers,
        override: Mapping[str, Decimal] | None = None,
        service_tier: str | None = None,
        unknown_host: str = "",
    ) -> None:
        """`service_tier` is the default for `at`."""
        self._rules, self._providers = rules, providers
        self._model = providers.lookup(rules.model, rules.platform)
        self._override = dict(override or {})
        self._service_tier, self._unknown_host = service_tier, unknown_host
        self.hourly = bool(self._model.facts().peak_hours)
        """Whether the time of day can change the prices."""
        self.slot_seconds = _SLOT_SECONDS if self.hourly else DAY_SECONDS
        """One set of prices holds for this long."""
        self._memo: dict[tuple[object, ...], Any] = {}

    @cached_property
    def source(self) -> Listing | tuple[PriceTier, ...] | None:
        """Where the built-in prices come from. None if there are none, or all are overridden."""
        if self._override.keys() >= set(Prices.__struct_fields__):
            return None
        return _find_source(self._rules, self._model, self._providers)

    def _memoised(self, question: tuple[object, ...], schema: Any, answer: Callable[[], T]) -> T:
        if question not in self._memo:
            rules = self._rules
            key = (rules.model, rules.platform, rules.known, self._override, *question)
            self._memo[question] = remembered("prices", key, schema, answer)
        return cast(T, self._memo[question])

    def thresholds(self, when: datetime | None = None) -> tuple[int, ...]:
        """The prompt lengths above which the prices change."""
        day = _in_utc(when).date()

        def find() -> tuple[int, ...]:
            if isinstance(self.source, Listing):
                return self.source.thresholds(datetime.combine(day, STANDARD_TIME))
            return tuple(tier.above for tier in (self.source or ())[1:])

        return self._memoised(("thresholds", day), tuple[int, ...], find)

    def doubts(self, today: date | None = None) -> tuple[str, ...]:
        """Caveats about the built-in prices, such as their age, each as a clause."""
        day = today or _in_utc(None).date()
        question = ("doubts", day, self._unknown_host)
        return self._memoised(question, tuple[str, ...], lambda: tuple(self._doubts(day)))

    def _doubts(self, today: date) -> Iterator[str]:
        if self.source is None or "input" in self._override:
            return
        host, maker = (self._providers.platforms[p] for p in (self._model.platform, self._model.maker))
        if isinstance(self.source, Listing):
            dated, package, is_own = (
                price_list_date(),
                "genai-prices",
                self.source.provider == host.price_list,
            )
        else:
            cited = self._model.origins()["prices"]
            dated, package, is_own = cited.citation.date, "prefixlint", cited.platform == self._model.platform
        if self._unknown_host:
            yield f"{self._unknown_host} is an unknown provider, taken to cache and charge like {host.title}"
        elif not is_own:
            yield f"no price for {self._rules.model} on {host.title} is known, so {maker.title}'s is taken"
        if dated and (today - dated).days > FRESH_DAYS:
            yield f"prices are more than {FRESH_DAYS} days old ({dated}); upgrade {package}"

    @property
    def varies_today(self) -> bool:
        """Whether the prices currently differ between peak and off-peak hours."""
        if not self.hourly:
            return False
        day = datetime.now(UTC).date()
        while _is_day_off(day, self._model.facts(day).peak_calendar):
            day += timedelta(days=1)
        return len({self.at(datetime.combine(day, time(hour))) for hour in range(24)}) > 1

    def at(
        self,
        when: datetime | None = None,
        *,
        prompt_tokens: int = 0,
        ttl_seconds: int | None = None,
        marked: bool = False,
        service_tier: str | None = None,
    ) -> Prices | None:
        """The prices in force at a time, or None for an unpriced model. A time with no zone is in UTC.

        `prompt_tokens` includes cached tokens, `marked` says that the request has a cache marker, and
        `service_tier` is `batch`, `flex` or `priority`.
        """
        moment, service_tier = _in_utc(when), service_tier or self._service_tier
        slot = moment.timestamp() // self.slot_seconds
        tier = bisect_left(self.thresholds(moment), prompt_tokens) if prompt_tokens else 0

        def find() -> Prices | None:
            facts = self._model.facts(moment.date())
            has_peak = facts.peak_hours and not _is_day_off(moment.date(), facts.peak_calendar)
            priced_at = moment if has_peak else datetime.combine(moment.date(), STANDARD_TIME)
            listed = self._listed(priced_at, prompt_tokens, service_tier)
            return complete_prices(listed, self._override, facts, ttl_seconds, marked)

        return self._memoised((slot, tier, ttl_seconds, marked, service_tier), Prices | None, find)

    def _listed(self, when: datetime, prompt_tokens: int, service_tier: str | None) -> dict[str, Decimal]:
        if self.source is None:
            return {}
        if isinstance(self.source, Listing):
            return self.source.prices(when, prompt_tokens, service_tier)
        tier = self.source[bisect_left(self.thresholds(), prompt_tokens)]
        return {
            name: price for name in Prices.__struct_fields__ if (price := getattr(tier, name)) is not None
        }


def _in_utc(when: datetime | None) -> datetime:
    if when is None:
        return datetime.combine(datetime.now(UTC).date(), STANDARD_TIME)
    return when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)


@cache
def _is_day_off(day: date, country: str | None) -> bool:
    if country is None:
        return False
    from holidays import country_holidays

    try:
        return day in country_holidays(country) or day.weekday() >= _SATURDAY
    except NotImplementedError as error:
        raise UserError(f"`peak-calendar: {country}` names no country; give a code such as CN") from error


def _find_source(
    rules: CacheRules, model: Model, providers: Providers
) -> Listing | tuple[PriceTier, ...] | None:
    """The price list entry or the catalog's tiers for a model: the host's if it has any, else the maker's."""
    if model.name and not rules.known:
        # A known model behind an unknown provider's prefix.
        return None
    prefixes = (model.platform, *providers.platforms[model.platform].prefixes)
    steps = providers.as_path(rules.model).split("/")
    # `mistral-large-2411` caches like `mistral-large-latest`, but is not sold at its price.
    pinned = model.is_release and str(model.name).endswith("-latest") and model.bare_id != model.name
    for platform in dict.fromkeys((model.platform, model.maker)):
        file = providers.platforms[platform]
        stated = [cited.statement.prices for cited in model.statements if cited.platform == platform]
        if (tiers := next(filter(None, reversed(stated)), None)) and not pinned:
            return tuple(sorted(tiers, key=lambda tier: tier.above))
        # Hosts list a model under the longer forms: `vendor/model`, or an id with its region.
        spellings = ["/".join(steps[1:] if len(steps) == 2 and steps[0] == platform else steps[-2:])]
        if model.is_release or steps[0] in (*prefixes, "models"):
            spellings += [steps[-1], model.bare_id]
        elif model.name:
            spellings = []
        if model.name and not pinned:
            names = (model.name, _DASHED_VERSION.sub(".", model.name))
            spellings += [prefix + name for prefix in ("", *file.price_prefixes) for name in names]
        if file.price_list and (listing := find_listing(file.price_list, spellings, exact=not model.name)):
            return listing
    return None


def complete_prices(
    listed: Mapping[str, Decimal],
    override: Mapping[str, Decimal],
    facts: CacheFacts,
    ttl_seconds: int | None = None,
    marked: bool = False,
) -> Prices | None:
    """Fill in the cache prices that nobody gave from the model's multipliers."""
    price = override.get("input", listed.get("input"))
    if price is None:
        return None

    def cache_price(name: str, multiplier: Decimal) -> Decimal:
        if name in override:
            return override[name]
        if name in listed and listed.get("input"):
            # A user's own input price keeps the list's discount and premium.
            return listed[name] * price / listed["input"]
        return price * multiplier

    premiums = {ttl_to_seconds(ttl): premium for ttl, premium in (facts.write or {}).items()}
    usual = premiums.get(ttl_to_seconds(facts.ttl or DEFAULT_TTL), _ONE)
    write = cache_price("write", usual)
    read = cache_price("read", _ONE if facts.read is None else facts.read)
    if facts.marked and (marked or facts.needs_marker):
        write = override.get("write", price * facts.marked.write)
        read = override.get("read", price * facts.marked.read)
    premium = premiums.get(ttl_seconds or 0, usual)
    if "write" in override:
        write = write * premium / usual if usual else write
    elif ttl_seconds == _HOUR_SECONDS and "write_1h" in listed:
        write = cache_price("write_1h", premium)
    elif premium != usual:
        write = price * premium
    return Prices(price, write, read, override.get("output", listed.get("output", Decimal(0))))
