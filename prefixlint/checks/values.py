"""The rules about a value that changes, ahead of something that does not. Only their sources differ."""

from collections import Counter
from collections.abc import Iterator

from prefixlint.checks import wording
from prefixlint.checks.losses import cost_of, gain_of, marks_for
from prefixlint.checks.stranding import LONG_TEXT, Stranding, changes_each_turn, is_input
from prefixlint.checks.verdict import Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.lifetime import CADENCES
from prefixlint.model.report import Confidence, Severity
from prefixlint.model.request import JSON_PARTS, SHARED_PARTS, Anchor, Hole, Piece, Request
from prefixlint.model.site import Site

_SHORT_TEXT = 4
"""Tokens. Less than this behind a value is punctuation, or a closing tag."""

_TRIVIAL_LOSS = 128
"""Tokens. Behind a prefix that is cached already, less than one step of the cache is not worth a warning."""

_TRIES = 3
"""Paths on which one placement of one value is judged. Others nearly always repeat them."""

_NEAR = 4
"""Steps between where a value is made and where it is sent, up to which a trail is short."""

_ALWAYS_MEANT = ("clock-in-prefix", "retrieval-in-prefix")
"""Rules whose values are put into a prompt on purpose, and do not stray there."""

_NEEDS_A_REQUEST = ("an object's address", "the order of an MCP server's tools")
"""These are so common outside prompts, and so often harmless, that a weak anchor is too little for them."""

_ABOUT_SHARING = ("user-data-in-prefix",)
"""Rules whose value stays the same through a conversation, so that only text shared by all is at stake."""


def check_values(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    tries: Counter[tuple[str | Site, ...]] = Counter()
    holes = [
        (piece, piece.hole)
        for piece in request.pieces
        if piece.kind == "hole" and piece.hole and not is_input(piece)
    ]
    traced = {piece.site for piece, hole in holes if not hole.guessed}
    holes = [(piece, hole) for piece, hole in holes if not (hole.guessed and piece.site in traced)]
    # Of the uses of one value, the one that changes most often speaks for it, and of those the first.
    for piece, hole in sorted(holes, key=lambda pair: -CADENCES.index(pair[1].lifetime.cadence)):
        # However many conditions choose the tools, the fix is one.
        key = (hole.rule, hole.made, piece.site) if hole.rule != "changing-tools" else (hole.rule,)
        tries[key] += 1
        if tries[key] <= _TRIES and (verdict := _judge(request, piece, hole, pricing)):
            tries[key] = _TRIES
            yield verdict


def _judge(request: Request, piece: Piece, hole: Hole, pricing: Pricing) -> Verdict | None:
    rule = hole.rule
    if piece.part in JSON_PARTS and rule == "retrieval-in-prefix":
        rule = "changing-tools"
    if rule == "changing-tools" and piece.part not in JSON_PARTS:
        return None
    behind = Stranding(request, piece, pricing)
    if rule == "unsorted-dump" and hole.guessed and not _stands_in_text(behind):
        return None  # A provider's conversion of a whole message, and no part of a prompt.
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
        f"{hole.what} {_changes(hole)}, {_harm(behind, least, hole)}",
        marks_for(behind, hole),
        cost,
        hole.made,
        _help(piece, hole),
        gain_of(least),
        behind.read_now,
        hole.guessed and hole.rule != "unsorted-dump",
    )


def _stands_in_text(behind: Stranding) -> bool:
    place = behind.piece.part, behind.piece.message
    own = [other for other in behind.pieces if (other.part, other.message) == place]
    return any(other.kind == "text" and any(map(str.isalpha, other.text)) for other in own)


def _severity(behind: Stranding, hole: Hole) -> Severity | None:
    piece, cadence = behind.piece, hole.lifetime.cadence
    if cadence == "never" or behind.is_past_the_cache or piece.part in ("assistant", "tool"):
        return None
    is_opening = piece.part in SHARED_PARTS and not behind.is_newest and not behind.follows_history
    level = _in_opening(behind, hole) if is_opening else _in_a_later_message(behind, hole)
    if level is None or cadence in ("day", "hour") or _is_doubtful(behind, hole):
        return level and "note"
    return "error" if level == "warning" and _surely_misses(behind, hole) else level


def _is_doubtful(behind: Stranding, hole: Hole) -> bool:
    """The kinds of case in which the value is more often harmless, or its fix pointless, than not."""
    piece, is_weak = behind.piece, behind.request.anchor < Anchor.MESSAGES
    strands_little = behind.stranded < _TRIVIAL_LOSS and piece.part not in JSON_PARTS
    is_remote = len({*hole.via, *piece.via}) > _NEAR
    if hole.rule == "unsorted-dump" and hole.guessed:
        # Such a dict's values are as likely to change as its order, so only text behind it is at stake.
        is_first_try = behind.is_too_short and behind.stranded >= _SHORT_TEXT
        return is_remote or (behind.stranded < LONG_TEXT and not is_first_try)
    if (
        piece.repeated
        and hole.rule in ("random-in-prefix", "clock-in-prefix")
        and (piece.path or not changes_each_turn(hole))
        and hole.made.line != piece.site.line
    ):
        return True  # The id or time of a record in a list, which is data about that record.
    if is_weak and (hole.what in _NEEDS_A_REQUEST or (hole.what == "a random value" and strands_little)):
        return True
    if is_weak and hole.guessed and hole.what == "the user's profile":
        return True  # With no request in sight, it is as often the profile of a tool's only user.
    has_text = any(other.kind == "text" for other in behind.pieces)
    if behind.request.anchor <= Anchor.NAME and hole.rule == "unstable-order" and not has_text:
        return True  # A collection of prompts, and not a prompt.
    if behind.is_too_short:
        return is_remote or behind.request.anchor <= Anchor.NAME
    if strands_little and not changes_each_turn(hole):
        is_behind_another = any(other.hole and changes_each_turn(other.hole) for other in behind.before)
        if is_behind_another and hole.rule != "clock-in-prefix":
            return True
    # A long or unsure trail that ends with no text behind it has usually left the prompt on the way.
    is_unsure = hole.confidence != "high" and not hole.guessed and hole.rule != "retrieval-in-prefix"
    is_bare = behind.stranded < _SHORT_TEXT and piece.part not in JSON_PARTS
    return is_weak and is_bare and hole.rule not in _ALWAYS_MEANT and (is_remote or is_unsure)


def _surely_misses(behind: Stranding, hole: Hole) -> bool:
    """Whether each request is seen to miss what the one before it would have cached."""
    is_seen = behind.request.anchor >= Anchor.MESSAGES and not behind.assumes_history
    only_the_block_is_lost = behind.stranded < _SHORT_TEXT and not behind.loses_history
    rests_on_a_doubt = only_the_block_is_lost and "boundary" in behind.pricing.rules.unconfirmed
    return changes_each_turn(hole) and is_seen and not behind.is_too_short and not rests_on_a_doubt


def _in_opening(behind: Stranding, hole: Hole) -> Severity | None:
    """In the tools or the system text."""
    has_text_behind = behind.stranded >= _SHORT_TEXT or any(
        other.kind in ("fixed", "unknown") for other in behind.after
    )
    if hole.rule in _ABOUT_SHARING:
        is_block_known = behind.marks and not behind.pricing.origin
        shared = max(behind.stranded, behind.lost) if is_block_known else behind.stranded
        if shared >= LONG_TEXT:
            return "note" if behind.is_too_short else "warning"
        return "note" if has_text_behind else None
    strands_history = behind.loses_history and (changes_each_turn(hole) or behind.assumes_history)
    if behind.piece.part != "system" or strands_history:
        return "warning"
    if behind.is_too_short:
        return "warning" if has_text_behind else "note"
    if behind.lost >= _TRIVIAL_LOSS or (has_text_behind and behind.is_partly_seen):
        return "warning"
    return "note" if has_text_behind else None


def _in_a_later_message(behind: Stranding, hole: Hole) -> Severity | None:
    """The right place for what changes, unless long fixed text or a history comes behind it."""
    is_rebuilt_ahead = any(other.kind == "history" and not other.grows_here for other in behind.after)
    if is_rebuilt_ahead and not behind.follows_history and not behind.is_newest and changes_each_turn(hole):
        # A summary that stands for the start of a history is made once, under a condition, and then kept.
        return "note" if behind.piece.path and hole.rule == "random-in-prefix" else "warning"
    if behind.stranded < LONG_TEXT or behind.follows_history:
        return None
    follows_input = any(map(is_input, behind.before))
    if follows_input or (hole.rule == "retrieval-in-prefix" and behind.is_too_short):
        # Moving this value alone gains nothing, and the input is reported where moving it would.
        return None
    return "note" if behind.is_too_short and not changes_each_turn(hole) else "warning"


def _changes(hole: Hole) -> str:
    if hole.what == "the order of a directory listing":
        return "can differ between machines and after any change to the folder"
    return wording.CHANGES[hole.lifetime.cadence]


def _harm(behind: Stranding, least: Stranding, hole: Hole) -> str:
    if behind.is_too_short:
        return "in a prompt that is too short to cache yet"
    is_mostly_optional = least.stranded * 2 < behind.stranded
    count = behind.stranded if is_mostly_optional else least.stranded
    history = behind.loses_history and changes_each_turn(hole)
    if count >= _SHORT_TEXT:
        amount = f"up to {wording.tokens(count)}" if is_mostly_optional else wording.tokens(count)
        return f"ahead of {amount} {'and the history' if history else 'that could be cached'}"
    if behind.lost >= _TRIVIAL_LOSS:
        return f"in a block of {wording.tokens(behind.stable_after_fix)} that is cached only as a whole"
    return "ahead of the conversation history" if history else f"in {wording.PARTS[behind.piece.part]}"


def _help(piece: Piece, hole: Hole) -> str:
    if hole.advice and hole.lifetime.cadence != "day":
        return hole.advice
    if hole.rule == "clock-in-prefix" and hole.lifetime.cadence in ("day", "hour"):
        return "move it to the newest user message, if one rebuild of the cache in that time matters"
    if piece.part == "user" and hole.rule not in ("unstable-order", "unsorted-dump"):
        return "move it behind the fixed text, or put the fixed text in a system message"
    return ""
