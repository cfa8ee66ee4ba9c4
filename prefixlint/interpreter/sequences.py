"""Lists, tuples and sets."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import (
    calls,
    dicts,
    enums,
    expressions,
    history,
    limits,
    merging,
    objects,
    positions,
    sets,
    text,
)
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    EMPTY,
    MISSING,
    NONE,
    Arguments,
    Branch,
    Choice,
    Class,
    Const,
    Dict,
    FilePath,
    Fork,
    Form,
    Instance,
    Item,
    Items,
    List,
    Repeat,
    Spread,
    Tuple,
    Unknown,
    Value,
    Volatile,
    as_index,
    computed,
    derived,
    leaves,
    plain,
    reshaped,
)
from prefixlint.model.request import Hole
from prefixlint.model.site import Site
from prefixlint.source import ir


def members(m: Machine, value: Value, frame: Frame, site: Site) -> Items:
    """What iterating over a value gives, with no Spread left in it."""
    value = m.force(value)
    m.steps += 1
    match value:
        case Choice() if not m.exhausted:
            arms = [_arm(m, value, index, frame, site) for index in range(len(value.arms))]
            return merging.merge_items(arms, merging.Join(value.fork))
        case List(kind="set"):
            return sets.in_hash_order(m, value, frame, site)
        case List() | Tuple():
            items = contents(m, value, frame)
            window = value.window if isinstance(value, List) else None
            return (Repeat(items, window, Unknown("earlier turns", value.site)),) if window else items
        case Dict():
            return dicts.view(m, value, "keys", frame, site)
        case Unknown(shadow=List() as shadow):
            return contents(m, shadow, frame)
        case Unknown():
            return unseen_members(m, value)
        case Volatile():
            return (Repeat((Volatile(value.hole),), source=value),)
        case Instance() if value.cls.extends("NamedTuple"):
            read = partial(objects.attribute, m, value, site=site, frame=frame)
            return tuple(m.later(read, name) for name in value.cls.field_order)
        case Instance() if value.arguments is not None and value.cls.lookup("__iter__") and not m.exhausted:
            return members(m, calls.call_method(m, value, "__iter__", Arguments(site, frame)), frame, site)
        case Class() if enums.is_enum(value.info):
            return tuple(enums.members(m, value.info))
        case FilePath():
            return m.world.semantics.lines(m, value, site)
        case Const(value=str(letters)) if len(letters) <= limits.CHOICE_ARMS:
            return tuple(Const(letter, value.site) for letter in letters)
        case Const(value=None):
            return ()
    return () if value is MISSING else unseen_members(m, computed(site, value))


def _arm(m: Machine, value: Choice, index: int, frame: Frame, site: Site) -> Items:
    taken, m.taken = m.taken, {**m.taken, value.fork: index}
    items = members(m, value.arms[index], frame, site)
    m.taken = taken
    return items


def unseen_members(m: Machine, value: Unknown) -> Items:
    member: Value = derived(value, "", value.site)
    if value.shape.element is not None and value.shape.form is Form.LIST and value.shape.element.subclasses:
        member = objects.unseen_instance(m, value.shape.element, value.name)
    return (Repeat((member,), value.shape.cause, value),)


def contents(m: Machine, value: List | Tuple, frame: Frame) -> Items:
    items = value.items if isinstance(value, Tuple) else m.items(value)
    # A list may be extended by what is made from it as it was, when it was shorter.
    state = value, len(items)
    if state in m.expanding:
        return unseen_members(m, Unknown("a list that holds itself", value.site))
    m.expanding.add(state)
    try:
        return _expanded(m, items, frame, value.site)
    finally:
        m.expanding.discard(state)


def _expanded(m: Machine, items: Items, frame: Frame, site: Site) -> Items:
    if plain(items) is not None:
        return items
    result: list[Item] = []
    for item in items:
        m.steps += 1
        if len(result) > limits.PARTS or (m.steps > m.step_limit and not isinstance(item, Value)):
            rest = reshaped(m.out_of_budget(site), cause=sets.disorder((item,)))
            return (*result, *unseen_members(m, rest))
        if type(item) is Spread:
            result += members(m, item.value, frame, site)
        elif type(item) is Branch and item.fork in m.taken:
            result += _expanded(m, item.arms[m.taken[item.fork]], frame, site)
        elif type(item) is Branch:
            arms = [arm and _expanded(m, arm, frame, site) for arm in item.arms]
            result.append(Branch(item.fork, tuple(arms)))
        elif type(item) is Repeat:
            result.append(replace(item, items=_expanded(m, item.items, frame, site)))
        else:
            result.append(item)
    return tuple(result)


def is_reordered(run: Repeat) -> bool:
    """Whether all the members of a run are there, and only their order changes, as in a set."""
    return run.cause is not None and run.source is None and not history.is_window(run.cause)


def without_order(items: Items) -> Items:
    """The same members, for a use that takes nothing from their order."""
    result: list[Item] = []
    for item in items:
        if isinstance(item, Branch):
            result.append(Branch(item.fork, tuple(map(without_order, item.arms))))
        elif not isinstance(item, Repeat):
            result.append(item)
        elif is_reordered(item):
            result.extend(without_order(item.items))
        else:
            cause = item.cause if item.cause and history.is_window(item.cause) else None
            result.append(replace(item, items=without_order(item.items), cause=cause))
    return tuple(result)


def backwards(items: Items) -> Items:
    def turned(item: Item) -> Item:
        if isinstance(item, Branch):
            return Branch(item.fork, tuple(map(backwards, item.arms)))
        if isinstance(item, Repeat):
            return replace(item, items=backwards(item.items), backwards=not item.backwards)
        return item

    return tuple(map(turned, reversed(items)))


def as_list(m: Machine, value: Value) -> List | None:
    """The list that takes changes to a value. An unknown value is given a stand-in."""
    if isinstance(value, Unknown) and value.shadow is None:
        value.shadow = List(value.site, unseen_members(m, value), 0, m.run)
    cell = value.shadow if isinstance(value, Unknown) else value
    return cell if isinstance(cell, List) else None


def spread(m: Machine, value: Value) -> Spread:
    """A snapshot of a value's members, since the value may change later or be spread into itself."""
    return Spread(m.frozen(value))


def append(m: Machine, cell: List, item: Item) -> None:
    item = spread(m, item.value) if isinstance(item, Spread) else item
    m.write(cell, (*m.items(cell), item))


def at(m: Machine, items: Items, index: int | None, site: Site, key: Value) -> Value:
    """The member at a position, or any member where the position is not known."""
    if index is not None:
        run, steps = (items, index) if index >= 0 else (items[::-1], -1 - index)
        for position, item in enumerate(run):
            if isinstance(item, Branch) and not m.exhausted:
                m.steps += len(item.arms)
                rest = run[position + 1 :]
                tails = [(*arm, *rest) if index >= 0 else (*rest[::-1], *arm) for arm in item.arms]
                left = steps - position if index >= 0 else position - steps - 1
                return Choice(item.fork, tuple(m.later(at, m, tail, left, site, key) for tail in tails))
            if not isinstance(item, Value):
                break
            if position == steps:
                return item
        else:
            return MISSING
        # Code that takes one of some unseen members mostly knows that there is only one.
        if isinstance(item, Repeat) and item.cause and is_reordered(item) and plain(item.items):
            return Volatile(replace(item.cause, confidence="medium"))
        items = (item,) if index in (0, -1) else items
    if index is None and (whole := plain(items)) and len(whole) <= limits.CHOICE_ARMS:
        return merging.choice(m.picked_by(key, len(whole), site, key), whole)
    if options := m.selectable(list(leaves(items)), site):
        return m.one_of(
            options, site, key if index is None else Unknown("a position that is not known", site)
        )
    return Unknown("a member at a position that is not known", site)


def cut(m: Machine, value: Value, start: int | None, stop: int | None, site: Site, frame: Frame) -> Value:
    return m.new_list(between(members(m, value, frame, site), start, stop, site), site)


def between(items: Items, start: int | None, stop: int | None, site: Site) -> Items:
    """A slice with known bounds. A run of unknown length is kept whole where the slice may reach into it."""
    if plain(items) is not None:
        return items[start:stop]
    if (exact := positions.sliced(items, start or 0, stop, site)) is not None:
        return exact
    head = next(index for index, item in enumerate(items) if not isinstance(item, Value))
    tail = next(index for index, item in enumerate(reversed(items)) if not isinstance(item, Value))
    if stop is not None and 0 <= stop <= head:
        return items[:stop][start:]
    if start is not None and -tail <= start < 0:
        return items[start:stop]
    if len(items) == 1 and isinstance(items[0], Branch):
        return (Branch(items[0].fork, tuple(between(arm, start, stop, site) for arm in items[0].arms)),)
    end = len(items) - min(-stop, tail) if stop is not None and stop < 0 else len(items)
    run = items[min(start, head) if start and start > 0 else 0 : end]
    if stop is not None and stop > 0:
        # The first few of a list that grows at its end stay as they are.
        return (*run[: max(head - (start or 0), 0)], Repeat(run[max(head - (start or 0), 0) :]))
    return run


def set_item(m: Machine, cell: List, key: Value, value: Value, frame: Frame) -> None:
    index = as_index(key)
    items = contents(m, cell, frame)
    if index is None and plain(items) and len(items) <= limits.CHOICE_ARMS:
        arms = [(*items[:position], value, *items[position + 1 :]) for position in range(len(items))]
        m.write(cell, merging.merge_items(arms, merging.Join(m.picked_by(key, len(items), cell.site, key))))
    else:
        m.write(cell, _replaced(items, index, (value,), cell.site))


def _replaced(items: Items, index: int | None, new: Items, site: Site) -> Items:
    if index is None:
        return items
    if (exact := positions.replaced(items, index, new, site)) is not None:
        return exact
    if index in (0, -1) and items and isinstance(edge := items[index], Branch):
        arms = tuple(_replaced(arm, index, new, site) if arm else new for arm in edge.arms)
        return (Branch(edge.fork, arms), *items[1:]) if index == 0 else (*items[:-1], Branch(edge.fork, arms))
    return (*new, *items) if index == 0 else (*items, *new) if index == -1 else items


def set_slice(m: Machine, cell: List, target: ir.Subscript, value: Value, frame: Frame) -> None:
    index = target.index
    assert isinstance(index, ir.Slice)
    lower, upper = (
        text.constant(m, expressions.delay(m, frame, bound)) if bound else None
        for bound in (index.lower, index.upper)
    )
    items, new = contents(m, cell, frame), members(m, value, frame, target.site)
    before = () if (start := as_index(lower)) is None else between(items, None, start, target.site)
    after = () if (stop := as_index(upper)) is None else between(items, stop, None, target.site)
    is_known = bool(lower) == bool(index.lower) and bool(upper) == bool(index.upper)
    if plain(items) is None and (window := history.window_at(m, target.site, frame)):
        m.write(cell, history.slide(items, window, kept=1 if index.lower else 0))
        return
    m.write(cell, (*before, *new, *after) if is_known else (*new, *items))


def pop(m: Machine, cell: List, key: Value, site: Site, frame: Frame) -> Value:
    index, items = as_index(text.constant(m, key)), contents(m, cell, frame)
    if cell.kind == "set":
        m.write(cell, (Repeat(items, source=Unknown("what is left of a set", site)),))
        return at(
            m, sets.in_hash_order(m, replace(cell, initial=items, settled=()), frame, site), 0, site, key
        )
    result = at(m, items, index, site, key)
    window = history.window_at(m, site, frame) if plain(items) is None else None
    m.write(cell, history.slide(items, window, index or 0) if window else _replaced(items, index, (), site))
    return result


def _insert(m: Machine, cell: List, arguments: Arguments) -> None:
    index, value = as_index(text.constant(m, arguments.positional[0])), arguments.positional[1]
    items = m.items(cell) if index == 0 else contents(m, cell, arguments.frame)
    if index is not None and (exact := positions.inserted(items, index, value, arguments.site)) is not None:
        m.write(cell, exact)
        return
    fixed = next((i for i, item in enumerate(items) if not isinstance(item, Value)), len(items))
    if index is None or index < 0:
        position = len(items)
    else:
        position = min(index, fixed)
        if index > fixed < len(items) and isinstance(items[fixed], Branch):
            position += 1
    m.write(cell, (*items[:position], value, *items[position:]))


def shuffle(m: Machine, value: Value, hole: Hole, frame: Frame) -> Value:
    if (cell := as_list(m, value)) is not None:
        m.write(cell, (Repeat(contents(m, cell, frame), hole),))
    return NONE


def method(m: Machine, value: List | Tuple, name: str, arguments: Arguments) -> Value:
    frame, site, given = arguments.frame, arguments.site, arguments.positional
    if isinstance(value, Tuple):
        return computed(site, value)
    match name:
        case "append" | "add" | "write" if given:
            append(m, value, given[0])
        case "extend" | "update" | "writelines":
            for other in given:
                append(m, value, Spread(other))
        case "appendleft" if given:
            m.write(value, (given[0], *m.items(value)))
        case "insert" if len(given) == 2:
            _insert(m, value, arguments)
        case "pop" | "popleft":
            return pop(m, value, given[0] if given else Const(0 if name == "popleft" else -1), site, frame)
        case "remove" | "discard" if given:
            items = contents(m, value, frame)
            m.write(
                value, _without(m, sets.distinct(m, items) if value.kind == "set" else items, given[0], site)
            )
        case "clear":
            m.write(value, ())
        case "sort":
            m.write(value, sets.in_sorted_order(m, contents(m, value, frame), arguments))
        case "reverse":
            m.write(value, backwards(contents(m, value, frame)))
        case "copy":
            return m.copy(value)
        case "getvalue":
            return text.join(m, EMPTY, value, arguments)
        case _ if name in sets.METHODS:
            return sets.combine(m, sets.METHODS[name], (value, *given), site, frame)
        case _:
            return computed(site, m.new_list(without_order(contents(m, value, frame)), site))
    return NONE


def _without(m: Machine, items: Items, unwanted: Value, site: Site) -> Items:
    values, key = plain(items), text.constant(m, unwanted)
    known = [text.constant(m, value) for value in values or ()]
    if key is not None and values is not None and all(known):
        index = next((i for i, found in enumerate(known) if found and found.value == key.value), len(items))
        return (*items[:index], *items[index + 1 :])
    return (Branch(Fork("variant", site, unwanted), (items, ())),)


def possible_members(m: Machine, value: Value, frame: Frame, site: Site) -> Iterator[Value]:
    """What a list or tuple holds on any path. Anything else is its own only member."""
    for one in m.options(value):
        if isinstance(one, List | Tuple):
            for item in leaves(members(m, one, frame, site)):
                yield from m.options(item)
        else:
            yield one
