"""Rebuilding the requests of one definition or prompt file."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from prefixlint.interpreter import functions, limits, objects
from prefixlint.interpreter.budget import RunawayError
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Arguments, Instance, Lazy, Value
from prefixlint.interpreter.world import World
from prefixlint.model.lifetime import Scope
from prefixlint.model.request import Anchor, Piece, Request
from prefixlint.model.site import Site
from prefixlint.requests import (
    framework_runs,
    hand_offs,
    own_clients,
    prompt_files,
    rewriting,
    sending,
    shapes,
    splitting,
)
from prefixlint.requests.anchor_nodes import AnchorFinder
from prefixlint.requests.anchor_roles import READINGS
from prefixlint.requests.frameworks import hooks
from prefixlint.requests.linking import linked
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.requests.root_search import Root
from prefixlint.semantics import dispatch
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.project import Project
from prefixlint.source.syntax import RUNS_ITS_ARGUMENT, dotted, last_name

_REMINDER = re.compile(r"\s*<system[-_]reminder>")
"""By custom this tag marks text that goes into a user message."""

_RECORD = re.compile(r'\{\s*"(?:type|event|timestamp)":')


_PARTS_OF_A_PROMPT = (
    "tools",
    "tool list",
    "named tools",
    "history",
    "part of the system",
    "part of the tools",
)

_SHORTEST_UNNAMED_PROMPT = 200
"""Characters. Less text than this under a weak anchor is more often a label or a question to a person."""


def new_world(project: Project, extensions: tuple[Path, ...] = ()) -> World:
    return World(project, extensions, dispatch, hooks)


def rebuild(world: World, root: Root) -> list[Request]:
    if isinstance(root, str):
        return prompt_files.requests_in(world, root)
    m = Machine(world, root.site)
    watch = _AnchorWatch(m, root)
    m.last_climb = _last_climb(watch)
    if (watch.hot or watch.wants_result) and not watch.holds_only_notices():
        kept = world.index.made_for(root.site)
        try:
            functions.run_definition(m, root, Frame(None, kept=kept, least_kept=kept and Scope.RUN), watch)
        except RunawayError:
            rest = Piece("unknown", "system", 1, 1, m.out_of_budget(root.site).reason, root.site)
            watch.requests.append(Request(root.site, Anchor.CALL, (rest,), may_be_marked=True))
    return [
        linked(world, one, root.site, {node.site for node in watch.entry_points})
        for one in watch.requests + rewriting.requests_in(world, root)
    ]


def _last_climb(watch: AnchorFinder) -> int:
    """A root gains by reading its callers only where it adds tools, a model or markers to their text."""
    if watch.adds_tools:
        return limits.LAST_READING
    return 0 if {"call", "body"}.isdisjoint(watch.roles.values()) else limits.LAST_CLIMB


class _AnchorWatch(AnchorFinder):
    def __init__(self, m: Machine, definition: Definition) -> None:
        super().__init__(m, definition)
        self.requests: list[Request] = []
        self._pending: list[tuple[str, ir.Node, Value]] = []

    def saw(self, m: Machine, frame: Frame, node: ir.Node, value: Value) -> None:
        target = node.targets[0] if isinstance(node, ir.Assign) else getattr(node, "target", None)
        if not isinstance(target, ir.Name):
            self._pending.append((self.roles[node], node, value))

    def saw_call(self, m: Machine, node: ir.Call, callee: Value, arguments: Arguments, result: Value) -> None:
        if self.roles[node] == "own call":
            self.requests += own_clients.requests_of(m, arguments)
            return
        if self.roles[node] == "hand-off":
            self.requests += hand_offs.requests_of(m, self.entry_points[node], node, callee, arguments)
            return
        if self.roles[node] != "call":
            self._pending.append((self.roles[node], node, result))
            return
        given = arguments
        if not f".{dotted(node)}".endswith(self.spellings):
            # The model's method is handed to a helper that calls it with the remaining arguments.
            position = RUNS_ITS_ARGUMENT.get(last_name(node.function), 0)
            if position >= len(arguments.positional):
                return
            handed = ir.Call(node.site, node.arguments[position], (), ())
            callee = arguments.positional[position]
            arguments = replace(arguments, positional=arguments.positional[position + 1 :], node=handed)
        found = sending.requests_of(m, callee, arguments)
        if found is None and arguments.node and f".{dotted(arguments.node)}".endswith(self.of_frameworks):
            found = framework_runs.requests_of(m, callee, arguments)
            self.requests = (
                framework_runs.without_earlier_links(self.requests, node.site) if found else self.requests
            )
        if found is None and node in self.entry_points:
            found = hand_offs.requests_of(m, self.entry_points[node], node, callee, given)
        self.requests += found or ()

    def finished(self, m: Machine, frame: Frame, result: Value) -> None:
        """Read the strongest anchors first. What they hold is then not read again."""
        pending, self._pending = self._pending, []
        for _, node, body in (entry for entry in pending if entry[0] == "body"):
            self.requests += sending.of_written_body(PieceWriter(m, node.site, frame), body)
        pending = [entry for entry in pending if entry[0] != "body"]
        unsent = [node for role, node, value in pending if role == "message" and not _is_written(m, value)]
        for value in self._lists(m, frame, result) if unsent else ():
            self._add(m, frame, unsent[0].site, "messages", value)
        pending += [
            (role, node, frame.variables.get(name, MISSING)) for name, (role, node) in self.texts.items()
        ]
        # An outer list is seen after the lists inside it, and holds more.
        pending.reverse()
        pending.sort(key=lambda entry: -READINGS[entry[0]][0] if entry[0] in READINGS else -Anchor.CALL)
        for role, node, value in pending:
            if role == "messages":
                is_new = any(kind == "message" and not _is_written(m, one) for kind, _, one in pending)
            else:
                is_new = not _is_written(m, value)
            if is_new:
                self._add(m, frame, node.site, role, value)
        is_own_result = frame.function is not None and frame.function.routine.inline is None
        if self.result_role and is_own_result and not _is_written(m, result):
            self._add(m, frame, self.definition.site, self.result_role, result)

    def _lists(self, m: Machine, frame: Frame, result: Value) -> list[Value]:
        """The variables, fields and results that hold a message, as the function leaves them."""
        names = sorted(self.carriers)
        found = [frame.variables[name] for name in names if name in frame.variables]
        if frame.function and isinstance(receiver := frame.function.receiver, Instance):
            read = partial(objects.attribute, m, receiver, site=m.site, frame=frame)
            found += [
                m.later(partial(read, name.removeprefix("self.")))
                for name in names
                if name.startswith("self.")
            ]
        return found if frame.yielded is None else [*found, result]

    def _opens_a_request(self, pieces: tuple[Piece, ...]) -> bool:
        """Many programs give tool results and notices the system role. Those come after the history."""
        if shapes.names_an_opening(self.definition.name or "prompt") or self.puts_first:
            return True
        names = (piece.text for piece in pieces if piece.kind != "text")
        texts = "".join(piece.text for piece in pieces if piece.kind == "text")
        is_named = any(map(shapes.names_an_opening, (*self.carriers, *self.texts, *names)))
        return is_named or any(piece.kind == "breakpoint" for piece in pieces) or shapes.is_addressed(texts)

    def _add(self, m: Machine, frame: Frame, site: Site, role: str, value: Value) -> None:
        reach = m.world.index.reach(site) if role in ("instructions", "system") else None
        if reach and not reach.is_system and (role == "instructions" or reach.is_messages):
            role = "prompt"  # Its name says system text, and its route says another message.
        w, (anchor, write) = PieceWriter(m, site, frame), READINGS[role]
        m.with_own_share(limits.STEPS_PER_READING, partial(write, w, value))
        m.written.add(m.force(value))
        pieces = tuple(w.pieces)
        if role == "key":
            self.requests += splitting.split(w, Request(site, anchor, (), cache_key=pieces, is_fragment=True))
            return
        if role in ("message", "messages"):
            parts = {piece.part for piece in pieces}
            # What a generator yields beside its notices is as often further notices as a history.
            is_alone = parts <= ({"system"} if frame.yielded is None else {"system", "history"})
            if is_alone and not self._opens_a_request(pieces):
                return
            anchor = Anchor.PART if parts <= {"system"} else anchor
        opening = next((piece.text for piece in pieces if piece.kind != "fork"), "")
        if (role == "system" and _REMINDER.match(opening)) or (anchor <= Anchor.PART and _is_event(pieces)):
            return
        for request in splitting.split(w, Request(site, anchor, pieces, may_be_marked=True)):
            length = sum(len(piece.text) for piece in request.pieces if piece.kind == "text")
            has_system = any(piece.part == "system" and piece.kind == "text" for piece in request.pieces)
            is_slight = length < _SHORTEST_UNNAMED_PROMPT and (anchor is Anchor.NAME or not has_system)
            if length or any(piece.hole for piece in request.pieces):
                self.requests.append(replace(request, is_fragment=is_slight or role in _PARTS_OF_A_PROMPT))


def _is_event(pieces: tuple[Piece, ...]) -> bool:
    """A short JSON record that is called a system message is a notice, for a log or the end of a history."""
    text = "".join(piece.text for piece in pieces if piece.kind == "text" and piece.part == "system")
    return len(text) < _SHORTEST_UNNAMED_PROMPT and _RECORD.match(text) is not None


def _is_written(m: Machine, value: Value) -> bool:
    return value in m.written or (isinstance(value, Lazy) and value.result in m.written)
