"""The slicing criterion: the points of a function whose values are wanted, such as the calls to a model."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from prefixlint.interpreter.values import Arguments, Function, Value
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.syntax import children, dotted

if TYPE_CHECKING:
    from prefixlint.interpreter.frame import Frame
    from prefixlint.interpreter.machine import Machine

COUNTERS = ("range", "count", "itertools.count")


class Criterion:
    """A subclass picks the points with `wants`, and is told their values by `saw` and `saw_call`."""

    def __init__(self) -> None:
        self.points: set[ir.Node] = set()
        self.enclosing: set[ir.Node] = set()
        """The points and the nodes that hold them. These are evaluated at once, and not put off."""
        self.sending_loops: set[ir.Node] = set()
        """Loops that send a request on each pass. What is made before them lasts through all passes."""
        self.items: set[str] = set()
        """The variables of the comprehensions that hold a point."""
        self.closures: dict[ir.Function, Function | None] = {}
        """Nested functions that hold a point: None once they have been run."""
        self.seeds: set[str] = set()
        """Names that matter beyond what the points read."""
        self.wants_result = False
        self._lines: list[int] = []
        self.is_dry_run = False
        """Set during the pass that only learns what a loop adds."""

    @property
    def sends_items(self) -> bool:
        """Whether a loop that sends goes through a collection or a stream, and does not count steps."""
        return any(
            isinstance(one, ir.For) and dotted(one.iterable) not in COUNTERS for one in self.sending_loops
        )

    def wants(self, node: ir.Node) -> bool:
        raise NotImplementedError

    def sends(self, node: ir.Node) -> bool:
        """Whether a request leaves through this call."""
        return node in self.points

    def finished(self, m: Machine, frame: Frame, result: Value) -> None:
        """The function, or a function nested in it, has been run to its end."""

    def saw(self, m: Machine, frame: Frame, node: ir.Node, value: Value) -> None:
        """A point that is not a call has this value or, if it is a statement, assigns it."""

    def saw_call(self, m: Machine, node: ir.Call, callee: Value, arguments: Arguments, result: Value) -> None:
        """A point that is a call is about to be made."""

    def mark(self, body: Iterable[ir.Node]) -> None:
        """Find the points in a body, the nodes around them and the loops that send."""
        for node in body:
            self._mark(node, ())

    def mark_towards(self, body: Iterable[ir.Node], sites: Sequence[Site]) -> None:
        """Like `mark`, where all that is wanted lies at these sites."""
        self._lines = sorted(site.end_line for site in sites)
        self.mark(body)

    def _mark(self, node: ir.Node, loops: tuple[ir.Node, ...]) -> bool:
        kind, site = type(node), node.site
        if (lines := self._lines) and bisect_left(lines, site.line) == bisect_right(lines, site.end_line):
            return False
        encloses = self.wants(node)
        if encloses:
            self.points.add(node)
        if loops and kind is ir.Call and self.sends(node):
            self.sending_loops.update(loops)
            encloses = True
        if (type(node) is ir.For or type(node) is ir.While) and not _always_leaves(node.body):
            header = node.iterable if isinstance(node, ir.For) else node.test
            encloses |= self._mark(header, loops)
            loops, inner = (*loops, node), [*node.body, *node.otherwise]
            for member in inner:
                encloses |= self._mark(member, loops)
        else:
            for child in children(node):
                encloses |= self._mark(child, () if kind is ir.Function else loops)
        if encloses:
            self.enclosing.add(node)
            if isinstance(node, ir.Comprehension):
                self.items.update(dotted(clause.target) for clause in node.clauses)
        return encloses


def _always_leaves(body: tuple[ir.Stmt, ...]) -> bool:
    """True for the body of a loop that only retries: its first pass that does not fail is its last."""
    for statement in body:
        if isinstance(statement, ir.Return) or (
            isinstance(statement, ir.Jump) and statement.kind != "continue"
        ):
            return True
        if isinstance(statement, ir.Try | ir.With) and _always_leaves(statement.body):
            return True
        if isinstance(statement, ir.If) and any(
            getattr(inner, "kind", "") == "continue" for inner in statement.arms[0][1]
        ):
            return False
    return False
