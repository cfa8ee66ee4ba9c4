"""Finds the template behind a call such as `load_prompt("review")` whose result could not be evaluated."""

from __future__ import annotations

import re
from functools import partial

from msgspec.structs import replace

from prefixlint.index import templates as index
from prefixlint.interpreter import text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Choice,
    Const,
    Dict,
    Instance,
    Unknown,
    Value,
)
from prefixlint.semantics import template_search, templates
from prefixlint.source.syntax import has_word, last_name
from prefixlint.templates.dialects import guess_dialect

_KEY = re.compile(r"(?:\w+://)?(?:\./)?([\w./-]{3,200})")


_SAME_NAME = 4
"""The most files of one name to read. They are translations or versions, and have the same slots."""


def template_named_in(m: Machine, arguments: Arguments, result: Value) -> Value | None:
    """The template that one argument of a loader names, filled from the others. None if there is none."""
    node = arguments.node
    is_a_loader = node is not None and has_word(last_name(node.function), m.world.frameworks.loaders)
    if not is_a_loader or not isinstance(result, Unknown | Instance | Choice):
        return None
    for value in arguments.values()[:3]:
        written = m.probe(partial(text.literal, m, value))
        key = _KEY.fullmatch(written or "")
        found = index.filed_under(m.project, key[1]) if key else []
        if found and not any(_is_seen(m, one) for one in m.options(result)):
            others = [other for other in arguments.values() if other is not value]
            filled = [m.later(partial(_loaded, m, one, others, arguments)) for one in found[:_SAME_NAME]]
            return m.force(template_search.any_of(m, [*filled], arguments.site))
    return None


def _is_seen(m: Machine, value: Value) -> bool:
    """Whether a loader's result is usable as it is. A `str` subclass is not, since `__new__` is not run."""
    if isinstance(value, Instance):
        return value.arguments is not None and not value.cls.extends("builtins.str")
    if isinstance(value, Unknown):
        return value.is_library and m.world.frameworks.constructors.find(value.name) is not None
    return not (isinstance(value, Const) and not value.value)


def _loaded(m: Machine, found: index.Template, others: list[Value], arguments: Arguments) -> Value:
    template = template_search.text_of(m, found)
    dialect = guess_dialect(found.node.site.path, found.text)
    if dialect is None:
        return template
    tables = [other for other in others if isinstance(m.force(other), Dict)]
    context = templates.context_of(m, replace(arguments, positional=()), *tables)
    entries = m.entries(context)
    # An argument that fills no slot, such as a language, only helps to pick the template.
    if not entries.bases and not any(str(name) in found.text for name in entries.known):
        return template
    return templates.render(
        m, template, templates.Rendering(context, templates.Syntax(dialect), is_partial=True), arguments
    )
