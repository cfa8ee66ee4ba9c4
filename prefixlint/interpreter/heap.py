"""The content of lists, dicts and objects on the present path."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from msgspec.structs import replace

from prefixlint.interpreter.budget import Budget
from prefixlint.interpreter.values import Cell, Content, Dict, Entries, Items, List, Run, Value
from prefixlint.model.site import Site


class Heap(Budget):
    """It extends `Budget` because the count of steps is also the clock that dates each cell."""

    def __init__(self) -> None:
        super().__init__()
        self.store: dict[Cell, Content] = {}
        """Replaced and never changed in place, so that holding it is a snapshot."""
        self.run: Run | None = None
        """That of the lazy value which is being computed."""

    def new_list(self, items: Items, site: Site, kind: Literal["list", "set", "buffer"] = "list") -> List:
        self.steps += 1
        return List(site, items, self.steps, self.run, kind=kind)

    def new_dict(self, entries: Entries, site: Site) -> Dict:
        self.steps += 1
        return Dict(site, entries, self.steps, self.run)

    def new_table(self, known: Mapping[str, Value], site: Site, rest: tuple[Value, ...] = ()) -> Dict:
        """A dict with these names for keys. `rest` are unread mappings that may add more."""
        return self.new_dict(Entries(dict(known.items()), bases=rest), site)

    def named_entries(self, cell: Cell) -> dict[str, Value]:
        """The entries whose keys are strings."""
        return {key: value for key, value in self.entries(cell).known.items() if isinstance(key, str)}

    def copy(self, cell: Cell) -> Cell:
        self.steps += 1
        return replace(cell, initial=self.read(cell), born=self.steps, run=self.run, settled=())

    def read(self, cell: Cell, store: dict[Cell, Content] | None = None) -> Content:
        content = (self.store if store is None else store).get(cell)
        if content is not None:
            return content
        for run, settled in reversed(cell.settled):
            # Work that was put off inside a run must not see how that run ended.
            if not descends(self.run, run):
                return settled
        return cell.initial

    def items(self, cell: Cell) -> Items:
        content = self.read(cell)
        return content if type(content) is tuple else ()

    def entries(self, cell: Cell) -> Entries:
        content = self.read(cell)
        return content if type(content) is Entries else Entries()

    def write(self, cell: Cell, content: Content) -> None:
        self.store = {**self.store, cell: content}

    def born_after(self, cell: Cell, step: int) -> bool:
        """True if `cell` was created after `step`. Lazy values count from their definition."""
        born, run = cell.born, cell.run
        while born and run is not None and not descends(self.run, run):
            born, run = run.born, run.parent
        return born > step


def descends(run: Run | None, ancestor: Run) -> bool:
    """True if `run` is `ancestor`, or was defined while that was being computed."""
    while run is not None and run is not ancestor:
        run = run.parent
    return run is ancestor
