"""Which of a finding's locations a format shows, and in what order."""

from collections.abc import Iterator, Sequence

from prefixlint.model.report import Finding, Location, LocationRole
from prefixlint.report.wording import place, some

MAX_DRAWN = 3
"""Source lines for each of `made` and `placed`. A value used in dozens of prompts must not fill screens."""
MAX_LISTED = 3
"""Places named on one line. JSON, SARIF and HTML have them all."""

_FLOW: tuple[LocationRole, ...] = ("made", "via", "placed", "stranded", "sent")


def in_flow_order(finding: Finding) -> list[Location]:
    """From where the value is made to where it is sent, with one `via` for each line."""
    by_role = {role: [each for each in finding.locations if each.role == role] for role in _FLOW}
    via = list({place(each.site): each for each in by_role["via"]}.values())
    placed = by_role["placed"]
    # Steps are in order, but do not say on which side of the placement they lie.
    ahead = max((n for n, step in enumerate(via, 1) if placed and _leads_to(step, placed[0])), default=0)
    return [*by_role["made"], *via[:ahead], *placed, *via[ahead:], *by_role["stranded"], *by_role["sent"]]


def _leads_to(step: Location, placed: Location) -> bool:
    """Whether it comes earlier in the same function."""
    here, there = step.site, placed.site
    same_function = (here.path, here.cell, step.symbol) == (there.path, there.cell, placed.symbol)
    return same_function and here.end_line < there.line


def drawn(finding: Finding) -> list[Location]:
    """The locations whose source lines are worth their room. The line to edit comes first."""
    by_site = {finding.locations[0].site: finding.locations[0]}
    for role in ("placed", "made"):
        for location in [each for each in finding.locations if each.role == role][:MAX_DRAWN]:
            by_site.setdefault(location.site, location)
    return list(by_site.values())


def listed(finding: Finding, shown: Sequence[Location]) -> Iterator[tuple[str, str]]:
    """For each role, a name and the places that are not shown already."""
    shown_places = {place(location.site) for location in shown}
    shown_roles = {location.role for location in shown}
    for role in _FLOW:
        places = dict.fromkeys(place(each.site) for each in finding.locations if each.role == role)
        if others := [each for each in places if each not in shown_places]:
            name = "strands" if role == "stranded" else role
            yield f"also {name}" if role in shown_roles else name, some(others, MAX_LISTED)
