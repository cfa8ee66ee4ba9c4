"""The rule that compares a request with its earlier revision, and finds what has shortened its prefix.

It asks for no evidence that a value changes, only that it is not known to be fixed. Such a piece is *open*.
An open piece is old if the earlier request had it, under any name, in much the same place.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.facts import facts_of
from prefixlint.checks.gain import WORTHWHILE, Impact, lacks_cache, weigh
from prefixlint.checks.lengths import known_tokens
from prefixlint.checks.placement import changes_each_turn
from prefixlint.checks.stable_prefix import stable_start
from prefixlint.checks.trail import marks_for
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Gain, Grade, Reason
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.lifetime import Lifetime, Period
from prefixlint.model.report import PrefixGain
from prefixlint.model.request import (
    PART_NAMES,
    SHARED_PARTS,
    Anchor,
    Hole,
    Piece,
    Request,
    has_kind,
)
from prefixlint.model.site import Site

RULE = "prefix-shortened"

_FAR = 4 * WORTHWHILE
"""Characters of fixed text that a piece must pass to count as moved."""
_ASSUMED = "it differs in every request"


class Version(NamedTuple):
    """A request, and the source of its revision."""

    request: Request
    code_at: Callable[[Site], str]


class _Open(NamedTuple):
    """A piece that is not known to be fixed, with the characters of fixed text on each side of it."""

    piece: Piece
    number: int
    name: Hashable
    ahead: int
    behind: int
    """A history counts as a long text."""

    def stands_like(self, old: "_Open") -> bool:
        """Whether it has not moved past a long text since `old`. An edit on one side of it is no move."""
        return self.ahead > old.ahead - _FAR or self.behind < old.behind + _FAR


def check_shortening(
    old: Version, new: Version, pricing: Pricing, is_edited: Callable[[Site], bool]
) -> Iterator[Verdict]:
    """A verdict for each piece that would shorten the prefix by itself, in the order of the request."""
    request = new.request
    if request.reuse is Reuse.NEVER or lacks_cache(request, pricing):
        return
    kept, added = _old_and_new(_open_pieces(old), _open_pieces(new))
    # Where the budget ran out, an edit anywhere can change how much is seen.
    is_rough = request.is_cut_short or old.request.is_cut_short
    parts = {piece.part for piece in old.request.pieces}
    for each in added:
        piece = each.piece
        trail = (piece.site, *piece.via, *((piece.hole.made, *piece.hole.via) if piece.hole else ()))
        is_newly_seen = is_rough or (piece.part not in parts and old.request.anchor < Anchor.CALL)
        if is_newly_seen and not any(map(is_edited, trail)):
            continue
        if _chooses_no_shared_text(request, piece):
            continue
        earlier = [
            one.piece for one in kept if one.number < each.number and {*one.piece.path} <= {*piece.path}
        ]
        if verdict := _judge(old.request, request, piece, earlier, pricing):
            yield verdict


def _is_open(piece: Piece) -> bool:
    if piece.kind == "hole":
        return piece.hole is not None and piece.hole.lifetime.ends_prefix
    return piece.kind in ("unknown", "fork")


def _open_pieces(version: Version) -> list[_Open]:
    pieces = version.request.pieces
    lengths = [
        len(one.text) if one.kind == "text" else 2 * _FAR * (one.kind == "history") + one.likely_length
        for one in pieces
    ]
    found: list[_Open] = []
    ahead, total = 0, sum(lengths)
    for piece, length in zip(pieces, lengths, strict=True):
        if _is_open(piece):
            name = (piece.kind, "" if piece.kind == "fork" else piece.text, version.code_at(piece.site))
            found.append(_Open(piece, len(found), name, ahead, total - ahead - length))
        ahead += length
    return found


def _old_and_new(before: list[_Open], now: list[_Open]) -> tuple[list[_Open], list[_Open]]:
    """The open pieces of `now`, divided into those that `before` had and those that are new.

    A piece can be repeated on several paths, so one that is renamed accounts for all with the new name.
    """
    earlier: dict[Hashable, list[_Open]] = defaultdict(list)
    for each in before:
        earlier[each.name].append(each)
    names = {each.name for each in now}
    vanished = [name for name in earlier if name not in names]
    kept: list[_Open] = []
    added: list[_Open] = []
    for each in now:
        if each.name not in earlier:
            former = next((name for name in vanished if _may_be_renamed(earlier[name][0], each)), None)
            if former is not None:
                vanished.remove(former)
                earlier[each.name] = earlier[former]
        (kept if any(map(each.stands_like, earlier.get(each.name, ()))) else added).append(each)
    return kept, added


def _may_be_renamed(old: _Open, new: _Open) -> bool:
    """Whether `new` may be `old` under another name. Not if only `new` is traced to a source."""
    is_newly_traced = new.piece.hole is not None and not new.piece.hole.guessed and old.piece.hole is None
    return new.stands_like(old) and not is_newly_traced


def _chooses_no_shared_text(request: Request, piece: Piece) -> bool:
    """Whether it is a condition whose arms all open the request alike, and differ only further on."""
    if (fork := piece.fork) is None or piece.part not in SHARED_PARTS:
        return False
    openings: list[list[str]] = [[] for _ in range(request.forks[fork])]
    for other in request.pieces:
        if other.part in SHARED_PARTS and (arm := dict(other.path).get(fork)) is not None:
            openings[arm].append(other.text)
    return len({"".join(each) for each in openings}) == 1


def _judge(
    old: Request, request: Request, piece: Piece, earlier: list[Piece], pricing: Pricing
) -> Verdict | None:
    """The verdict if a new open piece shortens the stable prefix.

    `earlier` are the open pieces that were ahead of it already, on every path to it.
    """
    hole = piece.hole or Hole(RULE, _name_of(piece), Lifetime(Period.REQUEST), piece.site, "medium")
    if any(
        one.hole and one.hole.evidence is Evidence.TRACED and changes_each_turn(one.hole) for one in earlier
    ):
        return None
    ahead = stable_start(list(takewhile(lambda one: one is not piece, request.typical_path(piece.path))))
    before, after = known_tokens(stable_start(old.typical_path())), known_tokens(ahead)
    falls = before - after >= WORTHWHILE and not pricing.is_surely_short(before)
    falls = falls and not any(one.kind != "fork" for one in earlier)
    impact = weigh(request, piece, hole, pricing)
    if isinstance(impact, Impact) and _matters(impact):
        if not (falls or _was_cacheable(old, impact, earlier, pricing)):
            return None
        gain, cost, prefix = impact.gain, impact.cost, impact.prefix
        marks = marks_for(impact.place)
        message = f"{hole.what} is not known to be fixed, and now stands ahead of {_stranded(impact)}"
    elif (
        falls
        and piece.kind == "unknown"
        and piece.part in SHARED_PARTS
        and not _has_text_behind(request, piece)
    ):
        # The text itself has become a value that is not seen, so nothing is left to weigh.
        gain = Gain(Grade.LIKELY, pricing.own_tokens(before - after))
        cost, prefix = pricing.cost("request", gain.tokens), PrefixGain(after, before, pricing.rules.minimum)
        marks = (Mark("placed", piece.site, f"placed in {PART_NAMES[piece.part]} here"),)
    else:
        return None
    if piece.hole is None:
        marks = tuple(mark for mark in marks if mark.role != "made")
        cost = replace(cost, at_least=False, assumptions=(*cost.assumptions, _ASSUMED))
    if falls:
        message = f"the stable prefix falls from {before:,} to {wording.tokens(after)} here"
        message += f": {hole.what} is not known to be fixed"
    gain = replace(gain, grade=Grade.LIKELY, rests_on_unseen=False, reason=None)
    facts = facts_of(request, gain, Evidence.INFERRED)
    return Verdict(RULE, facts, message, marks, cost, hole.made, prefix=prefix)


def _matters(impact: Impact) -> bool:
    """Whether the gain is more than slight, or is slight only because the analysis ran out of steps."""
    place = impact.place
    unread = (one for one in place.after if one.part in SHARED_PARTS and one.is_cut_short)
    is_cut_short = place.piece.hole is not None and any(one.site != place.piece.site for one in unread)
    gain = impact.gain
    return gain.grade is not Grade.SLIGHT or (gain.reason is Reason.SMALL_GAIN and is_cut_short)


def _has_text_behind(request: Request, piece: Piece) -> bool:
    pieces = [one for one in request.typical_path(piece.path) if one.part in SHARED_PARTS]
    return known_tokens(list(takewhile(lambda one: one is not piece, reversed(pieces)))) >= WORTHWHILE


def _was_cacheable(old: Request, impact: Impact, earlier: list[Piece], pricing: Pricing) -> bool:
    """Whether something is lost although the stable prefix that is seen does not fall.

    What lasts for a conversation leaves its history cacheable, and so may a value that is not traced.
    """
    place = impact.place
    if place.request.link is Evidence.NAME and impact.gain.rests_on_unseen:
        return False
    is_a_switch = place.piece.kind == "fork" and not place.piece.varies
    if is_a_switch and any(one.kind != "fork" and one.part == place.piece.part for one in earlier):
        return False  # Most likely it depends on the value that stands ahead of it already.
    if impact.gain.history:
        return has_kind(old.pieces, "history") or not place.sees_history
    is_ended = any(
        one.hole or (place.piece.hole is None and one.part == place.piece.part and one.kind != "fork")
        for one in earlier
    )
    was_long = not pricing.is_surely_short(known_tokens(old.typical_path()))
    is_partly_seen = any(one.kind in ("unknown", "fixed") and one.part in SHARED_PARTS for one in old.pieces)
    return not is_ended and (was_long or is_partly_seen)


def _name_of(piece: Piece) -> str:
    if piece.kind == "fork":
        return "this list" if piece.fork is None else "this condition"
    return "this value" if piece.name == piece.text else f"`{piece.name}`"


def _stranded(impact: Impact) -> str:
    if impact.behind >= WORTHWHILE:
        rest = "and the history" if impact.gain.history else "that could be cached"
        return f"{wording.tokens(impact.behind)} {rest}"
    return "the conversation history" if impact.gain.history else "text that could be cached"
