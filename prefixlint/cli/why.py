"""`prefixlint why`."""

from pathlib import Path

import click
from msgspec.structs import replace

from prefixlint.cli.console import emit, progress_meter, wants_colour, warn
from prefixlint.cli.options import (
    config_option,
    jobs_option,
    model_option,
    no_cache_option,
    split_place,
    text_or_json_option,
)
from prefixlint.errors import UserError
from prefixlint.report.why import render_explanation
from prefixlint.runner.explaining import explain
from prefixlint.runner.targets import find_targets


@click.command(short_help="Say what became of one line.")
@click.argument("place", metavar="PATH:LINE")
@text_or_json_option
@model_option
@config_option
@no_cache_option
@jobs_option
def command(
    place: str, format_: str, model: str | None, config: Path | None, no_cache: bool, jobs: int | None
) -> None:
    """Say whether a line reaches a request, how often it changes, where it stands, and why it is or is
    not a finding. If the analysis lost its trail, say where.
    """
    path, line, cell = split_place(place)
    if line is None:
        raise UserError(f"name a line too, as in `{place}:12`")
    (target,) = find_targets([path], explicit_config=config)
    target = replace(
        target, config=target.config.with_options(model=model), uses_cache=not no_cache, jobs=jobs
    )
    with progress_meter() as progress:
        explanation = explain(target, target.named[-1], line, cell, progress)
    for notice in explanation.report.notices:
        warn(notice)
    as_json = format_ == "json"
    emit(render_explanation(explanation, colour=wants_colour(), as_json=as_json), for_console=not as_json)
