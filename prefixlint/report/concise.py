"""One line for each finding, in the form that editors and grep understand."""

from prefixlint.model.report import Finding, Report
from prefixlint.report.escaping import log_text, visible
from prefixlint.report.summary import comparison_sentence, summary
from prefixlint.report.terminal import Ink
from prefixlint.report.wording import place, price_phrase, standing


def render(report: Report, *, colour: bool = False) -> str:
    ink = Ink(colour)
    lines = [_line(finding, ink) for finding in report.findings]
    if report.comparison:
        lines.append(visible(comparison_sentence(report, report.comparison)))
    return log_text([*lines, *summary(report)])


def _line(finding: Finding, ink: Ink) -> str:
    where = ink("bold", visible(place(finding.locations[0].site, column=True)))
    title = ink(finding.severity, f"{finding.severity}[{visible(finding.rule)}]")
    price = "; ".join(filter(None, (price_phrase(finding.cost), standing(finding))))
    return f"{where}: {title} {visible(finding.message)}" + (ink("dim", f" [{price}]") if price else "")
