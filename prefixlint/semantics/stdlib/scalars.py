"""Numbers, truth values and times."""

from __future__ import annotations

import math
from collections.abc import Callable

from prefixlint.interpreter import conditions, folding, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Class,
    Const,
    Instance,
    Unknown,
    Value,
    Volatile,
    computed,
)
from prefixlint.model.lifetime import Period
from prefixlint.semantics import clocks
from prefixlint.semantics.registry import models


@models("int", function=int)
@models("float", function=float)
@models("round", function=round)
@models("abs", function=abs)
@models("math.floor", function=math.floor)
@models("math.ceil", function=math.ceil)
def _number(m: Machine, arguments: Arguments, *, function: Callable[..., object]) -> Value | None:
    value = m.force(arguments.positional[0])
    if not isinstance(value, Volatile):
        return _folded(m, arguments, function)
    return value if function in (float, abs) else clocks.without_fraction(value)


def _folded(m: Machine, arguments: Arguments, function: Callable[..., object]) -> Value | None:
    if arguments.keywords or arguments.rest:
        return None
    known = folding.known(m, arguments.positional, arguments.frame)
    # Rounding to very many digits takes as long as writing them.
    if known is None or (function is round and text.is_too_wide(str(known[1:]))):
        return None
    return folding.result_of(function, known, arguments.site)


@models("any", function=any)
@models("all", function=all)
@models("sum", function=sum)
@models("min", function=min)
@models("max", function=max)
def _aggregate(m: Machine, arguments: Arguments, *, function: Callable[..., object]) -> Value:
    return _folded(m, arguments, function) or _question(m, arguments)


@models("hasattr", "callable")
def _question(m: Machine, arguments: Arguments) -> Value:
    return computed(arguments.site, *arguments.positional, name="len")


@models("bool")
def _bool(m: Machine, arguments: Arguments) -> Value:
    truth = conditions.truth(m, arguments.positional[0])
    return _question(m, arguments) if truth is None else Const(truth, arguments.site)


@models("type")
def _type(m: Machine, arguments: Arguments) -> Value:
    value = m.force(arguments.positional[0])
    return Class(value.cls) if isinstance(value, Instance) else _question(m, arguments)


@models("datetime.datetime.fromtimestamp", "datetime.datetime.utcfromtimestamp", period=Period.REQUEST)
@models("datetime.date.fromtimestamp", period=Period.DAY)
def _moment(m: Machine, arguments: Arguments, *, period: Period) -> Value | None:
    value = m.force(arguments.positional[0])
    return Volatile(clocks.coarsened(value, period).hole, "moment") if isinstance(value, Volatile) else None


@models("datetime.datetime.combine", needs=2)
def _combine(m: Machine, arguments: Arguments) -> Value | None:
    day, time = map(m.force, arguments.positional[:2])
    is_fixed_time = isinstance(time, Unknown) and time.name.startswith("datetime.")
    return clocks.coarsened(day, Period.DAY) if isinstance(day, Volatile) and is_fixed_time else None
