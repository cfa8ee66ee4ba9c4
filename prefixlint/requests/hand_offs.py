"""Calls that hand the parts of a request to the project's own client.

The index says which argument becomes which part. So the request is read where it is put together, however
many wrappers, converters and providers lie between there and the call to the model.
"""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.catalog.layouts import Layout
from prefixlint.index.entry_points import EntryPoint
from prefixlint.interpreter import history, limits, sets, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Form,
    Function,
    Instance,
    Lazy,
    List,
    Unknown,
    Value,
    leaves,
)
from prefixlint.model.request import Anchor, Request, has_content
from prefixlint.requests import messages, sending
from prefixlint.requests.fields import message_role
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.source import ir
from prefixlint.source.syntax import dotted


def requests_of(
    m: Machine, point: EntryPoint, call: ir.Call, callee: Value, arguments: Arguments
) -> list[Request]:
    w = PieceWriter(m, arguments.site, arguments.frame)
    written = [*zip(call.arguments, arguments.positional, strict=False)]
    written += [
        (expr, arguments.keywords[name]) for name, expr in call.keywords if name in arguments.keywords
    ]
    given = [
        (sort, sets.as_sent(m, value, site, w.frame) if sort == "tools" else value)
        for sort, site in point.arguments
        for expr, value in written
        if site.holds(expr.site)
    ]
    if sum(sort == "messages" for sort, _ in given) > 1:
        known_parts = [part for part in given if part[0] != "messages" or not _is_attached(w, part[1])]
        given = known_parts if any(sort == "messages" for sort, _ in known_parts) else given
        given.sort(key=lambda part: _rank(w, part[1]))
    if "tools" in arguments.keywords and all(sort != "tools" for sort, _ in given):
        # The index loses tools that an adapter converts field by field.
        given.append(("tools", arguments.keywords["tools"]))
    known = {f"part{number}": value for number, (_, value) in enumerate(given)}

    def paths(wanted: str) -> tuple[str, ...]:
        return tuple(name for name, (sort, _) in zip(known, given, strict=True) if sort == wanted)

    layout = Layout(
        model=("model",), tools=paths("tools"), system=paths("system"), messages=paths("messages")
    )
    anchor = Anchor.MESSAGES if layout.messages else Anchor.PART
    model = arguments.keywords.get("model") or m.later(lambda: _model_of_client(m, callee))
    found = sending.rebuild(w, layout, m.new_table(known | {"model": model}, arguments.site), anchor=anchor)
    return [replace(one, is_handed_over=True) for one in found if has_content(one.pieces)]


def _model_of_client(m: Machine, method: Value) -> Value:
    """What the object that is called was given as its `model`, where it is seen being made."""
    methods = m.within(limits.STEPS_PER_SLOT, lambda: list(m.options(method)))
    clients = (one.receiver for one in methods if isinstance(one, Function))
    made = (one.arguments for one in clients if isinstance(one, Instance) and one.arguments)
    return next((one.keywords["model"] for one in made if "model" in one.keywords), MISSING)


def _is_history(value: Value) -> bool:
    return isinstance(value, Unknown) and history.names_a_history(value.name)


def _is_attached(w: PieceWriter, value: Value) -> bool:
    """Whether an argument that becomes messages is neither a history nor a text, as images and files are."""
    return not any(
        _is_history(one)
        or messages.holds_messages(w, one)
        or text.is_text(one)
        or messages.is_named_as_text(one)
        or (isinstance(one, Unknown) and one.origin == "question" and one.shape.form is not Form.LIST)
        for one in w.m.options(value)
    ) and not history.names_a_history(dotted(value.expr) if isinstance(value, Lazy) and value.expr else "")


def _rank(w: PieceWriter, value: Value) -> int:
    """A sort key for arguments that become messages: system messages, then lists, then the question."""
    lists = [one for one in w.m.options(value) if isinstance(one, List)]
    firsts = (next(leaves(w.members(one)), MISSING) for one in lists)
    opening = [one for first in firsts for one in w.m.options(first)]
    if any(message_role(w, one) == "system" for one in opening):
        return 0
    return 1 if lists or any(map(_is_history, w.m.options(value))) else 2
