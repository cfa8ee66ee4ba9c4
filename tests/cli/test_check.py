import json

import pytest

from prefixlint import __version__
from prefixlint.report import FORMATS
from tests.cli.workspace import BROKEN, CLEAN, DATED, HEADER, RANDOM, THREE_FILES, asker

WARNED = HEADER + "STARTED = datetime.now()\n" + asker(system='f"Up since {STARTED}. {POLICY}"')
IN_PROMPT = [("clock-in-prefix", "app/prompt.py", 4)]


def test_version(workspace):
    assert workspace.run("--version").stdout == f"prefixlint {__version__}\n"


@pytest.mark.parametrize(
    ("code", "statuses"),
    [(BROKEN, [1, 1, 1, 0]), (WARNED, [0, 1, 1, 0]), (DATED, [0, 0, 1, 0]), (CLEAN, [0, 0, 0, 0])],
    ids=["error", "warning", "note", "clean"],
)
def test_the_exit_status_follows_fail_on(workspace, code, statuses):
    workspace.write({"app.py": code})
    levels = ["error", "warning", "note", "never"]
    assert [workspace.run("check", "--fail-on", level).exit_code for level in levels] == statuses
    assert workspace.run("check").exit_code == statuses[1]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_status_and_the_same_text_in_a_file(workspace, format, tmp_path):
    workspace.write({"app.py": BROKEN})
    printed = workspace.run("check", "--format", format)
    written = workspace.run("check", "--format", format, "--output", str(tmp_path / "out"))
    assert (printed.exit_code, written.exit_code, written.stdout, printed.stderr) == (1, 1, "", "")
    assert (tmp_path / "out").read_text(encoding="utf-8") == printed.stdout


def test_notes_are_hidden_but_counted(workspace):
    workspace.write({"app.py": DATED})
    report = workspace.report()
    assert (report["findings"], report["summary"]["notes_hidden"]) == ([], 1)
    assert workspace.findings("--notes") == [("clock-in-prefix", "app.py", 6)]


def test_findings_are_sorted_by_severity_then_cost_then_place(workspace):
    workspace.write({"a.py": WARNED, "b.py": BROKEN, "c.py": BROKEN, "d.py": BROKEN.replace("400", "900")})
    assert [path for _, path, _ in workspace.findings()] == ["d.py", "b.py", "c.py", "a.py"]


def test_rules_are_selected_by_option_and_by_path(workspace):
    workspace.write({"a.py": BROKEN, "b.py": RANDOM, "batch/c.py": BROKEN})
    workspace.write({".prefixlint.yaml": "overrides: [{paths: [batch/], ignore: [clock-in-prefix]}]"})

    def paths(*arguments):
        return sorted(path for _, path, _ in workspace.findings(*arguments))

    assert paths() == ["a.py", "b.py"]
    assert paths("--ignore", "unsorted-dump,random-in-prefix") == ["a.py"]
    assert paths("--select", "clock-in-prefix") == ["a.py", "batch/c.py"]


def test_the_model_and_traffic_reach_the_price(workspace):
    workspace.write({"app.py": BROKEN})
    cost = workspace.report("--model", "gpt-4o", "--requests-per-day", "10000")["findings"][0]["cost"]
    assert cost["model"] == "gpt-4o"
    assert cost["usd_per_month"] == pytest.approx(cost["usd_per_1k_requests"] * 300, rel=0.01)


def test_the_total_is_charged_only_for_reported_findings(workspace):
    workspace.write({"app.py": BROKEN})
    assert "Avoidable cost" in workspace.run("check").stdout
    assert "Avoidable cost" not in workspace.run("check", "--ignore", "clock-in-prefix").stdout


@pytest.mark.parametrize("path", ["app/clock.py", "app/prompt.py", "app/chat.py", "app", "./app/../app/"])
def test_any_file_on_the_trail_reports_the_finding(workspace, path):
    workspace.write(THREE_FILES)
    assert workspace.findings(path) == IN_PROMPT


def test_a_file_off_the_trail_is_quiet(workspace):
    workspace.write(THREE_FILES | {"app/old.py": b"\0"})
    report = workspace.report("app/maths.py", "--strict")
    assert report["findings"] == report["prompts"] == report["summary"]["skipped"] == []
    assert report["summary"]["files"] == 1


def test_paths_are_relative_to_the_working_directory_and_fingerprints_are_not(workspace, monkeypatch):
    workspace.write(THREE_FILES | {"docs/index.md": ""})
    (at_root,) = workspace.report()["findings"]
    monkeypatch.chdir("docs")
    report = workspace.report("../app/clock.py")
    assert report["findings"][0]["locations"][0]["path"] == "../app/prompt.py"
    assert report["findings"][0]["fingerprint"] == at_root["fingerprint"]
    assert report["prompts"][0]["path"] == "../app/chat.py"


def test_each_project_keeps_its_own_config(workspace):
    workspace.write({"a/app.py": BROKEN, "a/.prefixlint.yaml": "model: gpt-4o"})
    workspace.write({"b/app.py": BROKEN, "b/.prefixlint.yaml": ""})
    report = workspace.report("a", "b")
    models = {each["locations"][0]["path"]: each["cost"]["model"] for each in report["findings"]}
    assert models == {"a/app.py": "gpt-4o", "b/app.py": "gpt-4.1"}
    assert len({each["fingerprint"] for each in report["findings"]}) == report["summary"]["files"] == 2
    assert "each of 2 prompts" in workspace.run("check", "a", "b").stdout
    assert "one project" in workspace.error("check", "a", "b", "--write-baseline", "old.json")


@pytest.mark.parametrize("path", ["scripts/run.py", "tests/test_app.py", "ignored.py"])
def test_a_named_file_is_checked_unless_exclusion_is_forced(workspace, path):
    workspace.write({path: BROKEN, ".prefixlint.yaml": "exclude: [scripts/]", ".gitignore": "ignored.py"})
    assert workspace.findings() == workspace.findings(path, "--force-exclude") == []
    assert workspace.findings(path) == [("clock-in-prefix", path, 6)]


@pytest.mark.parametrize(
    "content", [b"\0", b"def broken(:\n", b"x = = 1\n", b'system_prompt = f"It is {now}\n']
)
def test_a_skipped_file_is_named_and_the_others_are_checked(workspace, content):
    workspace.write({"app.py": BROKEN, "old.py": content})
    result = workspace.run("check", "--format", "json")
    assert result.exit_code == 1
    assert result.stderr.startswith("warning: skipped old.py: ")
    assert json.loads(result.stdout)["summary"]["skipped"][0]["path"] == "old.py"
    strict = workspace.run("check", "--format", "json", "--strict", "--fail-on", "never")
    assert (strict.exit_code, strict.stdout) == (2, result.stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "nowhere"], "no such file or folder: nowhere"),
        (["check", "a\n::error::\x1b[0m"], r"a ::error::\x1b[0m"),
        (["check", "--select", "clock"], "--select: unknown rule `clock`; did you mean `clock-in-prefix`?"),
        (["check", "--select", ""], "expected rule names"),
        (["check", "--format", "xml"], "'xml' is not one of"),
        (["check", "--requests-per-day", "nan"], "expected a number above 0"),
        (["check", "--config", "nowhere.toml"], "cannot read nowhere.toml"),
        (["check", "--output", "nowhere/out"], "cannot write nowhere/out"),
        (["check", "--output", "."], "it is a folder"),
        (["check", "--output", "app.py"], "would overwrite the source file"),
        (["check", "--output", "b", "--write-baseline", "b"], "would overwrite the baseline"),
        (["check", "--write-baseline", "b", "--base", "main"], "cannot be used with"),
        (["chek"], "did you mean `check`?"),
        (["app.py"], "did you mean `prefixlint check app.py`?"),
        (["rule", "clock"], "did you mean `clock-in-prefix`?"),
        (["show", "nowhere.py:3"], "no such file or folder: nowhere.py"),
        (["show", ".:3"], "is a folder"),
    ],
)
def test_a_wrong_call_gives_one_line(workspace, arguments, message):
    workspace.write({"app.py": BROKEN})
    assert message in workspace.error(*arguments)
    assert (workspace.root / "app.py").read_text() == BROKEN
