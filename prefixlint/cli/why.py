"""`prefixlint why`."""

from typing import Any

import click

from prefixlint.cli.console import emit, progress_meter, wants_colour, warn
from prefixlint.cli.options import split_place
from prefixlint.cli.viewing import selections_for, view_options
from prefixlint.errors import UserError
from prefixlint.report.why import render_explanation
from prefixlint.runner.explaining import explain


@click.command(short_help="Say what became of one line.")
@click.argument("place", metavar="PATH:LINE")
@view_options
def command(place: str, format_: str, **options: Any) -> None:
    """Say whether a line reaches a request, how often it changes, where it stands, and why it is or is
    not a finding. If the analysis lost its trail, say where.
    """
    path, line, cell = split_place(place)
    if line is None:
        raise UserError(f"name a line too, as in `{place}:12`")
    (selection,) = selections_for([path], **options)
    with progress_meter() as progress:
        explanation = explain(selection, selection.named[-1], line, cell, progress)
    for notice in explanation.report.notices:
        warn(notice)
    as_json = format_ == "json"
    emit(render_explanation(explanation, colour=wants_colour(), as_json=as_json), for_console=not as_json)
