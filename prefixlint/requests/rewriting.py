"""Requests for code that reshapes a history, where the interpreter does not carry the list to its call."""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.interpreter import history
from prefixlint.interpreter.replay import sites
from prefixlint.interpreter.replay.conversation import Change
from prefixlint.interpreter.world import World
from prefixlint.model.request import Anchor, Hole, Misuse, Piece, Request
from prefixlint.source.module import Definition


def requests_in(world: World, definition: Definition) -> list[Request]:
    """A fragment for each fault that the test of a history finds in a definition."""
    places = (place for place in sites.places_in(definition) if not place.is_window)
    return [_fragment(definition, hole) for hole in history.faults_at(world, definition, places)]


def _fragment(definition: Definition, hole: Hole) -> Request:
    turns = Piece("history", "history", 1, 1, "earlier turns", hole.made, hole=hole)
    request = Request(definition.site, Anchor.PART, (turns,), may_be_marked=True, is_fragment=True)
    if hole.rule != Change.PILES_UP.value:
        return request
    problem = "each turn adds a breakpoint to the history, and the API accepts four"
    advice = "mark only the newest messages, and take the marker off older ones"
    misuse = Misuse(hole.made, problem, advice, is_rejected=True)
    return replace(request, pieces=(replace(turns, hole=None),), misuses=(misuse,))
