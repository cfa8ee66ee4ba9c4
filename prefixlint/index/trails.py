"""Following the values of one line forwards, to explain where they end up.

The analysis itself only walks backwards from each send, so it cannot say what became of a value that it
never met. This walk is coarser: whatever a call is handed is taken to be in its result.
No finding rests on it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from prefixlint.index.arguments import receiving
from prefixlint.index.facts import Attr, Call, Entry, Group, Item, Table, Term, Text, Write
from prefixlint.index.routes import Routes
from prefixlint.index.symbols import Variable
from prefixlint.index.units import Unit
from prefixlint.model.site import Site

_MOST_HOPS = 400
"""A value that has spread further has met the program's general code, and would reach all of it."""

Outcome = Literal["goes on", "sent", "lost", "ends"]
"""`lost` is into code that is not read. A value that `ends` is seen to go no further."""


class Hop(NamedTuple):
    site: Site
    name: str
    """By which the value is mentioned there. Empty on the line itself."""
    words: str
    outcome: Outcome
    previous: Hop | None


class _Use(NamedTuple):
    """A write, a result, an argument or a method's receiver that holds the value."""

    unit: Unit
    holder: Entry | Write | Call
    call: Call | None
    """Of an argument."""
    name: str
    is_entered: bool = False
    """The walk came in through a call, so a result goes back to that call alone."""


def hops_from(routes: Routes, path: str, start: int, end: int) -> list[Hop]:
    """Where the values between two offsets go, the nearest hop first."""
    file = routes.graph.files.by_path.get(path)
    if file is None:
        return []
    walk = _Walk(routes)
    pending: list[tuple[_Use, Hop | None]] = [
        (use, None) for use in _on_the_line(file.unit_at(end - 1), start, end)
    ]
    seen = {use.holder for use, _ in pending}
    hops: list[Hop] = []
    for use, previous in pending:
        words, outcome, onward = walk.step(use)
        if len(pending) >= _MOST_HOPS and outcome == "goes on":
            words, outcome, onward = f"{words}, and is spread too widely to follow", "lost", []
        hops.append(Hop(use.unit.site(use.holder.start, use.holder.end), use.name, words, outcome, previous))
        fresh = [one for one in onward if one.holder not in seen]
        seen.update(one.holder for one in fresh)
        pending += ((one, hops[-1]) for one in fresh)
    return hops


def _uses_in(unit: Unit) -> Iterator[_Use]:
    yield from (_Use(unit, write, None, "") for write in unit.facts.writes)
    yield from (_Use(unit, result, None, "") for result in unit.facts.results)
    stored = {(write.start, write.end) for write in unit.facts.writes if write.kind == "put"}
    for call in unit.calls:
        # `list.append(value)` is a write too, and that says more.
        yield from (_Use(unit, one, call, "") for one in call.arguments if (one.start, one.end) not in stored)
        if isinstance(call.callee, Attr) and not call.is_statement:
            yield _Use(unit, call, None, "")


def _on_the_line(unit: Unit, start: int, end: int) -> list[_Use]:
    """The outermost uses that start on the line, or else the innermost around it. For `def`, the results."""
    uses = sorted(_uses_in(unit), key=lambda use: use.holder.start - use.holder.end)
    own: list[_Use] = []
    for use in (one for one in uses if start <= one.holder.start < end):
        if not any(one.holder.start <= use.holder.start < one.holder.end for one in own):
            own.append(use)
    if not own and unit.kind == "function" and start <= unit.facts.start < end:
        return [use for use in uses if use.holder in unit.facts.results]
    return own or [use for use in uses if use.holder.start <= start < use.holder.end][-1:]


def _mentions(term: Term) -> Iterator[Term]:
    yield term
    match term:
        case Attr():
            yield from _mentions(term.base)
        case Item():
            yield from (*_mentions(term.base), *_mentions(term.key))
        case Group(parts=parts) | Text(slots=parts):
            yield from (inner for part in parts for inner in _mentions(part))
        case Table():
            yield from (inner for entry in term.entries for inner in _mentions(entry.value))


def _terms_in(unit: Unit) -> Iterator[tuple[_Use, Term]]:
    for use in _uses_in(unit):
        holder = use.holder
        value = holder.receiver if isinstance(holder, Call) else holder.value
        yield from ((use, term) for term in _mentions(value))


_Move = tuple[str, Outcome, list[_Use]]


class _Walk:
    def __init__(self, routes: Routes) -> None:
        self._graph, self._sends = routes.graph, {send.call: send for send in routes.sends}

    def step(self, use: _Use) -> _Move:
        """What happens to the value at a use, and the uses that it comes to next."""
        unit, holder = use.unit, use.holder
        if isinstance(holder, Write):
            return self._written(use, holder)
        if isinstance(holder, Call):
            if send := self._sends.get(holder):
                name = unit.spelt(holder.callee)
                if send.receiver:
                    return f"is sent by `{name}`", "sent", []
                return f"sets up the client of `{name}`, and is no part of the prompt", "ends", []
            onward = self._takers(unit, holder, use.is_entered)
            return f"goes through `{unit.spelt(holder.callee)}`", "goes on" if onward else "ends", onward
        return self._handed(use, holder, use.call) if use.call else self._returned(use)

    def _written(self, use: _Use, write: Write) -> _Move:
        unit = use.unit
        onward = self._readers(unit, write.name, use.is_entered) if write.name != unit.receiver else []
        name = unit.spelt(write.field) if write.field else write.name
        if write.field:
            onward += self._field_readers(unit, write, write.field.name)
        if onward:
            return f"is kept in `{name}`", "goes on", onward
        is_local = not write.keys and unit.home_of(write.name).kind == "function"
        return f"is kept in `{name}`, which nothing is seen to pass on", "ends" if is_local else "lost", []

    def _returned(self, use: _Use) -> _Move:
        unit, graph = use.unit, self._graph
        words = f"is returned by `{unit.qualified_name}`"
        if use.is_entered:
            return words, "goes on", []
        onward = [one for caller in graph.callers(unit) for one in self._takers(caller.unit, caller.call)]
        if unit.is_property:
            onward += self._field_readers(unit, None, unit.name)
        if onward:
            return words, "goes on", onward
        if graph.callers(unit):
            return f"{words}, whose callers do not pass it on", "ends", []
        return f"{words}, which nothing in the project is seen to call", "lost", []

    def _handed(self, use: _Use, argument: Entry, call: Call) -> _Move:
        unit, name = use.unit, use.unit.spelt(call.callee)
        if send := self._sends.get(call):
            if any(entry is argument for entry, _ in send.arguments):
                verb = "is among the arguments of" if argument.name == "**" else "is sent by"
                return f"{verb} `{name}`", "sent", []
            return f"is an option of `{name}`, and no part of the prompt", "ends", []
        onward = self._takers(unit, call, use.is_entered)
        targets = self._graph.likely_targets(unit, call)
        for target in targets:
            function = self._graph.constructor(target.unit) if target.unit.kind == "class" else target.unit
            if function and (
                parameter := receiving(function, call.arguments, call.arguments.index(argument))
            ):
                onward += self._readers(function, parameter.name, is_entered=True)
        if onward:
            return f"is handed to `{name}`", "goes on", onward
        if targets:
            return f"is handed to `{name}`, which does not pass it on", "ends", []
        return f"is handed to `{name}`, which is not read and is not a known call to a model", "lost", []

    def _takers(self, unit: Unit, call: Call, is_entered: bool = False) -> list[_Use]:
        """The uses of a call's result."""
        number, name = unit.calls.index(call), unit.last_name(call.callee)
        found = (use for use, term in _terms_in(unit) if type(term) is int and term == number)
        return [use._replace(name=name, is_entered=is_entered) for use in found]

    def _readers(self, unit: Unit, name: str, is_entered: bool) -> list[_Use]:
        symbols, home = self._graph.symbols, unit.home_of(name)
        if home.kind == "class":
            return self._field_readers(unit, None, name)
        is_global = home.kind == "module"
        others = symbols.files.using(name) if is_global else home.inner_using(name)

        def is_it(reader: Unit, term: Term) -> bool:
            if term == name:
                return symbols.lookup(reader, name) == Variable(home, name)
            is_named = is_global and isinstance(term, Attr) and term.name == name
            return is_named and home.file.module in self._graph.inference.of(
                reader, getattr(term, "base", None)
            )

        return [
            use._replace(name=name, is_entered=is_entered and reader is unit)
            for reader in dict.fromkeys((home, *others))
            for use, term in _terms_in(reader)
            if is_it(reader, term)
        ]

    def _field_readers(self, writer: Unit, write: Write | None, name: str) -> list[_Use]:
        """With no write, the field is a property or an attribute of the class."""
        graph = self._graph
        cls = writer if writer.kind == "class" else writer.owner

        def is_it(reader: Unit, term: Term) -> bool:
            if not (isinstance(term, Attr) and term.name == name):
                return False
            return any(
                (writer, write) in graph.writers(one, name)
                if write
                else cls and graph.symbols.are_related(one, cls)
                for one in graph.inference.classes(reader, term.base)
            )

        return [
            use._replace(name=name)
            for reader in graph.files.using(name)
            for use, term in _terms_in(reader)
            if is_it(reader, term)
        ]
