"""What a report assumes or leaves out, so that no figure is silently wrong."""

from collections import Counter
from collections.abc import Iterator

from prefixlint.model.usage import Totals
from prefixlint.usage.billing.bills import Bills
from prefixlint.usage.billing.pricing import SPECIAL_TIERS, PricedSeries
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.reading.groups import MAX_GROUPS, OTHERS
from prefixlint.usage.reading.log import Log

# A log with more unknown fields than this has its own dialect, and the first few show that.
_SHOWN_FIELDS = 3
_PASSED_OVER = {
    "parent": ("parent span", "whose tokens are counted in the calls beneath"),
    "replay": ("response", "that a gateway replayed from its own cache"),
    "failed": ("request", "that failed"),
    "undated": ("record", "with no time, which --since and --until cannot place"),
}


def notes_on(
    log: Log, bills: Bills, totals: Totals, undated: Totals | None, options: UsageOptions
) -> Iterator[str]:
    if silent := totals.requests_without_cache_fields:
        bound = ""
        if totals.hit_rate:
            bound = f" If all of them missed, it is {totals.read_tokens / totals.prompt_tokens:.1%}."
        yield (
            f"{_of(silent, totals)} no cache fields: priced as ordinary input, and left out of the hit rate."
            f"{bound} Gemini and Groq omit the field on a miss; --missing-cache-is-zero counts it so."
        )
    yield from _doubtful_counts(log, bills, totals)
    yield from log.inclusion.notes()
    if totals.unpriced_requests:
        yield f"{_of(totals.unpriced_requests, totals)} no price and no part in a cost; see --price."
    if surcharged := totals.surcharged_requests:
        yield (
            f"{_of(surcharged, totals)} audio, a made image, a web search or a fixed region: "
            "priced as text alone, so the bill may be higher."
        )
    unlisted = any(bucket.card and bucket.priced.tariff.source is None for bucket in bills.buckets)
    if unlisted and "output" not in (options.prices or {}):
        yield "Output is left out of the costs, for want of a price; add output=N to --price."
    yield from _doubtful_prices(bills, totals)
    if undated and undated.requests:
        unreadable = f" The time at {log.unreadable_time} cannot be read." if log.unreadable_time else ""
        yield f"{_of(undated.requests, totals)} no time: listed as undated, at today's prices.{unreadable}"
    if options.vs_model:
        ratios = {priced.name: priced.vs_ratio for priced in bills.all_series if priced.vs_ratio != 1}
        counts = "".join(
            f"; it counts {ratio:.3g} tokens for each of {name}" for name, ratio in ratios.items()
        )
        yield f"{options.vs_model} is given the same text and hits, though its cache may differ{counts}."
    tariffs = (
        tariff for priced in bills.all_series for tariff in (priced.tariff, priced.vs_tariff) if tariff
    )
    for doubt in dict.fromkeys(doubt for tariff in tariffs for doubt in tariff.doubts()):
        yield f"{doubt[0].upper()}{doubt[1:]}."
    yield from bills.samples.assumed_units()
    if log.unreadable_wait:
        yield f"The latency at {log.unreadable_wait} cannot be read, and any like it is left out."
    yield from _left_out(log)
    if log.prompts.ungrouped:
        yield f"{_of(log.prompts.ungrouped, totals)} a body that went uncompared: too many prompts."


def _doubtful_counts(log: Log, bills: Bills, totals: Totals) -> Iterator[str]:
    for name, place in list(log.checksums.unread.items())[:_SHOWN_FIELDS]:
        yield f"`{name}` at {place} was not read. If it counts cached tokens, name it in `extend-rules`."
    if totals.estimated_requests:
        yield (
            f"{_of(totals.estimated_requests, totals)} no token counts: they were worked out from the bodies "
            "with the cache model, and the output is left out."
        )
    series = ((bucket.priced.series, bucket.sums.requests) for bucket in bills.buckets)
    if silent := sum(
        n for each, n in series if each.is_request and not (each.counts_output or each.estimated)
    ):
        yield f"{_of(silent, totals)} no count of output tokens, so the cost leaves their output out."
    if first := log.checksums.first_unexplained:
        place, total, parts = first
        yield (
            f"The counts of {_some(log.checksums.unexplained, 'record')} do not add up to the total, "
            f"and are billed as they stand. At {place} the total is {total:,} and the parts make {parts:,}."
        )
    if rows := totals.uncounted_rows:
        yield (
            f"The number of requests is not given for {_some(rows, 'summed row')}, so the cost for each "
            "request is unknown."
        )


def _left_out(log: Log) -> Iterator[str]:
    for kind, (noun, why) in _PASSED_OVER.items():
        if number := log.passed_over[kind]:
            yield f"Not billed: {_some(number, noun)} {why}."
    if log.has_more == {True}:
        yield "The export's last page says `has_more`: the pages after it are not in these figures."
    if log.groups.is_full:
        yield f"--group-by tells {MAX_GROUPS:,} values apart; those that first came later are under {OTHERS}."


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _doubtful_prices(bills: Bills, totals: Totals) -> Iterator[str]:
    uncounted = summed = 0
    plain: Counter[str] = Counter()
    for bucket in bills.buckets:
        series, tariff = bucket.priced.series, bucket.priced.tariff
        if bucket.card is None or not series.is_request:
            continue
        if series.kind.sums and not series.kind.least_prompt and (tariff.thresholds() or tariff.hourly):
            summed += 1
        if (
            series.reported
            and not (series.counts_writes or series.estimated)
            and _pays_for_writes(bucket.priced)
        ):
            uncounted += bucket.sums.requests
        if series.tier in SPECIAL_TIERS and tariff.at(service_tier=series.tier) == tariff.at():
            plain[series.tier] += bucket.sums.requests
    if summed:
        yield "A summed row does not show which of its requests paid more for a long prompt or a peak hour."
    if uncounted:
        yield f"{_of(uncounted, totals)} no count of cache writes, which cost extra: the bill may be higher."
    for tier, number in sorted(plain.items()):
        yield f"{_of(number, totals)} the {tier} tier, for which no discount or premium is applied."


def _pays_for_writes(priced: PricedSeries) -> bool:
    """Whether writes cost more than input. A model that caches at fixed intervals has none to count."""
    prices = priced.tariff.at()
    return priced.rules.boundary != "interval" and prices is not None and prices.write > prices.input


def _of(number: int, totals: Totals) -> str:
    """The start of a sentence, such as `3 of 20 requests have`."""
    if number == totals.requests:
        return "The request has" if number == 1 else f"All {number:,} requests have"
    return f"{number:,} of {totals.requests:,} requests {'has' if number == 1 else 'have'}"
