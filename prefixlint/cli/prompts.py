"""`prefixlint prompts`."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from prefixlint.cli.console import emit, progress_meter, wants_colour, warn, warn_of_omissions
from prefixlint.cli.options import PATH
from prefixlint.cli.viewing import selections_for, view_options
from prefixlint.report.prompts import render_inventory
from prefixlint.runner.pipeline import Options, lint


@click.command(short_help="List the prompts, largest first.")
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@view_options
def command(paths: tuple[Path, ...], format_: str, **options: Any) -> None:
    """List each prompt that has a piece in PATH (default: .), largest first: its size, the share of it
    that is stable, its cache markers, its model, its findings, and what was not seen.

    Calls that look like calls to a model and were not understood are listed too. Findings in a baseline
    are counted.
    """
    selections = [
        replace(one, config=replace(one.config, baseline=None)) for one in selections_for(paths, **options)
    ]
    with progress_meter() as progress:
        report = lint(selections, Options(), progress=progress, tell=warn)
    warn_of_omissions(report)
    as_json = format_ == "json"
    emit(render_inventory(report, colour=wants_colour(), as_json=as_json), for_console=not as_json)
