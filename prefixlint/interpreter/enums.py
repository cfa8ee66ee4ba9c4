"""Enums of the project. A member is held as its value, and its class is found from where that is written."""

from __future__ import annotations

from collections.abc import Iterator

from prefixlint.interpreter import functions, objects
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.routines import Routine
from prefixlint.interpreter.values import Arguments, Const, Value
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import dotted


def is_enum(info: ClassInfo) -> bool:
    return info.extends("Enum")


def members(m: Machine, info: ClassInfo) -> Iterator[Value]:
    frame = Frame(info.definition.module)
    return (objects.class_attribute(m, info, name, info.definition.site, frame) for name in _names(info))


def _names(info: ClassInfo) -> list[str]:
    names = (dotted(node.targets[0]) for node in info.assignments if node.value)
    return [name for name in names if not name.startswith("_")]


def automatic_value(arguments: Arguments) -> Value | None:
    """What `auto()` gives: the member's name in lower case in a `StrEnum`, and otherwise its number."""
    info, name = arguments.frame.cls, _assigned(arguments.frame.definition)
    if info is None or name not in (names := _names(info)):
        return None
    return Const(name.lower() if info.extends("StrEnum") else names.index(name) + 1, arguments.site)


def _assigned(definition: Definition | None) -> str:
    node = next(iter(definition.code()), None) if definition and definition.kind == "statement" else None
    return dotted(node.targets[0]) if isinstance(node, ir.Assign) else ""


def attribute(m: Machine, value: Const, name: str, site: Site) -> Value | None:
    """A member's `name`, or a method or property of its class. None if the constant is no member."""
    is_python = value.site.path.endswith(".py")
    module = m.project.module(value.site.path) if is_python and not hasattr(str, name) else None
    if module is None:
        return None
    statement = module.definition_holding(value.site)
    if statement is None or statement.owner is None or statement.kind != "statement":
        return None
    info = m.world.class_info(statement.owner)
    if not is_enum(info):
        return None
    found = info.lookup(name)
    if found is None or not isinstance(routine := found[1], Routine):
        return Const(_assigned(statement), site) if name == "name" else None
    method = functions.method_of(found[0], routine, value)
    return functions.enter(m, method, Arguments(site, Frame(module))) if routine.is_property else method
