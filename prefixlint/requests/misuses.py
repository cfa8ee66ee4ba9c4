"""Markers and cache options that an API does not take as they are written.

A marker that does nothing leaves the pieces, so that every check sees the request as the provider does.
"""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from prefixlint.catalog.layouts import Layout
from prefixlint.catalog.providers import Providers
from prefixlint.interpreter import conditions
from prefixlint.interpreter.values import MISSING, Choice, Unknown, Value, written_at
from prefixlint.model.caching import CacheRules
from prefixlint.model.markers import MARKER_TYPES, how_to_mark, key_for
from prefixlint.model.request import Marker, MarkerPlace, Misuse, Piece, Request
from prefixlint.requests import markers
from prefixlint.requests.frameworks import options
from prefixlint.requests.piece_writer import PieceWriter

_PLACES: dict[MarkerPlace, str] = {
    "block": "inside a content block",
    "item": "as an item of a list",
    "message": "on a message",
    "tool": "inside a tool",
    "request": "on the request",
}


def without_idle_markers(request: Request, layout: Layout, providers: Providers) -> Request:
    """The request with each marker that its API does not take moved from `pieces` to `misuses`."""
    is_stated = request.model and request.platform and not request.model_is_default
    rules = providers.rules_for(request.model, request.platform) if request.model and is_stated else None
    kept, misuses, may_be_marked = [], list(request.misuses), request.may_be_marked
    for piece in request.pieces:
        marker = piece.marker
        if marker and (misuse := _misuse(piece, marker, request, layout, rules)):
            misuses.append(misuse)
        elif marker and marker.key in markers.MISSPELT:
            may_be_marked = True  # Where the API is not known, other code may still translate the key.
        else:
            kept.append(piece)
    return replace(
        request, pieces=tuple(kept), misuses=tuple(dict.fromkeys(misuses)), may_be_marked=may_be_marked
    )


def _misuse(
    piece: Piece, marker: Marker, request: Request, layout: Layout, rules: CacheRules | None
) -> Misuse | None:
    if not layout.marker_places:
        return None
    key = next((key for key in layout.marker_places if key == marker.key), None)
    is_rejected = layout.rejects_other_keys
    own = rules if rules and _is_foreign(rules, request, layout) else None
    if key is None:
        problem = f"`{marker.key}` is no marker of this API"
    elif marker.place not in layout.marker_places[key]:
        problem = f"this API takes no `{key}` {_PLACES[marker.place]}"
    elif is_rejected and marker.is_bare:
        problem = f"`{key}` must be a mapping"
    elif is_rejected and marker.kind not in ("", MARKER_TYPES.get(key, marker.kind)):
        problem = f"`{key}` has no type `{marker.kind}`"
    elif is_rejected and own and key_for(request, own) not in (key, None):
        # The body is in the shape of the model's maker, which has one key.
        problem = f"`{key}` is no marker of {own.model}"
    elif own and own.treatment(key) == "ignored":
        problem, is_rejected = f"`{key}` is no marker of {own.model}", False
    elif own and marker.place == "request" and own.honours_markers and own.top_level_marker == "ignored":
        problem, is_rejected = f"{own.model} takes no marker {_PLACES[marker.place]}", False
    else:
        return None
    how = how_to_mark(request, rules)
    return Misuse(piece.site, problem, f"use {how}" if how else "remove it", is_rejected, piece.path)


def _is_foreign(rules: CacheRules, request: Request, layout: Layout) -> bool:
    """Whether the API carries the markers of several providers, and the model is known to need its own."""
    is_direct = rules.known and rules.platform == request.platform and not layout.converts_markers
    return is_direct and len(layout.marker_places) > 1


def conflicts(w: PieceWriter, layout: Layout, root: Value) -> Iterator[Misuse]:
    """A misuse for each pair of arguments that the API rejects together.

    Only arguments that are given on every path count, since optional ones are mostly alternatives.
    """
    for conflict in layout.conflicts:
        if not _is_always_given(w, options.at(w, root, conflict.path)):
            continue
        for path in conflict.excludes:
            if _is_always_given(w, value := options.at(w, root, path)):
                first, second = (each.rpartition(".")[2] for each in (conflict.path, path))
                problem = f"`{second}` is sent beside `{first}`"
                site = getattr(w.m.force(value), "site", w.site)
                yield Misuse(written_at(value, site if site.path else w.site), problem, conflict.advice, True)


def _is_always_given(w: PieceWriter, value: Value) -> bool:
    value = w.m.force(value)
    if isinstance(value, Unknown):
        # A parameter may be None, but what a library's call returned is there.
        base = value.base if value.origin == "derived" else None
        return isinstance(base, Unknown) and (value.is_library or w.m.world.index.hands_off(base.site))
    return value is not MISSING and not isinstance(value, Choice) and conditions.truth(w.m, value) is True
