"""Refuses code that is large or deep enough to crash or stall a parser. It looks only at the mask."""

from __future__ import annotations

import re
from dataclasses import dataclass

from prefixlint.source.limits import MAX_CHAIN, MAX_DEFINITION_LINES, MAX_DEFINITION_TOKENS, MAX_NESTING
from prefixlint.source.mask import OPEN
from prefixlint.source.source import Refused

_LINK = r"""[-+*/%@&|^~.(\[{"]|<<|>>|\b(?:and|or|not|if|elif|for|lambda|await|yield)\b"""
"""What can make a syntax tree one level deeper."""
_LINKS = re.compile(_LINK)
_STRUCTURE = re.compile(rf"{_LINK}|[)\]}},;:]|\n[ \t]*")
_SHALLOW_BLOCKS = 100
"""Blocks within blocks, or `elif` arms, that an ordinary stack has room for."""
_DEEP_INDENTATION = re.compile(rf"\n[ \t]{{{_SHALLOW_BLOCKS},}}+\S")
_SHALLOW_BRACKETS = 12
_BRACKETS = r"[(\[{](?:[^()\[\]{}]++|" * _SHALLOW_BRACKETS + r"(?!)" + r")*+[)\]}]" * _SHALLOW_BRACKETS
_LOGICAL_LINE = re.compile(rf"((?:[^()\[\]{{}}\n]++|{_BRACKETS})++)|.")
_BLANKS = re.compile(r"[ $]{2,}")
_TOKEN = re.compile(r"""\w+|"\$*|[^\s$']""")


def check_size(mask: str, start: int, end: int) -> None:
    if mask.count("\n", start, end) >= MAX_DEFINITION_LINES:
        raise Refused(f"a definition has more than {MAX_DEFINITION_LINES:,} lines", start)
    if end - start <= MAX_DEFINITION_TOKENS:
        return
    for count, _ in enumerate(_TOKEN.finditer(mask, start, end)):
        if count == MAX_DEFINITION_TOKENS:
            raise Refused(f"a definition has more than {MAX_DEFINITION_TOKENS:,} tokens", start)


@dataclass(slots=True)
class _Level:
    """One open bracket, or the statement itself."""

    links: int = 0
    """In the current comma-separated item."""
    inner: int = 0
    """The deepest closed bracket of that item."""
    deepest: int = 0
    """The deepest finished item."""
    lambdas: int = 0
    """Those whose parameters are being read. A comma there does not end the item."""


def _is_plainly_shallow(mask: str, start: int, end: int) -> bool:
    """A quick test, line by line, that passes nearly all code and spares it the count by tokens."""
    if mask.count("elif", start, end) > _SHALLOW_BLOCKS or _DEEP_INDENTATION.search(mask, start, end):
        return False
    # A line that is not matched whole leaves a bracket behind, which is an empty match.
    lines = _LOGICAL_LINE.findall(mask, start, end)
    long = (line for line in lines if len(line) > MAX_NESTING)
    return all(lines) and all(len(_LINKS.findall(_BLANKS.sub(" ", line))) <= MAX_NESTING for line in long)


def check_depth(mask: str, start: int, end: int) -> bool:
    """Raise `Refused` if the code nests too deeply. Returns True if parsing it may need a large stack."""
    if end - start <= MAX_NESTING or _is_plainly_shallow(mask, start, end):
        return False
    outer: list[_Level] = []
    level = _Level()
    arms: dict[int, int] = {}
    indent = 0
    for found in _STRUCTURE.finditer(mask, start, end):
        token = found[0]
        if token in "([{":
            # A brace never extends a chain, however many slots an f-string has.
            level.links += token != "{"
            outer.append(level)
            level = _Level()
            if len(outer) > MAX_NESTING:
                raise Refused(f"brackets are nested more than {MAX_NESTING} deep", found.start())
        elif token in ")]}":
            closed = max(level.deepest, level.links + level.inner) + (token == "}")
            level = outer.pop() if outer else level
            level.inner = max(level.inner, closed)
        elif token[0] == "\n":
            if not outer:
                level, indent = _Level(), len(token)
        elif token in ",;":
            if not level.lambdas:
                level = _Level(deepest=max(level.deepest, level.links + level.inner))
        elif token == ":":
            level.lambdas = max(level.lambdas - 1, 0)
        elif token == "elif":
            arms[indent] = arms.get(indent, 0) + 1
            level.links = sum(count for column, count in arms.items() if column <= indent)
        elif token == "if" and not outer and mask[found.start() - indent] == "\n":
            arms = {column: count for column, count in arms.items() if column < indent}
        elif token != OPEN:
            level.links += 1
            level.lambdas += token == "lambda"
        if level.links + level.inner > MAX_CHAIN:
            raise Refused(f"a chain has more than {MAX_CHAIN:,} operators, calls or branches", found.start())
    return True
