"""`re.sub` as a way to fill a template, and `re.match` and `re.search` on text that is wholly known.

`safe_regex` decides which patterns are run. Any other that `re.sub` is given, if it looks for braces or a
dollar sign, is assumed to match the usual slots, with the name of the slot as its group.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import calls, expressions, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    NONE,
    Arguments,
    Concat,
    Const,
    Function,
    Native,
    Placed,
    Tuple,
    Unknown,
    Value,
    calls_behind,
    computed,
    written_at,
)
from prefixlint.model.site import Site
from prefixlint.semantics import formatting, safe_regex, template_search
from prefixlint.semantics.draft import Draft, Edit, rewrite
from prefixlint.semantics.registry import models
from prefixlint.semantics.safe_regex import SafePattern

SUBSTITUTES = ("re.sub", "re.compile.sub")

_SLOTS = {
    r"\{\{": re.compile(r"\{\{ *+([A-Za-z_][\w.]*+) *+\}\}"),
    r"\$": re.compile(r"\$\{?+([A-Za-z_]\w*+)\}?+"),
    r"\{": re.compile(r"\{([A-Za-z_][\w.]*+)\}"),
}
_FLAGS = {
    f"re.{name}": flag
    for names, flag in ((("S", "DOTALL"), re.S), (("M", "MULTILINE"), re.M), (("I", "IGNORECASE"), re.I))
    for name in names
}
_REFERENCE = re.compile(r"\\(?:(\d)|g<(\w+)>|(n))")

Finder = Callable[[str], list[re.Match[str]]]


@models("re.match", needs=2, is_anchored=True)
@models("re.search", needs=2, is_anchored=False)
def _match(m: Machine, arguments: Arguments, *, is_anchored: bool) -> Value | None:
    source, subject = arguments.positional[:2]
    pattern = _compiled(m, text.literal(m, source), arguments.get(2, "flags"))
    if pattern is None or all(text.literal(m, one) is None for one in m.options(subject)):
        return None

    def match(one: Value) -> Value:
        whole = text.literal(m, one)
        matches = None if whole is None else pattern.matches(whole)
        if matches is None:
            return computed(arguments.site, one)
        is_found = matches and not (is_anchored and matches[0].start())
        return _match_object(m, Draft(m, one), matches[0]) if is_found else NONE

    return m.each(subject, match)


@models("re.compile.match", is_anchored=True)
@models("re.compile.search", is_anchored=False)
def _match_compiled(m: Machine, arguments: Arguments, *, is_anchored: bool) -> Value | None:
    compiled = m.force(expressions.receiver_of(m, arguments)) if len(arguments.values()) == 1 else None
    given = compiled.arguments if isinstance(compiled, Unknown) else None
    if given is None or not given.positional:
        return None
    positional = (given.positional[0], arguments.positional[0], *given.positional[1:])
    return _match(
        m, replace(arguments, positional=positional, keywords=given.keywords), is_anchored=is_anchored
    )


def substituted(m: Machine, callee: Unknown, arguments: Arguments) -> Value | None:
    """The result of `re.sub` or `pattern.sub`. None if an argument is missing."""
    compiled = next((made.arguments for made in calls_behind(callee)), None)
    skipped = 0 if compiled else 1
    source = (compiled or arguments).get(0, "pattern")
    new, subject = arguments.get(skipped, "repl"), arguments.get(skipped + 1, "string")
    if source is None or new is None or subject is None:
        return None
    spelt = text.literal(m, source) or ""
    pattern = _compiled(m, spelt, compiled.get(1, "flags") if compiled else arguments.get(4, "flags"))
    is_function = isinstance(m.force(new), Function)
    slots = next((one for opening, one in _SLOTS.items() if opening in spelt.replace("{{", r"\{\{")), None)
    is_constant = not is_function and text.literal(m, new) is not None
    limit = text.constant(m, arguments.get(skipped + 2, "count") or NONE)
    count = limit.value if limit and isinstance(limit.value, int) and limit.value > 0 else None

    def find(whole: str) -> list[re.Match[str]]:
        found = pattern.matches(whole) if pattern else None
        if found is None and slots and is_function:
            found = list(slots.finditer(whole))
        return (found or [])[:count]

    def edit(one: Value) -> Value:
        is_run = pattern is not None and pattern.matches(Draft(m, one).text) is not None
        if text.is_text(one) and (is_run or (slots and is_function)):
            result = rewrite(m, one, partial(_edits, m, find, new, arguments))
            if is_function or is_constant or pattern is None:
                return result
            return formatting.also_in_unseen_parts(m, one, result, lambda seen: bool(find(seen)), filling)
        if text.is_text(one) and slots and "\\{" in spelt:
            return formatting.unknown_slots(m, one)
        if is_function or is_constant:
            edited = Unknown("edited by a regular expression", arguments.site, "setting")
            return Concat((edited, one)) if text.is_text(one) else one
        if not isinstance(one, Unknown):
            return Concat((computed(filling.site, filling), one))
        return template_search.replaced(m, one, pattern.start if pattern else "", edit, arguments) or (
            formatting.somewhere_in(one, filling)
        )

    filling = _filling(m, new, arguments)
    return m.each(subject, edit)


def _compiled(m: Machine, source: str | None, given: Value | None) -> SafePattern | None:
    flags = _flags(m, given)
    return None if source is None or flags is None else safe_regex.compile_safe(source, flags)


def _flags(m: Machine, given: Value | None) -> int | None:
    """The value of a `flags` argument, or None if it is not known."""
    value = m.force(given or Const(0))
    if isinstance(value, Unknown) and value.name == "|":
        each = [_flags(m, one) for one in value.inputs]
        return None if None in each else sum(set(filter(None, each)))
    if isinstance(value, Unknown):
        return _FLAGS.get(value.name)
    return 0 if isinstance(value, Const) and not value.value else None


def _filling(m: Machine, new: Value, arguments: Arguments) -> Placed:
    return text.place(
        m, new, written_at(new, arguments.site), arguments.frame, label=expressions.name_of(new)
    )


def _edits(m: Machine, find: Finder, new: Value, arguments: Arguments, draft: Draft) -> Iterator[Edit]:
    is_function = isinstance(m.force(new), Function)
    for found in find(draft.text):
        site = draft.locate(*found.span())
        if is_function:
            value = m.later(partial(calls.call, m, new, arguments.only(_match_object(m, draft, found))))
            name = next((one for one in found.groups() if one and one.isidentifier()), "")
            yield *found.span(), (Placed(text.place(m, value, site, arguments.frame), site, name, True),)
        else:
            expanded = rewrite(
                m, _filling(m, new, arguments), partial(_references, partial(_group, draft, found))
            )
            yield *found.span(), (Placed(expanded, site, "", True),)


def _span(found: re.Match[str], key: str | int) -> tuple[int, int]:
    try:
        return found.span(key)
    except IndexError:
        # The usual slots have one group, whatever the project's pattern calls it.
        return found.span(found.re.groups)


def _group(draft: Draft, found: re.Match[str], key: str | int) -> Value:
    start, end = _span(found, key)
    if start < 0:
        return NONE
    parts = draft.between(start, end) or (Const("", draft.locate(start, end)),)
    return parts[0] if len(parts) == 1 and isinstance(parts[0], Const) else Concat(parts)


def _references(group: Callable[[str | int], Value], draft: Draft) -> Iterator[Edit]:
    for found in _REFERENCE.finditer(draft.text):
        key = found[1] or found[2]
        if key:
            yield *found.span(), (group(int(key[:3]) if key.isdecimal() else key),)
        else:
            yield *found.span(), (Const("\n", draft.locate(*found.span())),)


def _match_object(m: Machine, draft: Draft, found: re.Match[str]) -> Value:
    def method(name: str, site: Site, arguments: Arguments) -> Value:
        if name == "groups":
            return Tuple(tuple(_group(draft, found, key + 1) for key in range(found.re.groups)), site)
        known = text.constant(m, arguments.get(0) or Const(0))
        if known and isinstance(known.value, int | str) and len(arguments.values()) <= 1:
            if name in ("group", "__getitem__"):
                return _group(draft, found, known.value)
            if name in ("start", "end"):
                return Const(_span(found, known.value)[name == "end"], site)
        return computed(site)

    return Native(attribute=lambda name, site: Native(partial(method, name, site)))
