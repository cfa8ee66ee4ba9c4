"""One provider's facts must hold through each SDK and framework that reaches it."""

import pytest

HEADER = """\
import anthropic, boto3, json, litellm, openai, time
from agents import Agent, ModelSettings, Runner
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import SystemMessage
from langchain_openai import ChatOpenAI
import pydantic_ai
POLICY = "Refunds take five working days. " * 1000
"""
ASKED = '{"role": "user", "content": question}'
MARKER = '{"type": "ephemeral"}'
POINT = '"cachePoint": {"type": "default"}'
NOVA, CLAUDE = "us.amazon.nova-pro-v1:0", "claude-sonnet-4-6"


def findings(workspace, call, *options):
    workspace.write({"app.py": f"{HEADER}def answer(question, history):\n    return {call}\n"})
    return workspace.report(*options)["findings"]


def system(marker, text="POLICY", key="cache_control"):
    return f'[{{"type": "text", "text": {text}, "{key}": {marker}}}]'


def claude(blocks, more="", messages=f"[{ASKED}]", model=CLAUDE):
    return (
        f'anthropic.Anthropic().messages.create(model="{model}", system={blocks}, messages={messages}{more})'
    )


def chat(model, content, send="openai.OpenAI().chat.completions.create"):
    return f'{send}(model="{model}", messages=[{{"role": "system", "content": {content}}}, {ASKED}])'


def converse(model, blocks, messages=f"[{ASKED}]"):
    return (
        f'boto3.client("bedrock-runtime").converse(modelId="{model}", system={blocks}, messages={messages})'
    )


def invoke(model, blocks):
    body = f'json.dumps({{"system": {blocks}, "messages": [{ASKED}]}})'
    return f'boto3.client("bedrock-runtime").invoke_model(modelId="{model}", body={body})'


def with_ttl(ttl):
    return system(f'{{"type": "ephemeral", "ttl": "{ttl}"}}')


def langchain(model, content):
    return f'{model}.invoke([("system", {content}), ("user", question)])'


POINTED = f'[{{"text": POLICY}}, {{{POINT}}}]'
REJECTED_AND_ACCEPTED = {
    "another type": (claude(system('{"type": "persistent"}')), claude(system(MARKER))),
    "no mapping": (claude(system("True")), claude(system("question.marker"))),
    "Claude's type on Converse": (
        converse(NOVA, POINTED.replace("default", "ephemeral")),
        converse(NOVA, POINTED),
    ),
    "a family with no cache": (
        converse("amazon.titan-text-premier-v1:0", POINTED),
        converse("acme.z1", POINTED),
    ),
    "a model that caches unasked": (
        converse("global.openai.gpt-6.1-sol", POINTED),
        converse("global.openai.gpt-6.1-sol", '[{"text": POLICY}]'),
    ),
    "Nova's key in Claude's body": (
        invoke(f"us.anthropic.{CLAUDE}", POINTED),
        invoke(f"us.anthropic.{CLAUDE}", system(MARKER)),
    ),
    "Claude's key in Nova's body": (
        invoke(NOVA, system(MARKER)),
        invoke(NOVA, f'[{{"text": POLICY, {POINT}}}]'),
    ),
    "a TTL through LiteLLM": tuple(
        chat(model, with_ttl("24h"), "litellm.completion")
        for model in (f"anthropic/{CLAUDE}", f"bedrock/us.anthropic.{CLAUDE}")
    ),
    "a TTL through LangChain": tuple(
        langchain(f'ChatAnthropic(model="{CLAUDE}")', with_ttl(ttl)) for ttl in ("24h", "1h")
    ),
}


@pytest.mark.parametrize("case", REJECTED_AND_ACCEPTED)
def test_a_marker_that_fails_the_request_is_told_from_its_twin(workspace, case):
    rejected, accepted = (findings(workspace, call) for call in REJECTED_AND_ACCEPTED[case])
    assert rejected[0]["rule"] == "invalid-breakpoints"
    assert accepted == []


def test_litellm_is_given_its_own_marker_for_nova(workspace):
    findings(workspace, chat(f"bedrock/{NOVA}", "POLICY", "litellm.completion"), "--fix", "--unsafe-fixes")
    fixed = (workspace.root / "app.py").read_text()
    assert "cache_control" in fixed and "cachePoint" not in fixed


@pytest.mark.parametrize(
    "call",
    [
        chat(CLAUDE, "POLICY"),
        invoke(NOVA, '[{"text": POLICY}]'),
        converse(NOVA, POINTED.replace("default", "ephemeral")),
        converse(
            "global.amazon.ergo-1.0",
            "[]",
            '[{"role": "user", "content": [{"text": POLICY}, {"text": question}]}]',
        ),
    ],
    ids=["an unseen server", "Nova's own body", "a rejected request", "a message to Ergo"],
)
def test_no_marker_is_added_where_it_may_fail(workspace, call):
    found = findings(workspace, call, "--fix", "--unsafe-fixes")
    assert "missing-breakpoint" in [each["rule"] for each in found]
    assert call in (workspace.root / "app.py").read_text()


def agent(model, options="", run="question"):
    return f'pydantic_ai.Agent("{model}", {options}).run_sync({run})'


def marked_agent(*settings):
    options = f"instructions=POLICY, model_settings={dict.fromkeys(settings, True)}"
    return agent(f"anthropic:{CLAUDE}", options, "question, message_history=history")


MARKED_CHAT = f'ChatAnthropic(model="{CLAUDE}").invoke([SystemMessage({system(MARKER)}), *history, {ASKED}]'


@pytest.mark.parametrize(
    ("faulty", "mended"),
    [
        (f"{MARKED_CHAT})", f"{MARKED_CHAT}, cache_control={MARKER})"),
        (
            marked_agent("anthropic_cache_instructions"),
            marked_agent("anthropic_cache_instructions", "anthropic_cache_messages"),
        ),
    ],
    ids=["LangChain", "pydantic-ai"],
)
def test_a_history_behind_the_last_marker_is_found_through_a_framework(workspace, faulty, mended):
    (finding,) = findings(workspace, faulty)
    assert "the whole history lies behind the last one" in finding["message"]
    assert findings(workspace, mended) == []


@pytest.mark.parametrize(
    ("call", "more"),
    [
        ('ChatOpenAI(model="gpt-6.1-sol").invoke(POLICY + question)', ""),
        (agent("openai:gpt-6.1-sol", run="POLICY + question"), ""),
        (
            agent(f"anthropic:{CLAUDE}", run="POLICY + question"),
            ', and use `"cache": True` in `model_settings`',
        ),
    ],
)
def test_a_frameworks_option_cannot_part_fixed_text_from_the_question(workspace, call, more):
    (finding,) = findings(workspace, call)
    assert finding["help"] == f"move the fixed text to a system message{more}"


@pytest.mark.parametrize(
    ("model", "is_ignored"), [("qwen/qwen3-max", True), ("anthropic/claude-sonnet-4.6", False)]
)
def test_a_marker_on_the_request_that_does_nothing_silences_nothing(workspace, model, is_ignored):
    send = 'openai.OpenAI(base_url="https://openrouter.ai/api/v1").chat.completions.create'
    call = chat(model, system(MARKER), send).replace(ASKED, f"*history, {ASKED}")
    found = findings(workspace, f'{call[:-1]}, extra_body={{"cache_control": {MARKER}}})')
    assert ["takes no marker on the request" in each["message"] for each in found] == [True] * is_ignored


@pytest.mark.parametrize(
    "call",
    [
        langchain(f'ChatOpenAI(model="{CLAUDE}", base_url="https://api.anthropic.com/v1/")', "POLICY"),
        chat(f"openai/{CLAUDE}", "POLICY", "litellm.completion")[:-1]
        + ', api_base="https://api.anthropic.com/v1")',
    ],
    ids=["LangChain", "LiteLLM"],
)
def test_anthropics_copy_of_openais_api_caches_nothing_for_a_library_either(workspace, call):
    (finding,) = findings(workspace, call)
    assert "caches nothing" in finding["message"]
    assert finding["cost"]["usd_per_1k_requests"] is None


CLOCKED = "str(time.time()) + POLICY"
LONG_LIVED = system('{"mode": "explicit", "ttl": "12h"}', CLOCKED, "prompt_cache_breakpoint")


@pytest.mark.parametrize(
    ("call", "rates"),
    [
        (chat("qwen-plus", CLOCKED), "$0.40 in place of $0.08"),
        (chat("qwen-plus", system(MARKER, CLOCKED)), "$0.50 in place of $0.04"),
        (chat("gpt-6.1-sol", LONG_LIVED), "$5.00 in place of $0.10"),
        (claude("POLICY", model="claude-opus-5"), "$5.00 in place of $0.50"),
        (claude("POLICY", ', speed="fast"', model="claude-opus-5"), "$10.00 in place of $1.00"),
        (claude("POLICY * 30", model="claude-sonnet-4-5"), "$6.00 in place of $0.60"),
    ],
    ids=["Qwen", "Qwen with a marker", "12 hours", "standard", "fast", "a long prompt"],
)
def test_a_loss_is_priced_at_the_rates_of_that_request(workspace, call, rates):
    (finding,) = findings(workspace, call)
    assert any(rates in each for each in finding["cost"]["assumptions"])


def test_a_history_is_priced_by_its_own_marker_and_not_by_the_system_texts(workspace):
    call = claude(with_ttl("1h"), f", cache_control={MARKER}", f"[*history[-10:], {ASKED}]")
    (finding,) = findings(workspace, call)
    assert any("$3.75 in place of" in each for each in finding["cost"]["assumptions"])


@pytest.mark.parametrize(
    ("model", "usd"), [(CLAUDE, (667 * 3 - 1024 * 0.3) / 1000), ("claude-opus-4-6", 1.287)]
)
def test_a_short_prefix_saves_its_price_less_that_of_reading_the_minimum(workspace, model, usd):
    (finding,) = findings(workspace, claude(system(MARKER, '"Be kind. " * 200'), model=model))
    assert finding["cost"]["usd_per_1k_requests"] == pytest.approx(usd)


def test_a_prefix_that_is_too_short_to_be_worth_growing_saves_nothing(workspace):
    (finding,) = findings(workspace, claude(system(MARKER, '"Be kind. " * 20')))
    assert finding["cost"]["usd_per_1k_requests"] == 0


UNSEEN = f"{CLOCKED} + openai.persona()"


@pytest.mark.parametrize(
    ("call", "is_bound"),
    [
        (chat("gpt-5.4", UNSEEN), True),
        (chat("gpt-5.4", '(str(time.time()) if openai.debug() else "") + POLICY + openai.persona()'), False),
        (chat("gpt-5.4", UNSEEN).replace("OpenAI()", 'OpenAI(base_url="https://llm.example.com")'), False),
        (chat("gemini/gemini-2.5-flash", UNSEEN, "litellm.completion"), False),
    ],
    ids=["sure", "an optional value", "an unknown host", "an unknown boundary"],
)
def test_at_least_needs_a_sure_fault_and_a_known_cache(workspace, call, is_bound):
    (finding,) = findings(workspace, call, "--requests-per-day", "2000")
    assert finding["cost"]["at_least"] == is_bound


@pytest.mark.parametrize(("text", "is_bound"), [(CLOCKED, True), (UNSEEN, False)])
def test_up_to_needs_all_the_lost_text_to_be_seen(workspace, text, is_bound):
    workspace.write({"b.py": f"{HEADER}def other(question):\n    return {chat('gpt-5.4', 'POLICY')}\n"})
    findings(workspace, chat("gpt-5.4", text))
    said = workspace.run("check", "--requests-per-day", "2000").stdout
    assert (" up to $" in said, "go to the dearest" in said) == (is_bound, not is_bound)


@pytest.mark.parametrize(("history", "lost"), [(5_000, 12_001), (90_000, 20_000)])
def test_no_more_is_lost_than_nova_would_cache(workspace, history, lost):
    workspace.write({".prefixlint.yaml": f"history-tokens: {history}"})
    (finding,) = findings(workspace, converse(NOVA, '[{"text": POLICY}]', f"[*history, {ASKED}]"))
    assert finding["cost"]["tokens_lost"] == lost
    assert finding["cost"]["usd_per_1k_requests"] == pytest.approx(lost * 0.6 / 1000)


def test_a_clock_costs_nothing_on_a_gemini_with_no_implicit_cache(workspace):
    old, new = (chat(f"gemini/gemini-{v}-flash", CLOCKED, "litellm.completion") for v in ("2.0", "2.5"))
    assert (len(findings(workspace, old)), len(findings(workspace, new))) == (0, 1)


TURNS = f'[("system", POLICY), *history, {ASKED}]'
CITED = (
    '{"role": "user", "content": [{"type": "text", "text": "Read it."}, {"citations": {"enabled": VALUE}}]}'
)
SETTINGS = {
    "citations": claude(system(MARKER), f", cache_control={MARKER}", f"[{CITED}, *history, {ASKED}]"),
    "tool_choice.disable_parallel_tool_use": claude(
        system(MARKER),
        f', cache_control={MARKER}, tool_choice={{"type": "auto", "disable_parallel_tool_use": VALUE}}',
        f"[*history, {ASKED}]",
    ),
    "reasoning_effort": f'ChatOpenAI(model="gpt-5.4").invoke({TURNS}, '
    'reasoning_effort="high" if VALUE else "low")',
    "tool_choice": f'ChatAnthropic(model="{CLAUDE}").bind_tools([], tool_choice="any" if VALUE else "auto")'
    f".invoke({TURNS}, cache_control={MARKER})",
    "model_settings.verbosity": 'Runner.run_sync(Agent(name="a", instructions=POLICY, model_settings='
    'ModelSettings(verbosity="high" if VALUE else "low")), question, session=history)',
}


@pytest.mark.parametrize("spelling", SETTINGS)
@pytest.mark.parametrize(("value", "count"), [('"why" in question', 1), ("True", 0)])
def test_a_setting_that_follows_the_question_is_named(workspace, spelling, value, count):
    call = SETTINGS[spelling].replace("VALUE", value)
    found = findings(workspace, call, "--select", "changing-settings")
    assert [each["message"].split()[0] for each in found] == [f"`{spelling}`"] * count
