"""A model's cache rules and prices side by side, each with where it comes from."""

from collections.abc import Mapping
from decimal import Decimal

from msgspec import Struct

from prefixlint.catalog.provider_schema import CacheFacts, ttl_to_seconds
from prefixlint.catalog.providers import Cited, Providers
from prefixlint.cost.price_lists import Listing, price_list_version
from prefixlint.cost.prices import Tariff
from prefixlint.model.caching import CacheRules, Prices


class Sheet(Struct, frozen=True):
    rules: CacheRules
    name: str | None
    """The catalog's id for the model."""
    title: str
    """The platform's name, as it is shown."""
    facts: CacheFacts
    origins: dict[str, Cited]
    """The statement behind each fact, by the name of the fact."""
    notes: tuple[str, ...]
    prices: Prices | None
    """Today's, for a short prompt and the default TTL."""
    writes: dict[int, Decimal | None]
    """The write price for each TTL on offer."""
    tiers: dict[int, Prices]
    """The prices for prompts longer than each key."""
    source: str | None
    """Where the built-in prices come from."""
    overridden: tuple[str, ...]
    """The prices that the project's configuration sets."""


def sheet_for(
    providers: Providers,
    model: str,
    platform: str | None = None,
    *,
    override: Mapping[str, Decimal] | None = None,
) -> Sheet:
    rules = providers.rules_for(model, platform)
    found = providers.lookup(model, platform)
    facts, origins = found.facts(), found.origins()
    tariff = Tariff(rules, providers, override)
    prices = tariff.at()
    ttls = sorted({rules.ttl_seconds, *map(ttl_to_seconds, facts.write or ())})
    tiers: dict[int, Prices] = {}
    below = prices
    for threshold in tariff.thresholds():
        if (above := tariff.at(prompt_tokens=threshold + 1)) and above != below:
            tiers[threshold] = below = above
    notes = [cited.statement.note for cited in found.statements if cited.statement.note]
    if tariff.varies_today:
        notes.append("These are the off-peak prices. It costs more at some hours.")
    notes += [f"{doubt[0].upper()}{doubt[1:]}." for doubt in tariff.doubts()]
    source = None
    if isinstance(tariff.source, Listing):
        source = f"{price_list_version()}, {tariff.source.provider}: {tariff.source.id}"
    elif tariff.source:
        source = f"{origins['prices'].citation.url}, {origins['prices'].citation.date}"
    return Sheet(
        rules=rules,
        name=found.name,
        title=providers.platforms[rules.platform].title,
        facts=facts,
        origins=origins,
        notes=tuple(notes),
        prices=prices,
        writes={ttl: (at.write if (at := tariff.at(ttl_seconds=ttl)) else None) for ttl in ttls},
        tiers=tiers,
        source=source,
        overridden=tuple(override or ()),
    )


def sheets_of(providers: Providers, platform: str, *, served: bool = False) -> list[Sheet]:
    """The sheets of a platform's models. `served` adds those of other makers, and those with no cache."""
    models = providers.models_of(platform, served=served)
    if not served:
        models = [model for model in models if providers.rules_for(model, platform).caches]
    if not models and providers.platforms[platform].self_hosted:
        models = [providers.reference_model(platform)]
    return [sheet_for(providers, model, platform) for model in models if _is_sold(providers, model, platform)]


def _is_sold(providers: Providers, model: str, platform: str) -> bool:
    """Whether the platform makes the model, or mentions it in its own facts or its price list."""
    found = providers.lookup(model, platform)
    if found.maker == platform or any(cited.platform == platform for cited in found.statements):
        return True
    source = Tariff(providers.rules_for(model, platform), providers).source
    return isinstance(source, Listing) and source.provider == providers.platforms[platform].price_list
