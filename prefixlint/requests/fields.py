"""Reading the fields and the role of a message, whether it is a dict, an object or a library's type."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from prefixlint.interpreter import dicts, objects, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Dict, Function, Instance, Unknown, Value
from prefixlint.model.request import ROLES, Part
from prefixlint.requests.piece_writer import PieceWriter

ROLE_CLASS = re.compile(
    r"(?<![a-z])(System|Developer|User|Human|Assistant|AI)(?:Prompt|Chat)?(?:Message|Msg|Part)(?:Param)?$"
)

Fields = Callable[[str], Value]
"""Reads a key of a dict, a field of an object or an argument of a constructor. MISSING if there is none."""


def fields_of(w: PieceWriter, value: Value) -> Fields | None:
    """A reader of a value's fields. None if it is no dict, object or message of a library."""
    m = w.m
    if isinstance(value, Dict) or (isinstance(value, Unknown) and isinstance(value.shadow, Dict)):
        table = dicts.as_dict(m, value)
        assert table is not None
        # A library's block that is written to later keeps the arguments of its constructor.
        made = value.arguments if isinstance(value, Unknown) and value.is_library else None
        first = made.keywords if made else {}
        return lambda name: m.entries(table).known.get(name, first.get(name, MISSING))
    if isinstance(value, Instance) and value.arguments is not None:
        return partial(_field, w, value)
    if isinstance(value, Unknown) and value.is_library and (given := value.arguments) is not None:
        kind = m.world.sdks.message_type(value.name)
        if kind is None and not m.world.sdks.knows(value.name) and not _looks_like_message(value):
            return None
        by_custom = ("content",) if _role_by_name(value.name) else ()
        names = kind.positional if kind and kind.positional else by_custom
        known = dict(zip(names, given.positional, strict=False)) | given.keywords
        return lambda name: known.get(name, MISSING)
    return None


def _looks_like_message(value: Unknown) -> bool:
    return bool(
        _role_by_name(value.name) or (value.arguments and {"role", "text"} & set(value.arguments.keywords))
    )


def _field(w: PieceWriter, instance: Instance, name: str) -> Value:
    assert instance.arguments is not None
    m, cls = w.m, instance.cls
    is_set = name in m.entries(instance).known or name in instance.arguments.keywords or cls.lookup(name)
    constructors = (method for info in cls.lineage for method in info.methods if method.name == "__init__")
    if not is_set and not any(f"self.{name} " in method.text for method in constructors):
        return MISSING
    value = m.force(objects.attribute(m, instance, name, instance.site, w.frame))
    if not isinstance(value, Function | Unknown):
        return value
    otherwise = value if isinstance(value, Unknown) and name != "role" else MISSING
    return instance.arguments.keywords.get(name, otherwise)


def _role_by_name(name: str) -> str | None:
    if found := ROLE_CLASS.search(name):
        return found[1].lower()
    last = name.rpartition(".")[2].removeprefix("from_")
    return last if last in ROLES and "Message" in name else None


def message_role(w: PieceWriter, value: Value) -> Part | None:
    """The part of a request that a value is. None if it is no message."""
    fields = fields_of(w, value)
    return role_of(w.m, value, fields) if fields else None


def role_of(m: Machine, value: Value, fields: Fields) -> Part | None:
    """The part of a request that a message is, by its `role` or its class. None if neither says."""
    roles = set()
    for role in m.options(fields("role")):
        # A member of a library's enum is known by its name.
        spelt = (
            role.name.rpartition(".")[2]
            if isinstance(role, Unknown) and role.is_library
            else text.literal(m, role)
        )
        roles.add(ROLES.get((spelt or "").lower()))
    if "system" in roles:
        return "system"
    if roles:
        return min(filter(None, roles), default=None, key=lambda role: role != "user")
    name = value.cls.name if isinstance(value, Instance) else value.name if isinstance(value, Unknown) else ""
    if isinstance(value, Instance):
        # A subclass of a library's message has the role of its base, whatever its own name.
        bases = value.cls.library_bases
        name = next((base for base in bases if _role_by_name(base) or m.world.sdks.message_type(base)), name)
    kind = m.world.sdks.message_type(name)
    return ROLES.get((kind and kind.role) or _role_by_name(name) or "")
