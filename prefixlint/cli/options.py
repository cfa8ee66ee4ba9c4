"""Options that several commands share."""

import os
import re
from pathlib import Path

import click

from prefixlint.errors import UserError

# Whoever opens a path reports what is wrong with it.
PATH = click.Path(path_type=Path, readable=False)

config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="Read the settings from this TOML or YAML file."
)
model_option = click.option("--model", metavar="NAME", help="Judge and price every prompt as this model's.")
no_cache_option = click.option("--no-cache", is_flag=True, help="Neither read nor write .prefixlint_cache/.")
jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Processes to use. Default: all cores."
)
inclusion_option = click.option(
    "--input-includes-cache/--input-excludes-cache",
    default=None,
    help="What a log's input count means, where its field names leave it open.",
)
date_order_option = click.option(
    "--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read a log's dates, such as 01/02/2026."
)
text_or_json_option = click.option(
    "--format", "format_", type=click.Choice(["text", "json"]), default="text", help="Default: text."
)


def split_place(place: str) -> tuple[Path, int | None, int]:
    """A path, line and notebook cell. A column is allowed, so that a place can be pasted from a finding."""
    match = re.fullmatch(r"(.+?)(?::cell ([0-9]{1,9}))?:([0-9]{1,9})(?::[0-9]+)?:?", place)
    if match is None or os.path.lexists(place):
        return Path(place), None, 0
    if os.path.isdir(match[1]):
        raise UserError(f"{match[1]} is a folder, so it has no line {match[3]}")
    return Path(match[1]), int(match[3]), int(match[2] or 0)
