"""Which functions a call may reach, and which calls may reach a function.

Where the class of a receiver is not known, each method of that name that fits the arguments is a candidate.
A function that is stored or handed on is followed to the calls of whatever holds it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from prefixlint.index.arguments import fits, open_parameters, receiving
from prefixlint.index.facts import Attr, Call, Entry, Group, Item, Nested, Parameter, Table, Term, Word, Write
from prefixlint.index.inference import Inference, Instance
from prefixlint.index.symbols import Variable, definitions_of
from prefixlint.index.units import Unit
from prefixlint.source.syntax import RUNS_ITS_ARGUMENT

_OF_BUILTINS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))
"""A call of such a method on an unknown object is nearly always on a string or a container."""

_UNRELATED_CANDIDATES = 4
"""A method name that more families of classes have, such as `run`, says nothing about what is called."""

_MOST_HOLDERS = 100
"""Variables, fields and results through which one function is followed, the nearest first. Fields are
matched by name, so a function in a common one, such as `content`, would seem to be held everywhere."""

_CALL_AT_ONCE = ("builtins.", "asyncio.", "functools.", "typing.")
_INSPECT = ("isinstance", "issubclass", "hasattr", "getattr", "setattr", "print")
_DATA = frozenset({"str", "int", "float", "bool", "bytes", "Path", "Optional", "list", "List"})


class Callee(NamedTuple):
    unit: Unit
    """A function, or a class that is constructed."""
    is_candidate: bool = False


class Caller(NamedTuple):
    unit: Unit
    call: Call
    skipped: int = 0
    """Leading arguments that are not the function's, as in `to_thread(function, a, b)`."""
    is_candidate: bool = False

    @property
    def arguments(self) -> Sequence[Entry]:
        return self.call.arguments[self.skipped :]


Holds = Callable[[Unit, Term], bool]
"""Whether a term is the value that is being followed."""


Holder = Variable | Unit | str
"""A variable, the result of a function, or the fields of one name."""


class CallGraph:
    def __init__(self, inference: Inference) -> None:
        self.inference, self.symbols, self.files = inference, inference.symbols, inference.symbols.files
        self.targets = cache(self._targets)
        self.likely_targets = cache(self._likely_targets)
        self.callers = cache(self._callers)
        self.methods_named = cache(lambda name: list(self.files.methods_named(name)))
        self.only_class_with = cache(self._only_class_with)
        self.writers = cache(self._writers)
        self.field_arguments = cache(lambda instance, name: list(self._field_arguments(instance, name)))
        self._uses_of_holder = cache(self._holder)
        self._uses = cache(self._uses_of)

    def _targets(self, unit: Unit, call: Call) -> list[Callee]:
        callee, found = call.callee, self.inference.of(unit, call.callee)
        targets = [Callee(one) for one in found if isinstance(one, Unit)]
        for instance in (one for one in found if isinstance(one, Instance)):
            methods = self.inference.member(instance, "__call__")
            targets += [Callee(one) for one in methods if isinstance(one, Unit)]
        if (
            isinstance(callee, Attr)
            and not callee.is_key
            and self._may_be_any_object(unit, callee, bool(found))
        ):
            known = {target.unit for target in targets}
            fitting = (
                one
                for one in self.methods_named(callee.name)
                if one not in known and one is not unit and fits(one, call.arguments)
            )
            targets += [Callee(one, True) for one in fitting]
        return targets

    def _likely_targets(self, unit: Unit, call: Call) -> list[Callee]:
        """Without the candidates, if there is nothing else and they are a crowd of unrelated classes."""
        targets = self.targets(unit, call)
        families = {self.symbols.lineage(one.unit.owner)[-1] for one in targets if one.unit.owner}
        is_a_crowd = len(families) > _UNRELATED_CANDIDATES and all(one.is_candidate for one in targets)
        return [] if is_a_crowd else targets

    def _may_be_any_object(self, unit: Unit, method: Attr, is_found: bool) -> bool:
        if method.name in _OF_BUILTINS:
            return False
        receivers = self.inference.of(unit, method.base)
        if any(isinstance(one, Instance) and self.symbols.is_protocol(one.cls) for one in receivers):
            return True
        # An object that lacks the method may be a proxy, or a member of the container that it stands for.
        return (
            not is_found
            and not any(isinstance(one, str) and self.inference.is_described(one) for one in receivers)
            and not self._is_own(unit, method)
        )

    def _is_own(self, unit: Unit, method: Attr) -> bool:
        base = method.base
        if isinstance(base, int):
            return bool(unit.calls[base].callee == "super")
        return isinstance(base, str) and unit.home_of(base).receiver == base

    def library_names(self, unit: Unit, call: Call) -> list[str]:
        return [one for one in self.inference.of(unit, call.callee) if isinstance(one, str)]

    def constructor(self, cls: Unit) -> Unit | None:
        definers = self.symbols.definers(cls, "__init__", exact=True)
        return next(
            (one for definer in definers for one in definitions_of(Variable(definer, "__init__"))), None
        )

    def _callers(self, function: Unit) -> list[Caller]:
        """For a class, the calls that construct it or a subclass with no constructor of its own."""
        if function.kind == "class":
            own = self.constructor(function)
            heirs = [one for one in self.symbols.subclasses(function) if self.constructor(one) is own]
            found = [caller for one in (function, *heirs) for caller in self._uses(one)[0]]
            return list(dict.fromkeys((*found, *self._own_constructions(function))))
        if function.name == "__init__" and function.owner:
            return [*self.callers(function.owner), *self._super_calls(function, function.owner)]
        if function.name == "__call__" and function.owner:
            made = [(one.unit, one.unit.calls.index(one.call)) for one in self.callers(function.owner)]
            return [caller for unit, call in made for caller in self.calls_of([unit], _is(unit, call))[0]]
        return self._uses(function)[0]

    def _writers(self, cls: Unit, name: str) -> list[tuple[Unit, Write]]:
        """The writes to a field. One on an unknown object counts if no other class has that field."""
        found, unknown, is_shared = [], [], False
        for unit, write in self.symbols.writes_of_field(name):
            assert write.field is not None
            owners = self.inference.of(unit, write.field.base)
            classes = [
                one.cls if isinstance(one, Instance) else one
                for one in owners
                if isinstance(one, Instance | Unit)
            ]
            if not any(isinstance(one, Instance | Unit) for one in owners):
                unknown.append((unit, write))
            elif any(one.kind == "class" and self.symbols.are_related(cls, one) for one in classes):
                found.append((unit, write))
            else:
                is_shared = True
        if unknown and not is_shared:
            declaring = (one for one in self.files.using(name) if one.kind == "class" and name in one.bound)
            is_shared = not all(self.symbols.are_related(cls, one) for one in declaring)
        return found if is_shared else found + unknown

    def _only_class_with(self, field: str) -> Unit | None:
        """The one class of the project, with its subclasses, that has a field of this name."""
        declaring = (one for one in self.files.using(field) if one.kind == "class" and field in one.bound)
        own = (self.inference.own_class(*one) for one in self.symbols.writes_of_field(field))
        classes = list(dict.fromkeys((*declaring, *filter(None, own))))
        return next(
            (one for one in classes if all(one in self.symbols.lineage(other) for other in classes)), None
        )

    def has_field(self, cls: Unit, name: str) -> bool:
        own = (self.inference.own_class(*one) for one in self.symbols.writes_of_field(name))
        return bool(self.symbols.definers(cls, name, exact=False)) or any(
            one in self.symbols.lineage(cls) for one in own
        )

    def _field_arguments(self, instance: Instance, name: str) -> Iterator[tuple[Caller, Entry]]:
        """What the calls of a generated constructor, as of a dataclass, give for a field."""
        cls = instance.cls
        order = list(
            dict.fromkeys(
                one.name
                for base in reversed(self.symbols.lineage(cls))
                for one in base.facts.writes
                if one.types
            )
        )
        if name not in order:
            return
        is_generated = self.constructor(cls) is None
        for caller in self.callers(cls):
            for position, entry in enumerate(caller.arguments):
                if entry.name in (name, "**") or (
                    is_generated and not entry.name and order[position : position + 1] == [name]
                ):
                    yield caller, entry

    def escapes(self, function: Unit) -> bool:
        """Whether code that is not read is handed the function, and may call it any number of times."""
        return self._uses(function)[1]

    def _own_constructions(self, cls: Unit) -> Iterator[Caller]:
        for owner in self.symbols.lineage(cls):
            methods = (one for name in owner.writes for one in definitions_of(Variable(owner, name)))
            for method in (one for one in methods if "classmethod" in one.decorators):
                yield from (Caller(method, call) for call in method.calls if call.callee == method.receiver)

    def _super_calls(self, function: Unit, cls: Unit) -> Iterator[Caller]:
        for heir in self.symbols.subclasses(cls):
            for own in definitions_of(Variable(heir, "__init__")):
                calls = (
                    call
                    for call in own.calls
                    if isinstance(call.callee, Attr) and call.callee.name == "__init__"
                )
                yield from (
                    Caller(own, call) for call in calls if Callee(function) in self.targets(own, call)
                )

    def _uses_of(self, function: Unit) -> tuple[list[Caller], bool]:
        name, parent = function.name, function.parent
        if parent is None:
            return [], False
        if name == "<lambda>":
            return self.calls_of(
                [parent],
                lambda unit, term: isinstance(term, Nested) and unit.file.unit(term.number) is function,
            )
        units = [parent, *parent.inner_using(name)] if parent.kind == "function" else self.files.using(name)

        def holds(unit: Unit, term: Term) -> bool:
            if isinstance(term, Word):
                # The name of a method, for `getattr`.
                return term.text == name and bool(
                    unit.owner and function.owner and self.symbols.are_related(unit.owner, function.owner)
                )
            if isinstance(term, Attr):
                return term.name == name and not term.is_key and function in self.inference.of(unit, term)
            if type(term) is not str or not (term == name or term in unit.file.renamed or unit.facts.imports):
                return False
            return self.symbols.lookup(unit, term) == Variable(parent, name)

        if function.is_property:
            return [], False
        # Most units only call a method, and need no search for where it is put.
        plain = {
            one: None
            for one in units
            if function.kind == "function"
            and name in one.calls_by_name
            and name not in one.values
            and not one.file.aliases(name)
        }
        callers, escapes = self.calls_of([one for one in units if one not in plain], holds, function)
        named = [
            Caller(one, call) for one in plain for call in one.calls_by_name[name] if holds(one, call.callee)
        ]
        callers = [*named, *(one for one in callers if not (named and _only_relays(one)))]
        direct = {caller.call for caller in callers}
        for unit in units if function.owner else ():
            for call in unit.calls_by_name.get(name, ()):
                if (
                    call not in direct
                    and isinstance(call.callee, Attr)
                    and call.callee.name == name
                    and Callee(function, True) in self.targets(unit, call)
                ):
                    callers.append(Caller(unit, call, 0, True))
        return callers, escapes

    def calls_of(
        self, units: Sequence[Unit], holds: Holds, function: Unit | None = None
    ) -> tuple[list[Caller], bool]:
        """The calls of a value that these units mention, and whether it is handed to unread code."""
        is_class = function is not None and function.kind == "class"
        first = _Uses(self, units, holds, is_class)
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
        callers = [*first.direct, *(one for one in found if not _only_relays(one))] or found
        return list({one.call: one for one in reversed(callers)}.values())[::-1], escapes

    def _decorating(self, function: Unit) -> Iterator[Variable]:
        """The parameters through which the project's own decorators receive a definition."""
        for term in function.facts.decorators:
            for one in self.inference.of(function.parent or function, term):
                if isinstance(one, Unit) and one.kind == "function":
                    yield from (Variable(one, first.name) for first in open_parameters(one)[:1])

    def _holder(self, holder: Holder, is_class: bool) -> _Uses:
        if isinstance(holder, str):
            units = self.files.using(holder)
            return _Uses(
                self,
                units,
                lambda _, term: isinstance(term, Attr) and term.name == holder and not term.is_key,
                is_class,
            )
        if isinstance(holder, Unit):
            return _Uses(self, self.files.using(holder.name), partial(self._is_result_of, holder), is_class)
        home, name = holder
        units = self.files.using(name) if home.kind == "module" else home.inner_using(name)
        return _Uses(
            self,
            [home, *units],
            lambda unit, term: term == name and self.symbols.lookup(unit, name) == holder,
            is_class,
        )

    def _is_result_of(self, function: Unit, unit: Unit, term: Term) -> bool:
        if (
            type(term) is not int
            or getattr((call := unit.calls[term]).callee, "name", call.callee) != function.name
        ):
            return False
        return any(one.unit is function for one in self.likely_targets(unit, call))


class _Uses:
    """What some units do with a function: call it, or put it in another holder."""

    def __init__(self, graph: CallGraph, units: Sequence[Unit], holds: Holds, is_class: bool) -> None:
        self._graph, self._holds, self._is_class = graph, holds, is_class
        self.direct: list[Caller] = []
        self.indirect: list[Caller] = []
        self.holders: dict[Holder, None] = {}
        self.escapes = False
        for unit in dict.fromkeys(units):
            self._read(unit)

    def _read(self, unit: Unit) -> None:
        holds, wrapped = self._holds, set[int]()

        def gives(term: Term) -> bool:
            if term is None or holds(unit, term):
                return term is not None
            if isinstance(term, Group):
                return term.kind != "sum" and any(map(gives, term.parts))
            if isinstance(term, Table):
                return any(gives(entry.value) for entry in term.entries)
            if isinstance(term, Item) or (isinstance(term, Attr) and term.is_key):
                return gives(term.base)
            return type(term) is int and term in wrapped

        for number, call in enumerate(unit.calls):
            callee = call.callee
            if gives(callee):
                (self.direct if holds(unit, callee) else self.indirect).append(Caller(unit, call))
            elif (
                isinstance(callee, Attr) and callee.name in ("get", "values", "items") and gives(callee.base)
            ):
                wrapped.add(number)
            elif callee == "getattr" and any(gives(one.value) for one in call.arguments[1:2]):
                wrapped.add(number)
                continue
            for position, argument in enumerate(call.arguments):
                if gives(argument.value) and self._hand_over(unit, call, position):
                    wrapped.add(number)
        for write in unit.facts.writes:
            if write.start != write.end and gives(write.value):
                if write.field is not None or unit.kind == "class":
                    self.holders[write.field.name if write.field else write.name] = None
                elif isinstance(symbol := self._graph.symbols.lookup(unit, write.name), Variable):
                    self.holders[symbol] = None
        if any(gives(result.value) for result in unit.facts.results):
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
        is_run = RUNS_ITS_ARGUMENT.get(unit.spelt(call.callee).rpartition(".")[2]) == position
        relays &= call.callee not in _INSPECT
        if relays and not argument.name and (is_run or position + 1 < len(call.arguments)):
            self.indirect.append(Caller(unit, call, position + 1))
        names = graph.library_names(unit, call)
        self.escapes |= not targets and not any(name.startswith(_CALL_AT_ONCE) for name in names)
        if targets:
            return any(map(_returns_a_function, targets))
        # As `partial(function)`, `cast(Any, function)` and `retry(times=3)(function)` do.
        return isinstance(call.callee, int) or any(
            name.startswith(("functools.", "typing.")) for name in names
        )


def _may_hold(parameter: Parameter) -> bool:
    """Whether its annotation leaves room for a function or a class."""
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


def _only_relays(caller: Caller) -> bool:
    """Whether it hands on nothing but the `*args` and `**kwargs` of a wrapper."""
    given = caller.arguments
    return bool(given) and all(
        one.name in ("*", "**") and _is_gathered(caller.unit, one.value) for one in given
    )


def _is_gathered(unit: Unit, term: Term) -> bool:
    parameter = unit.home_of(term).parameters.get(term) if isinstance(term, str) else None
    return parameter is not None and parameter.kind in ("args", "kwargs")


def _is(home: Unit, call: int) -> Holds:
    return lambda unit, term: unit is home and type(term) is int and term == call
