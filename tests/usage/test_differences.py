"""Where consecutive requests of one prompt differ."""

import json
from uuid import UUID

import pytest

from prefixlint.model.usage import Block
from prefixlint.usage.bodies import recent_requests, tracker
from prefixlint.usage.matching.pairs import PairTracker
from prefixlint.usage.matching.senders import Senders
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.summary import observe
from tests.usage.logs import CLAUDE, DAY, RULES, at, chat, claude, lines, report

TOOLS = [
    {"name": name, "input_schema": {"type": "object", "required": []}} for name in ("get", "put", "list")
]


def body(system=RULES, turns=("Hello?",), **more):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]
    return {"model": CLAUDE, "system": system, "messages": messages, **more}


def log_of(bodies, **more):
    return [at(10 * n, claude(100, 2000), request=each, **more) for n, each in enumerate(bodies)]


def found(log):
    (prompt,) = report(log)["prompts"]
    return [(each["kind"], each["part"], each["count"]) for each in prompt["differences"]]


def talk(turn, name="a"):
    return [f"{'Answer' if n % 2 else 'Question'} {n} of {name}." for n in range(2 * turn + 1)]


@pytest.fixture
def observed(tmp_path):
    def read(log, tracker=None):
        (tmp_path / "log.jsonl").write_text(lines(log))
        return observe([tmp_path / "log.jsonl"], tracker=tracker)

    return read


VALUES = [
    ("time", "2026-10-01T12:00:01.123456", "2026-10-01T12:00:09.654321"),
    ("time", "2026-10-01 09:59", "2026-10-01 10:00"),
    ("time", "9:59 AM", "10:00 AM"),
    ("time", "Monday, October 5", "Tuesday, October 6"),
    ("time", "1790856000.25", "1790856007.5"),
    ("id", UUID(int=3**80), UUID(int=5**55)),
    ("id", "req_8f3a9c01", "req_77b2e4d0"),
    ("id", "user_id: 41", "user_id: 97"),
    ("number", "step 3 of 20", "step 4 of 20"),
    ("number", "199000 tokens left", "187500 tokens left"),
    ("key-order", '{"plan": "pro", "seats": 3}', '{"seats": 3, "plan": "pro"}'),
    ("key-order", "{'user_a': 1, 'user_b': 1}", "{'user_b': 1, 'user_a': 1}"),
    ("item-order", "read, write, admin", "admin, read, write"),
    ("white-space", "Be brief.\nBe kind.", "Be brief.\r\nBe  kind."),
    ("text", "Alice", "Roberta"),
]


@pytest.mark.parametrize(("kind", "old", "new"), VALUES)
@pytest.mark.parametrize("template", ["{} RULES", "You help. Context: {}. RULES", "RULES Context: {}"])
def test_what_differs_in_the_system_text(kind, old, new, template):
    bodies = [body(template.format(value).replace("RULES", RULES)) for value in (old, new)]
    assert found(log_of(bodies)) == [(kind, "system", 1)]


def test_the_place_is_the_first_character_that_differs():
    bodies = [body(f"It is 12:0{n}. {RULES}", tools=TOOLS) for n in range(4)]
    result = report(log_of(bodies))
    assert result["prompts"][0]["differences"] == [
        {
            "kind": "time",
            "part": "system",
            "block": 4,
            "character": 11,
            "count": 3,
            "request": {"path": "<stdin>", "line": 2},
            "previous": {"path": "<stdin>", "line": 1},
        }
    ]
    assert result["diagnoses"][0]["evidence"].startswith(
        "3 of 3 differ from the request before, in the system"
    )


@pytest.mark.parametrize(
    ("kind", "tools"),
    [
        ("tool-order", TOOLS[::-1]),
        ("tools", TOOLS[:2]),
        ("tools", [*TOOLS[:2], {"name": "other"}]),
        ("key-order", [dict(reversed(tool.items())) for tool in TOOLS]),
    ],
)
def test_what_differs_in_the_tools(kind, tools):
    assert found(log_of([body(tools=TOOLS), body(tools=tools)])) == [(kind, "tools", 1)]


@pytest.mark.parametrize("task", [{}, {"task_id": "task"}])
@pytest.mark.parametrize("window", [3, 4, 5])
def test_a_sliding_window_drops_messages(window, task):
    def last(turn):
        return body() | {"messages": body(turns=talk(turn))["messages"][-window:]}

    differences = found(log_of(map(last, range(8)), **task))
    assert {kind for kind, _, _ in differences} == {"dropped-message"}
    assert sum(count for _, _, count in differences) == 7 - (window - 1) // 2


def test_an_edit_to_an_earlier_message():
    later = talk(3)
    later[1] = "[cleared]"
    assert found(log_of([body(turns=talk(2)), body(turns=later)])) == [("edited-message", "assistant", 1)]


def test_a_message_inserted_before_the_history():
    later = body(turns=talk(3))
    later["messages"].insert(0, {"role": "user", "content": "What we know so far."})
    assert found(log_of([body(turns=talk(2)), later])) == [("inserted-message", "user", 1)]


def test_a_clock_ahead_of_fixed_text_in_the_only_message():
    assert found(log_of(body(None, [f"At 12:0{n}: {RULES}"]) for n in range(3))) == [("time", "user", 2)]
    assert found(log_of(body(None, [f"{RULES} At 12:0{n}"]) for n in range(3))) == []


@pytest.mark.parametrize("task", [{}, {"task_id": "task"}])
def test_new_questions_and_new_turns_are_no_difference(task):
    assert found(log_of((body(turns=[f"It is 12:0{n}. Why?"]) for n in range(4)), **task)) == []
    assert found(log_of((body(turns=talk(n)) for n in range(4)), **task)) == []


def test_interleaved_conversations_are_no_difference():
    log = log_of(body(turns=talk(turn, name)) for turn in range(4) for name in "abc")
    assert found(log) == found(log[::-1]) == []


def test_conversations_that_say_the_same_short_things_are_no_difference():
    def agreeing(turn, name):
        return [f"Task {name}.", *(text for n in range(turn) for text in (f"Step {n} of {name}?", "yes"))]

    assert found(log_of(body(turns=agreeing(turn, name)) for turn in range(4) for name in "abc")) == []


def test_fixed_examples_before_each_question_are_no_difference():
    assert found(log_of(body(turns=[*talk(2)[:-1], f"New question {n}"]) for n in range(4))) == []


def test_a_marker_that_moves_is_no_difference():
    def marked(turn):
        *history, last = talk(turn)
        return body(
            turns=[*history, [{"type": "text", "text": last, "cache_control": {"type": "ephemeral"}}]]
        )

    assert found(log_of(map(marked, range(4)))) == []


def test_an_id_for_each_conversation_differs_once_for_each():
    ids = [UUID(int=7**n) for n in (43, 44, 45)]
    log = log_of(body(f"Session {each}. {RULES}", talk(turn, each)) for turn in range(3) for each in ids)
    assert found(log) == [("id", "system", 2)]


def test_a_rare_difference_is_listed_and_not_diagnosed():
    result = report(log_of(body(f"Today is 2026-10-0{1 + n // 30}. {RULES}") for n in range(60)))
    assert result["prompts"][0]["differences"][0]["count"] == 1
    assert "requests-differ" not in [each["name"] for each in result["diagnoses"]]


def test_different_prompts_are_not_compared():
    other = " ".join(f"Translate clause {n} into French." for n in range(150))
    result = report(log_of([body(), body(other), body(), body(other), body()]))
    assert [(each["requests"], each["differences"]) for each in result["prompts"]] == [(3, []), (2, [])]


TOOL = '{"name":"get"}'
EXPECTED = (Block("tools", TOOL), Block("system", "Rules."), Block("user", "Hi"), Block("assistant", "Yes"))
SAID = (("user", "Hi"), ("assistant", "Yes"))
BODIES = {
    "anthropic": body([{"type": "text", "text": "Rules."}], ["Hi", "Yes"], tools=[json.loads(TOOL)]),
    "chat": {
        "messages": [{"role": role, "content": text} for role, text in (("developer", "Rules."), *SAID)],
        "tools": [json.loads(TOOL)],
    },
    "responses": {
        "instructions": "Rules.",
        "input": [{"role": role, "content": [{"type": "input_text", "text": text}]} for role, text in SAID],
        "tools": [json.loads(TOOL)],
        "text": {"format": {"type": "text"}},
    },
    "gemini": {
        "systemInstruction": {"parts": [{"text": "Rules."}]},
        "contents": [
            {"role": "user", "parts": [{"text": "Hi"}]},
            {"role": "model", "parts": [{"text": "Yes"}]},
        ],
        "tools": [{"functionDeclarations": [json.loads(TOOL)]}],
    },
    "bedrock": {
        "system": [{"text": "Rules."}, {"cachePoint": {"type": "default"}}],
        "messages": [{"role": role, "content": [{"text": text}]} for role, text in SAID],
        "toolConfig": {"tools": [json.loads(TOOL), {"cachePoint": {"type": "default"}}]},
    },
}


@pytest.mark.parametrize("name", BODIES)
def test_every_body_flattens_to_cache_order(name, observed):
    bodies = []

    def identify(model, blocks, stack):
        bodies.append(blocks)
        return Senders((), "text")

    request, usage = BODIES[name], {"usage": chat()["usage"]}
    for record in ({"request": request}, {"request_body": json.dumps(request)}, request):
        observed([record | usage], PairTracker(UsageOptions(), identify))
    assert bodies == [EXPECTED] * 3


def test_what_check_is_given(observed):
    log = [
        at(n * DAY // 12, claude(100, 3000 + 500 * (n % 3)), request=each, task_id=f"task-{n // 3}")
        for n in range(24)
        for each in [body(f"It is 12:{n:02}. {RULES}", talk(n % 3, n // 3))]
    ]
    seen = observed(log)
    (model,), (prompt,) = seen.models, seen.prompts
    assert (model.model, model.platform, model.requests, model.hit_rate) == (CLAUDE, "anthropic", 24, 0)
    assert (model.requests_per_day, model.ttl_seconds, model.within_ttl_share) == (12, 300, 0)
    assert (model.turns_per_conversation, model.history_tokens, model.avoidable_usd) == (3, 500, 0)
    assert (prompt.traffic.turns_per_conversation, prompt.compared) == (3, 23)
    (difference,) = prompt.differences
    assert (difference.block, difference.offset) == (0, len("It is 12:0"))


def test_avoidable_spend_is_the_repeated_text_at_the_write_less_the_read_price(observed):
    broken = observed(log_of(body(f"It is 12:0{n}. {RULES}") for n in range(10)))
    most = 9 * (100 * (3 - 0.3) + 2000 * (3.75 - 0.3)) / 1e6
    assert broken.models[0].avoidable_usd == pytest.approx(most)
    assert broken.prompts[0].traffic.avoidable_usd == pytest.approx(most, rel=0.01)
    assert broken.models[0].requests_per_day is None
    fixed = observed([at(n, claude(0, 2000 * (n == 0), 2000 * (n > 0)), request=body()) for n in range(10)])
    assert fixed.prompts[0].traffic.avoidable_usd == pytest.approx(0)


def test_turns_and_history_come_from_the_bodies_when_there_is_no_task_id(observed):
    turns = [[text * 200 for text in talk(turn, name)] for turn in range(2) for name in "abc"]
    traffic = observed(log_of(body(turns=each) for each in turns)).prompts[0].traffic
    assert traffic.turns_per_conversation == 2
    assert 400 < traffic.history_tokens < 700


def test_memory_for_bodies_is_bounded(observed, monkeypatch):
    monkeypatch.setattr(recent_requests, "MAX_REMEMBERED", 1)
    # With only the last request remembered, the earlier one with the same time is not found.
    (prompt,) = observed(log_of(body(f"It is 12:0{n % 2}. {RULES}") for n in range(5))).prompts
    assert prompt.differences[0].count == 4


def test_prompts_beyond_the_limits_are_counted_and_said(monkeypatch):
    systems = [letter * 300 for letter in "abc"]
    monkeypatch.setattr(tracker, "MAX_CANDIDATES", 1)
    assert len(report(log_of(map(body, [*systems, systems[0] + "!"])))["prompts"]) == 4
    monkeypatch.setattr(tracker, "MAX_PROMPTS", 2)
    result = report(log_of(map(body, systems)))
    assert (len(result["prompts"]), result["totals"]["requests"]) == (2, 3)
    assert "too many prompts" in result["notes"][0]
