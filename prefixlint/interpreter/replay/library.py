"""The builtins, methods and library functions that a replay knows. Any other call is not read."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from prefixlint.interpreter.replay import operations
from prefixlint.interpreter.replay.conversation import ROLE_WORDS, is_said
from prefixlint.interpreter.replay.state import ReplayState
from prefixlint.interpreter.replay.values import NESTING, UNSET, Library, Size, Table, Unseen, known
from prefixlint.source import ir
from prefixlint.source.syntax import snake

Apply = Callable[..., Any]
"""Calls a value of the replayed code."""

LIST_METHODS = frozenset(
    {"append", "appendleft", "extend", "insert", "pop", "popleft", "remove", "reverse", "clear", "index"}
)
_TEXT_METHODS = frozenset(
    {"strip", "lstrip", "rstrip", "lower", "upper", "title", "capitalize", "startswith", "endswith", "count"}
    | {"split", "splitlines", "find", "rfind"}
)
_SET_METHODS = frozenset({"add", "discard", "remove", "copy"})
_TYPES: dict[str, Any] = {"str": str, "list": list, "tuple": tuple, "dict": Table, "int": int, "set": set}
_ROUNDING: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "round": round,
    "abs": abs,
    "math.ceil": math.ceil,
    "math.floor": math.floor,
}


def function(
    s: ReplayState, name: str, given: list[Any], named: dict[str, Any], node: ir.Node, apply: Apply
) -> Any:
    """The result of a builtin or library function, or UNSET if it is not modelled."""
    name = name.removeprefix("builtins.")
    first = known(given[0]) if given else None
    match name:
        case "len":
            if isinstance(first, str):
                return Size(len(first))
            if type(first) is Unseen and any(is_said(known(one)) for one in first.given):
                return s.tokens(first)
            return len(s.as_list(given[0]))
        case "str" | "repr" | "json.dumps":
            return s.as_text(first)
        case "bool":
            return first if type(first) is Unseen else bool(first)
        case _ if name in _ROUNDING:
            return first if type(first) is Unseen else operations.like(_ROUNDING[name](first), [first])
        case "min" | "max" | "sum" if "key" not in named:
            is_listed = len(given) == 1 or name == "sum"
            values = operations.numbers(s, list(s.as_list(given[0])) if is_listed else given)
            s.make_room(values if name != "sum" else [])
            if not values and "default" in named:
                return named["default"]
            return operations.like(
                sum(values) if name == "sum" else {"min": min, "max": max}[name](values), values
            )
        case "any" | "all":
            answers = {s.truth(one) for one in s.as_list(given[0])}
            settles = name == "any"
            return settles if settles in answers else Unseen() if None in answers else not settles
        case "isinstance":
            answer = _is_instance(s, first, known(given[1]))
            return Unseen() if answer is None else answer
        case "getattr" | "hasattr" if isinstance(key := known(given[1]), str):
            if name == "hasattr":
                return True if isinstance(first, Table) and key in first else Unseen()
            return operations.attribute(s, given[0], key)
        case "setattr":
            return operations.set_member(s, *given)
        case "typing.cast":
            return given[1]
        case "dict":
            return _changed(s, first if isinstance(first, Table) else Table(), named)
        case "dataclasses.replace" if isinstance(first, Table):
            return _changed(s, first, named)
        case "copy.copy" | "copy.deepcopy":
            return _copy(s, given[0], levels=NESTING if name == "copy.deepcopy" else 0)
        case "collections.deque":
            return _queue(s, given, named, node)
        case _ if name.startswith("langchain") and name.endswith(".trim_messages"):
            return _trimmed(s, given[0] if given else named["messages"], named, node)
    return _iterated(s, name, given, named, node, apply)


def _iterated(
    s: ReplayState, name: str, given: list[Any], named: dict[str, Any], node: ir.Node, apply: Apply
) -> Any:
    def members(index: int = 0) -> list[Any]:
        return list(s.paid(s.as_list(given[index]))) if index < len(given) else []

    match name:
        case "list" | "iter" | "tuple":
            return members()
        case "set" | "frozenset":
            return set(map(operations.key_of, members()))
        case "reversed":
            return members()[::-1]
        case "sorted":
            is_plain = "key" not in named and all(isinstance(one, int) for one in members())
            ordered = sorted(members()) if is_plain else members()
            return ordered[::-1] if s.truth(named.get("reverse")) else ordered
        case "enumerate":
            return list(enumerate(members(), known(given[1] if len(given) > 1 else named.get("start", 0))))
        case "zip":
            return list(zip(*map(members, range(len(given))), strict=False))
        case "itertools.chain":
            return [one for index in range(len(given)) for one in members(index)]
        case "range":
            if len(given) == 1 and type(known(given[0])) is Unseen:
                return [0]
            span = range(*(int(s.as_number(one)) for one in given))
            return list(s.paid(span))
        case "next":
            return members()[0] if members() else given[1]
        case "map":
            return [apply(given[0], one) for one in members(1)]
        case "filter":
            tests = (one if given[0] is None else apply(given[0], one) for one in members(1))
            return [one for one, test in zip(members(1), tests, strict=True) if s.truth(test) is not False]
        case "itertools.islice":
            bounds = [s.as_number(one) for one in given[1:]]
            s.make_room(bounds)
            kept = members()[slice(*bounds)]
            s.cut(node, members(), kept)
            return kept
    return UNSET


def _is_instance(s: ReplayState, value: Any, kind: Any) -> bool | None:
    if isinstance(kind, tuple | list):
        answers = {_is_instance(s, value, known(one)) for one in kind}
        return True in answers or (None if None in answers else False)
    if type(value) is Unseen:
        return None
    name = kind.name if isinstance(kind, Library) else str(kind.path[-1]) if kind.path else ""
    name = name.rpartition(".")[2]
    if name in _TYPES:
        s.wants_blocks |= name == "list" and is_said(value)
        return isinstance(value, _TYPES[name])
    if not isinstance(value, Table):
        return False
    role = next((ROLE_WORDS[word] for word in snake(name).split("_") if word in ROLE_WORDS), None)
    # pydantic-ai's ModelRequest and ModelResponse say nothing of a role.
    return None if role is None or name.startswith("Model") else role == value.get("role")


def _changed(s: ReplayState, table: Table, changes: dict[str, Any]) -> Table:
    copy = table.duplicate()
    if changes or table.number is None:
        copy.update(changes)
        copy.stamp = s.stamp()
    return copy


def _copy(s: ReplayState, value: Any, levels: int) -> Any:
    value = known(value)
    s.spend(1)
    if isinstance(value, list):
        return [_copy(s, one, levels - 1) for one in value] if levels else s.paid(value[:])
    if not isinstance(value, Table):
        return value
    copy = value.duplicate()
    if levels:
        copy.update({key: _copy(s, one, levels - 1) for key, one in value.items() if type(one) is not str})
    return copy


def _queue(s: ReplayState, given: list[Any], named: dict[str, Any], node: ir.Node) -> list[Any]:
    members = list(s.as_list(given[0])) if given else []
    length = s.as_number(given[1] if len(given) > 1 else named.get("maxlen"))
    if not length:
        return members
    s.make_room([length])
    s.limits.add(type(length))
    # A queue that starts empty is filled by other code.
    before = members if s.holds_messages(members) else s.history
    s.cut(node, before[:], before[-length:])
    return members[-length:]


def _trimmed(s: ReplayState, messages: Any, named: dict[str, Any], node: ir.Node) -> list[Any]:
    """LangChain's `trim_messages`, whose default strategy keeps the last messages that fit."""
    members, counter = list(s.as_list(messages)), known(named.get("token_counter"))
    counts_messages = counter == Library("builtins.len")
    left = s.as_number(named["max_tokens"], is_budget=not counts_messages)
    s.make_room([left] if counts_messages else [left, Size()])
    keeps_last = known(named.get("strategy")) != "first"
    s.limits |= {type(left), int if counts_messages else Size}
    kept = []
    for member in reversed(members) if keeps_last else members:
        left -= 1 if counts_messages else s.tokens(member)
        if left < 0:
            break
        kept.append(member)
    kept = kept[::-1] if keeps_last else kept
    s.cut(node, members, kept)
    return kept


def method(
    s: ReplayState, owner: Any, name: str, given: list[Any], named: dict[str, Any], node: ir.Node
) -> Any:
    """The result of a method of a list, dict, set or string, or UNSET if it is not modelled."""
    if type(known(owner)) is Unseen:
        if name in ("get", "setdefault") and given:
            return operations.item(s, owner, operations.key_of(given[0]))
        if name == "copy" and not given:
            return owner
        if name not in LIST_METHODS or (name == "pop" and given and isinstance(given[0], str)):
            return UNSET
    owner = s.as_list(owner) if type(owner) is Unseen else owner
    if isinstance(owner, list):
        return _of_list(s, owner, name, given, node)
    if isinstance(owner, Table):
        return _of_table(s, owner, name, given, named)
    if isinstance(owner, set) and name in _SET_METHODS:
        return getattr(owner, name)(*map(operations.key_of, given))
    if isinstance(owner, set) and name == "update":
        return owner.update(map(operations.key_of, s.paid(s.as_list(given[0]))))
    if not isinstance(owner, str):
        return UNSET
    if name == "join":
        return s.joined(owner, s.as_list(given[0]))
    if name in _TEXT_METHODS:
        return s.paid(getattr(s.paid(owner), name)(*map(known, given)))
    if name in ("format", "replace"):
        return s.paid(owner + s.as_text([*given, *named.values()]))
    return owner if name in ("encode", "decode") else UNSET


def _of_list(s: ReplayState, members: list[Any], name: str, given: list[Any], node: ir.Node) -> Any:
    match name:
        case "append" | "appendleft" | "insert":
            position = {"append": len(members), "appendleft": 0}.get(name)
            members.insert(s.as_number(given[0]) if position is None else position, given[-1])
            s.grown = members
        case "extend":
            members.extend(s.paid(s.as_list(given[0])))
            s.grown = members
        case "pop" | "popleft" | "remove":
            before = members[:]
            position = (
                _position(s, members, given[0]) if name == "remove" else known(given[0]) if given else -1
            )
            taken = members.pop(0 if name == "popleft" else position)
            s.cut(node, before, members)
            return taken
        case "reverse":
            s.paid(members).reverse()
        case "clear":
            members.clear()
        case "copy":
            return s.paid(members[:])
        case "index":
            return _position(s, members, given[0])
        case "sort":
            pass
        case _:
            return UNSET
    return None


def _position(s: ReplayState, members: list[Any], wanted: Any) -> int:
    return [bool(operations.equals(known(wanted), known(one))) for one in s.paid(members)].index(True)


def _of_table(s: ReplayState, table: Table, name: str, given: list[Any], named: dict[str, Any]) -> Any:
    key = operations.key_of(given[0]) if given else None
    default = given[1] if len(given) > 1 else None
    match name:
        case "get":
            return s.field(table, key) if table.number is not None else table.get(key, default)
        case "pop":
            return table.pop(key, default)
        case "setdefault":
            return table.setdefault(key, default)
        case "update":
            table.update(*(one for one in map(known, given) if isinstance(one, Table)), **named)
            table.stamp = s.stamp()
            return None
        case "items" | "keys" | "values":
            return list(getattr(table, name)())
        case "copy" | "model_copy" | "model_dump" | "dict" | "to_dict":
            return _changed(s, table, known(named.get("update", {})))
        case "_replace":
            return _changed(s, table, named)
    return UNSET
