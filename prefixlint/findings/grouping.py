"""Joining verdicts into findings: one for each value, however many requests it reaches."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from msgspec import Struct

from prefixlint.catalog.rules import Rule
from prefixlint.checks.facts import confidence_of
from prefixlint.checks.severity import reason_for_note
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.findings.occurrences import joined
from prefixlint.model.decision import Reason
from prefixlint.model.report import SEVERITIES, Finding, Location
from prefixlint.model.request import Anchor, Request
from prefixlint.source.project import Project

_SENT_LABELS = {
    Anchor.CALL: "sent here",
    Anchor.MESSAGES: "in these messages",
    Anchor.PART: "in this part of a request",
    Anchor.NAME: "taken for a prompt by its name",
    Anchor.FILE: "taken for a prompt file",
}


class Occurrence(Struct, frozen=True):
    verdict: Verdict
    request: Request
    prompt: str
    route: int
    """Tells its request from the others of the report."""


def grouped(occurrences: Sequence[Occurrence], project: Project) -> list[list[Occurrence]]:
    """The occurrences of each finding, with the gravest, which gives its message and cost, first."""
    traced = (one.verdict for one in occurrences if not one.verdict.subject)
    seen = {
        (one.rule, one.marks[0].site)
        for one in traced
        if one.facts.gain.reason is not Reason.MAY_STAY_THE_SAME
    }
    groups: dict[Hashable, list[Occurrence]] = defaultdict(list)
    keys: dict[Hashable, Hashable] = {}
    for one in sorted(occurrences, key=_rank):
        verdict, placed = one.verdict, one.verdict.marks[0].site
        if verdict.subject and (verdict.rule, placed) in seen:
            continue
        key = _key_of_guess(one, project) if verdict.subject else (verdict.rule, verdict.cause)
        # One slot that is filled from several places, as by the arms of a helper, is one fault with one fix.
        place = (verdict.rule, "at", *_place_of_the_fix(verdict, project))
        key = keys.get(key) or keys.get(place) or key
        keys[verdict.rule, verdict.cause] = keys[place] = key
        groups[key].append(one)
    return list(groups.values())


def _place_of_the_fix(verdict: Verdict, project: Project) -> tuple[Hashable, ...]:
    """A key that is equal for verdicts that one edit mends: on one line, or on one function's window."""
    placed = verdict.marks[0].site
    if verdict.rule == "unstable-cache-key" and verdict.help:
        return (verdict.help,)  # A library draws the key in one place, however many runs are started.
    symbol = project.symbol_at(placed) if verdict.rule == "sliding-history" else ""
    return (placed.path, symbol) if symbol else (placed.path, placed.cell, placed.line)


def _key_of_guess(one: Occurrence, project: Project) -> Hashable:
    """A key for a value that is known only by its name: equal wherever one function uses that name."""
    verdict, placed = one.verdict, one.verdict.marks[0].site
    outside_functions = one.request.site if one.request.anchor is Anchor.FILE else placed.line
    return verdict.rule, placed.path, project.symbol_at(placed) or outside_functions, verdict.subject


def _rank(one: Occurrence) -> tuple[object, ...]:
    verdict = one.verdict
    return (
        SEVERITIES.index(verdict.severity),
        (-(verdict.evidence.usd or 0), -verdict.evidence.requests) if verdict.evidence else (0, 0),
        verdict.facts.evidence,
        -(verdict.cost.usd_per_1k_requests or 0),
        -verdict.cost.tokens_lost,
        verdict.marks[0].site,
        verdict.cause,
        one.request.site,
    )


def finding_of(
    group: Sequence[Occurrence], fingerprint: str, rules: Mapping[str, Rule], project: Project
) -> Finding:
    """The finding of a group. Notes count only where there is nothing graver."""
    peers = [one for one in group if one.verdict.severity != "note"] or group
    return joined([_alone(one, fingerprint, rules, project) for one in peers])


def _alone(one: Occurrence, fingerprint: str, rules: Mapping[str, Rule], project: Project) -> Finding:
    verdict, request = one.verdict, one.request
    marks = [*verdict.marks, Mark("sent", request.site, _SENT_LABELS[request.anchor])]
    if request.caller:
        marks.append(Mark("via", request.caller, "called from here"))
    return Finding(
        verdict.rule,
        verdict.severity,
        confidence_of(verdict.facts),
        verdict.message,
        verdict.help or rules[verdict.rule].advice,
        tuple(
            Location(at.role, at.site, at.label, project.source_line(at.site), project.symbol_at(at.site))
            for at in marks
        ),
        verdict.cost,
        verdict.prefix,
        (one.prompt,),
        fingerprint,
        evidence=verdict.evidence,
        facts=verdict.facts,
        reason=reason_for_note(verdict.facts),
        marker_edit=verdict.marker_edit,
    )
