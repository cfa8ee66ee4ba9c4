"""The latest requests of a log, to be looked up by any of their keys, in bounded memory."""

from collections import deque
from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")

MAX_REMEMBERED = 24_000_000
"""Bytes, roughly."""


class RecentRequests(Generic[T]):
    def __init__(self) -> None:
        self._index: dict[Hashable, T] = {}
        self._queue: deque[tuple[T, Sequence[Hashable], int]] = deque()
        self._size = 0
        self.find = self._index.get
        """The latest item with a key."""

    def add(self, item: T, keys: Sequence[Hashable], size: int) -> None:
        index = self._index
        for key in keys:
            # Popped first, or the dict would keep the old key, and with it the old request's text.
            index.pop(key, None)
            index[key] = item
        self._queue.append((item, keys, size))
        self._size += size
        while self._size > MAX_REMEMBERED and len(self._queue) > 1:
            oldest, keys, size = self._queue.popleft()
            self._size -= size
            for key in keys:
                if index.get(key) is oldest:
                    del index[key]
