"""The output formats. Each is a module of the format's name, drawn from a Report alone."""

from importlib import import_module

from msgspec.structs import replace

from prefixlint.findings.secrets import masked_finding, masked_prompt
from prefixlint.model.report import Report

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab", "markdown", "html")
FOR_TERMINALS = ("text", "concise")


def render(report: Report, format: str, *, colour: bool = False) -> str:
    """The whole output, ending in a newline. It can always be encoded as UTF-8."""
    report = _without_secrets(report, quotes_prompts=format == "html")
    draw = import_module(f"{__name__}.{format}").render
    output: str = draw(report, colour=colour) if format in FOR_TERMINALS else draw(report)
    return output


def _without_secrets(report: Report, *, quotes_prompts: bool) -> Report:
    comparison = report.comparison
    return replace(
        report,
        findings=tuple(map(masked_finding, report.findings)),
        hidden_notes=tuple(map(masked_finding, report.hidden_notes)),
        prompts=tuple(map(masked_prompt, report.prompts)) if quotes_prompts else report.prompts,
        comparison=comparison and replace(comparison, fixed=tuple(map(masked_finding, comparison.fixed))),
    )
