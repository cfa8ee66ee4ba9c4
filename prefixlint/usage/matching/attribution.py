"""Dividing the requests of usage logs among the rebuilt requests, so that none is charged twice."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.catalog.providers import load_providers
from prefixlint.model.report import LogSummary
from prefixlint.model.request import Request
from prefixlint.model.site import Site
from prefixlint.model.usage import Observed, ObservedTraffic
from prefixlint.source.project import Project
from prefixlint.usage.matching.pairs import Pair, PairTracker
from prefixlint.usage.matching.senders import Basis, SenderFinder
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.summary import observe

MINOR_SHARE = 0.05
"""A model with less of a prompt's requests than this is counted with the busiest."""


class Share(Struct, frozen=True):
    """The logged requests to one model that one rebuilt request answers for."""

    traffic: ObservedTraffic
    """That of all the requests which share a cache with these."""
    requests: float
    basis: Basis
    senders: int
    """How many prompts the stream is divided among."""
    pairs: Sequence[Pair] = ()
    stack: tuple[Site, ...] = ()
    """The project's lines on the stack of the first of them, the innermost first."""
    sections: Sequence[Request] = ()
    """Other rebuilt texts that their bodies hold."""

    @property
    def is_sure(self) -> bool:
        return self.basis in ("stack", "text")


class Attribution(Struct, frozen=True):
    requests: list[Request]
    """The rebuilt ones, and a blank one for each recorded call that none of them answers for."""
    shares: dict[int, list[Share]]
    """By the index of the request, the largest first."""
    summary: LogSummary
    observed: Observed


def attribute(
    logs: Sequence[str], options: UsageOptions, rebuilt: Sequence[Request], project: Project
) -> Attribution:
    finder = SenderFinder(load_providers(options.extend_rules), rebuilt, project)
    tracker, requests = PairTracker(options, finder.senders), finder.requests
    observed = observe(logs, options, tracker)
    shares: dict[int, list[Share]] = defaultdict(list)
    with_bodies: Counter[str] = Counter()
    matched = shared = 0

    for prompt in observed.prompts:
        senders, traffic = tracker.senders[prompt.number], prompt.traffic
        with_bodies[traffic.model] += traffic.requests
        # Of several prompts that show no text of their own, none may be blamed for a difference.
        has_text = any(piece.kind == "text" for index in senders.requests for piece in requests[index].pieces)
        is_sure = len(senders.requests) == 1 or (has_text and senders.basis != "elimination")
        matched += traffic.requests * is_sure
        shared += traffic.requests * (bool(senders.requests) and not is_sure)
        for index in senders.requests:
            shares[index].append(
                Share(
                    traffic,
                    traffic.requests / len(senders.requests),
                    senders.basis,
                    len(senders.requests),
                    tracker.pairs(prompt.number) if is_sure else (),
                    finder.stacks.get(senders, ()),
                    [requests[other] for other in finder.sections[senders]],
                )
            )

    known = set(shares)
    models = [traffic.model for traffic in observed.models]
    for traffic in observed.models:
        rest = traffic.requests - with_bodies[traffic.model]
        # Where a logger keeps only some bodies, the others are like them.
        sampled = [share for own in shares.values() for share in own if share.traffic.model == traffic.model]
        if rest > 0 and sampled:
            scale = traffic.requests / with_bodies[traffic.model]
            shared += round(sum(share.requests for share in sampled) * (scale - 1))
            for index in known:
                shares[index] = [_scaled(share, traffic, scale) for share in shares[index]]
        elif rest > 0 and (indices := [i for i in finder.by_model(traffic.model, models) if i not in known]):
            count = sum(not requests[index].is_fragment for index in indices) or 1
            shared += rest
            for index in indices:
                shares[index].append(Share(traffic, rest / count, "model", count))

    summary = LogSummary(sum(traffic.requests for traffic in observed.models), matched, shared)
    return Attribution(
        requests, {index: _without_minor(own) for index, own in shares.items()}, summary, observed
    )


def _scaled(share: Share, whole: ObservedTraffic, scale: float) -> Share:
    """The share scaled from the requests with bodies to all, with the model's own gaps between them."""
    if share.traffic.model != whole.model:
        return share
    traffic = replace(share.traffic, within_ttl_share=whole.within_ttl_share)
    return replace(share, requests=share.requests * scale, traffic=traffic)


def _without_minor(shares: list[Share]) -> list[Share]:
    busiest, *others = sorted(shares, key=lambda share: (-share.requests, share.traffic.model))
    least = MINOR_SHARE * sum(share.requests for share in shares)
    minor = sum(share.requests for share in others if share.requests < least)
    return [replace(busiest, requests=busiest.requests + minor), *(s for s in others if s.requests >= least)]
