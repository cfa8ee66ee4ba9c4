"""Phrases that several rules use."""

from prefixlint.model.caching import CacheRules
from prefixlint.model.lifetime import Cadence

CHANGES: dict[Cadence, str] = {
    "never": "never changes",
    "day": "changes every day",
    "hour": "changes every hour",
    "process": "differs in each process",
    "user": "differs for each user",
    "conversation": "differs in each conversation",
    "minute": "changes every minute",
    "request": "changes with every request",
}
PARTLY_SEEN = "the prompt is only partly seen, and is assumed to reach the minimum"


def tokens(count: int) -> str:
    return f"{count:,} token{'' if count == 1 else 's'}"


def fixed_text_first(rules: CacheRules) -> str:
    """The advice for a value that stands ahead of fixed text in a user message."""
    if rules.boundary == "interval":
        return "move it behind the fixed text, or put the fixed text in a system message"
    marker = ", and end that with a cache breakpoint" if rules.needs_marker else ""
    return f"put the fixed text in a system message{marker}; within one message its order gains nothing"
