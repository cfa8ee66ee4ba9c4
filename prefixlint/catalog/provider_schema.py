"""The schema of `rules/providers/<platform>.yaml`."""

import datetime
import re
from decimal import Decimal
from typing import Annotated, Literal

from msgspec import Meta, field

from prefixlint.catalog.loading import Facts
from prefixlint.model.caching import Boundary, MarkerKey, Section, Setting, Treatment

Count = Annotated[int, Meta(ge=1)]
Ttl = Annotated[str, Meta(pattern=r"^[1-9][0-9]*[smh]$")]
_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1}


def ttl_to_seconds(ttl: str) -> int:
    return int(ttl[:-1]) * _UNIT_SECONDS[ttl[-1]]


def seconds_to_ttl(seconds: int) -> str:
    return next(f"{seconds // size}{unit}" for unit, size in _UNIT_SECONDS.items() if seconds % size == 0)


def _check_amounts(*amounts: Decimal | None) -> None:
    if any(amount is not None and not (amount.is_finite() and amount >= 0) for amount in amounts):
        raise ValueError("a price or multiplier must be zero or more")


class Citation(Facts, frozen=True):
    url: Annotated[str, Meta(min_length=1)]
    date: datetime.date
    """The page's own date or, where it has none, the day on which it was read."""


class Ratio(Facts, frozen=True):
    low: float
    typical: float
    high: float

    def __post_init__(self) -> None:
        if not 0 < self.low <= self.typical <= self.high < float("inf"):
            raise ValueError("a ratio needs 0 < low <= typical <= high")


class PriceTier(Facts, frozen=True):
    """Dollars for a million tokens. A cache price that is left out follows from the multipliers."""

    input: Decimal
    output: Decimal
    write: Decimal | None = None
    read: Decimal | None = None
    above: Annotated[int, Meta(ge=0)] = 0
    """It prices the whole of a request whose prompt is longer than this."""

    def __post_init__(self) -> None:
        _check_amounts(self.input, self.output, self.write, self.read)


class Multipliers(Facts, frozen=True):
    write: Decimal
    read: Decimal

    def __post_init__(self) -> None:
        _check_amounts(self.write, self.read)


class CacheFacts(Facts, frozen=True):
    """None means that nothing is stated. `model/caching.py` explains the fields that it shares."""

    order: tuple[Literal["tools", "schema", "system", "messages"], ...] | None = None
    boundary: Boundary | None = None
    needs_marker: bool | None = None
    honours_markers: bool | None = None
    minimum: Count | None = None
    maximum: Count | None = None
    warms_up: bool | None = None
    interval: Count | None = None
    max_markers: Count | None = None
    longer_ttl_first: bool | None = None
    caches: bool | None = None
    markers_only: bool | None = None
    look_back: Count | None = None
    write_slots: Count | None = None
    marker_keys: tuple[MarkerKey, ...] | None = None
    rejected_markers: tuple[MarkerKey, ...] | None = None
    rejects_tool_markers: bool | None = None
    marks_only_system: bool | None = None
    top_level_marker: Treatment | None = None
    marker_ttls: tuple[Ttl, ...] | None = None
    resets: dict[Setting, Section] | None = None
    tool_restriction: str | None = None
    ratio: Ratio | None = None
    ttl: Ttl | None = None
    write: dict[Ttl, Decimal] | None = None
    """Each TTL on offer, with its write price as a multiple of the input price."""
    read: Decimal | None = None
    """The read price as a multiple of the input price, for when no price list has it."""
    marked: Multipliers | None = None
    """For a platform that charges otherwise when a request has a marker."""
    storage: Decimal | None = None
    """Dollars to keep a million tokens in an explicit cache object for an hour."""
    peak_hours: bool | None = None
    """Its prices depend on the hour."""
    peak_calendar: str | None = None
    """The ISO code of the country whose weekends and public holidays have no peak hours."""
    prices: tuple[PriceTier, ...] | None = None
    """They take the place of the platform's price list."""


class Statement(CacheFacts, frozen=True, kw_only=True):
    """Facts that share a source and a status. A later statement replaces what an earlier one said."""

    source: str
    """A key of the file's `sources`."""
    status: Literal["confirmed", "unconfirmed"]
    """Confirmed means stated by the provider itself."""
    models: tuple[str, ...] = ()
    """Ids, which make a model known, and glob patterns, which do not. Empty means the whole platform."""
    excepted: tuple[str, ...] = field(default=(), name="except")
    """They are compared with the id as it is spelt too, so they can leave out a dated release."""
    since: datetime.date | None = None
    note: str = ""

    def __post_init__(self) -> None:
        _check_amounts(self.read, self.storage, *(self.write or {}).values())
        if self.prices is not None and self.since:
            raise ValueError("`since` cannot date `prices`")
        if self.prices is not None and not any(tier.above == 0 for tier in self.prices):
            raise ValueError("prices need one tier with no `above`")


class Platform(Facts, frozen=True):
    """A file in `extend-rules` that has a built-in platform's name adds to it."""

    title: str = ""
    reference_model: str = ""
    """Assumed where the code names no model."""
    prefixes: tuple[str, ...] = ()
    """What libraries put before `/` or `:` in a model id to choose this platform."""
    spellings: tuple[str, ...] = ()
    """Regular expressions for the parts of an id that only this platform adds."""
    hosts: tuple[str, ...] = ()
    """Glob patterns for the `host` or `host:port` of a base URL."""
    family: tuple[str, ...] = ()
    """Glob patterns for the ids of the models that this provider makes."""
    serves: tuple[str, ...] = ()
    """Platforms whose models run here under their own rules."""
    compatible_servers: bool = False
    """Other providers copy its API, so its SDK does not prove the platform."""
    unmarked_endpoints: tuple[str, ...] = ()
    """URL endings of other providers' APIs that it also answers, where no marker is known to count."""
    closed_models: bool = False
    """Its models run only here and on the platforms that list it under `serves`."""
    self_hosted: bool = False
    """The server decides how every model caches, and tokens have no price."""
    price_list: str = ""
    """A provider id of genai-prices."""
    price_prefixes: tuple[str, ...] = ()
    """What that list puts before an id, tried for a known model that is spelt without it."""
    sources: dict[str, Citation] = field(default_factory=dict)
    facts: tuple[Statement, ...] = ()
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Other names for a model, such as those of its deployments."""

    def __post_init__(self) -> None:
        for statement in self.facts:
            if statement.source not in self.sources:
                raise ValueError(f"the source `{statement.source}` is not listed under `sources`")
        for spelling in self.spellings:
            try:
                re.compile(spelling)
            except re.error as error:
                raise ValueError(f"the spelling `{spelling}` is no regular expression: {error}") from error
