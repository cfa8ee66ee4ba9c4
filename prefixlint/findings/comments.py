"""Finding ignore comments, and the lines that each one covers."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from msgspec import Struct

from prefixlint.model.site import Site
from prefixlint.source.mask import CLOSE, OPEN, mask_code
from prefixlint.source.source import Refused
from prefixlint.source.walk import SOURCE_SUFFIXES

MARKER = "prefixlint:"

_WORDS = rf"[ \t]*{MARKER}[ \t]*ignore(?P<file>-file)?(?![\w-])(?:[ \t]*\[(?P<rules>[^\]\n]*)\]?)?"
_IN_PYTHON = re.compile(rf"#{_WORDS}")
# Jinja and Django, Mustache and Handlebars, HTML and Markdown.
_TEMPLATE_OPENERS = r"\{#[-+]?|\{\{~?!(?:--)?|<!--"
_IN_TEMPLATE = re.compile(rf"(?:{_TEMPLATE_OPENERS}){_WORDS}")
_IN_DATA = re.compile(rf"(?:{_TEMPLATE_OPENERS}|(?<!\S)#){_WORDS}")
_CLOSER = re.compile(r"#\}|\}\}|-->")

_DATA_SUFFIXES = (".yaml", ".yml", ".toml")
_BRACKET_OR_LINE_END = re.compile(rf"[{OPEN}{CLOSE}()\[\]{{}}\n]")

LineRange = tuple[int, int]
"""The first and the last line."""


class Ignore(Struct, frozen=True):
    site: Site
    rules: tuple[str, ...] | None
    """None, for a comment with no brackets, stands for every rule."""
    lines: LineRange | None
    """None for the whole file."""

    def covers(self, rule: str, site: Site) -> bool:
        if self.rules is not None and rule not in self.rules:
            return False
        return self.lines is None or (
            site.cell == self.site.cell and self.lines[0] <= site.line <= self.lines[1]
        )


def find_ignores(path: str, text: str, cell: int = 0) -> list[Ignore]:
    """The ignore comments in a file or notebook cell, whose `text` has plain line feeds."""
    found = (
        _in_python(text)
        if path.endswith(SOURCE_SUFFIXES)
        else _in_template(text, path.endswith(_DATA_SUFFIXES))
    )
    ignores = []
    for match, line, lines in found:
        site = Site(path, line, match.start() + 1, line, match.end() + 1, cell)
        rules = None if match["rules"] is None else tuple(re.findall(r"""[^\s,"']+""", match["rules"]))
        ignores.append(Ignore(site, rules, None if match["file"] else lines))
    return ignores


def _in_template(text: str, hash_comments: bool) -> Iterator[tuple[re.Match[str], int, LineRange]]:
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        covered: dict[int, LineRange] = {}
        indent = len(line) - len(line.lstrip())
        for match in (_IN_DATA if hash_comments else _IN_TEMPLATE).finditer(line):
            first = number + (match.start() == indent and _ends_its_line(match))
            if first not in covered:
                covered[first] = first, _end_of_value(lines, first) if hash_comments else first
            yield match, number, covered[first]


def _ends_its_line(comment: re.Match[str]) -> bool:
    closer = _CLOSER.search(comment.string, comment.end())
    return not (closer and comment.string[closer.end() :].strip())


def _end_of_value(lines: list[str], first: int) -> int:
    """The last line of the YAML or TOML value whose key is on line `first`.

    A block scalar or a long string can hold no comment, so a comment on its key covers all of it.
    """
    head = lines[first - 1] if first <= len(lines) else ""
    if quotes := re.search(r"=\s*(\"{3}|'{3})(?!.*\1)", head):
        return next((n for n in range(first + 1, len(lines) + 1) if quotes[1] in lines[n - 1]), first)
    last = first
    if re.search(r"[:-]\s+[|>][-+\d]*\s*(#.*)?$", head):
        indent = len(head) - len(head.lstrip())
        while last < len(lines) and not lines[last][: indent + 1].strip():
            last += 1
    return last


def _in_python(text: str) -> Iterator[tuple[re.Match[str], int, LineRange]]:
    # `tokenize` is quadratic on unclosed strings, and knows only the syntax of the running Python.
    try:
        mask = mask_code(text)
    except Refused:
        return  # The file is skipped, so it has no findings to silence.
    last_from: dict[int, int] = {}
    first_to: dict[int, int] = {}
    for first, last in (each for each in _line_ranges(text, mask) if each[0] < each[1]):
        last_from[first] = max(last, last_from.get(first, last))
        first_to[last] = min(first, first_to.get(last, first))
    comments = list(_comments(text, mask))
    below: dict[int, int] = {}  # For a comment that has a line to itself, the next line that is no comment.
    for number, column, line in reversed(comments):
        if not line[:column].strip():
            below[number] = below.get(number + 1, number + 1)
    for number, column, line in comments:
        own = below.get(number, number)
        covered = min(own, first_to.get(number, own)), last_from.get(own, own)
        yield from ((match, number, covered) for match in _IN_PYTHON.finditer(line, column))


def _comments(text: str, mask: str) -> Iterator[tuple[int, int, str]]:
    """For each comment, the number of its line, the offset of its `#` in that line, and the line."""
    start = 0
    for number, line in enumerate(text.split("\n"), 1):
        hashes = (found.start() for found in re.finditer("#", line))
        if (column := next((at for at in hashes if mask[start + at] == " "), None)) is not None:
            yield number, column, line
        start += len(line) + 1


def _line_ranges(text: str, mask: str) -> Iterator[LineRange]:
    """The lines of each statement, string and pair of brackets."""
    line_ends = [found.start() for found in re.finditer("\n", text)]

    def lines(start: int, end: int) -> LineRange:
        return bisect_left(line_ends, start) + 1, bisect_left(line_ends, end) + 1

    opened: list[int] = []
    statement = 0
    for found in _BRACKET_OR_LINE_END.finditer(mask + "\n"):
        at = found.start()
        if found[0] in f"{OPEN}([{{":
            opened.append(at)
        elif opened and found[0] != "\n":
            yield lines(opened.pop(), at)
        elif not opened:
            yield lines(at - len(mask[statement:at].lstrip()), at)
            statement = at + 1
