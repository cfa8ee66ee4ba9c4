"""Templates, data files and prompt files, lowered to the same form as Python. Nothing is rendered."""

from prefixlint.program.templates.data import parse_data
from prefixlint.program.templates.dialects import Dialect, guess_dialect, lower_template
from prefixlint.program.templates.source import Lines, Locate, TemplateError, file_locator

__all__ = [
    "Dialect",
    "Lines",
    "Locate",
    "TemplateError",
    "file_locator",
    "guess_dialect",
    "lower_template",
    "parse_data",
]
