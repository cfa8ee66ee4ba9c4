"""Moving the passage with a changing value into the newest user message, or behind the fixed text."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

import libcst as cst

from prefixlint.fixes import assembly, layout, messages, variables
from prefixlint.fixes.cargo import Cargo, Value, Way, parts_of, slot_name
from prefixlint.fixes.code import Code, sites, within
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.passages import MAX_SECTION, Passage, can_be_moved, closing_cue, passages_around, weight
from prefixlint.fixes.syntax import key_of, last_name
from prefixlint.fixes.wordings import CHANGING, CONTROL, FIXED, UNSEEN, Wording, body_of, wordings_of
from prefixlint.model.report import Finding, Prompt

FILLERS = ("format", "format_map", "render", "safe_substitute", "substitute")

_NO_SLOT = "it is joined to the text with no slot of its own in an f-string or a template"
_INSEPARABLE = "it is woven into the instructions, and has no sentence or section of its own"
_STRUCTURE = re.compile(
    r"\{%[-+]?\s*(?:block|extends|macro|call|filter|raw|chat|message)\b|<message|\A---\n"
    r"|^\s*(?:system|user|assistant):\s*$|\{\d*\}|%[sd(]|\{\{[#/]",
    re.IGNORECASE | re.MULTILINE,
)
"""A template in which text belongs to a role or a block, or whose slots are filled by position."""
_OPENS, _CLOSES = re.compile(r"\{%[-+]?\s*(?:if|for|with)\b"), re.compile(r"\{%[-+]?\s*end")


def move_to_user_message(code: Code, finding: Finding) -> Iterator[Fix]:
    """Tries each text that the value is put into, from the innermost. One text must serve all its prompts."""
    if not any(map(_is_in_system, code.prompts_of(finding))):
        return
    refusal = Refusal(_NO_SLOT)
    for wording, own in wordings_of(code, finding):
        try:
            passages = _passages(code, wording, own)
            edits = _delivered(code, finding, wording, passages, ("system",))
        except Refusal as error:
            refusal = error
        else:
            yield Fix(edits, "move it to the newest user message")
            return
    raise refusal


def move_behind(code: Code, finding: Finding) -> Iterator[Fix]:
    """Puts the fixed text first in every text that the value is put into."""
    found = list(wordings_of(code, finding))
    refusal = Refusal("the text or history behind it is made in other code" if found else _NO_SLOT)
    # Values that were not read are moved too where that frees written text, and else are taken to be fixed.
    for movable in (CHANGING + UNSEEN, CHANGING):
        edits: list[Edit] = []
        done = set[cst.CSTNode | None]()
        for wording, own in reversed(found):
            # Once a function's whole text is in order, the parts that it is built from can stay.
            function = wording.string and code.enclosing(wording.string, cst.FunctionDef)
            try:
                more = [] if function in done else _reordered(code, finding, wording, own, movable)
            except Refusal as error:
                refusal, more = error, []
            edits += more
            done |= (
                {function} if function and more and wording.slots_at(code, sites(finding, "via")) else set()
            )
        if edits:
            yield Fix(tuple(edits), "put the fixed text first")
    raise refusal


def _passages(code: Code, wording: Wording, slots: Sequence[int]) -> list[Passage]:
    passages = passages_around(wording.view, slots)
    if passages is None:
        raise Refusal(_INSEPARABLE)
    for passage in passages:
        if wording.string and not assembly.stands_alone(
            code, wording.string, passage.span, len(wording.view)
        ):
            raise Refusal("its sentence runs on in another string")
        if not _is_unconditional(wording, passage.span[0]):
            raise Refusal("it stands in a loop or a condition of the template")
    if not isinstance(wording.string, cst.FormattedString) and _STRUCTURE.search(
        wording.text[slice(*wording.span)]
    ):
        raise Refusal("its template has roles or blocks, or is filled by position")
    return passages


def _is_unconditional(wording: Wording, at: int) -> bool:
    tags = [
        wording.text[slice(*slot.span)]
        for n, slot in wording.slots.items()
        if n < at and slot.mark == CONTROL
    ]
    return sum(bool(_OPENS.match(tag)) - bool(_CLOSES.match(tag)) for tag in tags) == 0


def _removal(
    code: Code, wording: Wording, passages: Sequence[Passage], *, stays_formatted: bool
) -> list[Edit]:
    string, cuts = wording.string, [wording.source_span(each.cut) for each in passages]
    # Neighbours can claim the same white space.
    cuts = [(max(start, cuts[n - 1][1]) if n else start, end) for n, (start, end) in enumerate(cuts)]
    edges = [wording.span[0], *(at for cut in cuts for at in cut), wording.span[1]]
    rest = "".join(wording.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    edits = [Edit(wording.path, *cut, "") for cut in cuts]
    if string is None or stays_formatted:
        return edits
    if not rest and (dropped := assembly.dropped(code, string)):
        return [dropped]
    if rest.endswith(getattr(string, "quote", "")[:1]) and cuts[-1][1] == wording.span[1]:
        raise Refusal("the text that would be left ends in its string's own quote")
    if isinstance(string, cst.FormattedString) and not re.search("[{}]", rest):
        opening = code.span(string)[0] + string.prefix.index("f")
        edits.append(code.edit(string, (opening, opening + 1), ""))
    return edits


# Out of the text


def _starts(code: Code, finding: Finding, wording: Wording) -> list[tuple[cst.CSTNode, cst.Call | None]]:
    """The expressions whose value is the text with its slots filled, each with the call that fills them."""
    string = wording.string
    if isinstance(string, cst.FormattedString):
        return [(string, None)]
    if string:
        calls = [_filling(code, way.node) for _, way in assembly.ways(code, string)]
    else:
        name = posixpath.basename(wording.path)
        loaders = sum(code.text_of(path).count(name) for path in code.project.sources)
        trees = {code.home(node) for node in map(code.at, sites(finding, "made", "via")) if node}
        nodes = (node for tree in trees for node in tree.parents if isinstance(node, cst.Call))
        calls = [node for node in nodes if last_name(node.func) in FILLERS and any(map(key_of, node.args))]
        calls = calls if loaders == len(calls) == 1 else []
    if not calls or not all(calls):
        raise Refusal("not every call that fills its template is seen")
    return [(call, call) for call in calls if call]


def _filling(code: Code, template: cst.CSTNode) -> cst.Call | None:
    """The call of `text.format(...)` or `Template(text).render(...)`."""
    taker = code.call_taking(template)
    if taker and last_name(taker.func) in ("Template", "from_string", "from_template"):
        found = assembly.ways(code, taker)
        return _filling(code, found[0][1].node) if len(found) == 1 else None
    called = code.method_called_on(template)
    return called[1] if called and called[0] in FILLERS else None


def _routes(
    code: Code,
    finding: Finding,
    wording: Wording,
    passages: Sequence[Passage],
    edits: list[Edit],
    *,
    is_out: bool,
) -> Iterator[tuple[list[str | Value], Way]]:
    """The passages, with each place at which their text grows last or, with `is_out`, is handed over.

    Adds to `edits` the removal of each argument that only filled them.
    """
    moved = [at for at in wording.slots if any(each.span[0] <= at < each.span[1] for each in passages)]
    for start, filler in _starts(code, finding, wording):
        given = {name: each for each in layout.members(filler) if (name := key_of(each))}
        parts = parts_of(code, wording, passages, {name: each.value for name, each in given.items()})
        staying = " ".join(
            wording.text[slice(*slot.span)] for at, slot in wording.slots.items() if at not in moved
        )
        for name in dict.fromkeys(slot_name(wording, at)[0] for at in moved) if filler else ():
            is_whole = (
                wording.string is None or assembly.concatenation(code, wording.string) is wording.string
            )
            is_idle = is_whole and not re.search(rf"\b{name}\b", staying)
            if removal := layout.remove(code, given[name], may_empty=True) if is_idle else None:
                edits.append(removal)
            elif within(given[name].value, cst.Call) and finding.rule != "clock-in-prefix":
                raise Refusal(f"`{name}` would be made twice")
        found = dict.fromkeys(way if is_out else grown for grown, way in assembly.ways(code, start))
        if not found:
            raise Refusal("nothing is seen to read its text")
        is_shared = len({way.calls for way in found}) < len(found)
        is_made = any(isinstance(part, Value) and within(part.node, cst.Call) for part in parts)
        if is_shared and is_made and finding.rule != "clock-in-prefix":
            raise Refusal("other code reads the same text")
        yield from ((parts, way) for way in found)


def _delivered(
    code: Code, finding: Finding, wording: Wording, passages: Sequence[Passage], roles: tuple[str, ...]
) -> tuple[Edit, ...]:
    """Into the newest user message. If the text is that message, it becomes the system message."""
    edits = _removal(code, wording, passages, stays_formatted=False)
    for parts, way in _routes(code, finding, wording, passages, edits, is_out=True):
        ending = messages.ending_for(code, way.node, roles)
        target = (ending.text or ending.messages) if ending else None
        if ending is None or target is None:
            raise Refusal(
                f"its text goes to {code.where(way.node)}, where no user message is written beside it"
            )
        cargo = Cargo(code, parts, way, target, is_clock=finding.rule == "clock-in-prefix")
        if "system" in roles and _marks_its_history(code, finding):
            edits += messages.behind_a_marker(code, ending, cargo)
        elif "system" in roles:
            edits += messages.added_to_user_message(code, ending, cargo)
        elif ending.messages and ending.text is way.node and (role := messages.sole_role(code, ending)):
            edits += [code.replace(role, layout.quoted_like(code, role, '"system"'))]
            edits += messages.new_message(code, ending.messages, cargo)
        else:
            raise Refusal("its message is not seen to be the only one")
        edits += cargo.edits
    return tuple(edits)


# Behind the fixed text


def _reordered(code: Code, finding: Finding, wording: Wording, own: list[int], movable: str) -> list[Edit]:
    view = wording.view
    endings = _endings(code, wording)
    is_continued = any(each is not wording.string for each in endings)
    slots = [
        at for at in wording.slots if view[at] == CHANGING or (view[at] in movable and can_be_moved(view, at))
    ]

    staying = list(view if UNSEEN in movable else view.replace(UNSEEN, FIXED))
    for start, end in (
        each.span for each in passages_around(view, [n for n in slots if can_be_moved(view, n)]) or ()
    ):
        staying[start:end] = " " * (end - start)
    behind = list(accumulate(map(weight, reversed(staying)), initial=is_continued * MAX_SECTION))[::-1]
    ahead = [at for at in slots if behind[at] >= MAX_SECTION // 2]
    if not set(own) & set(ahead):
        return _in_own_block(code, finding, wording, own)
    if finding.facts and finding.facts.gain.history and any(map(_is_in_system, code.prompts_of(finding))):
        return _in_own_block(code, finding, wording, own)
    # What is moved leaves nothing changing behind, unless that cannot be moved and comes later anyway.
    passages = _passages(code, wording, [at for at in ahead if at <= own[-1] or can_be_moved(view, at)])
    if edits := _in_own_block(code, finding, wording, ahead):
        return edits
    if len(ahead) == len(slots) and ends_only_at_messages(code, finding):
        try:
            return list(_delivered(code, finding, wording, passages, ("user",)))
        except Refusal:
            pass  # The message is split by the fix for the finding that this move uncovers.
    if not is_continued:
        tail = passages_around(view, [at for at in slots if at not in ahead][:1])
        return _within(code, wording, passages, tail[0].span[0] if tail else closing_cue(view))
    if isinstance(wording.string, cst.SimpleString):
        return _to_later_templates(code, wording, passages, endings)
    edits = _removal(code, wording, passages, stays_formatted=False)
    for parts, grown in _routes(code, finding, wording, passages, edits, is_out=False):
        cargo = Cargo(code, parts, grown, grown.node, is_clock=finding.rule == "clock-in-prefix")
        edits += [messages.added_to(code, grown.node, cargo), *cargo.edits]
    return edits


def _endings(code: Code, wording: Wording) -> list[cst.CSTNode]:
    """The last part of each longer text that a string goes into. The string itself where nothing follows."""
    string = wording.string
    if string is None:
        return []
    grown = [each.node for each, _ in assembly.ways(code, string)]
    last = [assembly.operands(each)[-1] for each in grown]
    # Text with its own instructions is put in order by itself, if the longer text is made in other code.
    is_far = any(variables.scope(code, each) is not variables.scope(code, string) for each in grown)
    return (
        [string] if is_far and sum(map(weight, wording.view)) > MAX_SECTION * 4 else list(dict.fromkeys(last))
    )


def _within(code: Code, wording: Wording, passages: Sequence[Passage], place: int | None) -> list[Edit]:
    """To the end of the same text, or ahead of the paragraph at `place`."""
    view = wording.view
    end = len(view.rstrip(" \t\n"))
    if place is None or place < passages[-1].cut[1] or not _is_unconditional(wording, place):
        place = None
    is_one_line = (
        "\n" not in wording.text[slice(*wording.span)] or len(getattr(wording.string, "quote", "...")) == 1
    )
    if is_one_line and not wording.has_escapes:
        raise Refusal("its text has no way to write a line end")
    at = end if place is None else place
    line = view[view.rfind("\n", 0, at if place is not None else at - 1) + 1 : at]
    starts = [view[view.rfind("\n", 0, each.span[0]) + 1 : each.span[0]] for each in passages]
    indent = next(
        (
            each
            for each in (line[: len(line) - len(line.lstrip(" \t"))], *starts)
            if place is not None or each in starts
        ),
        "",
    )
    indent = indent if indent.isspace() else ""
    gap = ("\\n\\n" if is_one_line else "\n\n") + indent
    moved = gap.join(wording.source(each.span) for each in passages)
    offset = wording.offsets[at]
    if place is None and wording.has_escapes and offset == wording.span[1] and moved.endswith(("'", '"')):
        moved += " "
    added = Edit(wording.path, offset, offset, gap + moved if place is None else moved + gap)
    if passages[-1].cut[1] > at:
        raise Refusal("nothing fixed comes behind it in its text")
    return [*_removal(code, wording, passages, stays_formatted=True), added]


def _to_later_templates(
    code: Code, wording: Wording, passages: Sequence[Passage], endings: Sequence[cst.CSTNode]
) -> list[Edit]:
    """From a header to the end of each template that is made of it, before that is filled."""
    edits = _removal(code, wording, passages, stays_formatted=True)
    moved = "\n\n".join(wording.source(each.span) for each in passages)
    assert isinstance(wording.string, cst.SimpleString)
    for last in endings:
        if isinstance(last, cst.SimpleString) and (last.quote, last.prefix) == (
            wording.string.quote,
            wording.string.prefix,
        ):
            later = Wording(code, code.home(last).path, body_of(code, last), last)
            cue = closing_cue(later.view)
            at = later.offsets[cue or len(later.view.rstrip())]
            gap = "\n\n" if len(last.quote) == 3 else "\\n\\n"
            text = moved.replace("\n\n", gap)
            edits.append(code.edit(last, (at, at), text + gap if cue else gap + text))
        elif isinstance(last, cst.Name | cst.Attribute) and not code.method_called_on(last):
            quote, prefix = wording.string.quote, wording.string.prefix
            gap = "\n\n" if len(quote) == 3 else "\\n\\n"
            edits.append(
                code.append(last, f" + {prefix}{quote}{gap}{moved.replace(chr(10) * 2, gap)}{quote}")
            )
        else:
            raise Refusal("its template is continued by text that is not written out")
    return edits


def _in_own_block(code: Code, finding: Finding, wording: Wording, slots: list[int]) -> list[Edit]:
    """A marked block is cached only as a whole, so the passages need a block of their own. Else no edits."""
    if not isinstance(wording.string, cst.FormattedString):
        return []
    found = assembly.ways(code, wording.string)
    way = found[0][1] if len(found) == 1 else None
    holder = code.parent(way.node) if way else None
    block = code.parent(holder)
    blocks = code.parent(code.parent(block))
    if way is None or key_of(holder) != "text" or not isinstance(blocks, cst.List):
        return []
    passages = _passages(code, wording, slots)
    parts = parts_of(code, wording, passages, {})
    cargo = Cargo(code, parts, way, blocks, is_clock=finding.rule == "clock-in-prefix")
    kind = variables.entry(code, block, "type")
    added = layout.text_block(code, blocks, getattr(kind, "raw_value", None), cargo.literal())
    return [
        *_removal(code, wording, passages, stays_formatted=False),
        layout.add_last(code, blocks, added),
        *cargo.edits,
    ]


def _is_in_system(prompt: Prompt) -> bool:
    return any(each.part == "system" and each.kind in ("hole", "unknown") for each in prompt.segments)


def _marks_its_history(code: Code, finding: Finding) -> bool:
    """Whether a history is read from the cache only where a marker on the newest message has stored it."""
    for prompt in code.prompts_of(finding):
        kinds = [(each.kind, each.part) for each in prompt.segments]
        has_history = any(kind == "history" for kind, _ in kinds)
        is_marked_earlier = ("breakpoint", "history") in kinds[:-1]
        if has_history and not is_marked_earlier and code.cache_rules(prompt.model).needs_marker:
            return not prompt.model_assumed or any(kind == "breakpoint" for kind, _ in kinds)
    return False


def ends_only_at_messages(code: Code, finding: Finding) -> bool:
    """Whether a hit can end only with a message or a marker, as from GPT-5.6."""
    return any(code.cache_rules(prompt.model).boundary == "message" for prompt in code.prompts_of(finding))
