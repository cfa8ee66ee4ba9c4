"""What the names and calls at a place in the source refer to, for code that edits it.

Places are a path and an offset. Nothing here is noted in the journal, so no cached result may rest on it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from prefixlint.index.call_graph import CallGraph
from prefixlint.index.callees import Callee, Caller
from prefixlint.index.facts import Attr, Term
from prefixlint.index.symbols import Symbol, Variable
from prefixlint.index.units import Unit
from prefixlint.source.module import Module


class References:
    def __init__(self, graph: CallGraph) -> None:
        self._graph, self.symbols = graph, graph.symbols

    def unit_at(self, path: str, offset: int) -> Unit | None:
        file = self._graph.files.by_path.get(path)
        return file.unit_at(offset) if file else None

    def symbol(self, unit: Unit, names: Sequence[str]) -> Symbol:
        """What `a.b.c` means, where all but the last part are modules."""
        found = self.symbols.lookup(unit, names[0])
        for name in names[1:]:
            if isinstance(found, Module):
                found = self.symbols.member(found, name)
            else:
                found = f"{found}.{name}" if isinstance(found, str) else None
        return found

    def classes(self, unit: Unit, names: Sequence[str]) -> list[Unit]:
        """The project's classes that `a.b.c` may be, or be an object of. Empty where that is unknown."""
        first: Term = names[0]
        return self._graph.inference.classes(unit, reduce(Attr, names[1:], first))

    def callees(self, unit: Unit, start: int, end: int) -> list[Callee]:
        """What the call between two offsets may run. A class stands as its `__init__`, if it has one."""
        calls = (call for call in unit.calls if call.end == end and call.start <= start)
        return [
            one._replace(unit=self._graph.constructor(one.unit) or one.unit)
            if one.unit.kind == "class"
            else one
            for call in calls
            for one in self._graph.targets(unit, call)
        ]

    def callers(self, function: Unit) -> list[Caller] | None:
        """The calls of a function. None if code that is not read is handed it, and may call it too."""
        return None if self._graph.escapes(function) else self._graph.callers(function)

    def has_method(self, name: str) -> bool:
        return bool(self._graph.files.methods_named(name))

    def is_global(self, symbol: Symbol) -> bool:
        return not isinstance(symbol, Variable) or symbol.unit.kind == "module"
