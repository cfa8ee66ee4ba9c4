"""Lists, dicts and objects written out as text, by `str`, `repr` or `json.dumps`.

Python keeps a dict in the order of insertion, so a dump is stable unless the dict was filled in an order that
changes, or comes from outside.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.interpreter import calls, dicts, expressions, limits, objects, sequences, sets, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.merging import parts_of
from prefixlint.interpreter.sources import new_hole
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Branch,
    Choice,
    Class,
    Concat,
    Const,
    Dict,
    Dumped,
    Form,
    Function,
    Instance,
    Item,
    Items,
    List,
    Placed,
    Repeat,
    Shape,
    Tuple,
    Unknown,
    Value,
    Volatile,
    computed,
    leaves,
    written_at,
)
from prefixlint.model.lifetime import Cadence
from prefixlint.model.site import Site
from prefixlint.semantics.draft import Draft, Edit, rewrite
from prefixlint.source.syntax import snake

RULE = "unsorted-dump"

_ESCAPED_OVER_AND_OVER = "\\" * 255
"""A quote after eight nested dumps. Each dump doubles the backslashes, so dumping stops at this many."""

# Schemas and models keep their order, lists have no keys, and replayed arguments must not be sorted.
_ORDER_IS_FIXED = re.compile(
    r"schema|model_dump|to_dict|as_?dict|_dict$|tools?(?:_|$)|function|param|arg|example|list|content|item"
    r"|message|(?:^|_)(?:path|resolve|dir|name|text|id|url|query|question|title|description|value|str)$"
)


class Style(Struct, frozen=True):
    site: Site
    frame: Frame
    label: str = ""
    """What the source calls the value."""
    is_json: bool = True
    sorts_keys: bool = False
    escapes: bool = True
    indent: str | None = None
    comma: str = ", "
    colon: str = ": "
    is_exact: bool = True
    """False where the real layout differs from JSON's, so that only the values count."""
    is_retyped: bool = False
    """It is inside an SDK's record, which may parse dicts into fields that have an order of their own."""
    convert: Callable[[Value], Value] | None = None
    """Gives the JSON form of what `json.dumps` would refuse, such as a class."""


def as_str(m: Machine, value: Value, site: Site, frame: Frame, *, is_repr: bool = False) -> Value:
    if isinstance(value, List) and value.kind == "buffer":
        return computed(site, value)
    if isinstance(value, Instance) and not is_repr and value.cls.lookup("__str__"):
        return calls.call_method(m, value, "__str__", Arguments(site, frame))
    return Concat(dump(m, value, Style(site, frame, is_json=False), 0))


def unseen_as_str(m: Machine, value: Unknown, site: Site, frame: Frame) -> Value:
    if value.shadow is not None and (isinstance(value.shadow, List) or value.shape.form is Form.DICT):
        return as_str(m, value.shadow, site, frame)
    is_dumped = value.shape.form is Form.DICT and frame.rendering is None
    return _with_unknown_order(value, Style(site, frame, is_json=False)) if is_dumped else value


def _with_unknown_order(value: Unknown, style: Style, label: str = "") -> Value:
    """An unknown value, with a guessed `unsorted-dump` hole if it may be a dict of unstable order."""
    name = snake(value.name)
    is_list = value.shape.form is Form.LIST or (name.endswith("s") and value.shape.form is not Form.DICT)
    if style.sorts_keys or is_list or any(map(_ORDER_IS_FIXED.search, (name, snake(label)))):
        return value
    hole = new_hole(RULE, "the order of the keys", "process", style.site, style.frame, doubtful=True)
    shape = Shape(cause=replace(hole, guessed=True))
    return Unknown(value.reason, value.site, "computed", value.name, inputs=(value,), shape=shape)


def json_style(m: Machine, arguments: Arguments, *, sorts_by_default: bool = False) -> Style:
    """The style that the keywords of a `json.dumps` call ask for."""

    def option(name: str, default: object) -> object:
        known = text.constant(m, arguments.keywords[name]) if name in arguments.keywords else None
        return known.value if known else default

    indent = option("indent", None)
    margin = " " * min(indent, limits.DUMP_DEPTH) if isinstance(indent, int) else indent
    written = arguments.node.arguments if arguments.node else ()
    style = Style(
        arguments.site,
        arguments.frame,
        label=expressions.label_of(written[0]) if written else "",
        # An option that is not known may well be on.
        sorts_keys=bool(
            option("sort_keys", sorts_by_default or "sort_keys" in arguments.keywords or arguments.rest)
        ),
        escapes=bool(option("ensure_ascii", True)),
        indent=margin if isinstance(margin, str) else None,
        comma=", " if indent is None else ",",
    )
    pair = m.force(arguments.keywords.get("separators", MISSING))
    parts = [text.literal(m, part) for part in leaves(pair.items)] if isinstance(pair, Tuple) else []
    return replace(style, comma=parts[0], colon=parts[1]) if len(parts) == 2 and all(parts) else style


def dumps(m: Machine, value: Value, style: Style) -> Value:
    parts = dump(m, value, style, 0)
    layout = () if style.is_exact else (Unknown("laid out by a library", style.site, "setting"),)
    return Concat((Dumped(value, style.site), *layout, *parts))


def model_as_json(m: Machine, instance: Instance, arguments: Arguments) -> Value:
    style = replace(json_style(m, arguments), sorts_keys=False, escapes=False)
    style = replace(style, comma=",", colon=":") if style.indent is None else style
    return dumps(m, objects.as_dict(m, instance, arguments), style)


def dump(m: Machine, value: Value, style: Style, depth: int) -> Items:
    m.steps += 1
    if depth > limits.DUMP_DEPTH or m.exhausted:
        return (m.out_of_budget(style.site),)
    lazy = value
    value = given = m.force(value)
    value = m.force(style.convert(value)) if style.convert else value
    if isinstance(given, Unknown) and value is not given:
        style = replace(style, is_retyped=True)
    match value:
        case Choice():
            arms = ((m.later(partial(_arm, m, arm, style, depth)),) for arm in value.arms)
            return (Branch(value.fork, tuple(arms)),)
        case Const() | Concat() | Placed():
            return _scalar(m, value, style)
        case Dict() | Unknown(shadow=Dict()):
            return _mapping(m, dicts.as_dict(m, value) or value, style, depth)
        case Unknown() if depth and (edited := _edited_parts(value)):
            table = m.new_table(edited, value.site, (replace(value, children=None),))
            return _mapping(m, table, style, depth)
        case List() | Tuple():
            brackets = "()" if isinstance(value, Tuple) else "{}" if value.kind == "set" else "[]"
            items = sequences.members(m, value, style.frame, style.site)
            if brackets == "{}" and not items:
                return (Const("set()", value.site),)
            is_single = brackets == "()" and len(items) == 1 and not style.is_json
            edges = "[]" if style.is_json else ("(", ",)") if is_single else brackets
            return _bracketed(
                items, edges, lambda item: dump(m, item, style, depth + 1), style, depth, value.site
            )
        case Instance() | Function():
            return _object(m, value, style, depth)
        case Class():
            return (Unknown("a class", style.site, "setting"),)
        case Unknown() if depth == 0 and style.is_json:
            value = _with_unknown_order(value, style, style.label)
    if value is MISSING:
        return ()
    quote = (Const('"' if style.is_json else "'", style.site),) if _is_quoted(value) else ()
    return (*quote, Placed(value, written_at(lazy, style.site), expressions.name_of(lazy)), *quote)


def _edited_parts(value: Unknown) -> dict[str, Value]:
    """The items of an unknown mapping that the code has changed, at any depth."""
    children = (value.children or {}).items()
    return {key: child for key, child in children if key and (child.shadow or _edited_parts(child))}


def _is_quoted(value: Value) -> bool:
    return isinstance(value, Volatile) and value.form in ("iso", "text")


def _arm(m: Machine, value: Value, style: Style, depth: int) -> Value:
    return Concat(dump(m, value, style, depth))


def _scalar(m: Machine, value: Value, style: Style) -> Items:
    spell = partial(json.dumps, ensure_ascii=style.escapes) if style.is_json else repr
    known = text.constant(m, value)
    if known is not None and _ESCAPED_OVER_AND_OVER not in str(known.value):
        written = (part for part in leaves(parts_of(value)) if isinstance(part, Const) and part.site.path)
        site = next((part.site for part in written), style.site)
        return (Const(spell(known.value), site),)

    def escaped(draft: Draft) -> Iterable[Edit]:
        if _ESCAPED_OVER_AND_OVER in draft.text:
            return [(0, len(draft.text), (m.out_of_budget(style.site),))]
        return draft.converted(lambda run: spell(run)[1:-1])

    quote = Const('"' if style.is_json else "'", style.site)
    return (quote, rewrite(m, value, escaped), quote)


def _mapping(m: Machine, table: Value, style: Style, depth: int) -> Items:
    assert isinstance(table, Dict)
    items = dicts.view(m, table, "items", style.frame, style.site)
    if style.sorts_keys:
        items = sets.in_sorted_order(m, items, Arguments(style.site, style.frame))

    def entry(pair: Value) -> Items:
        assert isinstance(pair, Tuple)
        key, value = (part for part in pair.items if isinstance(part, Value))
        name = m.force(key)
        if isinstance(name, Const) and style.is_json and not isinstance(name.value, str):
            name = Const(json.dumps(name.value), name.site)
        label = str(name.value) if isinstance(name, Const) else ""
        content = Placed(Concat(dump(m, value, style, depth + 1)), written_at(value, table.site), label)
        return (*dump(m, name, style, depth + 1), Const(style.colon, table.site), content)

    return _bracketed(_as_unsorted_dump(items, style), "{}", entry, style, depth, table.site)


def _as_unsorted_dump(items: Items, style: Style) -> Items:
    """The items, with each `unstable-order` hole reported as `unsorted-dump` at this call."""

    def blamed(item: Item) -> Item:
        if isinstance(item, Branch):
            return Branch(item.fork, tuple(_as_unsorted_dump(arm, style) for arm in item.arms))
        if not isinstance(item, Repeat):
            return item
        cause = item.cause
        if cause is not None and cause.rule == "unstable-order":
            cause = replace(cause, rule=RULE, what="the order of the keys", via=(*cause.via, style.site))
            cause = replace(cause, guessed=cause.guessed or style.is_retyped)
            item = replace(item, site=None)
        return replace(item, items=_as_unsorted_dump(item.items, style), cause=cause)

    return tuple(map(blamed, items))


def _bracketed(
    items: Items, edges: str | tuple[str, str], convert: text.Convert, style: Style, depth: int, site: Site
) -> Items:
    """The items converted, separated by commas, indented and enclosed in brackets."""
    inner, outer = (
        "" if style.indent is None else "\n" + style.indent * level for level in (depth + 1, depth)
    )
    if not items:
        return (Const(edges[0] + edges[1], site),)
    body = text.separated(items, (Const(style.comma + inner, site),), convert)
    return (Const(edges[0] + inner, site), *body, Const(outer + edges[1], site))


def _object(m: Machine, value: Instance | Function, style: Style, depth: int) -> Items:
    site, frame = style.site, style.frame
    if isinstance(value, Function):
        if style.is_json:
            return (Unknown("a function", site, "setting"),)
    elif not style.is_json and value.cls.lookup("__repr__"):
        return (calls.call_method(m, value, "__repr__", Arguments(site, frame)),)
    elif value.arguments is None or value.cls.lookup("__get__"):
        # What is read from a descriptor is not the descriptor.
        return (Unknown("an object whose fields are not seen", site, name=value.name),)
    elif (
        style.is_json
        or value.cls.library_bases
        or any(info.node and info.node.decorators for info in value.cls.lineage)
    ):
        fields = objects.as_dict(m, value, Arguments(site, frame), is_shown=not style.is_json)
        return (Unknown("laid out by its class", site, "setting"), *dump(m, fields, style, depth + 1))
    changes: Cadence = "process" if isinstance(value, Function) else "request"
    maker = value.maker if isinstance(value, Instance) else frame
    return (Volatile(new_hole("random-in-prefix", "an object's address", changes, site, maker)),)
