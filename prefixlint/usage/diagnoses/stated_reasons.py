"""Diagnoses from the reasons that a provider itself gives for its misses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from prefixlint.model.usage import Diagnosis, Totals
from prefixlint.usage.billing.pricing import PricedSeries
from prefixlint.usage.diagnoses.regressions import dollars
from prefixlint.usage.fields.vocabulary import MissReason
from prefixlint.usage.privacy import shown_id
from prefixlint.usage.reading.miss_reasons import MissReasons, MissTally

# These guess at a cause, so they give way where the provider has explained half of a model's unread tokens.
_GUESSES = frozenset({"reads-always-zero", "writes-never-read", "prefix-not-read"})
_EXPLAINED_SHARE = 0.5


def with_stated_reasons(
    inferred: Sequence[Diagnosis],
    reasons: MissReasons,
    all_series: Sequence[PricedSeries],
    models: Mapping[str, Totals],
) -> list[Diagnosis]:
    """The provider's reasons, followed by the inferred diagnoses that they do not replace."""
    by_model: dict[str, dict[str, MissTally]] = defaultdict(dict)
    for (series, reason), tally in reasons.tallies.items():
        summed = by_model[all_series[series].name].setdefault(reason, MissTally(tally.first))
        summed.first = min(summed.first, tally.first)
        summed.requests += tally.requests
        summed.tokens += tally.tokens
    stated, explained = [], set()
    for model, totals in models.items():
        if not (tallies := by_model.get(model)):
            continue
        of_tokens = sum(each.tokens for each in tallies.values()) / max(_unread(totals), 1)
        of_requests = sum(each.requests for each in tallies.values()) / totals.requests
        if max(of_tokens, of_requests) >= _EXPLAINED_SHARE:
            explained.add(model)
        for reason, tally in sorted(tallies.items(), key=lambda item: -item[1].requests):
            if why := reasons.known[reason]:
                stated.append(_diagnosis(model, reason, why, tally, totals))
    return [*stated, *(each for each in inferred if not (each.model in explained and each.name in _GUESSES))]


def _unread(totals: Totals) -> int:
    return totals.reported_tokens - totals.read_tokens


def _diagnosis(model: str, reason: str, why: MissReason, tally: MissTally, totals: Totals) -> Diagnosis:
    evidence = f"It gave `{shown_id(reason)}` for {tally.requests:,} of {totals.requests:,} requests, "
    evidence += f"first at {tally.first}."
    usd = None
    if tokens := min(tally.tokens, _unread(totals)):
        evidence += f" It puts the loss at {tokens:,} tokens."
        if totals.usd is not None:
            usd = round(float(totals.usd_over_reads) * tokens / _unread(totals), 10)
            evidence += f" Reading them would have saved {dollars(usd)}." * (usd > 0)
    return Diagnosis(
        "provider-miss-reason", model, f"the provider says that {why.cause}", evidence, why.step, usd
    )
