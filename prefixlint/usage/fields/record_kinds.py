"""Records that are not one plain call to a model: sums of many, replays from a gateway, and failures."""

import re
from typing import Any, Literal, NamedTuple

from prefixlint.usage.fields.counts import NO_VALUE, has_value, read_count
from prefixlint.usage.fields.layouts import KindFields

# `200k-1M` or `> 200k`, and not `0-200k`, `≤ 200k` or a model's whole window, `200k`.
_LONG_WINDOW = re.compile(r"\s*(?:>\s*|(?=\d+k\s*[-\u2013+]))([1-9]\d{0,3})k", re.IGNORECASE)
_FAILURES = frozenset({"failure", "failed", "error", "errored"})
_FIRST_FAILING_STATUS = 400


class RecordKind(NamedTuple):
    sums: Literal["counted", "uncounted"] | None = None
    """For a row that sums requests: whether it says how many."""
    least_prompt: int = 0
    """The row says that each of its prompts has at least this many tokens."""
    is_batch: bool = False
    is_canned: bool = False
    """No provider answered, so its time says nothing of real traffic."""


PLAIN = RecordKind()
UNCOUNTED_SUM = RecordKind("uncounted")


def stated_kind(
    fields: KindFields, values: list[Any], event: str | None, decimal_comma: bool
) -> tuple[RecordKind, int]:
    """The kind that a record's own fields give it, and its requests: 1 where a sum does not say."""
    stated = values[fields.requests]
    if stated is None and (event == "result" or values[fields.run] is not None):
        stated = values[fields.turns]
    sums: Literal["counted", "uncounted"] | None = None
    requests = 1
    if has_value(stated):
        requests = read_count(stated, "the number of requests", decimal_comma=decimal_comma)
        sums = "counted" if requests else "uncounted"
        if requests == 1 and values[fields.period] is None:
            sums = None
    elif values[fields.period] is not None:
        sums = "uncounted"
    window = _LONG_WINDOW.match(values[fields.context_window] or "") if sums else None
    least = int(window[1]) * 1000 + 1 if window else 0
    return RecordKind(sums, least, is_true(values[fields.is_batch]), bool(values[fields.canned])), max(
        requests, 1
    )


def is_replay(fields: KindFields, values: list[Any]) -> bool:
    """Whether a gateway answered from its own cache, so that no model was called."""
    if is_true(values[fields.gateway_hit]):
        return values[fields.gateway] is not None or str(values[fields.cost]).strip("0.") == ""
    return has_value(values[fields.replayed])


def has_failed(fields: KindFields, values: list[Any]) -> bool:
    status = str(values[fields.status]).lower()
    if status in _FAILURES or (
        len(status) == 3 and status.isdecimal() and int(status) >= _FIRST_FAILING_STATUS
    ):
        return True
    return bool(error := values[fields.error]) and str(error).lower() not in ("false", *NO_VALUE)


def is_true(value: object) -> bool:
    return value is not None and str(value).strip().lower() in ("true", "t", "yes", "1")
