"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
from pathlib import Path

from prefixlint.errors import UserError


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` in one step, keeping its mode. A symlink is written through."""
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device such as /dev/stdout must not be replaced by a file.
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
