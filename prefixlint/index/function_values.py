"""Following a function that is stored or handed on, to the calls of whatever holds it.

handlers = {"ask": ask}    # `handlers` holds the function,
handlers[name](text)       # so this is a call of it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.arguments import fits, open_parameters, receiving
from prefixlint.index.callees import Callees, Caller
from prefixlint.index.facts import Attr, Call, Group, Item, Nested, Parameter, Table, Term
from prefixlint.index.symbols import Variable, definitions_of
from prefixlint.index.units import Unit
from prefixlint.source.syntax import RUNS_ITS_ARGUMENT

_MOST_HOLDERS = 100
"""Variables, fields and results through which one function is followed, the nearest first. Fields are
matched by name, so a function in a common one, such as `content`, would seem to be held everywhere."""

_CALL_AT_ONCE = ("builtins.", "asyncio.", "functools.", "typing.")

_INSPECT = ("isinstance", "issubclass", "hasattr", "getattr", "setattr", "print")

_DATA = frozenset({"str", "int", "float", "bool", "bytes", "Path", "Optional", "list", "List"})

Holds = Callable[[Unit, Term], bool]
"""Whether a term is the value that is being followed."""

Holder = Variable | Unit | str
"""A variable, the result of a function, or the fields of one name."""


class Calls(NamedTuple):
    callers: list[Caller]
    escapes: bool
    """The function is also handed to code that is not read."""


class _Uses(NamedTuple):
    """What some units do with a function: call it, or put it in another holder."""

    direct: tuple[Caller, ...]
    indirect: tuple[Caller, ...]
    holders: tuple[Holder, ...]
    escapes: bool


class FunctionValues:
    def __init__(self, graph: Callees) -> None:
        self._graph = graph
        self._uses_of_holder = cache(self._holder)

    def calls_of(
        self, units: Sequence[Unit], holds: Holds, function: Unit | None = None, name: str = ""
    ) -> Calls:
        """The calls of a value that these units mention, by `name` if it has one, and whether it escapes."""
        is_class = function is not None and function.kind == "class"
        first = _UseFinder(self._graph, holds, is_class).read(units, name)
        holders = list(first.holders)
        holders += self._decorating(function) if function else ()
        if function is not None and is_class:
            holders += _declared_holders(units, f"type:{function.name}")
        found, seen, escapes = list(first.indirect), set(holders), first.escapes
        for holder in islice(holders, _MOST_HOLDERS):
            uses = self._uses_of_holder(holder, is_class)
            found += (*uses.direct, *uses.indirect)
            escapes |= uses.escapes
            holders += (one for one in uses.holders if one not in seen)
            seen.update(uses.holders)
        escapes |= len(holders) > _MOST_HOLDERS
        if function is not None and not is_class:
            found = [
                one
                for one in found
                if fits(function, one.arguments, partly=bool(one.skipped and one.arguments))
            ]
        # A wrapper serves many functions, and the calls of what it returns have been found by themselves.
        callers = [*first.direct, *(one for one in found if not only_relays(one))] or found
        return Calls(list({one.call: one for one in reversed(callers)}.values())[::-1], escapes)

    def _decorating(self, function: Unit) -> Iterator[Variable]:
        """The parameters through which the project's own decorators receive a definition."""
        for term in function.facts.decorators:
            for one in self._graph.inference.of(function.parent or function, term):
                if isinstance(one, Unit) and one.kind == "function":
                    yield from (Variable(one, first.name) for first in open_parameters(one)[:1])

    def _holder(self, holder: Holder, is_class: bool) -> _Uses:
        graph, holds = self._graph, partial(self._is_holder, holder)
        name = holder if isinstance(holder, str) else holder.name
        if not isinstance(holder, Variable):
            units = graph.files.using(name)
        else:
            home = holder.unit
            units = [home, *(graph.files.using(name) if home.kind == "module" else home.inner_using(name))]
        return _UseFinder(graph, holds, is_class).read(units, name)

    def _is_holder(self, holder: Holder, unit: Unit, term: Term) -> bool:
        if isinstance(holder, str):
            return type(term) is Attr and term.name == holder and not term.is_key
        if isinstance(holder, Variable):
            return term == holder.name and self._graph.symbols.lookup(unit, holder.name) == holder
        if type(term) is not int:
            return False
        call = unit.calls[term]
        return call.name == holder.name and any(
            one.unit is holder for one in self._graph.likely_targets(unit, call)
        )


class _UseFinder:
    def __init__(self, graph: Callees, holds: Holds, is_class: bool) -> None:
        self._graph, self._holds, self._is_class = graph, holds, is_class
        self.direct: list[Caller] = []
        self.indirect: list[Caller] = []
        self.holders: dict[Holder, None] = {}
        self.escapes = False

    def read(self, units: Sequence[Unit], name: str) -> _Uses:
        for unit in dict.fromkeys(units):
            self._read(unit, name)
        return _Uses(tuple(self.direct), tuple(self.indirect), tuple(self.holders), self.escapes)

    def _read(self, unit: Unit, name: str) -> None:
        holds, wrapped, mentions = self._holds, set[int](), unit.mentions
        names = (name, *unit.renamed.get(name, ())) if name else mentions
        users = {user for one in names for user in mentions.get(one, ())}
        if not users:
            return

        def gives(term: Term) -> bool:
            if term is None or holds(unit, term):
                return term is not None
            if type(term) is Group:
                return term.kind != "sum" and any(map(gives, term.parts))
            if type(term) is Table:
                return any(gives(entry.value) for entry in term.entries)
            if type(term) is Item or (type(term) is Attr and term.is_key):
                return gives(term.base)
            return type(term) is int and term in wrapped

        for number, call in enumerate(unit.calls):
            if call not in users:
                continue
            # Its result may be the value, so what takes that is looked at too.
            users.update(mentions.get(number, ()))
            callee = call.callee
            if gives(callee):
                (self.direct if holds(unit, callee) else self.indirect).append(Caller(unit, call))
            elif (
                isinstance(callee, Attr) and callee.name in ("get", "values", "items") and gives(callee.base)
            ):
                wrapped.add(number)
            elif isinstance(callee, Attr) and callee.name in load_conventions().queues and gives(callee.base):
                self.indirect.append(Caller(unit, call))
            elif callee == "getattr" and any(gives(one.value) for one in call.arguments[1:2]):
                wrapped.add(number)
                continue
            for position, argument in enumerate(call.arguments):
                if gives(argument.value) and self._hand_over(unit, call, position):
                    wrapped.add(number)
        for write in unit.facts.writes:
            if write in users and write.start != write.end and gives(write.value):
                if write.field is not None or unit.kind == "class":
                    self.holders[write.field.name if write.field else write.name] = None
                elif isinstance(symbol := self._graph.symbols.lookup(unit, write.name), Variable):
                    self.holders[symbol] = None
        if any(gives(result.value) for result in unit.facts.results if result in users):
            self.holders[unit.name if unit.is_property else unit] = None

    def _hand_over(self, unit: Unit, call: Call, position: int) -> bool:
        """Follows the value into a call. True if the call's result may be the value, or a wrapper of it."""
        graph, argument = self._graph, call.arguments[position]
        targets = [one.unit for one in graph.targets(unit, call) if not one.is_candidate]
        if self._is_class and not targets:
            return False  # It is a type to test against, or to register.
        for target in targets:
            function = graph.constructor(target) if target.kind == "class" else target
            if function is None and argument.name:
                self.holders[argument.name] = None
            elif (
                function
                and (parameter := receiving(function, call.arguments, position))
                and _may_hold(parameter)
            ):
                self.holders[Variable(function, parameter.name)] = None
        relays = not targets or any(
            one.kind in ("args", "kwargs") for target in targets for one in target.facts.parameters
        )
        is_run = RUNS_ITS_ARGUMENT.get(unit.last_name(call.callee)) == position
        relays &= call.callee not in _INSPECT
        if relays and not argument.name and (is_run or position + 1 < len(call.arguments)):
            self.indirect.append(Caller(unit, call, position + 1))
        names = graph.library_names(unit, call)
        self.escapes |= not targets and not any(name.startswith(_CALL_AT_ONCE) for name in names)
        if targets:
            return any(map(_returns_a_function, targets))
        # As `partial(function)`, `cast(Any, function)` and `retry(times=3)(function)` do.
        return isinstance(call.callee, int) or any(
            name.startswith(("functools.", "typing.")) or graph.inference.is_a_wrapper(name) for name in names
        )


def _may_hold(parameter: Parameter) -> bool:
    """Whether a parameter's annotation leaves room for a function or a class."""
    return parameter.kind != "args" and (not parameter.types or not _DATA.issuperset(parameter.types))


def _returns_a_function(function: Unit) -> bool:
    results = (one.value for one in function.facts.results)
    return any(
        isinstance(one, Nested) or (isinstance(one, str) and any(definitions_of(Variable(function, one))))
        for one in results
    )


def _declared_holders(units: Sequence[Unit], annotation: str) -> Iterator[Holder]:
    """The parameters and fields that are declared to hold a class."""
    for unit in units:
        yield from (Variable(unit, one.name) for one in unit.facts.parameters if annotation in one.types)
        yield from (
            one.field.name if one.field else one.name for one in unit.facts.writes if annotation in one.types
        )


def only_relays(caller: Caller) -> bool:
    """Whether a call hands on nothing but the `*args` and `**kwargs` of a wrapper."""
    given = caller.arguments
    return bool(given) and all(
        one.name in ("*", "**") and _is_gathered(caller.unit, one.value) for one in given
    )


def _is_gathered(unit: Unit, term: Term) -> bool:
    parameter = unit.home_of(term).parameters.get(term) if isinstance(term, str) else None
    return parameter is not None and parameter.kind in ("args", "kwargs")
