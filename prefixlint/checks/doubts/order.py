"""Doubts about the order of a collection or of a dict's keys."""

from prefixlint.checks.doubts.case import DIRECT, LISTING, MCP_TOOLS, NEAR, Case
from prefixlint.checks.stranding import LONG_TEXT, SHORT_TEXT, TRIVIAL_LOSS


def _order_that_mostly_holds(case: Case) -> bool:
    """On one machine a folder and a server's tools keep their order until their members change."""
    if case.hole.what not in (LISTING, MCP_TOOLS):
        return False
    if case.is_plain:
        return not case.behind.loses_history and case.strands_less_than(LONG_TEXT)
    return max(case.steps, case.conditions) > 1 or case.behind.stranded < LONG_TEXT


def _dict_of_unknown_order(case: Case) -> bool:
    """Such a dict's values are as likely to change as its order, so only text behind it is at stake."""
    if case.rule != "unsorted-dump" or not case.hole.guessed:
        return False
    is_first_try = case.behind.is_too_short and case.behind.stranded >= SHORT_TEXT
    is_little = case.behind.stranded < LONG_TEXT and not is_first_try
    return is_little or case.piece.repeated or not case.is_plain


def _set_from_afar(case: Case) -> bool:
    """Such a set mostly holds one call's data, or is put in order on the way."""
    if case.rule not in ("unstable-order", "unsorted-dump"):
        return False
    if case.is_only_named and case.rule == "unstable-order":
        return case.conditions > DIRECT or case.piece.part == "user"
    return case.conditions > 0 and (case.steps > DIRECT or case.conditions > NEAR)


def _order_that_may_not_arrive(case: Case) -> bool:
    """An order that is only inferred, or that belongs to one call's data, with little text behind it."""
    is_inferred = case.rule == "unstable-order" and case.hole.confidence != "high"
    return is_inferred and case.is_weak and case.behind.stranded < TRIVIAL_LOSS


DOUBTS = (_order_that_mostly_holds, _dict_of_unknown_order, _set_from_afar, _order_that_may_not_arrive)
