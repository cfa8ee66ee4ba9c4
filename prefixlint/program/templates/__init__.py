"""Templates, data files and prompt files, lowered to the same form as Python. Nothing is rendered."""

from prefixlint.program.templates.data import parse_data
from prefixlint.program.templates.dialects import Dialect, guess_dialect, lower_template
from prefixlint.program.templates.messages import PromptFile, PromptMessage
from prefixlint.program.templates.prompt_files import read_prompt_file
from prefixlint.program.templates.prompt_names import could_be_prompt_file
from prefixlint.program.templates.source import Lines, Locate, TemplateError, file_locator

__all__ = [
    "Dialect",
    "Lines",
    "Locate",
    "PromptFile",
    "PromptMessage",
    "TemplateError",
    "could_be_prompt_file",
    "file_locator",
    "guess_dialect",
    "lower_template",
    "parse_data",
    "read_prompt_file",
]
