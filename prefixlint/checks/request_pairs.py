"""Two consecutive requests for the cache model: as they are now, and with one value mended."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.cost.cache_model import USUAL_TTL, Block, CacheUse, Prompt, cache_use
from prefixlint.model.caching import CacheRules
from prefixlint.model.request import Piece

_NEW_TURN = Block(None, 1, "user")
"""What the next request adds. It is paid for in both layouts, so its length makes no difference."""


class RequestPair(Struct, frozen=True):
    """The start of a request, which the next request repeats except for one value."""

    blocks: tuple[Block, ...]
    changing: int
    """The index of the block that stands for the value."""

    def with_marker_at_end(self) -> "RequestPair":
        return replace(self, blocks=(*self.blocks[:-1], replace(self.blocks[-1], marker=USUAL_TTL)))

    def use(self, rules: CacheRules, *, mended: bool) -> CacheUse:
        """What the second of two consecutive requests reads, writes and pays for in full."""
        blocks = list(self.blocks)
        if not mended:
            blocks[self.changing] = replace(blocks[self.changing], identity=None)
        current = Prompt((*blocks, _NEW_TURN))
        # A history ends with the message that was the newest in the request before.
        previous = Prompt(tuple(blocks)) if blocks[-1].part == "history" else current
        return cache_use(previous, current, rules)


def pair_of(
    pieces: Sequence[Piece], index: int, size: Callable[[int, int], int], *, ends_message: bool
) -> RequestPair:
    """The pieces as blocks for the cache model. The changing value is the piece at `index`.

    `size` gives the tokens from one index of the pieces to another.
    """
    blocks: list[Block] = []
    changing = 0
    for start, end in _stretches(pieces):
        part = "history" if pieces[start].kind == "history" else pieces[start].part
        is_marked = pieces[end - 1].kind == "breakpoint"
        goes_on = pieces[end].message == pieces[start].message if end < len(pieces) else not ends_message
        last = Block(start, 0, part, "block" if goes_on else "message", USUAL_TTL if is_marked else None)
        if start <= index < end:
            # The value's own length is not known, so it takes the place of a token beside it, if any.
            ahead = size(start, index)
            total = ahead + size(index, end)
            own = min(total, 1)
            ahead = min(ahead, total - own)
            blocks.append(Block(("ahead", start), ahead, part, "text"))
            changing = len(blocks)
            blocks += [Block("value", own, part, "text"), replace(last, tokens=total - ahead - own)]
        elif start == end - 1 and is_marked and blocks:
            blocks[-1] = replace(blocks[-1], marker=USUAL_TTL)
        else:
            blocks.append(replace(last, tokens=size(start, end)))
    return RequestPair(tuple(blocks), changing)


def _stretches(pieces: Sequence[Piece]) -> Iterator[tuple[int, int]]:
    """The start and end of each run of pieces at whose end a hit could end: a message, marker or history."""
    start = 0
    for at, (last, piece) in enumerate(pairwise(pieces), 1):
        is_another = (last.message != piece.message or last.part != piece.part) and piece.kind != "breakpoint"
        if is_another or last.kind in ("breakpoint", "history") or piece.kind == "history":
            yield start, at
            start = at
    yield start, len(pieces)
