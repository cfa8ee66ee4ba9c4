"""The output formats. Each is a module of the format's name, drawn from a Report alone."""

from importlib import import_module

from prefixlint.errors import UserError
from prefixlint.model.report import Report

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab", "markdown", "html")
_FOR_TERMINALS = ("text", "concise")


def render(report: Report, format: str, *, colour: bool = False) -> str:
    """The whole output, ending in a newline. It can always be encoded as UTF-8."""
    if format not in FORMATS:
        raise UserError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    draw = import_module(f"{__name__}.{format}").render
    output: str = draw(report, colour=colour) if format in _FOR_TERMINALS else draw(report)
    return output
