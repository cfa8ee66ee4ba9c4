"""What a name means, through imports, and the hierarchy of the project's classes."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from prefixlint.index.facts import Nested, Write
from prefixlint.index.traversal import reachable
from prefixlint.index.units import Files, Unit
from prefixlint.source.module import Module

_BUILTINS = frozenset(dir(builtins))


class Variable(NamedTuple):
    unit: Unit
    name: str


Symbol = Variable | Module | str | None
"""A `str` is a dotted name from outside the project."""


class Symbols:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.lookup = cache(self._lookup)
        self.lineage = cache(self._lineage)
        self.subclasses = cache(self._subclasses)
        self.bases = cache(self._bases)
        self.are_related = cache(self._are_related)
        self.definers = cache(self._definers)
        self.writes_of_field = cache(self._writes_of_field)
        self.writes_of = cache(self._writes_of)

    def _lookup(self, unit: Unit, name: str) -> Symbol:
        found = self._in_unit(unit.home_of(name), name, set())
        return found or (f"builtins.{name}" if name in _BUILTINS else None)

    def member(self, module: Module, name: str, seen: set[Variable] | None = None) -> Symbol:
        file = self.files.by_path.get(module.path)
        found = self._in_unit(file.unit(), name, seen or set()) if file else None
        return found or (self.files.project.find_module(name, module, 1) if module.is_package else None)

    def _in_unit(self, unit: Unit, name: str, seen: set[Variable]) -> Symbol:
        variable = Variable(unit, name)
        if variable in seen:
            return None
        seen.add(variable)
        if source := unit.facts.imports.get(name):
            module = self.files.imported(source, unit)
            if module is None:
                return ".".join(filter(None, (source.module, source.member)))
            return self.member(module, source.member, seen) if source.member else module
        if name in unit.bound:
            return variable
        sources = filter(None, (self.files.imported(star, unit) for star in reversed(unit.facts.stars)))
        return next(filter(None, (self.member(module, name, seen) for module in sources)), None)

    def dotted(self, unit: Unit, name: str) -> Unit | str | None:
        """The class or function of the project that a dotted name means, or the name from outside."""
        first, *rest = name.split(".")
        found = self.lookup(unit, first)
        for index, part in enumerate((*rest, "")):
            if isinstance(found, str):
                return ".".join((found, *rest[index:]))
            if isinstance(found, Variable):
                defined = definition_of(found)
                if not part or defined is None:
                    return defined
                found = Variable(defined, part)
            elif found is not None and part:
                found = self.member(found, part)
        return None

    def _bases(self, cls: Unit) -> list[Unit | str]:
        found = (self.dotted(cls.parent or cls, name) for name in cls.facts.types)
        return [
            base
            for base in found
            if isinstance(base, str) or (base and base.kind == "class" and base is not cls)
        ]

    def _lineage(self, cls: Unit) -> list[Unit]:
        """The class, then its bases in the project, the nearest first."""
        return list(
            reachable([cls], lambda one: (base for base in self.bases(one) if isinstance(base, Unit)))
        )

    def library_bases(self, cls: Unit) -> list[str]:
        return [base for one in self.lineage(cls) for base in self.bases(one) if isinstance(base, str)]

    def _subclasses(self, cls: Unit) -> list[Unit]:
        def children(base: Unit) -> Iterator[Unit]:
            return (
                one for one in self.files.using(base.name) if one.kind == "class" and base in self.bases(one)
            )

        return list(reachable([cls], children))[1:]

    def _are_related(self, first: Unit, second: Unit) -> bool:
        """Whether one object can be of both classes."""
        if first in self.lineage(second) or second in self.lineage(first):
            return True
        return any(second in self.lineage(heir) for heir in self.subclasses(first))

    def is_protocol(self, cls: Unit) -> bool:
        return any(isinstance(base, str) and base.endswith(".Protocol") for base in self.bases(cls))

    def _definers(self, cls: Unit, name: str, *, exact: bool) -> list[Unit]:
        """The classes whose body gives an object this member. Unless `exact`, it may be of a subclass."""
        own = [one for one in self.lineage(cls) if name in one.bound][:1]
        if exact:
            return own
        heirs = (self.definers(heir, name, exact=True) for heir in self.subclasses(cls))
        return list(dict.fromkeys((*own, *(one for found in heirs for one in found))))

    def _writes_of_field(self, name: str) -> list[tuple[Unit, Write]]:
        """Every write to an attribute of this name, whatever its object."""
        units = self.files.writing(name)
        return [
            (unit, one) for unit in units for one in unit.facts.writes if one.field and one.field.name == name
        ]

    def _writes_of(self, home: Unit, name: str) -> list[tuple[Unit, Write]]:
        """The writes to a variable, in its own unit and in the functions that see it."""
        found = [(home, write) for write in home.writes.get(name, ())]
        others = self.files.writing(name) if home.kind == "module" else home.file.writing(name)
        for unit in others:
            if unit is not home and name in unit.writes and self.lookup(unit, name) == (home, name):
                found += [(unit, write) for write in unit.writes[name]]
        return found


def definition_of(variable: Variable) -> Unit | None:
    """The last `def` or `class` that binds a variable."""
    return next(reversed(list(definitions_of(variable))), None)


def definitions_of(variable: Variable) -> Iterator[Unit]:
    for write in variable.unit.writes.get(variable.name, ()):
        if isinstance(write.value, Nested) and not write.keys:
            yield variable.unit.file.unit(write.value.number)
