"""The folder can be damaged, shared, read-only or planted, and the result stays the same."""

import os
import shutil
import signal

import pytest

from prefixlint.cache import folder, memory
from prefixlint.cache.folder import Folder
from prefixlint.cache.memory import Memory, opened, remembered
from tests.cache.runs import CALLER, CLOCK_STAMP, FILES, checked, faults, finish, outcome, start
from tests.cli.workspace import Workspace


def cache_of(workspace):
    return workspace.root / folder.NAME


def contents(path):
    return {each.name: each.read_bytes() for each in path.iterdir()}


def test_it_ignores_itself_in_git(workspace):
    workspace.commit(FILES)
    outcome(workspace)
    assert (cache_of(workspace) / "tasks").exists()
    assert workspace.git("status", "--porcelain") == ""


def test_no_cache_neither_reads_nor_writes_it(warm, rebuilt):
    outcome(warm, "--no-cache")
    assert "answer" in rebuilt
    shutil.rmtree(cache_of(warm))
    outcome(warm, "--no-cache")
    assert not cache_of(warm).exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"gpt-4.1", b"gpt-4.2"),
    ],
    ids=["emptied", "cut short", "altered"],
)
def test_a_damaged_cache_is_replaced(warm, rebuilt, damage):
    for path in cache_of(warm).glob("[!.]*"):
        path.write_bytes(damage(path.read_bytes()))
    checked(warm)
    rebuilt.clear()
    outcome(warm)
    assert rebuilt == []


def test_a_cache_that_came_with_the_checkout_is_not_believed(warm, tmp_path, monkeypatch):
    warm.write({"app/clock.py": CLOCK_STAMP})
    with monkeypatch.context() as forger:
        forger.setattr("prefixlint.requests.roots.rebuild", lambda *_: [])
        outcome(warm)
    assert warm.findings() == []  # Its maker believes it.
    clone = Workspace(shutil.copytree(warm.root, tmp_path / "clone" / warm.root.name))
    monkeypatch.chdir(clone.root)
    assert faults(checked(clone))


@pytest.mark.parametrize("link", ["", ".gitignore", "tasks"])
def test_nothing_is_written_through_a_link(workspace, tmp_path, link):
    workspace.write(FILES)
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_text("precious")
    (cache_of(workspace) / link).parent.mkdir(exist_ok=True)
    (cache_of(workspace) / link).symlink_to(outside / "file" if link else outside)
    checked(workspace)
    assert contents(outside) == {"file": b"precious"}


def test_a_file_in_its_place_is_left_alone(workspace):
    workspace.write(FILES | {folder.NAME: "mine"})
    checked(workspace)
    assert cache_of(workspace).read_text() == "mine"


@pytest.mark.parametrize("is_filled", [False, True])
def test_a_read_only_project_is_checked_in_silence(warm, monkeypatch, is_filled):
    def refuse(*_, **__):
        raise PermissionError

    if not is_filled:
        shutil.rmtree(cache_of(warm))
    warm.write({"app/clock.py": CLOCK_STAMP})
    # Modes would not stop a test that runs as root.
    monkeypatch.setattr(os, "mkdir", refuse)
    monkeypatch.setattr(os, "open", refuse)
    assert faults(checked(warm))


def test_two_runs_at_once(workspace):
    workspace.write(FILES | {"app/jobs.py": CALLER})
    results = [finish(process) for process in [start(), start()]]
    assert results == [outcome(workspace), outcome(workspace, "--no-cache")]


def test_a_run_that_is_killed_while_it_writes(warm, monkeypatch):
    warm.write({"app/clock.py": CLOCK_STAMP})
    prelude = "import os; os.replace = lambda *_: os.kill(os.getpid(), 9)"
    assert finish(start(prelude=prelude))[0] == -signal.SIGKILL
    (draft,) = cache_of(warm).glob("*.draft")
    monkeypatch.setattr(folder, "DRAFT_SECONDS", -1)
    assert faults(checked(warm))
    assert not draft.exists()


def test_the_base_is_kept_apart_and_a_trial_of_a_fix_leaves_no_mark(workspace, rebuilt):
    workspace.commit(FILES)
    workspace.write({"app/clock.py": CLOCK_STAMP})
    outcome(workspace)
    rebuilt.clear()
    outcome(workspace, "--base", "main")
    outcome(workspace)
    outcome(workspace, "--base", "main")
    assert rebuilt == ["answer", "answer_again"]
    assert faults(checked(workspace, "--base", "main"))
    outcome(workspace)
    before = contents(cache_of(workspace))
    diffs = [
        workspace.run("check", "--diff", "--unsafe-fixes", *more).stdout for more in ([], ["--no-cache"])
    ]
    assert diffs[0] == diffs[1] != ""
    assert contents(cache_of(workspace)) == before


def test_the_last_commit_is_not_analysed_again_however_many_edits_are_tried(workspace, rebuilt):
    workspace.commit(FILES)
    outcome(workspace)
    for attempt in range(5):
        workspace.write({"app/clock.py": CLOCK_STAMP.replace("isoformat()", f"isoformat() + '{attempt}'")})
        rebuilt.clear()
        outcome(workspace, "--base", "main")
        assert rebuilt == ["answer", "answer_again"]


def test_another_salt_or_an_oversized_file_counts_as_absent(workspace, monkeypatch):
    Folder(workspace.root, b"one", is_writable=True).write({"name": b"value" * 100})
    assert Folder(workspace.root, b"one", is_writable=True).read("name") == b"value" * 100
    assert Folder(workspace.root, b"two", is_writable=True).read("name") is None
    monkeypatch.setattr(folder, "MAX_FILE_BYTES", 499)
    assert Folder(workspace.root, b"one", is_writable=True).read("name") is None


def test_a_full_shelf_drops_its_oldest_entries(workspace, monkeypatch):
    monkeypatch.setattr(memory, "SHELF_BYTES", 300)

    def run(text):
        kept = Memory(Folder(workspace.root, b"", is_writable=True))
        with opened(kept):
            values = [remembered("shelf", (key,), str, lambda: text * 100) for key in range(3)]
        kept.folder.write(kept.altered_files())
        return [value[0] for value in values]

    assert [run("a"), run("b")] == [["a", "a", "a"], ["b", "a", "a"]]


def test_the_catalog_is_the_same_from_the_cache(workspace):
    from prefixlint.catalog.libraries import Library
    from prefixlint.catalog.loading import read_folder
    from prefixlint.catalog.provider_schema import Platform
    from prefixlint.catalog.rules import Rule

    def catalog():
        kinds = {"": Rule, "libraries": Library, "providers": Platform}
        return repr([list(read_folder(name, schema, ())) for name, schema in kinds.items()])

    kept = Memory(Folder(workspace.root, b"", is_writable=True))
    with opened(kept):
        assert catalog() == catalog()
    assert kept.shelf("catalog")
