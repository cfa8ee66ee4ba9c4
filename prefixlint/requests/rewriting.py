"""Requests for code that reshapes a history, where the interpreter does not carry the list to its call."""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.index.queries import Reach
from prefixlint.interpreter import history
from prefixlint.interpreter.replay import sites
from prefixlint.interpreter.replay.conversation import Change
from prefixlint.interpreter.world import World
from prefixlint.model.facts import Evidence
from prefixlint.model.request import Anchor, Hole, Misuse, Piece, Request
from prefixlint.requests import system_swaps
from prefixlint.source.module import Definition


def requests_in(world: World, definition: Definition) -> list[Request]:
    """A fragment for each fault that the test of a history finds in a definition."""
    index, whole = world.index, world.index.reach(definition.site)
    is_sent = whole is not None and whole.is_messages
    # An edit of old messages has no other use, so it counts in a library that never sends them too.
    if not is_sent and not history.names_a_history(definition.masked_header):
        return []

    def reach_of(place: sites.Place) -> Reach | None:
        """A removal or a loop has no value of its own that could be followed."""
        reach = index.reach(place.node.site) if place.gives_a_list else whole
        return reach if reach is not None and reach.is_messages else None

    places = (place for place in sites.places_in(definition) if not place.is_window or reach_of(place))
    found = [(hole, reach_of(place)) for hole, place in history.faults_at(world, definition, places).items()]
    found += [(hole, whole) for hole in system_swaps.swaps_in(world, definition)]
    return [_fragment(world, definition, hole, reach) for hole, reach in found]


def _fragment(world: World, definition: Definition, hole: Hole, reach: Reach | None) -> Request:
    turns = Piece("history", "history", 1, 1, "earlier turns", hole.made, hole=hole)
    request = Request(
        definition.site,
        Anchor.PART,
        (turns,),
        sent=reach.sends if reach else (),
        link=Evidence.INFERRED,
        reuse=world.index.reuse(definition.site),
        may_be_marked=True,
        is_fragment=True,
    )
    if hole.rule != Change.PILES_UP.value:
        return request
    problem = "each turn adds a breakpoint to the history, and the API accepts four"
    advice = "mark only the newest messages, and take the marker off older ones"
    misuse = Misuse(hole.made, problem, advice, is_rejected=True)
    return replace(request, pieces=(replace(turns, hole=None),), misuses=(misuse,))
