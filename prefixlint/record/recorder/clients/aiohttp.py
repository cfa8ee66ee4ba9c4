"""aiohttp, patched where a request gets its connection. By then its body is encoded, and nothing is sent."""

from __future__ import annotations

import asyncio
from typing import Any

from ..journal import Contained
from ..wrapping import around
from . import Sending, held_back, watched


def patch(connectors: Any) -> None:
    @around(connectors.BaseConnector, "connect")
    async def connect(original: Any, connector: Any, req: Any, *args: Any, **kwargs: Any) -> Any:
        def parts() -> Any:
            body = getattr(req.body, "_value", req.body)
            return req.method, req.url.host, req.url.port, req.url.path, req.headers, body

        if answer := held_back(parts):
            loop = asyncio.get_running_loop()
            protocol = connectors.ResponseHandler(loop)
            protocol.connection_made(_Nowhere(protocol, answer.on_the_wire()))
            return connectors.Connection(connector, req.connection_key, protocol, loop)
        call = watched(parts)
        if call is None:
            return await original(connector, req, *args, **kwargs)
        with Sending(call):
            connection = await original(connector, req, *args, **kwargs)
        with Contained("reading a reply"):
            from ..replies import Wire

            wire = connection.protocol._prefixlint_wire = Wire(call.reply())
            # The connection is released from within `data_received`, which has fed the wire by then.
            connection.add_callback(wire.finish)
        return connection

    @around(connectors.ResponseHandler, "data_received")
    def data_received(original: Any, protocol: Any, data: bytes) -> Any:
        if wire := getattr(protocol, "_prefixlint_wire", None):
            wire.feed(data)
        return original(protocol, data)


class _Nowhere(asyncio.Transport):
    """Drops the request, and gives the answer."""

    def __init__(self, protocol: Any, answer: bytes) -> None:
        super().__init__()
        self._protocol, self._answer = protocol, answer
        self._is_closed = False

    def write(self, data: Any) -> None:
        if self._answer:
            asyncio.get_running_loop().call_soon(self._protocol.data_received, self._answer)
            self._answer = b""

    def is_closing(self) -> bool:
        return self._is_closed

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._protocol._loop.call_soon(self._protocol.connection_lost, None)

    def abort(self) -> None:
        self.close()

    def pause_reading(self) -> None:
        pass

    def resume_reading(self) -> None:
        pass
