"""Calls to code that is not read: a library's, or a method of an object whose class is not known."""

from __future__ import annotations

from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.sources import RuleSource
from prefixlint.interpreter import calls, conditions, dicts, lazy_init, provenance, sequences, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.opaque import by_index, result_of
from prefixlint.interpreter.sources import make_hole
from prefixlint.interpreter.values import (
    MISSING,
    NONE,
    Arguments,
    Const,
    Dict,
    Form,
    Function,
    List,
    Native,
    Repeat,
    Tuple,
    Unknown,
    Value,
    Volatile,
    computed,
    derived,
    library,
    map_items,
    reshaped,
)
from prefixlint.model.request import HoleKind
from prefixlint.model.site import Site
from prefixlint.semantics import (  # noqa: F401 - Importing a module registers its models.
    clocks,
    data_files,
    jinja_api,
    regexes,
    settings_files,
    stdlib,
    templates,
)
from prefixlint.semantics.registry import MODELS
from prefixlint.source.syntax import MUTATORS, RUNS_ITS_ARGUMENT

_KEEPS_TEXT = frozenset({"strip", "lstrip", "rstrip", "decode", "encode", "lower", "upper", "title"})
_LIST_MUTATORS = MUTATORS - {"update", "setdefault", "add", "write", "writelines", "discard", "clear"}


def call(m: Machine, callee: Unknown, arguments: Arguments) -> Value:
    callee = _as_a_function(callee)
    if callee.is_library and (result := _library_call(m, callee, arguments)) is not None:
        return result
    name, receiver = callee.name.rpartition(".")[2], callee.base
    first = next(iter(callee.inputs), None) if callee.origin == "either" else None
    if isinstance(first, Unknown) and name in m.world.sources.methods:
        return call(m, first, arguments)  # Its receiver is unknown on each of several paths.
    if isinstance(receiver, Unknown) and callee.arguments is None:
        if (result := m.world.hooks.filled(m, callee, arguments)) is not None:
            return result
        if (found := m.world.sources.methods.get(name)) and not (
            found.source.kind != "value" and m.world.index.callees(arguments.site)
        ):
            return from_source(m, found, callee, arguments)
        if (result := _method(m, receiver, name, arguments)) is not None:
            return result
    is_a_message = callee.is_library and (name.endswith("Message") or m.world.sdks.message_type(callee.name))
    if is_a_message or (callee.is_library and m.world.frameworks.constructors.find(callee.name)):
        return result_of(callee, arguments)  # It holds the blocks or messages that it is given.
    own = None if callee.is_library else by_index(m, arguments)
    seen = own or _run_by_a_pool(m, name, arguments) or provenance.passed_on(m, arguments)
    return seen or result_of(callee, arguments)


def _as_a_function(callee: Unknown) -> Unknown:
    """For a method of a random generator that has no seed, the function of its module that does the same."""
    made = callee.base
    if not (callee.is_library and isinstance(made, Unknown) and made.arguments) or made.arguments.values():
        return callee
    module = load_conventions().generators.get(made.name)
    return library(module + callee.name.removeprefix(made.name), callee.site) if module else callee


def _run_by_a_pool(m: Machine, name: str, arguments: Arguments) -> Value | None:
    """The result of a function that is handed to an executor. `submit` gives it in a future."""
    position, given = RUNS_ITS_ARGUMENT.get(name), arguments.positional
    if position is None or position >= len(given):
        return None
    if not isinstance(function := m.force(given[position]), Function | Native):
        return None
    result = m.later(calls.call, m, function, replace(arguments, positional=given[position + 1 :], node=None))

    def of_the_future(member: str, site: Site) -> Value:
        return Native(lambda _: result) if member == "result" else Unknown("a part of a future", site)

    return Native(attribute=of_the_future) if name == "submit" else result


def _library_call(m: Machine, callee: Unknown, arguments: Arguments) -> Value | None:
    name = callee.name
    if name.startswith("template."):
        return templates.intrinsic(m, name, arguments)
    if name in regexes.SUBSTITUTES:
        return regexes.substituted(m, callee, arguments)
    model = MODELS.get(name)
    if model is not None and callee.arguments is None:
        return model(m, arguments)
    if name in m.world.sdks.getters and (key := text.literal(m, arguments.get(0) or MISSING)):
        return derived(result_of(callee, arguments), key, arguments.site)
    if name in m.world.sdks.wrappers and arguments.positional:
        return arguments.positional[0]
    while name:
        if found := m.world.sources.calls.get(name):
            return from_source(m, found, callee, arguments)
        name = name.rpartition(".")[0] if callee.arguments is None and _is_uncalled(callee) else ""
    return None


def _is_uncalled(value: Value | None) -> bool:
    """Whether the value is a plain dotted name, such as `os.path`, with no call in it."""
    while isinstance(value, Unknown):
        if value.arguments is not None:
            return False
        value = value.base
    return True


def from_source(m: Machine, found: RuleSource, callee: Unknown, arguments: Arguments) -> Value:
    """The result of a call that a rule lists as a source of changing values or of unstable order."""
    (rule, source), frame = found, arguments.frame
    hole, opaque = make_hole(found, arguments.site, frame), result_of(callee, arguments)
    if rule == clocks.RULE:
        return clocks.read(m, callee.name, hole, arguments)
    if _is_repeatable(m, rule, callee, arguments):
        return computed(arguments.site, *arguments.values())
    if source.kind == "value":
        return Volatile(hole)
    is_listing = source.changes == "process"
    listed = computed(arguments.site, *(() if callee.is_library else (callee,)), *arguments.positional[:1])
    if is_listing or not arguments.positional:
        opaque.shape = replace(opaque.shape, cause=hole)
        return reshaped(listed, cause=hole) if hole.kind is HoleKind.LISTING else opaque
    items = sequences.members(m, arguments.positional[-1], frame, arguments.site)
    return m.new_list((Repeat(items, hole),), arguments.site)


def _is_repeatable(m: Machine, rule: str, callee: Unknown, arguments: Arguments) -> bool:
    """True for a seeded generator, a hash of a number or a search for fixed words, whose results repeat."""
    module = arguments.frame.module
    if callee.name.startswith(("random.", "numpy.random.")) and "SystemRandom" not in callee.name:
        return module is not None and module.holds(r"seed\((?<!\wseed\()\s*[^\s)]")
    first = m.force(arguments.get(0, "query") or MISSING)
    if callee.name == "builtins.hash":
        return isinstance(first, Const) and not isinstance(first.value, str)
    return "seed" in arguments.keywords or (
        rule == "retrieval-in-prefix" and text.literal(m, first) is not None
    )


def _method(m: Machine, receiver: Unknown, name: str, arguments: Arguments) -> Value | None:
    site, given = arguments.site, arguments.positional
    if receiver.is_library and _is_uncalled(receiver):
        return None
    if isinstance(receiver.shadow, Dict) and name in dicts.METHODS:
        return dicts.method(m, receiver.shadow, name, arguments)
    if isinstance(receiver.shadow, List) and (name == "copy" or name in MUTATORS):
        return sequences.method(m, receiver.shadow, name, arguments)
    match name:
        case "copy" if not given:
            return replace(receiver, children=None)
        case "get" | "pop" | "setdefault" if given and (key := m.probe(partial(text.literal, m, given[0]))):
            value = derived(receiver, key, site)
            default = m.probe(partial(m.force, given[1])) if len(given) > 1 else NONE
            # A fresh id for a record that lacks one is seldom used.
            if default is None or conditions.truth(m, default) is False or _is_fresh_id(default):
                return value
            fallback = (
                lazy_init.as_a_fallback(m, value, default) if isinstance(default, Volatile) else given[1]
            )
            return m.one_of([fallback, value], site, value)
        case "items" | "values" | "keys" if not given:
            members = sequences.unseen_members(
                m, reshaped(receiver, form=Form.LIST) if name == "values" else receiver
            )
            pairs = map_items(members, lambda member: (Tuple((member, member), site),))
            return m.new_list(pairs if name == "items" else members, site)
        case "join" if given and not receiver.is_library:
            return text.join(m, receiver, given[0], arguments)
        case "strftime" if given and (moment := clocks.by_name(m, receiver, site)):
            return clocks.formatted(m, moment, given[0], site)
        case _ if name in _KEEPS_TEXT:
            return receiver
    return None


def _is_fresh_id(value: Value) -> bool:
    return isinstance(value, Volatile) and value.hole.rule == "random-in-prefix"


def affect(m: Machine, callee: Unknown, arguments: Arguments) -> Value:
    """Apply the side effects of a call whose result is not used."""
    callee = _as_a_function(callee)
    name, receiver = callee.name.rpartition(".")[2], callee.base
    if callee.is_library and _is_uncalled(callee):
        found = m.world.sources.calls.get(callee.name)
        lists = arguments.positional if name == "shuffle" else ()
        if found and lists and not _is_repeatable(m, found.rule, callee, arguments):
            hole = make_hole(found, arguments.site, arguments.frame)
            return m.each(lists[0], lambda one: sequences.shuffle(m, one, hole, arguments.frame))
        has_effect = name in ("print", "setattr", "__setattr__") or callee.name == "template.override"
        return call(m, callee, arguments) if has_effect else NONE
    if receiver is None:
        return NONE
    if name in ("update", "setdefault") and (table := dicts.as_dict(m, receiver)) is not None:
        return dicts.method(m, table, name, arguments)
    if name in _LIST_MUTATORS and (cell := sequences.as_list(m, receiver)) is not None:
        return sequences.method(m, cell, name, arguments)
    return NONE
