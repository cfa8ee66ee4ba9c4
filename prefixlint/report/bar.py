"""A prompt laid out as a bar: text to token scale, and marks for what has no known length."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.model.report import Finding, Prompt
from prefixlint.model.request import JSON_PARTS
from prefixlint.report.excerpt import ELLIPSIS
from prefixlint.report.pieces import ShownPiece, abbreviated, lifetime, merged, prefix_end, size

TITLE_COLUMNS = 100
"""Enough to recognise a piece. A page that held every prompt in full would be too big to pass around."""

Look = Literal[
    "stable",
    "stranded",
    "text",
    "shortfall",
    "culprit",
    "value",
    "unseen",
    "history",
    "breakpoint",
    "minimum",
    "end",
]


class BarPart(Struct, frozen=True):
    look: Look
    tokens: int = 0
    """Its length. Zero for a mark."""
    title: str = ""
    flag: str = ""
    """Words written beside the bar."""
    start: int = 0
    """The percentage of the bar's tokens ahead of it. A flag points to the side that has more room."""


class Bar(Struct, frozen=True):
    blocks: list[BarPart]
    pieces: list[tuple[Look, ShownPiece]]
    tokens: int
    opening: str
    """The first words of the messages, which tell apart the prompts that share a call."""


def bar(prompt: Prompt, findings: Sequence[Finding]) -> Bar:
    pieces = _looks(merged(prompt.segments), findings)
    blocks = [BarPart(look, piece.tokens, _title(piece)) for look, piece in pieces]
    culprits = [index for index, block in enumerate(blocks) if block.look == "culprit"]
    if culprits:
        culprit = pieces[culprits[0]][1]
        flag = f"break: {abbreviated(culprit.text, TITLE_COLUMNS // 3)}, {lifetime(culprit)}"
        blocks[culprits[0]] = replace(blocks[culprits[0]], flag=flag)
    else:
        blocks.insert(prefix_end([piece for _, piece in pieces]), BarPart("end", flag="stable prefix ends"))
    if prompt.minimum_tokens:
        mark = BarPart("minimum", flag=f"minimum: {prompt.minimum_tokens:,}")
        blocks = _marked_at(blocks, round(prompt.minimum_tokens / prompt.token_ratio), mark)
    texts = (piece for _, piece in pieces if piece.kind == "text" and piece.part not in JSON_PARTS)
    opening = " ".join(next((piece.text for piece in texts), "").split())
    if len(opening) > TITLE_COLUMNS:
        opening = opening[:TITLE_COLUMNS] + ELLIPSIS
    return Bar(_with_starts(blocks), pieces, sum(piece.tokens for _, piece in pieces), opening)


def _looks(pieces: Sequence[ShownPiece], findings: Sequence[Finding]) -> list[tuple[Look, ShownPiece]]:
    """Each piece with how it is drawn. A changing value is a break only if a finding points at it."""
    blamed = {
        (location.site.path, location.site.cell, location.site.line)
        for finding in findings
        for location in finding.locations
        if location.role in ("made", "placed")
    }
    looks: list[tuple[Look, ShownPiece]] = []
    broken = False
    for piece in pieces:
        look: Look
        if piece.kind == "text":
            look = "stable" if piece.in_prefix else "stranded" if broken else "text"
        elif piece.kind == "breakpoint":
            look = "breakpoint"
        elif (
            piece.cadence != "never" and (site := piece.site) and (site.path, site.cell, site.line) in blamed
        ):
            look, broken = "culprit", True
        elif piece.kind == "history":
            look = "history"
        else:
            look = "unseen" if piece.cadence == "never" else "value"
        looks.append((look, piece))
    return looks


def _title(piece: ShownPiece) -> str:
    if piece.kind == "breakpoint":
        return f"breakpoint {piece.text}".rstrip()
    extent = f"{size(piece)} tokens" if piece.kind == "text" else lifetime(piece)
    return f"{piece.part}, {extent}: {abbreviated(piece.text, TITLE_COLUMNS)}"


def _marked_at(blocks: list[BarPart], offset: int, mark: BarPart) -> list[BarPart]:
    """Put a mark after `offset` tokens, splitting a block or lengthening the bar as needed."""
    for index, block in enumerate(blocks):
        if block.tokens >= offset:
            rest = [replace(block, tokens=block.tokens - offset)] if block.tokens > offset else []
            return [*blocks[:index], replace(block, tokens=offset), mark, *rest, *blocks[index + 1 :]]
        offset -= block.tokens
    return [*blocks, BarPart("shortfall", offset, "the text seen is shorter than the minimum"), mark]


def _with_starts(blocks: list[BarPart]) -> list[BarPart]:
    *starts, length = accumulate((block.tokens for block in blocks), initial=0)
    return [
        replace(block, start=100 * start // max(length, 1))
        for block, start in zip(blocks, starts, strict=True)
    ]
