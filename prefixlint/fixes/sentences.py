"""The stretch of a prompt's text that belongs with one slot, and can be read apart from the rest."""

import re
from collections.abc import Sequence

from msgspec import Struct

from prefixlint.fixes.code import Span

MAX_SENTENCE = 160
"""Characters around the slot. More is an instruction that mentions the value, not a label for it."""

_OWN, _OTHER, _FILL = "\x01", "\x02", "\x03"
_BREAK = re.compile(rf"\n{_FILL}?|(?<=[.!?])(?<!\b\w\.\w\.) +(?=[A-Z#{_OWN}{_OTHER}]|\Z)")
_LABEL = re.compile(
    rf"(?:\A|(?<=\n)){_FILL}?[ \t]*(?P<label>(?P<heading>#+ .+)|[^\n.!?]+:)[ \t]*\n{_FILL}?\Z"
)
_BLANK = rf"(?:[ \t]*\n{_FILL}?)"
_NOT_PROSE = re.compile(r"""[<>{}|`\\]|^(?:[-*] |\d+[.)] |["'])|[,:;]$|^[a-z]+ [^:=]*$|^#.*$""")


class Sentence(Struct, frozen=True):
    span: Span
    cut: Span
    """With the white space that would be left over."""


def sentence_around(
    text: str, own: Span, slots: Sequence[Span], fixed: Sequence[Span], *, escapes: bool
) -> Sentence | None:
    """Of the other slots, the `fixed` ones may not move with it. `escapes` makes `\\n` a line end."""
    view = list(text)
    for spans, mark in ((slots, _OWN), (fixed, _OTHER), ([own], _OWN)):
        for start, end in spans:
            view[start:end] = mark * (end - start)
    plain = "".join(view)
    if escapes:
        plain = re.sub(r"(?s)\\.", lambda e: f"\n{_FILL}" if e[0] == r"\n" else e[0], plain)
    breaks = [found.span() for found in _BREAK.finditer(plain)]
    start = max((end for _, end in breaks if end <= own[0]), default=0)
    end = min((start for start, _ in breaks if start >= own[1]), default=len(plain))
    is_line = start == 0 or plain[start - 1] in f"\n{_FILL}"
    if not re.search(r"[^\W\d]{2}", plain[start:end]):
        # A bare value means nothing without the line that introduces it.
        label = _LABEL.search(plain, max(start - MAX_SENTENCE, 0), start)
        ends_section = re.match(rf"{_BLANK}*\s*(?:#|\Z)|{_BLANK}{{2}}{_OTHER}", plain[end:])
        if label is None or (label["heading"] and not ends_section):
            return None
        start = label.start() + (plain[label.start()] == _FILL)
    elif is_line and re.search(rf"[a-z,]\n{_FILL}?[ \t]*[a-z]", plain[max(start - 3, 0) : end + 12]):
        return None  # A sentence that is wrapped over several lines.
    body = plain[start:end]
    first, last = start + len(body) - len(body.lstrip()), start + len(body.rstrip())
    words = re.sub(rf"\({_OTHER}+\)|{_OWN}+", "x", body.strip())
    is_fenced = plain.count("```", 0, start) % 2 or re.search(rf"<\w+>\s*{_FILL}?\s*\Z", plain[:start])
    if _OTHER in words or len(words) > MAX_SENTENCE or _NOT_PROSE.search(words) or is_fenced:
        return None
    return Sentence((first, last), _with_spacing(plain, start, end, is_line))


def _with_spacing(plain: str, start: int, end: int, is_line: bool) -> Span:
    before, after = plain[:start], plain[end:]
    if spaces := re.match(" +", after):
        return start + (len(plain[start:end]) - len(plain[start:end].lstrip())), end + spaces.end()
    if not is_line:
        return len(before.rstrip(" ")), end
    if not after:
        return len(before.rstrip(f" \t\n{_FILL}")), end
    opens_paragraph = not before.strip(f" \n{_FILL}") or re.search(rf"\n{_FILL}?{_BLANK}\Z", before)
    lines = re.match(f"{_BLANK}+" if opens_paragraph else _BLANK, after)
    return start, end + (lines.end() if lines else 0)
