"""Files as people save them, and files that are broken."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prefixlint.usage.fields import shapes
from prefixlint.usage.formats import files, tables
from prefixlint.usage.reading import reader
from prefixlint.usage.reading.log import MAX_SKIPPED
from tests.usage.logs import DAY, NOON, chat, error, lines, report, run, tokens

HEADER = "timestamp,model,prompt_tokens,cached_tokens,completion_tokens\n"
ROWS = "2026-10-01T12:00:00Z,gpt-4.1,12000,8192,50\n2026-10-13T15:30:00Z,gpt-4.1,3500,0,70\n"
TABLE = HEADER + ROWS
RECORDS = [chat(12000, 8192, 50), chat(3500, 0, 70, created=NOON + 12 * DAY + 12_600)]
LINES = lines(RECORDS)


def with_times(first, second, delimiter=","):
    text = TABLE.replace(",", delimiter)
    return text.replace("2026-10-01T12:00:00Z", first).replace("2026-10-13T15:30:00Z", second)


SAME = {
    "csv": TABLE,
    "csv bom crlf": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "csv cr": TABLE.replace("\n", "\r"),
    "csv blank lines": "\n\n" + TABLE.replace("\n", "\n\n,,,,\n"),
    "csv semicolons": "sep=;\n" + TABLE.replace(",", ";"),
    "csv tabs": TABLE.replace(",", "\t"),
    "csv title": "Usage, October\nExported for the finance team,,,,\n\n" + TABLE,
    "csv bracketed title": "[Usage report]\n" + TABLE,
    "csv header case": HEADER.upper() + ROWS,
    "csv header words": HEADER.replace("_", " ").title() + ROWS,
    "csv spaces": TABLE.replace(",", " , "),
    "csv trailing delimiter": TABLE.replace("\n", ",\n"),
    "csv joined files": HEADER + ROWS.replace("\n", "\n\ufeff" + HEADER),
    "csv thousands": TABLE.replace("12000", '"12,000"').replace("8192", "8 192"),
    "csv dotted thousands": TABLE.replace(",", ";").replace("12000", "12.000").replace("8192", "8.192,00"),
    "csv floats": TABLE.replace("12000", "12000.0").replace("3500", "3.5E+03"),
    "csv gzip": gzip.compress(TABLE.encode()),
    "epoch": with_times("1790856000", "1791905400.0"),
    "epoch ms and ns": with_times("1790856000000", "1791905400000000000"),
    "iso zones": with_times("2026-09-30T22:00:00-14:00", "2026-10-14 00:30:00+09:00"),
    "iso naive": with_times("2026-10-01 12:00:00", "2026-10-13 15:30:00 UTC"),
    "day first": with_times("01/10/2026 12:00", "13/10/2026 15:30"),
    "month first": with_times("10/1/26 12:00 PM", "10/13/26 3:30 PM"),
    "dotted dates": with_times("01.10.2026 12:00", "13.10.2026 15:30"),
    "named months": with_times("Thu, 01 Oct 2026 12:00:00 GMT", "October 13, 2026 3:30 pm", ";"),
    "spreadsheet serials": with_times("46296.5", "46308.6458333333"),
    "date and time apart": with_times("2026-10-01,12:00", "2026-10-13,15:30").replace(
        "timestamp", "date,time"
    ),
    "jsonl bom crlf blank": "\ufeff\r\n" + LINES.replace("\n", "\r\n  \r\n"),
    "jsonl strings": LINES.replace("12000", '"12000"')
    .replace("8192", "8192.0")
    .replace(f"{NOON}", f'"{NOON}"'),
    "jsonl nan and half emoji": LINES.replace('"choices": []', '"x": NaN, "y": "\\ud83d"'),
    "jsonl logger prefix": "".join(f"2026-10-01 INFO:app: {line}\n" for line in LINES.splitlines()),
    "jsonl commas": LINES.replace("\n", ",\n"),
    "jsonl gzip": gzip.compress(LINES.encode()),
    "array": json.dumps(RECORDS),
    "array indented": "\ufeff" + json.dumps(RECORDS, indent=2),
    "array gzip": gzip.compress(json.dumps(RECORDS).encode()),
    "objects indented": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "page": json.dumps({"data": RECORDS, "has_more": False}, indent=2),
}


@pytest.mark.parametrize("name", SAME)
def test_it_reads_as_the_clean_file_does(name):
    clean = report(LINES)
    assert [day["day"] for day in clean["days"]] == ["2026-10-01", "2026-10-13"]
    assert report(SAME[name]) == clean


def skipped(log):
    return {each["line"]: each["reason"] for each in report(log)["skipped"]}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"usage": {"prompt_tokens": 1', "broken JSON"),
        ("Traceback (most recent call last):", "not JSON"),
        ('"text"', "not a JSON object"),
        ('{"prompt_tokens": -5}', "prompt_tokens is negative"),
        ('{"prompt_tokens": 5, "cached_tokens": "-1"}', "cached_tokens is negative"),
        ('{"promptTokenCount": 5, "thoughtsTokenCount": -1}', "thoughtsTokenCount is negative"),
        ('{"prompt_tokens": 1.5}', "prompt_tokens is not a whole number"),
        ('{"prompt_tokens": "many"}', "prompt_tokens is not a number"),
        ('{"prompt_tokens": true}', "prompt_tokens is not a number"),
        ('{"prompt_tokens": [1]}', "prompt_tokens is not a number"),
        ('{"prompt_tokens": 1e99}', "prompt_tokens is too large for a token count"),
        ('{"prompt_tokens": 99999999999999999999999}', "prompt_tokens is too large for a token count"),
        ('{"prompt_tokens": "12.000"}', "prompt_tokens is 12.000, which may be 12 or 12000"),
        ('{"completion_tokens": 5}', "it has an output count and no input count"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_line_is_skipped_and_named(line, reason):
    log = LINES.replace("\n", f"\n\n{line}\n", 1)
    assert skipped(log) == {3: reason}
    assert tokens(log) == tokens(LINES)
    assert run(log).stderr == f"warning: skipped <stdin>:3: {reason}\n"


def test_a_line_that_is_nested_without_end_is_skipped():
    log = LINES.replace("\n", "\n\n" + '{"data":' * 50_000 + "1" + "}" * 50_000 + "\n", 1)
    # Whether the JSON parser gives up first depends on the version of Python.
    assert skipped(log) in ({3: "broken JSON"}, {3: "nested too deeply"})
    assert tokens(log) == tokens(LINES)


@pytest.mark.parametrize("first", ['{"usage": {', 'ens": 5}, "model": "gpt-4.1"}', "["])
def test_a_broken_first_line_does_not_hide_the_format(first):
    assert tokens(f"{first}\n{LINES}") == tokens(LINES)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2026-10-02,gpt-4.1,100", "3 cells, where the header has 5"),
        ("2026-10-02,gpt-4.1,12,000,0,5", "6 cells, where the header has 5"),
        ('2026-10-02,"gpt-4.1,100,0,5', "a quote is not closed, or a cell is too long"),
        ("2026-10-02,gpt-4.1,-100,0,5", "prompt_tokens is negative"),
        ("2026-10-02,gpt-4.1,,0,5", "it has an output count and no input count"),
        ("Total,,15500,8192,120", "a row of totals"),
    ],
)
def test_a_bad_row_is_skipped_and_named(row, reason):
    log = f"Title\n{HEADER}{row}\n{ROWS}"
    assert skipped(log) == {3: reason}
    assert tokens(log) == tokens(LINES)


def test_a_broken_item_of_an_array_costs_only_itself():
    log = f'[\n  {json.dumps(RECORDS[0])},\n  {{"usage": oops}},\n  {json.dumps(RECORDS[1])},\n  {{"usa'
    assert skipped(log) == {3: "broken JSON", 5: "broken JSON"}
    assert tokens(log) == tokens(LINES)


@pytest.mark.parametrize("blank", ["", "N/A", "null", "-", " "])
def test_a_blank_cache_cell_is_unknown(blank):
    totals = report(TABLE.replace(",0,", f",{blank},"))["totals"]
    assert (totals["requests"], totals["requests_without_cache_fields"]) == (2, 1)


def test_an_ambiguous_date_names_the_line_the_value_and_the_option():
    log = with_times("01/02/2026", "03/02/2026")
    assert "<stdin>:2: the date 01/02/2026 is ambiguous" in error(log)
    assert "--date-order dmy" in error(log)
    assert report(log, "--date-order", "dmy")["days"][0]["day"] == "2026-02-01"
    assert report(log, "--date-order", "mdy")["days"][0]["day"] == "2026-01-02"


def test_an_unreadable_time_loses_no_cost():
    found = report(with_times("yesterday", "2026-10-13"))
    assert [(day["day"], day["requests"]) for day in found["days"]] == [("2026-10-13", 1), (None, 1)]
    assert "<stdin>:2 cannot be read" in found["notes"][0]


def test_a_cut_gzip_file_keeps_what_was_read():
    whole = gzip.compress(lines(chat(1000 + n) for n in range(3000)).encode())
    found = report(whole[: len(whole) // 2])
    assert 1000 < found["totals"]["requests"] < 3000
    assert "cut short" in found["skipped"][0]["reason"]


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("", "it has no records"),
        (HEADER, "it has no records"),
        ("[]", "it has no records"),
        ('{"message": "hello"}', "no record has token counts"),
        ("name,age\nAda,36\n", "neither JSON, nor a table"),
        ('{"prompt_tokens": -1}', "<stdin>:1: prompt_tokens is negative"),
        (TABLE.encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04\x14\x00\x06\x00", "not UTF-8"),
    ],
)
def test_a_log_with_no_usable_record_exits_2(log, cause):
    assert cause in error(log)


def test_a_missing_path_and_an_empty_folder_exit_2(tmp_path):
    assert "nowhere.jsonl: no such file" in error("", "nowhere.jsonl")
    assert "no .jsonl" in error("", tmp_path)


def test_a_folder_is_walked_and_no_file_is_read_twice(tmp_path):
    (tmp_path / "logs/old").mkdir(parents=True)
    (tmp_path / "logs/a.csv").write_text(TABLE)
    (tmp_path / "logs/old/b.jsonl.1.gz").write_bytes(gzip.compress(LINES.encode()))
    (tmp_path / "logs/notes.txt").write_text(TABLE)
    (tmp_path / "logs/settings.json").write_text('{"theme": "dark"}')
    found = report("", "logs", "./logs/a.csv")
    assert found["totals"]["requests"] == 4
    assert [each["path"] for each in found["skipped"]] == ["logs/settings.json"]


def test_the_order_of_files_does_not_matter(tmp_path):
    for name, record in zip("ab", RECORDS, strict=True):
        (tmp_path / name).write_text(lines([record]) + "oops\n")
    assert run("", "a", "b").output == run("", "b", "a").output


def test_skipped_lines_beyond_the_limits_are_counted():
    log = LINES + "oops\n" * (MAX_SKIPPED + 5)
    found = report(log)
    assert (len(found["skipped"]), found["skipped_count"]) == (MAX_SKIPPED, MAX_SKIPPED + 5)
    assert "skipped 985 more" in run(log).stderr


def test_dates_wait_for_their_order_only_up_to_the_limit(monkeypatch):
    log = HEADER + "01/02/2026,gpt-4.1,1,0,1\n" * 3 + "13/02/2026,gpt-4.1,1,0,1\n"
    assert report(log)["days"][0]["requests"] == 3
    monkeypatch.setattr(reader, "MAX_WAITING", 2)
    assert "ambiguous" in error(log)


def test_a_header_is_found_only_near_the_top():
    assert tokens("note\n" * (files.HEAD_LINES - 1) + TABLE) == tokens(TABLE)
    assert "neither JSON" in error("note\n" * files.HEAD_LINES + TABLE)


def test_a_cell_over_the_limit_costs_its_row(monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELL_CHARACTERS", 200)
    assert list(skipped(TABLE + f'2026-10-02,"{"x" * 201}",1,0,1\n')) == [4]


def test_more_shapes_than_are_remembered_still_read(monkeypatch):
    monkeypatch.setattr(shapes, "MAX_SHAPES", 5)
    assert tokens([{f"key{n}": 1, "usage": {"prompt_tokens": 10}} for n in range(30)])[0] == 300


def test_a_comment_or_fence_around_an_array_is_passed_over():
    log = f"```json\n{json.dumps(RECORDS, indent=2)}\n```\n"
    assert list(skipped(log)) == [1, log.count("\n")]
    assert tokens(log) == tokens(LINES)


def test_a_duration_called_time_does_not_hide_the_date():
    assert report([record | {"time": 1.5} for record in RECORDS]) == report(LINES)


KEYS = st.sampled_from(
    [
        *(
            "usage",
            "request",
            "message",
            "attributes",
            "iterations",
            "cacheDetails",
            "data",
            "key",
            "value",
            "ttl",
        ),
        *("prompt_tokens", "input_tokens", "cache_read_input_tokens", "output_tokens", "total_tokens"),
        *("id", "model", "type", "timestamp", "date", "task_id", "provider", "service_tier"),
        *("messages", "system", "tools", "input", "role", "content", "parts", "text", "tool_calls"),
    ]
)
WORDS = st.sampled_from(
    ["message_start", "message_delta", "compaction", "system", "[{", "{}", "\ud83d", "N/A"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("019/.:-e {[", max_size=12) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=5), max_size=8))
def test_no_record_ends_the_run_or_makes_a_count_negative(records):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 2}
    log = LINES + lines([*records, *(usage | record for record in records)])
    assert min(tokens(log, "--input-excludes-cache", "--date-order", "dmy")) >= 0
