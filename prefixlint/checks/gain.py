"""What a fix for one changing value gains: the cache model is run with the value, and then without it.

Each value is judged as if the prompt's other faults were mended too, and those are named as obstacles.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.lengths import known_tokens, likely_sections
from prefixlint.checks.placement import Placement, is_unseen
from prefixlint.checks.request_pairs import RequestPair, pair_of
from prefixlint.cost.estimate import USUAL_MINIMUM, Pricing
from prefixlint.cost.traffic import USUAL_HISTORY_TOKENS
from prefixlint.model.caching import CacheRules
from prefixlint.model.decision import Gain, Grade, Reason
from prefixlint.model.evidence import Evidence
from prefixlint.model.lifetime import EACH_TURN
from prefixlint.model.report import Cost, PrefixGain
from prefixlint.model.request import (
    JSON_PARTS,
    SHARED_PARTS,
    Anchor,
    ForkPath,
    Hole,
    Piece,
    Request,
    is_input,
)

WORTHWHILE = 500
"""Tokens. A fix that frees fewer is a note."""

PUNCTUATION = 4
"""Tokens. Less than this behind a value is a full stop or a closing tag, and no loss at all."""

CLOSING_REMARK = 256
"""Tokens. Less than this behind a value in a message is a reminder that belongs at the end."""

MESSAGE_TOKENS = 200
"""The likely length of a message in a window on the history."""


class Impact(Struct, frozen=True):
    """The gain and cost of one value. Token counts are in o200k_base unless they say otherwise."""

    place: Placement
    gain: Gain
    cost: Cost
    prefix: PrefixGain
    start: int
    """What is read now, in the model's own tokens."""
    behind: int
    """The tokens of fixed text that the value keeps out of the cache."""


def weigh(request: Request, piece: Piece, hole: Hole, pricing: Pricing) -> Impact | Reason:
    """The gain on the typical path through a piece, or the reason why the value is in a right place."""
    through = _with_history(request, piece)
    place = Placement(request, request.typical_path(through), piece, hole)
    if reason := place.right_place:
        return reason
    usual = _Estimate(place, pricing)
    longest = usual.on(request.longest_path(through))
    # Text that only a setting or a caller adds is there to be used, though no gain is certain from it.
    only_optional = not usual.is_worthwhile and longest.is_worthwhile and not longest.place.right_place
    usual = longest if only_optional else usual
    if usual.frees_nothing:
        return Reason.PAST_THE_MARKER if usual.is_past_the_marker else place.harmless_because
    paths = usual, usual.on(request.shortest_path(through)), longest
    gain = usual.graded()
    gain = replace(
        gain,
        grade=max(gain.grade, Grade.LIKELY) if only_optional else gain.grade,
        tokens=usual.freed,
        least=min(each.freed for each in paths),
        most=None if any(each.has_unseen_text for each in paths) else max(each.freed for each in paths),
        history=usual.place.loses_history,
    )
    ends = [each.fixed for each in paths]
    prefix = PrefixGain(
        usual.fixed - usual.behind, usual.fixed, pricing.rules.minimum, (min(ends), max(ends))
    )
    return Impact(usual.place, gain, usual.cost(gain), prefix, usual.read_now, usual.behind)


def _with_history(request: Request, piece: Piece) -> ForkPath:
    """The arms that lead to a piece and to a history beside it, which may be absent by default."""
    histories = (other for other in request.pieces if other.kind == "history" and other.meets(piece))
    return next((tuple(dict(piece.path + other.path).items()) for other in histories), piece.path)


def lacks_cache(request: Request, pricing: Pricing) -> bool:
    """Whether the model or the request rules out any saving. A model that is only guessed does not."""
    rules = pricing.rules
    is_plain = not pricing.is_guessed and not (rules.caches and rules.discounted)
    return is_plain or not request.api.writes_cache or (rules.needs_marker and not request.api.takes_markers)


def _hit_anywhere(rules: CacheRules) -> CacheRules:
    """A copy of the rules in which a hit can end at any token, as if markers were ideally placed."""
    return replace(
        rules, boundary="interval", interval=1, needs_marker=False, honours_markers=False, caches=True
    )


def _freed(pair: RequestPair, rules: CacheRules) -> int:
    """How many more tokens the second request reads from the cache once the value is mended."""
    mended = pair if rules.boundary == "interval" else pair.with_marker_at_end()
    return max(mended.use(rules, mended=True).read - pair.use(rules, mended=False).read, 0)


def _count(indices: Sequence[int], start: int, end: int) -> int:
    """How many of the sorted indices lie from `start` up to `end`."""
    return bisect_left(indices, end) - bisect_left(indices, start)


class _Estimate:
    """The cache model's figures for one value on one path: for the text that is seen, and that is likely."""

    def __init__(self, place: Placement, pricing: Pricing) -> None:
        self.place, self._pricing, self._request = place, pricing, place.request
        rules = pricing.rules
        markers = [at for at, piece in enumerate(place.pieces) if piece.kind == "breakpoint"]
        self._markers = markers if rules.honours_markers else []
        self._needs_marker = rules.hits_only_at_markers(has_markers=bool(self._markers))
        self._shared = place.shared(history=place.loses_history)
        self.is_past_the_marker = self._needs_marker and place.index > max(self._markers, default=place.index)
        self._is_unmarked = self._needs_marker and (not self._markers or self.is_past_the_marker)
        self._rules = _hit_anywhere(rules) if self._is_unmarked or not rules.caches else rules
        self._lengths: dict[tuple[int, int], int] = {}

    def on(self, pieces: list[Piece]) -> "_Estimate":
        """The same value on another path through the request."""
        place = self.place
        if pieces == place.pieces:
            return self
        return _Estimate(Placement(place.request, pieces, place.piece, place.hole), self._pricing)

    def _tokens(self, start: int, end: int) -> int:
        """The tokens of the pieces from one index to another."""
        if (start, end) not in self._lengths:
            self._lengths[start, end] = known_tokens(self.place.pieces[start:end])
        return self._lengths[start, end]

    @cached_property
    def behind(self) -> int:
        return self._tokens(self.place.index + 1, len(self._shared))

    @cached_property
    def fixed(self) -> int:
        """The tokens of fixed text on both sides of the value."""
        return self._tokens(0, self.place.index) + self.behind

    @cached_property
    def _is_excerpt(self) -> bool:
        """Whether only a part of the tools or system text is seen, so that more may be sent around it."""
        return self._request.anchor <= Anchor.PART and self.place.piece.part in SHARED_PARTS

    @property
    def _is_in_a_section(self) -> bool:
        """Whether a traced value stands in one section of a system prompt, so that more follows."""
        is_traced = self.place.hole.evidence is Evidence.TRACED and not is_input(self.place.piece)
        request = self._request
        is_inserted = request.is_fragment and request.is_single_turn and self.place.cadence in EACH_TURN
        # What is put around a text is not seen where its way to a call is not.
        is_a_part = request.anchor <= Anchor.NAME or request.link is Evidence.NAME
        return is_a_part and is_traced and (self.behind >= PUNCTUATION or is_inserted)

    @cached_property
    def has_unseen_text(self) -> bool:
        unseen = (piece for piece in self._shared if is_unseen(piece) and piece.kind != "history")
        return self._is_excerpt or any(piece.part != "user" or piece.kind != "unknown" for piece in unseen)

    @property
    def is_partly_seen(self) -> bool:
        return self.has_unseen_text or self.place.may_lose_history

    @cached_property
    def _is_under_minimum(self) -> bool:
        return self._pricing.is_surely_short(self.fixed)

    @property
    def _seems_under_minimum(self) -> bool:
        """Whether the fixed text is too short by the model's usual count. `_is_under_minimum` is by any."""
        return self._pricing.own_tokens(self.fixed) < self._pricing.minimum

    @property
    def _is_too_short(self) -> bool:
        return self._is_under_minimum and not self.is_partly_seen

    def _pair(self, pieces: Sequence[Piece], *, history: int, unseen: int = 0) -> RequestPair:
        """The two requests for the cache model, made from the start of the path.

        `history` and `unseen` are the tokens to assume for earlier turns and for each unread section.
        """
        place, own = self.place, self._pricing.own_tokens
        written = len(pieces)
        if unseen and place.is_start_only and (pieces[-1].part in JSON_PARTS or self._is_in_a_section):
            pieces = [*pieces, Piece("unknown", "system", -1, -1, "", place.piece.site)]
        if history and not place.sees_history:
            pieces = [*pieces, Piece("history", "history", -2, -2, "", place.piece.site)]
        histories = [at for at, piece in enumerate(pieces) if piece.kind == "history"]
        turns = max(bisect_left(histories, written), 1)
        sections = likely_sections(pieces) if unseen else []

        def size(start: int, end: int) -> int:
            assumed = _count(sections, start, end) * unseen + _count(histories, start, end) * history // turns
            return own(self._tokens(start, min(end, written))) + assumed

        rest = place.pieces[len(pieces) :]
        ends_message = not rest or rest[0].message != pieces[-1].message
        pair = pair_of(pieces, place.index, size, ends_message=ends_message)
        # A marker further on, or one that unread code adds, is taken to be where it does most good.
        is_marked_later = max(self._markers, default=-1) >= len(pieces) or self._request.may_be_marked
        return pair.with_marker_at_end() if is_marked_later and self._needs_marker else pair

    @cached_property
    def _seen(self) -> tuple[RequestPair, CacheRules]:
        """The requests with only the text that is seen, and rules that let the rest make up the minimum."""
        rules = self._rules
        if self.is_partly_seen:
            is_waived = (
                self._seems_under_minimum or self._is_excerpt or any(map(is_unseen, self.place.before))
            )
            rules = replace(rules, interval=1, minimum=None if is_waived else rules.minimum)
        elif not self._is_under_minimum:
            # The model's own count is an estimate, so a text that may reach the minimum is taken to.
            rules = replace(rules, minimum=rules.minimum and min(rules.minimum, self._fewest_own_tokens))
        else:
            rules = replace(rules, minimum=self._pricing.minimum)
        # One token stands for a history, whose length is priced apart.
        return self._pair(self._shared, history=int(self.place.loses_history)), rules

    @property
    def _fewest_own_tokens(self) -> int:
        return int(self.fixed * self._pricing.rules.ratio.low)

    @cached_property
    def freed(self) -> int:
        """The fixed text that a fix lets the next request read, in the model's own tokens."""
        pair, rules = self._seen
        has_stand_in = any(block.part == "history" and block.tokens for block in pair.blocks)
        freed = _freed(pair, rules) - has_stand_in
        return freed if freed > 1 else 0

    @property
    def read_now(self) -> int:
        pair, rules = self._seen
        return pair.use(rules, mended=False).read

    def _all_freed(self, *, with_unseen: bool) -> int:
        """The tokens that a fix frees, with the history, and with unread sections if `with_unseen`."""
        place, pricing = self.place, self._pricing
        has_history = place.may_lose_history and (with_unseen or place.sees_history)
        long = max(pricing.minimum, USUAL_MINIMUM)
        history = place.hole.window * MESSAGE_TOKENS or max(USUAL_HISTORY_TOKENS, long)
        pieces = place.shared(history=has_history)
        pair = self._pair(pieces, history=history * has_history, unseen=long * with_unseen)
        # Losing the text ahead of the value too depends on the provider, so that must be known.
        is_block_known = bool(self._markers) or not pricing.is_guessed
        rules = self._rules if is_block_known and not is_input(place.piece) else _hit_anywhere(self._rules)
        minimum = pricing.minimum if self._is_under_minimum else min(pricing.minimum, self._fewest_own_tokens)
        return _freed(pair, replace(rules, minimum=None if self._is_excerpt else minimum))

    @cached_property
    def _likely_freed(self) -> int:
        return self._all_freed(with_unseen=True)

    @property
    def is_worthwhile(self) -> bool:
        return self._likely_freed >= WORTHWHILE

    @property
    def frees_nothing(self) -> bool:
        """Whether the gain is too small even for a note."""
        if self.is_worthwhile:
            return self.is_past_the_marker and not self.place.may_lose_history and self.behind < WORTHWHILE
        if self.place.piece.kind == "history":
            return False
        if self.is_past_the_marker or not self.place.is_in_opening or is_input(self.place.piece):
            return self.behind < CLOSING_REMARK
        has_text_behind = self.behind >= PUNCTUATION or any(map(is_unseen, self.place.after))
        opens_a_chat = self.place.is_start_only or self.place.sees_history
        if self.place.cadence in ("day", "hour") and opens_a_chat:
            return False
        is_slow = self.place.cadence not in EACH_TURN
        return not has_text_behind and (is_slow or not self._is_too_short) and self.freed < WORTHWHILE

    def graded(self) -> Gain:
        """A gain with its grade and reason, and no counts yet."""
        if reason := self._reason_for_little():
            return Gain(Grade.SLIGHT, reason=reason)
        place = self.place
        is_seen = self._all_freed(with_unseen=False) >= WORTHWHILE
        only_the_block = self.behind < WORTHWHILE and not place.loses_history
        is_certain = (
            is_seen
            and place.cadence in EACH_TURN
            and place.piece.kind != "history"
            and not place.is_start_only
            and not (only_the_block and "boundary" in self._pricing.rules.unconfirmed)
        )
        return Gain(Grade.CERTAIN if is_certain else Grade.LIKELY, rests_on_unseen=not is_seen)

    def _reason_for_little(self) -> Reason | None:
        """Why the gain is slight. None if it is worth a warning."""
        place = self.place
        if place.cadence in ("day", "hour"):
            return Reason.SLOW
        if lacks_cache(self._request, self._pricing):
            return Reason.NO_CACHE
        if self.is_past_the_marker and place.piece.kind != "history":
            return Reason.PAST_THE_MARKER
        if self.is_worthwhile:
            return None
        is_instruction = place.is_in_opening and self.behind >= PUNCTUATION
        return Reason.TOO_SHORT if self._is_too_short and is_instruction else Reason.SMALL_GAIN

    def cost(self, gain: Gain) -> Cost:
        place, pricing = self.place, self._pricing
        if gain.reason is Reason.NO_CACHE:
            return pricing.free(Reason.NO_CACHE.value)
        if self._is_too_short:
            length = wording.tokens(pricing.own_tokens(self.fixed))
            return pricing.free(
                f"the stable text has {length}, and {pricing.rules.model} caches from {pricing.minimum:,}"
            )
        others = self._other_values()
        # A value that only some paths send may cost nothing.
        is_doubtful = self._seems_under_minimum or others or place.piece.path
        cost = pricing.cost(
            place.cadence,
            gain.tokens,
            history=gain.history,
            is_written=not self._lacks_marker,
            at_least=gain.tokens == gain.least != gain.most and not is_doubtful,
            assumptions=list(self._assumptions()),
            obstacles=list(self._obstacles()),
            prompt_tokens=pricing.own_tokens(self.fixed),
            start=self.read_now,
            behind=place.pieces[place.index :],
        )
        return replace(cost, other_values=others)

    @property
    def _lacks_marker(self) -> bool:
        """Whether the model needs a marker behind the value, and no code can be adding one."""
        is_open = self._request.may_be_marked and not self._request.calls_lack_markers
        return self._is_unmarked and not is_open

    def _assumptions(self) -> Iterator[str]:
        if self.is_partly_seen and self._seems_under_minimum:
            yield wording.PARTLY_SEEN
        if self._needs_marker and not self._markers and not self._lacks_marker:
            yield "code that was not read is assumed to mark the prompt for caching"
        if self.place.loses_history and not self.place.sees_history:
            yield "only the start of the request is seen, and a history is assumed to follow"

    def _obstacles(self) -> Iterator[str]:
        """Phrases for what else must change before a fix saves anything."""
        place, pricing = self.place, self._pricing
        model = pricing.rules.model
        if self._lacks_marker:
            yield f"{model} caches only up to a breakpoint, and none comes behind this"
        elif self._needs_marker and place.loses_history and not self._request.may_be_marked:
            last = max(at for at, piece in enumerate(place.pieces) if piece.kind in ("history", "breakpoint"))
            if place.pieces[last].kind == "history":
                yield f"the history has no cache breakpoint, which {model} needs"
        if (
            self._seems_under_minimum
            and pricing.rules.minimum
            and self.fixed
            and place.piece.kind != "history"
        ):
            seen = wording.tokens(pricing.own_tokens(self.fixed))
            yield f"about {seen} of fixed text are seen, under {model}'s minimum of {pricing.minimum:,}"

    def _other_values(self) -> tuple[str, ...]:
        """The names of the other changing values in the same prefix."""
        holes = (piece.hole for piece in self._shared if piece.hole and not is_input(piece))
        others = (hole for hole in holes if hole.made != self.place.hole.made and hole.lifetime.ends_prefix)
        return tuple(dict.fromkeys(hole.what for hole in others))
