"""Running a linter on a tree, and measuring the run. Needs a POSIX system."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

# Ten times what the slowest linter needs for the largest tree on two cores: only a hang reaches it.
TIMEOUT_SECONDS = 600
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
PREFIXLINT = str(Path(sys.executable).with_name("prefixlint"))
_PEER_LOCATION_KEYS = {"pcdlint": ("file_path", "lineno"), "cachedrift": ("file", "line")}

Line = tuple[str, int]


class RunFailed(Exception):
    """A run gave no result that can be scored or timed."""


class Usage(NamedTuple):
    wall: float
    cpu: float
    """Child processes included."""
    peak_mb: float
    """Of the largest single process."""


class Run(NamedTuple):
    usage: Usage
    status: int
    stdout: bytes
    stderr: str

    def failure(self, name: str) -> RunFailed:
        last_line = self.stderr.strip().rpartition("\n")[2]
        return RunFailed(f"{name} ended with status {self.status} after {self.usage.wall:.0f} s: {last_line}")


def measure(command: Sequence[str], folder: Path, timeout: float = TIMEOUT_SECONDS) -> Run:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=stdout, stderr=stderr) as process:
            timer = threading.Timer(timeout, process.kill)
            timer.daemon = True
            timer.start()
            _, status, used = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            timer.cancel()
        stdout.seek(0)
        stderr.seek(0)
        usage = Usage(wall, used.ru_utime + used.ru_stime, used.ru_maxrss * _MAXRSS_BYTES / 1e6)
        return Run(
            usage, os.waitstatus_to_exitcode(status), stdout.read(), stderr.read().decode(errors="replace")
        )


def run_prefixlint(tree: Path, path: str = ".", *, cold: bool = True) -> tuple[dict[str, Any], Usage]:
    """Its JSON report under default settings."""
    run = measure([PREFIXLINT, "check", path, "--format", "json", *(("--no-cache",) if cold else ())], tree)
    return json_report("prefixlint", run), run.usage


def run_peer(command: Path, tree: Path) -> tuple[list[Line], Usage]:
    """The line of each finding, whatever its rule or severity."""
    run = measure([str(command), "--format", "json", "."], tree)
    report = json_report(command.name, run)
    path, line = _PEER_LOCATION_KEYS[command.name]
    findings = report["findings"] if isinstance(report, dict) else report
    return [(Path(finding[path]).as_posix(), finding[line]) for finding in findings], run.usage


def json_report(name: str, run: Run) -> Any:
    # The status cannot tell: a traceback exits with 1 as findings do, and a peer's 2 comes with a report.
    try:
        return json.loads(run.stdout)
    except ValueError:
        raise run.failure(name) from None
