"""What the interpreter asks about described libraries. The module implements `extensions.Hooks`."""

from __future__ import annotations

import posixpath
from functools import cache, partial
from itertools import accumulate

from prefixlint.index.sources import Sources
from prefixlint.interpreter import calls, dicts, objects, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Dict,
    Entries,
    FilePath,
    Function,
    Instance,
    Unknown,
    Value,
    library,
)
from prefixlint.model.site import Site
from prefixlint.requests.frameworks import callbacks, chains, middleware, slots, subclasses
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.semantics import data_files, settings_files, unread, unseen_templates
from prefixlint.source.syntax import dotted

piped = chains.piped
parameter = callbacks.argument


def filled(m: Machine, callee: Unknown, arguments: Arguments) -> Value | None:
    """The result of a method that fills a template or copies a request, on an object that is not read."""
    method, receiver = callee.name.rpartition(".")[2], callee.base
    if not isinstance(receiver, Unknown):
        return None
    if (row := middleware.row_of(m, receiver)) and method == row.copy:
        return middleware.overridden(
            PieceWriter(m, arguments.site, arguments.frame), row, receiver, arguments
        )
    if method == "get" and m.world.frameworks.is_state(receiver.name) and isinstance(receiver.shadow, Dict):
        return dicts.method(m, receiver.shadow, method, arguments.only(*arguments.positional[:1]))
    found = slots.filled_by(m, receiver, method, arguments) if callee.is_library else None
    if found is None:
        return unseen_templates.method(m, receiver, method, arguments)
    key, result = found[0].result_key, found[1]
    return m.new_dict(Entries({key: result}), arguments.site) if key else result


def own_source(m: Machine, function: Function, arguments: Arguments) -> Value | None:
    """The result of a function of the project that a rule lists as a source, by a name that may export it."""
    definition = function.routine.definition
    if definition is None or function.routine.inline:
        return None
    if name := _listed_as(m.world.sources, definition.module.name, definition.qualified_name):
        return unread.from_source(m, m.world.sources.calls[name], library(name, arguments.site), arguments)
    return None


@cache
def _listed_as(sources: Sources, module: str, function: str) -> str | None:
    packages = accumulate(module.split("."), "{}.{}".format)
    names = [name for package in packages if (name := f"{package}.{function}") in sources.calls]
    return names[-1] if names else None


def provided(m: Machine, instance: Instance, name: str, site: Site) -> Value | None:
    """A member that an object has from a library: by its base class, by validation or by a decorator."""
    return (
        subclasses.inherited(m, instance, name, site)
        or settings_files.nested_model(m, instance, name)
        or _from_decorator(m, instance, name, site)
    )


def _from_decorator(m: Machine, instance: Instance, name: str, site: Site) -> Value | None:
    cls = instance.cls
    if name not in m.world.frameworks.provided or cls.node is None:
        return None
    decorators = {dotted(decorator).rpartition(".")[2] for decorator in cls.node.decorators}
    arguments = Arguments(site, instance.maker)
    for row in (row for row in m.world.frameworks.decorators if row.name in decorators):
        if name in row.files:
            own = objects.class_attribute(m, cls, name, site, instance.maker) if cls.own(name) else MISSING
            folder = posixpath.dirname(cls.definition.module.path)
            path = posixpath.join(folder, text.literal(m, own) or row.files[name])
            return data_files.parsed_data(m, FilePath(path, site, True), arguments)
        if name in row.lists:
            methods = (method.name for method in cls.methods if row.lists[name] in method.decorators)
            call = partial(calls.call_method, m, instance, arguments=arguments)
            return m.new_list(tuple(m.later(partial(call, method)) for method in methods), site)
    return None
