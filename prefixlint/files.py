"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
import sys
from pathlib import Path

from prefixlint.errors import UserError


def write_atomically(path: Path, data: bytes) -> None:
    """Give `path` this content, keeping its mode, owner and links. A symlink is written through."""
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device such as /dev/stdout must not be replaced by a file.
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
            draft.write_bytes(data)
            if not target.exists() or _can_stand_in(draft, target):
                draft.replace(target)
            else:
                _overwrite(target, data)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error


def _can_stand_in(draft: Path, target: Path) -> bool:
    """Gives the draft the target's owner, mode and attributes. False if it cannot, or a link would break."""
    old, new = target.stat(), draft.stat()
    if old.st_nlink > 1:
        return False
    if sys.platform != "win32" and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            return False
    shutil.copystat(target, draft)
    os.utime(draft)
    return True


def _overwrite(target: Path, data: bytes) -> None:
    """Writes in place, and puts the old content back if that fails."""
    old = target.read_bytes()

    def put(content: bytes) -> None:
        with target.open("r+b") as file:
            file.write(content)
            file.truncate()

    try:
        put(data)
    except BaseException:
        put(old)
        raise
