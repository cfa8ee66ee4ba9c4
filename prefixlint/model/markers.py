"""Which marker a request would take, in words that fit its API and its model."""

from typing import Literal

from msgspec import Struct

from prefixlint.model.caching import CacheRules, MarkerKey
from prefixlint.model.request import Request

UNKNOWN_TTL = "unknown"
"""The text of a breakpoint whose TTL is not seen."""

_SYNTAX: dict[MarkerKey, str] = {
    "cache_control": '`"cache_control": {"type": "ephemeral"}` on a content block',
    "cachePoint": '`{"cachePoint": {"type": "default"}}` as a list item of its own',
    "prompt_cache_breakpoint": '`"prompt_cache_breakpoint": {"mode": "explicit"}` on a content part',
}


def key_for(request: Request, rules: CacheRules | None) -> MarkerKey | None:
    """The marker key that both the API and the model accept. With no `rules`, the API's own if it has one."""
    keys = request.marker_keys
    if rules is None:
        return keys[0] if len(keys) == 1 or (keys and request.converts_markers) else None
    return next((key for key in rules.marker_keys if key in keys or not keys), None)


def how_to_mark(request: Request, rules: CacheRules | None) -> str:
    """The marker syntax for this request, as a phrase to follow "use". Empty if none is known to work."""
    key = key_for(request, rules)
    return request.marker_option or (_SYNTAX[key] if key else "")


class MarkerEdit(Struct, frozen=True):
    """The markers that `--fix` may add. A finding has none unless its model is known to accept them."""

    key: MarkerKey
    opening: bool = False
    """One at the end of the text that all requests start with."""
    splits: bool = False
    """That text ends inside a block, at the value that the finding marks as `placed`."""
    conversation: Literal["request", "block"] | None = None
    """One behind the newest message: on the request itself, or on its last block."""
    ttl: str = ""
    """What the marker on the opening must name, because a later one does."""
