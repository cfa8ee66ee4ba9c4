"""Records the queries made of a project, for the cache, and the files that had to be skipped."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefixlint.model.report import Skipped

Question = tuple[Any, ...]
"""A query: its kind, which `answers` defines, and then its arguments, which are strings and sites."""


INDEX = "index"
"""The kind of the questions that the index answers."""


class Journal:
    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}
        self.asked: set[Question] = set()
        self._skipped: set[Skipped] = set()

    def skip(self, path: str, reason: str) -> None:
        # Of several reasons keep the same one, in whatever order they turn up.
        reasons = (reason, self.reasons.get(path, reason))
        self.reasons[path] = min(reasons, key=lambda each: (not Skipped(path, each).is_crash, each))
        self._skipped.add(Skipped(path, reason))

    def copy_in(self, asked: set[Question], skipped: set[Skipped]) -> None:
        """Add what an earlier `page` recorded, when the result of that work is reused."""
        self.asked |= asked
        self._skipped |= skipped

    @contextmanager
    def page(self) -> Iterator[tuple[set[Question], set[Skipped]]]:
        """Record the queries and skips inside the block separately from those of the enclosing block."""
        outer = self.asked, self._skipped
        self.asked, self._skipped = set(), set()
        try:
            yield self.asked, self._skipped
        finally:
            self.asked, self._skipped = outer
