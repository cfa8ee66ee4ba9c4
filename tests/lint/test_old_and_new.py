"""`--base` and a baseline must agree on which findings a change brings."""

import re

import pytest

from prefixlint.findings.fingerprints import CODE_CHARACTERS, unformatted
from prefixlint.findings.uses import Uses
from tests.cli.workspace import BROKEN, CLEAN, DATED, HEADER, THREE_FILES, asker

STAMP = "def stamp():\n    return datetime.now()\n"
BANNER = 'def banner():\n    return f"It is {datetime.now()}. "\n'
BUILD = 'def build():\n    return f"It is {datetime.now()}. {POLICY}"\n'
EITHER = "def stamp(utc):\n    if utc:\n        return datetime.utcnow()\n    return datetime.now()\n"
WITH_TOOLS = """\
def other(question):
    tools = [{"type": "function", "name": "refund", "description": "Refund an order."}]
    return OpenAI().responses.create(model="gpt-5", instructions=build(), tools=tools, input=question)
"""
OTHER = 'f"Translate at {datetime.now()}. {POLICY}"'
LATE = 'f"{POLICY} It is {datetime.now()}. {POLICY[:4000]}"'
EARLY = 'f"It is {datetime.now()}. {POLICY} {POLICY[:4000]}"'
UNRELATED = BROKEN.replace("Refunds take five working days", "Contracts need two signatures each")


def app(*parts):
    return {"app.py": HEADER + "".join(parts)}


def appending(*labels):
    lines = "".join(f'head += f"{label} {{datetime.now()}}. "\n' for label in labels)
    return app(asker(system="head + POLICY", before='head = ""\n' + lines))


OLD = {
    "moved lines": (app(asker()), {"app.py": "# A comment.\n\n\n" + BROKEN}),
    "reformatted": (
        app(asker(system='f"It is {now}. {POLICY}"', before='now = datetime.now().strftime("%H:%M")\n')),
        app(
            asker(
                system="(\n  f'It is {now}. '\n  f'{POLICY}'\n)",
                before="now = datetime.now(  # local\n).strftime(\n  '%H:%M',\n)\n",
            )
        ),
    ),
    "edited text": (app(asker()), {"app.py": BROKEN.replace("five", "ten").replace("It is", "Time:")}),
    "renamed function": (app(asker()), app(asker("reply"))),
    "renamed file": (app(asker()), {"bot/chat.py": BROKEN}),
    "renamed file and edited text": (app(asker()), {"chat.py": BROKEN.replace("five", "ten")}),
    "value moved to a helper": (app(asker()), app(STAMP, asker(system='f"It is {stamp()}. {POLICY}"'))),
    "value and placement moved to other files": (app(asker()), THREE_FILES),
    "same clock with an argument": (app(asker()), {"app.py": BROKEN.replace("now()", "now(None)")}),
    "two clocks merged into one helper": (
        app(asker(), asker("other", OTHER)),
        app(STAMP, (asker() + asker("other", OTHER)).replace("datetime.now()", "stamp()")),
    ),
    "first of two identical clocks removed": (appending("One", "Two"), appending("Two")),
    "sent to a second provider, with tools": (
        app(BUILD, asker(system="build()")),
        app(BUILD, asker(system="build()"), WITH_TOOLS),
    ),
    "one of two sources of a slot removed": (
        app(EITHER, asker(system='f"It is {stamp(question.utc)}. {POLICY}"')),
        app(asker(system='f"It is {datetime.now()}. {POLICY}"')),
    ),
    "renamed file and edited line": (app(asker()), {"bot.py": BROKEN.replace("It is", "Now:")}),
    "renamed function and edited line": (app(asker()), app(asker("reply").replace("It is", "Now:"))),
    "a little more text behind it": (app(asker()), {"app.py": BROKEN.replace("400", "500")}),
    "moved further back": (app(asker(system=EARLY)), app(asker(system=LATE))),
    "another caller": (app(asker()), app(asker(), 'def greet():\n    return answer("Hello")\n')),
}
NEW = {
    "a clock is added": ({"app.py": CLEAN}, app(asker()), 6),
    "a date becomes a time": ({"app.py": DATED}, app(asker()), 6),
    "an identical clock below": (appending("One"), appending("One", "Two"), 8),
    "an identical clock above": (appending("Two"), appending("One", "Two"), 7),
    "a copy of the function": (app(asker()), app(asker(), asker("copy")), 10),
    "an old value in another prompt": (
        app(STAMP, asker(system='f"It is {stamp()}. {POLICY}"')),
        app(
            STAMP, asker(system='f"It is {stamp()}. {POLICY}"'), asker("other", 'f"Two {stamp()}. {POLICY}"')
        ),
        12,
    ),
    "an old placement in another prompt": (
        app(BANNER, asker(system="banner() + POLICY"), asker("other", '"Translate. " + POLICY')),
        app(BANNER, asker(system="banner() + POLICY"), asker("other", 'banner() + "Translate. " + POLICY')),
        6,
    ),
    "fixed in one prompt and added to another": (
        app(asker(), asker("other", 'f"Translate. {POLICY}"')),
        app(asker(system="POLICY"), asker("other", OTHER)),
        10,
    ),
    "moved ahead of far more text": (app(asker(system=LATE)), app(asker(system=EARLY)), 6),
    "made for each request, and no longer once": (
        app("START = datetime.now()\n", asker(system='f"It is {START}. {POLICY}"')),
        app(asker()),
        6,
    ),
    "far more text behind it": (app(asker()), {"app.py": BROKEN.replace("400", "900")}, 6),
    "fixed in one file and added to its namesake in another": (
        {"old.py": BROKEN, "app.py": CLEAN.replace("five", "ten")},
        {"old.py": CLEAN, "app.py": BROKEN.replace("five", "ten")},
        6,
    ),
    "one file removed, and another prompt added": ({"old.py": BROKEN}, {"app.py": UNRELATED}, 6),
    "an ignore comment is removed": (
        {"app.py": BROKEN + "# prefixlint: ignore-file[clock-in-prefix]\n"},
        app(asker()),
        6,
    ),
}


def findings_after(workspace, mode, before, after):
    workspace.commit(before)
    if mode == "--baseline":
        assert workspace.run("check", "--write-baseline", "old.json").exit_code == 0
    for name in before:
        (workspace.root / name).unlink()
    workspace.write(after)
    return workspace.findings(mode, "old.json" if mode == "--baseline" else "main")


@pytest.mark.parametrize("mode", ["--base", "--baseline"])
@pytest.mark.parametrize("change", OLD)
def test_an_old_finding_passes(workspace, mode, change):
    assert findings_after(workspace, mode, *OLD[change]) == []
    assert workspace.findings()[0][0] == "clock-in-prefix"


@pytest.mark.parametrize("mode", ["--base", "--baseline"])
@pytest.mark.parametrize("change", NEW)
def test_a_new_finding_fails(workspace, mode, change):
    before, after, line = NEW[change]
    assert findings_after(workspace, mode, before, after) == [("clock-in-prefix", "app.py", line)]


@pytest.mark.parametrize("change", ["moved lines", "reformatted", "edited text"])
def test_a_fingerprint_survives(workspace, change):
    fingerprints = []
    for files in OLD[change]:
        workspace.write(files)
        fingerprints += [finding["fingerprint"] for finding in workspace.report()["findings"]]
    assert len(fingerprints) == 2
    assert fingerprints[0] == fingerprints[1]


def test_identical_findings_have_different_fingerprints(workspace):
    workspace.write(appending("One", "One"))
    assert len({finding["fingerprint"] for finding in workspace.report()["findings"]}) == 2


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("now(\n  tz = 'UTC',  # why\n)", 'now(tz="UTC")'),
        ("f('#1', '')", 'f("#1","")'),
        ("f('a'\n  f'b')", 'f("ab")'),
        ("x \\\n  if y else z", "x if y else z"),
        ("x" * (CODE_CHARACTERS + 1), "x" * CODE_CHARACTERS),
    ],
)
def test_formatting_is_removed_from_code(code, expected):
    assert unformatted(code) == expected


def test_a_finding_that_got_dearer_says_what_it_lost_before(workspace):
    workspace.commit(app(asker()))
    workspace.write({"app.py": BROKEN.replace("400", "900")})
    (finding,) = workspace.report("--base", "main")["findings"]
    assert re.search(r"ahead of 6,3\d\d tokens .*; before, it lost 2,\d{3}$", finding["message"])


@pytest.mark.parametrize("is_cut_short", [True, False])
def test_where_the_analysis_is_cut_short_another_placement_of_an_old_value_is_old(
    workspace, monkeypatch, is_cut_short
):
    monkeypatch.setattr(Uses, "is_cut_short", lambda *_: is_cut_short)
    before = 'now = datetime.now()\ntext = f"It is {now}. "\n'
    once, twice = (
        app(asker(system=f"{start}text + POLICY", before=before)) for start in ("", 'f"{now} " + ')
    )
    assert len(findings_after(workspace, "--baseline", once, twice)) == (0 if is_cut_short else 1)
