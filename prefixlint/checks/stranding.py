"""What lies behind a changing value, and how much of it a provider would otherwise read from its cache."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import takewhile

from prefixlint.cost.estimate import Pricing, tokens_in
from prefixlint.model.lifetime import EACH_TURN
from prefixlint.model.reading import newest_message, reading
from prefixlint.model.request import INPUT_RULE, SHARED_PARTS, Anchor, Hole, Piece, Request

SHORT_TEXT = 4
"""Tokens. Less than this behind a value is punctuation, or a closing tag."""

TRIVIAL_LOSS = 128
"""Tokens. Behind a prefix that is cached already, less than one step of the cache is not worth a warning."""

LONG_TEXT = 256
"""Tokens. Less than this behind a value in a user message is a closing remark, not instructions."""

NEARLY_CACHED = 800
"""Tokens. With this much known, the slots and tools that are not seen mostly reach the usual minimum."""


def changes_each_turn(hole: Hole) -> bool:
    return hole.lifetime.cadence in EACH_TURN


def is_input(piece: Piece) -> bool:
    return piece.hole is not None and piece.hole.rule == INPUT_RULE


def is_unseen(piece: Piece) -> bool:
    return piece.kind in ("unknown", "fixed", "history") or piece.repeated


def certain(pieces: Sequence[Piece]) -> list[Piece]:
    return [piece for piece in pieces if not piece.repeated]


class Stranding:
    """Token counts are in o200k_base unless they say otherwise."""

    def __init__(self, request: Request, piece: Piece, pricing: Pricing, *, longest: bool = True) -> None:
        self.request, self.piece, self.pricing = request, piece, pricing
        self.pieces = reading(request, piece.path, longest=longest)
        self.index = next(index for index, other in enumerate(self.pieces) if other is piece)
        self.before = self.pieces[: self.index]
        self.is_newest = self.index >= newest_message(self.pieces)
        self.follows_history = any(other.part == "history" for other in self.before)
        self.marks = [index for index, other in enumerate(self.pieces) if other.kind == "breakpoint"]

    @cached_property
    def end(self) -> int:
        """Where what could be cached ends, once this value and the other reported ones are out of the way."""
        pieces = self.pieces
        if self.marks and self.pricing.rules.honours_markers:
            return self.marks[-1]
        if self.is_newest or self.piece.part not in SHARED_PARTS:
            rest = (i for i in range(self.index, len(pieces)) if pieces[i].message != self.piece.message)
            own_end = next(rest, len(pieces))
            return own_end if self.is_newest else max(own_end, newest_message(pieces))
        end = newest_message(pieces)
        if self.pricing.rules.boundary == "interval":
            while end < len(pieces) and pieces[end].kind == "text" and not self._has_history(end):
                end += 1
            # A question that is written out in the source is no part of what is reused.
            return end if end < len(pieces) else newest_message(pieces)
        return end

    def _has_history(self, end: int) -> bool:
        return any(other.kind == "history" for other in self.pieces[self.index : end])

    @property
    def after(self) -> list[Piece]:
        return self.pieces[self.index + 1 : self.end]

    @property
    def is_past_the_cache(self) -> bool:
        """It comes after the last breakpoint."""
        return self.end <= self.index

    @property
    def assumes_history(self) -> bool:
        """Only the start of the request is seen."""
        is_start = all(other.part in SHARED_PARTS for other in self.pieces)
        return is_start and not self.marks and (self.request.anchor is not Anchor.MESSAGES)

    @property
    def loses_history(self) -> bool:
        return self._has_history(self.end) or self.assumes_history

    @property
    def loses_earlier_turns(self) -> bool:
        return self.assumes_history or any(other.is_earlier_turns for other in self.after)

    @cached_property
    def stranded(self) -> int:
        return tokens_in(certain(self.after))

    def stranded_until(self, ends: Callable[[Piece], bool]) -> int:
        return tokens_in(certain(list(takewhile(lambda other: not ends(other), self.after))))

    @cached_property
    def stable_now(self) -> int:
        return tokens_in(certain(self.before))

    @property
    def stable_after_fix(self) -> int:
        return self.stable_now + self.stranded

    @property
    def is_partly_seen(self) -> bool:
        is_open = self.request.anchor <= Anchor.PART and self.piece.part in SHARED_PARTS
        return is_open or any(
            (is_unseen(other) and other.part != "user") or other.kind == "fixed"
            for other in self.pieces[: self.end]
        )

    @property
    def is_too_short(self) -> bool:
        return not self.is_partly_seen and self.pricing.is_surely_short(self.stable_after_fix)

    @property
    def is_one_short_call(self) -> bool:
        """A call with no history, which only the text that is not seen could make long enough to cache."""
        is_one_call = self.request.anchor is Anchor.CALL and not self.loses_history
        return is_one_call and self.pricing.is_surely_short(self.stable_after_fix)

    @cached_property
    def read_now(self) -> int:
        """In the model's own tokens."""
        pricing, before = self.pricing, self.before
        if pricing.rules.boundary != "interval":
            ends = [index for index in self.marks if index < self.index]
            if pricing.rules.boundary == "message" or not self.marks:
                parts = (other.part for other in self.pieces[: self.index + 1])
                opening = next((i for i, part in enumerate(parts) if part not in SHARED_PARTS), 0)
                ends.append(opening)
            before = self.pieces[: max(ends, default=0)]
        tokens = tokens_in(certain(before))
        return pricing.own_tokens(tokens) if any(map(is_unseen, before)) else pricing.readable(tokens)

    @property
    def lost(self) -> int:
        """In the model's own tokens."""
        pricing, total = self.pricing, self.stable_after_fix
        readable = pricing.own_tokens(total) if self.is_partly_seen else pricing.readable(total)
        return max(readable - self.read_now, 0)

    @property
    def lacks_marker(self) -> bool:
        return self.pricing.rules.needs_marker and not self.marks and not self.request.may_be_marked
