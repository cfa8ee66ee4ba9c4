"""History that is kept as text: a loop that writes each turn into one message, with who said it."""

from __future__ import annotations

import re
from itertools import groupby

from msgspec.structs import replace

from prefixlint.interpreter.replay.conversation import ROLE_WORDS
from prefixlint.model.request import Piece

_LABEL = re.compile(r"<(\w+)>|\b(\w+)[*\]]*:|\[(\w+)\]")


def with_transcripts(pieces: list[Piece]) -> list[Piece]:
    """With one `history` piece in place of each repeated stretch that is a transcript."""
    result: list[Piece] = []
    for is_repeated, group in groupby(pieces, lambda piece: piece.repeated):
        run = list(group)
        if not is_repeated or not _is_transcript(run):
            result += run
            continue
        # A window stays ahead of it, since the text behind the transcript is lost too.
        result += [
            replace(piece, repeated=False)
            for piece in run
            if piece.hole and piece.hole.rule == "sliding-history"
        ][:1]
        path = min((piece.path for piece in run), key=len)
        result.append(
            replace(
                run[0], kind="history", text="earlier turns", path=path, repeated=False, hole=None, via=()
            )
        )
    return result


def _is_transcript(run: list[Piece]) -> bool:
    values = [piece for piece in run if piece.kind in ("unknown", "hole")]
    # A value that was traced to a clock or a search is a finding of its own, and must stay in sight.
    if not values or any(
        piece.hole and not piece.hole.guessed and piece.hole.rule != "sliding-history" for piece in values
    ):
        return False
    text = " ".join(piece.text for piece in run if piece.kind == "text")
    roles = {ROLE_WORDS.get("".join(label).lower()) for label in _LABEL.findall(text)}
    return {"user", "assistant"} <= roles or any(re.search(r"\.role\b", piece.text) for piece in values)
