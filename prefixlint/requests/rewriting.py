"""Requests for code that reshapes a history, where the interpreter does not carry the list to its call."""

from __future__ import annotations

from prefixlint.interpreter import history
from prefixlint.interpreter.replay import sites
from prefixlint.interpreter.replay.conversation import Change
from prefixlint.interpreter.world import World
from prefixlint.model.request import Anchor, Hole, Piece, Request
from prefixlint.source.module import Definition


def requests_in(world: World, definition: Definition) -> list[Request]:
    """A fragment for each fault that the test of a history finds in a definition."""
    places = (place for place in sites.places_in(definition) if not place.is_window)
    holes = history.faults_at(world, definition, places)
    return [
        Request(definition.site, Anchor.PART, _pieces(hole), may_be_marked=True, is_fragment=True)
        for hole in holes
    ]


def _pieces(hole: Hole) -> tuple[Piece, ...]:
    if hole.rule != Change.PILES_UP.value:
        return (Piece("history", "history", 1, 1, "earlier turns", hole.made, hole=hole),)
    turns = Piece("history", "history", 1, 1, "earlier turns", hole.made)
    return turns, Piece("breakpoint", "history", 1, 1, "", hole.made, repeated=True)
