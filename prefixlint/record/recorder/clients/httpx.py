"""httpx and httpx2, patched where a client hands one request to its transport, whichever that is."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from ..journal import Contained
from ..wrapping import around
from . import Sending, held_back, watched

if TYPE_CHECKING:
    from ..calls import Call
    from ..replies import Reply

# These call the program's own web application, whose requests to a model are the ones to log.
_APPLICATIONS = {"ASGITransport", "WSGITransport", "_TestClientTransport"}


def patch(httpx: Any) -> None:
    class Tap(_Tap, httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        pass

    def prepare(client: Any, request: Any) -> tuple[Any, Call | None]:
        """A response to give without sending, or else the call to log."""

        def parts() -> Any:
            url = request.url
            body = getattr(request, "_content", request.stream)
            return request.method, url.host, url.port, url.path, request.headers, body

        kinds = _transport_kinds(client, request)
        if kinds & _APPLICATIONS:
            return None, None
        if "MockTransport" in kinds:
            # A test relies on its own reply, whose counts are made up.
            if call := watched(parts):
                call.write({"canned": True})
            return None, None
        if answer := held_back(parts):
            stream = httpx.ByteStream(answer.content)
            response = httpx.Response(answer.status, headers=answer.headers, stream=stream, request=request)
            response.elapsed = timedelta()
            return response, None
        if call := watched(parts):
            call.is_read_from_socket = False
        return None, call

    def tap(call: Call, response: Any) -> Any:
        with Contained("reading a reply"):
            reply = call.reply()
            if hasattr(response, "_content"):
                # The transport has read and decoded it all.
                reply.begin(response.status_code, {"content-type": response.headers.get("content-type", "")})
                reply.feed(response.content)
                reply.finish()
            else:
                reply.begin(response.status_code, response.headers)
                response.stream = Tap(response.stream, reply)
        return response

    @around(httpx.Client, "_send_single_request")
    def send(original: Any, client: Any, request: Any) -> Any:
        response, call = prepare(client, request)
        if call is None:
            return response or original(client, request)
        with Sending(call):
            return tap(call, original(client, request))

    @around(httpx.AsyncClient, "_send_single_request")
    async def send_async(original: Any, client: Any, request: Any) -> Any:
        response, call = prepare(client, request)
        if call is None:
            return response or await original(client, request)
        with Sending(call):
            return tap(call, await original(client, request))


def _transport_kinds(client: Any, request: Any) -> set[str]:
    with Contained("reading a request"):
        return {kind.__name__ for kind in type(client._transport_for_url(request.url)).__mro__}
    return set()


class _Tap:
    def __init__(self, stream: Any, reply: Reply) -> None:
        self._tapped, self._reply = stream, reply

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tapped, name)

    def __iter__(self) -> Iterator[bytes]:
        for data in self._tapped:
            self._reply.feed(data)
            yield data

    async def __aiter__(self) -> AsyncIterator[bytes]:
        pieces = self._tapped.__aiter__()
        try:
            async for data in pieces:
                self._reply.feed(data)
                yield data
        finally:
            if hasattr(pieces, "aclose"):
                await pieces.aclose()

    def close(self) -> None:
        self._reply.finish()
        self._tapped.close()

    async def aclose(self) -> None:
        self._reply.finish()
        await self._tapped.aclose()
