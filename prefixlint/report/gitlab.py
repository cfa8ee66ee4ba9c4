"""A GitLab Code Quality report."""

from prefixlint.model.report import Finding, Report
from prefixlint.report.annotation import in_file, located
from prefixlint.report.escaping import json_text, visible
from prefixlint.report.wording import price_phrase, standing

_SEVERITIES = {"error": "major", "warning": "minor", "note": "info"}


def render(report: Report) -> str:
    return json_text([_issue(finding) for finding in report.findings])


def _issue(finding: Finding) -> dict[str, object]:
    site = finding.locations[0].site
    lines = in_file(site)
    # A merge request shows the description and nothing else.
    parts = (located(finding.message, site), price_phrase(finding.cost), standing(finding), finding.help)
    return {
        "type": "issue",
        "check_name": finding.rule,
        "description": visible("; ".join(filter(None, parts))),
        "categories": ["Performance"],
        "severity": _SEVERITIES[finding.severity],
        "fingerprint": finding.fingerprint,
        "location": {"path": site.path, "lines": {"begin": lines.line, "end": lines.end_line}},
    }
