"""Models of introspection, copying, and functions such as `partial` that call another function."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from prefixlint.interpreter import calls, dicts, enums, merging, objects, sequences, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    NONE,
    Arguments,
    Cell,
    Choice,
    Class,
    Const,
    Dict,
    Entries,
    FilePath,
    Function,
    Instance,
    Lazy,
    List,
    Native,
    Tuple,
    Unknown,
    Value,
    computed,
    leaves,
    map_items,
)
from prefixlint.model.site import Site
from prefixlint.semantics import introspection, strings
from prefixlint.semantics.registry import models
from prefixlint.source import ir


@models("types.SimpleNamespace", needs=0)
def _namespace(m: Machine, arguments: Arguments) -> Value:
    return Native(
        attribute=lambda name, site: arguments.keywords.get(name) or Unknown("not set", site, name=name)
    )


@models("inspect.signature", read=introspection.signature)
@models("typing.get_type_hints", "inspect.get_annotations", read=introspection.type_hints)
def _of_function(
    m: Machine, arguments: Arguments, *, read: Callable[[Machine, Function, Site], Value]
) -> Value:
    site = arguments.site
    return m.each(
        arguments.positional[0],
        lambda one: read(m, one, site) if isinstance(one, Function) else computed(site, one),
    )


@models("inspect.getdoc")
def _docstring(m: Machine, arguments: Arguments) -> Value:
    docstring = objects.attribute(m, arguments.positional[0], "__doc__", arguments.site, arguments.frame)
    return m.each(
        docstring, lambda one: strings.dedent(m, one, is_docstring=True) if text.is_text(one) else one
    )


@models("inspect.getfile", "inspect.getsourcefile")
def _source_file(m: Machine, arguments: Arguments) -> Value:
    def file_of(value: Value) -> Value:
        if not isinstance(value, Class):
            return computed(arguments.site, value)
        return FilePath(value.info.definition.module.path, arguments.site, True)

    return m.each(arguments.positional[0], file_of)


@models("enum.auto", needs=0)
def _auto(m: Machine, arguments: Arguments) -> Value | None:
    return enums.automatic_value(arguments)


@models("isinstance", needs=2)
def _isinstance(m: Machine, arguments: Arguments) -> Value:
    classes = list(_alternatives(m, arguments.positional[1]))
    unknown = computed(arguments.site, arguments.positional[0], name="len")

    def check(value: Value) -> Value:
        answers = {_is_instance(value, cls) for cls in classes}
        return Const(True) if True in answers else unknown if None in answers else Const(False)

    return m.each(arguments.positional[0], check)


def _alternatives(m: Machine, kinds: Value) -> Iterator[Value]:
    """The classes in `(A, B)` or `A | B`."""
    kinds = m.force(kinds)
    if isinstance(kinds, Tuple) or (isinstance(kinds, Unknown) and kinds.name == "|"):
        for kind in leaves(kinds.items) if isinstance(kinds, Tuple) else kinds.inputs:
            yield from _alternatives(m, kind)
    else:
        yield kinds


def _is_instance(value: Value, cls: Value) -> bool | None:
    if isinstance(value, Instance) and isinstance(cls, Class):
        return cls.info in value.cls.lineage or (None if value.arguments is None else False)
    if isinstance(value, Const):
        kind = type(value.value).__name__
    elif isinstance(value, List):
        kind = value.kind
    else:
        is_text = text.is_text(value) or text.is_changing_text(value)
        kind = "str" if is_text else {Dict: "dict", Tuple: "tuple", Instance: "object"}.get(type(value), "")
    if kind and isinstance(cls, Unknown) and re.fullmatch(r"builtins\.(?:str|list|dict|tuple|int)", cls.name):
        return cls.name == f"builtins.{kind.replace('bool', 'int')}"
    return False if kind and isinstance(cls, Class) else None


@models("getattr", needs=2)
def _getattr(m: Machine, arguments: Arguments) -> Value | None:
    name = text.literal(m, arguments.positional[1])
    if name is None or not name.isidentifier():
        return Unknown("an attribute whose name is not known", arguments.site)
    value = objects.attribute(m, arguments.positional[0], name, arguments.site, arguments.frame)
    return merging.or_else(m, value, lambda: arguments.get(2) or MISSING)


@models("setattr", "builtins.object.__setattr__", needs=3)
def _setattr(m: Machine, arguments: Arguments) -> Value:
    owner, key, value = arguments.positional[:3]
    name = text.literal(m, key)
    return m.each(owner, lambda one: objects.set_attribute(m, one, name, value)) if name else NONE


@models("super", needs=0)
def _super(m: Machine, arguments: Arguments) -> Value:
    return objects.super_of(m, arguments)


@models("locals", needs=0)
def _locals(m: Machine, arguments: Arguments) -> Value:
    return dicts.from_arguments(m, replace(arguments, keywords=arguments.frame.variables))


@models("vars", "dataclasses.asdict", "attrs.asdict")
def _fields(m: Machine, arguments: Arguments) -> Value:
    return m.each(
        arguments.positional[0],
        lambda one: objects.as_dict(m, one, arguments) if isinstance(one, Instance) else one,
    )


@models("dataclasses.replace", "copy.copy")
def _copy(m: Machine, arguments: Arguments) -> Value:
    def copied(value: Value) -> Value:
        if isinstance(value, Instance):
            return objects.changed_copy(m, value, arguments)
        return m.copy(value) if isinstance(value, Cell) else value

    return m.each(arguments.positional[0], copied)


@models("copy.deepcopy")
def _deep_copy(m: Machine, arguments: Arguments) -> Value:
    def put_off(value: Value) -> Value:
        if not isinstance(value, Cell | Lazy | Choice):
            return value
        lazy = m.later(lambda: m.each(value, copied))
        # A lazy value without an expression is taken for an entry that may be absent.
        lazy.expr = (
            ir.Opaque(value.site, "a copy") if isinstance(value, Cell) else getattr(value, "expr", None)
        )
        return lazy

    def copied(value: Value) -> Value:
        if not isinstance(value, Cell):
            return value
        copy = m.copy(value)
        if isinstance(content := copy.initial, Entries):
            copy.initial = replace(content, known={key: put_off(one) for key, one in content.known.items()})
        elif isinstance(value, List):
            items = sequences.contents(m, value, arguments.frame)
            copy.initial = map_items(items, lambda one: (put_off(one),))
        return copy

    return m.each(arguments.positional[0], copied)


@models("typing.cast", "typing_extensions.cast", needs=2)
def _cast(m: Machine, arguments: Arguments) -> Value:
    return arguments.positional[1]


@models("functools.partial")
def _partial(m: Machine, bound: Arguments) -> Value:
    def call(arguments: Arguments) -> Value:
        return calls.call(m, bound.positional[0], replace(arguments.after(bound), node=None))

    return Native(call, bound=bound)


@models("asyncio.to_thread", "anyio.to_thread.run_sync")
def _to_thread(m: Machine, arguments: Arguments) -> Value:
    return calls.call(
        m, arguments.positional[0], replace(arguments, positional=arguments.positional[1:], node=None)
    )


def _unbound_method(m: Machine, arguments: Arguments, *, name: str) -> Value:
    receiver, *rest = arguments.positional
    return calls.call_method(m, receiver, name, replace(arguments, positional=tuple(rest), node=None))


for _owner, _names in (
    ("builtins.str", ("strip", "lstrip", "rstrip", "lower", "upper", "title", "format", "join")),
    ("datetime.datetime", ("strftime", "isoformat", "date")),
    ("datetime.date", ("strftime", "isoformat")),
):
    for _name in _names:
        models(f"{_owner}.{_name}", name=_name)(_unbound_method)
