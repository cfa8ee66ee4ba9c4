"""Adding or moving a cache breakpoint, and putting lifetimes in the order that the API accepts."""

import re
from collections.abc import Iterator

import libcst as cst

from prefixlint.fixes import layout, names
from prefixlint.fixes.code import Code, sites
from prefixlint.fixes.edits import Edit, Fix
from prefixlint.fixes.kinds import kind_of
from prefixlint.fixes.splitting import split_at
from prefixlint.model.caching import MarkerKey
from prefixlint.model.markers import MarkerEdit
from prefixlint.model.report import Finding

_MARKERS: dict[MarkerKey, str] = {
    "cache_control": '{"type": "ephemeral"}',
    "cachePoint": '{"type": "default"}',
    "prompt_cache_breakpoint": '{"mode": "explicit"}',
}
_ANTHROPIC = re.compile(r".*\bmessages\.(?:with_\w+\.)?(?:create|stream|parse|tool_runner)")
_CONVERSE = re.compile(r".*\.converse(?:_stream)?")


def add_breakpoint(code: Code, finding: Finding) -> Iterator[Fix]:
    call, wanted = code.at(finding.locations[0].site), finding.marker_edit
    if wanted is None or not isinstance(call, cst.Call):
        return
    marker = layout.quoted_like(code, call, _MARKERS[wanted.key])
    last = _conversation_marking(code, call, wanted, marker)
    if wanted.conversation and not last:
        return
    if wanted.ttl:
        marker = marker[:-1] + layout.quoted_like(code, call, f', "ttl": "{wanted.ttl}"}}')
    for edits in _opening_markings(code, call, finding, wanted, marker) if wanted.opening else [()]:
        yield Fix((*edits, *last))


def move_breakpoint(code: Code, finding: Finding) -> Iterator[Fix]:
    holder, wanted = _marker_at(code, code.at(sites(finding, "made")[0])), finding.marker_edit
    sent = [code.at(site) for site in sites(finding, "sent")]
    if wanted is None or holder is None or len(sent) != 1 or not isinstance(sent[0], cst.Call):
        return
    marker, block = holder.value, code.parent(holder)
    member = code.parent(block) if names.key_of(holder) == "cachePoint" else holder
    is_written_out = isinstance(marker, cst.Dict) or names.scope(code, holder) is names.scope(code, sent[0])
    removal = layout.remove(code, member) if isinstance(member, layout.Member) else None
    if removal is None or not is_written_out or code.home(holder) is not code.home(sent[0]):
        return
    source = code.text(marker)
    ahead = () if wanted.splits else _Marking(code, wanted.key, source).block_ahead_of(holder)
    for edits in (*ahead, *_opening_markings(code, sent[0], finding, wanted, source)):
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
        and names.key_of(node) in _MARKERS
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
    return next((each for each in entries if names.key_of(each) in _MARKERS), None)


def _opening_markings(
    code: Code, call: cst.Call, finding: Finding, wanted: MarkerEdit, marker: str
) -> Iterator[tuple[Edit, ...]]:
    """The ways to mark the start of a request, from the longest prefix to the shortest."""
    key, marks = wanted.key, _Marking(code, wanted.key, marker)
    for value in filter(None, map(code.at, sites(finding, "placed"))):
        if not wanted.splits:
            yield from marks.block_ahead_of(value)
        elif edits := split_at(code, call, value, key, marker):
            yield edits
    method = names.spelling(call.func)
    if _CONVERSE.fullmatch(method) or _ANTHROPIC.fullmatch(method):
        yield from marks.content(names.entry(code, call, "system"))
        tools = names.entry(code, call, "tools")
        yield from marks.blocks(_blocks(tools and _own_value(code, tools))[-1:])
    elif messages := names.entry(code, call, "messages"):
        for message in _blocks(names.value_of(code, messages))[:1]:
            if names.literal(names.entry(code, message, "role")) in ("system", "developer"):
                yield from marks.content(names.entry(code, message, "content"))


def _conversation_marking(code: Code, call: cst.Call, wanted: MarkerEdit, marker: str) -> tuple[Edit, ...]:
    messages = names.entry(code, call, "messages")
    if wanted.conversation == "request" and messages and not any(each.star for each in call.args):
        return (layout.add_last(code, call, f"{wanted.key}={marker}"),)
    # Only a message that is written inside the call is not stored, with its marker, for the next turn.
    is_inline = isinstance(messages, cst.List) and call in code.ancestors(messages)
    last = layout.members(messages)[-1].value if is_inline and layout.members(messages) else None
    if wanted.conversation and isinstance(last, cst.Dict):
        content = names.entry(code, last, "content")
        return next(_Marking(code, wanted.key, marker).content(content), ())
    return ()


class _Marking:
    """The edits that put one marker behind a block."""

    def __init__(self, code: Code, key: MarkerKey, marker: str) -> None:
        self._code, self._key, self._marker = code, key, marker

    def _entry(self, near: cst.CSTNode) -> str:
        return layout.quoted_like(self._code, near, f'"{self._key}": ') + self._marker

    def content(self, content: cst.CSTNode | None) -> Iterator[tuple[Edit, ...]]:
        if content is None:
            return
        code, kind = self._code, kind_of(self._code, content)
        # The API rejects a marker on an empty block, though it accepts an empty `system`.
        if kind.shape == "str" and not kind.may_be_empty and self._key != "cachePoint":
            before = layout.quoted_like(code, content, '[{"type": "text", "text": ')
            yield code.wrap(content, before, f", {self._entry(content)}}}]")
        else:
            yield from self.blocks(_blocks(_own_value(code, content)))

    def block_ahead_of(self, value: cst.CSTNode) -> Iterator[tuple[Edit, ...]]:
        block = self._code.enclosing(value, cst.Dict)
        if block is not None and names.entry(self._code, block, "role") is None:
            yield from self.blocks(_blocks(self._code.parent(self._code.parent(block)), before=block)[-1:])

    def blocks(self, blocks: list[cst.Dict]) -> Iterator[tuple[Edit, ...]]:
        code = self._code
        for block in reversed(blocks):
            if names.entry(code, block, self._key) is not None:
                continue
            holder = code.parent(code.parent(block))
            if self._key != "cachePoint":
                yield (layout.add_last(code, block, self._entry(block)),)
            elif holder and layout.members(holder)[-1].value is block:
                yield (layout.add_last(code, holder, f"{{{self._entry(block)}}}"),)
            else:
                yield (code.append(block, f", {{{self._entry(block)}}}"),)


def _own_value(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    """A list that another request reads too must not gain a marker, which could be that request's fifth."""
    is_shared = len(names.reads(code, node)) > 1
    return node if is_shared else names.value_of(code, node)


def _blocks(blocks: cst.CSTNode | None, before: cst.CSTNode | None = None) -> list[cst.Dict]:
    values = [each.value for each in blocks.elements] if isinstance(blocks, cst.List) else []
    values = values[: values.index(before)] if isinstance(before, cst.Dict) and before in values else values
    return [each for each in values if isinstance(each, cst.Dict) and each.elements]
