"""Binding and changing the targets of statements."""

from __future__ import annotations

from prefixlint.interpreter import dicts, expressions, history, merging, objects, operators, sequences
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    NONE,
    Const,
    Dict,
    Fork,
    List,
    Spread,
    Unknown,
    Value,
    as_index,
)
from prefixlint.source import ir


def assign(m: Machine, frame: Frame, target: ir.Expr, value: Value) -> None:
    match target:
        case ir.Name():
            _bind(m, frame, target, value)
        case ir.Display():
            _unpack(m, frame, target, value)
        case ir.Attribute():
            owner = expressions.evaluate(m, frame, target.value)
            m.each(owner, lambda one: objects.assign_attribute(m, one, target, value, frame))
        case ir.Subscript():
            owner = expressions.evaluate(m, frame, target.value)
            m.each(owner, lambda one: _set_item(m, frame, one, target, value))


def _bind(m: Machine, frame: Frame, target: ir.Name, value: Value) -> None:
    name, owner = target.id, frame
    if frame.outer_names.get(name):
        while owner.parent is not None and (owner is frame or name not in owner.variables):
            owner = owner.parent
        if frame.path:
            # Forks restore only the variables of their own function.
            fork = Fork("variant", target.site, Unknown("set by a nested function", target.site))
            value = merging.merge_values(m, [value, owner.variables.get(name, MISSING)], merging.Join(fork))
    owner.bind(name, value)


def _unpack(m: Machine, frame: Frame, target: ir.Display, value: Value) -> None:
    snapshot, after_star = frame.snapshot(), False
    for position, item in enumerate(target.items):
        index = position - len(target.items) if after_star else position
        if isinstance(item, ir.Starred):
            after_star, stop = True, position + 1 - len(target.items) or None
            rest = m.later(sequences.cut, m, value, position, stop, target.site, snapshot)
            assign(m, frame, item.value, rest)
        else:
            part = m.later(operators.item, m, value, Const(index), item.site, snapshot)
            assign(m, frame, item, part)


def _set_item(m: Machine, frame: Frame, owner: Value, target: ir.Subscript, value: Value) -> Value:
    if isinstance(target.index, ir.Slice):
        if (cell := sequences.as_list(m, owner)) is not None:
            sequences.set_slice(m, cell, target, value, frame)
        return NONE
    key = m.force(expressions.delay(m, frame, target.index))
    if isinstance(owner, List) or (isinstance(owner, Unknown) and as_index(key) is not None):
        if (cell := sequences.as_list(m, owner)) is not None:
            sequences.set_item(m, cell, key, value, frame)
    elif (table := dicts.as_dict(m, owner)) is not None:
        dicts.set_item(m, table, key, value)
    return NONE


def augment(m: Machine, frame: Frame, statement: ir.Augment) -> Value:
    target = statement.target
    old, operand = expressions.delay(m, frame, target), expressions.delay(m, frame, statement.value)
    if isinstance(statement.value, ir.Display | ir.DictDisplay | ir.Comprehension):
        # A list or dict is changed in place, which its other names see.
        cell = m.probe(m.force, old)
        old = cell if isinstance(cell, List | Dict) else old
    if isinstance(old, List) and statement.operator in ("+", "|"):
        sequences.append(m, old, Spread(operand))
        return old
    if isinstance(old, Dict) and statement.operator == "|":
        dicts.update(m, old, operand, frame)
        return old
    operation = ir.Operation(statement.site, statement.operator, (target, statement.value))
    value = m.later(operators.operate, m, operation, (old, operand), frame.snapshot(), expr=operation)
    assign(m, frame, target, value)
    return value


def delete(m: Machine, frame: Frame, target: ir.Expr) -> None:
    if not isinstance(target, ir.Subscript):
        return
    index = target.index

    def delete_from(owner: Value) -> Value:
        if isinstance(index, ir.Slice):
            if (cell := sequences.as_list(m, owner)) is not None:
                sequences.set_slice(m, cell, target, m.new_list((), target.site), frame)
        elif isinstance(owner, Dict):
            dicts.pop(m, owner, expressions.delay(m, frame, index), NONE, target.site)
        elif isinstance(owner, Unknown) and not history.window_at(m, target.site, frame):
            pass
        elif (cell := sequences.as_list(m, owner)) is not None:
            sequences.pop(m, cell, expressions.delay(m, frame, index), target.site, frame)
        return NONE

    m.each(expressions.evaluate(m, frame, target.value), delete_from)
