"""What the user says about a log."""

from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Literal

from msgspec import Struct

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
