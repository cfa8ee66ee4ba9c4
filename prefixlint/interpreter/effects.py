"""Calls that are followed for what they change, and not for their result."""

from __future__ import annotations

from prefixlint.interpreter import functions, relevance
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.provenance import WHOLE_PARTS
from prefixlint.interpreter.routines import Routine
from prefixlint.interpreter.values import Arguments, Function, Instance
from prefixlint.source import ir

_OWN_CALL_DEPTH = 2
"""Levels of calls on `self` that are searched for the fields that a method changes."""


def changed_by(m: Machine, function: Function, arguments: Arguments, call: ir.Call) -> frozenset[str]:
    """The parameters, fields and outer names that a call may change and that its caller goes on to read."""
    routine, caller = function.routine, arguments.frame.slice
    if caller is None or not (routine.may_change_objects or functions.is_constructor(routine)):
        return frozenset(() if caller else (relevance.EVERY_FIELD,))
    seeds = _changed_fields(m, function, call, caller, arguments.frame)

    def matters(expr: ir.Expr) -> bool:
        is_place = isinstance(expr, ir.Name | ir.Attribute | ir.Subscript)
        return is_place and caller.is_changeable(relevance.root_key(expr))

    positions = [index for index, expr in enumerate(call.arguments) if matters(expr)]
    names = {name for name, expr in call.keywords if name and matters(expr)}
    if positions and routine.node:
        first = 0 if function.receiver is None else 1
        parameters = [parameter.name for parameter in routine.node.parameters[first:]]
        names |= {parameters[index] for index in positions if index < len(parameters)}
    seeds |= {name for name in names if _changes_or_relays(routine, name)}
    return frozenset(seeds | caller.live if routine.inline else seeds)


def _changes_or_relays(routine: Routine, name: str) -> bool:
    if name in routine.changed or any(name in given for _, given in routine.effect_calls):
        return True
    if f"{name} += [" in routine.code:
        return True
    # A loop variable or an alias may be what is changed.
    return bool(routine.changed) and any(f"{lead}{name}" in routine.code for lead in (" in ", "(", "= "))


def _changed_fields(
    m: Machine, function: Function, call: ir.Call, caller: relevance.Slice, frame: Frame
) -> set[str]:
    receiver = function.receiver
    if not isinstance(receiver, Instance) or not isinstance(call.function, ir.Attribute):
        return set()
    key = relevance.root_key(call.function.value)
    if key != relevance.EVERY_FIELD:
        return {relevance.EVERY_FIELD} if caller.is_changeable(key) else set()
    if functions.is_constructor(function.routine):
        return {name for name in caller.live if name.startswith("self")}
    if receiver.arguments is None and frame.level and not any(map(functions.is_constructor, frame.stack)):
        return set()
    changed = _fields_changed_in(function.routine, receiver.cls, _OWN_CALL_DEPTH)
    # The fields of an object that was not seen being made already hold what any method may leave in them.
    is_whole = receiver.arguments is not None
    wanted = (
        name
        for name in changed
        if is_whole
        or name in caller.live
        or any(sort in WHOLE_PARTS for sort in m.world.index.field_sorts(name[5:]))
    )
    return {name for name in wanted if caller.is_live(name)}


def _fields_changed_in(routine: Routine, cls: ClassInfo, depth: int) -> frozenset[str]:
    changed = {name for name in routine.changed if name.startswith("self.")}
    for name in routine.own_calls if depth else ():
        for info in cls.lineage:
            if isinstance(member := info.own(name), Routine):
                changed |= _fields_changed_in(member, cls, depth - 1)
    return frozenset(changed)
