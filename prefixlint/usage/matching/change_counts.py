"""How often each piece of a request was seen to change, over a sample of its logged requests."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prefixlint.model.request import Piece, Request
from prefixlint.usage.bodies.prompt_groups import characters
from prefixlint.usage.matching.alignment import RequestPattern
from prefixlint.usage.matching.blanks import is_blank
from prefixlint.usage.matching.changes import Comparer, PieceChange
from prefixlint.usage.matching.pairs import Pair

NEAR_SECONDS = 3_600
"""Where no two requests came within the TTL, those this close still show what changes faster than hourly."""

Slot = tuple[Piece, int]
"""A piece and, where that is text, an offset into it."""


class ChangeCount(NamedTuple):
    slot: Slot
    change: PieceChange
    pair: Pair
    """The example that `change` is from: of middle length, and with the commonest kind of change."""
    changed: int
    """In how many pairs."""
    first: Pair
    between_turns: int
    """How many of the changes came from one turn of a conversation to the next."""


class ChangeCounts:
    """How often each piece changed. Only pairs within the TTL count: the others miss anyway."""

    def __init__(
        self, request: Request, sections: Sequence[Request], pairs: Sequence[Pair], ttl_seconds: int
    ) -> None:
        """`sections` are other rebuilt texts in the same bodies, which may show what the request does not."""
        self.pairs = [pair for pair in pairs if pair.seconds <= ttl_seconds] or [
            pair for pair in pairs if pair.seconds <= NEAR_SECONDS
        ]
        self.turns = sum(pair.continues for pair in self.pairs)
        self.comparer = Comparer(RequestPattern(request))
        self.in_doubt: set[Piece] = set()
        """Pieces that stand beside one that changed, with no text between them."""
        self.covered: dict[Piece, list[Pair]] = defaultdict(list)
        """The pairs whose newer body has a place for a piece."""
        self.changes_in: dict[Pair, dict[Slot, PieceChange]] = {}
        self._pieces = request.pieces
        self._sections = [(each.pieces, Comparer(RequestPattern(each))) for each in sections]
        seen: dict[Slot, list[tuple[PieceChange, Pair]]] = defaultdict(list)
        for pair in self.pairs:
            self.changes_in[pair] = dict(reversed(list(self._changes(pair))))
            for slot, change in self.changes_in[pair].items():
                seen[slot].append((change, pair))
            for piece in {self._pieces[index] for index in self.comparer.covered(pair)}:
                self.covered[piece].append(pair)
        self.every = sorted(map(_summed, seen, seen.values()), key=lambda each: each.change.spot)

    def _changes(self, pair: Pair) -> Iterator[tuple[Slot, PieceChange]]:
        for change in self.comparer.changes(pair):
            piece = self._pieces[change.piece]
            inner = list(self._in_sections(pair, change)) if piece.kind in ("unknown", "fixed") else []
            yield from inner
            if all(each.spot.start > change.spot.start for _, each in inner):
                self.in_doubt.update(self._pieces[index] for index in change.beside)
                yield (piece, change.offset), change

    def _in_sections(self, pair: Pair, outer: PieceChange) -> Iterator[tuple[Slot, PieceChange]]:
        """The changes within text that the request does not spell out, and that a section has a slot for."""
        block, start, end = outer.spot
        for pieces, comparer in self._sections:
            for change in comparer.changes(pair):
                piece, spot = pieces[change.piece], change.spot
                is_inside = spot.block == block and start <= spot.start <= end
                if is_inside and change.is_pinned and change.source == "value" and not is_blank(piece):
                    yield (piece, 0), change


def _summed(slot: Slot, rows: Sequence[tuple[PieceChange, Pair]]) -> ChangeCount:
    ((kind, _),) = Counter(change.kind for change, _ in rows).most_common(1)
    turns = [row for row in rows if row[1].continues]
    alike = [row for row in turns if row[0].kind == kind] or [row for row in rows if row[0].kind == kind]
    change, pair = sorted(alike, key=lambda row: characters(row[1].after.blocks))[len(alike) // 2]
    return ChangeCount(slot, change, pair, len(rows), rows[0][1], len(turns))
