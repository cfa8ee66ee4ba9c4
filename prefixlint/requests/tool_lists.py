"""Writing tools and schemas as the JSON that is sent."""

from __future__ import annotations

from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import limits, sequences, text
from prefixlint.interpreter.values import (
    MISSING,
    Dict,
    Entries,
    List,
    Tuple,
    Unknown,
    Value,
    Volatile,
    written_at,
)
from prefixlint.requests import branching, markers
from prefixlint.requests.fields import fields_of
from prefixlint.requests.pieces import Writer
from prefixlint.semantics import dumps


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
            branching.each_member(w, items, lambda tool: write_tool(tool, w.has_written_since(count)))
            w.add("text", "]")

    def write_tool(tool: Value, follows: bool) -> None:
        if follows:
            w.add("text", ", ")
        w.block += 1
        w.each(tool, partial(write_schema, w))

    write = partial(w.at, written_at(tools), "", partial(w.each, tools, write_list))
    w.m.within(limits.STEPS_PER_CALLER, partial(w.m.sharing, write))


def write_schema(w: Writer, value: Value) -> None:
    m, fields = w.m, fields_of(w, value)
    if isinstance(value, Dict):
        entries = m.entries(value)
        if m.world.sdks.is_built_in_tool(text.literal(m, entries.known.get("type", MISSING)) or ""):
            w.add("fixed", "a tool that the provider describes")
        unmarked = {key: entry for key, entry in entries.known.items() if key not in markers.KEYS}
        value = (
            m.new_dict(replace(entries, known=unmarked), value.site)
            if unmarked or entries.pairs or entries.bases
            else MISSING
        )
    elif isinstance(value, Unknown) and fields and value.arguments:
        value = m.new_dict(Entries(dict(value.arguments.keywords.items())), value.site)
    w.write_all(dumps.dump(m, value, dumps.Style(w.site, w.frame), 1))
    if fields is not None:
        markers.write_markers(w, fields)
