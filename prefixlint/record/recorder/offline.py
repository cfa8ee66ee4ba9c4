"""--offline: which requests are held back, and what the program gets instead.

No fault is contained here. If the recorder cannot tell what a request is, the error reaches the program and
the request is not sent.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from . import canned, endpoints
from .bodies import read_body
from .calls import HttpRequest, recognise
from .canned import Answer
from .environment import CAP, COUNTER, EXIT_CAPPED, SETTINGS
from .journal import REFUSED, Contained, append, note

_was_stopped = False


def answer(request: HttpRequest) -> Answer | None:
    """None for a request that may be sent."""
    call = recognise(request)
    if call is None:
        return _refuse(request) if _may_reach_a_model(request) else None
    is_logged = call.endpoint.api not in endpoints.UNCACHED_APIS
    number = _count() if is_logged else 0
    made = None
    with Contained("making a canned reply"):
        made = canned.answer(call.endpoint, call.fields, call.streams, number)
    if is_logged:
        call.write({"canned": True, "status": 200} if made else {"canned": True})
    return made or _refuse(request, is_counted=is_logged)


def refuses_unanswered(request: HttpRequest) -> bool:
    """Whether to fail the request of a client that cannot be given a reply. Its body may be incomplete."""
    is_for_a_model = recognise(request) is not None or _may_reach_a_model(request._replace(data=b""))
    if is_for_a_model:
        _refuse(request)
    return is_for_a_model


def _may_reach_a_model(request: HttpRequest) -> bool:
    # Nothing can be read of the requests that follow HTTP/2's opening `PRI`.
    if request.method == "PRI" or endpoints.is_provider(request.host, request.port):
        return True
    if "upgrade" in request.headers:
        return endpoints.is_model_socket(request.path)
    if request.method != "POST":
        return False
    # A body that cannot be read may be a prompt.
    if request.data is None:
        return "json" in request.headers.get("content-type", "") or bool(endpoints.by_path(request.path))
    return endpoints.may_be_prompt(request.data) and read_body(request.data) is None


def _refuse(request: HttpRequest, is_counted: bool = False) -> Answer:
    if not is_counted:
        _count()
    # The path is left out, since it can hold a secret.
    note(REFUSED, request.host)
    return canned.refusal()


def _count() -> int:
    """The number of this request among those of all processes. Past the cap, it ends the process."""
    global _was_stopped
    number = append(SETTINGS[COUNTER], b".")
    if number <= int(SETTINGS[CAP]):
        return number
    if not _was_stopped:
        _was_stopped = True
        raise SystemExit(EXIT_CAPPED)
    # The loop caught even that.
    with suppress(Exception):
        sys.stdout.flush()
    os._exit(EXIT_CAPPED)
