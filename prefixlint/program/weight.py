"""Refuses code that would crash or stall a parser, judging it from the mask."""

from __future__ import annotations

import re

from prefixlint.program.limits import MAX_CHAIN, MAX_DEFINITION_TOKENS, MAX_NESTING
from prefixlint.program.source import Refused

_LINK = r"""[-+*/%@&|^~.(\[{"]|<<|>>|\b(?:and|or|not|if|elif|for|lambda|await|yield)\b"""
"""What can make a syntax tree one level deeper."""
_LINKS = re.compile(_LINK)
_STRUCTURE = re.compile(rf"{_LINK}|[)\]}},;]|\n[ \t]*")
_TOKEN = re.compile(r"""\w+|"\$*|[^\s$']""")


def check_size(mask: str, start: int, end: int) -> None:
    if end - start <= MAX_DEFINITION_TOKENS:
        return
    for count, _ in enumerate(_TOKEN.finditer(mask, start, end)):
        if count == MAX_DEFINITION_TOKENS:
            raise Refused(f"a definition has more than {MAX_DEFINITION_TOKENS:,} tokens", start)


def check_depth(mask: str, start: int, end: int) -> bool:
    """Returns whether the tree may be deep enough to need a large stack."""
    if end - start <= MAX_NESTING or len(_LINKS.findall(mask, start, end)) <= MAX_NESTING:
        return False
    # For each open bracket: the links in the current item, and the deepest finished part of it.
    outer: list[tuple[int, int, int]] = []
    links = inner = deepest = lambdas = 0
    arms: dict[int, int] = {}
    indent = 0
    for found in _STRUCTURE.finditer(mask, start, end):
        token = found[0]
        if token in "([{":
            outer.append((links + 1, inner, deepest))
            links = inner = deepest = 0
            if len(outer) > MAX_NESTING:
                raise Refused(f"brackets are nested more than {MAX_NESTING} deep", found.start())
        elif token in ")]}":
            closed = max(deepest, links + inner)
            links, inner, deepest = outer.pop() if outer else (0, 0, 0)
            inner = max(inner, closed)
        elif token in ",;" or (token[0] == "\n" and not outer):
            deepest = max(deepest, links + inner)
            links = inner = 0
            if token[0] == "\n":
                indent, lambdas = len(token), 0
        elif token == "lambda":
            # Commas between a lambda's parameters do not end its chain.
            lambdas += not outer or not links
            links += 1
        elif token == "elif":
            arms[indent] = arms.get(indent, 0) + 1
            links = sum(count for column, count in arms.items() if column <= indent)
        elif token == "if" and not outer and mask[found.start() - indent] == "\n":
            arms.pop(indent, None)
        elif token[0] != "\n" and token != '"':
            links += 1
        if max(links + inner, lambdas) > MAX_CHAIN:
            raise Refused(f"a chain has more than {MAX_CHAIN:,} operators, calls or branches", found.start())
    return True
