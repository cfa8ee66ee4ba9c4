"""Undoing, a piece at a time, the layers around a reply's JSON: chunks, compression and event streams."""

from __future__ import annotations

import base64
import json
import struct
import sys
import zlib
from collections.abc import Callable, Iterator

AWS_EVENTS = "application/vnd.amazon.eventstream"
SERVER_SENT_EVENTS = "text/event-stream"
JSON_LINES = "application/x-ndjson"
# The standard library has none for these. A client asks for an encoding only if it has imported a decoder.
_DECODERS = {
    "br": [("brotli", "Decompressor", "process"), ("brotlicffi", "Decompressor", "process")],
    "zstd": [
        ("compression.zstd", "ZstdDecompressor", "decompress"),
        ("backports.zstd", "ZstdDecompressor", "decompress"),
        ("zstandard", "ZstdDecompressor", "decompressobj"),
    ],
}
_PRELUDE_BYTES, _CHECKSUM_BYTES = 12, 4


def decompressor(encoding: str) -> Callable[[bytes], bytes]:
    encoding = encoding.strip().lower()
    if encoding in ("", "identity"):
        return bytes
    if encoding in ("gzip", "deflate"):
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress
    for module, kind, method in _DECODERS.get(encoding, ()):
        if module in sys.modules:
            found: Callable[..., bytes] = getattr(getattr(sys.modules[module], kind)(), method)
            return found().decompress if method == "decompressobj" else found  # type: ignore[attr-defined]
    raise LookupError(encoding)


class Chunks:
    """HTTP's chunked transfer coding."""

    def __init__(self) -> None:
        self._size_line = b""
        self._left = 0
        self.has_ended = False

    def feed(self, data: bytes) -> bytes:
        parts, at = [], 0
        while at < len(data) and not self.has_ended:
            if self._left:
                parts.append(data[at : at + self._left])
                at, self._left = at + len(parts[-1]), self._left - len(parts[-1])
                continue
            end = data.find(b"\n", at) + 1 or len(data)
            self._size_line, at = self._size_line + data[at:end], end
            if self._size_line.endswith(b"\n"):
                size, self._size_line = self._size_line.partition(b";")[0].strip(), b""
                # An empty line ends the chunk before.
                if size:
                    self._left = int(size, 16)
                    self.has_ended = not self._left
        return b"".join(parts)


class Documents:
    """The JSON texts of a reply: one for each event of a stream, or else the whole body."""

    def __init__(self, content_type: str) -> None:
        self._type = content_type.partition(";")[0].strip().lower()
        self._buffer = bytearray()
        self._data_lines: list[bytes] = []
        self.is_stream = self._type in (AWS_EVENTS, SERVER_SENT_EVENTS, JSON_LINES)

    def feed(self, data: bytes) -> Iterator[bytes]:
        self._buffer += data
        if self._type == AWS_EVENTS:
            yield from self._aws_events()
        elif self.is_stream and b"\n" in data:
            *lines, self._buffer = self._buffer.split(b"\n")
            for line in map(bytes, lines):
                yield from (
                    [line] if self._type == JSON_LINES else self._server_sent_event(line.rstrip(b"\r"))
                )

    def end(self) -> Iterator[bytes]:
        if not self.is_stream:
            yield bytes(self._buffer)
        elif self._type != AWS_EVENTS:
            yield from self.feed(b"\n\n")

    def _server_sent_event(self, line: bytes) -> Iterator[bytes]:
        if line.startswith(b"data:"):
            self._data_lines.append(line[len(b"data:") :])
        elif not line and self._data_lines:
            lines, self._data_lines = self._data_lines, []
            yield b"\n".join(lines)

    def _aws_events(self) -> Iterator[bytes]:
        while len(self._buffer) >= _PRELUDE_BYTES:
            size, header_size = struct.unpack_from(">II", self._buffer)
            if size < _PRELUDE_BYTES:
                raise ValueError("not an event stream")
            if len(self._buffer) < size:
                return
            payload = bytes(self._buffer[_PRELUDE_BYTES + header_size : size - _CHECKSUM_BYTES])
            del self._buffer[:size]
            # InvokeModel wraps the model's own event.
            wrapped = json.loads(payload).get("bytes") if b'"bytes"' in payload else None
            yield base64.b64decode(wrapped) if wrapped else payload


def aws_event(kind: str, payload: bytes) -> bytes:
    fields = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    string_type = 7
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", string_type, len(value)) + value.encode()
        for name, value in fields.items()
    )
    sizes = struct.pack(">II", _PRELUDE_BYTES + len(headers) + len(payload) + _CHECKSUM_BYTES, len(headers))
    message = sizes + struct.pack(">I", zlib.crc32(sizes)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))
