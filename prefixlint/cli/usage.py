"""`prefixlint usage`."""

import os
import sys
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prefixlint.cli import cost_values as values
from prefixlint.cli.console import emit, wants_colour, warn
from prefixlint.cli.options import PATH, config_option, date_order_option, inclusion_option
from prefixlint.config import PRICE_KEYS, find_root, load_config
from prefixlint.errors import UserError

if TYPE_CHECKING:
    from prefixlint.model.usage import LogComparison, Observed, UsageReport
    from prefixlint.usage.options import DateOrder

FORMATS = ("text", "json", "csv", "html")
# More warnings than this would push the report off the screen. JSON and the HTML page name the others.
SHOWN_SKIPPED = 20


@click.command(short_help="Hit rate, bill and diagnosis from usage logs.")
@click.argument("logs", nargs=-1, metavar="LOG...")
@click.option("--vs", metavar="LOG", help="A log from after a change: say whether it is better or worse.")
@click.option("--since", metavar="TIME", help="Read from this date or time, or from an age such as 7d.")
@click.option("--until", metavar="TIME", help="Read up to this time, or to the end of this date.")
@click.option("--group-by", metavar="FIELD", help="Add totals for each value of a field, such as team.")
@click.option("--model", metavar="NAME", help="Price every record as this model.")
@click.option("--platform", metavar="NAME", help="Where the models ran, such as bedrock or vertex.")
@click.option("--price", type=values.PRICES, help="Own prices a million tokens: input, write, read, output.")
@click.option("--vs-model", metavar="NAME", help="Price the same traffic as this model too.")
@click.option("--vs-price", type=values.PRICES, help="Price the same traffic with these prices changed too.")
@click.option("--min-hit-rate", type=values.SHARE, help="Exit 1 if the hit rate is lower, or unknown.")
@inclusion_option
@click.option("--missing-cache-is-zero", is_flag=True, help="Count a record with no cache fields as a miss.")
@date_order_option
@click.option("--show-text", is_flag=True, help="Quote the prompt text around each difference.")
@click.option(
    "--format", "format_", type=click.Choice(FORMATS), help="Default: by the ending of --output, else text."
)
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Write the report to this file.")
@config_option
def command(
    logs: tuple[str, ...],
    vs: str | None,
    since: str | None,
    until: str | None,
    group_by: str | None,
    model: str | None,
    platform: str | None,
    price: dict[str, Decimal] | None,
    vs_model: str | None,
    vs_price: dict[str, Decimal] | None,
    min_hit_rate: Decimal | None,
    input_includes_cache: bool | None,
    missing_cache_is_zero: bool,
    date_order: "DateOrder | None",
    show_text: bool,
    format_: str | None,
    output: Path | None,
    config: Path | None,
) -> None:
    """Work out the hit rate and the bill from logs of model calls, and say why the cache misses.

    A LOG is a file or folder of JSON Lines, JSON or CSV, plain or gzipped, or - for standard input.
    """
    from prefixlint.usage.fields.times import read_period
    from prefixlint.usage.formats.files import STANDARD_INPUT, find_logs
    from prefixlint.usage.options import UsageOptions
    from prefixlint.usage.summary import summarise

    if not logs and sys.stdin.isatty():
        raise UserError("name a log file or folder, or pipe a log to standard input")
    logs = logs or (STANDARD_INPUT,)
    for key in {*(price or ()), *(vs_price or ())}.difference(PRICE_KEYS):
        raise UserError(f"`{key}` is a price for `cost` only; `usage` takes {', '.join(PRICE_KEYS)}")
    output = None if output == Path("-") else output
    if output is not None:
        protect_logs([*logs, vs] if vs else logs, output)
    if vs is not None and not set(find_logs(logs)).isdisjoint(find_logs([vs])):
        raise UserError(f"--vs: {vs} is among the logs from before; give two logs that share no file")
    start, end = read_period(since, until, date_order)
    if group_by is not None and not any(map(str.isalnum, group_by)):
        raise UserError("--group-by needs the name of a field, such as team or metadata.feature")
    settings = load_config(find_root(Path.cwd()), config)
    # As in `cost`, a list with its own input price stands alone.
    prices = price if price and "input" in price else {**(settings.prices or {}), **(price or {})}
    options = UsageOptions(
        model=model,
        default_model=settings.model,
        platform=platform,
        prices=prices,
        vs_model=vs_model,
        vs_prices=vs_price,
        input_includes_cache=input_includes_cache,
        missing_cache_is_zero=missing_cache_is_zero,
        date_order=date_order,
        extend_rules=settings.extend_rules,
        since=start,
        until=end,
        group_by=group_by,
        is_compared=vs is not None,
    )
    report, comparison = summarise(logs, options), None
    warn_of_skipped_lines(report.observed)
    if vs is not None:
        from prefixlint.usage.comparison import compare

        other = summarise([vs], options)
        warn_of_skipped_lines(other.observed)
        comparison = compare((", ".join(logs), vs), report, other)
        report = comparison.after

    ending = output.suffix[1:].lower() if output else ""
    format_ = format_ or (ending if ending in FORMATS else "text")
    text = _render(report, comparison, format_, colour=output is None and wants_colour(), show_text=show_text)
    emit(text, for_console=format_ == "text", output=output)
    if format_ == "csv":
        from prefixlint.report.usage.comparison import notes
        from prefixlint.report.usage.figures import remarks

        for remark in notes(comparison) if comparison else remarks(report):
            warn(remark, level="note")
    if min_hit_rate is not None:
        _require_hit_rate(report, min_hit_rate)


def warn_of_skipped_lines(observed: "Observed") -> None:
    for each in observed.skipped[:SHOWN_SKIPPED]:
        warn(f"skipped {each.place}: {each.reason}")
    if observed.skipped_count > SHOWN_SKIPPED:
        warn(f"skipped {observed.skipped_count - SHOWN_SKIPPED:,} more; see `prefixlint usage --format json`")


def protect_logs(logs: Sequence[str], output: Path) -> None:
    """Raise `UserError` if `output` is one of the logs. An earlier report among them may be replaced."""
    from prefixlint.usage.formats.files import STANDARD_INPUT, find_logs, is_own_report

    if output.is_file() and not is_own_report(output):
        for log in find_logs(logs):
            if log != STANDARD_INPUT and os.path.samefile(log, output):
                raise UserError(f"--output would overwrite the log {log}")


def _render(
    report: "UsageReport", comparison: "LogComparison | None", format_: str, *, colour: bool, show_text: bool
) -> str:
    from prefixlint.report.usage import data, text

    if format_ == "html":
        from prefixlint.report.usage import html

        return html.render(report, show_text=show_text, comparison=comparison)
    if format_ == "csv":
        return data.comparison_csv(comparison) if comparison else data.render_csv(report)
    if format_ == "json" and comparison:
        return data.comparison_json(comparison, show_text=show_text)
    if format_ == "json":
        return data.render_json(report, show_text=show_text)
    if comparison:
        return text.render_comparison(comparison, colour=colour, show_text=show_text)
    return text.render(report, colour=colour, show_text=show_text)


def _require_hit_rate(report: "UsageReport", least: Decimal) -> None:
    """Exit with 1 if the hit rate is too low, or unknown, so that broken logging is noticed too."""
    totals = report.totals
    if totals.hit_rate is None:
        warn("no record has cache fields, so the hit rate is unknown", level="error")
    elif totals.read_tokens < least * totals.reported_tokens:
        warn(f"the hit rate is {totals.hit_rate:.2%}, below --min-hit-rate {least:.2%}", level="error")
    else:
        return
    click.get_current_context().exit(1)
