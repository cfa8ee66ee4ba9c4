"""Attributes of, and calls to, things that the analysis cannot see into."""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.interpreter import calls, functions, merging, objects
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Class,
    Dict,
    ReasonCode,
    Unknown,
    Value,
    derived,
)
from prefixlint.model.site import Site


def attribute(m: Machine, value: Unknown, name: str, site: Site) -> Value:
    if value.is_library and name in m.world.sdks.transparent:
        return value
    if isinstance(value.shadow, Dict) and name in m.entries(value.shadow).known:
        return merging.or_else(m, m.entries(value.shadow).known[name], lambda: derived(value, name, site))
    return derived(value, name, site)


def result_of(callee: Unknown, arguments: Arguments) -> Unknown:
    reason = (
        callee.reason
        if callee.reason is ReasonCode.OUT_OF_BUDGET
        else "the result of a call that is not followed"
    )
    return Unknown(reason, arguments.site, "derived", callee.name, callee.is_library, callee, arguments)


def by_index(m: Machine, arguments: Arguments) -> Value | None:
    """Call what the index says that a call reaches, where its callee is not known here."""
    if arguments.node is None or arguments.frame.rendering is not None:
        return None
    options: list[Value] = []
    for site, is_candidate in m.world.index.callees(arguments.site):
        definition = m.project.definition_at(site)
        if definition is None or definition.site.line != site.line:
            continue  # A nested function needs its closure.
        m.refuse_probe()
        if definition.kind == "class":
            callee: Value = Class(m.world.class_info(definition))
        elif not m.world.routine(definition).is_abstract:
            callee = functions.function_of(m, definition, "")
        else:
            continue
        given = replace(arguments, frame=arguments.frame.doubted()) if is_candidate else arguments
        options.append(m.later(calls.call, m, callee, given))
    return objects.by_class(m, options, arguments.site) if options else None
