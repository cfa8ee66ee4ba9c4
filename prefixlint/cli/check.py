"""`prefixlint check`."""

import os
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from prefixlint.cli.console import emit, progress_meter, wants_colour, warn, warn_of_omissions
from prefixlint.cli.fixes import emit_diff, name_fixed_files, refuse_fix_conflicts
from prefixlint.cli.logs import with_logs
from prefixlint.cli.options import (
    PATH,
    config_option,
    date_order_option,
    inclusion_option,
    jobs_option,
    model_option,
    no_cache_option,
)
from prefixlint.config import MAX_FIGURE
from prefixlint.errors import UserError
from prefixlint.model.report import SEVERITIES, Report
from prefixlint.report import FOR_TERMINALS, FORMATS, render
from prefixlint.runner.pipeline import Options, lint
from prefixlint.runner.selection import find_selections

EXIT_FINDINGS = 1
_WITH_REMEDIES = ("text", "json", "sarif")


def _rule_names(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(name for value in values for name in value.replace(",", " ").split())
    if values and not names:
        raise click.BadParameter("expected rule names, separated by commas")
    return names


def _rate(_: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value <= MAX_FIGURE:
        raise click.BadParameter("expected a number above 0")
    return value


@click.command(short_help="Find, explain and price cache breaks.")
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--format", "format_", type=click.Choice(FORMATS), default="text", help="Default: text.")
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write the report to a file.")
@click.option("--select", multiple=True, callback=_rule_names, metavar="RULES", help="Run only these rules.")
@click.option("--ignore", multiple=True, callback=_rule_names, metavar="RULES", help="Leave these rules out.")
@click.option("--notes", is_flag=True, help="Show notes too.")
@click.option(
    "--fail-on",
    type=click.Choice([*SEVERITIES, "never"]),
    help="The lowest severity that gives exit status 1. Default: `fail-on` in the config, or warning.",
)
@model_option
@click.option("--requests-per-day", type=float, callback=_rate, metavar="N", help="Gives monthly costs.")
@config_option
@click.option("--force-exclude", is_flag=True, help="Leave out excluded files even when they are named.")
@click.option("--strict", is_flag=True, help="Exit with status 2 if any file is skipped.")
@click.option("--base", metavar="REF", help="Report only what is new since the merge base with REF.")
@click.option("--baseline", type=PATH, metavar="FILE", help="Report only what is not accepted in FILE.")
@click.option("--no-baseline", is_flag=True, help="Report what the configured baseline accepts too.")
@click.option("--write-baseline", type=PATH, metavar="FILE", help="Accept today's findings in FILE.")
@click.option(
    "--prune-baseline", is_flag=True, help="Remove stale entries from the baseline; accept nothing."
)
@click.option(
    "--usage",
    multiple=True,
    metavar="LOG",
    help="Take the traffic from this log, and find what differs in it.",
)
@inclusion_option
@date_order_option
@click.option("--fix", is_flag=True, help="Make the edits that cannot change meaning.")
@click.option("--unsafe-fixes", is_flag=True, help="Also try the edits that change what the model reads.")
@click.option("--diff", is_flag=True, help="Print the fixes as a patch, and change nothing.")
@no_cache_option
@jobs_option
@click.pass_context
def command(
    ctx: click.Context,
    /,
    paths: tuple[Path, ...],
    format_: str,
    output: Path | None,
    fail_on: str | None,
    no_baseline: bool,
    config: Path | None,
    force_exclude: bool,
    strict: bool,
    no_cache: bool,
    jobs: int | None,
    **given: Any,
) -> None:
    """Find, explain and price cache breaks.

    Paths (default: .) choose what is reported. The project around them is always analysed.
    """
    settings = {name: given.pop(name) for name in ("model", "requests_per_day", "select", "ignore")}
    reading = {name: given.pop(name) for name in ("usage", "input_includes_cache", "date_order")}
    options = Options(**given, shows_remedies=format_ in _WITH_REMEDIES)
    # /dev/stdout can lead to a log file, which an atomic write would replace.
    output = None if output in (Path("-"), Path("/dev/stdout")) else output
    _refuse_conflicts(options, output)
    refuse_fix_conflicts(options, format_)
    selections = [
        replace(
            selection, config=selection.config.with_options(**settings), uses_cache=not no_cache, jobs=jobs
        )
        for selection in find_selections(paths, explicit_config=config, force_exclude=force_exclude)
    ]
    if no_baseline:
        if options.baseline or options.write_baseline or options.prune_baseline:
            raise UserError("--no-baseline cannot be used with another option for baselines")
        selections = [
            replace(selection, config=replace(selection.config, baseline=None)) for selection in selections
        ]
    # Of several projects, the strictest decides.
    fail_on = fail_on or max(
        (selection.config.fail_on for selection in selections), key=("never", *SEVERITIES).index
    )
    # A run must not fail on notes that it does not show.
    options = replace(options, notes=options.notes or fail_on == "note")
    selections = with_logs(selections, options, output, settings, **reading)
    written: list[str] = []
    with progress_meter() as progress:
        report = lint(selections, options, progress=progress, tell=written.append)
    for message in written:
        warn(message, level="baseline")
    warn_of_omissions(report)
    colour = output is None and wants_colour()
    if options.diff:
        emit_diff(report, output)
    else:
        name_fixed_files(report)
        emit(render(report, format_, colour=colour), for_console=format_ in FOR_TERMINALS, output=output)
    if strict and report.skipped:
        raise UserError(f"--strict allows no skipped files, and this run skipped {len(report.skipped):,}")
    fails = bool(report.changes) and fail_on != "never" if options.diff else _fails(report, fail_on)
    if not fails and fail_on != "never" and (unread := [file.path for file in report.skipped if file.fails]):
        more = f" and {len(unread) - 1:,} more" if unread[1:] else ""
        raise UserError(f"{unread[0]}{more} may hold a prompt, and could not be checked; see the warnings")
    ctx.exit(EXIT_FINDINGS if fails else 0)


def _refuse_conflicts(options: Options, output: Path | None) -> None:
    if options.write_baseline and (options.base is not None or options.baseline or options.prune_baseline):
        raise UserError("--write-baseline cannot be used with --base, --baseline or --prune-baseline")
    if options.base == "":
        raise UserError("--base is empty; give the branch that the change will be merged into")
    # `--output app.py`, with the file name forgotten, must not replace the code that was to be checked.
    if output and output.suffix in (".py", ".ipynb") and os.path.exists(output):
        raise UserError(f"--output would overwrite the source file {output}")
    for path in filter(None, (output, options.write_baseline)):
        if os.path.isdir(path):
            raise UserError(f"cannot write {path}: it is a folder")
        if not os.path.isdir(path.parent):
            raise UserError(f"cannot write {path}: no folder {path.parent}")
    baseline = options.write_baseline or options.baseline
    if output and baseline and os.path.realpath(output) == os.path.realpath(baseline):
        raise UserError(f"--output would overwrite the baseline {baseline}")


def _fails(report: Report, fail_on: str) -> bool:
    if fail_on == "never":
        return False
    return any(SEVERITIES.index(finding.severity) <= SEVERITIES.index(fail_on) for finding in report.findings)
