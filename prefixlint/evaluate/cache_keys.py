"""What a cache key is made from."""

from __future__ import annotations

from prefixlint.evaluate import history, limits, sequences
from prefixlint.evaluate.pieces import Writer
from prefixlint.evaluate.sources import LIFETIMES
from prefixlint.evaluate.syntax import snake
from prefixlint.evaluate.values import (
    Branch,
    Choice,
    Concat,
    Dumped,
    Item,
    Items,
    List,
    Placed,
    Repeat,
    Unknown,
    Value,
    Volatile,
)
from prefixlint.model.request import Hole

KEYWORDS = ("prompt_cache_key", "cache_salt")


def write_key(w: Writer, key: Value) -> None:
    source = getattr(key, "expr", None)
    w.at(source.site if source else w.site, "", lambda: w.each(key, lambda one: _write(w, one, set())))


def _write(w: Writer, item: Item, seen: set[Item]) -> None:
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
            found = w.m.world.sources.named(item.name)
            if (
                found
                and found[0] == "request-id-in-prefix"
                and not item.name.startswith("self.")
                and "run" not in item.name
            ):
                w.add_hole(
                    Hole(found[0], found[1].what, LIFETIMES["request"], item.site, "medium", guessed=True)
                )
    for part in inner:
        _write(w, part, seen)


def _write_dumped(w: Writer, dump: Dumped) -> None:
    """A key made from the whole conversation changes as that grows. One made from its start does not."""
    for value in w.m.options(dump.source):
        if isinstance(value, List | Unknown) and _grows(sequences.members(w.m, value, w.frame, w.site)):
            w.add_hole(
                Hole(
                    "unstable-cache-key", "a hash of the whole conversation", LIFETIMES["request"], dump.site
                )
            )
            return


def _grows(items: Items) -> bool:
    for item in items:
        if isinstance(item, Branch) and any(_grows(arm) for arm in item.arms):
            return True
        source = item.source if isinstance(item, Repeat) else None
        if isinstance(source, Unknown) and source.annotation != "head":
            if isinstance(item, Repeat) and (
                item.grows_here or history.HISTORY_NAME.search(snake(source.name))
            ):
                return True
    return False
