"""Runs the Markdown tests in this folder, and the manual's. tests/projects/README.md has the format."""

from pathlib import Path

import pytest

from tests.projects.cases import read_cases
from tests.projects.test_projects import checked_findings, listed

HERE = Path(__file__).parent
PAGES = [*sorted(HERE.glob("*.md")), HERE.parents[1] / "docs" / "libraries.md"]
CASES = {f"{page.stem}: {case.title}": case for page in PAGES for case in read_cases(page.read_text("utf-8"))}


@pytest.mark.parametrize("name", CASES)
def test_project(name, tmp_path, monkeypatch):
    case = CASES[name]
    monkeypatch.setenv("PREFIXLINT_DEBUG", "1")
    findings = checked_findings(case, tmp_path)
    # A fault and its harmless twin stand in one project, and are nearly the same text on purpose.
    found = [listed(finding) for finding in findings if finding.rule != "near-duplicate-prefix"]
    assert sorted(found) == sorted(case.findings), f"{name}: {sorted(found)}"
