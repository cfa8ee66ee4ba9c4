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
    """The pieces by which a request is recognised."""
    return [
        piece
        for piece in (*request.pieces, *request.cache_key)
        if (piece.kind == "text" and _WORD.search(piece.text))
        or piece.kind == "breakpoint"
        or (piece.hole and not piece.hole.guessed)
    ]


def _rank(request: Request) -> tuple[int, int, int, Site]:
    """Of two readings of one template, the one that has seen more of its slots filled comes first."""
    guesses = sum(piece.hole.guessed if piece.hole else piece.kind == "unknown" for piece in request.pieces)
    return -request.anchor, -len(request.pieces), guesses, request.site


def strongest(requests: Iterable[Request]) -> list[Request]:
    ranked = sorted(dict.fromkeys(requests), key=_rank)
    kept: list[Request] = []
    holders: dict[Hashable, list[int]] = defaultdict(list)
    texts: dict[str, list[Piece]] = defaultdict(list)
    calls: set[Hashable] = set()
    for request in ranked:
        if request.anchor is Anchor.CALL:
            signature = (
                request.site,
                request.model,
                *((p.kind, p.text, p.site, p.hole) for p in request.pieces),
                request.cache_key,
            )
            if signature in calls:
                continue
            calls.add(signature)
        elif request.anchor is Anchor.FILE and _is_loaded(request, texts[request.site.path]):
            continue
        else:
            keys = {_key(piece) for piece in _telling(request)} or {
                _key(piece) for piece in request.pieces if piece.hole
            }
            stronger = {
                key
                for key in keys
                if any(kept[index].anchor > request.anchor for index in holders.get(key, ()))
            }
            rest = [set(holders.get(key, ())) for key in keys - stronger]
            if not _has_own_guess(request, holders) and (not rest or set.intersection(*rest)):
                continue
            request = _muted(
                request,
                {
                    key
                    for key in map(_key, request.pieces)
                    if any(kept[i].anchor > request.anchor for i in holders.get(key, ()))
                },
            )
        for key in {_key(piece) for piece in (*request.pieces, *request.cache_key) if piece.kind != "fork"}:
            holders[key].append(len(kept))
        for piece in request.pieces if request.anchor is not Anchor.FILE else ():
            texts[piece.site.path].append(piece)
        kept.append(request)
    return sorted(kept, key=lambda request: (request.site, request.caller or request.site))


def _has_own_guess(request: Request, holders: dict[Hashable, list[int]]) -> bool:
    return request.anchor is Anchor.FILE and any(
        piece.hole and _key(piece) not in holders for piece in request.pieces
    )


def _is_loaded(request: Request, pieces: list[Piece]) -> bool:
    """Whether code is seen to load a prompt file and to fill its slots."""
    site = request.site
    inside = [
        piece for piece in pieces if piece.site.line <= site.end_line and piece.site.end_line >= site.line
    ]
    slots = {piece.text for piece in request.pieces if piece.hole}
    unfilled = re.compile(rf"[{{$]\s*(?:{'|'.join(map(re.escape, sorted(slots)))})\b") if slots else None
    return bool(inside) and not (
        unfilled and any(piece.kind == "text" and unfilled.search(piece.text) for piece in inside)
    )


def _muted(request: Request, judged: set[Hashable]) -> Request:
    def muted(piece: Piece) -> Piece:
        if piece.hole is None or _key(piece) not in judged:
            return piece
        return replace(piece, kind="history" if piece.kind == "history" else "unknown", hole=None)

    return replace(request, pieces=tuple(map(muted, request.pieces)))
