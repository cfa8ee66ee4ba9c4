"""The files of the project that a directory listing or a pattern finds."""

from __future__ import annotations

import posixpath
from bisect import bisect_left
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import groupby, takewhile

from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import FilePath


def folder_of(m: Machine, path: FilePath) -> str | None:
    """The folder of the project that a path means. A relative one starts at the root or beside its source."""
    normal = posixpath.normpath(path.path)
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(path.site.path), normal))
    # The working directory alone is the user's, and not the project's.
    candidates = [normal] if path.anchored else [] if normal == "." else [normal, beside]
    return next((one for one in candidates if one == "." or any(_files_under(m, one))), None)


def _files_under(m: Machine, folder: str) -> Iterator[str]:
    start = "" if folder == "." else f"{folder}/"
    for paths in (m.project.data_files, m.project.sources):
        # Each list is sorted, so a folder's files stand together.
        yield from takewhile(lambda path: path.startswith(start), paths[bisect_left(paths, start) :])


def matching(m: Machine, folder: str, pattern: str) -> list[str]:
    """The files and folders that a glob pattern finds, sorted, without hidden ones."""
    # Two `**` in a row find what one does, and would take far longer.
    runs = groupby(pattern.split("/"))
    steps = [one for step, run in runs for one in ([step] if step == "**" else run)]
    found = set[str]()
    for path in _files_under(m, folder):
        names = path.removeprefix(f"{folder}/").split("/")
        for depth in range(1, len(names) + 1):
            if _fits(names[:depth], steps):
                found.add(posixpath.normpath(posixpath.join(folder, *names[:depth])))
    return sorted(found)


def _fits(names: list[str], steps: list[str]) -> bool:
    if not names or not steps:
        return not names and not steps
    if names[0].startswith("."):
        return False
    if steps[0] == "**":
        return _fits(names, steps[1:]) or _fits(names[1:], steps)
    return fnmatchcase(names[0], steps[0]) and _fits(names[1:], steps[1:])
