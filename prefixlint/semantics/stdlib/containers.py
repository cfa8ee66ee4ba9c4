"""Making and iterating over lists, dicts and sets."""

from __future__ import annotations

from functools import reduce

from msgspec.structs import replace

from prefixlint.interpreter import calls, conditions, dicts, folding, history, merging, sequences, sets, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    NONE,
    Arguments,
    Branch,
    Const,
    Fork,
    Form,
    Items,
    List,
    Repeat,
    Spread,
    Tuple,
    Value,
    computed,
    leaves,
    map_items,
    plain,
    reshaped,
)
from prefixlint.semantics.registry import models

_LONGEST_RANGE = 16
"""A longer `range` is not spelt out."""


def _members(m: Machine, arguments: Arguments, position: int = 0) -> Items:
    value = arguments.get(position)
    return sequences.members(m, value, arguments.frame, arguments.site) if value else ()


@models("tuple", needs=0)
def _tuple(m: Machine, arguments: Arguments) -> Value:
    return Tuple(_members(m, arguments), arguments.site)


@models("list", "iter", "collections.deque", needs=0)
def _list(m: Machine, arguments: Arguments) -> Value:
    result = m.new_list(_members(m, arguments), arguments.site)
    limit = arguments.get(1, "maxlen")
    if limit is not None:
        result.window = history.window_at(m, arguments.site, arguments.frame)
    return result


@models("langchain_core.messages.trim_messages", "langchain_core.messages.utils.trim_messages", needs=0)
@models("langchain.messages.trim_messages", needs=0)
@models("itertools.islice")
def _trimmed(m: Machine, arguments: Arguments) -> Value | None:
    given = arguments.get(0, "messages")
    window = history.window_at(m, arguments.site, arguments.frame)
    if given is None or window is None:
        return None
    items = sequences.members(m, given, arguments.frame, arguments.site)
    return m.new_list(history.slide(items, window, 0), arguments.site)


@models("set", "frozenset", needs=0)
def _set(m: Machine, arguments: Arguments) -> Value:
    result = m.new_list((), arguments.site, "set")
    for value in arguments.positional:
        sequences.append(m, result, Spread(value))
    return result


@models("dict", "collections.OrderedDict", needs=0)
def _dict(m: Machine, arguments: Arguments) -> Value:
    return dicts.from_arguments(m, arguments)


@models("collections.defaultdict")
def _default_dict(m: Machine, arguments: Arguments) -> Value:
    table = dicts.from_arguments(m, replace(arguments, positional=arguments.positional[1:]))
    table.factory = arguments.positional[0]
    return table


@models("builtins.dict.fromkeys")
def _from_keys(m: Machine, arguments: Arguments) -> Value:
    site = arguments.site
    pairs = map_items(_members(m, arguments), lambda key: (Tuple((key, arguments.get(1) or NONE), site),))
    return dicts.from_value(m, m.new_list(pairs, site), site, arguments.frame)


@models("sorted")
def _sorted(m: Machine, arguments: Arguments) -> Value:
    return m.new_list(sets.in_sorted_order(m, _members(m, arguments), arguments), arguments.site)


@models("reversed")
def _reversed(m: Machine, arguments: Arguments) -> Value:
    return m.new_list(sequences.backwards(_members(m, arguments)), arguments.site)


@models("enumerate")
def _enumerate(m: Machine, arguments: Arguments) -> Value:
    items, site = _members(m, arguments), arguments.site
    start, values = text.constant(m, arguments.get(1, "start") or Const(0)), plain(items)
    if values is not None and start is not None and isinstance(start.value, int):
        return m.new_list(
            tuple(Tuple((Const(i, site), value), site) for i, value in enumerate(values, start.value)), site
        )
    position = reshaped(computed(site), form=Form.INT)
    return m.new_list(map_items(items, lambda value: (Tuple((position, value), site),)), site)


@models("zip")
def _zip(m: Machine, arguments: Arguments) -> Value:
    runs, site = [_members(m, arguments, index) for index in range(len(arguments.positional))], arguments.site
    if all(plain(run) is not None for run in runs):
        return m.new_list(tuple(Tuple(row, site) for row in zip(*runs, strict=False)), site)
    others = tuple(sequences.at(m, run, None, site, computed(site)) for run in runs[1:])
    rows = map_items(runs[0], lambda value: (Tuple((value, *others), site),))
    cause = next(filter(None, map(sets.disorder, runs[1:])), None)
    return m.new_list((Repeat(rows, cause, computed(site, *arguments.positional[1:], name="len")),), site)


@models("range")
def _range(m: Machine, arguments: Arguments) -> Value | None:
    known = [text.constant(m, value) for value in arguments.positional[:3]]
    bounds = [bound.value for bound in known if bound and isinstance(bound.value, int)]
    if len(bounds) < len(known) or bounds[2:] == [0] or range(*bounds)[_LONGEST_RANGE:]:
        return None
    return m.new_list(tuple(Const(number, arguments.site) for number in range(*bounds)), arguments.site)


@models("map", needs=2)
def _map(m: Machine, arguments: Arguments) -> Value:
    function, *iterables = arguments.positional
    if len(iterables) > 1:
        rows = sequences.members(m, _zip(m, arguments.only(*iterables)), arguments.frame, arguments.site)
    else:
        rows = map_items(_members(m, arguments, 1), lambda value: (Tuple((value,), arguments.site),))

    def mapped(row: Value) -> Items:
        assert isinstance(row, Tuple)
        return (m.later(lambda: calls.call(m, function, arguments.only(*leaves(row.items)))),)

    return m.new_list(map_items(rows, mapped), arguments.site)


@models("filter", needs=2)
def _filter(m: Machine, arguments: Arguments) -> Value:
    test = m.force(arguments.positional[0])

    def kept(value: Value) -> Items:
        is_plain = isinstance(test, Const)
        verdict = value if is_plain else m.later(lambda: calls.call(m, test, arguments.only(value)))
        decided = m.probe(lambda: conditions.truth(m, verdict))
        if decided is None:
            return (Branch(Fork("condition", arguments.site, verdict), ((value,), ())),)
        return (value,) if decided else ()

    return m.new_list(map_items(_members(m, arguments, 1), kept), arguments.site)


@models("functools.reduce", needs=2)
def _reduce(m: Machine, arguments: Arguments) -> Value | None:
    members, start = plain(_members(m, arguments, 1)), arguments.get(2, "initial")
    if not members:
        return None
    function, values = arguments.positional[0], (start, *members) if start else members
    return reduce(lambda total, one: m.later(calls.call, m, function, arguments.only(total, one)), values)


@models("itertools.chain")
def _chain(m: Machine, arguments: Arguments) -> Value:
    return m.new_list(tuple(sequences.spread(m, value) for value in arguments.values()), arguments.site)


@models("asyncio.gather", needs=0)
def _gather(m: Machine, arguments: Arguments) -> Value:
    return m.new_list((*arguments.positional, *map(Spread, arguments.rest)), arguments.site)


@models("itertools.chain.from_iterable")
def _flatten(m: Machine, arguments: Arguments) -> Value:
    return m.new_list(map_items(_members(m, arguments), lambda value: (Spread(value),)), arguments.site)


@models("next")
def _next(m: Machine, arguments: Arguments) -> Value:
    given = _members(m, arguments)
    items = sequences.without_order(given)
    # A search of a set has one answer in whatever order it is made. Its first member does not.
    items = given if len(plain(items) or ()) > 1 else items
    first = sequences.at(m, items, 0, arguments.site, NONE)
    return merging.or_else(m, first, lambda: arguments.get(1) or MISSING)


@models("len")
def _len(m: Machine, arguments: Arguments) -> Value:
    def length(value: Value) -> Value:
        if (whole := text.literal(m, value)) is not None:
            return Const(len(whole), arguments.site)
        items = sequences.without_order(sequences.members(m, value, arguments.frame, arguments.site))
        may_repeat = isinstance(value, List) and value.kind == "set" and len(items) > 1
        if plain(items) is not None and (not may_repeat or folding.known(m, (value,), arguments.frame)):
            return Const(len(items), arguments.site)
        return computed(arguments.site, m.new_list(items, arguments.site), name="len")

    return m.each(arguments.positional[0], length)
