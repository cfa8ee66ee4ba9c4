"""Maps offsets in a template or data file to sites, and defines the error for one that cannot be read."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cache

from prefixlint.model.site import Site

Locate = Callable[[int, int], Site]
"""Maps a start and an end offset in a text to the place in the project that holds that stretch."""

MAX_NESTING = 50
"""Levels of blocks, expressions or data. People write under 20, and each level costs the readers stack."""

_LINE_BREAK = re.compile(r"\r\n?|\n")
# What no quoting style of YAML, JSON or TOML rewrites.
_LANDMARK = re.compile(r"[A-Za-z0-9_]+|[{}$]")
# A word is sought only as far as escapes and indents could have moved it, which keeps the search linear.
_LONGEST_EXPANSION = 200


class TemplateError(Exception):
    """A template or data file that cannot be read. The message is the reason, on one line."""


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise TemplateError(f"nested more than {MAX_NESTING} levels deep")


def as_loaded(text: str) -> str:
    """A file's text without a byte-order mark, and with the line breaks that Python's text mode gives."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


class Lines:
    """Converts between offsets in a file and its lines and columns."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self._starts = [0, *(match.end() for match in _LINE_BREAK.finditer(text))]

    def locate(self, start: int, end: int) -> Site:
        first = bisect_right(self._starts, start) - 1
        last = bisect_right(self._starts, end) - 1
        return Site(
            self.path, first + 1, start - self._starts[first] + 1, last + 1, end - self._starts[last] + 1
        )

    def span(self, site: Site) -> tuple[int, int]:
        return (
            self._starts[site.line - 1] + site.column - 1,
            self._starts[site.end_line - 1] + site.end_column - 1,
        )

    def inside(self, site: Site, value: str) -> Locate:
        """Locates offsets in `value`, the decoded form of the quoted or indented string at `site`."""
        first, last = self.span(site)

        @cache
        def landmarks() -> tuple[list[int], list[int]]:
            decoded, written = [0], [first]
            done, cursor = 0, first
            for match in _LANDMARK.finditer(value):
                reach = (match.start() - done + 1) * _LONGEST_EXPANSION
                found = self.text.find(match[0], cursor, min(last, cursor + reach + len(match[0])))
                done = match.end()
                if found >= 0:
                    decoded.append(match.start())
                    written.append(found)
                    cursor = found + len(match[0])
            return decoded, [*written, last]

        def written_at(offset: int) -> int:
            decoded, written = landmarks()
            index = bisect_right(decoded, offset) - 1
            return min(written[index] + offset - decoded[index], written[index + 1])

        def locate(start: int, end: int) -> Site:
            begins = written_at(start)
            return self.locate(begins, min(written_at(end - 1) + 1, last) if end > start else begins)

        return locate


def shifted(locate: Locate, by: int) -> Locate:
    """A locator for the part of a text that starts at offset `by`."""
    return lambda start, end: locate(start + by, end + by)


def whole_file(path: str, content: str) -> Site:
    return Site(path, 1, 1, content.count("\n") + 1, len(content) - content.rfind("\n"))
