"""Windows on a history, as the interpreter meets them: each is judged by `replay`, and stays on its list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Set
from itertools import takewhile
from weakref import WeakKeyDictionary, WeakSet

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.interpreter import roles
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.replay import screening, sites
from prefixlint.interpreter.replay.conversation import FEWEST_MESSAGES, ORDINARY_LENGTH, Change
from prefixlint.interpreter.replay.occasions import Occasion, occasion_of
from prefixlint.interpreter.replay.screening import names_a_history as names_a_history
from prefixlint.interpreter.replay.values import AccessPath
from prefixlint.interpreter.sources import LIFETIMES
from prefixlint.interpreter.values import Branch, Items, Repeat, Unknown, Value
from prefixlint.interpreter.world import World
from prefixlint.model.decision import Reason
from prefixlint.model.report import Confidence, Skipped
from prefixlint.model.request import Hole
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.journal import Question
from prefixlint.source.module import Definition
from prefixlint.source.project import Project
from prefixlint.source.syntax import dotted, walk

RULE = Change.SLIDES.value

_TRIES = 2
"""Replays for the edits in one loop: one for each arm of a condition that cannot be decided."""

_WHAT = {
    Change.SLIDES: "the start of the history",
    Change.REWRITES: "an old message",
    Change.PILES_UP: "a marker on each turn",
}


class _Result(Struct, frozen=True):
    hole: Hole | None
    executed: Set[Site] = frozenset()
    """The statements that the replay ran."""
    too_costly: AccessPath | None = None
    """The list on which the function's turns take more steps than a replay has."""
    if_messages: Hole | None = None
    """The hole that there is if the list is a conversation, which the replayed code does not show."""


_SCREENED_OUT = _Result(None)

_TESTED: WeakKeyDictionary[
    Project, dict[tuple[Site, sites.PointKind], tuple[_Result, set[Question], set[Skipped]]]
]
_TESTED = WeakKeyDictionary()
"""Each result with its page of the journal, which every root that uses the result takes over."""

_REPLAYING: WeakSet[World] = WeakSet()
"""The worlds of running replays. What a replay asks of the interpreter must start no other replay."""


def is_window(hole: Hole) -> bool:
    return hole.rule == RULE


def window_at(m: Machine, site: Site, frame: Frame, items: Items = ()) -> Hole | None:
    """The hole for the slice, removal, queue or loop at a site, if it moves a history's start on most turns.

    `items` are the members of the list that is cut, where they are seen.
    """
    definition = frame.definition
    place = sites.window_at(definition, site) if definition and frame.rendering is None else None
    if definition is None or place is None:
        return None
    is_conversation = place.takes_suffix and roles.holds_turns(m, items)
    if not is_conversation and not _is_on_a_route(m, definition, place):
        return None
    result = _tested(m.world, definition, place)
    hole = (is_conversation and result.if_messages) or result.hole
    return hole if hole and is_window(hole) else None


def _is_on_a_route(m: Machine, definition: Definition, place: sites.ProgramPoint) -> bool:
    """True if a cut may reach a request. A replay is too costly for every list that is met."""
    index, site = m.world.index, place.node.site
    if definition.site == m.site or index.is_on_a_route(site):
        return True
    if (
        isinstance(place.node, ir.Subscript)
        and place.takes_suffix
        and names_a_history(dotted(place.node.value))
    ):
        return True
    return any(one.kind == "reshaping" for one in index.entry_points(definition.site))


def window_of_slice(m: Machine, expr: ir.Subscript, frame: Frame, items: Items = ()) -> Hole | None:
    """Like `window_at`. In a template, which is not replayed, any suffix is taken for a window."""
    if frame.rendering is None:
        return window_at(m, expr.site, frame, items)
    is_named = names_a_history(dotted(expr.value))
    return (
        _hole(Change.SLIDES, expr.site, "high" if is_named else "medium") if sites.is_suffix(expr) else None
    )


def window_of(messages: int, site: Site) -> Hole | None:
    """The hole for a history that something outside the code holds to its newest messages."""
    sure: Confidence = "medium" if messages < ORDINARY_LENGTH else "low"
    return _hole(Change.SLIDES, site, sure, messages) if messages >= FEWEST_MESSAGES else None


def faults_at(
    world: World, definition: Definition, places: Iterable[sites.ProgramPoint]
) -> dict[Hole, sites.ProgramPoint]:
    """The faults at these places. An edit that an earlier replay has run gets no replay of its own."""
    found: dict[Hole, sites.ProgramPoint] = {}
    executed: set[Site] = set()
    tries: Counter[ir.Node] = Counter()
    for place in places:
        loop = place.loop or place.node
        if place.is_window or place.home or (place.statement.site not in executed and tries[loop] < _TRIES):
            result = _tested(world, definition, place)
            if not place.is_window:
                executed |= result.executed
                tries[loop] += bool(result.executed)
            if result.hole is not None:
                found.setdefault(result.hole, place)
    return found


def _tested(world: World, definition: Definition, place: sites.ProgramPoint) -> _Result:
    if world in _REPLAYING:
        return _SCREENED_OUT
    memo, journal = _TESTED.setdefault(world.project, {}), world.project.journal
    key = place.node.site, place.kind
    if key not in memo:
        own = world.fresh()
        _REPLAYING.add(own)
        with journal.page() as (asked, skipped):
            result = _SCREENED_OUT
            if screening.may_move(own, definition, place):
                result = _test(own, definition, place, _too_costly(world, definition, place))
                result = _with_occasion(own, definition, place, result)
            memo[key] = result, asked, skipped
    result, asked, skipped = memo[key]
    journal.copy_in(asked, skipped)
    return result


def _too_costly(world: World, definition: Definition, place: sites.ProgramPoint) -> AccessPath | None:
    """The list on which an earlier place's replay ran out of steps, as this one's would in the same code."""
    places = () if place.takes_suffix else sites.places_in(definition)
    for earlier in takewhile(lambda one: one.node is not place.node, places):
        if not earlier.takes_suffix and sites.leads_on_to(earlier, place):
            result = _tested(world, definition, earlier)
            if result is not _SCREENED_OUT:
                return result.too_costly
    return None


def _with_occasion(
    world: World, definition: Definition, place: sites.ProgramPoint, result: _Result
) -> _Result:
    """The result of a replay, with a doubt on a fault that is not seen to recur on each turn."""
    found = result.hole or result.if_messages
    if found is None or found.confidence == "low" or found.rule == Change.PILES_UP.value:
        return result
    occasion = occasion_of(world, definition, place)

    def judged(hole: Hole | None, needed: Occasion) -> Hole | None:
        is_seen = hole is None or occasion >= needed
        return hole if is_seen else hole and replace(hole, confidence="low", doubt=Reason.NOT_EACH_TURN)

    # A cut with no limit of its own is a window only if it is made again and again.
    needed = Occasion.EACH_CALL if place.has_own_limit or not place.is_window else Occasion.EACH_TURN
    # Where nothing shows that the members are messages, only a request that is given them can.
    hole = judged(result.hole, Occasion.EACH_TURN if result.if_messages else needed)
    return replace(result, hole=hole, if_messages=judged(result.if_messages, needed))


def _test(
    world: World, definition: Definition, place: sites.ProgramPoint, too_costly: AccessPath | None
) -> _Result:
    # The replay's classes extend one another, so they are loaded once the interpreter's modules are.
    from prefixlint.interpreter.replay import experiment

    outcome = experiment.test(world, definition, place, too_costly)
    fault = outcome.fault
    listed = place.subject.value if isinstance(place.subject, ir.Subscript) else place.subject
    names = (one for one in walk(listed) if isinstance(one, ir.Name | ir.Attribute | ir.Subscript))
    is_named = any(
        names_a_history(dotted(one)) for one in (place.subject, *names) if isinstance(one, ir.Expr)
    )
    if fault is None:
        is_open = outcome.is_cut_short and not is_named and any(type(one) is ir.If for one in place.around)
        is_seldom = place.is_in_handler or outcome.is_turned_away or is_open
        if outcome.is_replayed or not place.takes_suffix or (is_seldom and not is_named):
            return _Result(None, outcome.executed, outcome.too_costly)
        assumed = _hole(Change.SLIDES, place.site, "low" if is_seldom else "medium")
        return _Result(assumed, if_messages=None if is_named else assumed)
    sure: Confidence = "low" if fault.is_seldom else "medium" if fault.is_inferred else "high"
    of_messages = _hole(fault.change, fault.site, sure, fault.messages)
    if fault.reads_roles or is_named:
        return _Result(of_messages, outcome.executed)
    is_anywhere = fault.is_guessed and place.gives_a_list and not place.has_own_limit
    if is_anywhere or not fault.stays_a_list:
        return _Result(None, outcome.executed, if_messages=of_messages)
    of_any_list = _hole(fault.change, fault.site, "low" if fault.is_seldom else "medium", fault.messages)
    return _Result(of_any_list, outcome.executed, if_messages=of_messages)


def _hole(change: Change, site: Site, confidence: Confidence, messages: int = 0) -> Hole:
    doubt = Reason.RARELY_FULL if confidence == "low" else None
    lifetime = LIFETIMES["request"]
    return Hole(change.value, _WHAT[change], lifetime, site, confidence, window=messages, doubt=doubt)


def _is_written_out(items: Items) -> bool:
    return all(
        all(map(_is_written_out, item.arms)) if isinstance(item, Branch) else isinstance(item, Value)
        for item in items
    )


def slide(items: Items, hole: Hole, kept: int) -> Items:
    """The items with all but the first `kept` in a window. A list of written-out messages is unchanged."""
    if items and _is_written_out(items):
        return items
    for at, item in enumerate(items):
        if isinstance(item, Branch) and item.fork.kind == "caller":
            arms = [(*items[:at], *arm, *items[at + 1 :]) for arm in item.arms]
            if any(map(_is_written_out, arms)):
                return (Branch(item.fork, tuple(slide(arm, hole, kept) for arm in arms)),)
    return (*items[:kept], Repeat(items[kept:], hole, Unknown("earlier turns", hole.made)))
