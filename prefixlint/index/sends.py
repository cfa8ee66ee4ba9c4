"""The calls that send a request to a model, and which of their arguments hold which part of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from prefixlint.catalog.layouts import Layout, ModelCall
from prefixlint.catalog.libraries import Library, Object, Run, Template
from prefixlint.catalog.sdks import Sdks
from prefixlint.index.call_graph import CallGraph
from prefixlint.index.facts import Attr, Call, Entry, Group, Term
from prefixlint.index.flow import Demand, Sort
from prefixlint.index.frameworks import Frameworks, is_imported, split_name
from prefixlint.index.function_values import Holds
from prefixlint.index.units import Unit
from prefixlint.model.site import Site

PIPED = "|"
"""In a path: the first step of a chain, which is its prompt."""

_PAYLOADS = ("json", "data", "content", "body", "payload", "json_body")


class Send(NamedTuple):
    """A call that sends a request, or declares an agent, with what is wanted of each argument."""

    unit: Unit
    call: Call
    arguments: list[tuple[Entry, Demand]]
    receiver: list[Demand] = []  # noqa: RUF012
    """What is wanted of the object whose method is called."""
    is_declaration: bool = False
    """It makes an agent, which sends later."""
    takes_steps: bool = False
    """The library sends what it is given again and again, with a growing history."""
    named_at: tuple[tuple[Unit, Call], ...] = ()
    """Where the SDK's method is handed to the function that calls it."""

    @property
    def sites(self) -> list[Site]:
        return [unit.site(call.start, call.end) for unit, call in (*self.named_at, (self.unit, self.call))]


class SendFinder:
    def __init__(self, graph: CallGraph, sdks: Sdks, frameworks: Frameworks) -> None:
        self._graph, self._sdks, self._frameworks = graph, sdks, frameworks
        self._runs: dict[str, list[tuple[Library, Object, Run]]] = {}
        for library in sdks.libraries:
            for row in library.objects:
                for run in row.runs:
                    for method in run.methods:
                        self._runs.setdefault(method, []).append((library, row, run))
        self._is_used: dict[tuple[tuple[str, ...], Unit | None], bool] = {}

    def find(self) -> list[Send]:
        sdks, files = self._sdks, self._graph.files
        rows = [row for library in sdks.libraries for row in library.objects]
        dotted = [name for row in rows if row.system for name in row.names]
        dotted += [name for row in rows for run in row.runs for name in run.functions]
        names = {
            *sdks.by_last_name,
            *self._runs,
            *sdks.http_methods,
            *(one.rpartition(".")[2] for one in dotted),
        }
        units = dict.fromkeys(unit for name in sorted(names) for unit in files.using(name))
        found: dict[Call, Send] = {}
        for unit in units:
            aliases = {
                name
                for one in (unit, unit.file.unit())
                for name, source in one.facts.imports.items()
                if source.member in names
            }
            for call in unit.calls:
                if (call.name in names or call.name in aliases) and (send := self._send(unit, call)):
                    found[call] = send
        for send in self._through_references():
            found.setdefault(send.call, send)
        return sorted(found.values(), key=lambda send: (send.unit.file.module.path, send.call.start))

    def _send(self, unit: Unit, call: Call) -> Send | None:
        targets = self._graph.targets(unit, call)
        own = [
            f"{one.unit.file.module.name}.{one.unit.qualified_name}"
            for one in targets
            if not one.is_candidate
        ]
        names, frameworks = self._graph.library_names(unit, call), self._frameworks
        keywords = {one.name for one in call.arguments}
        if "**" in keywords:
            keywords |= {"model", "messages", "input"}
        rows: list[ModelCall | None] = [self._sdks.matching(name, True, keywords) for name in names]
        rows += [frameworks.own_calls.find(name, in_project=True) for name in own]
        rows += [] if own else [self._sdks.matching(unit.spelt(call.callee), False, keywords)]
        if row := next(filter(None, rows), None):
            given = list(_arguments(row, call.arguments, row.positional, row.body))
            return Send(unit, call, given, takes_steps=row.takes_steps)
        for name in (*names, *own):
            made = frameworks.constructors.find(name, in_project=name in own)
            if isinstance(made, Object) and made.system:
                given = list(_arguments(made, call.arguments, made.positional))
                return Send(unit, call, given, is_declaration=True, takes_steps=made.takes_steps)
            if run := frameworks.runners.find(name, in_project=name in own):
                named = _named(call.arguments, run.positional)
                given = [(one, Demand("messages")) for name, one in named if name == "input"]
                return Send(unit, call, given, takes_steps=True)
        return None if own else self._run(unit, call, names, bool(targets)) or self._http(unit, call)

    def _run(self, unit: Unit, call: Call, names: Sequence[str], has_candidates: bool) -> Send | None:
        """The send, if a call is of a method that runs a framework's agent, model or chain."""
        method = call.callee.name if isinstance(call.callee, Attr) else ""
        keywords = {f"run.{one.name}" for one in call.arguments}
        arguments: dict[tuple[Entry, Demand], None] = {}
        receiver: dict[Demand, None] = {}
        makers = [self._frameworks.constructors.find(name.rpartition(".")[0]) for name in names]
        takes_steps = set()
        is_template = all(isinstance(one, Template) for one in makers) and not _is_a_chain(unit, call)
        for library, row, run in self._runs.get(method, ()):
            paths = list(_paths(row))
            is_own = any(name.startswith(tuple(f"{one}." for one in library.packages)) for name in names)
            is_telling = library.pipes is not None
            is_named = any(path in keywords for _, path in paths)
            is_own |= is_named and self._uses(library, None)
            may_be = not names and self._uses(
                library, None if is_telling and not has_candidates else unit.file.unit()
            )
            if (is_own and not is_template) or (may_be and (is_telling or not has_candidates)):
                arguments |= dict.fromkeys(_arguments(row, call.arguments, run.positional, prefix="run."))
                receiver |= {
                    Demand(sort, _keys(path)): None for sort, path in paths if not path.startswith("run.")
                }
                receiver |= {Demand("messages", (PIPED,)): None} if library.pipes else {}
                takes_steps.add(row.takes_steps)
        is_an_agent = any(isinstance(one, Object) and one.takes_steps for one in makers) or all(takes_steps)
        send = Send(unit, call, list(arguments), list(receiver), takes_steps=is_an_agent)
        return send if receiver and call.arguments else None

    def _uses(self, library: Library, module: Unit | None) -> bool:
        """Whether a module imports the library, or with None, whether any does."""
        if (key := (library.packages, module)) not in self._is_used:
            files = [module.file] if module else self._graph.files.by_path.values()
            self._is_used[key] = any(is_imported(library, file.module.text) for file in files)
        return self._is_used[key]

    def _http(self, unit: Unit, call: Call) -> Send | None:
        """The send, if a call posts a body in a file that names a provider's endpoint."""
        payloads = [one for one in call.arguments if one.name in _PAYLOADS]
        if not payloads or call.name not in self._sdks.http_methods:
            return None
        rows = self._sdks.named_in(unit.file.module.text)
        demands = dict.fromkeys(Demand(sort, _keys(path)) for row in rows for sort, path in _paths(row))
        return Send(unit, call, [(one, demand) for one in payloads for demand in demands]) if rows else None

    def _through_references(self) -> Iterator[Send]:
        """The sends whose function is handed on, as in `retry(client.responses.create, **options)`."""
        files = self._graph.files
        for library, row in self._sdks.calls:
            for ending in (name for name in row.methods if "." in name and split_name(name)[1][:1].islower()):
                *_, owner, last = ending.split(".")
                units = [unit for unit in files.using(owner) if unit in unit.file.using(last)]
                yield from self._handed_on(row, units, last, partial(_is_spelt, ending, last))
            for name in row.functions:
                last = name.rpartition(".")[2]
                units = [one for one in files.using(last) if self._uses(library, one.file.unit())]
                yield from self._handed_on(row, units, last, partial(self._is_imported_as, name, last))

    def _is_imported_as(self, name: str, last: str, unit: Unit, term: Term) -> bool:
        return last == getattr(term, "name", term) and name in self._graph.inference.of(unit, term)

    def _handed_on(self, row: ModelCall, units: Sequence[Unit], name: str, holds: Holds) -> Iterator[Send]:
        handing = [
            (unit, call)
            for unit in units
            for call in unit.calls
            if any(holds(unit, one.value) for one in call.arguments)
        ]
        for caller in self._graph.calls_of(units, holds, name=name).callers:
            if arguments := list(_arguments(row, caller.arguments, row.positional, row.body)):
                near = (
                    one for one in handing if one[0].file is caller.unit.file and one[1] is not caller.call
                )
                yield Send(caller.unit, caller.call, arguments, named_at=tuple(near))


def _is_spelt(ending: str, last: str, unit: Unit, term: Term) -> bool:
    return isinstance(term, Attr) and term.name == last and f".{unit.spelt(term)}".endswith(f".{ending}")


def _is_a_chain(unit: Unit, call: Call) -> bool:
    receiver = call.receiver
    terms = (
        [one.value for one in unit.home_of(receiver).writes.get(receiver, ())]
        if isinstance(receiver, str)
        else [receiver]
    )
    return any(isinstance(term, Group | Attr) for term in terms)


def _paths(layout: Layout) -> Iterator[tuple[Sort, str]]:
    groups: dict[Sort, Iterable[object]] = {
        "tools": layout.tools,
        "system": layout.system,
        "messages": layout.messages,
    }
    for sort, parts in groups.items():
        paths = (part if isinstance(part, str) else getattr(part, "path", "") for part in parts)
        yield from ((sort, path) for path in paths if path)


def _keys(path: str) -> tuple[str, ...]:
    return tuple(key for key in path.split(".") if key != "*")


def _named(arguments: Sequence[Entry], positional: Sequence[str]) -> list[tuple[str, Entry]]:
    return [(one.name or "".join(positional[at : at + 1]), one) for at, one in enumerate(arguments)]


def _arguments(
    layout: Layout,
    arguments: Sequence[Entry],
    positional: Sequence[str],
    body: Sequence[str] = (),
    prefix: str = "",
) -> Iterator[tuple[Entry, Demand]]:
    for sort, path in _paths(layout):
        if path.startswith("run.") is not bool(prefix):
            continue
        first, *rest = _keys(".".join((*body, path.removeprefix(prefix))))
        for name, entry in _named(arguments, positional):
            if name in (first, "**"):
                yield entry, Demand(sort, tuple(rest) if name == first else (first, *rest))
