"""Recognising an object of a class that `rules/libraries/` describes, and gathering its arguments."""

from __future__ import annotations

from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.catalog.libraries import Object, Template
from prefixlint.index.frameworks import Row
from prefixlint.interpreter import objects
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.routines import Routine
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Dict,
    Instance,
    Unknown,
    Value,
    calls_behind,
)
from prefixlint.model.site import Site
from prefixlint.semantics import data_files, paths, tools
from prefixlint.source.module import Definition


class DescribedObject(Struct, eq=False):
    """An object of a class that `rules/libraries/` describes, with the arguments that it was made with."""

    row: Row
    site: Site
    known: dict[str, Value]
    rest: tuple[Value, ...] = ()
    """Arguments that are not seen."""
    call: Arguments | None = None
    """The call of its constructor."""

    def as_dict(self, m: Machine) -> Dict:
        return m.new_table(self.known, self.site, self.rest)


def named(names: tuple[str, ...], arguments: Arguments) -> dict[str, Value]:
    """A call's arguments by name, where `names` are those of its positional parameters."""
    return dict(zip(names, arguments.positional, strict=False)) | arguments.keywords


def full_name(definition: Definition) -> str:
    return f"{definition.module.name}.{definition.qualified_name}"


def row_of_class(m: Machine, info: ClassInfo) -> Row | None:
    find = m.world.frameworks.constructors.find
    own = (find(full_name(one.definition), in_project=True) for one in info.lineage)
    return next(filter(None, (*own, *map(find, info.library_bases))), None)


def object_of(m: Machine, value: Value) -> DescribedObject | None:
    """The described object that a value is. None if it is not one."""
    if isinstance(value, Instance):
        return _of_subclass(m, value)
    return _of_library(m, value) if isinstance(value, Unknown) else None


def constructed(
    m: Machine, row: Row, call: Arguments, known: dict[str, Value] | None = None
) -> DescribedObject:
    """The object that a call makes, with what it takes from a file, a mapping or another object.

    `known` stands in for the call's own arguments.
    """
    made = DescribedObject(
        row, call.site, named(row.positional, call) if known is None else known, call.rest, call
    )
    sources = [made.known.get(name, MISSING) for name in row.inherits] if isinstance(row, Object) else []
    if path := paths.as_path(m, made.known.get(row.document, MISSING), made.site):
        sources.append(data_files.parsed_data(m, path, call))
    for source in (next(m.options(one), MISSING) for one in sources):
        if isinstance(source, Dict):
            made.known = m.named_entries(source) | made.known
        elif other := object_of(m, source):
            made.known, made.rest = other.known | made.known, made.rest + other.rest
        elif isinstance(source, Unknown):
            made.rest += (source,)
    return made


def _of_library(m: Machine, value: Unknown) -> DescribedObject | None:
    index, callee, given = m.world.frameworks, value.base, value.arguments
    if given is None:
        # Only its declared class is known. That is enough for a model, which holds no text.
        row = index.constructors.find(value.name) if value.is_library and value.origin == "opaque" else None
        is_a_model = isinstance(row, Object) and not row.system
        return DescribedObject(row, value.site, {}, (value,)) if row and is_a_model else None
    if not isinstance(callee, Unknown) or callee.arguments is not None:
        return None
    method, made = value.name.rpartition(".")[2], None
    is_constructor = value.is_library and next(calls_behind(callee), None) is None
    row = index.constructors.find(value.name) if value.is_library else None
    # A server's template is fetched by a method of a client.
    if row and (is_constructor or (isinstance(row, Template) and row.hosted)):
        made = constructed(m, row, given)
    elif isinstance(callee.base, Unknown) and (original := _of_library(m, callee.base)):
        for copy in original.row.copies:
            if method in copy.methods:
                known = original.known | named(copy.positional, given)
                made = replace(original, known=known, rest=original.rest + given.rest)
    if made is None and (row := index.making_methods.get(method)):
        made = constructed(m, row, given)
    if made is not None and isinstance(value.shadow, Dict):
        made.known |= m.named_entries(value.shadow)
    return made


def _of_subclass(m: Machine, instance: Instance) -> DescribedObject | None:
    """The described object for an instance of the project's subclass, with its fields for arguments."""
    given, cls = instance.arguments, instance.cls
    row = row_of_class(m, cls) if given else None
    if row is None or given is None:
        return None
    found = cls.lookup("__init__")
    if m.world.frameworks.constructors.find(full_name(cls.definition), in_project=True):
        return constructed(m, row, given)
    if found is None or not isinstance(found[1], Routine):
        read = partial(objects.attribute, m, instance, site=instance.site, frame=given.frame)
        fields: dict[str, Value] = {name: m.later(partial(read, name)) for name in cls.field_order}
        return constructed(m, row, given, fields | named(row.positional, given))
    return constructed(m, row, given, tools.fields_after_init(m, instance))
