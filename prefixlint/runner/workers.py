"""Doing tasks in forked processes, which share all that was read before they started.

Each worker starts on its own run of neighbouring tasks, since those need the same definitions parsed. One
that runs out takes the far half of the longest run that is left. Workers stay for the next list of tasks,
with all that they have parsed.
"""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

A = TypeVar("A")
T = TypeVar("T")

Chore = Callable[[], object]

MAX_DEFAULT_JOBS = 8
"""Each worker parses shared code again and holds its own copy, so more cost memory and gain little."""


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_DEFAULT_JOBS)


class Workers(Generic[A, T]):
    """A pool that calls `work` on tasks. Tasks and results are pickled."""

    def __init__(self, work: Callable[[A], T]) -> None:
        self._work = work
        self._hired: dict[int, _Worker[A, T]] = {}
        self._lifeline: tuple[int, int] | None = None

    def __len__(self) -> int:
        return len(self._hired)

    def results(
        self, tasks: Sequence[A], jobs: int, *, are_brief: bool = False, meanwhile: Iterable[Chore] = ()
    ) -> Iterator[tuple[int, T | None]]:
        """The index and result of each task, in any order. None where the task ended its process.

        With no `jobs` this process does the tasks. Otherwise it does as many of the chores in `meanwhile` as
        it has time for. Tasks that `are_brief` are handed out many at a time.
        """
        count = max(jobs, 1)
        runs = [range(len(tasks) * job // count, len(tasks) * (job + 1) // count) for job in range(count)]
        if jobs and hasattr(os, "fork"):
            yield from self._shared_out(tasks, runs, are_brief, iter(meanwhile))
        # Also those for which the system gave no process.
        yield from ((number, self._work(tasks[number])) for run in runs for number in run)

    def close(self) -> None:
        """End the workers. Those that are hired later see this process as it is then."""
        while self._hired:
            self._hired.popitem()[1].end()
        for end in self._lifeline or ():
            os.close(end)
        self._lifeline = None

    def _shared_out(
        self, tasks: Sequence[A], runs: list[range], in_batches: bool, chores: Iterator[Chore]
    ) -> Iterator[tuple[int, T | None]]:
        from multiprocessing.connection import wait

        busy: dict[Any, tuple[int, range]] = {}

        def employ(job: int) -> None:
            if any(runs) and (worker := self._worker(job)):
                batch = _next_batch(runs, job, in_batches)
                worker.start(tasks[batch.start : batch.stop])
                busy[worker.pipe] = job, batch

        for job in range(len(runs)):
            employ(job)
        while busy:
            while not (ready := wait(list(busy), 0)) and (chore := next(chores, None)):
                chore()
            for pipe in ready or wait(list(busy)):
                job, batch = busy.pop(pipe)
                results: Sequence[T | None] | None = self._hired[job].results()
                if results is None:
                    self._hired.pop(job).end()
                    results = [None]
                    if len(batch) > 1:
                        # Only doing them one at a time shows which of them ends a process.
                        runs[job], in_batches, results = range(batch.start, runs[job].stop), False, []
                employ(job)
                yield from enumerate(results, batch.start)

    def _worker(self, job: int) -> "_Worker[A, T] | None":
        if job not in self._hired:
            with suppress(OSError):
                self._lifeline = self._lifeline or os.pipe()
                self._hired[job] = _Worker(self._work, self._lifeline)
        return self._hired.get(job)


def _next_batch(runs: list[range], job: int, is_half: bool) -> range:
    """Take the next task of a job's run, or its near half. An empty run is refilled from the longest."""
    if not runs[job]:
        longest = max(range(len(runs)), key=lambda other: len(runs[other]))
        run = runs[longest]
        runs[longest], runs[job] = run[: len(run) // 2], run[len(run) // 2 :]
    run = runs[job]
    size = (len(run) + 1) // 2 if is_half else 1
    runs[job] = run[size:]
    return run[:size]


class _Worker(Generic[A, T]):
    def __init__(self, work: Callable[[A], T], lifeline: tuple[int, int]) -> None:
        from multiprocessing.connection import Pipe

        self.pipe, far_end = Pipe()
        # Python warns of the only other thread, which is waiting for this one.
        with far_end, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            # The worker keeps SIGINT blocked, so that only the parent answers Ctrl-C.
            usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                self._pid = os.fork()
                if not self._pid:
                    _serve(work, far_end, lifeline)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, usual)

    def start(self, tasks: Sequence[A]) -> None:
        with suppress(OSError):  # `results` finds that it has died.
            self.pipe.send(tasks)

    def results(self) -> list[T] | None:
        try:
            result: list[T] | Exception = self.pipe.recv()
        except (EOFError, OSError):
            return None
        if isinstance(result, Exception):
            raise result
        return result

    def end(self) -> None:
        self.pipe.close()
        with suppress(OSError):
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)


def _serve(work: Callable[[A], object], pipe: "Connection", lifeline: tuple[int, int]) -> NoReturn:
    """A worker's loop. It ends when the parent does, since only the parent holds `lifeline` open."""

    def end_with_parent() -> None:
        os.read(lifeline[0], 1)
        os._exit(0)

    try:
        os.close(lifeline[1])
        threading.Thread(target=end_with_parent, daemon=True).start()
        while True:
            tasks = pipe.recv()
            try:
                result: object = [work(task) for task in tasks]
            except Exception as error:
                import traceback

                error.add_note("".join(traceback.format_tb(error.__traceback__)))
                result = error
            pipe.send(result)
    finally:
        os._exit(1)
