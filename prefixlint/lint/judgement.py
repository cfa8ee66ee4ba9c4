"""From rebuilt requests to findings and prompts."""

from collections import Counter, defaultdict

from prefixlint.catalog.providers import load_providers
from prefixlint.catalog.rules import load_rules
from prefixlint.checks import CHECKS
from prefixlint.checks.duplicates import check_duplicates
from prefixlint.checks.verdict import Verdict
from prefixlint.config import Config
from prefixlint.evaluate.stated_models import Stated
from prefixlint.lint.coverage import strongest
from prefixlint.lint.findings import Occurrence, finding_of, grouped
from prefixlint.lint.logs import Logs
from prefixlint.lint.models import ModelChooser
from prefixlint.lint.prompts import describe, disjoint_losses
from prefixlint.model.report import Report
from prefixlint.model.request import Request
from prefixlint.program.project import Project


def judge(
    rebuilt: list[Request], stated: dict[str, Stated], project: Project, config: Config, logs: Logs | None
) -> Report:
    """The caller fills in the number of files, and those that were skipped."""
    requests = strongest(rebuilt)
    chooser = ModelChooser(load_providers(config.extend_rules), config, stated)
    join = logs and logs.join(requests, chooser, project, config)
    priced = join.priced if join else [(request, chooser.pricing(request)) for request in requests]
    requests = [request for request, _ in priced]
    names = _names(requests, project)
    occurrences = [
        Occurrence(verdict, request, name)
        for (request, pricing), name in zip(priced, names, strict=True)
        for check in CHECKS
        for verdict in check(request, pricing)
    ]
    occurrences += [
        Occurrence(verdict, requests[index], names[index]) for index, verdict in check_duplicates(priced)
    ]
    occurrences = join.amended(occurrences) if join else occurrences
    rules, findings = load_rules(config.extend_rules), []
    verdicts: dict[str, list[tuple[str, Verdict]]] = defaultdict(list)
    for number, group in enumerate(grouped(occurrences, project)):
        findings.append(finding_of(group, str(number), rules, project))
        for one in group:
            verdicts[one.prompt].append((str(number), one.verdict))
    prompts = tuple(
        describe(request, pricing, name, project.symbol_at(request.site), disjoint_losses(verdicts[name]))
        for (request, pricing), name in zip(priced, names, strict=True)
        if not request.is_fragment or verdicts[name]
    )
    report = Report(tuple(findings), prompts, 0, traffic=config.traffic)
    return join.completed(report, names) if join else report


def _names(requests: list[Request], project: Project) -> list[str]:
    """An id for each prompt that does not change when lines move."""
    counts: Counter[str] = Counter()
    names = []
    for request in requests:
        name = "<".join(
            f"{site.path}::{project.symbol_at(site)}" for site in (request.site, request.caller) if site
        )
        counts[name] += 1
        names.append(name if counts[name] == 1 else f"{name}#{counts[name]}")
    return names
