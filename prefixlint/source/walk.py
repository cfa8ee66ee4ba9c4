"""Lists the files of a project. Links to folders are not followed, so no walk loops or leaves the root."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from prefixlint.git import records, run_git
from prefixlint.source.ignores import IgnorePatterns, ignores_above, ignores_in, is_ignored
from prefixlint.source.imported_tests import imported_by, is_a_real_test

SOURCE_SUFFIXES = (".py", ".ipynb")
VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".bzr", ".jj"})

_FOREIGN_FOLDERS = VERSION_CONTROL | {
    "node_modules", "site-packages", "__pycache__", "__pypackages__", ".venv", ".tox", ".nox", ".eggs",
    ".ipynb_checkpoints", ".hypothesis", ".cache", "__MACOSX",
}  # fmt: skip
_FOREIGN_FOLDER = re.compile(r".*\.(?:dist|egg)-info|\..*[_-]cache")
_FOREIGN_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
_BUILD_FOLDERS = frozenset({"build", "_build", "dist", "out", "target", "cdk.out", ".aws-sam", ".serverless"})
_TEST_FOLDERS = frozenset({"test", "tests"})
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py")


class FileList(NamedTuple):
    files: list[str]
    imported_tests: list[tuple[str, str]]
    """Each test that is left out although a listed source imports it, with that source."""


def list_files(
    root: Path, exclude: Sequence[str], named: Sequence[Path], skip: Callable[[str, str], None]
) -> FileList:
    """The files to analyse under `root`, which must be a real path. A `named` path is never ignored."""
    walk = _Walk(root, exclude, skip)
    walk.folder(root)
    walk.drop_build_copies()
    imported_tests = walk.add_imported_tests()
    for path in named:
        real = Path(os.path.realpath(path if path.is_absolute() or path.exists() else root / path))
        if not real.is_relative_to(root):
            continue
        if real.is_dir():
            walk.folder(real)
        elif real.exists():
            walk.add(str(real))
    files = walk.finish()
    return FileList(files, sorted((test, by) for test, by in imported_tests.items() if test not in files))


def would_list(root: Path, exclude: Sequence[str], paths: Iterable[str]) -> Iterator[str]:
    """The paths that `list_files` would include if they were on the disk."""
    patterns = [IgnorePatterns(str(root), exclude)] if exclude else []
    for path in paths:
        steps = [(root / path, False), *((root / folder, True) for folder in Path(path).parents[:-1])]
        if not any(
            _is_foreign(at.name, is_folder)
            or _is_test(at.name, is_folder)
            or is_ignored(patterns, str(at), is_folder)
            for at, is_folder in steps
        ):
            yield path


def _is_foreign(name: str, is_folder: bool) -> bool:
    return name in _FOREIGN_FOLDERS or (is_folder and bool(_FOREIGN_FOLDER.fullmatch(name)))


def _is_test(name: str, is_folder: bool) -> bool:
    return name in _TEST_FOLDERS if is_folder else bool(_TEST_FILE.fullmatch(name))


class _Tracked:
    """The files that git tracks below a folder, and the folders that hold them. Git is asked on first use."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    @cached_property
    def paths(self) -> set[str]:
        paths: set[str] = set()
        for path in records(run_git(Path(self._folder), "ls-files", "-z").stdout):
            while path and path not in paths:
                paths.add(path)
                path = path.rpartition("/")[0]
        return paths

    def __contains__(self, path: str) -> bool:
        return path[len(os.path.join(self._folder, "")) :].replace(os.sep, "/") in self.paths


def _is_worktree(folder: str) -> bool:
    """Whether a folder with a `.git` entry is a linked worktree, rather than a submodule or a clone."""
    folders = run_git(Path(folder), "rev-parse", "--git-dir", "--git-common-dir").stdout.splitlines()
    return len(set(folders)) > 1


class _Walk:
    def __init__(self, root: Path, exclude: Sequence[str], skip: Callable[[str, str], None]) -> None:
        self._root = root
        self._root_length = len(os.path.join(root, ""))
        self._excluded = [IgnorePatterns(str(root), exclude)] if exclude else []
        self._skip = skip
        self._files: set[str] = set()
        self._links: set[str] = set()
        self._visited: set[str] = set()
        self._tests: set[str] = set()
        self._builds: list[str] = []

    def folder(self, top: Path) -> None:
        if str(top) in self._visited:
            return
        with_tests = not _TEST_FOLDERS.isdisjoint(top.relative_to(self._root).parts)
        pending = [(str(top), ignores_above(top), _Tracked(str(top)), False)]
        while pending:
            folder, ignores, tracked, in_ignored_folder = pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError as error:
                self._skip(self._relative(folder) or ".", f"cannot be read: {error.strerror}")
                continue
            if folder != str(top):
                if not _FOREIGN_MARKERS.isdisjoint(entries):
                    continue
                if ".git" in entries and tracked.paths and _is_worktree(folder):
                    continue
                is_output = os.path.basename(folder) in _BUILD_FOLDERS and "__init__.py" not in entries
                if is_output and folder not in tracked:
                    self._builds.append(folder)
            if ".git" in entries:
                ignores, tracked, in_ignored_folder = ignores_in(Path(folder)), _Tracked(folder), False
            elif ".gitignore" in entries:
                ignores = ignores_in(Path(folder)) + ignores
            if not in_ignored_folder:
                self._visited.add(folder)
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                if _is_foreign(name, is_folder) or is_ignored(self._excluded, entry.path, is_folder):
                    continue
                # As in git, the patterns do not apply to what is tracked.
                matches = in_ignored_folder or is_ignored(ignores, entry.path, is_folder)
                if matches and entry.path not in tracked:
                    continue
                if not with_tests and _is_test(name, is_folder):
                    self._tests.add(self._relative(entry.path))
                elif is_folder:
                    pending.append((entry.path, ignores, tracked, matches))
                elif entry.is_symlink():
                    self._links.add(entry.path)
                elif entry.is_file() or name.endswith(SOURCE_SUFFIXES):
                    self.add(entry.path)

    def drop_build_copies(self) -> None:
        """Leave out each untracked build folder in which most sources share a name with one outside it."""
        starts = tuple(f"{self._relative(folder)}/" for folder in self._builds)
        originals = {posixpath.basename(path) for path in self._files if not path.startswith(starts)}
        for folder, start in zip(self._builds, starts, strict=True):
            inside = {path for path in self._files if path.startswith(start)}
            names = [posixpath.basename(path) for path in inside if path.endswith(SOURCE_SUFFIXES)]
            if 2 * sum(name in originals for name in names) > len(names):
                self._files -= inside
                self._visited = {each for each in self._visited if not Path(each).is_relative_to(folder)}

    def add_imported_tests(self) -> dict[str, str]:
        """Add imported modules that are only named like tests. Maps imported real tests to an importer."""
        real: dict[str, str] = {}
        pending = sorted(path for path in self._files if path.endswith(".py")) if self._tests else []
        while pending:
            importer = pending.pop()
            for path in imported_by(self._root, importer, self._tests):
                if path in self._files or is_ignored(self._excluded, str(self._root / path), False):
                    continue
                if is_a_real_test(self._root, path):
                    real[path] = importer
                else:
                    self._files.add(path)
                    pending.append(path)
        return real

    def add(self, path: str) -> None:
        relative = self._relative(path)
        if relative == path[self._root_length :].replace(os.sep, "/"):
            self._files.add(relative)
        elif path.endswith(SOURCE_SUFFIXES):
            self._skip(relative, "its name is not valid UTF-8")

    def finish(self) -> list[str]:
        """Add the links that are safe to read, and return all the files in order."""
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
