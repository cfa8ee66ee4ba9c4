"""What the analysis of the source knows of a fault: how well it is traced, and whether it recurs."""

from enum import IntEnum
from typing import Literal

Confidence = Literal["high", "medium", "low"]


class Evidence(IntEnum):
    """How a step from a value to a request is known. A trail is as good as its weakest step."""

    TRACED = 0
    """The code was read."""
    INFERRED = 1
    """It leads through code that was not read, or along a call edge that is only a candidate."""
    NAME = 2
    """Only a name suggests it."""


class Reuse(IntEnum):
    """Whether the code that sends a request runs again, so that a second request can share its cache."""

    REPEATED = 0
    """A loop, a handler or a conversation leads to it."""
    UNKNOWN = 1
    ONCE = 2
    """Every way to it is seen, and runs once in a process."""
    UNSEEN = 3
    """The project's calls to a model are seen, and no way from this text to any of them is."""
    NEVER = 4
    """It is private to the project, and nothing there mentions it."""
