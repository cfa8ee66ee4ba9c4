"""The geometry of the daily charts. Days with no requests keep their place on the axis."""

from datetime import date, timedelta
from itertools import accumulate
from math import ceil, floor, log10
from typing import NamedTuple

from prefixlint.model.usage import Totals, UsageReport
from prefixlint.report.usage.figures import bill_parts, money, percent

WIDTH, HEIGHT = 520, 230
LEFT, RIGHT, TOP, BOTTOM = 58, WIDTH - 16, 10, HEIGHT - 26
# More dates than this would overlap, and a wider bar looks like a block.
_DATE_LABELS = 6
_WIDEST_BAR = 36
_STEPS = 4


class Column(NamedTuple):
    """One day."""

    x: float
    hit_y: float | None
    stack: list[tuple[str, float, float]]
    """Each kind of token, with the top and height of its part of the bar."""
    uncached_y: float | None
    hit_title: str
    cost_title: str


class Charts(NamedTuple):
    columns: list[Column]
    bar_width: float
    dates: list[tuple[float, str]]
    hit_ticks: list[tuple[float, str]]
    cost_ticks: list[tuple[float, str]]
    hit_path: str


def charts(report: UsageReport) -> Charts | None:
    days = {date.fromisoformat(day): totals for day, totals in report.days if day}
    if not days:
        return None
    first = min(days)
    length = (max(days) - first).days + 1
    slot = (RIGHT - LEFT) / length

    def x(offset: int) -> float:
        return round(LEFT + (offset + 0.5) * slot, 1)

    step = _round_step(max(float(max(t.usd or 0, t.usd_uncached)) for t in days.values()) / _STEPS)
    columns = [_column(day, x((day - first).days), totals, step * _STEPS) for day, totals in days.items()]
    places = max(0, -floor(log10(step)))
    ticks = [(_y(i / _STEPS), i) for i in range(_STEPS + 1)]
    form = "%b %Y" if length > 365 else "%d %b"
    return Charts(
        columns=columns,
        bar_width=round(max(min(slot * 0.72, _WIDEST_BAR), 0.5), 1),
        dates=[
            (x(offset), (first + timedelta(offset)).strftime(form).lstrip("0"))
            for offset in range(0, length, ceil(length / _DATE_LABELS))
        ],
        hit_ticks=[(y, f"{i / _STEPS:.0%}") for y, i in ticks],
        cost_ticks=[(y, f"${i * step:,.{2 if places == 1 else places}f}") for y, i in ticks],
        hit_path=" ".join(f"{column.x},{column.hit_y}" for column in columns if column.hit_y is not None),
    )


def _column(day: date, x: float, totals: Totals, top: float) -> Column:
    parts = {kind: float(usd) / top for kind, usd in bill_parts(totals).items() if usd}
    tops = accumulate(parts.values())
    return Column(
        x=x,
        hit_y=None if totals.hit_rate is None else _y(totals.hit_rate),
        stack=[
            (kind, _y(end), round(BOTTOM - _y(parts[kind]), 1)) for kind, end in zip(parts, tops, strict=True)
        ],
        uncached_y=None if totals.usd is None else _y(float(totals.usd_uncached) / top),
        hit_title=f"{day}: {percent(totals.hit_rate)} over {totals.reported_requests:,} requests",
        cost_title=f"{day}: {money(totals.usd)}, against {money(totals.usd_uncached)} with no cache",
    )


def _y(share: float) -> float:
    return round(BOTTOM - share * (BOTTOM - TOP), 1)


def _round_step(least: float) -> float:
    if not least:
        return 1
    power = 10.0 ** floor(log10(least))
    return next(step * power for step in (1, 2, 3, 4, 5, 8, 10) if step * power >= least)
