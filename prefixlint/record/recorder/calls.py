"""One request to a model: recognising it, and writing its record."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Mapping
from datetime import datetime, timezone
from time import perf_counter
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from . import endpoints, stacks
from .bodies import Body, read_body
from .endpoints import Endpoint
from .environment import FOLDER, LOG, SETTINGS
from .framing import decompressor
from .journal import Contained, append
from .replies import Reply

FORMAT_VERSION = 1


class HttpRequest(NamedTuple):
    method: str
    host: str
    port: int | None
    path: str
    headers: Mapping[str, str]
    """Names are in small letters. They are looked at, and never logged."""
    data: bytes | None
    """None if it cannot be decompressed, or is streamed: reading it would take it from the program."""


def request(method: str, host: str, port: int | None, target: str, headers: Any, body: Any) -> HttpRequest:
    """A request from a client's own values. `target` is a path with its query, or a proxy's whole URL."""
    if not target.startswith("/"):
        url = urlsplit(target)
        host, port, target = url.hostname or host, url.port, url.path
    named = {_text(name).lower(): _text(value) for name, value in (headers or {}).items()}
    data = _data(body)
    # aiohttp sets the header first, and compresses as it sends.
    if data and not data.startswith(b"{") and "content-encoding" in named:
        data = _decompressed(data, named["content-encoding"])
    return HttpRequest(_text(method).upper(), host, port, target.partition("?")[0], named, data)


def _decompressed(data: bytes, encoding: str) -> bytes | None:
    try:
        return decompressor(encoding)(data)
    except Exception:  # Each decoder has errors of its own.
        return None


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _data(body: Any) -> bytes | None:
    if isinstance(body, io.BytesIO):
        return body.getvalue()[body.tell() :]
    if isinstance(body, str):
        return body.encode(errors="replace")
    return bytes(body or b"") if body is None or isinstance(body, (bytes, bytearray, memoryview)) else None


class Call:
    def __init__(self, request: HttpRequest, endpoint: Endpoint, body: Body | None) -> None:
        self.endpoint = endpoint
        self.fields = body.fields if body else {}
        self.streams = endpoint.streams or self.fields.get("stream") is True
        self.has_reply = False
        self.is_read_from_socket = True
        self._request, self._body = request, body
        self._stack = stacks.current()
        self._time = datetime.now(timezone.utc)
        self._sent = perf_counter()

    def reply(self) -> Reply:
        """A new reader for the reply. A client that retries by itself gets one record for each try."""
        self.has_reply = True
        return Reply(self.write, self._sent)

    def write(self, outcome: dict[str, Any]) -> None:
        with Contained("writing a record"):
            record = {
                "recorder": FORMAT_VERSION,
                "timestamp": self._time.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                "api": self.endpoint.api,
                "host": self._request.host,
                "platform": self.endpoint.platform,
                "model": self.endpoint.model or self.fields.get("model"),
                "canned": False,
                "stream": self.streams,
                **outcome,
                "pid": os.getpid(),
                "cwd": SETTINGS[FOLDER],
                "stack": stacks.describe(self._stack),
            }
            if self.endpoint.platform == "bedrock":
                # The reply's name lacks the region, on which the price depends.
                record["model"] = self.endpoint.model
            line = json.dumps({k: v for k, v in record.items() if v is not None}, separators=(",", ":"))
            body = [b',"request":', self._body.redacted(self._request.headers)] if self._body else []
            append(SETTINGS[LOG], b"".join([line[:-1].encode(), *body, b"}\n"]))


def recognise(request: HttpRequest) -> Call | None:
    if request.method != "POST":
        return None
    endpoint = endpoints.by_path(request.path)
    data = request.data
    body = read_body(data) if data and (endpoint or endpoints.may_be_prompt(data)) else None
    if endpoint is None or endpoint.is_common:
        if not (body and endpoints.is_prompt(body.fields)):
            return None
        endpoint = endpoint or Endpoint("other")
    if endpoint.api == "invoke":
        endpoint = endpoint._replace(
            api="messages" if body and "anthropic_version" in body.fields else "other"
        )
    return Call(request, endpoint, body)
