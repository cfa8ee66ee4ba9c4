"""What is asked of a project, and what is found unusable in it."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefixlint.model.report import Skipped

Question = tuple[str, ...]
"""A kind that `answers` knows, and its arguments."""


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
        """Put an earlier page on the open one, when the result that it led to is used again."""
        self.asked |= asked
        self._skipped |= skipped

    @contextmanager
    def page(self) -> Iterator[tuple[set[Question], set[Skipped]]]:
        """What is asked and skipped inside the block. It is kept off any page that is already open."""
        outer = self.asked, self._skipped
        self.asked, self._skipped = set(), set()
        try:
            yield self.asked, self._skipped
        finally:
            self.asked, self._skipped = outer
