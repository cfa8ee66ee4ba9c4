"""Writing message lists and content blocks, in the shapes of all the SDKs."""

from __future__ import annotations

import re
from functools import partial

from prefixlint.interpreter import expressions, history, limits, text
from prefixlint.interpreter.values import (
    MISSING,
    Branch,
    Form,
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
    written_at,
)
from prefixlint.model.request import ROLES, SHARED_PARTS, Hole, HoleKind, Piece, has_kind
from prefixlint.model.site import Site
from prefixlint.requests import branching, markers, stamped_history, stored_windows, transcripts
from prefixlint.requests.fields import Fields, fields_of, message_role, role_of
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.source.syntax import dotted

_TEXT_NAME = re.compile(r"prompt|question|query|text|message|input|content$")
_CONTENT = ("content", "parts", "text", "blocks", "content_blocks")


def holds_messages(w: PieceWriter, value: Value) -> bool:
    """Whether a value is a message, or a list that starts with one."""
    if isinstance(value, List | Tuple) and not _pair(w, value):
        first = next(leaves(w.members(value)), MISSING)
        value = next(w.m.options(first), MISSING)
    fields = fields_of(w, value)
    return bool(_pair(w, value) or (fields and role_of(w.m, value, fields)))


def write_messages(w: PieceWriter, value: Value) -> None:
    """Write a list of messages, one message, or the text of a user message."""

    source = getattr(value, "expr", None)
    is_named_as_turns = source is not None and history.names_a_history(dotted(source))

    def write(one: Value) -> None:
        is_list = isinstance(one, List) or (isinstance(one, Tuple) and _pair(w, one) is None)
        is_list |= is_named_as_turns and isinstance(one, Unknown) and not holds_messages(w, one)
        if is_list or (isinstance(one, Unknown) and not fields_of(w, one) and not is_named_as_text(one)):
            _write_run(w, w.members(one))
        else:
            write_message(w, one)

    w.each(value, write)


def is_named_as_text(value: Value) -> bool:
    """Whether an unseen value is declared or named as text, and not as a list of messages."""
    if not isinstance(value, Unknown) or is_listed(value):
        return False
    return value.shape.form is Form.TEXT or bool(_TEXT_NAME.search(value.name.lower()))


def is_listed(value: Unknown) -> bool:
    return bool(value.shadow) or value.shape.form is Form.LIST or history.names_a_history(value.name)


def _write_run(w: PieceWriter, items: Items) -> None:
    for item in items:
        if w.is_full():
            return
        if isinstance(item, Branch):
            branching.write_fork(w, item.fork, item.arms, partial(_write_run, w))
        elif isinstance(item, Repeat):
            _write_repeat(w, item)
        elif isinstance(item, Value):
            w.at(written_at(item), "", partial(w.each, item, partial(write_message, w)))


def _write_repeat(w: PieceWriter, loop: Repeat) -> None:
    """Write a loop that makes messages: as fixed examples, as attachments, or else as a history."""
    window = window_in((loop,))
    # Results that are added in the order of their arrival stay in that order once they are history.
    is_opening = all(piece.part in SHARED_PARTS for piece in w.pieces)
    is_arrival = loop.cause is not None and loop.cause.kind is HoleKind.ARRIVAL
    is_reordered = loop.cause is not None and (is_opening or loop.source is None)
    is_history = window is not None or loop.grows_here or is_arrival
    if not is_history and (is_reordered or w.variability.quickly(loop.source).is_fixed):
        w.part = w.part if w.pieces else "system"
        branching.write_repeat(w, loop, partial(_write_run, w))
        return
    if not is_history and _are_attachments(w, loop):
        w.start_message("user")
        w.add("unknown", "attached messages", _site_of(loop))
        return
    if window is not None and loop.cause is window:
        # A window over a whole list still sends the system text, until it is full.
        for item in loop.items[:1]:
            known = w.m.force(item) if isinstance(item, Value) else MISSING
            if message_role(w, known) == "system":
                write_message(w, known)
    if stamp := stamped_history.stamp_in(w.m, loop):
        w.start_message("user")  # The oldest turn, where the prefix ends.
        w.write(stamp)
    window = window or stored_windows.window_behind(w.m, loop.source)
    write_history(w, window.made if window else _site_of(loop) or w.site, window, grows_here=loop.grows_here)


def _are_attachments(w: PieceWriter, loop: Repeat) -> bool:
    """Whether a loop makes only user messages, as from images or documents. A history has replies too."""
    source = loop.source
    if not isinstance(source, Unknown) or history.names_a_history(source.name):
        return False

    def is_a_users(message: Value) -> bool:
        fields = fields_of(w, message)
        if fields is None or len(list(w.m.options(fields("role")))) > 1:
            return False
        return role_of(w.m, message, fields) == "user"

    made = (one for item in leaves(loop.items) for one in w.m.options(item))
    return w.m.attempt(limits.EXPRESSIONS_PER_VALUE, lambda: set(map(is_a_users, made))) == {True}


def write_history(
    w: PieceWriter, site: Site, window: Hole | None = None, *, grows_here: bool = False
) -> None:
    w.start_message("history")
    if window or not w.follows_history(grows_here):
        w.add("history", "earlier turns", site, window, grows_here=grows_here)


def _site_of(loop: Repeat) -> Site | None:
    return loop.source.site if isinstance(loop.source, Unknown) and loop.source.site.path else None


def window_in(items: Items) -> Hole | None:
    """The hole of the first window on a history among the items, however deep."""
    for item in items:
        if isinstance(item, Repeat) and item.cause is not None and history.is_window(item.cause):
            return item.cause
        inner = item.arms if isinstance(item, Branch) else (item.items,) if isinstance(item, Repeat) else ()
        if found := next(filter(None, map(window_in, inner)), None):
            return found
    return None


def _pair(w: PieceWriter, value: Value) -> tuple[str, Value] | None:
    """The role and the content, if the value is a `(role, content)` tuple."""
    parts = plain(value.items) if isinstance(value, Tuple) else None
    role = text.literal(w.m, parts[0]) if parts and len(parts) == 2 else None
    return (role, parts[1]) if parts and role and (role in ROLES or role == "placeholder") else None


def write_message(w: PieceWriter, value: Value) -> None:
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
        start = len(w.pieces)
        w.start_message(role)
        if role != "tool":
            _write_fields(w, value, fields)
        if role == "system" and w.path and _is_there_already(w.pieces[:start], w.pieces[start:]):
            del w.pieces[start:]
    elif text.is_text(value) or isinstance(value, Volatile) or is_named_as_text(value):
        w.start_message("user")
        write_content(w, value)
    elif fields is not None and _is_bare_content(fields):
        w.start_message("user")
        _write_fields(w, value, fields)
    else:
        w.start_message("history")
        w.add("unknown", "a message that is not seen")


def _is_there_already(earlier: list[Piece], message: list[Piece]) -> bool:
    """Whether the code that made a message has put the same one ahead of it.

    Code that adds a system message to a list that lacks one is run for this turn and for the earlier ones,
    and the test that keeps it from doing so twice is seldom decided.
    """

    def origin(piece: Piece) -> tuple[str, Site, Site | None]:
        return piece.text, piece.site, piece.hole.made if piece.hole else None

    own = [piece for piece in message if piece.kind != "fork"]
    if not has_kind(own, "text"):
        return False
    ahead = {origin(piece) for piece in earlier if piece.part == "system" and piece.meets(own[0])}
    return ahead.issuperset(map(origin, own))


def _is_bare_content(fields: Fields) -> bool:
    return fields("role") is MISSING and (fields("parts") is not MISSING or fields("text") is not MISSING)


def _write_fields(w: PieceWriter, value: Value, fields: Fields) -> None:
    content = next((found for name in _CONTENT if (found := fields(name)) is not MISSING), MISSING)
    if content is MISSING and isinstance(value, Instance) and value.arguments and value.arguments.positional:
        content = value.arguments.positional[-1]
    if content is not MISSING:
        write_content(w, content)
    elif not any(fields(marker) is not MISSING for marker in markers.KEYS):
        w.add("unknown", "content that is not text")
    markers.write_markers(w, fields)


def write_content(w: PieceWriter, content: Value) -> None:
    """Write the content of a message: text, or a list of blocks."""
    w.m.written.add(content)
    label, start = expressions.name_of(content), len(w.pieces)
    w.at(written_at(content), label, partial(w.each, content, partial(_write_block, w)))
    if not w.repeated:
        w.pieces[start:] = transcripts.with_transcripts(w.pieces[start:])


def _write_block(w: PieceWriter, value: Value) -> None:
    if isinstance(value, List | Tuple) or (isinstance(value, Unknown) and isinstance(value.shadow, List)):
        branching.each_member(w, w.members(value), partial(_write_listed_block, w))
    elif fields := fields_of(w, value):
        _write_fields(w, value, fields)
    else:
        w.may_be_marked |= w.part == "system" and _is_relayed(value)
        w.write(value)


def _is_relayed(content: Value | None) -> bool:
    """Whether content comes from a handler's request, as in a proxy, whose sender may have marked it."""
    if not isinstance(content, Unknown):
        return False
    return content.origin == "input" or _is_relayed(content.base)


def _write_listed_block(w: PieceWriter, value: Value) -> None:
    w.block += 1
    write_content(w, value)
