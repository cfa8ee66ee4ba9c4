"""Draws small chat programs: a way to keep a history, a way to reshape it, and a way to reach the call."""
# ruff: noqa: E501

import textwrap

from hypothesis import strategies as st

from tests.oracle.programs import Program, with_imports
from tests.projects.cases import LONG

# Each changes the list `h`. `@k` is what is kept, `@m` a limit that is no smaller, and `@s` a large step.
RESHAPINGS = [
    "pass",
    "h = h[-@k:]",
    "h = h[:2] + h[2:][-@k:]",
    "h = [*h[:1], *h[-@k:]] if len(h) > @m else h",
    "if len(h) > @m:\n    h = h[-@k:]",
    "if len(h) > @m:\n    h = h[len(h) - @k:]",
    "if len(h) > @m:\n    del h[:-@k]",
    "if len(h) > @m:\n    h[:] = h[-@k:]",
    "while len(h) > @k:\n    h.pop(0)",
    "if len(h) > @m:\n    while len(h) > @k:\n        del h[1]",
    "start = max(0, len(h) - @k)\nh = h[start:]",
    "h = h[max(0, len(h) - @k) // @s * @s:]",
    "h = [one for index, one in enumerate(h) if index >= len(h) - @k]",
    "h = [one for one in h if one['role'] != 'tool']",
    "kept, size = [], 0\nfor one in reversed(h):\n    size += len(one['content'])\n    if size > @k * 800:\n        break\n    kept.insert(0, one)\nh = kept",
    "while sum(len(one['content']) for one in h) > @k * 800:\n    h = h[2:]",
    "h = h[:-@k] + h[-@k:]",
    "for one in h[:-@k]:\n    one['content'] = 'gone'",
    "for one in h[:max(0, len(h) - @k) // @s * @s]:\n    one['content'] = 'gone'",
    "for index in range(len(h) - 1, -1, -1):\n    h[index]['content'] = h[index]['content'][:300]",
    "h = [{**one, 'content': 'gone'} if index < len(h) - @k else one for index, one in enumerate(h)]",
]
# `@r` is a reshaping. Some store its result, and some leave the stored list as it was.
KEEPERS = [
    "def converse(questions):\n    h = []\n    for question in questions:\n        h.append(@q)\n        @r\n        h.append(@a)",
    "def converse(questions):\n    log = []\n    for question in questions:\n        log.append(@q)\n        h = list(log)\n        @r\n        log.append(@a)",
    "class Chat:\n    def __init__(self):\n        self.log = []\n    def ask(self, question):\n        self.log.append(@q)\n        h = self.log\n        @r\n        self.log = h\n        self.log.append(@a)\n@c",
    "class Chat:\n    def __init__(self):\n        self.log = []\n    def ask(self, question):\n        self.log.append(@q)\n        h = self.log.copy()\n        @r\n        self.log.append(@a)\n@c",
    "def fit(h):\n    @r\n    return h\nclass Chat:\n    def __init__(self):\n        self.log = []\n    def ask(self, question):\n        self.log.append(@q)\n        h = self.log = fit(self.log)\n        self.log.append(@a)\n@c",
    "def fit(h):\n    @r\n    return h\nclass Chat:\n    def __init__(self):\n        self.log = []\n    def ask(self, question):\n        self.log.append(@q)\n        h = fit(list(self.log))\n        self.log.append(@a)\n@c",
    "def step(state, question):\n    state['log'].append(@q)\n    h = state['log'][:]\n    @r\n    state['log'].append(@a)\ndef converse(questions):\n    state = {'log': []}\n    for question in questions:\n        step(state, question)",
]  # fmt: skip
SEND = "def send(turns):\n    return openai.chat.completions.create(model='gpt-5.4', messages=[{'role': 'system', 'content': RULES}, *turns])"
# What else is defined, and how `h` gets to `send`.
ROUTES = [
    ("", "send(h)"),
    ("", "send([{'role': one['role'], 'content': one['content']} for one in h])"),
    ("WAYS = {'a': send}", "WAYS['a'](h)"),
    ("def through(call, turns):\n    return call(turns)", "through(send, h)"),
    ("", "functools.partial(send, turns=h)()"),
    ("def retried(call):\n    def inner(*a):\n        return call(*a)\n    return inner\n@retried\ndef ask(turns):\n    return send(turns)", "ask(h)"),
]  # fmt: skip
CONVERSE = (
    "def converse(questions):\n    chat = Chat()\n    for question in questions:\n        chat.ask(question)"
)


@st.composite
def conversations(draw):
    keeper, reshaping = draw(st.sampled_from(KEEPERS)), draw(st.sampled_from(RESHAPINGS))
    defined, call = draw(st.sampled_from(ROUTES))
    kept = draw(st.sampled_from([10, 20, 30]))
    numbers = {
        "@k": kept,
        "@m": kept + draw(st.sampled_from([0, 30, 60])),
        "@s": draw(st.sampled_from([20, 40])),
    }
    is_named = draw(st.booleans())
    constants = [f"LIMIT_{key[1].upper()} = {number}" for key, number in numbers.items()] * is_named
    for key, number in numbers.items():
        reshaping = reshaping.replace(key, f"LIMIT_{key[1].upper()}" if is_named else str(number))
    lines = (
        textwrap.indent(reshaping, line.removesuffix("@r")) if line.endswith("@r") else line
        for line in keeper.split("\n")
    )
    code = "\n".join(lines).replace("@c", CONVERSE).replace("@q", "{'role': 'user', 'content': question}")
    code = code.replace("@a", f"{{'role': 'assistant', 'content': {call}}}")
    text = "\n".join([f"RULES = '{LONG}'", *constants, SEND, defined, code]) + "\n"
    return Program({"shop/__init__.py": "", "shop/main.py": with_imports(text)})
