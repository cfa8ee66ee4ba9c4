"""Finding ignore comments, and the lines that each one covers."""

import io
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from prefixlint.model.site import Site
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
_NOT_CODE = {tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER}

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
    for match, line, offset, lines in found:
        site = Site(path, line, offset + match.start() + 1, line, offset + match.end() + 1, cell)
        rules = None if match["rules"] is None else tuple(re.findall(r"""[^\s,"']+""", match["rules"]))
        ignores.append(Ignore(site, rules, None if match["file"] else lines))
    return ignores


def _in_template(text: str, hash_comments: bool) -> Iterator[tuple[re.Match[str], int, int, LineRange]]:
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        for match in (_IN_DATA if hash_comments else _IN_TEMPLATE).finditer(line):
            closer = _CLOSER.search(line, match.end())
            alone = not line[: match.start()].strip() and not (closer and line[closer.end() :].strip())
            target = number + alone
            yield match, number, 0, (target, _end_of_value(lines, target) if hash_comments else target)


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


def _in_python(text: str) -> Iterator[tuple[re.Match[str], int, int, LineRange]]:
    comments, spans = _comments_and_spans(text)
    on_own_line = {token.start[0] for token in comments if not token.line[: token.start[1]].strip()}
    for token in comments:
        line = target = token.start[0]
        for match in _IN_PYTHON.finditer(token.string):
            while target in on_own_line:
                target += 1
            touching = [span for span in spans if span[0] == target or span[1] == line]
            ends = [target, *(end for span in touching for end in span)]
            yield match, line, token.start[1], (min(ends), max(ends))


def _comments_and_spans(text: str) -> tuple[list[tokenize.TokenInfo], set[LineRange]]:
    """The comments, and the lines of each statement, bracket and string that takes more than one."""
    comments, spans = [], set()
    opened: list[int] = []
    statement = None
    # A notebook's shell lines are not Python. What came before them still counts.
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            first, last = token.start[0], token.end[0]
            kind = tokenize.tok_name[token.type]
            if token.type == tokenize.COMMENT:
                comments.append(token)
            elif token.type == tokenize.NEWLINE:
                spans.add((statement or first, first))
                statement = None
            elif token.type not in _NOT_CODE:
                statement = statement or first
                if token.type == tokenize.STRING:
                    spans.add((first, last))
                elif kind.endswith("STRING_START") or (kind == "OP" and token.string in "([{"):
                    opened.append(first)
                elif opened and (kind.endswith("STRING_END") or (kind == "OP" and token.string in ")]}")):
                    spans.add((opened.pop(), last))
    return comments, {span for span in spans if span[0] < span[1]}
