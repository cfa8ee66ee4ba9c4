"""Loops. Known members are run one by one. For the rest, one pass stands for all and what it adds repeats."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import (
    assignment,
    conditions,
    expressions,
    history,
    limits,
    merging,
    nested_effects,
    roles,
    sending_loops,
    sequences,
    statements,
)
from prefixlint.interpreter.frame import Exit, Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.predicates import Block
from prefixlint.interpreter.values import (
    Branch,
    Const,
    Entries,
    Fork,
    Items,
    Repeat,
    Value,
    Volatile,
    computed,
    plain,
)
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, walk

Pass = Callable[[Value], bool]


def run_for_loop(m: Machine, frame: Frame, loop: ir.For) -> bool:
    iterable = expressions.delay(m, frame, loop.iterable)

    states: Iterator[Value] | None = None

    def one_pass(member: Value) -> bool:
        if states is not None:
            frame.bind("loop", next(states, computed(loop.site, iterable, name="len")))
        assignment.assign(m, frame, loop.target, member)
        return _run_body(m, frame, loop.body)

    if frame.criterion is not None and loop in frame.criterion.sending_loops:
        member = m.later(lambda: sending_loops.member(m, frame, loop, iterable))
        return sending_loops.run(m, frame, loop, lambda: one_pass(member))
    outer, frame.jumps = frame.jumps, {"break": []}
    items = m.sharing(lambda: sequences.members(m, iterable, frame, loop.iterable.site))
    roles.note_turns(m, items)
    if _sorts_its_walk(loop):
        items = sequences.without_order(items)
    if plain(items) is None:
        sending_loops.forget_counters(frame, loop, sending=False)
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
    """True for a loop over `os.walk` that sorts its folders in place, and its files if it reads them."""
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
    if frame.criterion is not None and loop in frame.criterion.sending_loops:
        return sending_loops.run(m, frame, loop, lambda: _run_body(m, frame, loop.body))
    if conditions.decide(m, frame, loop.test) is False:
        return True
    sending_loops.forget_counters(frame, loop, sending=False)
    fork, path = conditions.fork_on(m, frame, loop.test), frame.path
    frame.path = (*path, (fork, 0))

    def one_pass() -> bool:
        nested_effects.run_in(m, frame, loop.test)
        return _run_body(m, frame, loop.body)

    repeat(m, frame, Repeat((), source=fork.test), one_pass, loop.site)
    frame.path = path
    return True


def run_clause(m: Machine, frame: Frame, clause: ir.Clause, body: Callable[[], bool]) -> bool:
    """One `for` of a comprehension."""

    def filtered(tests: tuple[ir.Expr, ...]) -> bool:
        if not tests:
            return body()
        nested_effects.run_in(m, frame, tests[0])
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
    roles.note_turns(m, items)
    return m.within(_share(m, frame, clause), lambda: _iterate(m, frame, items, one_pass, clause.site))


def _share(m: Machine, frame: Frame, loop: ir.Node) -> int:
    """The steps that a loop may spend. One that holds a point of the criterion may spend them all."""
    if frame.is_on_the_way(loop):
        return limits.STEPS_PER_ROOT
    return min(limits.STEPS_PER_LOOP, (m.step_limit - m.steps) // 4)


def _run_body(m: Machine, frame: Frame, body: Block) -> bool:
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
            repeat(m, frame, Repeat((), source=rest), partial(one_pass, rest), site)
            break
        if isinstance(item, Repeat):
            repeat(m, frame, item, partial(_iterate, m, frame, item.items, one_pass, site), site)
        elif isinstance(item, Branch):
            arms = [partial(_iterate, m, frame, arm, one_pass, site) for arm in item.arms]
            taken = m.taken.get(item.fork)
            if not (statements.run_arms(m, frame, item.fork, arms) if taken is None else arms[taken]()):
                return False
        elif isinstance(item, Value) and not one_pass(item):
            return False
    return True


def repeat(m: Machine, frame: Frame, loop: Repeat, one_pass: Callable[[], bool], site: Site) -> None:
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
    join = merging.Join(fork, replace(loop, cause=loop.cause or history.window_at(m, site, frame)))
    frame.variables = merging.merge_tables(m, [before.variables, frame.variables], join)
    m.store = merging.merge_stores(m, [before.store, m.store], start, join)
    frame.path = before.path
