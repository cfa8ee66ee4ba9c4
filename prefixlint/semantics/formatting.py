"""Filling the slots of a text: `str.format`, `%` and `string.Template`."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Set
from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import calls, expressions, folding, merging, objects, operators, sequences, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Concat,
    Const,
    Dict,
    Native,
    Placed,
    Tuple,
    Unknown,
    Value,
    computed,
    plain,
    written_at,
)
from prefixlint.model.site import Site
from prefixlint.semantics.draft import STAND_IN, Draft, Edit, rewrite, seen_texts, unwrapped
from prefixlint.semantics.template_search import any_of
from prefixlint.source import ir
from prefixlint.source.syntax import last_name, walk

_BRACES = re.compile(
    r"\{\{|\}\}|\{(?P<name>[\w-]*+)(?P<steps>(?:\.\w++|\[[^\]{}]*+\])*+)"
    r"(?:!(?P<conversion>[rsa]))?+(?::(?P<spec>(?:[^{}]|\{\w*+\})*+))?+\}"
)
_STEP = re.compile(r"\.(\w+)|\[([^\]]*)\]")
_PERCENT = re.compile(
    r"%%|%(?:\((?P<name>[^()]*+)\))?+(?P<spec>[-+ #0]*+\d*+(?:\.\d++)?+)(?P<kind>[sradiufFgGeExXoc])"
)
_IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*+"
_ANY_SLOT = re.compile(r"\{\{ *+(?P<name>[A-Za-z_]\w*+) *+\}\}|\$?\{(?P<braced>[A-Za-z_]\w*+)\}")


def unfilled(name: str, site: Site) -> Unknown:
    return Unknown("a slot whose value is not seen", site, name=name)


def _slot(
    m: Machine,
    value: Value,
    site: Site,
    frame: Frame,
    name: str,
    conversion: str | None = None,
    spec: Value | None = None,
) -> Placed:
    """A filled slot at `site`, which also records the site of the argument that fills it."""
    label, given = expressions.name_of(value), written_at(value, site)
    filling = text.place(m, value, given, frame, label=label, conversion=conversion, spec=spec)
    return Placed(filling, site, name, True)


def _keyed(m: Machine, name: str, mapping: Value | None, arguments: Arguments, site: Site) -> Value:
    value = arguments.keywords.get(name, MISSING)
    if value is MISSING and mapping is not None:
        return m.later(
            lambda: _given(m, operators.item(m, mapping, Const(name), site, arguments.frame), name, site)
        )
    return _given(m, value, name, site)


def _given(m: Machine, value: Value, name: str, site: Site) -> Value:
    return merging.or_else(m, value, lambda: unfilled(name, site))


def braces(m: Machine, template: Value, arguments: Arguments, mapping: Value | None) -> Value:
    """`template.format(...)`, or `template.format_map(mapping)`."""
    frame = arguments.frame

    def edits(draft: Draft) -> Iterator[Edit]:
        automatic = itertools.count()

        def argument(name: str, site: Site) -> Value:
            if name and not name.isdecimal():
                return _keyed(m, name, mapping, arguments, site)
            return arguments.get(int(name[:9]) if name else next(automatic)) or unfilled("", site)

        for found in _BRACES.finditer(draft.text):
            name, (start, end) = found["name"], found.span()
            if name is None:
                yield start, start + 1, ()
                continue
            site = draft.locate(start, end)
            value = argument(name, site)
            parts = tuple(
                text.place(m, argument(part, site), site, frame) if index % 2 else Const(part, site)
                for index, part in enumerate(re.split(r"\{(\w*)\}", found["spec"] or ""))
            )
            spec = (Concat(parts) if len(parts) > 1 else parts[0]) if found["spec"] else None
            for attribute, key in _STEP.findall(found["steps"]):
                value = m.later(partial(_step, m, value, attribute, key, site, frame))
            label = name + found["steps"]
            slot = _slot(m, value, site, frame, label, found["conversion"], spec)
            yield start, end, (replace(slot, value=Placed(slot.value, arguments.site)),)

    return rewrite(m, template, edits)


def _step(m: Machine, value: Value, attribute: str, key: str, site: Site, frame: Frame) -> Value:
    if attribute:
        return objects.attribute(m, value, attribute, site, frame)
    return operators.item(m, value, Const(int(key[:9]) if key.isdecimal() else key), site, frame)


def percent(m: Machine, template: Value, operand: Value, expr: ir.Operation, frame: Frame) -> Value:
    """`template % operand`."""

    def fill(given: Value) -> Value:
        values = plain(sequences.contents(m, given, frame)) if isinstance(given, Tuple) else [operand]
        arguments = Arguments(expr.site, frame, tuple(values or ()))

        def edits(draft: Draft) -> Iterator[Edit]:
            position = 0
            for found in _PERCENT.finditer(draft.text):
                (start, end), name, kind = found.span(), found["name"], found["kind"]
                if kind is None:
                    yield start, start + 1, ()
                    continue
                site = draft.locate(start, end)
                value = (
                    _keyed(m, name, given, arguments, site)
                    if name
                    else arguments.get(position) or unfilled("", site)
                )
                position += 1
                if found["spec"] or kind not in "sra":
                    value = m.later(partial(_converted, m, value, f"%{found['spec']}{kind}", site))
                conversion = kind if kind in "ra" and not found["spec"] else None
                yield start, end, (_slot(m, value, site, frame, name or "", conversion),)

        return rewrite(m, template, edits)

    return m.each(operand, fill)


def _converted(m: Machine, value: Value, pattern: str, site: Site) -> Value:
    def convert(one: Value) -> Value:
        known = text.constant(m, one)
        if known is None:
            return one
        result = not text.is_too_wide(pattern) and folding.result_of(
            str.__mod__, (pattern, known.value), site
        )
        return result or computed(site, known)

    return m.each(value, convert)


def dollar_template(m: Machine, template: Value, delimiter: str = "$") -> Value:
    """`string.Template(text)`, or a subclass with another `delimiter`."""
    mark = re.escape(delimiter)
    slots = re.compile(rf"{mark}(?:{mark}|(?P<name>{_IDENTIFIER})|\{{(?P<braced>{_IDENTIFIER})\}})")

    def substitute(arguments: Arguments, *, is_safe: bool) -> Value:
        mapping = arguments.get(0)

        def edits(draft: Draft) -> Iterator[Edit]:
            for found in slots.finditer(draft.text):
                (start, end), name = found.span(), found["name"] or found["braced"]
                if name is None:
                    yield start, start + len(delimiter), ()
                elif not is_safe or _may_hold(m, name, mapping, arguments):
                    site = draft.locate(start, end)
                    value = _keyed(m, name, mapping, arguments, site)
                    yield start, end, (_slot(m, value, site, arguments.frame, name),)

        def fill(one: Value) -> Value:
            if text.is_text(one):
                return rewrite(m, one, edits)
            method = "safe_substitute" if is_safe else "substitute"
            is_unseen = isinstance(one, Unknown) and not one.is_library
            return calls.call_method(m, one, method, arguments) if is_unseen else unseen(m, one, arguments)

        return m.each(with_one_unseen(m, template), fill)

    def attribute(name: str, site: Site) -> Value:
        if name == "template":
            return template
        return Native(lambda arguments: substitute(arguments, is_safe=name == "safe_substitute"))

    return Native(attribute=attribute)


def _may_hold(m: Machine, name: str, mapping: Value | None, arguments: Arguments) -> bool:
    """Whether the arguments of `safe_substitute` may have a value for this slot."""
    if name in arguments.keywords or arguments.rest:
        return True
    table = m.force(mapping) if mapping else None
    if isinstance(table, Dict):
        entries = m.entries(table)
        return name in entries.known or bool(entries.pairs or entries.bases)
    return table is not None


def unknown_slots(m: Machine, template: Value) -> Value:
    """The template with an unknown in every slot, for a `replace` whose placeholder is not known."""

    def edits(draft: Draft) -> Iterator[Edit]:
        for found in _ANY_SLOT.finditer(draft.text):
            name, site = found["name"] or found["braced"], draft.locate(*found.span())
            yield found.start(), found.end(), (Placed(unfilled(name, site), site, name, True),)

    return rewrite(m, template, edits)


def with_one_unseen(m: Machine, template: Value) -> Value:
    """The template with all its unknown alternatives merged into one, so that it is searched for once."""
    options = list(m.options(template))
    missed = [one for one in options if isinstance(one, Unknown)]
    if len(missed) < 2:
        return template
    seen = [one for one in options if not isinstance(one, Unknown)]
    named = max(missed, key=lambda one: (not one.is_library, one.name.count(".")))
    return any_of(m, [*seen, named], named.site)


def unseen(m: Machine, template: Value, arguments: Arguments, placed: Set[str] = frozenset()) -> Value:
    """The result of filling an unknown template: it depends on each argument that is not in `placed`."""
    values = spelt_out(m, arguments)
    slots = tuple(
        text.place(m, value, arguments.site, arguments.frame, label=name)
        for name, value in values.items()
        if name not in placed
    )
    return Unknown("a template that is not seen", arguments.site, "computed", inputs=(template, *slots))


def spelt_out(m: Machine, arguments: Arguments) -> dict[str, Value]:
    """The arguments meant for this template alone, by name. Those from a shared context are left out."""
    node = arguments.node
    if node is None:
        return {}
    spreads = [written for name, written in node.keywords if name is None]
    is_own = all(_is_own(one, arguments.frame) for one in spreads)
    spelt = dict(node.keywords)
    values = {name: value for name, value in arguments.keywords.items() if is_own or name in spelt}
    for position, (argument, written) in enumerate(zip(arguments.positional, node.arguments, strict=False)):
        if last_name(node.function) == "format":
            values[expressions.label_of(written) or str(position)] = argument
        elif _is_own(written, arguments.frame) and isinstance(table := m.force(argument), Dict):
            values |= {str(key): value for key, value in m.entries(table).known.items()}
    return values


def _is_own(mapping: ir.Expr, frame: Frame) -> bool:
    """Whether a mapping is a literal in the call, or a local variable that is passed to no other call."""
    function = frame.function.routine.node if frame.function else None
    if not isinstance(mapping, ir.Name) or function is None:
        return isinstance(mapping, ir.DictDisplay)
    if any(one.name == mapping.id and one.kind != "kwargs" for one in function.parameters):
        return False
    made = (node for node in walk(function) if isinstance(node, ir.Call))
    handed = (one for call in made for one in (*call.arguments, *(value for _, value in call.keywords)))
    return mapping.id in frame.variables and sum(getattr(one, "id", "") == mapping.id for one in handed) == 1


def somewhere_in(template: Unknown, filling: Placed) -> Unknown:
    """An unknown text that contains `filling` at an unknown position."""
    return Unknown(template.reason, filling.site, "computed", template.name, inputs=(template, filling))


def also_in_unseen_parts(
    m: Machine, template: Value, result: Value, has_slot: Callable[[str], bool], filling: Placed
) -> Value:
    """`result`, unless no known text has the slot: then `filling` goes into the first unknown part."""
    if any(map(has_slot, seen_texts(m, template))):
        return result
    draft = Draft(m, template)
    for found in re.finditer(STAND_IN, draft.text):
        part = unwrapped(m, Concat(draft.between(*found.span())))
        arms = list(m.options(part))
        if unknown := next((arm for arm in arms if isinstance(arm, Unknown)), None):
            with_value = m.each(
                part, lambda arm: somewhere_in(arm, filling) if isinstance(arm, Unknown) else arm
            )
            return draft.edited([(*found.span(), (Placed(with_value, unknown.site),))])
    return result
