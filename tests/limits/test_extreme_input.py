"""Each extreme file is analysed, or refused by name, and the file beside it is still reported."""
# ruff: noqa: E501

import pytest

from tests.limits.command import FAULTY, check, places, sending

BESIDE = ("clock-in-prefix", "other.py", 4)
BOMB = 'a0: &a0 ["You are a helpful assistant."]\n' + "".join(
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]\n" for level in range(1, 30)
)
RENDER = "jinja2.Environment(loader=jinja2.FileSystemLoader('prompts')).get_template('system.j2').render()"

REFUSED = {
    "20,000 terms": lambda: sending("text = " + " + ".join(['"a"'] * 20_000)),
    "5,000 nested lists": lambda: sending("text = str(" + "[" * 5000 + "]" * 5000 + ")"),
    "a 50 MB file": lambda: sending('text = "a"') + "# filler..\n" * 5_000_000,
    "a binary file": lambda: b"\x7fELF\x00\x01\xff\xfe" + bytes(range(256)) * 100,
}
ANALYSED = {
    "a huge product": lambda: sending('text = "ab" * 10**12'),
    "a huge product of nothing": lambda: sending('text = "" * 10**18 + "".join([] * 10**18 + ["a"] * 10**12)'),
    "a huge power": lambda: sending("n = 9**9**9**9\nm = 7\n" + "m = m * m\n" * 60 + "text = f'{n} {m} {round(1, -10**9)}'"),
    "huge widths": lambda: sending("text = f'{1:999999999999}' + '%999999999999d' % 1 + 'a'.center(10**12)"),
    "many long products": lambda: sending("text = ''.join(['ab' * 1_900_000 for a in range(16) for b in range(16) for c in range(16)])"),
    "a string doubled in a loop": lambda: sending('text = "ab"\nfor _ in range(100):\n    text += text'),
    "a string doubled in a known loop": lambda: sending(f'text = "ab"\nfor _ in {[0] * 60}:\n    text += text'),
    "a string doubled for ever": lambda: sending('text = "ab"\nwhile True:\n    text = text + text'),
    "a hole doubled, then tested": lambda: sending('text = os.environ["A"]\n' + 'text = f"{text}{text}"\n' * 60 + "text = text.strip() if text else ''"),
    "a list doubled": lambda: sending('parts = ["ab"]\n' + "parts = parts + parts\nparts.extend(parts)\n" * 40 + "text = ''.join(parts)"),
    "a replacement that feeds itself": lambda: sending('text = "aaaa"\n' + 'text = text.replace("a", text)\n' * 20),
    "a list that holds itself": lambda: sending("parts = []\nparts.append(parts)\nparts.append(parts)\ntext = json.dumps(parts) + str(parts == parts)"),
    "a million spaces in a string": lambda: sending(f'text = "a{" " * 1_000_000}b".strip()'),
    "a million spaces in code": lambda: sending(f'text = {" " * 1_000_000}"a"'),
    "sixty conditions": lambda: sending('text = ""\n' + "".join(f'if question.f{n}:\n    text = f"<{{text}}{n}>".strip()\n' for n in range(60))),
    "a call cycle": lambda: sending("text = ping()") + "def ping():\n    return pong() + pong()\ndef pong():\n    return ping() + ping()\n",
    "a class cycle": lambda: sending("text = A().text") + "class A(B):\n    text = B.text\nclass B(A):\n    text = A.text\n",
    "an import cycle": lambda: {"app.py": "from loop import text\n" + sending(""), "loop.py": "from app import text\nfrom app import *\n"},
    "2,900 attributes in a chain": lambda: sending("text = os" + ".a" * 2900),
    "1,400 calls in a chain": lambda: sending("text = 'a'" + ".strip()" * 1400),
    "900 conditional expressions": lambda: sending("text = " + "'a' if os.a else " * 900 + "'b'"),
    "a long sum in newer syntax": lambda: "type Text = str\n" + sending("text = " + " + ".join(['"a"'] * 1400)),
    "3,000 aliases in a chain": lambda: "a0 = str\n" + "".join(f"a{n + 1} = a{n}\n" for n in range(3000)) + sending("text = a3000()"),
    "2,000 functions in a chain": lambda: "".join(f"def f{n}(a):\n    return f{n + 1}(a)\n" for n in range(2000)) + sending("text = f0('a').text"),
    "500 classes in a line": lambda: "".join(f"class C{n + 1}(C{n}):\n    def text(self):\n        return self.more()\n" for n in range(500)) + sending("text = C500().text()"),
    "a field that leads to itself": lambda: "class A:\n    def step(self):\n        self.a, self.b = self.a.b.a, self.b.a.b\n" + sending("text = A().a.b"),
    "a function that decorates itself": lambda: "@again\ndef again(work):\n    return again(again)(work)\n" + sending("text = again(again)()"),
    "a template that includes itself": lambda: {
        "app.py": sending("", RENDER),
        "prompts/system.j2": "You are kind. {% include 'system.j2' %}{% include 'system.j2' %}",
    },
    "templates that each include the next nine times": lambda: {
        "app.py": sending("", RENDER),
        **{f"prompts/{n or 'system'}.j2": f"You are kind. {{% include '{n + 1}.j2' %}}" * 9 for n in range(12)},
    },
    "a YAML alias bomb": lambda: {
        "app.py": sending("", "json.dumps(yaml.safe_load(open('prompts/system.yaml')))"),
        "prompts/system.yaml": BOMB + "system_prompt: *a29\n",
    },
}  # fmt: skip


@pytest.mark.parametrize("name", REFUSED)
def test_refused_by_name(name, tmp_path):
    report, problems = check(tmp_path, {"app.py": REFUSED[name](), "other.py": FAULTY})
    (skipped,) = report["summary"]["skipped"]
    assert skipped["path"] == "app.py"
    assert "app.py" in problems
    assert skipped["reason"] in problems
    assert places(report) == [BESIDE]


@pytest.mark.parametrize("name", ANALYSED)
def test_analysed(name, tmp_path):
    files = ANALYSED[name]()
    report, _ = check(
        tmp_path, {"other.py": FAULTY} | (files if isinstance(files, dict) else {"app.py": files})
    )
    assert "app.py" in [prompt["path"] for prompt in report["prompts"]]
    assert not any(
        one["path"].endswith(".py") or "Error" in one["reason"] for one in report["summary"]["skipped"]
    )
    assert places(report) == [BESIDE]


def test_a_symlink_loop(tmp_path):
    (tmp_path / "again").symlink_to(tmp_path, target_is_directory=True)
    (tmp_path / "ping.py").symlink_to("pong.py")
    (tmp_path / "pong.py").symlink_to("ping.py")
    report, problems = check(tmp_path, {"app.py": sending("", "open('ping.py').read()"), "other.py": FAULTY})
    assert {"ping.py", "pong.py"} <= {one["path"] for one in report["summary"]["skipped"]}
    assert "ping.py" in problems
    assert places(report) == [BESIDE]
