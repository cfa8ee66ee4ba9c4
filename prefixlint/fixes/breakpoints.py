"""Adding or moving a cache breakpoint, and putting lifetimes in the order that the API accepts."""

import re
from collections.abc import Iterator

import libcst as cst

from prefixlint.fixes import layout, names
from prefixlint.fixes.code import Code, sites
from prefixlint.fixes.edits import Edit, Fix
from prefixlint.fixes.kinds import kind_of
from prefixlint.model.report import Finding

_MARKER = '{"type": "ephemeral"}'
_CACHE_POINT = '{"cachePoint": {"type": "default"}}'
_MARKER_KEYS = ("cache_control", "cachePoint")
_ANTHROPIC = re.compile(r".*\bmessages\.(?:with_\w+\.)?(?:create|stream|parse|tool_runner)")
_CONVERSE = re.compile(r".*\.converse(?:_stream)?")
_LITELLM = ("litellm.completion", "litellm.acompletion")


def add_breakpoint(code: Code, finding: Finding) -> Iterator[Fix]:
    call = code.at(finding.locations[0].site)
    if not isinstance(call, cst.Call):
        return
    marker = layout.quoted_like(code, call, _MARKER)
    for edits in _markings(code, call, marker):
        yield Fix(edits)


def move_breakpoint(code: Code, finding: Finding) -> Iterator[Fix]:
    holder = _marker_at(code, code.at(finding.locations[0].site))
    sent = [code.at(site) for site in sites(finding, "sent")]
    if holder is None or len(sent) != 1 or not isinstance(sent[0], cst.Call):
        return
    marker, block = holder.value, code.parent(holder)
    member = code.parent(block) if names.key_of(holder) == "cachePoint" else holder
    is_written_out = isinstance(marker, cst.Dict) or names.scope(code, holder) is names.scope(code, sent[0])
    removal = layout.remove(code, member) if isinstance(member, layout.Member) else None
    if removal is None or not is_written_out or code.home(holder) is not code.home(sent[0]):
        return
    source = code.text(marker)
    blocks = code.parent(code.parent(block))
    earlier = _blocks(blocks, before=block) if member is holder and isinstance(block, cst.Dict) else []
    for edits in (*_block_markings(code, earlier, source), *_markings(code, sent[0], source)):
        yield Fix((removal, *edits))


def order_lifetimes(code: Code, finding: Finding) -> Iterator[Fix]:
    later = sites(finding, "placed")
    short = _marker_at(code, code.at(finding.locations[0].site))
    long = _marker_at(code, code.at(later[0])) if later else None
    ttl = long and names.entry(code, names.value_of(code, long.value), "ttl")
    if short is None or long is None or names.literal(ttl) is None:
        return
    # The finding names the first short one. Those between the two would be rejected next.
    between = [
        node
        for node in code.home(short).parents
        if isinstance(node, cst.Arg | cst.DictElement)
        and names.key_of(node) in _MARKER_KEYS
        and code.home(long) is code.home(short)
        and code.span(short) < code.span(node) < code.span(long)
    ]
    for markers in dict.fromkeys([(short,), (short, *between)]):
        edits = [_lengthened(code, each.value, f'"{names.literal(ttl)}"') for each in markers]
        if all(edits):
            yield Fix(tuple(filter(None, edits)))


def _lengthened(code: Code, marker: cst.BaseExpression, ttl: str) -> Edit | None:
    ttl, key = (layout.quoted_like(code, marker, each) for each in (ttl, '"ttl"'))
    if isinstance(marker, cst.Name):
        # Other requests may share the constant.
        return code.replace(marker, f"{{**{marker.value}, {key}: {ttl}}}")
    if not isinstance(marker, cst.Dict) or not marker.elements:
        return None
    old = next((each.value for each in marker.elements if names.key_of(each) == "ttl"), None)
    if old is None:
        return layout.add_last(code, marker, f"{key}: {ttl}")
    return code.replace(old, ttl) if names.literal(old) else None


def _marker_at(code: Code, node: cst.CSTNode | None) -> cst.Arg | cst.DictElement | None:
    around = (*layout.members(node), node, *code.ancestors(node)) if node else ()
    entries = (each for each in around if isinstance(each, cst.Arg | cst.DictElement))
    return next((each for each in entries if names.key_of(each) in _MARKER_KEYS), None)


def _markings(code: Code, call: cst.Call, marker: str) -> Iterator[tuple[Edit, ...]]:
    """The ways to mark the start of a request, from the longest prefix to the shortest."""
    method, system = names.spelling(call.func), names.entry(code, call, "system")
    if _CONVERSE.fullmatch(method):
        blocks = system and _own_value(code, system)
        if isinstance(blocks, cst.List):
            point = layout.quoted_like(code, call, _CACHE_POINT)
            for block in reversed(blocks.elements):
                is_last = block is blocks.elements[-1]
                yield (
                    layout.add_last(code, blocks, point)
                    if is_last
                    else code.append(block.value, f", {point}"),
                )
    elif _ANTHROPIC.fullmatch(method):
        yield from _content_markings(code, system, marker)
        tools = names.entry(code, call, "tools")
        yield from _block_markings(code, _blocks(tools and _own_value(code, tools))[-1:], marker)
    elif names.dotted(code, call.func) in _LITELLM:
        messages = names.entry(code, call, "messages")
        for message in _blocks(messages and names.value_of(code, messages))[:1]:
            if names.literal(names.entry(code, message, "role")) == "system":
                yield from _content_markings(code, names.entry(code, message, "content"), marker)


def _content_markings(code: Code, content: cst.CSTNode | None, marker: str) -> Iterator[tuple[Edit, ...]]:
    if content is None:
        return
    kind = kind_of(code, content)
    # The API rejects a marker on an empty block, though it accepts an empty `system`.
    if kind.shape == "str" and not kind.may_be_empty:
        before, key = (
            layout.quoted_like(code, content, s) for s in ('[{"type": "text", "text": ', '"cache_control"')
        )
        yield code.wrap(content, before, f", {key}: {marker}}}]")
    else:
        yield from _block_markings(code, _blocks(_own_value(code, content)), marker)


def _own_value(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    """A list that another request reads too must not gain a marker, which could be that request's fifth."""
    is_shared = len(names.reads(code, node)) > 1
    return node if is_shared else names.value_of(code, node)


def _blocks(blocks: cst.CSTNode | None, before: cst.CSTNode | None = None) -> list[cst.Dict]:
    values = [each.value for each in blocks.elements] if isinstance(blocks, cst.List) else []
    values = values[: values.index(before)] if isinstance(before, cst.Dict) and before in values else values
    return [each for each in values if isinstance(each, cst.Dict) and each.elements]


def _block_markings(code: Code, blocks: list[cst.Dict], marker: str) -> Iterator[tuple[Edit, ...]]:
    for block in reversed(blocks):
        if names.entry(code, block, "cache_control") is None:
            key = layout.quoted_like(code, block, '"cache_control"')
            yield (layout.add_last(code, block, f"{key}: {marker}"),)
