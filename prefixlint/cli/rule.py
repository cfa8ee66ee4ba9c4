"""`prefixlint rule`."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from prefixlint.catalog.rules import Rule, load_rules
from prefixlint.cli.console import emit, wants_colour
from prefixlint.cli.options import config_option, text_or_json_option
from prefixlint.config import find_root, load_config, unknown_name
from prefixlint.errors import UserError
from prefixlint.report.escaping import json_text, visible
from prefixlint.report.json import SCHEMA
from prefixlint.report.terminal import Ink

PROSE_COLUMNS = 96


@click.command(short_help="List the rules, or explain one.")
@click.argument("name", required=False)
@text_or_json_option
@config_option
def command(name: str | None, format_: str, config: Path | None) -> None:
    """List the rules, or explain the rule NAME. Rules from `extend-rules` are included."""
    rules = dict(sorted(load_rules(load_config(find_root(Path()), config).extend_rules).items()))
    if name is not None and name not in rules:
        raise UserError(unknown_name("rule", name, rules))
    if format_ == "json":
        fields = {each: {"name": each, **msgspec.to_builtins(rule)} for each, rule in rules.items()}
        document = fields[name] if name else {"rules": list(fields.values())}
        emit(json_text({"schema": SCHEMA, **document}), for_console=False)
        return
    ink = Ink(wants_colour())
    emit("\n".join(_explanation(name, rules[name], ink) if name else _table(rules, ink)), for_console=True)


def _table(rules: dict[str, Rule], ink: Ink) -> Iterator[str]:
    width = max(map(len, rules))
    for name, rule in rules.items():
        severity = ink(rule.severity, rule.severity.ljust(len("warning")))
        yield f"{ink('bold', visible(name).ljust(width))}  {severity}  {visible(rule.summary)}"
    yield ""
    yield "Each has the highest severity that it reports. `prefixlint rule NAME` explains one."


def _explanation(name: str, rule: Rule, ink: Ink) -> Iterator[str]:
    yield f"{ink(rule.severity, f'{rule.severity}[{visible(name)}]')}: {ink('bold', visible(rule.summary))}"
    sections = {
        "Why it costs": _prose(rule.why),
        "Reported": rule.bad.splitlines(),
        "Not reported": rule.good.splitlines(),
        "What to do": _prose(rule.advice[:1].upper() + rule.advice[1:]),
        "Limits": _prose(rule.limits),
    }
    for heading, lines in sections.items():
        if lines:
            yield f"\n{ink('bold', heading)}"
            yield from (f"  {visible(line)}".rstrip() for line in lines)


def _prose(text: str) -> list[str]:
    return "\n\n".join(textwrap.fill(part, PROSE_COLUMNS) for part in text.split("\n\n")).splitlines()
