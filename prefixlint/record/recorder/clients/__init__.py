"""One module for each HTTP client. They import the rest of the recorder only when a request is sent."""

from __future__ import annotations

from contextvars import ContextVar

from ..environment import OFFLINE, SETTINGS
from ..journal import Contained

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..calls import Call
    from ..canned import Answer

    Parts = Callable[[], tuple[str, str, "int | None", str, object, object]]
    """Gives the arguments of `calls.request`."""

sending: ContextVar[Call | None] = ContextVar("sending", default=None)
"""Clients are built on each other, and only the outermost logs a call."""


def held_back(parts: Parts) -> Answer | None:
    """Under --offline, what to answer in place of sending the request."""
    if OFFLINE not in SETTINGS:
        return None
    from .. import calls, offline

    return offline.answer(calls.request(*parts()))


def watched(parts: Parts) -> Call | None:
    with Contained("reading a request"):
        from .. import calls, endpoints

        if sending.get() is None and (call := calls.recognise(calls.request(*parts()))):
            return None if call.endpoint.api in endpoints.UNCACHED_APIS else call
    return None


class Sending:
    """Around the sending of a call. One that gets no reply is logged as failed."""

    def __init__(self, call: Call) -> None:
        self._call = call

    def __enter__(self) -> None:
        self._token = sending.set(self._call)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        sending.reset(self._token)
        if error and not self._call.has_reply:
            self._call.write({"failed": True})
