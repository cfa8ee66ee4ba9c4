import tomllib
from pathlib import Path

import pytest
import yaml
from pre_commit.clientlib import load_config

from prefixlint.runner import config_edits
from tests.cli.workspace import BROKEN, CLEAN, DATED, RANDOM

HOOKS = ".pre-commit-config.yaml"
BASELINE = ".prefixlint-baseline.json"
OTHER = "repo: meta\n{0}  hooks:\n{0}    - id: identity  # why\n"


def contents(workspace):
    return {path.name: path.read_bytes() for path in workspace.root.iterdir() if path.is_file()}


def init(workspace, *arguments):
    result = workspace.run("init", *arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_todays_findings_are_accepted_and_a_new_one_fails(workspace):
    workspace.commit({"app.py": BROKEN, "pyproject.toml": '[project]\nname = "app"  # ours'})
    assert "1 finding accepted" in init(workspace)
    assert (
        Path("pyproject.toml").read_text().startswith('[project]\nname = "app"  # ours\n\n[tool.prefixlint]')
    )
    assert load_config(HOOKS)["repos"][0]["repo"] == "local"
    assert workspace.run("check").exit_code == 0
    assert len(workspace.findings("--no-baseline")) == 1
    workspace.write({"new.py": RANDOM})
    assert workspace.run("check").exit_code == 1


def test_a_second_run_changes_nothing_and_accepts_nothing_new(workspace):
    workspace.commit({"app.py": BROKEN})
    init(workspace)
    workspace.write({"new.py": RANDOM})
    before = contents(workspace)
    assert "1 finding not in it" in init(workspace)
    assert contents(workspace) == before


def test_notes_are_accepted_where_they_would_fail_the_check(workspace):
    workspace.write({"app.py": DATED, ".prefixlint.yaml": "fail-on: note"})
    init(workspace)
    assert workspace.run("check").exit_code == 0


def test_a_clean_project_outside_git_gets_only_a_config(workspace):
    workspace.write({"app.py": CLEAN})
    assert "not a git repository" in init(workspace)
    assert sorted(contents(workspace)) == [".prefixlint.yaml", "app.py"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "pyproject.toml",
            '[tool.prefixlint] # a\nfail-on = "error"\n[[tool.prefixlint.overrides]]\npaths = ["x"]\n',
        ),
        ("pyproject.toml", '[[tool.prefixlint.overrides]]\r\npaths = ["x"]\r\n'),
        (".prefixlint.yml", "# ours\nfail-on: error"),
    ],
)
def test_existing_settings_only_gain_the_baseline(workspace, name, text):
    workspace.commit({"app.py": BROKEN, name: text})
    init(workspace)
    lines = Path(name).read_bytes().decode().splitlines()
    assert [line for line in lines if line in text.splitlines()] == text.splitlines()
    assert workspace.report()["summary"]["baselined"] == 1


@pytest.mark.parametrize("name", [HOOKS, BASELINE])
def test_a_damaged_file_stops_it_before_anything_is_written(workspace, name):
    workspace.commit({"app.py": BROKEN, name: "repos: [{"})
    before = contents(workspace)
    assert name in workspace.error("init")
    assert contents(workspace) == before


def test_a_home_folder_that_is_kept_in_git_gets_no_hook(workspace, monkeypatch):
    monkeypatch.setenv("HOME", str(workspace.root))
    workspace.commit({"chat/app.py": CLEAN})
    assert "No hook" in init(workspace, "chat")
    assert contents(workspace) == {}


def test_the_hook_of_a_package_is_kept_to_that_package(workspace):
    workspace.commit({"chat/app.py": CLEAN, "chat/.prefixlint.yaml": "model: gpt-5.4\n"})
    init(workspace, "chat")
    assert load_config(HOOKS)["repos"][0]["hooks"][0]["exclude"] == "^(?!chat/)"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# nothing yet",
        "repos: []  # soon\nfail_fast: true\n",
        "repos:\n",
        "---\nrepos:\n- " + OTHER.format(""),
        "repos:\n    -   repo: meta\n        hooks: [{id: identity}]",
        "repos:\n  # first\n  - " + OTHER.format("  ") + "\n# the service\nci:\n  skip: [a]\n",
        "\ufeffrepos:\r\n  - " + OTHER.format("  ").replace("\n", "\r\n"),
        "repos:\n  - repo: meta\n    hooks:\n      - id: identity\n        files: |\n          a\nci: {}\n",
    ],
)
def test_the_hook_goes_last_and_every_line_stays(text):
    edited = config_edits.pre_commit_with(text, config_edits.hook_entry())
    assert yaml.safe_load(edited)["repos"][-1]["hooks"][0]["id"] == "prefixlint"
    lines = iter(edited.splitlines())
    assert all(line in lines for line in text.replace(" []", "").splitlines())
    assert edited.count("\r\n") in (0, edited.count("\n"))
    assert "# the service\nci:" in edited or "ci:\n" not in text


def test_a_layout_with_no_place_for_the_lines_is_left_alone(workspace):
    files = {HOOKS: "repos: [{repo: meta, hooks: [{id: identity}]}]\n", "pyproject.toml": "tool = {a = 1}\n"}
    workspace.commit({"app.py": BROKEN, **files})
    assert "Put this under `repos`" in init(workspace)
    assert {name: Path(name).read_text() for name in files} == files
    assert workspace.run("check").exit_code == 0


def test_a_byte_order_mark_and_line_ends_are_kept():
    edited = config_edits.pyproject_with("\ufeff[project]\r\n", {"fail-on": "note"})
    assert edited == '\ufeff[project]\r\n\r\n[tool.prefixlint]\r\nfail-on = "note"\r\n'
    assert tomllib.loads(edited[1:])["tool"]["prefixlint"] == {"fail-on": "note"}


def test_the_entry_runs_as_the_published_hook_does():
    (published,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    (local,) = yaml.safe_load(config_edits.hook_entry())[0]["hooks"]
    keys = ("id", "entry", "require_serial", "types_or", "files")
    assert [local[key] for key in keys] == [published[key] for key in keys]
