"""Runs the Markdown tests in this folder, and the manual's. tests/projects/README.md has the format."""

from pathlib import Path

import pytest

from tests.projects.analysis import report_on, write_files
from tests.projects.cases import read_cases
from tests.projects.test_projects import drawn, listed

HERE = Path(__file__).parent
PAGES = [*sorted(HERE.glob("*.md")), HERE.parents[1] / "docs" / "libraries.md"]
CASES = {f"{page.stem}: {case.title}": case for page in PAGES for case in read_cases(page.read_text("utf-8"))}


@pytest.mark.parametrize("name", CASES)
def test_project(name, tmp_path, monkeypatch):
    case = CASES[name]
    monkeypatch.setenv("PREFIXLINT_DEBUG", "1")
    write_files(tmp_path, case.files)
    report = report_on(tmp_path)
    assert report.skipped == ()
    if case.prompts is None:
        assert report.prompts, "silence proves nothing where no prompt was found"
    else:
        assert sorted(drawn(prompt, whole=False) for prompt in report.prompts) == sorted(case.prompts)
    # A fault and its harmless twin stand in one project, and are nearly the same text on purpose.
    found = [listed(finding) for finding in report.findings if finding.rule != "near-duplicate-prefix"]
    assert sorted(found) == sorted(case.findings)
