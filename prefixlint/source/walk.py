"""Lists the files of a project. Links to folders are not followed, so no walk loops or leaves the root."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from prefixlint.source.limits import MAX_IGNORE_WILDCARDS, MAX_TEXT_BYTES

SOURCE_SUFFIXES = (".py", ".ipynb")
VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".bzr", ".jj"})

_FOREIGN_FOLDERS = VERSION_CONTROL | {
    "node_modules", "site-packages", "__pycache__", "__pypackages__", ".venv", ".tox", ".nox", ".eggs",
    ".ipynb_checkpoints", ".hypothesis", ".cache", "__MACOSX",
}  # fmt: skip
_FOREIGN_FOLDER = re.compile(r".*\.(?:dist|egg)-info|\..*[_-]cache")
_FOREIGN_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
_TEST_FOLDERS = frozenset({"test", "tests"})
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py")


class _Patterns:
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

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the last pattern that matches ignores the path. None if none matches."""
        relative = path[self._folder_length :].replace(os.sep, "/")
        for regex, folders_only, ignores in reversed(self._rules):
            # pathspec also matches through a parent folder, and marks that with a group. Git does not.
            if (is_folder or not folders_only) and (found := regex.search(relative)) and not found.lastindex:
                return ignores
        return None


def list_files(
    root: Path, exclude: Sequence[str], named: Sequence[Path], skip: Callable[[str, str], None]
) -> list[str]:
    """`root` has no links in it. A named path is listed whatever the rules say about that path itself."""
    walk = _Walk(root, exclude, skip)
    walk.folder(root)
    for path in named:
        real = Path(os.path.realpath(path if path.is_absolute() or path.exists() else root / path))
        if not real.is_relative_to(root):
            continue
        if real.is_dir():
            walk.folder(real)
        elif real.exists():
            walk.add(str(real))
    return walk.finish()


class _Walk:
    def __init__(self, root: Path, exclude: Sequence[str], skip: Callable[[str, str], None]) -> None:
        self._root = root
        self._root_length = len(os.path.join(root, ""))
        self._exclude = [_Patterns(str(root), exclude)] if exclude else []
        self._skip = skip
        self._files: set[str] = set()
        self._links: set[str] = set()
        self._visited: set[str] = set()

    def folder(self, top: Path) -> None:
        if str(top) in self._visited:
            return
        with_tests = not _TEST_FOLDERS.isdisjoint(top.relative_to(self._root).parts)
        pending = [(str(top), _ignores_above(top))]
        while pending:
            folder, ignores = pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError as error:
                self._skip(self._relative(folder) or ".", f"cannot be read: {error.strerror}")
                continue
            if folder != str(top) and not _FOREIGN_MARKERS.isdisjoint(entries):
                continue
            self._visited.add(folder)
            if ".git" in entries or ".gitignore" in entries:
                ignores = _ignores_in(Path(folder)) + ([] if ".git" in entries else ignores)
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                if name in _FOREIGN_FOLDERS or (is_folder and _FOREIGN_FOLDER.fullmatch(name)):
                    continue
                if not with_tests and (name in _TEST_FOLDERS if is_folder else _TEST_FILE.fullmatch(name)):
                    continue
                if any(_ignored(each, entry.path, is_folder) for each in (self._exclude, ignores)):
                    continue
                if is_folder:
                    pending.append((entry.path, ignores))
                elif entry.is_symlink():
                    self._links.add(entry.path)
                elif entry.is_file() or name.endswith(SOURCE_SUFFIXES):
                    self.add(entry.path)

    def add(self, path: str) -> None:
        relative = self._relative(path)
        if relative == path[self._root_length :].replace(os.sep, "/"):
            self._files.add(relative)
        elif path.endswith(SOURCE_SUFFIXES):
            self._skip(relative, "its name is not valid UTF-8")

    def finish(self) -> list[str]:
        for link in sorted(self._links):
            target = os.path.realpath(link)
            inside = Path(target).is_relative_to(self._root)
            if link.endswith(SOURCE_SUFFIXES):
                # A second name for a listed file would double its findings.
                listed = inside and target.endswith(SOURCE_SUFFIXES) and self._relative(target) in self._files
                if not listed:
                    self.add(link)
            elif inside and os.path.isfile(target):
                self.add(link)
        return sorted(self._files)

    def _relative(self, path: str) -> str:
        return path[self._root_length :].replace(os.sep, "/").encode(errors="replace").decode()


def _ignored(ignores: list[_Patterns], path: str, is_folder: bool) -> bool:
    for patterns in ignores:
        if (verdict := patterns.verdict(path, is_folder)) is not None:
            return verdict
    return False


def _ignores_in(folder: Path) -> list[_Patterns]:
    ignores = []
    for path in (folder / ".gitignore", folder / ".git/info/exclude"):
        try:
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= MAX_TEXT_BYTES:
                ignores.append(_Patterns(str(folder), path.read_text("utf-8-sig", "replace").split("\n")))
        except OSError:
            continue  # As in git, an unreadable ignore file ignores nothing.
    return ignores


def _ignores_above(top: Path) -> list[_Patterns]:
    """The enclosing repository's ignore files, nearest first, or none if they ignore `top` itself."""
    ignores: list[_Patterns] = []
    repository = next((each for each in (top, *top.parents) if os.path.exists(each / ".git")), top)
    for folder in reversed([top, *top.parents][: len(top.parts) - len(repository.parts)]):
        ignores = _ignores_in(folder.parent) + ignores
        if _ignored(ignores, str(folder), True):
            return []
    return ignores
