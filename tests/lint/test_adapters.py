"""A provider's adapter is priced with the prompts that are handed to it, and is no prompt of its own."""

import pytest
from msgspec.structs import replace

from prefixlint.findings.adapters import with_handed_prompts
from prefixlint.findings.prompt_groups import group_by_prompt
from prefixlint.interpreter import limits
from prefixlint.model.request import Anchor, Opening, Piece, Request
from prefixlint.model.site import Site

CLIENTS = """
import litellm
from openai import OpenAI
class Client:
    def chat(self, messages): ...
class Gateway(Client):
    def chat(self, messages):
        return litellm.completion(model="claude-sonnet-4-5", messages=messages)
class Local(Client):
    def chat(self, messages):
        return OpenAI(base_url="http://localhost:1").chat.completions.create(model="x", messages=messages)
"""

AGENT = """
from clients import Client
POLICY = "Refunds take five working days. " * {count}
def serve(client: Client):
    messages = [{{"role": "system", "content": POLICY}}]
    while True:
        messages.append({{"role": "user", "content": input()}})
        messages.append(client.chat(messages))
"""

CALL, ELSEWHERE = Site("clients.py", 1, 0, 1, 9), Site("agent.py", 1, 0, 1, 9)
ADAPTER = Request(CALL, Anchor.CALL, (Piece("history", "history", 1, 1, "", CALL),), sent=(CALL,))
PROMPT = Request(
    ELSEWHERE, Anchor.MESSAGES, (Piece("text", "system", 0, 0, " word" * 900, ELSEWHERE),), sent=(CALL,)
)


def test_a_missing_marker_costs_the_longest_prompt_that_the_adapter_sends(workspace, monkeypatch):
    # A real adapter has used up its steps by the time that it comes to its callers.
    monkeypatch.setattr(limits, "LAST_CLIMB", 0)
    workspace.write({"clients.py": CLIENTS, "a.py": AGENT.format(count=400), "b.py": AGENT.format(count=200)})
    report = workspace.report()
    (finding,) = report["findings"]
    assert finding["rule"] == "missing-breakpoint"
    assert 2_800 < finding["cost"]["tokens_lost"] < 2_800 * 1.3
    assert any("1,401 to 2,801 tokens" in each for each in finding["cost"]["assumptions"])
    assert sorted(prompt["tokens"] for prompt in report["prompts"]) == [1_401, 2_801]


@pytest.mark.parametrize(("can_serve", "handed"), [(True, (Opening(0, 900),)), (False, ())])
def test_an_adapter_is_handed_only_the_prompts_whose_model_it_serves(can_serve, handed):
    call, _ = with_handed_prompts([ADAPTER, replace(PROMPT, model="gpt-5.4")], lambda *_: can_serve)
    assert call.handed == handed


@pytest.mark.parametrize(("site", "groups"), [(CALL, [[1, 0]]), (ELSEWHERE, [[0], [1]])])
def test_a_callers_own_unread_text_stays_a_prompt_of_its_own(site, groups):
    call = replace(ADAPTER, pieces=(Piece("unknown", "system", 0, 0, "text", site), *ADAPTER.pieces))
    assert group_by_prompt([call, PROMPT], lambda site: "") == groups


def test_tools_from_a_registry_are_priced_with_a_missing_marker(workspace):
    source = f"""
import anthropic
from settings import enabled
TOOL = {{"name": "find", "description": "{"Finds an order. " * 100}", "input_schema": {{}}}}
def answer(question):
    return anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-5", tools=[TOOL for _ in enabled()], system="Be kind to all. " * 300,
        messages=[{{"role": "user", "content": question}}])
"""
    workspace.write({"app.py": source})
    report = workspace.report()
    (finding,), (prompt,) = report["findings"], report["prompts"]
    assert finding["cost"]["tokens_lost"] >= prompt["tokens"] > 1_900
    assert finding["facts"]["gain"]["range"][0] < 1_900


def test_an_adapter_that_is_handed_single_questions_has_no_history_to_mark(workspace, monkeypatch):
    monkeypatch.setattr(limits, "LAST_CLIMB", 0)
    asker = AGENT.format(count=400).partition("    while")[0] + "    return client.chat(messages)\n"
    workspace.write({"clients.py": CLIENTS, "a.py": asker})
    assert workspace.findings() == []


def test_the_tools_of_a_hand_off_count_where_the_adapter_converts_them_out_of_sight(workspace, monkeypatch):
    monkeypatch.setattr(limits, "LAST_CLIMB", 0)
    tools = '[{"name": "find", "description": "Finds an order. " * 100}]'
    agent = AGENT.format(count=400).replace("chat(messages)", f"chat(messages, tools={tools})")
    workspace.write(
        {"clients.py": CLIENTS.replace("(self, messages)", "(self, messages, tools)"), "a.py": agent}
    )
    (prompt,) = workspace.report()["prompts"]
    assert prompt["tool_tokens"] > 400
