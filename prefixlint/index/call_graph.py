"""Which calls may reach a function, and which writes and constructor arguments may reach a field."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from prefixlint.index.aliases import Aliases
from prefixlint.index.arguments import receiving
from prefixlint.index.callees import Callee, Callees, Caller
from prefixlint.index.facts import Attr, Entry, Nested, Term, Word, Write
from prefixlint.index.function_values import Calls, FunctionValues, Holds, only_relays
from prefixlint.index.inference import Inference, Instance
from prefixlint.index.symbols import Variable, definitions_of
from prefixlint.index.units import Unit


class CallGraph(Callees):
    def __init__(self, inference: Inference) -> None:
        super().__init__(inference)
        self.aliases = Aliases(self.files)
        self.calls_of = FunctionValues(self).calls_of
        self.callers = cache(self._callers)
        self.only_class_with = cache(self._only_class_with)
        self.writers = cache(self._writers)
        self.field_arguments = cache(lambda instance, name: list(self._field_arguments(instance, name)))
        self.changers = cache(self._changers)
        self._uses = cache(self._uses_of)
        self.readings: dict[type, dict[object, Any]] = defaultdict(dict)
        """For each kind of `flow.Walk`, what its walks have recorded for one another."""

    def _callers(self, function: Unit) -> list[Caller]:
        """The calls of a function. For a class, those that run its constructor, even on a subclass."""
        if function.kind == "class":
            own = self.constructor(function)
            heirs = [one for one in self.symbols.subclasses(function) if self.constructor(one) is own]
            found = [caller for one in (function, *heirs) for caller in self._uses(one).callers]
            return list(dict.fromkeys((*found, *self._own_constructions(function))))
        if function.name == "__init__" and function.owner:
            return [*self.callers(function.owner), *self._super_calls(function, function.owner)]
        if function.name == "__call__" and function.owner:
            made = [(one.unit, one.unit.calls.index(one.call)) for one in self.callers(function.owner)]
            return [
                caller for unit, call in made for caller in self.calls_of([unit], _is(unit, call)).callers
            ]
        return self._uses(function).callers

    def _changers(self, unit: Unit, name: str) -> list[tuple[Caller, Variable]]:
        """The calls that may change a variable in place, each with the parameter that takes it."""
        return [
            (Caller(unit, call), Variable(function, taker.name))
            for call, position in self.aliases.handed_to(unit).get(name, ())
            for function, is_candidate in self.targets(unit, call)
            if not is_candidate
            and (taker := receiving(function, call.arguments, position))
            and self.aliases.may_change(function, taker.name)
        ]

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
            if not classes:
                unknown.append((unit, write))
            elif any(one.kind == "class" and self.symbols.are_related(cls, one) for one in classes):
                found.append((unit, write))
            else:
                is_shared = True
        if unknown and not is_shared:
            is_shared = not all(self.symbols.are_related(cls, one) for one in self._declaring(name))
        return found if is_shared else found + unknown

    def _declaring(self, field: str) -> list[Unit]:
        """The classes whose body binds a name."""
        return [one for one in self.files.using(field) if one.kind == "class" and field in one.bound]

    def _only_class_with(self, field: str) -> Unit | None:
        """The one class of the project, with its subclasses, that has a field of this name."""
        own = (self.inference.own_class(*one) for one in self.symbols.writes_of_field(field))
        classes = list(dict.fromkeys((*self._declaring(field), *filter(None, own))))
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
        return self._uses(function).escapes

    def _own_constructions(self, cls: Unit) -> Iterator[Caller]:
        """The `cls(...)` calls in the class methods of a class and its bases."""
        for owner in self.symbols.lineage(cls):
            methods = (one for name in owner.writes for one in definitions_of(Variable(owner, name)))
            for method in (one for one in methods if "classmethod" in one.decorators):
                yield from (Caller(method, call) for call in method.calls if call.callee == method.receiver)

    def _super_calls(self, function: Unit, cls: Unit) -> Iterator[Caller]:
        for heir in self.symbols.subclasses(cls):
            for own in definitions_of(Variable(heir, "__init__")):
                calls = own.calls_by_name.get("__init__", ())
                yield from (
                    Caller(own, call) for call in calls if Callee(function) in self.targets(own, call)
                )

    def _uses_of(self, function: Unit) -> Calls:
        """The calls of a function or class by its own name, and through whatever holds it."""
        name, parent = function.name, function.parent
        if parent is None or function.is_property:
            return Calls([], escapes=False)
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
            if type(term) is not str or not (term == name or unit.facts.imports or term in unit.file.aliases):
                return False
            return self.symbols.lookup(unit, term) == Variable(parent, name)

        # Most units only call a method, and need no search for where it is put.
        plain = {
            one: None
            for one in units
            if function.kind == "function"
            and name in one.calls_by_name
            and name not in one.values
            and name not in one.file.unit().renamed
        }
        callers, escapes = self.calls_of([one for one in units if one not in plain], holds, function, name)
        named = [
            Caller(one, call) for one in plain for call in one.calls_by_name[name] if holds(one, call.callee)
        ]
        callers = [*named, *(one for one in callers if not (named and only_relays(one)))]
        direct = {caller.call for caller in callers}
        for unit in units if function.owner else ():
            for call in unit.calls_by_name.get(name, ()):
                if call not in direct and Callee(function, True) in self.targets(unit, call):
                    callers.append(Caller(unit, call, is_candidate=True))
        return Calls(callers, escapes)


def _is(home: Unit, call: int) -> Holds:
    return lambda unit, term: unit is home and type(term) is int and term == call
