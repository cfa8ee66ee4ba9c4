"""The rules about a value that changes, ahead of something that does not. They differ only in their sources."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.stranding import INPUT_RULE, SHARED_PARTS, Stranding, is_input
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.lifetime import CADENCES
from prefixlint.model.report import Confidence, Cost, PrefixGain, Severity
from prefixlint.model.request import Anchor, Hole, Piece, Request
from prefixlint.model.site import Site

LONG_TEXT = 256
"""Tokens. Less than this behind a value in a user message is a closing remark, not instructions."""

SHORT_TEXT = 4
"""Tokens. Less than this behind a value is punctuation, or a closing tag."""

_TRIVIAL_LOSS = 128
"""Tokens. Behind a prefix that is cached already, less than one step of the cache is not worth a warning."""

_TRIES = 3
"""Paths on which one placement of one value is judged. Others nearly always repeat them."""

_INPUTS = 16
"""Inputs of one prompt that are looked at."""

_VIA_SHOWN = 8
_ABOUT_SHARING = ("user-data-in-prefix",)
"""Rules whose value stays the same through a conversation, so that only text shared by all is at stake."""


def check_values(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    tries: Counter[tuple[str, Site, Site]] = Counter()
    holes = [
        (piece, piece.hole)
        for piece in request.pieces
        if piece.kind == "hole" and piece.hole and not is_input(piece)
    ]
    # Of the uses of one value, the one that changes most often speaks for it, and of those the first.
    for piece, hole in sorted(holes, key=lambda pair: -CADENCES.index(pair[1].lifetime.cadence)):
        key = (hole.rule, hole.made, piece.site)
        tries[key] += 1
        if tries[key] <= _TRIES and (verdict := _judge(request, piece, hole, pricing)):
            tries[key] = _TRIES
            yield verdict


def _judge(request: Request, piece: Piece, hole: Hole, pricing: Pricing) -> Verdict | None:
    rule = hole.rule
    if piece.part in ("tools", "schema") and rule == "retrieval-in-prefix":
        rule = "changing-tools"
    if rule == "changing-tools" and piece.part not in ("tools", "schema"):
        return None
    behind = Stranding(request, piece, pricing)
    severity = _severity(behind, hole)
    if severity is None:
        return None
    confidence: Confidence = "medium" if request.anchor <= Anchor.NAME else hole.confidence
    if severity == "error" and confidence != "high":
        severity = "warning"
    least = Stranding(request, piece, pricing, longest=False)
    cost = cost_of(behind, least, hole)
    return Verdict(
        rule,
        severity,
        confidence,
        f"{hole.what} {wording.CHANGES[hole.lifetime.cadence]}, {_harm(behind, least, hole)}",
        marks_for(behind, hole),
        cost,
        hole.made,
        _help(piece, hole),
        PrefixGain(least.stable_now, least.stable_after_fix, pricing.rules.minimum),
        behind.read_now,
        hole.guessed,
    )


def _changes_each_turn(hole: Hole) -> bool:
    return hole.lifetime.cadence in ("request", "minute")


def _severity(behind: Stranding, hole: Hole) -> Severity | None:
    piece, cadence = behind.piece, hole.lifetime.cadence
    if cadence == "never" or behind.is_past_the_cache or piece.part in ("assistant", "tool"):
        return None
    is_opening = piece.part in SHARED_PARTS and not behind.is_newest and not behind.follows_history
    level = _in_opening(behind, hole) if is_opening else _in_a_later_message(behind, hole)
    if level is None or cadence in ("day", "hour"):
        return level and "note"
    is_certain = behind.request.anchor >= Anchor.MESSAGES and not behind.assumes_history
    rests_on_a_doubt = (
        "boundary" in behind.pricing.rules.unconfirmed
        and behind.stranded < SHORT_TEXT
        and not behind.loses_history
    )
    if (
        level == "warning"
        and _changes_each_turn(hole)
        and is_certain
        and not behind.is_too_short
        and not rests_on_a_doubt
    ):
        return "error"
    return level


def _in_opening(behind: Stranding, hole: Hole) -> Severity | None:
    """In the tools or the system text."""
    has_text_behind = behind.stranded >= SHORT_TEXT or any(
        other.kind in ("fixed", "unknown") for other in behind.after
    )
    if hole.rule == "unsorted-dump" and hole.guessed and behind.stranded < _TRIVIAL_LOSS:
        # Such a dict's values are as likely to change as its order, so only text behind it is at stake.
        return "warning" if behind.is_too_short and behind.stranded >= SHORT_TEXT else "note"
    if hole.what == "an object's address" and behind.request.anchor < Anchor.MESSAGES:
        return "note"
    if hole.rule in _ABOUT_SHARING:
        shared = (
            behind.stranded
            if behind.pricing.origin or not behind.marks
            else max(behind.stranded, behind.lost)
        )
        return (
            ("note" if behind.is_too_short else "warning")
            if shared >= LONG_TEXT
            else "note"
            if has_text_behind
            else None
        )
    if behind.piece.part != "system" or (
        behind.loses_history and (_changes_each_turn(hole) or behind.assumes_history)
    ):
        return "warning"
    if behind.is_too_short:
        return "warning" if has_text_behind else "note"
    if behind.lost >= _TRIVIAL_LOSS or (has_text_behind and behind.is_partly_seen):
        return "warning"
    return "note" if has_text_behind else None


def _in_a_later_message(behind: Stranding, hole: Hole) -> Severity | None:
    """The right place for what changes, unless long fixed text or a history comes behind it."""
    is_rebuilt_ahead = any(other.kind == "history" and not other.grows_here for other in behind.after)
    if is_rebuilt_ahead and not behind.follows_history and not behind.is_newest and _changes_each_turn(hole):
        return "warning"
    if behind.stranded < LONG_TEXT or behind.follows_history:
        return None
    if (
        any(is_input(other) for other in behind.before)
        or hole.rule == "retrieval-in-prefix"
        and behind.is_too_short
    ):
        # Moving this value alone gains nothing, and the input is reported where moving it would.
        return None
    return "note" if behind.is_too_short and not _changes_each_turn(hole) else "warning"


def _harm(behind: Stranding, least: Stranding, hole: Hole) -> str:
    if behind.is_too_short:
        return "in a prompt that is too short to cache yet"
    is_mostly_optional = least.stranded * 2 < behind.stranded
    count = behind.stranded if is_mostly_optional else least.stranded
    history = behind.loses_history and _changes_each_turn(hole)
    if count >= SHORT_TEXT:
        return f"ahead of {'up to ' * is_mostly_optional}{wording.tokens(count)} {'and the history' if history else 'that could be cached'}"
    if behind.lost >= _TRIVIAL_LOSS:
        return f"in a block of {wording.tokens(behind.stable_after_fix)} that is cached only as a whole"
    return "ahead of the conversation history" if history else f"in {wording.PARTS[behind.piece.part]}"


def cost_of(behind: Stranding, least: Stranding, hole: Hole) -> Cost:
    """`least` is the same request with as little text as it can have, which is what the figure counts."""
    pricing = behind.pricing
    if behind.is_too_short:
        length = wording.tokens(pricing.own_tokens(behind.stable_after_fix))
        return pricing.free(
            f"the stable text has {length}, and {pricing.rules.model} caches from {pricing.minimum:,}"
        )
    assumptions = []
    if behind.is_partly_seen:
        marked = (
            " and to be marked for caching"
            if pricing.rules.needs_marker and not behind.marks and not behind.lacks_marker
            else ""
        )
        assumptions.append(f"the prompt is only partly seen, and is assumed to reach the minimum{marked}")
    if behind.assumes_history:
        assumptions.append("only the start of the request is seen, and a history is assumed to follow")
    if behind.lacks_marker:
        assumptions.append("the fix saves nothing until a cache breakpoint is added too")
    others = [other for other in behind.pieces[: behind.end] if other.hole and other.hole.made != hole.made]
    if any(other.hole and other.hole.lifetime.ends_prefix and not is_input(other) for other in others):
        assumptions.append(
            "the other changing values in this prompt are moved too; this fix alone saves less, or nothing"
        )
    lost = (
        pricing.own_tokens(least.stable_after_fix) - behind.read_now
        if behind.is_partly_seen
        else least.lost or behind.lost
    )
    return pricing.cost(
        hole.lifetime.cadence,
        max(lost, 0),
        history=behind.loses_history and _changes_each_turn(hole),
        is_written=not behind.lacks_marker,
        at_least=behind.is_partly_seen or least.stable_after_fix < behind.stable_after_fix,
        assumptions=assumptions,
    )


def marks_for(behind: Stranding, hole: Hole) -> tuple[Mark, ...]:
    piece = behind.piece
    marks = [Mark("placed", piece.site, f"placed in {wording.PARTS[piece.part]} here")]
    marks.append(Mark("made", hole.made, "judged by its name" if hole.guessed else "made here"))
    via = [site for site in dict.fromkeys((*hole.via, *piece.via)) if site not in (piece.site, hole.made)]
    files = {site.path: site for site in reversed(via)}
    shown = [site for index, site in enumerate(via) if index < _VIA_SHOWN or files[site.path] is site]
    marks += [Mark("via", site, "passes through here") for site in shown]
    return (*marks, *stranded_marks(behind.after))


def stranded_marks(pieces: list[Piece]) -> list[Mark]:
    """The longest stretch of stranded text in each file, so that an edit to any of them shows the finding."""
    longest: dict[str, Piece] = {}
    for piece in sorted(
        (piece for piece in pieces if piece.kind == "text"), key=lambda piece: -len(piece.text)
    ):
        if piece.text.strip():
            longest.setdefault(piece.site.path, piece)
    return [Mark("stranded", piece.site, "this text comes behind it") for piece in longest.values()]


def _help(piece: Piece, hole: Hole) -> str:
    if hole.advice and hole.lifetime.cadence != "day":
        return hole.advice
    if hole.rule == "clock-in-prefix" and hole.lifetime.cadence in ("day", "hour"):
        return "move it to the newest user message, if one rebuild of the cache in that time matters"
    if piece.part == "user" and hole.rule not in ("unstable-order", "unsorted-dump"):
        return "move it behind the fixed text, or put the fixed text in a system message"
    return ""


def check_input(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    """One verdict for all the inputs of a prompt, since moving the instructions ahead mends them all."""
    found: list[tuple[Stranding, Hole]] = []
    inputs = {piece.site: piece for piece in request.pieces if is_input(piece)}
    is_long = sum(len(piece.text) for piece in request.pieces if piece.kind == "text") >= LONG_TEXT
    for piece in list(inputs.values())[:_INPUTS] if is_long else ():
        if piece.hole:
            behind = Stranding(request, piece, pricing)
            if behind.stranded >= LONG_TEXT and not behind.follows_history and not behind.is_past_the_cache:
                found.append((behind, piece.hole))
    if not found:
        return
    behind, hole = found[0]
    least = Stranding(request, behind.piece, pricing, longest=False)
    is_seen_to_reach = not pricing.is_surely_short(behind.stable_after_fix)
    is_worthwhile = is_seen_to_reach or (
        behind.is_partly_seen and behind.stable_after_fix * 2 >= pricing.minimum
    )
    is_evident = any(one.confidence != "low" for _, one in found) or (
        is_seen_to_reach and request.anchor >= Anchor.PART
    )
    others = (Mark("placed", other.piece.site, "and this input too") for other, _ in found[1:])
    marks = marks_for(behind, hole)
    yield Verdict(
        INPUT_RULE,
        "warning" if is_worthwhile and is_evident else "note",
        "medium",
        f"the input of each call comes ahead of {wording.tokens(least.stranded or behind.stranded)} of fixed instructions",
        (
            marks[0],
            *others,
            *(
                replace(mark, label="differs in each call") if mark.role == "made" else mark
                for mark in marks[1:]
            ),
        ),
        cost_of(behind, least, hole),
        hole.made,
        prefix=PrefixGain(least.stable_now, least.stable_after_fix, pricing.rules.minimum),
        start=behind.read_now,
        is_guess=True,
    )
