"""A copy of the code, offset for offset, in which no string or comment can be mistaken for code.

Comments and escaped line ends become spaces. A string keeps its prefix and becomes `"$$$'`, and the slots
of an f-string keep their code: `f"at {now:%H}."` becomes `f"$$${now:$$}$'`. Plain searches of this copy
find statements, names and brackets.
"""

from __future__ import annotations

import re

from prefixlint.source.limits import MAX_NESTING
from prefixlint.source.source import Refused

OPEN, FILL, CLOSE = '"', "$", "'"

_QUOTES = ('"""', "'''", '"', "'")
_NOT_CODE = re.compile(r"""#[^\n]*|"(?:"")?|'(?:'')?|\\\n""")
_IN_SLOT = re.compile(rf"{_NOT_CODE.pattern}|[()\[\]{{}}:]")
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_BRACKET = re.compile(r"[()\[\]{}]")
_BRACKET_OR_COLON = re.compile(r"[()\[\]{}]|:(?!=)|\blambda\b")


def _stops(quote: str, extra: str = "") -> re.Pattern[str]:
    line_end = r"|\n" if len(quote) == 1 else ""
    return re.compile(rf"\\|{quote}{line_end}{extra}")


_STRING_STOPS = {quote: _stops(quote) for quote in _QUOTES}
_FORMAT_STOPS = {quote: _stops(quote, r"|\{|\}") for quote in _QUOTES}


def mask_code(text: str) -> str:
    pieces: list[str] = []
    position = 0
    while found := _NOT_CODE.search(text, position):
        pieces.append(text[position : found.start()])
        position = _mask_token(text, found, pieces, 0)
    pieces.append(text[position:])
    return "".join(pieces)


def string_end(text: str, start: int) -> int:
    """Where the string whose opening quote is at `start` ends."""
    found = _NOT_CODE.match(text, start)
    assert found
    return _mask_token(text, found, [], 0)


def _mask_token(text: str, found: re.Match[str], pieces: list[str], nesting: int) -> int:
    token = found[0]
    start, position = found.span()
    if token not in _STRING_STOPS:
        pieces.append(" " * len(token))
        return position
    if text[start - 1] in "fFrRtT" and (prefix := _FORMAT_PREFIX.search(text, max(start - 2, 0), start)):
        pieces.append(OPEN.ljust(len(token), FILL))
        end = _mask_format(text, position, token, "r" in prefix[0].lower(), pieces, nesting, in_spec=False)
        pieces.append(CLOSE.rjust(len(token), FILL))
        return end
    search = _STRING_STOPS[token].search
    while (stop := search(text, position)) and stop[0] == "\\":
        position = stop.end() + 1
    if not stop or stop[0] != token:
        raise Refused("syntax error: a string is never closed", start)
    pieces.append(f"{OPEN}{FILL * (stop.end() - start - 2)}{CLOSE}")
    return stop.end()


def _mask_format(
    text: str, start: int, quote: str, raw: bool, pieces: list[str], nesting: int, *, in_spec: bool
) -> int:
    """Mask the inside of an f-string or a format spec. Returns the offset after the quote or `}`."""
    if nesting > MAX_NESTING:
        raise Refused(f"f-strings are nested more than {MAX_NESTING} deep", start)
    position = stretch = start
    while stop := _FORMAT_STOPS[quote].search(text, position):
        token, position = stop[0], stop.end()
        if token == "\\":
            if not raw and text.startswith("N{", position):
                position = text.find("}", position) + 1 or len(text)
            elif not text.startswith(("{", "}"), position):
                position += 1
        elif token in "{}" and not in_spec and text.startswith(token, position):
            position += 1
        elif token == "{":
            pieces.append(FILL * (stop.start() - stretch) + "{")
            position = stretch = _mask_slot(text, position, quote, raw, pieces, nesting + 1)
        elif token == ("}" if in_spec else quote):
            pieces.append(FILL * (stop.start() - stretch))
            return position
        elif not (in_spec and token == "\n"):
            break
    raise Refused("syntax error: an f-string has an unmatched brace or is never closed", start)


def _mask_slot(text: str, start: int, quote: str, raw: bool, pieces: list[str], nesting: int) -> int:
    position, depth = start, 0
    while found := _IN_SLOT.search(text, position):
        token = found[0]
        if token not in "()[]{}:":
            pieces.append(text[position : found.start()])
            position = _mask_token(text, found, pieces, nesting)
            continue
        pieces.append(text[position : found.end()])
        position = found.end()
        if token == ":" and not depth:
            position = _mask_format(text, position, quote, raw, pieces, nesting, in_spec=True)
            pieces.append("}")
            return position
        if token == "}" and not depth:
            return position
        depth += (token in "([{") - (token in ")]}")
    raise Refused("syntax error: an f-string has an unmatched brace or is never closed", start)


def open_brackets(mask: str, start: int, end: int) -> int:
    """How many more brackets are opened than closed."""
    part = mask[start:end]
    opened = part.count("(") + part.count("[") + part.count("{")
    return opened - part.count(")") - part.count("]") - part.count("}")


def bracket_end(mask: str, start: int) -> int:
    """The offset after the bracket that closes the first one from `start` on."""
    depth = 0
    for found in _BRACKET.finditer(mask, start):
        depth += 1 if found[0] in "([{" else -1
        if not depth:
            return found.end()
    return len(mask)


def header_end(mask: str, start: int, end: int) -> int:
    """The offset after the colon that ends the header of a compound statement, or `end`."""
    depth = lambdas = 0
    for found in _BRACKET_OR_COLON.finditer(mask, start, end):
        token = found[0]
        if token in "()[]{}":
            depth += 1 if token in "([{" else -1
        elif not depth:
            lambdas += 1 if token == "lambda" else -1
            if lambdas < 0:
                return found.end()
    return end


def check_brackets(mask: str, start: int, end: int) -> None:
    """Refuse the first bracket that has no partner."""
    opened: list[int] = []
    for found in _BRACKET.finditer(mask, start, end):
        if found[0] in "([{":
            opened.append(found.start())
        elif not opened or mask[opened.pop()] + found[0] not in ("()", "[]", "{}"):
            raise Refused(f"syntax error: unmatched '{found[0]}'", found.start())
    if opened:
        raise Refused(f"syntax error: '{mask[opened[0]]}' is never closed", opened[0])
