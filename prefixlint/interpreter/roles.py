"""The roles of messages that are not seen.

Behind a system message that is seen, the unseen members of a list are the turns of a conversation. A test
that picks out the system message is false for them, so a converter keeps the system text in one piece.
"""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.interpreter import text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.replay.conversation import ROLE_WORDS
from prefixlint.interpreter.values import (
    MISSING,
    Dict,
    Form,
    Instance,
    Items,
    Repeat,
    Unknown,
    Value,
    leaves,
)
from prefixlint.source.syntax import snake


def note_turns(m: Machine, items: Items) -> None:
    """Mark the unseen members of a list as turns, if the list opens with a system message."""
    runs = [item for item in items[1:] if isinstance(item, Repeat)]
    first = items[0] if runs else None
    if isinstance(first, Value) and m.probe(lambda: _is_system_message(m, m.force(first))):
        for member in leaves(tuple(runs)):
            if isinstance(member, Unknown) and member.shape.form is None:
                member.shape = replace(member.shape, form=Form.TURN)


def holds_turns(m: Machine, items: Items) -> bool:
    """Whether a list grows by dicts that have a role."""
    members = leaves(tuple(item for item in items if isinstance(item, Repeat)))
    forced = map(m.force, members)
    return bool(
        m.probe(lambda: any(isinstance(one, Dict) and "role" in m.entries(one).known for one in forced))
    )


def _is_system_message(m: Machine, value: Value) -> bool:
    if isinstance(value, Dict):
        return names_the_system(m, m.entries(value).known.get("role", MISSING))
    if not isinstance(value, Instance | Unknown) or value.arguments is None:
        return False
    name = value.cls.name if isinstance(value, Instance) else value.name
    return is_system_class(name) or names_the_system(m, value.arguments.keywords.get("role", MISSING))


def is_system_class(name: str) -> bool:
    return any(ROLE_WORDS.get(word) == "system" for word in snake(name.rpartition(".")[2]).split("_"))


def names_the_system(m: Machine, value: Value) -> bool:
    return ROLE_WORDS.get((text.literal(m, value) or "").lower()) == "system"


def is_turn(value: Value | None) -> bool:
    return isinstance(value, Unknown) and value.shape.form is Form.TURN


def is_role_of_turn(value: Value) -> bool:
    if not isinstance(value, Unknown):
        return False
    owner = (
        value.base.base if value.name.endswith(".value") and isinstance(value.base, Unknown) else value.base
    )
    return is_turn(owner) and value.name.removesuffix(".value").endswith((".role", ".type"))
