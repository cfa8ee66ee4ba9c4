"""The lines of docs/usage.md, run through the real SDKs on a mock transport."""

import re
from pathlib import Path

import anthropic
import httpx2
import openai
import pytest

from prefixlint.cli.usage import command
from tests.usage.logs import CLAUDE, RULES, chat, claude, report, response, tokens

MANUAL = (Path(__file__).parents[2] / "docs/usage.md").read_text(encoding="utf-8")
LOGGER, OPENAI_CALL, ANTHROPIC_CALL = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
QUESTIONS = ("Where is my order?", "Where is my order?", "Can I return it?", "Is it in stock?")


def client_of(sdk, answers):
    answers = iter(answers)
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, json=next(answers)))
    return sdk(api_key="test", http_client=httpx2.Client(transport=transport))


def logger():
    names = {}
    exec(LOGGER, names)
    return names


SDKS = {
    "openai": (openai.OpenAI, OPENAI_CALL, lambda hit: chat(2060, 2048 * hit, 10)),
    "anthropic": (
        anthropic.Anthropic,
        ANTHROPIC_CALL,
        lambda hit: claude(12, 2048 * (not hit), 2048 * hit, 10),
    ),
}


@pytest.mark.parametrize("name", SDKS)
@pytest.mark.parametrize("fixed", [True, False])
def test_four_calls_confirm_a_fix(name, fixed):
    sdk, call, answer = SDKS[name]
    names = logger() | {"client": client_of(sdk, (answer(fixed and n > 0) for n in range(4)))}
    for n, question in enumerate(QUESTIONS):
        exec(
            call,
            names | {"instructions": RULES if fixed else f"It is 12:0{n}. {RULES}", "question": question},
        )
    found = report("", "calls.jsonl")
    assert (found["totals"]["requests"], found["notes"]) == (4, [])
    if fixed:
        assert 0.74 < found["totals"]["hit_rate"] < 0.75
        assert found["diagnoses"] == []
    else:
        assert found["diagnoses"][0]["message"] == "requests of prompt 1 first differ in a time"


def test_the_responses_api_is_logged_the_same_way():
    client = client_of(openai.OpenAI, [response(3000, 900, 2000)])
    logger()["logged"](
        client.responses.create, model="gpt-5.6", instructions=RULES, input="Hi", user=openai.omit
    )
    assert tokens("", "calls.jsonl") == (100, 900, 2000, 50)
    assert len(report("", "calls.jsonl")["prompts"]) == 1


def test_a_history_of_sdk_objects_is_logged():
    client, logged = client_of(anthropic.Anthropic, [claude(), claude()]), logger()["logged"]
    messages = [{"role": "user", "content": "Hi"}]
    for _ in range(2):
        answer = logged(
            client.messages.create, "a", model=CLAUDE, max_tokens=9, system=RULES, messages=messages
        )
        messages += [{"role": "assistant", "content": answer.content}, {"role": "user", "content": "And?"}]
    found = report("", "calls.jsonl")
    assert (found["totals"]["tasks"], found["prompts"][0]["compared"]) == (1, 1)
    assert found["prompts"][0]["differences"] == []


def test_the_example_of_own_names_reads_a_log(tmp_path):
    (tmp_path / "own/usage").mkdir(parents=True)
    (tmp_path / "own/usage/gateway.yaml").write_text(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])
    (tmp_path / ".prefixlint.yaml").write_text("extend-rules: [own]\n")
    log = [{"ticket": "T-1", "tok_in": 1000, "tok_hit": 700, "tok_out": 50}]
    assert (tokens(log), report(log)["totals"]["tasks"]) == ((300, 0, 700, 50), 1)


def test_every_option_is_documented():
    options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    assert {name for name in options if name.startswith("--") and name not in MANUAL} == set()
