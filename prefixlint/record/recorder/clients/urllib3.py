"""urllib3, and so requests and boto3. It reads its replies through `http.client`, where they are tapped."""

from __future__ import annotations

import io
from typing import Any

from ..wrapping import around
from . import Sending, held_back, watched


def patch(pools: Any) -> None:
    @around(pools.HTTPConnectionPool, "urlopen")
    def urlopen(original: Any, pool: Any, method: str, url: str, *args: Any, **kwargs: Any) -> Any:
        def parts() -> Any:
            given = {**dict(zip(("body", "headers"), args)), **kwargs}
            return method, pool.host, pool.port, url, given.get("headers") or pool.headers, given.get("body")

        if answer := held_back(parts):
            from urllib3 import HTTPResponse

            preload = kwargs.get("preload_content", True)
            return HTTPResponse(
                io.BytesIO(answer.content), answer.headers, answer.status, preload_content=preload
            )
        call = watched(parts)
        if call is None:
            return original(pool, method, url, *args, **kwargs)
        with Sending(call):
            response = original(pool, method, url, *args, **kwargs)
        if not call.has_reply:
            # Nothing was read from a socket: a test has replaced the connection.
            call.write({"canned": True})
        return response
