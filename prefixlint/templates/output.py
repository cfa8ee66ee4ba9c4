"""The statements by which every dialect writes text and changes role."""

import re
from collections.abc import Iterator

from prefixlint.model.request import ROLES
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.ir import Body
from prefixlint.templates.source import Locate

ROLE_SWITCH = "template.role"


def canonical_role(role: str) -> str:
    return ROLES.get(role.lower(), role.lower())


def call(site: Site, name: str, /, *arguments: ir.Expr, **keywords: ir.Expr) -> ir.Call:
    return ir.Call(site, ir.Library(site, name), arguments, tuple(keywords.items()))


def method(site: Site, receiver: ir.Expr, name: str, *arguments: ir.Expr) -> ir.Call:
    return ir.Call(site, ir.Attribute(site, receiver, name), arguments, ())


def assign(site: Site, name: str, value: ir.Expr) -> ir.Stmt:
    return ir.Assign(site, (ir.Name(site, name),), value)


def as_text(site: Site, value: ir.Expr) -> ir.Text:
    return ir.Text(site, (ir.Slot(site, value),))


def joined(site: Site, body: Body) -> ir.Expr:
    """The text that `body` writes, run in a scope of its own."""
    pieces = ir.Call(site, ir.Function(site, "<text>", (), body, is_generator=True), (), ())
    return method(site, ir.Constant(site, ""), "join", pieces)


def write(value: ir.Expr) -> ir.Stmt:
    return ir.Evaluate(value.site, ir.Yield(value.site, value))


def write_slot(site: Site, value: ir.Expr) -> ir.Stmt:
    return write(as_text(site, value))


def switch_role(site: Site, role: str | ir.Expr) -> ir.Stmt:
    """A statement that starts a message. A computed role means a replayed one, so it counts as history."""
    if not isinstance(role, str):
        role = role.value if isinstance(role, ir.Constant) and isinstance(role.value, str) else "history"
    return write(call(site, ROLE_SWITCH, ir.Constant(site, canonical_role(role))))


def write_fixed(
    text: str, start: int, end: int, locate: Locate, markers: re.Pattern[str] | None
) -> Iterator[ir.Stmt]:
    """Write `text[start:end]`. A match of `markers` is dropped, and switches to its `role` group if any."""
    for marker in markers.finditer(text, start, end) if markers else ():
        yield from write_fixed(text, start, marker.start(), locate, None)
        if marker["role"]:
            yield switch_role(locate(*marker.span()), marker["role"])
        start = marker.end()
    if start < end:
        yield write(ir.Constant(locate(start, end), text[start:end]))
