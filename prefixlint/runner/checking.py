"""Running the rules on rebuilt requests, and joining their verdicts into findings and prompts."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.cache.memory import remembered, shelf_for
from prefixlint.cache.packing import digest, pack
from prefixlint.catalog.providers import load_providers
from prefixlint.catalog.rules import load_rules
from prefixlint.checks import CHECKS
from prefixlint.checks.duplicates import check_duplicates
from prefixlint.checks.verdict import Verdict
from prefixlint.config import Config
from prefixlint.cost.estimate import Pricing
from prefixlint.findings.adapters import with_handed_prompts, with_unmarked_calls_noted
from prefixlint.findings.coverage import strongest
from prefixlint.findings.grouping import Occurrence, finding_of, grouped
from prefixlint.findings.prompt_groups import group_by_prompt, is_scrap
from prefixlint.findings.prompts import describe, losses_of, merged
from prefixlint.findings.supplied_texts import with_texts
from prefixlint.model.decision import Dismissal
from prefixlint.model.report import Pool, Prompt, Report, Traffic
from prefixlint.model.request import Request
from prefixlint.requests.stated_models import Stated
from prefixlint.runner.logs import Logs
from prefixlint.runner.models import ModelChooser
from prefixlint.source.project import Project

if TYPE_CHECKING:
    from prefixlint.runner.log_join import LogJoin

T = TypeVar("T")


def check_requests(
    rebuilt: list[Request],
    stated: dict[str, Stated],
    project: Project,
    config: Config,
    logs: Logs | None,
    setting: bytes | None,
) -> Report:
    """The report, without the number of files and the skipped ones.

    `setting` is a digest of what decides a request's pricing besides its model. With None nothing is cached.
    """
    requests, notices = with_texts(with_unmarked_calls_noted(strongest(rebuilt)), config.texts, project)
    chooser = ModelChooser(load_providers(config.extend_rules), config, stated)
    requests = with_handed_prompts(requests, partial(chooser.can_serve, is_stated=True))
    join = None
    if logs:
        # A run with no log should not pay for importing the log readers.
        from prefixlint.runner import log_join

        join = log_join.LogJoin(logs, requests, chooser, project, config)
    priced = join.priced if join else [(request, chooser.pricing(request)) for request in requests]
    checked = [_Checked(request, pricing, setting) for request, pricing in priced]
    verdicts = [list(one.results.verdicts) for one in checked]
    for index, verdict in check_duplicates(priced):
        verdicts[index].append(verdict)
    if join:
        verdicts = [join.amended(own, one.request) for own, one in zip(verdicts, checked, strict=True)]
    is_wanted = [
        bool(own or (join and join.requests_of(one.request)))
        for own, one in zip(verdicts, checked, strict=True)
    ]
    rows = _rows(checked, is_wanted, project, config, join)
    sharers = Counter(row.pool for row in rows)
    occurrences = []
    for row in rows:
        for index in (*row.routes, *row.unlogged):
            is_shared = sharers[row.pool] > 1 or index in row.unlogged
            for verdict in verdicts[index]:
                verdict = _with_shared_traffic(verdict) if is_shared else verdict
                occurrences.append(Occurrence(verdict, checked[index].request, row.name, index))
    rules, findings = load_rules(config.extend_rules), []
    charged: dict[int, list[tuple[str, Verdict]]] = defaultdict(list)
    for number, group in enumerate(grouped(occurrences, project)):
        findings.append(finding_of(group, str(number), rules, project))
        for one in group:
            charged[one.route].append((str(number), one.verdict))

    def route(row: _Row, index: int) -> Prompt:
        one = checked[index]
        shown = _Checked(join.as_logged(one.request), one.pricing, setting) if join else one
        return replace(
            shown.prompt(row.name, project.symbol_at(one.request.site)),
            losses=() if index in row.unlogged else losses_of(charged[index]),
            caller_symbol=project.symbol_at(one.request.caller) if one.request.caller else "",
            pool=Pool(row.pool),
            logged_requests=join.requests_of(one.request) if join else None,
        )

    return Report(
        tuple(findings),
        tuple(merged([route(row, index) for index in (*row.routes, *row.unlogged)]) for row in rows),
        0,
        traffic=config.traffic,
        notices=tuple(notices),
        usage=join.summary if join else None,
        dismissed=tuple(dict.fromkeys(each for one in checked for each in one.results.dismissed)),
    )


class _Row(Struct, frozen=True):
    """One prompt of the report."""

    name: str
    """It does not change when lines move."""
    pool: str
    routes: list[int]
    unlogged: list[int]
    """Other routes of a logged prompt. The log's traffic is not theirs, so they add nothing to its cost."""


def _rows(
    checked: list["_Checked"], is_wanted: list[bool], project: Project, config: Config, join: "LogJoin | None"
) -> list[_Row]:
    """One row for each prompt, and one more for each further route with traffic from an override or a log.

    A fragment is listed only if it `is_wanted`: it has a fault, or logged requests.
    """
    listed = [index for index, one in enumerate(checked) if is_wanted[index] or not one.request.is_fragment]
    counts: Counter[str] = Counter()
    rows = []
    for family in group_by_prompt([checked[index].request for index in listed], project.symbol_at):
        if all(not is_wanted[listed[each]] and is_scrap(checked[listed[each]].request) for each in family):
            continue
        parts: dict[tuple[str | int, Traffic], list[int]] = defaultdict(list)
        for index in (listed[member] for member in family):
            request = checked[index].request
            is_logged = join and join.requests_of(request)
            pool = index if is_logged else config.pool_of((request.caller or request.site).path)
            parts[pool, checked[index].pricing.traffic].append(index)
        logged = [key for key in parts if isinstance(key[0], int)]
        rest = [key for key in parts if logged and key[0] == ""]
        unlogged = {key: [index for other in rest for index in parts.pop(other)] for key in logged[:1]}
        for (pool, traffic), routes in parts.items():
            first = checked[routes[0]].request
            name = "<".join(f"{at.path}::{project.symbol_at(at)}" for at in (first.site, first.caller) if at)
            counts[name] += 1
            name += f"#{counts[name]}" if counts[name] > 1 else ""
            others = unlogged.get((pool, traffic), [])
            rows.append(_Row(name, pool if isinstance(pool, str) else name, routes, others))
    return rows


def _with_shared_traffic(verdict: Verdict) -> Verdict:
    """The verdict with its monthly cost as an upper bound, for traffic that several prompts share."""
    cost = verdict.cost
    if not cost.usd_per_month:
        return verdict
    assumptions = (*cost.assumptions, "all of those requests go to this one prompt")
    return replace(verdict, cost=replace(cost, at_least=False, assumptions=assumptions))


class _Results(Struct, array_like=True):
    verdicts: list[Verdict]
    dismissed: list[Dismissal]


class _Checked:
    """The verdicts on one request and its description, cached since most edits leave them the same."""

    def __init__(self, request: Request, pricing: Pricing, setting: bytes | None) -> None:
        self.request, self.pricing = request, pricing
        packed = setting and pack(request)
        self._key = packed and digest(
            setting, packed, pricing.rules.model, pricing.origin, pricing.is_guessed
        )

    @cached_property
    def results(self) -> _Results:
        return self._remembered((), _Results, self._run_checks)

    def _run_checks(self) -> _Results:
        found = [each for check in CHECKS for each in check(self.request, self.pricing)]
        return _Results(
            [each for each in found if isinstance(each, Verdict)],
            [each for each in found if isinstance(each, Dismissal)],
        )

    def prompt(self, name: str, symbol: str) -> Prompt:
        given = (name, symbol)
        return self._remembered(given, Prompt, lambda: describe(self.request, self.pricing, *given))

    def _remembered(self, key: tuple[object, ...], schema: Any, compute: Callable[[], T]) -> T:
        if not self._key:
            return compute()
        return remembered(shelf_for("verdicts", self.request.site.path), (self._key, *key), schema, compute)
