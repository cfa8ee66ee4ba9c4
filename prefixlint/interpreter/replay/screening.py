"""Which places are worth a replay: those that work on messages, at a position that can move with the end."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import takewhile

from prefixlint.catalog.history import history_words
from prefixlint.index.routes import MESSAGES
from prefixlint.interpreter.predicates import tests_of
from prefixlint.interpreter.replay import sites
from prefixlint.interpreter.replay.conversation import MARKER_KEYS
from prefixlint.interpreter.replay.sites import PointKind, ProgramPoint
from prefixlint.interpreter.world import World
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import MUTATORS, constant_text, dotted, is_inequality, last_name, snake, walk

Around = tuple[ir.Node, ...]

_TEXT_METHODS = frozenset(dir(str)) - frozenset(dir(list))


@cache
def names_a_history(name: str) -> bool:
    return any(f"_{word}_" in f"_{snake(name)}_" for word in history_words())


def may_move(world: World, definition: Definition, place: ProgramPoint) -> bool:
    def on_messages(nodes: Iterable[ir.Node]) -> bool:
        named = (one for one in nodes if isinstance(one, ir.Name | ir.Attribute | ir.Subscript))
        return any(
            dotted(one) not in _texts(definition) and _is_history(world, definition, one) for one in named
        )

    def behind(starts: Iterable[ir.Node], *, by_control: bool = True, but: str = "") -> set[ir.Node]:
        return _behind(definition, place, starts, by_control, but)

    node = place.node
    if place.home or place.is_queue:
        return place.is_queue or on_messages(walk(node))
    if place.kind is PointKind.SELECTION:
        head = node if isinstance(node, ir.While) else place.subject
        tests = [node] if isinstance(node, ir.Clause) else _tests_in(node)
        return on_messages(behind([head], by_control=False)) and _count_from_the_end(behind([head, *tests]))
    if place.kind is PointKind.EDIT:
        if sites.is_fixed_insertion(node):
            return on_messages(_receivers(node))
        lists = [one.iterable for one in place.around if isinstance(one, ir.For)]
        subject = [*getattr(node, "targets", ()), *lists] or [place.statement]
        return on_messages(behind(subject, by_control=False)) and (
            _marks(world, node) or _count_from_the_end(behind([node, *_controls(place.around)]))
        )
    if not isinstance(node, ir.Subscript):
        return on_messages(walk(node) if place.gives_a_list else _receivers(node))
    if place.takes_suffix or not on_messages(walk(node.value)):
        return place.takes_suffix
    name = dotted(node.value)
    is_put_back = any(dotted(one) == name for one in getattr(place.statement, "targets", ()))
    is_fixed = isinstance(getattr(node.index, "lower", None), ir.Constant)
    if is_fixed or not place.gives_a_list or (is_put_back and _is_under_a_measure(place)):
        return True
    bounds = behind([node.index], but=name)
    if _count_from_the_end([*bounds, *walk(node.value)]):
        return True
    # A helper may work out the start. Behind another cut, it looks for the start of a turn.
    is_asked = any(isinstance(one, ir.Call) and on_messages(one.arguments) for one in bounds)
    earlier = takewhile(lambda one: one.node is not node, sites.places_in(definition))
    return is_asked and not any(one.takes_suffix or one.kind is PointKind.SELECTION for one in earlier)


@lru_cache(maxsize=32)
def _texts(definition: Definition) -> set[str]:
    """The variables and fields on which a method is called that only a string has."""
    called = (node.function for node, _ in sites.nodes_in(definition) if isinstance(node, ir.Call))
    methods = (one for one in called if isinstance(one, ir.Attribute) and one.name in _TEXT_METHODS)
    return {dotted(one.value) for one in methods if isinstance(one.value, ir.Name | ir.Attribute)}


def _receivers(call: ir.Node) -> list[ir.Node]:
    """The list whose method is called, and the dict that it is kept in under a key."""
    owner = getattr(getattr(call, "function", None), "value", call)
    return list(walk(owner)) if isinstance(owner, ir.Subscript | ir.Call) else [owner]


def _is_history(world: World, definition: Definition, node: ir.Name | ir.Attribute | ir.Subscript) -> bool:
    """Whether a variable or field goes into a request as messages. Its name is the last resort."""
    name, index = last_name(node), world.index
    if names_a_history(name):
        return True
    if not isinstance(node, ir.Name):
        return any(sort in MESSAGES for sort in index.field_sorts(name))
    if any(sort in MESSAGES for sort in index.sorts(node.site, name)):
        return True
    # The index does not follow a list into a helper that changes it in place.
    parameters = (one.name for code in definition.code() for one in getattr(code, "parameters", ()))
    return name != "self" and name in parameters and not index.is_on_a_route(definition.site)


def _tests_in(loop: ir.Node) -> list[ir.Expr]:
    return [test for one in walk(loop) if isinstance(one, ir.If) for test, _ in one.arms]


def _is_under_a_measure(place: ProgramPoint) -> bool:
    tests = (one for test in _controls(place.around) for one in walk(test) if is_inequality(one))
    return any(isinstance(one, ir.Call) for test in tests for one in walk(test))


def _marks(world: World, node: ir.Node) -> bool:
    """Whether an edit writes a marker, or calls a function that does."""
    if isinstance(node, ir.Call) and last_name(node.function) not in ("update", "model_copy"):
        callees = map(world.project.definition_at, (site for site, _ in world.index.callees(node.site)))
        return any(one and key in one.text for one in callees for key in MARKER_KEYS)
    words = (constant_text(one) or last_name(one) for one in walk(node) if isinstance(one, ir.Expr))
    return not MARKER_KEYS.isdisjoint(words)


def _count_from_the_end(nodes: Iterable[ir.Node]) -> bool:
    has_length = subtracts = False
    for node in nodes:
        if isinstance(node, ir.Operation | ir.Augment) and node.operator == "-":
            subtracts = True
        elif sites.counts_from_the_end(node):
            return True
        has_length |= isinstance(node, ir.Call) and dotted(node) in ("len", "sum")
    return has_length and subtracts


def _controls(around: Around) -> Iterator[ir.Node]:
    """The tests and loop headers that decide whether a node runs."""
    for outer in around:
        match outer:
            case ir.If() | ir.Conditional():
                yield from tests_of(outer)
            case ir.Comprehension():
                yield from outer.clauses
            case ir.For() | ir.While():
                yield outer.iterable if isinstance(outer, ir.For) else outer.test
                arms = (arm for one in outer.body if isinstance(one, ir.If) for arm in one.arms)
                yield from (test for test, block in arms if block and isinstance(block[-1], ir.Jump))


@lru_cache(maxsize=32)
def _writes(definition: Definition) -> dict[str, list[tuple[ir.Node, ir.Node, Around]]]:
    """For each variable: the node that writes it, the value, and the nodes around."""
    found: dict[str, list[tuple[ir.Node, ir.Node, Around]]] = defaultdict(list)
    for node, around in sites.nodes_in(definition):
        targets: Iterable[ir.Node] = ()
        value: ir.Node = node
        if isinstance(node, ir.Assign):
            targets, value = node.targets, node.value or node
        elif isinstance(node, ir.For | ir.Clause):
            targets, value = (node.target,), node.iterable
        elif isinstance(node, ir.Augment):
            targets = (node.target,)
        elif isinstance(node, ir.Walrus):
            found[node.name].append((node, node.value, around))
        elif isinstance(node, ir.Call) and last_name(node.function) in MUTATORS:
            targets = (getattr(node.function, "value", node),)
        for target in targets:
            for one in walk(target) if isinstance(target, ir.Display) else (target,):
                if isinstance(one, ir.Name):
                    found[one.id].append((node, value, around))
    return found


def sources_of(definition: Definition, place: ProgramPoint, *starts: ir.Node) -> set[ir.Node]:
    """The expressions whose values go into some others, without the tests that choose among them."""
    return _behind(definition, place, starts, False, "")


def _behind(
    definition: Definition, place: ProgramPoint, starts: Iterable[ir.Node], by_control: bool, but: str
) -> set[ir.Node]:
    """The expressions that some others are worked out from, on any path that leads to a place.

    The variable `but` is not followed.
    """
    loop = place.loop
    found: set[ir.Node] = set()
    writes, names, pending = _writes(definition), {but}, list(starts)
    while pending:
        start = pending.pop()
        for node in () if start in found else walk(start):
            found.add(node)
            if not isinstance(node, ir.Name) or node.id in names:
                continue
            names.add(node.id)
            for writer, value, around in writes.get(node.id, ()):
                is_earlier = writer is not place.statement and writer.site.line <= place.site.end_line
                if is_earlier or loop in around:
                    pending += [value, *(_controls(around) if by_control else ())]
    return found
