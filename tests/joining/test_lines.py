"""From a difference between logged bodies to a rule and a line."""

import json
import uuid

import pytest

from prefixlint.catalog.rules import load_rules
from prefixlint.usage.matching import pairs
from tests.joining.logs import (
    FIRST_LINE,
    HEADER,
    asked,
    body,
    function,
    joined,
    places,
    program,
    records,
    talk,
)
from tests.usage.logs import CLAUDE, RULES, at, claude

OPAQUE = program('system = f"Status: {shop.status()}\\n{RULES}"')
NAMES = ["ash", "birch", "cedar", "elm", "fir", "oak"]


def turned(items, by):
    return items[by:] + items[:by]


def statuses(values):
    return records(asked(f"Status: {value}\n{RULES}" for value in values))


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ("clock-in-prefix", lambda n: f"up at 12:0{n}"),
        ("request-id-in-prefix", lambda n: uuid.uuid5(uuid.NAMESPACE_OID, str(n))),
        ("unstable-order", lambda n: ", ".join(turned(NAMES, n))),
        ("unsorted-dump", lambda n: json.dumps(dict.fromkeys(turned(NAMES, n), True))),
        ("changing-text", lambda n: f"{n + 3} lamps left"),
        ("changing-text", lambda n: f"{NAMES[n]} is sold out"),
        ("changing-text", lambda n: f"all{' ' * (n + 1)}well"),
    ],
)
def test_the_kind_of_difference_names_the_rule(workspace, rule, value):
    report = joined(workspace, OPAQUE, statuses(map(value, range(5))))
    assert places(report) == [(rule, "error", FIRST_LINE)]


def test_the_examples_of_the_rule_for_other_text(workspace):
    rule, policy = load_rules()["changing-text"], "Refunds take five working days. " * 400
    bad = records(asked(f"In stock: {name}\n{policy}" for name in NAMES))
    good = records(body(policy, f"In stock: {name}\nAnything?") for name in NAMES)
    assert [found[0] for found in places(joined(workspace, rule.bad, bad))] == ["changing-text"]
    report = joined(workspace, rule.good, good)
    assert (places(report), report["summary"]["usage"]["matched"]) == ([], len(NAMES))


def test_of_several_unseen_pieces_only_those_that_change_are_named(workspace):
    source = program(
        'system = f"Shop: {shop.a()}\\n"\nsystem += f"Now: {shop.b()}\\n"\n'
        'system += f"Till: {shop.c()}.\\n"\nsystem += RULES'
    )
    log = records(asked(f"Shop: Now: open\nNow: 12:0{n}\nTill: {NAMES[n]}.\n{RULES}" for n in range(5)))
    assert sorted(places(joined(workspace, source, log))) == [
        ("changing-text", "error", FIRST_LINE + 2),
        ("clock-in-prefix", "error", FIRST_LINE + 1),
    ]


def test_a_change_beside_a_clock_is_not_put_down_to_the_clock(workspace):
    source = program('system = f"{datetime.now()} "\nsystem += f"{shop.status()} {RULES}"')
    log = records(asked(f"2026-10-01 12:00:00 {name} is out {RULES}" for name in NAMES))
    found = {f["rule"]: f for f in joined(workspace, source, log)["findings"]}
    assert found["changing-text"]["locations"][0]["line"] == FIRST_LINE + 1
    assert not found["clock-in-prefix"]["evidence"]["confirmed"]


def test_a_setting_that_was_taken_for_fixed(workspace):
    source = program("system = f\"Build: {os.environ['BUILD']}\\n{RULES}\"")
    log = records(asked(f"Build: 12:0{n}\n{RULES}" for n in range(4)))
    assert places(joined(workspace, source, log)) == [("clock-in-prefix", "error", FIRST_LINE)]


def test_a_placeholder_that_a_gateway_fills_gets_its_line_in_the_file(workspace):
    text = f"You help the customers of a shop.\n\nThe time is <<time>> here.\n{RULES}\n"
    workspace.write({"system.txt": text})
    log = records(asked(text.replace("<<time>>", f"12:0{n}") for n in range(4)))
    (finding,) = joined(workspace, program('system = open("system.txt").read()'), log)["findings"]
    where = finding["locations"][0]
    assert (finding["rule"], finding["severity"]) == ("clock-in-prefix", "warning")
    assert (where["path"], where["line"], where["end_line"]) == ("system.txt", 3, 3)


@pytest.mark.parametrize(
    "fixed",
    [
        'system = f"Be kind. Be brief.\\n{RULES}"',
        'system = f"Be kind. It is {date.today()}. Be brief.\\n{RULES}"',
        'system = f"Be kind. Be brief.\\n{RULES}"\nquestion = f"It is {datetime.now()}. {question}"',
    ],
    ids=["removed", "coarsened", "moved"],
)
def test_a_log_from_before_the_fix_fails_no_run(workspace, fixed):
    log = records(asked(f"Be kind. It is 2026-10-01 12:{n:02}. Be brief.\n{RULES}" for n in range(12)))
    assert [severity for _, severity, _ in places(joined(workspace, program(fixed), log))] == ["note"]


def test_optional_text_is_named_by_its_condition(workspace):
    source = program(
        'system = ""\nif shop.is_busy():\n    system += "Say that we are very busy.\\n"\nsystem += RULES',
        history="*history,",
    )
    turns = talk("A", 6)
    log = records(body("Say that we are very busy.\n" * (n % 2) + RULES, *turns[n]) for n in range(6))
    (finding,) = joined(workspace, source, log)["findings"]
    assert (finding["rule"], finding["locations"][0]["line"]) == ("changing-text", FIRST_LINE + 1)
    assert finding["message"].startswith("optional text changes")


@pytest.mark.parametrize("arm", ["Answer in formal English.", "Answer in plain words."])
def test_either_arm_of_a_choice_and_a_list_of_any_length_are_matched(workspace, arm):
    source = program(
        'system = "Answer in formal English." if shop.is_formal() else "Answer in plain words."\n'
        "for item in shop.items():\n"
        '    system += f"\\n- We sell this item: {item}"\n'
        'system += f"\\nStatus: {shop.status()}\\n{RULES}"'
    )
    items = "".join(f"\n- We sell this item: {name}" for name in NAMES)
    log = records(asked(f"{arm}{items}\nStatus: 12:0{n}\n{RULES}" for n in range(4)))
    assert places(joined(workspace, source, log)) == [("clock-in-prefix", "error", FIRST_LINE + 3)]


def test_of_the_values_in_a_loop_the_one_that_changes_is_named(workspace):
    source = program(
        'system = ""\n'
        "for item in shop.items():\n"
        '    system += f"Item: {item.label}\\n"\n'
        '    system += f"Last counted: {item.counted}\\n"\n'
        "system += RULES"
    )
    sent = ("".join(f"Item: {name}\nLast counted: 12:0{n}\n" for name in NAMES) + RULES for n in range(4))
    assert places(joined(workspace, source, records(asked(sent)))) == [
        ("clock-in-prefix", "error", FIRST_LINE + 3)
    ]


def test_a_tool_is_matched_however_it_is_serialised(workspace):
    source = program(
        'about = f"Look up a \\"café\\" order.\\nThe till says {shop.status()} today."\n'
        'tools = [{"type": "function", "function": {"name": "look", "description": about}}]\n'
        "system = RULES",
        more=", tools=tools",
    )
    tools = [
        [
            {
                "function": {
                    "description": f'Look up a "café" order.\nThe till says 12:0{n} today.',
                    "name": "look",
                }
            }
        ]
        for n in range(4)
    ]
    log = records(body(RULES, "Hi", tools=each) for each in tools)
    assert places(joined(workspace, source, log)) == [("clock-in-prefix", "error", FIRST_LINE)]


@pytest.mark.parametrize(
    ("rule", "names"),
    [("unstable-order", lambda n: turned(NAMES, n)), ("changing-tools", lambda n: NAMES[n : n + 2])],
)
def test_a_tool_list_that_is_not_seen(workspace, rule, names):
    source = program("system = RULES", more=", tools=shop.tools()", history="*history,")
    turns = talk("A", 4)
    log = records(
        body(RULES, *turns[n], tools=[{"function": {"name": name}} for name in names(n)]) for n in range(4)
    )
    assert [(found[0], found[2]) for found in places(joined(workspace, source, log))] == [
        (rule, FIRST_LINE + 3)
    ]


CHAT = program("system = RULES", history="*history,")


def interleaved(edit, turns=8):
    talks = zip(talk("A", turns), talk("B", turns), strict=True)
    return records(body(RULES, *edit(messages)) for both in talks for messages in both)


@pytest.mark.parametrize(
    "edit",
    [
        lambda said: said,
        lambda said: [*said[:-1], f"It is 12:{len(said):02}. {said[-1]}"],
        lambda said: said if len(said) < 11 else said[8:],
    ],
    ids=["growing", "a time in the newest message", "cut in one large step"],
)
def test_a_new_question_and_a_growing_history_are_no_finding(workspace, edit):
    report = joined(workspace, CHAT, interleaved(edit))
    assert (places(report), report["summary"]["usage"]["matched"]) == ([], 16)


@pytest.mark.parametrize(
    ("rule", "edit"),
    [
        ("sliding-history", lambda said: said[-5:]),
        ("rewritten-history", lambda said: [f"{said[0]} ({len(said)} so far)", *said[1:]]),
    ],
)
def test_a_history_that_does_not_only_grow(workspace, rule, edit):
    log = interleaved(edit)
    for number, record in enumerate(log):
        record["task_id"] = "AB"[number % 2]
    assert places(joined(workspace, CHAT, log)) == [(rule, "warning", FIRST_LINE - 1)]


def test_an_unseen_question_is_no_finding(workspace):
    source = program('system = RULES\nquestion = f"{shop.ticket()}\\nAnswer briefly."')
    log = records(body(RULES, f"At 12:0{n} it broke.\nAnswer briefly.") for n in range(5))
    assert places(joined(workspace, source, log)) == []


def test_an_unseen_value_ahead_of_long_instructions_in_the_only_message_is_one(workspace):
    source = program(
        'system, KEY = "Be kind.", "STATUS"\nquestion = f"{os.getenv(KEY)}\\n{RULES}\\n{question}"'
    )
    log = records(body("Be kind.", f"At 12:0{n} all was well.\n{RULES}\nWhy {n}?") for n in range(5))
    assert [(found[0], found[2]) for found in places(joined(workspace, source, log))] == [
        ("clock-in-prefix", FIRST_LINE + 1)
    ]


@pytest.mark.parametrize(("seconds", "findings"), [(3_000, 1), (86_400, 0)], ids=["within the hour", "daily"])
def test_requests_that_are_a_day_apart_show_no_break(workspace, seconds, findings):
    log = records(
        asked(f"Status: 2026-10-0{n + 1}\n{RULES}" for n in range(4)), seconds=seconds, model=CLAUDE
    )
    assert len(joined(workspace, OPAQUE, log, "--select", "clock-in-prefix")["findings"]) == findings


def test_any_text_in_a_log_is_compared(workspace):
    log = statuses(f"\U0001f600 \ud83d \x00 在庫 12:0{n}" for n in range(4))
    assert places(joined(workspace, OPAQUE, log)) == [("clock-in-prefix", "error", FIRST_LINE)]


def test_a_value_that_holds_for_a_conversation_is_user_data(workspace):
    source = program('system = f"Status: {shop.status()}\\n{RULES}"', history="*history,")
    log = records(body(f"Status: {name}\n{RULES}", *said) for name in NAMES for said in talk(name, 3))
    (finding,) = joined(workspace, source, log)["findings"]
    assert (finding["rule"], finding["severity"]) == ("user-data-in-prefix", "warning")
    assert (finding["evidence"]["changed"], finding["evidence"]["compared"]) == (5, 17)


@pytest.mark.parametrize(
    ("every", "severities"), [(4, ["warning"]), (25, []), (60, [])], ids=["often", "rare", "once"]
)
def test_a_value_that_changes_now_and_then(workspace, every, severities):
    report = joined(workspace, OPAQUE, statuses(f"{n // every} lamps" for n in range(81)))
    assert [finding["severity"] for finding in report["findings"]] == severities
    for finding in report["findings"]:
        cost = finding["cost"]
        assert "changes between some requests" in finding["message"]
        assert cost["usd_per_1k_requests"] == pytest.approx(cost["tokens_lost"] * 1.5e-3 / every)


def test_a_prompt_with_no_text_in_the_source_is_priced_by_the_text_in_the_log(workspace):
    log = records(asked(f"It is 12:0{n}. {RULES}" for n in range(4)))
    (finding,) = joined(workspace, program("system = shop.load()"), log)["findings"]
    assert (finding["rule"], finding["confidence"]) == ("clock-in-prefix", "medium")
    assert 1_500 < finding["cost"]["tokens_lost"] < 2_500


def test_two_such_prompts_cannot_be_told_apart(workspace):
    source = HEADER + function("system = shop.load()") + function("system = shop.other()", name="other")
    report = joined(workspace, source, records(asked(f"It is 12:0{n}. {RULES}" for n in range(4))))
    assert (places(report), report["summary"]["usage"]) == ([], {"requests": 4, "matched": 0, "shared": 4})


@pytest.mark.parametrize(
    ("code", "sent"),
    [
        (
            f'system = "{"You sort email into queues. " * 5}" + shop.status() + RULES',
            "You write poems. 12:0{} " + RULES,
        ),
        (
            'system = "You are a helpful assistant for a shop."',
            "You are a helpful assistant for a shop. 12:0{} " + RULES,
        ),
    ],
    ids=["lacks a long text", "is far longer"],
)
def test_a_body_from_another_program_is_left_out(workspace, code, sent):
    report = joined(workspace, program(code), records(asked(map(sent.format, range(4)))))
    assert (places(report), report["summary"]["usage"]["matched"]) == ([], 0)


@pytest.mark.parametrize(("read", "confirmed"), [(0, True), (2000, False)])
def test_a_missing_marker_is_confirmed_by_no_reads(workspace, read, confirmed):
    source = HEADER + (
        "import anthropic\n"
        "def answer(question):\n"
        '    anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=RULES,\n'
        '        messages=[{"role": "user", "content": question}])\n'
    )
    request = {"system": RULES, "messages": [{"role": "user", "content": "Hi"}]}
    log = [at(n, claude(2100 - read, 0, read), request=request) for n in range(3)]
    (finding,) = joined(workspace, source, log)["findings"]
    assert (finding["rule"], finding["evidence"]["confirmed"]) == ("missing-breakpoint", confirmed)


@pytest.mark.parametrize(
    ("limit", "value", "compared"), [("SAMPLED_PAIRS", 20, 20), ("MAX_PAIRED", 100_000, 5)]
)
def test_a_long_log_is_sampled(workspace, monkeypatch, limit, value, compared):
    monkeypatch.setattr(pairs, limit, value)
    (finding,) = joined(workspace, OPAQUE, statuses(f"12:{n:02}" for n in range(50)))["findings"]
    evidence = finding["evidence"]
    assert (evidence["requests"], evidence["changed"], evidence["compared"]) == (50, compared, compared)
