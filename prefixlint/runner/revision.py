"""A project as it was at a commit: the working tree, with the files that differ read from git instead.

Nothing is copied, so the cost follows the size of the change. What git does not manage, such as an ignored
file or a clone inside the checkout, is the same on both sides.
"""

import os
import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from functools import cache, cached_property
from pathlib import PurePosixPath

from prefixlint.runner import git
from prefixlint.runner.selection import PathSelection
from prefixlint.source.project import Project
from prefixlint.source.walk import SOURCE_SUFFIXES


class Revision:
    def __init__(self, selection: PathSelection, commit: str, now: Project) -> None:
        self._selection, self._commit = selection, commit
        self._listed = {*now.sources, *now.data_files}
        self._entries = git.committed(selection.root, commit) or self._under_former_name(now.sources)
        tracked = git.tracked(selection.root)

        @cache
        def is_in_a_clone(folder: str) -> bool:
            is_own = folder not in tracked and os.path.lexists(selection.root / folder / ".git")
            return bool(folder) and (is_own or is_in_a_clone(posixpath.dirname(folder)))

        untracked = (
            path for path in self._listed - tracked.keys() if not is_in_a_clone(posixpath.dirname(path))
        )
        self.changed = {*tracked, *untracked} - self._entries.keys()
        """The paths that were added, edited or removed since the commit."""
        self.changed |= {
            path
            for path, entry in self._entries.items()
            if entry.mode != git.SUBMODULE and tracked.get(path) != entry.id
        }

    def _under_former_name(self, sources: list[str]) -> dict[str, git.TreeEntry]:
        """The entries of a project whose folder was renamed: those of the old one with most of its files."""
        top = git.top_of(self._selection.root)
        entries, names = git.committed(top, self._commit), set(sources)
        folders = Counter(
            f"{folder}/"
            for path in entries
            if path.endswith(SOURCE_SUFFIXES) and not os.path.lexists(top / path)
            for folder in PurePosixPath(path).parents[:-1]
            if path.removeprefix(f"{folder}/") in names
        )
        for folder, count in folders.most_common(1):
            if 2 * count >= len(sources):
                return {
                    path[len(folder) :]: each for path, each in entries.items() if path.startswith(folder)
                }
        return {}

    @cached_property
    def renames(self) -> dict[str, str]:
        """Old path to new path."""
        has_additions = bool(self.changed - self._entries.keys())
        return git.renames_since(self._selection.root, self._commit) if has_additions else {}

    def project(self, undone: Set[str]) -> Project:
        """The project with these of the changed paths as they were at the commit."""
        entries = {path: self._followed(path) for path in undone}
        absent = {path for path, entry in entries.items() if entry is None}
        removed = (path for path in undone - absent if not os.path.lexists(self._selection.root / path))
        files = sorted({*self._listed, *self._selection.among_its_files(removed)} - absent)
        return Project(self._selection.root, overlay=_Contents(entries), files=files)

    def _followed(self, path: str) -> git.TreeEntry | None:
        """The file at a path. A link to a file counts as that file, unless it would list a source twice."""
        entry = self._entries.get(path)
        if entry and entry.mode == git.LINK and not path.endswith(SOURCE_SUFFIXES):
            ((_, name),) = git.contents([entry])
            beside = posixpath.join(posixpath.dirname(path), os.fsdecode(name))
            entry = self._entries.get(posixpath.normpath(beside))
        return entry if entry and entry.mode not in (git.LINK, git.SUBMODULE) else None


class _Contents(Mapping[str, bytes | None]):
    """Files' contents at a commit. Sources are fetched in one go, and other files when they are read."""

    def __init__(self, entries: dict[str, git.TreeEntry | None]) -> None:
        self._entries = entries
        sources = [entry for path, entry in entries.items() if entry and path.endswith(SOURCE_SUFFIXES)]
        self._fetched = dict(git.contents(sources))

    def __getitem__(self, path: str) -> bytes | None:
        entry = self._entries[path]
        if entry and entry not in self._fetched:
            self._fetched.update(git.contents([entry]))
        return self._fetched[entry] if entry else None

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
