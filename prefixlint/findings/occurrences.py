"""One finding can stand for a value in several requests. Each is silenced, or accepted, on its own."""

from collections.abc import Sequence
from itertools import chain

from msgspec.structs import replace

from prefixlint.model.report import Finding, Location, LogEvidence


def occurrences(finding: Finding) -> tuple[Finding, ...]:
    return finding.occurrences or (finding,)


def placements(finding: Finding) -> list[Location]:
    """The `placed` locations, or the line to edit for a finding that has none, as a missing marker."""
    return [at for at in finding.locations if at.role == "placed"] or [finding.locations[0]]


def origin(finding: Finding) -> Location:
    """The `made` location that comes first in the source, or else the line to edit.

    Their order in the finding is no guide, since it changes with their costs.
    """
    made = [at for at in finding.locations if at.role == "made"]
    return min(made, key=lambda at: at.site, default=finding.locations[0])


def keeping(finding: Finding, kept: Sequence[Finding]) -> Finding:
    """The finding with only some of its occurrences."""
    return finding if tuple(kept) == occurrences(finding) else joined(kept)


def joined(each_alone: Sequence[Finding]) -> Finding:
    """One finding for several occurrences, with the message, severity and cost of the first."""
    first = each_alone[0]
    locations: dict[object, Location] = {}
    paths, obstacles = set[str](), dict[str, tuple[str, ...]]()
    for each in each_alone:
        obstacles.setdefault(each.cost.model, each.cost.obstacles)
        for at in each.locations:
            # One trail is enough, but a file on any trail must still report the finding.
            if each is first or at.role not in ("via", "stranded") or at.site.path not in paths:
                locations.setdefault((at.role, at.site), at)
                paths.add(at.site.path)
    return replace(
        first,
        locations=tuple(locations.values()),
        cost=replace(first.cost, obstacles=tuple(chain(*obstacles.values()))),
        prompts=tuple(dict.fromkeys(id for each in each_alone for id in each.prompts)),
        occurrences=tuple(each_alone) if len(each_alone) > 1 else (),
        evidence=_summed(each_alone),
        marker_edit=first.marker_edit if len({each.marker_edit for each in each_alone}) == 1 else None,
    )


def _summed(findings: Sequence[Finding]) -> LogEvidence | None:
    """The total of the findings' evidence. Only the costliest for a prompt counts."""
    rows = [(each.prompts, each.evidence) for each in findings if each.evidence]
    parts = list(dict(sorted(rows, key=lambda row: (row[1].usd or 0, row[1].changed))).values())
    if not parts:
        return None
    prices = [part.usd for part in parts if part.usd is not None]
    return LogEvidence(
        requests=sum(part.requests for part in parts),
        usd=sum(prices) if prices else None,
        confirmed=any(part.confirmed for part in parts),
        log_only=all(part.log_only for part in parts),
        compared=sum(part.compared for part in parts),
        changed=sum(part.changed for part in parts),
        example=max(parts, key=lambda part: part.changed).example,
        never_read=any(part.never_read for part in parts),
        refuted=all(part.refuted for part in parts),
    )
