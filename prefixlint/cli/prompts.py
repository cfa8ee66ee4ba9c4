"""`prefixlint prompts`."""

from pathlib import Path

import click
from msgspec.structs import replace

from prefixlint.cli.console import emit, progress_meter, wants_colour, warn
from prefixlint.cli.omissions import warn_of_omissions
from prefixlint.cli.options import (
    PATH,
    config_option,
    jobs_option,
    model_option,
    no_cache_option,
    text_or_json_option,
)
from prefixlint.report.prompts import render_inventory
from prefixlint.runner.pipeline import Options, lint
from prefixlint.runner.targets import find_targets


@click.command(short_help="List the prompts, largest first.")
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@text_or_json_option
@model_option
@config_option
@no_cache_option
@jobs_option
def command(
    paths: tuple[Path, ...],
    format_: str,
    model: str | None,
    config: Path | None,
    no_cache: bool,
    jobs: int | None,
) -> None:
    """List each prompt that has a piece in PATH (default: .), largest first: its size, the share of it
    that is stable, its cache markers, its model, its findings, and what was not seen.

    Calls that look like calls to a model and were not understood are listed too. Findings in a baseline
    are counted.
    """
    targets = [
        replace(
            target,
            config=replace(target.config.with_options(model=model), baseline=None),
            uses_cache=not no_cache,
            jobs=jobs,
        )
        for target in find_targets(paths, explicit_config=config)
    ]
    with progress_meter() as progress:
        report = lint(targets, Options(), progress=progress, tell=warn)
    warn_of_omissions(report)
    as_json = format_ == "json"
    emit(render_inventory(report, colour=wants_colour(), as_json=as_json), for_console=not as_json)
