"""From no log to the line of source, in two commands."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

from tests.record.running import CHECKOUT, PREFIXLINT, run

PROGRAM = """\
import sqlite3

from openai import OpenAI

POLICY = "Refunds take five working days, and go back to the card that paid. " * 200


def answer(question):
    (notice,) = sqlite3.connect("shop.db").execute("select text from notice").fetchone()
    system = f"You help the customers of a shop.\\n{notice}\\n{POLICY}"
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    return OpenAI().chat.completions.create(model="gpt-5.4", messages=messages)


for question in ["Where is my parcel?", "Can I return a lamp?", "Do you ship to Norway?"]:
    answer(question)
"""


def errors(folder, *options):
    command = [*PREFIXLINT, "check", "--format", "json", "--jobs", "1", *options]
    findings = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)["findings"]
    return {(each["rule"], each["locations"][0]["line"]) for each in findings if each["severity"] == "error"}


def test_the_log_names_the_line_of_a_value_that_only_the_database_makes_change(server, tmp_path):
    (tmp_path / "app.py").write_text(PROGRAM)
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("create view notice as select 'Stock at ' || strftime('%Y-%m-%d %H:%M:%f') as text")
    assert errors(tmp_path) == set()
    recording = run(server, tmp_path, sys.executable, "app.py", options=["--offline"])
    assert (recording.status, server.seen) == (0, [])
    assert "app.py:12" in recording.stderr and "a time" in recording.stderr
    assert errors(tmp_path, "--usage", "log.jsonl") == {("clock-in-prefix", 10)}


def test_the_example_is_recorded_and_still_reads_its_status_page(server, tmp_path):
    shutil.copytree(CHECKOUT / "examples/support_bot", tmp_path / "support_bot")
    command, page = [sys.executable, "-m", "support_bot"], f"{server.url}/status"
    recording = run(
        server, tmp_path, *command, options=["--offline"], stdin="One\nTwo\n", STATUS_PAGE_URL=page
    )
    assert (recording.status, recording.questions) == (0, ["One\n", "Two\n"])
    assert [path for path, _, _ in server.seen] == ["/status"] * 2
    functions = [frame["function"] for frame in recording.records[0]["stack"]]
    assert functions == ["OpenAIProvider.complete", "Chat.answer", "main", "<module>"]
