"""The numbers, durations and price lists that `cost` takes, read exactly."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import click

from prefixlint.config import MAX_FIGURE, PRICE_KEYS, unknown_name

# The bill is worked out turn by turn. No context window holds a conversation this long.
MAX_TURNS = 10_000
# Finer than any price list, and coarse enough that products stay exact.
MAX_PLACES = 20

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,_]\d{3})+", re.ASCII)
_GROUPED_BY_POINTS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+", re.ASCII)
_SECONDS = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_WRITE_FOR_TTL = re.compile(r"write-[1-9][0-9]{0,8}[smh]")


class Value(click.ParamType[Any]):
    """An option read by a function that raises ValueError with what it expected."""

    def __init__(self, name: str, read: Callable[[str], object]) -> None:
        self.name = name
        self._read = read

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._read(str(value).strip().lower())
        except ValueError as error:
            self.fail(str(error), param, ctx)


def _scaled(text: str, units: dict[str, Any], expected: str, fits: Callable[[Decimal], bool]) -> Decimal:
    """A number that is zero or more, times the unit that follows it."""
    plain = re.sub("[,_]", "", text) if _GROUPED.fullmatch(text) else text
    found = _NUMBER.match(plain)
    if found and (unit := units.get(plain[found.end() :].strip())):
        number = Decimal(found[0]) * Decimal(unit)
        if number > MAX_FIGURE or -int(number.normalize().as_tuple().exponent) > MAX_PLACES:
            raise ValueError(f"`{text}` is too large or has too many decimal places")
        if fits(number):
            return number
    raise ValueError(f"expected {expected}, got `{text}`")


def _whole(least: int, most: int = MAX_FIGURE) -> Value:
    expected = f"a whole number from {least}" + (f" to {most:,}" if most < MAX_FIGURE else " up")
    units = {"": 1, "k": 1000, "m": 1_000_000}

    def read(text: str) -> int:
        if _GROUPED_BY_POINTS.fullmatch(text):
            raise ValueError(
                f"`{text}` is ambiguous; write {text.replace('.', '')} if the point marks thousands"
            )
        return int(_scaled(text, units, expected, lambda n: least <= n <= most and not n % 1))

    return Value("N", read)


def _price_list(text: str) -> dict[str, Decimal]:
    prices: dict[str, Decimal] = {}
    for item in re.split(r"[,;]", text.rstrip(",;")):
        key, equals, amount = (part.strip() for part in item.partition("="))
        if not equals:
            raise ValueError(f"expected prices such as input=1,read=0.1 with decimal points, got `{text}`")
        if key not in (*PRICE_KEYS, "storage") and not _WRITE_FOR_TTL.fullmatch(key):
            raise ValueError(unknown_name("price", key, (*PRICE_KEYS, "storage", "write-1h")))
        if key in prices:
            raise ValueError(f"`{key}` is given twice")
        prices[key] = _scaled(amount, {"": 1}, f"zero or more for `{key}`", lambda _: True)
    return prices


def _currency(text: str) -> str:
    if not text or not text.isprintable():
        raise ValueError("expected a name such as EUR")
    return "USD" if text == "$" else text.upper()


def _ttl(text: str) -> int:
    units = {unit: seconds for unit, seconds in _SECONDS.items() if unit}
    return int(_scaled(text, units, "a time such as 5m or 1h", lambda n: n > 0 and not n % 1))


TOKENS = _whole(0)
REQUESTS = _whole(1)
TURNS = _whole(1, MAX_TURNS)
SHARE = Value(
    "R",
    lambda text: _scaled(text, {"": 1, "%": "0.01"}, "a share from 0 to 1, or such as 90%", lambda n: n <= 1),
)
RATE = Value("N", lambda text: _scaled(text, {"": 1, "k": 1000}, "a number above 0", lambda n: n > 0))
HOURS = Value("H", lambda text: _scaled(text, {"": 1, "h": 1}, "a number of hours", lambda _: True))
GAP = Value("TIME", lambda text: _scaled(text, _SECONDS, "a time such as 90s, 7m or 2h", lambda _: True))
TTL = Value("TIME", _ttl)
PRICES = Value("KEY=N,...", _price_list)
CURRENCY = Value("NAME", _currency)
