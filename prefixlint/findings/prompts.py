"""Describing a request for the report: its segments, its stable prefix, and what it loses in all."""

from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from prefixlint.checks.placement import is_input
from prefixlint.checks.verdict import Verdict
from prefixlint.cost.estimate import Pricing, tokens_in
from prefixlint.model.lifetime import CADENCES
from prefixlint.model.reading import newest_message, reading
from prefixlint.model.report import Loss, Prompt, Segment
from prefixlint.model.request import Path, Piece, Request
from prefixlint.tokens import count_tokens


def _is_stable(piece: Piece) -> bool:
    if piece.kind == "hole":
        return piece.hole is not None and not piece.hole.lifetime.ends_prefix
    return piece.kind in ("text", "fixed", "breakpoint")


def stable_prefix(request: Request) -> list[Piece]:
    """The pieces ahead of the first that is unknown or changes faster than hourly, on any path."""
    return list(takewhile(_is_stable, request.pieces))


def _path_of_worst_hole(request: Request) -> Path:
    holes = ((piece.hole, piece.path) for piece in request.pieces if piece.hole and not is_input(piece))
    worst = max(holes, key=lambda pair: CADENCES.index(pair[0].lifetime.cadence), default=None)
    return worst[1] if worst else ()


def describe(request: Request, pricing: Pricing, name: str, symbol: str, losses: tuple[Loss, ...]) -> Prompt:
    stable = {*map(id, stable_prefix(request))}
    shown = reading(request, _path_of_worst_hole(request), longest=True)
    least = [piece for piece in reading(request, longest=False) if id(piece) in stable and not piece.repeated]
    opening = shown[: newest_message(shown)] or shown
    is_seen = not any(piece.kind in ("unknown", "fixed") for piece in opening)
    return Prompt(
        name,
        request.site,
        symbol,
        pricing.rules.model,
        bool(pricing.origin),
        pricing.rules.known,
        complete=is_seen and any(piece.kind == "text" for piece in shown),
        stable_prefix_tokens=tokens_in(least),
        minimum_tokens=pricing.rules.minimum,
        segments=tuple(_segment(piece, id(piece) in stable) for piece in shown if piece.kind != "fork"),
        traffic=pricing.traffic,
        losses=losses,
        token_ratio=pricing.rules.ratio.typical,
        caller=request.caller,
    )


def _segment(piece: Piece, in_prefix: bool) -> Segment:
    is_optional = bool(piece.path) or piece.repeated
    kind = "hole" if piece.kind in ("fixed", "fork") else piece.kind
    words = piece.hole.what if piece.hole and piece.kind == "hole" else piece.text
    tokens = count_tokens(piece.text) if piece.kind == "text" else 0
    cadence = piece.hole.lifetime.cadence if piece.hole else "never"
    return Segment(kind, piece.part, words, tokens, piece.site, cadence, is_optional, in_prefix)


def disjoint_losses(verdicts: Sequence[tuple[str, Verdict]]) -> tuple[Loss, ...]:
    """Charge each lost token to one finding: the one that loses it most often, and of those the first."""
    priced = [
        (fingerprint, verdict, verdict.cost.loss) for fingerprint, verdict in verdicts if verdict.cost.loss
    ]
    priced.sort(key=lambda row: (row[1].severity == "note", -CADENCES.index(row[2].cadence), row[1].start))
    losses: list[Loss] = []
    charged: list[range] = []
    for fingerprint, verdict, loss in priced:
        spans = [range(verdict.start, verdict.start + loss.tokens)]
        for taken in charged:
            spans = [part for span in spans for part in _without(span, taken) if part]
        charged += spans
        history = loss.history and not any(earlier.history for earlier in losses)
        if history or any(spans):
            losses.append(
                replace(loss, tokens=sum(map(len, spans)), history=history, fingerprint=fingerprint)
            )
    return tuple(losses)


def _without(span: range, taken: range) -> tuple[range, range]:
    """What lies before and what lies behind. Either may be empty."""
    return range(span.start, min(span.stop, taken.start)), range(max(span.start, taken.stop), span.stop)
