"""One finding can stand for a value in several requests. Each is silenced, or accepted, on its own."""

from collections.abc import Sequence

from msgspec.structs import replace

from prefixlint.model.report import Finding, Location


def occurrences(finding: Finding) -> tuple[Finding, ...]:
    return finding.occurrences or (finding,)


def placements(finding: Finding) -> list[Location]:
    """A finding that places nothing, such as a missing breakpoint, has the line to edit instead."""
    return [at for at in finding.locations if at.role == "placed"] or [finding.locations[0]]


def origin(finding: Finding) -> Location:
    """Of several, the first in the source: their order in the finding changes with their costs."""
    made = [at for at in finding.locations if at.role == "made"]
    return min(made, key=lambda at: at.site, default=finding.locations[0])


def keeping(finding: Finding, kept: Sequence[Finding]) -> Finding:
    """The finding with only some of its occurrences, and the message, severity and cost of the first."""
    if tuple(kept) == occurrences(finding):
        return finding
    locations: dict[object, Location] = {}
    for each in kept:
        paths = {at.site.path for at in locations.values()}
        for at in each.locations:
            # One trail is enough, but a file on any trail must still report the finding.
            if at.role not in ("via", "stranded") or at.site.path not in paths:
                locations.setdefault((at.role, at.site), at)
    return replace(
        kept[0],
        locations=tuple(locations.values()),
        prompts=tuple(dict.fromkeys(id for each in kept for id in each.prompts)),
        occurrences=tuple(kept),
    )
