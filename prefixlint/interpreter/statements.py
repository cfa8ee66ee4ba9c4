"""Running statements. Each returns whether the path goes on after it."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from functools import cache, partial
from typing import Any

from prefixlint.interpreter import (
    assignment,
    calls,
    conditions,
    declared,
    def_use,
    effects,
    exceptions,
    expressions,
    loops,
    merging,
    names,
    narrowing,
    nested_effects,
    run_once,
    slicing,
)
from prefixlint.interpreter.frame import Exit, Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.predicates import Block
from prefixlint.interpreter.values import MISSING, NONE, Class, Dict, Fork, List, Unknown, Value, computed
from prefixlint.model.lifetime import EACH_RUN
from prefixlint.source import ir
from prefixlint.source.syntax import statements


def run_for(m: Machine, frame: Frame, body: Block, seeds: Set[str]) -> bool:
    """Run a block for the sake of these names, and of the frame's criterion."""
    select(m, frame, body, seeds, m.world.material(frame), wants_result=False)
    return run_block(m, frame, body)


def select(
    m: Machine, frame: Frame, body: Block, seeds: Set[str], material: frozenset[str], *, wants_result: bool
) -> None:
    """Choose the statements that the frame will run."""
    enclosing = frame.criterion.enclosing if frame.criterion else frozenset()
    changes = partial(effects.changes_arguments, m, frame)
    frame.slice = slicing.slice_of(body, seeds, enclosing, wants_result, material, changes)


def run_block(m: Machine, frame: Frame, body: Block) -> bool:
    part = frame.slice
    for statement in body:
        if part is not None and statement not in part.runs:
            if not part.tested.isdisjoint(_touched(statement)):
                _pass_over(frame, part.tested, statement)
            continue
        m.steps += 1
        own = def_use.summary(statement)
        if own.nested:
            nested_effects.run(m, frame, statement, own.nested)
        for walrus in own.walruses[::-1]:
            frame.bind(walrus.name, expressions.delay(m, frame, walrus.value))
        if not _RUNNERS[type(statement)](m, frame, statement):
            return False
    return True


def _pass_over(frame: Frame, tested: Set[str], statement: ir.Stmt) -> None:
    """Skip a statement, and make unknown each tested variable that it would have changed."""
    variables = frame.variables
    binds = isinstance(statement, ir.Assign | ir.If | ir.For | ir.With | ir.Try)
    stale = [key for key in def_use.written(statement) & tested if binds or key in variables]
    stale += [key for key in _handed_over(statement) & tested if isinstance(variables.get(key), List | Dict)]
    for key in stale:
        frame.bind(key, Unknown("changed by code that was not followed", statement.site, name=key))


@cache
def _touched(statement: ir.Stmt) -> frozenset[str]:
    written, handed = def_use.written(statement), _handed_over(statement)
    return written | handed if handed else written


def _handed_over(statement: ir.Stmt) -> frozenset[str]:
    """The keys that a statement, with its blocks, passes to calls whose result is dropped."""
    calls = (inner for inner in statements((statement,)) if isinstance(inner, ir.Evaluate))
    return frozenset(key for inner in calls for key in def_use.summary(inner).passes)


def run_arms(m: Machine, frame: Frame, fork: Fork, arms: Sequence[Callable[[], bool]]) -> bool:
    """Run each arm from the present state, and join the states of those that go on."""
    if (passed := m.taken.get(fork, dict(frame.path).get(fork))) is not None:
        return arms[passed]()
    start, variables, store, path, taken = m.steps, frame.variables, m.store, frame.path, m.taken
    ends: list[Exit | None] = []
    for index, arm in enumerate(arms):
        frame.variables, m.store = variables, store
        frame.path, m.taken = (*path, (fork, index)), {**taken, fork: index}
        ends.append(here(m, frame) if arm() else None)
    m.taken = taken
    alive = [end for end in ends if end]
    if len(alive) == 1:
        resume(m, frame, alive[0])
    elif alive:
        for name, index in sorted(fork.present) if len(alive) == 2 else ():
            # After `if x is None: x = ...`, it is None on neither arm.
            kept, other = alive[index].variables, alive[1 - index].variables
            if name in variables and kept.get(name) is variables[name] is not other.get(name):
                alive[index].variables = kept | {name: narrowing.without_none(m, kept[name])}
        resume(m, frame, _join(m, merging.Join(fork), [end or alive[0] for end in ends], start, path))
    return bool(alive)


def here(m: Machine, frame: Frame, value: Value = NONE) -> Exit:
    return Exit(frame.variables, m.store, frame.path, value)


def resume(m: Machine, frame: Frame, state: Exit) -> None:
    frame.variables, m.store, frame.path = state.variables, state.store, state.path


def _join(
    m: Machine, join: merging.Join, states: Sequence[Exit], start: int, path: tuple[tuple[Fork, int], ...]
) -> Exit:
    return Exit(
        merging.merge_tables(m, [state.variables for state in states], join),
        merging.merge_stores(m, [state.store for state in states], start, join),
        path,
        merging.merge_values(m, [state.value for state in states], join),
    )


def join_exits(m: Machine, exits: Sequence[Exit]) -> Exit:
    """One state for paths that left a block at different points."""
    joined = exits[-1]
    for earlier in reversed(exits[:-1]):
        shared = 0
        while (
            shared < min(len(earlier.path), len(joined.path)) and earlier.path[shared] == joined.path[shared]
        ):
            shared += 1
        own, states = earlier.path[shared:], [earlier, joined]
        if len(own) == 1 and own[0][0].kind == "condition" and joined.path[shared:][:1] == (_other(own[0]),):
            fork = own[0][0]
            states = states[::-1] if own[0][1] else states
        else:
            site = own[-1][0].site if own else m.site
            fork = Fork("condition", site, computed(site, *(step.test or MISSING for step, _ in own)))
        joined = _join(m, merging.Join(fork), states, 0, earlier.path[:shared])
    return joined


def _other(step: tuple[Fork, int]) -> tuple[Fork, int]:
    return step[0], 1 - step[1]


def _if(m: Machine, frame: Frame, statement: ir.If, first: int = 0) -> bool:
    for index in range(first, len(statement.arms)):
        test, body = statement.arms[index]
        nested_effects.run_in(m, frame, test)
        decided = conditions.decide(m, frame, test)
        if decided:
            return _run_arm(m, frame, test, body, holds=True)
        if decided is None:
            break
    else:
        return _run_arm(m, frame, statement.arms[-1][0], statement.otherwise, holds=False)
    arms = (lambda: _run_arm(m, frame, test, body, holds=True), lambda: _if(m, frame, statement, index + 1))
    return run_arms(m, frame, *conditions.either(m, frame, test, *arms))


def _run_arm(m: Machine, frame: Frame, test: ir.Expr, body: Block, *, holds: bool) -> bool:
    kept = frame.kept
    if body and kept in EACH_RUN:
        frame.kept = run_once.by_test(m, frame, test, body, holds=holds) or kept
    goes_on = run_block(m, frame, body)
    frame.kept = kept
    return goes_on


def _evaluate(m: Machine, frame: Frame, statement: ir.Evaluate) -> bool:
    if isinstance(statement.value, ir.Call):
        calls.run_for_effect(m, frame, statement.value)
    elif isinstance(statement.value, ir.Yield):
        expressions.evaluate(m, frame, statement.value)
    else:
        expressions.delay(m, frame, statement.value)
    return True


def value_with_effects(m: Machine, frame: Frame, statement: ir.Stmt, expr: ir.Expr) -> Value:
    """The value of a statement's expression, put off unless it changes something that matters."""
    if type(expr) is ir.Call:
        if expr in def_use.summary(statement).effects:
            return calls.run_for_both(m, frame, expr)
    elif type(expr) in (ir.Display, ir.DictDisplay, ir.Yield) and not def_use.summary(statement).effects:
        # A list or dict that exists from the start can be seen to be changed by the calls it is passed to.
        is_spread = type(expr) is ir.DictDisplay and not all(key for key, _ in expr.entries)
        return (expressions.delay if is_spread else expressions.evaluate)(m, frame, expr)
    return expressions.delay(m, frame, expr)


def _assign(m: Machine, frame: Frame, statement: ir.Assign) -> bool:
    if statement.value is None:
        return True
    kept = frame.kept
    if kept in EACH_RUN:
        frame.kept = run_once.by_assignment(m, frame, statement) or kept
    value = value_with_effects(m, frame, statement, statement.value)
    frame.kept = kept
    if statement.annotation is not None and not isinstance(statement.value, ir.Display | ir.DictDisplay):
        value = declared.refine(m, value, statement.annotation, frame)
    for target in statement.targets:
        assignment.assign(m, frame, target, value)
    _report(m, frame, statement, value)
    return True


def _augment(m: Machine, frame: Frame, statement: ir.Augment) -> bool:
    _report(m, frame, statement, assignment.augment(m, frame, statement))
    return True


def _report(m: Machine, frame: Frame, statement: ir.Stmt, value: Value) -> None:
    if frame.criterion is not None and statement in frame.criterion.points and not frame.criterion.is_dry_run:
        frame.criterion.saw(m, frame, statement, value)


def _return(m: Machine, frame: Frame, statement: ir.Return) -> bool:
    expr = statement.value
    value: Value = NONE
    wants_result = frame.slice is None or frame.slice.wants_result
    if expr is not None and wants_result and frame.criterion is None:
        # A chain of calls on a builder must share one store, so the result is not put off.
        is_relay = (
            frame.slice is not None
            and isinstance(expr, ir.Call)
            and not frame.slice.seeds.isdisjoint(def_use.summary(statement).handed)
            and calls.changes_a_container(m, frame, expr)
        )
        value = (
            value_with_effects(m, frame, statement, expr)
            if is_relay
            else expressions.evaluate(m, frame, expr)
        )
    elif expr is not None:
        value = value_with_effects(m, frame, statement, expr)
    frame.returns.append(here(m, frame, value))
    return False


def _jump(m: Machine, frame: Frame, statement: ir.Jump) -> bool:
    if statement.kind in frame.jumps:
        frame.jumps[statement.kind].append(here(m, frame))
    return False


def _with(m: Machine, frame: Frame, statement: ir.With) -> bool:
    for manager, target in statement.items:
        value = expressions.delay(m, frame, manager)
        if target is not None:
            assignment.assign(m, frame, target, value)
    return run_block(m, frame, statement.body)


def _import(m: Machine, frame: Frame, statement: ir.Import) -> bool:
    frame.bind(statement.binds, names.import_value(m, frame, statement))
    return True


def _global(m: Machine, frame: Frame, statement: ir.Global) -> bool:
    frame.outer_names = frame.outer_names | dict.fromkeys(statement.names, statement.nonlocal_)
    for name in statement.names if not statement.nonlocal_ else ():
        if name not in frame.variables:
            frame.bind(name, expressions.delay(m, frame, ir.Name(statement.site, name)))
    return True


def _define_function(m: Machine, frame: Frame, statement: ir.Function) -> bool:
    frame.bind(statement.name, expressions.evaluate(m, frame, statement))
    return True


def _define_class(m: Machine, frame: Frame, statement: ir.Class) -> bool:
    if frame.definition is not None:
        frame.bind(statement.name, Class(m.world.class_info(frame.definition, statement)))
    return True


def _delete(m: Machine, frame: Frame, statement: ir.Delete) -> bool:
    assignment.delete(m, frame, statement.target)
    return True


_RUNNERS: dict[type, Callable[[Machine, Frame, Any], bool]] = {
    ir.Evaluate: _evaluate,
    ir.Assign: _assign,
    ir.Augment: _augment,
    ir.Delete: _delete,
    ir.If: _if,
    ir.For: lambda m, frame, statement: loops.run_for_loop(m, frame, statement),
    ir.While: lambda m, frame, statement: loops.run_while_loop(m, frame, statement),
    ir.With: _with,
    ir.Try: lambda m, frame, statement: exceptions.run_try(m, frame, statement),
    ir.Return: _return,
    ir.Jump: _jump,
    ir.Import: _import,
    ir.Global: _global,
    ir.Function: _define_function,
    ir.Class: _define_class,
}
