"""Whatever is edited, a run with the cache gives what a run without it gives."""

import json
import os
import random
from datetime import datetime
from pathlib import Path

import pytest

from prefixlint.config import load_config
from prefixlint.requests.root_search import definitions_in
from prefixlint.requests.roots import new_world, rebuild
from prefixlint.runner import analysis
from prefixlint.runner.stack import run_deep
from prefixlint.source.project import Project
from tests.cache.runs import (
    CALLER,
    CLOCK_STAMP,
    FILES,
    FIXED_STAMP,
    HEIR,
    checked,
    faults,
    finish,
    outcome,
    start,
)

CLOCK = "clock-in-prefix"
DATED_LETTER = "It is {now}. " + FILES["app/letter.txt"]


@pytest.mark.parametrize(
    ("path", "text", "rule"),
    [
        pytest.param("app/clock.py", CLOCK_STAMP, CLOCK, id="an imported module"),
        pytest.param("app/clock/__init__.py", CLOCK_STAMP, CLOCK, id="a package that hides a module"),
        pytest.param("app/letter.txt", DATED_LETTER, CLOCK, id="a template"),
        pytest.param("app/jobs.py", CALLER, "random-in-prefix", id="a caller in a new file"),
        pytest.param("app/maths.py", CALLER, "random-in-prefix", id="a caller in an old file"),
        pytest.param("app/maths.py", HEIR, CLOCK, id="a subclass"),
    ],
)
def test_a_fault_comes_with_an_edit_and_goes_when_it_is_undone(warm, path, text, rule):
    warm.write({path: text})
    assert {found for found, _ in faults(checked(warm))} == {rule}
    warm.write({path: FILES[path]}) if path in FILES else (warm.root / path).unlink()
    assert faults(checked(warm)) == []


def test_a_new_caller_is_seen_when_workers_check_the_answers(warm, monkeypatch):
    monkeypatch.setattr("prefixlint.runner.tasks.QUESTIONS_PER_JOB", 1)
    warm.write({"app/maths.py": CALLER})
    assert [rule for rule, _ in faults(checked(warm, "--jobs", "2"))] == ["random-in-prefix"]


def test_an_edit_that_keeps_the_size_and_time_is_seen(warm):
    path = warm.root / "app/clock.py"
    path.write_text(FIXED_STAMP.ljust(len(CLOCK_STAMP), "\n"))
    checked(warm)
    before = path.stat()
    path.write_text(CLOCK_STAMP)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert faults(checked(warm))


def test_a_template_that_was_missing_is_read_once_it_exists(warm):
    (warm.root / "app/letter.txt").unlink()
    checked(warm)
    warm.write({"app/letter.txt": DATED_LETTER})
    assert [rule for rule, _ in faults(checked(warm))] == [CLOCK]


def test_an_edit_to_the_config_is_seen(warm):
    warm.write({"app/clock.py": CLOCK_STAMP})
    prices = []
    for price in (1, 2):
        warm.write({"pyproject.toml": f"[tool.prefixlint]\nprices = {{ input = {price} }}\n"})
        prices.append(checked(warm)["findings"][0]["cost"]["usd_per_1k_requests"])
    assert prices[1] > prices[0]
    warm.write({"pyproject.toml": '[tool.prefixlint]\nexclude = ["clock.py"]\n'})
    assert faults(checked(warm)) == []


def test_an_edit_to_extend_rules_is_seen(warm):
    warm.write({"pyproject.toml": '[tool.prefixlint]\nextend-rules = ["own"]\n'})
    warm.write({"app/clock.py": "import tower\ndef stamp():\n    return tower.bell()\n"})
    counts = []
    for name in ("other", "bell"):
        warm.write({f"own/{CLOCK}.yaml": f"sources:\n  - what: the time\n    calls: [tower.{name}]\n"})
        counts.append(len(faults(json.loads(finish(start())[1]))))
    assert counts[0] == 0 < counts[1]


def test_a_new_day_judges_again_and_rebuilds_nothing(warm, rebuilt, monkeypatch):
    class Tomorrow(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone).replace(year=2400)

    judged = []
    monkeypatch.setattr("prefixlint.runner.checking.strongest", lambda requests: judged.append(1) or [])
    outcome(warm)
    monkeypatch.setattr(analysis, "datetime", Tomorrow)
    outcome(warm)
    assert (judged, rebuilt) == ([1], [])


def test_only_the_prompts_that_read_an_edited_definition_are_rebuilt(warm, rebuilt):
    warm.write({"app/maths.py": "ONE = 1\n", "app/clock.py": FIXED_STAMP + "def unrelated():\n    pass\n"})
    outcome(warm)
    assert rebuilt == []
    warm.write({"app/clock.py": CLOCK_STAMP})
    outcome(warm)
    assert rebuilt == ["answer", "answer_again"]


@pytest.mark.parametrize("path", ["app/clock.py", "app/chat.py", "app/base.py"])
def test_prompts_whose_code_has_only_moved_are_reported_at_their_new_lines(warm, rebuilt, path):
    files = FILES | {"app/clock.py": CLOCK_STAMP, "app/maths.py": HEIR}
    warm.write(files)
    before = checked(warm)
    rebuilt.clear()
    warm.write({path: "# A remark.\n" + files[path].replace("\ndef ", "\n\n\ndef ")})
    outcome(warm)
    assert rebuilt == []
    assert checked(warm) != before


def test_an_edit_to_one_method_spares_the_prompts_that_read_only_others(warm, rebuilt):
    def desk(result):
        return FILES["app/base.py"].replace("Desk:\n", f"Desk:\n    def other(self):\n        {result}\n")

    warm.write({"app/base.py": desk("return 1")})
    outcome(warm)
    rebuilt.clear()
    warm.write({"app/base.py": desk("n = 2\n        return n")})
    outcome(warm)
    assert rebuilt == []
    checked(warm)


def test_a_helper_that_starts_to_change_its_argument_is_seen(warm, rebuilt):
    def helpers(statement):
        return (
            "import time\ndef prepare(messages):\n    return stamp(messages)\n"
            f"def stamp(messages):\n    {statement}\n"
        )

    relay = FILES["app/relay.py"].replace("    return", "    prepare(messages)\n    return")
    warm.write({"app/relay.py": "from app.maths import prepare\n" + relay, "app/maths.py": helpers("pass")})
    assert faults(checked(warm)) == []
    rebuilt.clear()
    warm.write({"app/maths.py": helpers("return 1")})
    outcome(warm)
    assert rebuilt == []
    warm.write(
        {"app/maths.py": helpers('messages.insert(0, {"role": "system", "content": f"At {time.time()}"})')}
    )
    assert [rule for rule, _ in faults(checked(warm))] == [CLOCK]


def test_a_method_that_starts_to_write_a_field_is_seen(warm):
    def desk(statement):
        methods = (
            f"def __init__(self):\n        self.words = 'Hi. '\n    def tick(self):\n        {statement}\n"
        )
        source = FILES["app/base.py"].replace("Desk:\n", f"Desk:\n    {methods}")
        return "import time\n" + source.replace("'Hello. '", "self.words")

    warm.write({"app/base.py": desk("return self.words")})
    before = checked(warm)
    warm.write({"app/base.py": desk("self.words = f'At {time.time()}. '")})
    assert checked(warm)["findings"] != before["findings"]


def test_a_run_with_nothing_changed_imports_nothing_heavy_and_writes_nothing(warm):
    def files():
        return {path: path.stat().st_ctime_ns for path in (warm.root / ".prefixlint_cache").iterdir()}

    before = files()
    prelude = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    status, _, modules = finish(start(prelude=prelude))
    heavy = {
        "libcst",
        "tiktoken",
        "genai_prices",
        "jinja2",
        "yaml",
        "prefixlint.interpreter",
        "prefixlint.checks",
    }
    assert (status, heavy & set(modules.split()), files()) == (0, set(), before)


def test_a_syntax_error_is_reported_for_as_long_as_it_is_there(warm):
    wrong = "def stamp():\n    return = 1\n"
    edits = [{"app/clock.py": wrong}, {}, {"app/chat.py": ""}, {"app/clock.py": FILES["app/clock.py"]}]
    for edit, skipped in zip(edits, (1, 1, 1, 0), strict=True):
        warm.write(edit)
        assert len(checked(warm)["summary"]["skipped"]) == skipped


def test_values_that_cannot_be_packed_are_worked_out_each_time(warm):
    warm.write({"app/clock.py": CLOCK_STAMP.replace("    return", f"    n = {10**30}\n    return")})
    assert faults(checked(warm)) == faults(checked(warm)) != []


VERSIONS = {
    "app/clock.py": [FIXED_STAMP, CLOCK_STAMP, "from app.maths import *\n", "def stamp(:\n", "x = '\n"],
    "app/clock/__init__.py": [CLOCK_STAMP],
    "app/maths.py": [FILES["app/maths.py"], CALLER, HEIR, CLOCK_STAMP, CALLER + HEIR, b"\0"],
    "app/jobs.py": [CALLER, HEIR, CALLER.replace("uuid.uuid4()", "1")],
    "app/letter.txt": [FILES["app/letter.txt"], DATED_LETTER, b"\xff"],
    "app/__init__.py": [""],
    "prompts/system.j2": ["It is {{ current_time }}. " + "Be brief. " * 900, "{% if %}"],
    "pyproject.toml": ["", '[tool.prefixlint]\nmodel = "claude-sonnet-4-6"\n'],
    **{path: [FILES[path]] for path in ("app/chat.py", "app/relay.py", "app/base.py")},
}


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_edits(warm, seed):
    chance, seen = random.Random(seed), set()
    for _ in range(20):
        for path in chance.sample(sorted(VERSIONS), chance.randint(1, 3)):
            text = chance.choice(VERSIONS[path])
            if path != "pyproject.toml" and chance.random() < 0.15:
                (warm.root / path).unlink(missing_ok=True)
            else:
                moved = path.endswith(".py") and isinstance(text, str)
                warm.write({path: "\n" * chance.randrange(2) + text if moved else text})
        seen.add(tuple(faults(checked(warm, chance.choice([".", "app", "app/letter.py"])))))
    assert len(seen) > 2


@pytest.mark.parametrize("root", [Path(), Path(__file__).parents[2] / "examples"], ids=["own", "examples"])
def test_a_root_asks_the_same_questions_whatever_was_rebuilt_before(workspace, root):
    """This fails if the evaluator keeps, across roots, something that it read from the project."""
    workspace.write(FILES | {"app/jobs.py": CALLER + HEIR})
    project = Project(root)
    extensions = load_config(project.root).extend_rules

    def questions(definition):
        with project.journal.page() as (asked, _):
            run_deep(lambda: rebuild(new_world(project, extensions), definition))
        return asked

    modules = map(project.module, project.sources)
    roots = [each for module in modules for each in definitions_in(new_world(project, extensions), module)]
    first = list(map(questions, roots))
    assert any(first)
    assert list(map(questions, roots)) == first
