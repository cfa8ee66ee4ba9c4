"""Builds the calculator's `Offer` from a model's name and the prices that the user gives."""

from collections.abc import Mapping
from decimal import Decimal

from msgspec.structs import replace

from prefixlint.catalog.provider_schema import CacheFacts, seconds_to_ttl, ttl_to_seconds
from prefixlint.catalog.providers import DEFAULT_TTL, Providers
from prefixlint.cost.calculator import Offer, Workload
from prefixlint.cost.prices import Tariff, complete_prices
from prefixlint.errors import UserError
from prefixlint.model.caching import CacheRules, Prices, TokenRatio

WRITE_FOR_TTL = "write-"
"""Opens the key of a price that holds for one TTL: `write-1h`."""

# For bare prices and for an explicit cache object: any prefix is cached, to its very end.
_EXACT_CACHE = CacheRules(
    model="",
    known=False,
    platform="",
    boundary="breakpoint",
    needs_marker=True,
    honours_markers=True,
    minimum=None,
    interval=1,
    ttl_seconds=ttl_to_seconds(DEFAULT_TTL),
    max_markers=None,
    longer_ttl_first=False,
    ratio=TokenRatio(),
)


def make_offer(
    work: Workload,
    providers: Providers,
    model: str | None,
    given: Mapping[str, Decimal],
    *,
    ttl_seconds: int | None,
    in_dollars: bool,
    option: str,
    is_rival: bool = False,
) -> Offer:
    """The offer for a model or for bare prices. Raises `UserError` if a price or the TTL is unavailable.

    `given` holds the user's prices for a million tokens, and `option` is the flag that sets them. A rival is
    a model shown only for comparison, so it need not offer the same TTL or charge for storage.
    """
    rules = providers.rules_for(model) if model else None
    facts = providers.lookup(model).facts() if model else CacheFacts()
    plain = {key: price for key, price in given.items() if key in Prices.__struct_fields__}
    writes = {
        ttl_to_seconds(key.removeprefix(WRITE_FOR_TTL)): price
        for key, price in given.items()
        if key.startswith(WRITE_FOR_TTL)
    }
    if not in_dollars:
        # Otherwise the price in dollars would be shown, though no token is charged at it.
        plain.setdefault("output", Decimal(0))
    tariff = Tariff(rules, providers, plain) if rules else None
    listed = tariff is not None and tariff.source is not None and in_dollars
    storage = given.get("storage", facts.storage if in_dollars else None)
    needed = {
        "input": not listed,
        "read": not listed and facts.read is None,
        "output": not listed and work.output > 0,
        "storage": storage is None and work.storage_hours > 0 and not is_rival,
    }
    if missing := [key for key, need in needed.items() if need and key not in given]:
        reason = "the built-in prices are in USD" if not in_dollars and model else "a price is missing"
        if in_dollars and rules:
            reason = f"no {'storage ' * listed}price is known for `{model}`"
            reason += "" if rules.known else ", an unknown model (`prefixlint models` lists the known ones)"
        raise UserError(f"{reason}; give {option} {','.join(f'{key}=N' for key in missing)}")

    def prices(prompt_tokens: int, ttl: int) -> Prices:
        found = (
            tariff.at(prompt_tokens=prompt_tokens, ttl_seconds=ttl)
            if tariff
            else complete_prices({}, plain, facts)
        )
        if found is None:
            raise UserError(f"no price is known for `{model}`; give {option} input=N,read=N,output=N")
        return Prices(found.input, writes.get(ttl, found.write), found.read, found.output)

    usual = rules.ttl_seconds if rules else ttl_seconds or ttl_to_seconds(DEFAULT_TTL)
    ttls = {usual, *writes, *map(ttl_to_seconds, facts.write or ())}
    cache = rules or _EXACT_CACHE
    if work.storage_hours and storage:
        cache = replace(_EXACT_CACHE, minimum=cache.minimum)
        # An explicit cache object lives for as long as its owner pays for it.
        ttl_seconds = ttl_seconds or max(int(work.storage_hours * 3600), 1)
        ttls = set()
    elif ttl_seconds and ttl_seconds not in ttls:
        if not is_rival:
            offered = " or ".join(map(seconds_to_ttl, sorted(ttls)))
            key = WRITE_FOR_TTL + seconds_to_ttl(ttl_seconds)
            raise UserError(f"--ttl: `{model}` offers {offered}; for another, give {option} {key}=N")
        ttl_seconds = None
    assumptions = []
    if rules and not rules.platform_known:
        assumptions.append(f"the provider of {model} is unknown, and is taken to cache like {rules.platform}")
    elif rules and not rules.known:
        assumptions.append(f"{model} is an unknown model, taken to cache like others on {rules.platform}")
    if work.storage_hours and storage and work.hit_rate is None:
        assumptions.append("the cache object is kept until after the last request")
    if work.storage_hours and storage is None:
        assumptions.append(f"{model} charges nothing for storage")
    if not cache.caches and facts.read is not None and facts.read < 1:
        assumptions.append(f"no cache object is used; {model} caches only through one (--storage-hours)")
    if rules and rules.needs_marker:
        assumptions.append(f"the prefix is marked for caching, which {model} needs")
    if cache.boundary == "message" and work.turns == 1 and work.input:
        assumptions.append(f"the prefix is marked in explicit mode; by default {model} writes the input too")
    if rules and work.is_timed and "ttl_seconds" in rules.unconfirmed and not ttl_seconds:
        assumptions.append(f"{model} keeps an entry for {seconds_to_ttl(usual)}, which is unconfirmed")
    if tariff and listed and "input" not in given and tariff.varies_today:
        assumptions.append(f"{model} is used off-peak; it costs more at some hours")
    if tariff and listed:
        assumptions += tariff.doubts()
    return Offer(
        model=model,
        prices=prices,
        ttl_seconds=ttl_seconds or usual,
        ttls=tuple(sorted(ttls)),
        rules=cache,
        storage=storage or Decimal(0),
        assumptions=tuple(assumptions),
    )
