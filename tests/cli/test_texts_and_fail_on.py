import json

import pytest

from tests.cli.workspace import BROKEN, DATED, HEADER, asker

RULES = "Refunds take five working days. " * 400
STORED = "row = database.load('support')\n"


def configure(
    workspace, system, entry="file: export.md", *, at="app.py::answer", value="row.body", export=RULES
):
    workspace.write(
        {
            "app.py": HEADER + "import database\n" + asker(system=system, before=STORED),
            "export.md": export,
            ".prefixlint.yaml": f"texts: [{{at: '{at}', value: '{value}', {entry}}}]",
        }
    )


@pytest.mark.parametrize(
    "entry", ["file: export.md", "tokens: 2800", f"text: '{RULES}'"], ids=lambda e: e[:4]
)
def test_a_supplied_text_gives_a_finding_its_price(workspace, entry):
    configure(workspace, 'f"It is {datetime.now()}. {row.body}"', entry)
    report = workspace.report()
    (finding,), (prompt,) = report["findings"], report["prompts"]
    assert finding["severity"] == "error"
    assert finding["cost"]["tokens_lost"] == pytest.approx(2800, rel=0.15)
    assert prompt["tokens"] == pytest.approx(2800, rel=0.15)
    assert prompt["complete"] is not entry.startswith("tokens")


def test_without_it_the_price_is_not_known(workspace):
    configure(workspace, 'f"It is {datetime.now()}{row.body}"', value="row.text")
    result = workspace.run("check")
    assert "cost: not known" in result.stdout
    assert (
        "`row.text` at `app.py::answer` matches nothing; what is unknown there is `row.body`" in result.stderr
    )


@pytest.mark.parametrize("command", ["check", "show", "prompts"])
def test_an_entry_for_another_place_gets_a_message_from_a_warm_cache_too(workspace, command):
    configure(workspace, "row.body", at="app.py::answers")
    assert all("matches nothing" in workspace.run(command).stderr for _ in range(2))


@pytest.mark.parametrize("fill", ["format", "render"])
@pytest.mark.parametrize(
    ("export", "severities"),
    [("{who}: {{ now }}. " + RULES, ["warning"]), ("For {who}. " + RULES + "{now}", []), (RULES, [])],
    ids=["first", "last", "absent"],
)
def test_a_value_goes_to_its_slot_in_a_supplied_template(workspace, fill, export, severities):
    configure(workspace, f'row.body.{fill}(who="Al", now=datetime.now())', export=export)
    assert [finding["severity"] for finding in workspace.report()["findings"]] == severities


def test_an_edit_to_the_export_is_seen(workspace):
    configure(workspace, "row.body")
    before = workspace.report()["prompts"][0]["tokens"]
    workspace.write({"export.md": RULES * 2})
    assert (
        json.loads(workspace.run("prompts", "--format", "json").stdout)["prompts"][0]["tokens"] > 1.9 * before
    )


def test_an_export_that_git_ignores_makes_no_old_finding_new(workspace):
    configure(workspace, 'f"It is {datetime.now()}. {row.body}"')
    workspace.commit({".gitignore": "export.md"})
    assert workspace.findings("--base", "HEAD") == []


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("file: gone.md", "texts[0].file: no file gone.md"),
        ("file: ../outside.md", "is not a file of the project"),
        ("file: export.md, tokens: 5", "expected one of"),
        ("token: 5", "did you mean `tokens`?"),
    ],
)
def test_a_bad_entry_is_refused(workspace, entry, message):
    configure(workspace, "row.body", entry)
    workspace.write({"../outside.md": "private"})
    assert message in workspace.error("check")


@pytest.mark.parametrize(
    ("source", "setting", "options", "status"),
    [(BROKEN, "never", (), 0), (BROKEN, "never", ("--fail-on", "error"), 1), (DATED, "note", (), 1)],
    ids=["config", "option wins", "notes"],
)
def test_fail_on(workspace, source, setting, options, status):
    workspace.write({"app.py": source, ".prefixlint.yaml": f"fail-on: {setting}"})
    result = workspace.run("check", *options)
    assert (result.exit_code, "[clock-in-prefix]" in result.stdout) == (status, True)


def test_a_wrong_fail_on_names_the_choices(workspace):
    workspace.write({".prefixlint.yaml": "fail-on: warn"})
    assert workspace.error("check").endswith("fail-on: expected error, warning, note or never")
