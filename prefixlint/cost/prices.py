"""What a model charges: the user's prices, else the catalog's, else those of genai-prices."""

from bisect import bisect_left
from collections.abc import Mapping
from datetime import UTC, datetime, time
from decimal import Decimal
from functools import cache

from prefixlint.catalog.provider_schema import CacheFacts, PriceTier, ttl_to_seconds
from prefixlint.catalog.providers import DEFAULT_TTL, Model, Providers
from prefixlint.cost.price_lists import Listing, find_listing
from prefixlint.model.caching import CacheRules, Prices

# With no time given, prices are today's at this hour, which is outside every provider's peak.
STANDARD_TIME = time(12, tzinfo=UTC)
# Peak hours start and end on the half hour, so one price holds for this long.
_SLOT_SECONDS = 1800
_DAY_SECONDS = 86_400
_HOUR_SECONDS = 3600
_ONE = Decimal(1)


class Tariff:
    """One model's prices for any date, prompt length and TTL. Keep it and call `at`, which is memoised."""

    def __init__(
        self, rules: CacheRules, providers: Providers, override: Mapping[str, Decimal] | None = None
    ) -> None:
        self._model = providers.lookup(rules.model, rules.platform)
        self._override = dict(override or {})
        complete = self._override.keys() >= set(Prices.__struct_fields__)
        self.source = None if complete else _find_source(rules.model, self._model, providers)
        """Where the built-in prices come from. None if there are none, or the override leaves no use for them."""
        self.thresholds: tuple[int, ...] = ()
        """The prompt lengths above which the prices change."""
        self.hourly = isinstance(self.source, Listing) and self.source.hourly
        """Whether the time of day can change the prices."""
        if isinstance(self.source, Listing):
            self.thresholds = tuple(sorted(self.source.thresholds))
        elif self.source:
            self.thresholds = tuple(tier.above for tier in self.source[1:])
        self._memo: dict[tuple[float, int, int | None, bool, str | None], Prices | None] = {}

    @property
    def lacks_output(self) -> bool:
        """Whether the output price is zero only because nobody gave one."""
        return self.source is None and "output" not in self._override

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
        if when is None:
            when = datetime.combine(datetime.now(UTC).date(), STANDARD_TIME)
        elif when.tzinfo is None:
            when = when.replace(tzinfo=UTC)
        slot = when.timestamp() // (_SLOT_SECONDS if self.hourly else _DAY_SECONDS)
        key = (slot, bisect_left(self.thresholds, prompt_tokens), ttl_seconds, marked, service_tier)
        if key not in self._memo:
            listed = self._listed(when, prompt_tokens, service_tier)
            facts = self._model.facts(when.astimezone(UTC).date())
            self._memo[key] = _complete(listed, self._override, facts, ttl_seconds, marked)
        return self._memo[key]

    def _listed(self, when: datetime, prompt_tokens: int, service_tier: str | None) -> dict[str, Decimal]:
        if self.source is None:
            return {}
        if isinstance(self.source, Listing):
            return self.source.prices(when, prompt_tokens, service_tier)
        tier = self.source[bisect_left(self.thresholds, prompt_tokens)]
        return {
            name: price for name in Prices.__struct_fields__ if (price := getattr(tier, name)) is not None
        }


def _find_source(spelling: str, model: Model, providers: Providers) -> Listing | tuple[PriceTier, ...] | None:
    """A host's own prices come first. Where it lists none, it is taken to charge what the maker does."""
    steps = spelling.strip().lower().split("/")
    if (head := steps[0].partition(":"))[0] in providers.platforms[model.platform].prefixes:
        steps[0] = head[2]
    known = model.name is not None
    for platform in dict.fromkeys((model.platform, model.maker)):
        stated = [cited.statement.prices for cited in model.statements if cited.platform == platform]
        tiers = next(filter(None, reversed(stated)), None)
        # A dated release keeps its own price, where the catalog only corrects that of a moving alias.
        moving = model.name and model.name.endswith("-latest") and not model.name.startswith(model.bare_id)
        if tiers and not moving:
            return tuple(sorted(tiers, key=lambda tier: tier.above))
        if not (price_list := providers.platforms[platform].price_list):
            continue
        # Hosts list a model under the longer forms: `vendor/model`, or an id with its region.
        spellings = ["/".join(steps[-2:]), steps[-1], model.bare_id] if platform == model.platform else []
        if known:
            listing = find_listing(price_list, [*spellings, model.bare_id, str(model.name)], exact=False)
        elif providers.platforms[platform].family:
            listing = find_listing(price_list, ["/".join(steps).removeprefix("models/")], exact=True)
            if listing is None and steps[0] in providers.platforms[platform].prefixes:
                listing = find_listing(price_list, [model.bare_id], exact=True)
        else:
            listing = find_listing(price_list, spellings, exact=True)
        if listing:
            return listing
    return None


def _complete(
    listed: Mapping[str, Decimal],
    override: Mapping[str, Decimal],
    facts: CacheFacts,
    ttl_seconds: int | None,
    marked: bool,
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
    elif premium != usual or (ttl_seconds == _HOUR_SECONDS and "write_1h" in listed):
        write = cache_price("write_1h" if ttl_seconds == _HOUR_SECONDS else "", premium)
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
