"""Records that are not one plain call to a model: sums of many, replays from a gateway, and failures."""

import re
from typing import Any, Literal, NamedTuple

from prefixlint.usage.counts import NO_VALUE, read_count
from prefixlint.usage.layouts import Marks

# `200k-1M` or `> 200k`, and not `0-200k`, `≤ 200k` or a model's whole window, `200k`.
_LONG_WINDOW = re.compile(r"\s*(?:>\s*|(?=\d+k\s*[-\u2013+]))([1-9]\d{0,3})k", re.IGNORECASE)
_FAILURES = frozenset({"failure", "failed", "error", "errored"})
_FIRST_FAILING_STATUS = 400


class Nature(NamedTuple):
    sums: Literal["counted", "uncounted"] | None = None
    """For a row that sums requests: whether it says how many."""
    least_prompt: int = 0
    """The row says that each of its prompts has at least this many tokens."""
    is_batch: bool = False
    is_canned: bool = False
    """No provider answered, so its time says nothing of real traffic."""


PLAIN = Nature()
UNCOUNTED_SUM = Nature("uncounted")


def nature_of(marks: Marks, values: list[Any], kind: str | None, decimal_comma: bool) -> tuple[Nature, int]:
    """With the number of requests, which is 1 where a sum does not say."""
    stated = values[marks.requests]
    if stated is None and (kind == "result" or values[marks.run] is not None):
        stated = values[marks.turns]
    sums: Literal["counted", "uncounted"] | None = None
    requests = 1
    if has_value(stated):
        requests = read_count(stated, "the number of requests", decimal_comma=decimal_comma)
        sums = "counted" if requests else "uncounted"
        if requests == 1 and values[marks.period] is None:
            sums = None
    elif values[marks.period] is not None:
        sums = "uncounted"
    window = _LONG_WINDOW.match(values[marks.context_window] or "") if sums else None
    least = int(window[1]) * 1000 + 1 if window else 0
    return Nature(sums, least, is_true(values[marks.is_batch]), bool(values[marks.canned])), max(requests, 1)


def is_replay(marks: Marks, values: list[Any]) -> bool:
    if is_true(values[marks.gateway_hit]):
        return values[marks.gateway] is not None or str(values[marks.cost]).strip("0.") == ""
    return has_value(values[marks.replayed])


def has_failed(marks: Marks, values: list[Any]) -> bool:
    status = str(values[marks.status]).lower()
    if status in _FAILURES or (
        len(status) == 3 and status.isdecimal() and int(status) >= _FIRST_FAILING_STATUS
    ):
        return True
    return bool(error := values[marks.error]) and str(error).lower() not in ("false", *NO_VALUE)


def is_true(value: object) -> bool:
    return value is not None and str(value).strip().lower() in ("true", "t", "yes", "1")


def has_value(value: object) -> bool:
    return value is not None and str(value).strip().lower() not in NO_VALUE
