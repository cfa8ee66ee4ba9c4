"""What all of a report's findings cost together.

Two findings can strand the same tokens, so it is summed from the losses of prompts, which do not overlap.
"""

from collections.abc import Iterator

from msgspec import Struct

from prefixlint.cost.traffic import usd_per_1k_requests, usd_per_month
from prefixlint.model.report import Loss, Prompt, Report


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


def charged_losses(report: Report) -> Iterator[tuple[Prompt, list[Loss]]]:
    """Each prompt with the losses of reported findings: a suppressed or hidden finding is not charged."""
    reported = {finding.fingerprint for finding in report.findings}
    for prompt in report.prompts:
        yield prompt, [loss for loss in prompt.losses if loss.fingerprint in reported]


def total_cost(report: Report) -> Total:
    lower_bounds = {finding.fingerprint for finding in report.findings if finding.cost.at_least}
    at_least = False
    amounts: list[float] = []
    monthly: list[float] = []
    for prompt, losses in charged_losses(report):
        at_least |= any(
            loss.fingerprint in lower_bounds or (loss.history and prompt.traffic.history_tokens is None)
            for loss in losses
        )
        if amount := sum(usd_per_1k_requests(loss, prompt.traffic) for loss in losses):
            amounts.append(amount)
            if (month := usd_per_month(amount, prompt.traffic)) is not None:
                monthly.append(month)
    return Total(
        usd_per_1k_requests=sum(amounts),
        usd_per_month=sum(monthly) if monthly else None,
        at_least=at_least,
        prompts=len(amounts),
        prompts_without_traffic=len(amounts) - len(monthly),
        unpriced_findings=sum(finding.cost.usd_per_1k_requests is None for finding in report.findings),
    )
