"""The places in a definition that may reshape a list. Syntax only picks them; the replay judges them."""

from __future__ import annotations

from enum import Enum, auto
from functools import cache, lru_cache
from itertools import pairwise, starmap

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.catalog.conventions import load_conventions
from prefixlint.interpreter.predicates import tests_of
from prefixlint.interpreter.replay.conversation import FEWEST_MESSAGES, MARKER_KEYS
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import (
    blocks,
    children,
    constant_text,
    dotted,
    is_inequality,
    last_name,
    statements,
    walk,
)

GROWS = frozenset({"append", "appendleft", "extend", "insert"})
_COUNTERS = ("range", "enumerate")
_LOOPS = (ir.For, ir.While, ir.Comprehension)
_LEAVES = (ir.Constant, ir.Name)
_PLACE_TYPES = frozenset(
    {ir.Subscript, ir.Call, ir.For, ir.While, ir.Clause, ir.Assign, ir.Augment, ir.Evaluate, ir.DictDisplay}
)


class PointKind(Enum):
    CUT = auto()
    """A slice, a removal or a bounded queue."""
    SELECTION = auto()
    """A loop that collects some members."""
    EDIT = auto()
    """A change to members, an insertion, or a list that is stored where it was read from."""
    CALL = auto()
    """A call that leads to one of those."""


class ProgramPoint(Struct, frozen=True, eq=False):
    """A node that may reshape a list, or a call that leads to one. The replay calls it a place."""

    kind: PointKind
    node: ir.Node
    around: tuple[ir.Node, ...]
    """The nodes that hold it, the outermost first."""

    @property
    def site(self) -> Site:
        """Where it is reported. For a loop, that is its keyword."""
        site = self.node.site
        if not isinstance(self.node, ir.For | ir.While):
            return site
        keyword = "for" if isinstance(self.node, ir.For) else "while"
        return replace(site, end_line=site.line, end_column=site.column + len(keyword))

    def is_in(self, block: tuple[ir.Node, ...]) -> bool:
        return any(node in block for node in (*self.around, self.node))

    @property
    def is_window(self) -> bool:
        return self.kind in (PointKind.CUT, PointKind.SELECTION)

    @property
    def is_queue(self) -> bool:
        return isinstance(self.node, ir.Call) and last_name(self.node.function) == "deque"

    @property
    def takes_suffix(self) -> bool:
        """Whether it is read as `x[-n:]`, and is not assigned to or deleted."""
        return is_suffix(self.node) and self.gives_a_list

    @property
    def gives_a_list(self) -> bool:
        """Whether the result of the cut is the node's own value."""
        if isinstance(self.node, ir.Call):
            return self.is_window and last_name(self.node.function) not in ("pop", "popleft", "remove")
        return (
            self.is_window
            and isinstance(self.node, ir.Subscript)
            and not _is_target(self.node, self.around[-1])
        )

    @property
    def is_in_text(self) -> bool:
        """Whether it stands within the content of one message."""
        content = load_conventions().content - {"contents"}
        for outer, inner in pairwise((*self.around, self.node)):
            pairs = [(constant_text(key), one) for key, one in getattr(outer, "entries", ())]
            is_content = any(
                key in content and one is inner for key, one in (*pairs, *getattr(outer, "keywords", ()))
            )
            if is_content or isinstance(outer, ir.Text):
                return True
        return False

    @property
    def is_converted(self) -> bool:
        """Whether a loop over it makes a message of each member, with a role that the member decides."""
        loop = self.around[-1] if self.around else None
        if not isinstance(loop, ir.For) or loop.iterable is not self.node:
            return False
        for node in walk(loop):
            pairs = [(constant_text(key), one) for key, one in getattr(node, "entries", ())]
            role = dict([*pairs, *getattr(node, "keywords", ())]).get("role")
            if role is not None and not isinstance(role, ir.Constant):
                return True
        return False

    @property
    def is_under_a_size_test(self) -> bool:
        return any(map(_tests_a_size, self.around))

    @property
    def is_in_handler(self) -> bool:
        return any(self.is_in(block) for one in self.around if type(one) is ir.Try for block in one.handlers)

    @property
    def has_own_limit(self) -> bool:
        """True for a window that sets its own size, as `x[-n:]` does and `x[start:]` does not."""
        is_slice = isinstance(self.node, ir.Subscript) and not isinstance(self.around[-1], ir.Delete)
        return self.is_window and (not is_slice or is_suffix(self.node))

    @property
    def home(self) -> str:
        """The dotted name under which a list is stored back, or an empty string."""
        return _home_of(self.node)[0] if _is_stored_back(self.node, self.around) else ""

    @property
    def statement(self) -> ir.Node:
        return next(node for node in (self.node, *reversed(self.around)) if isinstance(node, ir.Stmt))

    @property
    def subject(self) -> ir.Node:
        """The part of the source that names the list."""
        if self.is_queue:
            return self.around[-1]
        return self.node.iterable if isinstance(self.node, ir.For | ir.Clause) else self.node

    @property
    def loop(self) -> ir.For | ir.While | None:
        """The outermost loop that holds it."""
        return next((node for node in self.around if isinstance(node, ir.For | ir.While)), None)

    @property
    def function(self) -> ir.Function | None:
        return next((node for node in reversed(self.around) if isinstance(node, ir.Function)), None)


@lru_cache(maxsize=32)
def nodes_in(definition: Definition) -> list[tuple[ir.Node, tuple[ir.Node, ...]]]:
    """Each node but names and constants, in source order, with the nodes around it."""
    found = []
    pending: list[tuple[ir.Node, tuple[ir.Node, ...]]] = [(node, ()) for node in reversed(definition.code())]
    while pending:
        node, around = pending.pop()
        found.append((node, around))
        inner = (*around, node)
        pending += [(one, inner) for one in reversed(children(node)) if type(one) not in _LEAVES]
    return found


@lru_cache(maxsize=256)
def places_in(definition: Definition) -> tuple[ProgramPoint, ...]:
    return tuple(filter(None, starmap(_place, nodes_in(definition))))


@cache
def window_at(definition: Definition, site: Site) -> ProgramPoint | None:
    """The cut or selection at a site."""
    places = (_place(node, around) for node, around in nodes_in(definition) if node.site == site)
    return next((place for place in places if place and place.is_window), None)


def _place(node: ir.Node, around: tuple[ir.Node, ...]) -> ProgramPoint | None:
    if type(node) not in _PLACE_TYPES:
        return None
    if _is_cut(node, around):
        return ProgramPoint(PointKind.CUT, node, around)
    if _is_selection(node):
        return ProgramPoint(PointKind.SELECTION, node, around)
    if _is_insertion(node) or _is_stored_back(node, around) or _is_edit(node, around):
        return ProgramPoint(PointKind.EDIT, node, around)
    return None


def leads_on_to(first: ProgramPoint, second: ProgramPoint) -> bool:
    """Whether one run of a function can pass both places: no `else` or `return` parts them."""
    branches = (one for one in first.around if isinstance(one, ir.If) and one not in second.around)
    arms = (block for one in branches for block in blocks(one) if first.is_in(block))
    is_left = any(isinstance(block[-1], ir.Return) for block in arms)
    return first.function is second.function and not is_left and not are_apart(first, second)


def are_apart(first: ProgramPoint, second: ProgramPoint) -> bool:
    """Whether two places lie in different arms of one `if`."""
    own = (*first.around, first.node)
    for outer, inner, other in zip(own, own[1:], (*second.around, second.node)[1:], strict=False):
        if inner is not other:
            arms = blocks(outer) if isinstance(outer, ir.If) else ()
            return any(inner in block and other not in block for block in arms)
    return False


def is_suffix(node: ir.Node) -> bool:
    """True for `x[-n:]`, where `n` is more than the newest turn."""
    match node:
        case ir.Subscript(index=ir.Slice(lower=ir.Constant(value=int(count)), upper=None, step=None)):
            return count <= -FEWEST_MESSAGES
        case ir.Subscript(index=ir.Slice(lower=ir.Unary(operator="-"), upper=None, step=None)):
            return True
        case ir.Subscript(index=ir.Slice(lower=ir.Operation(operator="*") as start, upper=None, step=None)):
            return counts_from_the_end(start)
    return False


def _is_cut(node: ir.Node, around: tuple[ir.Node, ...]) -> bool:
    parent = around[-1] if around else None
    match node:
        case ir.Subscript() if _is_target(node, parent):
            return isinstance(node.index, ir.Slice) or (
                isinstance(parent, ir.Delete) and _is_position(node.index)
            )
        case ir.Subscript(index=ir.Slice(lower=ir.Constant(value=int(start)))):
            # `x = x[2:]` makes a window only under a test of the size.
            return start <= -FEWEST_MESSAGES or (start > 0 and any(map(_tests_a_size, around)))
        case ir.Subscript(index=ir.Slice(lower=None), value=inner):
            return any(map(_is_reversal, walk(inner)))
        case ir.Subscript(index=ir.Slice()):
            return True
        case ir.Call(function=ir.Attribute(name="pop" | "remove"), arguments=(position,)):
            return _is_position(position) and any(map(_limits_a_size, around))
        case ir.Call():
            name = last_name(node.function)
            is_bounded = name == "deque" and (len(node.arguments) > 1 or "maxlen" in dict(node.keywords))
            is_popped = name == "popleft" and any(map(_limits_a_size, around))
            return is_bounded or is_popped or name in ("trim_messages", "islice")
    return False


def _is_target(node: ir.Node, parent: ir.Node | None) -> bool:
    return isinstance(parent, ir.Delete) or node in getattr(parent, "targets", ())


def _is_position(index: ir.Expr) -> bool:
    return not isinstance(index, ir.Constant) or (isinstance(index.value, int) and index.value >= 0)


@cache
def _tests_a_size(node: ir.Node) -> bool:
    return any(is_inequality(inner) for test in tests_of(node) for inner in walk(test))


def _limits_a_size(node: ir.Node) -> bool:
    """True for a test or loop that bounds a size. Outside one, a removal only reads a queue."""
    if isinstance(node, ir.For):
        return dotted(node.iterable) == "range"
    is_asked = isinstance(node, ir.While) and any(isinstance(inner, ir.Call) for inner in walk(node.test))
    return is_asked or _tests_a_size(node)


def _is_reversal(node: ir.Node) -> bool:
    match node:
        case ir.Call(function=ir.Name(id="reversed")) | ir.Slice(step=ir.Constant(value=-1)):
            return True
        case ir.Call(function=ir.Name(id="range"), arguments=(_, _, ir.Constant(value=-1))):
            return True
    return False


def counts_from_the_end(node: ir.Node) -> bool:
    match node:
        case (
            ir.Slice(upper=ir.Constant(value=int(bound))) | ir.Subscript(index=ir.Constant(value=int(bound)))
        ):
            return bound < -1
        case ir.Slice(lower=ir.Constant(value=int(bound))):
            return bound < -1
        case ir.Operation(operator="*"):
            return any(map(_is_negative, node.operands))
        case ir.Unary(operator="-") | ir.Operation(operator="-"):
            return True
    return _is_reversal(node)


def _is_negative(expr: ir.Expr) -> bool:
    if isinstance(expr, ir.Constant):
        return isinstance(expr.value, int) and expr.value < 0
    return isinstance(expr, ir.Unary) and expr.operator == "-"


def _is_selection(node: ir.Node) -> bool:
    """Whether a loop counts or goes backwards, and collects members up to some bound."""
    if isinstance(node, ir.Clause):
        is_counted = isinstance(node.iterable, ir.Call) and dotted(node.iterable) in _COUNTERS
        return is_counted and _has_a_bound(node)
    if isinstance(node, ir.While):
        steps_back = any(isinstance(one, ir.Augment) and one.operator == "-" for one in statements(node.body))
        return steps_back and _collects(node)
    if not isinstance(node, ir.For):
        return False
    is_counted = dotted(node.iterable) in _COUNTERS or any(map(_is_reversal, walk(node.iterable)))
    return is_counted and _has_a_bound(node) and _collects(node)


def _has_a_bound(loop: ir.Node) -> bool:
    return any(is_inequality(one) or counts_from_the_end(one) for one in walk(loop))


def _collects(loop: ir.Node) -> bool:
    return any(
        isinstance(one, ir.Yield)
        or (isinstance(one, ir.Call) and last_name(one.function) in GROWS)
        or (isinstance(one, ir.Assign) and isinstance(one.value, ir.Operation | ir.Text | ir.Display))
        for one in walk(loop)
    )


def _is_insertion(node: ir.Node) -> bool:
    match node:
        case ir.Call(function=ir.Attribute(name="insert", value=target), arguments=(position, _)):
            is_fixed = (
                isinstance(position, ir.Constant) and isinstance(position.value, int) and position.value >= -1
            )
            return not is_fixed or isinstance(target, ir.Attribute)
        case ir.Subscript(index=ir.Slice(lower=None, upper=ir.Constant(value=int(bound)))):
            return bound < -1
    return False


def is_fixed_insertion(node: ir.Node) -> bool:
    """`self.messages.insert(0, ...)`, which moves all that is stored each time that it runs."""
    return isinstance(node, ir.Call) and _is_insertion(node) and isinstance(node.arguments[0], ir.Constant)


def _is_edit(node: ir.Node, around: tuple[ir.Node, ...]) -> bool:
    """Whether a node may change a message: it sets its text or, in a loop, rebuilds it or hands it on."""
    loops = [outer for outer in around if isinstance(outer, _LOOPS)]
    match node:
        case ir.Assign(targets=(target,)) | ir.Augment(target=target) if not isinstance(target, ir.Name):
            is_member = isinstance(target, ir.Subscript) and not isinstance(target.index, ir.Constant)
            owner = dotted(getattr(target, "value", target))
            is_field = any(owner in _members_of(loop) for loop in loops)
            is_text = last_name(target) in ("content", "text", "output", *MARKER_KEYS)
            return is_text or is_field or (is_member and bool(loops))
        case ir.DictDisplay() if loops:
            return any(constant_text(key) in ("content", *MARKER_KEYS) for key, _ in node.entries)
        case ir.Call() if loops and isinstance(loop := loops[-1], ir.For | ir.Comprehension):
            if last_name(node.function) in ("update", "model_copy"):
                return True
            is_helper = dotted(node.function).removeprefix("self.") == last_name(node.function)
            handed = (one.id for given in node.arguments for one in walk(given) if isinstance(one, ir.Name))
            is_handed = is_helper and not _members_of(loop).isdisjoint(handed)
            if is_handed and isinstance(around[-1], ir.Evaluate | ir.Conditional):
                return True
            return (is_handed or "content" in dict(node.keywords)) and any(map(_tests_a_size, around))
    return False


@cache
def _members_of(loop: ir.For | ir.While | ir.Comprehension) -> set[str]:
    heads = loop.clauses if isinstance(loop, ir.Comprehension) else (loop,)
    targets = [one.target for one in heads if isinstance(one, ir.For | ir.Clause)]
    return {one.id for target in targets for one in walk(target) if isinstance(one, ir.Name)}


def _home_of(node: ir.Node) -> tuple[str, ir.Expr | None]:
    """Where a statement may store a list, and the list."""
    match node:
        case ir.Assign(targets=(ir.Attribute() | ir.Subscript() as home,), value=value):
            return dotted(home), value
        case ir.Evaluate(
            value=ir.Call(function=ir.Attribute(value=home), arguments=(*_, ir.Name() as value))
        ):
            return dotted(home), value
    return "", None


def _is_stored_back(node: ir.Node, around: tuple[ir.Node, ...]) -> bool:
    """`self.saved = messages` or `store.save(messages)`, where `messages` was put together from the same."""
    home, value = _home_of(node)
    if isinstance(value, ir.Operation | ir.Display):
        return _prepends_to(value, home)
    if not isinstance(value, ir.Name) or not around or home in (value.id, "self", ""):
        return False
    for other in _list_builders(around[0]).get(value.id, ()):
        is_behind = isinstance(other, ir.Operation | ir.Display) and _prepends_to(other, home)
        if is_behind or _is_from(other, home):
            return True
    return False


@lru_cache(maxsize=8)
def _list_builders(function: ir.Node) -> dict[str, list[ir.Expr]]:
    """For each variable, what it is extended by and the sums and displays that it is set to."""
    found: dict[str, list[ir.Expr]] = {}
    for node in walk(function):
        match node:
            case (
                ir.Call(function=ir.Attribute(value=ir.Name(id=name), name="extend"), arguments=(value,))
                | ir.Augment(target=ir.Name(id=name), value=value)
                | ir.Assign(targets=(ir.Name(id=name),), value=ir.Operation() | ir.Display() as value)
            ):
                found.setdefault(name, []).append(value)
    return found


def _is_from(expr: ir.Expr, home: str) -> bool:
    """Whether an expression reads the stored list, or a part of it."""
    return f"{dotted(expr.value if isinstance(expr, ir.Starred) else expr)}.".startswith(f"{home}.")


def _prepends_to(value: ir.Operation | ir.Display, home: str) -> bool:
    """Whether a new list holds the stored one behind other members, as `[note, *self.saved]` does."""
    members = value.operands if isinstance(value, ir.Operation) else value.items
    return not any(_is_from(one, home) for one in members[:1]) and any(_is_from(one, home) for one in members)
