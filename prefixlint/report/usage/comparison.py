"""The sentences and tables of `usage --vs`, for every format. Users' text is not escaped."""

from prefixlint.model.usage import Change, LogComparison, Totals
from prefixlint.report.usage.figures import NO_GROUP, UNKNOWN, Table, extent, money, percent, remarks, wait
from prefixlint.usage.billing.samples import HIT_RATE, USD_PER_REQUEST

_OUTCOMES = {"unclear": "unclear: it may be chance", "unknown": "unknown: not in both logs"}


def headline(comparison: LogComparison) -> str:
    return f"Verdict: {'no change' if comparison.verdict == 'same' else comparison.verdict}."


def sides(comparison: LogComparison) -> list[str]:
    named = zip(("Before", "After"), comparison.logs, (comparison.before, comparison.after), strict=True)
    return [f"{side}: {log}, {extent(report)}." for side, log, report in named]


def changes_table(comparison: LogComparison) -> Table:
    rows = [["figure", "before", "after", "change", "verdict"]]
    for change in comparison.changes:
        show = percent if change.name == HIT_RATE else money if change.name == USD_PER_REQUEST else wait
        outcome = _OUTCOMES.get(change.outcome, change.outcome)
        rows.append([change.name, show(change.before), show(change.after), _size(change), outcome])
    return rows


def _size(change: Change) -> str:
    if change.before is None or change.after is None:
        return UNKNOWN
    if change.name == HIT_RATE:
        return f"{(change.after - change.before) * 100:+.1f} points"
    return f"{change.after / change.before - 1:+.1%}" if change.before else UNKNOWN


def groups_table(comparison: LogComparison) -> Table:
    before, after = dict(comparison.before.groups), dict(comparison.after.groups)
    rows = [[comparison.after.group_by or "", "hit rate before", "after", "/request before", "after"]]
    for name in {**after, **before}:
        pair = before.get(name, Totals()), after.get(name, Totals())
        rates, costs = (
            (percent(each.hit_rate) for each in pair),
            (money(each.usd_per_request) for each in pair),
        )
        rows.append([name or NO_GROUP, *rates, *costs])
    return rows


def notes(comparison: LogComparison) -> list[str]:
    before, after = remarks(comparison.before), remarks(comparison.after)
    return [
        *comparison.notes,
        *(f"Before: {remark}" for remark in before if remark not in after),
        *(f"{'Both' if remark in before else 'After'}: {remark}" for remark in after),
    ]
