"""What `check --usage` is given. It is apart from the join, which a run with no log does not import."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from prefixlint.usage.options import UsageOptions

if TYPE_CHECKING:
    from prefixlint.model.usage import Observed


class Logs(Struct, frozen=True):
    paths: tuple[str, ...]
    options: UsageOptions
    names_model: bool
    names_rate: bool
    """Whether the command line gives the model, and the requests a day. The config's yield to a log."""
    tell_skipped: Callable[[Observed], None]
