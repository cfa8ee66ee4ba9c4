"""Runs the project's own regular expressions, but only those that cannot backtrack for long.

A safe pattern starts with fixed text, has no alternatives and no repeated groups, and has at most one
wildcard that may backtrack.
"""

from __future__ import annotations

import re
import string
import warnings
from functools import lru_cache

from msgspec import Struct

_LONGEST_PATTERN = 300
_LONGEST_RUN = 80
"""Characters that a repeat other than the wildcard may take."""
_MOST_WORK = 5_000_000
"""Places at which a match may start, times the length of the text."""

_TOKEN = re.compile(
    r"(?P<mark>\((?:\?:|\?P<\w+>|(?!\?))|\)|[$^]|\\[bAZ])"
    r"|(?P<atom>\[\^?(?:[^\]\\]|\\.)++\]|\\[sSwWdDnrt]|\\\W|[^\\()\[|*+?])(?P<repeat>[*+?]\??|\{\d*,?\d+\}|\{\d+,\})?",
    re.DOTALL,
)
_WILDCARDS = (".", "[^", r"[\s\S")
_FLAGS = re.compile(r"\(\?[ims]+\)")


class SafePattern(Struct, frozen=True):
    start: str
    """The fixed text that each match starts with."""
    pattern: re.Pattern[str]
    has_wildcard: bool

    def matches(self, text: str) -> list[re.Match[str]] | None:
        """All matches in the text, or None if the search could be slow."""
        if self.has_wildcard and text.lower().count(self.start.lower()) * len(text) > _MOST_WORK:
            return None
        return list(self.pattern.finditer(text))


@lru_cache(maxsize=256)
def compile_safe(source: str, flags: int) -> SafePattern | None:
    """The compiled pattern, or None if it is invalid or not safe."""
    if len(source) > _LONGEST_PATTERN:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return _rewritten(source, flags)
    except re.error:
        return None


def _rewritten(source: str, flags: int) -> SafePattern | None:
    """The pattern with every repeat but one wildcard made bounded and possessive. None if it is not safe."""
    inline = _FLAGS.match(source)
    parts, start, is_opening, has_wildcard = [inline[0] if inline else ""], "", True, False
    position, ends_lazily = len(parts[0]), False
    possessive: list[str] = []  # The repeats since the last atom that must match.
    while position < len(source):
        token = _TOKEN.match(source, position)
        if token is None or (token[0] == "{" and parts[-1] == ")"):
            return None
        position, atom, repeat = token.end(), token["atom"], token["repeat"] or ""
        if not atom:
            ends_lazily &= token[0] not in ("$", r"\Z")
            parts.append(token[0])
            continue
        character = _character(atom)
        is_required = not repeat.startswith(("*", "?", "{0", "{,"))
        is_wildcard = repeat[:1] in ("*", "+") and atom.startswith(_WILDCARDS)
        if (character or (is_required and not is_wildcard)) and _overlaps(atom, possessive, flags):
            return None  # An earlier repeat might have to give a character back.
        if is_required:
            possessive, ends_lazily = [], False
        is_opening &= bool(character) and not repeat
        start += character * is_opening
        if is_wildcard and not has_wildcard:
            has_wildcard, possessive = True, []
        elif repeat:
            bounds = {"*": f"{{0,{_LONGEST_RUN}}}", "+": f"{{1,{_LONGEST_RUN}}}", "?": "?"}.get(repeat[0])
            if bounds is None and not re.fullmatch(r"\{\d{0,2},?\d{1,2}\}", repeat):
                return None
            ends_lazily |= repeat[1:] == "?"
            repeat = f"{bounds or repeat}+"
            possessive.append(atom)
        parts.append(atom + repeat)
    if not start or ends_lazily:
        return None
    return SafePattern(start, re.compile("".join(parts), flags), has_wildcard)


def _overlaps(atom: str, others: list[str], flags: int) -> bool:
    """Whether one character can match both the atom and one of the others."""
    samples = string.printable + _character(atom)
    return any(re.search(f"(?={other}){atom}", samples, flags) for other in others)


def _character(atom: str) -> str:
    """The one character that an atom matches. Empty for a class."""
    if atom != "." and re.fullmatch(r"\\\W|[^\\\[]", atom):
        return atom[-1]
    return {r"\n": "\n", r"\r": "\r", r"\t": "\t"}.get(atom, "")
