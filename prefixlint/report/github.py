"""GitHub Actions workflow commands, which the runner turns into annotations."""

from prefixlint.model.report import Finding, Report
from prefixlint.report.annotation import in_file, message_lines
from prefixlint.report.escaping import visible
from prefixlint.report.summary import summary
from prefixlint.report.wording import unknown_models

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    unknown = unknown_models(report)
    commands = [_command(finding, unknown) for finding in report.findings]
    return "\n".join([*commands, *summary(report), ""])


def _command(finding: Finding, unknown: frozenset[str]) -> str:
    site = in_file(finding.locations[0].site)
    properties: dict[str, object] = {"file": site.path, "line": site.line, "endLine": site.end_line}
    # Columns are allowed only on an annotation of one line.
    if site.line == site.end_line:
        properties |= {"col": site.column, "endColumn": site.end_column}
    properties["title"] = f"prefixlint ({finding.rule})"
    pairs = (f"{key}={visible(str(value)).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    message = "\n".join(message_lines(finding, unknown)).translate(_MESSAGE_ESCAPES)
    return f"::{_COMMANDS[finding.severity]} {','.join(pairs)}::{message}"
