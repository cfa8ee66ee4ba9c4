"""The units of all files, unpacked on demand, and the tables that find them by name."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property

from prefixlint.cache.packing import unpack
from prefixlint.index.facts import (
    Attr,
    Call,
    Entry,
    FileFacts,
    Group,
    Import,
    Item,
    Parameter,
    Table,
    Term,
    UnitFacts,
    Word,
    Write,
)
from prefixlint.model.site import Site
from prefixlint.source.module import Module
from prefixlint.source.project import Project

CONSTRUCTORS = ("__init__", "__post_init__", "model_post_init")


class Unit:
    """The body of a module, class, function or lambda. Each is made once, and compared by identity."""

    def __init__(self, file: File, number: int) -> None:
        self.file, self.number = file, number
        self.facts: UnitFacts = unpack(file.facts.units[number], UnitFacts)
        self.kind, self.name, self.calls = self.facts.kind, self.facts.name, self.facts.calls
        self.parent = file.unit(self.facts.parent) if number else None
        is_method = self.kind == "function" and self.parent is not None and self.parent.kind == "class"
        self.owner: Unit | None = self.parent if is_method else None
        """The class of a method."""
        self.enclosing: tuple[Unit, ...] = (self, *(self.parent.enclosing if self.parent else ()))
        """This unit and those that it is written in, the innermost first."""
        self.parameters: dict[str, Parameter] = {one.name: one for one in self.facts.parameters}

    def __repr__(self) -> str:
        return f"<{self.file.module.path} {self.name}>"

    @cached_property
    def writes(self) -> dict[str, list[Write]]:
        """The writes, by the variable that each one binds or changes."""
        found = defaultdict(list)
        for write in self.facts.writes:
            found[write.name].append(write)
        return dict(found)

    @cached_property
    def bound(self) -> frozenset[str]:
        """The names that are local to this unit."""
        written = (one.name for one in self.facts.writes if not one.keys and one.kind in ("set", "member"))
        return frozenset((*written, *self.parameters, *self.facts.imports)).difference(self.facts.outer_names)

    @cached_property
    def decorators(self) -> list[str]:
        """The last name of each decorator: `post` for `@app.post("/chat")`."""
        assert self.parent or not self.facts.decorators
        return [self.parent.last_name(one) for one in self.facts.decorators if self.parent]

    @cached_property
    def receiver(self) -> str:
        """The name of a method's first parameter, mostly `self`. Empty for any other unit."""
        has_one = self.owner is not None and "staticmethod" not in self.decorators
        return next(iter(self.parameters), "") if has_one else ""

    @cached_property
    def is_property(self) -> bool:
        return any(name.endswith("property") for name in self.decorators)

    def home_of(self, name: str) -> Unit:
        """The unit that binds a name which is used here. The module's, if no function does."""
        unit = self
        while unit.parent is not None and (
            name not in unit.bound or (unit.kind == "class" and unit is not self)
        ):
            unit = unit.parent
        return unit

    def spelt(self, term: Term) -> str:
        """The dotted names of a term, without its calls: `a.b.c` for `a.b(x)["c"]`."""
        parts: list[str] = []
        while not isinstance(term, str):
            if isinstance(term, int):
                term = self.calls[term].callee
            elif isinstance(term, Attr):
                parts.append(term.name)
                term = term.base
            else:
                term = getattr(term, "base", "")
        return ".".join(filter(None, (term, *reversed(parts))))

    def last_name(self, term: Term) -> str:
        """`create` for `client.chat.create`, and for the result of calling it."""
        name = getattr(term, "name", term)
        return name if type(name) is str and name.isidentifier() else self.spelt(term).rpartition(".")[2]

    @property
    def qualified_name(self) -> str:
        outer = self.parent.qualified_name if self.parent else ""
        return f"{outer}.{self.name}" if outer else self.name

    def terms(self) -> Iterator[Term]:
        """Every term that is written, passed or returned here, with those inside it."""
        facts = self.facts
        pending = [one.value for call in facts.calls for one in call.arguments]
        pending += [one.value for group in (facts.writes, facts.results) for one in group]
        while pending:
            yield (term := pending.pop())
            if type(term) is Group:
                pending += term.parts
            elif type(term) is Table:
                pending += [entry.value for entry in term.entries]

    @cached_property
    def calls_by_name(self) -> dict[str, list[Call]]:
        """The calls, by the last name of what they call."""
        found = defaultdict(list)
        for call in self.calls:
            found[call.name].append(call)
        return dict(found)

    @cached_property
    def values(self) -> frozenset[object]:
        """The names and short strings that are written, passed or returned here, and not just called."""
        return frozenset(
            term.name if type(term) is Attr else term.text if type(term) is Word else term
            for term in self.terms()
            if type(term) in (str, Attr, Word)
        )

    @cached_property
    def mentions(self) -> dict[object, tuple[Call | Write | Entry, ...]]:
        """The calls, writes and results in which each name, short string or call's number stands."""
        found: dict[object, list[Call | Write | Entry]] = defaultdict(list)

        def note(term: Term, user: Call | Write | Entry) -> None:
            if type(term) is Group:
                for part in term.parts:
                    note(part, user)
            elif type(term) is Table:
                for entry in term.entries:
                    note(entry.value, user)
            elif type(term) is Attr or type(term) is Item:
                found[getattr(term, "name", None)].append(user)
                note(term.base, user)
            else:
                found[term.text if type(term) is Word else term].append(user)

        for call in self.calls:
            note(call.callee, call)
            for argument in call.arguments:
                note(argument.value, call)
        users: list[Write | Entry] = [*self.facts.writes, *self.facts.results]
        for user in users:
            note(user.value, user)
        return {name: tuple(places) for name, places in found.items()}

    @cached_property
    def renamed(self) -> Mapping[str, list[str]]:
        """For each name that `from ... import name as other` makes known here, those other names."""
        outer = self.parent.renamed if self.parent else {}
        found = outer
        for alias, source in self.facts.imports.items():
            if source.member and source.member != alias:
                found = {**found, source.member: [*found.get(source.member, ()), alias]}
        return found

    def inner_using(self, name: str) -> list[Unit]:
        """The units that are written inside this one and mention a name."""
        spans = self.file.facts.spans
        start, end = spans[self.number]
        inside = (one for one in self.file.facts.uses.get(name, ()) if start <= spans[one][0] < end)
        return [self.file.unit(one) for one in inside]

    def is_in_loop(self, offset: int) -> bool:
        """Whether an offset is in the body of a loop, other than one that only retries."""
        return any(loop.start <= offset < loop.end and not loop.ends_on_success for loop in self.facts.loops)

    def site(self, start: int, end: int) -> Site:
        return self.file.module.source.site(start, end)


class File:
    def __init__(self, module: Module, facts: FileFacts) -> None:
        self.module, self.facts = module, facts
        self._units: dict[int, Unit] = {}

    def unit(self, number: int = 0) -> Unit:
        if number not in self._units:
            self._units[number] = Unit(self, number)
        return self._units[number]

    def unit_at(self, offset: int) -> Unit:
        """The innermost unit at an offset. A definition starts at its keyword."""
        edges, numbers = self._stretches
        return self.unit(numbers[bisect_right(edges, offset)])

    @cached_property
    def _stretches(self) -> tuple[list[int], list[int]]:
        """The offsets at which a unit starts or ends, and the innermost unit ahead of each and of the end."""
        edges = sorted({edge for span in self.facts.spans for edge in span})
        numbers = [0] * (len(edges) + 1)
        for number, span in enumerate(self.facts.spans):
            first, last = (bisect_right(edges, edge) for edge in span)
            numbers[first:last] = [number] * (last - first)
        return edges, numbers

    @cached_property
    def aliases(self) -> set[str]:
        """Each `c` of a `from a import b as c` at the top level."""
        return {alias for aliases in self.unit().renamed.values() for alias in aliases}

    def using(self, name: str) -> list[Unit]:
        return [self.unit(number) for number in self.facts.uses.get(name, ())]

    def writing(self, name: str) -> list[Unit]:
        return [self.unit(number) for number in self.facts.writes.get(name, ())]


class Files:
    def __init__(self, project: Project, facts: Mapping[str, FileFacts]) -> None:
        self.project = project
        modules = filter(None, map(project.module, facts))
        self.by_path = {module.path: File(module, facts[module.path]) for module in modules}
        self.using = _by_name(self.by_path.values(), "uses")
        """The units that mention a global, an attribute or a key."""
        self.writing = _by_name(self.by_path.values(), "writes")
        """The units that bind or change a global or a field."""
        self.methods_named = _by_name(self.by_path.values(), "defines")

    def imported(self, source: Import, importer: Unit) -> Module | None:
        return self.project.find_module(source.module, importer.file.module, source.level)


def _by_name(files: Iterable[File], table: str) -> Callable[[str], list[Unit]]:
    """A lookup in one table of `FileFacts`, across all files."""
    holders = defaultdict(list)
    for file in files:
        for name in getattr(file.facts, table):
            holders[name].append(file)

    @cache
    def units(name: str) -> list[Unit]:
        return [file.unit(one) for file in holders.get(name, ()) for one in getattr(file.facts, table)[name]]

    return units
