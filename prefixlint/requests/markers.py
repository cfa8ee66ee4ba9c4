"""Writing the cache markers of a message, a block or a tool."""

from __future__ import annotations

from functools import partial

from prefixlint.interpreter import conditions, text
from prefixlint.interpreter.values import MISSING, Choice, Const, Unknown, Value, written_at
from prefixlint.model.site import Site
from prefixlint.requests import branching
from prefixlint.requests.fields import Fields, fields_of
from prefixlint.requests.pieces import Writer

KEYS = ("cache_control", "prompt_cache_breakpoint", "cachePoint")


def write_markers(w: Writer, fields: Fields) -> None:
    for name in KEYS:
        write_marker(w, fields(name))


def write_marker(w: Writer, marker: Value) -> None:
    def write(one: Value) -> None:
        fields = fields_of(w, one)
        if fields is None and (isinstance(one, Unknown) or not conditions.truth(w.m, one)):
            w.may_be_marked |= isinstance(one, Unknown)
            return
        site = written_at(marker, getattr(one, "site", w.site))
        _write_ttl(w, fields("ttl") if fields else MISSING, site)

    # Whether a block is marked does not change its text.
    w.ignoring_conditions(partial(w.each, marker, write))


def _write_ttl(w: Writer, ttl: Value, site: Site) -> None:
    ttl = w.m.force(ttl)
    if isinstance(ttl, Choice):
        branching.write_fork(w, ttl.fork, ttl.arms, lambda arm: _write_ttl(w, arm, site))
    else:
        is_default = ttl is MISSING or (isinstance(ttl, Const) and ttl.value is None)
        w.add("breakpoint", "" if is_default else text.literal(w.m, ttl) or "unknown", site)
