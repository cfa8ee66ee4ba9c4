"""Each constant in interpreter/limits.py is reached by a project that is sized from its value.

It is that constant which is reached, since the project reads differently once it alone is raised.
"""
# ruff: noqa: E501

import json

import pytest

from prefixlint.interpreter import limits
from tests.limits.command import FAULTY, sending
from tests.oracle.claims import analysed
from tests.projects.analysis import report_on, write_files

WORD = "def word():\n    return 'a '\n"
CALL = "openai.responses.create(model='gpt-4.1', instructions='Start. '"
SENDER = f"import openai\ndef send0(prompt):\n    {CALL} + prompt, input='Hello')\n"
BOX = "class Box:\n    def __init__(self, text):\n        self.text = text\n    def own_text(self):\n        return self.text\n"
SENTENCE = "Refunds take five working days, and are paid to the card that was used. "


def each(pattern, count):
    return "".join(pattern.format(n=number, next=number + 1) for number in range(count))


def words(count):
    return f"''.join([{each('word(), ', count)}])"


def variants(count, pieces):
    texts = each(f"{{n}}: ''.join(['{SENTENCE}{{n}}'] * {pieces}), ", count)
    return sending("", "{" + texts + "}[question.key]")


def condition(expressions):
    return f"'yes' if {' + '.join(['ONE'] * expressions)} else 'no'"


def after_an_unknown(text):
    """Behind the stable prefix, a condition is only probed."""
    return sending(f"prompt = {text}", "question.fetch() + prompt")


PROJECTS = {
    "STEPS_PER_ROOT": lambda n: WORD + sending(f"prompt = {words(n // 4)}", "prompt"),
    "STEPS_PER_SLOT": lambda n: WORD + sending(f"thing = {words(n // 4)}", "thing"),
    "STEPS_PER_INPUT": lambda n: f"import openai\n{WORD}def answer():\n    thing = {words(n // 4)}\n    {CALL}, input=f'Read {{thing}}')\n",
    "STEPS_PER_CALLER": lambda n: f"{SENDER}{WORD}def top():\n    send0(['{SENTENCE}', 'b'][len({words(n // 2)}) % 2])\ndef other():\n    send0('{SENTENCE}')\n",
    "STEPS_PER_LOOP": lambda n: sending("parts = []\nfor n in range(16):\n" + each("    parts.append('a')\n", n // 32), "''.join(parts)"),
    "STEPS_PER_EFFECT": lambda n: "def one(out):\n    out.append('a')\ndef fill(out):\n" + each("    one(out)\n", n // 4) + sending("out = []\nfill(out)\nprompt = ''.join(out)", "prompt"),
    "PATHS_PER_OPERATION": lambda n: sending(each("if question.f{n}:\n    text = 'a{n}'\nel", n + 2) + "se:\n    text = 'b'", "text.upper()"),
    "CONDITION_EXPRESSIONS": lambda n: "ONE = 1\n" + sending(f"prompt = {condition(n + 1)}", "prompt"),
    "RECEIVER_EXPRESSIONS": lambda n: "ONE = 1\n" + BOX + sending(f"box = {{1: Box('a'), 2: Box('b')}}[{' * '.join(['ONE'] * (n + 1))}]", "box.own_text()"),
    "PROBED_EXPRESSIONS": lambda n: "ONE = 1\n" + after_an_unknown(condition(n + 1)),
    "PROBED_LINES": lambda n: "def is_on():\n" + each("    a = {n}\n", n) + "    return True\n" + after_an_unknown("'yes' if is_on() else 'no'"),
    "FORKED_PIECES": lambda n: sending(f"prompt = ''.join(['a '] * {n + 1}) + ('b' if question.flag else 'c')", "prompt"),
    "FEW_VARIANTS": lambda n: variants(n + 1, limits.PIECES_OF_VARIANTS),
    "PIECES_OF_VARIANTS": lambda n: variants(limits.FEW_VARIANTS + 1, n // 4),
    "CALL_DEPTH": lambda n: each("def f{n}():\n    return f{next}()\n", n) + f"def f{n}():\n    return 'a'\n" + sending("", "f0()"),
    "REQUESTS_PER_ANCHOR": lambda n: SENDER + each(f"def top{{n}}():\n    send0('{SENTENCE}{{n}}')\n", n + 1),
    "OWN_PROMPT_LENGTH": lambda n: f"import openai\ndef send(prompt):\n    {CALL}, input=[{{'role': 'user', 'content': prompt}}])\n" + each(f"def top{{n}}():\n    send('{{n}}{'a' * n}')\n", 2),
    "LAST_CLIMB": lambda n: f"import openai\n{WORD}def send(messages):\n    {CALL} + {words(n // 4)}, input=messages)\ndef top():\n    send([{{'role': 'user', 'content': '{SENTENCE * 8}'}}])\n",
    "LAST_ADAPTER_CLIMB": lambda n: f"import openai\n{WORD}class Remote:\n    def ask(self, messages):\n        {CALL} + {words(n // 4)}, input=messages)\nclass Local:\n    def ask(self, messages):\n        print(messages)\ndef top(provider):\n    provider.ask([{{'role': 'user', 'content': '{SENTENCE * 8}'}}])\n",
    "FEW_CALLERS": lambda n: f"import openai\n{BOX}def send(box: Box):\n    {CALL} + box.text, input='Hello')\n" + each(f"def top{{n}}():\n    send(Box('{SENTENCE}{{n}}'))\n", n + 1) + f"Box('{SENTENCE}')\n",
    "SETTING_LEVELS": lambda n: f"import openai\ndef send0(flag):\n    {CALL} + ('{SENTENCE}' if flag else 'b'), input='Hello')\n" + each("def send{next}(flag):\n    send{n}(flag)\n", n) + f"def top():\n    send{n}(True)\n",
    "SETTING_CALLERS": lambda n: f"import openai\ndef send(flag):\n    {CALL} + ('{SENTENCE}' if flag else 'b'), input='Hello')\n" + each("def top{n}():\n    send(True)\n", n + 1),
    "EXPRESSIONS_PER_VALUE": lambda n: "ONE = 1\n" + sending(f"thing = {' + '.join(['ONE'] * (n + 1))}", "f'In {thing}.'"),
    "SHORT_VALUE": lambda n: sending(f"thing = [{each(repr('{n}' + 'a' * n) + ', ', limits.PIECES_OF_A_SHORT_VALUE + 1)}][question.key]", "f'In {thing}.'"),
    "PIECES_OF_A_SHORT_VALUE": lambda n: sending(f"thing = [{each(repr('a{n}') + ', ', n + 1)}][question.key]", "f'In {thing}.'"),
    "NESTED_CHOICES": lambda n: sending("table = {}\n" + each("if 'f{n}' in question:\n    table['a'] = 'a{n}'\n", n + 3), "''.join(table)"),
    "CHOICE_ARMS": lambda n: sending("", "{" + each("{n}: 'a{n}', ", n + 1) + "}[question.key]"),
    "EDITED_PATHS": lambda n: sending("parts = []\n" + each("if question.f{n}:\n    parts.append('a{n}')\n", n.bit_length()), f"''.join(parts[:{n}])"),
    "UNROLLED_ITEMS": lambda n: sending("", f"''.join(one.upper() for one in ['a'] * {n + 1})"),
    "TEXT_LENGTH": lambda n: sending("", f"str(len('a' * {n + 1}))"),
    "NESTING": lambda n: sending("prompt = 'a'\n" + "prompt = f'{prompt}.'\n" * (n + 1), "prompt"),
    "PARTS": lambda n: sending("", f"str(len(['a'] * {n + 1}))"),
    "DUMP_DEPTH": lambda n: sending("", "json.dumps(" + "[" * (n + 2) + "]" * (n + 2) + ")"),
    "DATA_FILE_LENGTH": lambda n: {
        "app.py": sending("", "json.load(open('data/table.json'))['a']"),
        "data/table.json": json.dumps({"a": "a", "b": "b" * n}),
    },
}  # fmt: skip
SHARES = ("STEPS_PER_READING", "STEPS_PER_LATE_SLOT")
"""These add to a root's budget, up to LAST_READING."""


def test_every_limit_has_a_project():
    assert {*PROJECTS, *SHARES, "LAST_READING", "LAST_STEP"} == {
        name for name in vars(limits) if name.isupper()
    }


def rebuilt(root, monkeypatch):
    report, requests = analysed(root, monkeypatch)
    assert report.skipped == ()
    return [[(piece.kind, piece.text) for piece in request.pieces] for request in requests]


@pytest.mark.parametrize("name", PROJECTS)
def test_the_limit_is_reached_and_what_was_built_is_kept(name, tmp_path, monkeypatch):
    value = getattr(limits, name)
    files = PROJECTS[name](value)
    write_files(tmp_path, files if isinstance(files, dict) else {"app.py": files})
    for other in (*PROJECTS, "LAST_STEP"):
        if other != name and other.startswith(("STEPS_", "LAST_")):
            monkeypatch.setattr(limits, other, getattr(limits, other) * 100)
    monkeypatch.setattr(limits, "LAST_READING", 0)
    limited = rebuilt(tmp_path, monkeypatch)
    monkeypatch.setattr(limits, name, value * 20)
    assert limited != rebuilt(tmp_path, monkeypatch)
    assert limited
    # Past the last climb, what the caller brings is a request of its own.
    others = [request for request in limited if ("text", "Start. ") not in request]
    assert others == ([[("text", SENTENCE * 8)]] if name.endswith("_CLIMB") else [])


STAMP = "import time\ndef stamp():\n    return time.time()\n"
LATE = {
    "STEPS_PER_READING": "def get_prompt():\n    return f'It is {stamp()}.'\n" + sending(f"for n in {words(300)}.split():\n    question += n", "get_prompt()"),
    "STEPS_PER_LATE_SLOT": sending(f"prompt = {words(300)}", "f'{prompt} It is {stamp()}.'"),
}  # fmt: skip


@pytest.mark.parametrize("name", SHARES)
@pytest.mark.parametrize("withdrawn", ["nothing", "the share", "LAST_READING"])
def test_a_clock_is_read_after_the_budget_is_spent(name, withdrawn, tmp_path, monkeypatch):
    write_files(tmp_path, {"app.py": WORD + STAMP + LATE[name]})
    monkeypatch.setattr(limits, "STEPS_PER_ROOT", 500)
    for share in SHARES:
        if share != name or withdrawn == "the share":
            monkeypatch.setattr(limits, share, -1_000)
    if withdrawn == "LAST_READING":
        monkeypatch.setattr(limits, withdrawn, 0)
    sent = [request for request in rebuilt(tmp_path, monkeypatch) if ("text", "Start. ") in request]
    assert [("hole", "stamp") in request for request in sent] == [withdrawn == "nothing"]


def test_an_anchor_past_the_last_step_is_stopped_and_says_so(tmp_path, monkeypatch):
    """A project of that many steps takes long to parse, so the limit is lowered instead."""
    write_files(tmp_path, {"app.py": WORD + sending(f"prompt = {words(500)}", "prompt"), "other.py": FAULTY})
    monkeypatch.setattr(limits, "STEPS_PER_SLOT", limits.STEPS_PER_ROOT)
    assert all(prompt.complete for prompt in report_on(tmp_path).prompts if prompt.site.path == "app.py")
    monkeypatch.setattr(limits, "LAST_STEP", 400)
    report = report_on(tmp_path)
    (stopped,) = (prompt for prompt in report.prompts if prompt.site.path == "app.py")
    assert [segment.text for segment in stopped.segments] == ["beyond the analysis budget"]
    assert [finding.locations[0].site.path for finding in report.findings] == ["other.py"]


@pytest.mark.parametrize("start", ["'Say so.'", "f'Say {question}.'"])
@pytest.mark.parametrize(("dumps", "is_whole"), [(4, True), (16, False)])
def test_a_dump_of_a_dump_does_not_double_without_end(start, dumps, is_whole, tmp_path, monkeypatch):
    write_files(tmp_path, {"app.py": sending(f"text = {start}\n" + "text = json.dumps(text)\n" * dumps)})
    (request,) = rebuilt(tmp_path, monkeypatch)
    assert request[0] == ("text", "Start. ")
    assert any("beyond the analysis budget" in text for _, text in request) != is_whole
    assert sum(len(text) for _, text in request) < 2_000


@pytest.mark.parametrize("helper", ["set_system_message", "update"])
def test_a_long_caller_is_read_for_what_it_adds_to_the_system_message(helper, tmp_path):
    edit = f"def {helper}(content, messages):\n    messages[0]['content'] = f'Sources: {{content}}'\n"
    caller = "def handle(store, messages, question):\n" + "    pass\n" * 500
    caller += f"    {helper}(store.retrieve(question), messages)\n"
    asked = "[*messages, {'role': 'user', 'content': question}]"
    caller += f"    openai.chat.completions.create(model='gpt-5.4', messages={asked})\n"
    write_files(tmp_path, {"app.py": f"import openai\n{edit}{caller}"})
    assert "retrieval-in-prefix" in [one.rule for one in report_on(tmp_path).findings]


def test_a_cache_key_is_read_behind_a_prompt_that_has_spent_the_budget(tmp_path):
    code = (
        f"import uuid\nimport openai\n{WORD}def key():\n    return uuid.uuid4().hex\n"
        "def send(text, key):\n"
        "    openai.responses.create(model='gpt-4.1', instructions=text, input='Hello', prompt_cache_key=key)\n"
        f"def answer():\n    send('{SENTENCE * 100}' + {words(limits.STEPS_PER_ROOT // 4)}, key())\n"
    )
    write_files(tmp_path, {"app.py": code})
    assert [finding.rule for finding in report_on(tmp_path).findings] == ["unstable-cache-key"]
