"""The last step: paths from the working directory, one Report for all projects, and a fixed order."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from pathlib import Path
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.findings.fingerprints import digest
from prefixlint.model.report import SEVERITIES, Finding, Report

T = TypeVar("T")

_ADDED_UP = (
    *("files", "notes_hidden", "suppressed", "baselined", "baseline_stale", "fixed"),
    *("changes", "dismissed", "hidden_notes", "unread_calls", "notices", "skipped"),
)
"""The fields of a report that are summed, or joined, over projects."""


def presented(reports: Sequence[tuple[Path, Report]]) -> Report:
    """One sorted report, from each project's root and its report."""
    parts = (relocated(report, root, qualify=len(reports) > 1) for root, report in reports)
    return in_order(reduce(_merged, parts))


def in_order(whole: Report) -> Report:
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


def relocated(data: T, root: Path, *, qualify: bool = False) -> T:
    """A report or explanation with paths that start from the working directory, and no longer from `root`.

    Ids and fingerprints are unique only within a project, so with `qualify` they take in its name.
    """
    project, path = _from_here(root), cache(lambda path: _from_here(root / path))
    if project == "." and not qualify:
        return data
    rewrites: dict[str, Callable[[str], str]] = {"path": path, "files": path}
    if qualify:
        rewrites |= dict.fromkeys(("id", "prompts"), lambda id: f"{project}/{id}")
        rewrites |= {"project": lambda _: project, "fingerprint": lambda old: old and digest(project, old)}
    return cast(T, _rewritten(data, "", rewrites))


def _rewritten(value: object, field: str, rewrites: Mapping[str, Callable[[str], str]]) -> object:
    """A copy of nested structs, in which the strings of the named fields are rewritten."""
    if isinstance(value, Struct):
        names = value.__struct_fields__
        return replace(value, **{name: _rewritten(getattr(value, name), name, rewrites) for name in names})
    if isinstance(value, tuple):
        return tuple(_rewritten(each, field, rewrites) for each in value)
    return rewrites[field](value) if field in rewrites and isinstance(value, str) else value


def _from_here(path: Path) -> str:
    """The path from the working directory, with `/`."""
    try:
        return Path(os.path.relpath(path)).as_posix()
    except ValueError:  # On Windows, another drive has no relative path.
        return path.as_posix()
