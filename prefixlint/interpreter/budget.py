"""Counting the work on one root against the budgets in `limits`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TypeVar

from prefixlint.interpreter import limits
from prefixlint.interpreter.values import ReasonCode, Unknown
from prefixlint.model.site import Site
from prefixlint.source.module import Definition

T = TypeVar("T")


class TooCostlyError(Exception):
    """Ends an `attempt` or a `probe` that needs more than it was given."""


class RunawayError(Exception):
    """Ends the work on a root that goes on long after its budget is spent."""


class Budget:
    """Past `step_limit` the work goes on with unknowns. Past `deadline` it is given up."""

    def __init__(self) -> None:
        self.steps = 0
        self.step_limit = limits.STEPS_PER_ROOT
        self.evaluated = 0
        self.deadline = sys.maxsize
        """The count of `evaluated` expressions at which the present attempt ends."""
        self.probing = False
        self.last_climb = sys.maxsize
        """The step from which a request's parts are no longer sought in the callers of what sends them."""
        self.last_adapter_climb = sys.maxsize
        """Likewise for the method of one provider among several, which would each read every prompt again."""
        self._visited: set[Definition] = set()

    @property
    def exhausted(self) -> bool:
        return self.steps > self.step_limit

    def out_of_budget(self, site: Site) -> Unknown:
        return Unknown(ReasonCode.OUT_OF_BUDGET, site)

    def visit(self, definition: Definition) -> None:
        """Charge for reading a definition, whether or not another root has had it parsed."""
        if definition not in self._visited:
            self._visited.add(definition)
            self.steps += min(definition.line_count, limits.STEPS_PER_CALLER // 8)

    def within(self, steps: int, compute: Callable[[], T]) -> T:
        outer = self.step_limit
        self.step_limit = min(outer, self.steps + steps)
        try:
            return compute()
        finally:
            self.step_limit = outer

    def sharing(self, compute: Callable[[], T]) -> T:
        """Run `compute` with half of the steps that are left, so that what follows it has the rest."""
        return self.within((self.step_limit - self.steps) // 2, compute)

    def count_expression(self) -> None:
        self.steps += 1
        self.evaluated += 1
        if self.evaluated > self.deadline:
            raise TooCostlyError

    def refuse_probe(self) -> None:
        """End the present probe, if there is one, since the work that follows is costly."""
        if self.probing:
            raise TooCostlyError
