"""Matching the project's own regular expressions, where that is sure to be quick.

A pattern is the project's, and could take for ever. So only a plain kind is run: it starts with fixed text,
has no alternatives and no repeated groups, and has at most one wildcard that may backtrack.
"""

from __future__ import annotations

import re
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
        """None where the search could be slow."""
        if self.has_wildcard and text.lower().count(self.start.lower()) * len(text) > _MOST_WORK:
            return None
        return list(self.pattern.finditer(text))


@lru_cache(maxsize=256)
def compile_safe(source: str, flags: int) -> SafePattern | None:
    """None for a pattern of any other kind, or a broken one."""
    if len(source) > _LONGEST_PATTERN:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return _rewritten(source, flags)
    except re.error:
        return None


def _rewritten(source: str, flags: int) -> SafePattern | None:
    """Every repeat but the wildcard is bounded, and made to keep what it takes."""
    inline = _FLAGS.match(source)
    parts, start, is_opening, has_wildcard = [inline[0] if inline else ""], "", True, False
    position, kept = len(parts[0]), ""
    while position < len(source):
        token = _TOKEN.match(source, position)
        if token is None or (token[0] == "{" and parts[-1] == ")"):
            return None
        position, atom, repeat = token.end(), token["atom"], token["repeat"] or ""
        if not atom:
            parts.append(token[0])
            continue
        character = _character(atom)
        if kept and character and re.fullmatch(kept, character, flags):
            return None  # The repeat ahead would have to give this character back.
        is_opening &= bool(character) and not repeat
        start, kept = start + character * is_opening, ""
        if repeat[:1] in ("*", "+") and atom.startswith(_WILDCARDS) and not has_wildcard:
            has_wildcard = True
        elif repeat:
            bounds = {"*": f"{{0,{_LONGEST_RUN}}}", "+": f"{{1,{_LONGEST_RUN}}}", "?": "?"}.get(repeat[0])
            if bounds is None and not re.fullmatch(r"\{\d{0,2},?\d{1,2}\}", repeat):
                return None
            repeat, kept = f"{bounds or repeat}+", atom
        parts.append(atom + repeat)
    return SafePattern(start, re.compile("".join(parts), flags), has_wildcard) if start else None


def _character(atom: str) -> str:
    """The one character that an atom matches. Empty for a class."""
    if atom != "." and re.fullmatch(r"\\\W|[^\\\[]", atom):
        return atom[-1]
    return {r"\n": "\n", r"\r": "\r", r"\t": "\t"}.get(atom, "")
