import json
from pathlib import Path

import pytest

from prefixlint.findings.fingerprints import digest, unformatted
from tests.cli.workspace import BROKEN, CLEAN, HEADER, RANDOM, asker
from tests.projects.cases import read_cases

VERSION_1 = Path(__file__).with_name("baseline-version-1.json")


def accepted(workspace):
    records = json.loads((workspace.root / "old.json").read_text())["findings"].values()
    return [(record["rule"], record["uses"][0]["made"]) for record in records]


@pytest.fixture
def adopted(workspace):
    workspace.write({"b.py": RANDOM, "a.py": BROKEN, ".prefixlint.yaml": "baseline: old.json"})
    result = workspace.run("check", "--write-baseline", "old.json")
    assert (result.exit_code, result.stderr) == (0, "baseline: findings accepted in old.json: 2\n")
    return workspace


BOTH = [("clock-in-prefix", "a.py::answer"), ("random-in-prefix", "b.py::answer")]


def test_the_file_is_sorted_and_a_second_write_changes_nothing(adopted):
    first = (adopted.root / "old.json").read_bytes()
    assert accepted(adopted) == BOTH
    adopted.run("check", "--write-baseline", "old.json")
    assert (adopted.root / "old.json").read_bytes() == first


def test_the_configured_baseline_applies_from_any_folder(adopted, monkeypatch):
    (adopted.root / "docs").mkdir()
    monkeypatch.chdir("docs")
    report = adopted.report("..")
    assert (report["findings"], report["summary"]["baselined"]) == ([], 2)


def test_a_version_1_file_still_matches(workspace):
    workspace.write({"app.py": BROKEN, "old.json": "\ufeff" + VERSION_1.read_text().replace("\n", "\r\n")})
    (fingerprint,) = json.loads(VERSION_1.read_text())["findings"]
    assert workspace.report()["findings"][0]["fingerprint"] == fingerprint
    assert workspace.findings("--baseline", "old.json") == []
    # Only the digest of the prompt's text ties this to the entry.
    (workspace.root / "app.py").unlink()
    workspace.write({"moved.py": BROKEN.replace("answer", "reply")})
    assert workspace.findings("--baseline", "old.json") == []


def test_pruning_removes_what_is_fixed_and_accepts_nothing(adopted):
    adopted.write({"a.py": CLEAN, "c.py": BROKEN.replace("It is", "Translate at").replace("answer", "other")})
    assert adopted.report()["summary"]["baseline_stale"] == 1
    assert adopted.findings("--prune-baseline") == [("clock-in-prefix", "c.py", 6)]
    assert accepted(adopted) == BOTH[1:]
    assert adopted.report()["summary"]["baseline_stale"] == 0


@pytest.mark.parametrize("action", [["--prune-baseline"], ["--write-baseline", "old.json"]])
@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({}, ["b.py"]),
        ({"a.py": CLEAN}, ["b.py"]),
        ({}, ["--select", "random-in-prefix"]),
        ({"a.py": BROKEN + "def broken(:\n"}, []),
    ],
)
def test_a_partial_run_loses_no_entry(adopted, action, files, arguments):
    adopted.write(files)
    is_unreadable = "broken" in files.get("a.py", "")
    assert adopted.run("check", *action, *arguments).exit_code == (2 if is_unreadable else 0)
    assert accepted(adopted) == BOTH


@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"prefixlint-baseline": 1, "findings": {"a', "is damaged"),
        (b'{"prefixlint-baseline": 1, "findings": {"a": {}}}', "is damaged"),
        (b'{"name": "package"}', "is not a baseline"),
        (b"{\n<<<<<<< HEAD\n", "merge conflict markers"),
        (b'{"prefixlint-baseline": 2, "findings": 0}', "version 2 baseline"),
        ("{}".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_damaged_file_is_refused_and_left_whole(workspace, option, content, message):
    workspace.write({"old.json": content})
    assert message in workspace.error("check", option, "old.json")
    assert (workspace.root / "old.json").read_bytes() == content


def test_a_missing_baseline_says_how_to_make_one(workspace):
    assert "--write-baseline" in workspace.error("check", "--baseline", "old.json")
    assert "needs --baseline" in workspace.error("check", "--prune-baseline")


@pytest.fixture
def upgraded(workspace):
    project = Path(__file__).with_name("adopted-with-0.1.0.md")
    (case,) = read_cases(project.read_text())
    workspace.write(case.files | {"old.json": project.with_suffix(".json").read_bytes()})
    return workspace


def test_a_file_from_the_first_release_accepts_what_is_now_named_or_traced_otherwise(upgraded):
    old_rules = {rule for rule, _ in accepted(upgraded)}
    assert "changing-text" in {rule for rule, *_ in upgraded.findings()} - old_rules
    report = upgraded.report("--baseline", "old.json")
    assert (report["findings"], report["summary"]["baseline_stale"]) == ([], 0)


def test_a_file_from_the_first_release_accepts_no_new_value(upgraded):
    code = (upgraded.root / "named.py").read_text()
    upgraded.write({"named.py": code.replace("Legal. ", "Legal {random.random()}. ") + "import random\n"})
    assert [rule for rule, *_ in upgraded.findings("--baseline", "old.json")] == ["random-in-prefix"]


@pytest.mark.parametrize(
    ("edit", "expected"), [("stamp = now", []), ("stamp = str(now)", ["clock-in-prefix"])]
)
def test_a_note_of_the_first_release_holds_while_its_line_is_unedited(workspace, edit, expected):
    """That release could take another line for the one that places the value."""
    line = "stamp = now"
    code = HEADER + asker(system='f"{stamp} {POLICY}"', before=f"now = datetime.now()\n{edit}\n")
    entry = (
        VERSION_1.read_text().replace("error", "note").replace("abd52fc7a99796a1", digest(unformatted(line)))
    )
    workspace.write({"app.py": code, "old.json": entry})
    assert [rule for rule, *_ in workspace.findings("--baseline", "old.json")] == expected
