"""Which requests a person would call one prompt.

Providers, models, call lines and callers that send the same main text are routes of one prompt. Two prompts
that share a section, but each have words of their own, stay apart.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from prefixlint.model.request import JSON_PARTS, Anchor, Piece, Request
from prefixlint.model.site import Site

_DISTINCTIVE = 200
"""Characters. A shorter text, such as a helper's default, is shared by prompts that are unrelated."""


class _MainText:
    """What a request is recognised by: the written text and the changing values of its instructions."""

    def __init__(self, request: Request, symbol_at: Callable[[Site], str]) -> None:
        pieces = _instructions(request)
        self.lengths = {
            _key(piece): len(piece.text) * (piece.kind == "text") for piece in pieces if _tells(piece)
        }
        self.length = sum(self.lengths.values())
        self.always = {
            _key(piece)
            for piece in pieces
            if _tells(piece) and not piece.path and not piece.repeated and not _is_adapters(piece, request)
        }
        self.is_partial = request.anchor < Anchor.MESSAGES or any(
            piece.kind == "unknown" and piece.part == "system" for piece in pieces
        )
        sender = request.caller or request.site
        self.function = sender.path, symbol_at(sender) or sender.line

    def is_route_of(self, other: "_MainText") -> bool:
        shared = sum(length for key, length in self.lengths.items() if key in other.lengths)
        if shared * 2 < min(self.length, other.length):
            return False
        if shared < _DISTINCTIVE:
            return self.function == other.function and self.lengths.keys() == other.lengths.keys()
        within, around = self.always <= other.lengths.keys(), other.always <= self.lengths.keys()
        return (within and (around or self.is_partial)) or (around and other.is_partial)


def families(requests: Sequence[Request], symbol_at: Callable[[Site], str]) -> list[list[int]]:
    """The indices of each prompt's requests, with the one that is best seen first."""
    texts = [_MainText(request, symbol_at) for request in requests]

    def rank(index: int) -> tuple[object, ...]:
        request = requests[index]
        return request.is_fragment, -request.anchor, -texts[index].length, request.link, not request.model

    members: dict[int, list[int]] = {}
    leaders: dict[Hashable, list[int]] = defaultdict(list)
    for index in sorted(range(len(requests)), key=rank):
        text = texts[index]
        signs = [text.function, *text.lengths]
        candidates = sorted({leader for sign in signs for leader in leaders[sign]})
        leader = next((each for each in candidates if text.is_route_of(texts[each])), index)
        members.setdefault(leader, []).append(index)
        if leader == index:
            for sign in signs:
                leaders[sign].append(index)
    return sorted(members.values())


def _instructions(request: Request) -> list[Piece]:
    """The system text; the messages too where much of the writing is there; failing both, the tools."""
    system = [piece for piece in request.pieces if piece.part == "system"]
    messages = [piece for piece in request.pieces if piece.part not in ("system", *JSON_PARTS)]
    is_in_messages = 2 * _written(messages) > _written(system)
    if is_in_messages or _written(system):
        return system + messages * is_in_messages
    return list(request.pieces)


def _written(pieces: Sequence[Piece]) -> int:
    return sum(len(piece.text) for piece in pieces if piece.kind == "text")


def _tells(piece: Piece) -> bool:
    return piece.kind == "hole" or (piece.kind == "text" and any(map(str.isalnum, piece.text)))


def _key(piece: Piece) -> Hashable:
    return piece.site, piece.text


def _is_adapters(piece: Piece, request: Request) -> bool:
    """Whether one provider's code adds it to whatever prompt a caller hands over."""
    return request.caller is not None and request.caller.path != piece.site.path == request.site.path
