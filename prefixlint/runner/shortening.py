"""The `prefix-shortened` findings between two surveys of one project."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache, partial

from msgspec.structs import replace

from prefixlint.catalog.providers import load_providers
from prefixlint.catalog.rules import load_rules
from prefixlint.checks.shortening import Version, check_shortening
from prefixlint.checks.verdict import Verdict
from prefixlint.config import Config
from prefixlint.findings.coverage import strongest
from prefixlint.findings.grouping import Occurrence, finding_of, grouped
from prefixlint.findings.identity import fingerprinted, unformatted
from prefixlint.findings.pairing import edited_requests
from prefixlint.findings.sources import excerpt, lines_of
from prefixlint.model.report import Finding
from prefixlint.model.request import Request
from prefixlint.model.site import Site
from prefixlint.runner.models import ModelChooser
from prefixlint.runner.survey import Survey
from prefixlint.source.project import Project


def shortened(
    before: Survey, now: Survey, new: Sequence[Finding], renames: Mapping[str, str], config: Config
) -> list[Finding]:
    """`new` are the change's other findings. Comments and the selection of rules are still to be applied."""
    former = {after: path for path, after in renames.items()}

    @cache
    def old_lines(path: str) -> frozenset[str]:
        return frozenset(line.strip() for line in lines_of(before.project, former.get(path, path)))

    def is_edited(site: Site) -> bool:
        return any(line.strip() not in old_lines(site.path) for line in now.project.source_lines(site))

    requests = strongest(now.requests)
    pairs = edited_requests(
        strongest(before.requests),
        requests,
        partial(_place, before.project, renames),
        partial(_place, now.project, {}),
    )
    routes = {
        (way.site, way.caller): (prompt.id, way) for prompt in now.report.prompts for way in prompt.routes
    }
    chooser = ModelChooser(load_providers(config.extend_rules), config, {})
    reported = _sites_of([each for each in new if each.severity != "note"])
    waived = _sites_of([*now.silencer.suppressed, *_of_ignored_rules(now, config)])
    # A request that a stronger one speaks for has those values blanked, and the stronger one judges them.
    holes = {piece.site for request in requests for piece in request.pieces if piece.hole}
    occurrences = []
    for number, (old, request) in enumerate(pairs):
        if (request.site, request.caller) not in routes:
            continue
        prompt, way = routes[request.site, request.caller]
        assumed = (
            request
            if request.model
            else replace(request, model=way.model, model_is_default=way.model_assumed)
        )
        blanked = holes - {piece.site for piece in request.pieces if piece.hole}
        versions = Version(old, partial(_code, before.project)), Version(request, partial(_code, now.project))
        verdicts = check_shortening(*versions, chooser.pricing(assumed), is_edited)
        verdicts = (each for each in verdicts if not _is_at(each, waived | blanked))
        first = next(
            (each for each in verdicts if not now.silencer.silences(each.rule, each.marks[0].site)), None
        )
        if first and not _is_at(first, reported):
            occurrences.append(Occurrence(first, request, prompt, number))
    rules = load_rules(config.extend_rules)
    found = [finding_of(group, "", rules, now.project) for group in grouped(occurrences, now.project)]
    return fingerprinted(found, now.project)


def _place(project: Project, renames: Mapping[str, str], request: Request) -> Hashable:
    sites = filter(None, (request.site, request.caller))
    return tuple((renames.get(site.path, site.path), project.symbol_at(site)) for site in sites)


def _code(project: Project, site: Site) -> str:
    return unformatted(excerpt(project, site))


def _of_ignored_rules(survey: Survey, config: Config) -> list[Finding]:
    findings = survey.report.findings
    return [each for each in findings if each.rule in config.for_path(each.locations[0].site.path).ignore]


def _sites_of(findings: Sequence[Finding]) -> set[Site]:
    return {at.site for each in findings for at in each.locations if at.role in ("placed", "made")}


def _is_at(verdict: Verdict, sites: set[Site]) -> bool:
    return verdict.cause in sites or verdict.marks[0].site in sites
