"""Sets, whose order changes, and sorting, which mends that."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from math import inf
from typing import Any

from msgspec.structs import replace

from prefixlint.interpreter import calls, folding, history, sequences, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import make_hole
from prefixlint.interpreter.values import (
    NONE,
    Arguments,
    Branch,
    Const,
    FilePath,
    Form,
    Item,
    Items,
    List,
    Repeat,
    Spread,
    Tuple,
    Unknown,
    Value,
    computed,
    leaves,
    plain,
)
from prefixlint.model.request import Hole
from prefixlint.model.site import Site

METHODS = {"union": "|", "intersection": "&", "difference": "-", "symmetric_difference": "^"}
_OPERATIONS = {"&": operator.and_, "-": operator.sub, "^": operator.xor}


def in_hash_order(m: Machine, cell: List, frame: Frame, site: Site) -> Items:
    items = distinct(m, sequences.without_order(sequences.contents(m, cell, frame)))
    if _most_members(items) < 2:
        return items
    # Only the hashes of text and of objects are salted or placed anew in each process.
    known = [m.probe(m.force, value) for value in leaves(items)]
    if all(map(_is_number, known)):
        return (Repeat(items),)
    hole = make_hole(m.world.sources.calls["builtins.set"], cell.site, frame)
    return (Repeat(items, replace(hole, via=(site,))),)


def _most_members(items: Items) -> float:
    """How many members there can be on any one path."""
    return sum(
        max(map(_most_members, item.arms))
        if isinstance(item, Branch)
        else 1
        if isinstance(item, Value)
        else inf
        for item in items
    )


def _is_number(value: Value | None) -> bool:
    if isinstance(value, Unknown):
        return value.shape.form is Form.INT
    return isinstance(value, Const) and isinstance(value.value, int | float)


def distinct(m: Machine, items: Items) -> Items:
    seen: set[object] = set()
    result: list[Item] = []
    for item in items:
        known = m.probe(text.constant, m, item) if isinstance(item, Value) else None
        key = known.value if known else item
        if key not in seen:
            seen.add(key)
            result.append(item)
    return tuple(result)


def combine(m: Machine, symbol: str, operands: Sequence[Value], site: Site, frame: Frame) -> List:
    first, *others = sets = [m.new_list((sequences.spread(m, value),), site, "set") for value in operands]
    if symbol == "|":
        return m.new_list(tuple(map(Spread, sets)), site, "set")
    if (known := folding.known(m, sets, frame)) is not None:
        kept = sorted(reduce(_OPERATIONS[symbol], known), key=repr)
        return m.new_list(tuple(Const(member, site) for member in kept), site, "set")
    candidates = tuple(map(Spread, sets if symbol == "^" else (first,)))
    return m.new_list((Repeat(candidates, source=computed(site, *others, name="len")),), site, "set")


def disorder(items: Items) -> Hole | None:
    """The hole that makes the order of the items change, or None if their order is stable."""
    causes = (item.cause for item in items if isinstance(item, Repeat) and item.cause)
    return next((cause for cause in causes if not history.is_window(cause)), None)


def as_sent(m: Machine, value: Value, site: Site, frame: Frame) -> Value:
    """The value at a site. A list loses its order if every route from there to a model gives it another."""

    def unordered(one: Value) -> Value:
        if not isinstance(one, List | Tuple) and not (isinstance(one, Unknown) and one.shape.cause):
            return one
        return m.new_list(sequences.without_order(sequences.members(m, one, frame, site)), one.site)

    reach = m.world.index.reach(site)
    return value if reach is None or reach.keeps_order else m.later(m.each, value, unordered)


def in_sorted_order(m: Machine, given: Items, arguments: Arguments) -> Items:
    items = sequences.without_order(given)
    values = plain(items)
    if len(items) < 2:
        return items
    keys = None if values is None else _keys(m, values, arguments)
    reverse = text.constant(m, arguments.keywords.get("reverse", Const(False)))
    if keys is None or reverse is None:
        # A member that may be absent, or is not known, can come first.
        return (
            Repeat(items, source=computed(arguments.site, m.new_list(items, arguments.site), name="len")),
        )
    order = sorted(range(len(items)), key=keys.__getitem__, reverse=bool(reverse.value))
    result = tuple(items[index] for index in order)
    has_ties = "key" in arguments.keywords and any(keys[a] == keys[b] for a, b in pairwise(order))
    cause = disorder(given) if has_ties else None
    return (Repeat(result, cause),) if cause else result


def _keys(m: Machine, values: list[Value], arguments: Arguments) -> list[Any] | None:
    """What the values are sorted by, if that is known and can be ordered."""
    function, frame = m.force(arguments.keywords.get("key", NONE)), arguments.frame
    if not isinstance(function, Const):
        values = [m.later(calls.call, m, function, arguments.only(value)) for value in values]
    # The first member of a pair nearly always settles its place, and the second may be costly.
    for candidates in ([_first(m, value) for value in values], values):
        keys: list[Any] = []
        for value in candidates:
            if (known := folding.known(m, (value,), frame)) is None:
                return None
            keys += known
        try:
            ordered = sorted(keys)
        except TypeError:
            return None
        if all(a != b for a, b in pairwise(ordered)):
            break
    return keys


def _first(m: Machine, value: Value) -> Value:
    def first() -> Value:
        known = m.force(value)
        if isinstance(known, FilePath):
            return Const(known.path, known.site)
        return (plain(known.items[:1]) or [known])[0] if isinstance(known, Tuple) else known

    return m.later(first)
