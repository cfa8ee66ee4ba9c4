"""Names, the length of a function and the rest of the project decide no finding that was traced."""

import os
from functools import reduce
from pathlib import Path
from zlib import crc32

import pytest

from prefixlint.model.evidence import Evidence
from tests.index.changes import CHANGES, PADDING, meaningless, renamed_path
from tests.index.small import read_projects
from tests.projects.analysis import report_on, write_files
from tests.projects.cases import read_cases

ONE_IN = int(os.environ.get("INVARIANCE_ONE_IN", "6"))
"""The share of the Markdown tests that is used. They are drawn by title, so a new one moves no other."""


def projects():
    yield from (pytest.param(one.files, id=f"small: {one.title}") for one in read_projects())
    for path in sorted((Path(__file__).parents[1] / "projects").rglob("*.md")):
        cases = read_cases(path.read_text(encoding="utf-8")) if path.name != "README.md" else ()
        drawn = (case for case in cases if crc32(case.title.encode()) % ONE_IN == 0)
        yield from (pytest.param(case.files, id=f"{path.stem}: {case.title}") for case in drawn)


def findings(root, files, original):
    """Each finding, at its place in the original project, with whether it is traced."""
    write_files(root, files)
    report = report_on(root)
    assert report.skipped == ()
    paths, found = {renamed_path(path): path for path in original}, {}
    for finding in report.findings:
        site = finding.locations[0].site
        above = files.get(site.path, "").split("\n")[: site.line]
        line = site.line - sum(one.lstrip().startswith(PADDING) for one in above)
        key = f"{paths.get(site.path, site.path)}:{line} {finding.severity} {finding.rule}"
        found[key] = found.get(key) or not finding.facts or finding.facts.evidence is Evidence.TRACED
    return found


def difference(before, after):
    lost = [f"lost {key}" for key, is_traced in before.items() if is_traced and key not in after]
    return lost + [f"new {key}" for key, is_traced in after.items() if is_traced and key not in before]


@pytest.mark.parametrize("files", list(projects()))
def test_no_traced_finding_changes(files, tmp_path, monkeypatch):
    monkeypatch.setenv("PREFIXLINT_DEBUG", "1")
    before = findings(tmp_path / "before", files, files)

    def effect(name, changed):
        return difference(before, findings(tmp_path / name, changed, files))

    together = effect("together", reduce(lambda so_far, change: change(so_far), CHANGES, files))
    assert not together, {one.__name__: effect(one.__name__, one(files)) for one in CHANGES}


def test_the_changes_alter_the_code_and_not_what_it_does(tmp_path, monkeypatch, capsys):
    files = {
        "greeting.py": "def greet(person):\n    return f'Hello {person}'\n",
        "start.py": "import greeting\nprint(greeting.greet(person='Ada'))\n",
    }
    changed = reduce(lambda so_far, change: change(so_far), CHANGES, files)
    module = changed[renamed_path("greeting.py")]
    assert module.startswith(f"def {meaningless('greet')}({meaningless('person')}):\n    {PADDING}0 = ")
    assert f"{meaningless('greet')}(time.time())" in changed["unrelated.py"]
    assert changed["blank_0.py"] == ""
    write_files(tmp_path, changed)
    monkeypatch.syspath_prepend(tmp_path)
    exec(changed[renamed_path("start.py")], {})
    assert capsys.readouterr().out == "Hello Ada\n"
