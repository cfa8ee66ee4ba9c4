"""Turning values into text, and reading text back as a constant."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from prefixlint.evaluate import clocks, dumps, expressions, limits, sequences
from prefixlint.evaluate.frame import Frame
from prefixlint.evaluate.machine import Machine
from prefixlint.evaluate.values import (
    Arguments,
    Branch,
    Cell,
    Choice,
    Class,
    Concat,
    Const,
    Dumped,
    Function,
    Item,
    Items,
    Placed,
    Repeat,
    Tuple,
    Unknown,
    Value,
    Volatile,
    computed,
)
from prefixlint.model.site import Site

_WORD = re.compile(r"[^\W\d_]{4}|[^\x00-\x7f\W]{2}")
Convert = Callable[[Value], Items]

_LONGEST_FIELD = 1000
"""A format spec that pads to more than this is not applied."""


def has_words(texts: Iterable[str]) -> bool:
    return any(_WORD.search(text) for text in texts)


def is_text(value: Value | None) -> bool:
    return isinstance(value, Concat | Placed) or (isinstance(value, Const) and isinstance(value.value, str))


def literal(m: Machine, value: Value) -> str | None:
    """The text, if all of it is known."""
    found: list[str] = []
    pending: list[Item] = [value]
    length = 0
    for _ in range(limits.PARTS):
        if not pending:
            return "".join(found)
        item = pending.pop()
        item = m.force(item) if isinstance(item, Value) else item
        if isinstance(item, Concat):
            pending.extend(reversed(item.parts))
        elif isinstance(item, Placed):
            pending.append(item.value)
        elif isinstance(item, Const) and isinstance(item.value, str) and length < limits.TEXT_LENGTH:
            found.append(item.value)
            length += len(item.value)
        elif not isinstance(item, Dumped):
            break
    return None


def constant(m: Machine, value: Value) -> Const | None:
    value = m.force(value)
    if isinstance(value, Const):
        return value
    whole = literal(m, value) if isinstance(value, Concat | Placed) else None
    return None if whole is None else Const(whole, m.site)


def place(
    m: Machine,
    value: Value,
    site: Site,
    frame: Frame,
    *,
    label: str = "",
    among_words: bool = False,
    conversion: str | None = None,
    spec: Value | None = None,
) -> Placed:
    """A value as a part of some text. A list or dict is read as it is now."""
    if isinstance(value, Concat) and conversion is None and spec is None:
        return Placed(value, site, label, among_words)
    return Placed(m.later(lambda: as_text(m, value, site, frame, conversion, spec)), site, label, among_words)


def as_text(
    m: Machine,
    value: Value,
    site: Site,
    frame: Frame,
    conversion: str | None = None,
    spec: Value | None = None,
) -> Value:
    value = m.force(value)
    match value:
        case Choice():
            arms = (place(m, arm, site, frame, conversion=conversion, spec=spec).value for arm in value.arms)
            return Choice(value.fork, tuple(arms))
        case Volatile():
            return clocks.as_text(m, value, spec, site)
        case Cell() | Tuple() | Function() | Class():
            return dumps.as_str(m, value, site, frame, is_repr=conversion in ("r", "a"))
        case Unknown():
            return dumps.unseen_as_str(m, value, site, frame)
    if conversion in (None, "s") and spec is None and is_text(value):
        return value
    known, pattern = constant(m, value), literal(m, spec) if spec else ""
    if known is None:
        return value if conversion in (None, "s") else Concat((Const("'", site), value, Const("'", site)))
    if pattern is None or any(int(width) > _LONGEST_FIELD for width in re.findall(r"[0-9]{1,9}", pattern)):
        return computed(site, known, spec or known)
    shown = {"r": repr, "a": ascii, "s": str}[conversion](known.value) if conversion else known.value
    try:
        return Const(
            format(shown, pattern), known.site if isinstance(value, Const) and known.site.path else site
        )
    except (TypeError, ValueError, OverflowError):
        return computed(site, known)


def join(m: Machine, separator: Value, iterable: Value, arguments: Arguments) -> Value:
    frame, site = arguments.frame, arguments.site
    label = expressions.label_of(arguments.node) if arguments.node else ""
    gap = () if isinstance(separator, Const) and not separator.value else (separator,)

    def one(value: Value) -> Items:
        source = getattr(value, "expr", None)
        name = expressions.label_of(source) if source else ""
        return (
            value
            if isinstance(value, Concat)
            else place(m, value, source.site if source else site, frame, label=name),
        )

    parts = separated(sequences.members(m, iterable, frame, site), gap, one)
    return Concat((Placed(Concat(parts), site, label),))


def separated(items: Items, gap: Items, convert: Convert, started: bool = False) -> Items:
    """The items as text, with a separator between them. Before the first that is sure to be there, it may be."""
    parts: list[Item] = []
    for item in items:
        if isinstance(item, Branch):
            parts.append(Branch(item.fork, tuple(separated(arm, gap, convert, started) for arm in item.arms)))
        elif isinstance(item, Repeat):
            parts.append(Repeat(separated(item.items, gap, convert, started), item.cause, item.source))
        elif isinstance(item, Value):
            parts.extend((*gap, *convert(item)) if started else convert(item))
        started = True
    return tuple(parts)
