"""GitHub-flavoured Markdown, for a job summary or a pull-request comment."""

import re
from collections.abc import Iterator, Sequence

from prefixlint.model.report import Comparison, Finding, Report
from prefixlint.report import trail, wording
from prefixlint.report.escaping import visible
from prefixlint.report.snippet import snippet
from prefixlint.report.summary import (
    changed_prompts,
    comparison_sentence,
    cost_change,
    prefix_change,
    summary,
)
from prefixlint.report.terminal import Ink

MAX_BYTES = 60_000
"""GitHub refuses a comment of over 65,536 characters. The rest is for what a workflow puts around it."""
MAX_DETAILED = 10
"""Findings shown with their source. Few readers of a comment go further, so the others get a row each."""

# Each section has its own share of MAX_BYTES, so that a long one cannot push out those behind it.
_DETAILS_SHARE = 0.35
_TABLE_SHARE = 0.25
_LIST_SHARE = 0.09

# Backslashes do not stop mentions, references, links and emoji: only a code span does.
_CODE_OR_LIVE_WORD = re.compile(
    r"`([^`]+)`|(?<![^\s`])([^\s`]*(?:@|[#!]\d|://|www\.|:[\w+-]+:|GH-\d)[^\s`]*)"
)
_MARKUP = re.compile(r"[\\`*_~\[\]<>&$#]|^[-+:]|(?<=\d)[.)](?= |$)")


def render(report: Report) -> str:
    unknown = wording.unknown_models(report)
    findings = report.findings
    details = _fitting([_detail(finding, unknown) for finding in findings[:MAX_DETAILED]], _DETAILS_SHARE)
    blocks = ["## prefixlint", *map(_prose, summary(report))]
    if report.comparison:
        blocks += _comparison(report, report.comparison)
    blocks += details
    blocks += _table(
        "More findings",
        ("Severity", "Rule", "Where", "Finding", "Cost"),
        [_finding_cells(finding) for finding in findings[len(details) :]],
        _TABLE_SHARE,
    )
    blocks += _folded("Assumptions", [_prose(text) for text in wording.assumptions(report)])
    blocks += _folded(
        "Skipped files", [f"{_code(each.path)}: {_prose(each.reason)}" for each in report.skipped]
    )
    return "\n\n".join(blocks) + "\n"


def _detail(finding: Finding, unknown: frozenset[str]) -> str:
    drawn = trail.drawn(finding)
    source = "\n".join(snippet(drawn, finding.severity, Ink(colour=False)))
    fence = "``" + _backticks(source)
    return "\n".join(
        [
            f"### {finding.severity.capitalize()}: {_code(finding.rule)} at {_where(finding)}\n",
            f"{_prose(finding.message)}\n",
            f"{fence}text\n{source}\n{fence}\n",
            *(f"- **{name}:** {_code(places)}" for name, places in trail.listed(finding, drawn)),
            *(f"- **{name}:** {_prose(text)}" for name, text in wording.explanation(finding, unknown)),
        ]
    )


def _finding_cells(finding: Finding) -> tuple[str, ...]:
    price = wording.price_phrase(finding.cost) or "not priced"
    price = "; ".join(filter(None, (price, wording.standing(finding))))
    return finding.severity, _code(finding.rule), _where(finding), _prose(finding.message), _prose(price)


def _comparison(report: Report, comparison: Comparison) -> Iterator[str]:
    yield _prose(comparison_sentence(report, comparison))
    changes = [
        (
            f"{_code(wording.place(change.site))} {_code(change.symbol)}".rstrip(),
            _prose(prefix_change(change)),
            _prose(cost_change(change)),
        )
        for change in changed_prompts(comparison)
    ]
    headings = ("Prompt", "Stable prefix", "Avoidable cost per 1,000 requests")
    yield from _table("Changed prompts", headings, changes, _LIST_SHARE)
    fixed = [(_code(each.rule), _where(each), _prose(each.message)) for each in comparison.fixed]
    yield from _table("Fixed", ("Rule", "Was at", "Finding"), fixed, _LIST_SHARE)


def _table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]], share: float) -> Iterator[str]:
    if rows:
        kept = _fitting([_row(cells) for cells in rows], share)
        yield f"### {title}"
        yield "\n".join([_row(headings), _row(["---"] * len(headings)), *kept])
        yield from _omitted(len(rows) - len(kept))


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _folded(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        kept = _fitting([f"- {item}" for item in items], _LIST_SHARE)
        yield f"<details><summary>{title} ({len(items):,})</summary>"
        yield "\n".join(kept)
        yield from _omitted(len(items) - len(kept))
        yield "</details>"


def _omitted(number: int) -> Iterator[str]:
    if number:
        yield f"{number:,} more would not fit in a comment. `--format html` has them all."


def _fitting(blocks: list[str], share: float) -> list[str]:
    room = share * MAX_BYTES
    for index, block in enumerate(blocks):
        room -= len(block.encode()) + len("\n\n")
        if room < 0:
            return blocks[:index]
    return blocks


def _where(finding: Finding) -> str:
    return _code(wording.place(finding.locations[0].site))


def _backticks(text: str) -> str:
    """A run of backticks longer than any in the text."""
    return "`" * (1 + max(map(len, re.findall("`+", text)), default=0))


def _code(text: str) -> str:
    if not text:
        return ""
    fence, shown = _backticks(text), visible(text)
    padding = " " if "`" in text or text != text.strip(" ") else ""
    return f"{fence}{padding}{shown}{padding}{fence}"


def _prose(text: str) -> str:
    """Inert text, in which only a pair of backticks keeps its meaning."""
    # The split gives plain text, a quoted span and a live word, in turn.
    parts = _CODE_OR_LIVE_WORD.split(text.strip(" "))
    result = ""
    for index, part in enumerate(parts):
        if part and index % 3 == 0:
            result += _MARKUP.sub(r"\\\g<0>", visible(part))
        elif part:
            # Backticks that touch would read as one longer run.
            result += (" " if result.endswith("`") else "") + _code(part)
    return result
