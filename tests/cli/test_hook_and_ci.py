"""The hook, the action's script and the GitLab recipe, as they are shipped."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.cli.workspace import BROKEN, CLEAN, RANDOM, THREE_FILES, Workspace

CHECKOUT = Path(__file__).parents[2]
(HOOK,) = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def test_try_repo_reports_a_break_two_files_from_the_staged_one(workspace, tmp_path):
    """pre-commit installs the package, so this test needs a package index."""
    hooks = Workspace(tmp_path / "hooks")
    for folder in ("prefixlint", "rules"):
        shutil.copytree(CHECKOUT / folder, hooks.root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    names = (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE")
    hooks.commit({name: (CHECKOUT / name).read_bytes() for name in names})
    workspace.commit(THREE_FILES | {"app/clock.py": "def stamp():\n    return 'now'\n", "old.py": RANDOM})
    workspace.write(THREE_FILES)
    workspace.git("add", "app/clock.py")

    command = [sys.executable, "-m", "pre_commit", "try-repo", str(hooks.root), "prefixlint"]
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)

    assert done.returncode == 1, done.stdout
    assert "error[clock-in-prefix]" in done.stdout
    assert "app/prompt.py:4" in done.stdout
    assert "old.py" not in done.stdout
    assert "files were modified" not in done.stdout


def test_the_files_that_fire_the_hook():
    firing = [
        "a.py",
        "a.ipynb",
        "t/a.j2",
        "a.md",
        "a.txt",
        "settings.ini",
        ".env",
        "prompts/system",
        "pyproject.toml",
        ".prefixlint.yaml",
    ]
    assert [
        name for name in [*firing, "a.js", "Makefile", "uv.lock"] if re.search(HOOK["files"], name)
    ] == firing


@pytest.mark.parametrize(
    ("staged", "status"),
    [
        ("pyproject.toml", 1),
        ("own/clock-in-prefix.yaml", 1),
        ("app/clock.py", 1),
        ("app/maths.py", 0),
        ("README.md", 0),
        ("docs/pyproject.toml", 0),
        ("tests/test_app.py", 0),
    ],
)
def test_what_the_hook_reports_for_a_staged_file(workspace, staged, status):
    settings = {
        "pyproject.toml": "[tool.prefixlint]\nextend-rules = ['own']",
        "own/clock-in-prefix.yaml": "{}",
    }
    others = {"README.md": "", "docs/pyproject.toml": "", "tests/test_app.py": BROKEN}
    workspace.commit(THREE_FILES | settings | others)
    result = workspace.run(*shlex.split(HOOK["entry"])[1:], staged)
    assert (result.exit_code, result.stderr) == (status, "")


@pytest.fixture
def pull_request(workspace):
    workspace.commit({"old.py": RANDOM, "my bot/app.py": CLEAN})
    workspace.git("update-ref", "refs/remotes/origin/main", "HEAD")
    workspace.commit({"my bot/app.py": BROKEN})
    return workspace


def run_action(tmp_path, **inputs):
    action = yaml.safe_load((CHECKOUT / "action.yml").read_text())
    values = {name: spec["default"] for name, spec in action["inputs"].items()} | inputs
    step = action["runs"]["steps"][-1]
    environment = {
        name: values[re.search(r"inputs\.([\w-]+)", value)[1]] for name, value in step["env"].items()
    }
    environment |= {
        "PATH": PATH,
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_ACTION_PATH": str(CHECKOUT),
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
    }
    return subprocess.run(
        ["bash", "-c", step["run"]], env=os.environ | environment, capture_output=True, text=True
    )


def test_the_action_annotates_only_what_is_new(pull_request, tmp_path):
    done = run_action(tmp_path, **{"sarif-file": "out.sarif", "paths": "my bot\nold.py\n"})
    assert done.returncode == 1, done.stderr
    assert re.findall(r"^::error .*?file=([^,]*)", done.stdout, re.MULTILINE) == ["my bot/app.py"]
    assert "clock-in-prefix" in (tmp_path / "summary.md").read_text()
    assert json.loads(Path("out.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "clock-in-prefix"


@pytest.mark.parametrize(("inputs", "status"), [({}, 0), ({"fail-on": "error"}, 1)])
def test_the_action_fails_as_the_config_says_unless_it_is_told(pull_request, tmp_path, inputs, status):
    pull_request.write({".prefixlint.yaml": "fail-on: never\n"})
    assert run_action(tmp_path, **inputs).returncode == status


def test_no_input_of_the_action_is_read_as_code(pull_request, tmp_path):
    done = run_action(tmp_path, paths="$(echo old.py)", base="none")
    assert (done.returncode, done.stderr) == (2, "error: no such file or folder: $(echo old.py)\n")
    steps = yaml.safe_load((CHECKOUT / "action.yml").read_text())["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)


@pytest.mark.parametrize(
    ("variables", "status"), [({"CI_MERGE_REQUEST_DIFF_BASE_SHA": "origin/main"}, 1), ({}, 0)]
)
def test_the_gitlab_recipe_reports_in_full_on_both_branches(pull_request, variables, status):
    page = (CHECKOUT / "docs/pull-requests.md").read_text()
    job = yaml.safe_load(re.search(r"```yaml\n(prefixlint:.*?)```", page, re.DOTALL)[1])["prefixlint"]
    assert {"if": "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"} in job["rules"]
    script = "\n".join(line for line in job["script"] if line.startswith("prefixlint"))
    environment = os.environ | {"PATH": PATH} | variables
    assert subprocess.run(["bash", "-ec", script], env=environment, capture_output=True).returncode == status
    issues = json.loads(Path(job["artifacts"]["reports"]["codequality"]).read_text())
    assert sorted(each["check_name"] for each in issues) == ["clock-in-prefix", "random-in-prefix"]
