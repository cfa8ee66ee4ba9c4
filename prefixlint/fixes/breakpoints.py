"""Adding or moving a cache breakpoint, and putting lifetimes in the order that the API accepts."""

import re
from collections import defaultdict
from collections.abc import Iterator

import libcst as cst
from msgspec.structs import replace

from prefixlint.fixes import layout, variables
from prefixlint.fixes.code import Code, sites
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.kinds import kind_of
from prefixlint.fixes.splitting import split_at
from prefixlint.fixes.syntax import is_dotted_name, key_of, literal, spelling
from prefixlint.model.caching import MarkerKey
from prefixlint.model.lifetime import EACH_TURN
from prefixlint.model.markers import MarkerEdit
from prefixlint.model.report import Finding
from prefixlint.model.request import SHARED_PARTS
from prefixlint.model.site import Site

_MARKERS: dict[MarkerKey, str] = {
    "cache_control": '{"type": "ephemeral"}',
    "cachePoint": '{"type": "default"}',
    "prompt_cache_breakpoint": '{"mode": "explicit"}',
}
_ANTHROPIC = re.compile(r".*\bmessages\.(?:with_\w+\.)?(?:create|stream|parse|tool_runner)")
_CONVERSE = re.compile(r".*\.converse(?:_stream)?")
_TAKES_CACHE_CONTROL = (0, 83)
"""The first release of `anthropic` with the argument, by its `MessageCreateParams`. Older ones raise."""
_PIN = re.compile(r"""(?<![\w-])anthropic(?:\[[\w,]+\])?(?: *== *|"\nversion = ")(\d+)\.(\d+)""")
_PIN_FILES = ("pyproject.toml", "requirements.txt", "uv.lock", "poetry.lock", "pdm.lock")
_NOT_KNOWN_TO_PAY = "the model or server is not known to take the marker, or something ahead of it changes"


def add_breakpoint(code: Code, finding: Finding) -> Iterator[Fix]:
    """Adds to each call of a finding the markers that the routes through it lack."""
    calls: dict[Site, list[Finding]] = defaultdict(list)
    for each in finding.occurrences or (finding,):
        calls[each.locations[0].site].append(each)
    choices = [_additions(code, site, routes) for site, routes in calls.items()]
    for number in range(max(map(len, choices))):
        edits = (edit for each in choices for edit in each[min(number, len(each) - 1)])
        yield Fix(tuple(edits), "add a cache breakpoint")


def _additions(code: Code, site: Site, routes: list[Finding]) -> list[tuple[Edit, ...]]:
    call, every = code.at(site), [each.marker_edit for each in routes if each.marker_edit]
    if len(every) < len(routes) or len({each.key for each in every}) != 1:
        raise Refusal(_NOT_KNOWN_TO_PAY)
    if not isinstance(call, cst.Call):
        raise Refusal("the call is made by a library, or in a notebook")
    wanted = next((each for each in every if each.opening), every[0])
    wanted = replace(wanted, conversation=next((n.conversation for n in every if n.conversation), None))
    if wanted.conversation and any(_opening_changes(code, each) for each in routes):
        raise Refusal("the system text or the tools change with each turn, which must be mended first")
    marker = layout.quoted_like(code, call, _MARKERS[wanted.key])
    last = _conversation_marking(code, call, wanted, marker)
    if wanted.conversation and not last:
        raise Refusal("the newest message is not written in the call, and a stored one would keep its marker")
    if not wanted.opening:
        return [last]
    if wanted.ttl:
        marker = marker[:-1] + layout.quoted_like(code, call, f', "ttl": "{wanted.ttl}"}}')
    route = next(each for each in routes if each.marker_edit and each.marker_edit.opening)
    found = [(*edits, *last) for edits in _opening_markings(code, call, route, wanted, marker)]
    if not found and not last:
        raise Refusal(
            "the fixed text is not written at the call as a block, or as a string that can be split"
        )
    return found or [last]


def move_breakpoint(code: Code, finding: Finding) -> Iterator[Fix]:
    holder, wanted = _marker_at(code, code.at(sites(finding, "made")[0])), finding.marker_edit
    sent = [code.at(site) for site in sites(finding, "sent")]
    if wanted is None or holder is None or len(sent) != 1 or not isinstance(sent[0], cst.Call):
        raise Refusal(_NOT_KNOWN_TO_PAY if wanted is None else "the marker is not written at one call")
    marker, block = holder.value, code.parent(holder)
    member = code.parent(block) if key_of(holder) == "cachePoint" else holder
    is_written_out = isinstance(marker, cst.Dict) or variables.unit(code, holder) is variables.unit(
        code, sent[0]
    )
    removal = layout.remove(code, member) if isinstance(member, layout.Member) else None
    if removal is None or not is_written_out or code.home(holder) is not code.home(sent[0]):
        raise Refusal("the marker is placed by other code than the call")
    source = code.text(marker)
    is_item = wanted.key == "cachePoint"
    ahead = () if wanted.splits or is_item else _Marking(code, wanted.key, source).block_ahead_of(holder)
    for edits in (*ahead, *_opening_markings(code, sent[0], finding, wanted, source)):
        yield Fix((removal, *edits), "move the breakpoint to the end of the fixed text")


def order_lifetimes(code: Code, finding: Finding) -> Iterator[Fix]:
    later = sites(finding, "placed")
    short = _marker_at(code, code.at(finding.locations[0].site))
    long = _marker_at(code, code.at(later[0])) if later else None
    ttl = long and variables.entry(code, variables.value_of(code, long.value), "ttl")
    if short is None or long is None or literal(ttl) is None:
        raise Refusal("only you can choose which marker or option to drop")
    # The finding names the first short one. Those between the two would be rejected next.
    between = [
        node
        for node in code.home(short).parents
        if isinstance(node, cst.Arg | cst.DictElement)
        and key_of(node) in _MARKERS
        and code.home(long) is code.home(short)
        and code.span(short) < code.span(node) < code.span(long)
    ]
    for markers in dict.fromkeys([(short,), (short, *between)]):
        edits = [_lengthened(code, each.value, f'"{literal(ttl)}"') for each in markers]
        if all(edits):
            yield Fix(tuple(filter(None, edits)), "give the earlier breakpoints the longer TTL")


def _lengthened(code: Code, marker: cst.BaseExpression, ttl: str) -> Edit | None:
    ttl, key = (layout.quoted_like(code, marker, each) for each in (ttl, '"ttl"'))
    if isinstance(marker, cst.Name):
        # Other requests may share the constant.
        return code.replace(marker, f"{{**{marker.value}, {key}: {ttl}}}")
    if not isinstance(marker, cst.Dict) or not marker.elements:
        return None
    old = next((each.value for each in marker.elements if key_of(each) == "ttl"), None)
    if old is None:
        return layout.add_last(code, marker, f"{key}: {ttl}")
    return code.replace(old, ttl) if literal(old) else None


def _marker_at(code: Code, node: cst.CSTNode | None) -> cst.Arg | cst.DictElement | None:
    around = (*layout.members(node), node, *code.ancestors(node)) if node else ()
    entries = (each for each in around if isinstance(each, cst.Arg | cst.DictElement))
    return next((each for each in entries if key_of(each) in _MARKERS), None)


def _opening_changes(code: Code, finding: Finding) -> bool:
    """Whether the tools or the system text change on each turn, so that a marker behind them only costs."""
    segments = (each for prompt in code.prompts_of(finding) for each in prompt.segments)
    return any(each.part in SHARED_PARTS and each.cadence in EACH_TURN for each in segments)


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
    if _opening_changes(code, finding):
        return
    method = spelling(call.func)
    if _CONVERSE.fullmatch(method) or _ANTHROPIC.fullmatch(method):
        yield from marks.content(variables.entry(code, call, "system"))
        tools = variables.entry(code, call, "tools")
        last = [
            _own_value(code, each.value) for each in layout.members(tools and _own_value(code, tools))[-1:]
        ]
        yield from marks.blocks(
            [each for each in last if isinstance(each, cst.Dict) and each.elements] * (key != "cachePoint")
        )
    elif messages := variables.entry(code, call, "messages"):
        for message in _blocks(variables.value_of(code, messages))[:1]:
            if literal(variables.entry(code, message, "role")) in ("system", "developer"):
                yield from marks.content(variables.entry(code, message, "content"))


def _conversation_marking(code: Code, call: cst.Call, wanted: MarkerEdit, marker: str) -> tuple[Edit, ...]:
    messages = variables.entry(code, call, "messages")
    # Given twice, also through `**`, the argument would raise.
    may_be_given = any(each.star for each in call.args) and re.search(
        rf"""\[["']{wanted.key}["']\] *=""", code.home(call).text
    )
    if wanted.conversation == "request" and call.args and not may_be_given:
        if not (_ANTHROPIC.fullmatch(spelling(call.func)) and _pins_an_older_sdk(code)):
            return (layout.add_last(code, call, f"{wanted.key}={marker}"),)
        if "extra_body" not in code.home(call).text:
            key = layout.quoted_like(code, call, f'"{wanted.key}"')
            return (layout.add_last(code, call, f"extra_body={{{key}: {marker}}}"),)
    # Only a message that is written inside the call is not stored, with its marker, for the next turn.
    is_inline = isinstance(messages, cst.List) and call in code.ancestors(messages)
    last = layout.members(messages)[-1].value if is_inline and layout.members(messages) else None
    if wanted.conversation and isinstance(last, cst.Dict):
        content = variables.entry(code, last, "content")
        return next(_Marking(code, wanted.key, marker).content(content), ())
    return ()


def _pins_an_older_sdk(code: Code) -> bool:
    pins = (_PIN.findall(code.project.text_or_reason(name)[0] or "") for name in _PIN_FILES)
    return any((int(major), int(minor)) < _TAKES_CACHE_CONTROL for found in pins for major, minor in found)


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
        before = layout.quoted_like(code, content, '[{"type": "text", "text": ')
        after, name = f", {self._entry(content)}}}]", spelling(content)
        if self._key == "cachePoint" or kind.shape == "collection":
            yield from self.blocks(_blocks(_own_value(code, content)))
        elif kind.shape == "str" and not kind.may_be_empty:
            yield code.wrap(content, before, after)
        elif is_dotted_name(content):
            test = name if kind.shape == "str" else f"{name} and isinstance({name}, str)"
            yield code.wrap(content, before, f"{after} if {test} else {name}")

    def block_ahead_of(self, value: cst.CSTNode) -> Iterator[tuple[Edit, ...]]:
        block = self._code.enclosing(value, cst.Dict)
        if block is not None and variables.entry(self._code, block, "role") is None:
            yield from self.blocks(_blocks(self._code.parent(self._code.parent(block)), before=block)[-1:])

    def blocks(self, blocks: list[cst.Dict]) -> Iterator[tuple[Edit, ...]]:
        code = self._code
        for block in reversed(blocks):
            if variables.entry(code, block, self._key) is not None:
                continue
            holder = code.parent(code.parent(block))
            if self._key != "cachePoint":
                yield (layout.add_last(code, block, self._entry(block)),)
            elif holder and layout.members(holder)[-1].value is block:
                yield (layout.add_last(code, holder, f"{{{self._entry(block)}}}"),)
            else:
                yield (code.append(block, f", {{{self._entry(block)}}}"),)


def _own_value(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    """The value of a variable that is read once, or else the node.

    A list that another request reads too must not gain a marker, which could be that request's fifth.
    """
    is_shared = len(variables.reads(code, node)) > 1
    return node if is_shared else variables.value_of(code, node)


def _blocks(blocks: cst.CSTNode | None, before: cst.CSTNode | None = None) -> list[cst.Dict]:
    values = [each.value for each in blocks.elements] if isinstance(blocks, cst.List) else []
    values = values[: values.index(before)] if isinstance(before, cst.Dict) and before in values else values
    return [each for each in values if isinstance(each, cst.Dict) and each.elements]
