"""Token counts, as programs and spreadsheets write them."""

import re
from decimal import Decimal

# No request or daily sum comes near this, so a larger number is an id or a time in the wrong column.
MAX_COUNT = 10**13

LONG_TTLS = (3_600, 43_200)
"""The TTLs, in seconds, whose cache writes a log counts apart."""

NO_VALUE = frozenset({"", "null", "none", "nan", "n/a", "#n/a", "na", "nil", "-", "\\n", "<na>"})
"""How exports spell an empty cell, in lower case."""
LONGEST_NO_VALUE = max(map(len, NO_VALUE))

_GROUPED = re.compile(r"([1-9]\d{0,2}(?:,\d\d)*([,.'\u2019_\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,]0+)?")
_PLAIN = re.compile(r"\d+(?:[.,]\d*)?(?:e[+-]?\d\d?)?", re.IGNORECASE)


class BrokenRecord(Exception):
    """Why a record is skipped. It never quotes the record, which may hold a prompt or a key."""


def read_count(value: object, name: str, *, decimal_comma: bool = False) -> int:
    number: Decimal | float
    if isinstance(value, str):
        number = _from_text(value, name, decimal_comma)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        number = value
    else:
        raise BrokenRecord(f"{name} is not a number")
    if number < 0:
        raise BrokenRecord(f"{name} is negative")
    if number > MAX_COUNT:
        raise BrokenRecord(f"{name} is too large for a token count")
    if number != int(number):
        raise BrokenRecord(f"{name} is not a whole number")
    return int(number)


def _from_text(text: str, name: str, decimal_comma: bool) -> Decimal:
    text = text.strip().removeprefix("'")
    negative = text.startswith(("-", "\u2212", "("))
    text = text.strip("+-\u2212()")
    # A count is whole, so a separator before three digits can only group thousands, unless they are zeros.
    if grouped := _GROUPED.fullmatch(text):
        if re.fullmatch(r"\d+\.000", text) and not decimal_comma:
            raise BrokenRecord(f"{name} is {text}, which may be {text[:-4]} or {text.replace('.', '')}")
        text = re.sub(r"\D", "", grouped[1])
    if not _PLAIN.fullmatch(text):
        raise BrokenRecord(f"{name} is not a number")
    number = Decimal(text.replace(",", "."))
    return -number if negative else number


def has_value(value: object) -> bool:
    return value is not None and str(value).strip().lower() not in NO_VALUE
