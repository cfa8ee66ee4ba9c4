"""A value that is made at import costs a script a miss for each conversation, and a server nothing."""

import pytest

APP = """\
import time, openai
from web import app
POLICY = "Refunds take five working days. " * 1000
STARTED = time.time()
def ask(question):
    system = {{"role": "system", "content": f"{value}. {{POLICY}}"}}
    messages = [system, {{"role": "user", "content": question}}]
    return openai.OpenAI().chat.completions.create(model="gpt-5.4", messages=messages)
{decorator}
def answer(question):
    return ask(question)
"""


def cost_of(workspace, decorator, value="{STARTED}"):
    workspace.write({"app.py": APP.format(decorator=decorator, value=value)})
    report = workspace.report("--requests-per-day", "10000")
    (finding,) = report["findings"]
    return finding["cost"]


@pytest.mark.parametrize("decorator", ['@app.post("/chat")', '@app.route("/chat")'])
def test_a_server_keeps_the_cache_of_each_process(workspace, decorator):
    cost = cost_of(workspace, decorator)
    assert cost["usd_per_month"] == 0
    assert "server's processes" in cost["reason"]


@pytest.mark.parametrize("decorator", ["", '@app.on("submit")'])
def test_a_script_misses_once_for_each_process(workspace, decorator):
    each_request = cost_of(workspace, decorator, "{time.time()}")["usd_per_month"]
    cost = cost_of(workspace, decorator)
    assert cost["usd_per_month"] == pytest.approx(each_request / 5, rel=0.01)
    assert "one request in 5 starts a process and misses" in cost["assumptions"]


def test_a_server_still_pays_for_a_value_of_each_request(workspace):
    served = cost_of(workspace, '@app.post("/chat")', "{time.time()}")
    assert served["usd_per_month"] == cost_of(workspace, "", "{time.time()}")["usd_per_month"] > 0
