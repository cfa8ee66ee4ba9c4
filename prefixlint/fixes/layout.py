"""Adding and removing a member, a statement or an import, in the layout that the code already has."""

import re
from collections.abc import Sequence

import libcst as cst

from prefixlint.fixes.code import Code, Span
from prefixlint.fixes.edits import Edit

Member = cst.Arg | cst.BaseElement | cst.BaseDictElement

_REST_OF_LINE = re.compile(r"[ \t]*+(?P<comma>,?)[ \t]*+(?P<comment>#.*)?(?=\n)")


def members(holder: cst.CSTNode | None) -> Sequence[Member]:
    if isinstance(holder, cst.Call):
        return holder.args
    return holder.elements if isinstance(holder, cst.List | cst.Dict) else ()


def _extent(code: Code, member: Member) -> Span:
    return code.span(member)[0], code.outer_span(member.value)[1]


def _indent(text: str, start: int) -> str | None:
    """The indentation ahead of an offset. None if something else comes first on its line."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    return None if before.strip() else before


def quoted_like(code: Code, node: cst.CSTNode, source: str) -> str:
    """`source`, written with double quotes, in the quotes that the code around the node prefers."""
    return source.replace('"', code.home(node).quote)


def text_block(code: Code, near: cst.CSTNode, kind: str | None, text: str) -> str:
    return quoted_like(code, near, f'{{"type": "{kind}", "text": ' if kind else '{"text": ') + text + "}"


def add_last(code: Code, holder: cst.CSTNode, source: str) -> Edit:
    last = members(holder)[-1]
    text, (start, end) = code.home(holder).text, _extent(code, last)
    indent, rest = _indent(text, start), _REST_OF_LINE.match(text, end)
    if indent is None or rest is None:
        return code.edit(holder, (end, end), f", {source}")
    # A comment stays on the line of the member that it is about.
    kept = rest[0] if rest["comma"] else f",{rest[0]}"
    return code.edit(holder, rest.span(), f"{kept}\n{indent}{source}{rest['comma']}")


def remove(code: Code, member: Member, *, may_empty: bool = False) -> Edit | None:
    """The edit that removes an argument or element. None if a comment, or the last one, would go."""
    siblings = list(members(code.parent(member)))
    text, (start, end) = code.home(member).text, _extent(code, member)
    if len(siblings) < 2:
        rest_of_call = re.compile(r"\s*+,?\s*+(?=\))").match(text, end) if may_empty else None
        return rest_of_call and code.edit(member, (start, rest_of_call.end()), "")
    indent, rest = _indent(text, start), _REST_OF_LINE.match(text, end)
    if indent is not None and rest and (rest["comma"] or member is siblings[-1]):
        span = (start, rest.start("comment")) if rest["comment"] else (start - len(indent), rest.end() + 1)
        return code.edit(member, span, "")
    if member is siblings[-1]:
        gap = (_extent(code, siblings[-2])[1], start)
    else:
        gap = (end, _extent(code, siblings[siblings.index(member) + 1])[0])
    return None if "#" in text[slice(*gap)] else code.edit(member, (min(start, gap[0]), max(end, gap[1])), "")


def remove_statement(code: Code, statement: cst.CSTNode) -> Edit | None:
    """The edit that removes a statement. None if it shares a line or is the only one of its block."""
    line = code.parent(statement)
    block = code.parent(line)
    text, (start, end) = code.home(statement).text, code.span(statement)
    indent, rest = _indent(text, start), re.compile(r"[ \t]*\n").match(text, end)
    is_needed = isinstance(block, cst.IndentedBlock) and len(block.body) == 1
    if indent is None or rest is None or is_needed or not isinstance(line, cst.SimpleStatementLine):
        return None
    return code.edit(statement, (start - len(indent), rest.end()), "")


def add_import(code: Code, near: cst.CSTNode, statement: str) -> Edit:
    """The edit that adds an import at the top of a node's file, behind any `from __future__`."""
    module = code.project.module(code.home(near).path)
    assert module
    first = next(each for each in module.definitions if not each.text.startswith("from __future__"))
    start = first.span.start
    return code.edit(near, (start, start), f"{statement}\n")


def remove_import(code: Code, name: cst.Name) -> Edit | None:
    """Removes the top-level statement that imports just this name. A package may export it, and keeps it."""
    tree = code.home(name)
    pattern = rf"(?m)^(?:from [\w.]+ )?import (?:[\w.]+ as )?{name.value}\n"
    module = code.project.module(tree.path)
    found = re.search(pattern, tree.text) if module and not module.is_package else None
    is_code = found and module and module.mask[slice(*found.span())] == found[0]
    return code.edit(name, found.span(), "") if found and is_code else None
