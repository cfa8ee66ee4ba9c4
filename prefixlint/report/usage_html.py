"""`usage` as one self-contained page, with no script. It shares the audit's colours and type."""

from pathlib import Path

from prefixlint import __version__
from prefixlint.model.usage import LogComparison, UsageReport
from prefixlint.report import usage_charts, usage_comparison, usage_figures
from prefixlint.report.escaping import visible
from prefixlint.report.pages import environment_for

_PAGE = Path(__file__).with_name("usage_page")


def render(report: UsageReport, *, show_text: bool = False, comparison: LogComparison | None = None) -> str:
    """With a comparison, `report` is that of the log from after."""
    environment = environment_for(_PAGE)
    environment.filters["visible"] = visible
    return environment.get_template("usage.html").render(
        report=report,
        comparison=comparison,
        compared=usage_comparison,
        figures=usage_figures,
        frame=usage_charts,
        charts=usage_charts.charts(report),
        excerpts=list(usage_figures.excerpts(report)) if show_text else [],
        version=__version__,
    )
