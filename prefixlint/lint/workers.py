"""Doing numbered tasks in forked processes, which share all that has been read so far.

Each worker starts on its own run of neighbouring tasks, since those need the same definitions parsed. One
that runs out takes the far half of the longest run that is left.
"""

import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar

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

    def hire(job: int) -> None:
        with suppress(OSError):
            worker = _Worker(work, job, list(workers))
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


def _next_task(runs: list[range], job: int) -> int | None:
    if not runs[job]:
        longest = max(range(len(runs)), key=lambda other: len(runs[other]))
        run = runs[longest]
        runs[longest], runs[job] = run[: len(run) // 2], run[len(run) // 2 :]
    number, runs[job] = next(iter(runs[job]), None), runs[job][1:]
    return number


class _Worker(Generic[T]):
    def __init__(self, work: Callable[[int], T], job: int, other_pipes: "list[Connection]") -> None:
        from multiprocessing import get_context

        self.job = job
        self.number = 0
        context = get_context("fork")
        self.pipe, far_end = context.Pipe()
        # Python ends a daemon process as it exits, which is what stops the workers after Ctrl-C.
        self._process = context.Process(
            target=_serve, args=(work, far_end, [self.pipe, *other_pipes]), daemon=True
        )
        # Python warns of the only other thread, which is waiting for this one.
        with far_end, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                self._process.start()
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
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(work: Callable[[int], object], pipe: "Connection", inherited: "list[Connection]") -> None:
    """Runs with SIGINT blocked, so that only the parent answers Ctrl-C."""
    # While a worker holds the parent's ends open, nobody would notice that the parent was killed.
    for other in inherited:
        other.close()
    with suppress(EOFError, OSError):
        while True:
            number = pipe.recv()
            try:
                result = work(number)
            except Exception as error:
                import traceback

                error.add_note("".join(traceback.format_tb(sys.exc_info()[2])))
                result = error
            pipe.send(result)
