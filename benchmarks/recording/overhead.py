"""What recording adds to a request of 100 KB, and to start-up: python -m benchmarks.recording.overhead

Runs with and without the recorder take turns, and the least CPU time of each counts.
"""

import compileall
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from prefixlint.record.recorder import environment as recorder
from tests.record.running import PREFIXLINT, environment
from tests.record.server import Server

ROUNDS = 3
MOST_PER_REQUEST_MS, MOST_AT_START_MS = 1, 20

REQUESTS = """
import json, os, time
import httpx, requests

sentence = "Refunds take five working days; see https://shop.example/refunds for the form.\\n"
turn = "Where is my parcel? It was due on Monday. " * 6
tool = {"type": "object", "properties": {"order": {"type": "string", "description": turn}}}
system = {"role": "system", "content": sentence * 20 + turn * 250}
body = json.dumps({
    "model": "gpt-5.4",
    "tools": [{"type": "function", "function": {"name": f"tool_{n}", "parameters": tool}} for n in range(20)],
    "messages": [system, *[{"role": "user", "content": turn}] * 100],
}).encode()
assert 100_000 <= len(body) < 105_000, len(body)
url = os.environ["MOCK_URL"] + "/v1/chat/completions"
client, session = httpx.Client(), requests.Session()
senders = {"httpx": lambda: client.post(url, content=body), "requests": lambda: session.post(url, data=body)}
least = {}
for name, send in senders.items():
    for _ in range(5):
        start = time.process_time()
        for _ in range(20):
            send()
        least[name] = min(least.get(name, 1e9), (time.process_time() - start) * 1000 / 20)
print(json.dumps(least))
"""
# The CPU time that a process has used when its own first line runs, and once it has imported its clients.
START = """
import time
first = time.process_time()
import asyncio, http.client, subprocess, urllib3
print('{"first line": %f, "clients imported": %f}' % (first * 1000, time.process_time() * 1000))
"""


def compare(
    source: str, variables: dict[str, str], folder: str, rounds: int
) -> dict[str, tuple[float, float]]:
    """For each figure that `source` prints, the least without the recorder and with it."""
    runs: tuple[list[dict[str, float]], ...] = ([], [])
    for _ in range(rounds):
        for start, figures in zip(([], [*PREFIXLINT, "record", "--"]), runs, strict=True):
            command = [*start, sys.executable, "-c", source]
            done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=True)
            figures.append(json.loads(done.stdout))
    return {name: (min(r[name] for r in runs[0]), min(r[name] for r in runs[1])) for name in runs[0][0]}


def own_milliseconds(variables: dict[str, str], folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [*PREFIXLINT, "record", "true"], cwd=folder, env=variables, capture_output=True, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def main() -> int:
    # As pip does when it installs.
    compileall.compile_dir(os.path.dirname(recorder.STARTUP), quiet=1)
    with Server() as server, tempfile.TemporaryDirectory() as folder:
        variables = environment(server, folder)
        requests = compare(REQUESTS, variables, folder, ROUNDS)
        logged = sum(len(log.read_bytes().splitlines()) for log in Path(folder).glob(".prefixlint/*/*.jsonl"))
        assert 2 * logged == len(server.seen), "some requests were not recorded"
        start = compare(START, variables, folder, 2 * ROUNDS)
        own = min(own_milliseconds(variables, folder) for _ in range(ROUNDS))
    print(f"{'CPU ms':<30}{'plain':>8}{'recorded':>10}{'added':>8}{'target':>8}")
    is_met = True
    for label, figures, most in (
        ("request", requests, MOST_PER_REQUEST_MS),
        ("start", start, MOST_AT_START_MS),
    ):
        for name, (plain, recorded) in figures.items():
            print(f"{f'{label}, {name}':<30}{plain:>8.2f}{recorded:>10.2f}{recorded - plain:>8.2f}{most:>8}")
            is_met &= recorded - plain < most
    print(f"prefixlint's own process, once for each run: {own:.0f}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
