"""The lines that `init` adds to a project's settings and to its pre-commit configuration.

Lines are inserted as text, so comments and layout stay as they are. The result is parsed again, and is
used only if it means what the old file did, plus the addition.
"""

import re
import tomllib
from collections.abc import Callable
from textwrap import indent
from typing import Any

import yaml

_HOOK = r"""- repo: local
  hooks:
    - id: prefixlint
      name: prefixlint
      entry: prefixlint check --force-exclude
      language: system
      require_serial: true
      types_or: [text, jupyter]
      files: |
        (?xi)
          \.(py|ipynb)$
        | \.(j2|jinja2?|njk|mustache|hbs|handlebars|tmpl|tpl|template|prompt|prompty|txt|md|mdx|rst|xml|html)$
        | \.(ya?ml|toml|jsonc?|ini|cfg|conf|env)$
        | prompt
"""
_TABLE = re.compile(r"""^[ \t]*\[\s*tool\s*\.\s*(["']?)prefixlint\1\s*\].*\n""", re.MULTILINE)


def toml_lines(settings: dict[str, str]) -> str:
    return "".join(f'{key} = "{value}"\n' for key, value in settings.items())


def yaml_lines(settings: dict[str, str]) -> str:
    return "".join(f"{key}: {value}\n" for key, value in settings.items())


def hook_entry(folder: str = "") -> str:
    """The hook as YAML. `folder` limits it to a project that is not at the top of its repository."""
    outside = f"^(?!{re.escape(folder)}/)".replace("'", "''")
    return _HOOK + f"      exclude: '{outside}'\n" * bool(folder)


def pyproject_with(text: str, settings: dict[str, str]) -> str | None:
    """A pyproject.toml with the settings added. None if its layout leaves no place for them."""

    def add(document: Any) -> None:
        document.setdefault("tool", {}).setdefault("prefixlint", {}).update(settings)

    ended = _ended(text)
    if table := _TABLE.search(ended):
        edited = _inserted(ended, table.end(), toml_lines(settings))
    else:
        gap = "\n" * bool(text.strip() and not re.search(r"\n\s*\n\Z", ended))
        edited = _inserted(ended, len(ended), f"{gap}[tool.prefixlint]\n{toml_lines(settings)}")
    return _checked(text, edited, lambda one: tomllib.loads(one.removeprefix("\ufeff")), add)


def yaml_config_with(text: str, settings: dict[str, str]) -> str | None:
    ended = _ended(text)
    edited = _inserted(ended, len(ended), yaml_lines(settings))
    return _checked(text, edited, _yaml, lambda document: document.update(settings))


def has_hook(text: str) -> bool:
    """Whether a pre-commit config lists the hook. Raises `yaml.YAMLError` if it is not YAML."""
    hooks = (hook for repo in _members(_yaml(text), "repos") for hook in _members(repo, "hooks"))
    return any(isinstance(hook, dict) and hook.get("id") == "prefixlint" for hook in hooks)


def pre_commit_with(text: str, entry: str) -> str | None:
    """A pre-commit config with the entry added last, so that it sees what formatters have written."""

    def add(document: Any) -> None:
        document["repos"] = [*(document.get("repos") or ()), *yaml.safe_load(entry)]

    ended = _ended(text)
    top = yaml.compose(ended, yaml.SafeLoader)
    pairs = top.value if isinstance(top, yaml.MappingNode) else []
    key, repos = next((pair for pair in pairs if pair[0].value == "repos"), (None, None))
    if key is None or repos is None:
        edited = _inserted(ended, len(ended), "repos:\n" + indent(entry, "  "))
    elif repos.value:
        last_line = ended.rfind("\n", 0, repos.end_mark.index) + 1
        end = _ahead_of_remarks(ended, last_line)
        edited = _inserted(ended, end, indent(entry, " " * _dash_column(ended, repos)))
    else:
        # `repos:` or `repos: []`
        rest = ended[repos.end_mark.index :]
        emptied = ended[: repos.start_mark.index].rstrip(" ") + rest
        line_end = emptied.index("\n", key.end_mark.index) + 1
        edited = _inserted(emptied, line_end, indent(entry, " " * (key.start_mark.column + 2)))
    return _checked(text, edited, _yaml, add)


def _dash_column(text: str, sequence: yaml.Node) -> int:
    dash = re.compile(r"^( *)-", re.MULTILINE).search(
        text, text.rfind("\n", 0, sequence.start_mark.index) + 1
    )
    return len(dash[1]) if dash else 0


def _ahead_of_remarks(text: str, offset: int) -> int:
    """The offset, moved back over the blank lines and unindented comments that precede it."""
    lines = text[:offset].splitlines(keepends=True)
    while lines and (not lines[-1].strip() or lines[-1].startswith("#")):
        offset -= len(lines.pop())
    return offset


def _members(mapping: object, key: str) -> list[object]:
    found = mapping.get(key) if isinstance(mapping, dict) else None
    return found if isinstance(found, list) else []


def _yaml(text: str) -> Any:
    return yaml.safe_load(text) or {}


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + _newline(text)


def _inserted(text: str, offset: int, lines: str) -> str:
    return text[:offset] + lines.replace("\n", _newline(text)) + text[offset:]


def _checked(old: str, new: str, parse: Callable[[str], Any], add: Callable[[Any], None]) -> str | None:
    """`new` if it parses to what `add` makes of the parsed `old`. Otherwise None."""
    try:
        expected = parse(old)
        add(expected)
        return new if parse(new) == expected else None
    except (ValueError, TypeError, AttributeError, yaml.YAMLError):
        return None
