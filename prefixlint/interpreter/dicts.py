"""Dicts. Keys that are known keep their values; the others are a run of pairs."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache, partial

from msgspec.structs import replace

from prefixlint.catalog.conventions import load_conventions
from prefixlint.interpreter import calls, conditions, limits, merging, objects, operators, sequences, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    NONE,
    Arguments,
    Branch,
    Cell,
    Choice,
    Const,
    Dict,
    Entries,
    Fork,
    Function,
    Instance,
    Item,
    Items,
    Lazy,
    Repeat,
    Tuple,
    Unknown,
    Value,
    computed,
    derived,
    leaves,
    map_items,
    plain,
)
from prefixlint.model.site import Site

METHODS = frozenset({"get", "items", "keys", "values", "update", "setdefault", "pop", "copy", "clear"})


def as_dict(m: Machine, value: Value) -> Dict | None:
    """The dict that takes changes to a value. An unknown value or a function is given a stand-in."""
    if isinstance(value, Unknown) and value.shadow is None:
        value.shadow = Dict(value.site, Entries(bases=(replace(value),)), 0, m.run)
    if isinstance(value, Function):
        return attributes_of(m, value)
    cell = value.shadow if isinstance(value, Unknown) else value
    return cell if isinstance(cell, Dict) else None


def attributes_of(m: Machine, function: Function) -> Dict:
    """What the code has set on a function, as in `search.description = ...`."""
    empty = Dict(m.site, Entries(), 0, m.run)
    cell = m.force(m.once((function, "attributes"), lambda: empty))
    assert isinstance(cell, Dict)
    return cell


def set_item(m: Machine, cell: Cell, key: Value, value: Value) -> None:
    known, entries = m.probe(text.constant, m, key), m.entries(cell)
    if known is not None:
        m.write(cell, replace(entries, known={**entries.known, known.value: value}))
    else:
        m.write(cell, replace(entries, pairs=(*entries.pairs, Tuple((key, value), cell.site))))


def get(m: Machine, cell: Cell, key: Value, default: Value, site: Site) -> Value:
    entries, known = m.entries(cell), text.constant(m, key)
    if known is None:
        return _any_value(m, entries, key, default, site)

    def elsewhere() -> Value:
        options = [] if default is MISSING else [default]
        for base in entries.bases[-1:]:
            if isinstance(base, Unknown):
                options.append(derived(base, str(known.value), site))
        if entries.pairs and not entries.bases:
            options.append(Unknown("under a key that is not known", site, name=str(known.value)))
        return m.one_of(options, site, options[-1]) if options else MISSING

    return merging.or_else(m, entries.known.get(known.value, MISSING), elsewhere)


def subscript(m: Machine, cell: Dict, key: Value, site: Site, frame: Frame) -> Value:
    """`table[key]`, which adds the key to a `defaultdict`."""
    value, factory = get(m, cell, key, MISSING, site), cell.factory
    if factory is not None:
        made = m.later(lambda: calls.call(m, factory, Arguments(site, frame)))
        # A queue that earlier calls have filled has the same limit as a new one.
        is_queue = isinstance(value, Unknown) and getattr(m.probe(m.force, made), "window", None)
        value = made if is_queue else merging.or_else(m, value, partial(m.force, made))
        set_item(m, cell, key, value)
    return value


def _any_value(m: Machine, entries: Entries, key: Value, default: Value, site: Site) -> Value:
    """A lookup by a key that is not known. In a table that is written out, that is any of its values."""
    options = [*entries.known.values(), *([] if default is MISSING else [default])]
    if entries.pairs or entries.bases:
        stored = [
            value
            for pair in leaves(entries.pairs)
            if isinstance(pair, Tuple)
            for value in leaves(pair.items[1:])
        ]
        # A store of lists by conversation is how history is kept. Other stored values stay unknown.
        options = [value for value in (*stored, *options) if isinstance(m.probe(m.force, value), Cell)]
        options.append(Unknown("looked up by a key that is not known", site))
    test, selectable = (
        Unknown("a key that is not known", site, "derived", base=key),
        m.selectable(options, site),
    )
    if selectable and selectable is options and not (entries.pairs or entries.bases):
        return merging.choice(m.picked_by(key, (*entries.known, len(options)), site, test), options)
    if selectable:
        return m.one_of(selectable, site, test)
    return Unknown("looked up by a key that is not known", site)


def view(m: Machine, cell: Cell, kind: str, frame: Frame, site: Site) -> Items:
    """The members of `keys()`, `values()` or `items()`, as `kind` says."""
    entries = m.entries(cell)
    pairs: list[Item] = []
    for key, value in entries.known.items():
        assert key is None or isinstance(key, str | int | float)
        pairs.extend(_present(m, value, Const(key, cell.site)))
    for base in entries.bases:
        if isinstance(base, Unknown):
            member = derived(base, "", site)
            pairs.append(Repeat((Tuple((member, member), site),), base.shape.cause, base))
    run: Items = (*pairs, *entries.pairs)
    if entries.order is not None:
        run = (Repeat(run, entries.order),)
    if kind == "items":
        return run
    position = Const(int(kind == "values"))
    return map_items(run, lambda pair: (operators.item(m, pair, position, site, frame),))


def _present(m: Machine, value: Value, key: Const, depth: int = 0) -> Items:
    if isinstance(value, Lazy) and value.expr is None:
        value = m.force(value)
    m.steps += 1
    if isinstance(value, Choice) and not conditions.is_certain(value):
        if depth > limits.NESTED_CHOICES or m.exhausted:
            return (Repeat((Tuple((key, value), key.site),), source=m.out_of_budget(key.site)),)
        return (Branch(value.fork, tuple(_present(m, arm, key, depth + 1) for arm in value.arms)),)
    return () if value is MISSING else (Tuple((key, value), key.site),)


def update(m: Machine, cell: Cell, other: Value, frame: Frame, *, only_adds: bool = False) -> None:
    """Merge a mapping or pairs into a cell. With `only_adds`, an unseen mapping replaces no known entry."""

    def merge(source: Value) -> Value:
        entries = m.entries(cell)
        if isinstance(source, Unknown):
            source = source.shadow if isinstance(source.shadow, Dict) else source
        if isinstance(source, Instance):
            source = objects.as_dict(m, source, Arguments(cell.site, frame))
        if isinstance(source, Dict):
            new = m.entries(source)
            known = {
                key: merging.or_else(m, value, partial(entries.known.__getitem__, key))
                if key in entries.known
                else value
                for key, value in new.known.items()
            }
            known = _overlaid(entries.known, () if only_adds else new.bases, other, frame) | known
            order = entries.order or new.order
            m.write(cell, Entries(known, entries.pairs + new.pairs, entries.bases + new.bases, order))
        elif isinstance(source, Unknown):
            m.write(
                cell,
                replace(
                    entries,
                    known=_overlaid(entries.known, () if only_adds else (source,), other, frame),
                    bases=(*entries.bases, source),
                ),
            )
        else:
            _add_pairs(m, cell, sequences.members(m, source, frame, cell.site), frame)
        return NONE

    m.each(other, merge)


def _overlaid(
    known: dict[Hashable, Value], bases: tuple[Value, ...], mapping: Value, frame: Frame
) -> dict[Hashable, Value]:
    """The entries of a dict once the unseen `bases` of a mapping are merged over it: each may be replaced.

    In a request or a message that is so only of the text. Its model, role and options are read as written.
    """
    unseen = next((base for base in reversed(bases) if isinstance(base, Unknown)), None)
    if unseen is None:
        return known
    texts, others = _request_keys()
    keys = known.keys()
    is_a_request = not (keys.isdisjoint(texts) and keys.isdisjoint(others))
    open_keys = (keys & texts) - _never_in(mapping, frame) if is_a_request else keys
    fork = partial(Fork, "variant", unseen.site)
    new = {key: derived(unseen, str(key), unseen.site) for key in known if key in open_keys}
    return known | {key: Choice(fork(value), (known[key], value)) for key, value in new.items()}


def _never_in(mapping: Value, frame: Frame) -> set[str]:
    """The keys that a mapping lacks because it is a function's `**kwargs`: the named parameters."""
    node = frame.function and frame.function.routine.node
    match node.parameters if node else ():
        case (*named, last) if last.kind == "kwargs" and frame.variables.get(last.name) is mapping:
            return {one.name for one in named if one.kind != "args"}
    return set()


@cache
def _request_keys() -> tuple[frozenset[str], frozenset[str]]:
    """The keys of a request or a message that hold its text, and the others by which one is recognised."""
    words = load_conventions()
    texts = words.content.union(words.model_inputs, *words.arguments.values())
    return texts, frozenset({"role"}).union(words.markers, words.model_arguments)


def _add_pairs(m: Machine, cell: Cell, items: Items, frame: Frame) -> None:
    def part(pair: Value, index: int) -> Value:
        if isinstance(pair, Tuple) and len(pair.items) == 2 and isinstance(found := pair.items[index], Value):
            return found
        return m.later(lambda: operators.item(m, pair, Const(index), cell.site, frame))

    for item in items:
        entries = m.entries(cell)
        if isinstance(item, Value):
            set_item(m, cell, part(item, 0), part(item, 1))
        elif isinstance(item, Branch) and all(plain(arm) is not None for arm in item.arms):
            # A filter, as in `{k: v for k, v in options.items() if v}`, keeps known keys known.
            arms = tuple(m.new_list(arm, cell.site) for arm in item.arms)
            update(m, cell, Choice(item.fork, arms), frame)
        else:
            pairs = map_items((item,), lambda pair: (Tuple((part(pair, 0), part(pair, 1)), cell.site),))
            m.write(cell, replace(entries, pairs=(*entries.pairs, *pairs)))


def from_value(m: Machine, value: Value, site: Site, frame: Frame) -> Dict:
    result = m.new_dict(Entries(), site)
    update(m, result, value, frame)
    return result


def from_arguments(m: Machine, arguments: Arguments) -> Dict:
    result = m.new_dict(Entries(), arguments.site)
    method(m, result, "update", arguments)
    return result


def pop(m: Machine, cell: Dict, key: Value, default: Value, site: Site) -> Value:
    value, known, entries = get(m, cell, key, default, site), text.constant(m, key), m.entries(cell)
    if known is not None:
        m.write(
            cell,
            replace(entries, known={name: v for name, v in entries.known.items() if name != known.value}),
        )
    return value


def method(m: Machine, cell: Dict, name: str, arguments: Arguments) -> Value:
    site, frame, key = arguments.site, arguments.frame, arguments.get(0)
    default = arguments.get(1, "default") or NONE
    match name:
        case "get" if key:
            return m.each(key, lambda one: get(m, cell, one, default, site))
        case "keys" | "values" | "items":
            return m.new_list(view(m, cell, name, frame, site), site)
        case "update":
            for other in (*arguments.positional[:1], *arguments.rest):
                update(m, cell, other, frame)
            entries = m.entries(cell)
            m.write(cell, replace(entries, known={**entries.known, **arguments.keywords}))
        case "setdefault" if key:
            value = get(m, cell, key, default, site)
            set_item(m, cell, key, value)
            return value
        case "pop" if key:
            return pop(m, cell, key, default, site)
        case "copy":
            return m.copy(cell)
        case "clear":
            m.write(cell, Entries())
        case _:
            return computed(site, cell)
    return NONE
