"""Writing out an anchor's value by its role, when no call is seen to send it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from prefixlint.interpreter import dicts, limits, sets, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.values import Arguments, Dict, Entries, Function, Item, List, Tuple, Value
from prefixlint.model.request import Anchor, Part, text_of
from prefixlint.requests import cache_keys, messages, tool_lists
from prefixlint.requests.anchor_roles import AnchorRole
from prefixlint.requests.frameworks import slots
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.semantics import templates

_A_SCHEMA = re.compile(r'"(?:parameters|input_?[sS]chema|function)"')
"""A key that the definition of a tool has, and a menu of tools does not."""


def _write_list(w: PieceWriter, value: Value) -> None:
    def write(one: Value) -> None:
        if isinstance(one, List) or getattr(one, "shadow", None):
            messages.write_messages(w, one)

    w.each(value, write)


def _write_text(w: PieceWriter, part: Part, item: Item) -> None:
    if isinstance(item, Value):
        w.start_message(part)
        messages.write_content(w, item)


def _write_tool_text(w: PieceWriter, value: Value) -> None:
    w.start_message("tools")
    w.write(value)


def _write_tool_list(w: PieceWriter, value: Value) -> None:
    """Write a list of tools, or the values of a table of them. A text is neither."""
    m = w.m

    def write() -> None:
        tools = value
        if isinstance(table := m.force(value), Dict) and m.entries(table).pairs:
            tools = m.new_list(dicts.view(m, table, "values", w.frame, w.site), table.site)
        if not any(map(text.is_text, m.options(tools))):
            tool_lists.write_tools(w, sets.as_sent(m, tools, w.site, w.frame))

    w.start_message("tools")
    m.within(limits.STEPS_PER_LOOP, write)


def _write_named_tools(w: PieceWriter, value: Value) -> None:
    """Write what is only called tools, if it has a route or schemas. Most such lists hold names."""
    _write_tool_list(w, value)
    reach = w.m.world.index.reach(w.site)
    if not (reach and "tools" in reach.sorts) and not _A_SCHEMA.search(text_of(w.pieces)):
        w.pieces.clear()


def _write_section(w: PieceWriter, value: Value) -> None:
    _write_result("system", w, sets.as_sent(w.m, value, w.site, w.frame))


def _write_window(w: PieceWriter, value: Value) -> None:
    """Write a history if it is cut to a window, the only fault of a list whose messages are not seen."""
    items = w.m.within(limits.STEPS_PER_CALLER // 2, lambda: w.members(value))
    if (window := messages.window_in(items)) and window.confidence != "low":
        messages.write_history(w, window.made, window)


def _write_result(part: Part, w: PieceWriter, value: Value) -> None:
    """Write text, blocks, a message, a list of messages, or a pair of a system text and a user text."""

    def write(one: Value) -> None:
        if isinstance(one, List) and one.kind == "set":
            return  # Names of events or of roles. No API takes a set for a prompt.
        if messages.holds_messages(w, one):
            messages.write_messages(w, one)
        elif isinstance(one, Tuple) and len(one.items) == 2:
            _write_text(w, "system", one.items[0])
            _write_text(w, "user", one.items[1])
        elif isinstance(one, Function):
            # Whatever takes a function in place of a prompt calls it for each request.
            _write_text(w, part, slots.called(w, one))
        else:
            _write_text(w, part, one)

    w.each(value, write)


def _write_template(w: PieceWriter, value: Value) -> None:
    rendering = templates.Rendering(w.m.new_dict(Entries(), w.site), is_partial=True)
    arguments = Arguments(w.site, Frame(w.frame.module))
    _write_text(w, "system", templates.render(w.m, value, rendering, arguments))


WRITERS: dict[AnchorRole, tuple[Anchor, Callable[[PieceWriter, Value], None]]] = {
    AnchorRole.MESSAGES: (Anchor.MESSAGES, _write_list),
    AnchorRole.MESSAGE: (Anchor.PART, partial(_write_result, "system")),
    AnchorRole.SYSTEM: (Anchor.PART, partial(_write_result, "system")),
    AnchorRole.TOOL_TEXT: (Anchor.PART, _write_tool_text),
    AnchorRole.TOOL_LIST: (Anchor.NAME, _write_tool_list),
    AnchorRole.NAMED_TOOLS: (Anchor.NAME, _write_named_tools),
    AnchorRole.HISTORY: (Anchor.PART, _write_window),
    AnchorRole.CACHE_KEY: (Anchor.PART, cache_keys.write_key),
    AnchorRole.INSTRUCTIONS: (Anchor.NAME, partial(_write_result, "system")),
    AnchorRole.SYSTEM_PART: (Anchor.NAME, _write_section),
    AnchorRole.TOOLS_PART: (Anchor.NAME, _write_tool_list),
    AnchorRole.TEMPLATE: (Anchor.NAME, _write_template),
    AnchorRole.PROMPT: (Anchor.NAME, partial(_write_result, "user")),
}
"""For each role, the strength of its anchor and what writes it."""
