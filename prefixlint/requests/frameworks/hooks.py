"""The values that described libraries make, for the rest of the evaluator.

Each test here is quick. The modules that do the work read messages, so they are imported only when needed.
"""

from __future__ import annotations

import posixpath
from functools import partial

from prefixlint.interpreter import calls, objects, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Entries,
    FilePath,
    Function,
    Instance,
    Unknown,
    Value,
    library,
)
from prefixlint.model.site import Site
from prefixlint.semantics import templates, unread
from prefixlint.source.syntax import dotted

CHAIN = "a chain of a framework's steps"


def piped(m: Machine, left: Value, right: Value, site: Site) -> Value | None:
    """`left | right`, where one of them comes from a library that makes chains so."""
    for side in (left, *m.options(right)):
        if isinstance(side, Unknown) and side.is_library and m.world.frameworks.pipes(side.name):
            name = f"{side.name.partition('.')[0]}.chain"
            return Unknown(CHAIN, site, "opaque", name, True, inputs=(left, right))
    return None


def filled(m: Machine, callee: Unknown, arguments: Arguments) -> Value | None:
    """The result of a method that fills a described template."""
    method = callee.name.rpartition(".")[2]
    if method not in m.world.frameworks.fills or not callee.is_library or callee.base is None:
        return None
    from prefixlint.requests.frameworks import runs

    found = runs.filled_by(m, callee.base, method, arguments)
    if found is None:
        return None
    row, result = found
    return m.new_dict(Entries({row.result_key: result}), arguments.site) if row.result_key else result


def own_source(m: Machine, function: Function, arguments: Arguments) -> Value | None:
    """The result of a function of the project that a rule lists as a source, by a name that may export it."""
    definition = function.routine.definition
    if definition is None or function.routine.inline:
        return None
    module = definition.module.name
    while module:
        name = f"{module}.{definition.qualified_name}"
        if found := m.world.sources.calls.get(name):
            return unread.from_source(m, found, library(name, arguments.site), arguments)
        module = module.rpartition(".")[0]
    return None


def provided(m: Machine, instance: Instance, name: str, site: Site) -> Value | None:
    """A field that a described class decorator gives to the objects of a class."""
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
            return templates.parsed_data(m, FilePath(path, site, True), arguments)
        if name in row.lists:
            methods = (method.name for method in cls.methods if row.lists[name] in method.decorators)
            call = partial(calls.call_method, m, instance, arguments=arguments)
            return m.new_list(tuple(m.later(partial(call, method)) for method in methods), site)
    return None
