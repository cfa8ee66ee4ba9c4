import pytest

from prefixlint.catalog.providers import MAX_ID_LENGTH, UNMEASURED_RATIO, load_providers

PROVIDERS = load_providers()
ARN = "arn:aws:bedrock:us-east-1:123456789012"


@pytest.mark.parametrize(
    ("spelling", "given", "platform", "name"),
    [
        ("gpt-4o-2024-08-06", None, "openai", "gpt-4o"),
        (" GPT-4.1 ", None, "openai", "gpt-4.1"),
        ("openai:gpt-4o-mini", None, "openai", "gpt-4o-mini"),
        ("openai/responses/gpt-5", None, "openai", "gpt-5"),
        ("gpt-5.1-chat-latest", "openai", "openai", "gpt-5.1-chat"),
        ("azure/gpt-35-turbo", "openai", "azure", "gpt-3.5-turbo"),
        ("claude-sonnet-4-5-20250929", None, "anthropic", "claude-sonnet-4-5"),
        ("claude-sonnet-4-20250514", None, "anthropic", "claude-sonnet-4"),
        ("claude-sonnet-4-0", None, "anthropic", "claude-sonnet-4"),
        ("claude-3-5-haiku-latest", None, "anthropic", "claude-3-5-haiku"),
        ("claude-opus-4-6[1m]", None, "anthropic", "claude-opus-4-6"),
        ("litellm_proxy/claude-opus-4-6", None, "anthropic", "claude-opus-4-6"),
        ("claude-haiku-4-5", "openai", "anthropic", "claude-haiku-4-5"),
        ("claude-haiku-4-5", "gemini", "anthropic", "claude-haiku-4-5"),
        ("openai/deepseek-chat", None, "deepseek", "deepseek-chat"),
        ("kimi-k3", "anthropic", "kimi", "kimi-k3"),
        ("anthropic/claude-sonnet-4.6", "openrouter", "openrouter", "claude-sonnet-4-6"),
        ("openrouter/anthropic/claude-3.7-sonnet:thinking", None, "openrouter", "claude-3-7-sonnet"),
        ("openrouter:openai/gpt-4o", None, "openrouter", "gpt-4o"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", None, "bedrock", "claude-sonnet-4-5"),
        ("us-gov.anthropic.claude-3-5-sonnet-20241022-v2:0", "anthropic", "bedrock", "claude-3-5-sonnet"),
        ("bedrock/converse/global.anthropic.claude-opus-4-6-v1", None, "bedrock", "claude-opus-4-6"),
        ("bedrock:amazon.nova-pro-v1:0:300k", None, "bedrock", "nova-pro"),
        (f"{ARN}:inference-profile/eu.anthropic.claude-opus-4-7", None, "bedrock", "claude-opus-4-7"),
        (f"bedrock/{ARN}:inference-profile/eu.anthropic.claude-opus-4-7", None, "bedrock", "claude-opus-4-7"),
        ("claude-3-5-sonnet-v2@20241022", "anthropic", "vertex", "claude-3-5-sonnet"),
        ("vertex_ai/gemini-2.5-pro", None, "vertex", "gemini-2.5-pro"),
        (
            "projects/p/locations/l/publishers/google/models/gemini-2.5-pro",
            "gemini",
            "vertex",
            "gemini-2.5-pro",
        ),
        ("models/gemini-2.0-flash-001", None, "gemini", "gemini-2.0-flash"),
        ("google-gla:gemini-2.5-flash-preview-05-20", None, "gemini", "gemini-2.5-flash"),
        ("gemini/gemini-3.1-pro", None, "gemini", "gemini-3.1-pro-preview"),
        ("groq/openai/gpt-oss-120b", None, "groq", "gpt-oss-120b"),
        ("openai/gpt-oss-120b", "groq", "groq", "gpt-oss-120b"),
        ("dashscope/qwen-plus-latest", None, "qwen", "qwen-plus"),
        ("GLM-4.6", None, "glm", "glm-4.6"),
        ("grok-4-0709", "openai", "xai", "grok-4"),
        ("mistral-large-2512", None, "mistral", "mistral-large-latest"),
    ],
)
def test_usual_spellings_find_their_model_and_platform(spelling, given, platform, name):
    rules = PROVIDERS.rules_for(spelling, given)
    assert (rules.model, rules.known, rules.platform) == (spelling, True, platform)
    assert PROVIDERS.lookup(spelling, given).name == name
    assert PROVIDERS.rules_for(spelling, rules.platform) == rules


@pytest.mark.parametrize(
    ("spelling", "given", "platform", "boundary"),
    [
        ("claude-opus-5-9", None, "anthropic", "breakpoint"),
        ("claude-sonnet-4-5-turbo", "openai", "anthropic", "breakpoint"),
        ("gpt-4o-audio-preview", None, "openai", "interval"),
        ("gpt-7", None, "openai", "message"),
        ("gemini-2.5-flash-image", None, "gemini", "interval"),
        ("my-deployment", "azure", "azure", "interval"),
        ("together_ai/deepseek-ai/deepseek-chat", None, "deepseek", "interval"),
        (f"{ARN}:application-inference-profile/abc123", None, "bedrock", "breakpoint"),
        ("", None, "openai", "interval"),
        ("/:@[*\ud800", "no such platform", "openai", "interval"),
        ("gpt-4o" + "-latest" * MAX_ID_LENGTH, None, "openai", "interval"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_an_unknown_model_gets_unconfirmed_defaults_and_no_other_models_row(
    spelling, given, platform, boundary
):
    rules = PROVIDERS.rules_for(spelling, given)
    assert (rules.known, rules.platform, rules.boundary) == (False, platform, boundary)
    assert {"minimum", "boundary", "needs_marker"} <= rules.unconfirmed


@pytest.mark.parametrize(
    ("model", "minimum", "confirmed"),
    [
        ("claude-opus-5", 512, True),
        ("claude-opus-5-6", 512, False),
        ("claude-sonnet-4-6", 1024, True),
        ("claude-opus-4-7", 2048, True),
        ("bedrock/claude-opus-4-7", 4096, True),
        ("claude-haiku-4-5", 4096, True),
        ("gpt-4.1", 1024, False),
        ("azure/gpt-4.1", 1024, True),
        ("gpt-6.1-sol", 1024, True),
        ("gemini-2.5-flash", 2048, True),
        ("gemini-3.8-flash", 4096, True),
        ("vertex/gemini-3.8-flash", 6144, False),
        ("qwen-plus", 1024, True),
        ("mistral-small-latest", 64, True),
        ("deepseek-flash", None, False),
    ],
)
def test_minimums_and_their_status(model, minimum, confirmed):
    rules = PROVIDERS.rules_for(model)
    assert (rules.minimum, "minimum" not in rules.unconfirmed) == (minimum, confirmed)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("claude-sonnet-4-6", ("breakpoint", 1, True, 4, 300)),
        ("vertex/claude-sonnet-4-6", ("breakpoint", 1, True, 4, 300)),
        ("gpt-4.1", ("interval", 128, False, None, 1800)),
        ("gpt-4o", ("interval", 128, False, None, 300)),
        ("gpt-5.4-mini", ("interval", 128, False, None, 300)),
        ("azure/gpt-4.1", ("interval", 128, False, None, 300)),
        ("gpt-5.5", ("interval", 2048, False, None, 1800)),
        ("gpt-6-sol", ("message", 1, False, None, 1800)),
        ("bedrock/openai.gpt-6-sol", ("message", 1, False, None, 1800)),
        ("qwen-plus", ("interval", 1, False, None, 300)),
        ("openrouter/qwen/qwen-plus", ("breakpoint", 1, True, None, 300)),
        ("hosted_vllm/Qwen/Qwen3-32B", ("interval", 16, False, None, 3600)),
    ],
)
def test_boundaries_markers_and_ttls(model, expected):
    rules = PROVIDERS.rules_for(model)
    assert (
        rules.boundary,
        rules.interval,
        rules.needs_marker,
        rules.max_markers,
        rules.ttl_seconds,
    ) == expected


def test_each_tokenizer_family_has_its_ratio():
    models = (
        "gpt-4.1",
        "claude-3-5-haiku",
        "claude-opus-4",
        "claude-opus-4-6",
        "claude-opus-4-7",
        "claude-sonnet-5",
    )
    assert [PROVIDERS.rules_for(model).ratio.typical for model in models] == [1, 1.11, 1.11, 1.11, 1.5, 1.5]
    assert PROVIDERS.rules_for("glm-5").ratio == UNMEASURED_RATIO


def test_a_self_hosted_server_keeps_any_model():
    rules = PROVIDERS.rules_for("ollama:deepseek-chat:7b")
    assert (rules.platform, rules.known) == ("ollama", True)


def test_every_platform_has_a_known_reference_model():
    expected = (
        "anthropic azure bedrock deepseek gemini glm groq kimi mistral ollama openai openrouter qwen sglang"
    )
    assert list(PROVIDERS.platforms) == [*expected.split(), "vertex", "vllm", "xai"]
    assert PROVIDERS.reference_model(None) == "gpt-5.4"
    for platform in PROVIDERS.platforms:
        rules = PROVIDERS.rules_for(PROVIDERS.reference_model(platform), platform)
        assert (rules.known, rules.platform) == (True, platform)


def test_is_model_takes_chat_model_ids_alone():
    models = ["gpt-4o", "anthropic/claude-opus-4-5", "us.amazon.nova-lite-v1:0", "o3"]
    others = ["", "text-embedding-3-small", "use gpt-4o", "logs/gpt-4o", "gpt-4o.json", "ollama/x", "mistral"]
    assert [text for text in models + others if PROVIDERS.is_model(text)] == models


@pytest.mark.parametrize(
    ("url", "platform"),
    [
        ("https://api.deepseek.com/v1", "deepseek"),
        ("https://API.OpenAI.com:443/v1/", "openai"),
        ("openrouter.ai/api/v1", "openrouter"),
        ("https://team.openai.azure.com/", "azure"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini"),
        ("https://us-central1-aiplatform.googleapis.com/v1", "vertex"),
        ("https://bedrock-runtime.us-east-1.amazonaws.com", "bedrock"),
        ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "qwen"),
        ("https://api.groq.com/openai/v1", "groq"),
        ("http://localhost:11434/v1", "ollama"),
        ("http://vllm:8000/v1", "vllm"),
        ("http://localhost:8000/v1", None),
        ("https://example.com/api.openai.com", None),
        ("http://[broken", None),
        ("", None),
    ],
)
def test_a_base_url_names_its_platform(url, platform):
    assert PROVIDERS.platform_for_url(url) == platform
