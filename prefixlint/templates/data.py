"""Reads a data file as the literal that would build the same value, with a site for each part."""

from functools import lru_cache

from prefixlint.source import ir
from prefixlint.templates.source import Lines, TemplateError, as_loaded

DATA_SUFFIXES = (".yaml", ".yml", ".json", ".jsonc", ".toml")
INI_SUFFIXES = (".ini", ".cfg", ".conf")

MAX_DATA_CHARACTERS = 5_000_000
"""Reading takes about a second for each million. Larger files are data sets, not prompts or settings."""

_FILES_KEPT = 256
"""Many roots read the same few files."""


@lru_cache(maxsize=_FILES_KEPT)
def parse_data(path: str, text: str) -> ir.Expr:
    """JSON, JSONC, TOML or INI by the suffix of `path`, and otherwise YAML. Raises TemplateError."""
    return parse_lines(Lines(path, as_loaded(text)))


def parse_lines(lines: Lines) -> ir.Expr:
    if len(lines.text) > MAX_DATA_CHARACTERS:
        raise TemplateError(f"longer than {MAX_DATA_CHARACTERS:,} characters")
    # Each reader is imported when it is needed, since most runs need none.
    if lines.path.lower().endswith((".json", ".jsonc")):
        from prefixlint.templates.data_json import parse_json

        return parse_json(lines)
    if lines.path.lower().endswith(".toml"):
        from prefixlint.templates.data_toml import parse_toml

        return parse_toml(lines)
    if lines.path.lower().endswith(INI_SUFFIXES):
        from prefixlint.templates.data_ini import parse_ini

        return parse_ini(lines)
    from prefixlint.templates.data_yaml import parse_yaml

    return parse_yaml(lines)
