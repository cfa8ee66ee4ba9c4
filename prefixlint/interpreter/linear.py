"""The arithmetic of a slice's bounds and of the tests around it, as sums of terms."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from prefixlint.interpreter import expressions, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Lazy
from prefixlint.source import ir
from prefixlint.source.syntax import dotted

_ALIAS_DEPTH = 3
"""Variables that are followed back to the arithmetic that made a number."""

LENGTH, ONE = "len()", ""
Linear = dict[str, float]
"""A sum of terms: the length of a list, named numbers, and a constant."""


def linear(m: Machine, expr: ir.Expr, frame: Frame, depth: int = 0) -> Linear | None:
    match expr:
        case ir.Constant(value=int(number) | float(number)):
            return {ONE: number}
        case ir.Call(function=ir.Name(id="len")):
            return {LENGTH: 1}
        case ir.Call(function=ir.Name(id="max" | "min" | "int"), arguments=arguments):
            varying = [argument for argument in arguments if not isinstance(argument, ir.Constant)]
            return linear(m, varying[0], frame, depth) if varying else None
        case ir.Unary(operator="-"):
            return scaled(linear(m, expr.operand, frame, depth), -1)
        case ir.Operation(operator="+" | "-" | "*" | "/" | "//"):
            return combined(expr.operator, [linear(m, operand, frame, depth) for operand in expr.operands])
        case ir.Name() | ir.Attribute() | ir.Subscript() | ir.Call():
            value = expressions.delay(m, frame, expr)
            known = m.probe(partial(text.constant, m, value))
            if known is not None and isinstance(known.value, int):
                return {ONE: known.value}
            bound = value.expr if isinstance(expr, ir.Name) and isinstance(value, Lazy) else None
            if depth < _ALIAS_DEPTH and isinstance(bound, ir.Operation | ir.Unary | ir.Call):
                return linear(m, bound, frame, depth + 1) or {dotted(expr): 1}
            return {dotted(expr): 1}
    return None


def scaled(terms: Linear | None, factor: float) -> Linear | None:
    return terms and {name: weight * factor for name, weight in terms.items()}


def combined(operator: str, operands: Sequence[Linear | None]) -> Linear | None:
    total = operands[0]
    for terms in operands[1:]:
        if total is None or terms is None:
            return None
        if operator in "+-":
            sign = 1 if operator == "+" else -1
            total = {name: total.get(name, 0) + sign * terms.get(name, 0) for name in total | terms}
        elif set(terms) == {ONE} and terms[ONE] and (operator == "*" or LENGTH not in total):
            total = scaled(total, terms[ONE] if operator == "*" else 1 / terms[ONE])
        else:
            total = scaled(terms, total[ONE]) if operator == "*" and set(total) == {ONE} else None
    return total


def count_from_end(m: Machine, bound: ir.Expr | None, frame: Frame) -> Linear | None:
    """N, where a bound is `-N` or `len(x) - N`."""
    terms = bound and linear(m, bound, frame)
    if not terms or terms.get(LENGTH, 0) not in (0, 1):
        return None
    count = {name: -weight for name, weight in terms.items() if name != LENGTH and weight}
    named = [weight for name, weight in count.items() if name != ONE]
    return count if (all(weight > 0 for weight in named) if named else count.get(ONE, 0) > 0) else None


def is_fewer_than(count: Linear, number: int) -> bool:
    return set(count) == {ONE} and count[ONE] < number
