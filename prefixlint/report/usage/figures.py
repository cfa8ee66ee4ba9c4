"""The tables and sentences that the text and the HTML page of `usage` share. Users' text is not escaped."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from prefixlint.cost.bill import saving
from prefixlint.model.usage import Totals, UsageReport
from prefixlint.report.wording import count, usd
from prefixlint.usage.diagnoses.causes import DIFFERENCES, where

UNKNOWN = "-"
UNDATED = "undated"
UNNAMED = "(no model)"
NO_GROUP = "(none)"
# A table shows this many groups, the costliest first. JSON and CSV have them all.
SHOWN_GROUPS = 50
# A table shows this many prompts, the busiest first. JSON has them all.
SHOWN_PROMPTS = 20

Table = list[list[str]]
"""A header and its rows."""


def percent(share: float | Decimal | None) -> str:
    return UNKNOWN if share is None else f"{share:.1%}"


def money(amount: Decimal | float | None) -> str:
    """Dollars, to four places under $1, where cents would hide the difference between two days."""
    if amount is None:
        return UNKNOWN
    size = abs(float(amount))
    return "-" * (amount < 0) + (f"${size:.4f}" if 0.01 <= size < 1 else usd(size))


def wait(seconds: float | None) -> str:
    return (
        UNKNOWN if seconds is None else f"{seconds * 1000:,.0f} ms" if seconds < 10 else f"{seconds:,.1f} s"
    )


def _write_to_read(totals: Totals) -> str:
    if totals.write_to_read is None:
        return "no reads" if totals.write_tokens else UNKNOWN
    return f"{totals.write_to_read:,.2f}"


def _requests(totals: Totals) -> str:
    if totals.uncounted_rows == totals.requests:
        return UNKNOWN
    return f"{totals.requests:,}" + "+" * bool(totals.uncounted_rows)


def _cost(totals: Totals) -> str:
    return "unpriced" if totals.usd is None else money(totals.usd) + "+" * totals.usd_is_lower_bound


def totals_table(title: str, rows: Sequence[tuple[str, Totals]], report: UsageReport) -> Table:
    columns: dict[str, Callable[[Totals], str]] = {
        "requests": _requests,
        "input": lambda t: f"{t.input_tokens:,}",
        "write": lambda t: f"{t.write_tokens:,}" if t.reported_requests or t.write_tokens else UNKNOWN,
        "read": lambda t: f"{t.read_tokens:,}" if t.reported_requests else UNKNOWN,
        "output": lambda t: f"{t.output_tokens:,}",
        "hit rate": lambda t: percent(t.hit_rate),
        "write/read": _write_to_read,
        "cost": _cost,
        "/request": lambda t: money(t.usd_per_request),
    }
    if report.totals.tasks:
        columns["/task"] = lambda t: money(t.usd_per_task)
    columns["saved"] = lambda t: money(t.usd_saved)
    if report.vs:
        columns["repriced"] = lambda t: money(t.usd_vs if t.vs_requests else None)
    return [
        [title, *columns],
        *([name, *(cell(totals) for cell in columns.values())] for name, totals in rows),
    ]


def days_table(report: UsageReport) -> Table:
    return totals_table("day (UTC)", [(day or UNDATED, totals) for day, totals in report.days], report)


def models_table(report: UsageReport) -> Table:
    rows = [(name or UNNAMED, totals) for name, totals in report.models]
    return totals_table("model", [*rows, ("total", report.totals)], report)


def groups_table(report: UsageReport) -> Table:
    rows = [(name or NO_GROUP, totals) for name, totals in report.groups[:SHOWN_GROUPS]]
    return totals_table(report.group_by or "", rows, report)


def latency_table(report: UsageReport) -> Table:
    rows = [["model", "median time to", "hits", "on a hit", "misses", "on a miss"]]
    for each in report.latencies:
        figures = (f"{each.hits:,}", wait(each.hit_seconds), f"{each.misses:,}", wait(each.miss_seconds))
        rows.append([each.model or UNNAMED, each.measure, *figures])
    return rows


def tasks_table(report: UsageReport) -> Table:
    rows = ([task.id, f"{task.requests:,}", money(task.usd)] for task in report.costliest_tasks)
    return [["costliest tasks", "requests", "cost"], *rows]


def prompts_table(report: UsageReport) -> Table:
    rows = [["prompt", "model", "first seen", "requests", "hit rate", "avoidable", "first difference"]]
    for number, prompt in enumerate(report.observed.prompts[:SHOWN_PROMPTS], 1):
        if not prompt.compared:
            continue
        traffic, difference = prompt.traffic, "none"
        if prompt.differences:
            first = prompt.differences[0]
            difference = f"{DIFFERENCES[first.kind][0]}, in {first.count:,} of {prompt.compared:,}"
        figures = (f"{traffic.requests:,}", percent(traffic.hit_rate), money(traffic.avoidable_usd))
        rows.append([str(number), traffic.model or UNNAMED, str(prompt.place), *figures, difference])
    return rows


def excerpts(report: UsageReport) -> Iterator[tuple[str, str, str]]:
    """Prompt text, for `--show-text` alone: a heading, and the text before and after."""
    for number, prompt in enumerate(report.observed.prompts[:SHOWN_PROMPTS], 1):
        for difference in prompt.differences:
            heading = f"prompt {number}: {DIFFERENCES[difference.kind][0]} in {where(difference)}"
            yield heading, *difference.excerpts


def extent(report: UsageReport) -> str:
    days = [day for day, _ in report.days if day]
    when = "" if not days else f" on {days[0]}" if len(days) == 1 else f" from {days[0]} to {days[-1]}"
    tasks = f" in {count(report.totals.tasks, 'task')}" if report.totals.tasks else ""
    sums = report.totals.uncounted_rows
    counted = report.totals.requests - sums
    sizes = [count(number, noun) for number, noun in ((counted, "request"), (sums, "summed row")) if number]
    return f"{' and '.join(sizes)}{tasks}{when}"


def bill_parts(totals: Totals) -> dict[str, Decimal]:
    return {
        "input": totals.usd_input,
        "write": totals.usd_write,
        "read": totals.usd_read,
        "output": totals.usd_output,
    }


def against(reference: Decimal, amount: Decimal) -> str:
    """How an amount compares with another, as a share of the whole bill."""
    share = saving(reference, amount)
    if not share:
        return "the same" if reference == amount else f"{money(amount)} more"
    return f"{money(abs(reference - amount))} ({percent(abs(share))}) {'less' if share > 0 else 'more'}"


def vs_sentence(report: UsageReport) -> str:
    totals = report.totals
    if not totals.vs_requests:
        return f"No request has both prices, so nothing is compared with {report.vs}."
    some = (
        ""
        if totals.vs_requests == totals.requests
        else f" for the {count(totals.vs_requests, 'priced request')}"
    )
    difference = against(totals.usd_vs_base, totals.usd_vs)
    return f"Repriced at {report.vs}: {money(totals.usd_vs)}{some}, which is {difference}."


def remarks(report: UsageReport) -> list[str]:
    """The notes, with the unpriced models and what was passed over."""
    unpriced = [
        f"{name or UNNAMED} ({count(totals.unpriced_requests, 'request')})"
        for name, totals in report.models
        if totals.unpriced_requests
    ]
    passed = [
        count(number, noun, plural)
        for number, noun, plural in (
            (report.duplicates, "repeated line", ""),
            (report.lines_without_usage, "record with no usage", "records with no usage"),
            (report.observed.skipped_count, "skipped line or file", "skipped lines or files"),
        )
        if number
    ]
    lists = (("Unpriced", unpriced), ("Not counted", passed))
    hidden = len(report.groups) - SHOWN_GROUPS
    more = [f"The table leaves out the {count(hidden, 'cheapest group')}; JSON and CSV have all."] * (
        hidden > 0
    )
    return [*report.notes, *more, *(f"{title}: {', '.join(items)}." for title, items in lists if items)]
