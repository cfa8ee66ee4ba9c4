"""Deciding tests, where that is cheap."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from prefixlint.interpreter import expressions, folding, lazy_init, roles, sequences, text
from prefixlint.interpreter.arithmetic import ORDER
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.predicates import present_when
from prefixlint.interpreter.values import (
    MISSING,
    Branch,
    Cell,
    Choice,
    Concat,
    Const,
    Dict,
    Fork,
    Instance,
    Items,
    Lazy,
    List,
    Placed,
    Tuple,
    Unknown,
    Value,
    Volatile,
    computed,
    plain,
)
from prefixlint.source import ir
from prefixlint.source.syntax import dotted

T = TypeVar("T")

_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "is": lambda left, right: type(left) is type(right) and left == right,
    **ORDER,
}
_NEGATED = {"!=": "==", "is not": "is", "not in": "in"}


def decide(m: Machine, frame: Frame, test: ir.Expr) -> bool | None:
    """The truth of a test if it is the same on every run and cheap to find, and otherwise None."""
    if type(test) is ir.Operation and test.operator in ("and", "or"):
        settles, result = test.operator == "or", True
        for operand in test.operands:
            decided = decide(m, frame, operand)
            if decided is settles:
                return settles
            result = result and decided is not None
        return not settles if result else None
    if type(test) is ir.Unary and test.operator == "not":
        decided = decide(m, frame, test.operand)
        return None if decided is None else not decided
    match test:
        case ir.Call(function=ir.Name(id="isinstance"), arguments=(ir.Name(id=name), kind)):
            if roles.is_turn(frame.variables.get(name)) and roles.is_system_class(dotted(kind)):
                return False
    return m.probe(truth, m, expressions.delay(m, frame, test))


def fork_on(m: Machine, frame: Frame, test: ir.Expr) -> Fork:
    """The fork on a test that cannot be decided. Tests of one unchanged variable share a fork."""
    flag = _flag(frame, test)
    if flag is not None and flag in m.flags:
        fork = m.flags[flag]
        fork.present |= present_when(test)
        return fork
    if (filling := _filling(m, frame, test)) is not None:
        return filling
    outside = replace(frame, criterion=None) if frame.criterion else frame
    value = _as_tested(m, expressions.delay(m, outside, test))
    fork = Fork("condition", test.site, value, node=test, present=present_when(test))
    if flag is not None:
        m.flags[flag] = fork
    return fork


def either(m: Machine, frame: Frame, test: ir.Expr, then: T, otherwise: T) -> tuple[Fork, tuple[T, T]]:
    """The fork on a test, and the two arms in its order. `not flag` shares the fork of `flag`."""
    if type(test) is ir.Unary and test.operator == "not" and _flag(frame, test.operand):
        return fork_on(m, frame, test.operand), (otherwise, then)
    return fork_on(m, frame, test), (then, otherwise)


def _filling(m: Machine, frame: Frame, test: ir.Expr) -> Fork | None:
    """For a test of a list, the fork that decides whether it has members."""
    value = frame.variables.get(test.id) if type(test) is ir.Name else None
    match m.items(value) if type(value) is List else ():
        case (Branch(arms=(filled, ())) as only,) if _has_members(m, filled):
            return only.fork
    return None


def _flag(frame: Frame, test: ir.Expr) -> Value | None:
    """The value of a test that is a bare variable, unless it is a list or dict, whose truth can change."""
    if type(test) is not ir.Name or type(value := frame.variables.get(test.id)) not in (
        Lazy,
        Unknown,
        Choice,
    ):
        return None
    if isinstance(known := value.result if isinstance(value, Lazy) else value, Cell):
        return None
    is_changed = getattr(known, "shadow", None) or (
        frame.function and test.id in frame.function.routine.changed
    )
    return None if is_changed else value


def truth(m: Machine, value: Value) -> bool | None:
    answers = set()
    for option in m.options(value):
        if type(option) is Unknown or option in m.asked:  # Text can be built from its own earlier value.
            return None
        m.asked.add(option)
        try:
            answers.add(_truth(m, option))
        finally:
            m.asked.discard(option)
        if len(answers) > 1 or None in answers:
            return None
    return answers.pop() if answers else None


def _truth(m: Machine, value: Value) -> bool | None:
    match value:
        case Const():
            return bool(value.value)
        case Placed():
            return truth(m, value.value) or None
        case Concat():
            if any(isinstance(part, Const) and part.value for part in value.parts):
                return True
            m.steps += 1
            if m.exhausted:
                return None
            if any(isinstance(part, Placed) and _truth(m, part) for part in value.parts):
                return True
            known = text.literal(m, value)
            return None if known is None else bool(known)
        case List() | Tuple():
            return _has_members(m, value.items if isinstance(value, Tuple) else m.items(value))
        case Dict():
            entries = m.entries(value)
            if any(is_certain(entry) for entry in entries.known.values()):
                return True
            return None if entries.known or entries.pairs or entries.bases else False
        case Volatile(form="opaque"):
            return None
        case Instance() if value.cls.lookup("__bool__") or value.cls.lookup("__len__"):
            return None
    return True


def _has_members(m: Machine, items: Items) -> bool | None:
    if any(isinstance(item, Value) for item in items):
        return True
    answers: set[bool | None] = set()
    for item in items:
        arms = item.arms if isinstance(item, Branch) else ()
        if isinstance(item, Branch) and item.fork in m.taken:
            arms = (arms[m.taken[item.fork]],)
        own = {_has_members(m, arm) for arm in arms}
        answers.add(own.pop() if len(own) == 1 else None)
    return True in answers or (None if None in answers else False)


def _as_tested(m: Machine, value: Value) -> Value:
    """A snapshot of a tested value, which is judged later, when a list or dict may have changed."""
    lazy = m.frozen(value)
    lazy.expr = value.expr if isinstance(value, Lazy) else None
    return lazy


def is_certain(entry: Value) -> bool:
    """Whether a dict holds this entry on every path."""
    pending, seen = [entry], set()
    while pending:
        entry = pending.pop()
        if entry is MISSING:
            return False
        if entry not in seen and isinstance(entry, Choice):
            pending += entry.arms
        elif isinstance(entry, Lazy) and entry.expr is None:
            pending.append(entry.result or MISSING)
        seen.add(entry)
    return True


def short_circuit(m: Machine, expr: ir.Operation, operands: Sequence[Value]) -> Value:
    if len(operands) == 1:
        return operands[0]
    rest = m.later(short_circuit, m, expr, operands[1:])
    is_or = expr.operator == "or"

    def pick(first: Value) -> Value:
        decided = truth(m, first)
        if decided is not None:
            return first if decided is is_or else rest
        fork = Fork("condition", expr.site, _as_tested(m, first) if isinstance(first, Cell) else first)
        if is_or and isinstance(first, Unknown) and first.origin != "setting" and "." in first.name:
            return Choice(fork, (first, m.later(m.each, rest, partial(lazy_init.as_a_fallback, m, first))))
        return Choice(fork, (first, rest) if is_or else (rest, first))

    return m.each(operands[0], pick)


def compare(m: Machine, frame: Frame, expr: ir.Compare) -> Value:
    left, right = expressions.delay(m, frame, expr.left), expressions.delay(m, frame, expr.right)
    positive = _NEGATED.get(expr.operator, expr.operator)

    def pair(first: Value, second: Value) -> Value:
        answer = (
            _contains(m, second, first, frame)
            if positive == "in"
            else _relates(m, positive, first, second, frame)
        )
        if answer is None:
            return computed(expr.site, first, second, name=expr.operator)
        return Const(answer is (positive == expr.operator), expr.site)

    return m.each(left, lambda first: m.each(right, lambda second: pair(first, second)))


def _relates(m: Machine, relation: str, left: Value, right: Value, frame: Frame) -> bool | None:
    if relation in ("==", "is") and roles.is_role_of_turn(left) and roles.names_the_system(m, right):
        return False
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return None
    if any(isinstance(side, Const) and side.value is None for side in (left, right)):
        return isinstance(left, Const) and isinstance(right, Const) and left.value is right.value
    if relation == "is" and isinstance(left, Cell):
        return None
    sides = folding.known(m, (left, right), frame)
    answer = None if sides is None else folding.result_of(_RELATIONS[relation], sides, m.site)
    return None if answer is None else bool(answer.value)


def _contains(m: Machine, container: Value, member: Value, frame: Frame) -> bool | None:
    if roles.is_role_of_turn(member) and isinstance(container, List | Tuple):
        listed = plain(sequences.without_order(sequences.contents(m, container, frame)))
        return False if listed and all(roles.names_the_system(m, one) for one in listed) else None
    key = text.constant(m, member)
    if key is None:
        return None
    if isinstance(container, Dict):
        entries = m.entries(container)
        if key.value in entries.known:
            return is_certain(m.force(entries.known[key.value])) or None
        return None if entries.pairs or entries.bases else False
    if isinstance(container, List | Tuple):
        values = plain(sequences.contents(m, container, frame))
        constants = [text.constant(m, value) for value in values or ()]
        if any(constant and constant.value == key.value for constant in constants):
            return True
        return False if values is not None and all(constants) else None
    whole = text.literal(m, container)
    return key.value in whole if whole is not None and isinstance(key.value, str) else None
