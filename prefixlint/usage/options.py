"""What the user says about a log."""

from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Literal

from msgspec import Struct

from prefixlint.catalog.providers import Providers
from prefixlint.model.caching import CacheRules

DateOrder = Literal["dmy", "mdy"]


class UsageOptions(Struct, frozen=True, kw_only=True):
    model: str | None = None
    """Prices every record, whatever model it names."""
    default_model: str | None = None
    """For records that name none."""
    platform: str | None = None
    prices: Mapping[str, Decimal] | None = None
    vs_model: str | None = None
    vs_prices: Mapping[str, Decimal] | None = None
    input_includes_cache: bool | None = None
    """For the dialects that leave it open."""
    missing_cache_is_zero: bool = False
    date_order: DateOrder | None = None
    extend_rules: tuple[Path, ...] = ()
    since: float | None = None
    until: float | None = None
    """Seconds since the epoch. A record at `since` is read, and one at `until` is not."""
    group_by: str | None = None
    is_compared: bool = False
    """The log is one side of `--vs`, which needs the spread of its figures."""


def rules_of(model: str, platform: str | None, options: UsageOptions, providers: Providers) -> CacheRules:
    """The cache rules for a record's model and its platform or host, unless an option replaces them."""
    name = options.model or model or options.default_model or ""
    # A gateway's `provider` field may name a host that the catalog does not list the model for.
    platform = platform and (providers.platform_for_url(platform) or platform)
    if not (options.model or options.platform) and (hosted := providers.rules_for(name, platform)).known:
        return hosted
    return providers.rules_for(name, options.platform)
