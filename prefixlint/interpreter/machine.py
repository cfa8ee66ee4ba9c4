"""The state of the evaluation of one anchor: the store, lazy values, forks and the budget.

Nothing is computed until a prompt needs it. An assignment or an argument becomes a Lazy that holds the store
as it was. So most of the functions that a program calls are never parsed. The price is that a call made only
for its result does not change the objects of its caller; `calls` runs those that are seen to do so at once.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, TypeVar

from msgspec.structs import replace

from prefixlint.interpreter import limits, merging
from prefixlint.interpreter.values import (
    MISSING,
    Cell,
    Choice,
    Const,
    Content,
    Dict,
    Entries,
    Fork,
    Items,
    Lazy,
    List,
    Unknown,
    Value,
)
from prefixlint.model.request import BEYOND_BUDGET
from prefixlint.model.site import Site

if TYPE_CHECKING:
    from prefixlint.interpreter.world import World
    from prefixlint.source.module import Definition

T = TypeVar("T")


class TooCostlyError(Exception):
    """Ends an attempt."""


class RunawayError(Exception):
    """Ends the work on an anchor that goes on long after its budget is spent."""


class Machine:
    def __init__(self, world: World, site: Site) -> None:
        self.world = world
        self.project = world.project
        self.site = site
        self.store: dict[Cell, Content] = {}
        self.taken: dict[Fork, int] = {}
        self.run: Lazy | None = None
        self.steps = 0
        self.step_limit = limits.STEPS_PER_ROOT
        self.evaluated = 0
        self.deadline = sys.maxsize
        self.probing = False
        self.last_climb = sys.maxsize
        """The step from which a request's parts are no longer sought in the callers of what sends them."""
        self.last_adapter_climb = sys.maxsize
        """Likewise for the method of one provider among several, which would each read every prompt again."""
        self.visited: dict[Definition, None] = {}
        self.written: set[Value] = set()
        """The messages and texts that are in a request already, which a weaker anchor need not read."""
        self.flags: dict[Value, Fork] = {}
        """The fork on each variable that is tested, so that two tests of it go the same way."""
        self.expanding: set[Hashable] = set()
        self.asked: set[Value] = set()
        """With `expanding`, what is being looked into now. A value can hold itself."""
        self._starved: list[Lazy] = []
        """Values that were asked for when no budget was left, and may be tried again."""
        self._memo: dict[Hashable, Value] = {}

    @property
    def exhausted(self) -> bool:
        return self.steps > self.step_limit

    def out_of_budget(self, site: Site) -> Unknown:
        return Unknown(BEYOND_BUDGET, site)

    def visit(self, definition: Definition) -> None:
        """Charge for reading a definition, whether or not another anchor has had it parsed."""
        if definition not in self.visited:
            self.visited[definition] = None
            self.steps += min(definition.line_count, limits.STEPS_PER_CALLER // 8)

    def within(self, steps: int, compute: Callable[[], T]) -> T:
        outer = self.step_limit
        self.step_limit = min(outer, self.steps + steps)
        try:
            return compute()
        finally:
            self.step_limit = outer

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

    def sharing(self, compute: Callable[[], T]) -> T:
        """Work that may be long, done so that half of the budget is left for what comes after it."""
        return self.within((self.step_limit - self.steps) // 2, compute)

    # Lazy values

    def later(self, compute: Callable[[], Value]) -> Lazy:
        self.steps += 1
        if self.steps > limits.LAST_STEP:
            raise RunawayError
        return Lazy(compute, self.store, self.taken, self.run, self.steps)

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """A value that exists before the request starts, such as a global. It is the same on every path."""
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
        """Keep what the work did to its own objects. What it did to others shows only in its result."""
        changed = [cell for cell, content in self.store.items() if lazy.store.get(cell) is not content]
        for cell in changed:
            if _descends(cell.run, lazy):
                cell.settled += ((lazy, self.store[cell]),)
        return self._detach(result, {cell for cell in changed if not _descends(cell.run, lazy)})

    def _detach(self, value: Value, foreign: set[Cell]) -> Value:
        if isinstance(value, Choice) and foreign:
            return Choice(value.fork, tuple(self._detach(arm, foreign) for arm in value.arms))
        return self.copy(value) if isinstance(value, Cell) and value in foreign else value

    def probe(self, compute: Callable[[], T]) -> T | None:
        """The result, if it can be had without reading callers, writers or long functions."""
        probing, self.probing = self.probing, True
        try:
            return self.attempt(limits.PROBED_EXPRESSIONS, compute)
        finally:
            self.probing = probing

    def attempt(self, expressions: int, compute: Callable[[], T]) -> T | None:
        """The result, if it takes no more than this. Work that is given up is left for whoever needs it."""
        store, taken, deadline = self.store, self.taken, self.deadline
        self.deadline = min(deadline, self.evaluated + expressions)
        try:
            return compute()
        except TooCostlyError:
            self.store = store
            return None
        finally:
            self.taken, self.deadline = taken, deadline

    def count_expression(self) -> None:
        self.steps += 1
        self.evaluated += 1
        if self.evaluated > self.deadline:
            raise TooCostlyError

    def refuse_probe(self) -> None:
        if self.probing:
            raise TooCostlyError

    # The store

    def new_list(self, items: Items, site: Site, kind: Literal["list", "set", "buffer"] = "list") -> List:
        self.steps += 1
        return List(site, items, self.steps, self.run, kind=kind)

    def new_dict(self, entries: Entries, site: Site) -> Dict:
        self.steps += 1
        return Dict(site, entries, self.steps, self.run)

    def copy(self, cell: Cell) -> Cell:
        self.steps += 1
        return replace(cell, initial=self.read(cell), born=self.steps, run=self.run, settled=())

    def frozen(self, value: Value) -> Lazy:
        """The value as it is now: later changes to a list or dict do not show in the result."""
        return self.later(
            lambda: self.each(value, lambda one: self.copy(one) if isinstance(one, List | Dict) else one)
        )

    def read(self, cell: Cell, store: dict[Cell, Content] | None = None) -> Content:
        content = (self.store if store is None else store).get(cell)
        if content is not None:
            return content
        for run, settled in reversed(cell.settled):
            # Work that was put off inside a run must not see how that run ended.
            if not _descends(self.run, run):
                return settled
        return cell.initial

    def items(self, cell: Cell) -> Items:
        content = self.read(cell)
        return content if isinstance(content, tuple) else ()

    def entries(self, cell: Cell) -> Entries:
        content = self.read(cell)
        return content if isinstance(content, Entries) else Entries()

    def write(self, cell: Cell, content: Content) -> None:
        self.store = {**self.store, cell: content}

    def born_after(self, cell: Cell, step: int) -> bool:
        """By the order of the program, in which put-off work is done where it is written."""
        born, run = cell.born, cell.run
        while born and run is not None and not _descends(self.run, run):
            born, run = run.born, run.parent
        return born > step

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
                annotation=first.annotation,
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
        """Of too many entries to try, those that change stand beside one unknown for the rest."""
        if len(entries) <= limits.CHOICE_ARMS:
            return entries
        changing = [
            one
            for one in entries
            if isinstance(one, Lazy) and one.expr and self.world.index.carried(one.expr.site).is_drawn
        ]
        return changing and [*changing[: limits.CHOICE_ARMS], Unknown("another entry of a large table", site)]

    def one_of(self, values: Sequence[Value], site: Site, test: Value | None = None) -> Value:
        return merging.choice(Fork("variant", site, test), values)


def _is_unread(value: Value) -> bool:
    """A list or an object is never made again, since it may have been changed since."""
    arms = value.arms if type(value) is Choice else (value,)
    is_cut = any(type(arm) is Unknown and arm.reason == BEYOND_BUDGET for arm in arms)
    return is_cut and all(type(arm) in (Unknown, Const) for arm in arms)


def _says_nothing(value: Value) -> bool:
    return type(value) is Unknown and not (value.is_library or value.shadow or value.cause or value.element)


def _descends(run: Lazy | None, ancestor: Lazy) -> bool:
    while run is not None and run is not ancestor:
        run = run.parent
    return run is ancestor
