"""Each rebuilt prompt, piece by piece."""

from collections.abc import Iterator

from prefixlint.model.report import Prompt, Report, Segment
from prefixlint.report.escaping import log_text, visible
from prefixlint.report.json import Fields, document, picked, prompt_fields
from prefixlint.report.pieces import ShownPiece, abbreviated, lifetime, merged, prefix_end, size
from prefixlint.report.summary import coverage
from prefixlint.report.terminal import Ink, pad, width
from prefixlint.report.wording import (
    CHANGES,
    count,
    model_and_minimum,
    optional_remark,
    place,
    size_phrase,
    some,
)

CONTENT_COLUMNS = 48
"""Leaves room for the other columns and a path on a terminal 120 wide."""
_CALLS_NAMED = 4
_LIFETIME_COLUMNS = max(map(len, CHANGES.values()))
_PART_COLUMNS = len("assistant")


def render_prompts(report: Report, *, colour: bool = False, as_json: bool = False) -> str:
    largest_first = sorted(report.prompts, key=lambda prompt: -prompt.size.tokens)
    if as_json:
        prompts = [
            prompt_fields(prompt) | {"segments": [_segment_fields(each) for each in prompt.segments]}
            for prompt in largest_first
        ]
        return document(prompts=prompts)
    ink = Ink(colour)
    lines = [line for prompt in largest_first for line in (*_prompt(prompt, ink), "")]
    if report.prompts:
        lines.append(ink("dim", "? only on some paths, or repeated   + and values that were not read"))
    return log_text([*lines, ink("bold", coverage(report))])


def _segment_fields(segment: Segment) -> Fields:
    return {
        **picked(segment, "kind", "part", "text", "tokens"),
        "changes": None if segment.kind in ("unknown", "history", "breakpoint") else segment.cadence,
        **picked(segment, "optional", "in_prefix", "site"),
    }


def _prompt(prompt: Prompt, ink: Ink) -> Iterator[str]:
    symbol = f" in {visible(prompt.symbol)}" if prompt.symbol else ""
    caller = f", called from {visible(place(prompt.caller))}" if prompt.caller else ""
    yield ink("bold", visible(place(prompt.site))) + symbol + caller
    pieces = merged(prompt.segments)
    tokens = count(sum(piece.tokens for piece in pieces if piece.kind == "text"), "token")
    seen = "fully seen" if prompt.complete else "only partly seen"
    yield f"  {tokens} of text, {seen}; {visible(model_and_minimum(prompt))}"
    if (own := prompt.size).tokens:
        tools = f", of which {own.tools:,} in tools" if own.tools else ""
        yield f"  size: {size_phrase(own)}{tools}"
    if prompt.sent and prompt.sent != (prompt.site,):
        yield f"  sent from: {visible(some([place(site) for site in prompt.sent], _CALLS_NAMED))}"
    if others := [model for model in prompt.models if model != prompt.model]:
        yield f"  also to: {visible(some(others, _CALLS_NAMED))}"
    yield ""
    columns = max([len("content"), *(width(_content(piece)) for piece in pieces)])
    heading = _cells("part", "tokens ", "changes".ljust(_LIFETIME_COLUMNS), "content".ljust(columns), "from")
    yield ink("dim", heading)
    rows, part = [], None
    for piece in pieces:
        if piece.kind == "breakpoint":
            rows.append(_breakpoint(piece, ink))
        else:
            rows.append(_row(piece, "" if piece.part == part else visible(piece.part), columns, ink))
            part = piece.part
    end = f"======== stable prefix ends: {count(prompt.stable_prefix_tokens, 'token')}"
    end += optional_remark(prompt)
    if prompt.minimum_tokens is not None:
        end += f" (minimum {prompt.minimum_tokens:,})"
    rows.insert(prefix_end(pieces), f"  {ink('bold', end)}")
    yield from rows


def _cells(part: str, tokens: str, changes: str, content: str, site: str) -> str:
    return f"  {pad(part, _PART_COLUMNS)} {tokens:>8} {changes}  {content}  {site}".rstrip()


def _content(piece: Segment) -> str:
    brackets = {"text": '""', "hole": "{}"}.get(piece.kind, "<>")
    return brackets[0] + abbreviated(piece.text, CONTENT_COLUMNS - 2) + brackets[1]


def _row(piece: ShownPiece, part: str, columns: int, ink: Ink) -> str:
    tokens = size(piece) + ("?" if piece.optional else " ")
    changes = lifetime(piece).ljust(_LIFETIME_COLUMNS)
    content = pad(_content(piece), columns)
    if style := _style(piece):
        changes, content = ink(style, changes), ink(style, content)
    return _cells(
        part, tokens, changes, content, ink("dim", visible(place(piece.site))) if piece.site else ""
    )


def _style(piece: Segment) -> str | None:
    if piece.kind == "hole" and piece.cadence != "never":
        return "note" if piece.cadence in ("day", "hour") else "warning"
    if piece.kind == "unknown":
        return "dim"
    return "good" if piece.in_prefix else None


def _breakpoint(piece: Segment, ink: Ink) -> str:
    remarks = ", ".join(filter(None, (visible(piece.text), "on some paths" if piece.optional else "")))
    marker = ink("gutter", "-------- breakpoint" + (f" ({remarks})" if remarks else ""))
    return f"  {marker}  {ink('dim', visible(place(piece.site)))}" if piece.site else f"  {marker}"
