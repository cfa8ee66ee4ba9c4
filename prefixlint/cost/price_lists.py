"""The one adapter to genai-prices. It reads the bundled data only: the updater is never started."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from msgspec import Struct

from prefixlint.catalog.providers import fold

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo

_KEYS = {
    "input": "input_mtok",
    "write": "cache_write_mtok",
    "write_1h": "cache_write_1h_mtok",
    "read": "cache_read_mtok",
    "output": "output_mtok",
}
# It files `batch`, `flex` and `fast` under different keys.
_TIER_KEYS = ("processing", "service_tier", "speed")


class Listing(Struct, frozen=True):
    """One model's entry in one provider's price list."""

    provider: str
    entry: "ModelInfo"

    def prices(self, when: datetime, prompt_tokens: int, service_tier: str | None) -> dict[str, Decimal]:
        """Only the prices that it lists. `calc_price` would put the input price in place of the others."""
        context = dict.fromkeys(_TIER_KEYS, service_tier) if service_tier else None
        card = self.entry.get_prices(when, context)
        prices = {}
        for name, key in _KEYS.items():
            price = vars(card).get(key)
            if isinstance(price, Decimal):
                prices[name] = price
            elif price is not None:
                passed = [tier.price for tier in price.tiers if prompt_tokens > tier.start]
                prices[name] = passed[-1] if passed else price.base
        if prices.get("write", 0) < prices.get("input", 0):
            # No provider discounts a write. Such an entry holds a storage fee, which comes on top of input.
            prices.pop("write", None)
        return prices

    @property
    def thresholds(self) -> set[int]:
        """The prompt lengths above which some price changes, on any date."""
        dated = self.entry.prices
        cards = [each.prices for each in dated] if isinstance(dated, list) else [dated]
        cards += [variant.prices for variant in self.entry.price_variants or ()]
        return {
            tier.start
            for card in cards
            for price in vars(card).values()
            for tier in getattr(price, "tiers", ())
        }

    @property
    def hourly(self) -> bool:
        """Whether the time of day has ever changed its prices."""
        dated = self.entry.prices
        return isinstance(dated, list) and any(hasattr(each.constraint, "start_time") for each in dated)


def find_listing(provider: str, spellings: Sequence[str], *, exact: bool) -> Listing | None:
    """The entry for the first spelling that has one.

    genai-prices also matches by prefix and substring, which would price a new model as an old one. `exact`
    turns that off, for a model that the catalog does not know.
    """
    from genai_prices.data import providers

    entries = next((each.models for each in providers if each.id == provider), [])
    for spelling in dict.fromkeys(spellings):
        folded = fold(spelling)
        for entry in entries:
            if fold(entry.id) == folded or (
                _equals(entry.match, spelling) if exact else entry.is_match(spelling)
            ):
                return Listing(provider, entry)
    return None


def _equals(clause: "MatchLogic", spelling: str) -> bool:
    if hasattr(clause, "or_"):
        return any(_equals(each, spelling) for each in clause.or_)
    return hasattr(clause, "equals") and clause.is_match(spelling)


def price_list_version() -> str:
    from genai_prices import __version__

    return f"genai-prices {__version__}"
