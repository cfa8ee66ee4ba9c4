"""Turning the values of a definition's anchors into requests, as the interpreter reaches them."""

from __future__ import annotations

import re
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from prefixlint.interpreter import limits, objects
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Arguments, Instance, Lazy, Native, Value
from prefixlint.model.request import Anchor, Piece, Request, has_kind, text_of
from prefixlint.model.site import Site
from prefixlint.requests import (
    framework_runs,
    hand_offs,
    own_clients,
    sending,
    shapes,
    splitting,
)
from prefixlint.requests.anchor_nodes import AnchorFinder
from prefixlint.requests.anchor_roles import AnchorRole
from prefixlint.requests.anchor_writers import WRITERS
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import RUNS_ITS_ARGUMENT, dotted, last_name
from prefixlint.templates.prompt_names import addresses_a_model

_REMINDER = re.compile(r"\s*<system[-_]reminder>")
"""By custom this tag marks text that goes into a user message."""

_RECORD = re.compile(r'\{\s*"(?:type|event|timestamp)":')


_PARTS_OF_A_PROMPT = (
    AnchorRole.TOOL_TEXT,
    AnchorRole.TOOL_LIST,
    AnchorRole.NAMED_TOOLS,
    AnchorRole.HISTORY,
    AnchorRole.SYSTEM_PART,
    AnchorRole.TOOLS_PART,
)
"""The roles of values that are never a whole prompt."""


class _Sighting(NamedTuple):
    """An anchor's value, which waits until the function has run."""

    role: AnchorRole
    node: ir.Node
    value: Value


class AnchorReader(AnchorFinder):
    """Collects `requests`: a call's at once, and those of weaker anchors when the function ends."""

    def __init__(self, m: Machine, definition: Definition) -> None:
        super().__init__(m, definition)
        self.requests: list[Request] = []
        self._pending: list[_Sighting] = []

    def saw(self, m: Machine, frame: Frame, node: ir.Node, value: Value) -> None:
        target = node.targets[0] if isinstance(node, ir.Assign) else getattr(node, "target", None)
        if not isinstance(target, ir.Name):
            self._pending.append(_Sighting(self.roles[node], node, value))

    def saw_call(self, m: Machine, node: ir.Call, callee: Value, arguments: Arguments, result: Value) -> None:
        match role := self.roles[node]:
            case AnchorRole.CALL:
                self._add_call(m, node, callee, arguments)
            case AnchorRole.OWN_CALL:
                self.requests += own_clients.requests_of(m, arguments)
            case AnchorRole.HAND_OFF:
                point = self.entry_points[node]
                sent = _sent_by_a_partial(m, callee, arguments) if point.kind == "send" else None
                self.requests += sent or hand_offs.requests_of(m, point, node, callee, arguments)
            case _:
                self._pending.append(_Sighting(role, node, result))

    def _add_call(self, m: Machine, node: ir.Call, callee: Value, arguments: Arguments) -> None:
        """Read a call as an SDK's, or else as a framework's, or else as a hand-off."""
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
        if found and last_name(node.function) == "partial":
            found = [one for one in found if one.pieces]  # Any other is read where it is given its prompt.
        if found is None and arguments.node and f".{dotted(arguments.node)}".endswith(self.of_frameworks):
            found = framework_runs.requests_of(m, callee, arguments)
            if found:
                self.requests = framework_runs.without_earlier_links(self.requests, node.site)
        if found is None and node in self.entry_points:
            found = hand_offs.requests_of(m, self.entry_points[node], node, callee, given)
        self.requests += found or ()

    def finished(self, m: Machine, frame: Frame, result: Value) -> None:
        """Read the strongest anchors first. What they hold is then not read again."""
        pending, self._pending = self._pending, []
        for body in (one for one in pending if one.role is AnchorRole.BODY):
            self.requests += sending.of_written_body(PieceWriter(m, body.node.site, frame), body.value)
        pending = [one for one in pending if one.role is not AnchorRole.BODY]
        messages = [one for one in pending if one.role is AnchorRole.MESSAGE]
        unsent = [one.node for one in messages if not _is_written(m, one.value)]
        for value in self._lists(m, frame, result) if unsent else ():
            self._add(m, frame, unsent[0].site, AnchorRole.MESSAGES, value)
        pending += [
            _Sighting(role, node, frame.variables.get(name, MISSING))
            for name, (role, node) in self.texts.items()
        ]
        # An outer list is seen after the lists inside it, and holds more.
        pending.reverse()
        pending.sort(key=lambda one: -WRITERS[one.role][0])
        for role, node, value in pending:
            held = [one.value for one in messages] if role is AnchorRole.MESSAGES else [value]
            if not all(_is_written(m, one) for one in held):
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
            fields = (name.removeprefix("self.") for name in names if name.startswith("self."))
            found += [m.later(partial(read, name)) for name in fields]
        return found if frame.yielded is None else [*found, result]

    def _opens_a_request(self, pieces: tuple[Piece, ...]) -> bool:
        """Whether a lone system message is a system prompt, and not a notice or a tool's result."""
        if shapes.names_an_opening(self.definition.name or "prompt") or self.puts_first:
            return True
        names = (piece.text for piece in pieces if piece.kind != "text")
        is_named = any(map(shapes.names_an_opening, (*self.carriers, *self.texts, *names)))
        return is_named or has_kind(pieces, "breakpoint") or addresses_a_model(text_of(pieces))

    def _add(self, m: Machine, frame: Frame, site: Site, role: AnchorRole, value: Value) -> None:
        """Write out a value that no call is seen to send, and keep its requests if it is a prompt."""
        reach = m.world.index.reach(site) if role in (AnchorRole.INSTRUCTIONS, AnchorRole.SYSTEM) else None
        if reach and not reach.is_system and (role is AnchorRole.INSTRUCTIONS or reach.is_messages):
            role = AnchorRole.PROMPT  # Its name says system text, and its route says another message.
        w, (anchor, write) = PieceWriter(m, site, frame), WRITERS[role]
        m.with_own_share(limits.STEPS_PER_READING, partial(write, w, value))
        m.written.add(m.force(value))
        pieces = tuple(w.pieces)
        if role is AnchorRole.CACHE_KEY:
            self.requests += splitting.split(w, Request(site, anchor, (), cache_key=pieces, is_fragment=True))
            return
        if role in (AnchorRole.MESSAGE, AnchorRole.MESSAGES):
            parts = {piece.part for piece in pieces}
            # What a generator yields beside its notices is as often further notices as a history.
            is_alone = parts <= ({"system"} if frame.yielded is None else {"system", "history"})
            if is_alone and not self._opens_a_request(pieces):
                return
            anchor = Anchor.PART if parts <= {"system"} else anchor
        opening = next((piece.text for piece in pieces if piece.kind != "fork"), "")
        is_a_reminder = role is AnchorRole.SYSTEM and _REMINDER.match(opening)
        if is_a_reminder or (anchor <= Anchor.PART and _is_event(pieces)):
            return
        found = splitting.split(w, Request(site, anchor, pieces, may_be_marked=True))
        self.requests += splitting.as_prompts(found, are_parts=role in _PARTS_OF_A_PROMPT)


def _is_event(pieces: tuple[Piece, ...]) -> bool:
    """Whether the system text is a short JSON record, such as `{"type": "login"}`, and so no prompt."""
    text = text_of(piece for piece in pieces if piece.part == "system")
    return len(text) < splitting.SHORTEST_PROMPT and _RECORD.match(text) is not None


def _sent_by_a_partial(m: Machine, callee: Value, arguments: Arguments) -> list[Request] | None:
    """The requests of `ask(messages=...)`, where `ask = partial(client.responses.create, model=...)`."""
    made = m.force(callee)
    if not (isinstance(made, Native) and made.bound and made.bound.node):
        return None
    spelt = ir.Call(arguments.site, made.bound.node.arguments[0], (), ())
    return sending.requests_of(m, made.bound.positional[0], replace(arguments.after(made.bound), node=spelt))


def _is_written(m: Machine, value: Value) -> bool:
    """Whether the value is already part of a request."""
    return value in m.written or (isinstance(value, Lazy) and value.result in m.written)
