"""A window on the history that is made to move in steps, run on a growing conversation."""

from itertools import pairwise
from types import SimpleNamespace

import pytest

from tests.fixes.programs import HEADER, UNSAFE, check_fix

CHAT = """
SIZE = 40
class Chat:
    def __init__(self):
        self.history = []
    def turn(self, question):
        self.history.append({{"role": "user", "content": question}})
        {cut}
        messages = [{{"role": "system", "content": POLICY}}, *{sent}]
        reply = OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
        self.history.append({{"role": "assistant", "content": reply.id}})
"""
STORED = "if len(self.history) > SIZE:\n            self.history = self.history[-SIZE:]"


@pytest.mark.parametrize(
    ("cut", "sent"),
    [("pass", "self.history[-40:]"), ("pass", "self.history[-SIZE:]"), (STORED, "self.history")],
)
def test_the_window_keeps_its_limit_and_seldom_moves(workspace, cut, sent):
    workspace.write({"app.py": HEADER + CHAT.format(cut=cut, sent=sent)})
    assert workspace.run("check", *UNSAFE).stderr == "fixed: app.py\n"
    requests, program = [], {}

    def create(model, messages):
        requests.append(messages[1:])
        return SimpleNamespace(id="an answer")

    exec((workspace.root / "app.py").read_text(), program)
    program["OpenAI"] = lambda: SimpleNamespace(
        chat=SimpleNamespace(completions=SimpleNamespace(create=create))
    )
    chat = program["Chat"]()
    for number in range(100):
        chat.turn(str(number))
    assert all(20 <= len(each) <= 40 for each in requests[20:])
    assert [each[-1]["content"] for each in requests] == list(map(str, range(100)))
    assert sum(later[: len(earlier)] != earlier for earlier, later in pairwise(requests)) <= 8


def test_a_small_window_stays(workspace):
    check_fix(workspace, HEADER + CHAT.format(cut="pass", sent="self.history[-6:]"), *UNSAFE)
