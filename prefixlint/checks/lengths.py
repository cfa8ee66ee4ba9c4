"""How long the pieces of a prompt are, where they are seen, and how long they are likely to be where not."""

from collections.abc import Iterator, Sequence

from prefixlint.cost.estimate import tokens_in
from prefixlint.model.request import JSON_PARTS, Piece

CHARACTERS_PER_TOKEN = 4
_A_PARAGRAPH = 300
"""Characters. A shorter text, such as a label, is as often sent again with each line."""

_SENTENCE_ENDS = tuple("\n.!?>\u3002\uff01\uff1f")


def known_tokens(pieces: Sequence[Piece]) -> int:
    """The o200k_base tokens of the literal text, plus the likely length of the pieces that were not read."""
    return tokens_in(pieces) + sum(likely_lengths(pieces)) // CHARACTERS_PER_TOKEN


def likely_lengths(pieces: Sequence[Piece]) -> Iterator[int]:
    """The characters that each piece is likely to stand for, where it was not read.

    The index gives the length of the longest text that flows into a piece. A table of descriptions flows
    into every line that is made from it and is sent once, so each long text counts once.
    """
    counted = set()
    for piece in pieces:
        yield 0 if piece.likely_length in counted and piece.is_cut_short else piece.likely_length
        if piece.likely_length >= _A_PARAGRAPH:
            counted.add(piece.likely_length)


def shared_length(first: Sequence[str], second: Sequence[str]) -> int:
    """How many characters or words two texts start with in common."""
    differing = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def likely_sections(pieces: Sequence[Piece]) -> list[int]:
    """The indices of the unread pieces that are likely to be long."""
    unread = (index for index, piece in enumerate(pieces) if piece.kind in ("unknown", "fixed"))
    return [index for index in unread if is_likely_long(pieces, index)]


def is_likely_long(pieces: Sequence[Piece], index: int) -> bool:
    """Whether an unread piece is a section of a prompt, and not a few words that complete a sentence."""
    piece = pieces[index]
    if piece.likely_length or piece.kind not in ("unknown", "fixed"):
        return False
    if piece.part in JSON_PARTS:
        return True
    if piece.repeated or (piece.kind == "unknown" and piece.part != "system"):
        return False  # In a message, what is unknown is as likely the question.
    ahead = _neighbour(piece, pieces[max(index - 2, 0) : index][::-1]).rstrip(" \t")
    behind = _neighbour(piece, pieces[index + 1 : index + 3]).lstrip(" \t")
    return not ahead or ahead.endswith(_SENTENCE_ENDS) or not behind.strip() or behind.startswith("\n\n")


def _neighbour(piece: Piece, others: Sequence[Piece]) -> str:
    """The text of the first of `others` that is no fork, if that is literal text in the same message."""
    other = next((other for other in others if other.kind != "fork"), None)
    return other.text if other and other.kind == "text" and other.message == piece.message else ""
