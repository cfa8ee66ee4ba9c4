"""Making the file that a run is logged to."""

import os
import time
from pathlib import Path

from prefixlint.errors import UserError

FOLDER = Path(".prefixlint", "records")
_OWNER_ONLY = 0o600


def create_log(chosen: Path | None) -> Path:
    """An empty file that only its owner can read. A file with anything in it is never replaced."""
    path = chosen or FOLDER / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.jsonl"
    try:
        path.parent.mkdir(mode=0o777 if chosen else 0o700, parents=True, exist_ok=True)
        if not chosen and not os.path.lexists(FOLDER / ".gitignore"):
            (FOLDER / ".gitignore").write_text("# Made by prefixlint. These logs hold prompts.\n*\n")
        if path.exists() and not path.is_file():
            raise UserError(f"cannot log to {path}: it is not a regular file")
        if path.exists() and path.stat().st_size:
            raise UserError(f"{path} exists, and each run gets its own log; delete it or name another")
        path.touch(_OWNER_ONLY)
        path.chmod(_OWNER_ONLY)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
    return path
