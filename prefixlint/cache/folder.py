"""The files of `.prefixlint_cache/`. Whatever goes wrong here, the run goes on without them.

The folder lies in the checkout, so a pull request can fill it. Each file is therefore signed with the inode
and change time of the folder's `.gitignore`, which the file system assigns and no commit or archive can
choose. No link is followed.
"""

import hmac
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

NAME = ".prefixlint_cache"

MAX_FILE_BYTES = 250_000_000
"""Many times what the largest projects need. A larger file is not read into memory to be found false."""
DRAFT_SECONDS = 600
"""A half-written file that is older than this was left by a run that was killed."""

_IGNORE_FILE = ".gitignore"
_IGNORE_EVERYTHING = b"# Made by prefixlint. The folder is safe to delete.\n*\n"
_DRAFT = ".draft"
_SIGNATURE_BYTES = 32
_SECOND = 1_000_000_000


class Folder:
    def __init__(self, root: Path, salt: bytes, *, is_writable: bool) -> None:
        """Files that were written under another `salt` count as absent."""
        self._path = root / NAME
        self._salt = salt
        self.is_writable = is_writable
        self._key = self._find_key()

    def read(self, name: str) -> memoryview | None:
        data = self._read(name) if self._key else None
        if data is None:
            return None
        content = memoryview(data)[_SIGNATURE_BYTES:]
        return content if hmac.compare_digest(data[:_SIGNATURE_BYTES], self._sign(name, content)) else None

    def write(self, files: dict[str, bytes]) -> None:
        if not (files and self.is_writable):
            return
        with suppress(OSError):
            self._path.mkdir(exist_ok=True)
            if not self._is_own():
                return
            if self._read(_IGNORE_FILE) != _IGNORE_EVERYTHING:
                self._replace(_IGNORE_FILE, _IGNORE_EVERYTHING, mode=0o644)
            self._key = self._find_key()
            for name, content in files.items() if self._key else ():
                self._replace(name, self._sign(name, content), content)
            for draft in self._path.glob(f"*{_DRAFT}"):
                if time.time() - draft.lstat().st_mtime > DRAFT_SECONDS:
                    draft.unlink()

    def _is_own(self) -> bool:
        status = self._path.lstat()
        is_link = os.path.realpath(self._path) != str(self._path)
        is_foreign = hasattr(os, "getuid") and status.st_uid != os.getuid()
        return stat.S_ISDIR(status.st_mode) and not is_link and not is_foreign

    def _find_key(self) -> bytes:
        with suppress(OSError):
            status = (self._path / _IGNORE_FILE).lstat()
            # A time in whole seconds could be guessed.
            if self._is_own() and status.st_ctime_ns % _SECOND:
                return b"%d %d %b" % (status.st_ino, status.st_ctime_ns, self._salt)
        return b""

    def _sign(self, name: str, content: bytes | memoryview) -> bytes:
        return hmac.digest(self._key + name.encode(), content, "sha256")

    def _read(self, name: str) -> bytes | None:
        with suppress(OSError):
            status = (self._path / name).lstat()
            if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
                return (self._path / name).read_bytes()
        return None

    def _replace(self, name: str, *parts: bytes, mode: int = 0o600) -> None:
        """In one step, and without writing through a link. Only the user can read copies of prompts."""
        draft = self._path / f"{os.urandom(8).hex()}{_DRAFT}"
        try:
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
                file.writelines(parts)
            draft.replace(self._path / name)
        finally:
            draft.unlink(missing_ok=True)
