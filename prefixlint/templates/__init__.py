"""Templates, data files and prompt files, lowered to the same form as Python. Nothing is rendered."""

from prefixlint.templates.data import parse_data
from prefixlint.templates.dialects import Dialect, guess_dialect, lower_template
from prefixlint.templates.messages import PromptFile, PromptMessage
from prefixlint.templates.prompt_files import read_prompt_file
from prefixlint.templates.prompt_names import could_be_prompt_file
from prefixlint.templates.source import Lines, Locate, TemplateError, file_locator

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
