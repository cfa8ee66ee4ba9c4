"""Backward slicing: the statements of a function that can affect its result or its `Criterion`.

Assignments cost nothing until they are read, but a loop, a condition or a mutation has to be worked out when
it is met. Those that touch no name that the result depends on are passed over. The test ignores the order of
statements, so it keeps too much and never too little.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from prefixlint.interpreter.def_use import (
    EVERY_FIELD,
    may_be_a_helper,
    mutated_by,
    root_key,
    summary,
    written,
)
from prefixlint.interpreter.predicates import Block, present_when, tests_of
from prefixlint.source import ir
from prefixlint.source.syntax import blocks, dotted, is_inequality, statements, walk

_LONG_FUNCTION = 40
"""Statements. In a longer function, a call on `self` does not make every field live."""

_CONTAINER_MAKERS = frozenset({"list", "dict", "set", "sorted", "copy", "deepcopy", "split", "splitlines"})


class Slice(Struct):
    """The statements of a function that are run for the sake of `seeds`, and the keys that they read."""

    live: Set[str]
    seeds: Set[str]
    made_here: Set[str]
    """The names of the objects that the function makes itself, or is run for."""

    is_long: bool
    """In a long function, a call on `self` is taken to read only the fields in `material`."""
    material: Set[str]
    """The keys that the index sees go into a request."""
    tested: Set[str]
    """The variables that conditions read."""
    wants_result: bool
    runs: Set[ir.Node] = frozenset()
    skipped_calls: Sequence[tuple[ir.Stmt, ir.Call]] = ()
    """The calls that are passed over though they are handed a live part of a request."""

    def is_changeable(self, key: str) -> bool:
        """Whether a call that is handed this key is worth following, to see if it changes the object."""
        return self.is_live(key) and (key in self.made_here or key == EVERY_FIELD or key in self.material)

    def is_live(self, key: str) -> bool:
        if key == EVERY_FIELD:
            return any(name.startswith("self") for name in self.live)
        if key in self.live:
            return True
        return (
            key.startswith("self.")
            and EVERY_FIELD in self.live
            and (not self.is_long or key in self.material)
        )


def _makes_an_object(statement: ir.Stmt) -> bool:
    value = statement.value if isinstance(statement, ir.Assign) else statement
    if isinstance(value, ir.Call):
        names = dotted(value).split(".")
        return names[-1] in _CONTAINER_MAKERS or any(name[:1].isupper() for name in names)
    return isinstance(
        value, ir.Display | ir.DictDisplay | ir.Comprehension | ir.Function | ir.Name | ir.Operation
    )


def slice_of(
    body: Block,
    seeds: Set[str],
    enclosing: Set[ir.Node],
    wants_result: bool,
    material: frozenset[str],
    changes_arguments: Callable[[ir.Call], bool],
) -> Slice:
    """The slice for `seeds`, the statements in `enclosing` and, if it is wanted, the result."""
    own = frozenset(filter(enclosing.__contains__, statements(body)) if enclosing else ())
    part = _slice(body, frozenset(seeds), own, wants_result, material, frozenset())
    changing = frozenset(statement for statement, call in part.skipped_calls if changes_arguments(call))
    return _slice(body, frozenset(seeds), own, wants_result, material, changing) if changing else part


class _Outline(NamedTuple):
    """What all the slices of one body share."""

    last_first: list[ir.Stmt]
    parents: dict[ir.Stmt, ir.Stmt]
    made: set[str]
    """The keys that hold an object which the body makes."""
    tested: set[str]
    assigned: set[str]
    mutated: set[str]


@cache
def _outline(body: Block) -> _Outline:
    flat = list(statements(body))[::-1]
    parents = {child: parent for parent in flat for block in blocks(parent) for child in block}
    made = {name for statement in flat if _makes_an_object(statement) for name in written(statement)}
    tested = {name for node in flat if isinstance(node, ir.If | ir.While) for name in summary(node).reads}
    for statement in flat:
        if isinstance(statement, ir.Assign) and summary(statement).assigns & tested:
            tested |= summary(statement).reads
    assigned = {name for node in flat for name in summary(node).assigns}
    mutated = {name for node in flat for name in summary(node).mutates}
    return _Outline(flat, parents, made, tested, assigned, mutated)


@cache
def _slice(
    body: Block,
    seeds: frozenset[str],
    enclosing: frozenset[ir.Stmt],
    wants_result: bool,
    material: frozenset[str],
    changing: frozenset[ir.Stmt],
) -> Slice:
    flat, parents, made, tested, assigned, mutated = _outline(body)
    live, relevant, changed = set(seeds), set[ir.Stmt](), _changed_names(body)
    assigned_tests = {
        name for name in tested if not name.startswith("self") and (name in assigned or name in changed)
    }
    result = Slice(
        live,
        seeds,
        seeds | made,
        (len(flat) > _LONG_FUNCTION or bool(material and enclosing)) and EVERY_FIELD not in seeds,
        material,
        assigned_tests,
        wants_result,
    )

    def keep(statement: ir.Stmt | None) -> None:
        while statement is not None and statement not in relevant:
            relevant.add(statement)
            own = summary(statement)
            if (
                own.walruses
                or own.handed & made
                or statement in changing
                or not isinstance(statement, ir.If | ir.While)
            ):
                live.update(own.reads, assigned if "locals" in own.reads else ())
            statement = parents.get(statement)

    size = -1
    while size != len(live) + len(relevant):
        size = len(live) + len(relevant)
        for statement in flat:
            own = summary(statement)
            # What is changed through an alias is changed in the original.
            if not changed.isdisjoint(own.assigns) and any(map(result.is_live, own.aliases)):
                live.update(own.assigns)
            # A helper may give back the list that it is handed.
            if own.handed and own.assigns & mutated and not live.isdisjoint(own.handed & made):
                live.update(own.assigns)
            # A list may also be changed through a list or dict that holds it.
            if own.holds and not live.isdisjoint(own.holds & made):
                live.update((own.assigns | own.mutates) & _changed_inside(body))
            if statement not in relevant and (
                statement in enclosing
                or statement in changing
                or (wants_result and (own.yields or type(statement) is ir.Return))
                or not live.isdisjoint(own.assigns)
                or any(map(result.is_live, own.mutates))
                or (type(statement) is ir.Evaluate and any(map(result.is_changeable, own.passes)))
                # A call whose result is kept may change a list or dict that was made here.
                or (type(statement) is ir.Assign and not live.isdisjoint(own.passes & made))
                or (own.handed and not live.isdisjoint(own.handed & result.made_here))
            ):
                keep(statement)
    result.runs = relevant | _always_run(body, bool(enclosing) and not wants_result)
    wanted = material & live
    result.skipped_calls = [
        (node, call)
        for node in flat
        if node not in relevant and not wanted.isdisjoint(summary(node).handed)
        for call in summary(node).effects
        if may_be_a_helper(call.function)
    ]
    return result


@cache
def _changed_names(body: Block) -> frozenset[str]:
    """The keys whose objects a body may change in place."""
    effects = (summary(node) for node in statements(body))
    calls = (summary(node).passes for node in statements(body) if type(node) is ir.Evaluate)
    grown = (summary(node).assigns for node in statements(body) if type(node) is ir.Augment)
    return frozenset().union(*(own.mutates for own in effects), *calls, *grown)


@cache
def _changed_inside(body: Block) -> frozenset[str]:
    """The variables whose members may be changed, as by `table["k"].append(...)` or in a loop over them."""
    found: set[str] = set()
    for statement in statements(body):
        own = summary(statement)
        if own.assigns & _changed_names(body):
            found |= own.aliases
        places = (
            *(call.function for call in own.effects if mutated_by(call)),
            *getattr(statement, "targets", ()),
        )
        owners = (place.value for place in places if isinstance(place, ir.Attribute | ir.Subscript))
        found.update(root_key(owner) for owner in owners if not isinstance(owner, ir.Name))
    return frozenset(found)


@cache
def _always_run(body: Block, has_criterion: bool) -> set[ir.Stmt]:
    tested = _outline(body).tested
    return {one for one in statements(body) if _runs_anyway(one, tested, has_criterion)}


def _runs_anyway(statement: ir.Stmt, tested: set[str], has_criterion: bool) -> bool:
    """True for a statement outside the slice that binds what a condition reads, or that may end the path."""
    if isinstance(statement, ir.Assign):
        is_simple = all(isinstance(target, ir.Name) for target in statement.targets)
        return is_simple and not tested.isdisjoint(summary(statement).assigns)
    if isinstance(statement, ir.Import | ir.Global | ir.Function | ir.Return | ir.Jump):
        return True
    if not leaves_block(statement):
        return False
    exits = {
        getattr(node, "kind", "return")
        for node in statements((statement,))
        if leaves_block(node) and not blocks(node)
    }
    if exits == {"raise"} or (has_criterion and exits <= {"raise", "return"}):
        # A path that never reaches what is asked for is left out, unless its test guards a cut of a history.
        # A test for None stays too, since it says what the value is from there on.
        tests = tests_of(statement)
        if any(arm == 1 and "." not in name for test in tests for name, arm in present_when(test)):
            return True
        return any(is_inequality(node) for test in tests for node in walk(test))
    return True


@cache
def leaves_block(statement: ir.Stmt) -> bool:
    """Whether a statement can end the block that it is in, which makes what follows conditional."""
    if isinstance(statement, ir.Return | ir.Jump):
        return True
    if isinstance(statement, ir.For | ir.While):
        return False
    inner = (statement.body,) if isinstance(statement, ir.Try) else blocks(statement)
    return any(leaves_block(child) for block in inner for child in block)
