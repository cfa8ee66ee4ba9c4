"""Which requests a person would call one prompt.

Providers, models, call lines and callers that send the same main text are routes of one prompt. Two prompts
that share a section, but each have words of their own, stay apart.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache

from prefixlint.findings.sizes import size_of
from prefixlint.model.facts import Evidence
from prefixlint.model.request import JSON_PARTS, Anchor, Piece, Request, text_length, text_of
from prefixlint.model.site import Site

_DISTINCTIVE = 200
"""Characters. A shorter text, such as a helper's default, is shared by prompts that are unrelated."""

_SHORTEST_HOST = 50
"""Tokens. A shorter text that reaches a call with tools is a notice, and not the agent's instructions."""


class _MainText:
    """What a request is recognised by: the written text and the changing values of its instructions."""

    def __init__(self, request: Request, symbol_at: Callable[[Site], str]) -> None:
        pieces = _instructions(request)
        self.lengths = {
            _key(piece): len(piece.text) * (piece.kind == "text")
            for piece in pieces
            if _is_distinctive(piece)
        }
        self.length = sum(self.lengths.values())
        self.always = {
            _key(piece)
            for piece in pieces
            if _is_distinctive(piece)
            and not piece.path
            and not piece.repeated
            and not _is_added_by_adapter(piece, request)
        }
        self.is_partial = request.anchor < Anchor.MESSAGES or any(
            piece.kind == "unknown" and piece.part == "system" for piece in pieces
        )
        self.texts = [piece for piece in pieces if piece.kind == "text"]
        self.is_template = request.anchor <= Anchor.NAME and len(request.pieces) == len(self.texts) == 1
        sender = request.caller or request.site
        self.function = sender.path, symbol_at(sender) or sender.line

    def is_route_of(self, other: "_MainText") -> bool:
        """Whether this request sends the same prompt as `other`."""
        if self.is_template and self._is_filled_in(other):
            return True
        shared = sum(length for key, length in self.lengths.items() if key in other.lengths)
        if shared * 2 < min(self.length, other.length):
            return False
        if shared < _DISTINCTIVE:
            return self.function == other.function and self.lengths.keys() == other.lengths.keys()
        within, around = self.always <= other.lengths.keys(), other.always <= self.lengths.keys()
        return (within and (around or self.is_partial)) or (around and other.is_partial)

    def _is_filled_in(self, other: "_MainText") -> bool:
        """Whether `other` holds most of this template's text, cut into pieces by its filled slots."""
        inside = (len(piece.text) for piece in other.texts if self.texts[0].site.holds(piece.site))
        return 2 * sum(inside) >= self.length >= _DISTINCTIVE


def group_by_prompt(requests: Sequence[Request], symbol_at: Callable[[Site], str]) -> list[list[int]]:
    """For each prompt, the indices of the requests that send it, with the best seen first."""
    texts = [_MainText(request, symbol_at) for request in requests]

    def rank(index: int) -> tuple[object, ...]:
        request = requests[index]
        return request.is_fragment, -request.anchor, -texts[index].length, request.link, not request.model

    members: dict[int, list[int]] = {}
    leaders: dict[Hashable, list[int]] = defaultdict(list)
    for index in sorted(range(len(requests)), key=rank):
        text = texts[index]
        signs = [text.function, *text.lengths]
        files = {piece.site.path for piece in text.texts}
        sought = [*signs, *(files if text.is_template else ())]
        candidates = sorted({leader for sign in sought for leader in leaders[sign]})
        leader = next((each for each in candidates if text.is_route_of(texts[each])), index)
        members.setdefault(leader, []).append(index)
        if leader == index:
            for sign in (*signs, *files):
                leaders[sign].append(index)
    _join_tools_to_texts(members, requests)
    return sorted(members.values())


def _join_tools_to_texts(members: dict[int, list[int]], requests: Sequence[Request]) -> None:
    """Move each group that has tools and no instructions into the longest prompt sent by its call."""
    bare = [leader for leader, routes in members.items() if all(_has_only_tools(requests[i]) for i in routes)]
    hosts: dict[Site, list[int]] = defaultdict(list)
    for leader, routes in members.items() if bare else ():
        if leader not in bare and any(_may_have_more_tools(requests[index]) for index in routes):
            for site in dict.fromkeys(site for index in routes for site in requests[index].sent):
                hosts[site].append(leader)

    @cache
    def length(leader: int) -> int:
        return max(size.tokens - size.tools for size in (size_of(requests[i]) for i in members[leader]))

    for leader in bare:
        found = [host for index in members[leader] for site in requests[index].sent for host in hosts[site]]
        host = max(found, key=length, default=None)
        if host is not None and length(host) >= _SHORTEST_HOST:
            members[host] += members.pop(leader)


def _has_only_tools(request: Request) -> bool:
    rest = [piece for piece in request.pieces if piece.part not in JSON_PARTS]
    system = [piece for piece in rest if piece.part == "system"]
    return (
        any(piece.part == "tools" and piece.kind == "text" for piece in request.pieces)
        and text_length(system or rest) < _DISTINCTIVE
        and any(piece.kind in ("unknown", "history") for piece in system or rest)
    )


def is_scrap(request: Request) -> bool:
    """Whether a request is too little to list as a prompt.

    That is a few words or tools that are only inferred to go to a model, or a single word that no call sends,
    such as the value of a flag with `system` in its name.
    """
    if not request.sent and all(piece.kind == "text" for piece in request.pieces):
        text = text_of(request.pieces).strip()
        if text.isascii() and text.isidentifier():
            return True
    rest = [piece for piece in request.pieces if piece.part not in JSON_PARTS]
    has_instructions = text_length(rest) >= _DISTINCTIVE or any(piece.part == "system" for piece in rest)
    has_many_tools = request.anchor is Anchor.MESSAGES and text_length(request.pieces) >= _DISTINCTIVE
    return request.link is Evidence.INFERRED and not has_instructions and not has_many_tools


def _may_have_more_tools(request: Request) -> bool:
    unread = (piece for piece in request.pieces if piece.kind in ("unknown", "fixed"))
    return request.anchor < Anchor.CALL or any(piece.part == "tools" for piece in unread)


def _instructions(request: Request) -> list[Piece]:
    """The pieces that identify a prompt: its system text, and its messages too if those are long.

    With no literal text in either, it is all the pieces, so that the tools identify it.
    """
    system = [piece for piece in request.pieces if piece.part == "system"]
    messages = [piece for piece in request.pieces if piece.part not in ("system", *JSON_PARTS)]
    is_in_messages = 2 * text_length(messages) > text_length(system)
    if is_in_messages or text_length(system):
        return system + messages * is_in_messages
    return list(request.pieces)


def _is_distinctive(piece: Piece) -> bool:
    return piece.kind == "hole" or (piece.kind == "text" and any(map(str.isalnum, piece.text)))


def _key(piece: Piece) -> Hashable:
    return piece.site, piece.text


def _is_added_by_adapter(piece: Piece, request: Request) -> bool:
    """Whether one provider's code adds it to whatever prompt a caller hands over."""
    return request.caller is not None and request.caller.path != piece.site.path == request.site.path
