"""Generated programs behave the same before and after `--fix`.

Each makes a set, hands it about, lists it in a prompt, and reports what a caller could observe without
depending on the order itself. `FIX_SEEDS=200 pytest` tries more of them.
"""

import json
import os
import random
import subprocess
import sys

import pytest

PROGRAMS = 40
"""For each seed. They share one project, so that one run fixes them all."""

PRELUDE = """\
import enum
from openai import OpenAI
POLICY = "Refunds take five working days. " * 400
class Skill(enum.Enum):
    A = "a"
    B = "b"
    C = "c"
"""
MEMBERS = [
    '"red", "green", "blue", "pink"',
    '"red", 1, None, "x"',
    "Skill.A, Skill.B, Skill.C",
    '("a", 1), ("a", "b")',
]
SOURCES = [
    "ITEMS = {{{members}}}\ndef get(flag):\n    return ITEMS",
    "ITEMS: set[str] = set([{members}])\ndef get(flag) -> set[str]:\n    return ITEMS",
    "ITEMS = {{{members}}}\ndef get(flag):\n    if flag:\n        return ITEMS",
    'ITEMS = {{{members}}}\ndef get(flag):\n    return ITEMS if flag else ["z", "y"]',
    'ITEMS = {{"p", "q"}}\ndef get(flag):\n    own = ITEMS\n    own.update([{members}])\n    return ITEMS',
    "class Box:\n    def __init__(self):\n        self.items = {{{members}}}\nBOX = Box()\n"
    "def get(flag):\n    return BOX.items",
    "ITEMS = {{{members}}}\ndef get(flag):\n    return ITEMS.copy()",
]
LISTINGS = [
    '    return "|".join(f"{each}" for each in items)',
    '    return "|".join(map(str, items))',
    '    text = []\n    for each in items:\n        text.append(f"{each}")\n    return "|".join(text)',
    '    if not items:\n        return ""\n    return "|".join([str(each) for each in items])',
    '    return "|".join(f"{each}" for _, each in enumerate(items))',
    '    global KEPT\n    KEPT = items\n    return "|".join(str(each) for each in items)',
]
OBSERVATIONS = [
    "None",
    "[str(each) for each in get(flag)] == shown",
    "str(list(get(flag))[0]) == shown[0]",
    "str(next(iter(get(flag)))) == shown[0]",
    "[str(a) for a, _ in zip(get(flag), shown)] == shown",
    "[str(each) for each in dict.fromkeys(get(flag))] == shown",
    'get(flag).add("new") or "new" in KEPT',
    "len(get(flag) | {1})",
    "flag or shown",
]
MAIN = """
KEPT = ()
def listed(items):
{listing}
def run(flag):
    text = listed(get(flag))
    system = {{"role": "system", "content": "Known: " + text + POLICY}}
    OpenAI().chat.completions.create(model="gpt-4.1", messages=[system, {{"role": "user", "content": "Hi"}}])
    shown = text.split("|")
    return sorted(shown), {observation}
"""
RUNNER = """
import json, sys, types
client = types.SimpleNamespace(create=lambda **request: None)
client.chat = client.completions = client
sys.modules["openai"] = types.SimpleNamespace(OpenAI=lambda: client)
def outcome(source, flag):
    program = {}
    try:
        exec(source, program)
        return repr(program["run"](flag))
    except Exception as error:
        return type(error).__name__
print(json.dumps([[outcome(source, flag) for flag in (True, False)] for source in json.load(sys.stdin)]))
"""


def program(choose):
    source, observation = choose(SOURCES), choose(OBSERVATIONS)
    if observation == "flag or shown" and '"z"' not in source:
        observation = "None"  # Only the order of a list may be observed.
    main = MAIN.format(listing=choose(LISTINGS), observation=observation)
    return PRELUDE + source.format(members=choose(MEMBERS)) + main


def outcomes(sources, hash_seed):
    command, given = [sys.executable, "-S", "-c", RUNNER], json.dumps(sources)
    environment = os.environ | {"PYTHONHASHSEED": str(hash_seed)}
    return json.loads(subprocess.check_output(command, input=given, text=True, env=environment))


@pytest.mark.parametrize("seed", range(int(os.environ.get("FIX_SEEDS", "2"))))
def test_a_safe_fix_changes_nothing_but_the_order(workspace, seed):
    choose = random.Random(seed).choice
    old = [program(choose) for _ in range(PROGRAMS)]
    workspace.write({f"app{n}.py": source for n, source in enumerate(old)})
    workspace.run("check", "--fix", "--jobs", "1")
    new = [(workspace.root / f"app{n}.py").read_text() for n in range(PROGRAMS)]
    assert sum(a != b for a, b in zip(old, new, strict=True)) >= PROGRAMS // 8, "too few were fixed to tell"
    for hash_seed in (1, 2):
        for source, before, after in zip(
            new, outcomes(old, hash_seed), outcomes(new, hash_seed), strict=True
        ):
            assert before == after, source
