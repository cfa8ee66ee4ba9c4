"""What a name means, through imports, and the hierarchy of the project's classes."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from prefixlint.index.facts import Nested, Write
from prefixlint.index.scopes import Files, Scope
from prefixlint.source.module import Module

_BUILTINS = frozenset(dir(builtins))


class Variable(NamedTuple):
    scope: Scope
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
        self.writes_of_field = cache(self._writes_of_field)
        self.writes_of = cache(self._writes_of)

    def _lookup(self, scope: Scope, name: str) -> Symbol:
        found = self._in_scope(scope.home_of(name), name, set())
        return found or (f"builtins.{name}" if name in _BUILTINS else None)

    def member(self, module: Module, name: str, seen: set[Variable] | None = None) -> Symbol:
        file = self.files.by_path.get(module.path)
        found = self._in_scope(file.scope(), name, seen or set()) if file else None
        return found or (self.files.project.find_module(name, module, 1) if module.is_package else None)

    def _in_scope(self, scope: Scope, name: str, seen: set[Variable]) -> Symbol:
        variable = Variable(scope, name)
        if variable in seen:
            return None
        seen.add(variable)
        if source := scope.unit.imports.get(name):
            module = self.files.imported(source, scope)
            if module is None:
                return ".".join(filter(None, (source.module, source.member)))
            return self.member(module, source.member, seen) if source.member else module
        if name in scope.bound:
            return variable
        sources = filter(None, (self.files.imported(star, scope) for star in reversed(scope.unit.stars)))
        return next(filter(None, (self.member(module, name, seen) for module in sources)), None)

    def dotted(self, scope: Scope, name: str) -> Scope | str | None:
        """The class or function of the project that a dotted name means, or the name from outside."""
        first, *rest = name.split(".")
        found = self.lookup(scope, first)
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

    def _bases(self, cls: Scope) -> list[Scope | str]:
        found = (self.dotted(cls.parent or cls, name) for name in cls.unit.types)
        return [
            base
            for base in found
            if isinstance(base, str) or (base and base.kind == "class" and base is not cls)
        ]

    def _lineage(self, cls: Scope) -> list[Scope]:
        """The class, then its bases in the project."""
        order = [cls]
        for one in order:
            order += [base for base in self.bases(one) if isinstance(base, Scope) and base not in order]
        return order

    def library_bases(self, cls: Scope) -> list[str]:
        return [base for one in self.lineage(cls) for base in self.bases(one) if isinstance(base, str)]

    def _subclasses(self, cls: Scope) -> list[Scope]:
        found = [cls]
        for one in found:
            naming = (other for other in self.files.using(one.name) if other.kind == "class")
            found += [other for other in naming if other not in found and one in self.bases(other)]
        return found[1:]

    def are_related(self, first: Scope, second: Scope) -> bool:
        """Whether one object can be of both classes."""
        if first in self.lineage(second) or second in self.lineage(first):
            return True
        return any(second in self.lineage(heir) for heir in self.subclasses(first))

    def is_protocol(self, cls: Scope) -> bool:
        return any(isinstance(base, str) and base.endswith(".Protocol") for base in self.bases(cls))

    def definers(self, cls: Scope, name: str, *, exact: bool) -> list[Scope]:
        """The classes whose body gives an object this member. Unless `exact`, it may be of a subclass."""
        own = [one for one in self.lineage(cls) if name in one.bound][:1]
        if exact:
            return own
        heirs = (self.definers(heir, name, exact=True) for heir in self.subclasses(cls))
        return list(dict.fromkeys((*own, *(one for found in heirs for one in found))))

    def _writes_of_field(self, name: str) -> list[tuple[Scope, Write]]:
        """Every write to an attribute of this name, whatever its object."""
        scopes = self.files.using(name)
        return [
            (scope, one)
            for scope in scopes
            for one in scope.unit.writes
            if one.field and one.field.name == name
        ]

    def _writes_of(self, variable: Variable) -> list[tuple[Scope, Write]]:
        """Those of its own scope, and those of the functions that see it."""
        home, name = variable
        found = [(home, write) for write in home.writes.get(name, ())]
        others = self.files.using(name) if home.kind == "module" else home.file.using(name)
        for scope in others:
            if scope is not home and name in scope.writes and self.lookup(scope, name) == variable:
                found += [(scope, write) for write in scope.writes[name]]
        return found


def definition_of(variable: Variable) -> Scope | None:
    return next(reversed(list(definitions_of(variable))), None)


def definitions_of(variable: Variable) -> Iterator[Scope]:
    for write in variable.scope.writes.get(variable.name, ()):
        if isinstance(write.value, Nested) and not write.keys:
            yield variable.scope.file.scope(write.value.unit)
