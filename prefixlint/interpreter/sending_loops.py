"""Loops that send a request on each pass, and the variables that any loop changes from pass to pass."""

from __future__ import annotations

from collections.abc import Callable

from prefixlint.interpreter import (
    def_use,
    limits,
    loops,
    sequences,
    statements,
)
from prefixlint.interpreter.criterion import COUNTERS
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import new_hole
from prefixlint.interpreter.values import (
    Concat,
    Const,
    Lazy,
    ReasonCode,
    Repeat,
    Unknown,
    Value,
    Volatile,
    leaves,
)
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.syntax import dotted


def run(m: Machine, frame: Frame, loop: ir.For | ir.While, one_pass: Callable[[], bool]) -> bool:
    """Run a sending loop's body twice: to learn what a pass adds, then as a later pass that sends that."""
    criterion = frame.criterion
    assert criterion is not None
    kept, frame.kept = frame.kept, frame.least_kept
    forget_counters(frame, loop, sending=True)
    # To a loop further in, what this one has added is a history that is handed to it.
    turns = Repeat((), source=Unknown("earlier turns", loop.site, "loop"), grows_here=not frame.least_kept)
    was_dry_run, criterion.is_dry_run, returns = criterion.is_dry_run, True, len(frame.returns)
    loops.repeat(m, frame, turns, one_pass, loop.site)
    criterion.is_dry_run = was_dry_run
    if not was_dry_run:
        del frame.returns[returns:]
        after, outer, frame.jumps = statements.here(m, frame), frame.jumps, {"break": []}
        one_pass()
        frame.jumps = outer
        m.store = {**m.store, **after.store}
        frame.variables, frame.path = after.variables, after.path
    frame.kept = kept
    return True


def member(m: Machine, frame: Frame, loop: ir.For, iterable: Value) -> Value:
    """The loop variable of a loop that sends: a counter, one of a few known members, or an unknown."""
    if isinstance(loop.iterable, ir.Call) and dotted(loop.iterable) in COUNTERS:
        return _counter(frame, loop.target.site)
    members = list(leaves(sequences.members(m, iterable, frame, loop.iterable.site)))
    if 0 < len(members) <= limits.CHOICE_ARMS and not all(isinstance(one, Unknown) for one in members):
        return m.one_of(members, loop.site, Unknown(ReasonCode.LOOP_ITEM, loop.target.site, "loop"))
    return Unknown(ReasonCode.LOOP_ITEM, loop.target.site, "loop", dotted(loop.target))


def _counter(frame: Frame, site: Site) -> Value:
    return Volatile(
        new_hole("request-id-in-prefix", "the step counter", "request", site, Frame(frame.module))
    )


def forget_counters(frame: Frame, loop: ir.For | ir.While, *, sending: bool) -> None:
    """Make unknown each number or flag that a loop changes, since one pass stands for all."""
    for name in def_use.written(loop):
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
