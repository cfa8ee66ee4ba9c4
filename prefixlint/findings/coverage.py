"""Choosing among the requests that several anchors rebuild from the same text.

A stronger anchor knows more of what is sent around the text, so its word on a value is the one that counts.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable

from msgspec.structs import replace

from prefixlint.model.request import Anchor, Piece, Request
from prefixlint.model.site import Site

_WORD = re.compile(r"\w")


def _key(piece: Piece) -> Hashable:
    hole = piece.hole
    return (piece.site, hole.rule, hole.made) if hole and not hole.guessed else piece.site


def _telling(request: Request) -> list[Piece]:
    """The pieces by which a request is recognised: words, markers and traced values."""
    return [
        piece
        for piece in (*request.pieces, *request.cache_key)
        if (piece.kind == "text" and _WORD.search(piece.text))
        or piece.kind == "breakpoint"
        or (piece.hole and not piece.hole.guessed)
    ]


def _rank(request: Request) -> tuple[int, int, int, int, Site]:
    """A sort key that puts first the strongest anchor, and then the reading with most slots filled."""
    guesses = sum(piece.hole.guessed if piece.hole else piece.kind == "unknown" for piece in request.pieces)
    return -request.anchor, request.link, -len(request.pieces), guesses, request.site


def strongest(requests: Iterable[Request]) -> list[Request]:
    """The requests without those, and without the values, that one with a stronger anchor covers."""
    kept = _Kept()
    for request in sorted(dict.fromkeys(requests), key=_rank):
        if remainder := kept.remainder(request):
            kept.add(remainder)
        else:
            kept.note(request)
    return sorted(kept.requests, key=lambda request: (request.site, request.caller or request.site))


class _Kept:
    def __init__(self) -> None:
        self.requests: list[Request] = []
        self._holders: dict[Hashable, set[int]] = defaultdict(set)
        self._texts: dict[str, list[Piece]] = defaultdict(list)
        self._sent_whole: set[Piece] = set()
        """The pieces of the requests that are seen all the way to the provider."""
        self._calls: set[Hashable] = set()
        self._sent_keys: set[Site] = set()
        """Where the cache keys are made whose requests are seen."""
        self._cut_short: set[int] = set()
        self._placed: dict[tuple[str, Site], set[int]] = defaultdict(set)
        self._is_whole_at: dict[Site, bool] = {}
        """For each call, whether all the system text of all its requests is seen."""
        self._late: set[Hashable] = set()
        """What is seen to come after a history, which is the right place however little else is seen."""

    def add(self, request: Request) -> None:
        number, follows_history = len(self.requests), False
        for piece in (*request.pieces, *request.cache_key):
            follows_history |= piece.kind == "history"
            if piece.kind != "fork":
                self._holders[_key(piece)].add(number)
            if follows_history:
                self._late.add(_key(piece))
            if request.anchor is not Anchor.FILE:
                self._texts[piece.site.path].append(piece)
        if request.pieces:
            self._sent_keys |= _origins_of_key(request)
        for call in request.sent if request.anchor is Anchor.CALL else ():
            self._is_whole_at[call] = self._is_whole_at.get(call, True) and _is_whole(request)
        if request.anchor is Anchor.CALL and not request.api.converts_markers:
            self._sent_whole.update(request.pieces)
        if request.is_cut_short:
            self._cut_short.add(number)
        elif request.anchor is Anchor.CALL:
            for hole in filter(None, (piece.hole for piece in request.pieces)):
                self._placed[hole.rule, hole.made].add(number)
        self.requests.append(request)

    def note(self, dropped: Request) -> None:
        """Adds the sites where a dropped request is built and sent to the requests that cover it."""
        texts = [piece for piece in _telling(dropped) if piece.kind == "text"]
        if not texts or dropped.is_fragment or dropped.anchor is Anchor.CALL:
            return
        length = sum(len(piece.text) for piece in texts)
        longest = max(texts, key=lambda piece: len(piece.text))
        for number in self._holders[_key(longest)]:
            one = self.requests[number]
            own = sum(
                len(piece.text) for piece in one.pieces if (piece.kind, piece.part) == ("text", "system")
            )
            sent = dropped.sent if 0 < own <= 2 * length else ()
            self.requests[number] = replace(
                one,
                built=tuple(sorted({*one.built, dropped.site})),
                also_sent=tuple(sorted({*one.also_sent, *sent})),
            )

    def remainder(self, request: Request) -> Request | None:
        """The request without the values that a stronger one speaks for. None if it has nothing to add."""
        if request.anchor is Anchor.CALL:
            return request if self._is_new_call(request) else None
        if request.misuses and request.is_fragment:
            return request
        if request.anchor is Anchor.FILE and _is_loaded(
            request, self._texts[request.site.path], self._sent_whole
        ):
            return None
        if not request.pieces and _origins_of_key(request) <= self._sent_keys:
            return None
        if self._is_part_of_a_call(request) or self._is_refuted(request):
            return None
        holes = {_key(piece) for piece in request.pieces if piece.hole}
        keys = {_key(piece) for piece in _telling(request)} or holes
        stronger = {key: self._stronger(key, request) for key in keys | holes}
        # A request that was cut short may lack the value, or the text that the value strands.
        judged = {
            key for key in holes if stronger[key] - self._cut_short or (stronger[key] and key in self._late)
        }
        rest = [self._holders[key] for key in keys if not stronger[key]]
        covering = set.intersection(*rest) if rest else set().union(*(stronger[key] for key in keys))
        if rest and not covering:
            return _muted(request, judged)
        is_unheard = request.anchor is Anchor.FILE and any(not self._holders[key] for key in holes)
        sees_further = covering <= self._cut_short and not request.is_cut_short
        if is_unheard or (holes - judged and sees_further):
            return replace(_muted(request, judged), is_fragment=True)
        return None

    def _is_part_of_a_call(self, request: Request) -> bool:
        """Whether one whole request holds all its text and values, wherever a caller then places them."""
        values = [self._placed[one.hole.rule, one.hole.made] for one in request.pieces if one.hole]
        texts = [one for one in request.pieces if one.kind in ("text", "breakpoint")]
        rest = (self._holders[_key(one)] for one in (*texts, *request.cache_key))
        return bool(values and set.intersection(*values, *rest))

    def _is_refuted(self, request: Request) -> bool:
        """Whether each call that the index leads a system text to is seen in full, and lacks that text."""
        values = [piece for piece in request.pieces if piece.hole] or request.pieces
        return (
            bool(request.sent and request.pieces)
            and all(self._is_whole_at.get(call) for call in request.sent)
            and all(piece.part == "system" for piece in request.pieces)
            and not any(self._holders[_key(piece)] for piece in values)
        )

    def _is_new_call(self, request: Request) -> bool:
        pieces = ((piece.kind, piece.text, piece.site, piece.hole) for piece in request.pieces)
        signature = (request.site, request.model, *pieces, request.cache_key)
        is_new = signature not in self._calls
        self._calls.add(signature)
        return is_new

    def _stronger(self, key: Hashable, request: Request) -> set[int]:
        return {number for number in self._holders[key] if self.requests[number].anchor > request.anchor}


def _is_whole(request: Request) -> bool:
    if not request.pieces:
        return False  # No provider takes an empty request, so something that is not seen fills it.
    shared = (piece for piece in request.pieces if piece.part != "user")
    return not request.is_cut_short and all(
        piece.hole.confidence == "high" if piece.hole else piece.kind in ("text", "fork", "breakpoint")
        for piece in shared
    )


def _origins_of_key(request: Request) -> set[Site]:
    return {piece.hole.made for piece in request.cache_key if piece.hole}


def _is_loaded(request: Request, pieces: list[Piece], sent: set[Piece]) -> bool:
    """Whether code is seen to load a prompt file, and to fill its slots or send them as they stand."""
    site = request.site
    inside = [
        piece for piece in pieces if piece.site.line <= site.end_line and piece.site.end_line >= site.line
    ]
    slots = {piece.text for piece in request.pieces if piece.hole}
    if not inside or not slots:
        return bool(inside)
    unfilled = re.compile(rf"[{{$]\s*(?:{'|'.join(map(re.escape, sorted(slots)))})\b")
    return not any(
        piece.kind == "text" and unfilled.search(piece.text) and piece not in sent for piece in inside
    )


def _muted(request: Request, judged: set[Hashable]) -> Request:
    """The request with the values in `judged` made unknown, so that they are not reported twice."""

    def muted(piece: Piece) -> Piece:
        if piece.hole is None or _key(piece) not in judged:
            return piece
        return replace(piece, kind="history" if piece.kind == "history" else "unknown", hole=None)

    return replace(request, pieces=tuple(map(muted, request.pieces)))
