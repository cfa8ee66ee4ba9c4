"""Breadth-first search, for graphs that are given as a function from a node to its successors."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reachable(starts: Iterable[T], successors: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """Each start and all that can be reached from one, once each and the nearest first.

    A node is yielded before its successors are asked for, so a search that stops early does no more work.
    """
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for node in order:
        yield node
        for other in successors(node):
            if other not in seen:
                seen.add(other)
                order.append(other)
