"""What a run passed over: the skipped files that keep it from passing, and settings that had no effect."""

import posixpath
import re
from collections.abc import Iterator

from prefixlint.config import YAML_NAMES, matches
from prefixlint.runner.selection import WHOLE, PathSelection
from prefixlint.source.imported_tests import raw_text
from prefixlint.source.project import Project
from prefixlint.source.walk import SOURCE_SUFFIXES

_OF_MODELS = re.compile(
    r"prompt|instruction|messages|completion|assistant|(?<![.\w])system\b|you are|llm|agent|gpt|claude|gemini"
    r"|openai|anthropic|bedrock|langchain",
    re.IGNORECASE,
)
_IMPORTED = re.compile(r"^[ \t]*(?:from|import) +(\.|\w+)", re.MULTILINE)


def may_hold_a_prompt(path: str, project: Project, selection: PathSelection) -> bool:
    """Whether a skipped file may hold a prompt.

    It does not if it is excluded, or if its words speak of no model and tie it to no other file.
    """
    if matches(selection.config.exclude, path) and path not in selection.named:
        return False
    text = raw_text(project.root, path).replace("\0", "")
    if not text or _OF_MODELS.search(f"{path} {text}"):
        return True
    name = posixpath.basename(path)
    if not path.endswith(SOURCE_SUFFIXES):
        return any(name in module.text for module in map(project.module, project.sources) if module)
    own = {".", *(part.removesuffix(".py") for source in project.sources for part in source.split("/"))}
    module = posixpath.basename(posixpath.dirname(path)) if name == "__init__.py" else name.partition(".")[0]
    is_imported = any(other != path for other in project.mentioning(module))
    return is_imported or not own.isdisjoint(_IMPORTED.findall(text))


def notices(project: Project, selection: PathSelection) -> Iterator[str]:
    for path in project.data_files:
        if selection.covers(path) and "/" in path and _configures(project, path, selection):
            folder = posixpath.dirname(path)
            yield f"{path} is not read, as it is below the root; check {folder} alone, or use `overrides`"
    for test, importer in project.imported_tests:
        if selection.covers(test) or selection.covers(importer):
            yield f"{test} is left out as a test, although {importer} imports it; name it to have it checked"
    if selection.config.extend_rules and WHOLE in selection.paths:
        from prefixlint.runner.extensions import idle_entries

        yield from idle_entries(project, selection.config.extend_rules)


def _configures(project: Project, path: str, selection: PathSelection) -> bool:
    name = posixpath.basename(path)
    if name not in (*YAML_NAMES, "pyproject.toml") or project.root / path == selection.config_file:
        return False
    return name in YAML_NAMES or bool(
        re.search(r"(?m)^\s*\[*tool\.prefixlint\b", raw_text(project.root, path))
    )
