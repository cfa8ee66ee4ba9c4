"""Running `prefixlint record` on a program whose only peer is a mock server."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

CHECKOUT = Path(__file__).parents[2]
# Not through PYTHONPATH, which the recorded program would inherit.
_MAIN = f"import sys; sys.path.insert(0, {str(CHECKOUT)!r}); from prefixlint.cli import main; main()"
PREFIXLINT = [sys.executable, "-c", _MAIN]
KEY = "sk-test-0123456789abcdefghij"

# For programs that need no SDK, which would take a second to import.
ASK = """\
import json, os, sys
from urllib.request import Request, urlopen
URL = os.environ["MOCK_URL"]
def ask(text="Hi", path="/v1/chat/completions", **more):
    body = {"model": "gpt-5.4", "messages": [{"role": "user", "content": text}], **more}
    headers = {"Content-Type": "application/json"}
    return urlopen(Request(URL + path, json.dumps(body).encode(), headers)).read()
"""


@dataclass
class Recording:
    status: int
    stdout: str
    stderr: str
    text: str

    @property
    def records(self):
        return [json.loads(line) for line in self.text.splitlines()]

    @property
    def questions(self):
        return [each["request"]["messages"][-1]["content"] for each in self.records]


def environment(server, folder, **more):
    """Nothing of the developer's own: no key, proxy or cloud profile."""
    return {
        **{name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "TMPDIR") if name in os.environ},
        "HOME": str(folder),
        "MOCK_URL": server.url,
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "OPENAI_API_KEY": KEY,
        "AWS_EC2_METADATA_DISABLED": "true",
        **more,
    }


def run(server, folder, *command, options=(), stdin="", **variables):
    log = folder / "log.jsonl"
    log.unlink(missing_ok=True)
    done = subprocess.run(
        [*PREFIXLINT, "record", "--output", log, *options, "--", *command],
        cwd=folder,
        env=environment(server, folder, **variables),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=600,
    )
    return Recording(done.returncode, done.stdout, done.stderr, log.read_text() if log.exists() else "")


def run_source(server, folder, source, *options, **more):
    (folder / "app.py").write_text(ASK + dedent(source))
    return run(server, folder, sys.executable, "app.py", options=options, **more)
