# ruff: noqa: E501
import csv
import io
import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from prefixlint.report.usage.figures import SHOWN_PROMPTS
from tests.usage.logs import CLAUDE, DAY, PRICE, RULES, at, chat, claude, error, lines, report, run

FORMATS = ("text", "json", "csv", "html")
LOG = [
    at(0, claude(100, 8000, 0, 50), task_id="first"),
    at(60, claude(100, 0, 8000, 50), task_id="first"),
    at(2 * DAY, chat(4000, 3000, 20)),
]


def test_text():
    assert run(LOG, *PRICE).stdout.splitlines() == [
        "3 requests in 1 task from 2026-10-01 to 2026-10-03: hit rate 54.5%.",
        "Cost: $0.0127 (input $0.0012, write $0.0100, read $0.0011, output $0.0004).",
        "Against $0.0206 with no cache: $0.0079 (38.4%) less.",
        "",
        "day (UTC)   requests  input  write   read  output  hit rate  write/read     cost  /request    /task    saved",
        "2026-10-01         2    200  8,000  8,000     100     49.4%        1.00  $0.0113   $0.0057  $0.0113  $0.0052",
        "2026-10-03         1  1,000      0  3,000      20     75.0%        0.00  $0.0014   $0.0014        -  $0.0027",
        "",
        "model              requests  input  write    read  output  hit rate  write/read     cost  /request    /task    saved",
        "claude-sonnet-4-6         2    200  8,000   8,000     100     49.4%        1.00  $0.0113   $0.0057  $0.0113  $0.0052",
        "gpt-4.1                   1  1,000      0   3,000      20     75.0%        0.00  $0.0014   $0.0014        -  $0.0027",
        "total                     3  1,200  8,000  11,000     120     54.5%        0.73  $0.0127   $0.0042  $0.0113  $0.0079",
        "",
        "costliest tasks  requests     cost",
        "first                   2  $0.0113",
    ]


def test_csv_has_a_row_for_each_day_and_model():
    rows = list(csv.DictReader(io.StringIO(run(LOG, *PRICE, "--format", "csv").stdout)))
    assert [(row["day"], row["model"], row["write_tokens"], row["usd"]) for row in rows] == [
        ("2026-10-01", CLAUDE, "8000", "0.0113"),
        ("2026-10-03", "gpt-4.1", "0", "0.00136"),
    ]


@pytest.mark.parametrize("model", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "a\r=1", "a;=1", 'a",=1'])
@pytest.mark.parametrize("delimiter", ",;")
def test_no_text_in_the_csv_starts_a_formula(model, delimiter):
    text = run([chat(model=model)], "--format", "csv").stdout
    _, row = csv.reader(io.StringIO(text), delimiter=delimiter)
    assert not [cell for cell in row if cell.lstrip().startswith(("=", "+", "-", "@"))]


def test_html_draws_each_day_and_asks_for_nothing():
    page = run(LOG, *PRICE, "--format", "html").stdout
    rate, cost = (ElementTree.fromstring(svg) for svg in re.findall(r"<svg.*?</svg>", page, re.DOTALL))
    first, last = rate.findall("circle")
    assert last.findtext("title").startswith("2026-10-03: 75.0%")
    assert float(last.get("cy")) == float(rate.findall("line")[3].get("y1")) < float(first.get("cy"))
    assert [bar.get("class") for bar in cost.find("g").findall("rect")] == [
        "input",
        "write",
        "read",
        "output",
    ]
    assert "prefers-color-scheme: dark" in page
    assert not re.search(r"<script|<link|\bsrc=|\bhref=|url\(|@import|https?:", page)


@pytest.mark.parametrize("format_", FORMATS)
@pytest.mark.parametrize("record", [{"prompt_tokens": 0}, chat(0, 0, 0), chat(model="in-house"), claude()])
def test_a_log_with_no_price_time_or_tokens_renders(format_, record):
    result = run([record], "--format", format_, "--vs-price", "read=0")
    assert result.exit_code == 0
    assert not re.search(r"\b(None|nan|inf)\b", result.stdout)


def test_a_name_stays_text():
    name = "<script>alert(1)</script>\x1b[2J"
    log = [at(0, chat(model=name), task_id=name)]
    assert "xai-grok-4-fast-non-reasoning" in run([chat(model="xai-grok-4-fast-non-reasoning")]).stdout
    assert "<script" not in run(log, *PRICE, "--format", "html").stdout
    assert not [format_ for format_ in FORMATS if "\x1b" in run(log, *PRICE, "--format", format_).output]


def secret_log():
    def record(n):
        request = {
            "messages": [{"role": "system", "content": f"SECRET at 12:0{n} {RULES}"}, "SECRET question"],
            "tools": [{"name": "SECRET_tool"}],
            "prompt_cache_key": "SECRET",
            "user": "SECRET",
            "extra_headers": {"Authorization": "Bearer sk-SECRET"},
        }
        return at(n, chat(), request=request, api_key="sk-SECRET")

    misplaced = [
        chat(model="sk-proj-SECRET0123456789abcdef"),
        at(0, chat(), task="Write my SECRET letter"),
        {"prompt_tokens": "SECRET"},
    ]
    return lines([*map(record, range(3)), *misplaced, chat() | {"created": "SECRET"}]) + '{"SECRET\n'


@pytest.mark.parametrize("format_", FORMATS)
def test_no_prompt_text_or_key_is_shown_unless_asked(format_):
    result = run(secret_log(), "--format", format_)
    assert result.exit_code == 0
    assert "SECRET" not in result.output
    asked = run(secret_log(), "--format", format_, "--show-text").stdout
    assert ("SECRET at 12:01" in asked) == (format_ != "csv")


def test_the_table_of_prompts_is_cut_and_the_json_is_not():
    systems = [chr(0x4E00 + n) * 50 for n in range(SHOWN_PROMPTS + 1)] * 2
    log = [at(0, claude(), request={"system": system, "messages": ["Hi"]}) for system in systems]
    assert run(log).stdout.count("<stdin>:") == SHOWN_PROMPTS == len(report(log)["prompts"]) - 1


def test_the_format_follows_the_output_file(tmp_path):
    assert run(LOG, "--output", "usage.json").stdout == ""
    assert json.loads((tmp_path / "usage.json").read_text())["totals"]["requests"] == 3


def test_a_log_is_never_overwritten(tmp_path):
    (tmp_path / "log.json").write_text(lines(LOG))
    assert "overwrite" in error("", "log.json", "--output", "./log.json")
    assert "overwrite" in error("", ".", "--output", "log.json")
    assert (tmp_path / "log.json").read_text() == lines(LOG)


def test_reports_among_the_logs_are_replaced_and_not_counted(tmp_path):
    (tmp_path / "log.jsonl").write_text(lines(LOG))
    assert [run("", ".", "--output", name).exit_code for name in ("a.csv", "a.json") * 2] == [0] * 4
    assert report("", ".")["totals"]["requests"] == 3


def test_a_pipe_gives_the_same_bytes_whatever_the_hash_seed():
    def piped(seed):
        command = [sys.executable, "-m", "prefixlint", "usage", "-", "--format", "json"]
        env = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.run(command, input=log, env=env, capture_output=True, check=True).stdout

    log = (lines(LOG * 2) + secret_log()).encode()
    assert piped("1") == piped("2")
