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
_INLINE_CACHE_POINT = '`"cachePoint": {"type": "default"}` on a content block'

MARKER_TYPES = {"cache_control": "ephemeral", "cachePoint": "default"}
"""The only `type` that each marker may have."""


def key_for(request: Request, rules: CacheRules | None) -> MarkerKey | None:
    """The marker key that both the API and the model accept. With no `rules`, the API's own if it has one."""
    keys = request.api.marker_keys
    if rules is None:
        return keys[0] if len(keys) == 1 or (keys and request.api.converts_markers) else None
    key = next((key for key in rules.marker_keys if key in keys or not keys), None)
    # Such a library makes the `cachePoint` itself, and takes none among the messages.
    is_converted = key == "cachePoint" and request.api.converts_markers and "cache_control" in keys
    return "cache_control" if is_converted else key


def how_to_mark(request: Request, rules: CacheRules | None) -> str:
    """The marker syntax for this request, as a phrase to follow "use". Empty if none is known to work."""
    key = key_for(request, rules)
    if key == "cachePoint" and request.api.inlines_cache_points:
        return _INLINE_CACHE_POINT
    if key == "prompt_cache_breakpoint" and request.api.marker_option:
        return ""  # A framework's option is for the models that need a marker.
    return request.api.marker_option or (_SYNTAX[key] if key else "")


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
