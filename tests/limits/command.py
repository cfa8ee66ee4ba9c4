"""Runs the real command in a process of its own, with its memory capped."""

import json
import os
import subprocess
import sys

from tests.projects.analysis import write_files

MEMORY = 4 * 1024**3
HANG_SECONDS = 300
CAPPED = f"import resource; resource.setrlimit(resource.RLIMIT_AS, ({MEMORY}, {MEMORY}))"
MAIN = "from prefixlint.cli import main; main()"
"""What the installed script does. Like it, `python -P` leaves the working directory off the path."""

FAULTY = """\
import openai, time
POLICY = "Refunds take five working days. " * 400
def answer(question):
    text = f"It is {time.time()}. {POLICY}"
    openai.responses.create(model="gpt-4.1", instructions=text, input=question)
"""


def sending(code, text="text"):
    """A module in which the lines of `code` run just before `text` is sent."""
    body = "".join(f"    {line}\n" for line in code.splitlines())
    call = f'openai.responses.create(model="gpt-4.1", instructions="Start. " + {text}, input=question)'
    return f"import jinja2, json, openai, os, yaml\ndef answer(question):\n{body}    {call}\n"


def run(root, *arguments, before="", environment=None):
    """`before` is code that runs first in the same process."""
    command = [sys.executable, "-P", "-c", f"{CAPPED}\n{before}\n{MAIN}", *arguments, "--no-cache"]
    variables = {name: value for name, value in os.environ.items() if name != "PREFIXLINT_DEBUG"}
    done = subprocess.run(
        command, cwd=root, env=variables | (environment or {}), capture_output=True, timeout=HANG_SECONDS
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done


def check(root, files, **options):
    """The JSON report and standard error of a run that finds something."""
    write_files(root, {"pyproject.toml": "", **files})
    done = run(root, "check", ".", "--format", "json", **options)
    assert done.returncode == 1, done.stderr.decode()
    return json.loads(done.stdout), done.stderr.decode()


def places(report):
    firsts = ((finding["rule"], finding["locations"][0]) for finding in report["findings"])
    return [(rule, first["path"], first["line"]) for rule, first in firsts]
