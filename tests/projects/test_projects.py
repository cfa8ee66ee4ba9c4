"""Runs every Markdown test in this folder."""

from itertools import groupby
from pathlib import Path

import pytest

from tests.projects.analysis import report_on, write_files
from tests.projects.cases import LONG, read_cases

HERE = Path(__file__).parent


def collected():
    for path in sorted(set(HERE.rglob("*.md")) - {HERE / "README.md"}):
        for case in read_cases(path.read_text(encoding="utf-8")):
            marks = [pytest.mark.xfail(reason=case.gap, raises=AssertionError)] if case.gap else []
            name = path.relative_to(HERE).with_suffix("").as_posix()
            yield pytest.param(case, id=f"{name}: {case.title}", marks=marks)


def spelt(segment):
    if segment.kind == "text":
        return segment.text
    if segment.kind == "hole":
        return "<fixed>" if segment.cadence == "never" else f"<{segment.cadence}>"
    return f"<{segment.kind}>"


def drawn(prompt, *, whole):
    parts = []
    for part, segments in groupby(prompt.segments, key=lambda segment: segment.part):
        runs = groupby(segments, key=lambda segment: segment.optional)
        text = "".join(
            ("«{}»" if optional else "{}").format("".join(map(spelt, run))) for optional, run in runs
        )
        if whole or part == "system":
            parts.append(f"[{part}]\n{text}" if whole else text)
    return "\n".join(parts).replace(LONG, "{{LONG}}")


def listed(finding):
    site = finding.locations[0].site
    cell = f"#{site.cell}" if site.cell else ""
    return f"{site.path}{cell}:{site.line} {finding.severity} {finding.rule}"


def checked_findings(case, root):
    """The findings of a case, once its prompts are seen to be the expected ones."""
    write_files(root, case.files)
    report = report_on(root)
    assert report.skipped == ()
    if case.prompts is None:
        assert report.prompts, "silence proves nothing where no prompt was found"
    else:
        whole = any(
            prompt.startswith(("[system]", "[tools]", "[user]", "[schema]")) for prompt in case.prompts
        )
        assert sorted(drawn(prompt, whole=whole) for prompt in report.prompts) == sorted(case.prompts)
    return report.findings


@pytest.mark.parametrize("case", list(collected()))
def test_project(case, tmp_path, monkeypatch):
    monkeypatch.setenv("PREFIXLINT_DEBUG", "1")
    assert sorted(map(listed, checked_findings(case, tmp_path))) == sorted(case.findings)
