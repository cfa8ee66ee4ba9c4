"""What a cache key is made from."""

from __future__ import annotations

from prefixlint.interpreter import history, limits
from prefixlint.interpreter.sources import LIFETIMES
from prefixlint.interpreter.values import (
    Branch,
    Choice,
    Concat,
    Dumped,
    Form,
    Item,
    Items,
    Lazy,
    List,
    Placed,
    Repeat,
    Unknown,
    Value,
    Volatile,
    written_at,
)
from prefixlint.model.request import Hole
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.source import ir

KEYWORDS = ("prompt_cache_key", "cache_salt")


def write_key(w: PieceWriter, key: Value) -> None:
    """Add a hole for each changing value that goes into a cache key."""
    w.at(written_at(key, w.site), "", lambda: w.each(key, lambda one: _write(w, one, set())))


def _write(w: PieceWriter, item: Item, seen: set[Item]) -> None:
    item = w.m.force(item) if isinstance(item, Value) else item
    if item in seen or len(seen) > limits.PARTS:
        return
    seen.add(item)
    inner: Items = ()
    match item:
        case Volatile():
            w.add_hole(item.hole)
        case Concat(parts=(Dumped() as dump, *_)):
            _write_dumped(w, dump)
        case Concat():
            inner = item.parts
        case Placed():
            inner = (item.value,)
        case Choice():
            w.each(item, lambda one: _write(w, one, seen))
        case Unknown():
            is_pure = item.is_library and w.m.world.sdks.is_pure(item.name)
            given = item.arguments.values() if item.arguments and is_pure else ()
            inner = (*given, *(item.inputs if item.origin == "computed" else ()), *filter(None, [item.base]))
            _guess_request_id(w, item)
    for part in inner:
        _write(w, part, seen)


def _guess_request_id(w: PieceWriter, value: Unknown) -> None:
    found = w.m.world.sources.named(value.name)
    may_outlast_a_request = value.name.startswith("self.") or "run" in value.name
    if found and found[0] == "request-id-in-prefix" and not may_outlast_a_request:
        rule, source = found
        w.add_hole(Hole(rule, source.what, LIFETIMES["request"], value.site, "medium", guessed=True))


def _write_dumped(w: PieceWriter, dump: Dumped) -> None:
    """Add a hole if the key hashes the whole conversation, which grows. A hash of its start is stable."""
    match dump.source:
        case Lazy(expr=ir.Subscript(index=ir.Constant(value=0))):
            return
    for value in w.m.options(dump.source):
        if isinstance(value, List | Unknown) and _grows(w, w.members(value)):
            what = "a hash of the whole conversation"
            w.add_hole(Hole("unstable-cache-key", what, LIFETIMES["request"], dump.site))
            return


def _grows(w: PieceWriter, items: Items) -> bool:
    return any(
        any(_grows(w, arm) for arm in item.arms) if isinstance(item, Branch) else _is_whole_history(w, item)
        for item in items
    )


def _is_whole_history(w: PieceWriter, item: Item) -> bool:
    if not isinstance(item, Repeat) or not isinstance(item.source, Unknown):
        return False
    name = item.source.name
    is_named = history.names_a_history(name) and not name.endswith(".0")
    is_sent = item.source.origin == "parameter" and "messages" in w.m.world.index.sorts(
        item.source.site, name
    )
    return item.source.shape.form is not Form.HEAD and (item.grows_here or is_sent or is_named)
