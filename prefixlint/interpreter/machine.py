"""The state of the evaluation of one root: lazy values and forks, on top of the heap and the budget.

Nothing is computed until a prompt needs it. An assignment or an argument becomes a Lazy that holds the store
as it was. So most of the functions that a program calls are never parsed. The price is that a call made only
for its result does not change the objects of its caller; `calls` runs those that are seen to do so at once.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from prefixlint.interpreter import limits, merging
from prefixlint.interpreter.budget import RunawayError, TooCostlyError
from prefixlint.interpreter.heap import Heap, descends
from prefixlint.interpreter.values import (
    MISSING,
    Cell,
    Choice,
    Const,
    Dict,
    Fork,
    Lazy,
    List,
    ReasonCode,
    Shape,
    Unknown,
    Value,
)
from prefixlint.model.site import Site

if TYPE_CHECKING:
    from prefixlint.interpreter.world import World

T = TypeVar("T")


class Machine(Heap):
    def __init__(self, world: World, site: Site) -> None:
        super().__init__()
        self.world = world
        self.project = world.project
        self.site = site
        self.taken: dict[Fork, int] = {}
        """The arm of each fork that the present path has taken."""
        self.last_climb = sys.maxsize
        """The step from which a request's parts are no longer sought in the callers of what sends them."""
        self.last_adapter_climb = sys.maxsize
        """Likewise for the method of one provider among several, which would each read every prompt again."""
        self.written: set[Value] = set()
        """The messages and texts that are in a request already, so that a weaker anchor skips them."""
        self.flags: dict[Value, Fork] = {}
        """The fork on each variable that is tested, so that two tests of it go the same way."""
        self._picks: dict[tuple[Value, Hashable], Fork] = {}
        self.expanding: set[Hashable] = set()
        self.asked: set[Value] = set()
        """This and `expanding` hold the values that are being examined, to stop at one that holds itself."""
        self._starved: list[Lazy] = []
        """Values that were asked for when no budget was left, and may be tried again."""
        self._memo: dict[Hashable, Value] = {}

    def with_own_share(self, steps: int, compute: Callable[[], T]) -> T:
        """Run `compute` with `steps` available, retrying values that ran out."""
        outer = self.step_limit
        self.step_limit = max(outer, min(self.steps + steps, limits.LAST_READING))
        while self._starved and not self.exhausted:
            self._starved.pop().result = None
        try:
            return compute()
        finally:
            self.step_limit = outer

    # Lazy values

    def later(self, compute: Callable[[], Value]) -> Lazy:
        self.steps += 1
        if self.steps > limits.LAST_STEP:
            raise RunawayError
        return Lazy(compute, self.store, self.taken, self.run, self.steps)

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The one lazy value for `key`, shared by all paths, for what predates the request: a global."""
        if key not in self._memo:
            self._memo[key] = Lazy(compute, {}, {}, None, 0)
        return self._memo[key]

    def force(self, value: Value) -> Value:
        """Work out enough of a value to tell what kind it is."""
        hops = 0
        while hops < limits.UNROLLED_ITEMS:
            if type(value) is Lazy:
                value = value.result if value.result is not None else self._compute(value)
            elif type(value) is Choice and value.fork in self.taken:
                value = value.arms[self.taken[value.fork]]
                hops += 1
            else:
                return value
        # A field can be a choice between another value and itself.
        return Unknown("defined in terms of itself", self.site)

    def _compute(self, lazy: Lazy) -> Value:
        if lazy.active:
            return Unknown("defined in terms of itself", self.site)
        if (self.probing and lazy.costly) or self.deadline - self.evaluated < lazy.least_cost:
            raise TooCostlyError
        start = self.evaluated
        outer = self.store, self.taken, self.run
        self.store, self.taken, self.run = lazy.store, lazy.taken, lazy
        lazy.active = True
        try:
            result = self.force(lazy.compute())
            if self.store is not lazy.store:
                result = self._settle(lazy, result)
            lazy.result = result
            if self.exhausted and _is_unread(result):
                self._starved.append(lazy)
            return result
        except TooCostlyError:
            lazy.costly |= self.probing
            lazy.least_cost = max(lazy.least_cost, self.evaluated - start)
            raise
        finally:
            lazy.active = False
            self.store, self.taken, self.run = outer

    def _settle(self, lazy: Lazy, result: Value) -> Value:
        """Keep a lazy value's changes to its own cells. Any other changed cell is returned as a copy."""
        changed = [cell for cell, content in self.store.items() if lazy.store.get(cell) is not content]
        for cell in changed:
            if descends(cell.run, lazy):
                cell.settled += ((lazy, self.store[cell]),)
        return self._detach(result, {cell for cell in changed if not descends(cell.run, lazy)})

    def _detach(self, value: Value, foreign: set[Cell]) -> Value:
        if isinstance(value, Choice) and foreign:
            return Choice(value.fork, tuple(self._detach(arm, foreign) for arm in value.arms))
        return self.copy(value) if isinstance(value, Cell) and value in foreign else value

    def frozen(self, value: Value) -> Lazy:
        """The value as it is now: later changes to a list or dict do not show in the result."""
        return self.later(
            lambda: self.each(value, lambda one: self.copy(one) if isinstance(one, List | Dict) else one)
        )

    def probe(self, compute: Callable[[], T]) -> T | None:
        """The result of `compute`, or None if it needs callers, writers, a long function or many steps."""
        probing, self.probing = self.probing, True
        try:
            return self.attempt(limits.PROBED_EXPRESSIONS, compute)
        finally:
            self.probing = probing

    def attempt(self, expressions: int, compute: Callable[[], T]) -> T | None:
        """The result of `compute`, or None if it needs more `expressions`. Unfinished values stay lazy."""
        store, taken, deadline = self.store, self.taken, self.deadline
        self.deadline = min(deadline, self.evaluated + expressions)
        try:
            return compute()
        except TooCostlyError:
            self.store = store
            return None
        finally:
            self.taken, self.deadline = taken, deadline

    # Forks

    def each(self, value: Value, apply: Callable[[Value], Value], done: list[Value] | None = None) -> Value:
        """Apply an operation to a value, or to each arm of a Choice."""
        value = self.force(value)
        if not isinstance(value, Choice):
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
        if len(results) > 1 and all(_says_nothing(result) for result in results):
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
                if isinstance(value, Choice):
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


def _is_unread(value: Value) -> bool:
    """True if the budget cut a value short and it holds no list or object, so it can be computed again."""
    arms = value.arms if type(value) is Choice else (value,)
    is_cut = any(type(arm) is Unknown and arm.reason is ReasonCode.OUT_OF_BUDGET for arm in arms)
    return is_cut and all(type(arm) in (Unknown, Const) for arm in arms)


def _says_nothing(value: Value) -> bool:
    if type(value) is not Unknown:
        return False
    return not (value.is_library or value.shadow or value.shape.cause or value.shape.element)
