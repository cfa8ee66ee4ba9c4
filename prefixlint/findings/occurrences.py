"""One finding can stand for a value in several requests. Each is silenced, or accepted, on its own."""

from collections.abc import Iterable, Sequence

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
        evidence=summed((each.prompts, each.evidence) for each in kept),
    )


def summed(evidence: Iterable[tuple[object, LogEvidence | None]]) -> LogEvidence | None:
    """The total of the evidence, which is given with its prompts. Only the costliest for a prompt counts."""
    rows = sorted(
        ((prompt, each) for prompt, each in evidence if each),
        key=lambda row: (row[1].usd or 0, row[1].changed),
    )
    parts = list(dict(rows).values())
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
