"""`check --usage` on what `record` writes: call stacks, real markers, and no token counts."""

from pathlib import Path

import pytest

from prefixlint.cli.logs import describe_recording
from prefixlint.tokens import count_tokens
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
from tests.joining.recorded import frame, recorded
from tests.usage.logs import CLAUDE, RULES, lines

CALL = FIRST_LINE + 3
"""The line of the call, in a function whose body is one line."""
LENGTH = count_tokens(RULES)
CLOCKED = asked(f"It is 12:0{n}. {RULES}" for n in range(4))
TWO_UNSEEN = HEADER + function("system = shop.load()") + function("system = shop.other()", name="other")


def only(report):
    (finding,) = report["findings"]
    return finding


@pytest.mark.parametrize(
    "stack",
    [
        [frame(CALL + 5, "other")],
        [frame(CALL + 5, "other", root="C:\\Users\\me\\shop")],
        [
            frame(700, "answer", "site-packages/agents/app.py"),
            frame(CALL + 5, "other"),
            frame(1, "<module>", "x.py"),
        ],
        [frame(CALL + 5, "other", root="/usr/lib/python3/dist-packages")],
        [frame(CALL + 5, "other.<locals>.<lambda>")],
        [frame(CALL, "other")],
    ],
    ids=["another folder", "Windows", "below a library", "installed", "nested", "lines have moved"],
)
def test_the_stack_picks_among_calls_whose_text_is_not_in_the_source(workspace, stack):
    report = joined(workspace, TWO_UNSEEN, recorded(CLOCKED, *stack))
    assert places(report) == [("clock-in-prefix", "error", FIRST_LINE + 5)]
    assert [(p["symbol"], p["logged_requests"]) for p in report["prompts"] if p["logged_requests"]] == [
        ("other", 4)
    ]
    assert only(report)["cost"]["tokens_lost"] == pytest.approx(LENGTH, abs=128)
    assert any("cache model" in each for each in only(report)["cost"]["assumptions"])


def test_two_recorded_requests_are_enough(workspace):
    log = recorded(asked(f"{tree} is sold out. {RULES}" for tree in ("Ash", "Elm")), frame(CALL))
    assert places(joined(workspace, TWO_UNSEEN, log)) == [("changing-text", "error", FIRST_LINE)]


def test_a_stack_from_another_program_ties_nothing(workspace):
    report = joined(workspace, TWO_UNSEEN, recorded(CLOCKED, frame(CALL, "main", "worker.py")))
    assert (places(report), report["summary"]["usage"]["matched"]) == ([], 0)


def test_callers_with_the_same_text_are_told_apart(workspace):
    twin = 'system = f"Status: {shop.status()}\\n{RULES}"'
    source = HEADER + function(twin) + function(twin, name="other")
    log = recorded(asked(f"Status: 12:0{n}\n{RULES}" for n in range(4)), frame(CALL, "answer"))
    log += recorded(asked([f"Status: fine\n{RULES}"] * 4), frame(CALL + 5, "other"), start=10)
    assert places(joined(workspace, source, log)) == [("clock-in-prefix", "error", FIRST_LINE)]


def test_a_call_that_the_analysis_does_not_know_is_named_and_listed(workspace):
    source = "import acme\n\ndef answer(question):\n    return acme.ask(question)\n"
    report = joined(workspace, source, recorded(CLOCKED, frame(4)))
    assert places(report) == [("clock-in-prefix", "error", 4)]
    assert [prompt["logged_requests"] for prompt in report["prompts"]] == [4]


def test_a_text_that_only_stands_next_to_a_change_is_not_blamed(workspace):
    about = "Look up an order by its number, and say where the parcel is and when it will arrive."
    source = f'import acme\nTOOL_PROMPT = "{about}"\n\ndef answer(question):\n    return acme.ask(question)\n'
    log = recorded(asked(f"{about}\nIt is 12:0{n}. {RULES}" for n in range(4)), frame(5))
    assert places(joined(workspace, source, log)) == [("clock-in-prefix", "error", 5)]


def test_a_prompt_file_that_is_only_a_section_gets_its_line(workspace):
    said = "You are the assistant of a lamp shop.\nIt is {}.\n" + "Be brief with people who ask. " * 20
    workspace.write({"prompts/system_prompt.md": said.format("{{ current_time }}")})
    log = recorded(asked(f"Shop.\n{said.format(f'12:0{n}')}\n{RULES}" for n in range(4)), frame(CALL))
    finding = only(joined(workspace, program("system = shop.load()"), log))
    where = finding["locations"][0]
    assert (finding["severity"], where["path"], where["line"]) == ("error", "prompts/system_prompt.md", 2)
    assert finding["cost"]["tokens_lost"] > LENGTH


def test_fixed_text_between_two_changes_of_an_unseen_text_is_counted(workspace):
    log = recorded(asked(f"It is 12:0{n}. {RULES} Seen {n} times." for n in range(4)), frame(CALL))
    assert only(joined(workspace, program("system = shop.load()"), log))["cost"]["tokens_lost"] > LENGTH - 150


LANGFUSE = """\
from datetime import datetime
from langfuse import Langfuse
from openai import OpenAI

def answer(question):
    prompt = Langfuse().get_prompt("support")
    system = prompt.compile(now=datetime.now().isoformat())
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    return OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
"""


@pytest.mark.parametrize("log", [recorded(CLOCKED, frame(9)), records(CLOCKED)], ids=["stack", "no stack"])
def test_a_clock_in_a_hosted_template_is_an_error_once_a_log_shows_it(workspace, log):
    report = joined(workspace, LANGFUSE, log)
    assert places(report) == [("clock-in-prefix", "error", 7)]
    assert only(report)["evidence"]["confirmed"] and only(report)["cost"]["tokens_lost"] > LENGTH - 128
    assert workspace.run("check", "--usage", "log.jsonl").exit_code == 1


@pytest.mark.parametrize(
    "template", ["It is {now}. {rules} For {name}.", "For {name}. {rules} It is {now}. {rules}"]
)
def test_it_is_found_beside_another_variable_of_the_template(workspace, template):
    source = LANGFUSE.replace("compile(", "compile(user_name=user_name, ").replace(
        "(question)", "(question, user_name)"
    )
    systems = (
        template.format(now=f"12:0{n}", rules=RULES, name=name) for n, name in enumerate(["Al", "Bo", "Cy"])
    )
    report = joined(workspace, source, recorded(asked(systems), frame(9)))
    (clock,) = (each for each in report["findings"] if each["rule"] == "clock-in-prefix")
    assert clock["severity"] == "error" and clock["cost"]["tokens_lost"] > LENGTH - 150


def test_a_clock_that_the_hosted_template_puts_last_is_no_error(workspace):
    log = recorded(asked(f"{RULES} It is 12:0{n}." for n in range(4)), frame(9))
    assert {severity for _, severity, _ in places(joined(workspace, LANGFUSE, log))} <= {"note"}


def test_the_log_corrects_the_sizes_and_the_message(workspace):
    source = program('system = f"It is {datetime.now()}. Be kind to people.\\n{shop.policies()}"')
    workspace.write({"app.py": source})
    assert only(workspace.report("--notes"))["cost"]["tokens_lost"] < 20
    log = recorded(asked(f"It is 12:0{n}. Be kind to people.\n{RULES}" for n in range(4)), frame(CALL))
    finding = only(joined(workspace, source, log))
    assert (finding["severity"], finding["evidence"]["log_only"]) == ("error", False)
    assert finding["cost"]["tokens_lost"] == pytest.approx(LENGTH, abs=128)
    assert "partly seen" not in finding["message"] + "".join(finding["cost"]["assumptions"])


GUESSED = program('system = f"Request {shop.request_id}.\\n{RULES}"')
TRACED = program('system = f"Request {datetime.now():%H:%M}.\\n{RULES}"')


@pytest.mark.parametrize(
    ("source", "requests", "seconds", "refuted"),
    [(GUESSED, 4, 1, True), (GUESSED, 2, 1, False), (TRACED, 12, 1, False), (TRACED, 12, 70, True)],
    ids=["a guess", "too few", "a clock within its minute", "a clock over many minutes"],
)
def test_a_value_that_should_have_changed_and_did_not_is_refuted(
    workspace, source, requests, seconds, refuted
):
    log = recorded(asked([f"Request 7.\n{RULES}"] * requests), frame(CALL), seconds=seconds)
    finding = only(joined(workspace, source, log))
    assert (finding["evidence"]["refuted"], finding["severity"] == "note") == (refuted, refuted)
    assert ("refuted" in workspace.run("check", "--usage", "log.jsonl", "--notes").stdout) == refuted


def test_a_log_of_one_user_refutes_nothing_about_users(workspace):
    source = program('system = f"Hello {shop.user.email}.\\n{RULES}"')
    finding = only(joined(workspace, source, recorded(asked([f"Hello me.\n{RULES}"] * 20), frame(CALL))))
    assert (finding["rule"], finding["evidence"]["refuted"]) == ("user-data-in-prefix", False)


@pytest.mark.parametrize("turns", [3, 14])
def test_a_value_that_never_changed_gets_no_dearer(workspace, turns):
    source = program('system = f"It is {datetime.now():%H:%M}. {shop.load()}"', history="*history,")
    workspace.write({"app.py": source})
    before = only(workspace.report("--notes"))
    log = recorded((body(f"It is 12:00. {RULES}", *said) for said in talk(RULES, turns)), frame(CALL))
    after = only(joined(workspace, source, log))
    assert after["cost"]["usd_per_1k_requests"] <= before["cost"]["usd_per_1k_requests"]
    assert (after["severity"], after["evidence"]["usd"]) == (before["severity"], 0)


def test_a_log_that_shows_the_prompt_to_be_too_short_leaves_a_note(workspace):
    source = program('system = f"It is {datetime.now()}. Be kind to people.\\n\\n{shop.policies()}"')
    log = recorded(asked(f"It is 12:0{n}. Be kind to people.\n\nNo refunds." for n in range(4)), frame(CALL))
    finding = only(joined(workspace, source, log))
    assert (finding["severity"], finding["evidence"]["refuted"]) == ("note", True)
    assert finding["cost"]["usd_per_1k_requests"] == 0


CLAUDE_CALL = HEADER + (
    "import anthropic\n"
    "def answer(question, shop):\n"
    f'    anthropic.Anthropic().messages.create(model="{CLAUDE}", system={{}},\n'
    '        messages=[dict(role="user", content=question)])\n'
)


def to_claude(marker):
    system = [{"type": "text", "text": RULES, "cache_control": marker}]
    bodies = ({"system": system, "messages": [{"role": "user", "content": f"Why {n}?"}]} for n in range(4))
    return recorded(bodies, frame(FIRST_LINE + 1), model=CLAUDE)


@pytest.mark.parametrize(("marker", "severity"), [(None, "error"), ({"type": "ephemeral"}, "note")])
def test_the_markers_that_were_sent_confirm_or_refute_a_missing_one(workspace, marker, severity):
    finding = only(joined(workspace, CLAUDE_CALL.replace("system={}", "system=RULES"), to_claude(marker)))
    assert (finding["rule"], finding["severity"]) == ("missing-breakpoint", severity)
    assert finding["evidence"]["refuted"] == bool(marker)


def test_a_missing_marker_on_unseen_text_gets_the_logged_size(workspace):
    finding = only(joined(workspace, CLAUDE_CALL.replace("system={}", "system=shop.load()"), to_claude(None)))
    assert (finding["rule"], finding["severity"]) == ("missing-breakpoint", "error")
    assert finding["cost"]["tokens_lost"] >= LENGTH


def test_a_setting_that_changes_between_turns_is_found_at_its_call(workspace):
    source = program("system = RULES", history="*history,", more=", **shop.options()")
    bodies = (
        body(RULES, *said, reasoning_effort=("low", "high")[n % 2]) for n, said in enumerate(talk("A", 4))
    )
    finding = only(joined(workspace, source, recorded(bodies, frame(CALL), model="gpt-5.4")))
    assert (finding["rule"], finding["locations"][0]["line"]) == ("changing-settings", CALL)
    assert "`reasoning_effort`" in finding["message"]


def test_the_closing_summary_of_a_recording(workspace):
    root = workspace.root.as_posix()
    log = recorded(CLOCKED, frame(9, root=root)) + recorded(
        asked([f"{RULES[::-1]}"] * 2), frame(20, "steady")
    )
    Path("log.jsonl").write_text(lines(log + recorded(asked(["Be kind."]), frame(30, "once"))))
    broken, steady, once = describe_recording(Path("log.jsonl")).split("/srv/shop/")
    assert broken.startswith("app.py:9: 4 requests to gpt-4.1\n")
    assert "about 3 of " in broken and "a time, in the system text" in broken and "Move it" in broken
    assert "prefix held for:  1 second\n" in steady and "would not show" in steady
    assert "at least twice" in once
    assert "Rule" not in broken + steady + once
