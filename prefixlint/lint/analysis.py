"""From a project to everything that is found in it, before anything is suppressed or selected."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable

from prefixlint.catalog.rules import load_rules
from prefixlint.checks import CHECKS
from prefixlint.checks.duplicates import check_duplicates
from prefixlint.checks.verdict import Verdict
from prefixlint.config import Config
from prefixlint.evaluate.anchors import Root, find_roots
from prefixlint.evaluate.roots import rebuild
from prefixlint.evaluate.stated_models import stated_in
from prefixlint.evaluate.world import World
from prefixlint.lint.coverage import strongest
from prefixlint.lint.findings import Occurrence, finding_of, grouped
from prefixlint.lint.logs import Logs
from prefixlint.lint.models import ModelChooser
from prefixlint.lint.prompts import describe, disjoint_losses
from prefixlint.model.report import Report
from prefixlint.model.request import Request
from prefixlint.program.project import Project


def analyse(
    project: Project,
    config: Config,
    *,
    progress: Callable[[int, int], None] | None = None,
    logs: Logs | None = None,
) -> Report:
    world = World(project, config.extend_rules)
    roots = find_roots(world)
    requests: list[Request] = []
    for done, root in enumerate(roots, 1):
        requests += _rebuild(world, root)
        if progress:
            progress(done, len(roots))
    stated = {path: stated_in(world, path) for path in project.sources} if requests else {}
    return _judge(strongest(requests), ModelChooser(world.providers, config, stated), project, config, logs)


def _rebuild(world: World, root: Root) -> list[Request]:
    """A failure inside one prompt loses only that prompt."""
    try:
        return rebuild(world, root)
    except Exception as error:
        if os.environ.get("PREFIXLINT_DEBUG"):
            raise
        path, where = (
            (root, "") if isinstance(root, str) else (root.module.path, f" at line {root.site.line}")
        )
        world.project.skip(path, f"the prompt{where} could not be analysed ({type(error).__name__})")
        return []


def _judge(
    requests: list[Request], chooser: ModelChooser, project: Project, config: Config, logs: Logs | None = None
) -> Report:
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
    report = Report(tuple(findings), prompts, len(project.sources), tuple(project.skipped), config.traffic)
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
