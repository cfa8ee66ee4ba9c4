"""The output is the same however the work is shared out."""

import json
import os
import signal
import time
from contextlib import closing

import pytest

from prefixlint.requests import roots
from prefixlint.runner import stack, workers
from prefixlint.runner.workers import Workers
from tests.cache.runs import CALLER, CLOCK_STAMP, FILES, HEIR, checked, faults, finish, outcome, start

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="without fork there is one process")

FAULTY = FILES | {
    "app/clock.py": CLOCK_STAMP,
    "app/jobs.py": CALLER + HEIR,
    "app/open.py": "x = (\n",
    "app/wrong.py": "def f():\n    return = 1\n",
}


def test_output_is_identical_across_hash_seeds_file_order_jobs_and_cache_state(workspace):
    workspace.write(FAULTY)
    backwards = """
import contextlib, os
scandir = os.scandir
os.scandir = lambda path: contextlib.nullcontext(list(scandir(path))[::-1])
"""
    results = {
        finish(start(*arguments, prelude=prelude, PYTHONHASHSEED=str(seed)))
        for seed, (arguments, prelude) in enumerate(
            [(["--no-cache", "-j1"], ""), (["--no-cache", "-j2"], backwards), (["-j5"], ""), ([], "")]
        )
    }
    ((_, stdout, _),) = results
    report = json.loads(stdout)
    assert len(report["findings"]) >= 3
    assert [each["path"] for each in report["summary"]["skipped"]] == ["app/open.py", "app/wrong.py"]


def test_what_workers_found_is_cached_with_what_it_rests_on(workspace, rebuilt):
    workspace.write(FILES)
    outcome(workspace, "-j3")
    workspace.write({"app/clock.py": CLOCK_STAMP})
    outcome(workspace, "-j1")
    assert rebuilt == ["answer", "answer_again"]
    assert faults(checked(workspace))


@pytest.mark.parametrize("failure", ["crash", "memory"])
def test_a_prompt_that_the_machine_fails_is_named_and_tried_again(workspace, monkeypatch, failure):
    workspace.write(FAULTY)
    monkeypatch.delenv("PREFIXLINT_DEBUG")
    rebuild = roots.rebuild

    def failing(world, root):
        if getattr(root, "name", "") not in ("relay_rules", "go"):  # The caller is a root too.
            return rebuild(world, root)
        if failure == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(roots, "rebuild", failing)
        report = workspace.report("-j2")
    reasons = {each["path"]: each["reason"] for each in report["summary"]["skipped"]}
    cause = "its process crashed" if failure == "crash" else "MemoryError"
    assert reasons["app/relay.py"] == f"the prompt at line 2 could not be analysed ({cause})"
    assert {rule for rule, _ in faults(report)} == {"clock-in-prefix"}
    assert "random-in-prefix" in {rule for rule, _ in faults(checked(workspace))}


@pytest.mark.parametrize("is_ctrl_c", [True, False], ids=["Ctrl-C", "killed"])
def test_the_workers_end_with_the_run_in_silence(workspace, tmp_path, is_ctrl_c):
    workspace.write(FILES)
    prelude = f"""
import os, signal, time, prefixlint.requests.roots
signal.signal(signal.SIGINT, signal.default_int_handler)
def rebuild(*_):
    open({str(tmp_path)!r} + f"/{{os.getpid()}}.pid", "w").close()
    time.sleep(90)
prefixlint.requests.roots.rebuild = rebuild
"""
    process = start("-j2", prelude=prelude)
    while len(list(tmp_path.glob("*.pid"))) < 2 and process.poll() is None:
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGINT) if is_ctrl_c else process.kill()
    # The workers share the pipes, so this also waits for them to end.
    assert finish(process) == (130 if is_ctrl_c else -signal.SIGKILL, "", "")


def results_of(work, count, jobs, **options):
    with closing(Workers(work)) as pool:
        return dict(pool.results(range(count), jobs, **options))


def test_workers_keep_what_they_have_learnt_for_the_next_tasks():
    seen = []
    with closing(Workers(lambda task: seen.append(task) or list(seen))) as pool:
        assert list(pool.results(["first"], 1)) == [(0, ["first"])]
        assert list(pool.results(["second"], 1)) == [(0, ["first", "second"])]
    assert seen == []


def test_a_crash_in_a_batch_loses_only_the_task_that_caused_it():
    def work(number):
        return os.kill(os.getpid(), signal.SIGKILL) if number == 3 else str(number)

    expected = {number: None if number == 3 else str(number) for number in range(40)}
    assert results_of(work, 40, 2, are_brief=True) == expected


def test_chores_are_done_while_the_workers_are_busy():
    reading, writing = os.pipe()
    chores = [lambda: os.write(writing, b"x")]
    assert results_of(lambda _: os.read(reading, 1), 1, 1, meanwhile=chores) == {0: b"x"}
    os.close(reading)
    os.close(writing)


def test_each_task_is_done_once_and_neighbours_stay_together():
    done = results_of(lambda number: os.getpid(), 200, 2)
    assert sorted(done) == list(range(200))
    assert len(set(done.values()) - {os.getpid()}) == 2
    assert sum(done[number] != done[number + 1] for number in range(199)) < 20


def test_an_error_in_a_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        results_of(lambda number: 1 / number, 4, 2)


def test_the_work_is_done_where_the_system_gives_no_process(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert results_of(str, 3, 2) == {0: "0", 1: "1", 2: "2"}


def test_the_default_is_capped(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(500), raising=False)
    assert workers.default_jobs() == workers.MAX_DEFAULT_JOBS


def test_garbage_is_collected_once_there_is_much(monkeypatch):
    freed = []

    class Cycle:
        def __del__(self):
            freed.append(True)

    def work():
        cycle = Cycle()
        cycle.itself = cycle
        del cycle
        stack.collect_if_crowded()
        before = list(freed)
        monkeypatch.setattr(stack, "CROWD", -1)
        stack.collect_if_crowded()
        return before, list(freed)

    assert stack.run_deep(work) == ([], [True])
