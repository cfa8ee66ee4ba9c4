"""`prefixlint show`."""

from typing import Any

import click

from prefixlint.cli.console import emit, progress_meter, wants_colour, warn_of_omissions
from prefixlint.cli.options import split_place
from prefixlint.cli.viewing import selections_for, view_options
from prefixlint.report.show import render_prompts
from prefixlint.runner.showing import prompts_in


@click.command(short_help="Draw each prompt as it was rebuilt.")
@click.argument("place", default=".", metavar="[PATH[:LINE]]")
@view_options
def command(place: str, format_: str, **options: Any) -> None:
    """Draw each prompt that has a piece in PATH (default: .): its pieces in order, their tokens and
    lifetimes, its breakpoints, and where its stable prefix ends.

    With LINE, only the prompts with a piece on that line or, if none has, in the definition around it.
    """
    path, line, _ = split_place(place)
    (selection,) = selections_for([path], **options)
    with progress_meter() as progress:
        report = prompts_in(selection, line, progress)
    warn_of_omissions(report)
    as_json = format_ == "json"
    emit(render_prompts(report, colour=wants_colour(), as_json=as_json), for_console=not as_json)
