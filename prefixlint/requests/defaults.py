"""The way through a request's forks when every setting and argument keeps its default."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from prefixlint.interpreter import conditions, limits
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Choice, Fork, Lazy, ReasonCode, Unknown, Value
from prefixlint.model.request import JSON_PARTS, ForkPath, Piece, Request
from prefixlint.model.site import Site
from prefixlint.requests.arms import lengths_by_fork
from prefixlint.source.walk import SOURCE_SUFFIXES

LONG_SECTION = 400
"""Characters. A condition on less is not worked out only for the sake of the size."""

STEPS_FOR_CONDITIONS = 2_000
"""For all the conditions on long sections in one request."""

_CATALOGUE = 3
"""So many files under one test are a collection to choose from."""


def default_arms(m: Machine, forks: Mapping[Fork, int], request: Request) -> ForkPath:
    """The arm that is taken by default at each fork where that can be told."""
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
    decided = {number: arm for number, arm in found if arm is not None}
    undecided = {fork: number for fork, number in forks.items() if number not in decided}
    return tuple((decided | _files_left_out(undecided, request.pieces)).items())


def _work_out_tests(m: Machine, forks: Mapping[Fork, int], pieces: Sequence[Piece]) -> None:
    """Evaluate the conditions on long sections, the longest first.

    Those behind the stable prefix were not evaluated while the request was written.
    """
    lengths = lengths_by_fork((piece.path, len(piece.text)) for piece in pieces if piece.kind == "text")
    for fork, number in sorted(forks.items(), key=lambda pair: -lengths[pair[1]]):
        if fork.kind == "condition" and fork.test and lengths[number] >= LONG_SECTION and not m.exhausted:
            m.attempt(limits.CONDITION_EXPRESSIONS, partial(conditions.truth, m, fork.test))


def _files_left_out(forks: Mapping[Fork, int], pieces: Sequence[Piece]) -> dict[int, int]:
    """Arms that leave out all but one file of middle size, where one test picks among many files."""
    lengths: Counter[tuple[int, int]] = Counter()
    sites = {number: fork.site for fork, number in forks.items()}
    for piece in pieces:
        if piece.kind == "text" and piece.part not in JSON_PARTS and _is_whole_file(piece):
            # A search through several folders has one file behind all its tests, and that is one choice.
            innermost = {sites.get(step[0]): step for step in piece.path}
            lengths.update(dict.fromkeys(innermost.values(), len(piece.text)))
    by_test: dict[Site, list[tuple[int, int, int]]] = defaultdict(list)
    for fork, number in forks.items():
        first, second = lengths[number, 0], lengths[number, 1]
        if fork.kind == "condition" and bool(first) != bool(second):
            by_test[fork.site].append((first + second, number, int(bool(first))))
    groups = (sorted(group) for group in by_test.values() if len(group) >= _CATALOGUE)
    left_out = (one for group in groups for one in group if one is not group[len(group) // 2])
    return {number: arm for _, number, arm in left_out}


def _is_whole_file(piece: Piece) -> bool:
    """Whether a piece is several lines of a data file. One line from each file is an index of them."""
    return not piece.site.path.endswith(SOURCE_SUFFIXES) and piece.text.count("\n") > 1


def offers_default(fork: Fork) -> bool:
    """Whether the first arm is a default, and the rest is what a setting or an unseen caller may give."""
    given = fork.test
    return (
        fork.kind == "variant"
        and isinstance(given, Unknown)
        and given.site == fork.site  # Otherwise it is a key, or what a loop runs over.
        and given.origin in ("setting", "parameter", "input")
        and given.reason is not ReasonCode.CLASS_OF_OBJECT
    )
