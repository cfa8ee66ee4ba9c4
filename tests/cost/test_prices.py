import os
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import genai_prices
import pytest
from msgspec.structs import astuple

from prefixlint.catalog.providers import load_providers
from prefixlint.cost import price_lists
from prefixlint.cost.prices import Tariff
from prefixlint.errors import UserError

PROVIDERS = load_providers()
NOON = datetime(2026, 12, 30, 12, tzinfo=UTC)


def priced(model, when=NOON, override=None, **options):
    prices = Tariff(PROVIDERS.rules_for(model), PROVIDERS, override).at(when, **options)
    return prices and " ".join(f"{price.normalize():f}" for price in astuple(prices))


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        ("gpt-4.1", {}, "2 2 0.5 8"),
        ("openai:gpt-4o", {}, "2.5 2.5 1.25 10"),
        ("azure/gpt-4o", {}, "2.5 2.5 1.25 10"),
        ("gpt-4o-2024-05-13", {}, "5 5 5 15"),
        ("gpt-5", {"service_tier": "flex"}, "0.625 0.625 0.0625 5"),
        ("anthropic/claude-sonnet-4.6", {}, "3 3.75 0.3 15"),
        ("claude-sonnet-4-6", {"ttl_seconds": 3600}, "3 6 0.3 15"),
        ("claude-sonnet-4-6", {"service_tier": "batch", "ttl_seconds": 3600}, "1.5 3 0.15 7.5"),
        ("claude-sonnet-4-5", {"prompt_tokens": 200_000}, "3 3.75 0.3 15"),
        ("claude-sonnet-4-5", {"prompt_tokens": 200_001}, "6 7.5 0.6 22.5"),
        ("global.anthropic.claude-sonnet-4-6", {}, "3 3.75 0.3 15"),
        ("bedrock/us.anthropic.claude-sonnet-4-6", {}, "3.3 4.125 0.33 16.5"),
        ("models/gemini-3.5-flash", {}, "1.5 1.5 0.15 9"),
        ("glm-5.3", {}, "1.4 1.4 0.26 4.4"),
        ("qwen-plus", {}, "0.4 0.4 0.08 1.2"),
        ("qwen-plus", {"marked": True}, "0.4 0.5 0.04 1.2"),
        ("qwen-plus", {"prompt_tokens": 300_000}, "1.2 1.2 0.24 3.6"),
    ],
)
def test_list_prices(model, options, expected):
    assert priced(model, **options) == expected


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        ("gpt-6.1-sol", {"ttl_seconds": 43_200}, "2 5 0.1 10"),
        ("openrouter/anthropic/claude-sonnet-4.6", {"ttl_seconds": 3600}, "3 6 0.3 15"),
        ("openrouter/google/gemini-2.5-pro", {}, "1.25 1.25 0.125 10"),
        ("mistral-large-latest", {}, "0.7 0.7 0.07 2.1"),
        ("mistral-large-2512", {}, "0.5 0.5 0.05 1.5"),
        ("codestral-latest", {}, "0.3 0.3 0.03 0.9"),
        ("vertex/gemini-2.5-pro", {}, "1.25 1.25 0.125 10"),
        ("gemini-2.5-pro", {}, "0.75 0.75 0.075 3.75"),
    ],
)
def test_what_genai_prices_lacks_or_confuses_comes_from_the_catalog(model, options, expected):
    assert priced(model, **options) == expected


@pytest.mark.parametrize(
    "model", ["claude-opus-4-6-turbo", "gemini-2.5-pro-x", "together_ai/qwen-plus", "ollama/qwen-plus", ""]
)
def test_a_model_is_never_priced_as_another(model):
    assert priced(model) is None


def test_an_unknown_model_that_the_list_names_exactly_is_priced():
    assert not PROVIDERS.rules_for("gpt-4.5-preview").known
    assert priced("gpt-4.5-preview") == "75 75 37.5 150"


def test_every_reference_model_in_the_cloud_has_a_read_discount():
    for platform, file in PROVIDERS.platforms.items():
        prices = Tariff(PROVIDERS.rules_for(PROVIDERS.reference_model(platform), platform), PROVIDERS).at()
        assert prices is None if file.self_hosted else prices.read < prices.input, platform


def test_prices_follow_the_date_in_utc():
    assert priced("gemini-3.8-flash", datetime(2026, 12, 31, 23, 59)).startswith("0.75 ")
    late = datetime(2026, 12, 31, 23, tzinfo=timezone(timedelta(hours=-5)))
    assert priced("gemini-3.8-flash", late).startswith("1.5 ")
    assert priced("vertex/gemini-4-neon", datetime(2027, 1, 11)).startswith("3 3 ")
    assert priced("vertex/gemini-4-neon", datetime(2027, 1, 12)).startswith("3 3.75 ")


def test_peak_hours_count_only_when_a_time_is_given():
    assert priced("deepseek-flash", NOON.replace(hour=2)) == "0.3 0.3 0.006 1.2"
    assert priced("deepseek-flash", NOON) == priced("deepseek-flash", None) == "0.15 0.15 0.003 0.6"
    assert priced("deepseek-chat", datetime(2025, 6, 1, 16, 29)).startswith("0.27 ")
    assert priced("deepseek-chat", datetime(2025, 6, 1, 16, 30)).startswith("0.135 ")


def test_deepseeks_peak_hours_spare_weekends_and_the_days_before_them():
    friday, saturday, july = (datetime(2026, *day, 8) for day in ((11, 6), (11, 7), (7, 8)))
    assert [priced("deepseek-v4-pro", day).split()[0] for day in (friday, saturday, july)] == [
        "1.32",
        "0.66",
        "0.435",
    ]


def test_deepseeks_peak_hours_spare_chinas_public_holidays():
    # A working day, National Day, a day off in its week, and the first day back.
    days = (datetime(2026, *day, 8) for day in ((9, 30), (10, 1), (10, 7), (10, 8)))
    assert [priced("deepseek-flash", day).split()[0] for day in days] == ["0.3", "0.15", "0.15", "0.3"]


@pytest.mark.parametrize(
    ("model", "override", "ttl", "expected"),
    [
        ("claude-sonnet-4-6", {"read": "0.05"}, None, "3 3.75 0.05 15"),
        ("claude-sonnet-4-6", {"input": "1"}, None, "1 1.25 0.1 15"),
        ("claude-sonnet-4-6", {"input": "1"}, 3600, "1 2 0.1 15"),
        ("claude-sonnet-4-6", {"write": "5"}, 3600, "3 8 0.3 15"),
        ("claude-next", {"input": "4", "output": "20"}, None, "4 5 0.4 20"),
        ("ollama/llama3", {"input": "1", "read": "0"}, None, "1 1 0 0"),
        ("ollama/llama3", {"read": "0"}, None, None),
    ],
)
def test_an_override_replaces_what_it_names_and_keeps_the_ratios(model, override, ttl, expected):
    assert priced(model, override={k: Decimal(v) for k, v in override.items()}, ttl_seconds=ttl) == expected


def test_requests_of_one_day_and_tier_share_one_result():
    tariff = Tariff(PROVIDERS.rules_for("claude-sonnet-4-5"), PROVIDERS)
    assert tariff.thresholds() == (200_000,)
    assert tariff.at(NOON, prompt_tokens=5) is tariff.at(NOON.replace(hour=3), prompt_tokens=90_000)


def test_complete_own_prices_spare_the_import_of_genai_prices():
    program = (
        "import sys; from prefixlint.catalog.providers import *; from prefixlint.cost.prices import *;"
        "p = load_providers(); own = dict.fromkeys(Prices.__struct_fields__, Decimal(1));"
        "print(Tariff(p.rules_for('gpt-4.1'), p, own).at().read, 'genai_prices' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).stdout.split() == [
        b"1",
        b"False",
    ]


def test_a_batch_keeps_a_read_price_that_its_input_price_has_come_down_to():
    assert priced("gpt-4o", service_tier="batch") == "1.25 1.25 1.25 5"
    assert Tariff(PROVIDERS.rules_for("gpt-5.4"), PROVIDERS, service_tier="batch").at(NOON).input == 1.25


def test_a_tier_that_was_dropped_still_prices_the_days_that_had_it():
    tariff = Tariff(PROVIDERS.rules_for("gemini-2.5-pro"), PROVIDERS)
    assert (tariff.thresholds(datetime(2026, 6, 1)), tariff.thresholds(NOON)) == ((200_000,), ())


def doubts(model, today=price_lists.TESTED_ON, **options):
    return Tariff(PROVIDERS.rules_for(model), PROVIDERS, **options).doubts(today)


def test_prices_are_called_old_after_90_days(monkeypatch):
    monkeypatch.setattr("prefixlint.cost.prices.price_list_date", lambda: date(2026, 12, 31))
    assert doubts("gpt-5.4", date(2027, 3, 31)) == ()
    late = date(2027, 4, 1)
    assert doubts("gpt-5.4", late) == ("prices are more than 90 days old (2026-12-31); upgrade genai-prices",)
    assert doubts("qwen-plus", late) == ("prices are more than 90 days old (2026-12-31); upgrade prefixlint",)
    assert doubts("gpt-5.4", late, override={"input": Decimal(1)}) == ()


@pytest.mark.parametrize(("installed", "expected"), [(date(2027, 5, 1),) * 2, (date(1980, 1, 1), None)])
def test_a_later_genai_prices_is_dated_by_its_installation(monkeypatch, tmp_path, installed, expected):
    (file := tmp_path / "__init__.py").touch()
    stamp = datetime.combine(installed, NOON.timetz()).timestamp()
    os.utime(file, (stamp, stamp))
    monkeypatch.setattr(genai_prices, "__file__", str(file))
    monkeypatch.setattr(genai_prices, "__version__", "9.0")
    assert price_lists.price_list_date.__wrapped__() == expected


def test_a_price_that_is_borrowed_from_another_provider_says_so():
    assert doubts("bedrock/openai.gpt-4o") == (
        "no price for bedrock/openai.gpt-4o on Amazon Bedrock is known, so OpenAI's is taken",
    )
    assert doubts("gpt-5.4", unknown_host="llm.example.com") == (
        "llm.example.com is an unknown provider, taken to cache and charge like OpenAI",
    )


def test_a_genai_prices_whose_function_has_changed_gets_a_clear_error(monkeypatch):
    monkeypatch.setattr(genai_prices, "calc_price", lambda usage, model: None)
    with pytest.raises(UserError, match="the installed genai-prices cannot be used"):
        price_lists.find_listing("openai", ["not-asked-before"], exact=True)
