"""The methods of `str`, and `textwrap`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from prefixlint.interpreter import expressions, limits, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Branch,
    Choice,
    Concat,
    Const,
    Fork,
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
from prefixlint.semantics import clocks, formatting, templates
from prefixlint.semantics.draft import STAND_IN, Draft, Edit, rewrite, unwrapped

_CASES = frozenset({"lower", "upper", "casefold", "swapcase"})
_FOLDED = frozenset(
    {
        *("capitalize", "title", "removeprefix", "removesuffix", "expandtabs", "startswith", "endswith"),
        *("find", "rfind", "count", "isdigit", "split", "rsplit", "splitlines", "partition", "rpartition"),
        *("center", "ljust", "rjust", "zfill"),
    }
)
_QUESTIONS = frozenset({"startswith", "endswith", "find", "rfind", "count", "index", "isdigit"})
_PLACEHOLDER = re.compile(r"(?:[^\w\s]+ ?|__)[\w.-]+ ?[^\w\s]*")
_LEADING_PARTS = limits.UNROLLED_ITEMS // 2
"""The most parts that a split yields singly, so that an unrolled loop still reaches the remainder."""


def method(m: Machine, value: Value, name: str, arguments: Arguments) -> Value:
    given, site = arguments.positional, arguments.site
    match name:
        case "join" if given:
            return text.join(m, value, given[0], arguments)
        case "format":
            return formatting.braces(m, value, arguments, None)
        case "format_map" if given:
            return formatting.braces(m, value, arguments, given[0])
        case _ if name in templates.FILLS and text.is_text(value):
            # A string has no such method, so this is the text of an object that was found by its key.
            return templates.fill(m, value, name, arguments)
        case "replace" if len(given) >= 2:
            return m.each(given[0], lambda old: _replace(m, value, old, arguments))
        case "strip" | "lstrip" | "rstrip":
            return _strip(m, value, name, text.literal(m, given[0]) if given else None)
        case "encode" | "decode" | "__str__":
            return value
        case _ if name in _CASES:
            return rewrite(m, value, lambda draft: draft.converted(getattr(str, name)))
    whole = text.literal(m, value)
    if whole is not None and name in _FOLDED and (result := _folded(m, whole, name, arguments, value)):
        return result
    if name in ("removeprefix", "removesuffix", "expandtabs", "title", "capitalize"):
        return Concat((computed(site), value))
    if name in ("split", "splitlines"):
        return m.new_list(_split(m, value, name, arguments), site)
    return computed(site, value, *given, name="len" if name in _QUESTIONS else "")


def _split(m: Machine, value: Value, name: str, arguments: Arguments) -> Items:
    """The parts of a split text. From the first hole on it is one repeat, as a hole may hold separators."""
    separator = (
        text.literal(m, arguments.positional[0])
        if len(arguments.values()) == 1 == len(arguments.positional)
        else None
    )
    if name == "splitlines":
        separator = None if arguments.values() else "\n"
    if not separator:
        return (Repeat((value,)),)
    draft, start = Draft(m, value), 0
    parts: list[Value] = []
    for part in draft.text.partition(STAND_IN)[0].split(separator, _LEADING_PARTS)[:-1]:
        parts.append(Concat(draft.between(start, start + len(part))))
        start += len(part) + len(separator)
    return (*parts, Repeat((Concat(draft.between(start, len(draft.text))) if parts else value,)))


def _folded(m: Machine, whole: str, name: str, arguments: Arguments, value: Value) -> Value | None:
    """The result of running a `str` method on known text. None if an argument is unknown or too large."""
    options: list[object] = []
    for argument in arguments.positional:
        argument = m.force(argument)
        parts = argument.items if isinstance(argument, Tuple) else (argument,)
        known = [text.constant(m, part) if isinstance(part, Value) else None for part in parts]
        values = tuple(part.value for part in known if part)
        if len(values) < len(parts):
            return None
        options.append(values if isinstance(argument, Tuple) else values[0])
    keywords = {
        key: found.value for key, one in arguments.keywords.items() if (found := text.constant(m, one))
    }
    widest = max((size for size in (*options, *keywords.values()) if isinstance(size, int)), default=0)
    growth = widest * whole.count("\t") if name == "expandtabs" else 0
    if len(keywords) < len(arguments.keywords) or max(widest, growth) > text.LONGEST_FIELD:
        return None
    try:
        result = getattr(whole, name)(*options, **keywords)
    except (TypeError, ValueError, OverflowError):
        return None
    site = Draft(m, value).locate(0, len(whole))
    if isinstance(result, list | tuple):
        parts = tuple(Const(part, site) for part in result)
        return m.new_list(parts, site) if len(parts) <= limits.PARTS else None
    return Const(result, site)


def _replace(m: Machine, value: Value, old: Value, arguments: Arguments) -> Value:
    needle, new = text.literal(m, old), arguments.positional[1]
    if needle == "":
        return computed(arguments.site, value, new)
    if needle is None:
        return formatting.unknown_slots(m, value)
    limit = text.constant(m, arguments.positional[2]) if len(arguments.positional) > 2 else None
    count = limit.value if limit and isinstance(limit.value, int) and limit.value >= 0 else limits.PARTS
    written = arguments.node.arguments[1] if arguments.node and len(arguments.node.arguments) > 1 else None
    label = (expressions.label_of(written) if written else "") or needle
    filling = text.place(m, new, written.site if written else arguments.site, arguments.frame, label=label)

    def edits(draft: Draft) -> Iterator[Edit]:
        for _, found in zip(range(count), re.finditer(re.escape(needle), draft.text), strict=False):
            slot = (
                new if isinstance(new, Const) else Placed(filling, draft.locate(*found.span()), needle, True)
            )
            yield found.start(), found.end(), (slot,)

    result = rewrite(m, value, edits)
    if isinstance(new, Const) or not _PLACEHOLDER.fullmatch(needle):
        return result
    return formatting.also_in_unseen_parts(m, value, result, lambda seen: needle in seen, filling)


def _strip(m: Machine, value: Value, name: str, characters: str | None) -> Value:
    draft = Draft(m, value)
    start = len(draft.text) - len(draft.text.lstrip(characters)) if name != "rstrip" else 0
    end = len(draft.text.rstrip(characters)) if name != "lstrip" else len(draft.text)
    # Space beside an optional part at the edge goes too, whenever that part is absent.
    spaces = list(_space_at_the_edge(draft, start, end, 1)) if name != "rstrip" else []
    if name != "lstrip":
        spaces += _space_at_the_edge(draft, end - 1, max((stop for _, stop in spaces), default=start) - 1, -1)
    if (start, end, spaces) == (0, len(draft.text), []):
        return value
    fork = Fork("variant", m.site)
    doubtful = ((*span, (Branch(fork, (draft.between(*span), ())),)) for span in sorted(spaces))
    return draft.edited([(0, start, ()), *doubtful, (max(start, end), len(draft.text), ())])


def _space_at_the_edge(draft: Draft, first: int, last: int, step: int) -> Iterator[tuple[int, int]]:
    """The runs of whitespace that lie at one end of the text whenever its optional parts are absent."""
    run_start = first
    for offset in range(first, last, step):
        if not draft.text[offset].isspace():
            if offset != run_start:
                yield (run_start, offset) if step > 0 else (offset + 1, run_start + 1)
            if not _is_optional(draft.between(offset, offset + 1)[0]):
                return
            run_start = offset + step


def _is_optional(item: Item) -> bool:
    while isinstance(item, Placed | Concat):
        item = item.value if isinstance(item, Placed) else item.parts[0]
    return isinstance(item, Branch | Choice | Repeat)


def sliced(m: Machine, value: Value, bounds: slice | None, site: Site) -> Value:
    if bounds is None:
        return Concat((Unknown("cut to a length that is not known", site, "computed"), value))
    draft = Draft(m, value)
    if draft.text == STAND_IN and isinstance(only := unwrapped(m, value), Volatile):
        return clocks.sliced(only, bounds.start, bounds.stop)
    first_hole = draft.text.find(STAND_IN)
    if bounds.step not in (None, 1):
        return Const(draft.text[bounds], site) if bounds.step and first_hole < 0 else computed(site, value)
    start, end, _ = bounds.indices(len(draft.text))
    if first_hole >= 0 and not (0 <= (bounds.start or 0) <= first_hole and (bounds.stop or 0) >= 0):
        return computed(site, value)
    if first_hole < 0 or end <= first_hole or bounds.stop is None or bounds.stop >= len(draft.text) * 2:
        return Concat(draft.between(start, end))
    # Where the cut falls depends on the hole's length. One far beyond the known text is only a safeguard.
    rest = Repeat(draft.between(first_hole, len(draft.text)), source=computed(site))
    return Concat((*draft.between(start, first_hole), rest))


def dedent(m: Machine, value: Value, *, is_docstring: bool = False) -> Value:
    """`textwrap.dedent`, or `inspect.cleandoc`, which leaves the first line out of the margin."""
    if not text.is_text(value):
        return value
    draft = Draft(m, value)
    indents = list(re.finditer(r"^[ \t]*", draft.text, re.MULTILINE))
    blank = {found.start() for found in indents if draft.text[found.end() : found.end() + 1] in ("\n", "")}
    margins = [found[0] for found in indents[is_docstring:] if found.start() not in blank]
    margin = text.common_length(margins)

    def width(found: re.Match[str]) -> int:
        is_cleared = found.start() == 0 if is_docstring else found.start() in blank
        return len(found[0]) if is_cleared else min(margin, len(found[0]))

    result = draft.edited(
        (found.start(), found.start() + width(found), ()) for found in indents if width(found)
    )
    return _strip(m, result, "strip", "\n") if is_docstring else result


def indent(m: Machine, value: Value, prefix: Value) -> Value:
    if not text.is_text(value):
        return Concat((prefix, value))
    draft = Draft(m, value)
    return draft.edited(
        (line.start(), line.start(), (prefix,)) for line in re.finditer(r"(?m)^.*\S", draft.text)
    )
