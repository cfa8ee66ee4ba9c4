"""Ways past the gate, and harmless changes that must not trip it."""

import json
import shutil

import pytest

from prefixlint.model.report import CRASHED
from prefixlint.runner import analysis
from tests.cli.workspace import BROKEN, CLEAN, HEADER, asker

HOOK = ("--force-exclude",)
CLOCK = [("clock-in-prefix", "app.py", 6)]


def status(workspace, *arguments):
    return workspace.run("check", *arguments).exit_code


def test_a_tracked_file_is_checked_though_it_is_ignored(workspace):
    workspace.commit({"lib/app.py": CLEAN})
    workspace.commit({".gitignore": "lib/"})
    workspace.write({"lib/app.py": BROKEN, "lib/untracked.py": BROKEN.replace("five", "ten")})
    for arguments in ([], ["--base", "main"], [*HOOK, "lib/app.py"]):
        assert workspace.findings(*arguments) == [("clock-in-prefix", "lib/app.py", 6)]


SWITCHED = (
    "import settings\n" + HEADER + asker(system='(f"{datetime.now()}" if settings.TIMED else "") + POLICY')
)
MODELLED = "import settings\n" + BROKEN.replace('"gpt-4.1"', "settings.MODEL")
CONFIGURED = SWITCHED.replace("settings.TIMED", 'settings.load(open("flags.json"))["timed"]')
SWITCHES = {
    "a flag": (SWITCHED, "settings.py", "TIMED = False", "TIMED = True"),
    "a model": (MODELLED, "settings.py", 'MODEL = "gpt-4"', 'MODEL = "gpt-4.1"'),
    "a setting": (
        CONFIGURED.replace("import settings", "import json as settings"),
        "flags.json",
        '{"timed": false}',
        '{"timed": true}',
    ),
}


@pytest.mark.parametrize("mode", [(), ("--base", "HEAD")])
@pytest.mark.parametrize("switch", SWITCHES)
def test_the_hook_reports_what_a_staged_file_turns_on(workspace, switch, mode):
    code, name, off, on = SWITCHES[switch]
    workspace.commit({"app.py": code, name: off, "old.py": BROKEN.replace("five", "ten"), "other.py": ""})
    workspace.write({name: on, "other.py": "x = 1"})
    assert workspace.findings(*HOOK, *mode, name) == [("clock-in-prefix", "app.py", 7)]
    assert workspace.findings(*HOOK, *mode, "other.py") == []
    workspace.commit({})
    workspace.write({name: on + "\n\n"})
    assert workspace.findings(*HOOK, *mode, name) == []


def test_the_hook_of_a_push_compares_with_what_the_remote_has(workspace, monkeypatch):
    workspace.commit({"app.py": SWITCHED, "settings.py": "TIMED = False"})
    workspace.commit({"settings.py": "TIMED = True"})
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~")
    assert status(workspace, *HOOK, "settings.py") == 1


@pytest.mark.parametrize(
    ("read", "encoding"),
    [
        ('open("p.txt", encoding="cp1252").read()', "cp1252"),
        ('Path("p.txt").read_text("gbk")', "gbk"),
        ('Path("p.txt").read_text(encoding="utf-16")', "utf-16"),
        ('open("p.txt", encoding="utf-16-le").read()', "utf-16-le"),
        ('Path("p.txt").read_bytes().decode("cp1252")', "cp1252"),
    ],
)
def test_a_template_is_read_in_the_encoding_that_the_program_gives(workspace, read, encoding):
    code = HEADER + "from pathlib import Path\n" + asker(system=f"{read}.format(now=datetime.now())")
    text = "Caf\xe9 \u2014 it is {now}. " + "Refunds take five working days. " * 400
    table = 'rows = open("rows.csv", encoding="cp437")'
    workspace.write({"app.py": code, "p.txt": text.encode(encoding), "table.py": table})
    assert workspace.findings() == [("clock-in-prefix", "p.txt", 1)]
    shown = json.loads(workspace.run("show", "--format", "json").stdout)
    assert shown["prompts"][0]["segments"][0]["text"] == "Caf\xe9 \u2014 it is "


def test_a_slot_in_a_large_data_file_is_seen(workspace, monkeypatch):
    monkeypatch.setattr("prefixlint.interpreter.limits.DATA_FILE_LENGTH", 100)
    system = 'yaml.safe_load(open("c.yaml"))["text"].format(now=datetime.now())'
    workspace.write({"app.py": "import yaml\n" + HEADER + asker(system=system)})
    workspace.write({"c.yaml": "text: It is {now}. " + "Refunds take five working days. " * 400})
    assert workspace.findings() == [("clock-in-prefix", "c.yaml", 1)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"bot.py": BROKEN + "def broken(:\n"}, 2),
        ({"bot.py": BROKEN.encode("utf-16")}, 2),
        ({"words.py": "def broken(:\n", "main.py": "import words"}, 2),
        ({"job.py": "from app import answer\ndef broken(:\n"}, 2),
        ({"prompts/system.txt": b"Caf\xe9"}, 2),
        ({"sums.py": "import math\ndef broken(:\n"}, 0),
        ({"bot.py": BROKEN + "def broken(:\n", ".prefixlint.yaml": "exclude: [bot.py]"}, 0),
    ],
)
def test_a_skipped_file_that_may_hold_a_prompt_fails_the_run(workspace, files, expected):
    workspace.commit({"app.py": CLEAN})
    workspace.write(files)
    assert [status(workspace), status(workspace, "--base", "main")] == [expected] * 2
    assert workspace.report()["summary"]["incomplete"] is bool(expected)
    assert status(workspace, *HOOK, "app.py") == status(workspace, "--fail-on", "never") == 0
    workspace.commit({})
    assert status(workspace, "--base", "main") == 0


def test_a_lost_worker_fails_the_run_whatever_has_changed(workspace, monkeypatch):
    def lose_one(self, results):
        self.project.skip("app.py", f"could not be analysed {CRASHED}")

    monkeypatch.setattr(analysis._Analysis, "_name_the_lost", lose_one)
    workspace.commit({"app.py": CLEAN, "sums.py": ""})
    assert [status(workspace, *each) for each in ([], ["--base", "main"], ["sums.py"])] == [2, 2, 2]


def test_a_worktree_or_a_build_copy_is_no_part_of_the_project(workspace):
    workspace.commit({"app.py": BROKEN})
    workspace.git("worktree", "add", ".worktrees/x", "-b", "x")
    workspace.write({"build/lib/app.py": BROKEN, "dist/bot-1.0/app.py": BROKEN})
    assert workspace.findings() == CLOCK
    assert workspace.findings("--base", "main") == []
    assert workspace.findings(".worktrees/x") == [("clock-in-prefix", ".worktrees/x/app.py", 6)]
    assert workspace.findings("build") == [("clock-in-prefix", "build/lib/app.py", 6)]


def test_a_folder_that_is_only_called_build_is_checked(workspace):
    workspace.commit({"app.py": CLEAN})
    workspace.write({"build/notes.py": BROKEN})
    assert workspace.findings("--base", "main") == [("clock-in-prefix", "build/notes.py", 6)]


def test_a_clone_inside_the_checkout_is_no_change(workspace):
    workspace.commit({"app.py": BROKEN})
    workspace.git("clone", ".", "vendor/copy")
    assert workspace.findings("--base", "main") == []


@pytest.mark.parametrize("is_staged", [True, False])
def test_a_project_whose_folder_is_renamed_keeps_its_base(workspace, is_staged):
    workspace.commit({"svc/.prefixlint.yaml": "", "svc/app.py": BROKEN, "svc/b.py": CLEAN})
    workspace.git("mv", "svc", "service") if is_staged else shutil.move("svc", "service")
    assert workspace.findings("--base", "main", "service") == []
    workspace.write({"service/b.py": BROKEN.replace("It is", "Now")})
    assert workspace.findings("--base", "main", "service") == [("clock-in-prefix", "service/b.py", 6)]


def test_a_finding_in_a_named_folder_of_tests_can_be_fixed(workspace):
    workspace.commit({"tests/a.py": BROKEN, "tests/b.py": ""})
    workspace.git("rm", "tests/a.py")
    assert len(workspace.report("--base", "main", "tests")["comparison"]["fixed"]) == 1


def test_the_cache_of_one_base_does_not_answer_for_another(workspace):
    workspace.commit({"app.py": CLEAN})
    workspace.commit({"app.py": BROKEN})
    workspace.write({"app.py": BROKEN + "\n"})
    assert [workspace.findings("--base", ref) for ref in ("HEAD~", "HEAD", "HEAD~")] == [CLOCK, [], CLOCK]


@pytest.mark.parametrize(
    ("path", "statement"),
    [
        ("ab_test.py", "import ab_test"),
        ("bot/test_drive.py", "from bot import (\n    other,\n    test_drive,\n)"),
        ("bot/test/exam.py", "from bot.test.exam import answer"),
    ],
)
def test_a_module_that_is_only_named_like_a_test_is_checked(workspace, path, statement):
    workspace.write({path: BROKEN, "main.py": statement, "bot/test_other.py": BROKEN})
    assert workspace.findings() == [("clock-in-prefix", path, 6)]


def notices(workspace, *arguments):
    result = workspace.run("check", *arguments)
    return [line.removeprefix("warning: ") for line in result.stderr.splitlines()]


def test_a_real_test_that_is_imported_is_named(workspace):
    workspace.write({"tests/test_a.py": "import pytest\n" + BROKEN, "main.py": "from tests import test_a"})
    (notice,) = notices(workspace)
    assert notice.startswith("tests/test_a.py is left out as a test, although main.py imports it")
    assert notices(workspace, ".", "tests/test_a.py") == []


def test_a_nested_config_is_named(workspace):
    nested = {"a/.prefixlint.yaml": "", "b/pyproject.toml": "[tool.prefixlint]"}
    workspace.commit(nested | {"c/pyproject.toml": "dependencies = ['prefixlint']"})
    assert [line.partition(" is not read")[0] for line in notices(workspace)] == list(nested)
    assert notices(workspace, "a") == notices(workspace, "c") == []
    assert len(notices(workspace, "--config", "a/.prefixlint.yaml")) == 1


@pytest.mark.parametrize(
    ("name", "entry", "problem"),
    [
        ("libraries/a", "calls: [{functions: [corp.llm.ask], system: [rules]}]", None),
        ("libraries/a", "calls: [{functions: [corp.llm.ask], positional: [q], messages: [q]}]", None),
        ("libraries/a", "calls: [{functions: [corp.llm.ask], system: [rules], tools: [tools]}]", None),
        ("libraries/a", "calls: [{functions: [corp.llm.ask], system: [rulez]}]", "did you mean `rules`?"),
        ("libraries/a", "calls: [{functions: [corp.llm.ask], messages: [q]}]", "under `positional`"),
        ("libraries/a", "calls: [{functions: [corp.llm.asks], system: [rules]}]", "matches no call"),
        ("libraries/a", "calls: [{functions: [crop.llm.ask], system: [rules]}]", "matches no call"),
        ("libraries/a", "objects: [{names: [corp.Clerk], system: [rules]}]", "matches no call"),
        ("clock-in-prefix", "sources: [{what: a time, calls: [corp.clock.tick]}]", "matches no call"),
        ("library/a", "calls: []", "not read"),
    ],
)
def test_an_entry_of_extend_rules_that_can_have_no_effect_is_named(workspace, name, entry, problem):
    code = "from corp.llm import ask\ndef reply(text):\n    return ask(text, rules='Be kind.')\n"
    workspace.write({"app.py": code, ".prefixlint.yaml": "extend-rules: [own]", f"own/{name}.yaml": entry})
    found = notices(workspace)
    assert [problem in each and each.startswith(f"own/{name}.yaml: ") for each in found] == [True] * bool(
        problem
    )


@pytest.mark.parametrize("count", [9, 41])
def test_one_more_caller_of_a_busy_wrapper_is_seen(workspace, count):
    wrapper = asker("call", "text").replace("(question)", "(text, question)")
    job = "from llm import *\ndef job(q):\n    return call(f'Job %s. {POLICY}', q)\n"
    workspace.commit({"llm.py": HEADER + wrapper} | {f"job{n}.py": job % n for n in range(count - 1)})
    workspace.write({"last.py": job % "{datetime.now()}"})
    assert workspace.findings("--base", "main") == [("clock-in-prefix", "last.py", 3)]
    workspace.commit({})
    workspace.git("rm", "job0.py")
    assert workspace.findings("--base", "main") == []


def test_a_baseline_holds_no_secret(workspace):
    system = "time.strftime('%X sk-MADEUP123') + POLICY"
    workspace.write({"app.py": "import time\n" + HEADER + asker(system=system)})
    assert status(workspace, "--write-baseline", "old.json") == 0
    written = (workspace.root / "old.json").read_text()
    assert "sk-***" in written and "MADEUP" not in written
