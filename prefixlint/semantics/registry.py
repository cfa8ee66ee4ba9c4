"""The table of library functions that are modelled, by dotted name."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Arguments, Value

_Model = Callable[[Machine, Arguments], Value | None]
"""Returns the result of a call, or None to leave it unknown."""

F = TypeVar("F", bound=Callable[..., Value | None])

MODELS: dict[str, _Model] = {}


def models(*names: str, needs: int = 1, **options: object) -> Callable[[F], F]:
    """Register the decorated function as the model of `names`. A name without a dot is a builtin.

    A call with fewer than `needs` positional arguments is left unknown. `options` are passed to the model.
    """

    def register(model: F) -> F:
        for name in names:
            MODELS[name if "." in name else f"builtins.{name}"] = lambda m, arguments: (
                model(m, arguments, **options) if len(arguments.positional) >= needs else None
            )
        return model

    return register
