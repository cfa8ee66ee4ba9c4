"""Where the statements of a module or class begin and end, found in the mask without parsing.

A statement starts on a line that has the block's own indentation and is outside all brackets, unless that
line continues a compound statement or follows a decorator.
"""

from __future__ import annotations

import re
from functools import cache
from typing import Literal, NamedTuple

from prefixlint.source.limits import MAX_STATEMENTS
from prefixlint.source.mask import check_brackets, header_end, open_brackets
from prefixlint.source.source import Refused

Kind = Literal["function", "class", "statement"]

NAME = r"[^\x00-/:-@\[-^`{-\x7f]+"
"""Wider than `\\w+`, which leaves out the combining marks that names in many scripts hold."""

LONE_BACKSLASH = re.compile(r"^([ \t\f]*)\\\n", re.MULTILINE)

_HEADER = re.compile(rf"(?:(class)|(?:async\s+)?def)\s+({NAME})")
_CONTINUATION = re.compile(r"(?:else|elif|except|finally)\b")
_NO_EFFECT = re.compile(r"""pass|\.\.\.|[rRuU]?"\$*'""")
_CODE = re.compile(r"\S")


class Span(NamedTuple):
    kind: Kind
    name: str
    start: int
    """At the first decorator, if there is one."""
    keyword: int
    end: int


class Irregular(Exception):
    """The module's indentation is too unusual to split it without a parser."""


def split_module(text: str, mask: str) -> list[Span]:
    if indentation(mask, first_code(mask, 0, len(mask))) and not mask.isspace():
        raise Irregular
    if "\\\n" in text and _has_escaped_indentation(text, mask):
        raise Irregular
    return _split(mask, 0, len(mask))


def split_class(mask: str, span: Span) -> list[Span]:
    return _split(mask, header_end(mask, span.keyword, span.end), span.end)


def first_code(mask: str, start: int, end: int) -> int:
    found = _CODE.search(mask, start, end)
    return found.start() if found else end


def indentation(mask: str, offset: int) -> str:
    """What precedes `offset` on its line. A form feed resets it."""
    return mask[mask.rfind("\n", 0, offset) + 1 : offset].rpartition("\f")[2]


def has_effect(mask: str, span: Span) -> bool:
    """False for a docstring, `pass` and `...`."""
    return not _NO_EFFECT.fullmatch(mask, span.start, span.end)


def _has_escaped_indentation(text: str, mask: str) -> bool:
    """Whether a statement opens with a line that holds only a backslash, which hides its indentation."""
    return any(mask[found.end() - 1] == " " for found in LONE_BACKSLASH.finditer(text))


@cache
def _line_starts(indent: str) -> re.Pattern[str]:
    return re.compile(rf"\n(?:[ \t\f]*\f)?{indent}(?=[^\s)\]}}])")


def _split(mask: str, start: int, end: int) -> list[Span]:
    start = first_code(mask, start, end)
    if start == end:
        return []
    indent = indentation(mask, start)
    if indent.strip():
        return [Span("statement", "", start, start, end)]
    spans: list[Span] = []
    keyword = counted = start
    depth = 0
    for found in _line_starts(indent).finditer(mask, start, end):
        line = found.end()
        depth += open_brackets(mask, counted, line)
        counted = line
        if depth or _CONTINUATION.match(mask, line):
            continue
        if mask[keyword] != "@":
            spans.append(_span(mask, start, keyword, line))
            start = line
            if len(spans) >= MAX_STATEMENTS:
                raise Refused(f"more than {MAX_STATEMENTS:,} statements in one module or class")
        keyword = line
    if depth + open_brackets(mask, counted, end):
        check_brackets(mask, start, end)
    spans.append(_span(mask, start, keyword, end))
    return spans


def _span(mask: str, start: int, keyword: int, limit: int) -> Span:
    end = keyword + len(mask[keyword:limit].rstrip())
    if header := _HEADER.match(mask, keyword, end):
        return Span("class" if header[1] else "function", header[2], start, keyword, end)
    return Span("statement", "", start, start, end)
