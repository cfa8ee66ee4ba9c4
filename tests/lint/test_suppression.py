import json

import pytest

from tests.cli.workspace import BROKEN, CLEAN, HEADER, THREE_FILES, asker

IGNORE = "# prefixlint: ignore[clock-in-prefix] needed"
CLOCK = [("clock-in-prefix", "app.py", 6)]


def commented(code, line, comment=IGNORE):
    lines = code.split("\n")
    lines[line - 1] += f"  {comment}"
    return "\n".join(lines)


@pytest.mark.parametrize(("path", "line"), [("app/clock.py", 3), ("app/prompt.py", 4)])
def test_a_comment_where_the_value_is_made_or_placed_silences_it(workspace, path, line):
    workspace.write(THREE_FILES | {path: commented(THREE_FILES[path], line)})
    report = workspace.report()
    assert (report["findings"], report["summary"]["suppressed"]) == ([], 1)
    assert workspace.findings("app/clock.py") == workspace.findings("app/prompt.py") == []


def test_a_comment_at_the_call_silences_nothing(workspace):
    workspace.write({"app.py": commented(BROKEN, 8)})
    assert workspace.findings() == [*CLOCK, ("unused-suppression", "app.py", 8)]


def test_a_comment_in_a_string_is_text(workspace):
    workspace.write({"app.py": BROKEN.replace("It is", IGNORE)})
    assert workspace.findings() == CLOCK


def test_a_comment_for_the_file(workspace):
    workspace.write({"app.py": BROKEN + "# prefixlint: ignore-file[clock-in-prefix]\n"})
    assert workspace.findings() == []


def test_a_comment_behind_a_long_string_in_a_windows_file(workspace):
    code = HEADER + asker(system=f'f"""\nIt is {{datetime.now()}}.\n{{POLICY}}\n"""  {IGNORE}')
    workspace.write({"app.py": "\ufeff" + code.replace("\n", "\r\n")})
    assert workspace.report()["summary"]["suppressed"] == 1


def test_a_comment_in_a_notebook_covers_its_own_cell(workspace):
    second = asker("other", 'f"Now {datetime.now()}! {POLICY}"')
    sources = ["!pip install openai\n" + HEADER, commented(asker(), 2), second]
    workspace.write({"a.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": s} for s in sources]})})
    (finding,) = workspace.report()["findings"]
    assert (finding["rule"], finding["locations"][0]["cell"]) == ("clock-in-prefix", 3)


def test_a_comment_in_a_template(workspace):
    render = 'Template(open("system.j2").read()).render(now=datetime.now(), policy=POLICY)'
    code = HEADER + "from jinja2 import Template\n" + asker(system=render)
    workspace.write({"app.py": code, "system.j2": "It is {{ now }}.\n{{ policy }}\n"})
    assert workspace.findings() == [("clock-in-prefix", "system.j2", 1)]
    workspace.write({"system.j2": f"{{{IGNORE} #}}\nIt is {{{{ now }}}}.\n{{{{ policy }}}}\n"})
    assert workspace.findings() == []
    workspace.write({"system.j2": f"{{{IGNORE} #}}\nBe kind.\n{{{{ policy }}}}\n"})
    assert workspace.findings() == [("unused-suppression", "system.j2", 1)]


TWO_PLACEMENTS = (
    HEADER
    + "def stamp():\n    return datetime.now()\n"
    + asker("first", 'f"One {stamp()}. {POLICY}"')
    + asker("second", 'f"Two {stamp()}. {POLICY}"')
)


@pytest.mark.parametrize(
    ("silenced", "left"), [([], [8, 12]), ([8], [12]), ([12], [8]), ([8, 12], []), ([6], [])]
)
def test_each_placement_is_silenced_on_its_own(workspace, silenced, left):
    code = TWO_PLACEMENTS
    for line in silenced:
        code = commented(code, line)
    workspace.write({"app.py": code})
    findings = workspace.report()["findings"]
    lines = {
        role: sorted(at["line"] for f in findings for at in f["locations"] if at["role"] == role)
        for role in ("placed", "sent")
    }
    assert lines == {"placed": left, "sent": [line + 2 for line in left]}
    assert all(finding["locations"][0]["role"] == "placed" for finding in findings)


@pytest.mark.parametrize(
    ("code", "rules", "message"),
    [
        (CLEAN, "[clock-in-prefix]", "this comment silences no finding of clock-in-prefix"),
        (CLEAN, "", "this comment silences nothing"),
        (CLEAN, "[]", "this comment names no rule"),
        (CLEAN, "[clock]", "unknown rule `clock`; did you mean `clock-in-prefix`?"),
        (BROKEN, "[clock-in-prefix, unsorted-dump]", "this comment silences no finding of unsorted-dump"),
    ],
)
def test_an_unused_comment_is_a_warning(workspace, code, rules, message):
    workspace.write({"app.py": commented(code, 6, f"# prefixlint: ignore{rules}")})
    (finding,) = workspace.report()["findings"]
    assert (finding["rule"], finding["severity"], finding["message"]) == (
        "unused-suppression",
        "warning",
        message,
    )


@pytest.mark.parametrize(
    ("rules", "arguments"),
    [
        ("[clock-in-prefix]", ["--ignore", "clock-in-prefix"]),
        ("[clock-in-prefix]", ["--select", "unused-suppression"]),
        ("[clock-in-prefix]", ["--ignore", "unused-suppression"]),
        ("[clock-in-prefix, unused-suppression]", []),
        ("[prefix-changed]", []),
    ],
)
def test_a_comment_is_not_unused_where_its_rule_did_not_run(workspace, rules, arguments):
    workspace.write({"app.py": commented(CLEAN, 6, f"# prefixlint: ignore{rules}")})
    assert workspace.findings(*arguments) == []


def test_a_comment_in_documentation_is_not_unused(workspace):
    workspace.write({"app.py": CLEAN, "README.md": f"Write `{{{IGNORE} #}}`."})
    assert workspace.findings() == []


def test_the_cost_is_that_of_the_placement_that_is_left(workspace):
    code = TWO_PLACEMENTS.replace("One {stamp()}. {POLICY}", "One {stamp()}. {POLICY * 3}")
    workspace.write({"app.py": code.replace("One {stamp()}", "One")})
    alone = workspace.report()
    workspace.write({"app.py": commented(code, 8)})
    silenced = workspace.report()
    assert silenced["findings"] == alone["findings"] != []
    assert silenced["summary"]["total"] == alone["summary"]["total"]


def test_a_comment_on_one_source_of_a_slot_does_not_hide_another(workspace):
    stamp = f"def stamp(utc):\n    if utc:\n        return datetime.utcnow()  {IGNORE}\n"
    stamp += "    return datetime.now()\n"
    workspace.write({"app.py": HEADER + stamp + asker(system='f"It is {stamp(question.utc)}. {POLICY}"')})
    (finding,) = workspace.report()["findings"]
    assert [at["line"] for at in finding["locations"] if at["role"] == "made"] == [8]
