"""The last step: paths from the working directory, one Report for all projects, and a fixed order."""

import os
from collections.abc import Sequence
from functools import cache, reduce
from pathlib import Path

from msgspec.structs import replace

from prefixlint.findings.fingerprints import digest, with_fingerprint
from prefixlint.model.remedy import Remedy
from prefixlint.model.report import SEVERITIES, Finding, Prompt, Report
from prefixlint.model.site import Site

_ADDED_UP = (
    *("files", "notes_hidden", "suppressed", "baselined", "baseline_stale", "fixed", "fixable"),
    *("fixable_unsafely", "changes", "dismissed", "hidden_notes", "unread_calls", "notices", "skipped"),
)
"""The fields of a report that are summed, or joined, over projects."""


def presented(reports: Sequence[tuple[Path, Report]]) -> Report:
    """One sorted report, from each project's root and its report."""
    parts = [_Relocator(root, qualify=len(reports) > 1).report(report) for root, report in reports]
    whole = reduce(_merged, parts)
    comparison = whole.comparison and replace(
        whole.comparison,
        fixed=tuple(sorted(whole.comparison.fixed, key=_rank)),
        prompts=tuple(sorted(whole.comparison.prompts, key=lambda change: (change.site, change.symbol))),
    )
    return replace(
        whole,
        findings=tuple(sorted(whole.findings, key=_rank)),
        prompts=tuple(sorted(whole.prompts, key=lambda prompt: (prompt.site, prompt.id))),
        skipped=tuple(sorted(set(whole.skipped))),
        hidden_notes=tuple(sorted(whole.hidden_notes, key=_rank)),
        unread_calls=tuple(sorted(set(whole.unread_calls))),
        comparison=comparison,
    )


def _rank(finding: Finding) -> tuple[object, ...]:
    cost, site = finding.cost, finding.locations[0].site
    # Overrides give prompts different traffic, and then the monthly figure is the one that matters.
    price = (-(cost.usd_per_month or 0), -(cost.usd_per_1k_requests or 0), -cost.tokens_lost)
    place = (site.path, site.cell, site.line, site.column)
    observed = -(finding.evidence.usd or 0) if finding.evidence else 0
    return observed, SEVERITIES.index(finding.severity), price, place, finding.rule, finding.fingerprint


def _merged(a: Report, b: Report) -> Report:
    # One project can lie inside another, and both then see the same code.
    found = {(finding.rule, finding.locations) for finding in a.findings}
    drawn = {(prompt.site, prompt.segments) for prompt in a.prompts}
    findings = tuple(each for each in b.findings if (each.rule, each.locations) not in found)
    needed = {id for finding in findings for id in finding.prompts}
    prompts = tuple(
        each for each in b.prompts if each.id in needed or (each.site, each.segments) not in drawn
    )
    comparison = a.comparison
    if comparison and b.comparison:
        comparison = replace(
            comparison,
            fixed=comparison.fixed + b.comparison.fixed,
            unchanged=comparison.unchanged + b.comparison.unchanged,
            prompts=comparison.prompts + b.comparison.prompts,
        )
    return replace(
        a,
        findings=a.findings + findings,
        prompts=a.prompts + prompts,
        comparison=comparison,
        **{name: getattr(a, name) + getattr(b, name) for name in _ADDED_UP},
    )


class _Relocator:
    """Rewrites a project's paths to start from the working directory, and qualifies its ids if asked."""

    def __init__(self, root: Path, *, qualify: bool) -> None:
        self._path = cache(lambda path: from_here(root / path))
        self._project = from_here(root) if qualify else ""
        """Ids and fingerprints are unique only within a project."""

    def report(self, report: Report) -> Report:
        comparison = report.comparison and replace(
            report.comparison,
            fixed=tuple(map(self._finding, report.comparison.fixed)),
            prompts=tuple(replace(each, site=self._site(each.site)) for each in report.comparison.prompts),
        )
        return replace(
            report,
            findings=tuple(map(self._finding, report.findings)),
            hidden_notes=tuple(map(self._finding, report.hidden_notes)),
            prompts=tuple(map(self._prompt, report.prompts)),
            unread_calls=tuple(replace(call, site=self._site(call.site)) for call in report.unread_calls),
            skipped=tuple(replace(file, path=self._path(file.path)) for file in report.skipped),
            changes=tuple(replace(file, path=self._path(file.path)) for file in report.changes),
            comparison=comparison,
            dismissed=tuple(
                replace(each, sites=tuple(map(self._site, each.sites))) for each in report.dismissed
            ),
        )

    def _site(self, site: Site) -> Site:
        return replace(site, path=self._path(site.path))

    def _id(self, id: str) -> str:
        return f"{self._project}/{id}" if self._project else id

    def _fingerprint(self, fingerprint: str) -> str:
        return digest(self._project, fingerprint) if self._project and fingerprint else fingerprint

    def _finding(self, finding: Finding) -> Finding:
        return replace(
            with_fingerprint(replace(finding, occurrences=()), self._fingerprint(finding.fingerprint)),
            locations=tuple(replace(at, site=self._site(at.site)) for at in finding.locations),
            prompts=tuple(map(self._id, finding.prompts)),
            remedy=finding.remedy and self._remedy(finding.remedy),
        )

    def _remedy(self, remedy: Remedy) -> Remedy:
        edits = tuple(replace(edit, site=self._site(edit.site)) for edit in remedy.edits)
        return replace(remedy, edits=edits, move_to=remedy.move_to and self._site(remedy.move_to))

    def _prompt(self, prompt: Prompt) -> Prompt:
        return replace(
            prompt,
            id=self._id(prompt.id),
            site=self._site(prompt.site),
            caller=prompt.caller and self._site(prompt.caller),
            sent=tuple(map(self._site, prompt.sent)),
            routes=tuple(
                replace(each, site=self._site(each.site), caller=each.caller and self._site(each.caller))
                for each in prompt.routes
            ),
            files=tuple(map(self._path, prompt.files)),
            pool=replace(prompt.pool, project=self._project),
            segments=tuple(
                replace(each, site=each.site and self._site(each.site)) for each in prompt.segments
            ),
            losses=tuple(
                replace(each, fingerprint=self._fingerprint(each.fingerprint)) for each in prompt.losses
            ),
        )


def from_here(path: Path) -> str:
    """The path from the working directory, with `/`."""
    try:
        return Path(os.path.relpath(path)).as_posix()
    except ValueError:  # On Windows, another drive has no relative path.
        return path.as_posix()
