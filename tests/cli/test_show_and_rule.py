import json

import pytest

from prefixlint.catalog.rules import load_rules
from tests.cli.workspace import HEADER, THREE_FILES, asker

TWO = HEADER + asker("first", '"One. " + POLICY') + asker("second", '"Two. " + POLICY', before="print()\n")


def shown(workspace, *arguments):
    result = workspace.run("show", "--format", "json", *arguments)
    assert result.exit_code == 0, result.stderr
    return [(prompt["path"], prompt["line"]) for prompt in json.loads(result.stdout)["prompts"]]


def test_a_prompt_is_shown_for_each_file_that_holds_a_piece(workspace):
    workspace.write(THREE_FILES)
    assert shown(workspace) == shown(workspace, "app/prompt.py") == [("app/chat.py", 6)]
    assert shown(workspace, "app/maths.py") == []
    assert "stable prefix ends" in workspace.run("show", "app/chat.py").stdout


@pytest.mark.parametrize(
    ("place", "lines"), [("4", [8, 13]), ("6", [8]), ("6:14", [8]), ("13", [13]), ("9", [13]), ("10", [13])]
)
def test_a_line_chooses_its_prompts_or_those_of_its_definition(workspace, place, lines):
    workspace.write({"app.py": TWO})
    assert shown(workspace, f"app.py:{place}") == [("app.py", line) for line in lines]


@pytest.mark.parametrize(("line", "nearest"), [(1, 4), (99, 13)])
def test_a_line_with_no_prompt_names_the_nearest(workspace, line, nearest):
    workspace.write({"app.py": TWO})
    assert workspace.error("show", f"app.py:{line}").endswith(f"the nearest is at line {nearest}")


def test_the_list_has_every_rule_and_those_of_the_project(workspace):
    workspace.write({".prefixlint.yaml": "extend-rules: [own]", "own/weather.yaml": "summary: Rain"})
    names = sorted([*load_rules(), "weather"])
    assert [line.split()[0] for line in workspace.run("rule").stdout.splitlines()[: len(names)]] == names
    listed = json.loads(workspace.run("rule", "--format", "json").stdout)["rules"]
    assert [rule["name"] for rule in listed] == names


def test_one_rule_is_explained_with_its_examples(workspace):
    rule = load_rules()["clock-in-prefix"]
    text = workspace.run("rule", "clock-in-prefix").stdout
    assert text.startswith(f"error[clock-in-prefix]: {rule.summary}\n")
    assert all(line in text for line in (rule.bad + rule.good).splitlines())
    assert json.loads(workspace.run("rule", "clock-in-prefix", "--format", "json").stdout)["why"] == rule.why
