"""What a provider is told about a tool that the code holds as a function, a class or an object.

Frameworks differ in the wrapping and agree on the content, so each such tool becomes
`{"name": ..., "description": ..., "parameters": ...}`.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial

from msgspec.structs import replace

from prefixlint.catalog.tools import tool_spellings
from prefixlint.interpreter import calls, def_use, dicts, expressions, functions, objects, text
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.routines import Routine
from prefixlint.interpreter.values import (
    Arguments,
    Class,
    Const,
    Dict,
    Function,
    Instance,
    Unknown,
    Value,
    calls_behind,
)
from prefixlint.model.lifetime import Scope
from prefixlint.model.site import Site
from prefixlint.semantics import json_schemas
from prefixlint.source import ir
from prefixlint.source.syntax import constant_text, last_name, walk

Parts = dict[str, Value]
"""By role: `name`, `description`, `parameters`, and the `function` that supplies those that are absent."""

_SENT = ("name", "description", "parameters")


def declaration(m: Machine, tool: Value, site: Site, frame: Frame) -> Value:
    """The dict that is sent for a member of a tool list, or the member itself if nothing better is known."""
    if isinstance(tool, Class) and describes_itself(tool.info):
        tool = objects.construct(m, tool.info, Arguments(site, frame, rest=(Unknown("not seen", site),)))
    if isinstance(tool, Instance) and (converter := _converter(tool.cls)):
        converted = m.later(partial(calls.call_method, m, tool, converter.name, Arguments(site, frame)))
        if any(isinstance(one, Dict) for one in m.options(converted)):
            return converted
    parts = parts_of(m, tool, frame)
    if "description" not in parts and "parameters" not in parts:
        return tool
    return m.new_table({role: parts[role] for role in _SENT if role in parts}, _home(tool, site))


def as_json(m: Machine, value: Value) -> Value:
    """The JSON form of a class, function or SDK record inside a tool or a response format."""
    match value:
        case Class():
            return json_schemas.of_class(m, value.info)
        case Instance(arguments=Arguments() as given) if value.cls.field_order:
            return objects.as_dict(m, value, given.only())
        case Function():
            declared = declaration(m, value, m.site, value.closure)
            return declared if declared is not value else Unknown("a function", m.site, "setting")
        case Unknown(is_library=True, arguments=Arguments(positional=()) as given) if given.keywords:
            is_record = m.world.sdks.knows(value.name) and value.name.rpartition(".")[2][:1].isupper()
            return m.new_table(given.keywords, value.site) if is_record else value
    return value


def describes_itself(info: ClassInfo) -> bool:
    """Whether a class is a tool: it has methods, a name, and a description or parameters."""
    name, description, parameters = (_member_for(info, _spellings()[role]) for role in _SENT)
    return bool(name and (description or parameters)) and any(one.methods for one in info.lineage)


def is_described_alike(heir: ClassInfo, base: ClassInfo) -> bool:
    """Whether a subclass inherits all that gives a tool its name and its description."""
    names = ("__init__", *_spellings()["name"], *_spellings()["description"])
    owners = (found[0] for name in names if (found := heir.lookup(name)))
    return all(owner in base.lineage for owner in owners)


def is_base_of_tools(info: ClassInfo) -> bool:
    """Whether a class declares a description and a name or parameters, if only for subclasses to fill in."""
    name, description, parameters = (
        any(info.lookup(one) or info.lookup(f"get_{one}") for one in _spellings()[role]) for role in _SENT
    )
    return description and (name or parameters)


def parts_of(m: Machine, tool: Value, frame: Frame) -> Parts:
    """The name, description and parameters of a tool, as far as they are known."""
    match tool:
        case Function():
            return _of_function(m, tool)
        case Class():
            return _named_after(m, tool.info) | {"parameters": json_schemas.of_class(m, tool.info)}
        case Instance():
            return _of_object(m, tool, frame)
        case Unknown(shadow=Dict() as edits):
            return (found := parts_of(m, replace(tool, shadow=None), frame)) and found | _edited(
                m, m.named_entries(edits)
            )
        case Unknown():
            return _of_unread(m, tool, frame)
    return {}


@cache
def _spellings() -> dict[str, tuple[str, ...]]:
    known = tool_spellings()
    return {role: getattr(known, role) for role in (*_SENT, "function")}


def role_of(attribute: str) -> str | None:
    """Which part of a tool an attribute or keyword of this name holds, or None."""
    return next((role for role, spellings in _spellings().items() if attribute in spellings), None)


def _by_role(m: Machine, named: Mapping[str, Value]) -> Parts:
    parts = ((role_of(name), value) for name, value in reversed(list(named.items())))
    return {role: value for role, value in parts if role and not _is_none(m, value)}


def _is_none(m: Machine, value: Value) -> bool:
    return isinstance(known := m.force(value), Const) and known.value is None


def _edited(m: Machine, fields: Mapping[str, Value]) -> Parts:
    """The parts that the code has assigned, as in `search.description = ...`."""
    return _by_role(m, {"description" if name == "__doc__" else name: fields[name] for name in fields})


def _completed(m: Machine, parts: Parts, frame: Frame) -> Parts:
    """The parts, with the missing ones taken from the tool's function."""
    runs = m.force(parts["function"]) if "function" in parts and not parts.keys() >= {*_SENT} else None
    return (parts_of(m, runs, frame) if isinstance(runs, Function | Class) else {}) | parts


def _named_after(m: Machine, info: ClassInfo) -> Parts:
    docstring = json_schemas.cleaned(m, info.node.docstring if info.node else None)
    return {"name": Const(info.name, info.definition.site)} | (
        {"description": docstring} if docstring else {}
    )


def _home(tool: Value, otherwise: Site) -> Site:
    """The site where a tool is defined."""
    if isinstance(tool, Function) and tool.routine.node:
        return tool.routine.node.site
    info = tool.cls if isinstance(tool, Instance) else tool.info if isinstance(tool, Class) else None
    return info.definition.site if info else otherwise


# Functions


def defining_frame(function: Function) -> Frame:
    """The frame in which a function's decorators and annotations are evaluated, once, at its definition."""
    frame = (function.defined or function.closure).snapshot()
    frame.criterion = None
    if function.routine.inline is None:
        frame.kept, frame.cls = Scope.PROCESS, function.owner
    return frame


def own_parameters(function: Function) -> tuple[ir.Parameter, ...]:
    """A function's parameters, without `self` if it is a bound method."""
    node = function.routine.node
    return node.parameters[function.receiver is not None :] if node else ()


def _of_function(m: Machine, function: Function) -> Parts:
    node, frame = function.routine.node, defining_frame(function)
    if node is None:
        return {}
    offered = (
        json_schemas.Property(one.name, one.site, one.annotation, one.default, frame)
        for one in own_parameters(function)
        if one.kind in ("positional", "keyword") and not _is_injected(one)
    )
    parts: Parts = {
        "name": Const(node.name, node.site),
        "parameters": m.later(partial(json_schemas.of_parameters, m, list(offered), node.site)),
    }
    if docstring := json_schemas.cleaned(m, node.docstring):
        parts["description"] = docstring
    for decorator in reversed(node.decorators):
        if isinstance(decorator, ir.Call):
            parts |= _given(m, calls.arguments_of(m, frame, decorator))
    return parts | _edited(m, m.named_entries(dicts.attributes_of(m, function)))


def _is_injected(parameter: ir.Parameter) -> bool:
    known = tool_spellings()
    nodes = walk(parameter.annotation) if parameter.annotation else ()
    types = (node for node in nodes if isinstance(node, ir.Name | ir.Attribute))
    return parameter.name in known.injected_names or any(
        last_name(one) in known.injected_types for one in types
    )


def _given(m: Machine, arguments: Arguments) -> Parts:
    """The parts in the arguments of a decorator or constructor. Positional ones are told apart by type."""
    parts: Parts = {}
    for value in map(m.force, arguments.positional):
        if text.is_text(value):
            is_name = (text.literal(m, value) or "").replace("-", "_").isidentifier()
            parts.setdefault("name" if is_name and "name" not in parts else "description", value)
        elif isinstance(value, Function | Class):
            parts.setdefault("function", value)
        elif isinstance(value, Dict):
            parts.setdefault("parameters", value)
    return parts | _by_role(m, arguments.keywords)


def _of_unread(m: Machine, tool: Unknown, frame: Frame) -> Parts:
    """The parts of a tool that a library wraps, as in `Tool(search)` or `tool("find")(search)`."""
    parts: Parts = {}
    for call in calls_behind(tool) if tool.is_library else ():
        assert call.arguments is not None
        parts = _given(m, call.arguments) | parts
        if isinstance(call.base, Unknown) and call.base.arguments is None:
            break  # The earlier calls made the receiver, as in `Agent(...).as_tool(...)`.
    if "function" in parts and isinstance(m.force(parts["function"]), Function | Class):
        return _completed(m, parts, frame)
    if function := _function_behind(tool):
        return _of_function(m, function)
    # With keywords alone it is an SDK's own record, and is sent as it is written.
    return parts if tool.arguments and tool.arguments.positional else {}


def _function_behind(value: Value | None) -> Function | None:
    """The function at the base of an unknown attribute chain, such as `search` in `search.to_schema()`."""
    while isinstance(value, Unknown):
        value = value.base
    return value if isinstance(value, Function) else None


# Objects


def _converter(info: ClassInfo) -> Routine | None:
    """The class's method that takes no arguments and builds a tool's dict, found by that dict's keys."""
    for method in (method for one in info.lineage for method in one.methods if "description" in method.text):
        node = method.node
        is_a_part = method.is_property or role_of(method.name.removeprefix("get_"))
        if node and len(node.parameters) == 1 and not is_a_part:
            tables = (inner for inner in walk(node) if isinstance(inner, ir.DictDisplay))
            keys = {constant_text(key) for table in tables for key, _ in table.entries}
            if {"name", "description"} <= keys and not keys.isdisjoint(tool_spellings().parameters):
                return method
    return None


def _member_for(info: ClassInfo, spellings: tuple[str, ...]) -> str | None:
    """The first of the spellings, or its `get_` form, to which the class gives a value."""
    for name in (name for spelling in spellings for name in (spelling, f"get_{spelling}")):
        found = info.lookup(name)
        member = found[1] if found else None
        is_declared = (
            member[0].value is None if isinstance(member, tuple) else getattr(member, "is_abstract", False)
        )
        if member and not is_declared:
            return name
        if any(functions.is_constructor(method) for one in info.lineage for method in one.writers_of(name)):
            return name
    return None


def _of_object(m: Machine, tool: Instance, frame: Frame) -> Parts:
    def read(role: str, name: str) -> Value:
        value = m.force(objects.attribute(m, tool, name, tool.site, frame))
        is_getter = role != "function" and isinstance(value, Function)
        return calls.call(m, value, Arguments(tool.site, frame)) if is_getter else value

    info = tool.cls
    passed = tool.arguments.keywords if tool.arguments else {}
    parts = _handed_to_the_base(m, tool)
    for role, spellings in _spellings().items():
        held = (name for name in spellings if name in passed or name in m.entries(tool).known)
        declared = (name for name in spellings if name in info.field_order)
        if name := next(held, None) or _member_for(info, spellings) or next(declared, None):
            value = m.force(m.later(partial(read, role, name)))
            is_seen = not isinstance(value, Unknown) and not _is_none(m, value)
            parts = parts | {role: value} if is_seen else {role: value} | parts
    if isinstance(m.force(parts.get("parameters", Unknown("", tool.site))), Unknown):
        parts |= _type_argument(m, info)
    parts = _completed(m, parts, frame)
    return _named_after(m, info) | parts if "parameters" in parts else parts


def _handed_to_the_base(m: Machine, tool: Instance) -> Parts:
    """The parts that `super().__init__(name=..., description=...)` passes to a library's base class."""
    constructor = tool.cls.own("__init__")
    is_handed = isinstance(constructor, Routine) and "super()" in constructor.text and tool.cls.library_bases
    return _edited(m, fields_after_init(m, tool)) if is_handed else {}


def fields_after_init(m: Machine, instance: Instance) -> dict[str, Value]:
    """The fields that an instance's own constructor sets, or hands on to a base class by keyword."""
    found, maker = instance.cls.lookup("__init__"), replace(instance.maker.without_stack(), criterion=None)

    def initialised() -> Value:
        if found and isinstance(found[1], Routine):
            function = Function(found[1], Frame(found[0].definition.module), found[0], instance)
            given = replace(instance.arguments or Arguments(instance.site, maker), frame=maker)
            functions.enter(m, function, given, frozenset({def_use.EVERY_FIELD}), wants_result=False)
        return m.new_dict(m.entries(instance), instance.site)

    left = m.force(m.later(initialised))
    return m.named_entries(left) if isinstance(left, Dict) else {}


def _type_argument(m: Machine, info: ClassInfo) -> Parts:
    """The parameters from the type argument in `class Search(Tool[SearchArguments])`."""
    for base in info.node.bases if info.node else ():
        if isinstance(base, ir.Subscript):
            first = (
                base.index.items[0] if isinstance(base.index, ir.Display) and base.index.items else base.index
            )
            model = m.force(expressions.delay(m, Frame(info.definition.module), first))
            if isinstance(model, Class) and model.info.field_order:
                return {"parameters": model}
    return {}
