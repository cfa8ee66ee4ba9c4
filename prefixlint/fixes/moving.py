"""Moving the snippet with a changing value into the newest user message."""

import posixpath
import re
from collections.abc import Iterator, Sequence

import libcst as cst

from prefixlint.fixes import assembly, layout, messages
from prefixlint.fixes.code import Code, sites, within
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.moved_text import MovedText, SlotValue, Way, parts_of, slot_name
from prefixlint.fixes.snippets import Snippet, snippets_around
from prefixlint.fixes.syntax import key_of, last_name
from prefixlint.fixes.template import CONTROL, Template, templates_of
from prefixlint.model.report import Finding, Prompt
from prefixlint.model.request import INPUT_RULE

FILLERS = ("format", "format_map", "render", "safe_substitute", "substitute")

NO_SLOT = "it is joined to the text with no slot of its own in an f-string or a template"
_INSEPARABLE = "it is woven into the instructions, and has no sentence or section of its own"
_STRUCTURE = re.compile(
    r"\{%[-+]?\s*(?:block|extends|macro|call|filter|raw|chat|message)\b|<message|\A---\n"
    r"|^[^\S\n]*(?:system|user|assistant):\s*$|\{\d*\}|%[sd(]|\{\{[#/]",
    re.IGNORECASE | re.MULTILINE,
)
"""A template in which text belongs to a role or a block, or whose slots are filled by position."""
_OPENS, _CLOSES = re.compile(r"\{%[-+]?\s*(?:if|for|with)\b"), re.compile(r"\{%[-+]?\s*end")


def move_to_user_message(code: Code, finding: Finding) -> Iterator[Fix]:
    """Tries each text that the value is put into, from the innermost. One text must serve all its prompts."""
    if not any(map(is_in_system, code.prompts_of(finding))):
        return
    refusal = Refusal(NO_SLOT)
    for template, own in templates_of(code, finding):
        try:
            snippets = movable_snippets(code, template, own)
            edits = delivered(code, finding, template, snippets, ("system",))
        except Refusal as error:
            refusal = error
        else:
            yield Fix(edits, "move it to the newest user message")
            return
    raise refusal


def movable_snippets(code: Code, template: Template, slots: Sequence[int]) -> list[Snippet]:
    """The snippets around some slots. Raises `Refusal` if one cannot be taken out of its text."""
    snippets = snippets_around(template.view, slots)
    if snippets is None:
        raise Refusal(_INSEPARABLE)
    for snippet in snippets:
        if template.string and not assembly.stands_alone(
            code, template.string, snippet.span, len(template.view)
        ):
            raise Refusal("its sentence runs on in another string")
        if not is_unconditional(template, snippet.span[0]):
            raise Refusal("it stands in a loop or a condition of the template")
    if not isinstance(template.string, cst.FormattedString) and _STRUCTURE.search(
        template.text[slice(*template.span)]
    ):
        raise Refusal("its template has roles or blocks, or is filled by position")
    return snippets


def input_last(code: Code, template: Template, snippets: Sequence[Snippet]) -> list[Snippet]:
    """The snippets with those that hold the call's input last, since that never repeats."""
    inputs = (each for each in code.report.findings if each.rule == INPUT_RULE)
    places = code.kept("inputs", lambda: [site for each in inputs for site in sites(each, "placed", "via")])
    slots = template.slots_at(code, places)
    return sorted(snippets, key=lambda each: any(each.span[0] <= at < each.span[1] for at in slots))


def is_unconditional(template: Template, at: int) -> bool:
    tags = [
        template.text[slice(*slot.span)]
        for n, slot in template.slots.items()
        if n < at and slot.mark == CONTROL
    ]
    return sum(bool(_OPENS.match(tag)) - bool(_CLOSES.match(tag)) for tag in tags) == 0


def removal_of(
    code: Code, template: Template, snippets: Sequence[Snippet], *, stays_formatted: bool
) -> list[Edit]:
    """The edits that take snippets out of their text, and its `f` prefix or itself if that is left idle."""
    string, cuts = template.string, [template.source_span(each.cut) for each in snippets]
    # Neighbours can claim the same white space.
    cuts = [(max(start, cuts[n - 1][1]) if n else start, end) for n, (start, end) in enumerate(cuts)]
    edges = [template.span[0], *(at for cut in cuts for at in cut), template.span[1]]
    rest = "".join(template.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    edits = [Edit(template.path, *cut, "") for cut in cuts]
    if string is None or stays_formatted:
        return edits
    if not rest and (dropped := assembly.dropped(code, string)):
        return [dropped]
    if rest.endswith(getattr(string, "quote", "")[:1]) and cuts[-1][1] == template.span[1]:
        raise Refusal("the text that would be left ends in its string's own quote")
    if isinstance(string, cst.FormattedString) and not re.search("[{}]", rest):
        opening = code.span(string)[0] + string.prefix.index("f")
        edits.append(code.edit(string, (opening, opening + 1), ""))
    return edits


def _starts(code: Code, finding: Finding, template: Template) -> list[tuple[cst.CSTNode, cst.Call | None]]:
    """The expressions whose value is the text with its slots filled, each with the call that fills them."""
    string = template.string
    if isinstance(string, cst.FormattedString):
        return [(string, None)]
    if string:
        calls = [_filling(code, way.node) for _, way in assembly.ways(code, string)]
    else:
        trees = {code.home(node) for node in map(code.at, sites(finding, "made", "via")) if node}
        nodes = (node for tree in trees for node in tree.parents if isinstance(node, cst.Call))
        calls = [node for node in nodes if last_name(node.func) in FILLERS and any(map(key_of, node.args))]
        calls = calls if len(calls) == _times_loaded(code, template.path) == 1 else []
    if not calls or not all(calls):
        raise Refusal("not every call that fills its template is seen")
    return [(call, call) for call in calls if call]


def _times_loaded(code: Code, path: str) -> int:
    """How often the code names a prompt file, in full or else as in `load_prompt("triage")`."""
    name, texts = posixpath.basename(path), [code.text_of(source) for source in code.project.sources]
    stem = re.compile(rf"""["'/]{re.escape(name.partition(".")[0])}["']""")
    return sum(text.count(name) for text in texts) or sum(len(stem.findall(text)) for text in texts)


def _filling(code: Code, template: cst.CSTNode) -> cst.Call | None:
    """The call of `text.format(...)` or `Template(text).render(...)`."""
    taker = code.call_taking(template)
    if taker and last_name(taker.func) in ("Template", "from_string", "from_template"):
        found = assembly.ways(code, taker)
        return _filling(code, found[0][1].node) if len(found) == 1 else None
    called = code.method_called_on(template)
    return called[1] if called and called[0] in FILLERS else None


def routes(
    code: Code,
    finding: Finding,
    template: Template,
    snippets: Sequence[Snippet],
    edits: list[Edit],
    *,
    is_out: bool,
) -> Iterator[tuple[list[str | SlotValue], Way]]:
    """The snippets, with each place at which their text grows last or, with `is_out`, is handed over.

    Adds to `edits` the removal of each argument that only filled them.
    """
    moved = [at for at in template.slots if any(each.span[0] <= at < each.span[1] for each in snippets)]
    for start, filler in _starts(code, finding, template):
        given = {name: each for each in layout.members(filler) if (name := key_of(each))}
        parts = parts_of(
            code,
            template,
            input_last(code, template, snippets),
            {name: each.value for name, each in given.items()},
        )
        staying = " ".join(
            template.text[slice(*slot.span)] for at, slot in template.slots.items() if at not in moved
        )
        for name in dict.fromkeys(slot_name(template, at)[0] for at in moved) if filler else ():
            is_whole = (
                template.string is None or assembly.concatenation(code, template.string) is template.string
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
        is_made = any(isinstance(part, SlotValue) and within(part.node, cst.Call) for part in parts)
        if is_shared and is_made and finding.rule != "clock-in-prefix":
            raise Refusal("other code reads the same text")
        yield from ((parts, way) for way in found)


def delivered(
    code: Code, finding: Finding, template: Template, snippets: Sequence[Snippet], roles: tuple[str, ...]
) -> tuple[Edit, ...]:
    """The edits that move snippets to the newest user message.

    If their text is that message, it becomes the system message.
    """
    edits = removal_of(code, template, snippets, stays_formatted=False)
    for parts, way in routes(code, finding, template, snippets, edits, is_out=True):
        ending = messages.ending_for(code, way.node, roles)
        target = (ending.text or ending.messages) if ending else None
        if ending is None or target is None:
            raise Refusal(
                f"its text goes to {code.where(way.node)}, where no user message is written beside it"
            )
        segments = (each for prompt in code.prompts_of(finding) for each in prompt.segments)
        if ending.has_adapters and any(each.kind == "history" for each in segments):
            raise Refusal("it goes to several providers, and one may need a marker that another rejects")
        moved_text = MovedText(code, parts, way, target, is_clock=finding.rule == "clock-in-prefix")
        if "system" in roles and _marks_its_history(code, finding):
            edits += messages.behind_a_marker(code, ending, moved_text)
        elif "system" in roles:
            edits += messages.added_to_user_message(code, ending, moved_text)
        elif ending.messages and ending.text is way.node and (role := messages.sole_role(code, ending)):
            edits += [code.replace(role, layout.quoted_like(code, role, '"system"'))]
            edits += messages.new_message(code, ending.messages, moved_text)
        else:
            raise Refusal("its message is not seen to be the only one")
        edits += moved_text.edits
    return tuple(edits)


def is_in_system(prompt: Prompt) -> bool:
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
