"""The default format: each finding with its source lines, price and advice."""

from collections.abc import Iterator

from prefixlint.model.report import Comparison, Finding, Report
from prefixlint.report import trail, wording
from prefixlint.report.escaping import log_text, visible
from prefixlint.report.snippet import gutter_width, snippet
from prefixlint.report.summary import (
    changed_prompts,
    comparison_sentence,
    cost_change,
    prefix_change,
    summary,
)
from prefixlint.report.terminal import Ink


def render(report: Report, *, colour: bool = False) -> str:
    ink = Ink(colour)
    unknown = wording.unknown_models(report)
    footnotes = wording.assumptions(report)
    lines: list[str] = []
    for finding in report.findings:
        lines += [*_finding(finding, unknown, footnotes, ink), ""]
    if footnotes:
        lines.append(ink("bold", "Assumptions:"))
        lines += [ink("dim", f"  [{number}] {visible(text)}") for text, number in footnotes.items()]
        lines.append("")
    if report.comparison:
        lines += [*_comparison(report, report.comparison, ink), ""]
    return log_text([*lines, *(ink("bold", line) for line in summary(report))])


def headline(finding: Finding, ink: Ink) -> str:
    title = ink(finding.severity, f"{finding.severity}[{visible(finding.rule)}]")
    return title + ink("bold", f": {visible(finding.message)}")


def _finding(finding: Finding, unknown: frozenset[str], footnotes: dict[str, int], ink: Ink) -> Iterator[str]:
    yield headline(finding, ink)
    drawn = trail.drawn(finding)
    yield from snippet(drawn, finding.severity, ink)
    bullet = ink("gutter", f"{' ' * gutter_width(drawn)} =")
    numbers = ", ".join(map(str, sorted({footnotes[text] for text in finding.cost.assumptions})))
    for name, text in (*trail.listed(finding, drawn), *wording.explanation(finding, unknown)):
        footnote = ink("dim", f" [{numbers}]") if name == "cost" and numbers else ""
        yield f"{bullet} {ink('bold', name)}: {visible(text)}{footnote}"


def _comparison(report: Report, comparison: Comparison, ink: Ink) -> Iterator[str]:
    yield ink("bold", visible(comparison_sentence(report, comparison)))
    for finding in comparison.fixed:
        where = wording.place(finding.locations[0].site)
        yield f"  {ink('good', 'fixed')} {visible(f'{where}: {finding.rule}: {finding.message}')}"
    for change in changed_prompts(comparison):
        yield f"  prompt {visible(f'{wording.place(change.site)} {change.symbol}'.rstrip())}"
        yield f"    stable prefix: {prefix_change(change)}"
        yield f"    avoidable cost per 1,000 requests: {cost_change(change)}"
