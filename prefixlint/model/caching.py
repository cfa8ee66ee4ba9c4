"""How one model caches on one platform, and what it charges."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

Boundary = Literal["breakpoint", "message", "interval"]
"""Where a hit can end: only at a marker; at a marker or certain message ends; every so many tokens."""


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
    unconfirmed: frozenset[str] = frozenset()
    """The names of the fields above that rest on no statement by the provider."""


class Prices(Struct, frozen=True):
    """For a million tokens."""

    input: Decimal
    write: Decimal
    read: Decimal
    output: Decimal
