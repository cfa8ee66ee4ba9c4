"""Checking a record's counts against its own total, and looking for counts under names that are not known."""

from collections.abc import Iterator
from typing import Any

from prefixlint.model.usage import LogLine
from prefixlint.usage.fields.layouts import RecordLayout
from prefixlint.usage.fields.vocabulary import Vocabulary, fold
from prefixlint.usage.privacy import WITHHELD, shown_id

# Counts lie at most this deep in a record.
_DEPTH = 6
# Beside `cach`, the words of a setting, a price or a time, none of which is a count of tokens.
_NO_COUNT = (
    "cost",
    "price",
    "usd",
    "saving",
    "spend",
    "discount",
    "ttl",
    "rate",
    "ratio",
    "miss",
    "uncach",
    "nocach",
)


class Checksums:
    def __init__(self, vocabulary: Vocabulary, input_includes_cache: bool | None) -> None:
        self._reasoning_apart = vocabulary.reasoning_apart
        self._is_stated = input_includes_cache is not None
        self.unexplained = 0
        self.first_unexplained: tuple[LogLine, int, int] | None = None
        """Its place, its total and the sum of its parts."""
        self.unread: dict[str, LogLine] = {}
        """Fields that look like counts of cached tokens, in records that have no known ones."""

    def reconcile(
        self,
        layout: RecordLayout,
        record: dict[str, Any],
        model: str,
        counts: tuple[int, int, int, int],
        total: int,
        place: LogLine,
    ) -> tuple[int, int]:
        """The input and output, as corrected by a total that differs from the sum of the parts."""
        input, read, write, output = counts
        dialect, cached = layout.dialect, read + write
        apart = cached if dialect.includes_cache == "never" else 0
        surplus = total - input - apart - output
        if not surplus or not total:
            return input, output
        if surplus < 0 and -surplus in (read, write, cached) and apart:
            # People often add up only the input and the output, so most such totals prove nothing.
            return (input + surplus if dialect.total_is_exact and input >= -surplus else input), output
        if surplus == cached and not apart:
            # InclusionEvidence decides for the open dialects, and the user for those that allow it.
            is_decided = layout.is_open or (self._is_stated and dialect.includes_cache != "always")
            return (input if is_decided else input + cached), output
        if surplus > 0 and (
            any(name in model.lower() for name in self._reasoning_apart)
            or any("reasoning" in fold(key) and count == surplus for key, count in _counts_in(record))
        ):
            return input, output + surplus
        self.unexplained += 1
        self.first_unexplained = self.first_unexplained or (place, total, total - surplus)
        return input, output

    def look_for_unread(self, layout: RecordLayout, record: dict[str, Any], place: LogLine) -> None:
        for key, count in _counts_in(record):
            name = fold(key)
            if "cach" not in name or count < 2 or any(word in name for word in _NO_COUNT):
                continue
            is_write = "writ" in name or "creat" in name
            if not (layout.counts_writes if is_write else layout.reported) and shown_id(name) != WITHHELD:
                self.unread.setdefault(shown_id(key.replace(" ", "_")), place)


def _counts_in(record: dict[str, Any], path: str = "", depth: int = _DEPTH) -> Iterator[tuple[str, int]]:
    """Every whole number, by its dotted path."""
    for key, value in record.items():
        if type(value) is dict and depth:
            yield from _counts_in(value, f"{path}{key}.", depth - 1)
        elif type(value) is int:
            yield path + key, value
        elif type(value) is str and len(value) < 13 and value.isdecimal():
            yield path + key, int(value)
