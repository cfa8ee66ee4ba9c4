"""Reading the paths and conditions of the catalog from the arguments of a call."""

from __future__ import annotations

from functools import partial

from prefixlint.catalog.layouts import Condition, Conditions
from prefixlint.index.frameworks import split_name
from prefixlint.interpreter import conditions, objects, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    Class,
    Concat,
    Const,
    Dict,
    Dumped,
    Function,
    Instance,
    Unknown,
    Value,
    leaves,
)
from prefixlint.requests.fields import fields_of
from prefixlint.requests.frameworks import described
from prefixlint.requests.piece_writer import PieceWriter


def at(w: PieceWriter, root: Value, path: str, unseen: Value = MISSING) -> Value:
    """The argument at a path. MISSING where it is not given, and `unseen` where that cannot be told."""
    for step in path.split("."):
        root = w.m.each(root, partial(_step, w, step, unseen))
    return root


def _step(w: PieceWriter, step: str, unseen: Value, value: Value) -> Value:
    m = w.m
    if isinstance(value, Concat) and value.parts and isinstance(value.parts[0], Dumped):
        return m.each(value.parts[0].source, partial(_step, w, step, unseen))
    if step == "*":
        return next(leaves(w.members(value)), MISSING)
    if isinstance(value, Class):
        is_there = step == "__doc__" or value.info.lookup(step)
        return objects.attribute(m, value, step, w.site, w.frame) if is_there else MISSING
    if one := described.object_of(m, value):
        return one.known.get(step, unseen if one.rest else MISSING)
    fields = fields_of(w, value)
    if fields is None:
        return unseen if isinstance(value, Unknown | Instance) else MISSING
    found = fields(step)
    is_open = m.entries(value).bases if isinstance(value, Dict) else getattr(value, "shadow", None)
    return unseen if found is MISSING and is_open else found


def is_one_of(value: Value, names: tuple[str, ...]) -> bool:
    """Whether it is of one of these classes, or has one of these decorators."""
    if isinstance(value, Function):
        return not value.routine.decorators.isdisjoint(names)
    if isinstance(value, Instance):
        return value.cls.extends(*(f".{name}" for name in names))
    return isinstance(value, Unknown) and value.is_library and split_name(value.name)[1] in names


def word(m: Machine, value: Value) -> str | None:
    """A value's text, or the name of a member of a library's enum, in lower case."""
    if isinstance(value, Unknown) and value.is_library and value.arguments is None:
        return value.name.rpartition(".")[2].lower()
    spelt = str(value.value) if isinstance(value, Const) else text.literal(m, value)
    return spelt and spelt.lower()


def met(w: PieceWriter, root: Value, tests: Conditions, *, if_unseen: bool = False) -> bool | None:
    """Whether any of the conditions holds for the arguments in `root`. None if one may.

    With `if_unseen`, an option may also be among arguments that are not seen.
    """
    unseen = _unseen(w) if if_unseen else MISSING
    answers = {_met(w, root, Condition(path=one) if isinstance(one, str) else one, unseen) for one in tests}
    return True if True in answers else None if None in answers else False


def _unseen(w: PieceWriter) -> Unknown:
    return Unknown("an argument that is not seen", w.site)


def _met(w: PieceWriter, root: Value, test: Condition, unseen: Value) -> bool | None:
    m = w.m
    if test.mentions:
        return any(map(m.project.mentioning, test.mentions))
    value = at(w, root, test.path, _unseen(w) if test.if_unseen else unseen)
    given = list(m.options(value))
    if test.holds:
        held = list(w.possible_members(value))
        is_open = unseen is not MISSING and any(
            isinstance(one, Unknown) and not one.is_library for one in held
        )
        return any(is_one_of(one, test.holds) for one in held) or (None if is_open else False)
    if test.at_least is not None:
        numbers = [one.value for one in given if isinstance(one, Const) and isinstance(one.value, int)]
        if any(isinstance(one, Unknown) for one in given):
            return None
        return len(numbers) == len(given) > 0 and min(numbers) >= test.at_least
    if test.one_of:
        words = [word(m, one) for one in given]
        return any(one in test.one_of for one in words) or (None if None in words else False)
    # What a library's constructor makes is there, though nothing else is known of it.
    is_object = any(isinstance(one, Unknown) and described.object_of(m, one) for one in given)
    return is_object or (bool(given) and conditions.truth(m, value))
