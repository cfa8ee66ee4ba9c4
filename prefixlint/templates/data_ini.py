"""INI files with sites: `configparser` gives the values, and a scan of the lines finds where each is."""

import configparser
import re

from prefixlint.source import ir
from prefixlint.templates.source import Lines, TemplateError

_ENTRY = re.compile(r"^(?:\[(?P<section>[^\]\n]++)\]|(?P<key>[^\s#;=:][^=:\n]*+)[=:][ \t]*+)", re.MULTILINE)


class _Parser(configparser.ConfigParser):
    # The standard pattern matches the same options, but takes quadratic time on a long run of spaces.
    OPTCRE = re.compile(r"(?P<option>[^=:]*+)(?P<vi>[=:])\s*+(?P<value>.*)$")


def parse_ini(lines: Lines) -> ir.Expr:
    parser = _Parser(interpolation=None, strict=False)
    try:
        parser.read_string(lines.text)
    except configparser.Error as error:
        raise TemplateError(str(error).partition("\n")[0]) from error
    entries, section = list(_ENTRY.finditer(lines.text)), ""
    spans: dict[tuple[str, str], tuple[int, int]] = {}
    for entry, end in zip(entries, [*(one.start() for one in entries[1:]), len(lines.text)], strict=False):
        section = entry["section"] or section
        if entry["key"]:
            spans[section, entry["key"].strip().lower()] = entry.end(), end
    whole = lines.locate(0, len(lines.text))

    def option(section: str, key: str) -> tuple[ir.Expr, ir.Expr]:
        span = spans.get((section, key)) or spans.get((parser.default_section, key))
        site = lines.locate(*span) if span else whole
        return ir.Constant(site, key), ir.Constant(site, parser[section][key])

    tables = {name: tuple(option(name, key) for key in parser[name]) for name in parser}
    return ir.DictDisplay(
        whole, tuple((ir.Constant(whole, name), ir.DictDisplay(whole, one)) for name, one in tables.items())
    )
