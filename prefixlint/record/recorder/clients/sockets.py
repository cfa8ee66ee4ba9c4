"""--offline, for the clients that are not known: `socket` and `ssl` refuse what is meant for a model.

No connection is made to a provider's host. On any other host, an HTTP/1 request is read as it is written, and
the write that shows it to be for a model fails. HTTP/2 cannot be read, so it is not offered to a server, and
a client that insists on it fails.
"""

from __future__ import annotations

import re
from contextlib import suppress
from weakref import WeakKeyDictionary

from ..journal import REFUSED, note
from ..wrapping import around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_REQUEST_LINE = re.compile(rb"(POST|GET|PRI) (\S+) HTTP/[12]\.")
"""Every HTTP/2 connection opens with `PRI * HTTP/2.0`."""
_SHUT_RDWR = 2
_END_OF_HEAD = b"\r\n\r\n"
# Room for white space and the framing of chunks, at each end of a JSON body.
_MARGIN = 32

_undecided: WeakKeyDictionary[Any, bytearray] = WeakKeyDictionary()
"""What each connection has written of a request that may still turn out to be for a model."""


def patch_socket(socket: Any) -> None:
    @around(socket, "getaddrinfo")
    def getaddrinfo(original: Any, host: Any, port: Any, *args: Any, **kwargs: Any) -> Any:
        _refuse_provider(host, port)
        return original(host, port, *args, **kwargs)

    around(socket.socket, "send")(_write)
    around(socket.socket, "sendall")(_write)
    if hasattr(socket.socket, "sendmsg"):

        @around(socket.socket, "sendmsg")
        def sendmsg(original: Any, connection: Any, buffers: Any, *args: Any) -> Any:
            return _write(lambda _, data: original(connection, [data], *args), connection, b"".join(buffers))


def patch_tls(ssl: Any) -> None:
    """Refuse providers at the handshake too: behind a proxy or on uvloop, no name is looked up."""

    def wrap(original: Any, *args: Any, **kwargs: Any) -> Any:
        _refuse_provider(kwargs.get("server_hostname") or next((a for a in args if isinstance(a, str)), None))
        return original(*args, **kwargs)

    around(ssl.SSLContext, "wrap_socket")(wrap)
    around(ssl.SSLContext, "wrap_bio")(wrap)
    # These get the text before it is encrypted. `sendall` calls `send`.
    around(ssl.SSLSocket, "send")(_write)
    around(ssl.SSLSocket, "write")(_write)
    around(ssl.SSLObject, "write")(_write)

    @around(ssl.SSLContext, "set_alpn_protocols")
    def offer(original: Any, context: Any, alpn_protocols: Any) -> None:
        original(context, [each for each in alpn_protocols if each != "h2"])


def _refuse_provider(host: str | bytes | None, port: int | None = None) -> None:
    from ..endpoints import is_provider

    name = host.decode("latin-1") if isinstance(host, bytes) else host
    if name and is_provider(name, port):
        note(REFUSED, name)
        raise ConnectionRefusedError(f"prefixlint record --offline allows no connection to {name}")


def _write(original: Any, connection: Any, data: Any, *args: Any, **kwargs: Any) -> Any:
    if _REQUEST_LINE.match(data):
        _undecided[connection] = bytearray()
    written = _undecided.get(connection)
    if written is None:
        return original(connection, data, *args, **kwargs)
    start = len(written)
    written += memoryview(data)
    try:
        is_harmless = _is_harmless(written)
    except ConnectionRefusedError:
        # Some clients wait for a reply even after a failed write. An `SSLObject` has no socket to shut.
        with suppress(AttributeError, OSError):
            connection.shutdown(_SHUT_RDWR)
        raise
    if is_harmless:
        del _undecided[connection]
        return original(connection, data, *args, **kwargs)
    accepted = 0
    try:
        accepted = original(connection, data, *args, **kwargs)
        return accepted
    finally:
        # The client offers again what was not taken. `sendall` takes everything, and returns None.
        if accepted is not None:
            del written[start + accepted :]


def _is_harmless(written: bytearray) -> bool:
    """True once a request is known to be for no model, and False until then. Raises if it is for one."""
    from .. import calls, offline
    from ..framing import Chunks

    line, end = _REQUEST_LINE.match(written), written.find(_END_OF_HEAD)
    if line is None or end < 0:
        return False
    fields = (field.partition(":") for field in written[:end].decode("latin-1").split("\r\n")[1:])
    headers = {name.lower(): value.strip() for name, _, value in fields}
    start = end + len(_END_OF_HEAD)
    opening, length = written[start : start + _MARGIN], headers.get("content-length", "")
    is_chunked = "chunked" in headers.get("transfer-encoding", "").lower()
    if is_chunked:
        is_whole = written.endswith(b"\r\n0" + _END_OF_HEAD)
    else:
        is_whole = len(written) - start >= (int(length) if length.isdecimal() else 0)
    body = b""
    if is_whole or b"}" in written[-_MARGIN:]:
        body = Chunks().feed(bytes(written[start:])) if is_chunked else bytes(written[start:])
    host = re.sub(r":\d+$", "", headers.get("host", "an HTTP/2 server" if line[1] == b"PRI" else "a host"))
    request = calls.request(line[1].decode(), host, None, line[2].decode("latin-1"), headers, body)
    if offline.refuses_unanswered(request):
        raise ConnectionRefusedError(f"prefixlint record --offline allows no request to a model at {host}")
    return is_whole or (len(opening) == _MARGIN and b"{" not in opening and "content-encoding" not in headers)
