"""Reading the usage out of a reply as it passes. The reply's text is never kept."""

from __future__ import annotations

import atexit
import json
import os
import re
from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any
from weakref import WeakSet

from .framing import Chunks, Documents, decompressor
from .journal import Contained

# A reply's fields, and their names in the log.
_KEPT = {
    **{name: name for name in ("id", "model", "service_tier", "diagnostics", "prompt_cache_diagnostics")},
    "responseId": "id",
    "modelVersion": "model",
    "serviceTier": "service_tier",
}
# Stream events hold the reply's fields under these.
_ENVELOPES = ("message", "response", "interaction", "x_groq")
_HAS_NEWS = re.compile(rb'"usage(?:Metadata)?": ?\{|diagnostics"|"error"|eval_count"')

_unfinished: WeakSet[Reply] = WeakSet()


class Reply:
    """Calls `write` once with what it read: when the reply ends, is dropped, or the program exits."""

    def __init__(self, write: Callable[[dict[str, Any]], None], sent: float) -> None:
        self._write, self._sent, self._last = write, sent, sent
        self._pid = os.getpid()
        self._fields: dict[str, Any] = {}
        self._documents: Documents | None = None
        self._is_finished = False
        _unfinished.add(self)

    def begin(self, status: int, headers: Mapping[str, str]) -> None:
        self._fields["status"] = status
        self._last = perf_counter()
        with Contained("reading a reply"):
            self._decompress = decompressor(headers.get("content-encoding", ""))
            self._documents = Documents(headers.get("content-type", ""))

    def feed(self, data: bytes) -> None:
        self._last = perf_counter()
        # After a fault, the rest of the reply is passed over.
        documents, self._documents = self._documents, None
        if documents:
            with Contained("reading a reply"):
                for each in documents.feed(self._decompress(data)):
                    self._read_event(each)
                self._documents = documents

    def finish(self) -> None:
        # A forked child has a copy of each reply that its parent was reading.
        if self._is_finished or self._pid != os.getpid():
            return
        self._is_finished = True
        with Contained("reading a reply"):
            for each in self._documents.end() if self._documents else ():
                self._read(each)
        self._documents = None
        fields = self._fields
        has_error = fields.pop("error", False) and "usage" not in fields
        if has_error or not 200 <= fields.get("status", 0) < 300:
            fields["failed"] = True
        self._write({**fields, "duration_ms": self._milliseconds()})

    __del__ = finish

    def _milliseconds(self) -> float:
        return round((self._last - self._sent) * 1000, 1)

    def _read_event(self, text: bytes) -> None:
        if "ttft_ms" in self._fields:
            if _HAS_NEWS.search(text):
                self._read(text)
        elif any(map(_has_output, self._read(text))):
            self._fields["ttft_ms"] = self._milliseconds()

    def _read(self, text: bytes) -> list[dict[str, Any]]:
        try:
            value = json.loads(text)
        except ValueError:
            # `[DONE]`, a gateway's error page, or a reply that the program did not read to its end.
            return []
        # Without `alt=sse`, Gemini streams one array.
        events = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
        for event in events:
            for part in (event, *map(event.get, _ENVELOPES)):
                if isinstance(part, dict):
                    self._keep(part)
        return events

    def _keep(self, part: dict[str, Any]) -> None:
        self._fields.update({logged: part[name] for name, logged in _KEPT.items() if part.get(name)})
        if part.get("error"):
            self._fields["error"] = True
        usage = part.get("usage") or part.get("usageMetadata")
        if not usage and part.get("done"):
            # Ollama's counts stand among its other fields.
            usage = {name: count for name, count in part.items() if name.endswith("_count")}
        if usage and isinstance(usage, dict):
            # Anthropic's last event has null for the counts that only its first one gives.
            known = {name: count for name, count in usage.items() if count is not None}
            self._fields.setdefault("usage", {}).update(known)


def _has_output(event: dict[str, Any]) -> bool:
    """Whether a stream's event holds output. The first ones only announce the reply."""
    for choice in event.get("choices") or ():
        if choice.get("text") or any(
            each for name, each in (choice.get("delta") or {}).items() if name != "role"
        ):
            return True
    if event.get("type") == "message_delta":
        return False
    return bool(event.get("delta") or event.get("candidates") or event.get("done") is False)


class Wire:
    """Feeds a `Reply` from the bytes of an HTTP/1 connection."""

    def __init__(self, reply: Reply) -> None:
        self._reply: Reply | None = reply
        self._head: bytes | None = b""
        self._chunks: Chunks | None = None
        self._left = float("inf")

    def feed(self, data: bytes) -> None:
        with Contained("reading a reply"):
            self._feed(data)
            return
        self.finish()

    def finish(self) -> None:
        reply, self._reply = self._reply, None
        if reply:
            reply.finish()

    def _feed(self, data: bytes) -> None:
        if not self._reply:
            return
        while self._head is not None:
            self._head += data
            end = re.search(rb"\r?\n\r?\n", self._head)
            if not end:
                return
            head, data = self._head[: end.start()], self._head[end.end() :]
            self._begin(self._reply, head.decode("latin-1").split("\n"))
        self._left -= len(data)
        self._reply.feed(self._chunks.feed(data) if self._chunks else data)
        if self._chunks.has_ended if self._chunks else self._left <= 0:
            self.finish()

    def _begin(self, reply: Reply, lines: list[str]) -> None:
        status = int(lines[0].split()[1])
        if status < 200:
            # "100 Continue" comes ahead of the real head.
            self._head = b""
            return
        self._head = None
        headers = {
            name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines[1:])
        }
        if "chunked" in headers.get("transfer-encoding", "").lower():
            self._chunks = Chunks()
        self._left = float(headers.get("content-length", "inf"))
        reply.begin(status, headers)


@atexit.register
def _finish_all() -> None:
    for reply in list(_unfinished):
        reply.finish()
