"""Doubts about what is chosen for a question or a user: retrieved text, recent turns, tools, a profile."""

from prefixlint.checks.doubts.case import DIRECT, NEAR, Case
from prefixlint.checks.stranding import LONG_TEXT, NEARLY_CACHED

_ONE_FUNCTION = 40
"""Lines. Hits that are sent so soon after the search were only laid out on the way."""


def _search_from_afar(case: Case) -> bool:
    """What passes through so many texts is as often looked up once, when a session starts."""
    made, sent = case.hole.made, case.behind.request.caller or case.behind.request.site
    is_close = made.path == sent.path and 0 <= sent.line - made.line <= _ONE_FUNCTION
    return case.rule == "retrieval-in-prefix" and case.steps >= NEAR and not is_close


def _search_with_one_question(case: Case) -> bool:
    """With no history, only the fixed text is at stake."""
    behind = case.behind
    if case.rule != "retrieval-in-prefix" or not case.strands_less_than(LONG_TEXT):
        return False
    if not behind.loses_history or not case.each_turn:
        return True
    # A chat adds results to a system text that is handed in, or long. A short one is for one call.
    is_short = case.opening_kind == "text" and behind.pricing.is_surely_short(behind.stable_now)
    return behind.assumes_history and is_short and not case.has_unseen_instructions


def _quoted_window(case: Case) -> bool:
    """Recent turns that are quoted in a prompt are that call's input, unless its instructions follow them."""
    return case.rule == "sliding-history" and (case.behind.stranded < NEARLY_CACHED or not case.is_plain)


def _tools_of_no_request(case: Case) -> bool:
    """Code that lists tools is as often a search among them, or a loader, as the list that is sent."""
    return case.rule in ("changing-tools", "retrieval-in-prefix") and case.in_json and case.is_weak


def _remote_condition_on_tools(case: Case) -> bool:
    """A condition that is not seen to test the question mostly decides whether there is a request at all."""
    is_condition = case.rule == "changing-tools" and case.piece.text == "a condition"
    is_remote = case.hole.made != case.piece.site or case.conditions > 1
    # Each format of the answer mostly belongs to a prompt of its own.
    return is_condition and (is_remote or case.piece.part == "schema")


def _tools_that_are_never_cached(case: Case) -> bool:
    """With no marker, a shorter list of tools is simply cheaper."""
    is_evident = case.is_plain and case.each_turn
    return case.rule == "changing-tools" and case.behind.lacks_marker and not is_evident


def _only_user(case: Case) -> bool:
    """A name that is met far from the request is as often that of a tool's only user."""
    if case.rule != "user-data-in-prefix":
        return False
    behind = case.behind
    shared = max(behind.stranded, behind.lost if behind.marks else 0)
    return shared < 2 * LONG_TEXT or case.steps > DIRECT or case.is_only_named


DOUBTS = (
    _search_from_afar,
    _search_with_one_question,
    _quoted_window,
    _tools_of_no_request,
    _remote_condition_on_tools,
    _tools_that_are_never_cached,
    _only_user,
)
