"""Time `prefixlint usage` on a large log against a bare `json.loads` loop, and measure its peak memory.

    python benchmarks/usage_log.py [--records 1000000] [--log mixed flat csv array bodies recorded uncounted]

Each side is a process of its own, start-up included, and is measured in CPU time. The exit status is 1 if
the totals are wrong or a target is missed.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

MAX_RATIO = 5
MAX_MEGABYTES = 300

BARE_LOOP = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'):\n    json.loads(line)"
START = datetime(2026, 11, 1, tzinfo=UTC).timestamp()
SPAN_SECONDS = 30 * 86_400
OPEN_CONVERSATIONS = 50
# A line with a body is about fifteen times as long, so the file is about as large.
BODY_SHARE = 10
RULES = " ".join(f"Rule {n}: answer questions on topic {n * 7919} briefly." for n in range(80))


class Call(NamedTuple):
    id: str
    time: float
    task: int
    turn: int
    fresh: int
    read: int
    output: int

    @property
    def iso(self) -> str:
        return datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds")


def calls(count: int) -> Iterator[Call]:
    """Conversations of about six turns, which interleave. Every call has an id of its own."""
    chance = random.Random(0)
    turns = [(chance.getrandbits(96), 0) for _ in range(OPEN_CONVERSATIONS)]
    for index in range(count):
        slot = chance.randrange(OPEN_CONVERSATIONS)
        task, turn = turns[slot]
        turns[slot] = (task, turn + 1) if chance.random() < 5 / 6 else (chance.getrandbits(96), 0)
        time = START + SPAN_SECONDS * (index + 0.5) / count
        read = (4000 + 400 * turn) * (chance.random() < 0.85)
        identity = f"{chance.getrandbits(96):024x}"
        yield Call(identity, time, task, turn, chance.randrange(50, 900), read, chance.randrange(20, 600))


def mixed(call: Call) -> dict[str, Any]:
    """The replies of four APIs, with a time and a task id."""
    prompt = call.fresh + call.read
    responses: list[dict[str, Any]] = [
        {
            "id": f"msg_{call.id}",
            "model": "claude-sonnet-4-6",
            "usage": {
                "input_tokens": 3,
                "cache_creation_input_tokens": call.fresh - 3,
                "cache_read_input_tokens": call.read,
                "cache_creation": {
                    "ephemeral_5m_input_tokens": call.fresh - 3,
                    "ephemeral_1h_input_tokens": 0,
                },
                "output_tokens": call.output,
                "service_tier": "standard",
            },
        },
        {
            "id": f"chatcmpl-{call.id}",
            "model": "gpt-5.4-2026-03-05",
            "usage": {
                "prompt_tokens": prompt,
                "completion_tokens": call.output,
                "total_tokens": prompt + call.output,
                "prompt_tokens_details": {"audio_tokens": 0, "cached_tokens": call.read},
                "completion_tokens_details": {"audio_tokens": 0, "reasoning_tokens": 0},
            },
        },
        {
            "id": f"resp_{call.id}",
            "model": "gpt-5",
            "usage": {
                "input_tokens": prompt,
                "input_tokens_details": {"cached_tokens": call.read, "cache_write_tokens": 0},
                "output_tokens": call.output,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": prompt + call.output,
            },
        },
        {
            "responseId": call.id,
            "modelVersion": "gemini-2.5-flash",
            "usageMetadata": {
                "promptTokenCount": prompt,
                "cachedContentTokenCount": call.read,
                "candidatesTokenCount": call.output,
                "totalTokenCount": prompt + call.output,
            },
        },
    ]
    return {"timestamp": call.iso, "task_id": f"{call.task:032x}", "response": responses[call.task % 4]}


def flat(call: Call) -> dict[str, Any]:
    """The shortest useful line, on which the bare loop has the least to do."""
    usage = {
        "prompt_tokens": call.fresh + call.read,
        "cached_tokens": call.read,
        "completion_tokens": call.output,
    }
    return {"id": f"chatcmpl-{call.id}", "timestamp": call.iso, "model": "gpt-5.4", "usage": usage}


def bodies(call: Call) -> dict[str, Any]:
    """Half of the conversations have a clock in the system text, so that there are differences to name."""
    clock = f" It is {call.iso}." * (call.task % 2)
    messages = [{"role": "system", "content": f"You are a support agent.{clock} {RULES}"}]
    for turn in range(2 * call.turn + 1):
        role = "assistant" if turn % 2 else "user"
        messages.append({"role": role, "content": f"Message {turn} about order {call.task}. " * 2})
    return mixed(call) | {"request": {"messages": messages}}


def recorded(call: Call) -> dict[str, Any]:
    """What `prefixlint record` writes."""
    record = bodies(call)
    reply = record["response"]
    model = reply.get("model") or reply["modelVersion"]
    frames = (("llm.py", 45, "Client.send"), ("chat.py", 15, "Chat.answer"), ("main.py", 9, "<module>"))
    return {
        "recorder": 1,
        "timestamp": call.iso,
        "model": model,
        "status": 200,
        "id": call.id,
        "usage": reply.get("usage") or reply["usageMetadata"],
        "ttft_ms": 200 + (call.fresh + 4000 * (not call.read)) / 10,
        "stack": [
            {"file": f"/srv/app/{file}", "line": line, "function": name} for file, line, name in frames
        ],
        "request": {"model": model, **record["request"]},
    }


def uncounted(call: Call) -> dict[str, Any]:
    """What `prefixlint record --offline` writes."""
    return {key: value for key, value in recorded(call).items() if key not in ("id", "usage", "ttft_ms")} | {
        "canned": True
    }


LOGS: dict[str, Callable[[Call], dict[str, Any]]] = {
    "mixed": mixed,
    "flat": flat,
    "csv": flat,
    "array": mixed,
    "bodies": bodies,
    "recorded": recorded,
    "uncounted": uncounted,
}
WITH_BODIES = ("bodies", "recorded", "uncounted")


def write_log(kind: str, count: int, folder: Path) -> tuple[Path, Path, int]:
    """The log, the JSON Lines for the bare loop, and the tokens read from the cache."""
    lines, table, read = folder / "log.jsonl", folder / "log.csv", 0
    with lines.open("w") as file, table.open("w", newline="") as table_file:
        writer = csv.writer(table_file)
        writer.writerow(["id", "timestamp", "model", "prompt_tokens", "cached_tokens", "completion_tokens"])
        for call in calls(count):
            record = LOGS[kind](call)
            file.write(json.dumps(record) + "\n")
            read += call.read
            if kind == "csv":
                writer.writerow(
                    [record["id"], record["timestamp"], record["model"], *record["usage"].values()]
                )
    if kind == "array":
        with lines.open() as file, (folder / "log.json").open("w") as array:
            array.writelines(f"{',' if index else '['}{line.rstrip()}" for index, line in enumerate(file))
            array.write("]")
    return {"csv": table, "array": folder / "log.json"}.get(kind, lines), lines, read


def measure(*arguments: str | Path) -> tuple[float, float, bytes]:
    """CPU seconds, peak megabytes and output."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, output


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--log", nargs="+", choices=LOGS, default=list(LOGS))
    options = parser.parse_args()
    missed = False
    print(f"{'log':10}{'records':>10}{'file MB':>9}{'loads s':>9}{'usage s':>9}{'ratio':>7}{'peak MB':>9}")
    for kind in options.log:
        count = options.records // BODY_SHARE if kind in WITH_BODIES else options.records
        with tempfile.TemporaryDirectory() as folder:
            log, lines, read = write_log(kind, count, Path(folder))
            size = log.stat().st_size / 1e6
            bare, _, _ = measure("-c", BARE_LOOP, lines)
            seconds, peak, output = measure("-m", "prefixlint", "usage", log, "--format", "json")
        totals = json.loads(output)["totals"]
        if totals["requests"] != count or (totals["read_tokens"] != read and kind != "uncounted"):
            sys.exit(f"{kind}: the totals are wrong")
        over = seconds > MAX_RATIO * bare or peak > MAX_MEGABYTES
        missed |= over
        figures = f"{count:>10,}{size:>9.0f}{bare:>9.2f}{seconds:>9.2f}{seconds / bare:>7.1f}{peak:>9.0f}"
        print(f"{kind:10}{figures}{'  over target' * over}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
