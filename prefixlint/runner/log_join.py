"""`check --usage`: judging rebuilt requests by what logs show, in place of assumptions.

A log gives each request its model and traffic, and amends the verdicts. What is rebuilt never depends on it.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.providers import load_providers
from prefixlint.checks import CHECKS
from prefixlint.checks.verdict import Verdict
from prefixlint.config import Config
from prefixlint.cost.estimate import Pricing
from prefixlint.model.report import Traffic
from prefixlint.model.request import Request
from prefixlint.runner.log_check import LogCheck
from prefixlint.runner.logs import Logs
from prefixlint.runner.models import ModelChooser
from prefixlint.source.project import Project
from prefixlint.usage.matching.attribution import Share, attribute

_ABSENT = "no request in the usage log is known to be from this prompt"


class LogJoin:
    def __init__(
        self, logs: Logs, requests: Sequence[Request], chooser: ModelChooser, project: Project, config: Config
    ) -> None:
        self._logs, self._chooser = logs, chooser
        self._providers = load_providers(config.extend_rules)
        options = replace(logs.options, extend_rules=config.extend_rules)
        attribution = attribute(logs.paths, options, requests, project)
        logs.tell_skipped(attribution.observed)
        self.summary = attribution.summary
        self._log_checks: dict[int, LogCheck] = {}
        """By the identity of the request: one that goes to two models is judged once for each."""
        self.priced: list[tuple[Request, Pricing]] = []
        for index, request in enumerate(attribution.requests):
            shares = attribution.shares.get(index, [])
            if not shares:
                self.priced.append((request, chooser.pricing(request)))
            for share in shares:
                pricing, notes = self._pricing(
                    request, share, share.requests / sum(s.requests for s in shares)
                )
                own = replace(request)
                self._log_checks[id(own)] = LogCheck(own, pricing, share, notes, project)
                self.priced.append((own, pricing))

    def amended(self, verdicts: Sequence[Verdict], request: Request) -> list[Verdict]:
        """The verdicts on one of the requests in `priced`, with what the log confirms, refutes or adds."""
        if log_check := self._log_checks.get(id(request)):
            return log_check.amended(verdicts, partial(self._without_log, request))
        return [
            replace(each, cost=replace(each.cost, assumptions=(*each.cost.assumptions, _ABSENT)))
            for each in verdicts
        ]

    def as_logged(self, request: Request) -> Request:
        log_check = self._log_checks.get(id(request))
        return log_check.with_changes(request) if log_check else request

    def _without_log(self, request: Request, verdict: Verdict) -> Verdict | None:
        pricing = self._chooser.pricing(request)
        results = (each for check in CHECKS for each in check(request, pricing) if isinstance(each, Verdict))
        return next(
            (each for each in results if (each.rule, each.cause) == (verdict.rule, verdict.cause)), None
        )

    def requests_of(self, request: Request) -> float:
        """How many logged requests are attributed to one of the requests in `priced`."""
        log_check = self._log_checks.get(id(request))
        return log_check.share.requests if log_check else 0

    def _pricing(self, request: Request, share: Share, weight: float) -> tuple[Pricing, list[str]]:
        """The pricing of a logged request, and notes on what it took from the log.

        The command line wins over the log, and the log over the config and the source.
        """
        config, logged = self._chooser.config_for(request), share.traffic
        # A deployment's name has no rules or prices, and the config is where users say what runs behind it.
        is_named = self._logs.names_model or (
            config.model and not self._providers.rules_for(logged.model).known
        )
        takes_model = bool(logged.model) and not is_named
        if takes_model:
            config = replace(config, model=logged.model)
            request = replace(request, platform=request.platform or logged.platform)
        rate = None if self._logs.names_rate else logged.requests_per_day
        pricing = self._chooser.pricing(request, config)
        pricing.traffic = Traffic(
            rate * share.requests / logged.requests
            if rate
            else config.requests_per_day and config.requests_per_day * weight,
            logged.turns_per_conversation or config.turns_per_conversation,
            config.history_tokens if logged.history_tokens is None else logged.history_tokens,
            logged.within_ttl_share,
        )
        taken = {
            "the model": takes_model,
            "the requests a day": rate is not None,
            "the gaps between requests": logged.within_ttl_share is not None,
            "the turns of a conversation": logged.turns_per_conversation is not None,
            "the length of the history": logged.history_tokens is not None,
        }
        return pricing, list(_notes(share, [name for name, is_taken in taken.items() if is_taken]))


def _notes(share: Share, taken: Sequence[str]) -> Iterator[str]:
    if taken:
        yield f"from the usage log: {', '.join(taken)}"
    if share.traffic.totals.estimated_requests:
        yield "the log has no token counts, so the cache model worked them out from the bodies"
    if (warm := share.traffic.within_ttl_share) is not None and warm < 1:
        yield f"{warm:.0%} of the logged requests come before the cache expires"
    if share.senders > 1:
        lack = "has no request bodies to" if share.basis == "model" else "cannot"
        yield f"the log {lack} tell {share.senders:,} prompts apart, so they share its requests equally"
    elif not share.is_sure:
        yield "no other prompt could have sent the logged requests, so they are taken for this one's"
