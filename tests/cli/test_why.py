import json

import pytest

from tests.cli.workspace import BROKEN, DATED, HEADER, THREE_FILES, asker

STORE = """\
import time, acme
class Notes:
    def __init__(self):
        self.started = time.time()
    def text(self):
        return f"since {self.started}"
def publish(text):
    acme.push(text)
def main():
    unused = time.time()
    publish(Notes().text())
def orphan():
    return time.time()
"""


def why(workspace, place):
    assert workspace.run("why", place).exit_code == 0
    return json.loads(workspace.run("why", place, "--format", "json").stdout)


def lines(steps):
    return [step["line"] for step in steps]


def test_a_value_is_followed_to_its_place_and_its_finding(workspace, monkeypatch):
    workspace.write({**THREE_FILES, ".prefixlint.yaml": ""})
    monkeypatch.chdir("app")
    answer = why(workspace, "clock.py:3:12")
    (piece,), (finding,) = answer["pieces"], answer["findings"]
    assert (answer["reaches"], piece["changes"], piece["part"]) == ("yes", "request", "system")
    assert (piece["placed"]["path"], piece["placed"]["line"], piece["tokens_ahead"]) == ("prompt.py", 4, 3)
    assert piece["tokens_behind"] > 2000 and piece["sent"][0]["path"] == "chat.py"
    assert (finding["status"], finding["facts"]["evidence"]) == ("reported", "traced")
    assert "facts: certain gain" in workspace.run("why", "clock.py:3").stdout


def test_a_harmless_value_says_why_it_is_no_finding(workspace):
    source = HEADER + asker(system="POLICY", before='question += f" at {datetime.now()}"\n')
    workspace.write({"app.py": source})
    answer = why(workspace, "app.py:6")
    clock = next(piece for piece in answer["pieces"] if piece["what"] == "the time")
    assert (answer["findings"], clock["part"], clock["reason"]["name"]) == ([], "user", "behind-the-input")


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"app.py": DATED}, "hidden"),
        ({"app.py": BROKEN.replace('{POLICY}"', '{POLICY}"  # prefixlint: ignore')}, "suppressed"),
        ({"app.py": BROKEN, ".prefixlint.yaml": "ignore: [clock-in-prefix]"}, "not-selected"),
        ({"app.py": BROKEN}, "baselined"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_finding_that_check_does_not_print_says_why(workspace, files, status):
    workspace.write(files)
    if status == "baselined":
        workspace.run("init")
    assert [finding["status"] for finding in why(workspace, "app.py:6")["findings"]] == [status]


def test_text_in_a_file_and_the_call_that_sends_it(workspace):
    workspace.write({"app.py": HEADER + asker(system='open("rules.md").read()'), "rules.md": "One.\nTwo.\n"})
    (piece,) = why(workspace, "rules.md:2")["pieces"]
    assert (piece["changes"], piece["in_stable_prefix"]) == ("never", True)
    assert why(workspace, "app.py:8")["sends"] == ["app.py::answer"]


def test_a_call_with_an_unread_argument_is_said_to_send(workspace):
    call = 'openai.chat.completions.create(model="gpt-5.4", messages=[{"role": "system", "content": rules}])'
    workspace.write({"app.py": f"import openai\ndef ask(rules):\n    {call}\n"})
    assert why(workspace, "app.py:3")["reaches"] == "sends"


def test_a_line_between_a_value_and_its_prompt_is_tied_to_both(workspace):
    before = "now = datetime.now()\nshown = now\nstamp = shown\n"
    workspace.write({"app.py": HEADER + asker(system='f"{stamp} {db.rules()} {POLICY}"', before=before)})
    answer = why(workspace, "app.py:7")
    assert [piece["what"] for piece in answer["pieces"]] == ["the time"]
    assert [finding["rule"] for finding in answer["findings"]] == ["clock-in-prefix"]


def test_a_value_that_leads_into_unread_text(workspace):
    source = HEADER + "import db\n" + asker(system='f"{POLICY} {row.body}"', before="row = db.load()\n")
    workspace.write({"app.py": source})
    answer = why(workspace, "app.py:7")
    assert (answer["reaches"], lines(answer["lost"])) == ("unread", [8])
    assert "`row.body` was not read" in answer["lost"][0]["text"]


@pytest.mark.parametrize(
    ("line", "trail", "lost"), [(4, [4, 6, 11, 8], [8]), (10, [10], []), (13, [13], [13]), (1, [], [])]
)
def test_a_value_that_reaches_no_request_says_where_it_went(workspace, line, trail, lost):
    workspace.write({"store.py": STORE, "app.py": BROKEN})
    answer = why(workspace, f"store.py:{line}")
    assert (answer["reaches"], lines(answer["trail"]), lines(answer["lost"])) == ("not-seen", trail, lost)


def test_a_value_is_tied_to_the_slot_that_it_fills(workspace):
    source = """\
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
def node(state):
    region = state["where"]
    prompt = ChatPromptTemplate.from_messages([("system", "You serve {region}. Be brief."), ("user", "Hi")])
    chain = prompt.partial(region=region) | ChatOpenAI(model="gpt-5.4")
    return chain.invoke({})
"""
    workspace.write({"app.py": source})
    (piece,) = why(workspace, "app.py:4")["pieces"]
    assert (piece["part"], piece["placed"]["line"]) == ("system", 5)


def test_the_settings_of_a_call_are_no_part_of_its_prompt(workspace):
    source = HEADER + asker(system="POLICY", before="client = OpenAI(timeout=3)\nheat = 0.5\n")
    workspace.write(
        {"app.py": source.replace("OpenAI().chat", "client.chat").replace("model=", "top_p=heat, model=")}
    )
    for line in (6, 7):
        answer = why(workspace, f"app.py:{line}")
        assert answer["reaches"] == "not-seen" and "no part of the prompt" in answer["trail"][-1]["text"]


@pytest.mark.parametrize(("path", "words"), [("tests/test_app.py", "is a test"), ("old.py", "skipped")])
def test_a_file_that_was_not_analysed(workspace, path, words):
    workspace.write({"tests/test_app.py": BROKEN, "old.py": b"\0", ".prefixlint.yaml": ""})
    answer = why(workspace, f"{path}:1")
    assert answer["reaches"] == "not-analysed" and words in answer["lost"][0]["text"]


def test_a_line_of_a_notebook(workspace):
    cells = [{"cell_type": "code", "source": text} for text in (HEADER, asker())]
    workspace.write({"a.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})})
    assert why(workspace, "a.ipynb:cell 2:2")["pieces"][0]["what"] == "the time"
    assert "name the cell" in workspace.error("why", "a.ipynb:2")


@pytest.mark.parametrize(
    ("place", "message"), [("app.py", "name a line"), ("app.py:99", "no line 99"), ("app.py:0", "no line 0")]
)
def test_a_wrong_place_is_refused(workspace, place, message):
    workspace.write({"app.py": BROKEN})
    assert message in workspace.error("why", place)


def test_no_secret_or_control_character_is_quoted(workspace):
    key = "sk-proj-" + "aB3xK9mQ7" * 4
    workspace.write({"app.py": HEADER + asker(system=f'"Use \x1b[2J {key}"')})
    output = (
        workspace.run("why", "app.py:6").stdout + workspace.run("why", "app.py:6", "--format", "json").stdout
    )
    assert "Use" in output and key[-12:] not in output and "\x1b" not in output
