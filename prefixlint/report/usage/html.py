"""`usage` as one self-contained page, with no script. It shares the audit's colours and type."""

from pathlib import Path

from prefixlint import __version__
from prefixlint.model.usage import LogComparison, UsageReport
from prefixlint.report.escaping import visible
from prefixlint.report.pages import environment_for
from prefixlint.report.usage import charts, figures
from prefixlint.report.usage import comparison as compared

_PAGE = Path(__file__).with_name("page")


def render(report: UsageReport, *, show_text: bool = False, comparison: LogComparison | None = None) -> str:
    """The page. With a comparison, `report` is that of the later log."""
    environment = environment_for(_PAGE)
    environment.filters["visible"] = visible
    return environment.get_template("usage.html").render(
        report=report,
        comparison=comparison,
        compared=compared,
        figures=figures,
        frame=charts,
        charts=charts.charts(report),
        excerpts=list(figures.excerpts(report)) if show_text else [],
        version=__version__,
    )
