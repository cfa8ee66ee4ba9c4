"""Defaults and options of libraries that decide the model, its price, or the advice."""

import pytest

HEADER = 'import time\nPOLICY = "Refunds take five working days. " * 1000\n'
CLOCKED = "str(time.time()) + POLICY"
ASK = 'messages=[{"role": "user", "content": question}]'


def report_on(workspace, imports, call):
    workspace.write({"app.py": f"{HEADER}{imports}\ndef answer(question, history):\n    return {call}\n"})
    return workspace.report("--notes")


def only_finding(workspace, imports, call):
    (finding,) = report_on(workspace, imports, call)["findings"]
    return finding


def gemini(workspace, client="", option=""):
    call = (
        f'genai.Client({client}).models.generate_content(model="gemini-3.8-flash", contents=question, '
        f'config={{"system_instruction": {CLOCKED}, {option}}})'
    )
    return report_on(workspace, "from google import genai", call)


def test_openai_agents_has_a_default_model(workspace):
    call = f'Runner.run_sync(Agent(name="a", instructions={CLOCKED}), question, session=history)'
    cost = only_finding(workspace, "from agents import Agent, Runner", call)["cost"]
    assert (cost["model"], cost["model_assumed"]) == ("gpt-5.6-luna", True)


@pytest.mark.parametrize(
    ("client", "minimum"), [("", 4096), ("enterprise=True", 6144), ("vertexai=True", 6144)]
)
def test_a_google_client_selects_vertex(workspace, client, minimum):
    (finding,) = gemini(workspace, client)["findings"]
    assert finding["prefix"]["minimum"] == minimum


def test_nothing_is_saved_once_gemini_writes_are_off(workspace):
    (finding,) = gemini(workspace, option='"cache_control": {"mode": "OFF"}')["findings"]
    assert (finding["severity"], finding["cost"]["usd_per_1k_requests"]) == ("note", 0)


def test_no_edit_saves_at_anthropics_compatible_endpoint(workspace):
    call = (
        'OpenAI(base_url="https://api.anthropic.com/v1/").chat.completions.create(model="claude-sonnet-4-6", '
        f'messages=[{{"role": "system", "content": {CLOCKED}}}, {{"role": "user", "content": question}}])'
    )
    findings = report_on(workspace, "from openai import OpenAI", call)["findings"]
    assert any("caches nothing" in each["message"] for each in findings)
    assert not any(each["cost"]["usd_per_1k_requests"] for each in findings)


def test_a_batch_is_charged_at_half(workspace):
    arguments = f'model="claude-sonnet-4-6", system=POLICY, {ASK}'
    direct, batch = (
        only_finding(workspace, "from anthropic import Anthropic", f"Anthropic().messages.{call}")["cost"]
        for call in (f"create({arguments})", f'batches.create(requests=[{{"params": dict({arguments})}}])')
    )
    assert batch["usd_per_1k_requests"] == pytest.approx(direct["usd_per_1k_requests"] / 2)


@pytest.mark.parametrize(
    ("model", "option"),
    [
        ("anthropic:claude-sonnet-4-6", "cache"),
        ("bedrock:us.anthropic.claude-sonnet-4-6", "bedrock_cache_instructions"),
    ],
)
def test_pydantic_ai_marks_the_fixed_instructions_ahead_of_a_function(workspace, model, option):
    agent = (
        "from pydantic_ai import Agent\n"
        f'agent = Agent("{model}", instructions=POLICY, model_settings={{"{option}": True}})\n'
        "@agent.instructions\ndef now():\n    return str(time.time())"
    )
    report = report_on(workspace, agent, "agent.run_sync(question)")
    assert {each["severity"] for each in report["findings"]} <= {"note"}
    assert len(report["prompts"]) == 1


ADVICE = {
    "`cache_control`": (
        "from anthropic import Anthropic",
        f'Anthropic().messages.create(model="claude-sonnet-4-6", system=POLICY, {ASK})',
    ),
    "`cachePoint`": (
        "import boto3",
        'boto3.client("bedrock-runtime").converse(modelId="us.anthropic.claude-sonnet-4-6", '
        f'system=[{{"text": POLICY}}], {ASK})',
    ),
    "`prompt_cache_breakpoint`": (
        "from openai import OpenAI",
        'OpenAI().responses.create(model="gpt-6.1-sol", input=POLICY + question)',
    ),
    "`model_settings`": (
        "from pydantic_ai import Agent",
        'Agent("gateway/anthropic:claude-sonnet-4-6", instructions=POLICY).run_sync(question)',
    ),
}


@pytest.mark.parametrize("word", ADVICE)
def test_advice_names_only_what_this_api_takes(workspace, word):
    advice = only_finding(workspace, *ADVICE[word])["help"]
    assert [each for each in ADVICE if each.strip("`") in advice] == [word]


@pytest.mark.parametrize(
    ("call", "advised", "harmful"),
    [
        (
            'openai.OpenAI().responses.create(model="gpt-5.4", instructions=POLICY, input=history',
            "allowed_tools",
            "defer_loading",
        ),
        (
            'anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=POLICY, '
            "messages=history, "
            'cache_control={"type": "ephemeral"}',
            "defer_loading",
            "tool_choice",
        ),
    ],
)
def test_advice_on_tools_fits_the_provider(workspace, call, advised, harmful):
    imports = 'import anthropic, openai\nTOOLS = [{"name": "refund"}, {"name": "track"}]'
    findings = report_on(workspace, imports, f'{call}, tools=[t for t in TOOLS if t["name"] in question])')[
        "findings"
    ]
    (advice,) = (each["help"] for each in findings if each["rule"] == "changing-tools")
    assert advised in advice
    assert harmful not in advice
