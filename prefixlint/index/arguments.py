"""Matching the arguments of a call to the parameters of a function."""

from __future__ import annotations

from collections.abc import Sequence

from prefixlint.index.facts import Entry, Parameter
from prefixlint.index.units import Unit


def open_parameters(function: Unit) -> list[Parameter]:
    """The parameters that a call's arguments fill: all but a method's `self` or `cls`."""
    return function.facts.parameters[1 if function.receiver else 0 :]


def receiving(function: Unit, arguments: Sequence[Entry], position: int) -> Parameter | None:
    """The parameter that takes one argument of a call."""
    name = arguments[position].name
    if name in ("", "*"):
        for at, one in enumerate(open_parameters(function)):
            if one.kind == "args" or (at == position and one.kind == "positional"):
                return one
        return None
    named = function.parameters.get(name) if name != function.receiver else None
    return named or next((one for one in function.facts.parameters[-1:] if one.kind == "kwargs"), None)


def given_for(function: Unit, name: str, arguments: Sequence[Entry]) -> list[Entry]:
    """The arguments that may supply a parameter: its own, or else the call's `*` and `**` ones."""
    parameter = function.parameters[name]
    found = [
        one
        for position, one in enumerate(arguments)
        if (one.name in (name, "", "*") or parameter.kind == "kwargs")
        and receiving(function, arguments, position) is parameter
    ]
    is_open = parameter.kind in ("positional", "keyword")
    return found or [one for one in arguments if is_open and one.name in ("*", "**")]


def fits(function: Unit, arguments: Sequence[Entry], *, partly: bool = False) -> bool:
    """Whether a call with these arguments could run the function. With `partly`, more may be added later."""
    takers = [
        receiving(function, arguments, at) for at, one in enumerate(arguments) if one.name not in ("*", "**")
    ]
    if partly:
        return any(takers) and all(taker or one.name for taker, one in zip(takers, arguments, strict=False))
    required = (one for one in open_parameters(function) if one.is_required)
    return all(takers) and (len(takers) < len(arguments) or all(one in takers for one in required))
