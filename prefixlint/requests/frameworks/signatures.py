"""The system text that DSPy makes from a signature: its inputs, its outputs, their layout, its instructions.

Read from `ChatAdapter` of dspy 3.5.1. The words that the adapter adds are not spelt out.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.interpreter import expressions, limits, objects, text
from prefixlint.interpreter.values import (
    EMPTY,
    NONE,
    Arguments,
    Class,
    Concat,
    Const,
    Dict,
    Item,
    Tuple,
    Unknown,
    Value,
    calls_behind,
    leaves,
    written_at,
)
from prefixlint.requests.piece_writer import PieceWriter

_MAKERS = ("dspy.Signature", "dspy.make_signature", "dspy.ensure_signature")


class _Field(Struct, frozen=True):
    name: str
    is_output: bool
    description: Value


class _Signature(Struct, frozen=True):
    fields: tuple[_Field, ...]
    instructions: Value


def system_text(w: PieceWriter, signature: Value) -> Value:
    return _each(w, signature, partial(_written, w), 0)


def _written(w: PieceWriter, signature: _Signature) -> Value:
    def placed(value: Value, label: str) -> Value:
        return text.place(w.m, value, written_at(value, w.site), w.frame, label=label, among_words=True)

    parts: list[Item] = []
    for field in sorted(signature.fields, key=lambda field: field.is_output):
        parts += (Const(f"`{field.name}`: "), placed(field.description, ""), Const("\n"))
    layout = Unknown("the layout of the fields, which DSPy adds", w.site, "setting")
    return Concat((*parts, layout, placed(signature.instructions, "instructions")))


def _each(w: PieceWriter, value: Value, then: Callable[[_Signature], Value], depth: int) -> Value:
    """The result of `then` for each signature that the value can be."""

    def read(one: Value) -> Value:
        if isinstance(one, Class):
            return then(_of_class(w, one))
        if text.is_text(one):
            return then(_Signature(_named_in(w, one), EMPTY))
        given = one.arguments if isinstance(one, Unknown) else None
        if not isinstance(one, Unknown) or given is None or not one.is_library or depth > limits.CALL_DEPTH:
            return then(_Signature((), one))
        method = "make" if one.name in _MAKERS else one.name.rpartition(".")[2]
        base = given.get(0, "signature") if method == "make" else next(calls_behind(one.base), None)
        base = base or (NONE if method == "make" else expressions.receiver_of(w.m, given))
        table = w.m.force(base)
        if isinstance(table, Dict):
            fields = tuple(_field(w, str(name), field) for name, field in w.m.entries(table).known.items())
            return then(_edited(w, method, given, _Signature(fields, EMPTY)))
        return _each(w, base, lambda old: then(_edited(w, method, given, old)), depth + 1)

    return w.m.each(value, read)


def _of_class(w: PieceWriter, cls: Class) -> _Signature:
    read = partial(objects.attribute, w.m, cls, site=w.site, frame=w.frame)
    documented = next(
        (one.node.docstring for one in cls.info.lineage if one.node and one.node.docstring), None
    )
    instructions = read("__doc__") if cls.info.lookup("__doc__") else None
    written = Const(documented.value, documented.site) if documented else EMPTY
    return _Signature(
        tuple(_field(w, name, read(name)) for name in cls.info.field_order), instructions or written
    )


def _named_in(w: PieceWriter, spelt: Value) -> tuple[_Field, ...]:
    """The fields of a signature that is written as text, such as `question, context -> answer`."""
    sides = (text.literal(w.m, spelt) or "").partition("->")[::2]
    names = (
        (part.partition(":")[0].strip(), bool(n)) for n, side in enumerate(sides) for part in side.split(",")
    )
    return tuple(_Field(name, is_output, EMPTY) for name, is_output in names if name.isidentifier())


def _field(w: PieceWriter, name: str, value: Value) -> _Field:
    field = w.m.force(value)
    if isinstance(field, Tuple):
        field = w.m.force([field, *leaves(field.items)][-1])
    if not isinstance(field, Unknown) or field.arguments is None:
        return _Field(name, False, EMPTY)
    return _Field(name, field.name.endswith("OutputField"), _description(field.arguments) or EMPTY)


def _description(given: Arguments) -> Value | None:
    return given.get(None, "desc") or given.get(None, "description")


def _edited(w: PieceWriter, method: str, given: Arguments, old: _Signature) -> _Signature:
    start = int(method == "insert")
    if method in ("make", "with_instructions"):
        return replace(old, instructions=given.get(int(method == "make"), "instructions") or old.instructions)
    if method == "append_instructions":
        added = given.get(0, "instructions") or EMPTY
        return replace(old, instructions=Concat((old.instructions, Const("\n\n"), added)))
    name = text.literal(w.m, given.get(start, "name") or NONE) or ""
    if method in ("prepend", "append", "insert"):
        new = _field(w, name, given.get(start + 1, "field") or NONE)
        return replace(old, fields=(new, *old.fields) if method == "prepend" else (*old.fields, new))
    if method == "delete":
        return replace(old, fields=tuple(field for field in old.fields if field.name != name))
    if method == "with_updated_fields" and (description := _description(given)):
        fields = (replace(one, description=description) if one.name == name else one for one in old.fields)
        return replace(old, fields=tuple(fields))
    return old
