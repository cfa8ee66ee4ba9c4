"""One value can enter several prompts. Each placement is silenced, or accepted, on its own."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from prefixlint.model.report import Finding, Location, Prompt
from prefixlint.model.site import Site


def placements(finding: Finding) -> list[Location]:
    """A finding that places nothing, such as a missing breakpoint, has the line to edit instead."""
    return [at for at in finding.locations if at.role == "placed"] or [finding.locations[0]]


def origin(finding: Finding) -> Location:
    return next((at for at in finding.locations if at.role == "made"), finding.locations[0])


def prompts_of(finding: Finding, placement: Location, prompts: Mapping[str, Prompt]) -> list[Prompt]:
    """The finding's prompts that the placement is in; all of them where that cannot be told."""
    affected = [prompts[id] for id in finding.prompts if id in prompts]
    holding = [
        prompt
        for prompt in affected
        if any(piece.site and _overlap(piece.site, placement.site) for piece in prompt.segments)
    ]
    return holding or affected


def _overlap(a: Site, b: Site) -> bool:
    return (
        (a.path, a.cell) == (b.path, b.cell)
        and (a.line, a.column) < (b.end_line, b.end_column)
        and (b.line, b.column) < (a.end_line, a.end_column)
    )


def keeping(finding: Finding, kept: Sequence[Location], prompts: Mapping[str, Prompt]) -> Finding:
    """The finding without its other placements, and without the prompts that only they enter."""
    dropped = [at for at in placements(finding) if at not in kept]
    if not dropped:
        return finding
    gone = {prompt.id for at in dropped for prompt in prompts_of(finding, at, prompts)}
    gone -= {prompt.id for at in kept for prompt in prompts_of(finding, at, prompts)}
    remaining = tuple(id for id in finding.prompts if id not in gone)
    unsent = {prompts[id].site for id in gone} - {prompts[id].site for id in remaining if id in prompts}
    locations = [
        at for at in finding.locations if at not in dropped and not (at.role == "sent" and at.site in unsent)
    ]
    if finding.locations[0] in dropped:
        locations.sort(key=lambda at: at != kept[0])
    return replace(finding, locations=tuple(locations), prompts=remaining)
