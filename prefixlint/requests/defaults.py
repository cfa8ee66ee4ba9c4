"""The way through a request's forks when every setting and argument keeps its default."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from prefixlint.interpreter import conditions
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Choice, Fork, Lazy, Unknown, Value
from prefixlint.model.request import Path


def default_arms(m: Machine, forks: Mapping[Fork, int]) -> Path:
    """For the numbered forks that defaults decide. It only looks at tests that are worked out already."""
    arms: dict[Fork, int | None] = {}

    def arm_of(fork: Fork) -> int | None:
        if fork not in arms:
            arms[fork] = None
            if offers_default(fork):
                arms[fork] = 0
            elif fork.kind == "condition" and (test := by_default(fork.test)) is not None:
                holds = m.probe(partial(conditions.truth, m, test))
                arms[fork] = None if holds is None else int(not holds)
        return arms[fork]

    def by_default(value: Value | None) -> Value | None:
        seen: set[Value] = set()
        while isinstance(value, Lazy | Choice) and value not in seen:
            seen.add(value)
            if isinstance(value, Lazy):
                value = value.result
            elif (arm := arm_of(value.fork)) is not None:
                value = value.arms[arm]
        return None if value is MISSING else value

    return tuple((number, arm) for fork, number in forks.items() if (arm := arm_of(fork)) is not None)


def offers_default(fork: Fork) -> bool:
    """Whether the first arm is a default, and the rest is what a setting or an unseen caller may give."""
    given = fork.test
    return (
        fork.kind == "variant"
        and isinstance(given, Unknown)
        and given.origin in ("setting", "parameter", "input")
        and given.reason != "the class of the object"
    )
