"""Exports whose rows are not one plain call each: sums, traces, replays, and totals that disagree."""

import json

import pytest
from openai.types.admin.organization import UsageCompletionsResponse

from tests.usage.logs import CLAUDE, DAY, NOON, at, chat, claude, error, report, response, run, tokens

MIDNIGHT = NOON - DAY // 2
TIERED = "claude-sonnet-4-5"  # $3 for a million input tokens, and $6 in a prompt of over 200,000.


def totals(log, *options):
    return report(log, *options)["totals"]


def notes(log, *options):
    return " ".join(report(log, *options)["notes"])


def openai_page(*days, has_more=False):
    kind = {"object": "organization.usage.completions.result", "output_tokens": 0}
    buckets = [
        {"object": "bucket", "start_time": MIDNIGHT + n * DAY, "end_time": MIDNIGHT + (n + 1) * DAY}
        | {"results": [kind | result]}
        for n, result in enumerate(days)
    ]
    return UsageCompletionsResponse(object="page", data=buckets, has_more=has_more).model_dump_json(indent=1)


def anthropic_page(**result):
    writes = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0}
    row = {
        "model": TIERED,
        "uncached_input_tokens": 1_500_000,
        "cache_read_input_tokens": 0,
        "output_tokens": 0,
    }
    bucket = {"starting_at": "2026-01-15T00:00:00Z", "results": [row | {"cache_creation": writes} | result]}
    return [{"data": [bucket], "has_more": False}]


def test_openais_report_has_its_requests_writes_and_days():
    row = {"model": "gpt-5.6", "num_model_requests": 400, "input_tokens": 4_000_000}
    cache = {"input_cached_tokens": 3_000_000, "input_cache_write_tokens": 600_000}
    page = openai_page(row | cache | {"input_uncached_tokens": 400_000}, row | {"input_cached_tokens": 0})
    days = report(page)["days"]
    assert [(day["day"], day["requests"], day["hit_rate"]) for day in days] == [
        ("2026-10-01", 400, 0.75),
        ("2026-10-02", 400, 0),
    ]
    assert tokens(page) == (4_400_000, 600_000, 3_000_000, 0)
    assert "gaps-exceed-ttl" not in run(page).stdout


def test_a_batch_row_costs_half():
    row = {"model": "gpt-4.1", "num_model_requests": 50, "input_tokens": 1_000_000}
    assert [totals(openai_page(row | {"batch": batch}))["usd"] for batch in (False, True)] == [2, 1]


def test_a_row_with_nothing_in_it_is_no_request():
    row = {"model": "gpt-4.1", "num_model_requests": 50, "input_tokens": 1_000_000}
    assert (
        totals(openai_page(row, row | {"num_model_requests": 0, "input_tokens": 0}))["usd_per_request"]
        == 0.04
    )


def test_exports_that_overlap_count_each_day_once(tmp_path):
    header, first, second = "date,requests,prompt_tokens\n", "2026-10-01,5,900\n", "2026-10-02,7,900\n"
    (tmp_path / "a.csv").write_text(header + first * 2)
    (tmp_path / "b.csv").write_text(header + first * 2 + second)
    assert totals("", tmp_path)["requests"] == 17


def test_a_missing_page_is_said():
    row = {"model": "gpt-4.1", "num_model_requests": 50, "input_tokens": 1_000_000}
    assert "has_more" in notes(openai_page(row, has_more=True))
    assert "has_more" not in notes(openai_page(row, has_more=True) + openai_page(row))


@pytest.mark.parametrize(
    ("window", "usd"), [("0-200k", 4.5), (None, 4.5), ("≤ 200k", 4.5), ("200k-1M", 9), ("> 200k", 9)]
)
def test_a_sum_pays_the_long_context_price_only_if_it_says_so(window, usd):
    assert totals(anthropic_page(context_window=window))["usd"] == usd


def test_the_claude_code_report_is_sums_by_model():
    counts = {"input": 1_000_000, "output": 0, "cache_read": 1_000_000, "cache_creation": 0}
    part = {"model": TIERED, "tokens": counts, "estimated_cost": {"amount": 330, "currency": "USD"}}
    (day,) = report([{"data": [{"date": "2026-01-15T00:00:00Z", "model_breakdown": [part]}]}])["days"]
    assert (day["day"], day["usd"], day["usd_per_request"]) == ("2026-01-15", 3.3, None)


def test_a_sum_with_no_count_has_no_cost_for_each_request():
    found = totals(anthropic_page())
    assert (found["usd_per_request"], found["rows_without_request_count"]) == (None, 1)
    assert run(anthropic_page()).stdout.startswith("1 summed row on 2026-01-15")


@pytest.mark.parametrize(
    "sum_",
    [
        {"usage": {"requests": 6, "input_tokens": 600_000, "input_tokens_details": {"cached_tokens": 0}}},
        {"type": "result", "num_turns": 6, "usage": {"input_tokens": 600_000, "cache_read_input_tokens": 0}},
        {"api_requests": "6.0", "prompt_tokens": 600_000},
    ],
)
def test_a_counted_sum_is_that_many_requests(sum_):
    found = totals([{"timestamp": "2026-01-15T10:00:00Z", "model": TIERED} | sum_])
    assert (found["requests"], found["usd"], found["usd_per_request"]) == (6, 1.8, 0.3)


def test_a_conversations_length_is_no_count_of_requests():
    assert totals([claude() | {"num_turns": 6}])["requests"] == 1


def test_one_impossible_prompt_shows_that_a_table_by_day_holds_sums():
    table = f"date,model,prompt_tokens\n2026-01-15,{TIERED},9000000\n2026-01-16,{TIERED},1000000\n"
    assert totals(table)["usd"] == 30


def test_a_row_that_spans_whole_hours_is_a_sum():
    row = {"model": TIERED, "prompt_tokens": 1_000_000, "start_time": "2026-01-15T10:00:00Z"}
    assert [totals([row | {"end_time": f"2026-01-15T{end}Z"}])["usd"] for end in ("11:00", "10:01")] == [3, 6]


def test_a_sums_own_requests_are_priced_one_by_one():
    entries = [{"input_tokens": n, "input_tokens_details": {"cached_tokens": 0}} for n in (300_000, 20_000)]
    usage = entries[0] | {"requests": 2, "input_tokens": 320_000, "request_usage_entries": entries}
    found = totals([{"timestamp": "2026-01-15T10:00:00Z", "model": TIERED, "usage": usage}])
    assert (found["requests"], found["usd"]) == (2, 1.86)


def test_an_agents_result_names_its_models_in_its_usage():
    def result(*models):
        part = {"inputTokens": 1000, "outputTokens": 0, "cacheReadInputTokens": 0}
        usage = claude(1000 * len(models), 0, 0, 0)["usage"]
        return [{"type": "result", "num_turns": 3, "usage": usage, "modelUsage": dict.fromkeys(models, part)}]

    assert totals(result(CLAUDE))["usd_per_request"] == 0.001
    assert totals(result(CLAUDE, "claude-haiku-4-5"))["usd"] == 0.004


def span(id, parent, operation, output=40, trace="t1"):
    usage = {"gen_ai.usage.input_tokens": output * 10, "gen_ai.usage.output_tokens": output}
    named = {"gen_ai.operation.name": operation} if operation else {}
    context = {"trace_id": trace, "span_id": id}
    return {
        "context": context,
        "parent_id": parent,
        "attributes": {"gen_ai.request.model": CLAUDE, **usage, **named},
    }


@pytest.mark.parametrize(
    ("spans", "output"),
    [
        ([span("a", None, "invoke_agent", 80), span("b", "a", "chat"), span("c", "a", "chat")], 80),
        ([span("b", "step", "chat"), span("a", None, "invoke_agent")], 40),
        ([span("a", None, None), span("b", "a", None)], 40),
        ([span("a", None, "invoke_agent"), span("b", "a", "invoke_agent")], 40),
        ([span("a", None, "invoke_agent", 90), span("b", "x", "chat")], 130),
        ([span("a", None, "invoke_agent"), span("b", "x", "chat", trace="t2")], 80),
        ([span("a", None, "chat", 15), span("b", "a", "chat")], 55),
    ],
    ids=["children", "grandchild", "traced twice", "agents", "remote agent", "other trace", "nested call"],
)
def test_each_token_of_a_trace_is_billed_once(spans, output):
    assert tokens(spans)[3] == tokens(spans[::-1])[3] == output


def test_a_langsmith_chain_repeats_its_calls():
    run_ = {"trace_id": "t", "prompt_tokens": 500, "completion_tokens": 9}
    log = [
        run_ | {"id": "1", "run_type": "chain"},
        run_ | {"id": "3", "run_type": "llm", "parent_run_id": "2"},
    ]
    assert tokens(log) == (500, 0, 0, 9)
    assert "1 parent span" in notes(log)


@pytest.mark.parametrize(
    ("marks", "requests"),
    [
        ({"cache_hit": "True", "call_type": "acompletion"}, 1),
        ({"cache_hit": True, "response_cost": 0.0}, 1),
        ({"response_cache_source_id": "gen-7"}, 1),
        ({"cache_hit": "False", "call_type": "acompletion"}, 2),
        ({"cache_hit": True}, 2),
    ],
)
def test_a_replayed_response_is_not_billed(marks, requests):
    assert totals([chat(), chat(1000, 800) | marks])["requests"] == requests


def test_a_failed_call_is_no_request():
    failed = {"status": "failure", "prompt_tokens": 0, "completion_tokens": 0}
    assert totals([chat(), failed])["requests"] == 1
    assert "every request failed" in error([failed])


@pytest.mark.parametrize(
    "record",
    [
        chat(
            1000,
            0,
            50,
            model="my-deployment",
            total_tokens=1350,
            completion_tokens_details={"reasoning_tokens": 300},
        ),
        {"prompt_tokens": 1000, "completion_tokens": 50, "reasoning_tokens": 300},
        chat(1000, None, 50, model="gemini-2.5-flash", total_tokens=1350),
        chat(1000, 0, 350, model="o3", completion_tokens_details={"reasoning_tokens": 300}),
    ],
)
def test_reasoning_is_billed_once(record):
    assert tokens([record])[3] == 350


def test_a_total_shows_cached_tokens_inside_or_outside_the_input():
    details = {"input": 330, "cache_creation_input_tokens": 300, "cache_read_input_tokens": 600, "output": 5}
    assert tokens([{"usageDetails": details | {"total": 935}}]) == (30, 300, 600, 5)
    assert tokens([{"usageDetails": details | {"total": 1235}}]) == (330, 300, 600, 5)
    assert tokens([chat(100, 900, 5, total_tokens=1005)]) == (100, 0, 900, 5)
    # Anthropic gives no total, and whoever adds one leaves the cache out of it.
    assert tokens([claude(1000, 0, 600, 5, total_tokens=1005)]) == (1000, 0, 600, 5)


def test_a_total_that_nothing_explains_is_said():
    assert "<stdin>:2 the total is 1,200 and the parts make 1,050" in notes([chat(), chat(total_tokens=1200)])


def test_a_count_that_was_not_found_is_said():
    assert "no count of output tokens" in notes([{"prompt_tokens": 500}])
    assert "`usage.kv_cached` at <stdin>:1 was not read" in notes([chat(1000, None, kv_cached=700)])
    assert "`cache_put_written` at <stdin>:1" in notes([chat(1000, 700) | {"cache_put_written": 200}])


def gemini(**cached):
    return {"modelVersion": "gemini-2.5-pro", "usageMetadata": {"promptTokenCount": 4000, **cached}}


def test_gemini_leaves_out_a_count_of_zero():
    assert totals([gemini(), gemini(cachedContentTokenCount=3000)])["hit_rate"] == 3 / 8
    assert totals([gemini() | {"recorder": 1}])["hit_rate"] == 0
    assert totals([gemini()])["hit_rate"] is None


def test_vertexs_traffic_type_is_a_tier():
    flex, usual, priority = (
        totals([{**gemini(trafficType=f"ON_DEMAND{kind}"), "modelVersion": "gemini-4-neon"}])["usd"]
        for kind in ("_FLEX", "", "_PRIORITY")
    )
    assert flex < usual < priority


def test_a_codex_rollout_takes_its_model_from_the_turn_and_repeats_no_count():
    def count(so_far):
        last = {"input_tokens": 900, "cached_input_tokens": 600, "output_tokens": 100}
        info = {"total_token_usage": {"total_tokens": so_far}, "last_token_usage": last}
        return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}

    def turn(model):
        return {"type": "turn_context", "payload": {"model": model}}

    session = {"type": "session_meta", "payload": {"id": "s1"}}
    found = report([session, turn("gpt-5"), count(1000), count(1000), turn("gpt-5.4"), count(2000)])
    assert {each["model"]: each["read_tokens"] for each in found["models"]} == {"gpt-5": 600, "gpt-5.4": 600}
    assert found["totals"]["tasks"] == 1


def recorded(reply, **more):
    request = {"model": reply["model"], "messages": [{"role": "user", "content": "Hello"}]}
    own = {key: reply[key] for key in ("id", "model", "usage")}
    return {"recorder": 1, "timestamp": NOON, "status": 200, **own, "request": request, **more}


def test_a_recorded_log_is_read_without_its_failures():
    failed = recorded(chat(), status=429, failed=True, usage=None)
    assert tokens([recorded(claude(10, 20, 30, 40)), failed, recorded(response(100, 0, 60, 5))]) == (
        50,
        20,
        90,
        45,
    )


def test_recorded_replies_that_share_a_mock_id_all_count():
    log = [recorded(chat(), id="chatcmpl-1", timestamp=NOON + n / 1000) for n in range(3)]
    assert totals(log + log)["requests"] == 3


def test_a_request_on_a_line_of_its_own_is_not_a_second_call():
    request = {"model": "gpt-4.1", "messages": [{"role": "user", "content": "Hello"}]}
    assert totals([request, chat(), request, chat()])["requests"] == 2


def test_a_host_names_the_platform():
    log = [recorded(chat(model="claude-sonnet-4-6"), host="openrouter.ai")]
    assert totals(log)["usd"] == totals(log, "--platform", "openrouter")["usd"]


def test_a_stream_that_is_cut_by_since_is_left_out_whole():
    def stream(seconds):
        start = {"type": "message_start", "message": claude(100, 0, 0, 1)}
        return [
            at(seconds, start),
            at(seconds, {"type": "message_delta", "usage": {"output_tokens": seconds}}),
        ]

    found = report([*stream(3600), *stream(7), *stream(4000)], "--since", "2026-10-01T12:30")
    assert (found["totals"]["output_tokens"], found["skipped"]) == (7600, [])


def test_a_page_gives_its_day_only_to_records_that_have_none():
    page = {"timestamp": NOON + 9 * DAY, "data": [chat(), claude()]}
    assert [day["day"] for day in report(json.dumps(page))["days"]] == ["2026-10-01", "2026-10-10"]
