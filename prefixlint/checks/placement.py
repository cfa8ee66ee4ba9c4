"""Where a changing value stands in a request, and which pieces around it two requests could share."""

from collections.abc import Sequence
from functools import cached_property

from prefixlint.model.decision import Reason
from prefixlint.model.evidence import Evidence
from prefixlint.model.lifetime import EACH_TURN, Cadence
from prefixlint.model.request import (
    SHARED_PARTS,
    Anchor,
    Hole,
    Piece,
    Request,
    has_kind,
    is_input,
    newest_message,
    text_length,
)

_NOTICE = 500
"""Characters. A shorter system message that is seen alone is as often a notice in mid-conversation."""


def changes_each_turn(hole: Hole) -> bool:
    return hole.lifetime.cadence in EACH_TURN


def is_unseen(piece: Piece) -> bool:
    """Whether a piece's length is not known: it is unread, a history, or repeated."""
    return piece.kind in ("unknown", "fixed", "history") or piece.repeated


def certain(pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces that are surely sent, unlike those of a loop, which may run no times."""
    return [piece for piece in pieces if not piece.repeated]


def _is_history(piece: Piece) -> bool:
    return piece.kind == "history" or piece.part == "history"


class Placement:
    """One changing value on one path through a request. Every other value is taken to be mended."""

    def __init__(self, request: Request, pieces: list[Piece], piece: Piece, hole: Hole) -> None:
        self.request, self.pieces, self.piece, self.hole = request, pieces, piece, hole
        self.index = next(index for index, other in enumerate(pieces) if other is piece)
        self.before = pieces[: self.index]
        self._newest = newest_message(pieces)
        is_late = piece.part == "system" and has_kind(self.before, "history")
        self.is_in_opening = piece.part in SHARED_PARTS and self.index < self._newest and not is_late
        """It is in the tools or the system text that open the request."""

    @property
    def right_place(self) -> Reason | None:
        """Why the value can do no harm at this place, whatever comes behind it. None if it may."""
        if self.hole.lifetime.cadence == "never":
            return Reason.NEVER_CHANGES
        if self.piece.kind == "history":
            return None
        if self.piece.part in ("assistant", "tool", "history"):
            return Reason.STORED_ONCE
        if not self.is_in_opening and any(map(_is_history, self.before)):
            return Reason.BEHIND_THE_HISTORY
        is_behind_input = any(map(is_input, self.pieces[self._newest : self.index]))
        return Reason.BEHIND_THE_INPUT if is_behind_input and not is_input(self.piece) else None

    @property
    def harmless_because(self) -> Reason:
        """The reason to give when the cache model finds that nothing is lost."""
        if self._is_stored:
            return Reason.STORED_ONCE
        return Reason.NEWEST_MESSAGE if self.index >= self._newest else Reason.NOTHING_BEHIND

    @cached_property
    def _histories(self) -> list[int]:
        return [at for at in range(self.index, len(self.pieces)) if self.pieces[at].kind == "history"]

    @property
    def _is_stored(self) -> bool:
        """Whether the value is in a message that a loop builds once, and then only adds steps behind."""
        grows = [self.pieces[at].grows_here for at in self._histories]
        return self.piece.kind != "history" and not self.is_in_opening and bool(grows) and all(grows)

    @property
    def _is_the_topic(self) -> bool:
        """Whether it is an input that the whole conversation is about, since no newer message repeats it."""
        if not is_input(self.piece) or not self._histories:
            return False
        later = (one.hole for one in self.pieces[self._histories[0] :] if one.hole and is_input(one))
        return self.hole.guessed or all(hole.made != self.hole.made for hole in later)

    @cached_property
    def cadence(self) -> Cadence:
        """How often the text at this place changes."""
        lasts = changes_each_turn(self.hole) and (self._is_stored or self._is_the_topic)
        return "conversation" if lasts else self.hole.lifetime.cadence

    @cached_property
    def is_start_only(self) -> bool:
        """Whether only tools and system text are seen, so that more text and a history likely follow."""
        return self.request.anchor is not Anchor.MESSAGES and all(
            piece.part in SHARED_PARTS and piece.kind != "breakpoint" for piece in self.pieces
        )

    @property
    def _may_open_a_chat(self) -> bool:
        return self.is_start_only and not self.request.is_single_turn

    @property
    def sees_history(self) -> bool:
        return bool(self._histories)

    @property
    def loses_history(self) -> bool:
        """Whether the value changes between turns, and stands ahead of a history that is seen or assumed."""
        has_history = self.sees_history or (self._may_open_a_chat and not is_input(self.piece))
        return has_history and self.cadence in EACH_TURN

    @property
    def may_lose_history(self) -> bool:
        """Like `loses_history`, but also for an unstable order, which differs from worker to worker."""
        is_order = self.hole.rule == "unstable-order" and self.hole.evidence is Evidence.TRACED
        written = text_length(self.pieces) if is_order else 0
        opens_a_chat = self.sees_history or (self._may_open_a_chat and written > _NOTICE)
        return self.loses_history or (is_order and opens_a_chat)

    def shared(self, *, history: bool) -> list[Piece]:
        """The pieces that the next request could repeat if the value were fixed."""
        pieces = self.pieces
        if history and self._histories:
            return pieces[: self._histories[-1] + 1]
        if self._histories:
            return pieces[: max(self._histories[0], self.index + 1)]
        if self.index >= self._newest:
            return pieces
        if is_input(self.piece) and self.hole.guessed and not self.is_in_opening:
            # The later messages may be many questions about this one document.
            return pieces[: self._end_of_message()]
        end = self._newest
        while end < len(pieces) and pieces[end].kind in ("text", "fork"):
            end += 1
        # A question that is written out in the source is no part of what is reused.
        return pieces[: end if end < len(pieces) and pieces[end].kind != "breakpoint" else self._newest]

    def _end_of_message(self) -> int:
        rest = range(self.index, len(self.pieces))
        return next((at for at in rest if self.pieces[at].message != self.piece.message), len(self.pieces))

    @cached_property
    def after(self) -> list[Piece]:
        """The pieces that the value keeps out of the cache."""
        return self.shared(history=self.loses_history)[self.index + 1 :]
