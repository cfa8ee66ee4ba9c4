"""examples/ through the real SDKs on a mock transport, logged as an application might log itself."""

import importlib
import json
import shutil
import sys
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import anthropic
import httpx2
import openai
import pytest

from prefixlint.report import FORMATS
from tests.usage.logs import NOON, chat, claude

EXAMPLE = Path(__file__).parents[2] / "examples/support_bot"
SECRET = "Zanzibar"
KEY = "sk-" + "a1B2" * 8


def client_of(sdk, answers):
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, json=next(answers)))
    return sdk(api_key="test", http_client=httpx2.Client(transport=transport))


def logged(clock, create, **request):
    response = create(**request)
    record = {"timestamp": clock.time(), "request": request, "response": response.to_dict(mode="json")}
    with open("calls.jsonl", "a", encoding="utf-8") as log:
        log.write(json.dumps(record, default=repr) + "\n")
    return response


def completion():
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Done."}}
    return chat(1700, model="gpt-5.4") | {"choices": [choice]}


class Bot:
    """The example, with a clock that the test winds on."""

    def __init__(self, sdk, monkeypatch):
        self.now = NOON
        self.modules = modules = SimpleNamespace(
            **{
                name: importlib.import_module(f"support_bot.{name}")
                for name in ("builder", "chat", "history", "providers", "tickets")
            }
        )
        clock = SimpleNamespace(now=lambda _: datetime.fromtimestamp(self.now, UTC), time=lambda: self.now)
        monkeypatch.setattr(modules.builder, "datetime", clock)
        if sdk == "openai":
            client = client_of(openai.OpenAI, (completion() for _ in count()))
            calls, self.provider = client.chat.completions, modules.providers.OpenAIProvider(client)
        else:
            client = client_of(anthropic.Anthropic, (claude(40, 1900) for _ in count()))
            calls, self.provider = client.messages, modules.providers.AnthropicProvider(client)
        calls.create = partial(logged, clock, calls.create)

    def talk(self, fetch_notice, *, seconds, conversations=4, turns=3):
        talk = self.modules.chat.Chat(self.provider, self.modules.builder.PromptBuilder(fetch_notice))
        for number in range(conversations):
            history = self.modules.history.History()
            for turn in range(turns):
                talk.answer(history, f"Question {turn} of customer {number}, in {SECRET}, with key {KEY}?")
                self.now += seconds


@pytest.fixture(params=["openai", "anthropic"])
def bot(request, workspace, monkeypatch):
    shutil.copytree(EXAMPLE, workspace.root / "support_bot", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.syspath_prepend(workspace.root)
    yield Bot(request.param, monkeypatch)
    for name in [name for name in sys.modules if name.partition(".")[0] == "support_bot"]:
        del sys.modules[name]


def line_of(name, code):
    lines = (EXAMPLE / name).read_text(encoding="utf-8").splitlines()
    return f"support_bot/{name}", next(number for number, line in enumerate(lines, 1) if code in line)


CLOCK = line_of("builder.py", "It is now {now}")
NOTICE = line_of("builder.py", "{self.fetch_notice()}")


def by_line(report):
    return {(f["locations"][0]["path"], f["locations"][0]["line"]): f for f in report["findings"]}


def test_the_clock_is_confirmed_and_a_steady_notice_is_no_finding(bot, workspace):
    bot.talk(lambda: "All is well.", seconds=70)
    report = workspace.report("--usage", "calls.jsonl")
    found = by_line(report)
    assert next(iter(found)) == CLOCK and NOTICE not in found
    evidence, cost = found[CLOCK]["evidence"], found[CLOCK]["cost"]
    assert (evidence["confirmed"], evidence["log_only"]) == (True, False)
    assert (evidence["changed"], evidence["compared"], evidence["example"]) == (11, 11, "calls.jsonl:2")
    assert (cost["model"], cost["model_assumed"]) == (bot.provider.model, False)
    assert evidence["usd"] == pytest.approx(cost["usd_per_1k_requests"] * 12 / 1000, abs=1e-6)
    assert [f["evidence"] for f in report["findings"][1:]] == [None, None]
    (prompt,) = (prompt for prompt in report["prompts"] if prompt["logged_requests"])
    assert prompt["caller"]["path"] == "support_bot/chat.py"
    assert prompt["traffic"]["requests_per_day"] == pytest.approx(86_400 / 70)
    assert prompt["traffic"]["turns_per_conversation"] == 3


def test_a_logged_prompt_keeps_its_other_provider_and_is_counted_once(bot, workspace):
    bot.talk(lambda: "All is well.", seconds=70)
    plain, logged = workspace.report(), workspace.report("--usage", "calls.jsonl")
    assert len(logged["prompts"]) == len(plain["prompts"]) == 4
    (prompt,) = (prompt for prompt in logged["prompts"] if prompt["logged_requests"])
    assert (prompt["model"], len(prompt["sent"])) == (bot.provider.model, 2)


@pytest.mark.parametrize("seconds", [1, 70], ids=["alone", "behind the clock"])
def test_the_opaque_notice_gets_its_line(bot, workspace, seconds):
    assert NOTICE not in by_line(workspace.report())
    bot.talk(lambda: f"{SECRET} is up. Checked {datetime.fromtimestamp(bot.now, UTC):%X}.", seconds=seconds)
    finding = by_line(workspace.report("--usage", "calls.jsonl"))[NOTICE]
    assert (finding["rule"], finding["severity"]) == ("clock-in-prefix", "error")
    assert (finding["evidence"]["log_only"], finding["evidence"]["changed"]) == (True, 11)
    assert finding["cost"]["usd_per_1k_requests"] > 0


def test_prompts_that_share_the_policies_each_get_their_own_traffic(bot, workspace):
    tickets = bot.modules.tickets
    for number in range(12):
        tickets.triage(bot.provider, f"req-{number:06d}", f"Email {number}")
        for _ in range(2):
            tickets.summarise(bot.provider, f"Transcript {number}")
        tickets.decide_return(bot.provider, f"Email {number}")
        bot.now += 100
    report = workspace.report("--usage", "calls.jsonl", "--notes")
    counts = {
        p["id"].rpartition("::")[2].partition("#")[0]: p["logged_requests"]
        for p in report["prompts"]
        if p["logged_requests"]
    }
    assert counts == {"triage": 12, "summarise": 24, "decide_return": 12}
    assert report["summary"]["usage"] == {"requests": 48, "matched": 48, "shared": 0}
    found = {finding["rule"]: finding for finding in report["findings"]}
    # The warning that the log confirms comes ahead of the error in a prompt that was never sent.
    assert list(found) == ["request-id-in-prefix", "clock-in-prefix", "unstable-order"]
    assert found["request-id-in-prefix"]["confidence"] == "high"
    order = found["unstable-order"]["evidence"]
    assert (order["confirmed"], order["compared"], order["usd"]) == (False, 11, 0)


def test_a_set_that_another_worker_orders_differently_is_confirmed(bot, workspace):
    tickets = bot.modules.tickets
    tool = tickets.OPEN_RETURN
    opening, _, reasons = tool.description.removesuffix(".").partition("one of: ")
    for turn in range(3):
        order = sorted(reasons.split(", "))
        description = f"{opening}one of: {', '.join(order[turn:] + order[:turn])}."
        tickets.OPEN_RETURN = type(tool)(tool.name, description, tool.parameters)
        tickets.decide_return(bot.provider, "Email")
    findings = workspace.report("--usage", "calls.jsonl", "--notes")["findings"]
    seen = [
        (f["rule"], f["evidence"]["log_only"], f["evidence"]["changed"]) for f in findings if f["evidence"]
    ]
    assert seen == [("unstable-order", False, 2)]


@pytest.mark.parametrize("bot", ["anthropic"], indirect=True)
@pytest.mark.parametrize("format_", FORMATS)
def test_every_format_shows_it_and_none_quotes_the_log(bot, workspace, format_):
    bot.talk(lambda: f"{SECRET} has key {KEY} at {bot.now}.", seconds=70, conversations=2)
    assert SECRET in Path("calls.jsonl").read_text()
    result = workspace.run("check", "--usage", "calls.jsonl", "--notes", "--format", format_)
    assert result.exit_code == 1
    assert SECRET not in result.output and KEY not in result.output
    if format_ == "json":
        assert (
            sum(
                bool(f["evidence"] and f["evidence"]["confirmed"])
                for f in json.loads(result.stdout)["findings"]
            )
            == 2
        )
    else:
        # Once with the finding, beside any count in the summary.
        shown = result.stdout.replace("finding confirmed", "").replace("finding found in the log", "")
        assert "confirmed" in shown and "found in the log" in shown
    kept = [path for path in workspace.root.glob(".prefixlint_cache/**/*") if path.is_file()]
    assert not any(SECRET.encode() in path.read_bytes() for path in kept)


@pytest.mark.parametrize("bot", ["openai"], indirect=True)
def test_a_run_with_a_log_and_one_without_do_not_affect_each_other(bot, workspace):
    bot.talk(lambda: f"Checked at {bot.now}.", seconds=70)
    plain, joined = workspace.report("--no-cache"), workspace.report("--no-cache", "--usage", "calls.jsonl")
    assert plain != joined
    for _ in range(2):
        assert workspace.report("--usage", "calls.jsonl") == joined
        assert workspace.report() == plain
