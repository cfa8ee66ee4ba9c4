"""`prefixlint show`."""

from pathlib import Path

import click
from msgspec.structs import replace

from prefixlint.cli.console import emit, progress_meter, wants_colour
from prefixlint.cli.omissions import warn_of_omissions
from prefixlint.cli.options import (
    config_option,
    jobs_option,
    model_option,
    no_cache_option,
    split_place,
    text_or_json_option,
)
from prefixlint.report.show import render_prompts
from prefixlint.runner.showing import prompts_in
from prefixlint.runner.targets import find_targets


@click.command(short_help="Draw each prompt as it was rebuilt.")
@click.argument("place", default=".", metavar="[PATH[:LINE]]")
@text_or_json_option
@model_option
@config_option
@no_cache_option
@jobs_option
def command(
    place: str, format_: str, model: str | None, config: Path | None, no_cache: bool, jobs: int | None
) -> None:
    """Draw each prompt that has a piece in PATH (default: .): its pieces in order, their tokens and
    lifetimes, its breakpoints, and where its stable prefix ends.

    With LINE, only the prompts with a piece on that line or, if none has, in the definition around it.
    """
    path, line, _ = split_place(place)
    (target,) = find_targets([path], explicit_config=config)
    target = replace(
        target, config=target.config.with_options(model=model), uses_cache=not no_cache, jobs=jobs
    )
    with progress_meter() as progress:
        report = prompts_in(target, line, progress)
    warn_of_omissions(report)
    as_json = format_ == "json"
    emit(render_prompts(report, colour=wants_colour(), as_json=as_json), for_console=not as_json)
