"""Doubts about whether moving a value of any kind would free enough to be cached."""

from prefixlint.checks.doubts.case import Case
from prefixlint.checks.stranding import LONG_TEXT, NEARLY_CACHED, TRIVIAL_LOSS, changes_each_turn, is_unseen
from prefixlint.cost.estimate import tokens_in

_SECTION = 64
"""Tokens. A system text with fewer, whose call is out of sight, is a section of a longer one."""


def _too_short_to_matter(case: Case) -> bool:
    if case.hole.what == "the step counter":
        return case.behind.is_too_short  # It asks for another answer to the same question.
    return case.behind.is_too_short and not (case.is_plain and (case.each_turn or case.steps <= 1))


def _short_and_with_no_history(case: Case) -> bool:
    """The slots that are not seen could make it long enough to cache, but seldom do."""
    behind = case.behind
    extends_a_given_prompt = case.opening_kind == "unknown" and case.each_turn
    if case.in_json or extends_a_given_prompt or behind.is_too_short:
        return False
    # Text that is repeated for each member of a list counts once.
    known = tokens_in(behind.pieces[: behind.end])
    if known >= NEARLY_CACHED:
        return False
    if case.is_weak:
        return known >= _SECTION and case.rule != "unstable-order" and not case.is_meant_for_a_long_prompt
    if behind.loses_earlier_turns or (case.each_turn and behind.loses_history):
        return False
    loads_files = any(other.kind == "fixed" for other in behind.after)
    opens_it = case.is_plain and behind.stable_now < _SECTION and any(map(is_unseen, behind.after))
    return case.hole.guessed or not (case.each_turn and (loads_files or opens_it))


def _in_a_closing_message(case: Case) -> bool:
    """A system message of its own, just ahead of the question, is where its author moved it."""
    own = case.piece.message
    is_apart = any(other.part == "system" and other.message != own for other in case.behind.before)
    return is_apart and not case.behind.loses_history and case.strands_less_than(TRIVIAL_LOSS)


def _behind_a_faster_value(case: Case) -> bool:
    if case.each_turn or case.rule == "clock-in-prefix":
        return False
    is_behind = any(other.hole and changes_each_turn(other.hole) for other in case.behind.before)
    return is_behind and (case.hole.guessed or case.strands_less_than(TRIVIAL_LOSS))


def _among_other_changes(case: Case) -> bool:
    """Behind another kind of value that changes on each turn, moving this one alone frees nothing."""
    others = (other.hole for other in case.behind.before if other.hole and other.hole.rule != case.rule)
    is_behind = any(map(changes_each_turn, others))
    return is_behind and not case.behind.loses_earlier_turns and case.strands_less_than(2 * LONG_TEXT)


DOUBTS = (
    _too_short_to_matter,
    _short_and_with_no_history,
    _in_a_closing_message,
    _behind_a_faster_value,
    _among_other_changes,
)
