"""What an annotation says about a value that is not seen."""

from __future__ import annotations

import re
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.index import imports
from prefixlint.interpreter import objects, sequences
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Choice, Const, Form, Lazy, Shape, Unknown, Value
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import dotted

_WRAPPERS = frozenset({"Optional", "Union", "Annotated", "Final", "ClassVar", "Awaitable", "Mapped"})
_BUILTIN = {
    **dict.fromkeys(("list", "List", "Sequence", "Iterable", "Iterator", "tuple", "Tuple"), Form.LIST),
    **dict.fromkeys(("dict", "Dict", "Mapping", "MutableMapping"), Form.DICT),
    **dict.fromkeys(("set", "Set", "frozenset", "FrozenSet"), Form.SET),
}
_SILENT = frozenset(
    {"str", "int", "float", "bool", "bytes", "object", "Any", "Callable", "Literal", "None", ""}
)


class _Type(Struct, frozen=True):
    name: str
    element: str = ""
    is_one_of_several: bool = False


@cache
def _read(annotation: ir.Expr) -> _Type:
    """The type that an annotation names. Of a union, the first member that is not None."""
    match annotation:
        case ir.Constant(value=str(quoted)):
            words = [word for word in re.findall(r"[\w.]+", quoted) if word not in (*_WRAPPERS, "None")]
            return _Type(words[0], words[-1], len(words) > 1) if words else _Type("")
        case ir.Operation(operands=options) | ir.Display(items=options):
            first, *others = [found for found in map(_read, options) if found.name] or [_Type("")]
            return replace(first, is_one_of_several=True) if others else first
        case ir.Subscript():
            name, index = dotted(annotation.value), annotation.index
            if name.rpartition(".")[2] in _WRAPPERS:
                return _read(index)
            is_mapping = _BUILTIN.get(name.rpartition(".")[2]) is Form.DICT and isinstance(index, ir.Display)
            return _Type(
                name, _read(index.items[-1] if is_mapping and isinstance(index, ir.Display) else index).name
            )
    return _Type(dotted(annotation))


def _meaning(m: Machine, name: str, frame: Frame) -> ClassInfo | str | None:
    if frame.module is None or name.rpartition(".")[2] in _SILENT or name.rpartition(".")[2] in _BUILTIN:
        return None
    found = imports.resolve(m.project, frame.module, name)
    if isinstance(found, Definition):
        return m.world.class_info(found) if found.kind == "class" else None
    return found if isinstance(found, str) else None


def project_class(m: Machine, annotation: ir.Expr, frame: Frame) -> ClassInfo | None:
    found = _meaning(m, _read(annotation).name, frame)
    return found if isinstance(found, ClassInfo) else None


def refine(m: Machine, value: Value, annotation: ir.Expr, frame: Frame) -> Value:
    """The value with what its annotation says, such as its class, on the paths where it is unknown."""
    if type(value) is Unknown and value.shape.form is None and _read(annotation) == _Type("str"):
        value.shape = replace(value.shape, form=Form.TEXT)
    if type(value) not in (Lazy, Unknown, Choice) or _read(annotation).name.rpartition(".")[2] in _SILENT:
        return value
    expr = value.expr if isinstance(value, Lazy) and value.expr else annotation
    return m.later(_refine_forced, m, value, annotation, frame, expr=expr)


def _refine_forced(m: Machine, value: Value, annotation: ir.Expr, frame: Frame) -> Value:
    return refine_now(m, m.force(value), annotation, frame)


def refine_now(m: Machine, value: Value, annotation: ir.Expr, frame: Frame) -> Value:
    if isinstance(value, Choice):
        arms = (arm if isinstance(arm, Const) else refine(m, arm, annotation, frame) for arm in value.arms)
        return Choice(value.fork, tuple(arms))
    if isinstance(value, Lazy):
        return refine(m, value, annotation, frame)
    if not isinstance(value, Unknown) or value.shadow is not None:
        return value
    declared = _read(annotation)
    builtin = _BUILTIN.get(declared.name.rpartition(".")[2])
    if builtin is Form.SET and declared.element != "int":
        return m.new_list(sequences.members(m, value, frame, value.site), annotation.site, "set")
    if builtin:
        element = _meaning(m, declared.element, frame)
        seen, element_class = value.shape, element if isinstance(element, ClassInfo) else None
        value.shape = Shape(seen.form or builtin, seen.element or element_class, seen.cause)
        return value
    meaning = _meaning(m, declared.name, frame)
    if isinstance(meaning, ClassInfo) and not meaning.extends("TypedDict", "Enum"):
        return objects.unseen_instance(m, meaning, value.name)
    if isinstance(meaning, str) and not value.is_library and m.world.sdks.knows(meaning):
        return replace(value, origin="opaque", name=meaning, is_library=True, base=None, children=None)
    return value
