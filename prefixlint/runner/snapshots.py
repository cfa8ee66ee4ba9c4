"""The tables of results for the last few states of a project, of which a run starts from the nearest.

A hook analyses the working tree and the last commit, which is the working tree of an earlier run. With one
table, each would undo the other's work.
"""

from collections.abc import Callable
from functools import cache

from prefixlint.cache.folder import Folder
from prefixlint.cache.packing import pack, unpack

_LIST_FILE = "snapshots"
_NAMES = ("tasks", "tasks-2", "tasks-3")
"""Enough for a commit, the edit that is being checked, and the attempt before it."""

Digests = dict[str, bytes]
"""The digest of each file that a table rests on, by its path."""


class Snapshots:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        data = folder.read(_LIST_FILE)
        self._states: dict[str, Digests] = unpack(data, dict[str, Digests]) if data else {}
        """By the name of each table, the latest used first. It only guides: a table is checked itself."""
        self._source = ""
        self._is_current = False

    def nearest(self, sources: Digests, digest_of: Callable[[str], bytes]) -> memoryview | None:
        """The table for which the fewest files have changed. `digest_of` is for files that are no sources."""

        digest_of = cache(digest_of)

        def distance(name: str) -> int:
            state = self._states[name]
            changed = sum(known != (sources.get(path) or digest_of(path)) for path, known in state.items())
            return changed + len(sources.keys() - state.keys())

        distances = {name: distance(name) for name in self._states}
        self._source = min(distances, key=distances.__getitem__, default=_NAMES[0])
        self._is_current = not distances.get(self._source)
        return self._folder.read(self._source)

    def files(self, table: bytes | None, state: Digests) -> dict[str, bytes]:
        """The cache files to write, by name. `table` is None if the run has changed nothing in it."""
        name = self._source
        if table and not self._is_current:
            unused = (one for one in _NAMES if one not in self._states)
            name = next(unused, None) or next(one for one in reversed(self._states) if one != self._source)
        if not table and next(iter(self._states), name) == name:
            return {}
        states = {name: state} | {other: known for other, known in self._states.items() if other != name}
        return {_LIST_FILE: pack(states) or b""} | ({name: table} if table else {})
