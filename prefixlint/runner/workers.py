"""Doing numbered tasks in forked processes, which share all that has been read so far.

Each worker starts on its own run of neighbouring tasks, since those need the same definitions parsed. One
that runs out takes the far half of the longest run that is left.
"""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")

MAX_DEFAULT_JOBS = 8
"""Each worker parses shared code again and holds its own copy, so more cost memory and gain little."""


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_DEFAULT_JOBS)


def results_of(work: Callable[[int], T], count: int, jobs: int) -> Iterator[tuple[int, T | None]]:
    """Each number below `count` with its result, in any order. None where the task ended its process."""
    jobs = min(jobs, count) if hasattr(os, "fork") else 1
    runs = [range(count * job // jobs, count * (job + 1) // jobs) for job in range(jobs)]
    if jobs > 1:
        yield from _in_workers(work, runs)
    # All of them with one job, and otherwise those for which the system gave no process.
    yield from ((number, work(number)) for run in runs for number in run)


def _in_workers(work: Callable[[int], T], runs: list[range]) -> Iterator[tuple[int, T | None]]:
    from multiprocessing.connection import wait

    workers: dict[Any, _Worker[T]] = {}
    lifeline = os.pipe()

    def hire(job: int) -> None:
        with suppress(OSError):
            worker = _Worker(work, job, lifeline)
            workers[worker.pipe] = worker
            employ(worker)

    def employ(worker: _Worker[T]) -> None:
        if (number := _next_task(runs, worker.job)) is None:
            workers.pop(worker.pipe).end()
        else:
            worker.start(number)

    try:
        for job in range(len(runs)):
            hire(job)
        while workers:
            for pipe in wait(list(workers)):
                worker = workers[pipe]
                number, result = worker.number, worker.result()
                if result is None:
                    workers.pop(pipe).end()
                    hire(worker.job)
                else:
                    employ(worker)
                yield number, result
    finally:
        for worker in workers.values():
            worker.end()
        for end in lifeline:
            os.close(end)


def _next_task(runs: list[range], job: int) -> int | None:
    if not runs[job]:
        longest = max(range(len(runs)), key=lambda other: len(runs[other]))
        run = runs[longest]
        runs[longest], runs[job] = run[: len(run) // 2], run[len(run) // 2 :]
    number, runs[job] = next(iter(runs[job]), None), runs[job][1:]
    return number


class _Worker(Generic[T]):
    def __init__(self, work: Callable[[int], T], job: int, lifeline: tuple[int, int]) -> None:
        from multiprocessing.connection import Pipe

        self.job = job
        self.number = 0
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

    def start(self, number: int) -> None:
        self.number = number
        with suppress(OSError):  # `result` finds that it has died.
            self.pipe.send(number)

    def result(self) -> T | None:
        try:
            result: T | Exception = self.pipe.recv()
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


def _serve(work: Callable[[int], object], pipe: "Connection", lifeline: tuple[int, int]) -> NoReturn:
    """A worker's loop. It ends when the parent does, since only the parent holds `lifeline` open."""

    def end_with_parent() -> None:
        os.read(lifeline[0], 1)
        os._exit(0)

    try:
        os.close(lifeline[1])
        threading.Thread(target=end_with_parent, daemon=True).start()
        while True:
            number = pipe.recv()
            try:
                result = work(number)
            except Exception as error:
                import traceback

                error.add_note("".join(traceback.format_tb(error.__traceback__)))
                result = error
            pipe.send(result)
    finally:
        os._exit(1)
