"""The one adapter to genai-prices. It reads the bundled data only: the updater is never started.

That package changes its data types often. So this asks its one public function, `calc_price`, what made-up
requests cost, and works the rates out from the answers.
"""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from prefixlint.catalog.providers import fold
from prefixlint.cost.bill import MILLION
from prefixlint.errors import UserError

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

TESTED_VERSION = "0.4.2"
TESTED_ON = date(2026, 12, 31)
"""A day on which that version was the latest."""

# Beyond every model's context window, and so beyond the start of every price tier.
_LONGEST_PROMPT = 16_000_000
# The counts that are set to the whole prompt, to find the price of a read, a write and a 1-hour write.
_CACHE_COUNTS = (
    ("cache_read_tokens",),
    ("cache_write_tokens",),
    ("cache_write_tokens", "cache_write_1h_tokens"),
)
# It files `batch`, `flex` and `fast` under different keys.
_TIER_KEYS = ("processing", "service_tier", "speed")

_Rates = tuple[Decimal, Decimal]
"""The input and output prices for a million tokens."""


class Listing:
    """One model's entry in one provider's price list, with the spelling that finds it."""

    def __init__(self, provider: str, spelling: str, id: str) -> None:
        self.provider, self.spelling, self.id = provider, spelling, id
        self._thresholds: dict[tuple[_Rates, _Rates], tuple[int, ...]] = {}

    def prices(self, when: datetime, prompt_tokens: int, service_tier: str | None) -> dict[str, Decimal]:
        """The prices that the entry itself lists. `calc_price` fills a missing one with a general rate."""
        tokens = max(prompt_tokens, 1)
        plain, output = _rates(self, when, tokens, service_tier)
        read, write, write_1h = (
            _rates(self, when, tokens, service_tier, counts)[0] for counts in _CACHE_COUNTS
        )
        prices = {"input": plain, "output": output}
        # A batch can halve the input price and leave the read price, so that the two meet.
        if read != plain or (service_tier and "read" in self.prices(when, tokens, None)):
            prices["read"] = read
        # No provider discounts a write. A lower figure is a storage fee, which comes on top of input.
        if write > plain:
            prices["write"] = write
        if write_1h > max(write, plain):
            prices["write_1h"] = write_1h
        return prices

    def thresholds(self, when: datetime) -> tuple[int, ...]:
        """The prompt lengths above which the prices change."""
        ends = _rates(self, when, 1), _rates(self, when, _LONGEST_PROMPT)
        # A long log asks for every day, and the tiers move only when the prices do.
        if ends not in self._thresholds:
            self._thresholds[ends] = self._steps(when, 1, _LONGEST_PROMPT)
        return self._thresholds[ends]

    def _steps(self, when: datetime, low: int, high: int) -> tuple[int, ...]:
        if _rates(self, when, low) == _rates(self, when, high):
            return ()
        middle = (low + high) // 2
        return (low,) if middle == low else self._steps(when, low, middle) + self._steps(when, middle, high)


@lru_cache(maxsize=1024)
def _rates(
    listing: Listing, when: datetime, tokens: int, service_tier: str | None = None, counts: Sequence[str] = ()
) -> _Rates:
    usage = dict.fromkeys(("input_tokens", *counts), tokens) | {"output_tokens": MILLION}
    bill = _ask(listing.provider, listing.spelling, usage, when, service_tier)
    return bill.input_price * MILLION / tokens, bill.output_price


def _ask(
    provider: str,
    spelling: str,
    usage: dict[str, int],
    when: datetime | None = None,
    service_tier: str | None = None,
) -> "PriceCalculation":
    try:
        from genai_prices import Usage, calc_price

        return calc_price(
            Usage(**usage),
            spelling,
            provider_id=provider,
            genai_request_timestamp=when,
            price_context=dict.fromkeys(_TIER_KEYS, service_tier) if service_tier else None,
        )
    except (ImportError, TypeError) as error:
        raise UserError(
            f"the installed genai-prices cannot be used ({error}); "
            f"upgrade prefixlint, or install genai-prices=={TESTED_VERSION}"
        ) from error


def find_listing(provider: str, spellings: Sequence[str], *, exact: bool) -> Listing | None:
    """The entry for the first spelling that has one.

    genai-prices also matches by prefix and substring, which would price a new model as an old one. `exact`
    turns that off, for a model that the catalog does not know.
    """
    for spelling in spellings:
        if (found := _entry_id(provider, spelling)) is None:
            continue
        longer = (_entry_id(provider, each) for each in (f"{spelling}-x", f"{spelling}0"))
        if not exact or fold(found) == fold(spelling) or found not in longer:
            return Listing(provider, spelling, found)
    return None


@cache
def _entry_id(provider: str, spelling: str) -> str | None:
    """The id of the entry that a spelling matches in the provider's own list, or None."""
    try:
        found = _ask(provider, spelling, {})
    except LookupError:
        return None
    # It answers for some hosts from the maker's list, and then leaves out the batch rates.
    return found.model.id if any(found.model is own for own in found.provider.models) else None


def price_list_version() -> str:
    from genai_prices import __version__

    return f"genai-prices {__version__}"


@cache
def price_list_date() -> date | None:
    """The latest date that the prices can have: for an untested version, the day it was installed."""
    import genai_prices

    if genai_prices.__version__ == TESTED_VERSION:
        return TESTED_ON
    installed = datetime.fromtimestamp(Path(genai_prices.__file__).stat().st_mtime, UTC).date()
    # Some installers give every file one early date.
    return installed if installed >= TESTED_ON else None
