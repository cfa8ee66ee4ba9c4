"""Which model and traffic each prompt gets, and what the rest of `check` makes of a log's findings."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from prefixlint.cli import main
from tests.joining.logs import HEADER, asked, function, joined, places, program, records
from tests.joining.test_lines import OPAQUE, statuses
from tests.usage.logs import CLAUDE, RULES, lines

CLOCK = 'system = f"It is {datetime.now()}. {RULES}"'
NONCE = 'system = f"Run {uuid.uuid4()}. {RULES}"'
TIMES = [f"12:{n:02}" for n in range(12)]
A_DAY = 86_400 / 60


def traffic(report):
    return [(p["symbol"], p["model"], p["logged_requests"]) for p in report["prompts"]]


def assumed(report):
    return " | ".join(report["findings"][0]["cost"]["assumptions"])


def test_a_log_without_bodies_replaces_the_config(workspace):
    workspace.write({".prefixlint.yaml": "model: gpt-4o\nrequests-per-day: 7\nhistory-tokens: 9\n"})
    log = [r for task in range(4) for r in records([None] * 3, start=task * 180, task_id=f"t{task}")]
    for number, record in enumerate(log):
        record["response"]["usage"]["prompt_tokens"] += number % 3 * 500
    report = joined(workspace, program(CLOCK, history="*history,"), log)
    (prompt,) = report["prompts"]
    assert prompt["model"] == "gpt-4.1"
    assert prompt["traffic"] == {
        "requests_per_day": A_DAY,
        "turns_per_conversation": 3,
        "history_tokens": 500,
        "within_ttl_share": 1,
    }
    assert (
        "from the usage log: the model, the requests a day, the gaps between requests, the turns"
        in assumed(report)
    )
    assert not report["findings"][0]["evidence"]["confirmed"]


def test_the_command_line_wins_over_the_log(workspace):
    report = joined(
        workspace, program(CLOCK), records([None] * 12), "--model", "gpt-4o", "--requests-per-day", "7"
    )
    (prompt,) = report["prompts"]
    assert (prompt["model"], prompt["traffic"]["requests_per_day"]) == ("gpt-4o", 7)
    assert "from the usage log: the gaps between requests" in assumed(report)


def test_the_config_says_what_runs_behind_a_deployment_name(workspace):
    workspace.write({".prefixlint.yaml": "model: gpt-4o\n"})
    report = joined(workspace, program(CLOCK), records([None] * 4, model="prod-eu"))
    assert traffic(report) == [("answer", "gpt-4o", 4)]


def test_gaps_beyond_the_ttl_lower_the_cost(workspace):
    def cost(log):
        return joined(workspace, program(CLOCK), log)["findings"][0]["cost"]["usd_per_1k_requests"]

    bursts = [r for burst in range(3) for r in records([None] * 2, start=burst * 200_000)]
    assert cost(bursts) == pytest.approx(cost(records([None] * 6)) * 3 / 5)


def test_without_bodies_prompts_share_their_own_models_requests(workspace):
    source = HEADER + function(CLOCK, name="a") + function(NONCE, name="b")
    source += function(CLOCK, name="c", model='"gpt-4o-mini"') + function(CLOCK, name="d", model='"gpt-5"')
    log = records([None] * 12, model="gpt-4.1-2025-04-14") + records([None] * 4, model="gpt-4o-mini")
    report = joined(workspace, source, log)
    dated = "gpt-4.1-2025-04-14"
    assert traffic(report) == [("a", dated, 6), ("b", dated, 6), ("c", "gpt-4o-mini", 4), ("d", "gpt-5", 0)]
    assert report["summary"]["usage"] == {"requests": 16, "matched": 0, "shared": 16}
    assert "no request bodies to tell 2 prompts apart" in assumed(report)


def test_a_model_that_no_call_could_reach_is_charged_to_none(workspace):
    source = HEADER + "import anthropic\n" + function(CLOCK, model=repr(CLAUDE))
    source = source.replace("OpenAI().chat.completions", "anthropic.Anthropic().messages")
    report = joined(workspace, source, records([None] * 4))
    assert traffic(report) == [("answer", CLAUDE, 0)]
    assert "4 from no prompt that was found" in workspace.run("check", "--usage", "log.jsonl").stdout


def test_one_prompt_sent_to_several_models_is_priced_for_each(workspace):
    sent = asked(f"It is {time}. {RULES}" for time in TIMES)
    log = records(sent * 2) + records(sent, model="gpt-4o-mini") + records(sent[:1], model="gpt-5")
    report = joined(workspace, program(CLOCK, model="shop.model"), log)
    assert traffic(report) == [("answer", "gpt-4.1", 25), ("answer", "gpt-4o-mini", 12)]
    (finding,) = report["findings"]
    assert (finding["cost"]["model"], finding["evidence"]["requests"]) == ("gpt-4.1", 37)


def test_a_log_that_keeps_only_some_bodies_counts_every_request(workspace):
    sent = [
        each if n % 3 == 0 else None for n, each in enumerate(asked(f"It is {t}. {RULES}" for t in TIMES))
    ]
    report = joined(workspace, program(CLOCK), records(sent))
    assert report["summary"]["usage"] == {"requests": 12, "matched": 4, "shared": 8}
    assert report["prompts"][0]["traffic"]["requests_per_day"] == pytest.approx(A_DAY)


def test_a_few_calls_within_a_minute_do_not_price_a_clock_at_nothing(workspace):
    report = joined(workspace, program(CLOCK), records(asked([f"It is 12:00. {RULES}"] * 4), seconds=1))
    assert report["findings"][0]["cost"]["usd_per_1k_requests"] > 0


def test_several_logs_are_one(workspace):
    log = statuses(TIMES)
    Path("more.jsonl").write_text(lines(log[6:]) + "{broken\n")
    report = joined(workspace, OPAQUE, log[:6], "--usage", "more.jsonl")
    assert report["findings"][0]["evidence"]["compared"] == 11
    assert "skipped more.jsonl:7" in workspace.run("check", "--usage", "more.jsonl").stderr


def test_a_log_on_standard_input(workspace):
    workspace.write({"app.py": OPAQUE})
    result = CliRunner().invoke(main, ["check", "--usage", "-"], input=lines(statuses(TIMES)))
    assert result.exit_code == 1 and "<stdin>:2" in result.stdout


def test_a_comment_silences_it_and_is_not_unused_without_the_log(workspace):
    source = OPAQUE.replace('{RULES}"', '{RULES}"  # prefixlint: ignore[clock-in-prefix]')
    report = joined(workspace, source, statuses(TIMES))
    assert (places(report), report["summary"]["suppressed"]) == ([], 1)
    assert workspace.findings() == []


@pytest.mark.parametrize(
    ("source", "rules", "is_unused"),
    [
        (OPAQUE, "missing-breakpoint", True),
        (OPAQUE, "sliding-history", True),
        (program('system = f"It is TIME. {RULES}"'), "clock-in-prefix", True),
        (program('system = f"It is TIME. {RULES}"'), "clock-in-prefix, changing-text", False),
    ],
    ids=["no rule of a log", "no history", "fixed text", "marked as for a log"],
)
def test_other_comments_are_still_unused(workspace, source, rules, is_unused):
    workspace.write({"app.py": source.replace('{RULES}"', f'{{RULES}}"  # prefixlint: ignore[{rules}]')})
    assert [rule for rule, *_ in workspace.findings()] == ["unused-suppression"] * is_unused


def test_it_is_not_offered_as_fixable(workspace):
    assert places(joined(workspace, OPAQUE, statuses(TIMES)))
    assert "--fix" not in workspace.run("check", "--usage", "log.jsonl").stdout


def test_it_can_be_left_out_by_rule(workspace):
    assert places(joined(workspace, OPAQUE, statuses(TIMES), "--ignore", "clock-in-prefix")) == []


def test_a_baseline_accepts_it_and_a_run_without_the_log_keeps_the_entry(workspace):
    joined(workspace, OPAQUE, statuses(TIMES), "--write-baseline", "accepted.json")
    written = Path("accepted.json").read_text()
    summary = workspace.report("--baseline", "accepted.json", "--prune-baseline")["summary"]
    assert (summary["baseline_stale"], Path("accepted.json").read_text()) == (0, written)
    report = joined(workspace, "\n" + OPAQUE, statuses(TIMES), "--baseline", "accepted.json")
    assert (places(report), report["summary"]["baselined"]) == ([], 1)
    report = joined(workspace, OPAQUE, statuses(["well"] * 4), "--baseline", "accepted.json")
    assert report["summary"]["baseline_stale"] == 1


def test_it_is_not_new_in_a_pull_request_that_leaves_it_alone(workspace):
    workspace.commit({"app.py": OPAQUE})
    report = joined(workspace, OPAQUE + "# An edit.\n", statuses(TIMES), "--base", "HEAD")
    assert (places(report), report["comparison"]["unchanged"]) == ([], 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--usage", "absent.jsonl"], "no such file"),
        (["--usage", "app.py"], "no usable record"),
        (["--usage", "log.jsonl", "--output", "log.jsonl"], "would overwrite the log"),
        (["--usage", "-", "--base", "HEAD"], "reads a log twice"),
        (["--usage", "log.jsonl", "a", "b"], "one project"),
        (["--usage", "log.jsonl", "--fix"], "fix without --usage"),
        (["--date-order", "dmy"], "give --usage too"),
    ],
)
def test_a_wrong_call_is_refused(workspace, arguments, cause):
    log = lines(statuses(TIMES))
    workspace.write(
        {"app.py": OPAQUE, "log.jsonl": log, "a/.prefixlint.yaml": "{}", "b/.prefixlint.yaml": "{}"}
    )
    assert cause in workspace.error("check", *arguments)
    assert Path("log.jsonl").read_text() == log


def test_the_option_that_an_ambiguous_log_asks_for_settles_it(workspace):
    workspace.write(
        {"app.py": program(CLOCK), "log.csv": "date,prompt_tokens,cached_tokens\n01/02/2026,2000,0\n"}
    )
    assert "--date-order dmy" in workspace.error("check", "--usage", "log.csv")
    assert traffic(workspace.report("--usage", "log.csv", "--date-order", "dmy")) == [
        ("answer", "gpt-4.1", 1)
    ]


def test_show_tells_prompts_with_one_call_site_apart(workspace):
    source = HEADER + (
        "def send(system):\n"
        '    OpenAI().responses.create(model="gpt-4.1", instructions=system, input="Hi")\n'
        'def a():\n    send("Be kind. " + RULES)\n'
        'def b():\n    send("Be brief. " + RULES)\n'
    )
    workspace.write({"app.py": source})
    headings = [line for line in workspace.run("show").stdout.splitlines() if line.startswith("app.py")]
    assert headings == [f"app.py:6 in send, called from app.py:{line}" for line in (8, 10)]


def test_prices_in_assumptions_have_cents_and_lose_no_place(workspace):
    workspace.write({"app.py": program(CLOCK), ".prefixlint.yaml": "prices: {input: 0.3, read: 0.025}\n"})
    assert "$0.30 in place of $0.025 for a million tokens" in assumed(workspace.report())
