"""What the cache model makes of logged requests: the avoidable cost, and the diagnoses that go with it."""

import pytest

from tests.usage.logs import at, chat, claude, report

FIXED = "Refunds take five working days. " * 250
"""8,000 characters. Every log here has four characters to a token."""


def messages(*texts, system=FIXED):
    turns = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return {"messages": [{"role": "system", "content": system}, *turns] if system else turns}


def outcome(log):
    found = report(log)
    (prompt,) = found["prompts"]
    return prompt["avoidable_usd"], {each["name"]: each["next_step"] for each in found["diagnoses"]}


def clocked(system, question, model="gpt-5.4"):
    requests = [messages(str(n) * question, system=f"It is 12:0{n}. {system}") for n in range(10)]
    tokens = (len(system) + question) // 4
    return [at(10 * n, chat(tokens, 0, 1, model=model), request=each) for n, each in enumerate(requests)]


def test_repeated_text_under_the_minimum_is_not_avoidable():
    usd, steps = outcome(clocked(FIXED[:2000], 6000))
    assert usd == 0
    assert "saves nothing" in steps["requests-differ"]
    assert "below-minimum" in steps


def test_repeated_text_over_the_minimum_is_avoidable_in_whole_intervals():
    usd, steps = outcome(clocked(FIXED, 400))
    assert usd == pytest.approx(9 * 1920 * (2.5 - 0.25) / 1e6)
    assert "saves nothing" not in steps["requests-differ"]


@pytest.mark.parametrize("model", ["gpt-4-turbo", "us.meta.llama3-3-70b-instruct-v1:0"])
def test_nothing_is_avoidable_without_a_discount(model):
    usd, steps = outcome(clocked(FIXED, 400, model))
    assert usd == 0
    assert "no discount" in steps["requests-differ"]


def conversation(gap, *, history_is_read):
    """Ten turns on Claude, each 1,000 tokens longer. The system text is always read."""
    log = []
    for turn in range(10):
        request = messages(*(chr(65 + n) * 2000 for n in range(2 * turn + 1)))
        total = 2500 + 1000 * turn
        read = (total - 1000 if history_is_read else 2000) if turn else 0
        log.append(at(gap * turn, claude(total - read, 0, read), request=request))
    return log


def test_a_history_behind_the_last_marker_is_diagnosed():
    usd, steps = outcome(conversation(10, history_is_read=False))
    assert usd == pytest.approx(sum(500 + 1000 * turn for turn in range(9)) * (3 - 0.3) / 1e6)
    assert "the newest message" in steps["prefix-not-read"]


@pytest.mark.parametrize(("gap", "history_is_read"), [(10, True), (600, False)])
def test_a_history_that_is_read_or_has_expired_is_not(gap, history_is_read):
    usd, steps = outcome(conversation(gap, history_is_read=history_is_read))
    assert usd == 0
    assert "prefix-not-read" not in steps


def test_fixed_text_in_the_questions_message_is_diagnosed_where_hits_end_at_messages():
    requests = [messages(FIXED + str(n) * 400, system="") for n in range(10)]
    log = [at(10 * n, chat(2100, 0, 1, model="gpt-6-sol"), request=each) for n, each in enumerate(requests)]
    assert "a message of its own" in outcome(log)[1]["prefix-not-read"]


@pytest.mark.parametrize(("record", "way"), [(chat(2100), "allowed_tools"), (claude(2100), "defer_loading")])
def test_advice_on_changing_tools_fits_the_provider(record, way):
    requests = [messages("Hi") | {"tools": [{"name": name} for name in "ab"[: 1 + n % 2]]} for n in range(6)]
    log = [at(10 * n, record | {"id": f"call-{n}"}, request=each) for n, each in enumerate(requests)]
    assert way in outcome(log)[1]["requests-differ"]
