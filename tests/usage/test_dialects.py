"""Every dialect gives the same four counts for the same request.

OpenAI's and Anthropic's records come from their SDKs' types. The others are written out from the types in the
releases that rules/usage/dialects.yaml names, which are too heavy to depend on.
"""

import csv
import io
import json

import pytest
from anthropic.types import RawMessageDeltaEvent, RawMessageStartEvent
from anthropic.types.beta import BetaUsage
from anthropic.types.messages import MessageBatchIndividualResponse

from tests.usage.logs import CLAUDE, PRICE, chat, claude, error, report, response, tokens

WITH_WRITES = (100, 200, 700, 50)
READS_ONLY = (300, 0, 700, 50)
SPLIT = {"ephemeral_5m_input_tokens": 150, "ephemeral_1h_input_tokens": 50}


def langchain(**details):
    usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050, "input_token_details": details}
    return {"type": "ai", "response_metadata": {"model_name": "gpt-5"}, "usage_metadata": usage}


def span(
    input=1000, read="cache_read.input_tokens", write="cache_write.input_tokens", model=CLAUDE, cached=700
):
    counts = {"input_tokens": input, "output_tokens": 50, read: cached, write: 200}
    usage = {f"gen_ai.usage.{name}": number for name, number in counts.items()}
    return {"name": "chat", "attributes": {"gen_ai.request.model": model, **usage}}


def otlp():
    attributes = [
        {"key": key, "value": {"stringValue" if isinstance(value, str) else "intValue": str(value)}}
        for key, value in span()["attributes"].items()
    ]
    spans = [{"spanId": "a1", "startTimeUnixNano": "1790856000000000000", "attributes": attributes}]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def anthropic_batch():
    result = {"type": "succeeded", "message": claude(100, 200, 700)}
    return MessageBatchIndividualResponse(custom_id="a", result=result).model_dump(mode="json")


def openai_batch(body):
    return {
        "id": "batch_req_1",
        "custom_id": "a",
        "response": {"status_code": 200, "body": body},
        "error": None,
    }


def bedrock():
    usage = {"inputTokens": 100, "outputTokens": 50, "totalTokens": 1050}
    details = [{"ttl": "1h", "inputTokens": 50}, {"ttl": "5m", "inputTokens": 150}]
    cache = {"cacheReadInputTokens": 700, "cacheWriteInputTokens": 200, "cacheDetails": details}
    return {"modelId": "global.anthropic.claude-sonnet-4-6", "stopReason": "end_turn", "usage": usage | cache}


def bedrock_stream():
    events = [
        {"type": "message_start", "message": claude(100, 200, 700, 1)},
        {"type": "content_block_delta", "delta": {"text": "Done."}},
        {"type": "message_delta", "usage": {"output_tokens": 50}},
    ]
    return {"input": {"inputTokenCount": 100}, "output": {"outputBodyJson": events}}


def pydantic_ai():
    cache = {"cache_read_tokens": 700, "cache_write_tokens": 200, "cache_write_1h_tokens": 50}
    return {"input_tokens": 1000, "output_tokens": 50, **cache}


def litellm():
    details = {"cache_write_tokens": 200, "cache_creation_tokens": 200, "cache_creation_token_details": SPLIT}
    return chat(1000, 700, details=details, cache_read_input_tokens=700, cache_creation_input_tokens=200)


RECORDS = {
    "anthropic": (claude(100, 200, 700, cache_creation=SPLIT), WITH_WRITES),
    "anthropic batch": (anthropic_batch(), WITH_WRITES),
    "claude code": ({"type": "assistant", "sessionId": "s", "message": claude(100, 200, 700)}, WITH_WRITES),
    "chat": (chat(1000, 700), READS_ONLY),
    "chat with writes": (chat(1000, 700, details={"cache_write_tokens": 200}), WITH_WRITES),
    "chat batch": (openai_batch(chat(1000, 700)), READS_ONLY),
    "responses": (response(1000, 200, 700, split={"ttl_30m_tokens": 150, "ttl_12h_tokens": 50}), WITH_WRITES),
    "responses batch": (openai_batch(response(1000, 200, 700)), WITH_WRITES),
    "deepseek": (chat(1000, None, prompt_cache_hit_tokens=700, prompt_cache_miss_tokens=300), READS_ONLY),
    "qwen": (chat(1000, 700, details={"cache_creation_input_tokens": 200}), WITH_WRITES),
    "kimi": (chat(1000, None, cached_tokens=700, cache_write_tokens=200), WITH_WRITES),
    "litellm": (litellm(), WITH_WRITES),
    "litellm payload": ({"prompt_tokens": 1000, "completion_tokens": 50, "response": litellm()}, WITH_WRITES),
    "flat": ({"usage": {"prompt_tokens": 1000, "cached_tokens": 700, "completion_tokens": 50}}, READS_ONLY),
    "gemini": (
        {
            "usageMetadata": {
                "promptTokenCount": 1000,
                "cachedContentTokenCount": 700,
                "candidatesTokenCount": 20,
                "thoughtsTokenCount": 30,
            }
        },
        READS_ONLY,
    ),
    "gemini sdk": (
        {
            "usage_metadata": {
                "prompt_token_count": 900,
                "tool_use_prompt_token_count": 100,
                "cached_content_token_count": 700,
                "candidates_token_count": 50,
                "thoughts_token_count": None,
            }
        },
        READS_ONLY,
    ),
    "gemini interactions": (
        {
            "usage": {
                "total_input_tokens": 1000,
                "total_cached_tokens": 700,
                "total_output_tokens": 20,
                "total_thought_tokens": 30,
            }
        },
        READS_ONLY,
    ),
    "bedrock": (bedrock(), WITH_WRITES),
    "langchain": (langchain(cache_read=700, cache_creation=200), WITH_WRITES),
    "langchain split": (langchain(cache_read=700, cache_creation=0, **SPLIT), WITH_WRITES),
    "langchain tier": (langchain(flex_cache_read=700, flex_cache_creation=200, flex=100), WITH_WRITES),
    "otel": (span(), WITH_WRITES),
    "otel, former name": (span(write="cache_creation.input_tokens"), WITH_WRITES),
    "otel, underscores": (span(read="cache_read_input_tokens"), WITH_WRITES),
    "otel, cached": (span(read="input_tokens.cached"), WITH_WRITES),
    "otel, exclusive": (span(input=100, model="claude-haiku-4-5"), WITH_WRITES),
    "otlp": (otlp(), WITH_WRITES),
    "openinference": (
        {
            "attributes": {
                "llm.token_count.prompt": 1000,
                "llm.token_count.completion": 50,
                "llm.token_count.prompt_details.cache_read": 700,
                "llm.token_count.prompt_details.cache_write": 200,
            }
        },
        WITH_WRITES,
    ),
    "pydantic-ai": ({"usage": pydantic_ai()}, WITH_WRITES),
    "pydantic-ai's span": (
        span(read="details.cache_read_input_tokens", write="details.cache_write_tokens"),
        WITH_WRITES,
    ),
    "ollama": ({"prompt_eval_count": 1000, "prompt_eval_cached_count": 700, "eval_count": 50}, READS_ONLY),
    "openrouter generation": (
        {
            "data": {"tokens_prompt": 950, "tokens_completion": 45}
            | {"native_tokens_prompt": 1000, "native_tokens_cached": 700, "native_tokens_completion": 50}
        },
        READS_ONLY,
    ),
    "helicone": (
        {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 150}
        | {"prompt_cache_read_tokens": 700, "prompt_cache_write_tokens": 200},
        WITH_WRITES,
    ),
    "litellm spend log": (
        {"prompt_tokens": 1000, "completion_tokens": 50}
        | {"metadata": {"additional_usage_values": {"cache_read_input_tokens": 700}}},
        READS_ONLY,
    ),
    "claude console": (
        {"usage_input_tokens_no_cache": 100, "usage_input_tokens_cache_read": 700, "usage_output_tokens": 50}
        | {"usage_input_tokens_cache_write_5m": 150, "usage_input_tokens_cache_write_1h": 50},
        WITH_WRITES,
    ),
    "bedrock log": (
        {
            "input": {
                "inputTokenCount": 100,
                "cacheReadInputTokenCount": 700,
                "cacheWriteInputTokenCount": 200,
            },
            "output": {"outputTokenCount": 50},
        },
        WITH_WRITES,
    ),
    "bedrock log of a stream": (bedrock_stream(), WITH_WRITES),
    "langfuse": (
        {
            "usage": {"input": 1000, "output": 50, "unit": "TOKENS"},
            "usageDetails": {
                "input": 90,
                "input_audio_tokens": 10,
                "input_cached_tokens": 700,
                "input_cache_creation": 200,
                "output": 20,
                "output_reasoning_tokens": 30,
                "total": 1050,
            },
        },
        WITH_WRITES,
    ),
}


@pytest.mark.parametrize("name", RECORDS)
def test_each_dialect_counts_every_token_once(name):
    record, expected = RECORDS[name]
    assert tokens([record]) == expected


def test_dialects_mix_in_one_log():
    records, expected = zip(*RECORDS.values(), strict=True)
    assert tokens(records) == tuple(map(sum, zip(*expected, strict=True)))


NESTED = ("otlp", "bedrock log of a stream")


def flattened(record, path=""):
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{path}{key}.")
        else:
            yield path + key, value


def table(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def test_dialects_mix_in_one_table_of_flattened_columns():
    records, expected = zip(*(RECORDS[name] for name in RECORDS if name not in NESTED), strict=True)
    rows = [dict(flattened(record)) for record in records]
    assert tokens(table(rows)) == tuple(map(sum, zip(*expected, strict=True)))


def test_a_cell_can_hold_the_usage_as_json():
    rows = [{"model": CLAUDE, "usage": json.dumps(claude(100, 200, 700)["usage"], indent=1)}]
    assert tokens(table(rows)) == WITH_WRITES


@pytest.mark.parametrize(
    "name", ["anthropic", "bedrock", "litellm", "langchain split", "pydantic-ai", "claude console"]
)
def test_one_hour_writes_cost_double(name):
    usd = report([RECORDS[name][0]], "--model", CLAUDE)["totals"]["usd_write"]
    assert usd == pytest.approx((150 * 3.75 + 50 * 6) / 1e6)


def test_twelve_hour_writes_cost_their_own_premium():
    usd = report([RECORDS["responses"][0]], "--price", "input=1")["totals"]["usd_write"]
    assert usd == pytest.approx((150 * 1.25 + 50 * 2.5) / 1e6)


@pytest.mark.parametrize(
    ("batch", "plain"),
    [(anthropic_batch(), claude(100, 200, 700)), (openai_batch(chat(1000, 0)), chat(1000, 0))],
)
def test_a_batch_line_costs_half(batch, plain):
    assert report([batch])["totals"]["usd"] == pytest.approx(report([plain])["totals"]["usd"] / 2)


def test_a_failed_batch_line_is_counted_apart():
    failed = MessageBatchIndividualResponse(custom_id="b", result={"type": "expired"}).model_dump(mode="json")
    found = report([anthropic_batch(), failed])
    assert (found["totals"]["requests"], found["records_without_usage"], found["skipped"]) == (1, 1, [])


@pytest.mark.parametrize("silent", [chat(1000, None), claude(1000, None, None), langchain()])
def test_a_missing_cache_field_is_unknown_and_not_zero(silent):
    found = report([chat(1000, 800), silent], *PRICE)
    totals = found["totals"]
    assert (totals["hit_rate"], totals["requests_without_cache_fields"]) == (0.8, 1)
    assert totals["usd"] == pytest.approx((1200 + 80 + 300) / 1e6)
    assert "priced as ordinary input" in found["notes"][0]
    assert report([silent])["totals"]["hit_rate"] is None
    assert report([chat(1000, 800), silent], "--missing-cache-is-zero")["totals"]["hit_rate"] == 0.4


def test_a_transcript_counts_each_message_once_across_files(tmp_path):
    def line(output):
        message = claude(10, 200, 700, output, id="msg_01XFDUDYJgAACzvnptvVoYEL")
        return {"type": "assistant", "uuid": f"u{output}", "sessionId": "session", "message": message}

    others = [
        {"type": "user", "message": {"role": "user", "content": "hi"}, "toolUseResult": claude()},
        {"type": "assistant", "message": claude(0, 0, 0, 0, model="<synthetic>")},
        {"type": "result", "usage": claude(10, 200, 700, 90)["usage"]},
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, [line(1), line(90), *others])))
    (tmp_path / "b.jsonl").write_text(json.dumps(line(4)))
    found = report("", tmp_path)
    assert (found["totals"]["requests"], found["totals"]["tasks"], found["duplicates"]) == (1, 1, 3)
    assert tokens("", tmp_path) == (10, 200, 700, 90)


@pytest.mark.parametrize(
    "key", [{"id": 1}, {"id": "chatcmpl-123"}, {"request_id": "req_0123456789abcdef0123"}]
)
def test_an_id_that_can_recur_drops_only_true_repeats(key):
    first, second = ({**key, "prompt_tokens": prompt} for prompt in (100, 200))
    assert tokens([first, second, first])[0] == 300


def test_equal_records_with_no_id_all_count():
    assert tokens([{"prompt_tokens": 100}] * 3)[0] == 300


def test_an_id_of_the_request_is_not_the_message_id():
    shared = {"id": "conversation-0123456789"}
    assert tokens([{"request": shared, "usage": {"prompt_tokens": n}} for n in (100, 200)])[0] == 300


def test_stream_deltas_are_cumulative():
    start = RawMessageStartEvent(type="message_start", message=claude(100, 200, 700, 1))
    deltas = [
        RawMessageDeltaEvent(type="message_delta", delta={}, usage=usage)
        for usage in ({"output_tokens": 20}, claude(100, 200, 700, 50)["usage"])
    ]
    events = [event.model_dump(mode="json") for event in (start, *deltas)]
    assert tokens(events) == WITH_WRITES
    assert tokens([{"type": "stream_event", "event": event} for event in events]) == WITH_WRITES


def test_compaction_is_billed_once_and_is_no_request():
    own = claude(100, 200, 700)["usage"]
    steps = [
        claude(5000, 0, 0, 400)["usage"] | {"type": "compaction"},
        own | {"type": "message", "model": CLAUDE},
    ]
    record = claude() | {"usage": BetaUsage(**own, iterations=steps).model_dump(mode="json")}
    assert tokens([record, record]) == (5100, 200, 700, 450)
    assert report([record])["totals"]["requests"] == 1


def test_one_exclusive_span_settles_the_others_of_its_model():
    found = report([span(input=1000), span(input=100), span(input=1000, model="gpt-5")])
    assert {each["model"]: each["input_tokens"] for each in found["models"]} == {CLAUDE: 1100, "gpt-5": 100}
    assert "<stdin>:2" in found["notes"][0]


def test_an_input_count_of_unknown_meaning_asks():
    log = [{"input_tokens": 1000, "cached_tokens": 0}, {"input_tokens": 1000, "cached_tokens": 700}]
    assert "<stdin>:2" in error(log)
    assert "--input-includes-cache or --input-excludes-cache" in error(log)
    assert tokens(log, "--input-includes-cache")[0] == 1300
    assert tokens(log, "--input-excludes-cache")[0] == 2000


@pytest.mark.parametrize(("total", "input"), [(1050, 300), (1750, 1000)])
def test_a_total_settles_what_the_input_count_means(total, input):
    record = {"input_tokens": 1000, "cached_tokens": 700, "output_tokens": 50, "total_tokens": total}
    assert tokens([record])[0] == input


def test_the_option_leaves_a_certain_dialect_alone():
    assert tokens([claude(1000, 0, 700)], "--input-includes-cache")[0] == 1000
    assert tokens([chat(1000, 700)], "--input-excludes-cache")[0] == 300


def test_more_cached_than_prompt_tokens_is_refused_with_the_way_out():
    log = [{"prompt_tokens": 10, "cached_tokens": 700}]
    assert "--input-excludes-cache" in error(log)
    assert tokens(log, "--input-excludes-cache") == (10, 0, 700, 0)


def test_groq_leaves_out_the_details_of_a_miss():
    log = [chat(1000, read, model="openai/gpt-oss-120b", queue_time=0.02) for read in (800, None)]
    assert report(log)["totals"]["hit_rate"] == 0.4
