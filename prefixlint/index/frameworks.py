"""Finding the rows of `rules/libraries/` by name, and the words by which a module may use them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Generic, TypeVar

from prefixlint.catalog.layouts import ModelCall
from prefixlint.catalog.libraries import Library, Middleware, Object, Pipes, Run, Template
from prefixlint.catalog.sdks import aliases
from prefixlint.index.units import Files
from prefixlint.source.module import Module

T = TypeVar("T")
Row = Object | Template
Heirs = tuple[tuple[str, ...], ...]
"""For each library, the names of the project's classes that extend its agents."""

_SPLIT = re.compile(r"((?:[a-z_]\w*\.)*)(.*)")
_IMPORTED = [re.compile(r"from (?=([\w.]+))"), re.compile(r"import (?=((?<!\S import )[\w., ]+|[\w.]+))")]
"""Apart, since a pattern that starts with fixed text is much quicker."""


def split_name(name: str) -> tuple[str, str]:
    """Split `a.b.Class.method` into `a.b.` and `Class.method`."""
    found = _SPLIT.match(name)
    assert found is not None
    return found[1], found[2]


class Names(Generic[T]):
    """Finds rows by dotted name. A row also matches under each package that may re-export it."""

    def __init__(self, rows: Iterable[tuple[Library, str, T]]) -> None:
        self._rows: dict[str, list[tuple[str, bool, T]]] = {}
        for library, name, row in rows:
            module, tail = split_name(name)
            self._rows.setdefault(tail, []).insert(0, (module, library.in_project, row))

    def find(self, name: str, *, in_project: bool = False) -> T | None:
        module, tail = split_name(name)
        for home, is_own, row in self._rows.get(tail, ()):
            if (is_own or not in_project) and module and (module.startswith(home) or home.startswith(module)):
                return row
        return None


class Frameworks:
    def __init__(self, libraries: Sequence[Library]) -> None:
        self._libraries = [one for one in libraries if one.objects or one.templates or one.in_project]
        objects = [(library, row) for library in libraries for row in library.objects]
        rows = [(library, row) for library in libraries for row in _rows(library)]
        self.constructors: Names[Row] = Names((one, name, row) for one, row in rows for name in row.names)
        self.runners: Names[Run] = Names(
            (one, name, run) for one, row in objects for run in row.runs for name in run.functions
        )
        self.own_calls: Names[ModelCall] = Names(
            (one, name, call) for one in libraries for call in one.calls for name in call.functions
        )
        self.making_methods = {name: row for _, row in objects for name in row.methods}
        self.fills = frozenset(name for one in libraries for row in one.templates for name in row.fills)
        self.decorators = [row for library in libraries for row in library.class_decorators]
        self.provided = frozenset(name for row in self.decorators for name in (*row.files, *row.lists))
        self.callbacks = [(library, row) for library in libraries for row in library.callbacks]
        self.middleware = [library.middleware for library in libraries if library.middleware]
        self.stand_ins = [(library, row) for library, row in objects if row.stands_in]
        self.loaders = frozenset(word for library in libraries for word in library.loaders)
        self.state = tuple(name for library in libraries for name in library.state)
        self._state = tuple(f"{_wherever_exported(name)}." for name in self.state)
        self._pipes = [(_prefixes(library), library.pipes) for library in libraries if library.pipes]
        self._anywhere = [tuple(_spelt_anywhere(library)) for library in self._libraries]

    def is_state(self, name: str) -> bool:
        """Whether a library's dotted name is one of `state`, or is read from one."""
        return f"{_wherever_exported(name)}.".startswith(self._state)

    def middleware_of(self, name: str) -> Middleware | None:
        """The middleware whose request is of the class with this dotted name."""
        short = _wherever_exported(name)
        return next((row for row in self.middleware if _wherever_exported(row.request) == short), None)

    def pipes(self, name: str) -> Pipes | None:
        return next((pipes for packages, pipes in self._pipes if name.startswith(packages)), None)

    def heirs(self, files: Files) -> Heirs:
        return tuple(tuple(sorted(set(_subclasses(files, library)))) for library in self._libraries)

    def spellings(self, module: Module, heirs: Heirs) -> frozenset[str]:
        """The names by which a module may make or run an object that the catalog describes."""
        text = module.text
        names = {
            name
            for library, anywhere, its in zip(self._libraries, self._anywhere, heirs, strict=True)
            # In a framework's own source its names lead to code, which is followed like any other.
            if not _is_the_project(library, module)
            for name in (*anywhere, *_spellings(library, its, text))
        }
        return frozenset(name for name in names if name.partition(".")[0] in text)

    def patterns_for(self, module: Module, heirs: Heirs) -> list[re.Pattern[str]]:
        return [_use_of(name) for name in sorted(self.spellings(module, heirs))]


@cache
def _use_of(spelling: str) -> re.Pattern[str]:
    name = re.escape(spelling.replace("super.", "super()."))
    return re.compile(rf"{name}(?<!\w{name})[(,\[]")


def _wherever_exported(name: str) -> str:
    """`a.Class` for `a.b.c.Class`, so that it matches whichever module it is imported from."""
    return f"{name.partition('.')[0]}.{split_name(name)[1]}"


def _is_the_project(library: Library, module: Module) -> bool:
    return not library.in_project and f"{module.name}.".startswith(_prefixes(library))


def _subclasses(files: Files, library: Library) -> Iterator[str]:
    """The classes whose base is named as one of a library's agents, in the files that import the library."""
    agents = {split_name(name)[1] for row in library.objects if row.system for name in row.names}
    for agent in (name for name in agents if name[0].isupper()):
        for unit in files.using(agent):
            bases = [base.rpartition(".")[2] for base in unit.facts.types if unit.kind == "class"]
            if agent in bases and is_imported(library, unit.file.module.text):
                yield unit.name


def _rows(library: Library) -> tuple[Row, ...]:
    return (*library.objects, *library.templates)


def _prefixes(library: Library) -> tuple[str, ...]:
    return tuple(f"{package}." for package in library.packages)


def is_imported(library: Library, text: str) -> bool:
    return not _imported_packages(text).isdisjoint(library.packages)


@cache
def _imported_packages(text: str) -> set[str]:
    """Each dotted name after `from` or `import`, or in `import a, b`, and each package that holds one."""
    lists = (names for pattern in _IMPORTED for names in pattern.findall(text))
    names = {name.strip().partition(" ")[0] for names in lists for name in names.split(",")}
    return {package for name in names for package in accumulate(name.split("."), "{}.{}".format)}


def _spelt_anywhere(library: Library) -> Iterator[str]:
    """The methods whose names tell of a library even in a module that does not import it."""
    yield from (name for row in library.objects for run in row.runs if run.anywhere for name in run.methods)
    yield from (name for row in library.objects if row.system for name in row.methods)


def _spellings(library: Library, heirs: tuple[str, ...], text: str) -> Iterator[str]:
    if not (is_imported(library, text) or library.in_project or any(heir in text for heir in heirs)):
        return
    runs = [run for row in library.objects for run in row.runs]
    own = [name for call in library.calls if library.in_project for name in call.functions]
    prompts = [row for row in _rows(library) if isinstance(row, Template) or row.system]
    names = {split_name(name)[1] for row in prompts for name in row.names}.union(heirs)
    functions = {name.rpartition(".")[2] for name in (*own, *(one for run in runs for one in run.functions))}
    # The user's own wrappers are looked for wherever they are named, however they are imported.
    named = {*heirs, *((*names, *functions) if library.in_project else ())}
    if not is_imported(library, text) and not any(name.partition(".")[0] in text for name in named):
        return
    yield from names | functions | aliases(names | functions, text)
    yield from (
        f"{alias}.{name.partition('.')[2]}"
        for name in names
        if "." in name
        for alias in aliases({name.partition(".")[0]}, text)
    )
    yield from (name for run in runs for name in run.methods if name != "__call__")
    yield from (library.middleware.copy,) if library.middleware else ()
    yield from library.pipes.runs if library.pipes else ()
    for row in prompts:
        if any(split_name(name)[1].partition(".")[0] in text for name in row.names):
            yield from (name for copy in row.copies for name in copy.methods)
            yield from row.fills if isinstance(row, Template) else ()
    if any(f"class {heir}(" in text for heir in heirs):
        yield "super.__init__"
    if any("__call__" in run.methods for run in runs):
        made = "|".join(map(re.escape, sorted(names)))
        yield from re.findall(rf"(\w+) = (?:\w+\.)*(?:{made})\(", text)
