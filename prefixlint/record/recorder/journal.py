"""Writing to the log, and telling prefixlint what its closing message should say."""

from __future__ import annotations

import os

from .environment import NOTES, SETTINGS

STARTED, FAULT, REFUSED = "started", "fault", "refused"


def append(path: str, data: bytes) -> int:
    """Adds `data` to a file, and returns the offset at which it ends.

    One write in append mode keeps the lines of threads and processes apart with no lock. The file is opened
    each time because programs fork, and close descriptors that they do not know.
    """
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0))
    try:
        if os.write(descriptor, data) < len(data):
            raise OSError("the disk is full")
        return os.lseek(descriptor, 0, os.SEEK_CUR)
    finally:
        os.close(descriptor)


def note(kind: str, detail: str = "") -> None:
    try:
        append(SETTINGS[NOTES], f"{kind} {' '.join(detail.split())}\n".encode(errors="replace"))
    except OSError:
        # A daemon has outlived prefixlint, and no one is left to tell.
        return


class Contained:
    """`with Contained("doing this"):` notes a fault of the recorder, and lets the program go on."""

    def __init__(self, activity: str) -> None:
        self._activity = activity

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        # An exception's text can quote a request.
        reason = getattr(error, "strerror", None) or type(error).__name__
        note(FAULT, f"{self._activity}: {reason}")
        return True
