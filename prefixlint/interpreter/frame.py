"""The variables of one running function, and what it runs for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.interpreter.values import Cell, Content, Fork, Function, List, Value
from prefixlint.model.lifetime import Scope

if TYPE_CHECKING:
    from prefixlint.interpreter.classes import ClassInfo
    from prefixlint.interpreter.extensions import TemplateScope
    from prefixlint.interpreter.relevance import Slice
    from prefixlint.interpreter.routines import Routine
    from prefixlint.interpreter.watching import Watch
    from prefixlint.source import ir
    from prefixlint.source.module import Definition, Module


class Exit(Struct, eq=False):
    """The state in which one path leaves a block."""

    variables: dict[str, Value]
    store: dict[Cell, Content]
    path: tuple[tuple[Fork, int], ...]
    value: Value


class Frame(Struct, eq=False):
    """`variables` is replaced and never changed in place, so that holding it is a snapshot."""

    module: Module | None
    definition: Definition | None = None
    variables: dict[str, Value] = {}
    parent: Frame | None = None
    function: Function | None = None
    cls: ClassInfo | None = None
    """Set in a class body, whose names are its members."""
    kept: Scope = Scope.SHARED
    """For how long a value made now is kept: SHARED where the code runs for each request."""
    least_kept: Scope = Scope.SHARED
    """Likewise within a loop that sends. It is RUN where the code that is called has such a loop itself."""
    stack: tuple[Routine, ...] = ()
    level: int = 0
    """How many callers up from the anchor."""
    slice: Slice | None = None
    """None runs every statement."""
    watch: Watch | None = None
    wants_result: bool = True
    yielded: List | None = None
    returns: list[Exit] = []
    jumps: dict[str, list[Exit]] = {}
    path: tuple[tuple[Fork, int], ...] = ()
    """The forks that this path has passed in this function, and the arms it took."""
    doubtful: bool = False
    """The call that leads here was resolved by its name alone."""
    outer_names: dict[str, bool] = {}
    """Names declared `nonlocal` (True) or `global` (False)."""
    rendering: TemplateScope | None = None
    pinned: dict[ir.Node, Value] = {}
    """The parts of the running statement that `nested_effects` has evaluated already."""

    def is_on_the_way(self, node: ir.Node) -> bool:
        """Whether a node is watched, or holds one that is."""
        return self.watch is not None and node in self.watch.hot

    def bind(self, name: str, value: Value) -> None:
        self.variables = {**self.variables, name: value}

    def snapshot(self) -> Frame:
        return replace(self)
