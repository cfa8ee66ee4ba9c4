"""Calls that are followed for what they change, and not for their result."""

from __future__ import annotations

from prefixlint.index import imports
from prefixlint.interpreter import def_use, functions, slicing
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.provenance import WHOLE_PARTS
from prefixlint.interpreter.routines import Routine
from prefixlint.interpreter.values import Arguments, Function, Instance
from prefixlint.source import ir
from prefixlint.source.answers import about_effects
from prefixlint.source.module import Definition
from prefixlint.source.syntax import dotted

_RELAY_DEPTH = 2
"""Levels of helpers that are searched for a change to what a function passes on."""

_OWN_CALL_DEPTH = 2
"""Levels of calls on `self` that are searched for the fields that a method changes."""


def changed_by(m: Machine, function: Function, arguments: Arguments, call: ir.Call) -> frozenset[str]:
    """The parameters, fields and outer names that a call may change and that its caller goes on to read."""
    routine, caller = function.routine, arguments.frame.slice
    if caller is None:
        return frozenset((def_use.EVERY_FIELD,))
    changed = changed_parameters(m, function)
    if not (changed or routine.may_change_objects or functions.is_constructor(routine)):
        return frozenset()
    seeds = _changed_fields(m, function, call, caller, arguments.frame)

    def matters(expr: ir.Expr) -> bool:
        is_place = isinstance(expr, ir.Name | ir.Attribute | ir.Subscript)
        return is_place and caller.is_changeable(def_use.root_key(expr))

    positions = [index for index, expr in enumerate(call.arguments) if matters(expr)]
    names = {name for name, expr in call.keywords if name and matters(expr)}
    if positions and routine.node:
        first = 0 if function.receiver is None else 1
        parameters = [parameter.name for parameter in routine.node.parameters[first:]]
        names |= {parameters[index] for index in positions if index < len(parameters)}
    seeds |= {name for name in names if name in changed or _may_change(routine, name)}
    return frozenset(seeds | caller.live if routine.inline else seeds)


def changed_parameters(m: Machine, function: Function) -> frozenset[str]:
    """The parameters whose objects a function changes, itself or through helpers. Nothing is parsed."""
    return _changed_parameters(m, function.routine, function.owner, _RELAY_DEPTH)


def changes_arguments(m: Machine, frame: Frame, call: ir.Call) -> bool:
    """Whether a call in a running function names a helper that changes one of its arguments."""
    caller = frame.function
    helper = caller and _helper(m, caller.routine, caller.owner, dotted(call.function))
    return bool(caller and helper and _changed_parameters(m, helper, caller.owner, _RELAY_DEPTH) - {"self"})


def _changed_parameters(m: Machine, routine: Routine, owner: ClassInfo | None, depth: int) -> frozenset[str]:
    known = m.world.changed_parameters
    if (key := (routine, owner, depth)) not in known:
        known[key] = _find_changed_parameters(m, routine, owner, depth)
    return known[key]


def _find_changed_parameters(
    m: Machine, routine: Routine, owner: ClassInfo | None, depth: int
) -> frozenset[str]:
    found = set(routine.changed_parameters)
    for callee, arguments in routine.relays if depth else ():
        if (helper := _helper(m, routine, owner, callee)) is None:
            continue
        is_method = callee.startswith("self.")
        changed = _changed_parameters(m, helper, owner if is_method else None, depth - 1)
        order = [name for name in helper.parameters if name not in ("self", "cls")] if changed else []
        for position, name in enumerate(order):
            if name in changed:
                found.update(arguments[key] for key in (position, name) if key in arguments)
    return frozenset(found)


def _helper(m: Machine, caller: Routine, owner: ClassInfo | None, name: str) -> Routine | None:
    """The function of the project that `name` or `self.name` means in another.

    Only its `parameters`, `changed_parameters` and `relays` may be read: the cache ignores other edits to it.
    """
    if name.startswith("self."):
        found = owner.lookup(name[5:]) if owner else None
        return found[1] if found and isinstance(found[1], Routine) else None
    with m.project.journal.page() as (asked, skipped):
        target = imports.resolve(m.project, caller.definition.module, name) if caller.definition else None
    m.project.journal.copy_in(set(map(about_effects, asked)), skipped)
    return m.world.routine(target) if isinstance(target, Definition) and target.kind == "function" else None


def _may_change(routine: Routine, name: str) -> bool:
    if name in routine.changed or any(name in given for _, given in routine.effect_calls):
        return True
    # A loop variable or an alias may be what is changed.
    return bool(routine.changed) and any(f"{lead}{name}" in routine.code for lead in (" in ", "(", "= "))


def _changed_fields(
    m: Machine, function: Function, call: ir.Call, caller: slicing.Slice, frame: Frame
) -> set[str]:
    receiver = function.receiver
    if not isinstance(receiver, Instance) or not isinstance(call.function, ir.Attribute):
        return set()
    key = def_use.root_key(call.function.value)
    if key != def_use.EVERY_FIELD:
        return {def_use.EVERY_FIELD} if caller.is_changeable(key) else set()
    if functions.is_constructor(function.routine):
        return {name for name in caller.live if name.startswith("self")}
    if (
        receiver.arguments is None
        and frame.chain.level
        and not any(map(functions.is_constructor, frame.chain.stack))
    ):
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
