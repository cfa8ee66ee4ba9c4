"""Chooses the reader for a template."""

import re

from prefixlint.catalog.layouts import Dialect
from prefixlint.source import ir
from prefixlint.templates.slots import BRACES, DOLLAR, DOUBLE_BRACES, F_STRING, lower_kernel, lower_slots
from prefixlint.templates.source import Locate

MESSAGE_TAGS = re.compile(
    r"""<message\s++role\s*+=\s*+["'](?P<role>\w++)["'][^<>]*+>|</message>|</?chat_history>"""
)

_SLOTS = {
    "braces": BRACES,
    "f-string": F_STRING,
    "double-braces": DOUBLE_BRACES,
    "dollar": DOLLAR,
}
_BY_SUFFIX: dict[str, Dialect] = {
    **dict.fromkeys((".j2", ".jinja", ".jinja2", ".njk"), "jinja"),
    **dict.fromkeys((".hbs", ".handlebars", ".mustache"), "handlebars"),
    "skprompt.txt": "semantic-kernel",
}
# The most distinctive syntax comes first.
_BY_SYNTAX: tuple[tuple[Dialect, re.Pattern[str]], ...] = (
    (
        "jinja",
        re.compile(r"\{%[-+]?\s*+(?:if|for|set|include|extends|block|macro|import|from|raw|now|with)\b"),
    ),
    ("semantic-kernel", re.compile(r"\{\{\s*+\$\w++\s*+\}\}")),
    ("handlebars", re.compile(r"""\{\{~?(?:/\w++~?\}\}|>\s*+\w|!--|\s*+(?:role\s++["']|json\s++\w))""")),
)
_DOUBLE_BRACES = re.compile(r"(?<!\$)\{\{-?\s*+[^\W\d][\w.]*+\s*+(?:-?\}\}|[|(\[~]|(?:if|or)\s)")
# A bare `$NAME` in capitals is more often a shell variable in an example than a slot.
_LIKELY_DOLLAR = re.compile(r"\$(?:\{[A-Za-z_]\w*+\}|[a-z_]{2}\w*+)")
_SINGLE_BRACES = re.compile(r"(?<![${])\{[^\W\d][\w.-]*+(?:\?|![rsa]|:[%.,<>^\d][^{}\n]*+)?\}")
_ESCAPED_JSON = re.compile(r'\{\{\s*+"\w++"\s*+:')
_FORMAT_SYNTAX = re.compile(r"\{\{|\{[\w.]++(?:![rsa]|:[%.,<>^\d])")


def lower_template(
    text: str,
    dialect: Dialect,
    locate: Locate,
    *,
    trim_blocks: bool = False,
    lstrip_blocks: bool = False,
    keep_trailing_newline: bool = False,
    markers: re.Pattern[str] | None = None,
) -> tuple[ir.Stmt, ...]:
    """The body of a generator that yields the template's text. Raises TemplateError on bad syntax.

    The whitespace options are Jinja's. `markers` matches fixed text that switches to its `role` group.
    """
    if dialect == "jinja":
        from prefixlint.templates.jinja import lower_jinja

        return lower_jinja(text, locate, markers, (trim_blocks, lstrip_blocks, keep_trailing_newline))
    if dialect == "handlebars":
        from prefixlint.templates.handlebars import lower_handlebars

        return lower_handlebars(text, locate, markers)
    if dialect == "semantic-kernel":
        return lower_kernel(text, locate, markers or MESSAGE_TAGS)
    return lower_slots(text, _SLOTS[dialect], locate, markers)


def guess_dialect(path: str, text: str) -> Dialect | None:
    """The dialect that the file's name or its syntax suggests. None for text with no slots."""
    for suffix, dialect in _BY_SUFFIX.items():
        if path.lower().endswith(suffix):
            return dialect
    for dialect, syntax in _BY_SYNTAX:
        if syntax.search(text):
            return dialect
    double, single, dollar = (len(p.findall(text)) for p in (_DOUBLE_BRACES, _SINGLE_BRACES, _LIKELY_DOLLAR))
    if single and _ESCAPED_JSON.search(text):
        return "f-string"
    if double and double >= max(single, dollar):
        return "jinja"
    if single and single >= dollar:
        return "f-string" if _FORMAT_SYNTAX.search(text) else "braces"
    return "dollar" if dollar else None
