"""The catalog against the SDKs' own lists of models, and against what each provider accepts."""

import inspect
import re
from typing import get_args

import pytest
from anthropic.types import Model as ClaudeModel
from google.genai.interactions import Model as GeminiModel
from openai.types.shared import ResponsesModel, chat_model

from prefixlint.catalog.providers import load_providers
from prefixlint.cost.prices import Tariff

PROVIDERS = load_providers()
# Their tokens are not priced as text alone, or are free.
# OpenAI's SDK keeps `gpt-5.1-mini` though no such model exists.
LEFT_OUT = re.compile(
    r"audio|search-preview|image|banana|tts|transcribe|omni|robotics|^(lyria|gemma)|^gpt-5\.1-mini$"
)


def literals(alias):
    return [
        name for each in get_args(alias) for name in ([each] if isinstance(each, str) else literals(each))
    ]


@pytest.mark.parametrize(
    ("platform", "alias"), [("openai", ResponsesModel), ("anthropic", ClaudeModel), ("gemini", GeminiModel)]
)
def test_every_text_model_of_the_installed_sdk_is_known_and_priced(platform, alias):
    every = [PROVIDERS.rules_for(name) for name in literals(alias) if not LEFT_OUT.search(name)]
    assert len(every) > 10
    assert [rules.model for rules in every if not rules.known or rules.platform != platform] == []
    assert [rules.model for rules in every if Tariff(rules, PROVIDERS).at() is None] == []


def test_no_reference_model_has_a_shutdown_date_in_the_sdks():
    notices = inspect.getsource(chat_model).partition("Deprecated values")[2]
    assert '"gpt-4.1"' in notices
    assert f'"{PROVIDERS.reference_model("openai")}"' not in notices
    assert PROVIDERS.reference_model("openai") in literals(ResponsesModel)
    assert PROVIDERS.reference_model("anthropic") in literals(ClaudeModel)


@pytest.mark.parametrize(
    ("spelling", "platform", "input_price"),
    [
        ("gateway/anthropic:claude-sonnet-4-6", "anthropic", "3"),
        ("gateway/bedrock:global.amazon.ergo-1.0", "bedrock", "1"),
        ("gateway/google:gemini-2.5-pro", "vertex", "1.25"),
        ("google-cloud:gemini-2.5-pro", "vertex", "1.25"),
        ("bedrock-mantle:openai.gpt-6.1-sol", "bedrock", "2.2"),
        ("gpt-daybreak-blue-latest", "openai", "5"),
        ("gemini-helium", "gemini", "1.5"),
        ("gemini-pro-latest", "gemini", "2"),
        ("claude-mythos-5", "anthropic", "10"),
    ],
)
def test_a_current_id_has_its_own_platform_and_price(spelling, platform, input_price):
    rules = PROVIDERS.rules_for(spelling)
    assert (rules.known, rules.platform) == (True, platform)
    assert f"{Tariff(rules, PROVIDERS).at().input.normalize():f}" == input_price


@pytest.mark.parametrize(
    ("model", "treatment"),
    [
        ("us.meta.llama3-3-70b-instruct-v1:0", "rejected"),
        ("anthropic.claude-3-haiku-20240307-v1:0", "rejected"),
        ("anthropic.claude-3-5-sonnet-20240620-v1:0", "rejected"),
        ("mistral.mistral-large-2407-v1:0", "rejected"),
        ("openai.gpt-oss-120b-1:0", "rejected"),
        ("us.deepseek.r1-v1:0", "rejected"),
        ("anthropic.claude-3-5-sonnet-20241022-v2:0", "honoured"),
        ("us.amazon.nova-pro-v1:0", "honoured"),
        ("global.amazon.ergo-1.0", "honoured"),
        ("global.zai.glm-5.3", "ignored"),
    ],
)
def test_what_bedrock_does_with_a_cache_point(model, treatment):
    rules = PROVIDERS.rules_for(model)
    assert (rules.known, rules.platform, rules.treatment("cachePoint")) == (True, "bedrock", treatment)
    assert (rules.caches, rules.needs_marker) == (treatment != "rejected", treatment == "honoured")


@pytest.mark.parametrize(
    ("model", "top_level", "ttls", "on_tools"),
    [
        ("claude-opus-4-6", "honoured", (300, 3600), True),
        ("us.anthropic.claude-opus-4-6-v1", "rejected", (300, 3600), True),
        ("us.anthropic.claude-opus-4-7", "honoured", (300, 3600), True),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "rejected", (), True),
        ("us.amazon.nova-lite-v1:0", "ignored", (), False),
        ("global.amazon.ergo-1.0", "ignored", (), False),
    ],
)
def test_where_a_marker_may_stand_and_what_it_may_say(model, top_level, ttls, on_tools):
    rules = PROVIDERS.rules_for(model)
    assert (rules.top_level_marker, rules.marker_ttls, not rules.rejects_tool_markers) == (
        top_level,
        ttls,
        on_tools,
    )


@pytest.mark.parametrize(
    ("model", "cache_control", "breakpoint"),
    [
        ("gpt-5.4", "ignored", "rejected"),
        ("gpt-5.6-sol", "ignored", "honoured"),
        ("claude-sonnet-4-6", "honoured", "ignored"),
        ("openrouter/openai/gpt-5.6-sol", "honoured", "honoured"),
        ("openrouter/anthropic/claude-sonnet-4.6", "honoured", "honoured"),
        ("openrouter/qwen/qwen3-max", "honoured", "ignored"),
        ("openrouter/qwen/qwen3.5-plus-02-15", "ignored", "ignored"),
        ("openrouter/qwen/qwen-plus-2025-07-28", "ignored", "ignored"),
    ],
)
def test_each_model_has_its_own_marker(model, cache_control, breakpoint):
    rules = PROVIDERS.rules_for(model)
    assert (rules.treatment("cache_control"), rules.treatment("prompt_cache_breakpoint")) == (
        cache_control,
        breakpoint,
    )


def test_a_model_with_no_discount_is_told_apart():
    assert [PROVIDERS.rules_for(name).discounted for name in ("gpt-4-turbo", "gpt-4o")] == [False, True]


@pytest.mark.parametrize(
    ("model", "known", "platform_known"),
    [
        ("gpt-5.4", True, True),
        ("gpt-9", False, True),
        ("in-house-7b", False, False),
        ("gemma-3-27b-it", False, False),
        ("together_ai/qwen-plus", False, False),
        ("cerebras:gpt-oss-120b", False, False),
        ("heroku:claude-4-5-sonnet", False, False),
    ],
)
def test_an_unknown_provider_is_told_from_an_unknown_model(model, known, platform_known):
    rules = PROVIDERS.rules_for(model)
    assert (rules.known, rules.platform_known) == (known, platform_known)
    assert (Tariff(rules, PROVIDERS).at() is not None) == known
