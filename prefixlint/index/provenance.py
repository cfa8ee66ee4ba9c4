"""What a value can carry: written text, a changing value, or what a model has said."""

from __future__ import annotations

from msgspec import Struct

from prefixlint.catalog.conventions import load_conventions
from prefixlint.catalog.sdks import Sdks
from prefixlint.index.callees import Caller
from prefixlint.index.facts import Attr, Call, Entry, Group, Item, Term, Text, Word, Write
from prefixlint.index.flow import Cursor, Demand, Walk
from prefixlint.index.frequency import Frequency
from prefixlint.index.inference import Instance
from prefixlint.index.routes import Routes
from prefixlint.index.sources import Sources
from prefixlint.index.units import CONSTRUCTORS, Unit

MOST_NODES = 90
"""A value with more sources than this is a general one. What is nearest to it has been seen by then."""


class Provenance(Struct, frozen=True):
    length: int = 0
    """Characters: the most text that one function or constant adds to it."""
    reads_a_file: bool = False
    is_drawn: bool = False
    """A clock, a random value or another source of `rules/` flows into it."""
    is_counted: bool = False
    """A number that goes up between two requests flows into it."""
    is_replied: bool = False
    """A model's reply flows into it, or what a model passes to a tool."""
    is_requested: bool = False
    """The arguments of a tool call flow into it."""
    is_object: bool = False
    """It may be a function, class or object of the project."""
    is_open: bool = False
    """Not all that flows into it is seen."""

    @property
    def changes(self) -> bool:
        return self.is_drawn or self.is_counted or self.is_replied


def counts_turns(routes: Routes, frequency: Frequency, unit: Unit, call: Call) -> bool:
    """Whether a call is `len` of a list that is sent as messages, and that can grow."""
    if call.callee != "len" or not call.arguments:
        return False
    if not routes.holds_messages(unit, term := call.arguments[0].value):
        return False
    if isinstance(term, Attr) and unit.owner and term.base == unit.receiver:
        return not all(frequency.constructs(*one) for one in routes.graph.writers(unit.owner, term.name))
    return True


def _is_of_a_tool_call(term: Term) -> bool:
    """Whether a term is `x.function.arguments`."""
    return type(term) is Attr and term.name == "arguments" and getattr(term.base, "name", "") == "function"


class Carried(Walk):
    """A walk that notes all that may flow into a value."""

    def __init__(self, routes: Routes, frequency: Frequency, sdks: Sdks, sources: Sources) -> None:
        super().__init__(routes.graph)
        self._routes, self._frequency, self._sdks, self._sources = routes, frequency, sdks, sources

    def result(self) -> Provenance:
        """The notes are the flags of a `Provenance`, the definitions, and the length of each one's text."""
        if not self.run(MOST_NODES):
            self.notes["is_open"] += 1
        length = max((count for note, count in self.notes.items() if type(note) is tuple), default=0)
        return Provenance(length, **{note: True for note in self.notes if type(note) is str})

    def text(self, at: Cursor, text: Text | Word, demand: Demand) -> None:
        length = len(text.text) if isinstance(text, Word) else text.length
        self.notes["text in", at.unit if at.unit.kind == "function" else at.node] += length
        Walk.text(self, at, text, demand)

    def _is_requested(self, term: Term) -> bool:
        """Note it if a term is the arguments of a tool call, which only a model makes."""
        if is_requested := _is_of_a_tool_call(term):
            self.notes["is_replied"] += 1
            self.notes["is_requested"] += 1
        return is_requested

    def visit(self, at: Cursor, term: Term, demand: Demand) -> None:
        if term is None or (type(term) is Attr and self._is_requested(term)):
            return
        Walk.visit(self, at, term, demand)
        if type(term) is Item:
            self.visit(at, term.key, Demand("any"))
        elif type(term) is Group and term.kind == "set":
            self.notes["is_drawn"] += 1

    def defined(self, at: Cursor, definition: Unit, demand: Demand) -> None:
        self.notes["is_object"] += 1
        self.notes[definition] += 1

    def constructed(self, at: Cursor, call: Call, cls: Unit, demand: Demand) -> None:
        """What an object was given is carried by its fields, and only if they are asked for."""

    def outside(self, name: str | None) -> None:
        if name is None or not self._sdks.is_pure(name):
            self.notes["is_open"] += 1

    def parameter(self, at: Cursor, name: str, demand: Demand) -> None:
        function = at.unit
        if at.context is None and name != function.receiver and self._is_called_by_a_model(function):
            self.notes["is_replied"] += 1
        else:
            super().parameter(at, name, demand)

    def _is_called_by_a_model(self, function: Unit) -> bool:
        if self._frequency.is_tool(function) or function in self._routes.tools:
            return True
        is_of_a_tool = function.owner in self._routes.tools and function.name not in CONSTRUCTORS
        return is_of_a_tool and all(one.is_candidate for one in self.graph.callers(function))

    def changed(self, at: Cursor, write: Write, keys: tuple[str, ...], demand: Demand) -> None:
        unit, frequency = at.unit, self._frequency
        if write.kind == "count" and not keys:
            is_stored = write.field is not None or write.name in unit.facts.outer_names
            if (
                frequency.runs_in_a_turn(unit)
                if is_stored
                else frequency.is_in_a_sending_loop(unit, write.start)
            ):
                self.notes["is_counted"] += 1
        super().changed(at, write, keys, demand)

    def call(self, at: Cursor, call: Call, demand: Demand) -> None:
        if call in self._routes.replies:
            self.notes["is_replied"] += 1
        elif counts_turns(self._routes, self._frequency, at.unit, call):
            self.notes["is_counted"] += 1
        else:
            super().call(at, call, demand)

    def unread(self, at: Cursor, call: Call, demand: Demand) -> None:
        last = at.unit.last_name(call.callee)
        if self._sources.of_call(self.graph.library_names(at.unit, call), last) or call.callee == "set":
            self.notes["is_drawn"] += 1
        elif last in load_conventions().reads_files:
            self.notes["reads_a_file"] += 1
        else:
            if isinstance(call.callee, str):
                self.visit(at, call.callee, Demand("any"))
            super().unread(at, call, demand)


class Composed(Carried):
    """What a value is sure to be made of.

    It leaves out the keys of lookups, other stored values, and the arguments of calls that may not keep
    them. Of callers it reads those that send or that a model calls. In an agent nearly every value depends
    on a reply in some other way, and few change with it.
    """

    def visit(self, at: Cursor, term: Term, demand: Demand) -> None:
        if self._is_requested(term):
            return
        if isinstance(term, Attr) and not term.is_key and self._is_of_a_local(at.unit, term):
            self.visit(at, term.base, Demand("any"))  # A part of a reply is as new as the reply.
        else:
            Walk.visit(self, at, term, demand)

    def _is_of_a_local(self, unit: Unit, term: Attr) -> bool:
        base = term.base
        while isinstance(base, Attr | Item):
            base = base.base
        return isinstance(base, int) or (base in unit.writes and base not in unit.parameters)

    def parameter(self, at: Cursor, name: str, demand: Demand) -> None:
        if at.context is not None or at.unit not in self._frequency.sending:
            super().parameter(at, name, demand)

    def passed(self, at: Cursor, caller: Caller, entry: Entry, demand: Demand) -> None:
        is_in_a_turn = caller.unit in self._frequency.sending or self._is_called_by_a_model(caller.unit)
        if not caller.is_candidate and (
            is_in_a_turn or at.node.kind == "call" or any(map(_is_of_a_tool_call, caller.unit.terms()))
        ):
            super().passed(at, caller, entry, demand)

    def constructed(self, at: Cursor, call: Call, cls: Unit, demand: Demand) -> None:
        Walk.constructed(self, at, call, cls, demand)

    def field(self, at: Cursor, instance: Instance, name: str, demand: Demand) -> None:
        """A stored value is followed only if it is a counter, kept by code that sends."""
        for unit, write in self.graph.writers(instance.cls, name):
            if write.kind == "count" and not write.inner and unit in self._frequency.sending:
                self.changed(Cursor(at.node, unit, None), write, (), demand)

    def unread(self, at: Cursor, call: Call, demand: Demand) -> None:
        words, last = load_conventions(), at.unit.last_name(call.callee)
        receiver = call.receiver
        is_lookup = last in words.keeps_members and receiver is not None
        if (
            last in words.keeps_members
            or last in words.keeps_text
            or last in words.parses
            or hasattr(str, last)
        ):
            self.visit(at, receiver, demand if is_lookup else Demand("any"))
            for one in call.arguments[is_lookup:]:
                self.entry(at, one, demand if last in words.keeps_members else Demand("any"))
