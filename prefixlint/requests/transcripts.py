"""History that is kept as text: a loop that writes each turn into one message, with who said it."""

from __future__ import annotations

import re
from itertools import groupby

from msgspec.structs import replace

from prefixlint.interpreter import history
from prefixlint.interpreter.replay.conversation import ROLE_WORDS
from prefixlint.model.request import INPUT_RULE, STATE_RULE, Piece

_LABEL = re.compile(r"<(\w+)>|\b(\w+)[*\]]*:|\[(\w+)\]")
_ROLE_FIELD = re.compile(r"\.role\b")


def with_transcripts(pieces: list[Piece]) -> list[Piece]:
    """The pieces, with one `history` piece in place of each repeated stretch that is a transcript."""
    result: list[Piece] = []
    for is_repeated, group in groupby(pieces, lambda piece: piece.repeated):
        run = list(group)
        if not is_repeated or not _is_transcript(run):
            result += run
            continue
        # A window stays ahead of it, since the text behind the transcript is lost too.
        result += [replace(piece, repeated=False) for piece in run if _is_window(piece)][:1]
        path = min((piece.path for piece in run), key=len)
        turns = replace(run[0], kind="history", text="earlier turns", hole=None, via=())
        result.append(replace(turns, path=path, repeated=False))
    return result


def _is_window(piece: Piece) -> bool:
    return piece.hole is not None and history.is_window(piece.hole)


def _is_transcript(run: list[Piece]) -> bool:
    values = [piece for piece in run if piece.kind in ("unknown", "hole") and not _is_window(piece)]
    # A value that was traced to a clock or a search is a finding of its own, and must stay in sight.
    traced = (piece.hole for piece in values if piece.hole and not piece.hole.guessed)
    if not values or any(hole.rule not in (INPUT_RULE, STATE_RULE) for hole in traced):
        return False
    text = " ".join(piece.text for piece in run if piece.kind == "text")
    roles = {ROLE_WORDS.get("".join(label).lower()) for label in _LABEL.findall(text)}
    has_role = any(_ROLE_FIELD.search(piece.name) for piece in values)
    return has_role or {"user", "assistant"} <= roles or any(map(_is_window, run))
