import pytest

from tests.usage.logs import CLAUDE, DAY, NOON, PRICE, at, chat, claude, error, report, run

# Nine hits and a miss on a prefix of 8,000 tokens, with 150 fresh and 500 out.
TRAFFIC = [at(n, claude(150, 8000 * (n == 0), 8000 * (n > 0), 500)) for n in range(10)]


def test_the_bill_is_exact_and_split():
    totals = report(TRAFFIC, *PRICE)["totals"]
    parts = [totals[f"usd_{part}"] for part in ("input", "write", "read", "output")]
    assert parts == [0.0015, 0.01, 0.0072, 0.015]
    assert (totals["usd"], totals["usd_uncached"], totals["usd_saved"]) == (0.0337, 0.0965, 0.0628)
    assert (totals["hit_rate"], totals["write_to_read"]) == (72_000 / 81_500, 1 / 9)
    assert (totals["usd_per_request"], totals["usd_per_task"]) == (0.00337, None)


@pytest.mark.parametrize(
    ("usage", "dear", "plain"),
    [
        (lambda n: {"prompt_tokens": 900, "prompt_tokens_details": {"audio_tokens": n}}, 800, 0),
        (lambda n: {"input_tokens": 900, "server_tool_use": {"web_search_requests": n}}, 3, 0),
        (lambda region: {"input_tokens": 900, "inference_geo": region}, "us", "global"),
        (
            lambda kind: {
                "promptTokenCount": 900,
                "promptTokensDetails": [{"modality": kind, "tokenCount": 9}],
            },
            "AUDIO",
            "TEXT",
        ),
    ],
)
def test_a_bill_with_more_than_text_in_it_is_a_lower_bound(usage, dear, plain):
    records = [{"model": CLAUDE, "usage": usage(value)} for value in (plain, dear)]
    assert "Cost: $" in run(records[:1], *PRICE).stdout
    both = run(records, *PRICE).stdout
    assert "Cost: at least $" in both and "1 of 2 requests has audio" in both


def test_vs_price_changes_only_what_it_names():
    vs = report(TRAFFIC, *PRICE, "--vs-price", "read=0.05")["vs"]
    assert (vs["usd"], round(vs["saving_over_first"], 3)) == (0.0301, 0.107)
    assert "(10.7%) less" in run(TRAFFIC, *PRICE, "--vs-price", "read=0.05").stdout


def test_vs_model_costs_what_that_model_would():
    other = report(TRAFFIC, "--model", "claude-haiku-4-5")["totals"]["usd"]
    found = report(TRAFFIC, "--vs-model", "claude-haiku-4-5")
    assert found["vs"]["usd"] == found["days"][0]["usd_vs"] == other < found["totals"]["usd"]


def test_vs_compares_only_requests_that_have_both_prices():
    vs = report([*TRAFFIC, chat(model="in-house-7b")], "--vs-model", CLAUDE)["vs"]
    assert (vs["requests"], vs["saving_over_first"]) == (10, 0)


def test_each_record_has_its_own_models_prices():
    found = report([claude(1_000, 0, 0, 0), chat(1_000, 0, 0)])
    assert [(each["model"], each["usd"]) for each in found["models"]] == [(CLAUDE, 0.003), ("gpt-4.1", 0.002)]


def test_each_record_has_its_own_dates_prices():
    """Gemini 3.8 Flash doubles on the first day of 2027."""
    records = [
        {"timestamp": stamp, "model": "gemini-3.8-flash", "prompt_tokens": 1000}
        for stamp in ("2026-12-31T23:59:00Z", "2027-01-01T00:01:00Z")
    ]
    before, after = report(records)["days"]
    assert after["usd"] == 2 * before["usd"] > 0


def test_a_long_prompt_pays_its_tier_and_a_sum_of_short_ones_does_not():
    short, long = (claude(n, 0, 0, 0, model="claude-sonnet-4-5") for n in (150_000, 300_000))
    stamp = {"timestamp": "2026-01-15T10:00:00Z"}
    assert report([short | stamp, short | stamp | {"id": "other"}])["totals"]["usd"] == 0.9
    assert report([long | stamp])["totals"]["usd"] == 1.8


def test_an_unpriced_model_is_listed_and_never_free():
    log = [chat(1000, 0, 0), chat(model="in-house-7b")]
    found = report(log)
    assert found["unpriced_models"] == ["in-house-7b"]
    assert (found["models"][1]["usd"], found["totals"]["usd_per_request"]) == (None, 0.002)
    assert "at least $0.0020" in run(log).stdout
    assert "Unpriced: in-house-7b (1 request)" in run(log).stdout
    assert report(log[1:])["totals"]["usd"] is None


def test_a_missing_output_price_is_said():
    assert "output=N" in report([chat(model="in-house-7b")], "--price", "input=1")["notes"][0]


def test_cost_for_each_task():
    log = [
        at(0, claude(1000, 0, 0, 0), conversation_id="a"),
        at(DAY, chat(3000, 0, 0), conversation_id="a"),
        at(5, claude(2000, 0, 0, 0), task_id=7),
        at(9, claude(9000, 0, 0, 0)),
    ]
    found = report(log, *PRICE)
    assert (found["totals"]["tasks"], found["totals"]["usd_per_task"]) == (2, 0.003)
    assert [(day["tasks"], day["usd_per_task"]) for day in found["days"]] == [(2, 0.0015), (1, 0.003)]
    assert found["costliest_tasks"] == [
        {"id": "a", "requests": 2, "usd": 0.004},
        {"id": "7", "requests": 1, "usd": 0.002},
    ]


def test_only_the_costliest_tasks_are_listed():
    found = report([at(n, claude(100 + n), task_id=f"task-{n}") for n in range(12)])
    assert [task["id"] for task in found["costliest_tasks"]] == [f"task-{n}" for n in range(11, 1, -1)]


def test_the_configuration_gives_prices_and_a_model_for_records_with_none(tmp_path):
    (tmp_path / ".prefixlint.yaml").write_text("model: gpt-4.1\nprices: {output: 100}\n")
    found = report([{"prompt_tokens": 1000, "completion_tokens": 10, "timestamp": NOON}, claude(0, 0, 0, 10)])
    assert {each["model"]: each["usd"] for each in found["models"]} == {"gpt-4.1": 0.003, CLAUDE: 0.001}


@pytest.mark.parametrize(("least", "status"), [("0.8", 0), ("80%", 0), ("0.81", 1)])
def test_min_hit_rate(least, status):
    result = run([chat(1000, 800)], "--min-hit-rate", least)
    assert (result.exit_code, "below --min-hit-rate" in result.stderr) == (status, bool(status))
    assert "80.0%" in result.stdout


def test_min_hit_rate_fails_when_the_rate_is_unknown():
    assert run([chat(1000, None)], "--min-hit-rate", "0.5").exit_code == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--vs-model", "gpt-nonesuch"), "no price is known for `gpt-nonesuch`"),
        (("--model", "gpt-nonesuch"), "--price"),
        (("--platform", "bedrok"), "bedrock"),
        (("--price", "storage=1"), "for `cost` only"),
        (("--min-hit-rate", "80"), "from 0 to 1"),
    ],
)
def test_a_wrong_option_exits_2(options, cause):
    assert cause in error(TRAFFIC, *options)


def test_fast_mode_pays_its_premium():
    usual, fast = (
        claude(model="claude-opus-4-8", service_tier="standard", speed=s) for s in ("standard", "fast")
    )
    assert report([fast])["totals"]["usd"] > report([usual])["totals"]["usd"]


def test_a_tier_with_no_known_price_is_said():
    assert "priority tier" in report([at(0, claude(service_tier="priority"))])["notes"][0]


def test_a_missing_write_count_is_said_where_writes_cost_extra():
    assert "no count of cache writes" in report([at(0, claude(100, None, 700))])["notes"][0]
    assert report([chat(1000, 700)])["notes"] == []


def test_the_logs_provider_is_used_only_where_it_serves_the_model():
    on_openrouter = chat(1000, 0, 0, model="anthropic/claude-sonnet-4.6") | {"provider": "DeepInfra"}
    assert report([on_openrouter])["totals"]["usd"] == 0.003


def test_vs_model_counts_the_text_in_its_own_tokens():
    log = [chat(200_000, 0, 0, model="gpt-5.4")]
    found = report(log, "--vs-model", "claude-sonnet-4-5")
    # 222,000 of its tokens, which is over its long-context threshold.
    assert found["vs"]["usd"] == 222_000 * 6 / 1e6
    assert any("it counts 1.11 tokens for each of gpt-5.4" in note for note in found["notes"])
