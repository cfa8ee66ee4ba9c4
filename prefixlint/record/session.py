"""One recording, from the command's environment to what came of it."""

import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from prefixlint.record import process
from prefixlint.record.barrier import Barrier
from prefixlint.record.facts import encoded_facts
from prefixlint.record.recorder import environment, journal


@dataclass(frozen=True)
class Offline:
    cap: int
    hosts: Sequence[str]
    """Patterns for the providers' hosts, to which nothing at all is sent."""
    allowed: Sequence[str]
    """The hosts that code which is not recorded may reach."""


@dataclass(frozen=True)
class Recording:
    status: int
    requests: int
    entered_python: bool
    was_capped: bool
    faults: Counter[str]
    refused_hosts: Counter[str]
    refused_unseen: int
    """Connections of code that the recorder cannot see into."""


def record(command: Sequence[str], log: Path, offline: Offline | None) -> Recording:
    with tempfile.TemporaryDirectory(prefix="prefixlint-") as folder:
        notes, counter = Path(folder, "notes"), Path(folder, "counter")
        notes.touch()
        counter.touch()
        settings = {
            environment.LOG: os.path.abspath(log),
            environment.FOLDER: os.getcwd(),
            environment.NOTES: str(notes),
            environment.FACTS: encoded_facts(offline.hosts if offline else ()),
        }
        barrier = None
        if offline:
            barrier = Barrier()
            settings[environment.OFFLINE] = barrier.url
            settings[environment.ALLOWED] = ",".join(offline.allowed)
            settings[environment.COUNTER] = str(counter)
            settings[environment.CAP] = str(offline.cap)

        def is_capped() -> bool:
            return offline is not None and counter.stat().st_size > offline.cap

        status = process.run(command, environment.recording(os.environ, settings), is_capped)
        noted = [line.partition(" ") for line in notes.read_text("utf-8", "replace").splitlines()]
        return Recording(
            status=environment.EXIT_CAPPED if is_capped() else status,
            requests=_count_lines(log),
            entered_python=any(kind == journal.STARTED for kind, _, _ in noted),
            was_capped=is_capped(),
            faults=Counter(detail for kind, _, detail in noted if kind == journal.FAULT),
            refused_hosts=Counter(detail for kind, _, detail in noted if kind == journal.REFUSED),
            refused_unseen=barrier.refused if barrier else 0,
        )


def _count_lines(log: Path) -> int:
    try:
        with log.open("rb") as lines:
            return sum(1 for _ in lines)
    except FileNotFoundError:
        # The command cleaned its folder.
        return 0
