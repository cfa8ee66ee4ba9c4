"""Operators, indexing and slicing."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from prefixlint.interpreter import (
    calls,
    conditions,
    dicts,
    expressions,
    folding,
    history,
    limits,
    sequences,
    sets,
    text,
)
from prefixlint.interpreter.arithmetic import ARITHMETIC
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Choice,
    Class,
    Concat,
    Const,
    Dict,
    FilePath,
    Form,
    Instance,
    Item,
    List,
    Native,
    Placed,
    Repeat,
    Shape,
    Spread,
    Tuple,
    Unknown,
    Value,
    Volatile,
    as_index,
    computed,
    derived,
    plain,
)
from prefixlint.model.request import Hole
from prefixlint.model.site import Site
from prefixlint.source import ir

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {**ARITHMETIC, "**": operator.pow}
_LARGEST_EXPONENT = 64
_CHARACTERS_PER_STEP = 1000
"""A repeated text is paid for by its length, so that a loop cannot fill the memory with long ones."""


def operate(m: Machine, expr: ir.Operation, operands: Sequence[Value], frame: Frame) -> Value:
    if expr.operator == "+" and (total := _concatenate(m, expr, operands, frame)) is not None:
        return total
    result = operands[0]
    for operand in operands[1:]:
        result = m.each(result, partial(_binary, m, expr, operand=operand, frame=frame))
    return result


def _concatenate(m: Machine, expr: ir.Operation, operands: Sequence[Value], frame: Frame) -> Value | None:
    """A sum of text or of lists. One operand settles which, so the others need not be worked out yet."""
    written = [
        value
        for value, node in zip(operands, expr.operands, strict=True)
        if isinstance(node, ir.Constant | ir.Text | ir.Display)
    ]
    kinds = (option for value in (*written, *operands) for option in m.options(value))
    kind = next(
        (option for option in kinds if not isinstance(option, Unknown | Volatile) and _is_not_none(option)),
        None,
    )
    # Two lists that are not seen, of which one is a window on a history.
    causes = (one.shape.cause for value in operands for one in m.options(value) if isinstance(one, Unknown))
    if isinstance(kind, List | Tuple) or (kind is None and any(map(_is_of_messages, causes))):
        result = m.new_list((), expr.site)
        for operand in operands:
            sequences.append(m, result, Spread(operand))
        return Tuple(m.items(result), expr.site) if isinstance(kind, Tuple) else result
    if not text.is_text(kind) and not (
        kind is None and any(text.is_changing_text(m.force(value)) for value in operands)
    ):
        return None
    among_words = (
        text.has_words(str(value.value) for value in operands if isinstance(value, Const)) or kind is not None
    )
    parts: list[Item] = []
    for index, (value, node) in enumerate(zip(operands, expr.operands, strict=True)):
        # The start is opened up, so that the arms of a fork can be seen to share it.
        known = m.force(value) if index == 0 or isinstance(node, ir.Text) else value
        if isinstance(known, Concat) and (index == 0 or isinstance(node, ir.Text)):
            parts.extend(known.parts)
        elif text.is_text(known):
            parts.append(known)
        else:
            parts.append(
                text.place(
                    m, value, node.site, frame, label=expressions.label_of(node), among_words=among_words
                )
            )
    return Concat(tuple(parts)) if len(parts) <= limits.PARTS else m.out_of_budget(expr.site)


def _is_of_messages(cause: Hole | None) -> bool:
    return cause is not None and history.is_window(cause)


def _is_not_none(option: Value) -> bool:
    return not (isinstance(option, Const) and option.value is None)


def _binary(m: Machine, expr: ir.Operation, left: Value, operand: Value, frame: Frame) -> Value:
    symbol, site = expr.operator, expr.site
    if symbol == "|" and (chain := m.world.hooks.piped(m, left, operand, site)) is not None:
        return chain
    if (modelled := m.world.semantics.operate(m, expr, left, operand, frame)) is not None:
        return modelled
    if symbol in ("|", "&", "-", "^") and any(isinstance(side, List) for side in (left, *m.options(operand))):
        return sets.combine(m, symbol, (left, operand), site, frame)
    if symbol == "|" and any(isinstance(side, Dict) for side in (left, m.force(operand))):
        merged = dicts.from_value(m, left, site, frame)
        dicts.update(m, merged, operand, frame)
        return merged
    right = m.force(operand)
    if isinstance(left, Volatile) or isinstance(right, Volatile):
        kept = m.world.semantics.arithmetic(symbol, left, right)
        is_open = any(isinstance(side, Unknown) and not side.is_library for side in (left, right))
        # A date less something unknown is not as steady as the date.
        return computed(site, left, right) if is_open and not kept.hole.lifetime.ends_prefix else kept
    if symbol == "*" and (repeated := _times(m, left, right, site) or _times(m, right, left, site)):
        return repeated
    if isinstance(left, Const) and isinstance(right, Const) and symbol in _ARITHMETIC:
        numbers = [side.value for side in (left, right) if isinstance(side.value, int | float)]
        is_small = len(numbers) == 2 and (symbol != "**" or abs(numbers[1]) <= _LARGEST_EXPONENT)
        if is_small and (result := folding.result_of(_ARITHMETIC[symbol], numbers, site)):
            return result
    if isinstance(right, Choice) and isinstance(left, Const):
        return m.each(right, lambda one: _binary(m, expr, left, one, frame))
    return computed(site, left, right, name=symbol)


def _times(m: Machine, value: Value, count: Value, site: Site) -> Value | None:
    if not (text.is_text(value) or isinstance(value, List)):
        return None
    items = m.items(value) if isinstance(value, List) else (value,)
    if not isinstance(count, Const) or not isinstance(count.value, int):
        items = (Repeat(items, source=count),)
    elif (whole := text.literal(m, value)) is not None:
        length = max(len(whole), 1) * max(count.value, 0)
        if length > limits.TEXT_LENGTH:
            return Unknown("longer than any context window", site)
        if m.exhausted and length > _CHARACTERS_PER_STEP:
            return m.out_of_budget(site)
        m.steps += length // _CHARACTERS_PER_STEP
        return Const(whole * max(count.value, 0), site)
    elif max(len(items), 1) * count.value <= limits.PARTS:
        items *= max(count.value, 0)
    else:
        return m.out_of_budget(site)
    return m.new_list(items, site) if isinstance(value, List) else Concat(items)


def unary(m: Machine, expr: ir.Unary, operand: Value) -> Value:
    def apply(value: Value) -> Value:
        if expr.operator == "not" and (truth := conditions.truth(m, value)) is not None:
            return Const(not truth, expr.site)
        if expr.operator == "-" and isinstance(value, Const) and isinstance(value.value, int | float):
            return Const(-value.value, expr.site)
        return computed(expr.site, value, name=expr.operator)

    return m.each(operand, apply)


def item(m: Machine, value: Value, key: Value, site: Site, frame: Frame) -> Value:
    return m.each(value, lambda one: _item(m, one, key, site, frame))


def _item(m: Machine, value: Value, key: Value, site: Site, frame: Frame) -> Value:
    match value:
        case Dict() | Unknown(shadow=Dict()):
            table = dicts.as_dict(m, value)
            assert table is not None
            return m.each(key, lambda one: dicts.subscript(m, table, one, site, frame))
        case Instance() if not value.cls.extends("NamedTuple"):
            return calls.call_method(m, value, "__getitem__", Arguments(site, frame, (key,)))
        case Native() if value.attribute is not None:
            return calls.call_method(m, value, "__getitem__", Arguments(site, frame, (key,)))
        case Volatile():
            return m.world.semantics.item(m, value, key)
        case Class() | FilePath():
            return value
        case Const(value=None):
            return MISSING
    known = m.probe(text.constant, m, key)
    index = as_index(known)
    if isinstance(value, Unknown) and value.shadow is None:
        if known is None and not value.is_library:
            return Unknown(value.reason, site, "derived", value.name, base=value, inputs=(key,))
        return derived(value, str(known.value) if known else "", site)
    if isinstance(value, List | Tuple | Instance | Unknown):
        return sequences.at(m, sequences.members(m, value, frame, site), index, site, key)
    whole = text.literal(m, value)
    return (
        Const(whole[index], site)
        if whole and index is not None and -len(whole) <= index < len(whole)
        else computed(site, value)
    )


def sliced(m: Machine, value: Value, index: ir.Slice, expr: ir.Subscript, frame: Frame) -> Value:
    bounds = [
        m.probe(text.constant, m, expressions.delay(m, frame, bound)) if bound else None
        for bound in (index.lower, index.upper, index.step)
    ]
    start, stop, step = map(as_index, bounds)
    is_exact = [start is None, stop is None, step is None] == [
        b is None for b in (index.lower, index.upper, index.step)
    ]

    def apply(one: Value) -> Value:
        if isinstance(one, Volatile | Const | Concat | Placed):
            return m.world.semantics.sliced(m, one, slice(start, stop, step) if is_exact else None, expr.site)
        if isinstance(one, Unknown) and one.shadow is None:
            window = history.window_of_slice(m, expr, frame)
            is_head = index.lower is None and (stop or 0) > 0
            form, cause = (Form.HEAD, None) if is_head else (one.shape.form, one.shape.cause)
            shape = Shape(form, one.shape.element, window or cause)
            return Unknown(one.reason, expr.site, "derived", one.name, base=one, shape=shape)
        items = sequences.members(m, one, frame, expr.site)
        is_known = is_exact and plain(items) is not None
        window = None if is_known else history.window_of_slice(m, expr, frame, items)
        if step == -1 and index.lower is None and index.upper is None:
            items = sequences.backwards(items)
        elif window is not None:
            items = history.slide(items, window, 0)
        elif is_known and step != 0:
            items = items[start:stop:step]
        elif is_exact and step is None:
            items = sequences.between(items, start, stop, expr.site)
        else:
            items = (Repeat(items, source=Unknown("a slice with bounds that are not known", expr.site)),)
        return m.new_list(items, expr.site)

    return m.each(value, apply)
