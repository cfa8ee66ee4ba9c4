"""Options that several commands share."""

from pathlib import Path

import click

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
