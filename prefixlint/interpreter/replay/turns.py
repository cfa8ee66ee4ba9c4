"""Replaying one function, or the body of the loop that holds a conversation, for several turns."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from prefixlint.interpreter.replay import conversation
from prefixlint.interpreter.replay.calls import RESULT
from prefixlint.interpreter.replay.conversation import FEWEST_MESSAGES, SentMessage
from prefixlint.interpreter.replay.executor import Executor
from prefixlint.interpreter.replay.expressions import ArrivedError
from prefixlint.interpreter.replay.outside import Outside
from prefixlint.interpreter.replay.sites import GROWS, ProgramPoint
from prefixlint.interpreter.replay.state import CallPath
from prefixlint.interpreter.replay.values import AccessPath, Environment, Table, TooLongError, Unseen, known
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, last_name, statements, walk

TURNS = 7
"""Turns that are compared. One more comes first, in which a stored history is cut to its usual size."""

FEWEST_TURNS = TURNS // 2 + 1
"""If each of so many differs from the one before, the others cannot change the verdict."""

_QUIET_TURNS = 3
"""If nothing differs between so many, nothing differs on most turns."""

_SOURCES = 3
"""Values from outside that are tried as the stored history."""


class Turn(Struct):
    cuts: dict[ir.Node, tuple[int, list[SentMessage]]]
    """For each cut, the messages that it dropped and those that it kept."""
    outlets: dict[Site | None, list[SentMessage]]
    """What each call is given, and under None what is returned."""
    stored: list[SentMessage]


class Replay(Executor):
    """With `keeps`, a history that is handed in is the caller's own list, and the result replaces it."""

    def __init__(
        self,
        outside: Outside,
        route: CallPath,
        loop: ir.For | ir.While | None,
        source: AccessPath | None,
        *,
        in_blocks: bool = False,
        keeps: bool = True,
    ) -> None:
        super().__init__(outside, route, source)
        self.loop, self.in_blocks, self.keeps = loop, in_blocks, keeps
        self.turns: list[Turn] = []
        self.adds_turns = False
        """The code itself adds to the stored history, so it runs once on each turn."""
        self.gives_back = False
        """It changes, or returns a version of, a history that it is handed."""
        self.is_cut_short = True
        """The steps ran out."""
        self._length = 0
        self._lasting = Environment(outside.definition.module)
        self._arguments: dict[str, Any] = {}

    @property
    def is_handed_in(self) -> bool:
        """Whether it is up to other code what becomes of the history after a turn."""
        source = self.source or ()
        return "()" in source or (source[0] in self._arguments and source[0] != "self")

    def _prepare(self) -> None:
        """Bind the variables that outlast a turn: those of outer functions, and those ahead of the loop."""
        start, function = self.route.start, self.route.start.function
        for outer in (node for node in start.around if isinstance(node, ir.Function)):
            is_replayed = outer is function and self.loop is None
            is_own = outer is start.around[0] and self.outside.function is not None
            for parameter in outer.parameters:
                value = self.adopt(self.outside.parameter(parameter, is_own=is_own))
                (self._arguments if is_replayed else self._lasting.variables)[parameter.name] = value
            if not is_replayed:
                self._declare(outer.body)

    def _declare(self, body: tuple[ir.Stmt, ...]) -> None:
        variables = self._lasting.variables
        for statement in statements(body):
            match statement:
                case ir.Import() | ir.Function():
                    self.run(self._lasting, (statement,))
                case ir.Assign(targets=(ir.Name(id=name),), value=ir.Constant(value=int())) if (
                    name not in variables
                ):
                    variables[name] = self.evaluate(self._lasting, statement.value or statement.targets[0])
                case ir.Assign(targets=(ir.Name(id=name),)) if name not in variables:
                    variables[name] = self.adopt(Unseen((name,)))

    def _run_once(self) -> Any:
        function = self.route.start.function
        if self.loop is not None:
            if isinstance(self.loop, ir.For):
                self.assign(self._lasting, self.loop.target, Unseen())
            self.run(self._lasting, self.loop.body)
            return None
        if function is None:
            self.run(self._lasting, self.outside.definition.code())
            return None
        scope = Environment(self._lasting.module, dict(self._arguments), self._lasting)
        self.run(scope, function.body)
        return scope.yielded if function.is_generator else known(scope.variables.get(RESULT))

    def sources(self) -> list[AccessPath]:
        """The values from outside that are used as lists on the way to the place, the nearest first."""
        with suppress(ArrivedError, TooLongError):
            self._prepare()
            self._run_once()
        paths = list(dict.fromkeys(reversed(self.lists))) if self.reached else []
        # A member of one of them is a message, or its blocks.
        paths = [
            path
            for path in paths
            if not any(type(key) is int and path[:end] in paths for end, key in enumerate(path))
        ]
        home = self.place.home
        return [path for path in paths if not home or f".{home}." in f".{spelling(path)}."][:_SOURCES]

    def play(self) -> Replay:
        with suppress(TooLongError):
            self._prepare()
            for index in range(TURNS + 1):
                self._grow(self.outside.length + 2 * index)
                self.cuts, self.handed, self.saved, self.digested = {}, {}, None, []
                self.reached.clear()
                result = self._run_once()
                turn = self._observe(result)
                self.has_reshaped |= not self.place.is_window and bool(self.reached)
                if index:
                    self.turns.append(turn)
                is_in_vain = index == 1 and not self.has_reshaped
                if is_in_vain or (len(self.turns) == _QUIET_TURNS and self._is_quiet()):
                    break
                if len(self.turns) == FEWEST_TURNS and self._differs_each_turn():
                    break
            self.is_cut_short = False
        return self

    def _grow(self, length: int) -> None:
        if self.is_handed_in and not self.keeps and self.saved is None:
            self.history.clear()
            self._length = 0
        self.history += [
            conversation.message(n, in_blocks=self.in_blocks) for n in range(self._length, length)
        ]
        self._length = length

    def _observe(self, result: Any) -> Turn:
        def read(value: Any) -> list[SentMessage]:
            return conversation.entries(value, self.spend)

        cuts = {}
        for node, (before, after) in self.cuts.items():
            if (is_place := node is self.place.node) or len(after) < len(before):
                kept = read(after)
                cuts[node] = (
                    len(read(before) if is_place or isinstance(before, str) else before) - len(kept),
                    kept,
                )
        lists = (
            result
            if isinstance(result, tuple)
            else result.values()
            if isinstance(result, Table)
            else (result,)
        )
        returned = next(
            (one for one in map(known, lists) if isinstance(one, list | str) and self.holds_messages(one)),
            None,
        )
        outlets: dict[Site | None, list[SentMessage]] = {site: read(one) for site, one in self.handed.items()}
        if returned is not None:
            outlets[None] = read(returned)
        self.leaves_a_list |= isinstance(returned, list)
        self._store(returned)
        stored = read(self.history)
        self.gives_back |= len(stored) != self._length or any(one.stamp for one in stored)
        return Turn(cuts, outlets, stored)

    def _store(self, returned: Any) -> None:
        """Carry what the turn left as the history into the next one."""
        holder, history = self.holder, self.history
        left: Any = history
        if holder is not None:
            for table, key in self._homes(holder):
                if table.get(key, holder) is not holder:
                    left, table[key] = self.as_list(table[key]), holder
        if self.saved is not None:
            left = self.saved
        elif self.is_handed_in and isinstance(returned, list) and self.place.is_window:
            # A list that is converted to other objects is no longer the one that is stored.
            same = [one for one in returned if isinstance(one, Table) and one.number is not None]
            self.gives_back |= len(same) >= FEWEST_MESSAGES
            left = same if self.keeps and len(same) >= FEWEST_MESSAGES else left
        members = list(left) if isinstance(left, list | tuple) else []
        # The model's next messages take the place of those that the code has added.
        numbers = [one.number if isinstance(one, Table) else None for one in members]
        if self._length - 1 in numbers:
            end = numbers.index(self._length - 1) + 1
            self.adds_turns |= end < len(members)
            members[end:] = self._still_marked(members[end:])
        history[:] = members

    def _still_marked(self, added: list[Any]) -> list[Any]:
        """The added messages that keep a marker for good, since no code is there to take it off."""
        marked = [one for one in added if any(e.markers for e in conversation.entries([one], self.spend))]
        index = self.outside.m.world.index
        if not marked or index.takes_markers_off():
            return []
        sends = index.sending_calls(self.outside.definition.site)
        # Any other call that is handed the list may take them off.
        return marked if all(any(send.holds(site) for send in sends) for site in self.takers) else []

    def _homes(self, holder: Unseen) -> Iterator[tuple[dict[Any, Any], Any]]:
        name = holder.path[-1]
        if holder.parent is not None:
            yield holder.parent.children, name
        elif name not in self._arguments:
            yield self.globals, holder.path
            yield self._lasting.variables, name

    @property
    def has_slack(self) -> bool:
        """Whether a list that is cut has room to grow again."""
        return 2 * sum(bool(turn.cuts.get(self.place.node, (0,))[0]) for turn in self.turns) < len(self.turns)

    def _is_quiet(self) -> bool:
        if self.place.is_window:
            # A cut on every second turn may have been made only once so far.
            kept = self.kept_by(self.place.node)
            return not conversation.differences(kept) and len(kept) != 1
        series = self.series()
        has_markers = any(entry.markers for turns in series for turn in turns for entry in turn)
        return not has_markers and not any(map(conversation.differences, series))

    def _differs_each_turn(self) -> bool:
        series = [self.kept_by(self.place.node)] if self.place.is_window else self.series()
        return any(len(conversation.differences(turns)) == len(self.turns) - 1 for turns in series)

    def series(self) -> list[list[list[SentMessage]]]:
        """Turn by turn: the stored history, and then each list that is handed on."""
        outlets = dict.fromkeys(site for turn in self.turns for site in turn.outlets)
        return [[turn.stored for turn in self.turns], *map(self._outlet, outlets)]

    def _outlet(self, site: Site | None) -> list[list[SentMessage]]:
        return [turn.outlets[site] for turn in self.turns if site in turn.outlets]

    def kept_by(self, node: ir.Node) -> list[list[SentMessage]]:
        return [turn.cuts[node][1] for turn in self.turns if node in turn.cuts]


def spelling(path: AccessPath) -> str:
    return ".".join(map(str, path))


def conversation_loop(place: ProgramPoint) -> tuple[ir.For | ir.While, set[str]] | None:
    """The loop around a place whose passes may be turns, and the lists that it adds to."""
    inside = place.around[place.around.index(place.function) :] if place.function else place.around
    for loop in inside:
        if not isinstance(loop, ir.For | ir.While):
            continue
        nodes = list(walk(loop))
        # A loop whose own header reads the list goes through it.
        header = loop.iterable if isinstance(loop, ir.For) else loop.test
        grown = {
            dotted(node.function.value)
            for node in nodes
            if isinstance(node, ir.Call)
            and isinstance(node.function, ir.Attribute)
            and last_name(node.function) in GROWS
        }
        grown |= {dotted(node.target) for node in nodes if isinstance(node, ir.Augment)}
        grown -= {dotted(node) for node in walk(header) if isinstance(node, ir.Name | ir.Attribute)}
        if grown:
            return loop, grown
    return None
