"""A logged request as a `Request`, so that the rules judge the text and markers that were really sent.

It holds text from the log, so it is made for one verdict and never gets into a report or the cache.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, cast

from msgspec.structs import replace

from prefixlint.checks.placement import changes_each_turn
from prefixlint.model.caching import CacheRules
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.request import SHARED_PARTS, Anchor, Hole, Part, Piece, Request, is_input
from prefixlint.model.site import Site
from prefixlint.usage.bodies.blocks import LoggedMarker, without_attachments
from prefixlint.usage.bodies.differences import head_length
from prefixlint.usage.matching.alignment import Alignment
from prefixlint.usage.matching.blanks import is_blank
from prefixlint.usage.matching.change_counts import ChangeCounts, Slot
from prefixlint.usage.matching.changes import PieceChange
from prefixlint.usage.matching.pairs import Pair


class _Cut(NamedTuple):
    change: PieceChange
    piece: Piece
    hole: Hole | None


class LoggedRequests:
    def __init__(
        self,
        request: Request,
        counts: ChangeCounts,
        holes: Mapping[Slot, Hole],
        rules: CacheRules,
        call: Site,
    ) -> None:
        """`request` is the completed one that the counts are of."""
        self._request, self._counts, self._holes, self._rules = request, counts, holes, rules
        self._call = call
        self._history = next(piece for piece in request.pieces if piece.part == "history")
        self._marks = [piece.site for piece in request.pieces if piece.kind == "breakpoint"]

    def of(self, pair: Pair, *, assumes_history: bool) -> Request:
        """The later request of a pair. `assumes_history` adds the source's history, if the log has none."""
        body, aligned = pair.after, self._counts.comparer.aligned(pair.after.blocks)
        changes = self._counts.changes_in[pair].items()
        cuts = sorted(
            (_Cut(c, slot[0], self._holes.get(slot)) for slot, c in changes), key=lambda c: c[0].spot
        )
        turns = _earlier_turns(pair, aligned, cuts)
        markers = {at: each for at, each in body.markers.items() if self._is_honoured(each)}
        if body.request_marker and self._rules.top_level_marker == "honoured":
            markers.setdefault(len(body.blocks) - 1, body.request_marker)
        has_history = assumes_history and not is_blank(self._history)
        pieces: list[Piece] = []
        message = 0
        for at, block in enumerate(body.blocks):
            place = Piece("text", cast(Part, block.part), message, at, "", self._call)
            if at == turns.start and (turns or has_history):
                pieces.append(self._history_piece(cuts, message))
                message += 1
                if marker := next((markers[each] for each in turns if each in markers), None):
                    pieces.append(self._breakpoint(pieces, pieces[-1], marker))
                place = replace(place, message=message)
            if at not in turns:
                own = [cut for cut in cuts if cut.change.spot.block == at]
                pieces += self._cut_up(place, aligned, own)
                if at in markers:
                    pieces.append(self._breakpoint(pieces, place, markers[at]))
                message += at in body.ends
        if turns.start == len(body.blocks) and has_history:
            pieces.append(self._history_piece(cuts, message))
        request = self._request
        return replace(
            request,
            anchor=Anchor.CALL,
            pieces=tuple(pieces),
            forks=(),
            defaults=(),
            link=Evidence.TRACED,
            reuse=Reuse.REPEATED,
            may_be_marked=not shows_markers(pair) and (request.may_be_marked or bool(self._marks)),
            api=replace(request.api, needs_marker=request.api.needs_marker or body.explicit_only),
        )

    def _is_honoured(self, marker: LoggedMarker) -> bool:
        return self._rules.treatment(marker.key) == "honoured"

    def _history_piece(self, cuts: list[_Cut], message: int) -> Piece:
        hole = next((cut.hole for cut in cuts if cut.piece.kind == "history"), None)
        source = self._history
        return Piece(
            "history", "history", message, -1, "", source.site, hole=hole, grows_here=source.grows_here
        )

    def _breakpoint(self, ahead: list[Piece], place: Piece, marker: LoggedMarker) -> Piece:
        number = sum(piece.kind == "breakpoint" for piece in ahead)
        site = self._marks[min(number, len(self._marks) - 1)] if self._marks else self._call
        return Piece("breakpoint", place.part, place.message, place.block, marker.ttl, site)

    def _cut_up(self, place: Piece, aligned: Alignment, cuts: list[_Cut]) -> Iterator[Piece]:
        """One block as text, with a hole or an unknown wherever it differed from the request before."""
        text, done = aligned.texts[place.block], 0
        for change, piece, hole in cuts:
            _, start, end = change.spot
            yield from self._text(place, aligned, done, start)
            if hole:
                site = piece.site if piece.hole and piece.hole.made == hole.made else hole.made
                yield replace(place, kind="hole", text=piece.text, site=site, hole=hole, via=piece.via)
            elif place.part == "user":
                yield replace(place, kind="unknown", site=piece.site)
            inner = [cut.change.spot.start for cut in cuts if start < cut.change.spot.start <= end]
            done = max(done, min([end, *inner]))
        yield from self._text(place, aligned, done, len(text))

    def _text(self, place: Piece, aligned: Alignment, start: int, end: int) -> Iterator[Piece]:
        """A stretch of a block as a piece, with the site of the longest source text that was found in it."""
        if text := without_attachments(aligned.texts[place.block][start:end]):
            found = [
                self._request.pieces[line.piece]
                for zone in aligned.zones.values()
                if place.block in zone.starts
                for line, at in zone.pins.items()
                if start <= at - zone.starts[place.block] < end
            ]
            yield replace(place, text=text, site=max(found, key=lambda p: len(p.text), default=place).site)


def mended(logged: Request) -> tuple[Request, tuple[str, ...]]:
    """The request without the values that change on each turn, and what those are called.

    So a marker can be judged on its own.
    """
    pieces, values = [], []
    for piece in logged.pieces:
        is_ahead = piece.part in (*SHARED_PARTS, "history") and not is_input(piece)
        if piece.hole and is_ahead and changes_each_turn(piece.hole):
            values.append(piece.hole.what)
            piece = replace(piece, kind="history" if piece.kind == "history" else "text", text="", hole=None)
        pieces.append(piece)
    return replace(logged, pieces=tuple(pieces)), tuple(dict.fromkeys(values))


def shows_markers(pair: Pair) -> bool:
    """Whether the markers in the body are all that were sent."""
    return pair.is_recorded or bool(pair.after.markers or pair.after.request_marker)


def _earlier_turns(pair: Pair, aligned: Alignment, cuts: list[_Cut]) -> range:
    """The blocks of the history. For a later turn, that includes the opening messages which it repeats."""
    blocks = pair.after.blocks
    opening, closing = (
        [*aligned.zones[z].starts] if z in aligned.zones else [] for z in ("opening", "closing")
    )
    if pair.continues:
        opening = [cut.change.spot.block for cut in cuts if cut.change.spot.block in opening]
    start = max(opening, default=head_length(blocks) - 1) + 1
    return range(start, max(min(closing, default=len(blocks)), start))
