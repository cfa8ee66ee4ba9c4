"""A fall in the daily hit rate, and what it cost."""

from collections.abc import Iterator, Sequence
from datetime import date
from math import sqrt
from statistics import median

from prefixlint.model.usage import Diagnosis, Totals

# A day with fewer requests than this has no hit rate to speak of.
MIN_DAILY_REQUESTS = 3
# A day has fallen if it is this far below the week before it, and further than chance takes its few requests.
FALL = 0.2
FALL_DEVIATIONS = 3
_DAYS_BEFORE = 7


def diagnose_fall(model: str, days: Sequence[tuple[str, Totals]]) -> Iterator[Diagnosis]:
    """Report the steepest drop among the days whose hit rate is well below the week before them."""
    days = [(day, t) for day, t in days if t.hit_rate is not None and _requests(t) >= MIN_DAILY_REQUESTS]
    rates = [totals.hit_rate or 0.0 for _, totals in days]
    usual = {i: median(rates[max(i - _DAYS_BEFORE, 0) : i]) for i in range(1, len(days))}
    noise = {i: sqrt(usual[i] * (1 - usual[i]) / _requests(days[i][1])) for i in usual}
    fallen = [i for i in usual if usual[i] - rates[i] >= max(FALL, FALL_DEVIATIONS * noise[i])]
    if not fallen:
        return
    start = max(fallen, key=lambda i: rates[i - 1] - rates[i])
    (day, totals), before = days[start], usual[start]
    end = next((i for i in range(start + 1, len(days)) if before - rates[i] < FALL / 2), len(days))
    requests = "" if totals.uncounted_rows else f" over that day's {totals.reported_requests:,} requests"
    evidence = f"It was {before:.0%} in the days before, and {rates[start]:.0%}{requests or ' on that day'}."
    if end < len(days):
        evidence += f" It was back on {days[end][0]}."
    elif start + 1 < end:
        evidence += " It has not recovered."
    usd = None if totals.usd is None else sum(_excess(each, before) for _, each in days[start:end])
    if usd and usd > 0:
        length = (date.fromisoformat(days[end - 1][0]) - date.fromisoformat(day)).days + 1
        daily = f" in {length} days, {dollars(usd / length)} a day" * (length > 1)
        evidence += f" The fall cost {dollars(usd)}{daily}."
    yield Diagnosis(
        "hit-rate-fell",
        model,
        f"the hit rate fell on {day}",
        evidence,
        "See what was released that day: `prefixlint check --base REF` compares the prompts with a commit.",
        usd and round(usd, 10),
    )


def _requests(totals: Totals) -> float:
    """The requests behind a day's hit rate. A sum that does not count them is taken to hold plenty."""
    return float("inf") if totals.uncounted_rows else totals.reported_requests


def _excess(totals: Totals, usual_rate: float) -> float:
    """The dollars that a day cost beyond what it would have at the usual hit rate."""
    lost = usual_rate * totals.reported_tokens - totals.read_tokens
    paid_for = totals.reported_tokens - totals.read_tokens
    return float(totals.usd_over_reads) * lost / paid_for if paid_for else 0.0


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 1 else f"${usd:.4f}"
