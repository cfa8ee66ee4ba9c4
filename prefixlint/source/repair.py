"""Rewrites valid code that LibCST rejects into code of the same meaning that it accepts.

Only LibCST sees the result. Positions come from the original, whose tokens keep their order.
"""

from __future__ import annotations

import re

from prefixlint.source.mask import CLOSE, OPEN
from prefixlint.source.outline import LONE_BACKSLASH

JOINED_STRINGS = "__prefixlint_joined_strings__"
"""Adjacent strings become the arguments of a call to this, which the lowering joins again."""

_STRING_EDGE = re.compile(rf"(?:(?<!\w)[bBfFrRtTuU]{{1,2}})?{OPEN}|{CLOSE}|[()\[\]{{}}]")
_PARENTHESISED_TARGET = re.compile(r"(?:^|;)[ \t]*(\(+) *[\w.]+ *(\)+) *:(?!=)", re.MULTILINE)
_BROKEN_ASYNC_FOR = re.compile(r"\basync( *\n\s*)for\b")
_INDENTATION = re.compile(r"[ \t\f]*")

_Splice = tuple[int, int, str]


def repaired(text: str, mask: str) -> str:
    """The text, with each construct that LibCST wrongly rejects rewritten."""
    edits = _joined_strings(mask) + _lone_backslashes(text, mask)
    for found in _PARENTHESISED_TARGET.finditer(mask):
        if len(found[1]) == len(found[2]):
            edits += [(*found.span(1), ""), (*found.span(2), "")]
    edits += [(*found.span(1), " ") for found in _BROKEN_ASYNC_FOR.finditer(mask)]
    pieces, position = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[position:start], replacement]
        position = end
    return "".join(pieces) + text[position:]


def _lone_backslashes(text: str, mask: str) -> list[_Splice]:
    """Python takes the indentation from the backslash's line, or from the next line if that has none."""
    edits: list[_Splice] = []
    for found in LONE_BACKSLASH.finditer(text):
        if mask[found.end() - 1] != " ":
            continue
        following = _INDENTATION.match(text, found.end())
        assert following
        continues = bool(edits) and edits[-1][1] > found.start()
        start = edits[-1][1] if continues else found.end(1)
        edits.append((start, following.end() if found[1] or continues else found.end(), ""))
    return edits


def _joined_strings(mask: str) -> list[_Splice]:
    runs: list[list[tuple[int, int]]] = []
    start = strings = brackets = 0
    for found in _STRING_EDGE.finditer(mask):
        token = found[0][-1]
        if token == OPEN:
            start = start if strings else found.start()
            strings += 1
        elif token != CLOSE:
            brackets += 1 if token in "([{" else -1
        elif not (strings := strings - 1):
            gap = mask[runs[-1][-1][1] : start] if runs else "nothing"
            if gap.strip() or ("\n" in gap and not brackets):
                runs.append([])
            runs[-1].append((start, found.end()))
    edits: list[_Splice] = []
    for run in runs:
        if len(run) > 1:
            spacer = " " if mask[run[0][0] - 1 : run[0][0]].isalpha() else ""
            edits.append((run[0][0], run[0][0], f"{spacer}{JOINED_STRINGS}("))
            edits += [(end, end, ",") for _, end in run[:-1]]
            edits.append((run[-1][1], run[-1][1], ")"))
    return edits
