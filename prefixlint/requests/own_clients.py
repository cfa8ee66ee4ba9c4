"""Calls to a project's own client, whose provider is out of sight. The keywords say what each argument is."""

from __future__ import annotations

import re

from prefixlint.catalog.layouts import Layout
from prefixlint.interpreter import history
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Arguments
from prefixlint.model.request import Anchor, Request
from prefixlint.requests import sending, shapes
from prefixlint.requests.frameworks.described import named
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, last_name

_SYSTEM = ("system", "system_prompt", "system_message", "system_instruction")
_LAYOUT = Layout(tools=("tools",), system=_SYSTEM, messages=("messages",))
_ASKS = re.compile(rf"{shapes.ASKS}$")


def is_call(node: ir.Call) -> bool:
    """Whether a call hands messages and a system text to a client, as in `llm.chat(turns, system=text)`."""
    if not node.keywords or not isinstance(node.function, ir.Attribute):
        return False
    keywords = dict(node.keywords)
    if keywords.keys().isdisjoint(_SYSTEM) or not _ASKS.search(dotted(node)):
        return False
    given = [keywords[name] for name in keywords if name in (*_SYSTEM, "messages")]
    has_messages = "messages" in keywords or any(
        history.names_a_history(last_name(one)) for one in node.arguments[:1] if _is_a_list(one)
    )
    return has_messages and all(map(shapes.is_computed, given))


def _is_a_list(expr: ir.Expr) -> bool:
    return not last_name(expr).endswith(("text", "str", "prompt"))


def requests_of(m: Machine, arguments: Arguments) -> list[Request]:
    root = m.new_table(named(("messages",), arguments), arguments.site)
    return sending.rebuild(
        PieceWriter(m, arguments.site, arguments.frame), _LAYOUT, root, anchor=Anchor.MESSAGES
    )
