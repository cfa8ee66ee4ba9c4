"""Putting a function around a library's method."""

from __future__ import annotations

from functools import wraps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_COROUTINE_FLAG = 0x80


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a method by the decorated function, which gets the original as its first argument."""

    def replace(function: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        # httpx2 can pose as httpx, and is then seen twice.
        if getattr(original, "_is_recorded", False):
            return

        def call(*args: Any, **kwargs: Any) -> Any:
            return function(original, *args, **kwargs)

        async def await_call(*args: Any, **kwargs: Any) -> Any:
            return await function(original, *args, **kwargs)

        # Mocks and tracers ask whether a method is a coroutine function.
        method: Any = wraps(original)(await_call if function.__code__.co_flags & _COROUTINE_FLAG else call)
        method._is_recorded = True
        setattr(owner, name, method)

    return replace
