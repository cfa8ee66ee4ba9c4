"""Checks the predicted share of cached tokens against llama.cpp's own prefix cache, before and after `--fix`.

    python -m benchmarks.recording.real_cache LLAMA_SERVER MODEL.gguf

`convert_model.py` makes the model. The server listens on loopback and uses one thread.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import mean
from types import SimpleNamespace
from urllib.request import urlopen

from tests.record.running import CHECKOUT, PREFIXLINT, run

LARGEST_ERROR = 0.05
"""In the share. prefixlint counts with another vocabulary, and does not see the chat template."""
START_SECONDS = 60
# The catalog's nearest rules are those of vLLM. `usage` wants a price, on which the hit rate does not depend.
MODEL = ("--model", "vllm/smollm2")
PRICED = (*MODEL, "--price", "input=1,read=0.1,output=1")

PROGRAM = """\
from datetime import datetime
from pathlib import Path

from openai import OpenAI

POLICIES = (Path(__file__).parent / "policies.md").read_text()
client = OpenAI()


def answer(question):
    system = f"You help the customers of a shop.\\nIt is now {datetime.now()}.\\n{POLICIES}"
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    chunks = client.chat.completions.create(
        model="smollm2", messages=messages, max_tokens=8, stream=True, stream_options={"include_usage": True}
    )
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


for question in ["Where is my parcel?", "Can I return a lamp?", "Do you ship to Norway?"]:
    print(answer(question))
"""


@contextmanager
def serving(program: str, model: str) -> Iterator[SimpleNamespace]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --threads 1 --threads-batch 1 --parallel 1 --ctx-size 4096"
    command = [program, "--model", model, *options.split()]
    # The BLAS library has threads of its own.
    variables = {**os.environ, "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    with subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL) as process:
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
            while not _is_ready(url):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{program} did not start")
                time.sleep(0.2)
            yield SimpleNamespace(url=url)
        finally:
            process.terminate()


def _is_ready(url: str) -> bool:
    with suppress(OSError), urlopen(f"{url}/health", timeout=5):
        return True
    return False


def prefixlint(folder: Path, *arguments: str) -> dict:
    done = subprocess.run([*PREFIXLINT, *arguments, "--format", "json"], cwd=folder, capture_output=True)
    return json.loads(done.stdout or sys.exit(done.stderr.decode()))


def measure(server: SimpleNamespace, folder: Path, label: str) -> bool:
    """Prints a row, and says whether the prediction held."""
    run(server, folder, sys.executable, "app.py", options=["--offline"])
    predicted = prefixlint(folder, "usage", "log.jsonl", *PRICED)["totals"]["hit_rate"]
    recording = run(server, folder, sys.executable, "app.py")
    if recording.status:
        sys.exit(recording.stderr)
    usages = [each["usage"] for each in recording.records]
    cached = [each["prompt_tokens_details"]["cached_tokens"] for each in usages]
    tokens = [each["prompt_tokens"] for each in usages]
    measured = sum(cached) / sum(tokens)
    wait = mean(each["ttft_ms"] for each in recording.records[1:])
    counts = ", ".join(f"{hit} of {total}" for hit, total in zip(cached, tokens, strict=True))
    print(f"{label:<8}{predicted:>10.1%}{measured:>10.1%}{wait:>18,.0f}  {counts}", flush=True)
    return abs(predicted - measured) <= LARGEST_ERROR


def main(program: str, model: str) -> int:
    print(f"{'':<8}{'predicted':>10}{'measured':>10}{'later TTFT, ms':>18}  cached tokens")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "app.py").write_text(PROGRAM)
        shutil.copy(CHECKOUT / "examples/support_bot/prompts/policies.md", folder)
        # Each run starts with an empty cache.
        with serving(program, model) as server:
            held_before = measure(server, folder, "before")
        prefixlint(folder, "check", "--fix", "--unsafe-fixes", *MODEL)
        if (folder / "app.py").read_text() == PROGRAM:
            sys.exit("--fix changed nothing")
        with serving(program, model) as server:
            held_after = measure(server, folder, "after")
    return 0 if held_before and held_after else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
