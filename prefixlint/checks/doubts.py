"""The kinds of case in which a changing value is too often harmless, or its fix pointless, for a warning.

A finding of one of these kinds is a note. docs/accuracy.md lists them.
"""

from collections.abc import Callable

from prefixlint.checks.stranding import (
    LONG_TEXT,
    SHORT_TEXT,
    TRIVIAL_LOSS,
    Stranding,
    changes_each_turn,
    is_unseen,
)
from prefixlint.model.request import JSON_PARTS, Anchor, Hole

_DIRECT, _NEAR = 2, 4
"""Steps between where a value is made and where it is sent, up to which a trail is direct, and short."""

_MANY_CONDITIONS = 12
"""Under more than this, a value is mostly on a path that no run takes."""

_ALWAYS_MEANT = ("clock-in-prefix", "retrieval-in-prefix")
"""Rules whose values are put into a prompt on purpose, and do not stray there."""

_IDS = ("random-in-prefix", "request-id-in-prefix")

_NEEDS_A_REQUEST = (
    "an object's address",
    "a temporary path",
    "the order of an MCP server's tools",
    "the user's profile",
)
"""These are so common outside prompts, and so often harmless, that a weak anchor is too little for them."""


def is_doubtful(behind: Stranding, hole: Hole) -> bool:
    return any(doubt(behind, hole) for doubt in _DOUBTS)


def _steps(behind: Stranding, hole: Hole) -> int:
    return len({*hole.via, *behind.piece.via})


def _is_weak(behind: Stranding) -> bool:
    return behind.request.anchor < Anchor.MESSAGES


def _is_listing(hole: Hole) -> bool:
    """Files are listed in order to be loaded, so their order is kept through many steps."""
    return hole.what == "the order of a directory listing"


def _strands_less_than(tokens: int, behind: Stranding) -> bool:
    return behind.stranded < tokens and behind.piece.part not in JSON_PARTS


def _long_and_conditional_trail(behind: Stranding, hole: Hole) -> bool:
    """Each step may drop the value, and each condition may never hold."""
    conditions = len(behind.piece.path)
    is_long = min(conditions, _steps(behind, hole)) > _NEAR and not _is_listing(hole)
    return conditions > _MANY_CONDITIONS or is_long


def _far_from_a_mere_name(behind: Stranding, hole: Hole) -> bool:
    """A record of a tool has many fields besides its schema, so there a step is allowed less."""
    most = 1 if behind.piece.part in JSON_PARTS else _DIRECT
    return behind.request.anchor <= Anchor.NAME and _steps(behind, hole) > most


def _set_from_afar(behind: Stranding, hole: Hole) -> bool:
    """Such a set mostly holds one call's data, or is put in order on the way."""
    is_set = hole.rule in ("unstable-order", "unsorted-dump") and not _is_listing(hole)
    conditions = len(behind.piece.path)
    if behind.request.anchor <= Anchor.NAME and hole.rule == "unstable-order":
        return conditions > _DIRECT
    return is_set and conditions > 0 and (_steps(behind, hole) > _DIRECT or conditions > _NEAR)


def _optional_remark(behind: Stranding, hole: Hole) -> bool:
    """A line or two that is sent under a condition, with no prompt in sight, is mostly a notice."""
    is_alone = not any(other.kind == "unknown" for other in behind.before)
    is_slight = _is_weak(behind) and is_alone and behind.stable_after_fix < TRIVIAL_LOSS
    return hole.rule == "clock-in-prefix" and is_slight and bool(behind.piece.path) and not hole.guessed


def _dict_of_unknown_order(behind: Stranding, hole: Hole) -> bool:
    """Such a dict's values are as likely to change as its order, so only text behind it is at stake."""
    if hole.rule != "unsorted-dump" or not hole.guessed:
        return False
    is_first_try = behind.is_too_short and behind.stranded >= SHORT_TEXT
    is_unsure = _steps(behind, hole) > _DIRECT or behind.piece.repeated
    return is_unsure or (behind.stranded < LONG_TEXT and not is_first_try)


def _field_of_a_record(behind: Stranding, hole: Hole) -> bool:
    """The id or time of a record in a list is data about that record."""
    piece = behind.piece
    is_stored = bool(piece.path) or not changes_each_turn(hole)
    is_stamp = hole.rule in ("random-in-prefix", "clock-in-prefix")
    return piece.repeated and is_stamp and is_stored and hole.made.line != piece.site.line


def _common_outside_prompts(behind: Stranding, hole: Hole) -> bool:
    return _is_weak(behind) and hole.what in _NEEDS_A_REQUEST


def _stand_in(behind: Stranding, hole: Hole) -> bool:
    """Under a condition, a folder or an id that is drawn once replaces one that callers mostly give."""
    is_drawn_once = hole.rule == "random-in-prefix" and not changes_each_turn(hole)
    return (is_drawn_once or hole.what == "a temporary path") and bool(behind.piece.path)


def _in_a_closing_message(behind: Stranding, hole: Hole) -> bool:
    """A system message of its own, just ahead of the question, is where its author moved it."""
    own = behind.piece.message
    is_apart = any(other.part == "system" and other.message != own for other in behind.before)
    return is_apart and not behind.loses_history and _strands_less_than(TRIVIAL_LOSS, behind)


def _counter_of_no_request(behind: Stranding, hole: Hole) -> bool:
    """Each of its steps is as often a run of its own, and then nothing is carried over."""
    return hole.what.endswith("step counter") and hole.guessed and _is_weak(behind)


def _order_that_may_not_arrive(behind: Stranding, hole: Hole) -> bool:
    """An order that is only inferred, or that belongs to one call's data, with little text behind it."""
    if hole.rule != "unstable-order" or behind.stranded >= TRIVIAL_LOSS:
        return False
    return hole.confidence != "high" and _is_weak(behind)


def _listing_for_one_question(behind: Stranding, hole: Hole) -> bool:
    """A folder is mostly listed in the same order as before, and here little depends on it."""
    return _is_listing(hole) and not behind.loses_history and _strands_less_than(LONG_TEXT, behind)


def _no_text_in_sight(behind: Stranding, hole: Hole) -> bool:
    """Then it is as likely a collection of prompts, or the material for one call."""
    has_text = any(other.kind == "text" for other in behind.pieces)
    strongest = {"unstable-order": Anchor.NAME, "retrieval-in-prefix": Anchor.PART}.get(hole.rule)
    return strongest is not None and behind.request.anchor <= strongest and not has_text


def _too_short_to_matter(behind: Stranding, hole: Hole) -> bool:
    if hole.what == "the step counter":
        return behind.is_too_short  # It asks for another answer to the same question.
    most = _NEAR if changes_each_turn(hole) else 1
    return behind.is_too_short and (_steps(behind, hole) > most or behind.request.anchor <= Anchor.NAME)


def _behind_a_faster_value(behind: Stranding, hole: Hole) -> bool:
    if changes_each_turn(hole) or hole.rule == "clock-in-prefix":
        return False
    is_behind = any(other.hole and changes_each_turn(other.hole) for other in behind.before)
    return is_behind and (hole.guessed or _strands_less_than(TRIVIAL_LOSS, behind))


def _trail_left_the_prompt(behind: Stranding, hole: Hole) -> bool:
    """A long or unsure trail that ends with no text behind it has usually left the prompt on the way."""
    is_unsure = hole.confidence != "high" and not hole.guessed
    if hole.rule in _ALWAYS_MEANT or not _is_weak(behind) or not _strands_less_than(SHORT_TEXT, behind):
        return False
    return is_unsure or _steps(behind, hole) > _NEAR


def _passed_through_unread_code(behind: Stranding, hole: Hole) -> bool:
    """A time or an id that names a file is gone from what is read from that file."""
    is_unsure = hole.confidence != "high" and not hole.guessed
    is_stamp = hole.rule in ("clock-in-prefix", *_IDS)
    is_remote = _is_weak(behind) or len(behind.piece.path) > _DIRECT
    return is_stamp and is_unsure and is_remote and _strands_less_than(LONG_TEXT, behind)


def _closing_id(behind: Stranding, hole: Hole) -> bool:
    """An id near the end of the system text mostly names the session, and is kept through its turns."""
    if hole.rule not in _IDS or not _strands_less_than(LONG_TEXT, behind):
        return False
    is_direct = _steps(behind, hole) <= 1 and not behind.piece.path and behind.request.anchor > Anchor.NAME
    if hole.rule == "request-id-in-prefix" and is_direct and changes_each_turn(hole):
        return False
    is_local = hole.made.path == behind.request.site.path and _steps(behind, hole) <= _DIRECT
    return _is_weak(behind) or not is_local


def _guess_in_a_short_call(behind: Stranding, hole: Hole) -> bool:
    """The slots that are not seen could make it long enough to cache, but seldom do."""
    is_short = behind.pricing.is_surely_short(behind.stable_after_fix) and not behind.is_too_short
    is_one_call = not _is_weak(behind) and not behind.loses_history
    return hole.guessed and is_one_call and is_short and _strands_less_than(LONG_TEXT, behind)


def _late_in_a_short_call(behind: Stranding, hole: Hole) -> bool:
    """The slots that are not seen stand ahead of the value, so all that it can strand is counted."""
    is_counted = not any(map(is_unseen, behind.after)) and _strands_less_than(TRIVIAL_LOSS, behind)
    return behind.is_one_short_call and not behind.is_too_short and is_counted


def _search_with_one_question(behind: Stranding, hole: Hole) -> bool:
    """With no history, only the fixed text is at stake."""
    if hole.rule != "retrieval-in-prefix" or behind.piece.part in JSON_PARTS:
        return False
    if behind.stranded >= LONG_TEXT:
        return False
    if not behind.loses_history or not changes_each_turn(hole):
        return True
    # A chat adds results to a system text that is handed in, or long. A short one is for one call.
    extends = next(other.kind for other in behind.pieces if other.kind != "fork") != "text"
    return behind.assumes_history and not extends and behind.pricing.is_surely_short(behind.stable_now)


def _quoted_window(behind: Stranding, hole: Hole) -> bool:
    """Recent turns that are quoted in a prompt are that call's input, unless its instructions follow them."""
    return hole.rule == "sliding-history" and behind.pricing.is_surely_short(behind.stranded)


def _tools_of_no_request(behind: Stranding, hole: Hole) -> bool:
    """Code that lists tools is as often a search among them, or a loader, as the list that is sent."""
    is_choice = hole.rule in ("changing-tools", "retrieval-in-prefix") and behind.piece.part in JSON_PARTS
    return is_choice and _is_weak(behind)


def _remote_condition_on_tools(behind: Stranding, hole: Hole) -> bool:
    """A condition that is not seen to test the question mostly decides whether there is a request at all."""
    is_condition = hole.rule == "changing-tools" and behind.piece.text == "a condition"
    is_remote = hole.made != behind.piece.site or len(behind.piece.path) > 1
    # Each format of the answer mostly belongs to a prompt of its own.
    return is_condition and (is_remote or behind.piece.part == "schema")


def _only_user(behind: Stranding, hole: Hole) -> bool:
    """A name that is met far from the request is as often that of a tool's only user."""
    if hole.rule != "user-data-in-prefix":
        return False
    shared = max(behind.stranded, behind.lost if behind.marks else 0)
    is_far = _steps(behind, hole) > _DIRECT or behind.request.anchor <= Anchor.NAME
    return shared < 2 * LONG_TEXT or is_far


_DOUBTS: tuple[Callable[[Stranding, Hole], bool], ...] = (
    _long_and_conditional_trail,
    _far_from_a_mere_name,
    _set_from_afar,
    _optional_remark,
    _dict_of_unknown_order,
    _field_of_a_record,
    _common_outside_prompts,
    _stand_in,
    _in_a_closing_message,
    _counter_of_no_request,
    _order_that_may_not_arrive,
    _listing_for_one_question,
    _no_text_in_sight,
    _too_short_to_matter,
    _behind_a_faster_value,
    _trail_left_the_prompt,
    _passed_through_unread_code,
    _closing_id,
    _guess_in_a_short_call,
    _late_in_a_short_call,
    _search_with_one_question,
    _quoted_window,
    _tools_of_no_request,
    _remote_condition_on_tools,
    _only_user,
)
