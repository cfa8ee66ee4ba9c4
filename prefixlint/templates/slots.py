"""The dialects that have slots and no blocks. Whatever is not a slot is fixed text."""

import re
from collections.abc import Callable, Iterator

from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.templates.output import write, write_fixed, write_slot
from prefixlint.templates.source import Locate, check_nesting

MAX_KERNEL_CODE = 1000
"""Unquoted characters in a Semantic Kernel block. It bounds the search when blocks never close."""

_NAME = r"[^\W\d]\w*+"
# Google ADK scopes a state key with a prefix, and marks an optional one with `?`.
BRACES = re.compile(
    rf"(?<!\{{)\{{(?:(?:app|user|temp):)?(?P<path>{_NAME}(?:-\w++)*+(?:\.{_NAME})*+)\??\}}",
)
F_STRING = re.compile(
    r"(?P<escape>\{\{|\}\})"
    rf"|\{{(?P<path>{_NAME}(?:\.{_NAME})*+)(?:!(?P<conversion>[rsa]))?(?::(?P<spec>[^{{}}\n]*+))?\}}"
)
DOUBLE_BRACES = re.compile(rf"\{{\{{\s*+(?P<path>{_NAME}(?:-\w++)*+(?:\.{_NAME})*+)\s*+\}}\}}")
DOLLAR = re.compile(r"(?P<escape>\$\$)|\$(?P<brace>\{)?(?P<path>[A-Za-z_][A-Za-z0-9_]*+)(?(brace)\})")

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_KERNEL_WORD = re.compile(rf"(?:(?P<keyword>\w++)=)?(?P<word>{_QUOTED}|\$?\w[\w-]*+(?:\.\w++)?)")
_KERNEL_BLOCK = re.compile(rf"""\{{\{{(?P<code>(?:{_QUOTED}|[\w\s$.=-]){{1,{MAX_KERNEL_CODE}}}+)\}}\}}""")


def dotted(site: Site, path: str) -> ir.Expr:
    first, *attributes = path.split(".")
    return attributes_of(ir.Name(site, first), attributes)


def attributes_of(value: ir.Expr, names: list[str]) -> ir.Expr:
    check_nesting(len(names))
    for name in names:
        value = ir.Attribute(value.site, value, name)
    return value


def lower_slots(
    text: str, pattern: re.Pattern[str], locate: Locate, markers: re.Pattern[str] | None
) -> tuple[ir.Stmt, ...]:
    return tuple(_scan(text, pattern, _simple_slot, locate, markers))


def lower_kernel(text: str, locate: Locate, markers: re.Pattern[str] | None) -> tuple[ir.Stmt, ...]:
    return tuple(_scan(text, _KERNEL_BLOCK, _kernel_block, locate, markers))


def _scan(
    text: str,
    pattern: re.Pattern[str],
    lower: Callable[[re.Match[str], Site], ir.Stmt],
    locate: Locate,
    markers: re.Pattern[str] | None,
) -> Iterator[ir.Stmt]:
    done = 0
    for match in pattern.finditer(text):
        yield from write_fixed(text, done, match.start(), locate, markers)
        yield lower(match, locate(*match.span()))
        done = match.end()
    yield from write_fixed(text, done, len(text), locate, markers)


def _simple_slot(match: re.Match[str], site: Site) -> ir.Stmt:
    groups = match.groupdict()
    if groups.get("escape"):
        return write(ir.Constant(site, match[0][0]))
    spec = ir.Constant(site, groups["spec"]) if groups.get("spec") else None
    return write(ir.Text(site, (ir.Slot(site, dotted(site, match["path"]), groups.get("conversion"), spec),)))


def _kernel_block(match: re.Match[str], site: Site) -> ir.Stmt:
    words = [
        (word["keyword"], _kernel_value(word["word"], site)) for word in _KERNEL_WORD.finditer(match["code"])
    ]
    if not words:
        return write(ir.Constant(site, match[0]))
    (_, value), *rest = words
    if rest:
        arguments = tuple(argument for keyword, argument in rest if not keyword)
        value = ir.Call(site, value, arguments, tuple(pair for pair in rest if pair[0]))
    return write(value) if isinstance(value, ir.Constant) else write_slot(site, value)


def _kernel_value(word: str, site: Site) -> ir.Expr:
    if word[0] in "'\"":
        return ir.Constant(site, re.sub(r"""\\(['"\\])""", r"\1", word[1:-1]))
    return dotted(site, word.removeprefix("$"))
