"""What one more cache marker would gain, by the cache model.

A request has two places that deserve a marker: the end of its opening, which all conversations share,
and the end of what its own next turn repeats.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.gain import PUNCTUATION, WORTHWHILE
from prefixlint.checks.lengths import is_likely_long, known_tokens
from prefixlint.checks.placement import certain, changes_each_turn, is_unseen
from prefixlint.cost.cache_model import USUAL_TTL, Block, CacheUse, Prompt, cache_use
from prefixlint.cost.estimate import USUAL_MINIMUM, Pricing
from prefixlint.cost.traffic import history_tokens
from prefixlint.model.caching import Setting
from prefixlint.model.decision import Gain, Grade, Reason
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.report import Cost
from prefixlint.model.request import (
    BUILT_IN_TOOL,
    JSON_PARTS,
    SHARED_PARTS,
    ForkPath,
    Part,
    Piece,
    Request,
    has_kind,
    is_conversation,
    newest_message,
)


class Saving(Struct, frozen=True):
    gain: Gain
    cost: Cost
    start: int
    """What is read now, in the model's own tokens."""


class _Lengths(Struct, frozen=True):
    """What to assume in turning pieces into the model's own tokens."""

    ratio: float
    history: int = 0
    unseen: int = 0
    """For each section that could not be read."""
    is_usual: bool = False
    """Count what is usually sent, and not only what surely is: loops, and an adapter's longest prompt."""


def markers_of(pieces: Iterable[Piece]) -> list[Piece]:
    return [piece for piece in pieces if piece.kind == "breakpoint"]


class Marking:
    """The markers and histories on one path through a request. A place is an index into `pieces`."""

    def __init__(self, request: Request, pricing: Pricing, through: ForkPath = ()) -> None:
        self.request, self.pricing = request, pricing
        # The fullest path has the markers and the history, where those are optional.
        is_fullest = any(piece.kind in ("breakpoint", "history") for piece in request.pieces)
        self.taken = request.longest_path(through) if is_fullest else request.typical_path(through)
        taken = set(map(id, self.taken))
        # A marker on another path counts too, since its condition is mostly a switch for caching.
        self.pieces = [piece for piece in request.pieces if id(piece) in taken or piece.kind == "breakpoint"]
        self.markers = [at for at, piece in enumerate(self.pieces) if piece.kind == "breakpoint"]
        self.histories = [at for at, piece in enumerate(self.pieces) if piece.kind == "history"]
        self.needs_markers = pricing.rules.hits_only_at_markers(has_markers=bool(self.markers))

    @cached_property
    def opening(self) -> int:
        """The index at which the text that all conversations share ends."""
        for at, piece in enumerate(self.pieces):
            if piece.part == "history" or piece.kind == "history":
                return at
            if piece.hole and piece.hole.lifetime.ends_prefix and piece.hole.lifetime.cadence != "process":
                return at
            # What was left behind a marker, and cannot be read, was probably left there because it changes.
            is_left_out = at > min(self.markers, default=at)
            if (piece.kind == "unknown" and piece.part not in SHARED_PARTS) or (
                piece.kind in ("unknown", "fork") and is_left_out
            ):
                return at
        newest = newest_message(self.pieces)
        # Where the messages are all written out, what a call is made to process must be in the system text.
        unread = [
            at for at, piece in enumerate(self.pieces) if piece.kind == "unknown" and piece.part == "system"
        ]
        is_written_out = newest < len(self.pieces) and all(
            piece.kind != "fixed" for piece in self.pieces[newest:]
        )
        is_marked_often = bool(self.markers) and self.request.reuse is Reuse.REPEATED
        return unread[-1] if unread and is_written_out and is_marked_often else newest

    @property
    def first_change(self) -> Piece | None:
        """The first piece behind the opening."""
        return next(iter(self.pieces[self.opening :]), None)

    @property
    def opening_ends_in_a_block(self) -> bool:
        """Whether enough fixed text shares its block with what changes for a split to be worth it."""
        first = self.first_change
        own = [piece for piece in self.pieces[: self.opening] if first and piece.block == first.block]
        return known_tokens(own) >= WORTHWHILE

    @property
    def is_conversation(self) -> bool:
        return is_conversation(self.pieces)

    @property
    def is_handed_a_conversation(self) -> bool:
        """Whether it is an adapter's call, and one of its prompts is a chat that is long enough to cache."""
        handed = (one for one in self.request.handed if one.opens_a_conversation)
        return any(self.pricing.own_tokens(one.tokens) >= self.pricing.minimum for one in handed)

    @cached_property
    def stored(self) -> int:
        """The index at which the pieces that the next turn sends again end."""
        return next((at for at, piece in enumerate(self.pieces) if piece.never_stored), len(self.pieces))

    @cached_property
    def obstacles(self) -> list[Piece]:
        """The values that make the next turn differ ahead of the end of the history."""
        ahead = self.pieces[: max(self.histories, default=-1) + 1]
        last_turns = max((at for at in self.histories if self.pieces[at].is_earlier_turns), default=-1)
        return [
            piece
            for at, piece in enumerate(ahead)
            if piece.hole
            and changes_each_turn(piece.hole)
            # A message that a loop builds once is repeated by each of its steps.
            and (piece.part in SHARED_PARTS or piece.kind == "history" or at < last_turns)
        ]

    @property
    def repeats_history(self) -> bool:
        """Whether the next turn may read the history from the cache: no window or traced value stops it."""
        blocking = (
            piece for piece in self.obstacles if piece.hole and piece.hole.evidence is Evidence.TRACED
        )
        has_window = has_kind(self.obstacles, "history")
        return bool(self.histories) and not has_window and not any(blocking)

    def saving(self, place: int, setting: Setting | None = None) -> Saving | None:
        """What a marker at `place` saves if requests are the same up to there. None if it is too little.

        With a `setting`, it is the saving of keeping that setting the same, with the markers as they are.
        """
        pricing, ratio = self.pricing, self.pricing.rules.ratio
        long = max(pricing.minimum, USUAL_MINIMUM)
        minimum = pricing.minimum if pricing.rules.known and not pricing.origin else long
        has_history = any(at < place for at in self.histories)
        history = max(history_tokens(pricing.traffic), long)

        def freed(lengths: _Lengths, minimum: int | None) -> int:
            now, mended = self._uses(place, setting, lengths, minimum)
            return mended.read - now.read

        is_seen = freed(_Lengths(ratio.low, history), minimum) >= WORTHWHILE
        if not is_seen and freed(_Lengths(ratio.low, history, long), minimum) < WORTHWHILE:
            return None
        if setting and has_history:
            # A history that no marker covers is not cached, so no setting can lose it.
            has_history = freed(_Lengths(ratio.typical, history), None) > freed(_Lengths(ratio.typical), None)
        sure, usual = _Lengths(ratio.typical, history), _Lengths(ratio.typical, history, is_usual=True)
        now, mended = self._uses(place, setting, usual, minimum if is_seen else None)
        if now.read == pricing.rules.maximum:
            return None
        tokens = max(mended.read - now.read - history * has_history, 0)
        least = max(freed(sure, minimum if is_seen else None) - history * has_history, 0)
        least = 0 if any(piece.path for piece in self.pieces[:place]) else min(least, tokens)
        is_partly_seen = any(map(is_unseen, self.pieces[:place]))
        most = None if is_partly_seen else tokens
        gain = Gain(Grade.LIKELY, tokens, least, most, history=has_history, rests_on_unseen=not is_seen)
        cost = pricing.cost(
            "conversation" if self.is_conversation and not (has_history or setting) else "request",
            tokens,
            history=has_history,
            is_written=now.written > 0 and now.read + now.written >= mended.read,
            at_least=is_partly_seen and least == tokens,
            assumptions=list(self._about_handed(place)),
            start=now.read,
            behind=self.pieces[place - 1 :],
        )
        if pricing.raises_the_bill(cost):
            gain = replace(gain, grade=Grade.SLIGHT, reason=Reason.TOO_FAR_APART)
        return Saving(gain, cost, now.read)

    @cached_property
    def _handed(self) -> dict[int, int]:
        """The tokens that an adapter's longest prompt adds, by the index of the piece that they go into."""
        if not self.request.handed:
            return {}
        longest = self.request.handed[-1]

        def unread(*parts: Part) -> list[int]:
            return [at for at, piece in enumerate(self.pieces) if piece.part in parts and is_unseen(piece)]

        seen = known_tokens([piece for piece in self.pieces if piece.part in JSON_PARTS])
        tools = dict.fromkeys(unread("tools")[:1], max(longest.tools - seen, 0))
        return tools | dict.fromkeys((unread("system") or unread("history", "user"))[:1], longest.text)

    def _about_handed(self, place: int) -> Iterator[str]:
        if any(at < place and tokens for at, tokens in self._handed.items()):
            least, most = self.request.handed[0].tokens, self.request.handed[-1].tokens
            several = f"the longest of its prompts, which have {least:,} to"
            yield f"the call sends {'a prompt of' if least == most else several} {wording.tokens(most)}"

    def _uses(
        self, place: int, setting: Setting | None, lengths: _Lengths, minimum: int | None
    ) -> tuple[CacheUse, CacheUse]:
        """The next request's use of the cache now, and with the marker added or the setting kept."""
        rules = replace(self.pricing.rules, minimum=minimum)
        same, other = (
            list(self._blocks(0, place, lengths)),
            list(self._blocks(place, len(self.pieces), lengths)),
        )
        if not same:
            return CacheUse(), CacheUse()
        # What differs has some length, even where none of it is seen.
        other = [replace(block, identity=None, tokens=block.tokens + 1) for block in other]
        marked = [*same[:-1], replace(same[-1], marker=USUAL_TTL)]

        def use(start: list[Block], changed: Setting | None) -> CacheUse:
            first = Prompt((*start, *other))
            second = Prompt(
                (*start, *(other or [Block(None, 1, "user")])), {changed: "other"} if changed else {}
            )
            return cache_use(first, second, rules)

        if setting is None:
            return use(same, None), use(marked, None)
        start = marked if self.request.may_be_marked else same
        return use(start, setting), use(start, None)

    def _blocks(self, start: int, end: int, lengths: _Lengths) -> Iterator[Block]:
        """One block for each stretch at whose end a hit could end."""
        pieces, first = self.pieces, start
        for at in range(start, end):
            piece, following = pieces[at], next(iter(pieces[at + 1 : at + 2]), None)
            ends_message = following is None or following.message != piece.message
            if following and following.kind == "breakpoint" and at + 1 < end:
                continue
            if ends_message or piece.kind == "breakpoint" or at + 1 == end:
                tokens = round(self._tokens(first, at + 1, is_usual=lengths.is_usual) * lengths.ratio)
                tokens += sum(self._is_section(index) for index in range(first, at + 1)) * lengths.unseen
                tokens += lengths.history * any(first <= index <= at for index in self.histories[-1:])
                marker = USUAL_TTL if piece.kind == "breakpoint" else None
                yield Block(first, tokens, pieces[first].part, "message" if ends_message else "block", marker)
                first = at + 1

    def _tokens(self, start: int, end: int, *, is_usual: bool) -> int:
        if not is_usual:
            return known_tokens(certain(self.pieces[start:end]))
        handed = (tokens for at, tokens in self._handed.items() if start <= at < end)
        return known_tokens(self.pieces[start:end]) + sum(handed)

    def _is_section(self, index: int) -> bool:
        """Whether it is a whole system text or tool list that does not change, and could not be read."""
        piece = self.pieces[index]
        if piece.kind != "fixed" or piece.text == BUILT_IN_TOOL or not is_likely_long(self.pieces, index):
            return False
        own = [other for other in self.pieces if other.message == piece.message]
        return piece.part == "tools" or (piece.part == "system" and known_tokens(own) < PUNCTUATION)
