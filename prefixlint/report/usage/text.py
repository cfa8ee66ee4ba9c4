"""`usage` for a terminal."""

from collections.abc import Container, Iterator

from prefixlint.model.usage import LogComparison, UsageReport
from prefixlint.report.columns import aligned
from prefixlint.report.escaping import log_text, visible
from prefixlint.report.terminal import Ink
from prefixlint.report.usage import comparison as compared
from prefixlint.report.usage import figures


def render(report: UsageReport, *, colour: bool = False, show_text: bool = False) -> str:
    ink = Ink(colour)
    lines = [visible(line) for line in _headline(report)]
    lines[0] = ink("bold", lines[0])
    days, models = figures.days_table(report), figures.models_table(report)
    numbers = range(1, len(days[0]))
    if any(day for day, _ in report.days):
        lines += _table(days, numbers, ink)
    lines += _table(models, numbers, ink)
    lines += _table(figures.groups_table(report), numbers, ink)
    lines += _table(figures.latency_table(report), range(2, 6), ink)
    lines += _table(figures.tasks_table(report), numbers, ink)
    lines += _table(figures.prompts_table(report), (3, 4, 5), ink)
    return log_text([*lines, *_findings(report, figures.remarks(report), ink, show_text)])


def render_comparison(comparison: LogComparison, *, colour: bool = False, show_text: bool = False) -> str:
    ink = Ink(colour)
    lines = [ink("bold", compared.headline(comparison)), *map(visible, compared.sides(comparison))]
    lines += _table(compared.changes_table(comparison), (1, 2, 3), ink)
    lines += _table(compared.groups_table(comparison)[: figures.SHOWN_GROUPS + 1], range(1, 5), ink)
    if comparison.after.diagnoses:
        lines += ["", "The log from after still shows:"]
    return log_text([*lines, *_findings(comparison.after, compared.notes(comparison), ink, show_text)])


def _findings(report: UsageReport, remarks: list[str], ink: Ink, show_text: bool) -> list[str]:
    lines = []
    for diagnosis in report.diagnoses:
        model = f"{diagnosis.model}: " if diagnosis.model else ""
        lines += [
            "",
            ink("warning", diagnosis.name) + ink("bold", visible(f": {model}{diagnosis.message}")),
            f"  {ink('gutter', '=')} evidence: {visible(diagnosis.evidence)}",
            f"  {ink('gutter', '=')} next: {visible(diagnosis.next_step)}",
        ]
    for heading, before, after in figures.excerpts(report) if show_text else ():
        lines += ["", ink("bold", heading), f"  - {visible(before)}", f"  + {visible(after)}"]
    if remarks:
        lines += ["", *(f"{ink('note', 'note')}: {visible(remark)}" for remark in remarks)]
    return lines


def _headline(report: UsageReport) -> Iterator[str]:
    totals = report.totals
    rate = "unknown" if totals.hit_rate is None else figures.percent(totals.hit_rate)
    yield f"{figures.extent(report)}: hit rate {rate}."
    if totals.usd is not None:
        parts = ", ".join(f"{kind} {figures.money(usd)}" for kind, usd in figures.bill_parts(totals).items())
        yield f"Cost: {'at least ' * totals.usd_is_lower_bound}{figures.money(totals.usd)} ({parts})."
        difference = figures.against(totals.usd_uncached, totals.usd)
        yield f"Against {figures.money(totals.usd_uncached)} with no cache: {difference}."
    if report.vs:
        yield figures.vs_sentence(report)


def _table(table: figures.Table, right: Container[int], ink: Ink) -> list[str]:
    header, *rows = aligned(table, right=right)
    return ["", ink("bold", header), *rows] if rows else []
