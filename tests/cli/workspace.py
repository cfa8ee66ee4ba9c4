"""A scratch project in which the command line runs as a user would run it."""

import json
import os
import subprocess
import textwrap

import pytest
from click.testing import CliRunner

from prefixlint.cli import main

HEADER = """\
import uuid
from datetime import datetime
from openai import OpenAI
POLICY = "Refunds take five working days. " * 400
"""


def asker(name="answer", system='f"It is {datetime.now()}. {POLICY}"', before=""):
    """A function that sends a prompt. Behind HEADER, and with nothing `before`, `system` is on line 6."""
    return (
        f"def {name}(question):\n"
        + textwrap.indent(before, "    ")
        + f"    system = {system}\n"
        + '    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]\n'
        + '    return OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)\n'
    )


BROKEN = HEADER + asker()
CLEAN = HEADER + asker(system='f"Be kind. {POLICY}"')
DATED = HEADER + asker(system='f"It is {datetime.now().date()}. {POLICY}"')
RANDOM = HEADER + asker(system='f"Run {uuid.uuid4()}. {POLICY}"')

THREE_FILES = {
    "app/__init__.py": "",
    "app/clock.py": "from datetime import datetime\ndef stamp():\n    return datetime.now().isoformat()\n",
    "app/prompt.py": (
        "from app.clock import stamp\n"
        'POLICY = "Refunds take five working days. " * 400\n'
        "def build():\n"
        '    return f"It is {stamp()}. {POLICY}"\n'
    ),
    "app/chat.py": "from openai import OpenAI\nfrom app.prompt import build\n" + asker(system="build()"),
    "app/maths.py": "def double(n):\n    return 2 * n\n",
}


class Workspace:
    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def run(self, *arguments):
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    def report(self, *arguments):
        result = self.run("check", "--format", "json", *arguments)
        assert result.exit_code in (0, 1) or "may hold a prompt" in result.stderr, result.stderr
        return json.loads(result.stdout)

    def findings(self, *arguments):
        """Each finding's rule and the line to edit."""
        found = self.report(*arguments)["findings"]
        return [(f["rule"], f["locations"][0]["path"], f["locations"][0]["line"]) for f in found]

    def error(self, *arguments):
        """The one line of a run that must be refused."""
        result = self.run(*arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        (line,) = result.stderr.splitlines()
        return line

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit(self, files):
        self.write(files)
        if not (self.root / ".git").exists():
            self.git("init", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Change")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    root = tmp_path.resolve() / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    for name in [*(name for name in os.environ if name.startswith("GIT_")), "NO_COLOR", "FORCE_COLOR"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PREFIXLINT_DEBUG", "1")
    return Workspace(root)
