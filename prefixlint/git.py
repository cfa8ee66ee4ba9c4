"""Running git's plumbing, which writes to neither the working tree nor the index."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import CompletedProcess

# A hook inherits these, set for the top of the working tree and the commit in progress.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


def run_git(folder: Path, *arguments: str, stdin: bytes = b"") -> "CompletedProcess[bytes]":
    """Runs git in a folder. If it cannot be started, the result has a failing status and says why."""
    import subprocess

    environment = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    # A file system monitor is a program that the repository's config names.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        return subprocess.run(command, cwd=folder, env=environment, input=stdin, capture_output=True)
    except OSError as error:
        return subprocess.CompletedProcess(command, 127, b"", f"git cannot be run: {error.strerror}".encode())


def records(output: bytes) -> list[str]:
    """The fields of the output of a command that was given `-z`."""
    return os.fsdecode(output).split("\0")[:-1]
