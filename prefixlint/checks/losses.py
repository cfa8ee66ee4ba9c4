"""What a verdict on stranded text reports: its cost, the prefix to be gained, and the places to show."""

from prefixlint.checks import wording
from prefixlint.checks.stranding import Stranding, changes_each_turn, is_input
from prefixlint.checks.verdict import Mark
from prefixlint.model.report import Cost, PrefixGain
from prefixlint.model.request import Hole, Piece

_VIA_SHOWN = 8
"""Places on a value's way that are all shown. Beyond them, only the first in each further file is."""


def cost_of(behind: Stranding, least: Stranding, hole: Hole) -> Cost:
    """`least` is the same request with as little text as it can have, which is what the figure counts."""
    pricing = behind.pricing
    if behind.is_too_short:
        length = wording.tokens(pricing.own_tokens(behind.stable_after_fix))
        return pricing.free(
            f"the stable text has {length}, and {pricing.rules.model} caches from {pricing.minimum:,}"
        )
    if behind.is_partly_seen:
        lost = pricing.own_tokens(least.stable_after_fix) - behind.read_now
    else:
        lost = least.lost or behind.lost
    return pricing.cost(
        hole.lifetime.cadence,
        max(lost, 0),
        history=behind.loses_history and changes_each_turn(hole),
        is_written=not behind.lacks_marker,
        at_least=behind.is_partly_seen or least.stable_after_fix < behind.stable_after_fix,
        assumptions=_assumptions(behind, hole),
    )


def _assumptions(behind: Stranding, hole: Hole) -> list[str]:
    assumptions = []
    if behind.is_partly_seen:
        assumes_marker = behind.pricing.rules.needs_marker and not behind.marks and not behind.lacks_marker
        marked = " and to be marked for caching" if assumes_marker else ""
        assumptions.append(f"{wording.PARTLY_SEEN}{marked}")
    if behind.assumes_history:
        assumptions.append("only the start of the request is seen, and a history is assumed to follow")
    if behind.lacks_marker:
        assumptions.append("the fix saves nothing until a cache breakpoint is added too")
    holes = (other.hole for other in behind.pieces[: behind.end] if other.hole and not is_input(other))
    if any(other.made != hole.made and other.lifetime.ends_prefix for other in holes):
        assumptions.append(
            "the other changing values in this prompt are moved too; this fix alone saves less, or nothing"
        )
    return assumptions


def gain_of(least: Stranding) -> PrefixGain:
    return PrefixGain(least.stable_now, least.stable_after_fix, least.pricing.rules.minimum)


def marks_for(behind: Stranding, hole: Hole, made_label: str = "") -> tuple[Mark, ...]:
    piece = behind.piece
    via = [site for site in dict.fromkeys((*hole.via, *piece.via)) if site not in (piece.site, hole.made)]
    first_in_file = {site.path: site for site in reversed(via)}
    shown = [site for index, site in enumerate(via) if index < _VIA_SHOWN or first_in_file[site.path] is site]
    return (
        Mark("placed", piece.site, f"placed in {wording.PARTS[piece.part]} here"),
        Mark("made", hole.made, made_label or ("judged by its name" if hole.guessed else "made here")),
        *(Mark("via", site, "passes through here") for site in shown),
        *_stranded_marks(behind.after),
    )


def _stranded_marks(pieces: list[Piece]) -> list[Mark]:
    """The longest stretch of stranded text in each file, so that an edit to any of them shows the finding."""
    texts = (piece for piece in pieces if piece.kind == "text" and piece.text.strip())
    longest: dict[str, Piece] = {}
    for piece in sorted(texts, key=lambda piece: -len(piece.text)):
        longest.setdefault(piece.site.path, piece)
    return [Mark("stranded", piece.site, "this text comes behind it") for piece in longest.values()]
