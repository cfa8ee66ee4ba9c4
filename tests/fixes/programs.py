"""Small programs to fix. In a case, `«old»⟦new⟧` marks what a fix must change, and all else must stay."""

import re
import textwrap

HEADER = """\
import glob, json, os, time, uuid
from datetime import UTC, datetime
from pathlib import Path
from anthropic import Anthropic
from openai import OpenAI
POLICY = "Refunds take five working days. " * 400
TAGS = {"red", "green", "blue"}
"""
UNSAFE = ("--fix", "--unsafe-fixes")
ORDER = ("--select", "unstable-order,unsorted-dump")


def before(case):
    return re.sub(r"(?s)⟦.*?⟧|[«»]", "", case)


def after(case):
    return re.sub(r"(?s)«.*?»|[⟦⟧]", "", case)


def function(body, top="", signature="question"):
    body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    return f"{HEADER}{textwrap.dedent(top)}\ndef answer({signature}):\n{body}\n"


def chat(body, *, top="", user="question", history=False, signature="question, history=()"):
    """`body` sets `system`."""
    earlier = "*history, " if history else ""
    call = (
        'messages = [{"role": "system", "content": system}, '
        f'{earlier}{{"role": "user", "content": {user}}}]\n'
        'return OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)'
    )
    return function(f"{textwrap.dedent(body).strip()}\n{call}", top, signature)


def listing(body, top=""):
    """`body` sets `text`, which opens the system prompt."""
    return chat(f'{textwrap.dedent(body).strip()}\nsystem = f"Known: {{text}}\\n{{POLICY}}"', top=top)


def claude(arguments, body="", *, top="", signature="question, history=()"):
    arguments = textwrap.indent(textwrap.dedent(arguments).strip("\n"), "    ")
    call = f'Anthropic().messages.create(\n    model="claude-sonnet-4-6", max_tokens=9,\n{arguments}\n)'
    return function(f"{textwrap.dedent(body).strip()}\n{call}", top, signature)


def check_fix(workspace, files, *options):
    """There is a finding; the run makes just the marked changes; and a second run makes none."""
    files = files if isinstance(files, dict) else {"app.py": files}
    workspace.write({name: before(case) for name, case in files.items()})
    expected = {name: after(case) for name, case in files.items()}
    is_changed = any(expected[name] != before(case) for name, case in files.items())
    for is_first in (True, False) if is_changed else (True,):
        report = workspace.report(*options)
        assert {name: (workspace.root / name).read_bytes().decode() for name in files} == expected
        assert bool(report["summary"]["fixed"]) == (is_first and is_changed)
    assert is_changed or report["findings"], "the case has nothing to fix"
    return report
