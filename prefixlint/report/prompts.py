"""What `prefixlint prompts` prints: a row for each prompt, then the calls that were not understood."""

from collections.abc import Iterator

from prefixlint.model.report import Report
from prefixlint.report.columns import aligned
from prefixlint.report.escaping import log_text
from prefixlint.report.inventory import Row, rows, why_unread
from prefixlint.report.json import call_fields, document, prompt_fields, summary_fields
from prefixlint.report.pieces import abbreviated
from prefixlint.report.summary import summary
from prefixlint.report.terminal import Ink
from prefixlint.report.wording import place

_MODEL_COLUMNS = 26
_HEADINGS = ("tokens", "stable", "markers", "model", "findings", "prompt", "not seen")


def render_inventory(report: Report, *, colour: bool = False, as_json: bool = False) -> str:
    table = rows(report)
    if as_json:
        prompts = [
            prompt_fields(row.prompt)
            | {
                "findings": [finding.fingerprint for finding in row.findings],
                "usd_per_1k_requests": row.usd_per_1k_requests if row.losses else None,
            }
            for row in table
        ]
        calls = list(map(call_fields, report.unread_calls))
        return document(prompts=prompts, unread_calls=calls, summary=summary_fields(report))
    ink = Ink(colour)
    lines = [*table_lines(table, ink), *_legend(table, ink), *_calls(report, ink)]
    return log_text([*lines, *(ink("bold", line) for line in summary(report))])


def table_lines(table: list[Row], ink: Ink) -> Iterator[str]:
    if table:
        heading, *lines = aligned([_HEADINGS, *map(_cells, table)], right=(0, 1))
        yield ink("dim", heading)
        for row, line in zip(table, lines, strict=True):
            yield ink(row.findings[0].severity, line) if row.findings else line


def _legend(table: list[Row], ink: Ink) -> list[str]:
    signs = {
        "+ and values of unknown length": any("+" in row.size for row in table),
        "? not seen, or assumed": any(row.size == "?" or row.route.model_assumed for row in table),
        "a range depends on what is not seen": any("-" in row.stable for row in table),
        "(+N) other models": any(row.other_models for row in table),
    }
    used = "   ".join(sign for sign, is_used in signs.items() if is_used)
    return ["", ink("dim", used), ""] if used else [""] * bool(table)


def _cells(row: Row) -> tuple[str, ...]:
    model = abbreviated(row.route.model, _MODEL_COLUMNS) + "?" * row.route.model_assumed
    if row.other_models:
        model += f" (+{len(row.other_models)})"
    where = f"{place(row.site)} {row.symbol}".rstrip()
    return row.size, row.stable, row.markers, model, row.problems or "-", where, row.unseen or "-"


def _calls(report: Report, ink: Ink) -> Iterator[str]:
    if calls := report.unread_calls:
        yield ink("bold", "Calls that were not understood:")
        yield from aligned([("", place(call.site), call.spelling, why_unread(call)) for call in calls])
        if any(call.arguments for call in calls):
            yield ink("dim", "  `extend-rules` describes a client of your own.")
        yield ""
