"""Records a program on each framework, offline and against a mock server, and checks the source by the log.

    python -m benchmarks.recording.frameworks PYTHON

PYTHON has langchain-openai, pydantic-ai-slim[openai], litellm and openai-agents, and needs no prefixlint.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.record.running import PREFIXLINT, run
from tests.record.server import USAGE, Server

PROGRAMS = Path(__file__).with_name("programs")
REQUESTS = 4
# Nothing but the mock server is called.
NO_TELEMETRY = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
}


def faults(python: str, program: Path, folder: Path, is_offline: bool) -> list[str]:
    for file in (program, PROGRAMS / "shop.py"):
        shutil.copy(file, folder)
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.execute("create view notice as select 'Stock at ' || strftime('%Y-%m-%d %H:%M:%f') as text")
    with Server() as server:
        recording = run(
            server, folder, python, program.name, options=["--offline"] * is_offline, **NO_TELEMETRY
        )
    if recording.status:
        return [recording.stderr[-1000:]]
    records = recording.records
    command = [*PREFIXLINT, "check", "--usage", "log.jsonl", "--format", "json", "--jobs", "1"]
    findings = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)["findings"]
    named = {(each["locations"][0]["line"], each["severity"]) for each in findings}
    lines = enumerate(program.read_text().splitlines(), 1)
    (line,) = [number for number, text in lines if text.endswith("# changes")]
    expectations = {
        "a record for each request": len(records) == REQUESTS,
        "what the server saw": len(server.seen) == (0 if is_offline else REQUESTS),
        "usage only from the server": all(("usage" in each) != is_offline for each in records),
        "the program in each stack": all(program.name in str(each["stack"]) for each in records),
        f"an error on line {line}, among {named}": (line, "error") in named,
    }
    return [name for name, is_met in expectations.items() if not is_met]


def main(python: str) -> int:
    # A provider would read nothing of these prompts, and a log that says otherwise refutes the finding.
    USAGE["chat"]["prompt_tokens_details"]["cached_tokens"] = 0
    USAGE["responses"]["input_tokens_details"]["cached_tokens"] = 0
    failed = False
    for program in sorted(PROGRAMS.glob("on_*.py")):
        for is_offline in (True, False):
            with tempfile.TemporaryDirectory() as folder:
                found = faults(python, program, Path(folder), is_offline)
            print(
                f"{program.stem:<18}{'offline' if is_offline else 'sent':<9}{'; '.join(found) or 'ok'}",
                flush=True,
            )
            failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
