"""Tracks how often a value that is derived from a clock changes.

`now()` changes with every request, `now().strftime("%H")` every hour, and `now().date()` every day. Other
volatile values keep their lifetime whatever is done to them.
"""

from __future__ import annotations

import re
from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.formats import time_names
from prefixlint.interpreter import text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Const,
    Native,
    Unknown,
    Value,
    Volatile,
    as_index,
    computed,
)
from prefixlint.model.lifetime import CADENCES, Lifetime, Period, Scope
from prefixlint.model.request import Hole
from prefixlint.model.site import Site

RULE = "clock-in-prefix"

_WHAT = {Period.DAY: "the date", Period.HOUR: "the hour"}
_STRFTIME = (
    (Period.REQUEST, re.compile(r"%[-_0^#]?[SfsTXcr+N]")),
    (Period.MINUTE, re.compile(r"%[-_0^#]?[MR]")),
    (Period.HOUR, re.compile(r"%[-_0^#]?[HIklpP]")),
    (Period.DAY, re.compile(r"%[-_0^#]?[aAbBCdDeFgGhjmuUVwWxyY]")),
)
# The patterns of arrow, pendulum and Babel.
_TOKENS = (
    (Period.REQUEST, re.compile(r"\bss?\b|SSS|LTS|^[Xx]$")),
    (Period.MINUTE, re.compile(r":mm?|LT|LLL")),
    (Period.HOUR, re.compile(r"\b(?:HH?|hh?)\b")),
    (Period.DAY, re.compile("")),
)
_ISO_FORMAT = re.compile(r"%Y-%m-%d(?:$|[ T]%H(?:$|:%M))")
_ISO_LENGTHS = ((11, Period.DAY), (14, Period.HOUR), (17, Period.MINUTE))
_SECONDS = ((86_400, Period.DAY), (3_600, Period.HOUR), (60, Period.MINUTE))
_TAKES_A_TIME = {
    "time.strftime": 1,
    "time.localtime": 0,
    "time.gmtime": 0,
    "time.ctime": 0,
    "time.asctime": 0,
}


def read(m: Machine, name: str, hole: Hole, arguments: Arguments) -> Value:
    """The result of a call that reads the clock, or of formatting the time that it is given instead."""
    is_seconds = name.startswith(("time.", "timeit.")) and name not in _TAKES_A_TIME
    clock: Value = Volatile(hole, "seconds" if is_seconds else "moment")
    position = _TAKES_A_TIME.get(name, 0 if name.endswith(("localtime", "formatdate", "http_date")) else None)
    if (given := arguments.get(position)) is not None:
        clock = m.force(given)
    if not isinstance(clock, Volatile):
        return computed(arguments.site, *arguments.values())
    if name == "time.strftime" and arguments.positional:
        return formatted(m, clock, arguments.positional[0], arguments.site)
    return clock if position is None else Volatile(clock.hole, "moment")


def by_name(m: Machine, value: Unknown, site: Site) -> Volatile | None:
    """A clock for an unknown value with a name such as `now`, so that its format decides its period."""
    found = m.world.sources.named(value.name)
    if found is None or found.rule != RULE:
        return None
    scope = Scope.CONVERSATION if value.name.startswith("self.") else Scope.SHARED
    return Volatile(
        Hole(RULE, "the time", Lifetime(Period.REQUEST, scope), site, "medium", guessed=True), "moment"
    )


def coarsened(value: Volatile, period: Period, site: Site | None = None) -> Volatile:
    """The value, changing at most once per `period`. `site` is added to the steps that it passed."""
    hole = value.hole
    if period < hole.lifetime.period:
        hole = replace(
            hole, lifetime=Lifetime(period, hole.lifetime.scope), what=_WHAT.get(period, hole.what)
        )
    return Volatile(replace(hole, via=(*hole.via, site)) if site else hole, value.form)


def without_fraction(value: Volatile) -> Volatile:
    """The value once its fraction is dropped, as by `int(time.time() / 3600)`."""
    return value if value.whole is None else coarsened(value, value.whole)


def period_of(pattern: str) -> Period:
    """How often the output of a `strftime` format changes."""
    return next(
        (period for period, found in _STRFTIME if found.search(pattern.replace("%%", ""))), Period.NEVER
    )


def formatted(m: Machine, value: Volatile, pattern: Value, site: Site) -> Value:
    """The result of formatting a time with a `strftime` or arrow-style pattern."""

    def apply(one: Value) -> Value:
        spelt = text.literal(m, one)
        if spelt is None:
            return Unknown("a time in a format that is not known", site)
        period = period_of(spelt) if "%" in spelt else next(p for p, found in _TOKENS if found.search(spelt))
        if period is Period.NEVER:
            return Unknown("the time zone", site, "setting")
        elsewhere = one.site if isinstance(one, Const) and one.site.line != site.line else None
        kept = value if "%f" in spelt else without_fraction(value)
        return Volatile(
            coarsened(kept, period, elsewhere).hole, "iso" if _ISO_FORMAT.match(spelt) else "text"
        )

    return m.each(pattern, apply)


def as_text(m: Machine, value: Volatile, spec: Value | None, site: Site) -> Value:
    if value.form != "moment":
        return value if value.form == "iso" else Volatile(value.hole, "text")
    if spec is None or "%" not in (text.literal(m, spec) or "%") or text.literal(m, spec) == "":
        return Volatile(value.hole, "iso")
    return formatted(m, value, spec, site)


def attribute(m: Machine, value: Volatile, name: str, site: Site) -> Value:
    if value.hole.rule != RULE:
        return Volatile(value.hole, "text" if name == "hex" else value.form)
    if name in time_names().zone:
        return Unknown("the time zone", site, "setting")
    if (period := time_names().period(name)) is not None:
        return Volatile(coarsened(value, period).hole, value.form if name in time_names().dates else "opaque")
    if name in ("time", "timetz", "second", "microsecond"):
        return Volatile(value.hole)
    if name in ("strftime", "format", "isoformat", "replace", "floor", "start_of", "split", "partition"):
        return Native(partial(_method, m, value, name))
    return Volatile(value.hole, "seconds") if name in ("timestamp", "total_seconds") else value


def _method(m: Machine, value: Volatile, name: str, arguments: Arguments) -> Value:
    first = arguments.get(0, "format")
    if name in ("strftime", "format"):
        is_a_time = not text.is_changing_text(value)
        return formatted(m, value, first, arguments.site) if first and is_a_time else value
    if name == "replace":
        given = {name for name, amount in arguments.keywords.items() if isinstance(m.force(amount), Const)}
        if "second" in given and "minute" in set(arguments.keywords) - given:
            return Unknown("a time that is rounded to some minutes", arguments.site)
        period = Period.REQUEST
        for unit, coarser in (("second", Period.MINUTE), ("minute", Period.HOUR), ("hour", Period.DAY)):
            if unit not in given:
                break
            period = coarser
        return coarsened(value, period) if "microsecond" in given else replace(value, whole=period)
    option = arguments.get(1, "timespec") if name == "isoformat" else first
    spelt = (text.literal(m, option) if option else None) or ""
    if name in ("split", "partition"):
        return Volatile(value.hole, "iso parts") if value.form == "iso" and spelt in ("T", " ", "") else value
    kept = without_fraction(value) if spelt == "seconds" else value
    result = coarsened(kept, time_names().period(spelt) or Period.REQUEST)
    return (
        Volatile(result.hole, "iso" if value.form == "moment" else "text") if name == "isoformat" else result
    )


def item(m: Machine, value: Volatile, key: Value) -> Value:
    known = text.constant(m, key)
    if value.form == "iso parts" and as_index(known) == 0:
        return Volatile(coarsened(value, Period.DAY).hole, "text")
    return Volatile(value.hole)


def sliced(value: Volatile, start: int | None, stop: int | None) -> Value:
    """A slice of an ISO timestamp, whose period depends on where it ends: `[:10]` is the date."""
    if value.hole.rule != RULE or value.form != "iso":
        return value
    periods = (period for length, period in _ISO_LENGTHS if stop is not None and 0 <= stop <= length)
    return Volatile(coarsened(value, next(periods, Period.REQUEST)).hole, "text" if start else "iso")


def arithmetic(symbol: str, left: Value, right: Value) -> Volatile:
    """The result of an operator on a volatile value. Dividing seconds by 60 or more coarsens them."""
    sides = (side for side in (left, right) if isinstance(side, Volatile))
    value = max(sides, key=lambda side: CADENCES.index(side.hole.lifetime.cadence))
    divisor = as_index(right)
    if value.form != "seconds" or symbol not in ("//", "/") or divisor is None:
        return value
    period = next((period for seconds, period in _SECONDS if divisor >= seconds), Period.REQUEST)
    return coarsened(value, period) if symbol == "//" else replace(value, whole=period)
