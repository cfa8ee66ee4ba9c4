"""`usage` for programs and spreadsheets: JSON and CSV."""

import csv
import io
from decimal import Decimal

from msgspec.structs import asdict

from prefixlint.cost.bill import saving
from prefixlint.model.usage import Difference, LogComparison, LogLine, ObservedPrompt, Totals, UsageReport
from prefixlint.report.escaping import json_text, visible
from prefixlint.report.usage.figures import bill_parts
from prefixlint.usage.billing.samples import USD_PER_REQUEST

SCHEMA = 1

# What a spreadsheet takes for the start of a formula, with the full-width forms that some accept.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")

_Figure = int | float | Decimal | None


def _figures(totals: Totals, vs: bool) -> dict[str, _Figure]:
    priced = totals.usd is not None
    figures: dict[str, _Figure] = {
        "requests": totals.requests,
        "input_tokens": totals.input_tokens,
        "write_tokens": totals.write_tokens,
        "read_tokens": totals.read_tokens,
        "output_tokens": totals.output_tokens,
        "hit_rate": totals.hit_rate,
        "write_to_read": totals.write_to_read,
        "usd": totals.usd,
        **{f"usd_{kind}": usd if priced else None for kind, usd in bill_parts(totals).items()},
        "usd_uncached": totals.usd_uncached if priced else None,
        "usd_saved": totals.usd_saved,
        "usd_per_request": totals.usd_per_request,
        "tasks": totals.tasks,
        "usd_per_task": totals.usd_per_task,
        "requests_without_cache_fields": totals.requests_without_cache_fields,
        "unpriced_requests": totals.unpriced_requests,
        "estimated_requests": totals.estimated_requests,
        "rows_without_request_count": totals.uncounted_rows,
    }
    if vs:
        figures["usd_vs"] = totals.usd_vs if totals.vs_requests else None
    return figures


def _plain(figures: dict[str, _Figure]) -> dict[str, object]:
    return {name: float(value) if isinstance(value, Decimal) else value for name, value in figures.items()}


def render_json(report: UsageReport, *, show_text: bool = False) -> str:
    return json_text(_document(report, show_text))


def comparison_json(comparison: LogComparison, *, show_text: bool = False) -> str:
    sides = zip(("before", "after"), comparison.logs, (comparison.before, comparison.after), strict=True)
    return json_text(
        {
            "schema": SCHEMA,
            "verdict": comparison.verdict,
            "changes": {
                _key(each.name): {"before": each.before, "after": each.after, "verdict": each.outcome}
                for each in comparison.changes
            },
            "notes": comparison.notes,
            **{side: {"log": log, **_document(report, show_text)} for side, log, report in sides},
        }
    )


def comparison_csv(comparison: LogComparison) -> str:
    rows = (
        [_key(c.name), _number_cell(c.before), _number_cell(c.after), c.outcome] for c in comparison.changes
    )
    return _csv([["figure", "before", "after", "verdict"], *rows])


def _key(name: str) -> str:
    return "usd_per_request" if name == USD_PER_REQUEST else name.replace(" ", "_")


def _document(report: UsageReport, show_text: bool) -> dict[str, object]:
    totals, observed, vs = report.totals, report.observed, report.vs is not None
    document: dict[str, object] = {
        "schema": SCHEMA,
        "totals": _plain(_figures(totals, vs)),
        "days": [{"day": day, **_plain(_figures(each, vs))} for day, each in report.days],
        "models": [{"model": name or None, **_plain(_figures(each, vs))} for name, each in report.models],
        "unpriced_models": [name or None for name, each in report.models if each.unpriced_requests],
        "costliest_tasks": [asdict(task) for task in report.costliest_tasks],
        "prompts": [_prompt(number, each, show_text) for number, each in enumerate(observed.prompts, 1)],
        "diagnoses": [asdict(each) | {"model": each.model or None} for each in report.diagnoses],
        "latency": [asdict(each) | {"model": each.model or None} for each in report.latencies],
        "notes": report.notes,
        "duplicates": report.duplicates,
        "records_without_usage": report.lines_without_usage,
        "skipped": [_place(each.place) | {"reason": each.reason} for each in observed.skipped],
        "skipped_count": observed.skipped_count,
    }
    if vs:
        comparison: dict[str, _Figure] = {
            "requests": totals.vs_requests,
            "usd": totals.usd_vs if totals.vs_requests else None,
            "saving_over_first": saving(totals.usd_vs_base, totals.usd_vs),
        }
        document["vs"] = {"prices": report.vs, **_plain(comparison)}
    if report.group_by:
        document["group_by"] = report.group_by
        document["groups"] = [{"group": name, **_plain(_figures(each, vs))} for name, each in report.groups]
    return document


def _place(place: LogLine) -> dict[str, object]:
    return {"path": place.path, "line": place.line or None}


def _prompt(number: int, prompt: ObservedPrompt, show_text: bool) -> dict[str, object]:
    traffic = prompt.traffic
    return {
        "prompt": number,
        "model": traffic.model or None,
        "first_seen": _place(prompt.place),
        "requests": traffic.requests,
        "hit_rate": traffic.hit_rate,
        "avoidable_usd": traffic.avoidable_usd,
        "compared": prompt.compared,
        "differences": [_difference(each, show_text) for each in prompt.differences],
    }


def _difference(difference: Difference, show_text: bool) -> dict[str, object]:
    return {
        "kind": difference.kind,
        "part": difference.part,
        "block": difference.block + 1,
        "character": difference.offset + 1,
        "count": difference.count,
        "request": _place(difference.place),
        "previous": _place(difference.previous_place),
        **(dict(zip(("before", "after"), difference.excerpts, strict=True)) if show_text else {}),
    }


def render_csv(report: UsageReport) -> str:
    """One row for each group, or else each day and model. It has no totals, so that columns can be summed."""
    vs = report.vs is not None
    keys, rows = ["day", "model"], [([day or "", model], each) for day, model, each in report.days_by_model]
    if report.group_by:
        keys, rows = ["group"], [([name or ""], each) for name, each in report.groups]
    cells = ([*map(_text_cell, key), *map(_number_cell, _figures(each, vs).values())] for key, each in rows)
    return _csv([[*keys, *_figures(report.totals, vs)], *cells])


def _csv(rows: list[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _text_cell(text: str) -> str:
    """Text that no spreadsheet runs as a formula, even one that starts a cell at each semicolon."""
    pieces = visible(text).split(";")
    return ";".join(f"'{p}" if p.lstrip(' "').startswith(_FORMULA_STARTS) else p for p in pieces)


def _number_cell(figure: _Figure) -> str:
    return "" if figure is None else f"{Decimal(figure):.10f}".rstrip("0").rstrip(".")
