import re

import pytest
from msgspec.structs import replace

from prefixlint.model.decision import Reason
from prefixlint.model.report import Cost, Location, Report, Skipped
from prefixlint.model.site import Site
from prefixlint.report import render
from prefixlint.report.excerpt import LEAD_COLUMNS, MAX_COLUMNS
from prefixlint.report.trail import MAX_DRAWN, MAX_LISTED
from prefixlint.report.wording import usd
from tests.report.samples import CHAT, CLOCK, COMPARISON, COST, MADE, PLACED, REPORT, at, report_with


def text(report):
    return render(report, "text")


def source_and_carets(location):
    lines = text(report_with(locations=(location,))).splitlines()
    return tuple(line.split(" | ", 1)[1] for line in lines[3:5])


def test_a_finding_in_full():
    assert text(REPORT).splitlines() == [
        "error[clock-in-prefix]: the time changes every minute, ahead of 5,570 tokens that could be cached",
        "  --> app/context.py:93:1",
        "   |",
        '77 |     now = datetime.now().strftime("%Y-%m-%d %H:%M")',
        "   |           -------------- made here",
        "...",
        "93 | {now} ({tz})",
        "   | ^^^^^ placed in the system prompt here",
        "   |",
        "   = via: app/context.py:40",
        "   = strands: app/guide.md:1",
        "   = sent: app/llm.py:153",
        "   = facts: certain gain of 5,570 tokens and the history; traced; sent repeatedly",
        "   = prefix: 72 tokens stable, 5,642 after the fix; gpt-4.1 caches from 1,024",
        "   = cost: $11.36 per 1,000 requests on gpt-4.1, at $1.50 for each 1,000 tokens of history [1]",
        "   = help: move it to the newest user message, or keep only the date",
        "",
        "Assumptions:",
        "  [1] every request falls in a new minute",
        "",
        "1 error, 2 notes hidden (--notes). 1 prompt in 212 files, 1 only partly seen.",
        "Avoidable cost: $11.36 for 1,000 requests to 1 prompt.",
    ]


def test_concise_is_one_line_a_finding():
    assert render(REPORT, "concise").splitlines()[:2] == [
        f"app/context.py:93:1: error[clock-in-prefix] {CLOCK.message} [$11.36 per 1,000 requests]",
        "1 error, 2 notes hidden (--notes). 1 prompt in 212 files, 1 only partly seen.",
    ]


@pytest.mark.parametrize("format", ["text", "concise"])
def test_colour_adds_only_colour(format):
    coloured = render(REPORT, format, colour=True)
    assert "\x1b[1;31merror[clock-in-prefix]\x1b[0m" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == render(REPORT, format)


@pytest.mark.parametrize(
    ("source", "shown", "indent", "carets"),
    [
        ("\tx = 时间", "    x = 时间", 8, 4),
        ("现在 = 时间", "现在 = 时间", 7, 4),
        ("e\u0301🙂 时间\r\n", "e\u0301🙂 时间", 4, 4),
        ("\x1b[0m 时间", "\\x1b[0m 时间", 8, 4),
    ],
)
def test_carets_stand_under_the_span(source, shown, indent, carets):
    location = at("placed", 1, source, "时间", "here")
    assert source_and_carets(location) == (shown, " " * indent + "^" * carets + " here")


def test_a_long_line_is_cut_around_the_span():
    source, carets = source_and_carets(at("placed", 1, "a" * 5000 + "{now}" + "b" * 5000, "{now}", "here"))
    assert len(source) == MAX_COLUMNS
    assert source.startswith("..." + "a" * LEAD_COLUMNS + "{now}b") and source.endswith("b...")
    assert carets == " " * source.index("{now}") + "^^^^^ here"


def test_a_long_span_is_cut():
    source, carets = source_and_carets(at("placed", 1, "x" * 500, "x" * 500, "here"))
    assert (source, carets) == ("x" * (MAX_COLUMNS - 3) + "...", "^" * (MAX_COLUMNS - 3) + " here")


def test_a_span_of_several_lines_is_marked_to_the_end_of_its_first():
    location = Location("placed", Site("a.py", 4, 5, 9, 2), "here", "x = call(")
    assert source_and_carets(location) == ("x = call(", "    ^^^^^ here")


def test_two_spans_on_one_line_share_it():
    source = 'f"It is {now()}"'
    output = text(report_with(locations=(at("placed", 1, source, "{now()}"), at("made", 1, source, "now()"))))
    assert f" 1 | {source}\n   |         ^^^^^^^ placed here\n   |          ----- made here\n" in output


def test_another_file_gets_its_own_block():
    made = replace(MADE, site=replace(MADE.site, path="app/clock.py"))
    assert "   |\n  --> app/clock.py:77:11\n   |\n77 | " in text(report_with(locations=(PLACED, made)))


def test_a_notebook_names_cell_and_line():
    report = report_with(locations=(at("placed", 2, "x", "x", path="a.ipynb", cell=4),))
    assert "--> a.ipynb:cell 4:2:1" in text(report)
    assert render(report, "concise").startswith("a.ipynb:cell 4:2:1: ")


def test_many_places_are_drawn_then_listed_then_counted():
    lines = range(1, MAX_DRAWN + MAX_LISTED + 3)
    output = text(report_with(locations=tuple(at("placed", line, "x", "x", path="a.py") for line in lines)))
    assert output.count("^ placed here") == MAX_DRAWN
    assert "= also placed: a.py:4, a.py:5, a.py:6 and 2 more\n" in output


@pytest.mark.parametrize(
    ("cost", "line"),
    [
        (
            Cost("m", True, 0, False, 0.0, reason="too short"),
            "$0.00 per 1,000 requests on m (assumed); too short",
        ),
        (Cost("m", False, 0, False, None, reason="the API rejects it"), "not priced; the API rejects it"),
        (Cost("m", False, 9, False, 2.0, 600.0), "$2.00 per 1,000 requests ($600.00 a month) on m"),
        (
            Cost("m", False, 0, False, 3.0, None, 1.5),
            "$3.00 per 1,000 requests on m, at $1.50 for each 1,000 tokens of history",
        ),
    ],
)
def test_prices(cost, line):
    assert f"= cost: {line}\n" in text(report_with(cost=cost))


def test_an_unknown_model_is_named_as_unknown():
    report = report_with(cost=Cost("acme-1", False, 9, False, None, reason="no price is known"))
    report = replace(report, prompts=(replace(CHAT, model="acme-1", model_known=False),))
    assert "= cost: not priced on acme-1 (unknown model); no price is known\n" in text(report)


def test_a_note_says_why_it_is_one():
    assert f"= only a note: {Reason.SLOW.value}\n" in text(report_with(severity="note", reason=Reason.SLOW))
    assert "only a note" not in text(REPORT)


@pytest.mark.parametrize(
    ("amount", "shown"),
    [(0, "$0.00"), (1e-6, "<$0.0001"), (0.004, "$0.0040"), (8.125, "$8.13"), (12345.6, "$12,345.60")],
)
def test_amounts(amount, shown):
    assert usd(amount) == shown


def test_an_assumption_is_printed_once():
    other = replace(CLOCK, cost=replace(COST, assumptions=("five turns", *COST.assumptions)))
    output = text(replace(REPORT, findings=(CLOCK, other)))
    assert "history [1]\n" in output and "history [1, 2]\n" in output
    assert "Assumptions:\n  [1] every request falls in a new minute\n  [2] five turns\n\n" in output


def test_no_prompt_is_not_a_clean_bill():
    assert text(Report((), (), 3)) == "No prompts found in 3 files, so no prompt was checked.\n"


def test_the_summary_counts_what_is_left_out():
    left_out = {"suppressed": 2, "baselined": 3, "baseline_stale": 1, "fixed": 4, "notes_hidden": 1}
    report = Report((), (replace(CHAT, complete=True),), 9, (Skipped("old.py", "syntax"),), **left_out)
    assert text(report) == (
        "No findings, 4 fixed, 1 note hidden (--notes), 2 suppressed, 3 in the baseline,"
        " 1 stale baseline entry. 1 prompt in 9 files. 1 file skipped.\n"
    )


def test_a_comparison():
    output = text(replace(REPORT, comparison=COMPARISON))
    assert output[output.index("Compared") : output.index("\n\n1 new error,")].splitlines() == [
        "Compared with origin/main (0123456789): 1 new, 1 fixed, 3 unchanged.",
        "  fixed app/context.py:93: unstable-order: a set has no fixed order",
        "  prompt app/llm.py:153 Agent.reply",
        "    stable prefix: 5,642 -> 72 tokens (-5,570)",
        "    avoidable cost per 1,000 requests: $0.00 -> $8.36 (+$8.36)",
        "  prompt app/context.py:6 added",
        "    stable prefix: 2,000 tokens (new prompt)",
        "    avoidable cost per 1,000 requests: $0.00",
        "  prompt app/context.py:7 removed",
        "    stable prefix: was 300 tokens (prompt removed)",
        "    avoidable cost per 1,000 requests: was $1.00",
    ]
