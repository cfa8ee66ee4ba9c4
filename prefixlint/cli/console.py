"""Results go to standard output or a file; progress and problems go to standard error."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prefixlint.model.report import Report

QUIET_SECONDS = 2.0
"""A run that ends sooner shows no progress."""
REDRAW_SECONDS = 0.1
LOG_SECONDS = 20.0
"""Between progress lines in a log, where each one stays."""


def tolerate_any_text() -> None:
    """A console that lacks a character shows an escape for it, and does not end the run."""
    # Python has None for a stream that was closed before it started.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "0") not in ("", "0"):
        return True
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def emit(text: str, *, for_console: bool, output: Path | None = None) -> None:
    """Text for the console is in the console's encoding. Files and data formats are always UTF-8."""
    if text and not text.endswith("\n"):
        text += "\n"
    if output is not None:
        from prefixlint.files import write_atomically

        write_atomically(output, text.encode(errors="backslashreplace"))
        return
    if not for_console and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Under PYTHONUNBUFFERED, Python drops the rest of a write that the system takes only in part.
        encoding = sys.stdout.encoding
        with open(
            sys.stdout.fileno(), "w", encoding=encoding, errors="backslashreplace", closefd=False
        ) as file:
            file.write(text)
        return
    sys.stdout.write(text)
    sys.stdout.flush()


def printable(text: str) -> str:
    """One line that holds no escape code, and that no CI runner takes for a command."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text).replace("##[", "##\\[")


def warn(message: str, *, level: str = "warning") -> None:
    print(f"{level}: {printable(message)}", file=sys.stderr)


def warn_of_omissions(report: "Report") -> None:
    for file in report.skipped:
        warn(f"skipped {file.path}: {file.reason}")
    for notice in report.notices:
        warn(notice)


@contextmanager
def progress_meter() -> Iterator[Callable[[int, int], None]]:
    """A callback for `done` of `total`, which says nothing unless the run is long."""
    redraws = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    due = monotonic() + (QUIET_SECONDS if redraws else LOG_SECONDS)
    width = 0

    def update(done: int, total: int) -> None:
        nonlocal due, width
        if monotonic() < due:
            return
        due = monotonic() + (REDRAW_SECONDS if redraws else LOG_SECONDS)
        line = f"Rebuilding prompts: {done:,} of {total:,}"
        if redraws:
            width = max(width, len(line))
        print(f"\r{line:{width}}" if redraws else f"{line}\n", end="", file=sys.stderr, flush=True)

    try:
        yield update
    finally:
        due = float("inf")
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
