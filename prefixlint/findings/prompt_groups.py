"""Which requests a person would call one prompt.

Providers, models, call lines and callers that send the same main text are routes of one prompt. Two prompts
that share a section, but each have words of their own, stay apart.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache

from prefixlint.findings.adapters import handed_prompts, is_adapter
from prefixlint.findings.sizes import size_of
from prefixlint.model.evidence import Evidence
from prefixlint.model.request import JSON_PARTS, Anchor, Piece, Request, text_length, text_of
from prefixlint.model.site import Site

_DISTINCTIVE = 200
"""Characters. A shorter text, such as a helper's default, is shared by prompts that are unrelated."""

_SHORTEST_HOST = 50
"""Tokens. A shorter text that reaches a call with tools is a notice, and not the agent's instructions."""

_SECOND_PERSON = re.compile(r"(?i)\byour?\b|你")
_SLOT = re.compile(r"\{\w+\}")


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
        self.is_partial = request.anchor < Anchor.MESSAGES or any(
            piece.kind == "unknown" and piece.part == "system" for piece in pieces
        )
        self.always = {
            _key(piece)
            for piece in pieces
            if _is_distinctive(piece)
            and not piece.path
            and not piece.repeated
            and not (piece.hole and self.is_partial)
            and not _is_added_by_adapter(piece, request)
        }
        self.texts = [piece for piece in pieces if piece.kind == "text"]
        self.sites: dict[tuple[str, int], set[Site]] = {}
        """Those of the texts, by file and cell."""
        for piece in self.texts:
            self.sites.setdefault((piece.site.path, piece.site.cell), set()).add(piece.site)
        has_slots = request.anchor < Anchor.CALL and any(_SLOT.search(piece.text) for piece in self.texts)
        self.is_template = request.anchor <= Anchor.NAME or (has_slots and len(pieces) == len(self.texts))
        sender = request.caller or request.site
        self.function = sender.path, symbol_at(sender) or sender.line
        self.site = request.site

    def is_route_of(self, other: "_MainText") -> bool:
        """Whether this request sends the same prompt as `other`."""
        if self.is_template and self._is_filled_in(other):
            return True
        shared = sum(length for key, length in self.lengths.items() if key in other.lengths)
        if shared * 2 < min(self.length, other.length):
            return False
        if self.site == other.site and self._differs_only_in_the_question(other, shared):
            return True
        if shared < _DISTINCTIVE:
            return self.function == other.function and self.lengths.keys() == other.lengths.keys()
        within, around = self.always <= other.lengths.keys(), other.always <= self.lengths.keys()
        return (within and (around or self.is_partial)) or (around and other.is_partial)

    def _differs_only_in_the_question(self, other: "_MainText", shared: int) -> bool:
        """Whether both open alike, and have at most a lesser part of a user message to themselves."""
        if not shared or _key(self.texts[0]) != _key(other.texts[0]):
            return False
        unshared = self.lengths.keys() ^ other.lengths.keys()
        own = [piece for piece in (*self.texts, *other.texts) if _key(piece) in unshared]
        return all(piece.part == "user" for piece in own) and 2 * text_length(own) <= shared

    def _is_filled_in(self, other: "_MainText") -> bool:
        """Whether `other` holds most of this template's text, cut into pieces by its filled slots."""
        if self.length < _DISTINCTIVE or not all(other._overlaps(own.site) for own in self.texts):
            return False
        return 2 * text_length(one for one in other.texts if self._overlaps(one.site)) >= self.length

    def _overlaps(self, site: Site) -> bool:
        """Whether any of its texts is written where this site is."""
        return any(_overlap(own, site) for own in self.sites.get((site.path, site.cell), ()))


def group_by_prompt(requests: Sequence[Request], symbol_at: Callable[[Site], str]) -> list[list[int]]:
    """For each prompt, the indices of the requests that send it, with the best seen first."""
    texts = [_MainText(request, symbol_at) for request in requests]

    def rank(index: int) -> tuple[object, ...]:
        request = requests[index]
        has_tools = any(piece.part == "tools" and piece.kind == "text" for piece in request.pieces)
        seen = -request.anchor, -texts[index].length, not has_tools
        return request.is_fragment, *seen, request.link, not request.model

    members: dict[int, list[int]] = {}
    leaders: dict[Hashable, list[int]] = defaultdict(list)
    for index in sorted(range(len(requests)), key=rank):
        text = texts[index]
        signs = [text.function, *text.lengths]
        files = {path for path, _ in text.sites}
        sought = [*signs, *(files if text.is_template else ())]
        candidates = sorted({leader for sign in sought for leader in leaders[sign]})
        leader = next((each for each in candidates if text.is_route_of(texts[each])), index)
        members.setdefault(leader, []).append(index)
        if leader == index:
            for sign in (*signs, *files):
                leaders[sign].append(index)
    _join_tools_to_texts(members, requests)
    _join_adapters(members, requests)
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
        # A text that is only named like a prompt is as often a message.
        host = max(found, key=lambda one: (requests[one].anchor > Anchor.NAME, length(one)), default=None)
        if host is not None and length(host) >= _SHORTEST_HOST:
            members[host] += members.pop(leader)


def _join_adapters(members: dict[int, list[int]], requests: Sequence[Request]) -> None:
    """Move each group of adapters' calls into the longest prompt that is handed to one of them."""
    handed = handed_prompts(requests)
    leader_of = {index: leader for leader, routes in members.items() for index in routes}
    length = cache(lambda index: size_of(requests[index]).tokens)
    for leader, routes in list(members.items()):
        if all(is_adapter(requests[index]) for index in routes):
            found = (one for index in routes for site in requests[index].sent for one in handed.get(site, ()))
            host = max(found, key=length, default=None)
            if host is not None and length(host):
                members[leader_of[host]] += members.pop(leader)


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
    # A converter has an arm for each role, and so shows any message as a system text too.
    elsewhere = {piece.text for piece in rest if piece.part != "system"}
    has_system = any(
        piece.part == "system" and piece.kind != "fork" and piece.text not in elsewhere for piece in rest
    )
    if request.anchor < Anchor.MESSAGES and all(piece.kind != "unknown" for piece in rest[:1]):
        # Seen alone, a short system message is as often a notice in mid-conversation.
        has_system = has_system and _SECOND_PERSON.search(text_of(rest)) is not None
    counted = request.pieces if request.anchor is Anchor.MESSAGES else rest
    is_long = text_length({_key(piece): piece for piece in counted}.values()) >= _DISTINCTIVE
    return request.link is Evidence.INFERRED and not has_system and not is_long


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


def _overlap(one: Site, other: Site) -> bool:
    first, last = (one, other) if one <= other else (other, one)
    return (last.line, last.column) < (first.end_line, first.end_column)


def _key(piece: Piece) -> Hashable:
    return piece.site, piece.text


def _is_added_by_adapter(piece: Piece, request: Request) -> bool:
    """Whether one provider's code adds it to whatever prompt a caller hands over."""
    return request.caller is not None and request.caller.path != piece.site.path == request.site.path
