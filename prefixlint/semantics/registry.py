"""The table of library functions that the evaluator models."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Arguments, Value

_Model = Callable[[Machine, Arguments], Value | None]
"""None leaves the call opaque."""

F = TypeVar("F", bound=Callable[..., Value | None])

MODELS: dict[str, _Model] = {}


def models(*names: str, needs: int = 1, **options: object) -> Callable[[F], F]:
    """With fewer positional arguments than `needs` the call stays opaque. `options` go to the model."""

    def register(model: F) -> F:
        for name in names:
            MODELS[name if "." in name else f"builtins.{name}"] = lambda m, arguments: (
                model(m, arguments, **options) if len(arguments.positional) >= needs else None
            )
        return model

    return register
