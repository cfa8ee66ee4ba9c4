"""The state of one replay: its steps, what it has seen, and the uses that give an unseen value a type."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable
from typing import Any

from msgspec import Struct

from prefixlint.interpreter.limits import PARTS, TEXT_LENGTH
from prefixlint.interpreter.replay import conversation
from prefixlint.interpreter.replay.outside import Outside
from prefixlint.interpreter.replay.sites import ProgramPoint
from prefixlint.interpreter.replay.values import (
    UNSET,
    AccessPath,
    Size,
    Stamp,
    Table,
    TooLongError,
    Unseen,
    known,
    parts,
)
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Definition

CHARACTERS_PER_TOKEN = 4
_CHARACTERS_PER_STEP = 2_000


class CallPath(Struct, frozen=True):
    """The way from the replayed function to the place under test."""

    place: ProgramPoint
    start: ProgramPoint
    """The place itself, or the call in the replayed function that leads to it."""
    calls: tuple[tuple[ProgramPoint, ir.Call, Definition], ...] = ()
    """Each call on the way, with the definition that it enters and the next step in there."""


class ReplayState:
    def __init__(self, outside: Outside, route: CallPath, source: AccessPath | None) -> None:
        """`source` is the value that stands for the stored history. Without one, the replay looks for it."""
        place = route.place
        self.outside, self.route, self.place, self.source = outside, route, place, source
        steps = (route.start, *(step for step, _, _ in route.calls))
        self.way = frozenset(node for step in steps for node in (*step.around, step.node))
        """A condition that cannot be decided goes towards these nodes."""
        self.allowance = outside.allowance
        self.depth = self.undecided = 0
        self.site = self.outer = place.site
        self.history: list[Any] = []
        self.holder: Unseen | None = None
        """The value at `source`, once the code has read it."""
        self.globals: dict[AccessPath, Any] = {}
        self.lists: list[AccessPath] = []
        """The values from outside that were used as lists, in order."""
        self.reached: set[ir.Node] = set()
        self.cuts: dict[ir.Node, tuple[Any, Any]] = {}
        """On this turn, each list that was cut, before and after."""
        self.takers: set[Site] = set()
        """The calls that are not read and are given messages, be it the stored list itself."""
        self.handed: dict[Site, Any] = {}
        """On this turn, what each call that is not read was given of the conversation."""
        self.saved: list[Any] | None = None
        """On this turn, a list that was handed back to the object that the history came from."""
        self.digested: list[list[Any]] = []
        """On this turn, the lists that a loop behind the place has gone through to collect something."""
        self.grown: list[Any] | str | None = None
        self.awaits_event = False
        """The place lies behind a counter, a size that is kept elsewhere or a reply."""
        self.awaits_count = False
        """Such a count or size decides whether the function gets as far as the place."""
        self.has_reshaped = False
        """The place has dropped some of the conversation, or has been reached as an edit."""
        self.is_turned_away = False
        """A condition around the place was decided against it, or its limit was not reached."""
        self.hands_on = False
        """A list of the conversation's messages was given to a call."""
        self.leaves_a_list = False
        """Such a list was returned, or put in a field."""
        self.limits: set[type] = set()
        """The kinds of number that decide what the place keeps."""
        self.is_deciding = False
        """A guard of the place is being evaluated, or a loop that may work out where it cuts."""
        self.executed: set[Site] = set()
        self.reads_roles = self.reads_content = self.wants_blocks = False

    def make_room(self, numbers: list[Any]) -> None:
        if self.source is not None:
            self.outside.make_room(numbers)

    def note_limits(self, numbers: list[Any]) -> None:
        if self.is_deciding:
            self.limits.update(map(type, numbers))

    def spend(self, steps: int) -> None:
        self.allowance.steps -= steps
        if self.allowance.steps < 0:
            raise TooLongError

    def afford(self, characters: int) -> None:
        """Spend the steps for a text of this length, before it is made."""
        self.spend(sys.maxsize if characters > TEXT_LENGTH else characters // _CHARACTERS_PER_STEP)

    def paid(self, value: Any) -> Any:
        """Spend steps by the length of a value, so that no loop can fill the memory, and return it."""
        if isinstance(value, str):
            self.afford(len(value))
        elif isinstance(value, list | tuple | dict | set | range):
            self.spend(sys.maxsize if len(value) > PARTS else len(value) // 16)
        return value

    def joined(self, separator: str, values: Iterable[Any]) -> str:
        texts = [self.as_text(one) for one in values]
        self.afford(sum(map(len, texts)) + len(separator) * len(texts))
        return separator.join(texts)

    def stamp(self) -> Stamp:
        return Stamp(-self.allowance.steps, self.site, self.outer)

    def holds_messages(self, value: Any) -> bool:
        return self.source is not None and conversation.holds_messages(value, self.spend)

    def adopt(self, value: Any) -> Any:
        if type(value) is Unseen and value.path == self.source:
            self.holder, value.value = value, self.history
        return value

    def member(self, owner: Unseen, key: Hashable) -> Any:
        if key not in owner.children:
            child = self.adopt(self.outside.member(owner, key))
            child.message, child.given = owner.message, owner.given
            owner.children[key] = child
        return owner.children[key]

    def field(self, message: Table, key: Hashable) -> Any:
        """A field of a message. One that the model conversation lacks is taken to hold the text."""
        self.reads_roles |= key == "role"
        self.reads_content |= key == "content"
        return message[key] if key in message else Unseen(given=(message.get("content"),), message=message)

    def as_list(self, value: Any) -> Any:
        """The value as something that Python can iterate over. An unseen one becomes a list for good."""
        if type(value) is not Unseen:
            if conversation.is_said(value):
                self.wants_blocks = True
                return []
            # The order of a set would differ between runs.
            return sorted(value, key=str) if isinstance(value, set | frozenset) else value
        if self.source is None and value.path:
            self.lists.append(value.path)
        if value.value is not UNSET:
            return value.value
        if value.message is not None:
            return [value.message] if value.parent is None else []
        # A call that is not read passes on the list that it is given.
        given = value.given if value.parent is None or value.parent.children.get(0) is value else ()
        passed = (one for one in map(known, given) if isinstance(one, list) and self.holds_messages(one))
        value.value = list(next(passed, ()))
        return value.value

    def as_number(self, value: Any, *, is_budget: bool = False) -> Any:
        value = known(value)
        if type(value) is not Unseen:
            return value
        if value.given and self.holds_messages(value.given):
            return self.tokens(value.given)
        if self.source is None:
            return 1  # The search for the history decides no condition and makes no cut.
        number = self.outside.setting(value)
        if number is not UNSET:
            value.value = number
            return number
        return self.outside.guess(value, is_budget=is_budget)

    def tokens(self, value: Any) -> Size:
        texts = (one for one in parts(value, self.spend) if isinstance(one, str))
        return Size(sum(map(len, texts)) // CHARACTERS_PER_TOKEN)

    def as_text(self, value: Any) -> str:
        value = known(value)
        if value is None or isinstance(value, str | int | float):
            return str(value)
        said = [one for one in parts(value, self.spend, is_written=True) if conversation.is_said(one)]
        return self.joined(" ", said) or "unseen"

    def truth(self, value: Any) -> bool | None:
        value = known(value)
        return None if type(value) is Unseen else bool(value)

    def cut(self, node: ir.Node, before: Any, after: Any) -> None:
        if node in self.cuts and isinstance(node, ir.Call):
            before = self.cuts[node][0]  # A loop pops one message at a time.
        if node is self.place.node and len(after) == len(before):
            self.is_turned_away |= self.holds_messages(before)
        elif node is self.place.node:
            # A list of positions is worked out from the conversation too.
            self.has_reshaped |= type(before[0]) is int or self.holds_messages(before)
        self.cuts[node] = self.paid(before), self.paid(after[:])
