"""The evaluation of one root, on all its paths at once.

It is built in layers, each with one job: `Budget` counts steps, `Heap` holds what is mutable, `LazyEvaluator`
puts work off, and `Machine` applies an operation across forks. They extend one another since a call through
a delegate would slow every step.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

from prefixlint.interpreter import limits, merging
from prefixlint.interpreter.laziness import LazyEvaluator
from prefixlint.interpreter.values import (
    MISSING,
    Choice,
    Dict,
    Fork,
    Lazy,
    List,
    Shape,
    Unknown,
    Value,
)
from prefixlint.model.site import Site

if TYPE_CHECKING:
    from prefixlint.interpreter.world import World


class Machine(LazyEvaluator):
    def __init__(self, world: World, site: Site) -> None:
        super().__init__(site)
        self.world = world
        self.project = world.project
        self.written: set[Value] = set()
        """The messages and texts that are in a request already, so that a weaker anchor skips them."""
        self.flags: dict[Value, Fork] = {}
        """The fork on each variable that is tested, so that two tests of it go the same way."""
        self._picks: dict[tuple[Value, Hashable], Fork] = {}
        self.expanding: set[Hashable] = set()
        self.asked: set[Value] = set()
        """This and `expanding` hold the values that are being examined, to stop at one that holds itself."""

    def frozen(self, value: Value) -> Lazy:
        """The value as it is now: later changes to a list or dict do not show in the result."""
        return self.later(self.each, value, self._snapshot)

    def _snapshot(self, value: Value) -> Value:
        return self.copy(value) if type(value) is List or type(value) is Dict else value

    def each(self, value: Value, apply: Callable[[Value], Value], done: list[Value] | None = None) -> Value:
        """Apply an operation to a value, or to each arm of a Choice."""
        value = self.force(value)
        if type(value) is not Choice:
            if done is not None:
                done.append(value)
            return apply(value)
        done = [] if done is None else done
        if self.exhausted or len(done) > limits.PATHS_PER_OPERATION:
            return self.out_of_budget(value.fork.site)
        start, store, taken = self.steps, self.store, self.taken
        results, stores = [], []
        for index, arm in enumerate(value.arms):
            self.steps += 1
            self.store, self.taken = store, {**taken, value.fork: index}
            results.append(MISSING if arm is MISSING else self.each(arm, apply, done))
            stores.append(self.store)
        self.taken = taken
        self.store = merging.merge_stores(self, stores, start, merging.Join(value.fork))
        if len(results) > 1 and all(map(_says_nothing, results)):
            # Without this, each operation on an unknown value would be done again for every path to it.
            first = results[0]
            assert isinstance(first, Unknown)
            return Unknown(
                first.reason,
                first.site,
                "either",
                first.name,
                inputs=tuple(results),
                shape=Shape(first.shape.form),
            )
        return merging.choice(value.fork, results)

    def options(self, value: Value) -> Iterator[Value]:
        """What a value can be, on whatever path."""
        seen: set[Value] = set()
        pending = [value]
        while pending:
            value = self.force(pending.pop())
            if value not in seen:
                seen.add(value)
                if type(value) is Choice:
                    self.count_expression()  # Arms are made on demand, and can double at each level.
                    pending.extend(reversed(value.arms))
                elif value is not MISSING:
                    yield value

    def selectable(self, entries: Sequence[Value], site: Site) -> Sequence[Value]:
        """The entries that an unknown key may pick. Of a large table: those that change, and one unknown."""
        if len(entries) <= limits.CHOICE_ARMS:
            return entries
        changing = [
            one
            for one in entries
            if isinstance(one, Lazy) and one.expr and self.world.index.carried(one.expr.site).is_drawn
        ]
        return changing and [*changing[: limits.CHOICE_ARMS], Unknown("another entry of a large table", site)]

    def picked_by(self, key: Value, among: Hashable, site: Site, test: Value) -> Fork:
        """The fork of an unknown index or key. All that it picks `among` the same positions go together."""
        return self._picks.setdefault((self.force(key), among), Fork("variant", site, test))

    def one_of(self, values: Sequence[Value], site: Site, test: Value | None = None) -> Value:
        return merging.choice(Fork("variant", site, test), values)


def _says_nothing(value: Value) -> bool:
    if type(value) is not Unknown:
        return False
    return not (value.is_library or value.shadow or value.shape.cause or value.shape.element)
