"""What a replayed function takes from outside itself: globals, arguments, fields and limits."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from msgspec import Struct

from prefixlint.interpreter import callers, calls, dicts, folding, functions, names, objects
from prefixlint.interpreter.budget import RunawayError
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.replay.conversation import (
    FEWEST_MESSAGES,
    MESSAGE_TOKENS,
    ORDINARY_LENGTH,
    SHORT_LENGTH,
)
from prefixlint.interpreter.replay.values import (
    UNSET,
    AccessPath,
    Closure,
    ContextSize,
    Environment,
    Guess,
    GuessedSize,
    Library,
    Size,
    TooShortError,
    Unseen,
)
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Class,
    Const,
    Dict,
    Function,
    Instance,
    Unknown,
    Value,
)
from prefixlint.interpreter.world import World
from prefixlint.source import ir
from prefixlint.source.module import Definition, Module

_EXPRESSIONS = 300
"""For finding one limit, or the function behind one name."""

_NEARBY = 20
"""Expressions for one question once a place's allowance is used up: enough for a constant or a helper."""

_COUNTS = (30, 16, 8)
"""Messages, for limits that are not seen. They differ, since a threshold and what is kept below it do."""

_BUDGETS = (24_000, 12_000, 6_000)
"""Likewise in tokens or characters."""

_LARGEST_BUDGET = 4 * MESSAGE_TOKENS * ORDINARY_LENGTH
"""The characters in an ordinary conversation."""

_SHRINK = 25
"""Brings a limit of 150 to 3,500 messages, or of a whole context, within reach of the model conversation."""


class Allowance(Struct):
    """The steps that are left for all the replays of one place."""

    steps: int
    too_costly: AccessPath | None
    """The list on which the place's own function takes more steps than there are, once that is known."""
    expressions: int = 2 * _EXPRESSIONS
    """Of the lazy interpreter."""


class Outside:
    """Answers a replay's questions with a `Machine` of its own, so that no request's budget is spent."""

    def __init__(self, world: World, definition: Definition, allowance: Allowance) -> None:
        self.allowance = allowance
        self.m, self.definition = Machine(world, definition.site), definition
        self.frame = Frame(definition.module, definition)
        self.function = functions.function_of(self.m, definition) if definition.kind == "function" else None
        self.length = SHORT_LENGTH
        """Of the model conversation on its first turn."""
        self.stated: set[float] = set()
        """The numbers that are written, set or guessed, unlike those that come from the conversation."""
        self.is_stretched = False
        """Limits that are off or out of reach are made to apply."""
        self.could_stretch = self.has_switches = self.reads_switches = False
        self.guesses: dict[AccessPath, int] = {}
        self.defaults: dict[AccessPath, Any] = {}
        self._options: dict[AccessPath, list[Value]] = {}

    def options(self, value: Unseen) -> list[Value]:
        abstract = value.abstract
        if abstract is None:
            return []
        if value.path not in self._options:
            self._options[value.path] = self._attempt(lambda: list(self.m.options(abstract()))) or []
        return self._options[value.path]

    def _attempt(self, compute: Callable[[], Any]) -> Any:
        m, allowance, before = self.m, self.allowance, self.m.evaluated
        try:
            return m.attempt(min(_EXPRESSIONS, max(allowance.expressions, _NEARBY)), compute)
        except RunawayError:
            return None
        finally:
            allowance.expressions -= m.evaluated - before

    def global_(self, module: Module, name: str) -> Any:
        frame = Frame(module)
        value = Unseen((module.path, name), None, partial(names.lookup, self.m, frame, name, self.m.site))
        if module.binding(name):
            return value
        return self.code(value) or value

    def imported(self, module: Module, node: ir.Import) -> Unseen:
        return Unseen(
            (module.path, node.binds), None, partial(names.import_value, self.m, Frame(module), node)
        )

    def parameter(self, parameter: ir.Parameter, *, is_own: bool) -> Unseen:
        """The value of a parameter. Callers are read for the definition's own, not a nested function's."""
        if isinstance(parameter.default, ir.Constant):
            self.defaults[parameter.name,] = parameter.default.value
        function = self.function
        node = function.routine.node if function and is_own else None
        if function is None or node is None:
            return Unseen((parameter.name,))
        frame = Frame(self.definition.module, self.definition, function=function)
        return Unseen(
            (parameter.name,), None, lambda: callers.parameters(self.m, function, node, frame)[parameter.name]
        )

    def member(self, owner: Unseen, key: Hashable) -> Unseen:
        """An attribute, an item or, for the key `()`, the result of a call."""
        abstract, m = owner.abstract, self.m

        def read() -> Value:
            assert abstract is not None
            return m.each(abstract(), read_one)

        def read_one(one: Value) -> Value:
            if key == "()":
                return calls.call(m, one, Arguments(m.site, self.frame))
            if isinstance(one, Dict):
                return dicts.get(m, one, Const(str(key)), MISSING, m.site)
            return objects.attribute(m, one, str(key), m.site, self.frame)

        return Unseen((*owner.path, key) if owner.path else (), owner, read if abstract else None)

    def code(self, value: Unseen) -> Closure | Library | None:
        """The function that a value is, or its name if it is a class or comes from a library."""
        match self.options(value):
            case [Function() as function, *_] if function.routine.node and not function.routine.is_abstract:
                is_bound = isinstance(function.receiver, Instance | Class)
                scope = Environment(function.closure.module or self.definition.module)
                return Closure(
                    function.routine.node, scope, (value.parent or Unseen()) if is_bound else UNSET
                )
            case [Unknown(is_library=True, arguments=None) as library]:
                return Library(library.name)
            case [Class() as cls]:
                return Library(cls.info.name)
        return None

    def closure(self, definition: Definition, owner: Any) -> Closure:
        """A function that is known to be called, as a method of `owner` if it is one."""
        function = functions.function_of(self.m, definition)
        assert function.routine.node is not None
        return Closure(
            function.routine.node,
            Environment(definition.module),
            UNSET if function.receiver is None else owner,
        )

    def method_text(self, name: str) -> str:
        """The source of a method of the definition's own class."""
        found = self.function.owner.lookup(name) if self.function and self.function.owner else None
        return getattr(found[1], "text", "") if found else ""

    def constant(self, value: Unseen) -> Any:
        """A global that is written out, such as a set of roles. UNSET for anything else."""
        options = self.options(value) if value.parent is None and len(value.path) == 2 else []
        found = (
            self._attempt(lambda: folding.known(self.m, options, self.frame)) if len(options) == 1 else None
        )
        return found[0] if found else UNSET

    def setting(self, value: Unseen) -> Any:
        """What the defaults and the callers make of a limit or a switch. UNSET where that is not seen."""
        options = self.options(value)
        seen = [one.value for one in options if isinstance(one, Const)]
        if value.path in self.defaults:
            seen.append(self.defaults[value.path])
        numbers = [one for one in seen if isinstance(one, int | float) and one > 0]
        if numbers:
            return self.within_reach(min(numbers, key=lambda one: (one < FEWEST_MESSAGES, one)))
        is_passed = any(isinstance(one, Unknown) and one.origin != "parameter" for one in options)
        if not seen or any(isinstance(one, str) for one in seen) or (is_passed and seen == [None]):
            return UNSET
        self.could_stretch = True
        return UNSET if self.is_stretched else seen[0]

    def switch(self, value: Unseen) -> Any:
        """Like `setting`, for a guard. A guard can only remove a fault, so it is UNSET until one is found."""
        if self.reads_switches or value.path in self.guesses or value.path in self.defaults:
            return self.setting(value)
        self.has_switches |= value.abstract is not None
        return UNSET

    def within_reach(self, number: float) -> float:
        """A limit, scaled down to fit the model conversation if the replay is stretched."""
        if number > ORDINARY_LENGTH:
            self.could_stretch = True
            number = number // _SHRINK if self.is_stretched else number
        self.stated.add(number)
        return number

    def make_room(self, numbers: list[Any]) -> None:
        """Lengthen the conversation so that it passes the limits among numbers that are used together."""
        if Size in map(type, numbers):
            budgets = (abs(one) for one in numbers if isinstance(one, int | float) and type(one) is not Size)
            wanted = [3 * one // (2 * MESSAGE_TOKENS) for one in budgets if one <= _LARGEST_BUDGET]
        else:
            counts = (abs(one) for one in numbers if isinstance(one, int) and abs(one) in self.stated)
            # A count may be one of questions or of tool results, and every fourth message is one.
            wanted = [4 * one for one in counts if one <= ORDINARY_LENGTH]
        length = min(int(max(wanted, default=0)) // 4 * 4 + 9, ORDINARY_LENGTH)
        if length > self.length:
            self.length = length
            raise TooShortError

    def guess(self, value: Unseen, *, is_budget: bool) -> int:
        """A plausible number for a limit that is not seen."""
        if value.path not in self.guesses:
            earlier = sum(isinstance(one, Size) is is_budget for one in self.guesses.values())
            index = min(earlier, len(_COUNTS) - 1)
            kind = ContextSize if not value.path or {"()", "[]"} & set(value.path) else GuessedSize
            self.guesses[value.path] = kind(_BUDGETS[index]) if is_budget else Guess(_COUNTS[index])
            self.stated.add(self.guesses[value.path])
        return self.guesses[value.path]
