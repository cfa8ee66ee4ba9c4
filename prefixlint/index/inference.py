"""Which function, class, object or module a term may be.

A container stands for its members. Callers are not asked, so an argument with no annotation is unknown, which
is the empty answer.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from prefixlint.catalog.conventions import load_conventions
from prefixlint.catalog.sdks import Sdks
from prefixlint.index.facts import Attr, Call, Group, Import, Item, Nested, Table, Term, Text, Word, Write
from prefixlint.index.symbols import Symbol, Symbols, Variable
from prefixlint.index.units import Unit
from prefixlint.source.module import Module

TEXT = "builtins.str"

_HAND_BACK = ("builtins.", "typing.", "copy.", "functools.", "asyncio.", "dataclasses.", "collections.")
"""Packages whose functions mostly return an argument, or members of one."""

_DEEPEST = 400
"""Questions that wait on one another. A longer chain is unknown, and does not overflow the stack."""

_OWN_MEMBERS = frozenset({"get", "pop", "values", "items", "copy", "model_copy", "setdefault"})


class Instance(NamedTuple):
    cls: Unit
    is_exact: bool
    """It is not of a subclass."""


Object = Unit | Instance | Module | str
"""A `str` is a dotted name from outside. It ends in `()` for an object of a class that no rule describes."""

Objects = tuple[Object, ...]


class Inference:
    def __init__(self, symbols: Symbols, sdks: Sdks) -> None:
        self.symbols, self._sdks = symbols, sdks
        self._settled: dict[Hashable, Objects] = {}
        self._outermost: dict[Hashable, Objects] = {}
        self._provisional: dict[Hashable, Objects] = {}
        self._open: list[Hashable] = []
        self._cuts = 0

    def _memo(self, key: Hashable, compute: Callable[..., Iterable[Object]], *arguments: object) -> Objects:
        """Compute an answer once. A question that is met again while it is open gets the empty answer.

        An answer that met such a cycle depends on where it was entered, so it serves only that query.
        """
        if (known := self._settled.get(key)) is not None:
            return known
        if not self._open and key in self._outermost:
            return self._outermost[key]
        if key in self._provisional:
            self._cuts += key != self._open[-1]
            return self._provisional[key]
        if len(self._open) >= _DEEPEST:
            self._cuts += 1
            return ()
        cuts, self._provisional[key] = self._cuts, ()
        self._open.append(key)
        try:
            found = self._provisional[key] = tuple(dict.fromkeys(compute(*arguments)))
        finally:
            self._open.pop()
            if not self._open:
                self._provisional.clear()
        if cuts == self._cuts:
            self._settled[key] = found
        elif not self._open:
            self._outermost[key] = found
        return found

    def is_described(self, name: str) -> bool:
        """Whether `rules/libraries/` knows a dotted name."""
        return self._sdks.knows(name)

    def is_a_wrapper(self, name: str) -> bool:
        """Whether a library's function gives back what it is handed, or something that acts like it."""
        return name in self._sdks.wrappers

    def of(self, unit: Unit, term: Term) -> Objects:
        if type(term) is str:
            return self.of_symbol(self.symbols.lookup(unit, term))
        if type(term) is int:
            return self._memo(unit.calls[term], self._result, unit, unit.calls[term])
        if type(term) is Attr and not term.is_key:
            return self._memo(term, self._attribute, unit, term)
        if type(term) is Attr or type(term) is Item:
            return tuple([one for one in self.of(unit, term.base) if one != TEXT])
        if type(term) is Word or type(term) is Text:
            return (TEXT,)
        if type(term) is Nested:
            return (unit.file.unit(term.number),)
        if type(term) is Group:
            return self._of_all(unit, term.parts)
        if type(term) is Table:
            return self._of_all(unit, [entry.value for entry in term.entries])
        return ()

    def classes(self, unit: Unit, term: Term) -> list[Unit]:
        """The project's classes that a term may be, or be an object of."""
        owners = (one.cls if isinstance(one, Instance) else one for one in self.of(unit, term))
        return [one for one in owners if isinstance(one, Unit) and one.kind == "class"]

    def _of_all(self, unit: Unit, terms: Iterable[Term]) -> Objects:
        return tuple(dict.fromkeys([one for term in terms for one in self.of(unit, term)]))

    def of_symbol(self, symbol: Symbol) -> Objects:
        if isinstance(symbol, Variable):
            return self._memo(symbol, self._variable, *symbol)
        return () if symbol is None else (symbol,)

    def _variable(self, unit: Unit, name: str) -> Iterator[Object]:
        if name == unit.receiver and unit.owner:
            yield unit.owner if "classmethod" in unit.decorators else Instance(unit.owner, False)
            return
        if (parameter := unit.parameters.get(name)) and unit.parent:
            yield from self._declared(unit.parent, parameter.types) or self.of(unit.parent, parameter.default)
        for writer, write in self.symbols.writes_of(unit, name):
            if write.field is None:
                yield from self._written(writer, write)

    def _written(self, unit: Unit, write: Write) -> Objects:
        return self._declared(unit, write.types) or self.of(unit, write.value)

    def _declared(self, unit: Unit, types: tuple[str, ...]) -> Objects:
        found: list[Object] = []
        for name in types:
            meant = self.symbols.dotted(unit, name.removeprefix("type:"))
            if isinstance(meant, Unit) and meant.kind == "class":
                found.append(meant if name.startswith("type:") else Instance(meant, False))
            elif isinstance(meant, str) and (self._sdks.knows(meant) or (meant == TEXT and types == (name,))):
                found.append(meant)
        return tuple(found)

    def _attribute(self, unit: Unit, term: Attr) -> Iterator[Object]:
        for base in self.of(unit, term.base):
            if isinstance(base, Module):
                yield from self.of_symbol(self.symbols.member(base, term.name))
            elif isinstance(base, str):
                if "()" not in base[:-2]:
                    yield base if term.name in self._sdks.transparent else f"{base}.{term.name}"
            elif isinstance(base, Instance):
                yield from self.member(base, term.name)
            elif base.kind == "class":
                yield from self.member(Instance(base, term.base != "cls"), term.name)

    def member(self, instance: Instance, name: str) -> Objects:
        return self._memo((instance, name), self._member, instance, name)

    def _member(self, instance: Instance, name: str) -> Iterator[Object]:
        cls, symbols = instance.cls, self.symbols
        is_method = False
        for definer in symbols.definers(cls, name, exact=instance.is_exact):
            for one in self.of_symbol(Variable(definer, name)):
                is_function = isinstance(one, Unit) and one.owner is not None
                is_method |= is_function and not (isinstance(one, Unit) and one.is_property)
                yield from self._returned(one) if isinstance(one, Unit) and one.is_property else (one,)
        if is_method:
            return
        for unit, write in symbols.writes_of_field(name):
            own = self.own_class(unit, write)
            if own is not None and symbols.are_related(cls, own):
                yield from self._written(unit, write)

    def own_class(self, unit: Unit, write: Write) -> Unit | None:
        """For a method's write to a field of its own object, the method's class."""
        if write.field is None or not isinstance(name := write.field.base, str):
            return None
        home = unit.home_of(name)
        return home.owner if home.receiver == name else None

    def _result(self, unit: Unit, call: Call) -> Iterator[Object]:
        callee = call.callee
        if callee == "super":
            method = unit if unit.owner else unit.parent
            bases = self.symbols.bases(method.owner) if method and method.owner else ()
            yield from (Instance(base, True) if isinstance(base, Unit) else base for base in bases)
            return
        targets = self.of(unit, callee)
        if (
            isinstance(callee, Attr)
            and callee.name in _OWN_MEMBERS
            and not any(isinstance(one, Unit) for one in targets)
        ):
            yield from self.of(unit, Item(callee.base, None, "member", 0, 0))
            return
        for one in targets:
            if isinstance(one, Unit):
                yield from (Instance(one, callee != "cls"),) if one.kind == "class" else self._returned(one)
            elif isinstance(one, str):
                yield from self._from_library(unit, call, one)

    def _from_library(self, unit: Unit, call: Call, name: str) -> Objects:
        if name.startswith(TEXT):
            return (TEXT,)
        if name == "importlib.import_module" and call.arguments and isinstance(call.arguments[0].value, Word):
            module = self.symbols.files.imported(Import(call.arguments[0].value.text, None, 0), unit)
            return (module or call.arguments[0].value.text,)
        if name.startswith(_HAND_BACK):
            given = [one.value for one in call.arguments if one.name in ("", "default_factory", "default")]
            found = self._of_all(unit, given[-1:] if name == "typing.cast" else given[:1])
            is_factory = name == "dataclasses.field"
            return tuple(
                Instance(one, True) if is_factory and isinstance(one, Unit) and one.kind == "class" else one
                for one in found
            )
        if self._sdks.knows(name):
            return (name,)
        is_made = name.rpartition(".")[2][:1].isupper() or name in load_conventions().factories
        return (f"{name}()",) if is_made and "()" not in name else ()

    def _returned(self, function: Unit) -> Objects:
        def compute() -> Objects:
            declared = self._declared(function.parent or function, function.facts.types)
            return declared or self._of_all(function, (one.value for one in function.facts.results))

        return self._memo(("returns", function), compute)
