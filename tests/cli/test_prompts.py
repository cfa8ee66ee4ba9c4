import json

import pytest
from msgspec.structs import replace

from prefixlint.model.report import Report
from prefixlint.report.inventory import rows
from tests.cli.workspace import BROKEN, HEADER, asker
from tests.report.samples import CHAT, SEGMENTS, site

CLAUDE = """\
import anthropic
def ask(question):
    system = [{"type": "text", "text": "Be brief. " * %d%s}]
    messages = [{"role": "user", "content": question}]
    anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=system, messages=messages)
"""


def listed(workspace, *arguments):
    result = workspace.run("prompts", "--format", "json", *arguments)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_the_largest_comes_first_with_what_is_wrong_and_unseen(workspace):
    stored = asker("stored", 'f"Be kind. {db.rules()} Be brief."')
    workspace.write({"a.py": HEADER + "import db\n" + stored, "b.py": BROKEN})
    lines = [" ".join(line.split()) for line in workspace.run("prompts").stdout.splitlines()]
    assert lines[1].endswith("0% not needed gpt-4.1 1 error b.py:8 answer -")
    assert lines[2] == "7+ 57-100% not needed gpt-4.1 - a.py:9 stored db.rules"
    large, small = listed(workspace)["prompts"]
    assert large["usd_per_1k_requests"] > 0 and small["usd_per_1k_requests"] is None
    assert [gap["name"] for gap in small["unseen"]] == ["db.rules"]
    shown = json.loads(workspace.run("show", "--format", "json").stdout)["prompts"]
    assert [prompt["path"] for prompt in shown] == ["b.py", "a.py"]


@pytest.mark.parametrize(
    ("times", "marker", "state"),
    [(900, "", "missing"), (900, ', "cache_control": {"type": "ephemeral"}', "marked"), (3, "", "too-short")],
)
def test_the_state_of_the_markers(workspace, times, marker, state):
    workspace.write({"app.py": CLAUDE % (times, marker)})
    assert listed(workspace)["prompts"][0]["markers"] == [state]


def test_prompts_that_share_a_call_are_named_by_their_text():
    from_one_call = replace(CHAT, id="other", segments=(replace(SEGMENTS[0], site=site(7, "b.md")),))
    names = [(row.site.path, row.title) for row in rows(Report((), (CHAT, from_one_call), 1))]
    assert names == [("app/guide.md", "guide.md"), ("b.md", "b.md")]


def test_a_flag_that_is_named_like_a_prompt_is_none(workspace):
    source = "class Model:\n    def set_up(self):\n        self.examples_as_sys_msg = False\n"
    workspace.write({"app.py": source + '        self.system_prompt = "You sell shoes."\n'})
    assert [prompt["line"] for prompt in listed(workspace)["prompts"]] == [4]


def test_a_baseline_hides_nothing_from_the_inventory(workspace):
    workspace.write({"app.py": BROKEN})
    workspace.run("init")
    assert len(listed(workspace)["prompts"][0]["findings"]) == 1


@pytest.mark.parametrize(
    ("call", "is_listed"),
    [
        ("acme.Client().chat(messages=turns)", True),
        ("acme.generate_text(model='m', prompt=turns)", True),
        ("acme.complete(**{'messages': turns})", True),
        ("requests.post(URL, data=json.dumps({'model': 'm', 'prompt': turns}))", True),
        ("acme.chat(turns.messages)", True),
        ("acme.socket.send(turns.messages)", False),
        ("acme.token_counter(model='m', messages=turns)", False),
        ("acme.ask(prompt='Continue?')", False),
        ("send(messages=turns)", False),
    ],
)
def test_calls_that_look_like_model_calls_are_listed(workspace, call, is_listed):
    source = f"import acme, json, requests\ndef send(messages): print(messages)\ndef go(turns):\n    {call}\n"
    workspace.write({"app.py": source, "known.py": BROKEN})
    assert [(each["path"], each["line"]) for each in listed(workspace)["unread_calls"]] == [
        ("app.py", 4)
    ] * is_listed
    assert ("1 call not understood" in workspace.run("check").stdout) is is_listed
    assert listed(workspace, "known.py")["unread_calls"] == []


def test_a_client_is_not_taken_for_the_wrapper_that_shares_its_methods_name(workspace):
    source = "import acme\nclass Model:\n    def __init__(self): self.client = acme.Client()\n"
    workspace.write(
        {"app.py": source + "    def chat(self, messages): return self.client.chat(messages=messages)"}
    )
    assert [each["call"] for each in listed(workspace)["unread_calls"]] == ["self.client.chat"]


def test_show_quotes_no_secret(workspace):
    key = "sk-proj-" + "aB3xK9mQ7" * 4
    workspace.write({"app.py": HEADER + asker(system=f'"Use {key}"')})
    assert key[-12:] not in workspace.run("show").stdout + workspace.run("show", "--format", "json").stdout
