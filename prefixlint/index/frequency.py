"""How often code runs, judged from the loops and handlers that lead to it.

A turn is one thing that a user says, with all that is done to answer it. A step is one request of a turn.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import starmap

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.call_graph import CallGraph
from prefixlint.index.facts import Call, Entry, Group, Loop, Write
from prefixlint.index.sends import Send
from prefixlint.index.traversal import reachable
from prefixlint.index.units import CONSTRUCTORS, Unit
from prefixlint.model.evidence import Reuse
from prefixlint.model.lifetime import Scope

CallPlace = tuple[Unit, int]
"""The unit and offset of a call."""


class Frequency:
    def __init__(self, graph: CallGraph, sends: Sequence[Send]) -> None:
        self._graph, self._sends, self._words = graph, sends, load_conventions()
        self._calls_of = cache(self._places_that_call)
        self._callers = cache(lambda unit: list(dict.fromkeys(above for above, _ in self._calls_of(unit))))
        self._waits_for_a_user = cache(self._reads_input)
        self.made_for = cache(self._made_for)
        self.is_one_request = cache(self._is_one_request)
        self.sending_calls = cache(lambda unit: list(filter(self.sends, unit.calls)))
        self.has_a_sending_loop = cache(self._has_a_sending_loop)
        self.runs_each_turn = cache(self._runs_each_turn)
        self.runs_in_a_turn = cache(self._runs_in_a_turn)
        self.kept_by_loops = cache(self._kept_by_loops)

    @cached_property
    def sending(self) -> set[Unit]:
        """The units that send a request, directly or through the calls that they make."""
        found = {send.unit for send in self._sends if not send.is_declaration}
        return {above for above in self._above(*found) if above.name not in CONSTRUCTORS}

    @cached_property
    def sending_by_path(self) -> dict[str, list[Unit]]:
        found = defaultdict(list)
        for unit in self.sending:
            found[unit.file.module.path].append(unit)
        return found

    def _above(self, *units: Unit) -> Iterator[Unit]:
        """These units, and all that call them directly or indirectly."""
        return reachable(units, self._callers)

    def leading_to(self, units: Iterable[Unit]) -> set[Unit]:
        """These units, and all that call them directly or indirectly."""
        return set(self._above(*units))

    def _places_that_call(self, unit: Unit) -> list[CallPlace]:
        if unit.kind != "function":
            return []
        if unit.is_property:
            return [(user, user.facts.start) for user in self._graph.files.using(unit.name)]
        is_made = unit.name in CONSTRUCTORS[1:] and unit.owner
        callers = self._graph.callers(unit.owner if is_made and unit.owner else unit)
        return [
            (one.unit, one.call.start)
            for one in callers
            if not one.is_candidate or self._graph.likely_targets(one.unit, one.call)
        ]

    def is_handler(self, unit: Unit) -> bool:
        """Whether a decorator registers a function with a server, a bot or a queue."""
        return self._is_endpoint(unit) or not self._words.handlers.isdisjoint(unit.decorators)

    def _is_endpoint(self, unit: Unit) -> bool:
        return not self._words.endpoints.isdisjoint(unit.decorators)

    def is_served(self, unit: Unit) -> bool:
        """Whether a server's endpoint leads to a unit, so that one process runs it for many conversations."""
        return any(map(self._is_endpoint, self._above(unit)))

    def is_tool(self, unit: Unit) -> bool:
        """Whether a decorator offers a function to a model."""
        return not self._words.tools.isdisjoint(unit.decorators)

    def _runs_in_a_turn(self, unit: Unit) -> bool:
        """Whether a unit can run between two requests, and not only while an object is being made."""
        above = reachable([unit], lambda one: () if one.name in CONSTRUCTORS else self._callers(one))
        return any(one in self.sending or self.is_tool(one) for one in above)

    def constructs(self, unit: Unit, write: Write) -> bool:
        """Whether a write belongs to the making of its object: in a constructor, or just after one."""
        if unit.name in CONSTRUCTORS or unit.kind != "function":
            return True
        given = [one.value for one in unit.writes.get(write.name, ()) if not one.keys]
        calls = [unit.calls[one] for one in given if isinstance(one, int)]
        return (
            write.name not in unit.parameters
            and len(calls) == len(given) == 1
            and any(one.unit.kind == "class" for one in self._graph.targets(unit, calls[0]))
            and not unit.is_in_loop(write.start)
        )

    def runs_between(self, unit: Unit, sends: Sequence[Send]) -> bool:
        """Whether a unit can run between two of these sends, or of any sends if none is given.

        It can if a model or a framework calls it, or a sender does other than ahead of its loop.
        """
        senders = set(self._above(*(send.unit for send in sends))) if sends else self.sending - {unit}
        order, seen = [unit], {unit}
        for one in order:
            if one in senders or self.is_tool(one) or (not one.is_property and self._graph.escapes(one)):
                return True
            for above, offset in () if one.name in CONSTRUCTORS else self._calls_of(one):
                is_ahead = self.has_a_sending_loop(above) and not above.is_in_loop(offset)
                if above not in seen and above.kind == "function" and not (is_ahead and above in senders):
                    seen.add(above)
                    order.append(above)
                elif above.kind != "function" and self.is_in_a_sending_loop(above, offset):
                    return True
        return False

    def turn_calls(self, unit: Unit) -> Iterator[tuple[CallPlace, ...]]:
        """The chains of calls by which a turn gets to a unit. An empty one if a turn starts there."""
        if unit in self.sending and self.has_a_sending_loop(unit):
            if self._takes_steps_of_a_turn(unit):
                yield ()
            return  # What it stores ahead of the loop lasts for all passes.
        if unit in self.sending and not self._calls_of(unit):
            yield ()
        ways: list[tuple[Unit, tuple[CallPlace, ...]]] = [(unit, ())]
        seen = {unit}
        for one, way in ways:
            for place in () if one.name in CONSTRUCTORS else self._calls_of(one):
                above, offset = place
                if above in self.sending and (
                    not self._kept_at(above, offset) or self._takes_steps_of_a_turn(above)
                ):
                    yield (*way, place)
                elif above not in self.sending and above not in seen:
                    seen.add(above)
                    ways.append((above, (*way, place)))

    def _kept_at(self, unit: Unit, offset: int) -> Scope:
        """For how long a value is sent that is made at an offset of a sending unit."""
        return Scope.SHARED if self.is_in_a_sending_loop(unit, offset) else self.kept_by_loops(unit)

    def _kept_by_loops(self, unit: Unit) -> Scope:
        """For how long a unit's loops send what is made ahead of them. SHARED if no loop sends."""
        offsets = [call.start for call in self.sending_calls(unit)]
        loops = [one for one in unit.facts.loops if not one.ends_on_success]
        loops = [one for one in loops if any(one.start <= offset < one.end for offset in offsets)]
        # Where such loops nest, the inner one takes the steps and the outer one the turns.
        is_nested = any(outer.start < one.start < outer.end for outer in loops for one in loops)
        if any(self._waits_for_a_user(unit, one) for one in loops):
            return Scope.CONVERSATION
        if is_nested and not self.runs_each_turn(unit):
            return Scope.CONVERSATION
        return Scope.RUN if loops else Scope.SHARED

    def starts_a_conversation(self, unit: Unit) -> bool:
        """Whether a unit leads to a loop over a user's turns, with no other sending loop between."""

        def sending_callees(one: Unit) -> Iterator[Unit]:
            calls = () if self.kept_by_loops(one) else self.sending_calls(one)
            below = (each for call in calls for each in self._graph.targets(one, call))
            return (each.unit for each in below if not each.is_candidate and each.unit in self.sending)

        below = (one for one in reachable([unit], sending_callees) if one is not unit)
        return any(self.kept_by_loops(one) is Scope.CONVERSATION for one in below)

    def _reads_input(self, unit: Unit, loop: Loop) -> bool:
        """Whether a loop reads what a user says, itself or through a helper."""
        calls = [
            (unit, call)
            for call in unit.calls
            if loop.start <= call.start < loop.end and not self.sends(call)
        ]
        helpers = (one.unit for place in calls for one in self._graph.targets(*place) if not one.is_candidate)
        calls += [(one, call) for one in helpers for call in one.calls]
        names = (f"_{one.last_name(call.callee)}" for one, call in calls)
        return any(name.endswith("_input") or name[1:] in self._words.waits for name in names)

    def _has_a_sending_loop(self, unit: Unit) -> bool:
        """Whether a unit has a loop from which a request is sent, directly or by a callee."""
        return any(unit.is_in_loop(call.start) for call in self.sending_calls(unit))

    def is_in_a_sending_loop(self, unit: Unit, offset: int) -> bool:
        loops = (one for one in unit.facts.loops if one.start <= offset < one.end and not one.ends_on_success)
        return any(loop.start <= call.start < loop.end for loop in loops for call in self.sending_calls(unit))

    def sends(self, call: Call) -> bool:
        """Whether a call sends a request, directly or further down."""
        return call in self._sending_calls

    @cached_property
    def _sending_calls(self) -> set[Call]:
        own = (
            one.call for unit in self.sending if unit.kind == "function" for one in self._graph.callers(unit)
        )
        return {*own, *(send.call for send in self._sends if not send.is_declaration)}

    def reuse(self, unit: Unit, offset: int) -> Reuse:
        """Whether the code at an offset is seen to run repeatedly, once or never."""
        if unit.is_in_loop(offset):
            return Reuse.REPEATED
        ends, calls = set(), 0
        for one in self._above(unit):
            places = self._calls_of(one)
            is_handed_on = one.kind == "function" and not one.is_property and self._graph.escapes(one)
            if (
                self.is_handler(one)
                or self.is_tool(one)
                or is_handed_on
                or any(above.is_in_loop(at) for above, at in places)
            ):
                return Reuse.REPEATED
            calls += max(len(places) - 1, 0)
            if not places:
                ends.add(self._reuse_of_uncalled(one))
        found = min(ends, default=Reuse.UNKNOWN)
        # What runs at the top of a script is mostly run again by hand, and two calls can share a cache.
        return Reuse.UNKNOWN if found is Reuse.ONCE and (calls or unit.kind == "module") else found

    def _reuse_of_uncalled(self, unit: Unit) -> Reuse:
        """The top of a script runs once, and a private function that nothing names never runs."""
        if unit.kind != "function":
            return Reuse.ONCE
        return Reuse.NEVER if unit.name.startswith("_") and self._is_unnamed(unit) else Reuse.UNKNOWN

    def is_unused(self, unit: Unit) -> bool:
        is_apart = bool(self.sending) and unit.kind == "function" and unit not in self.sending
        return is_apart and self._is_unnamed(unit) and all(send.unit is not unit for send in self._sends)

    def _is_unnamed(self, unit: Unit) -> bool:
        """True if no code mentions a function, and no base class or decorator could call it."""
        is_inherited = unit.owner is not None and bool(self._graph.symbols.bases(unit.owner))
        # The unit that defines it lists its name too.
        is_mentioned = any(
            user is not unit.parent or unit.name in user.values or unit.name in user.calls_by_name
            for user in self._graph.files.using(unit.name)
        )
        is_quoted = f'{unit.name}"' in unit.file.module.text or f"{unit.name}'" in unit.file.module.text
        is_special = unit.name.endswith("__")
        return not (is_inherited or is_mentioned or is_quoted or is_special or unit.facts.decorators)

    def _made_for(self, unit: Unit) -> Scope | None:
        """For how long the callers of a unit use its result. None if it may have unseen callers."""
        order, seen, found, is_open = [unit], {unit}, list[Scope](), False
        for one in order:
            if one.name in CONSTRUCTORS and one.owner:
                found.append(self.lifetime(one.owner))
                continue
            places = self._calls_of(one)
            is_open |= not places or one.is_property or self._graph.escapes(one)
            for above, offset in () if one.is_property else places:
                if above in self.sending:
                    found.append(self._kept_at(above, offset))
                elif above not in seen:
                    seen.add(above)
                    order.append(above)
        if Scope.SHARED in found:
            return Scope.SHARED
        return None if is_open else max(found, default=None)

    def lifetime(self, cls: Unit) -> Scope:
        """For how long an object of a class lives, by where it is constructed."""
        constructor = self._graph.constructor(cls)
        places = [one for one in self._graph.callers(constructor or cls) if one.call.name != "__init__"]
        if places and all(
            one.unit.kind != "function" and not one.unit.is_in_loop(one.call.start) for one in places
        ):
            return Scope.PROCESS
        is_passing = places and self._is_dropped([(one.unit, one.call.start) for one in places])
        return Scope.RUN if is_passing else Scope.CONVERSATION

    def _is_one_request(self, cls: Unit, readers: frozenset[Unit]) -> bool:
        """Whether a class is a record that is made for each request, only to carry it to these readers."""
        makers = self._graph.callers(self._graph.constructor(cls) or cls)
        places = [(one.unit, one.call.start) for one in makers]
        if not places or any(one.owner is cls for one in self.sending) or any(starmap(_is_stored, places)):
            return False
        kept = (self._kept_at(one, at) if one in self.sending else self.made_for(one) for one, at in places)
        if any(one is not Scope.SHARED for one in kept):
            return False
        between = self.leading_to(readers) - self.leading_to(one for one, _ in places)
        return not any(map(self.kept_by_loops, between))

    def _is_dropped(self, order: list[CallPlace]) -> bool:
        """Whether each of these calls makes an object for one turn, and nothing stores it."""
        for unit, offset in order:
            is_cached = any("cache" in name for name in unit.decorators)
            if unit.kind != "function" or is_cached or _is_stored(unit, offset):
                return False
            if not self._is_a_turn(unit, offset):
                is_kept = unit.name in CONSTRUCTORS or self.kept_by_loops(unit) is Scope.CONVERSATION
                if is_kept or not (above := self._calls_of(unit)):
                    return False
                order += [place for place in above if place not in order]
        return True

    def _is_a_turn(self, unit: Unit, offset: int) -> bool:
        """Whether a place runs once for each thing that a user says, and sends a request for it."""
        if unit not in self.sending:
            return False
        # A handler that sends in a loop may be serving a whole connection.
        is_handled = self.is_handler(unit) and not self.has_a_sending_loop(unit)
        waiting = [one for one in unit.facts.loops if self._waits_for_a_user(unit, one)]
        return any(one.start <= offset < one.end for one in waiting) if waiting else is_handled

    def _runs_each_turn(self, unit: Unit) -> bool:
        """Whether a function is seen to be called for each thing that a user says."""
        return any(self._is_a_turn(*place) for one in self._above(unit) for place in self._calls_of(one))

    def outlives_a_call(self, method: Unit) -> bool:
        """Whether a method is called again on the same object, or is left to a user of the library to be."""
        if method.owner is None or not self._calls_of(method):
            return True
        return self.runs_each_turn(method) and self.lifetime(method.owner) is not Scope.RUN

    def _takes_steps_of_a_turn(self, method: Unit) -> bool:
        """Whether a method with a tool loop is called on one object for each thing that a user says.

        One that empties a field may well be starting a new conversation.
        """
        cls = method.owner
        if cls is None or self.kept_by_loops(method) is not Scope.RUN:
            return False
        own = (one.unit for call in method.calls for one in self._graph.targets(method, call))
        writes = (write for one in (method, *own) if one.owner is cls for write in one.facts.writes)
        if any(one.field and one.kind == "set" and isinstance(one.value, Group) for one in writes):
            return False
        return self.runs_each_turn(method) and self.outlives_a_call(method)


def _is_stored(unit: Unit, offset: int) -> bool:
    """Whether the result of a call goes into a field, a collection, a global or a call for effect."""
    writes, text = unit.facts.writes, unit.file.module.text
    names = [one.name for one in writes if one.start <= offset < one.end and not one.keys]
    places: list[Write | Entry] = [
        one for one in writes if one.keys or one.kind == "put" or one.name in unit.facts.outer_names
    ]
    places += [one for call in unit.calls if call.is_statement for one in call.arguments]
    return any(
        one.start <= offset < one.end
        or any(re.search(rf"(?<![\w.]){name}(?![\w.])", text[one.start : one.end]) for name in names)
        for one in places
    )
