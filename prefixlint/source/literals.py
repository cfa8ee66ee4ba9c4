"""The parts of lowering that need only the text: string escapes, docstrings and import statements."""

from __future__ import annotations

import re
import unicodedata

from prefixlint.source import ir
from prefixlint.source.outline import NAME
from prefixlint.source.source import Source

_ESCAPE = r"""\\(?:[\n\\'"abfnrtv]|[0-7]{1,3}|x[0-9a-fA-F]{2}%s)"""
_BYTES_ESCAPE = re.compile(_ESCAPE % "")
_TEXT_ESCAPE = re.compile(_ESCAPE % r"|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^{}]*\}")
_FORMAT_ESCAPE = re.compile(_TEXT_ESCAPE.pattern + r"|\{\{|\}\}")
_SIMPLE_ESCAPES = dict(zip("\n\\'\"abfnrtv", ["", *"\\'\"\a\b\f\n\r\t\v"], strict=True))

_PLAIN_STRING = re.compile(r"""([rRuU]?)"\$*'""")
_DOTTED = rf"(?>{NAME})(?:\s*\.\s*(?>{NAME}))*"
_ALIAS = re.compile(rf"({_DOTTED}|\*)(?:\s+as\s+({NAME}))?")
_IMPORT = re.compile(
    r"(?:from\b(?P<dots>[. \t\f]*)(?P<module>[^\n;]*?)\b)?import\b[ \t\f]*(?P<names>\([^()]*\)|[^\n;]*)"
)
_PLAIN_NAMES = r"[\w.]+(?: as \w+)?(?:,\s*[\w.]+(?: as \w+)?)*"
_PLAIN_IMPORT = re.compile(
    rf"import {_PLAIN_NAMES}|from [\w.]+ import (?:{_PLAIN_NAMES}|\*|\(\s*{_PLAIN_NAMES},?\s*\))"
)
_STRING_ASSIGNMENT = re.compile(rf"([A-Z_][A-Z_0-9]*) = ({_PLAIN_STRING.pattern})")


def unescape(body: str, prefix: str) -> str:
    """The value of a string's inside, or of one stretch of an f-string. `prefix` is in lower case."""
    formatted = "f" in prefix or "t" in prefix
    if "r" in prefix or "\\" not in body:
        return body.replace("{{", "{").replace("}}", "}") if formatted else body
    escapes = _FORMAT_ESCAPE if formatted else _BYTES_ESCAPE if "b" in prefix else _TEXT_ESCAPE
    return escapes.sub(_escaped_character, body)


def _escaped_character(found: re.Match[str]) -> str:
    escape = found[0]
    kind = escape[1]
    if kind in "{}":
        return kind
    if kind in _SIMPLE_ESCAPES:
        return _SIMPLE_ESCAPES[kind]
    try:
        if kind == "N":
            return unicodedata.lookup(escape[3:-1])
        code = int(escape[2:], 16) if kind in "xuU" else int(escape[1:], 8)
        # A lone surrogate could be neither counted nor printed.
        return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)
    except (KeyError, ValueError, OverflowError):
        return escape


def string_constant(source: Source, start: int, quote: int, end: int) -> ir.Constant:
    """One string token without slots, whose prefix runs from `start` to `quote`."""
    text = source.text
    width = 3 if end - quote >= 6 and text.startswith(('"""', "'''"), quote) else 1
    value = unescape(text[quote + width : end - width], text[start:quote].lower())
    return ir.Constant(source.site(start, end), value)


def plain_string(source: Source, mask: str, start: int, end: int) -> ir.Constant | None:
    found = _PLAIN_STRING.fullmatch(mask, start, end)
    return string_constant(source, start, found.end(1), end) if found else None


def imports(source: Source, mask: str, start: int) -> tuple[list[ir.Stmt], int]:
    """The import statement at `start`, one node for each name, and where it ends."""
    found = _IMPORT.match(mask, start)
    assert found
    end = start + len(found[0].rstrip())
    site = source.site(start, end)
    nodes: list[ir.Stmt] = []
    for spaced, alias in _ALIAS.findall(found["names"]):
        name = "".join(spaced.split())
        if found["dots"] is None:
            package = name.partition(".")[0]
            nodes.append(ir.Import(site, alias or package, name if alias else package))
        else:
            module = "".join(found["module"].split())
            nodes.append(ir.Import(site, alias or name, module, name, found["dots"].count(".")))
    return nodes, end


def trivial_statement(source: Source, mask: str, start: int, end: int) -> tuple[ir.Stmt, ...] | None:
    """Lower a plain import or `CONSTANT = "text"` without the parser. None for any other statement."""
    if _PLAIN_IMPORT.fullmatch(mask, start, end):
        return tuple(imports(source, mask, start)[0])
    if found := _STRING_ASSIGNMENT.fullmatch(mask, start, end):
        target = ir.Name(source.site(start, found.end(1)), found[1])
        value = string_constant(source, found.start(2), found.end(3), end)
        return (ir.Assign(source.site(start, end), (target,), value),)
    return None
