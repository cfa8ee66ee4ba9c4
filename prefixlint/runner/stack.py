"""Running an analysis with room for deep syntax trees, and with little time spent on garbage collection."""

import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")

STACK_BYTES = 255 * 1024 * 1024
"""LibCST recurses in native code, and segfaults on a default stack. Windows allows less than 256 MiB."""
RECURSION_LIMIT = 20_000
"""Far above what the analysis budgets need, and still a RecursionError before the stack runs out."""
CROWD = 20_000
"""New objects at which garbage is collected. So few are still in the processor's cache, which is quicker."""
_FEW_OBJECTS = 200_000
"""Collecting this many is too quick to notice."""
_FRAME_SLOTS = 600_000
"""CPython keeps its frames in blocks of 16 KB, and maps and unmaps one each time that a recursion crosses an
edge. A first frame of this size gets a block of 8 MB, whose spare part holds all the frames below it."""
_POLL_SECONDS = 0.1
"""On Windows, Ctrl-C does not interrupt a wait that has no timeout."""


def collect_if_crowded() -> None:
    """Collects garbage once there are many new objects. Call it between the tasks of `run_deep`."""
    if gc.get_count()[0] > CROWD:
        gc.collect(0)


def run_deep(work: Callable[[], T]) -> T:
    """Run `work` on a large stack, with no automatic garbage collection, which would double its time.

    Ctrl-C reaches the caller at once and abandons the work, so it must leave nothing to clean up.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    run.__code__ = run.__code__.replace(co_stacksize=_FRAME_SLOTS)
    collecting, limit, objects = gc.isenabled(), sys.getrecursionlimit(), sys.getallocatedblocks()
    gc.disable()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    size = threading.stack_size(STACK_BYTES)
    try:
        threading.Thread(target=run, daemon=True).start()
    finally:
        threading.stack_size(size)
    while not outcome.done():
        wait([outcome], _POLL_SECONDS)
    # Not in a `finally`: lowering the limit under an abandoned thread that is deeper would abort the process.
    sys.setrecursionlimit(limit)
    if sys.getallocatedblocks() - objects > _FEW_OBJECTS:
        gc.freeze()  # The process is about to end, which frees them at no cost.
    if collecting:
        gc.enable()
    return outcome.result()
