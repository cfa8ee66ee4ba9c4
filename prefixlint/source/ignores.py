"""Matches paths against `.gitignore` files and `exclude` patterns, as git does."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from prefixlint.source.limits import MAX_IGNORE_WILDCARDS, MAX_TEXT_BYTES


class IgnorePatterns:
    """The patterns of one ignore file, which are relative to its folder."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self._folder_length = len(os.path.join(folder, ""))
        self._rules: list[tuple[re.Pattern[str], bool, bool]] = []
        for line in lines:
            if len(re.findall(r"\*+", line)) > MAX_IGNORE_WILDCARDS:
                continue
            folders_only = line.rstrip().endswith("/")
            # Git also passes over a pattern that it cannot read.
            with suppress(ValueError, re.error):
                for each in GitIgnoreSpec.from_lines([line.rstrip()[:-1] if folders_only else line]).patterns:
                    if regex := getattr(each, "regex", None):
                        self._rules.append((regex, folders_only, bool(each.include)))

    def ignores(self, path: str, is_folder: bool) -> bool | None:
        """Whether the last pattern that matches ignores the path. None if none matches."""
        relative = path[self._folder_length :].replace(os.sep, "/")
        for regex, folders_only, ignores in reversed(self._rules):
            # pathspec also matches through a parent folder, and marks that with a group. Git does not.
            if (is_folder or not folders_only) and (found := regex.search(relative)) and not found.lastindex:
                return ignores
        return None


def is_ignored(ignores: list[IgnorePatterns], path: str, is_folder: bool) -> bool:
    """Whether a path is ignored. The first set of patterns that has a match decides."""
    for patterns in ignores:
        if (verdict := patterns.ignores(path, is_folder)) is not None:
            return verdict
    return False


def ignores_in(folder: Path) -> list[IgnorePatterns]:
    ignores = []
    for path in (folder / ".gitignore", folder / ".git/info/exclude"):
        try:
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= MAX_TEXT_BYTES:
                ignores.append(
                    IgnorePatterns(str(folder), path.read_text("utf-8-sig", "replace").split("\n"))
                )
        except OSError:
            continue  # As in git, an unreadable ignore file ignores nothing.
    return ignores


def ignores_above(top: Path) -> list[IgnorePatterns]:
    """The enclosing repository's ignore files, nearest first, or none if they ignore `top` itself."""
    ignores: list[IgnorePatterns] = []
    repository = next((each for each in (top, *top.parents) if os.path.exists(each / ".git")), top)
    for folder in reversed([top, *top.parents][: len(top.parts) - len(repository.parts)]):
        ignores = ignores_in(folder.parent) + ignores
        if is_ignored(ignores, str(folder), True):
            return []
    return ignores
