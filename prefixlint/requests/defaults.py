"""The way through a request's forks when every setting and argument keeps its default."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from prefixlint.interpreter import conditions
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Choice, Fork, Lazy, Unknown, Value
from prefixlint.model.request import Path, Piece, Request

LONG_SECTION = 400
"""Characters. A condition on less is not worked out only for the sake of the size."""

STEPS_FOR_CONDITIONS = 8_000
"""For all the conditions on long sections in one request."""

EXPRESSIONS_PER_CONDITION = 1_000


def default_arms(m: Machine, forks: Mapping[Fork, int], request: Request) -> Path:
    """For the numbered forks that defaults decide."""
    look = partial(_work_out_tests, m, forks, request.pieces)
    m.with_own_share(STEPS_FOR_CONDITIONS, partial(m.within, STEPS_FOR_CONDITIONS, look))
    arms: dict[Fork, int | None] = {}

    def arm_of(fork: Fork, count: int) -> int | None:
        if fork not in arms:
            arms[fork] = None
            if offers_default(fork):
                # With more arms, the project's own code is seen to give another value.
                arms[fork] = 0 if count == 2 else None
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
            elif (arm := arm_of(value.fork, len(value.arms))) is not None:
                value = value.arms[arm]
        return None if value is MISSING else value

    found = ((number, arm_of(fork, request.forks[number])) for fork, number in forks.items())
    return tuple((number, arm) for number, arm in found if arm is not None)


def _work_out_tests(m: Machine, forks: Mapping[Fork, int], pieces: Sequence[Piece]) -> None:
    """Behind the stable prefix a condition gets only a glance while the request is written."""
    lengths: Counter[int] = Counter()
    for piece in pieces:
        lengths.update({number: len(piece.text) for number, _ in piece.path if piece.kind == "text"})
    for fork, number in sorted(forks.items(), key=lambda pair: -lengths[pair[1]]):
        if fork.kind == "condition" and fork.test and lengths[number] >= LONG_SECTION and not m.exhausted:
            m.attempt(EXPRESSIONS_PER_CONDITION, partial(conditions.truth, m, fork.test))


def offers_default(fork: Fork) -> bool:
    """Whether the first arm is a default, and the rest is what a setting or an unseen caller may give."""
    given = fork.test
    return (
        fork.kind == "variant"
        and isinstance(given, Unknown)
        and given.site == fork.site  # Otherwise it is a key, or what a loop runs over.
        and given.origin in ("setting", "parameter", "input")
        and given.reason != "the class of the object"
    )
