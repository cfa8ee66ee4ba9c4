"""What the formats that attach a plain message to a line of a file have in common."""

from prefixlint.model.report import Finding
from prefixlint.model.site import Site
from prefixlint.report import trail
from prefixlint.report.escaping import visible
from prefixlint.report.wording import explanation


def in_file(site: Site) -> Site:
    """The site itself or, for a notebook, the top of the file, since its lines count within a cell."""
    return Site(site.path, 1, 1, 1, 1) if site.cell else site


def located(text: str, site: Site) -> str:
    """The text, preceded by the cell and line if the site is in a notebook."""
    return f"cell {site.cell}, line {site.line}: {text}" if site.cell else text


def message_lines(finding: Finding, unknown_models: frozenset[str]) -> list[str]:
    first = finding.locations[0]
    details = (*trail.listed(finding, [first]), *explanation(finding, unknown_models))
    lines = [located(finding.message, first.site), *(f"{name}: {text}" for name, text in details)]
    return [visible(line) for line in lines]
