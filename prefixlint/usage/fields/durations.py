"""A record's latency, as programs and spreadsheets write it."""

import re
from math import inf
from typing import Any
from unicodedata import normalize

from prefixlint.usage.fields.counts import has_value
from prefixlint.usage.fields.layouts import ABSENT, RecordLayout
from prefixlint.usage.fields.times import AmbiguousDate, TimeReader

_WITH_UNIT = re.compile(r"(\d[\d.,]*) ?(ms|s|secs?)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_MILLISECOND = 1e-3


def read_duration(
    layout: RecordLayout, values: list[Any], times: TimeReader, decimal_comma: bool
) -> float | None:
    """A record's latency in its field's unit. 0 if it has none, and None if it cannot be read."""
    value = values[layout.wait]
    try:
        if layout.start != ABSENT:
            wait = times.read(value) - times.read(values[layout.start])
        else:
            wait = _from_text(value, layout, decimal_comma) if type(value) is str else float(value)
    except (ValueError, OverflowError, AmbiguousDate):
        return None if has_value(value) else 0.0
    return wait if 0 < wait < inf else 0.0


def _from_text(text: str, layout: RecordLayout, decimal_comma: bool) -> float:
    plain = re.sub(r"(?<=\d)[ '\u2019_](?=\d{3})", "", normalize("NFKC", text).strip().lower())
    if not (found := _WITH_UNIT.fullmatch(plain)):
        return float(plain)
    digits, unit = found.groups()
    if "." in digits and digits.rfind(",") > digits.rfind("."):
        digits = digits.replace(".", "")
    elif _GROUPED.fullmatch(digits) and ("." in digits or not decimal_comma):
        digits = digits.replace(",", "")
    number = float(digits.replace(",", "."))
    if unit is None or layout.timing is None:
        return number
    return number * (_MILLISECOND if unit == "ms" else 1) / (layout.timing.unit or _MILLISECOND)
