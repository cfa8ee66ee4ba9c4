"""The model conversation, and the comparison of what the code makes of it on consecutive turns.

Each message's text opens with its number, so it is recognised after it has been copied, converted to another
class or joined into a transcript.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from itertools import pairwise
from typing import Any

from msgspec import Struct

from prefixlint.catalog.conventions import load_conventions
from prefixlint.interpreter.replay.values import Stamp, Table, Unseen, known, parts

ORDINARY_LENGTH = 141
"""Messages, about 57,000 tokens. A limit that this does not reach is a safety net."""

SHORT_LENGTH = 17
"""Messages with which a replay begins. It starts again with more when it meets a limit that needs them."""

MESSAGE_TOKENS = 400
"""The average size of a message in the model conversation."""

FEWEST_MESSAGES = 3
"""The last one or two messages are the newest turn, and not a history."""

MARKER_KEYS = frozenset({"cache_control", "cachePoint"})
"""The markers of which a request may have only four."""

ROLE_WORDS = {word: role for role, words in load_conventions().roles.items() for word in words}

_ROLES = ("user", "assistant", "tool", "assistant")
_TYPES = {"user": "human", "assistant": "ai", "tool": "tool"}
_OPEN = "\ue000"
_NUMBER = re.compile(rf"{_OPEN}(\d{{1,4}});")


@cache
def _text(number: int) -> str:
    return f"{_OPEN}{number}; " + "words of a message. " * (200 if _ROLES[number % 4] == "tool" else 40)


def message(number: int, *, in_blocks: bool) -> Table:
    """A question, a tool call, its result and an answer, in turn. `in_blocks` is Anthropic's layout."""
    role, text, call = _ROLES[number % 4], _text(number), f"call_{number // 4}"
    made = Table(role=role, type=_TYPES[role], content=text, tool_calls=[])
    made.number = number
    if in_blocks and role == "tool":
        made.update(role="user", content=[Table(type="tool_result", tool_use_id=call, content=text)])
    elif in_blocks:
        made["content"] = [Table(type="text", text=text)]
        if number % 4 == 1:
            made["content"].append(Table(type="tool_use", id=call, name="search", input=Table()))
    elif role == "tool":
        made["tool_call_id"] = call
    elif number % 4 == 1:
        function = Table(name="search", arguments="{}")
        made["tool_calls"] = [Table(id=call, type="function", function=function, name="search", args=Table())]
    return made


def is_said(value: Any) -> bool:
    """Whether a value is text from the conversation."""
    return isinstance(value, str) and _OPEN in value


def holds_messages(value: Any, spend: Callable[[int], None]) -> bool:
    first = value[0] if type(value) is list and value else value
    if type(first) is Table and first.number is not None:
        return True
    return any(is_said(one) or getattr(one, "number", None) is not None for one in parts(value, spend))


class SentMessage(Struct, frozen=True):
    """One member of a list that could be sent."""

    number: int | None
    """None for a message that the code adds."""
    texts: tuple[str, ...] = ()
    stamp: Stamp | None = None
    markers: int = 0

    def is_same(self, other: SentMessage) -> bool:
        """A marker that moves, or text that is wrapped in a block, changes no token."""
        return self.number == other.number and self.texts == other.texts


def entries(value: Any, spend: Callable[[int], None]) -> list[SentMessage]:
    """The messages in a list or a transcript, oldest first even if they were collected backwards."""
    found = _entries(known(value), spend)
    numbers = [entry.number for entry in found if entry.number is not None]
    if numbers and numbers[0] > numbers[-1]:
        found.reverse()
    return found


def _entries(value: Any, spend: Callable[[int], None]) -> list[SentMessage]:
    if isinstance(value, str):
        return [SentMessage(int(number)) for number in _NUMBER.findall(value)]
    found: list[SentMessage] = []
    for member in value if isinstance(value, list | tuple) else ():
        if type(member) is Table and member.stamp is None and member.number is not None:
            content = member.get("content")
            if content is _text(member.number):
                found.append(SentMessage(member.number, (content,)))
                continue
        inner = list(parts(member, spend, is_written=True))
        texts = tuple(filter(is_said, inner))
        numbers = [int(number) for text in texts for number in _NUMBER.findall(text)]
        stamp = max(
            (one.stamp for one in inner if isinstance(one, Table | Unseen) and one.stamp), default=None
        )
        markers = sum(isinstance(one, Table) and not MARKER_KEYS.isdisjoint(one) for one in inner)
        if len(set(numbers)) > 1:
            found += [SentMessage(number, (), stamp) for number in dict.fromkeys(numbers)]
        else:
            found.append(
                SentMessage(numbers[0] if numbers else getattr(member, "number", None), texts, stamp, markers)
            )
    return found


class Change(Enum):
    SLIDES = "sliding-history"
    REWRITES = "rewritten-history"
    PILES_UP = "invalid-breakpoints"


class Difference(Struct, frozen=True):
    """The first place at which a request departs from the one before."""

    position: int
    is_drop: bool
    stamp: Stamp | None
    """Of the message that was edited or put in."""


def difference(before: Sequence[SentMessage], after: Sequence[SentMessage]) -> Difference | None:
    """Where `after` departs from `before`, or None if it keeps all of it but the newest turn."""
    pairs = enumerate(zip(before, after, strict=False))
    position = next((index for index, (old, new) in pairs if not old.is_same(new)), None)
    newest = max((entry.number or 0 for entry in before), default=0)
    if position is None or any(entry.number == newest for entry in before[:position]):
        return None
    old, new = before[position], after[position]
    lost = [entry.number for entry in before[position:] if entry.number is not None]
    is_drop = old.number is not None and new.number is not None and new.number > old.number
    # What the code adds behind the history is gone from there on the next turn, and is no loss of history.
    if len(lost) < (1 if is_drop else FEWEST_MESSAGES):
        return None
    return Difference(position, is_drop, old.stamp if old.number is None else new.stamp or old.stamp)


def differences(turns: Sequence[Sequence[SentMessage]]) -> list[Difference]:
    return [found for before, after in pairwise(turns) if (found := difference(before, after))]


def change_in(turns: Sequence[Sequence[SentMessage]], count: int) -> Change | None:
    """None for a history that only grows, or that jumps on fewer than half of `count` turns."""
    found = differences(turns)
    if len(found) < max(count // 2, 2):
        return None
    is_at_the_start = found[-1].position - found[0].position < len(found) - 1
    return Change.SLIDES if is_at_the_start and all(one.is_drop for one in found) else Change.REWRITES
