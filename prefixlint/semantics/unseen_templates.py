"""Methods that fill a template, called on a value that the interpreter did not reach."""

from __future__ import annotations

from functools import partial

from prefixlint.interpreter import text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Arguments, Const, Unknown, Value, calls_behind
from prefixlint.semantics import formatting, strings, template_search, templates


def method(m: Machine, receiver: Unknown, name: str, arguments: Arguments) -> Value | None:
    """The result of `format`, `render`, `replace` and the like on an unknown value, or None."""
    if receiver.is_library and next(calls_behind(receiver), None) is None:
        return None
    if name == "replace" and len(arguments.positional) >= 2:
        return _replace(m, receiver, arguments)
    if name in templates.FILLS and arguments.values():
        return templates.fill(m, receiver, name, arguments)
    return None


def _replace(m: Machine, receiver: Unknown, arguments: Arguments) -> Value:
    old, new = arguments.positional[:2]
    placeholder = text.literal(m, old) or ""
    fill = partial(strings.method, m, name="replace", arguments=arguments)
    found = (
        None
        if isinstance(new, Const)
        else template_search.replaced(m, receiver, placeholder, fill, arguments)
    )
    return found or formatting.somewhere_in(receiver, text.place(m, new, arguments.site, arguments.frame))
