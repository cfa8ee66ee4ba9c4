"""The `prefix-changed` notes, on edits to the stable prefix of a prompt between two revisions."""

from collections import defaultdict
from collections.abc import Sequence

from prefixlint.catalog.providers import load_providers
from prefixlint.catalog.rules import load_rules
from prefixlint.checks import wording
from prefixlint.checks.lengths import shared_length
from prefixlint.config import Config
from prefixlint.findings.pairing import PromptPair
from prefixlint.findings.source_text import words_within
from prefixlint.findings.suppression import PREFIX_CHANGED
from prefixlint.model.caching import CacheRules
from prefixlint.model.decision import Reason
from prefixlint.model.report import Cost, Finding, Location, Prompt, Segment
from prefixlint.model.site import Site
from prefixlint.source.project import Project
from prefixlint.tokens import count_tokens


def _prefix(prompt: Prompt) -> list[Segment]:
    return [piece for piece in prompt.segments if piece.in_prefix and piece.kind != "breakpoint"]


def _as_compared(piece: Segment) -> str:
    # What a hole is called is not sent, so renaming a variable is no edit.
    return piece.text if piece.kind == "text" else "\0"


def _first_edit(old: Prompt, new: Prompt) -> tuple[Segment, int] | None:
    """The piece of the new prefix, and the offset in it, at which it first differs from the old one."""
    pieces = _prefix(new)
    before, after = "".join(map(_as_compared, _prefix(old))), "".join(map(_as_compared, pieces))
    # A prefix that a new hole only cuts short has a finding of its own.
    if before.startswith(after):
        return None
    offset = shared_length(before, after)
    for piece in pieces:
        if offset < len(_as_compared(piece)):
            return piece, offset
        offset -= len(_as_compared(piece))
    return None


def edit_notes(pairs: Sequence[PromptPair], project: Project, config: Config) -> list[Finding]:
    """One note for each edited line, on the prompt that has the most to write again."""
    edits: defaultdict[Site, list[tuple[int, Prompt]]] = defaultdict(list)
    for old, new in pairs:
        if old is None or new is None or (edit := _first_edit(old, new)) is None:
            continue
        rules = load_providers(config.extend_rules).rules_for(new.model)
        if _was_cached(old, rules):
            tokens = round(_tokens_to_write(new, *edit, rules) * rules.ratio.typical)
            edits[_edited_line(*edit, project) or new.site].append((tokens, new))
    return [_note(site, prompts, project, config) for site, prompts in sorted(edits.items())]


def _was_cached(prompt: Prompt, rules: CacheRules) -> bool:
    if not prompt.complete:
        return prompt.stable_prefix_tokens > 0
    return prompt.stable_prefix_tokens * rules.ratio.high >= (prompt.minimum_tokens or 1)


def _tokens_to_write(prompt: Prompt, edited: Segment, offset: int, rules: CacheRules) -> int:
    """The stable tokens behind the last place ahead of the edit at which a hit can end."""
    index = next(index for index, piece in enumerate(prompt.segments) if piece is edited)
    ahead = prompt.segments[:index]
    if rules.boundary == "interval":
        kept = sum(piece.tokens for piece in ahead) + count_tokens(edited.text[:offset])
        kept -= kept % rules.interval
    else:
        marker = max((at for at, piece in enumerate(ahead) if piece.kind == "breakpoint"), default=0)
        kept = sum(piece.tokens for piece in ahead[:marker])
    if kept * rules.ratio.typical < (prompt.minimum_tokens or 0):
        kept = 0
    return max(prompt.stable_prefix_tokens - kept, 0)


def _edited_line(piece: Segment, offset: int, project: Project) -> Site | None:
    row = piece.text.count("\n", 0, offset)
    return piece.site and words_within(project, piece.site, piece.text.split("\n")[row].strip(), row)


def _note(site: Site, prompts: list[tuple[int, Prompt]], project: Project, config: Config) -> Finding:
    prompts = sorted(prompts, key=lambda pair: (-pair[0], pair[1].id))
    tokens, prompt = prompts[0]
    at_least = not prompt.complete
    amount = "at least " * at_least + wording.tokens(tokens)
    sent = dict.fromkeys(
        Location("sent", each.site, "sent here", project.source_line(each.site), each.symbol)
        for _, each in prompts
    )
    return Finding(
        rule=PREFIX_CHANGED,
        severity="note",
        confidence="medium" if at_least else "high",
        message=f"this edit changes a cacheable prefix, so {amount} must be written to the cache again",
        help=load_rules(config.extend_rules)[PREFIX_CHANGED].advice,
        locations=(
            Location("placed", site, "the prefix differs from here", project.source_line(site)),
            *sent,
        ),
        cost=Cost(prompt.model, prompt.model_assumed, tokens, at_least, None, reason="it is paid only once"),
        prompts=tuple(each.id for _, each in prompts),
        reason=Reason.PAID_ONCE,
    )
