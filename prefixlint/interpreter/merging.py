"""Joining the states of the arms of a fork, or the states before and after a loop.

What the arms share at their start and end is factored out. Without that, each conditional append would double
the size of the text.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from operator import is_
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.interpreter.values import (
    MISSING,
    Branch,
    Cell,
    Choice,
    Concat,
    Const,
    Content,
    Entries,
    Fork,
    Item,
    Items,
    Lazy,
    Placed,
    Repeat,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from prefixlint.interpreter.machine import Machine

K = TypeVar("K", bound=Hashable)


class Join(Struct):
    """How states are joined: as the arms of a fork, or as those before and after one pass of a loop."""

    fork: Fork
    loop: Repeat | None = None

    def stretch(self, middles: Sequence[Items]) -> Items:
        """What stands for the stretch in which the states differ."""
        if not any(middles):
            return ()
        if self.loop is None or middles[0]:
            return (Branch(self.fork, tuple(middles)),)
        return (replace(self.loop, items=middles[1], backwards=False),)


def choice(fork: Fork, arms: Sequence[Value]) -> Value:
    first = arms[0] if arms else MISSING
    for arm in arms:
        if arm is not first and not (type(first) is Const and type(arm) is Const and _are_equal(first, arm)):
            return Choice(fork, tuple(arms))
    return first


def _are_equal(first: Const, second: Const) -> bool:
    return type(first.value) is type(second.value) and first.value == second.value


def merge_values(m: Machine, arms: Sequence[Value], join: Join) -> Value:
    if arms.count(arms[0]) == len(arms):
        return arms[0]
    if Lazy in map(type, arms):
        return m.later(_merge_forced, m, arms, join)
    return _merge_texts(m, arms, join) if Concat in map(type, arms) else choice(join.fork, arms)


def _merge_texts(m: Machine, arms: Sequence[Value], join: Join) -> Value:
    texts = [arm for arm in arms if type(arm) is Concat]
    if grown := _grown_from_open_text(m, arms, join):
        return grown
    # One arm is often the text as it was, and the others that text with more around it.
    core = min(arms, key=lambda arm: len(arm.parts) if isinstance(arm, Concat) else 0)
    for candidate in (core, *arms):
        runs = [_around(m, arm, candidate) for arm in arms]
        if candidate is not MISSING and all(runs):
            before = join.stretch([run[0] for run in runs if run])
            return Concat((*before, *parts_of(candidate), *join.stretch([run[1] for run in runs if run])))
    if len(texts) == len(arms):
        return Concat(merge_items([text.parts for text in texts], join))
    return choice(join.fork, arms)


def _merge_forced(m: Machine, arms: Sequence[Value], join: Join) -> Value:
    return merge_values(m, [m.force(arm) for arm in arms], join)


def _grown_from_open_text(m: Machine, arms: Sequence[Value], join: Join) -> Concat | None:
    """The joined text, if the arms add to one text that is unknown or a choice. Otherwise None."""
    core = next((arm for arm in arms if not isinstance(arm, Concat)), None)
    if not isinstance(core, Unknown | Choice):
        return None
    runs: list[tuple[Items, Items]] = []
    middle: Items = ()
    for arm in arms:
        parts = arm.parts if isinstance(arm, Concat) else ()
        index = next(
            (i for i, part in enumerate(parts) if _is_text_of(part, core)), 0 if arm is core else None
        )
        if index is None:
            return None
        runs.append((parts[:index], parts[index + 1 :]))
        middle = middle or parts[index : index + 1]
    # An arm that leaves the value alone may be the one on which it is no text.
    if join.loop is None and not m.probe(lambda: all(map(_may_be_text, m.options(core)))):
        return None
    ahead, behind = zip(*runs, strict=True)
    return Concat((*join.stretch(ahead), *middle, *join.stretch(behind)))


def _is_text_of(part: Item, value: Value) -> bool:
    return isinstance(part, Placed) and part.given is not None and _result(part.given) is value


def _may_be_text(value: Value) -> bool:
    is_unseen = isinstance(value, Unknown) and value.shadow is None
    return is_unseen or isinstance(value, Concat) or isinstance(getattr(value, "value", None), str)


def parts_of(text: Value) -> Items:
    if isinstance(text, Concat):
        return text.parts
    return () if isinstance(text, Const) and text.value == "" else (text,)


def _around(m: Machine, text: Value, core: Value) -> tuple[Items, Items] | None:
    """What stands before and after `core`, if the text was built from it."""
    if text is core:
        return (), ()
    if not isinstance(text, Concat):
        return None
    inner = parts_of(core)
    if text.parts[: len(inner)] == inner:
        return (), text.parts[len(inner) :]
    for index, part in enumerate(text.parts):
        if isinstance(part, Placed) and _result(part.value) is core:
            return text.parts[:index], text.parts[index + 1 :]
        if part is inner[0] and text.parts[index : index + len(inner)] == inner:
            return text.parts[:index], text.parts[index + len(inner) :]
    return None


def _result(value: Value) -> Value:
    return value.result if isinstance(value, Lazy) and value.result is not None else value


def merge_items(runs: Sequence[Items], join: Join) -> Items:
    shortest = min(runs, key=len)
    start = end = len(shortest)
    for run in runs:
        if run[:start] != shortest[:start]:
            start = _shared_length(run, shortest)
    end -= start
    for run in runs if end else ():
        end = min(end, _shared_length(run[::-1], shortest[::-1]))
    middles = [run[start : len(run) - end] for run in runs]
    return (*shortest[:start], *join.stretch(middles), *shortest[len(shortest) - end :])


def _shared_length(run: Items, shorter: Items) -> int:
    """How many items two runs have in common at their start."""
    return [*map(is_, run, shorter), False].index(False)


def merge_tables(m: Machine, tables: Sequence[dict[K, Value]], join: Join) -> dict[K, Value]:
    first = tables[0]
    if not (changed := _changed_keys(tables)):
        return first
    merged = dict(first)
    for key in changed:
        merged[key] = merge_values(m, [table.get(key, MISSING) for table in tables], join)
    return merged


def _changed_keys(tables: Sequence[dict[K, Value]] | Sequence[dict[K, Content]]) -> dict[K, None]:
    first = tables[0]
    changed: dict[K, None] = {}
    for table in tables[1:]:
        if table is not first:
            changed |= {key: None for key, value in table.items() if first.get(key) is not value}
            if not first.keys() <= table.keys():
                changed |= {key: None for key in first if key not in table}
    return changed


def merge_stores(
    m: Machine, stores: Sequence[dict[Cell, Content]], start: int, join: Join
) -> dict[Cell, Content]:
    if not (changed := _changed_keys(stores)):
        return stores[0]
    merged = dict(stores[0])
    for cell in changed:
        if m.born_after(cell, start):
            # It exists only on the arms that hold it.
            written = [store[cell] for store in stores if cell in store]
            if len(written) == 1 or all(content is written[0] for content in written):
                merged[cell] = written[0]
                continue
        merged[cell] = _merge_contents(m, [m.read(cell, store) for store in stores], join)
    return merged


def _merge_contents(m: Machine, contents: Sequence[Content], join: Join) -> Content:
    tables = [content for content in contents if type(content) is Entries]
    if not tables:
        return merge_items([content for content in contents if type(content) is tuple], join)
    known = merge_tables(m, [table.known for table in tables], join)
    order = next((table.order for table in tables if table.order), None)
    if join.loop and len(known) > len(tables[0].known) + 1:
        # A mapping that is not seen may hold the keys already, and then they keep their places.
        order = order or (None if tables[0].bases else join.loop.cause)
        if join.loop.source is None:
            # The loop has run for each of its members, so the new keys are sure to be there.
            known = known | {
                key: value for key, value in tables[1].known.items() if key not in tables[0].known
            }
    pairs = merge_items([table.pairs for table in tables], join)
    return Entries(
        known, pairs, tuple(dict.fromkeys(base for table in tables for base in table.bases)), order
    )


def or_else(m: Machine, value: Value, fallback: Callable[[], Value]) -> Value:
    """The value, with the fallback on each path that lacks it."""
    if value is MISSING:
        return fallback()
    if type(value) is Choice:
        return _choice_or_else(m, value, fallback)
    if type(value) is Lazy and value.expr is None:
        return m.later(_forced_or_else, m, value, fallback)
    return value


def _choice_or_else(m: Machine, value: Choice, fallback: Callable[[], Value]) -> Value:
    # Choices share their arms, so working through them all at once could take for ever.
    nested = (m.later(m.force, arm) if type(arm) is Choice else arm for arm in value.arms)
    return choice(value.fork, [or_else(m, arm, fallback) for arm in nested])


def _forced_or_else(m: Machine, value: Lazy, fallback: Callable[[], Value]) -> Value:
    return or_else(m, m.force(value), fallback)
