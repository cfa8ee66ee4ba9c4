"""`http.client`, and so `urllib.request`."""

from __future__ import annotations

import io

from ..journal import Contained
from ..wrapping import around
from . import Sending, held_back, sending, watched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..replies import Wire


def patch(client: Any) -> None:
    @around(client.HTTPConnection, "request")
    def request(original: Any, connection: Any, method: str, url: str, *args: Any, **kwargs: Any) -> Any:
        def parts() -> Any:
            given = {**dict(zip(("body", "headers"), args)), **kwargs}
            host, port = (
                connection._tunnel_host or connection.host,
                connection._tunnel_port or connection.port,
            )
            return method, host, port, url, given.get("headers"), given.get("body")

        connection._prefixlint_answer = held_back(parts)
        if connection._prefixlint_answer:
            return None
        call = connection._prefixlint_call = watched(parts)
        if call is None:
            return original(connection, method, url, *args, **kwargs)
        with Sending(call):
            return original(connection, method, url, *args, **kwargs)

    @around(client.HTTPConnection, "getresponse")
    def getresponse(original: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        if answer := vars(connection).pop("_prefixlint_answer", None):
            response = client.HTTPResponse(_Socket(answer.on_the_wire()))
            response.begin()
            return response
        call = vars(connection).pop("_prefixlint_call", None)
        if call is None:
            return original(connection, *args, **kwargs)
        with Sending(call):
            return original(connection, *args, **kwargs)

    @around(client.HTTPResponse, "begin")
    def begin(original: Any, response: Any) -> Any:
        call = sending.get()
        # Under httpx, whose transport this may be, the reply is tapped there.
        if call and call.is_read_from_socket:
            with Contained("reading a reply"):
                from ..replies import Wire

                response.fp = _Tap(response.fp, Wire(call.reply()))
        return original(response)


class _Socket:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(io.BytesIO(self._data))


class _Tap:
    """A socket's file, whose bytes also go to the recorder as they are read."""

    def __init__(self, file: Any, wire: Wire) -> None:
        self._file, self._wire = file, wire

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def _passing(self, data: bytes) -> bytes:
        self._wire.feed(data)
        return data

    def read(self, *size: int) -> bytes:
        return self._passing(self._file.read(*size))

    def read1(self, *size: int) -> bytes:
        return self._passing(self._file.read1(*size))

    def readline(self, *size: int) -> bytes:
        return self._passing(self._file.readline(*size))

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self._wire.feed(bytes(memoryview(buffer)[:count]))
        return count

    def close(self) -> None:
        self._wire.finish()
        self._file.close()
