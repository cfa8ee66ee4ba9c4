"""Editing a list by position where some members are present only on some paths.

The members that the position may reach are moved into each arm, where the edit is then exact. Each function
gives None if a run of unknown length is in the way, and its caller falls back on a guess.
"""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from prefixlint.interpreter import limits, merging, sequences
from prefixlint.interpreter.values import Branch, Item, Items, ReasonCode, Repeat, Unknown, Value
from prefixlint.model.site import Site

Edit = Callable[[Items], Items]


def replaced(items: Items, index: int, new: Items, site: Site) -> Items | None:
    """The items with `new` in place of the member at `index`."""
    if index < 0:
        return _turned(replaced(sequences.backwards(items), -1 - index, new, site))
    return _edited(items, index + 1, lambda run: (*run[:index], *new, *run[index + 1 :]), site)


def inserted(items: Items, index: int, value: Value, site: Site) -> Items | None:
    if index < 0:
        return _turned(inserted(sequences.backwards(items), -index, value, site))
    return _edited(items, index, lambda run: (*run[:index], value, *run[index:]), site)


def sliced(items: Items, start: int, stop: int | None, site: Site) -> Items | None:
    if start < 0:
        if stop is not None and stop >= 0:
            return None
        return _turned(sliced(sequences.backwards(items), -(stop or 0), -start, site))
    kept: Items | None = items
    if stop is not None and stop < 0:
        kept = _turned(sliced(sequences.backwards(items), -stop, None, site))
    elif stop is not None:
        kept = _edited(items[: _reach(items, stop)], stop, lambda run: run[:stop], site)
    return None if kept is None else _edited(kept, start, lambda run: run[start:], site)


def _turned(items: Items | None) -> Items | None:
    return None if items is None else sequences.backwards(items)


def _reach(items: Items, count: int) -> int:
    """How many items it takes to be sure of so many members."""
    sure = [index + 1 for index, item in enumerate(items) if isinstance(item, Value)]
    return 0 if not count else sure[count - 1] if count <= len(sure) else len(items)


def _has_unknown_length(item: Item) -> bool:
    if isinstance(item, Branch):
        return any(_has_unknown_length(inner) for arm in item.arms for inner in arm)
    if isinstance(item, Repeat):
        return not sequences.is_reordered(item) or any(map(_has_unknown_length, item.items))
    return False


def _edited(items: Items, count: int, edit: Edit, site: Site) -> Items | None:
    """Apply `edit` on each path through the first `count` members, and join the results."""
    reach, paths = _reach(items, count), 0
    if any(map(_has_unknown_length, items[:reach])):
        return None

    def exact(run: Items, arms: dict[object, int]) -> Items:
        nonlocal paths
        position = next((i for i, item in enumerate(run[:count]) if not isinstance(item, Value)), None)
        if position is None or paths > limits.EDITED_PATHS:
            paths += 1
            return edit(run)
        item, before, after = run[position], run[:position], run[position + 1 :]
        if isinstance(item, Repeat):
            return (replace(item, items=exact((*before, *item.items, *after), arms)),)
        assert isinstance(item, Branch)
        if item.fork in arms:
            return exact((*before, *item.arms[arms[item.fork]], *after), arms)
        runs = (exact((*before, *arm, *after), arms | {item.fork: i}) for i, arm in enumerate(item.arms))
        return merging.merge_items(list(runs), merging.Join(item.fork))

    head = exact(items[:reach], {})
    if paths > limits.EDITED_PATHS:
        rest = Unknown(ReasonCode.OUT_OF_BUDGET, site)
        head = (Repeat((rest,), source=rest),)
    return (*head, *items[reach:])
