"""`re.sub` as a way to fill the slots of a template.

The pattern is the project's and could take for ever, so it is never run. One that looks for braces or a
dollar sign is taken to match the usual slots, with the slot's name as its group.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from prefixlint.interpreter import calls, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Const,
    Function,
    Native,
    Placed,
    Unknown,
    Value,
    calls_behind,
)
from prefixlint.model.site import Site
from prefixlint.semantics.draft import Draft, Edit, rewrite

NAMES = ("re.sub", "re.compile.sub")

_SLOTS = {
    r"\{\{": re.compile(r"\{\{ *+([A-Za-z_][\w.]*+) *+\}\}"),
    r"\$": re.compile(r"\$\{?+([A-Za-z_]\w*+)\}?+"),
    r"\{": re.compile(r"\{([A-Za-z_][\w.]*+)\}"),
}


def fill_slots(m: Machine, callee: Unknown, arguments: Arguments) -> Value | None:
    """None unless a function supplies the text of each slot."""
    compiled = [made.arguments.positional[:1] for made in calls_behind(callee) if made.arguments]
    given = (*(compiled[0] if compiled else ()), *arguments.positional)
    if len(given) < 3 or not isinstance(filler := m.force(given[1]), Function):
        return None
    pattern = (text.literal(m, given[0]) or "").replace("{{", r"\{\{")
    slots = next((found for opening, found in _SLOTS.items() if opening in pattern), None)
    if slots is None:
        return None

    def edits(draft: Draft) -> Iterator[Edit]:
        for found in slots.finditer(draft.text):
            site = draft.locate(*found.span())
            match = Native(attribute=partial(_group, m, found))
            value = m.later(partial(calls.call, m, filler, arguments.only(match)))
            yield (
                found.start(),
                found.end(),
                (Placed(text.place(m, value, site, arguments.frame), site, found[1], True),),
            )

    return m.each(given[2], lambda one: rewrite(m, one, edits) if text.is_text(one) else one)


def _group(m: Machine, found: re.Match[str], name: str, site: Site) -> Value:
    def group(arguments: Arguments) -> Value:
        index = text.constant(m, arguments.positional[0]) if arguments.positional else None
        return Const(found[0] if index is None or index.value == 0 else found[1], site)

    return Native(group) if name in ("group", "__getitem__") else Unknown("a part of a match", site)
