import pytest

from tests.index.small import errors_and_warnings, read_projects


@pytest.mark.parametrize("project", list(read_projects()), ids=lambda project: project.title)
def test_each_marked_line_is_reported_and_nothing_else(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PREFIXLINT_DEBUG", "1")
    found = [
        (finding.rule, {(at.site.path, at.site.line) for at in finding.locations if at.role != "stranded"})
        for finding in errors_and_warnings(tmp_path, project.files)
    ]
    missed = [
        place
        for place, rules in project.marks.items()
        if not any(rule in rules and place in at for rule, at in found)
    ]
    extra = [
        (rule, at) for rule, at in found if not any(rule in project.marks.get(place, ()) for place in at)
    ]
    assert (missed, extra) == ([], [])
