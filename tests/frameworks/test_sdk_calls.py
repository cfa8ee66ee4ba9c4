"""Each call of each SDK, with a clock ahead of long fixed text and with the clock in the newest message."""

# Each call is kept on one line, as a table.
# ruff: noqa: E501

import pytest

from prefixlint.requests.root_search import definitions_in
from prefixlint.requests.roots import new_world, rebuild
from prefixlint.source.project import Project
from tests.projects.analysis import report_on, write_files
from tests.projects.cases import LONG
from tests.projects.test_projects import drawn

CHAT = 'messages=[{"role": "system", "content": SYSTEM}, {"role": "user", "content": USER}]'
TURN = 'messages=[{"role": "user", "content": USER}]'
GPT, CLAUDE, GEMINI = "gpt-4.1", "claude-sonnet-4-6", "gemini-2.5-flash"
ON_BEDROCK = f"us.anthropic.{CLAUDE}"
MARKED = '[{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}]'
OPENAI = f'(model="{GPT}", {CHAT})'
ANTHROPIC = f'(model="{CLAUDE}", system={MARKED}, {TURN})'
CHAT_BODY = f'dict(model="{GPT}", {CHAT})'
CLAUDE_BODY = (
    f'{{"model": "{CLAUDE}", "system": {MARKED}, "messages": [{{"role": "user", "content": USER}}]}}'
)
WRITTEN_BODY = f'{{"model": "{GPT}", "messages": {CHAT.partition("=")[2]}}}'
CONFIG = 'config={"system_instruction": SYSTEM}'
BEDROCK = 'boto3.client("bedrock-runtime")'

# The import, the call, and the model that the finding is priced for.
SENT = [
    ("import openai", f"openai.OpenAI().chat.completions.create{OPENAI}", GPT),
    ("import openai", f"openai.AsyncOpenAI().with_raw_response.chat.completions.parse{OPENAI}", GPT),
    ("import openai", f"openai.AzureOpenAI().chat.completions.stream{OPENAI}", GPT),
    ("import openai", f'openai.OpenAI().responses.create(model="{GPT}", instructions=SYSTEM, input=USER)', GPT),
    ("import openai", f'openai.OpenAI().beta.responses.create(model="{GPT}", instructions=SYSTEM, input=USER)', GPT),
    ("import openai", f'openai.OpenAI().beta.threads.runs.create("t", assistant_id="a", model="{GPT}", instructions=SYSTEM)', GPT),
    ("from langfuse.openai import OpenAI", f"OpenAI().chat.completions.create{OPENAI}", GPT),
    ("import openai, langsmith", f"langsmith.wrappers.wrap_openai(openai.OpenAI()).chat.completions.create{OPENAI}", GPT),
    ("import json", f'question.write(json.dumps({{"custom_id": str(datetime.now()), "url": "/v1/chat/completions", "body": {WRITTEN_BODY}}}))', GPT),
    ("import queue", f"queue.Queue().put({CLAUDE_BODY})", CLAUDE),
    ("import queue", f'queue.Queue().put({{"model": "{GPT}", "instructions": SYSTEM, "input": USER}})', GPT),
    ("import anthropic", f"anthropic.Anthropic().messages.create{ANTHROPIC}", CLAUDE),
    ("import anthropic", f"anthropic.AnthropicVertex().beta.messages.tool_runner{ANTHROPIC}", CLAUDE),
    ("import anthropic", f'anthropic.Anthropic().messages.batches.create(requests=[{{"params": {CLAUDE_BODY}}}])', CLAUDE),
    ("from google import genai", f'genai.Client().aio.models.generate_content(model="{GEMINI}", contents=USER, {CONFIG})', GEMINI),
    ("from google import genai", f'genai.Client().chats.create(model="{GEMINI}", {CONFIG}).send_message(USER)', GEMINI),
    ("from google import genai", f'genai.Client().interactions.create(model="{GEMINI}", system_instruction=SYSTEM, input=USER)', GEMINI),
    ("import google.generativeai as old", f'old.GenerativeModel("{GEMINI}", system_instruction=SYSTEM).generate_content(USER)', GEMINI),
    ("import boto3", f'{BEDROCK}.converse(modelId="{ON_BEDROCK}", system=[{{"text": SYSTEM}}, {{"cachePoint": {{"type": "default"}}}}], {TURN})', CLAUDE),
    ("import boto3, json", f'{BEDROCK}.invoke_model(modelId="{ON_BEDROCK}", body=json.dumps(dict(system={MARKED}, {TURN})))', CLAUDE),
    ("import litellm", f'litellm.completion("{GPT}", {CHAT})', GPT),
    ("from litellm import acompletion as ask", f"ask{OPENAI}", GPT),
    ("from litellm import Router", f"Router().completion{OPENAI}", GPT),
    ("import litellm", f'litellm.responses(USER, "{GPT}", instructions=SYSTEM)', GPT),
    ("import litellm", f"litellm.anthropic_interface.messages.create{ANTHROPIC}", CLAUDE),
    ("import any_llm", f'any_llm.completion("openai:{GPT}", {CHAT})', GPT),
    ("import any_llm", f'any_llm.responses("{GPT}", USER, provider="openai", instructions=SYSTEM)', GPT),
    ("from any_llm import AnyLLM", f'AnyLLM.create("anthropic").messages{ANTHROPIC}', CLAUDE),
    ("from mistralai.client import Mistral", f'Mistral().chat.complete(model="mistral-large", {CHAT})', "mistral-large"),
    ("from mistralai.client import Mistral", 'Mistral().beta.conversations.start(model="mistral-large", instructions=SYSTEM, inputs=USER)', "mistral-large"),
    ("import groq", f'groq.Groq().chat.completions.create(model="openai/gpt-oss-120b", {CHAT})', "gpt-oss-120b"),
    ("import ollama", f'ollama.chat("llama3", {CHAT})', "llama3"),
    ("import ollama", 'ollama.Client().generate("llama3", USER, system=SYSTEM)', "llama3"),
    ("import dashscope", f'dashscope.Generation.call("qwen-plus", {CHAT})', "qwen-plus"),
    ("import dashscope", f'dashscope.Client().chat.completions.create(model="qwen-plus", {CHAT})', "qwen-plus"),
    ("import zai", f'zai.ZaiClient().chat.completions.create(model="glm-4.6", {CHAT})', "glm-4.6"),
    ("import vllm", f'vllm.LLM("llama3").chat({CHAT})', "llama3"),
    ("import requests", f'requests.post("https://api.openai.com/v1/chat/completions", json={CHAT_BODY})', GPT),
    ("import httpx2, json", f'httpx2.post("https://api.anthropic.com/v1/messages", content=json.dumps({CLAUDE_BODY}))', CLAUDE),
]  # fmt: skip
STORED = [
    ("import openai", f'openai.OpenAI().beta.agents.create(model="{GPT}", instructions=SYSTEM)'),
    ("import openai", f'openai.OpenAI().beta.assistants.create(model="{GPT}", instructions=SYSTEM)'),
    ("import anthropic", f'anthropic.Anthropic().beta.agents.create(model="{CLAUDE}", system=SYSTEM)'),
    ("from google import genai", f'genai.Client().caches.create(model="{GEMINI}", {CONFIG})'),
]


def analysed(root, imports, call, *, system="LONG", user="question"):
    """The system text is on line 5, and the call on line 7."""
    lines = [imports, "from datetime import datetime", f"LONG = {LONG!r}", "def answer(question):"]
    lines += [f"    head = {system}", f"    tail = {user}"]
    lines += ["    " + call.replace("SYSTEM", "head").replace("USER", "tail")]
    write_files(root, {"app.py": "\n".join(lines) + "\n"})
    return report_on(root)


def found(report):
    return [(one.rule, one.severity, one.locations[0].site.line) for one in report.findings]


@pytest.mark.parametrize(("imports", "call", "model"), SENT)
def test_clock_ahead_of_the_text_is_an_error(tmp_path, imports, call, model):
    report = analysed(tmp_path, imports, call, system='f"{datetime.now()} {LONG}"')
    is_sent_out_of_sight = imports in ("import json", "import queue")
    assert found(report) == [("clock-in-prefix", "warning" if is_sent_out_of_sight else "error", 5)]
    assert model in report.findings[0].cost.model
    assert not report.findings[0].cost.model_assumed


@pytest.mark.parametrize(("imports", "call", "model"), SENT)
def test_clock_in_the_newest_message_is_harmless(tmp_path, imports, call, model):
    report = analysed(tmp_path, imports, call, user='f"{datetime.now()} {question}"')
    assert (found(report), len(report.prompts)) == ([], 1)


@pytest.mark.parametrize(("imports", "call"), STORED)
def test_text_on_the_server_is_fixed_when_stored_and_needs_no_marker(tmp_path, imports, call):
    timed = analysed(tmp_path / "a", imports, call, system='f"{datetime.now()} {LONG}"')
    assert found(timed) == [("clock-in-prefix", "warning", 5)]
    assert found(analysed(tmp_path / "b", imports, call)) == []


def compatible(url, model):
    return f'openai.OpenAI(base_url={url}).chat.completions.create(model="{model}", {CHAT})'


EXPLICIT = 'openai.OpenAI().responses.create(model="gpt-5.6", instructions=SYSTEM, input=USER, prompt_cache_options={{"mode": "{}"}})'
ON_CLAUDE = f'litellm.completion(model="anthropic/{CLAUDE}", {CHAT})'


@pytest.mark.parametrize(
    ("imports", "call", "is_missing"),
    [
        ("import openai", EXPLICIT.format("explicit"), True),
        ("import openai", EXPLICIT.format("implicit"), False),
        ("import litellm", ON_CLAUDE, True),
        ("import litellm; litellm.enable_anthropic_prompt_caching = True", ON_CLAUDE, False),
        ("import litellm", ON_CLAUDE[:-1] + ", enable_prompt_caching=True)", False),
    ],
)
def test_options_decide_whether_a_marker_is_missing(tmp_path, imports, call, is_missing):
    assert found(analysed(tmp_path, imports, call)) == [("missing-breakpoint", "warning", 7)] * is_missing


@pytest.mark.parametrize(
    ("imports", "call", "platform"),
    [
        ("import openai", compatible("None", GPT), "openai"),
        ("import openai", compatible('"https://api.deepseek.com"', "deepseek-chat"), "deepseek"),
        ("import openai", compatible('"https://openrouter.ai/api/v1"', f"openai/{GPT}"), "openrouter"),
        ("import openai", compatible('"https://gateway.example/v1"', GPT), None),
        ("import any_llm", f'any_llm.completion("{CLAUDE}", {CHAT}, provider="bedrock")', "bedrock"),
        ("import any_llm", f'any_llm.AnyLLM.create("vertexai").completion("{GEMINI}", {CHAT})', "vertex"),
        ("from langchain_openai import ChatOpenAI", 'ChatOpenAI(base_url="https://api.x.ai/v1").invoke(USER)', "xai"),
    ],
)  # fmt: skip
def test_platform(tmp_path, imports, call, platform):
    analysed(tmp_path, imports, call)
    world = new_world(Project(tmp_path))
    modules = map(world.project.module, world.project.sources)
    roots = [root for module in modules for root in definitions_in(world, module)]
    assert [one.platform for root in roots for one in rebuild(world, root)] == [platform]


@pytest.mark.parametrize(("key", "prompts"), [("input", 1), ("answers", 0)])
def test_url_alone_is_no_evidence(tmp_path, key, prompts):
    call = f'requests.post("https://forms.example/responses", json=dict(model="a", {key}=SYSTEM))'
    assert len(analysed(tmp_path, "import requests", call).prompts) == prompts


@pytest.mark.parametrize(("config", "is_complete"), [('{"cached_content": "caches/1"}', False), ("{}", True)])
def test_explicit_cache_is_text_that_is_not_seen(tmp_path, config, is_complete):
    call = f'genai.Client().models.generate_content(model="{GEMINI}", contents="Hello", config={config})'
    (prompt,) = analysed(tmp_path, "from google import genai", call).prompts
    assert drawn(prompt, whole=False) == ("" if is_complete else "<fixed>")
