"""JSON arrays and long pages are streamed, and a broken record loses only itself."""

import json
import random

import pytest

from prefixlint.usage.formats import arrays, files
from tests.usage.logs import error, report, tokens

RECORDS = [
    {
        "n": n,
        "usage": {"prompt_tokens": 2**n, "completion_tokens": 0},
        "choices": [{"text": '},{"é'}, {"i": 1}],
    }
    for n in range(8)
]
LAYOUTS = {
    "one line": lambda records: json.dumps(records),
    "compact": lambda records: json.dumps(records, separators=(",", ":"), ensure_ascii=False),
    "indented": lambda records: json.dumps(records, indent=2),
    "a line each": lambda records: "[" + ",\n".join(map(json.dumps, records)) + "]",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("broken", [0, 3, 7])
@pytest.mark.parametrize("fault", ["oops", '"unclosed', "[", "{", "1}}"])
def test_a_broken_record_loses_only_itself(layout, broken, fault):
    records = [record | {"n": "HERE"} if record["n"] == broken else record for record in RECORDS]
    text = LAYOUTS[layout](records)
    found = report(text.replace('"HERE"', fault))
    assert found["totals"]["input_tokens"] == 255 - 2**broken
    line = text.count("\n", 0, text.index('"HERE"')) + (layout != "indented" or fault == "1}}")
    assert [each["line"] for each in found["skipped"]] == [line]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("odd", [float("nan"), 10**30, "\ud83d"])
def test_what_python_writes_and_json_forbids_is_read(layout, odd):
    text = LAYOUTS[layout]([record | {"x": odd} for record in RECORDS])
    found = report(text.encode(errors="backslashreplace"))
    assert (found["totals"]["input_tokens"], found["skipped"]) == (255, [])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_cut_file_keeps_its_whole_records_and_says_so(layout):
    text = LAYOUTS[layout](RECORDS)
    for end in random.Random(0).sample(range(len(text) // 2, len(text) - 1), 12):
        found = report(text[:end])
        assert found["totals"]["requests"] >= text[:end].count('"n"') - 1
        assert found["skipped"]


def test_records_that_are_lost_with_a_broken_one_are_said():
    text = '[{"a": 1, "prompt_tokens": 1}, {"a": oops}, {"prompt_tokens": 2}, {"a": 1, "prompt_tokens": 4}]'
    assert "bytes from there are lost, with any record in them" in report(text)["skipped"][0]["reason"]


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("page", [True, False])
def test_the_size_of_chunks_changes_nothing(monkeypatch, indent, page):
    monkeypatch.setattr(files, "HEAD_CHARACTERS", 300)
    monkeypatch.setattr(files, "_CHUNK", 7)
    monkeypatch.setattr(arrays, "MAX_RECORD_BYTES", 400)
    found = report(
        json.dumps({"object": "list", "data": RECORDS, "next": None} if page else RECORDS, indent=indent)
    )
    assert (found["totals"]["input_tokens"], found["skipped"]) == (255, [])


def test_a_second_list_in_a_long_page_is_not_lost_in_silence(monkeypatch):
    monkeypatch.setattr(files, "HEAD_CHARACTERS", 300)
    assert (
        "the rest is lost" in report(json.dumps({"data": RECORDS, "items": RECORDS}))["skipped"][0]["reason"]
    )


def test_a_long_first_line_is_still_a_line(monkeypatch):
    monkeypatch.setattr(files, "HEAD_CHARACTERS", 50)
    assert tokens(RECORDS)[0] == 255


def test_a_record_that_never_closes_is_given_up(monkeypatch):
    monkeypatch.setattr(arrays, "MAX_RECORD_BYTES", 300)
    assert tokens('[\n{"n": [\n' + ",\n".join(map(json.dumps, RECORDS)) + "\n]")[0] == 255


def test_a_list_of_python_objects_is_refused():
    assert "<stdin>:2: broken JSON" in error("[\n" + "".join(f"  {record!r},\n" for record in RECORDS) + "]")
