"""What the prompt lengths and times of one model's conversations show."""

from array import array
from collections.abc import Sequence
from itertools import pairwise
from operator import sub
from typing import NamedTuple

from prefixlint.cost.traffic import DAY_SECONDS

# A history counts as unbounded once it has grown for this many turns, to twice its start and by this much.
GROWTH_TURNS = 10
GROWTH_TOKENS = 8_000
# A prompt that falls below this share of the one before was cut or summarised.
_CUT_SHARE = 0.8
# A window at its limit holds the length level. Retries do too, but for fewer of the turns than this.
_LEVEL_SHARE = 0.25


class Growth(NamedTuple):
    last: int
    first: int
    turns: int


def gaps_between(times: Sequence[float]) -> "array[float]":
    """The seconds between sorted times. Exact midnights are left out, as dates with no time of day."""
    timed = array("d", (time for time in times if time % DAY_SECONDS))
    return array("d", map(sub, timed[1:], timed))


class Conversations:
    def __init__(self) -> None:
        self.count = 0
        self.turns = 0
        self.history_tokens = 0
        """What each prompt has beyond its conversation's first, summed."""
        self.gaps = array("d")
        self.growing = 0
        self.largest_growth: Growth | None = None

    def add(self, task: str, prompts: Sequence[int], times: Sequence[float]) -> None:
        """Count one conversation's prompt lengths. Requests with no task id are checked only for growth."""
        turns = len(prompts)
        if task:
            self.count += 1
            self.turns += turns
            if turns > 1:
                self.history_tokens += max(sum(prompts) - prompts[0] * turns, 0)
                self.gaps += gaps_between(times)
        if turns >= GROWTH_TURNS and _only_grows(prompts):
            self.growing += 1
            growth = Growth(prompts[-1], prompts[0], turns)
            self.largest_growth = max(self.largest_growth or growth, growth)


def _only_grows(prompts: Sequence[int]) -> bool:
    first, last = prompts[0], prompts[-1]
    return (
        last >= max(2 * first, first + GROWTH_TOKENS)
        and all(after >= before * _CUT_SHARE for before, after in pairwise(prompts))
        and sum(after <= before for before, after in pairwise(prompts)) <= len(prompts) * _LEVEL_SHARE
    )
