"""Doubts about times, ids and counters."""

from prefixlint.checks.doubts.case import DIRECT, NAMED_STEPS, TEMPORARY_PATH, Case
from prefixlint.checks.stranding import LONG_TEXT, TRIVIAL_LOSS

_IDS = ("random-in-prefix", "request-id-in-prefix")


def _optional_remark(case: Case) -> bool:
    """A line or two that is sent under a condition, with no prompt in sight, is mostly a notice."""
    is_alone = not any(other.kind == "unknown" for other in case.behind.before)
    is_slight = case.is_weak and is_alone and case.behind.stable_after_fix < TRIVIAL_LOSS
    is_optional = case.conditions > 0 and not case.hole.guessed and not case.is_meant_for_a_long_prompt
    return case.rule == "clock-in-prefix" and is_slight and is_optional


def _starting_time(case: Case) -> bool:
    """A time that is kept leaves the history in the cache, so only the text behind it is lost."""
    behind = case.behind
    if case.rule != "clock-in-prefix" or case.each_turn or case.is_weak:
        return False
    if behind.stable_now >= TRIVIAL_LOSS and not behind.marks:
        return case.strands_less_than(LONG_TEXT)
    is_little = behind.lost < TRIVIAL_LOSS and case.strands_less_than(TRIVIAL_LOSS)
    return is_little and not behind.loses_earlier_turns


def _time_of_a_message(case: Case) -> bool:
    """A user message ahead of the history is mostly a summary, which is stamped once and then kept."""
    is_stamp = case.rule == "clock-in-prefix" and case.piece.part == "user"
    return is_stamp and not case.is_plain and case.strands_less_than(LONG_TEXT)


def _field_of_a_record(case: Case) -> bool:
    """The id or time of a record in a list is data about that record."""
    is_stored = case.conditions > 0 or not case.each_turn
    is_stamp = case.rule in ("random-in-prefix", "clock-in-prefix")
    return case.piece.repeated and is_stamp and is_stored and case.hole.made.line != case.piece.site.line


def _stand_in(case: Case) -> bool:
    """Under a condition, a folder or an id that is drawn once replaces one that callers mostly give."""
    is_drawn_once = case.rule == "random-in-prefix" and not case.each_turn
    return (is_drawn_once or case.hole.what == TEMPORARY_PATH) and case.conditions > 0


def _counter_of_no_request(case: Case) -> bool:
    """Each of its steps is as often a run of its own, and then nothing is carried over."""
    return case.hole.what in NAMED_STEPS and case.is_weak


def _passed_through_unread_code(case: Case) -> bool:
    """A time or an id that names a file is gone from what is read from that file."""
    if case.rule not in ("clock-in-prefix", *_IDS) or not case.is_unsure:
        return False
    if case.rule == "random-in-prefix":
        return not case.is_plain
    return (case.is_weak or case.conditions > DIRECT) and case.strands_less_than(LONG_TEXT)


def _slot_that_may_not_exist(case: Case) -> bool:
    """Code offers the time to a template of its user's, which need not ask for it."""
    if case.rule != "clock-in-prefix" or not case.is_unsure or case.hole.advice:
        return False
    system = (other for other in case.behind.pieces if other.part == "system")
    return not any(other.kind == "text" and other.text.strip() for other in system)


def _closing_id(case: Case) -> bool:
    """An id near the end of the system text mostly names the session, and is kept through its turns."""
    if case.rule not in _IDS or not case.strands_less_than(LONG_TEXT):
        return False
    is_direct = case.steps <= 1 and not case.conditions and not case.is_only_named
    if case.rule == "request-id-in-prefix" and is_direct and case.each_turn:
        return False
    is_local = case.hole.made.path == case.behind.request.site.path and case.steps <= DIRECT
    return case.is_weak or not is_local


DOUBTS = (
    _optional_remark,
    _starting_time,
    _time_of_a_message,
    _field_of_a_record,
    _stand_in,
    _counter_of_no_request,
    _passed_through_unread_code,
    _slot_that_may_not_exist,
    _closing_id,
)
