"""Doubts about whether a value of any kind arrives in a request."""

from prefixlint.checks.doubts.case import DIRECT, MCP_TOOLS, NEAR, PROFILE, TEMPORARY_PATH, Case
from prefixlint.checks.stranding import SHORT_TEXT
from prefixlint.model.request import Anchor

_MANY_CONDITIONS = 12
"""Under more than this, a value is mostly on a path that no run takes."""

_ALWAYS_MEANT = ("clock-in-prefix", "retrieval-in-prefix")
"""Rules whose values are put into a prompt on purpose, and do not stray there."""


def _long_and_conditional_trail(case: Case) -> bool:
    """Each step may drop the value, and each condition may never hold."""
    return case.conditions > _MANY_CONDITIONS or min(case.conditions, case.steps) > NEAR


def _far_from_a_mere_name(case: Case) -> bool:
    """A record of a tool has many fields besides its schema, so there only the order of the list counts."""
    is_field = case.in_json and (case.rule != "unstable-order" or case.steps > 1)
    return case.is_only_named and (is_field or (case.steps > DIRECT and not case.is_announced))


def _common_outside_prompts(case: Case) -> bool:
    return case.is_weak and case.hole.what in ("an object's address", TEMPORARY_PATH, MCP_TOOLS, PROFILE)


def _no_text_in_sight(case: Case) -> bool:
    """Then it is as likely a collection of prompts, or the material for one call."""
    has_text = any(other.kind == "text" for other in case.behind.pieces)
    strongest = {"unstable-order": Anchor.NAME, "retrieval-in-prefix": Anchor.PART}.get(case.rule)
    return strongest is not None and case.anchor <= strongest and not has_text


def _trail_left_the_prompt(case: Case) -> bool:
    """A long or unsure trail that ends with no text behind it has usually left the prompt on the way."""
    is_bare = case.rule not in _ALWAYS_MEANT and case.is_weak and case.strands_less_than(SHORT_TEXT)
    return is_bare and (case.is_unsure or case.steps > NEAR)


DOUBTS = (
    _long_and_conditional_trail,
    _far_from_a_mere_name,
    _common_outside_prompts,
    _no_text_in_sight,
    _trail_left_the_prompt,
)
