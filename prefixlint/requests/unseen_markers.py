"""The markers that the index sees on the way to a call, beyond those that the interpreter found in it."""

from __future__ import annotations

import re

from prefixlint.catalog.layouts import Layout
from prefixlint.model.request import Misuse, Piece
from prefixlint.model.site import Site
from prefixlint.requests import markers
from prefixlint.requests.piece_writer import PieceWriter


def may_add_markers(w: PieceWriter, layout: Layout, pieces: tuple[Piece, ...]) -> bool:
    """Whether a marker that this API reads is written at some place that the pieces do not account for."""
    seen = [piece.site for piece in pieces if piece.kind == "breakpoint"]
    has_points = any(piece.kind == "breakpoint" and piece.marker is None for piece in pieces)
    return any(
        _is_read(layout, key)
        and not (has_points and key == layout.injection_points)
        and not (_is_among(site, seen) and _is_used_once(w, site))
        for key, site in w.m.world.index.marker_sites(w.site)
    )


def misspelt(w: PieceWriter, layout: Layout, pieces: tuple[Piece, ...]) -> tuple[Misuse, ...]:
    """A misuse for each marker key in another naming style, if nothing on the way writes one that works."""
    written = w.m.world.index.marker_sites(w.site) if layout.marker_places else ()
    if any(_is_read(layout, key) for key, _ in written) or any(piece.marker for piece in pieces):
        return ()
    advice = f"spell it `{next(iter(layout.marker_places), '')}`" if layout.converts_markers else ""
    return tuple(
        Misuse(site, f"`{key}` is no marker of this API", advice, False)
        for key, site in written
        if key in markers.MISSPELT
    )


def _is_read(layout: Layout, key: str) -> bool:
    if key not in markers.KEYS or not layout.marker_places:
        return True
    # A library that converts markers reads Bedrock's own only among the tools.
    return key in layout.marker_places and not (layout.converts_markers and key == "cachePoint")


def _is_among(site: Site, others: list[Site]) -> bool:
    return any(
        other.path == site.path and other.line <= site.end_line and site.line <= other.end_line
        for other in others
    )


def _is_used_once(w: PieceWriter, site: Site) -> bool:
    """Whether the helper or constant that holds a marker has one use, and so marks nothing unseen."""
    project = w.m.project
    holder = project.definition_at(site)
    if holder is None or holder is project.definition_at(w.site):
        return True
    if holder.name:
        return len(w.m.world.index.callers(holder.site)) <= 1
    # A constant is named where it is defined, and at each use.
    name = re.split(r"\W", holder.text.lstrip(), maxsplit=1)[0]
    return len(re.findall(rf"\b{name}\b", holder.module.text)) <= 2
