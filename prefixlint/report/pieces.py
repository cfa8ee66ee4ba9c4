"""A prompt's segments, joined and shortened for the eye."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import astuple, replace

from prefixlint.model.report import Segment
from prefixlint.model.request import JSON_PARTS
from prefixlint.report.escaping import visible
from prefixlint.report.excerpt import ELLIPSIS
from prefixlint.report.terminal import head, tail, width
from prefixlint.report.wording import CHANGES
from prefixlint.tokens import count_tokens


class ShownPiece(Segment, frozen=True):
    unread: int = 0
    """Values within the text that were not read. They stand in braces, and add no tokens."""


def merged(segments: Sequence[Segment]) -> list[ShownPiece]:
    """Neighbouring fixed content from one file as one piece, with the site where it starts."""
    runs: list[list[Segment]] = []
    for segment in segments:
        if runs and _continues(_leader(runs[-1]), segment):
            runs[-1].append(segment)
        else:
            runs.append([segment])
    return [_piece(run) for run in runs]


def _leader(run: Sequence[Segment]) -> Segment:
    return next((each for each in run if not each.text.isspace()), run[0])


def _is_unread(segment: Segment) -> bool:
    return segment.kind == "hole" and segment.cadence == "never"


def _is_folded(segment: Segment) -> bool:
    """Whether it is shown within the text around it. A list of tools can have a gap in every tool."""
    is_in_tools = segment.kind == "unknown" and segment.part in JSON_PARTS
    return (_is_unread(segment) or is_in_tools) and not segment.tokens


def _continues(leader: Segment, segment: Segment) -> bool:
    if (leader.part, leader.in_prefix) != (segment.part, segment.in_prefix):
        return False
    if leader.kind != "text":
        return leader.kind == "history" and leader == segment
    if segment.kind != "text":
        return _is_folded(segment) and not leader.text.isspace()
    if leader.optional != segment.optional:
        return False
    # A separator belongs with its neighbour, and a schema is one text however many files it is built from.
    if leader.text.isspace() or segment.text.isspace() or segment.part in JSON_PARTS:
        return True
    return leader.site is None or segment.site is None or leader.site.path == segment.site.path


def _piece(run: Sequence[Segment]) -> ShownPiece:
    piece = ShownPiece(*astuple(_leader(run)))
    if len(run) == 1 or piece.kind != "text":
        return piece
    # Fragments counted one by one come to more tokens than the text that they make.
    stretches = groupby(run, lambda each: each.kind)
    texts = ["".join(each.text for each in group) for kind, group in stretches if kind == "text"]
    return replace(
        piece,
        text="".join(f"{{{each.text}}}" if _is_folded(each) else each.text for each in run),
        tokens=sum(map(count_tokens, texts)),
        unread=sum(map(_is_folded, run)),
    )


def size(piece: ShownPiece) -> str:
    """Its tokens, with `+` if it holds more that was not read, or `~` if only its length is known."""
    if piece.kind != "text":
        return f"~{piece.tokens:,}" if piece.tokens else "-"
    return f"{piece.tokens:,}{'+' if piece.unread else ''}"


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
    if _is_unread(piece):
        return "fixed, not read"
    return CHANGES[piece.cadence]


def abbreviated(text: str, columns: int) -> str:
    """Printable text that fits. Both ends are kept, since they are what meets the neighbouring pieces."""
    if len(text) <= columns and width(shown := visible(text)) <= columns:
        return shown
    room = columns - len(ELLIPSIS)
    start, end = visible(text[:room]), visible(text[-room:])
    return head(start, room - room // 3) + ELLIPSIS + tail(end, room // 3)
