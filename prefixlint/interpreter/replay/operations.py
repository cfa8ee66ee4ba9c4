"""Operators, items and attributes in a replay. What Python would refuse raises as it does there."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from prefixlint.interpreter.arithmetic import ARITHMETIC, ORDER
from prefixlint.interpreter.folding import LARGEST_NUMBER
from prefixlint.interpreter.replay.conversation import ORDINARY_LENGTH, ROLE_WORDS, is_said
from prefixlint.interpreter.replay.state import ReplayState
from prefixlint.interpreter.replay.values import (
    UNSET,
    ContextSize,
    Guess,
    GuessedSize,
    Library,
    Size,
    Table,
    Unseen,
    known,
)

_OF_SETS: dict[str, Callable[[Any, Any], Any]] = {"|": operator.or_, "&": operator.and_, "-": operator.sub}


def numbers(s: ReplayState, values: list[Any]) -> list[Any]:
    """Numbers that are used together. One that is not seen is a budget if another is a size."""
    values = [s.as_number(one) if type(one) is Unseen and one.given else known(one) for one in values]
    is_budget = any(
        isinstance(one, Size | float) or (isinstance(one, int) and one > 2 * ORDINARY_LENGTH)
        for one in values
    )
    return [s.as_number(one, is_budget=is_budget) for one in values]


def like(result: Any, operands: list[Any]) -> Any:
    """The result of arithmetic, with the kind of its operands: what comes from a Size is a Size."""
    if not isinstance(result, int | float) or abs(result) > LARGEST_NUMBER:
        return Unseen()
    if abs(result) < 1:
        return result
    kinds = {type(one) for one in operands}
    if Guess in kinds and Size in kinds:
        return GuessedSize(result)
    return next((kind(result) for kind in (ContextSize, GuessedSize, Size, Guess) if kind in kinds), result)


def binary(s: ReplayState, symbol: str, left: Any, right: Any) -> Any:
    sides = [known(left), known(right)]
    if symbol == "+" and any(isinstance(side, list | tuple) for side in sides):
        if any(isinstance(side, str) for side in sides):
            return Unseen()  # What was taken for a list is text.
        return s.paid([*s.as_list(left), *s.as_list(right)])
    if any(isinstance(side, str) for side in sides):
        return s.paid(s.as_text(left) + s.as_text(right)) if symbol in "+%" else Unseen()
    if symbol == "|" and isinstance(sides[0], Table):
        merged = sides[0].duplicate()
        merged.update(sides[1])
        merged.stamp = s.stamp()
        return merged
    if isinstance(sides[0], set | frozenset):
        return s.paid(_OF_SETS[symbol](*sides))
    if all(type(side) is Unseen and not side.given for side in sides):
        if symbol == "+" and s.source is None:
            s.lists += [side.path for side in sides if side.path]
        if symbol == "+" or s.source is None or any(s.outside.setting(side) is UNSET for side in sides):
            return Unseen((*sides[0].path, symbol, *sides[1].path))
    if symbol == "%" and type(sides[0]) is Unseen:
        return Unseen()  # A counter, whose value on this turn is not known.
    if not all(isinstance(side, int | float | Unseen) for side in sides):
        return Unseen()
    operands = numbers(s, sides)
    if symbol != "+" or Size not in map(type, operands):
        s.make_room(operands)
    return like(ARITHMETIC[symbol](*operands), operands)


def compare(s: ReplayState, symbol: str, left: Any, right: Any) -> bool | None:
    left, right = known(left), known(right)
    if symbol in ORDER:
        if all(type(side) is Unseen and not s.holds_messages(side.given) for side in (left, right)):
            return None
        if any(type(side) is Unseen and side.message is not None for side in (left, right)):
            sizes = [side for side in (left, right) if type(side) is not Unseen]
            if not any(isinstance(side, Size) for side in sizes):
                return None
        is_open = type(left) is Unseen and not left.given and type(right) is not Size
        if is_open and right not in (0, len(s.history)) and s.outside.setting(left) is UNSET:
            return None  # Such as a count of tokens that is kept elsewhere, against its limit.
        operands = numbers(s, [left, right])
        s.make_room(operands)
        s.note_limits(operands)
        return bool(ORDER[symbol](*operands))
    if isinstance(left, int) and isinstance(right, int):
        s.make_room([left, right])
    is_member = symbol in ("in", "not in")
    answer = _contains(s, right, left) if is_member else equals(left, right)
    return None if answer is None else answer is (symbol in ("==", "is", "in"))


def equals(left: Any, right: Any) -> bool | None:
    for one, other in ((left, right), (right, left)):
        # A role may be kept in any field, and may be a member of an enum.
        message = one.message if type(one) is Unseen else None
        role = message.get("role") if message is not None else one
        if isinstance(role, str) and role in ROLE_WORDS and (named := _role_named(other)):
            return ROLE_WORDS[role] == named
    if type(left) is Unseen or type(right) is Unseen:
        return True if left is right else None
    if not isinstance(left, list | tuple | Table) or not left:
        return bool(left == right)
    # Python's own comparison of structures that share their parts can take for ever.
    number = getattr(left, "number", None)
    return left is right or (number is not None and number == getattr(right, "number", None))


def _role_named(value: Any) -> str | None:
    if type(value) is Unseen:
        words = [key for key in value.path[1:] if key != "value"]
        value = words[-1] if words else None
    elif isinstance(value, Library):
        value = value.name.rpartition(".")[2]
    return ROLE_WORDS.get(value.lower()) if isinstance(value, str) and not is_said(value) else None


def _contains(s: ReplayState, container: Any, member: Any) -> bool | None:
    if type(container) is Unseen and (container := s.outside.constant(container)) is UNSET:
        return None
    if isinstance(container, str):
        found = isinstance(member, str) and member in s.paid(container)
        return found or (None if is_said(container) or container == "unseen" else False)
    if isinstance(container, Table | set) and type(member) is not Unseen:
        return key_of(member) in container
    if isinstance(member, int):
        return member in s.paid(container)
    s.spend(len(container))
    answers = {equals(member, known(one)) for one in container}
    return True in answers or (None if None in answers else False)


def attribute(s: ReplayState, owner: Any, name: str) -> Any:
    if type(owner) is Unseen and (owner.value is UNSET or name in owner.children):
        return s.member(owner, name)
    owner = known(owner)
    if isinstance(owner, Table):
        return s.field(owner, name) if owner.number is not None else owner[name]
    if isinstance(owner, Library):
        return Library(f"{owner.name}.{name}")
    return owner if name == "value" else Unseen()


def key_of(key: Any) -> Any:
    """A hashable key. All unseen keys are taken for the same one, such as this conversation's id."""
    key = known(key)
    return key if isinstance(key, str | int) or key is None else "[]"


def item(s: ReplayState, owner: Any, key: Any) -> Any:
    if type(owner) is Unseen and owner.value is UNSET and not isinstance(known(key), int):
        return s.member(owner, key_of(key))
    if type(owner) is Unseen and owner.value is UNSET and not s.holds_messages(owner.given):
        if s.source is None and owner.path:
            s.lists.append(owner.path)
        return s.member(owner, key_of(key))
    owner = s.as_list(owner) if type(owner) is Unseen else owner
    if isinstance(owner, Table):
        return s.field(owner, key_of(key)) if owner.number is not None else owner[key_of(key)]
    s.wants_blocks |= is_said(owner)
    return owner[known(key)]


def set_member(s: ReplayState, owner: Any, key: Any, value: Any) -> None:
    owner = known(owner)
    s.leaves_a_list |= isinstance(value, list) and s.holds_messages(value)
    if type(owner) is Unseen:
        is_reloaded = type(known(value)) is Unseen and not s.holds_messages(value)
        if not (is_reloaded and (*owner.path, key) == s.source):
            owner.children[key_of(key)] = value
        if owner.given:
            owner.given, owner.stamp = (value,) if key == "content" else owner.given, s.stamp()
    elif isinstance(owner, Table):
        owner[key_of(key)], owner.stamp = value, s.stamp()
    else:
        owner[known(key)] = value
