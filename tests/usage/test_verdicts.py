"""Parts of a log, groups, latency, providers' reasons, and a log from before against one from after."""

import csv
import io
import time
from typing import get_args

import pytest
from anthropic.types import CacheMissToolsChanged
from openai.types.responses.response import PromptCacheDiagnosticsCacheMiss

from prefixlint.usage.reading import groups
from tests.usage.logs import DAY, PRICE, at, chat, claude, error, lines, report, response, run


def named(log, *options):
    return {each["name"]: each for each in report(log, *options)["diagnoses"]}


WEEK = [at(day * DAY, claude(1000 * (day + 1))) for day in range(7)]


@pytest.mark.parametrize(
    ("options", "days"),
    [
        (("--since", "2026-10-06"), [6, 7]),
        (("--until", "2026-10-02"), [1, 2]),
        (("--since", "2026-10-03", "--until", "2026-10-03"), [3]),
        (("--since", "2026-10-02T12:00", "--until", "2026-10-04T12:00"), [2, 3]),
        (("--until", "2026-10-02T00:00:00Z"), [1]),
        (("--until", "2026-10-02T15:00+02:00"), [1, 2]),
    ],
)
def test_a_period(options, days):
    assert [int(day["day"][-2:]) for day in report(WEEK, *options)["days"]] == days


def test_an_age_counts_back_from_now_and_undated_records_are_said():
    log = [claude() | {"timestamp": time.time() - hours * 3600} for hours in (1, 30)]
    found = report([*log, claude()], "--since", "1d")
    assert found["totals"]["requests"] == 1
    assert "1 record with no time" in found["notes"][-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--since", "soon"), "expected a date"),
        (("--since", "01/02/2026"), "day or the month first"),
        (("--since", "2026-10-05", "--until", "2026-10-01"), "is not before"),
        (("--since", "2026-12-01"), "7 lie outside"),
        (("--group-by", "team"), "no record has a value for `team`"),
        (("--group-by", "."), "needs the name of a field"),
        (("--vs", "-"), "share no file"),
    ],
)
def test_a_wrong_option_exits_2(options, cause):
    assert cause in error(WEEK, *options)


TEAMS = [
    at(0, claude(1000, 0, 3000, 0), metadata={"org": {"team": "search"}}, team="search", task_id="a"),
    at(DAY, chat(2000, 0, 0), metadata={"org": {"team": "search"}}, team="search", task_id="a"),
    at(9, claude(9000, 0, 0, 0), metadata={"org": {"team": "=billing"}}, team="=billing"),
    at(9, claude(100, 0, 0, 0)),
]


@pytest.mark.parametrize("field", ["team", "Team", "org.team", "metadata.org.team"])
def test_groups_add_up_to_the_bill(field):
    found = report(TEAMS, *PRICE, "--group-by", field)["groups"]
    assert [
        (each["group"], each["requests"], each["hit_rate"], each["usd"], each["tasks"]) for each in found
    ] == [
        ("=billing", 1, 0, 0.009, 0),
        ("search", 2, 0.5, 0.0033, 1),
        (None, 1, 0, 0.0001, 0),
    ]


def test_groups_are_in_every_format_as_text():
    assert "\n=billing " in run(TEAMS, "--group-by", "team").stdout
    assert ">search<" in run(TEAMS, "--group-by", "team", "--format", "html").stdout
    table = run(TEAMS, "--group-by", "team", "--format", "csv").stdout
    assert [row["group"] for row in csv.DictReader(io.StringIO(table))] == ["'=billing", "search", ""]


def test_one_name_typed_in_several_ways_is_one_group():
    log = [chat() | {"team": name} for name in ("Café", "cafe\u0301", " CAFÉ. ")]
    assert [each["group"] for each in report(log, "--group-by", "team")["groups"]] == ["Café"]


def test_a_key_is_withheld_from_a_groups_name():
    assert "A1b2" not in run([chat() | {"api_key": "sk-" + "A1b2" * 9}], "--group-by", "api_key").stdout


def test_groups_beyond_the_limit_are_summed(monkeypatch):
    monkeypatch.setattr(groups, "MAX_GROUPS", 2)
    found = report([chat() | {"user": n} for n in range(5)], "--group-by", "user")["groups"]
    assert {each["group"]: each["requests"] for each in found} == {"0": 1, "1": 1, "(others)": 3}


def test_a_fall_is_priced_until_it_recovers():
    hits = (9, 9, 9, 1, 3, 9)
    log = [
        at(day * DAY + n, claude(0, 10_000 * (n >= 5 * h), 10_000 * (n < 5 * h), 0))
        for day, h in enumerate(hits)
        for n in range(50)
    ]
    fall = named(log, *PRICE)["hit-rate-fell"]
    # 40 and 30 requests wrote their 10,000 tokens at 1.25, and would have read them at 0.1.
    assert fall["usd"] == pytest.approx(70 * 10_000 * 1.15 / 1e6)
    assert "The fall cost $0.8050 in 2 days" in fall["evidence"]


def timed(hit, miss, field="ttft_ms", hit_length=4000, count=10):
    return [
        at(
            n,
            chat(*((hit_length, hit_length - 100) if n % 2 else (4000, 0))),
            **{field: hit if n % 2 else miss},
        )
        for n in range(2 * count)
    ]


@pytest.mark.parametrize(
    ("field", "scale", "measure"),
    [
        ("ttft_ms", 1000, "first token"),
        ("timeToFirstToken", 1, "first token"),
        ("time_to_first_token", 1000, "first token"),
        ("prompt_eval_duration", 10**9, "first token"),
        ("Latency (s)", 1, "whole reply"),
    ],
)
def test_hits_against_misses(field, scale, measure):
    log = timed(0.25 * scale, 0.75 * scale, field)
    (found,) = report(log)["latency"]
    assert (found["measure"], found["hits"], found["misses"]) == (measure, 10, 10)
    assert (found["hit_seconds"], found["miss_seconds"]) == pytest.approx((0.25, 0.75))
    assert "hits-not-faster" not in named(log)


@pytest.mark.parametrize("cell", ["1250.5", "1,250.5", "1.250,5", "1 250,50", "1250.5 ms", "1.2505s"])
def test_a_latency_as_a_spreadsheet_writes_it(cell):
    table = f'prompt_tokens,cached_tokens,ttft_ms\n900,0,"{cell}"\n900,0,slow\n900,0,N/A\n'
    found = report(table)
    assert (found["latency"][0]["misses"], found["latency"][0]["miss_seconds"]) == (1, pytest.approx(1.2505))
    assert "The latency at <stdin>:3 cannot be read" in found["notes"][-1]


def test_a_latency_is_worked_out_from_two_times():
    times = {"startTime": "2026-10-01T12:00:00Z", "completionStartTime": "2026-10-01T12:00:00.5Z"}
    assert report([chat(1000, 0) | times])["latency"][0]["miss_seconds"] == 0.5


def test_hits_that_gain_nothing():
    assert "790 ms for 10 requests" in named(timed(790, 800))["hits-not-faster"]["evidence"]
    assert "hits-not-faster" not in named(timed(790, 800, count=4))
    assert "hits-not-faster" not in named(timed(790, 800, hit_length=90_000))


@pytest.mark.parametrize(
    "reason", get_args(PromptCacheDiagnosticsCacheMiss.model_fields["reason"].annotation)
)
def test_each_of_openais_reasons_is_the_diagnosis(reason):
    why = PromptCacheDiagnosticsCacheMiss(type="cache_miss", reason=reason, cache_missed_tokens=2000)
    log = [response(3000, 3000, 0, 0) | {"prompt_cache_diagnostics": why.model_dump()} for _ in range(3)]
    (found,) = report(log, *PRICE)["diagnoses"]
    assert (found["name"], found["usd"]) == ("provider-miss-reason", pytest.approx(6000 * 1.15 / 1e6))
    assert reason in found["evidence"] and reason not in found["message"]


def test_anthropics_reason_counts_only_where_it_names_a_cause():
    def log(why):
        return [claude(10, 5000, 0, 0) | {"diagnostics": {"cache_miss_reason": why}} for _ in range(3)]

    changed = CacheMissToolsChanged(type="tools_changed", cache_missed_input_tokens=5000).model_dump()
    assert (
        named(log(changed))["provider-miss-reason"]["message"] == "the provider says that the tools changed"
    )
    assert list(named(log({"type": "unavailable"}))) == ["reads-always-zero", "writes-never-read"]


def side(hit_every, start, ttft=None, requests=40, output=0):
    return [
        at(
            start + n,
            claude(0, 0, 5000, output) if n % hit_every else claude(0, 5000, 0, output),
            ttft_ms=ttft,
        )
        for n in range(requests)
    ]


def compared(tmp_path, before, after, *options):
    (tmp_path / "after.jsonl").write_text(lines(after))
    return report(before, "--vs", "after.jsonl", *PRICE, *options)


def test_a_fix_is_better_on_all_three(tmp_path):
    found = compared(tmp_path, side(1, 0, 900), side(10, DAY, 300))
    assert found["verdict"] == "better"
    assert found["changes"] == {
        "hit_rate": {"before": 0, "after": 0.9, "verdict": "better"},
        "usd_per_request": {
            "before": pytest.approx(0.00625),
            "after": pytest.approx(0.001075),
            "verdict": "better",
        },
        "time_to_first_token": {"before": 0.9, "after": 0.3, "verdict": "better"},
    }
    for format_ in ("text", "html"):
        assert "+90.0 points" in run(side(1, 0), "--vs", "after.jsonl", "--format", format_).stdout
    assert "hit_rate,0,0.9,better" in run(side(1, 0), "--vs", "after.jsonl", "--format", "csv").stdout


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (side(10, 0), side(2, DAY), "worse"),
        (side(10, 0), side(10, DAY), "same"),
        (side(4, 0, requests=8), side(3, DAY, requests=8), "unclear"),
        (side(1, 0, requests=2), side(2, DAY, requests=2), "better"),
        (side(1, 0, 300), side(10, DAY, 900), "mixed"),
        (side(10, DAY), side(1, 0), "better"),
    ],
    ids=["worse", "same", "few requests", "first read", "slower", "named in reverse"],
)
def test_the_verdict(tmp_path, before, after, verdict):
    assert compared(tmp_path, before, after)["verdict"] == verdict


def test_other_traffic_is_said_and_a_missing_latency_is_unknown(tmp_path):
    found = compared(tmp_path, side(10, 0, 300, output=10), side(10, DAY, output=900))
    assert found["notes"] == ["The mean reply went from 10 to 900 tokens, which also moves the cost."]
    assert found["changes"]["time_to_first_token"]["verdict"] == "unknown"


def test_the_log_from_after_is_gated_and_never_overwritten(tmp_path):
    compared(tmp_path, side(1, 0), side(10, DAY))
    assert run(side(1, 0), "--vs", "after.jsonl", "--min-hit-rate", "80%").exit_code == 0
    assert "would overwrite" in error(side(1, 0), "--vs", "after.jsonl", "-o", "after.jsonl")
