"""The replay of history code ends, whatever that code does. The suffix is then still taken for a window."""

import pytest

from tests.projects.analysis import report_on, write_files
from tests.projects.cases import LONG

ENDLESS = [
    "text = 'ab'\n    for _ in range(100):\n        text += text",
    "parts = [1]\n    for _ in range(100):\n        parts = parts + parts",
    "for _ in range(140 * 140 * 140 * 140 * 140):\n        pass",
    "a, b = [1], [1]\n    for _ in range(100):\n        a, b = [a, a], [b, b]\n    same = a == b or a in [b]",
    "a = (1,)\n    for _ in range(100):\n        a = (a, a)\n    seen = {a: 1, 2: set([a])}",
    "a = []\n    a.append(a)\n    b = copy.deepcopy(a)",
    "while len(history) > 0:\n        while len(history) > 0:\n            pass",
    "def again(turns):\n        return again(turns) + again(turns)\n    again(history)",
]


@pytest.mark.parametrize("code", ENDLESS)
def test_code_that_would_never_end(code, tmp_path, monkeypatch):
    monkeypatch.setenv("PREFIXLINT_DEBUG", "1")
    messages = f"[{{'role': 'system', 'content': '{LONG}'}}, *history[-20:]]"
    call = f"openai.chat.completions.create(model='gpt-5.4', messages={messages})"
    write_files(tmp_path, {"app.py": f"import copy, openai\ndef answer(history):\n    {code}\n    {call}\n"})
    assert [one.rule for one in report_on(tmp_path).findings] == ["sliding-history"]
