"""Requests for code that reshapes a history, where the interpreter does not carry the list to its call."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from prefixlint.index.queries import Reach
from prefixlint.interpreter import history
from prefixlint.interpreter.replay import sites
from prefixlint.interpreter.replay.conversation import MARKER_KEYS, Change
from prefixlint.interpreter.world import World
from prefixlint.model.evidence import Evidence
from prefixlint.model.request import Anchor, Hole, Misuse, Piece, Request
from prefixlint.requests import system_swaps
from prefixlint.source.module import Definition, Module

# Each starts with fixed text, so searching for them one by one is quicker than for all at once.
_RESHAPES = [
    re.compile(one)
    for one in (
        r"\[(?:\w*: *-|-(?:[2-9]|\d\d))",
        r"len\([\w.]+\) *-",
        r"- *len\(",
        r"reversed\(",
        r"\.insert\(",
        "maxlen",
        r"trim_messages\(",
    )
]
_RETURNS = re.compile(r"\breturn [\w\[]")
_SETS_CONTENT = re.compile(r"""(?:\.content|\[["']content["']\]) = """)
_OVER_A_FIELD = re.compile(r" in (?:\w+\()*self\.(\w+)")
_LOOPS = re.compile(r"\bfor \w")


def definitions_in(world: World, module: Module) -> Iterator[Definition]:
    """Functions that may edit a history through a loop's variable, which the index does not follow."""
    marks = any(key in module.text for key in MARKER_KEYS)
    offsets = (
        match.start() for one in (*_RESHAPES, *[_LOOPS] * marks) for match in one.finditer(module.mask)
    )
    for definition in dict.fromkeys(map(module.definition_at, offsets)):
        is_function = definition is not None and definition.kind == "function"
        if definition and is_function and (_edits_by_name(definition) or _reach_of(world, definition)):
            yield definition


def _as_messages(reach: Reach | None) -> Reach | None:
    return reach if reach is not None and reach.is_messages else None


def _stands_for_a_prompt(world: World, definition: Definition, reach: Reach) -> bool:
    """Whether a function makes system text from a history, as a framework's `prompt` function may.

    Such a function can return all the messages, though the index sees a text.
    """
    names = filter(history.names_a_history, world.index.material(definition.site)) if reach.sends else ()
    return any("system" in world.index.sorts(definition.site, name) for name in names)


def _reach_of(world: World, definition: Definition) -> Reach | None:
    """Where a function's messages are sent. For an edit in place, where the list is sent from."""
    index = world.index
    own = index.reach(definition.site)
    if own and (own.is_messages or _stands_for_a_prompt(world, definition, own)):
        return own
    is_edited = any(
        "content." in index.sorts(definition.site, name) for name in index.material(definition.site)
    )
    is_edited |= bool(_SETS_CONTENT.search(definition.text))
    is_in_place = is_edited or ("content" in definition.text and not _RETURNS.search(definition.text))
    calls = index.callers(definition.site) if is_in_place else ()
    callers = filter(None, (world.project.definition_at(call.site) for call in calls))
    fields = _OVER_A_FIELD.findall(definition.text) if is_in_place else ()
    reaches = chain((index.reach(caller.site) for caller in callers), map(index.field_reach, fields))
    return next(filter(None, map(_as_messages, reaches)), None)


def _edits_by_name(definition: Definition) -> bool:
    """Whether a function names `content` and takes a history, by its parameters' names.

    Such an edit counts even in a library that sends nothing itself.
    """
    return "content" in definition.text and history.names_a_history(
        definition.masked_header.partition("(")[2]
    )


def requests_in(world: World, definition: Definition) -> list[Request]:
    """A one-piece request for each fault that replaying the definition on a model conversation finds."""
    index, whole = world.index, _reach_of(world, definition)

    def reach_of(place: sites.ProgramPoint) -> Reach | None:
        """Where the list at a place is sent. For a removal or a loop, where the function's result is."""
        if place.is_in_text:
            return None
        if whole and (place.is_converted or not whole.is_messages):
            return whole
        return _as_messages(index.reach(place.node.site if place.gives_a_list else definition.site))

    found = [(hole, index.reach(definition.site)) for hole in system_swaps.swaps_in(world, definition)]
    if whole or _edits_by_name(definition):
        places = (place for place in sites.places_in(definition) if not place.is_window or reach_of(place))
        faults = history.faults_at(world, definition, places)
        found += [(hole, reach_of(place) or whole) for hole, place in faults.items()]
    return [_fragment(world, definition, hole, reach) for hole, reach in found]


def _fragment(world: World, definition: Definition, hole: Hole, reach: Reach | None) -> Request:
    if not (reach and reach.sends) and hole.rule != Change.PILES_UP.value and world.index.has_sends():
        hole = replace(hole, guessed=True)  # Lists of messages are also edited to be stored or shown.
    turns = Piece("history", "history", 1, 1, "earlier turns", hole.made, hole=hole)
    request = Request(
        definition.site,
        Anchor.PART,
        (turns,),
        sent=reach.sends if reach else (),
        link=Evidence.TRACED if reach and any(map(definition.site.holds, reach.sends)) else Evidence.INFERRED,
        reuse=world.index.reuse(definition.site),
        may_be_marked=True,
        is_fragment=True,
    )
    if hole.rule != Change.PILES_UP.value:
        return request
    problem = "each turn adds a breakpoint to the history, and the API accepts four"
    advice = "mark only the newest messages, and take the marker off older ones"
    misuse = Misuse(hole.made, problem, advice, is_rejected=True)
    # A marker is written for nothing but a request.
    link = Evidence.TRACED if request.sent else request.link
    return replace(request, pieces=(replace(turns, hole=None),), misuses=(misuse,), link=link)
