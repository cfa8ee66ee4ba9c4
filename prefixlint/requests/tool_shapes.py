"""The syntax that marks a tool's definition, or a list of tools, where no known call is in sight."""

from __future__ import annotations

import re
from collections.abc import Sequence

from prefixlint.requests.anchor_roles import AnchorRole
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


def roles_in(node: ir.Node, owner: Definition | None) -> dict[ir.Node, AnchorRole]:
    """The computed parts of a tool's definition, and the lists of tools that are put together here."""
    texts: Sequence[ir.Expr] = ()
    named: Sequence[ir.Expr] = ()
    lists: Sequence[ir.Expr] = ()
    match node:
        case ir.Call():
            if node.keywords and _TOOL_MAKER.search(dotted(node)):
                texts = [value for name, value in node.keywords if name in _TOOL_KEYWORDS]
            named = [value for name, value in node.keywords if name == "tools"]
            if isinstance(node.function, ir.Attribute) and node.function.name == "bind_tools":
                lists = node.arguments[:1]
        case ir.Assign(targets=(target,), value=value) if value:
            is_listed = isinstance(target, ir.Subscript) and last_name(target) in _SCHEMA_LISTS
            is_described = dotted(target) == "self.description" and isinstance(value, ir.Text)
            texts = (
                [value]
                if (is_listed and _calls(value, "list")) or (is_described and is_a_tool(owner))
                else ()
            )
            named = [value] if _TOOLS.fullmatch(dotted(target)) else ()
        case ir.DictDisplay():
            fields = entries_of(node)
            is_schema = "properties" in fields or "parameters" in fields or "input_schema" in fields
            if is_schema or constant_text(fields.get("type")) in ("string", "array", "integer", "object"):
                texts = [value for key, value in fields.items() if key in _SCHEMA_TEXTS]
        case ir.Comprehension(value=ir.DictDisplay() as tool) if _is_a_schema(tool):
            lists = [node]
    if not (texts or lists or named):
        return {}
    return {
        **{
            one: AnchorRole.TOOL_TEXT
            for one in texts
            if is_computed(one) and not isinstance(one, ir.Attribute)
        },
        **dict.fromkeys(lists, AnchorRole.TOOL_LIST),
        **{one: AnchorRole.NAMED_TOOLS for one in named if _is_deduplicated(one)},
    }


def _is_a_schema(tool: ir.DictDisplay) -> bool:
    fields = entries_of(tool)
    return "input_schema" in fields or (
        constant_text(fields.get("type")) == "function" and "id" not in fields
    )


def _is_deduplicated(expr: ir.Expr) -> bool:
    return _calls(expr, "list") and any(_calls(node, "set") for node in walk(expr))


def _calls(node: ir.Node, name: str) -> bool:
    return isinstance(node, ir.Call) and dotted(node) == name
