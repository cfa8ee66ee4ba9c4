"""Dividing the requests of usage logs among the rebuilt requests, so that none is charged twice."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.catalog.providers import Providers, fold, load_providers
from prefixlint.model.report import LogSummary
from prefixlint.model.request import Request
from prefixlint.model.usage import Block, Observed, ObservedTraffic
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.pairs import Pair, PairTracker, Senders
from prefixlint.usage.recognition import MIN_KNOWN, Recogniser
from prefixlint.usage.summary import observe

MINOR_SHARE = 0.05
"""A model with less of a prompt's requests than this is counted with the busiest."""

# How well a logged model fits a call.
_NAMED, _UNSAID, _SAME_PLATFORM, _COMPATIBLE, _FOREIGN = range(5)


class Share(Struct, frozen=True):
    """The logged requests to one model that one rebuilt request answers for."""

    traffic: ObservedTraffic
    """Of the whole stream that it is part of, which shares one cache."""
    requests: float
    basis: Literal["text", "elimination", "model"]
    """Known by its text; left over when other prompts had theirs; or with no body at all."""
    senders: int
    """How many prompts the stream is divided among."""
    pairs: Sequence[Pair] = ()


class Attribution(Struct, frozen=True):
    shares: dict[int, list[Share]]
    """By the index of the request, the largest first."""
    summary: LogSummary
    observed: Observed


def attribute(logs: Sequence[str], options: UsageOptions, requests: Sequence[Request]) -> Attribution:
    fitter = _Fitter(load_providers(options.extend_rules), requests)
    tracker = PairTracker(fitter.senders)
    observed = observe(logs, options, tracker)
    shares: dict[int, list[Share]] = defaultdict(list)
    with_bodies: Counter[str] = Counter()
    matched = shared = 0

    for prompt in observed.prompts:
        senders, traffic = tracker.senders[prompt.number], prompt.traffic
        with_bodies[traffic.model] += traffic.requests
        is_sure = bool(senders.requests) and (senders.by_text or len(senders.requests) == 1)
        matched += traffic.requests * is_sure
        shared += traffic.requests * (bool(senders.requests) and not is_sure)
        for index in senders.requests:
            shares[index].append(
                Share(
                    traffic,
                    traffic.requests / len(senders.requests),
                    "text" if senders.by_text else "elimination",
                    len(senders.requests),
                    tracker.pairs(prompt.number) if is_sure else (),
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
        elif rest > 0 and (indices := [i for i in fitter.by_model(traffic.model, models) if i not in known]):
            count = sum(not requests[index].is_fragment for index in indices) or 1
            shared += rest
            for index in indices:
                shares[index].append(Share(traffic, rest / count, "model", count))

    summary = LogSummary(sum(traffic.requests for traffic in observed.models), matched, shared)
    return Attribution({index: _without_minor(own) for index, own in shares.items()}, summary, observed)


def _scaled(share: Share, whole: ObservedTraffic, scale: float) -> Share:
    """The gaps between sampled requests are longer than the real ones, so the model's stand in."""
    if share.traffic.model != whole.model:
        return share
    traffic = replace(share.traffic, within_ttl_share=whole.within_ttl_share)
    return replace(share, requests=share.requests * scale, traffic=traffic)


def _without_minor(shares: list[Share]) -> list[Share]:
    busiest, *others = sorted(shares, key=lambda share: (-share.requests, share.traffic.model))
    least = MINOR_SHARE * sum(share.requests for share in shares)
    minor = sum(share.requests for share in others if share.requests < least)
    return [replace(busiest, requests=busiest.requests + minor), *(s for s in others if s.requests >= least)]


class _Fitter:
    def __init__(self, providers: Providers, requests: Sequence[Request]) -> None:
        self._providers, self._requests = providers, requests
        self._recogniser = Recogniser(requests)
        self._fit = cache(self._work_out_fit)

    def senders(self, model: str, blocks: Sequence[Block]) -> Senders:
        scores = self._recogniser.scores(blocks)
        by_text = any(score >= MIN_KNOWN for score in scores.values())
        ranks = {
            index: (-self._requests[index].anchor, fit, -score)
            for index, score in scores.items()
            if (fit := self._fit(model, index)) < _FOREIGN or by_text
        }
        best = min(ranks.values(), default=None)
        return Senders(tuple(index for index, rank in ranks.items() if rank == best), by_text)

    def by_model(self, model: str, logged: Sequence[str]) -> list[int]:
        """The requests that name the model or none. Failing that, those whose own model was never sent."""
        fits = {index: self._fit(model, index) for index in range(len(self._requests))}
        if _NAMED in fits.values():
            return [index for index, fit in fits.items() if fit <= _UNSAID]
        free = [index for index in fits if all(self._fit(other, index) != _NAMED for other in logged)]
        for limit in (_SAME_PLATFORM, _COMPATIBLE):
            if found := [index for index in free if fits[index] <= limit]:
                return found
        return []

    def _work_out_fit(self, model: str, index: int) -> int:
        request, providers = self._requests[index], self._providers
        if not model:
            return _UNSAID
        if request.model and self._name(request.model) == self._name(model):
            return _NAMED
        logged = providers.lookup(model)
        platform = providers.platforms.get(request.platform or "")
        if (
            platform is None
            or logged.name is None
            or {logged.platform, logged.maker} & {request.platform, *platform.serves}
        ):
            return _SAME_PLATFORM if request.model else _UNSAID
        # Others serve a well-known API too, but a call that names a model does not get a rival's closed one.
        is_rival = bool(request.model) and providers.platforms[logged.maker].closed_models
        return _COMPATIBLE if platform.compatible_servers and not is_rival else _FOREIGN

    def _name(self, model: str) -> str:
        """The same for a model and its dated release."""
        found = self._providers.lookup(model)
        return fold(found.name or found.bare_id)
