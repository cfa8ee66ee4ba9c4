"""The syntax that marks a tool's definition, or a list of tools, where no known call is in sight."""

from __future__ import annotations

import re

from prefixlint.requests.shapes import entries_of, is_computed
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import constant_text, dotted, last_name, walk

_TOOL_CLASS = re.compile(
    r"Tool(?:Base|Def|Definition|Info|Metadata|Param|Schema|Spec)?\b|FunctionDeclaration"
)
"""The last word of a name says what a thing is. A `ToolResult` or a `ToolCard` is no tool."""
_TOOL_MAKER = re.compile(rf"{_TOOL_CLASS.pattern}|(?:^|[._])tool$")
_SCHEMA_TEXTS = frozenset({"description", "enum", "required"})
_SCHEMA_LISTS = ("enum", "required")
_TOOL_KEYWORDS = ("description", "instructions")
_TOOLS = re.compile(r"(?:self\.)?_?(?:all_)?tools")


def is_a_tool(owner: Definition | None) -> bool:
    """Whether a class, or one of its bases, is named as a tool."""
    return owner is not None and _TOOL_CLASS.search(owner.masked_header) is not None


def lists_its_tools(method: Definition) -> bool:
    """Whether a method of a class for tools is named for their definitions or schemas."""
    owner = method.owner.masked_header if method.owner else ""
    return method.name.endswith(("definitions", "schemas")) and "Tool" in owner


def texts(node: ir.Node, owner: Definition | None) -> list[ir.Expr]:
    """The parts of a tool's definition that are not written out in full."""
    found: list[ir.Expr] = []
    match node:
        case ir.DictDisplay():
            fields = entries_of(node)
            is_schema = "properties" in fields or "parameters" in fields or "input_schema" in fields
            if is_schema or constant_text(fields.get("type")) in ("string", "array", "integer", "object"):
                found = [value for key, value in fields.items() if key in _SCHEMA_TEXTS]
        case ir.Assign(targets=(ir.Subscript() as target,), value=ir.Call() as value):
            found = [value] if last_name(target) in _SCHEMA_LISTS and dotted(value) == "list" else []
        case ir.Assign(targets=(target,), value=ir.Text() as text):
            found = [text] if dotted(target) == "self.description" and is_a_tool(owner) else []
        case ir.Call() if _TOOL_MAKER.search(dotted(node)):
            found = [value for name, value in node.keywords if name in _TOOL_KEYWORDS]
    return [value for value in found if is_computed(value) and not isinstance(value, ir.Attribute)]


def lists(node: ir.Node) -> list[ir.Expr]:
    """The lists of tools that are put together here."""
    match node:
        case ir.Call(function=ir.Attribute(name="bind_tools"), arguments=(tools, *_)):
            return [tools]
        case ir.Comprehension(value=ir.DictDisplay() as tool) if _is_a_schema(tool):
            return [node]
    return []


def named_lists(node: ir.Node) -> list[ir.Expr]:
    """The lists that are made from a set here, and are called tools."""
    match node:
        case ir.Call():
            return [value for name, value in node.keywords if name == "tools" and _is_deduplicated(value)]
        case ir.Assign(targets=(target,), value=value) if value and _TOOLS.fullmatch(dotted(target)):
            return [value] if _is_deduplicated(value) else []
    return []


def _is_a_schema(tool: ir.DictDisplay) -> bool:
    fields = entries_of(tool)
    return "input_schema" in fields or (
        constant_text(fields.get("type")) == "function" and "id" not in fields
    )


def _is_deduplicated(expr: ir.Expr) -> bool:
    is_list = isinstance(expr, ir.Call) and dotted(expr) == "list"
    return is_list and any(isinstance(node, ir.Call) and dotted(node) == "set" for node in walk(expr))
