"""How long a value stays the same."""

from enum import IntEnum
from typing import Literal, get_args

from msgspec import Struct


class Period(IntEnum):
    """How often a value changes with time."""

    NEVER = 0
    DAY = 1
    HOUR = 2
    MINUTE = 3
    REQUEST = 4


class Scope(IntEnum):
    """Who shares one value. Once made, a value with a scope other than SHARED is kept for that scope."""

    SHARED = 0
    PROCESS = 1
    USER = 2
    CONVERSATION = 3
    RUN = 4
    """The steps of one tool loop. That is a conversation, unless the loop is handed earlier turns."""


EACH_RUN = (Scope.SHARED, Scope.RUN)
"""The scopes of code that runs again on a later turn."""

Cadence = Literal["never", "day", "hour", "process", "user", "conversation", "minute", "request"]
CADENCES: tuple[Cadence, ...] = get_args(Cadence)
"""From the least harmful to the most."""

EACH_TURN: tuple[Cadence, ...] = ("minute", "request")
"""The cadences that differ from one turn of a conversation to the next."""

_BY_PERIOD: tuple[Cadence, ...] = ("never", "day", "hour", "minute", "request")
_BY_SCOPE: tuple[Cadence, ...] = ("never", "process", "user", "conversation", "conversation")


class Lifetime(Struct, frozen=True, array_like=True, gc=False):
    period: Period = Period.NEVER
    scope: Scope = Scope.SHARED

    @property
    def cadence(self) -> Cadence:
        """How often the text changes, with the period and the scope taken together."""
        # Every process or conversation that starts on one day makes the same date.
        if self.scope is Scope.SHARED or self.period in (Period.DAY, Period.HOUR):
            return _BY_PERIOD[self.period]
        return _BY_SCOPE[self.scope]

    @property
    def ends_prefix(self) -> bool:
        """Whether it changes more often than hourly, so that the stable prefix ends at it."""
        return self.cadence not in ("never", "day", "hour")
