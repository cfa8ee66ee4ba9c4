"""`re.sub` as a way to fill the slots of a template.

`safe_regex` decides which patterns are run. Any other that looks for braces or a dollar sign is assumed to
match the usual slots, with the name of the slot as its group.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial

from prefixlint.interpreter import calls, expressions, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    NONE,
    Arguments,
    Concat,
    Const,
    Function,
    Native,
    Placed,
    Unknown,
    Value,
    calls_behind,
    computed,
    written_at,
)
from prefixlint.model.site import Site
from prefixlint.semantics import formatting, safe_regex, template_search
from prefixlint.semantics.draft import Draft, Edit, rewrite

NAMES = ("re.sub", "re.compile.sub")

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


def fill_slots(m: Machine, callee: Unknown, arguments: Arguments) -> Value | None:
    """The result of `re.sub` or `pattern.sub`. None if an argument is missing."""
    compiled = next((made.arguments for made in calls_behind(callee) if made.arguments), None)
    skipped = 0 if compiled else 1
    source = (compiled or arguments).get(0, "pattern")
    new, subject = arguments.get(skipped, "repl"), arguments.get(skipped + 1, "string")
    if source is None or new is None or subject is None:
        return None
    spelt = text.literal(m, source) or ""
    flags = flags_of(m, compiled.get(1, "flags") if compiled else arguments.get(4, "flags"))
    pattern = None if flags is None else safe_regex.compile_safe(spelt, flags)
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
        if not (is_function or is_constant):
            return _somewhere(m, one, filling, pattern, edit, arguments)
        return (
            Concat((Unknown("edited by a regular expression", arguments.site, "setting"), one))
            if text.is_text(one)
            else one
        )

    filling = _filling(m, new, arguments)
    return m.each(subject, edit)


def flags_of(m: Machine, given: Value | None) -> int | None:
    """The value of a `flags` argument, or None if it is not known."""
    value = m.force(given or Const(0))
    if isinstance(value, Unknown) and value.name == "|":
        each = [flags_of(m, one) for one in value.inputs]
        return None if None in each else sum(set(filter(None, each)))
    if isinstance(value, Unknown):
        return _FLAGS.get(value.name)
    return 0 if isinstance(value, Const) and not value.value else None


def _filling(m: Machine, new: Value, arguments: Arguments) -> Placed:
    source = getattr(new, "expr", None)
    label = expressions.label_of(source) if source else ""
    return text.place(m, new, written_at(new, arguments.site), arguments.frame, label=label)


def _somewhere(
    m: Machine,
    subject: Value,
    filling: Placed,
    pattern: safe_regex.SafePattern | None,
    edit: Callable[[Value], Value],
    call: Arguments,
) -> Value:
    """`re.sub` on unknown text: applied to a project template that matches, else at an unknown position."""
    if not isinstance(subject, Unknown):
        return Concat((computed(filling.site, filling), subject))
    found = template_search.holding(m, subject, pattern.start) if pattern else None
    if found and found.texts:
        return template_search.filled(m, found, edit, call)
    return formatting.somewhere_in(subject, filling)


def _edits(m: Machine, find: Finder, new: Value, arguments: Arguments, draft: Draft) -> Iterator[Edit]:
    is_function = isinstance(m.force(new), Function)
    for found in find(draft.text):
        site, group = draft.locate(*found.span()), partial(_group, draft, found)
        if is_function:
            match = Native(attribute=partial(_of_match, m, group))
            value = m.later(partial(calls.call, m, new, arguments.only(match)))
            name = next((one for one in found.groups() if one and one.isidentifier()), "")
            yield *found.span(), (Placed(text.place(m, value, site, arguments.frame), site, name, True),)
        else:
            expanded = rewrite(m, _filling(m, new, arguments), partial(_references, group))
            yield *found.span(), (Placed(expanded, site, "", True),)


def _group(draft: Draft, found: re.Match[str], key: str | int) -> Value:
    try:
        start, end = found.span(key)
    except IndexError:
        # The usual slots have one group, whatever the project's pattern calls it.
        start, end = found.span(len(found.groups()))
    parts = draft.between(start, end)
    return (
        NONE if start < 0 else parts[0] if len(parts) == 1 and isinstance(parts[0], Const) else Concat(parts)
    )


def _references(group: Callable[[str | int], Value], draft: Draft) -> Iterator[Edit]:
    for found in _REFERENCE.finditer(draft.text):
        key = found[1] or found[2]
        value = (
            group(int(key[:3]) if key.isdecimal() else key)
            if key
            else Const("\n", draft.locate(*found.span()))
        )
        yield *found.span(), (value,)


def _of_match(m: Machine, group: Callable[[str | int], Value], name: str, site: Site) -> Value:
    def call(arguments: Arguments) -> Value:
        key = text.constant(m, arguments.get(0) or MISSING)
        return group(key.value if key and isinstance(key.value, int | str) else 0)

    return Native(call) if name in ("group", "__getitem__") else Unknown("a part of a match", site)
