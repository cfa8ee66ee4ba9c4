import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from prefixlint.model.report import Skipped
from prefixlint.report import render
from prefixlint.report.markdown import MAX_BYTES, MAX_DETAILED
from tests.report.samples import COMPARISON, COST, REPORT, large_report, report_full_of, report_with

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
GITHUB_COMMENT_LIMIT = 65_536
FRAGMENTS = [
    *"`|\\*_~#-+=:>![]()<&$ \na",
    "```",
    "1. ",
    "@team",
    "#12",
    "<b>",
    "&lt;",
    "www.a.test",
    ":tada:",
]


def tokens(report):
    return PARSER.parse(render(report, "markdown"))


def inline(report, kind):
    return [child.content for token in tokens(report) for child in token.children or () if child.type == kind]


def structure(report):
    """Every block and inline element but text and code spans."""
    elements = [each for token in tokens(report) for each in (token, *(token.children or ()))]
    return [each.type for each in elements if each.type not in ("text", "code_inline")]


PLAIN_STRUCTURE = structure(report_full_of("plain"))


def test_a_finding_has_its_source_price_and_advice():
    output = render(REPORT, "markdown")
    assert "### Error: `clock-in-prefix` at `app/context.py:93`" in output
    assert "93 | {now} ({tz})" in next(token.content for token in tokens(REPORT) if token.type == "fence")
    assert "- **cost:** \\$11.36 per 1,000 requests" in output
    assert "- every request falls in a new minute" in output


def test_a_comparison():
    texts = inline(replace(REPORT, comparison=COMPARISON), "text")
    assert "Compared with origin/main (0123456789): 1 new, 1 fixed, 3 unchanged." in texts
    assert {"5,642 -> 72 tokens (-5,570)", "$0.00 -> $8.36 (+$8.36)", "a set has no fixed order"} <= set(
        texts
    )


def test_a_huge_report_fits_in_a_comment_and_counts_what_it_leaves_out():
    report = large_report(1000)
    findings = tuple(
        replace(each, help="字" * 450, cost=replace(COST, assumptions=(each.fingerprint * 9,)))
        for each in report.findings
    )
    report = replace(
        report,
        findings=findings,
        skipped=(Skipped("old.py", "syntax"),) * 1000,
        comparison=replace(COMPARISON, fixed=findings, prompts=COMPARISON.prompts * 300),
    )
    output = render(report, "markdown")
    assert 0.9 * MAX_BYTES < len(output.encode()) <= MAX_BYTES < GITHUB_COMMENT_LIMIT
    assert output.count("### Error") == MAX_DETAILED
    omitted = [int(number) for number in re.findall(r"(\d+) more would not fit", output)]
    assert len(omitted) == 5
    assert MAX_DETAILED + output.count("\n| error |") + omitted[2] == 1000


def test_mentions_references_links_and_emoji_are_set_as_code():
    report = report_with(message="ask @team about #12 at https://a.test :tada: with `json.dumps`")
    assert {"@team", "#12", "https://a.test", ":tada:", "json.dumps"} <= set(inline(report, "code_inline"))


def test_a_path_keeps_every_character():
    path = "`a`|b\\|*c*"
    assert inline(report_full_of(path), "code_inline").count(f"{path}:3") == 3


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=6).map("".join).filter(str.strip))
def test_no_text_changes_the_structure_or_notifies_anyone(text):
    report = report_full_of(text)
    assert structure(report) == PLAIN_STRUCTURE
    assert not [each for each in inline(report, "text") if re.search(r"@|#\d|www\.|:tada:", each)]
