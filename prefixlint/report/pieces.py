"""A prompt's segments, joined and shortened for the eye."""

from collections.abc import Sequence

from msgspec.structs import replace

from prefixlint.model.report import Segment
from prefixlint.report.escaping import visible
from prefixlint.report.excerpt import ELLIPSIS
from prefixlint.report.terminal import head, tail, width
from prefixlint.report.wording import CHANGES


def merged(segments: Sequence[Segment]) -> list[Segment]:
    """Neighbouring text from one file as one piece, with the site where it starts."""
    pieces: list[Segment] = []
    for segment in segments:
        if pieces and _continues(last := pieces[-1], segment):
            leader = last if last.text.strip() else segment
            pieces[-1] = replace(leader, text=last.text + segment.text, tokens=last.tokens + segment.tokens)
        else:
            pieces.append(segment)
    return pieces


def _continues(last: Segment, segment: Segment) -> bool:
    if not (last.kind == segment.kind == "text"):
        return False
    if (last.part, last.in_prefix, last.optional) != (segment.part, segment.in_prefix, segment.optional):
        return False
    # A separator, or the punctuation of a rebuilt schema, belongs with its neighbour.
    if last.site is None or segment.site is None or last.text.isspace() or segment.text.isspace():
        return True
    return last.site.path == segment.site.path


def prefix_end(pieces: Sequence[Segment]) -> int:
    """The index of the first piece after the stable prefix. A marker that closes the prefix is within it."""
    end = max((index + 1 for index, piece in enumerate(pieces) if piece.in_prefix), default=0)
    while end < len(pieces) and pieces[end].kind == "breakpoint":
        end += 1
    return end


def lifetime(piece: Segment) -> str:
    if piece.kind == "unknown":
        return "unknown"
    if piece.kind == "history":
        return "grows"
    if piece.kind == "hole" and piece.cadence == "never":
        return "fixed, not read"
    return CHANGES[piece.cadence]


def abbreviated(text: str, columns: int) -> str:
    """Printable text that fits. Both ends are kept, since they are what meets the neighbouring pieces."""
    if len(text) <= columns and width(shown := visible(text)) <= columns:
        return shown
    room = columns - len(ELLIPSIS)
    start, end = visible(text[:room]), visible(text[-room:])
    return head(start, room - room // 3) + ELLIPSIS + tail(end, room // 3)
