"""Reading message lists, content blocks and tool lists, in the shapes of all the SDKs."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from prefixlint.evaluate import (
    conditions,
    dicts,
    dumps,
    expressions,
    history,
    limits,
    objects,
    sequences,
    text,
)
from prefixlint.evaluate.machine import Machine
from prefixlint.evaluate.pieces import ROLES, Writer
from prefixlint.evaluate.syntax import snake
from prefixlint.evaluate.values import (
    MISSING,
    NOWHERE,
    Branch,
    Choice,
    Const,
    Dict,
    Entries,
    Function,
    Instance,
    Items,
    List,
    Repeat,
    Tuple,
    Unknown,
    Value,
    Volatile,
    leaves,
    plain,
)
from prefixlint.model.request import Hole, Part
from prefixlint.model.site import Site

MARKERS = ("cache_control", "prompt_cache_breakpoint", "cachePoint")
ROLE_CLASS = re.compile(
    r"(?<![a-z])(System|Developer|User|Human|Assistant|AI)(?:Prompt|Chat)?(?:Message|Msg|Part)(?:Param)?$"
)
_CONTENT = ("content", "parts", "text", "blocks")

Fields = Callable[[str], Value]
"""Reads a key of a dict, a field of an object or an argument of a constructor. MISSING if there is none."""


def fields_of(w: Writer, value: Value) -> Fields | None:
    m = w.m
    if isinstance(value, Dict) or (isinstance(value, Unknown) and isinstance(value.shadow, Dict)):
        table = dicts.as_dict(m, value)
        assert table is not None
        return lambda name: m.entries(table).known.get(name, MISSING)
    if isinstance(value, Instance) and value.arguments is not None:
        return partial(_field, w, value)
    if isinstance(value, Unknown) and value.is_library and (given := value.arguments) is not None:
        kind = m.world.sdks.message_type(value.name)
        if kind is None and not m.world.sdks.knows(value.name) and not _looks_like_message(value):
            return None
        names = (
            kind.positional if kind and kind.positional else ("content",) if _role_by_name(value.name) else ()
        )
        known = dict(zip(names, given.positional, strict=False)) | given.keywords
        return lambda name: known.get(name, MISSING)
    return None


def _looks_like_message(value: Unknown) -> bool:
    return bool(
        _role_by_name(value.name) or (value.arguments and {"role", "text"} & set(value.arguments.keywords))
    )


def _field(w: Writer, instance: Instance, name: str) -> Value:
    assert instance.arguments is not None
    m, cls = w.m, instance.cls
    is_set = name in m.entries(instance).known or name in instance.arguments.keywords or cls.lookup(name)
    if is_set or any(
        f"self.{name} " in method.text
        for info in cls.lineage
        for method in info.methods
        if method.name == "__init__"
    ):
        value = m.force(objects.attribute(m, instance, name, instance.site, w.frame))
        if not isinstance(value, Function | Unknown):
            return value
        return instance.arguments.keywords.get(
            name, value if isinstance(value, Unknown) and name != "role" else MISSING
        )
    return MISSING


def _role_by_name(name: str) -> str | None:
    if found := ROLE_CLASS.search(name):
        return found[1].lower()
    last = name.rpartition(".")[2].removeprefix("from_")
    return last if last in ROLES and "Message" in name else None


def role_of(m: Machine, value: Value, fields: Fields) -> Part | None:
    roles = set()
    for role in m.options(fields("role")):
        # A member of a library's enum is known by its name.
        spelt = (
            role.name.rpartition(".")[2]
            if isinstance(role, Unknown) and role.is_library
            else text.literal(m, role)
        )
        roles.add(ROLES.get((spelt or "").lower()))
    if roles:
        return (
            "system"
            if "system" in roles
            else min(filter(None, roles), default=None, key=lambda role: role != "user")
        )
    name = value.cls.name if isinstance(value, Instance) else value.name if isinstance(value, Unknown) else ""
    kind = m.world.sdks.message_type(name) if isinstance(value, Unknown) else None
    return ROLES.get((kind and kind.role) or _role_by_name(name) or "")


def holds_messages(w: Writer, value: Value) -> bool:
    """Whether a value is a message, or a list that starts with one."""
    if isinstance(value, List | Tuple) and not _pair(w, value):
        first = next(leaves(sequences.members(w.m, value, w.frame, w.site)), MISSING)
        value = next(w.m.options(first), MISSING)
    fields = fields_of(w, value)
    return bool(_pair(w, value) or (fields and role_of(w.m, value, fields)))


def write_messages(w: Writer, value: Value) -> None:
    """A list of messages, one message, or the text of a user message."""

    def write(one: Value) -> None:
        is_list = isinstance(one, List) or (isinstance(one, Tuple) and _pair(w, one) is None)
        if is_list or (isinstance(one, Unknown) and not fields_of(w, one) and not _is_text(one)):
            _write_run(w, sequences.members(w.m, one, w.frame, w.site))
        else:
            write_message(w, one)

    w.each(value, write)


def _is_text(value: Unknown) -> bool:
    is_listed = value.shadow or value.annotation == "list" or history.HISTORY_NAME.search(snake(value.name))
    return (
        not is_listed
        and re.search(r"prompt|question|query|text|message|input|content$", value.name.lower()) is not None
    )


def _write_run(w: Writer, items: Items) -> None:
    for item in items:
        if w.is_full():
            return
        if isinstance(item, Branch):
            w.fork(item.fork, item.arms, partial(_write_run, w))
        elif isinstance(item, Repeat):
            _write_repeat(w, item)
        elif isinstance(item, Value):
            source = getattr(item, "expr", None)
            w.at(source.site if source else NOWHERE, "", partial(w.each, item, partial(write_message, w)))


def _write_repeat(w: Writer, loop: Repeat) -> None:
    window = _window_in((loop,))
    # Results that are added in the order of their arrival stay in that order once they are history.
    is_opening = all(piece.part in ("tools", "schema", "system") for piece in w.pieces)
    is_reordered = loop.cause is not None and window is None and (is_opening or loop.source is None)
    is_reordered &= loop.cause is not None and loop.cause.what != "the order of completion"
    if (
        window is None
        and not loop.grows_here
        and (is_reordered or w.judge.quick_verdict(loop.source).is_fixed)
    ):
        w.part = w.part if w.pieces else "system"
        w.repeat(loop, partial(_write_run, w))
        return
    if window is not None and loop.cause is window:
        # A window over a whole list still sends the system text, until it is full.
        for item in loop.items[:1]:
            known = w.m.force(item) if isinstance(item, Value) else MISSING
            if (fields := fields_of(w, known)) and role_of(w.m, known, fields) == "system":
                write_message(w, known)
    write_history(w, window.made if window else _site_of(loop) or w.site, window, grows_here=loop.grows_here)


def write_history(w: Writer, site: Site, window: Hole | None = None, *, grows_here: bool = False) -> None:
    w.start_message("history")
    if window or not w.follows_history(grows_here):
        w.add("history", "earlier turns", site, window, grows_here=grows_here)


def _site_of(loop: Repeat) -> Site | None:
    return loop.source.site if isinstance(loop.source, Unknown) and loop.source.site.path else None


def _window_in(items: Items) -> Hole | None:
    for item in items:
        if isinstance(item, Repeat) and item.cause is not None and history.is_window(item.cause):
            return item.cause
        inner = item.arms if isinstance(item, Branch) else (item.items,) if isinstance(item, Repeat) else ()
        if found := next(filter(None, map(_window_in, inner)), None):
            return found
    return None


def _pair(w: Writer, value: Value) -> tuple[str, Value] | None:
    """A `(role, content)` tuple."""
    parts = plain(value.items) if isinstance(value, Tuple) else None
    role = text.literal(w.m, parts[0]) if parts and len(parts) == 2 else None
    return (role, parts[1]) if parts and role and (role in ROLES or role == "placeholder") else None


def write_message(w: Writer, value: Value) -> None:
    w.m.written.add(value)
    if pair := _pair(w, value):
        if pair[0] == "placeholder":
            write_history(w, w.site)
        else:
            w.start_message(ROLES[pair[0]])
            write_content(w, pair[1])
        return
    fields = fields_of(w, value)
    role = role_of(w.m, value, fields) if fields else None
    if fields is not None and role is not None:
        w.start_message(role)
        if role != "tool":
            _write_fields(w, value, fields)
    elif (
        text.is_text(value) or isinstance(value, Volatile) or (isinstance(value, Unknown) and _is_text(value))
    ):
        w.start_message("user")
        write_content(w, value)
    elif (
        fields is not None
        and fields("role") is MISSING
        and (fields("parts") is not MISSING or fields("text") is not MISSING)
    ):
        w.start_message("user")
        _write_fields(w, value, fields)
    else:
        w.start_message("history")
        w.add("unknown", "a message that is not seen")


def _write_fields(w: Writer, value: Value, fields: Fields) -> None:
    content = next((found for name in _CONTENT if (found := fields(name)) is not MISSING), MISSING)
    if content is MISSING and isinstance(value, Instance) and value.arguments and value.arguments.positional:
        content = value.arguments.positional[-1]
    if content is not MISSING:
        write_content(w, content)
    elif not any(fields(marker) is not MISSING for marker in MARKERS):
        w.add("unknown", "content that is not text")
    write_markers(w, fields)


def write_content(w: Writer, content: Value) -> None:
    """Text, or a list of blocks."""
    w.m.written.add(content)
    source = getattr(content, "expr", None)
    label = expressions.label_of(source) if source else ""
    w.at(source.site if source else NOWHERE, label, partial(w.each, content, partial(_write_block, w)))


def _write_block(w: Writer, value: Value) -> None:
    if isinstance(value, List | Tuple) or (isinstance(value, Unknown) and isinstance(value.shadow, List)):
        _each_member(w, sequences.members(w.m, value, w.frame, w.site), partial(_write_listed_block, w))
    elif fields := fields_of(w, value):
        _write_fields(w, value, fields)
    else:
        w.write(value)


def _write_listed_block(w: Writer, value: Value) -> None:
    w.block += 1
    write_content(w, value)


def _each_member(w: Writer, items: Items, write: Callable[[Value], None]) -> None:
    for item in items:
        if isinstance(item, Branch):
            w.fork(item.fork, item.arms, lambda arm: _each_member(w, arm, write))
        elif isinstance(item, Repeat):
            w.repeat(item, lambda run: _each_member(w, run, write))
        elif isinstance(item, Value):
            write(item)


def write_markers(w: Writer, fields: Fields) -> None:
    for name in MARKERS:
        write_marker(w, fields(name))


def write_marker(w: Writer, marker: Value) -> None:
    source = getattr(marker, "expr", None)

    def write(one: Value) -> None:
        fields = fields_of(w, one)
        if fields is None and (isinstance(one, Unknown) or not conditions.truth(w.m, one)):
            w.may_be_marked |= isinstance(one, Unknown)
            return
        site = source.site if source else getattr(one, "site", w.site)
        _write_ttl(w, fields("ttl") if fields else MISSING, site)

    # Whether a block is marked does not change its text.
    w.ignoring_conditions(partial(w.each, marker, write))


def _write_ttl(w: Writer, ttl: Value, site: Site) -> None:
    ttl = w.m.force(ttl)
    if isinstance(ttl, Choice):
        w.fork(ttl.fork, [(arm,) for arm in ttl.arms], lambda arm: _write_ttl(w, arm[0], site))  # type: ignore[arg-type]
    else:
        is_default = ttl is MISSING or (isinstance(ttl, Const) and ttl.value is None)
        w.add("breakpoint", "" if is_default else text.literal(w.m, ttl) or "unknown", site)


def write_tools(w: Writer, tools: Value) -> None:
    def write_list(value: Value) -> None:
        if isinstance(value, Unknown) and value.is_library and value.arguments is None:
            return  # The SDKs' own markers for an argument that is not given.
        if isinstance(value, Volatile):
            w.write(value)
        elif not isinstance(value, List | Tuple | Unknown):
            write_schema(w, value)
        elif items := sequences.members(w.m, value, w.frame, w.site):
            w.add("text", "[")
            count = len(w.pieces)
            _each_member(w, items, lambda tool: write_tool(tool, w.has_written_since(count)))
            w.add("text", "]")

    def write_tool(tool: Value, follows: bool) -> None:
        if follows:
            w.add("text", ", ")
        w.block += 1
        w.each(tool, partial(write_schema, w))

    source = getattr(tools, "expr", None)
    write = partial(w.at, source.site if source else NOWHERE, "", partial(w.each, tools, write_list))
    w.m.within(limits.STEPS_PER_CALLER, partial(w.m.sharing, write))


def write_schema(w: Writer, value: Value) -> None:
    m, fields = w.m, fields_of(w, value)
    if isinstance(value, Dict):
        entries = m.entries(value)
        unmarked = {key: entry for key, entry in entries.known.items() if key not in MARKERS}
        value = (
            m.new_dict(replace(entries, known=unmarked), value.site)
            if unmarked or entries.pairs or entries.bases
            else MISSING
        )
    elif isinstance(value, Unknown) and fields and value.arguments:
        value = m.new_dict(Entries({**value.arguments.keywords}), value.site)
    w.write_all(dumps.dump(m, value, dumps.Style(w.site, w.frame), 1))
    if fields is not None:
        write_markers(w, fields)
