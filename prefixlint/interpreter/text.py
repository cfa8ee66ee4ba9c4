"""Turning values into text, and reading text back as a constant."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import takewhile

from msgspec.structs import replace

from prefixlint.interpreter import expressions, limits, sequences
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    NOWHERE,
    Arguments,
    Branch,
    Cell,
    Choice,
    Class,
    Concat,
    Const,
    Dumped,
    Fork,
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
    map_items,
)
from prefixlint.model.site import Site

_WORD = re.compile(r"[^\W\d_]{4}|[A-Za-z]{2} [a-z]{2}|[^\x00-\x7f\W]{2}")
Convert = Callable[[Value], Items]

LONGEST_FIELD = 1000
"""A format spec that pads to more than this is not applied."""


def has_words(texts: Iterable[str]) -> bool:
    return any(_WORD.search(text) for text in texts)


def is_text(value: Value | None) -> bool:
    return type(value.value) is str if type(value) is Const else type(value) in (Concat, Placed)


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
        if type(item) is Const and type(item.value) is str and length < limits.TEXT_LENGTH:
            found.append(item.value)
            length += len(item.value)
        elif type(item) is Concat:
            pending.extend(reversed(item.parts))
        elif type(item) is Placed:
            pending.append(item.value)
        elif type(item) is not Dumped:
            break
    return None


def constant(m: Machine, value: Value) -> Const | None:
    value = m.force(value)
    if type(value) is Const:
        return value
    whole = literal(m, value) if type(value) in (Concat, Placed) else None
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
    """A value as a part of some text, with a list or dict read as it is now."""
    if isinstance(value, Concat) and conversion is None and spec is None:
        return Placed(value, site, label, among_words)
    shown = m.later(as_text, m, value, site, frame, conversion, spec)
    return Placed(shown, site, label, among_words, value if conversion is None and spec is None else None)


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
        case Volatile() | Cell() | Tuple() | Function() | Class() | Unknown():
            return m.world.semantics.as_text(m, value, site, frame, conversion, spec)
    if conversion in (None, "s") and spec is None and is_text(value):
        return value
    known, pattern = constant(m, value), literal(m, spec) if spec else ""
    if known is None:
        return value if conversion in (None, "s") else Concat((Const("'", site), value, Const("'", site)))
    if pattern is None or is_too_wide(pattern):
        return computed(site, known, spec or known)
    shown = {"r": repr, "a": ascii, "s": str}[conversion](known.value) if conversion else known.value
    try:
        return Const(
            format(shown, pattern), known.site if isinstance(value, Const) and known.site.path else site
        )
    except (TypeError, ValueError, OverflowError):
        return computed(site, known)


def is_too_wide(spec: str) -> bool:
    return any(len(width) > 9 or int(width) > LONGEST_FIELD for width in re.findall(r"\d+", spec))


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


def separated(items: Items, gap: Items, convert: Convert) -> Items:
    """The items as text, with a separator between them."""
    sure = next((index for index, item in enumerate(items) if isinstance(item, Value)), None)
    if sure is None:
        return _after_the_first(items, gap, convert)
    return (
        *map_items(items[:sure], lambda value: (*convert(value), *gap)),
        *map_items(items[sure : sure + 1], convert),
        *map_items(items[sure + 1 :], lambda value: (*gap, *convert(value))),
    )


def _after_the_first(items: Items, gap: Items, convert: Convert) -> Items:
    """Like `separated`, where no item is sure to be there, so each separator is optional too."""

    def following(value: Value) -> Items:
        return (*((Branch(Fork("variant", NOWHERE), (gap, ())),) if gap else ()), *convert(value))

    is_whole = bool(items) and isinstance(items[0], Repeat) and items[0].source is None
    rest = map_items(items[1:], (lambda value: (*gap, *convert(value))) if is_whole else following)
    match items:
        case (Branch() as first, *_):
            return (Branch(first.fork, tuple(separated(arm, gap, convert) for arm in first.arms)), *rest)
        case (Repeat() as run, *_):
            return (replace(run, items=separated(run.items, gap, convert)), *rest)
    return rest


def is_changing_text(value: Value) -> bool:
    return isinstance(value, Volatile) and value.form in ("iso", "text")


def common_length(texts: Iterable[str]) -> int:
    """The length of the start that all these strings share."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))))
