"""Times, as seconds since the epoch. One with no zone is in UTC."""

import re
from datetime import UTC, datetime, timedelta

from prefixlint.errors import UserError
from prefixlint.usage.options import DateOrder

UNDATED = 0.0

# 1973 to 2286. Each finer unit is a thousand times larger, so the size of a number gives its unit.
_EPOCH_SECONDS = (1e8, 1e10)
# Spreadsheets count days from 30 December 1899. These are the years 2000 to 2099.
_SERIAL_DAYS = (36_526, 73_051)
_SERIAL_OF_EPOCH = 25_569
_EPOCH = datetime(1970, 1, 1)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_AGE = re.compile(r"(\d{1,5}) ?([mhdw])")
_AGE_SECONDS = {"m": 60, "h": 3_600, "d": 86_400, "w": 7 * 86_400}
_CLOCK = re.compile(
    r"(?:^|,?\s+(?:at\s+)?|T)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:([+-])(\d\d?):?(\d\d)?)?(?:\s*UTC)?$",
    re.IGNORECASE,
)
_NUMERIC_DATE = re.compile(r"(\d{1,4})([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?")
_DAY_THEN_MONTH = re.compile(
    r"(?:\w+,? )??(\d\d?)(?:st|nd|rd|th|\.)?[ -]([a-z]{3})[a-z]*[.,]?[ -](\d{4}|\d\d)"
)
_MONTH_THEN_DAY = re.compile(r"(?:\w+,? )??([a-z]{3})[a-z]*\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})")


class AmbiguousDate(Exception):
    """Its argument is a date that reads both day first and month first."""


class TimeReader:
    """Reads the times of one file. Its first unambiguous date settles the order of day and month."""

    def __init__(self, order: DateOrder | None) -> None:
        self.order = order

    def read(self, value: str | float) -> float:
        """Seconds since the epoch. Raises `AmbiguousDate`, or ValueError for what is no time."""
        if not isinstance(value, str):
            return _from_number(value)
        try:
            # fromisoformat would take some runs of digits for a date and a time.
            moment = datetime.fromisoformat(value) if value[4:5] == "-" else None
        except ValueError:
            moment = None
        if moment is None:
            seconds = self._from_text(" ".join(value.split()))
        else:
            seconds = moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()
        if not 0 <= seconds < _EPOCH_SECONDS[1]:
            raise ValueError
        return seconds

    def _from_text(self, text: str) -> float:
        if re.fullmatch(r"20\d{6}(T\d{4,6}\S*)?", text):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if re.fullmatch(r"\d{1,3}([,. '])\d{3}(\1\d{3}){2,}", text):
            return _from_number(int(re.sub(r"\D", "", text)))
        if re.fullmatch(r"\d+([.,]\d+)?", text):
            return _from_number(_from_serial(float(text.replace(",", "."))))
        clock = _CLOCK.search(text)
        year, month, day = self._date(text[: clock.start()] if clock else text)
        moment = datetime(year + 2000 if year < 100 else year, month, day, tzinfo=UTC)
        return moment.timestamp() + (_time_of_day(clock).total_seconds() if clock else 0)

    def _date(self, text: str) -> tuple[int, int, int]:
        if named := _DAY_THEN_MONTH.fullmatch(text.lower()):
            return int(named[3]), _MONTHS.index(named[2]) + 1, int(named[1])
        if named := _MONTH_THEN_DAY.fullmatch(text.lower()):
            return int(named[3]), _MONTHS.index(named[1]) + 1, int(named[2])
        if not (numeric := _NUMERIC_DATE.fullmatch(text)):
            raise ValueError
        first, second, last = int(numeric[1]), int(numeric[3]), int(numeric[4])
        if len(numeric[1]) == 4:
            return first, second, last
        if self.order is None and first != second:
            # No country writes the month first with dots.
            if first <= len(_MONTHS) >= second and numeric[2] != ".":
                raise AmbiguousDate(text)
            self.order = "mdy" if second > len(_MONTHS) else "dmy"
        return (last, first, second) if self.order == "mdy" else (last, second, first)


def read_period(
    since: str | None, until: str | None, order: DateOrder | None
) -> tuple[float | None, float | None]:
    """`--since` and `--until`. A date with no time of day is included whole."""
    start, end = _option_time("--since", since, order), _option_time("--until", until, order)
    if end and until and end % _AGE_SECONDS["d"] == 0 and not re.search(r":|\dT\d|^\d{9}", until):
        end += _AGE_SECONDS["d"]
    if start and end and start >= end:
        raise UserError(f"--since {since} is not before --until {until}")
    return start, end


def _option_time(option: str, text: str | None, order: DateOrder | None) -> float | None:
    if text is None:
        return None
    if age := _AGE.fullmatch(text.strip().lower()):
        return datetime.now(UTC).timestamp() - int(age[1]) * _AGE_SECONDS[age[2]]
    try:
        return TimeReader(order).read(text.strip())
    except AmbiguousDate:
        raise UserError(
            f"{option}: {text} may have the day or the month first; write it as YYYY-MM-DD"
        ) from None
    except ValueError:
        expected = "a date such as 2026-10-01, a time such as 2026-10-01T14:30, or an age such as 7d"
        raise UserError(f"{option}: expected {expected}, got `{text}`") from None


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups()
    if int(hours) > 24 or int(minutes) > 59:
        raise ValueError
    hour = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
    zone = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    local = timedelta(hours=hour, minutes=int(minutes), seconds=float((seconds or "0").replace(",", ".")))
    return local + zone if sign == "-" else local - zone


def _from_serial(number: float) -> float:
    if _SERIAL_DAYS[0] <= number < _SERIAL_DAYS[1]:
        return round((number - _SERIAL_OF_EPOCH) * 86_400)
    return number


def _from_number(number: float) -> float:
    for unit in (1, 1e3, 1e6, 1e9):
        if _EPOCH_SECONDS[0] * unit <= number < _EPOCH_SECONDS[1] * unit:
            return number / unit
    raise ValueError
