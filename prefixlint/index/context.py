"""How often code runs, from the loops and handlers that lead to it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import starmap

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.call_graph import CallGraph
from prefixlint.index.facts import Attr, Call, Entry, Group, Loop, Write
from prefixlint.index.scopes import CONSTRUCTORS, Scope
from prefixlint.index.sends import Send
from prefixlint.model.evidence import Reuse
from prefixlint.model.lifetime import Scope as Kept

Place = tuple[Scope, int]
"""The scope and offset of a call."""


class Context:
    def __init__(self, graph: CallGraph, sends: Sequence[Send]) -> None:
        self._graph, self._sends, self._words = graph, sends, load_conventions()
        self._calls_of = cache(self._places_that_call)
        self.has_a_sending_loop = cache(self._has_a_sending_loop)
        self.runs_each_turn = cache(self._runs_each_turn)

    @cached_property
    def sending(self) -> set[Scope]:
        """The scopes in whose course a request is sent."""
        found = {send.scope for send in self._sends if not send.is_declaration}
        return {above for above in self._above(*found) if above.name not in CONSTRUCTORS}

    @cached_property
    def sending_by_path(self) -> dict[str, list[Scope]]:
        found = defaultdict(list)
        for scope in self.sending:
            found[scope.file.module.path].append(scope)
        return found

    def _above(self, *scopes: Scope) -> Iterator[Scope]:
        """The scopes, and all that call them at any remove."""
        order, seen = list(scopes), set(scopes)
        for scope in order:
            yield scope
            fresh = [
                one for one in dict.fromkeys(place[0] for place in self._calls_of(scope)) if one not in seen
            ]
            seen.update(fresh)
            order += fresh

    def leading_to(self, scopes: Iterable[Scope]) -> set[Scope]:
        return set(self._above(*scopes))

    def _places_that_call(self, scope: Scope) -> list[Place]:
        if scope.kind != "function":
            return []
        if scope.is_property:
            return [(user, user.unit.start) for user in self._graph.files.using(scope.name)]
        is_made = scope.name in CONSTRUCTORS[1:] and scope.owner
        callers = self._graph.callers(scope.owner if is_made and scope.owner else scope)
        return [
            (one.scope, one.call.start)
            for one in callers
            if not one.is_candidate or self._graph.likely_targets(one.scope, one.call)
        ]

    def is_handler(self, scope: Scope) -> bool:
        """Whether a decorator hands it to a server, a bot or a queue."""
        return not self._words.handlers.isdisjoint(scope.decorators)

    def is_tool(self, scope: Scope) -> bool:
        return not self._words.tools.isdisjoint(scope.decorators)

    def runs_in_a_turn(self, scope: Scope) -> bool:
        """Whether it can run between two requests, and not only while an object is being made."""
        order, seen = [scope], {scope}
        for one in order:
            if one in self.sending or self.is_tool(one):
                return True
            if one.name not in CONSTRUCTORS:
                fresh = [above for above, _ in self._calls_of(one) if above not in seen]
                seen.update(fresh)
                order += fresh
        return False

    def constructs(self, scope: Scope, write: Write) -> bool:
        """Whether a write belongs to the making of its object: in a constructor, or just after one."""
        if scope.name in CONSTRUCTORS or scope.kind != "function":
            return True
        given = [one.value for one in scope.writes.get(write.name, ()) if not one.keys]
        calls = [scope.calls[one] for one in given if isinstance(one, int)]
        return (
            write.name not in scope.parameters
            and len(calls) == len(given) == 1
            and any(one.scope.kind == "class" for one in self._graph.targets(scope, calls[0]))
            and not scope.is_in_loop(write.start)
        )

    def runs_between(self, scope: Scope, sends: Sequence[Send]) -> bool:
        """Whether a model or a framework calls it, or it runs along with these sends, and not just ahead."""
        senders = set(self._above(*(send.scope for send in sends))) if sends else self.sending - {scope}
        order, seen = [scope], {scope}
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

    def turn_calls(self, scope: Scope) -> Iterator[tuple[Place, ...]]:
        """The chains of calls by which a turn gets to a scope. An empty one if a turn starts there."""
        if scope in self.sending and self.has_a_sending_loop(scope):
            if self._takes_steps_of_a_turn(scope):
                yield ()
            return  # What it stores ahead of the loop lasts for all passes.
        if scope in self.sending and not self._calls_of(scope):
            yield ()
        ways: list[tuple[Scope, tuple[Place, ...]]] = [(scope, ())]
        seen = {scope}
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

    def _kept_at(self, scope: Scope, offset: int) -> Kept:
        """For how long what a scope that sends makes at an offset is used."""
        return Kept.SHARED if self.is_in_a_sending_loop(scope, offset) else self.kept_by_loops(scope)

    def kept_by_loops(self, scope: Scope) -> Kept:
        """For how long the loops of a scope go on sending what it has made ahead of them."""
        offsets = [call.start for call in scope.calls if self.sends(call)]
        loops = [one for one in scope.unit.loops if not one.ends_on_success]
        loops = [one for one in loops if any(one.start <= offset < one.end for offset in offsets)]
        # Where such loops nest, the inner one takes the steps and the outer one the turns.
        is_nested = any(outer.start < one.start < outer.end for outer in loops for one in loops)
        if any(self._waits_for_a_user(scope, one) for one in loops):
            return Kept.CONVERSATION
        if is_nested and not self.runs_each_turn(scope):
            return Kept.CONVERSATION
        return Kept.RUN if loops else Kept.SHARED

    def starts_a_conversation(self, scope: Scope) -> bool:
        """Whether the first loop that sends, on some way down from a scope, takes a user's turns."""
        order = [scope]
        for one in order:
            if (kept := self.kept_by_loops(one)) is Kept.CONVERSATION and one is not scope:
                return True
            calls = () if kept else filter(self.sends, one.calls)
            below = (
                each for call in calls for each in self._graph.targets(one, call) if not each.is_candidate
            )
            order += [each.scope for each in below if each.scope in self.sending and each.scope not in order]
        return False

    def _waits_for_a_user(self, scope: Scope, loop: Loop) -> bool:
        """Whether a loop reads what a user says, itself or through a helper."""
        calls = [
            (scope, call)
            for call in scope.calls
            if loop.start <= call.start < loop.end and not self.sends(call)
        ]
        helpers = (
            one.scope for place in calls for one in self._graph.targets(*place) if not one.is_candidate
        )
        calls += [(one, call) for one in helpers for call in one.calls]
        names = (f"_{one.spelt(call.callee).rpartition('.')[2]}" for one, call in calls)
        return any(name.endswith("_input") or name[1:] in self._words.waits for name in names)

    def _has_a_sending_loop(self, scope: Scope) -> bool:
        return any(self.sends(call) and scope.is_in_loop(call.start) for call in scope.calls)

    def is_in_a_sending_loop(self, scope: Scope, offset: int) -> bool:
        loops = (one for one in scope.unit.loops if one.start <= offset < one.end and not one.ends_on_success)
        calls = [call for loop in loops for call in scope.calls if loop.start <= call.start < loop.end]
        return any(self.sends(call) for call in calls)

    def sends(self, call: Call) -> bool:
        """Whether a request is sent in the course of a call."""
        return call in self._sending_calls

    @cached_property
    def _sending_calls(self) -> set[Call]:
        own = (
            one.call
            for scope in self.sending
            if scope.kind == "function"
            for one in self._graph.callers(scope)
        )
        return {*own, *(send.call for send in self._sends if not send.is_declaration)}

    def reuse(self, scope: Scope, offset: int) -> Reuse:
        if scope.is_in_loop(offset):
            return Reuse.REPEATED
        ends, calls = set(), 0
        for one in self._above(scope):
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
                ends.add(self._end(one))
        found = min(ends, default=Reuse.UNKNOWN)
        # What runs at the top of a script is mostly run again by hand, and two calls can share a cache.
        return Reuse.UNKNOWN if found is Reuse.ONCE and (calls or scope.kind == "module") else found

    def _end(self, scope: Scope) -> Reuse:
        """For a scope that nothing is seen to call."""
        if scope.kind != "function":
            return Reuse.ONCE
        return Reuse.NEVER if scope.name.startswith("_") and self._is_unnamed(scope) else Reuse.UNKNOWN

    def is_unused(self, scope: Scope) -> bool:
        is_apart = bool(self.sending) and scope.kind == "function" and scope not in self.sending
        return is_apart and self._is_unnamed(scope) and all(send.scope is not scope for send in self._sends)

    def _is_unnamed(self, scope: Scope) -> bool:
        """Whether no code, base class or decorator can lead to a function."""
        is_inherited = scope.owner is not None and bool(self._graph.symbols.bases(scope.owner))
        # The scope that defines it lists its name too.
        is_mentioned = any(
            user is not scope.parent or scope.name in user.values or scope.name in user.calls_by_name
            for user in self._graph.files.using(scope.name)
        )
        is_quoted = f'{scope.name}"' in scope.file.module.text or f"{scope.name}'" in scope.file.module.text
        is_special = scope.name.endswith("__")
        return not (is_inherited or is_mentioned or is_quoted or is_special or scope.unit.decorators)

    def made_for(self, scope: Scope) -> Kept | None:
        """For how long the callers of a scope use what it makes. None if a way to it is not seen."""
        order, seen, found, is_open = [scope], {scope}, list[Kept](), False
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
        if Kept.SHARED in found:
            return Kept.SHARED
        return None if is_open else max(found, default=None)

    def lifetime(self, cls: Scope) -> Kept:
        """For how long an object of a class lives, by where it is constructed."""
        constructor = self._graph.constructor(cls)
        places = [one for one in self._graph.callers(constructor or cls) if not _is_super(one.call.callee)]
        if places and all(
            one.scope.kind != "function" and not one.scope.is_in_loop(one.call.start) for one in places
        ):
            return Kept.PROCESS
        is_passing = places and self._is_dropped([(one.scope, one.call.start) for one in places])
        return Kept.RUN if is_passing else Kept.CONVERSATION

    def is_one_request(self, cls: Scope, readers: Iterable[Scope]) -> bool:
        """Whether a class is a record that is made for each request, only to carry it to these readers."""
        makers = self._graph.callers(self._graph.constructor(cls) or cls)
        places = [(one.scope, one.call.start) for one in makers]
        if not places or any(one.owner is cls for one in self.sending) or any(starmap(_is_stored, places)):
            return False
        kept = (self._kept_at(one, at) if one in self.sending else self.made_for(one) for one, at in places)
        between = self.leading_to(readers) - self.leading_to(one for one, _ in places)
        return all(one is Kept.SHARED for one in kept) and not any(map(self.kept_by_loops, between))

    def _is_dropped(self, order: list[Place]) -> bool:
        """Whether each of these calls makes an object for one turn, and nothing stores it."""
        for scope, offset in order:
            is_cached = any("cache" in name for name in scope.decorators)
            if scope.kind != "function" or is_cached or _is_stored(scope, offset):
                return False
            if not self._is_a_turn(scope, offset):
                is_kept = scope.name in CONSTRUCTORS or self.kept_by_loops(scope) is Kept.CONVERSATION
                if is_kept or not (above := self._calls_of(scope)):
                    return False
                order += [place for place in above if place not in order]
        return True

    def _is_a_turn(self, scope: Scope, offset: int) -> bool:
        """Whether a place runs once for each thing that a user says, and sends a request for it."""
        if scope not in self.sending:
            return False
        # A handler that sends in a loop may be serving a whole connection.
        is_handled = self.is_handler(scope) and not self.has_a_sending_loop(scope)
        waiting = [one for one in scope.unit.loops if self._waits_for_a_user(scope, one)]
        return any(one.start <= offset < one.end for one in waiting) if waiting else is_handled

    def _runs_each_turn(self, scope: Scope) -> bool:
        """Whether a function is seen to be called for each thing that a user says."""
        return any(self._is_a_turn(*place) for one in self._above(scope) for place in self._calls_of(one))

    def outlives_a_call(self, method: Scope) -> bool:
        """Whether a method is called again on the same object, or is left to a user of the library to be."""
        if method.owner is None or not self._calls_of(method):
            return True
        return self.runs_each_turn(method) and self.lifetime(method.owner) is not Kept.RUN

    def _takes_steps_of_a_turn(self, method: Scope) -> bool:
        """Whether a method with a tool loop is called on one object for each thing that a user says.

        One that empties a field may well be starting a new conversation.
        """
        cls = method.owner
        if cls is None or self.kept_by_loops(method) is not Kept.RUN:
            return False
        own = (one.scope for call in method.calls for one in self._graph.targets(method, call))
        writes = (write for one in (method, *own) if one.owner is cls for write in one.unit.writes)
        if any(one.field and one.kind == "set" and isinstance(one.value, Group) for one in writes):
            return False
        return self.runs_each_turn(method) and self.outlives_a_call(method)


def _is_stored(scope: Scope, offset: int) -> bool:
    """Whether the result of a call goes into a field, a collection, a global or a call for effect."""
    writes, text = scope.unit.writes, scope.file.module.text
    names = [one.name for one in writes if one.start <= offset < one.end and not one.keys]
    places: list[Write | Entry] = [
        one for one in writes if one.keys or one.kind == "put" or one.name in scope.unit.outer_names
    ]
    places += [one for call in scope.calls if call.is_statement for one in call.arguments]
    return any(
        one.start <= offset < one.end
        or any(re.search(rf"(?<![\w.]){name}(?![\w.])", text[one.start : one.end]) for name in names)
        for one in places
    )


def _is_super(callee: object) -> bool:
    return isinstance(callee, Attr) and callee.name == "__init__"
