"""Telling the user what a run passed over."""

from prefixlint.cli.console import warn, warn_of_skipped
from prefixlint.model.report import Report


def warn_of_omissions(report: Report) -> None:
    warn_of_skipped(report.skipped)
    for notice in report.notices:
        warn(notice)
