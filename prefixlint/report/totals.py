"""What all of a report's findings cost together.

Two findings can strand the same tokens, so it is summed from the losses of prompts, less their overlap.
A request takes one route to one prompt, so a day's requests are charged once: to the dearest of both.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct

from prefixlint.cost.overlap import disjoint
from prefixlint.cost.traffic import dearest_route, usd_of_route, usd_per_month
from prefixlint.model.report import Finding, Loss, Pool, Prompt, Report


class Total(Struct, frozen=True):
    usd_per_1k_requests: float
    """For 1,000 requests to each prompt."""
    usd_per_month: float | None
    """Over the prompts whose traffic is known."""
    at_least: bool
    prompts: int
    """Those that lose money."""
    prompts_without_traffic: int
    unpriced_findings: int
    traffic_is_shared: bool
    """Several prompts share some traffic, so the month is less unless all of it goes to the dearest."""
    may_be_more: bool = False
    """Some priced finding loses text that is not seen."""


def charged_losses(report: Report) -> Iterator[tuple[Prompt, list[Loss]]]:
    """Each prompt with the losses of reported findings: a suppressed or hidden finding is not charged."""
    reported = {finding.fingerprint for finding in report.findings}
    for prompt in report.prompts:
        yield prompt, disjoint(loss for loss in prompt.losses if loss.fingerprint in reported)


def total_cost(report: Report) -> Total:
    lower_bounds = {finding.fingerprint for finding in report.findings if finding.cost.at_least}
    bounds: list[bool] = []
    amounts: list[float] = []
    pools: dict[Pool, list[float]] = defaultdict(list)
    for prompt, losses in charged_losses(report):
        route = dearest_route(losses, prompt.traffic)
        if amount := usd_of_route(route, prompt.traffic):
            amounts.append(amount)
            bounds += (loss.fingerprint in lower_bounds and len(prompt.routes) <= 1 for loss in route)
            if (month := usd_per_month(amount, prompt.traffic)) is not None:
                pools[prompt.pool].append(month)
    sharers = Counter(prompt.pool for prompt in report.prompts)
    at_most = any(sharers[pool] > 1 for pool in pools)
    return Total(
        usd_per_1k_requests=sum(amounts),
        usd_per_month=sum(map(max, pools.values())) if pools else None,
        at_least=bool(bounds) and all(bounds) and not at_most,
        prompts=len(amounts),
        prompts_without_traffic=len(amounts) - sum(map(len, pools.values())),
        unpriced_findings=sum(finding.cost.usd_per_1k_requests is None for finding in report.findings),
        traffic_is_shared=at_most,
        may_be_more=any(map(_is_open_ended, report.findings)),
    )


def _is_open_ended(finding: Finding) -> bool:
    is_unseen = finding.facts is not None and finding.facts.gain.most is None
    return is_unseen and bool(finding.cost.usd_per_1k_requests)
