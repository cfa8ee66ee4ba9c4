from decimal import Decimal

import pytest

from prefixlint.cli.cost_values import MAX_PLACES, MAX_TURNS
from prefixlint.cost.calculator import break_even_uses
from prefixlint.model.caching import Prices

OWN = "--price input=1,write=1.25,read=0.1,output=3"
CLAUDE = "cost --model claude-sonnet-4-6 --prefix-tokens 10k"


def line(tokens, requests, hit_rate, prices):
    prefix, fresh, output = tokens
    price = ",".join(f"{key}={price}" for key, price in zip(Prices.__struct_fields__, prices, strict=True))
    return (
        f"cost --prefix-tokens {prefix} --input-tokens {fresh} --output-tokens {output}"
        f" --requests {requests} --hit-rate {hit_rate} --price {price}"
    )


def test_a_cheaper_read_is_a_share_of_the_whole_bill(run, run_json):
    command = line((8000, 150, 500), 10_000, 0.9, (1, 1.25, 0.1, 3)) + " --vs-price read=0.05"
    result = run_json(command)
    assert result["usd"] == {
        "input": 1.5,
        "write": 10,
        "read": 7.2,
        "output": 15,
        "storage": 0,
        "total": 33.7,
    }
    assert (result["usd_uncached"], result["break_even_uses"], result["vs"]["usd"]["total"]) == (
        96.5,
        2,
        30.1,
    )
    assert "the bill is $30.10 against $33.70, which is 10.7% less" in run(command).stdout


def test_one_warm_request(run, run_json):
    command = line((8000, 2000, 500), 1, 1.0, (2, 2, 0.2, 8))
    result = run_json(command)
    assert (result["usd"]["total"], result["usd_uncached"], result["saving"]) == (0.0096, 0.024, 0.6)
    assert run(command).stdout == (
        "1 request of 8,000 prefix, 2,000 fresh and 500 output tokens.\n"
        "\n"
        "USD           per million  with cache  no cache\n"
        "input                   2      0.0040    0.0200\n"
        "cache writes            2           -         -\n"
        "cache reads           0.2      0.0016         -\n"
        "output                  8      0.0040    0.0040\n"
        "total                          0.0096    0.0240\n"
        "\n"
        "At a hit rate of 100%, caching saves $0.0144, or 60% of the whole bill.\n"
        "The prefix breaks even at 2 uses; one use costs the same either way.\n"
    )


def test_a_write_premium_pays_at_the_second_use(run, run_json):
    command = line((10_000, 0, 0), 2, 0.5, (2, 2.5, 0.2, 8))
    result = run_json(command)
    assert (result["usd"]["total"], result["usd_uncached"], result["break_even_uses"]) == (0.027, 0.04, 2)
    assert result["one_use"] == {"usd": 0.025, "usd_uncached": 0.02}
    assert "one use costs $0.025 against $0.020" in run(command).stdout


def test_a_batch_on_a_warm_cache(run, run_json):
    command = line((8000, 4000, 1000), 256, 1.0, (1, 1.25, 0.1, 5))
    result = run_json(command)
    assert (result["usd"]["total"], result["usd_uncached"]) == (2.5088, 4.352)
    assert "2.5088    4.3520" in run(command).stdout


def test_the_largest_figures_stay_exact(run):
    big = 10**15 - 1
    command = line((big, 0, 0), big, 0, (1, (10**9 - 1) * 10**6, 0, 0))
    assert f"{big * big * (10**9 - 1):,}.00" in run(command).stdout


@pytest.mark.parametrize(
    ("write", "read", "storage", "uses"),
    [
        ("1.25", "0.1", 0, 2),
        ("2", "0.1", 0, 3),
        ("1", "0.5", 2, 6),
        ("0.5", "0.1", 0, 1),
        ("1", "1", 0, None),
    ],
)
def test_break_even(write, read, storage, uses):
    assert break_even_uses(Prices(Decimal(1), Decimal(write), Decimal(read), Decimal(0)), storage) == uses


def test_with_no_timing_only_the_first_request_misses(run_json):
    result = run_json(f"{CLAUDE} --requests 10")
    assert (result["hit_rate"], result["usd"]["write"], result["usd"]["read"]) == (0.9, 0.0375, 0.027)


@pytest.mark.parametrize(
    ("gap", "hit_rate", "best", "costs_more"),
    [("90s", 0.99, 300, False), ("5m", 0, 3600, True), ("7min", 0, 3600, True), ("2h", 0, None, True)],
)
def test_the_gap_gives_the_hit_rate_and_the_best_ttl(run_json, gap, hit_rate, best, costs_more):
    result = run_json(f"{CLAUDE} --requests 100 --gap {gap}")
    assert (result["hit_rate"], result["best_ttl_seconds"]) == (hit_rate, best)
    assert result["caching_costs_more"] is costs_more


def test_the_text_says_when_caching_loses(run):
    text = run(f"{CLAUDE} --requests 100 --gap 2h").stdout
    assert "caching costs more than it saves: it adds $0.75, or 25%, to the bill" in text
    assert "No TTL on offer saves money" in text


def test_random_arrivals_hit_as_often_as_check_assumes(run_json):
    assert run_json(f"{CLAUDE} --requests-per-day 288")["hit_rate"] == pytest.approx(0.6315, abs=1e-4)


def test_own_prices_can_offer_a_second_ttl(run_json):
    result = run_json(f"cost --prefix-tokens 1m --requests 2 --gap 10m {OWN},write-1h=1.5")
    assert [(ttl["ttl_seconds"], ttl["usd"]) for ttl in result["ttls"]] == [(3600, 1.6), (300, 2.5)]


def test_history_is_written_once_and_read_on_each_later_turn(run_json):
    # The prompts are 1,100, 1,400 and 1,700 tokens long.
    command = f"cost --prefix-tokens 1000 --input-tokens 100 --output-tokens 200 --turns 3 {OWN}"
    result = run_json(command)
    assert [result["usd"][part] for part in ("input", "write", "read")] == [0, 0.002125, 0.00025]
    assert result["usd_uncached"] == 0.006
    # A fourth request opens a new conversation, and reads the prefix alone.
    assert [run_json(f"{command} --requests 4")["usd"][part] for part in ("write", "read")] == [
        0.00225,
        0.00035,
    ]


def test_nothing_is_cached_until_the_minimum_is_reached(run_json):
    command = "cost --model claude-haiku-4-5 --prefix-tokens 3000 --input-tokens 1000"
    alone = run_json(command)
    assert (alone["usd"]["total"], alone["hit_rate"], alone["break_even_uses"]) == (4, 0, None)
    usd = run_json(f"{command} --turns 3")["usd"]
    assert (usd["input"], usd["write"], usd["read"]) == (0.004, 0.0075, 0.0005)


def test_a_long_prompt_pays_its_tier(run_json):
    assert run_json("cost --model claude-sonnet-4-5 --prefix-tokens 300k --requests 1")["usd_uncached"] == 1.8


def test_storage_counts_towards_the_bill_and_the_break_even(run_json):
    result = run_json(
        "cost --model gemini-3.5-flash --prefix-tokens 80k --storage-hours 3 --requests 2 --gap 1h"
    )
    assert (result["usd"]["storage"], result["usd"]["total"], result["break_even_uses"]) == (0.24, 0.372, 4)


def test_prices_per_thousand_in_another_currency(run, run_json):
    command = "cost --prefix-tokens 8,000 --hit-rate 50% --price input=0.002,read=0.0002"
    command += " --per thousand --currency eur"
    result = run_json(command)
    assert (result["usd"]["total"], result["currency"]) == (8.8, "EUR")
    text = run(command).stdout
    assert "saves 7.20 EUR" in text
    assert "$" not in text


def test_two_models_keep_their_own_ttls(run_json):
    result = run_json(f"{CLAUDE} --ttl 1h --requests 1 --vs-model gpt-6.1-sol")
    assert (result["usd"]["write"], result["vs"]["usd"]["write"]) == (0.06, 0.0225225)
    assert any("0.901 times as many tokens" in text for text in result["assumptions"])


def test_the_projects_model_prices_and_traffic_apply(tmp_path, run_json):
    assert run_json("cost --prefix-tokens 2000")["model"] == "gpt-5.4"
    settings = "model: claude-haiku-4-5\nprices: {input: 2}\nrequests-per-day: 288\n"
    (tmp_path / ".prefixlint.yaml").write_text(settings)
    result = run_json("cost --prefix-tokens 8000 --vs-model gpt-4o")
    assert result["prices"] == {"input": 2, "write": 2.5, "read": 0.2, "output": 5}
    assert (round(result["hit_rate"], 2), result["vs"]["prices"]["input"]) == (0.63, 2.5)
    assert run_json(f"cost --prefix-tokens 100 {OWN}")["model"] is None
    (tmp_path / "other.yaml").write_text("model: gpt-4o")
    assert run_json("cost --prefix-tokens 8000 --config other.yaml")["model"] == "gpt-4o"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--input-tokens -1", "a whole number"),
        ("--input-tokens 1.5", "a whole number"),
        ("--input-tokens 1,5", "a whole number"),
        ("--requests 0", "a whole number from 1"),
        ("--requests 1e999", "too large"),
        (f"--turns {MAX_TURNS + 1}", "from 1 to 10,000"),
        ("--hit-rate 1.1", "from 0 to 1"),
        ("--hit-rate nan", "from 0 to 1"),
        (f"--hit-rate 1e-{MAX_PLACES + 1}", "decimal places"),
        ("--gap soon", "a time such as"),
        ("--ttl 5", "a time such as"),
        ("--hit-rate 1 --gap 5m", "both set the hit rate"),
        ("--price input=inf", "zero or more for `input`"),
        ("--price input=-1", "zero or more for `input`"),
        ("--price input=0,5", "decimal points"),
        ("--price reed=1", "did you mean `read`"),
        ("--price read=1,read=2", "given twice"),
        ("--price input=1", "give --price read=N"),
        ("--price input=1,read=0 --output-tokens 5", "give --price output=N"),
        ("--price storage=1", "--storage-hours"),
        ("--storage-hours 2", "no storage price is known for `gpt-5.4`"),
        ("--model ''", "cannot be empty"),
        ("--model claude-next", "an unknown model"),
        ("--vs-model nobody", "give --vs-price input=N,read=N"),
        ("--model claude-opus-5 --ttl 10m", "offers 5m or 1h"),
        ("--model gpt-4o --currency EUR", "built-in prices are in USD"),
        ("--config absent.toml", "cannot read"),
    ],
)
def test_nonsense_gets_one_line(run, options, message):
    result = run(f"cost --prefix-tokens 2000 {options}")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


def test_a_bill_of_nothing(run):
    assert "Caching saves nothing." in run("cost --prefix-tokens 0 --vs-price read=0 --gap 0").stdout


def test_a_rival_counts_the_same_text_in_its_own_tokens(run, run_json):
    command = "cost --model gpt-5.4 --vs-model claude-opus-5 --prefix-tokens 8192 --output-tokens 100"
    result = run_json(f"{command} --hit-rate 1")
    assert result["tokens"] == {"prefix": 8192, "input": 0, "output": 100}
    assert result["vs"]["tokens"] == {"prefix": 12_288, "input": 0, "output": 150}
    assert result["vs"]["usd"]["total"] == pytest.approx((12_288 * 0.5 + 150 * 25) / 1000)
    assert "claude-opus-5 counts 1.5 times as many tokens as gpt-5.4" in run(command).stdout


def test_a_rivals_minimum_is_held_against_its_own_count(run_json):
    result = run_json("cost --model gpt-5.4 --vs-model claude-opus-4-8 --prefix-tokens 800")
    assert (result["below_minimum"], result["vs"]["below_minimum"]) == (True, False)


@pytest.mark.parametrize(
    ("model", "prefix", "read"),
    [
        ("gpt-5.4", 3000, 2944),
        ("gpt-5.5", 3000, 2048),
        ("gpt-5.5", 2000, 0),
        ("gpt-6-sol", 3000, 3000),
        ("claude-sonnet-4-6", 3000, 3000),
        ("us.meta.llama3-3-70b-instruct-v1:0", 3000, 0),
    ],
)
def test_a_hit_ends_where_the_model_lets_it(run_json, model, prefix, read):
    result = run_json(f"cost --model {model} --prefix-tokens {prefix} --hit-rate 1")
    assert result["usd"]["read"] == pytest.approx(read * result["prices"]["read"] / 1000)
    assert result["hit_rate"] == bool(read)


@pytest.mark.parametrize("count", ["8.000", "128.000"])
def test_a_count_with_a_point_for_its_thousands_is_refused(run, count):
    result = run(f"cost --prefix-tokens {count}")
    assert result.exit_code == 2
    assert f"write {count.replace('.', '')}" in result.stderr


@pytest.mark.parametrize(
    ("options", "hit_rate"), [("--input-tokens 50", 0.8), ("", 0.9), ("--hit-rate 1", 1)]
)
def test_deepseek_misses_twice_before_it_stores_a_prefix_that_is_only_shared(run_json, options, hit_rate):
    result = run_json(f"cost --model deepseek-flash --prefix-tokens 4096 --requests 10 {options}")
    assert result["hit_rate"] == hit_rate


def test_an_old_gemini_saves_only_through_a_cache_object(run_json):
    command = "cost --model gemini-2.0-flash --prefix-tokens 9000"
    assert run_json(command)["saving"] == 0
    assert run_json(f"{command} --storage-hours 1 --price storage=1")["saving"] > 0.7
