"""A project whose prompts cross files, and runs of it with and without the cache."""

import json
import os
import subprocess
import sys

from tests.cli.workspace import asker

CHECK = ("check", "--format", "json", "--notes")
POLICY = '"Refunds take five working days. " * 400'
FIXED_STAMP = 'def stamp():\n    return "noon"\n'
CLOCK_STAMP = "from datetime import datetime\ndef stamp():\n    return datetime.now().isoformat()\n"
SENDER = "from openai import OpenAI\n"

FILES = {
    "pyproject.toml": "",
    "app/__init__.py": "",
    "app/clock.py": FIXED_STAMP,
    "app/chat.py": (
        f"{SENDER}from app.clock import stamp\nPOLICY = {POLICY}\n"
        + asker("answer", 'f"It is {stamp()}. {POLICY}"')
        + asker("answer_again", 'f"Again, it is {stamp()}. {POLICY}"')
    ),
    "app/letter.py": (
        f"{SENDER}from datetime import datetime\nfrom pathlib import Path\n"
        + asker("write", '(Path(__file__).parent / "letter.txt").read_text().format(now=datetime.now())')
    ),
    "app/letter.txt": "Write politely. " * 500,
    "app/relay.py": (
        f"{SENDER}def relay_rules(prompt_head):\n"
        f'    messages = [{{"role": "system", "content": prompt_head + {POLICY}}}]\n'
        '    return OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)\n'
    ),
    "app/base.py": (
        f"{SENDER}class Desk:\n    def opening(self):\n        return 'Hello. '\n    def serve(self):\n"
        f'        messages = [{{"role": "system", "content": self.opening() + {POLICY}}}]\n'
        '        return OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)\n'
    ),
    "app/maths.py": "def double(n):\n    return 2 * n\n",
}
CALLER = (
    "import uuid\nfrom app.relay import relay_rules\ndef go():\n    relay_rules(f'Run {uuid.uuid4()}. ')\n"
)
HEIR = (
    "import time\nfrom app.base import Desk\n"
    "class Night(Desk):\n    def opening(self):\n        return f'At {time.time()}. '\n"
)


def outcome(workspace, *arguments):
    result = workspace.run(*CHECK, *arguments)
    return result.exit_code, result.stdout, result.stderr


def checked(workspace, *arguments):
    """The report of a run with the cache, once a run without it is seen to give the same."""
    cached = outcome(workspace, *arguments)
    assert cached == outcome(workspace, "--no-cache", *arguments)
    return json.loads(cached[1])


def faults(report):
    found = (each for each in report["findings"] if each["severity"] != "note")
    return [(each["rule"], each["locations"][0]["path"]) for each in found]


def start(*arguments, prelude="", **environment):
    """The command in a process of its own."""
    program = f"{prelude}\nfrom prefixlint.cli import main\nmain()"
    return subprocess.Popen(
        [sys.executable, "-c", program, *CHECK, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
        start_new_session=True,
    )


def finish(process):
    stdout, stderr = process.communicate(timeout=60)
    return process.returncode, stdout, stderr
