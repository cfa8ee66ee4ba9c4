"""From rebuilt requests to findings and prompts."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from msgspec import Struct

from prefixlint.cache.memory import remembered, shelf_for
from prefixlint.cache.packing import digest, pack
from prefixlint.catalog.providers import load_providers
from prefixlint.catalog.rules import load_rules
from prefixlint.checks import CHECKS
from prefixlint.checks.duplicates import check_duplicates
from prefixlint.checks.verdict import Verdict
from prefixlint.config import Config
from prefixlint.cost.estimate import Pricing
from prefixlint.findings.coverage import strongest
from prefixlint.findings.grouping import Occurrence, finding_of, grouped
from prefixlint.findings.prompts import describe, disjoint_losses
from prefixlint.model.decision import Dismissal
from prefixlint.model.report import Loss, Prompt, Report
from prefixlint.model.request import Request
from prefixlint.requests.stated_models import Stated
from prefixlint.runner.logs import Logs
from prefixlint.runner.models import ModelChooser
from prefixlint.source.project import Project

T = TypeVar("T")


def judge(
    rebuilt: list[Request],
    stated: dict[str, Stated],
    project: Project,
    config: Config,
    logs: Logs | None,
    setting: bytes | None,
) -> Report:
    """The caller fills in the number of files, and those that were skipped.

    `setting` is a digest of what decides a request's pricing besides its model. With None nothing is kept.
    """
    requests = strongest(rebuilt)
    chooser = ModelChooser(load_providers(config.extend_rules), config, stated)
    join = logs and logs.join(requests, chooser, project, config)
    priced = join.priced if join else [(request, chooser.pricing(request)) for request in requests]
    requests = [request for request, _ in priced]
    names = _names(requests, project)
    judged = [_Judged(request, pricing, setting) for request, pricing in priced]
    occurrences = [
        Occurrence(verdict, one.request, name)
        for one, name in zip(judged, names, strict=True)
        for verdict in one.results.verdicts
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
        one.prompt(name, project.symbol_at(one.request.site), disjoint_losses(verdicts[name]))
        for one, name in zip(judged, names, strict=True)
        if not one.request.is_fragment or verdicts[name]
    )
    dismissed = tuple(dict.fromkeys(each for one in judged for each in one.results.dismissed))
    report = Report(tuple(findings), prompts, 0, traffic=config.traffic, dismissed=dismissed)
    return join.completed(report, names) if join else report


class _Results(Struct, array_like=True):
    verdicts: list[Verdict]
    dismissed: list[Dismissal]


class _Judged:
    """What can be said of one request alone. An edit leaves it the same for most requests."""

    def __init__(self, request: Request, pricing: Pricing, setting: bytes | None) -> None:
        self.request, self._pricing = request, pricing
        packed = setting and pack(request)
        self._key = packed and digest(
            setting, packed, pricing.rules.model, pricing.origin, pricing.is_guessed
        )

    @cached_property
    def results(self) -> _Results:
        return self._remembered((), _Results, self._checked)

    def _checked(self) -> _Results:
        found = [each for check in CHECKS for each in check(self.request, self._pricing)]
        return _Results(
            [each for each in found if isinstance(each, Verdict)],
            [each for each in found if isinstance(each, Dismissal)],
        )

    def prompt(self, name: str, symbol: str, losses: tuple[Loss, ...]) -> Prompt:
        given = (name, symbol, losses)
        return self._remembered(given, Prompt, lambda: describe(self.request, self._pricing, *given))

    def _remembered(self, key: tuple[object, ...], schema: Any, compute: Callable[[], T]) -> T:
        if not self._key:
            return compute()
        return remembered(shelf_for("verdicts", self.request.site.path), (self._key, *key), schema, compute)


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
