"""Writing the cache markers of a message, a block or a tool, however they are spelt and placed.

`misuses.py` then takes out those that the API in question does not read.
"""

from __future__ import annotations

from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import conditions, text
from prefixlint.interpreter.values import MISSING, Choice, Const, Unknown, Value, written_at
from prefixlint.model.markers import UNKNOWN_TTL
from prefixlint.model.request import JSON_PARTS, Marker, MarkerPlace
from prefixlint.model.site import Site
from prefixlint.requests import branching
from prefixlint.requests.fields import Fields, fields_of
from prefixlint.requests.piece_writer import PieceWriter

MISSPELT = ("cacheControl", "cache-control", "cache_point", "promptCacheBreakpoint")
"""The keys in another naming style, such as that of a JavaScript library. No API reads them."""

KEYS = ("cache_control", "prompt_cache_breakpoint", "cachePoint", *MISSPELT)

_PAYLOAD = ("type", "text", "image", "document", "toolUse", "toolResult", "toolSpec")
"""Keys that make an entry of a list more than a marker."""


def write_markers(w: PieceWriter, fields: Fields) -> None:
    for key in KEYS:
        if (value := fields(key)) is not MISSING:
            write_marker(w, value, Marker(key, _place(w, fields, key)))


def _place(w: PieceWriter, fields: Fields, key: str) -> MarkerPlace:
    if key == "cachePoint" and all(fields(name) is MISSING for name in ("role", *_PAYLOAD)):
        return "item"
    if w.part in JSON_PARTS:
        return "tool"
    return "block" if fields("role") is MISSING else "message"


def write_marker(w: PieceWriter, value: Value, marker: Marker) -> None:
    def write(one: Value) -> None:
        fields = fields_of(w, one)
        if fields is None and (isinstance(one, Unknown) or not conditions.truth(w.m, one)):
            w.may_be_marked |= isinstance(one, Unknown) and not _is_omitted(w, one)
            return
        site = written_at(value, getattr(one, "site", w.site))
        if fields is None:
            _write_ttl(w, MISSING, site, replace(marker, is_bare=isinstance(one, Const) or text.is_text(one)))
        else:
            _write_ttl(w, fields("ttl"), site, replace(marker, kind=text.literal(w.m, fields("type")) or ""))

    # Whether a block is marked does not change its text.
    w.ignoring_conditions(partial(w.each, value, write))


def _is_omitted(w: PieceWriter, value: Unknown) -> bool:
    """Whether it is an SDK's constant for an argument that is not given."""
    return value.is_library and value.name.endswith(w.m.world.sdks.omitted)


def _write_ttl(w: PieceWriter, ttl: Value, site: Site, marker: Marker) -> None:
    ttl = w.m.force(ttl)
    if isinstance(ttl, Choice):
        branching.write_fork(w, ttl.fork, ttl.arms, lambda arm: _write_ttl(w, arm, site, marker))
        return
    if isinstance(ttl, Const):
        spelt = "" if ttl.value is None else str(ttl.value)
    else:
        spelt = "" if ttl is MISSING else text.literal(w.m, ttl) or UNKNOWN_TTL
    w.add("breakpoint", spelt, site, marker=marker)
