"""What a replay computes with, besides Python's own numbers, strings and lists."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import Any

from msgspec import Struct

from prefixlint.interpreter.values import Value
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Module

AccessPath = tuple[Hashable, ...]
"""How a value from outside is reached: `("self", "store", "load", "()")`."""

UNSET: Any = object()

NESTING = 6
"""Levels of a message that are searched for text. A structure can hold itself."""


class TooLongError(Exception):
    """Ends a replay that has used up its steps."""


class TooShortError(Exception):
    """Ends a replay whose conversation does not reach a limit. `Outside.length` is then one that does."""


class Size(int):
    """A number of characters or tokens. What it is compared with is a budget, and not a count of messages."""


class Guess(int):
    """A plausible number for a limit that is not seen, or what is worked out from one."""


class GuessedSize(Size):
    """A plausible number for a budget of tokens or characters that is not seen."""


class ContextSize(GuessedSize):
    """A budget that a call or a table supplies, which is mostly the model's whole context."""


class Stamp(Struct, frozen=True, order=True):
    """When and where an object was made or last changed."""

    step: int
    """Grows as the replay goes on."""
    site: Site
    outer: Site
    """The statement of the replayed function that led there."""


class Table(dict[Any, Any]):
    """A dict. A message of the model conversation has a number, and also answers to attributes."""

    number: int | None = None
    stamp: Stamp | None = None

    def duplicate(self) -> Table:
        copy = Table(self)
        copy.number, copy.stamp = self.number, self.stamp
        return copy


class Unseen(Struct, eq=False):
    """A value from outside. It becomes a list or a number when it is first used as one."""

    path: AccessPath = ()
    """Empty for a value that is made anew each time."""
    parent: Unseen | None = None
    abstract: Callable[[], Value] | None = None
    """Works out what the lazy interpreter knows of it."""
    given: tuple[Any, ...] = ()
    """For the result of a call that is not read, its arguments."""
    message: Table | None = None
    """The message that it is a field of."""
    children: dict[Hashable, Any] = {}
    value: Any = UNSET
    stamp: Stamp | None = None


class Environment(Struct, eq=False):
    module: Module
    variables: dict[str, Any] = {}
    parent: Environment | None = None
    outer_names: set[str] = set()
    """Declared `global` or `nonlocal`."""
    yielded: list[Any] = []


class Closure(Struct, eq=False):
    node: ir.Function
    scope: Environment
    receiver: Any = UNSET


class Library(Struct, frozen=True):
    name: str


def known(value: Any) -> Any:
    return value.value if type(value) is Unseen and value.value is not UNSET else value


def parts(value: Any, spend: Callable[[int], None], *, is_written: bool = False) -> Iterator[Any]:
    """A value and all that it holds. With `is_written`, the messages behind a reply are left out."""
    pending = [(value, 0)]
    while pending:
        value, depth = pending.pop()
        yield value
        inner: Any = ()
        if isinstance(value, Table):
            inner = value.values()
        elif isinstance(value, list | tuple):
            inner = value
        elif type(value) is Unseen:
            inner = value.given if value.value is UNSET else (value.value,)
            if is_written and value.message is None and _is_reply(value):
                inner = ()
        if inner and depth < NESTING:
            spend(1 + len(inner) // 4)
            pending += [(one, depth + 1) for one in reversed(inner)]


def _is_reply(value: Unseen) -> bool:
    return any(isinstance(one, list) and len(one) > 2 for one in map(known, value.given))
