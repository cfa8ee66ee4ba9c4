"""What --offline does about processes that the recorder cannot enter, such as curl, Node or `python -I`."""

import os
import re
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress

from prefixlint.errors import UserError

_REFUSAL = (
    b"HTTP/1.1 403 Refused by prefixlint record --offline\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
)
_PYTHON = re.compile(r"(python|pypy)[\d.]*[tw]?")
_LAUNCHERS = ("docker", "docker-compose", "podman", "kubectl", "ssh", "sudo", "doas", "su")
"""These start a program with an environment of its own, which has neither the recorder nor the proxy."""


class Barrier:
    """A proxy on loopback that refuses every request. Such processes are told to use it."""

    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.refused = 0
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        with self._listener:
            while True:
                connection, _ = self._listener.accept()
                self.refused += 1
                with connection, suppress(OSError):
                    connection.settimeout(1)
                    connection.recv(65536)
                    connection.sendall(_REFUSAL)


def require_recordable(command: Sequence[str]) -> None:
    """Stops a command that plainly keeps the recorder out, before it can send anything."""
    words = list(command)
    if os.path.basename(words[0]) == "env":
        while len(words) > 1 and (words[1].startswith("-") or "=" in words[1]):
            word = words.pop(1)
            if word in ("-", "-i", "--ignore-environment") or word.startswith("PYTHONPATH="):
                raise UserError(
                    "this `env` drops the PYTHONPATH that loads the recorder; put it ahead of `prefixlint`"
                )
        words = words[1:] or words
    program = os.path.basename(words[0]).removesuffix(".exe")
    if program in _LAUNCHERS:
        raise UserError(
            f"--offline cannot hold back what `{program}` starts; run `prefixlint record` under it"
        )
    if not _PYTHON.fullmatch(program):
        return
    options = iter(words[1:])
    for word in options:
        if found := re.match(r"-[bBdiOPqRsuvx]*([EIS])", word):
            raise UserError(f"Python's -{found[1]} keeps the recorder out; run the command without it")
        if word in ("-W", "-X"):
            next(options, None)
        elif not re.fullmatch(r"-([bBdiOPqRsuvx]+|[WX].+)", word):
            return
