"""Models of `json.load`, `yaml.safe_load` and the like, which read the project's data files."""

from __future__ import annotations

import re

from prefixlint.interpreter import expressions, limits, text
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    NONE,
    Arguments,
    Concat,
    Const,
    Dumped,
    FilePath,
    Unknown,
    Value,
)
from prefixlint.semantics import paths
from prefixlint.semantics.draft import Draft
from prefixlint.semantics.registry import models
from prefixlint.templates.data import DATA_SUFFIXES, INI_SUFFIXES, parse_data
from prefixlint.templates.source import TemplateError

_SLOT = re.compile(r"\{\{? *\w[\w.]*(?:[:!|][^{}\n\"]*)? *\}|%\(\w+\)s")
"""In a data file, a sign that one of its texts is a template."""


def parsed_data(m: Machine, source: Value, arguments: Arguments) -> Value:
    """The value that parsing a file or text gives. It is known only for the project's own data files."""
    site = arguments.site
    source = paths.read(m, source, site) if isinstance(source, FilePath) else source
    if isinstance(source, Concat) and source.parts and isinstance(source.parts[0], Dumped):
        return source.parts[0].source
    if not isinstance(source, Const) or not source.site.path.endswith((*DATA_SUFFIXES, *INI_SUFFIXES)):
        return Unknown(
            "parsed from text that is not seen", site, "derived", getattr(source, "name", ""), base=source
        )
    m.refuse_probe()
    path, content = source.site.path, str(source.value)
    if len(content) > limits.DATA_FILE_LENGTH and not _SLOT.search(content):
        return Unknown("a large data file", site, "setting")
    try:
        return expressions.evaluate(m, Frame(arguments.frame.module), parse_data(path, content))
    except TemplateError as error:
        if _SLOT.search(content):
            m.project.skip(path, str(error))
        return Unknown("a data file that cannot be parsed", site, "setting")


@models("json.load", "json.loads", "json5.load", "orjson.loads")
@models("yaml.load", "yaml.safe_load", "yaml.full_load", "ruamel.yaml.YAML.load")
@models("tomllib.load", "tomllib.loads", "tomli.load", "tomli.loads")
@models("toml.load", "toml.loads", "tomlkit.load", "tomlkit.parse")
def _load(m: Machine, arguments: Arguments) -> Value:
    def parse(source: Value) -> Value:
        return _front_matter(m, source, arguments) or parsed_data(m, source, arguments)

    return m.each(arguments.positional[0], parse)


def _front_matter(m: Machine, source: Value, arguments: Arguments) -> Value | None:
    """The parsed front matter, if `source` was cut from a Markdown file. Otherwise None."""
    content = text.literal(m, source)
    if content == "":
        return NONE  # That is YAML's answer. JSON raises, and a handler then mostly gives nothing either.
    path = Draft(m, source).locate(0, len(content)).path if content else ""
    if content is None or not path.endswith(".md") or len(content) > limits.DATA_FILE_LENGTH:
        return None
    try:
        return expressions.evaluate(m, Frame(arguments.frame.module), parse_data(path, content))
    except TemplateError:
        return None
