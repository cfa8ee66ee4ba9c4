"""Putting the fixed text of a prompt first, and the passages with changing values behind it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import libcst as cst

from prefixlint.fixes import assembly, layout, messages, variables
from prefixlint.fixes.cargo import Cargo, parts_of
from prefixlint.fixes.code import Code, sites
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.moving import (
    NO_SLOT,
    delivered,
    input_last,
    is_in_system,
    is_unconditional,
    movable_passages,
    removal_of,
    routes,
)
from prefixlint.fixes.passages import MAX_SECTION, Passage, can_be_moved, closing_cue, passages_around, weight
from prefixlint.fixes.syntax import key_of
from prefixlint.fixes.wordings import CHANGING, FIXED, UNSEEN, Wording, body_of, wordings_of
from prefixlint.model.report import Finding


def move_behind(code: Code, finding: Finding) -> Iterator[Fix]:
    """Puts the fixed text first in every text that the value is put into."""
    found = list(wordings_of(code, finding))
    refusal = Refusal("the text or history behind it is made in other code" if found else NO_SLOT)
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
    if finding.facts and finding.facts.gain.history and any(map(is_in_system, code.prompts_of(finding))):
        return _in_own_block(code, finding, wording, own)
    # What is moved leaves nothing changing behind, unless that cannot be moved and comes later anyway.
    passages = movable_passages(
        code, wording, [at for at in ahead if at <= own[-1] or can_be_moved(view, at)]
    )
    if edits := _in_own_block(code, finding, wording, ahead):
        return edits
    if len(ahead) == len(slots) and _ends_only_at_messages(code, finding):
        try:
            return list(delivered(code, finding, wording, passages, ("user",)))
        except Refusal:
            pass  # The message is split by the fix for the finding that this move uncovers.
    if not is_continued:
        tail = passages_around(view, [at for at in slots if at not in ahead][:1])
        return _within(code, wording, passages, tail[0].span[0] if tail else closing_cue(view))
    if isinstance(wording.string, cst.SimpleString):
        return _to_later_templates(code, wording, passages, endings)
    edits = removal_of(code, wording, passages, stays_formatted=False)
    for parts, grown in routes(code, finding, wording, passages, edits, is_out=False):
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
    is_far = any(variables.unit(code, each) is not variables.unit(code, string) for each in grown)
    return (
        [string] if is_far and sum(map(weight, wording.view)) > MAX_SECTION * 4 else list(dict.fromkeys(last))
    )


def _within(code: Code, wording: Wording, passages: Sequence[Passage], place: int | None) -> list[Edit]:
    """To the end of the same text, or ahead of the paragraph at `place`."""
    view = wording.view
    end = len(view.rstrip(" \t\n"))
    if place is None or place < passages[-1].cut[1] or not is_unconditional(wording, place):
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
    moved = gap.join(wording.source(each.span) for each in input_last(code, wording, passages))
    offset = wording.offsets[at]
    if place is None and wording.has_escapes and offset == wording.span[1] and moved.endswith(("'", '"')):
        moved += " "
    added = Edit(wording.path, offset, offset, gap + moved if place is None else moved + gap)
    if passages[-1].cut[1] > at:
        raise Refusal("nothing fixed comes behind it in its text")
    return [*removal_of(code, wording, passages, stays_formatted=True), added]


def _to_later_templates(
    code: Code, wording: Wording, passages: Sequence[Passage], endings: Sequence[cst.CSTNode]
) -> list[Edit]:
    """From a header to the end of each template that is made of it, before that is filled."""
    edits = removal_of(code, wording, passages, stays_formatted=True)
    moved = "\n\n".join(wording.source(each.span) for each in input_last(code, wording, passages))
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
    passages = movable_passages(code, wording, slots)
    parts = parts_of(code, wording, passages, {})
    cargo = Cargo(code, parts, way, blocks, is_clock=finding.rule == "clock-in-prefix")
    kind = variables.entry(code, block, "type")
    added = layout.text_block(code, blocks, getattr(kind, "raw_value", None), cargo.literal())
    return [
        *removal_of(code, wording, passages, stays_formatted=False),
        layout.add_last(code, blocks, added),
        *cargo.edits,
    ]


def _ends_only_at_messages(code: Code, finding: Finding) -> bool:
    """Whether a hit can end only with a message or a marker, as from GPT-5.6."""
    return any(code.cache_rules(prompt.model).boundary == "message" for prompt in code.prompts_of(finding))
