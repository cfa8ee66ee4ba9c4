"""Loops. Known members are run one by one. For the rest, one pass stands for all and what it adds repeats."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from prefixlint.evaluate import (
    assignment,
    conditions,
    expressions,
    history,
    limits,
    merging,
    relevance,
    sequences,
    statements,
)
from prefixlint.evaluate.frame import Exit, Frame
from prefixlint.evaluate.machine import Machine
from prefixlint.evaluate.sources import new_hole
from prefixlint.evaluate.syntax import dotted, walk
from prefixlint.evaluate.values import (
    Branch,
    Concat,
    Const,
    Entries,
    Fork,
    Items,
    Lazy,
    Repeat,
    Unknown,
    Value,
    Volatile,
    computed,
    leaves,
    plain,
)
from prefixlint.evaluate.watching import COUNTERS
from prefixlint.model.lifetime import Scope
from prefixlint.model.site import Site
from prefixlint.program import ir

Pass = Callable[[Value], bool]


def run_for_loop(m: Machine, frame: Frame, loop: ir.For) -> bool:
    iterable = expressions.delay(m, frame, loop.iterable)

    states: Iterator[Value] | None = None

    def one_pass(member: Value) -> bool:
        if states is not None:
            frame.bind("loop", next(states, computed(loop.site, iterable, name="len")))
        assignment.assign(m, frame, loop.target, member)
        return _run_body(m, frame, loop.body)

    if frame.watch is not None and loop in frame.watch.sending_loops:
        member = m.later(lambda: _sent_member(m, frame, loop, iterable))
        return _run_sending(m, frame, loop, lambda: one_pass(member))
    outer, frame.jumps = frame.jumps, {"break": []}
    items = m.sharing(lambda: sequences.members(m, iterable, frame, loop.iterable.site))
    if _sorts_its_walk(loop):
        items = sequences.without_order(items)
    if plain(items) is None:
        _forget_counters(frame, loop, sending=False)
    outer_state = frame.variables.get("loop") if frame.rendering is not None else None
    if outer_state is not None:
        states = _template_states(m, len(plain(items) or ()), loop.site)
    placed = tuple(
        replace(item, site=loop.iterable.site) if isinstance(item, Repeat) else item for item in items
    )
    goes_on = m.within(_share(m, frame, loop), lambda: _iterate(m, frame, placed, one_pass, loop.site))
    if outer_state is not None:
        frame.bind("loop", outer_state)
    breaks, frame.jumps = frame.jumps["break"], outer
    return _gather(m, frame, breaks, goes_on and statements.run_block(m, frame, loop.otherwise))


def _sorts_its_walk(loop: ir.For) -> bool:
    """A walk follows the order in which the loop leaves its list of folders."""
    match loop:
        case ir.For(
            target=ir.Display(items=(_, ir.Name(id=folders), ir.Name(id=files))),
            iterable=ir.Call(function=ir.Attribute(name="walk" | "fwalk") | ir.Name(id="walk")),
        ):
            nodes = [node for statement in loop.body for node in walk(statement)]
            calls = [node for node in nodes if isinstance(node, ir.Call)]
            called = {dotted(call.function) for call in calls}
            copied = {
                dotted(a) for call in calls if dotted(call.function) == "sorted" for a in call.arguments
            }
            is_read = any(isinstance(node, ir.Name) and node.id == files for node in nodes)
            sorts_folders = f"{folders}.sort" in called or any(_sorts_in_place(one, folders) for one in nodes)
            return sorts_folders and (f"{files}.sort" in called or files in copied or not is_read)
    return False


def _sorts_in_place(node: ir.Node, name: str) -> bool:
    """`name[:] = sorted(...)`."""
    match node:
        case ir.Assign(targets=(ir.Subscript(value=ir.Name(id=target), index=ir.Slice()),), value=value):
            inner = walk(value) if value and target == name else ()
            return any(isinstance(one, ir.Call) and dotted(one) == "sorted" for one in inner)
    return False


def _template_states(m: Machine, length: int, site: Site) -> Iterator[Value]:
    """Jinja's `loop`, on each pass."""
    for index in range(min(length, limits.UNROLLED_ITEMS)):
        left = length - index
        state = {"index": index + 1, "index0": index, "revindex": left, "revindex0": left - 1}
        state |= {"length": length, "first": index == 0, "last": left == 1}
        known = Entries({name: Const(value, site) for name, value in state.items()}, bases=(computed(site),))
        yield m.new_dict(known, site)


def run_while_loop(m: Machine, frame: Frame, loop: ir.While) -> bool:
    if frame.watch is not None and loop in frame.watch.sending_loops:
        return _run_sending(m, frame, loop, lambda: _run_body(m, frame, loop.body))
    if conditions.decide(m, frame, loop.test) is False:
        return True
    _forget_counters(frame, loop, sending=False)
    fork, path = conditions.fork_on(m, frame, loop.test), frame.path
    frame.path = (*path, (fork, 0))
    _repeat(m, frame, Repeat((), source=fork.test), lambda: _run_body(m, frame, loop.body), loop.site)
    frame.path = path
    return True


def run_clause(m: Machine, frame: Frame, clause: ir.Clause, body: Callable[[], bool]) -> bool:
    """One `for` of a comprehension."""

    def filtered(tests: tuple[ir.Expr, ...]) -> bool:
        if not tests:
            return body()
        for node in walk(tests[0]):
            if isinstance(node, ir.Walrus):
                frame.bind(node.name, expressions.delay(m, frame, node.value))
        decided = conditions.decide(m, frame, tests[0])
        if decided is not None:
            return not decided or filtered(tests[1:])
        fork = conditions.fork_on(m, frame, tests[0])
        return statements.run_arms(m, frame, fork, (lambda: filtered(tests[1:]), lambda: True))

    def one_pass(member: Value) -> bool:
        assignment.assign(m, frame, clause.target, member)
        return filtered(clause.conditions)

    iterable = expressions.delay(m, frame, clause.iterable)
    items = m.sharing(lambda: sequences.members(m, iterable, frame, clause.iterable.site))
    return m.within(_share(m, frame, clause), lambda: _iterate(m, frame, items, one_pass, clause.site))


def _share(m: Machine, frame: Frame, loop: ir.Node) -> int:
    is_watched = frame.watch is not None and loop in frame.watch.hot
    return limits.STEPS_PER_ROOT if is_watched else min(limits.STEPS_PER_LOOP, (m.step_limit - m.steps) // 4)


def _run_body(m: Machine, frame: Frame, body: statements.Block) -> bool:
    outer, frame.jumps = frame.jumps, {**frame.jumps, "continue": []}
    goes_on = statements.run_block(m, frame, body)
    continues, frame.jumps = frame.jumps["continue"], outer
    return _gather(m, frame, continues, goes_on)


def _gather(m: Machine, frame: Frame, exits: list[Exit], goes_on: bool) -> bool:
    if exits:
        statements.resume(
            m, frame, statements.join_exits(m, [*exits, *[statements.here(m, frame)] * goes_on])
        )
    return goes_on or bool(exits)


def _iterate(m: Machine, frame: Frame, items: Items, one_pass: Pass, site: Site) -> bool:
    for index, item in enumerate(items):
        if index >= limits.UNROLLED_ITEMS or m.exhausted:
            rest = m.out_of_budget(site)
            _repeat(m, frame, Repeat((), source=rest), partial(one_pass, rest), site)
            break
        if isinstance(item, Repeat):
            _repeat(m, frame, item, partial(_iterate, m, frame, item.items, one_pass, site), site)
        elif isinstance(item, Branch):
            arms = [partial(_iterate, m, frame, arm, one_pass, site) for arm in item.arms]
            taken = m.taken.get(item.fork)
            if not (statements.run_arms(m, frame, item.fork, arms) if taken is None else arms[taken]()):
                return False
        elif isinstance(item, Value) and not one_pass(item):
            return False
    return True


def _repeat(m: Machine, frame: Frame, loop: Repeat, one_pass: Callable[[], bool], site: Site) -> None:
    before, start = statements.here(m, frame), m.steps
    # What the last pass leaves behind depends on the order.
    fork = Fork("variant", site, loop.source or (Volatile(loop.cause) if loop.cause else None))
    outer, frame.jumps = frame.jumps, {"break": []}
    frame.path = (*before.path, (fork, 1))
    goes_on = one_pass()
    breaks, frame.jumps = frame.jumps["break"], outer
    if not _gather(m, frame, breaks, goes_on):
        statements.resume(m, frame, before)
        return
    join = merging.Join(fork, history.effect_of_loop(m, frame, loop, breaks, site))
    frame.variables = merging.merge_tables(m, [before.variables, frame.variables], join)
    m.store = merging.merge_stores(m, [before.store, m.store], start, join)
    frame.path = before.path


def _run_sending(m: Machine, frame: Frame, loop: ir.For | ir.While, one_pass: Callable[[], bool]) -> bool:
    """A later pass sends what the earlier ones added, so the loop is run once to learn that, then again."""
    watch = frame.watch
    assert watch is not None
    kept, frame.kept = frame.kept, Scope.SHARED
    _forget_counters(frame, loop, sending=True)
    turns = Repeat((), source=Unknown("earlier turns", loop.site, "loop"), grows_here=True)
    rehearsing, watch.rehearsing, returns = watch.rehearsing, True, len(frame.returns)
    _repeat(m, frame, turns, one_pass, loop.site)
    watch.rehearsing = rehearsing
    if not rehearsing:
        del frame.returns[returns:]
        after, outer, frame.jumps = statements.here(m, frame), frame.jumps, {"break": []}
        one_pass()
        frame.jumps = outer
        m.store = {**m.store, **after.store}
        frame.variables, frame.path = after.variables, after.path
    frame.kept = kept
    return True


def _sent_member(m: Machine, frame: Frame, loop: ir.For, iterable: Value) -> Value:
    if isinstance(loop.iterable, ir.Call) and dotted(loop.iterable) in COUNTERS:
        return _counter(frame, loop.target.site)
    members = list(leaves(sequences.members(m, iterable, frame, loop.iterable.site)))
    if 0 < len(members) <= limits.CHOICE_ARMS:
        return m.one_of(members, loop.site, Unknown("a loop variable", loop.target.site, "loop"))
    return Unknown("a loop variable", loop.target.site, "loop", dotted(loop.target))


def _counter(frame: Frame, site: Site) -> Value:
    return Volatile(
        new_hole("request-id-in-prefix", "the step counter", "request", site, Frame(frame.module))
    )


def _forget_counters(frame: Frame, loop: ir.For | ir.While, *, sending: bool) -> None:
    """One pass stands for all, so a number or flag that the loop changes cannot keep its first value."""
    for name in relevance.written(loop):
        value = frame.variables.get(name)
        if isinstance(value, Lazy) and not sending and _counts(loop, name):
            frame.bind(name, Unknown("changed by a loop", loop.site, "loop", name))
        elif isinstance(value, Const) and value.value == "" and frame.slice and name in frame.slice.tested:
            # Text that the loop builds is empty on the first pass alone.
            earlier = Repeat((), source=Unknown("changed by a loop", loop.site, "loop", name))
            frame.bind(name, Concat((earlier,)))
        elif isinstance(value, Const) and isinstance(value.value, int | float):
            counts = sending and any(
                isinstance(node, ir.Augment) and dotted(node.target) == name for node in loop.body
            )
            changed = Unknown("changed by a loop", value.site, "loop", name)
            frame.bind(name, _counter(frame, value.site) if counts else changed)


def _counts(loop: ir.For | ir.While, name: str) -> bool:
    steps = (node.value for node in loop.body if isinstance(node, ir.Augment) and dotted(node.target) == name)
    return any(isinstance(step, ir.Constant) and isinstance(step.value, int) for step in steps)
