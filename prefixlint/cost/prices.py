"""What a model charges: the user's prices, else the catalog's, else those of genai-prices."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cache

from prefixlint.catalog.provider_schema import CacheFacts, PriceTier, ttl_to_seconds
from prefixlint.catalog.providers import DEFAULT_TTL, Model, Providers
from prefixlint.cost.price_lists import Listing, find_listing, price_list_date
from prefixlint.model.caching import CacheRules, Prices

FRESH_DAYS = 90
"""Prices that are older than this are said to be old. Providers change some price about every month."""

# With no time given, prices are today's at this hour, which is outside every provider's peak.
STANDARD_TIME = time(12, tzinfo=UTC)
# Peak hours start and end on the half hour, so one price holds for this long.
_SLOT_SECONDS = 1800
_DAY_SECONDS = 86_400
_HOUR_SECONDS = 3600
_ONE = Decimal(1)
# OpenRouter writes `4.6` where Anthropic writes `4-6`.
_DASHED_VERSION = re.compile(r"(?<=\d)-(?=\d\b)")


class Tariff:
    """One model's prices for any date, prompt length and TTL. Keep it and call `at`, which is memoised."""

    def __init__(
        self, rules: CacheRules, providers: Providers, override: Mapping[str, Decimal] | None = None
    ) -> None:
        self._model = providers.lookup(rules.model, rules.platform)
        self._override = dict(override or {})
        complete = self._override.keys() >= set(Prices.__struct_fields__)
        self.source = None if complete else _find_source(rules, self._model, providers)
        """Where the built-in prices come from. None if there are none, or all are overridden."""
        self.hourly = isinstance(self.source, Listing) and bool(self._model.facts().peak_hours)
        """Whether the time of day can change the prices."""
        self._providers, self._name = providers, rules.model
        self._memo: dict[tuple[float, int, int | None, bool, str | None], Prices | None] = {}

    def thresholds(self, when: datetime | None = None) -> tuple[int, ...]:
        """The prompt lengths above which the prices change."""
        if isinstance(self.source, Listing):
            return self.source.thresholds(datetime.combine(_in_utc(when).date(), STANDARD_TIME))
        return tuple(tier.above for tier in (self.source or ())[1:])

    def doubts(self, today: date | None = None) -> tuple[str, ...]:
        """What a reader should know before quoting the built-in prices, each as a clause."""
        if self.source is None or "input" in self._override:
            return ()
        if isinstance(self.source, Listing):
            dated, remedy = price_list_date(), "genai-prices"
            is_own = self.source.provider == self._providers.platforms[self._model.platform].price_list
        else:
            cited = self._model.origins()["prices"]
            dated, remedy, is_own = cited.citation.date, "prefixlint", cited.platform == self._model.platform
        found = []
        if not is_own:
            host, maker = (
                self._providers.platforms[p].title for p in (self._model.platform, self._model.maker)
            )
            found.append(f"{host} lists no price for {self._name}, and is taken to charge what {maker} does")
        if dated and ((today or _in_utc(None).date()) - dated).days > FRESH_DAYS:
            found.append(f"prices are more than {FRESH_DAYS} days old ({dated}); upgrade {remedy}")
        return tuple(found)

    @property
    def varies_today(self) -> bool:
        """Whether it has peak hours at present."""
        today = datetime.now(UTC).date()
        return self.hourly and any(self.at(datetime.combine(today, time(h))) != self.at() for h in range(24))

    def at(
        self,
        when: datetime | None = None,
        *,
        prompt_tokens: int = 0,
        ttl_seconds: int | None = None,
        marked: bool = False,
        service_tier: str | None = None,
    ) -> Prices | None:
        """None for an unpriced model. A time with no zone is in UTC.

        `prompt_tokens` includes cached tokens, `marked` says that the request has a cache marker, and
        `service_tier` is `batch`, `flex` or `priority`.
        """
        when = _in_utc(when)
        slot = when.timestamp() // (_SLOT_SECONDS if self.hourly else _DAY_SECONDS)
        tier = bisect_left(self.thresholds(when), prompt_tokens) if prompt_tokens else 0
        key = (slot, tier, ttl_seconds, marked, service_tier)
        if key not in self._memo:
            listed = self._listed(when, prompt_tokens, service_tier)
            facts = self._model.facts(when.date())
            self._memo[key] = complete_prices(listed, self._override, facts, ttl_seconds, marked)
        return self._memo[key]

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


def _find_source(
    rules: CacheRules, model: Model, providers: Providers
) -> Listing | tuple[PriceTier, ...] | None:
    """A host's own prices come first. Where it lists none, it is taken to charge what the maker does."""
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


@cache
def _tariff(rules: CacheRules, providers: Providers, override: frozenset[tuple[str, Decimal]]) -> Tariff:
    return Tariff(rules, providers, dict(override))


def prices_for(
    rules: CacheRules,
    providers: Providers,
    *,
    when: datetime | None = None,
    ttl_seconds: int | None = None,
    override: Mapping[str, Decimal] | None = None,
    prompt_tokens: int = 0,
    marked: bool = False,
    service_tier: str | None = None,
) -> Prices | None:
    """The prices for one request, or None for an unpriced model. `write` is the price for that TTL."""
    return _tariff(rules, providers, frozenset((override or {}).items())).at(
        when, prompt_tokens=prompt_tokens, ttl_seconds=ttl_seconds, marked=marked, service_tier=service_tier
    )
