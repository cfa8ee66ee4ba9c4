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


def chat(body, *, top="", user="question", history=False, signature="question: str, history=()"):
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


def claude(arguments, body="", *, top="", signature="question: str, history=()"):
    arguments = textwrap.indent(textwrap.dedent(arguments).strip("\n"), "    ")
    call = f'Anthropic().messages.create(\n    model="claude-sonnet-4-6", max_tokens=9,\n{arguments}\n)'
    return function(f"{textwrap.dedent(body).strip()}\n{call}", top, signature)


def check_fix(workspace, files, *options):
    """A plain run offers an edit just if there is one; the run makes the marked changes; none is left."""
    files = files if isinstance(files, dict) else {"app.py": files}
    workspace.write({name: before(case) for name, case in files.items()})
    expected = {name: after(case) for name, case in files.items()}
    is_changed = any(expected[name] != before(case) for name, case in files.items())

    def offers(report):
        assert all(f["fix"]["summary"] or f["fix"]["reason"] for f in report["findings"] if f["fix"])
        fixes = [f["fix"] for f in report["findings"] if f["fix"] and f["fix"]["summary"]]
        return [fix for fix in fixes if fix["safe"] or UNSAFE[1] in options]

    plain = workspace.report(*(each for each in options if each not in UNSAFE))
    assert plain["findings"], "the case has nothing to fix"
    report = workspace.report(*options) if offers(plain) else plain
    for name in files:
        actual = (workspace.root / name).read_bytes().decode()
        assert actual == expected[name], f"{actual}\n{[f['fix'] for f in report['findings']]}"
    assert bool(offers(plain)) == bool(report["summary"]["fixed"]) == is_changed, report["findings"][0]["fix"]
    assert not offers(report)
    return report
