"""How one model caches on one platform, and what it charges."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

Boundary = Literal["breakpoint", "message", "interval"]
"""Where a hit can end: only at a marker; at a marker or certain message ends; every so many tokens."""

MarkerKey = Literal["cache_control", "cachePoint", "prompt_cache_breakpoint"]
Treatment = Literal["honoured", "ignored", "rejected"]
"""What a provider does with a marker. `rejected` fails the whole request."""

Section = Literal["tools", "system", "messages"]
"""The three sections of a request, in order. What resets one also resets those behind it."""

Setting = Literal[
    "model",
    "tool_choice",
    "parallel_tool_calls",
    "thinking",
    "effort",
    "verbosity",
    "output_format",
    "speed",
    "service_tier",
    "images",
    "citations",
    "web_search",
    "cache_key",
]
"""An option of a request, under one name for all APIs."""


class TokenRatio(Struct, frozen=True):
    """The model's own tokens for each o200k_base token."""

    low: float = 1.0
    typical: float = 1.0
    high: float = 1.0


class CacheRules(Struct, frozen=True):
    model: str
    """As the user spelt it."""
    known: bool
    """False for a model with no row. The other fields are then the defaults of its family or platform."""
    platform: str
    boundary: Boundary
    needs_marker: bool
    """Nothing is cached without a marker."""
    honours_markers: bool
    minimum: int | None
    """In the model's own tokens."""
    interval: int
    """With the `interval` boundary, the step in tokens. Otherwise 1."""
    ttl_seconds: int
    """The default lifetime of an entry."""
    max_markers: int | None
    """More than this and the API rejects the request."""
    longer_ttl_first: bool
    """The API rejects a long-lived marker behind a short-lived one."""
    ratio: TokenRatio
    platform_known: bool = True
    """False where nothing says who runs the model. `platform` is then only the source of the defaults."""
    caches: bool = True
    """False for a model that no request can make cache. It may still read an explicit cache object."""
    discounted: bool = True
    """False where a token costs the same whether or not it is read from the cache."""
    markers_only: bool = False
    """A request that has a marker gives up automatic caching, and its hits end only at markers."""
    maximum: int | None = None
    """No more of a prefix than this many tokens is cached."""
    warms_up: bool = False
    """A prefix that ends inside a request is stored only once a second request has shared it."""
    look_back: int | None = None
    """The block ends that a marker checks for an entry, its own included; or else the message ends."""
    write_slots: int | None = None
    """Only this many entries are written, the latest ones. Further markers are no error."""
    marker_keys: tuple[MarkerKey, ...] = ()
    """The markers that it honours, each through the API that has it. The usual one is first."""
    rejected_markers: tuple[MarkerKey, ...] = ()
    rejects_tool_markers: bool = False
    """A marker among the tools fails the request."""
    marks_only_system: bool = False
    """No marker is known to be accepted outside the system text."""
    top_level_marker: Treatment = "ignored"
    """Of a `cache_control` on the request itself."""
    marker_ttls: tuple[int, ...] = ()
    """The TTLs in seconds that a marker may name. Empty if it may name none."""
    resets: tuple[tuple[Setting, Section], ...] = ()
    """Each setting that loses cached text when it changes, with the first section that it loses."""
    tool_restriction: str = ""
    """How to offer fewer tools and keep the cache, as a phrase to follow "use". Empty if none is known."""
    unconfirmed: frozenset[str] = frozenset()
    """The names of the fields above that rest on no statement by the provider."""

    def hits_only_at_markers(self, *, has_markers: bool) -> bool:
        """Whether a request, with or without markers, is cached nowhere but at a marker."""
        return self.needs_marker or (self.markers_only and has_markers)

    def treatment(self, key: MarkerKey) -> Treatment:
        """What becomes of a marker with this key on a content block."""
        if key in self.rejected_markers:
            return "rejected"
        return "honoured" if key in self.marker_keys else "ignored"


class Prices(Struct, frozen=True):
    """US dollars for a million tokens."""

    input: Decimal
    write: Decimal
    read: Decimal
    output: Decimal
