"""One running function: its names, the calls that led to it, and how far it has got."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.interpreter.values import Cell, Content, Fork, Function, List, Value
from prefixlint.model.lifetime import Scope

if TYPE_CHECKING:
    from prefixlint.interpreter.classes import ClassInfo
    from prefixlint.interpreter.criterion import Criterion
    from prefixlint.interpreter.extensions import TemplateScope
    from prefixlint.interpreter.routines import Routine
    from prefixlint.interpreter.slicing import Slice
    from prefixlint.source import ir
    from prefixlint.source.module import Definition, Module


class Exit(Struct, eq=False):
    """The state in which one path leaves a block."""

    variables: dict[str, Value]
    store: dict[Cell, Content]
    path: tuple[tuple[Fork, int], ...]
    value: Value


class Namespace(Struct, eq=False):
    """What the names in a piece of code refer to."""

    module: Module | None
    definition: Definition | None = None
    variables: dict[str, Value] = {}
    """Replaced and never changed in place, so that holding it is a snapshot."""
    parent: Frame | None = None
    """For a nested function, the frame of the function around it."""
    function: Function | None = None
    cls: ClassInfo | None = None
    """Set in a class body, whose names are its members."""
    outer_names: dict[str, bool] = {}
    """Names declared `nonlocal` (True) or `global` (False)."""
    rendering: TemplateScope | None = None
    """Set in a template, whose names are what it is rendered with."""

    def bind(self, name: str, value: Value) -> None:
        self.variables = {**self.variables, name: value}


class CallChain(Struct, frozen=True, eq=False):
    """How the analysis got from its root to a function."""

    stack: tuple[Routine, ...] = ()
    """The functions that have been entered, the outermost first."""
    level: int = 0
    """How many callers up from the root."""
    doubtful: bool = False
    """One of the calls was resolved by its name alone."""


class Frame(Namespace):
    """A namespace whose statements are being run. It is flat, since each lazy value takes a snapshot."""

    chain: CallChain = CallChain()
    kept: Scope = Scope.SHARED
    """For how long a value made now is kept: SHARED where the code runs for each request."""
    least_kept: Scope = Scope.SHARED
    """Likewise within a loop that sends. It is RUN where the code that is called has such a loop itself."""
    criterion: Criterion | None = None
    slice: Slice | None = None
    """None runs every statement."""
    path: tuple[tuple[Fork, int], ...] = ()
    """The forks that this path has passed in this function, and the arms it took."""
    yielded: List | None = None
    returns: list[Exit] = []
    jumps: dict[str, list[Exit]] = {}
    """The paths that have left the innermost loop's body, under `break` or `continue`."""
    pinned: dict[ir.Node, Value] = {}
    """The parts of the running statement that `nested_effects` has evaluated already."""

    def is_on_the_way(self, node: ir.Node) -> bool:
        """Whether a node is a point of the slicing criterion, or holds one."""
        return self.criterion is not None and node in self.criterion.enclosing

    def snapshot(self) -> Frame:
        return replace(self)

    def doubted(self) -> Frame:
        """A copy, for a call that is resolved by its name alone."""
        return replace(self, chain=replace(self.chain, doubtful=True))

    def without_stack(self) -> Frame:
        """A copy from which a function that is running can be entered again, as a constructor is."""
        return replace(self, chain=replace(self.chain, stack=()))


AMONG_CALLERS = CallChain(level=1)
"""For code that is run to see what it passes or stores, and that nothing on this path calls."""
