"""Reads the bytes of a project's files, from the disk or from an overlay, and never from outside the root."""

import os
import posixpath
import stat
from collections.abc import Mapping, Set
from pathlib import Path

from prefixlint.cache import folder
from prefixlint.source.source import Refused
from prefixlint.source.walk import VERSION_CONTROL

_CLOSED_FOLDERS = VERSION_CONTROL | {folder.NAME}
"""Never read: version control holds credentials, and the cache must not change a result."""


class FileReader:
    def __init__(self, root: Path, overlay: Mapping[str, bytes | None], sources: Set[str]) -> None:
        self._root, self._overlay, self._sources = root, overlay, sources
        self._real_folders: dict[str, str] = {}

    def is_file(self, path: str) -> bool:
        real = self._inside(path)
        if real is None:
            return False
        laid = self._overlaid(path, real)
        return self._overlay[laid] is not None if laid else os.path.isfile(real)

    def read(self, path: str, limit: int) -> bytes:
        """The bytes of a file of at most `limit` bytes. Raises `Refused` if it cannot be used."""
        real = self._inside(path)
        if real is None:
            raise Refused("a link that leads out of the project")
        if laid := self._overlaid(path, real):
            if len(data := self._overlay[laid] or b"") > limit:
                raise Refused(f"larger than {limit // 1_000_000} MB")
            return data
        try:
            status = os.stat(real)
            if not stat.S_ISREG(status.st_mode):
                raise Refused("not a regular file")
            if status.st_size > limit:
                raise Refused(f"larger than {limit // 1_000_000} MB")
            with open(real, "rb") as file:
                return file.read()
        except OSError as error:
            raise Refused(f"cannot be read: {error.strerror}") from error

    def _inside(self, path: str) -> str | None:
        """The real path of a file. None if it lies outside the root or in a closed folder."""
        try:
            real = self._real_path(path)
        except (ValueError, OSError, RecursionError):
            return None
        root = os.path.join(self._root, "")
        if os.path.isabs(path) or not os.path.join(real, "").startswith(root):
            return None
        return real if _CLOSED_FOLDERS.isdisjoint(real[len(root) :].lower().split(os.sep)) else None

    def _real_path(self, path: str) -> str:
        """`os.path.realpath`, with each folder resolved only once."""
        parent, name = os.path.split(os.path.join(self._root, path))
        if parent not in self._real_folders:
            self._real_folders[parent] = os.path.realpath(parent)
        real = os.path.join(self._real_folders[parent], name)
        is_plain = path in self._sources and not os.path.islink(real)
        return real if is_plain else os.path.realpath(real)

    def _overlaid(self, path: str, real: str) -> str | None:
        """The file's key in the overlay, which for a link may be the path of its target. None if absent."""
        if not self._overlay:
            return None
        names = (posixpath.normpath(path), real[len(os.path.join(self._root, "")) :].replace(os.sep, "/"))
        return next((name for name in names if name in self._overlay), None)
