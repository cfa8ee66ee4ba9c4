"""What the options do, which findings they touch, and what happens to the bytes of a file."""

import json
import os
import shutil
import subprocess

import pytest

from prefixlint.fixes import code, proposals
from prefixlint.fixes.edits import Document, Edit, Fix
from prefixlint.fixes.proposals import Offer
from prefixlint.runner import fixing, remedies
from tests.fixes.programs import ORDER, UNSAFE, after, before, chat, check_fix, listing

SET = listing('text = " ".join(⟦sorted(⟧TAGS⟦)⟧)')
CLOCK = chat('system = f"It is {datetime.now()}. {POLICY}"')
ADDS_A_LINE = listing("text = json.dumps(\n    store.load(),⟦NEW⟧\n)").replace(
    "NEW", "\n        sort_keys=True,"
)


def read(workspace, name="app.py"):
    return (workspace.root / name).read_bytes().decode()


def test_fix_reports_what_is_left_and_exits_by_it(workspace):
    workspace.write({"app.py": before(SET), "clock.py": CLOCK})
    result = workspace.run("check", "--fix")
    assert (result.exit_code, result.stderr) == (1, "fixed: app.py\n")
    assert "1 error, 1 fixed" in result.stdout
    assert "Fixable: up to 1 with --fix --unsafe-fixes" in result.stdout
    assert workspace.run("check", *UNSAFE).exit_code == 0


def test_unsafe_fixes_alone_writes_nothing(workspace):
    workspace.write({"app.py": before(SET), "clock.py": CLOCK})
    result = workspace.run("check", "--unsafe-fixes")
    assert result.exit_code == 1
    assert "Fixable: up to 1 with --fix, 2 with --fix --unsafe-fixes" in result.stdout
    assert (read(workspace), read(workspace, "clock.py")) == (before(SET), CLOCK)


def test_diff_writes_nothing_and_exits_by_whether_there_is_one(workspace):
    workspace.write({"app.py": CLOCK})
    safe, unsafe = workspace.run("check", "--diff"), workspace.run("check", "--diff", *UNSAFE)
    assert (safe.exit_code, safe.stdout) == (0, "")
    assert unsafe.exit_code == 1
    assert unsafe.stdout.startswith("--- a/app.py\n+++ b/app.py\n")
    assert unsafe.stderr == "diff: would fix 1 finding in 1 file; 0 findings would remain\n"
    assert read(workspace) == CLOCK


@pytest.mark.parametrize(
    "options",
    [("--diff", "--format", "json"), ("--fix", "--write-baseline", "b.json"), ("--diff", "--prune-baseline")],
)
def test_options_that_conflict_are_refused(workspace, options):
    assert "cannot be used with" in workspace.error("check", *options)


def mixed(text):
    return "".join(line + ("\r\n", "\n", "\r")[n % 3] for n, line in enumerate(text.split("\n")) if line)


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: f"# coding: latin-1\n{text}".replace("text =", "é = 'ü'; text =").encode(
        "latin-1"
    ),
    "wide characters": lambda text: text.replace("text =", "x = '🐈\u2028'; text =").encode(),
    "form feeds": lambda text: text.replace("def ", "\f\n\fdef ").replace("text =", "text\f=").encode(),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_every_other_byte_and_the_mode_stay(workspace, save):
    files = {"app.py": SET, "two.py": ADDS_A_LINE}
    workspace.write({name: save(before(case)) for name, case in files.items()})
    (workspace.root / "app.py").chmod(0o750)
    assert workspace.run("check", "--notes", *UNSAFE, *ORDER).exit_code == 0
    for name, case in files.items():
        assert (workspace.root / name).read_bytes() == save(after(case))
    assert (workspace.root / "app.py").stat().st_mode & 0o777 == 0o750


def test_mixed_line_ends_stay(workspace):
    check_fix(workspace, mixed(SET), "--fix")


@pytest.mark.parametrize("tool", [("git", "apply"), ("patch", "-p1", "--binary")], ids=lambda tool: tool[0])
def test_the_diff_applies(workspace, tool):
    if not shutil.which(tool[0]):
        pytest.skip(f"{tool[0]} is not installed")
    saves = {f"{name}.py": save for name, save in SAVED.items()} | {'sub/é "q".py': str.encode}
    workspace.write({name: save(before(SET)) for name, save in saves.items()})
    patch = workspace.run("check", "--diff").stdout_bytes
    subprocess.run(tool, input=patch, check=True, capture_output=True)
    for name, save in saves.items():
        assert (workspace.root / name).read_bytes() == save(after(SET))


def test_only_reported_findings_are_fixed(workspace):
    silenced = "# prefixlint: ignore-file[unstable-order]\n" + before(SET)
    workspace.write({"a/old.py": before(SET)})
    workspace.run("check", "--write-baseline", "accepted.json")
    new = SET.replace("answer", "ask").replace("Known", "New")
    files = {"a/new.py": before(new), "a/silenced.py": silenced, "b/outside.py": before(new) + "\n"}
    workspace.write(files | {"pyproject.toml": ""})
    assert workspace.report("--fix", "--ignore", "unstable-order")["summary"]["fixed"] == 0
    assert workspace.report("a", "--fix", "--baseline", "accepted.json")["summary"]["fixed"] == 1
    expected = files | {"a/old.py": before(SET), "a/new.py": after(new)}
    assert {name: read(workspace, name) for name in expected} == expected


def test_with_base_only_new_findings_are_fixed(workspace):
    workspace.commit({"old.py": before(SET)})
    check_fix(workspace, SET.replace("answer", "ask").replace("Known", "New"), "--fix", "--base", "main")
    assert read(workspace, "old.py") == before(SET)


def test_a_notebook_is_left_alone(workspace):
    cell = {"cell_type": "code", "source": before(SET), "metadata": {}, "outputs": []}
    check_fix(workspace, {"a.ipynb": json.dumps({"cells": [cell], "nbformat": 4, "metadata": {}})}, *UNSAFE)


def test_a_read_only_file_is_left_alone(workspace):
    workspace.write({"app.py": before(SET)})
    (workspace.root / "app.py").chmod(0o444)
    assert "app.py is read-only" in workspace.run("check", "--fix").stdout
    assert read(workspace) == before(SET)
    assert "sorted(TAGS)" in workspace.run("check", "--diff").stdout


def test_a_link_out_of_the_project_is_not_written_through(workspace):
    outside = workspace.root.parent / "outside.py"
    outside.write_text(before(SET))
    workspace.write({"pyproject.toml": ""})
    os.symlink(outside, workspace.root / "app.py")
    workspace.run("check", "--fix", "app.py")
    assert outside.read_text() == before(SET)


@pytest.fixture
def analyses(monkeypatch):
    """The files of each trial."""
    seen, lint_result = [], fixing.LintResult

    def counted(project, *rest):
        seen.append(sorted(project.overlay))
        return lint_result(project, *rest)

    monkeypatch.setattr(fixing, "LintResult", counted)
    return seen


@pytest.mark.parametrize("step", ["offers", "LintResult"])
def test_a_file_that_is_saved_meanwhile_stops_every_write(workspace, monkeypatch, step):
    workspace.write({"app.py": before(SET), "two.py": before(SET)})
    real = getattr(fixing, step)

    def save_first(*arguments, **options):
        workspace.write({"two.py": "# mine\n" + before(SET)})
        return real(*arguments, **options)

    monkeypatch.setattr(fixing, step, save_first)
    assert "two.py changed during the run" in workspace.error("check", "--fix")
    assert (read(workspace), read(workspace, "two.py")) == (before(SET), "# mine\n" + before(SET))


def test_many_fixes_take_one_analysis(workspace, analyses):
    workspace.write({f"m{n}.py": before(SET) for n in range(8)})
    assert workspace.report("--fix")["summary"]["fixed"] == 8
    assert len(analyses) == 1


@pytest.mark.parametrize(
    "wrong", ["((", "TAGS ", "[str(uuid.uuid4())]"], ids=["syntax", "useless", "harmful"]
)
def test_a_bad_edit_is_found_and_the_others_are_kept(workspace, monkeypatch, analyses, wrong):
    real = remedies.offer_for

    def offer_for(code, finding, **options):
        if finding.locations[0].site.path != "m5.py":
            return real(code, finding, **options)
        start = before(SET).rindex("TAGS")
        return Offer((Fix((Edit("m5.py", start, start + 4, wrong),), "spoil it", True, key=((wrong,),)),))

    monkeypatch.setattr(remedies, "offer_for", offer_for)
    workspace.write({f"m{n}.py": before(SET) for n in range(8)})
    assert workspace.report("--fix")["summary"]["fixed"] == 7
    assert [n for n in range(8) if read(workspace, f"m{n}.py") != after(SET)] == [5]
    assert read(workspace, "m5.py") == before(SET)
    assert len(analyses) < 8


def test_fixes_that_do_not_settle_are_not_written(workspace, monkeypatch):
    monkeypatch.setattr(fixing, "MAX_ROUNDS", 1)
    workspace.write({"app.py": before(SET)})
    assert "did not settle" in workspace.error("check", "--fix")
    assert read(workspace) == before(SET)


def test_the_owner_and_the_hard_links_stay(workspace):
    workspace.write({"app.py": before(SET), "two.py": before(SET)})
    os.link("app.py", "link.txt")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        os.chown("two.py", 1234, 1234)
    owner = os.stat("two.py")[4:6]
    workspace.run("check", "--fix")
    assert (read(workspace, "link.txt"), read(workspace, "two.py")) == (after(SET), after(SET))
    assert os.stat("two.py")[4:6] == owner


def test_only_the_definitions_that_a_fix_needs_are_parsed(workspace, monkeypatch):
    others = "".join(f"def show{n}(text):\n    return ', '.join(text)\n" for n in range(50))
    parsed, tree = [], code.Tree
    monkeypatch.setattr(code, "Tree", lambda definition: parsed.append(definition.name) or tree(definition))
    check_fix(workspace, SET + others, "--fix")
    assert set(parsed) == {"", "answer"}


def test_a_finding_with_no_edit_is_not_counted_and_says_why(workspace):
    workspace.write({"app.py": chat('system = f"# Run {uuid.uuid4()}\\n{POLICY}"')})
    text = workspace.run("check").stdout
    assert "Fixable" not in text
    assert "fix: none, since it is woven into the instructions" in text
    assert "no fix: app.py:10" in workspace.run("check", "--diff", *UNSAFE).stderr
    (finding,) = workspace.report()["findings"]
    assert (finding["edits"], finding["fix"]["move_to"]["line"]) == ([], 11)


def applied(text, edits):
    """Each edit is a start, an end and a text, and each place a line and a column."""
    starts = [0, *(n + 1 for n, letter in enumerate(text) if letter == "\n")]
    for start, end, new in reversed(edits):
        first, last = (starts[line - 1] + column - 1 for line, column in (start, end))
        text = text[:first] + new + text[last:]
    return text


def sarif_results(workspace, *options):
    return json.loads(workspace.run("check", "--format", "sarif", *options).stdout)["runs"][0]["results"]


@pytest.mark.parametrize(
    ("source", "options"), [(before(SET), ()), (CLOCK, UNSAFE[1:])], ids=["safe", "unsafe"]
)
def test_the_edits_in_json_and_sarif_are_those_of_fix(workspace, source, options):
    source = source.replace("system =", "é = '🐈'; system =")
    workspace.write({"pyproject.toml": "", "src/app.py": source})
    os.chdir("src")
    (finding,) = workspace.report(*options)["findings"]
    (result,) = sarif_results(workspace, *options)
    (change,) = result["fixes"][0]["artifactChanges"]
    workspace.run("check", *UNSAFE)
    edits = [
        ((e["line"], e["column"]), (e["end_line"], e["end_column"]), e["text"]) for e in finding["edits"]
    ]
    regions = [(each["deletedRegion"], each["insertedContent"]["text"]) for each in change["replacements"]]
    assert edits == [
        ((r["startLine"], r["startColumn"]), (r["endLine"], r["endColumn"]), t) for r, t in regions
    ]
    assert {change["artifactLocation"]["uri"], *(each["path"] for each in finding["edits"])} == {"app.py"}
    assert applied(source, edits) == read(workspace, "src/app.py") != source


def test_a_plain_run_names_an_unsafe_fix_but_neither_tries_nor_gives_its_edits(workspace, analyses):
    workspace.write({"app.py": CLOCK})
    (finding,) = workspace.report()["findings"]
    assert (finding["edits"], finding["fix"]["summary"]) == ([], "move it to the newest user message")
    assert "fixes" not in sarif_results(workspace)[0]
    assert not analyses


def test_edits_that_fix_would_refuse_are_not_given(workspace, monkeypatch):
    start = CLOCK.index("It is")
    useless = Fix((Edit("app.py", start, start + 2, "Now it"),), "reword it")
    monkeypatch.setattr(proposals, "_fixer", lambda name: lambda code, finding: [useless])
    workspace.write({"app.py": CLOCK})
    (finding,) = workspace.report("--unsafe-fixes")["findings"]
    assert (finding["edits"], finding["fix"]["reason"]) == ([], "the finding is still there after the edit")
    assert "fixes" not in sarif_results(workspace, "--unsafe-fixes")[0]


def test_a_safe_edit_that_does_not_parse_is_not_given(workspace, monkeypatch, analyses):
    start = before(SET).rindex("TAGS")
    broken = Fix((Edit("app.py", start, start, "sorted("),), "sort the set", safe=True)
    monkeypatch.setattr(proposals, "_fixer", lambda name: lambda code, finding: [broken])
    workspace.write({"app.py": before(SET)})
    (finding,) = workspace.report()["findings"]
    assert (finding["edits"], finding["fix"]["reason"]) == ([], "the edited file would not parse")
    assert not analyses


def test_insertions_at_one_place_keep_their_order():
    edits = [Edit("a.txt", 1, 1, letter) for letter in "qwertyuiop"]
    assert Document("a.txt", b"<>").spliced(edits) == b"<qwertyuiop>"


def test_an_edit_that_would_quote_a_secret_is_not_shown(workspace):
    key = "sk-proj-" + "a1B2c3D4e5" * 4
    workspace.write({"app.py": chat(f'system = f"Sign {{time.time()}} with {key}. {{POLICY}}"')})
    assert key not in workspace.run("check", "--format", "json", "--unsafe-fixes").stdout
    assert "secret" in workspace.report()["findings"][0]["fix"]["reason"]
