"""The replays that one place needs: which list is the history, how it is kept, and who calls the code."""

from __future__ import annotations

from collections.abc import Iterator, Set
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.interpreter.replay import faults
from prefixlint.interpreter.replay.conversation import SHORT_LENGTH, Change
from prefixlint.interpreter.replay.faults import Fault
from prefixlint.interpreter.replay.guards import guards_of
from prefixlint.interpreter.replay.occasions import REPLAYED_LEVELS, calls_of
from prefixlint.interpreter.replay.outside import Allowance, Outside
from prefixlint.interpreter.replay.sites import ProgramPoint
from prefixlint.interpreter.replay.state import CallPath
from prefixlint.interpreter.replay.turns import FEWEST_TURNS, Replay, conversation_loop, spelling
from prefixlint.interpreter.replay.values import AccessPath, TooShortError
from prefixlint.interpreter.world import World
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Definition

_STEPS = 60_000
"""For all the replays of one place: enough for a loop over every message on each turn."""

_SUFFIX_STEPS = 20_000
"""For `x[-n:]`, which is still taken for a window when they run out."""

_CALLS = 6
"""With more calls than this, the code is taken to run on every turn."""


class Outcome(Struct, frozen=True):
    is_replayed: bool
    """False if the replay did not bring the conversation to the place."""
    fault: Fault | None = None
    depends_on_caller: bool = False
    """The fault is there only if the caller keeps what the function leaves, or only if it does not."""
    asks_callers: bool = False
    """The code changes a history and does not itself add a turn, so it may be called only now and then."""
    is_turned_away: bool = False
    """The conversation was there, and a condition or a limit kept it from being cut."""
    executed: Set[Site] = frozenset()
    is_cut_short: bool = False
    """The steps ran out."""
    too_costly: AccessPath | None = None


_NOT_REPLAYED = Outcome(is_replayed=False)


def test(world: World, definition: Definition, place: ProgramPoint, too_costly: AccessPath | None) -> Outcome:
    """Replay a place, from its own function and then from its callers, and say what it does.

    No steps are spent on `too_costly`, a list on which they have run out before.
    """
    allowance = Allowance(_SUFFIX_STEPS if place.takes_suffix else _STEPS, too_costly)
    outcome = _with_callers(world, definition, CallPath(place, place), REPLAYED_LEVELS, allowance)
    # A cut under a test of the size may leave room to grow, so that alone is no window.
    is_open = allowance.steps < 0 and place.is_under_a_size_test
    return replace(
        outcome,
        is_turned_away=outcome.is_turned_away or is_open,
        is_cut_short=allowance.steps < 0,
        too_costly=allowance.too_costly,
    )


def _with_callers(
    world: World, definition: Definition, route: CallPath, levels: int, allowance: Allowance
) -> Outcome:
    own = _outcome(world, definition, route, allowance)
    fault = own.fault
    if fault is None or fault.is_seldom or not (own.asks_callers or own.depends_on_caller):
        return own
    calls = list(_calls(world, definition, route)) if levels else []
    best: Outcome | None = None
    for caller, longer in calls if len(calls) <= _CALLS else ():
        found = _with_callers(world, caller, longer, levels - 1, allowance)
        if not found.is_replayed and any(
            guard.is_threshold for guard in guards_of(longer.start) if guard.holds
        ):
            # The change may well bring the history back under the limit for many turns.
            found = Outcome(True, replace(fault, is_seldom=True))
        is_every_turn = found.fault is not None and not found.fault.is_seldom
        if is_every_turn or not (found.is_replayed or own.depends_on_caller):
            return own
        if found.is_replayed and (best is None or best.fault is None):
            best = Outcome(True, found.fault and replace(fault, is_seldom=True))
    if best is not None or not own.depends_on_caller:
        return best or own
    return Outcome(True, replace(fault, is_seldom=True) if fault.change is Change.SLIDES else None)


def _calls(world: World, definition: Definition, route: CallPath) -> Iterator[tuple[Definition, CallPath]]:
    function = route.start.function
    if function is None or function is not route.start.around[0] or definition.name.startswith("__"):
        return
    for caller, start in calls_of(world, route.start):
        is_ordinary = not start.is_in_handler and not any(guard.is_rare for guard in guards_of(start))
        if is_ordinary and caller is not definition and isinstance(start.node, ir.Call):
            yield caller, CallPath(route.place, start, (*route.calls, (route.start, start.node, definition)))


def _outcome(world: World, definition: Definition, route: CallPath, allowance: Allowance) -> Outcome:
    if route.start.is_in_handler:
        return _NOT_REPLAYED
    outside, outcome = Outside(world, definition, allowance), _NOT_REPLAYED
    for loop, source in _sources(outside, route):
        outside.is_stretched = outside.could_stretch = False
        outside.guesses.clear()
        found = _on_source(outside, route, loop, source)
        if found.fault is not None and outside.has_switches and not outside.reads_switches:
            outside.reads_switches = True
            found = _on_source(outside, route, loop, source)
        if not found.is_replayed and outside.could_stretch and route.place.has_own_limit:
            outside.is_stretched, outside.length = True, SHORT_LENGTH
            stretched = _on_source(outside, route, loop, source)
            found = stretched if stretched.is_replayed else found
        if found.fault is not None:
            return found
        outcome = found if found.is_turned_away and not outcome.is_replayed else outcome
        if found.is_replayed or (allowance.steps < 0 and not outcome.is_replayed):
            outcome = found
            if route.place.is_window:
                break
    return outcome


def _sources(outside: Outside, route: CallPath) -> Iterator[tuple[ir.For | ir.While | None, AccessPath]]:
    if found := conversation_loop(route.start):
        loop, grown = found
        sources = Replay(outside, route, loop, None).sources()
        lasting = [path for path in sources if {spelling(path), spelling(path[1:])} & grown]
        yield from ((loop, path) for path in lasting)
    sources = Replay(outside, route, None, None).sources()
    # A queue is tested on the conversation itself, since other code fills it.
    yield from ((None, path) for path in sources or ([("<none>",)] if route.place.is_queue else []))


def _played(
    outside: Outside, route: CallPath, loop: ir.For | ir.While | None, source: AccessPath, **how: bool
) -> Replay:
    while True:
        with suppress(TooShortError):
            return Replay(outside, route, loop, source, **how).play()


def _on_source(
    outside: Outside, route: CallPath, loop: ir.For | ir.While | None, source: AccessPath
) -> Outcome:
    allowance = outside.allowance
    if source == allowance.too_costly and not route.calls:
        allowance.steps = 0
    had_most_steps = allowance.steps > _STEPS // 2
    replay = _played(outside, route, loop, source)
    if replay.is_cut_short and had_most_steps and len(replay.turns) < FEWEST_TURNS and not route.calls:
        allowance.too_costly = source
    if loop is not None and not replay.hands_on:
        return _NOT_REPLAYED  # It only builds a list.
    fault = faults.fault_in(replay)
    if fault is None and replay.wants_blocks and not route.place.is_window:
        replay = _played(outside, route, loop, source, in_blocks=True)
        fault = faults.fault_in(replay)
    is_replayed = replay.has_reshaped and not replay.is_cut_short
    is_window = route.place.is_window
    is_kept = loop is None and (replay.gives_back or not is_window)
    outcome = Outcome(
        is_replayed,
        fault,
        asks_callers=is_kept and not replay.adds_turns,
        is_turned_away=replay.is_turned_away,
        executed=replay.executed,
    )
    is_sure = is_window and fault is not None and route.place.has_own_limit
    if not (replay.is_handed_in and replay.gives_back and is_replayed) or is_sure:
        return outcome
    other = faults.fault_in(_played(outside, route, loop, source, in_blocks=replay.in_blocks, keeps=False))
    if is_window and fault is not None:
        # Only a list that is never stored shows whether the cut holds it to a size.
        return replace(outcome, fault=other) if other and other.is_seldom else outcome
    differs = (fault is None) is not (other is None) and (replay.has_slack or not is_window)
    return replace(outcome, fault=other or fault, depends_on_caller=differs)
