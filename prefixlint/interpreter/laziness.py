"""Putting work off, and doing it when its result is needed.

Nothing is computed until a prompt needs it. An assignment or an argument becomes a Lazy that holds the store
as it was. So most of the functions that a program calls are never parsed. The price is that a call made only
for its result does not change the objects of its caller; `calls` runs those that are seen to do so at once.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeVar, TypeVarTuple

from prefixlint.interpreter import limits
from prefixlint.interpreter.budget import RunawayError, TooCostlyError
from prefixlint.interpreter.heap import Heap, descends
from prefixlint.interpreter.values import (
    Cell,
    Choice,
    Const,
    Content,
    Fork,
    Lazy,
    ReasonCode,
    Run,
    Unknown,
    Value,
)
from prefixlint.model.site import Site
from prefixlint.source import ir

T = TypeVar("T")
Given = TypeVarTuple("Given")


class LazyEvaluator(Heap):
    def __init__(self, site: Site) -> None:
        super().__init__()
        self.site = site
        """Of the root, for values that have no site of their own."""
        self.taken: dict[Fork, int] = {}
        """The arm of each fork that the present path has taken."""
        self._starved: list[Lazy] = []
        """Values that were asked for when no budget was left, and may be tried again."""
        self._memo: dict[Hashable, Value] = {}

    def later(self, compute: Callable[[*Given], Value], *given: *Given, expr: ir.Expr | None = None) -> Lazy:
        """The result of a call that is made only if it is needed. `expr` is the code that it stands for."""
        self.steps = steps = self.steps + 1
        if steps > limits.LAST_STEP:
            raise RunawayError
        return Lazy(compute, given, self.store, self.taken, Run(self.run, steps), expr)

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The one lazy value for `key`, shared by all paths, for what predates the request: a global."""
        if key not in self._memo:
            self._memo[key] = Lazy(compute, (), {}, {}, Run(None, 0))
        return self._memo[key]

    def force(self, value: Value) -> Value:
        """Work out enough of a value to tell what kind it is."""
        hops = 0
        while True:
            if type(value) is Lazy:
                value = value.result or self._compute(value)
            if type(value) is not Choice or value.fork not in self.taken:
                return value
            value = value.arms[self.taken[value.fork]]
            hops += 1
            if hops == limits.UNROLLED_ITEMS:
                # A field can be a choice between another value and itself.
                return Unknown("defined in terms of itself", self.site)

    def _compute(self, lazy: Lazy) -> Value:
        if lazy.active:
            return Unknown("defined in terms of itself", self.site)
        if (self.probing and lazy.costly) or self.deadline - self.evaluated < lazy.least_cost:
            raise TooCostlyError
        start = self.evaluated
        outer = self.store, self.taken, self.run
        self.store, self.taken, self.run = lazy.store, lazy.taken, lazy.run
        lazy.active = True
        try:
            result = self.force(lazy.compute(*lazy.given))
            if self.store is not lazy.store:
                result = self._settle(lazy, result)
            lazy.result = result
            if self.steps > self.step_limit and _is_unread(result):
                self._starved.append(lazy)
            else:
                # What is freed now need not be searched by the garbage collector.
                lazy.compute, lazy.given, lazy.store, lazy.taken = _SPENT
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
            if descends(cell.run, lazy.run):
                cell.settled += ((lazy.run, self.store[cell]),)
        return self._detach(result, {cell for cell in changed if not descends(cell.run, lazy.run)})

    def _detach(self, value: Value, foreign: set[Cell]) -> Value:
        if isinstance(value, Choice) and foreign:
            return Choice(value.fork, tuple(self._detach(arm, foreign) for arm in value.arms))
        return self.copy(value) if isinstance(value, Cell) and value in foreign else value

    def probe(self, compute: Callable[[*Given], T], *given: *Given) -> T | None:
        """The result of `compute`, or None if it needs callers, writers, a long function or many steps."""
        return self.attempt(limits.PROBED_EXPRESSIONS, compute, *given, is_a_probe=True)

    def attempt(
        self, expressions: int, compute: Callable[[*Given], T], *given: *Given, is_a_probe: bool = False
    ) -> T | None:
        """The result of `compute`, or None if it needs more `expressions`. Unfinished values stay lazy."""
        store, taken, deadline, probing = self.store, self.taken, self.deadline, self.probing
        if self.evaluated + expressions < deadline:
            self.deadline = self.evaluated + expressions
        self.probing |= is_a_probe
        try:
            return compute(*given)
        except TooCostlyError:
            self.store = store
            return None
        finally:
            self.taken, self.deadline, self.probing = taken, deadline, probing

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


def _computed() -> Value:
    raise AssertionError("a value is computed only once")


_SPENT = _computed, (), dict[Cell, Content](), dict[Fork, int]()


def _is_unread(value: Value) -> bool:
    """True if the budget cut a value short and it holds no list or object, so it can be computed again."""
    arms = value.arms if type(value) is Choice else (value,)
    is_cut = any(type(arm) is Unknown and arm.reason is ReasonCode.OUT_OF_BUDGET for arm in arms)
    return is_cut and all(type(arm) in (Unknown, Const) for arm in arms)
