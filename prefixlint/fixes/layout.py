"""Adding and removing a member of a call, list or dict in the layout that it already has."""

import re
from collections.abc import Sequence

import libcst as cst

from prefixlint.fixes.code import Code, Span
from prefixlint.fixes.edits import Edit

Member = cst.Arg | cst.BaseElement | cst.BaseDictElement

_REST_OF_LINE = re.compile(r"[ \t]*(?P<comma>,?)[ \t]*(?P<comment>#.*)?(?=\n)")


def members(holder: cst.CSTNode | None) -> Sequence[Member]:
    if isinstance(holder, cst.Call):
        return holder.args
    return holder.elements if isinstance(holder, cst.List | cst.Dict) else ()


def _extent(code: Code, member: Member) -> Span:
    return code.span(member)[0], code.outer_span(member.value)[1]


def _indent(text: str, start: int) -> str | None:
    """None where something else comes first on the line."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    return None if before.strip() else before


def quoted_like(code: Code, node: cst.CSTNode, source: str) -> str:
    """`source`, written with double quotes, in the quotes that the file prefers."""
    strings = [each.quote for each in code.home(node).parents if isinstance(each, cst.SimpleString)]
    return source.replace('"', "'") if strings.count("'") > strings.count('"') else source


def add_last(code: Code, holder: cst.CSTNode, source: str) -> Edit:
    last = members(holder)[-1]
    text, (start, end) = code.home(holder).text, _extent(code, last)
    indent, rest = _indent(text, start), _REST_OF_LINE.match(text, end)
    if indent is None or rest is None:
        return code.edit(holder, (end, end), f", {source}")
    # A comment stays on the line of the member that it is about.
    kept = rest[0] if rest["comma"] else f",{rest[0]}"
    return code.edit(holder, rest.span(), f"{kept}\n{indent}{source}{rest['comma']}")


def remove(code: Code, member: Member) -> Edit | None:
    """None where a comment would go with it, or nothing would be left."""
    siblings = list(members(code.parent(member)))
    text, (start, end) = code.home(member).text, _extent(code, member)
    if len(siblings) < 2:
        return None
    indent, rest = _indent(text, start), _REST_OF_LINE.match(text, end)
    if indent is not None and rest and (rest["comma"] or member is siblings[-1]):
        span = (start, rest.start("comment")) if rest["comment"] else (start - len(indent), rest.end() + 1)
        return code.edit(member, span, "")
    if member is siblings[-1]:
        gap = (_extent(code, siblings[-2])[1], start)
    else:
        gap = (end, _extent(code, siblings[siblings.index(member) + 1])[0])
    return None if "#" in text[slice(*gap)] else code.edit(member, (min(start, gap[0]), max(end, gap[1])), "")
