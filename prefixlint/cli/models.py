"""`prefixlint models`: how each model caches, what it charges, and who says so."""

from pathlib import Path

import click

from prefixlint.cli.console import emit, wants_colour
from prefixlint.cli.options import text_or_json_option
from prefixlint.config import find_root, load_config
from prefixlint.errors import UserError

_EXAMPLES = """\b
Examples:
  prefixlint models                      every model, on the platform of its maker
  prefixlint models claude-sonnet-4-6    one model, with sources and dates
  prefixlint models vertex/gemini-3.8-flash
  prefixlint models bedrock              every model on a platform
  prefixlint models haiku                every model whose id holds the word
"""


@click.command("models", epilog=_EXAMPLES, short_help="Show minimums, TTLs, hit boundaries and prices.")
@click.argument("name", required=False)
@text_or_json_option
@click.option(
    "--config", "config_path", type=click.Path(path_type=Path), help="Read settings from this file."
)
def command(name: str | None, format_: str, config_path: Path | None) -> None:
    """Show each model's minimum, TTLs, hit boundaries and prices, with source and date.

    NAME is a model in any of its usual spellings, a platform, or a part of an id.
    """
    from difflib import get_close_matches

    from prefixlint.catalog.providers import fold, load_providers
    from prefixlint.cost.sheets import sheet_for, sheets_of
    from prefixlint.report.models import render_json, render_list, render_sheet

    config = load_config(find_root(Path.cwd()), config_path)
    providers = load_providers(config.extend_rules)
    name = (name or "").strip()
    single = False
    if name.lower() in providers.platforms:
        sheets = sheets_of(providers, name.lower(), served=True)
        single = providers.platforms[name.lower()].self_hosted
    elif name and (sheet := sheet_for(providers, name, override=config.prices)).rules.known:
        sheets, single = [sheet], True
    else:
        every = [sheet for platform in providers.platforms for sheet in sheets_of(providers, platform)]
        sheets = [each for each in every if fold(name) in fold(each.rules.model)]
        if not sheets:
            if not (sheet.source or providers.has_family(name)):
                close = get_close_matches(name.lower(), [each.rules.model for each in every], n=1)
                hint = f"did you mean `{close[0]}`?" if close else "`prefixlint models` lists the known ones"
                raise UserError(f"unknown model `{name}`; {hint}")
            sheets, single = [sheet], True
    if format_ == "json":
        emit(render_json(sheets), for_console=False)
    else:
        colour = wants_colour()
        hosts = [platform for platform, file in providers.platforms.items() if file.serves]
        text = render_sheet(sheets[0], colour=colour) if single else render_list(sheets, hosts, colour=colour)
        if config.prices and not single:
            text += "The `prices` of the project's configuration replace these in every estimate.\n"
        emit(text, for_console=True)
