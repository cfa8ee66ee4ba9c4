"""Putting the fixed text of a prompt first, and the snippets with changing values behind it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import libcst as cst

from prefixlint.fixes import assembly, layout, messages, variables
from prefixlint.fixes.code import Code, sites
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.moved_text import MovedText, parts_of
from prefixlint.fixes.moving import (
    NO_SLOT,
    delivered,
    input_last,
    is_in_system,
    is_unconditional,
    movable_snippets,
    removal_of,
    routes,
)
from prefixlint.fixes.snippets import MAX_SECTION, Snippet, can_be_moved, closing_cue, snippets_around, weight
from prefixlint.fixes.syntax import key_of
from prefixlint.fixes.template import CHANGING, FIXED, UNSEEN, Template, body_of, templates_of
from prefixlint.model.report import Finding


def move_behind(code: Code, finding: Finding) -> Iterator[Fix]:
    """Puts the fixed text first in every text that the value is put into."""
    found = list(templates_of(code, finding))
    refusal = Refusal("the text or history behind it is made in other code" if found else NO_SLOT)
    # Values that were not read are moved too where that frees written text, and else are taken to be fixed.
    for movable in (CHANGING + UNSEEN, CHANGING):
        edits: list[Edit] = []
        done = set[cst.CSTNode | None]()
        for template, own in reversed(found):
            # Once a function's whole text is in order, the parts that it is built from can stay.
            function = template.string and code.enclosing(template.string, cst.FunctionDef)
            try:
                more = [] if function in done else _reordered(code, finding, template, own, movable)
            except Refusal as error:
                refusal, more = error, []
            edits += more
            done |= (
                {function} if function and more and template.slots_at(code, sites(finding, "via")) else set()
            )
        if edits:
            yield Fix(tuple(edits), "put the fixed text first")
    raise refusal


def _reordered(code: Code, finding: Finding, template: Template, own: list[int], movable: str) -> list[Edit]:
    view = template.view
    endings = _endings(code, template)
    is_continued = any(each is not template.string for each in endings)
    slots = [
        at
        for at in template.slots
        if view[at] == CHANGING or (view[at] in movable and can_be_moved(view, at))
    ]

    staying = list(view if UNSEEN in movable else view.replace(UNSEEN, FIXED))
    for start, end in (
        each.span for each in snippets_around(view, [n for n in slots if can_be_moved(view, n)]) or ()
    ):
        staying[start:end] = " " * (end - start)
    behind = list(accumulate(map(weight, reversed(staying)), initial=is_continued * MAX_SECTION))[::-1]
    ahead = [at for at in slots if behind[at] >= MAX_SECTION // 2]
    if not set(own) & set(ahead):
        return _in_own_block(code, finding, template, own)
    if finding.facts and finding.facts.gain.history and any(map(is_in_system, code.prompts_of(finding))):
        return _in_own_block(code, finding, template, own)
    # What is moved leaves nothing changing behind, unless that cannot be moved and comes later anyway.
    snippets = movable_snippets(
        code, template, [at for at in ahead if at <= own[-1] or can_be_moved(view, at)]
    )
    if edits := _in_own_block(code, finding, template, ahead):
        return edits
    if len(ahead) == len(slots) and _ends_only_at_messages(code, finding):
        try:
            return list(delivered(code, finding, template, snippets, ("user",)))
        except Refusal:
            pass  # The message is split by the fix for the finding that this move uncovers.
    if not is_continued:
        tail = snippets_around(view, [at for at in slots if at not in ahead][:1])
        return _within(code, template, snippets, tail[0].span[0] if tail else closing_cue(view))
    if isinstance(template.string, cst.SimpleString):
        return _to_later_templates(code, template, snippets, endings)
    edits = removal_of(code, template, snippets, stays_formatted=False)
    for parts, grown in routes(code, finding, template, snippets, edits, is_out=False):
        moved_text = MovedText(code, parts, grown, grown.node, is_clock=finding.rule == "clock-in-prefix")
        edits += [messages.added_to(code, grown.node, moved_text), *moved_text.edits]
    return edits


def _endings(code: Code, template: Template) -> list[cst.CSTNode]:
    """The last part of each longer text that a string goes into. The string itself where nothing follows."""
    string = template.string
    if string is None:
        return []
    grown = [each.node for each, _ in assembly.ways(code, string)]
    last = [assembly.operands(each)[-1] for each in grown]
    # Text with its own instructions is put in order by itself, if the longer text is made in other code.
    is_far = any(variables.unit(code, each) is not variables.unit(code, string) for each in grown)
    return (
        [string]
        if is_far and sum(map(weight, template.view)) > MAX_SECTION * 4
        else list(dict.fromkeys(last))
    )


def _within(code: Code, template: Template, snippets: Sequence[Snippet], place: int | None) -> list[Edit]:
    """The edits that move snippets to the end of their text, or ahead of the paragraph at `place`."""
    view = template.view
    end = len(view.rstrip(" \t\n"))
    if place is None or place < snippets[-1].cut[1] or not is_unconditional(template, place):
        place = None
    is_one_line = (
        "\n" not in template.text[slice(*template.span)] or len(getattr(template.string, "quote", "...")) == 1
    )
    if is_one_line and not template.has_escapes:
        raise Refusal("its text has no way to write a line end")
    at = end if place is None else place
    line = view[view.rfind("\n", 0, at if place is not None else at - 1) + 1 : at]
    starts = [view[view.rfind("\n", 0, each.span[0]) + 1 : each.span[0]] for each in snippets]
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
    moved = gap.join(template.source(each.span) for each in input_last(code, template, snippets))
    offset = template.offsets[at]
    if place is None and template.has_escapes and offset == template.span[1] and moved.endswith(("'", '"')):
        moved += " "
    added = Edit(template.path, offset, offset, gap + moved if place is None else moved + gap)
    if snippets[-1].cut[1] > at:
        raise Refusal("nothing fixed comes behind it in its text")
    return [*removal_of(code, template, snippets, stays_formatted=True), added]


def _to_later_templates(
    code: Code, template: Template, snippets: Sequence[Snippet], endings: Sequence[cst.CSTNode]
) -> list[Edit]:
    """The edits that move snippets from a header to the end of each template that is made of it."""
    edits = removal_of(code, template, snippets, stays_formatted=True)
    moved = "\n\n".join(template.source(each.span) for each in input_last(code, template, snippets))
    assert isinstance(template.string, cst.SimpleString)
    quote, prefix = template.string.quote, template.string.prefix
    gap = "\n\n" if len(quote) == 3 else "\\n\\n"
    text = moved.replace("\n\n", gap)
    for last in endings:
        if isinstance(last, cst.SimpleString) and (last.quote, last.prefix) == (quote, prefix):
            later = Template(code, code.home(last).path, body_of(code, last), last)
            cue = closing_cue(later.view)
            at = later.offsets[cue or len(later.view.rstrip())]
            edits.append(code.edit(last, (at, at), text + gap if cue else gap + text))
        elif isinstance(last, cst.Name | cst.Attribute) and not code.method_called_on(last):
            edits.append(code.append(last, f" + {prefix}{quote}{gap}{text}{quote}"))
        else:
            raise Refusal("its template is continued by text that is not written out")
    return edits


def _in_own_block(code: Code, finding: Finding, template: Template, slots: list[int]) -> list[Edit]:
    """The edits that give snippets a content block of their own. Empty unless their text is a block.

    A marked block is cached only as a whole.
    """
    if not isinstance(template.string, cst.FormattedString):
        return []
    found = assembly.ways(code, template.string)
    way = found[0][1] if len(found) == 1 else None
    holder = code.parent(way.node) if way else None
    block = code.parent(holder)
    blocks = code.parent(code.parent(block))
    if way is None or key_of(holder) != "text" or not isinstance(blocks, cst.List):
        return []
    snippets = movable_snippets(code, template, slots)
    parts = parts_of(code, template, snippets, {})
    moved_text = MovedText(code, parts, way, blocks, is_clock=finding.rule == "clock-in-prefix")
    kind = variables.entry(code, block, "type")
    added = layout.text_block(code, blocks, getattr(kind, "raw_value", None), moved_text.literal())
    return [
        *removal_of(code, template, snippets, stays_formatted=False),
        layout.add_last(code, blocks, added),
        *moved_text.edits,
    ]


def _ends_only_at_messages(code: Code, finding: Finding) -> bool:
    """Whether a hit can end only with a message or a marker, as from GPT-5.6."""
    return any(code.cache_rules(prompt.model).boundary == "message" for prompt in code.prompts_of(finding))
