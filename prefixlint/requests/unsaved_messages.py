"""Finding the messages that a loop sends behind its history and never adds to it, such as a reminder.

A message counts as stored if the loop adds one with the same fixed words, or one that cannot be read.
"""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.interpreter import limits
from prefixlint.interpreter.values import List, Repeat, Unknown, Value, leaves, plain
from prefixlint.model.request import Piece
from prefixlint.requests import messages
from prefixlint.requests.piece_writer import PieceWriter


def with_unsaved(w: PieceWriter, sent: Value, pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
    """The pieces, with `never_stored` set from the first such message on. `sent` is the list sent."""
    start = max((at + 1 for at, piece in enumerate(pieces) if piece.grows_here), default=len(pieces))
    numbers = sorted({piece.message for piece in pieces[start:] if piece.part != "history"})
    if not numbers:
        return pieces
    saved = w.m.within(limits.STEPS_PER_SLOT, lambda: _saved(w, sent))
    if len(saved) != len(numbers) or all(saved):
        return pieces
    first = numbers[saved.index(False)]
    return tuple(replace(piece, never_stored=True) if piece.message >= first else piece for piece in pieces)


def _saved(w: PieceWriter, sent: Value) -> list[bool]:
    """Whether the loop stores each message behind its history. Empty unless every path sends the same."""
    sent = w.m.force(sent)
    items = w.members(sent) if isinstance(sent, List) else ()
    loops = [at for at, item in enumerate(items) if isinstance(item, Repeat) and item.grows_here]
    tail = plain(items[loops[-1] + 1 :]) if loops else None
    if not tail:
        return []
    added = [one for at in loops for leaf in leaves(items[at : at + 1]) for one in w.m.options(leaf)]
    # What a library returns is the model's reply.
    outlines = {_outline(w, one) for one in added if not (isinstance(one, Unknown) and one.is_library)}
    is_open = not outlines or any(part == "history" for outline in outlines for part, _ in outline)
    return [is_open or _outline(w, message) in outlines for message in tail]


def _outline(w: PieceWriter, message: Value) -> frozenset[tuple[str, str]]:
    """A message's role with each of its fixed texts."""
    aside = PieceWriter(w.m, w.site, w.frame)
    aside.ignoring_conditions(lambda: aside.each(message, lambda one: messages.write_message(aside, one)))
    content = (piece for piece in aside.pieces if piece.kind != "breakpoint")
    return frozenset((piece.part, piece.text if piece.kind == "text" else "") for piece in content)
