"""Values that are wholly known, as Python's own, so that Python can compare, order and add them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from prefixlint.interpreter import limits, sequences, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Const, List, Tuple, Value, plain
from prefixlint.model.site import Site

LARGEST_NUMBER = 2**63
"""A larger result is not worked out, so that repeated squaring cannot fill the memory."""


def known(m: Machine, values: Sequence[Value], frame: Frame) -> list[Any] | None:
    """The values as Python objects, or None unless each is cheaply seen to be made of constants."""
    return m.probe(lambda: _known(m, values, frame, 0))


def _known(m: Machine, values: Sequence[Value], frame: Frame, depth: int) -> list[Any] | None:
    found: list[Any] = []
    for value in values:
        if depth > 1:
            m.count_expression()
        value = m.force(value)
        if isinstance(value, List | Tuple):
            is_set, items = (
                isinstance(value, List) and value.kind == "set",
                sequences.contents(m, value, frame),
            )
            members = plain(sequences.without_order(items) if is_set else items)
            inner = (
                None if members is None or depth > limits.DUMP_DEPTH else _known(m, members, frame, depth + 1)
            )
            if inner is None:
                return None
            if is_set:
                if any(isinstance(member, list | tuple) for member in inner):
                    return None
                found.append(frozenset(inner))
            else:
                found.append(tuple(inner) if isinstance(value, Tuple) else inner)
        elif (constant := text.constant(m, value)) is not None:
            found.append(constant.value)
        else:
            return None
    return found


def result_of(function: Callable[..., object], operands: Sequence[Any], site: Site) -> Const | None:
    """The result of a Python function as a constant, or None if it fails or gives anything else."""
    try:
        result = function(*operands)
    except (ArithmeticError, TypeError, ValueError):
        return None
    if isinstance(result, str) or (isinstance(result, int | float) and abs(result) <= LARGEST_NUMBER):
        return Const(result, site)
    return None
