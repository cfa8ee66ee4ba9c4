"""Results that depend on nothing but their key, kept from run to run on named shelves.

Parsing, token counts, prices and the catalog lie far apart, so the open memory belongs to the process.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

from prefixlint.cache.folder import Folder
from prefixlint.cache.packing import digest, pack, unpack

T = TypeVar("T")

SHELF_BYTES = 1_000_000
"""A shelf is read and written whole. Beyond this its oldest entries are dropped."""
SHELVES_PER_KIND = 64
"""What is bulky is spread by source file, so that a run reads and writes only a part of it."""

ShelfEntry = tuple[str, bytes, bytes]
"""A shelf, a key and a packed value."""


class Memory:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._shelves: dict[str, dict[bytes, bytes]] = {}
        self._altered: set[str] = set()
        self._news: list[ShelfEntry] = []

    def shelf(self, name: str) -> dict[bytes, bytes]:
        if name not in self._shelves:
            data = self.folder.read(name)
            self._shelves[name] = unpack(data, dict[bytes, bytes]) if data else {}
        return self._shelves[name]

    def learn(self, entry: ShelfEntry) -> None:
        self.add([entry])
        self._news.append(entry)

    def add(self, entries: Iterable[ShelfEntry]) -> None:
        for name, key, value in entries:
            self.shelf(name)[key] = value
            self._altered.add(name)

    def take_news(self) -> list[ShelfEntry]:
        """The entries that were added since the last call, for a worker to send to its parent."""
        news, self._news = self._news, []
        return news

    def altered_files(self) -> dict[str, bytes]:
        return {name: pack(_newest(self._shelves[name])) or b"" for name in self._altered}


_open: Memory | None = None


@contextmanager
def opened(memory: Memory | None) -> Iterator[None]:
    global _open
    outer, _open = _open, memory
    try:
        yield
    finally:
        _open = outer


def shelf_for(kind: str, path: str) -> str:
    """The name of the shelf for one kind of result about a source file."""
    return f"{kind}-{digest(path)[0] % SHELVES_PER_KIND}"


def remembered(shelf: str, key: tuple[object, ...], schema: Any, compute: Callable[[], T]) -> T:
    """The cached result for a key, or else that of `compute`, which is stored. `schema` is its type."""
    if _open is None:
        return compute()
    name = digest(*key)
    if data := _open.shelf(shelf).get(name):
        with suppress(RecursionError):
            return cast(T, unpack(data, schema))
    value = compute()
    if _open.folder.is_writable and (data := pack(value)) and len(data) < SHELF_BYTES:
        _open.learn((shelf, name, data))
    return value


def _newest(shelf: dict[bytes, bytes]) -> dict[bytes, bytes]:
    kept, size = [], 0
    for key, value in reversed(shelf.items()):
        if (size := size + len(key) + len(value)) > SHELF_BYTES:
            break
        kept.append((key, value))
    return dict(reversed(kept))
