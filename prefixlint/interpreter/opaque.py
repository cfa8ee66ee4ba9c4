"""Attributes of, and calls to, things that the analysis cannot see into."""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.interpreter import calls, limits, merging, objects
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Dict,
    Unknown,
    Value,
    derived,
)
from prefixlint.model.request import BEYOND_BUDGET
from prefixlint.model.site import Site

_BUILTIN_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))


def attribute(m: Machine, value: Unknown, name: str, site: Site) -> Value:
    if value.is_library and name in m.world.sdks.transparent:
        return value
    if isinstance(value.shadow, Dict) and name in m.entries(value.shadow).known:
        return merging.or_else(m, m.entries(value.shadow).known[name], lambda: derived(value, name, site))
    return derived(value, name, site)


def result_of(callee: Unknown, arguments: Arguments) -> Unknown:
    reason = callee.reason if callee.reason == BEYOND_BUDGET else "the result of a call that is not followed"
    return Unknown(reason, arguments.site, "derived", callee.name, callee.is_library, callee, arguments)


def only_class_with(m: Machine, name: str) -> ClassInfo | None:
    """The one class of the project, with its subclasses, that has a method of this name."""
    if name in _BUILTIN_METHODS or "_" not in name.strip("_"):
        return None
    m.refuse_probe()
    found = m.project.methods_named(name)
    if not 0 < len(found) <= limits.OVERRIDES:
        return None
    owners = [m.world.class_info(method.owner) for method in found if method.owner]
    return next((info for info in owners if all(info in other.lineage for other in owners)), None)


def by_method_name(m: Machine, name: str, arguments: Arguments) -> Value | None:
    """Call a method on an object of unknown class."""
    root = only_class_with(m, name)
    if root is None:
        return None
    doubtful = replace(arguments, frame=replace(arguments.frame, doubtful=True))
    return calls.call_method(m, objects.unseen_instance(m, root, ""), name, doubtful)
