"""The latency of hits against misses, and hits that bring no gain in it."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from math import hypot

from prefixlint.model.usage import Diagnosis, Latency, Wait
from prefixlint.usage.billing.samples import WAITS, Samples, median_of

# Fewer hits or misses than this have no median to speak of.
MIN_TIMED = 5
# Hits that save less than this share of the wait have gained nothing that a user would feel.
LEAST_GAIN = 0.1

_NEXT_STEP: dict[Wait, str] = {
    "first token": "The cache still lowers the bill, but the wait lies elsewhere: look at reasoning before "
    "the first token, queueing, a gateway that buffers the stream, or a prompt too short to matter.",
    "whole reply": "The cache speeds up only the reading of the prompt, and this wait includes the writing "
    "of the reply. Stream it, and log the time to the first token, as `prefixlint record` does.",
}


def latencies_of(model: str, samples: Samples) -> Iterator[Latency]:
    for measure in WAITS:
        hits, misses = array("d"), array("d")
        for kind, seconds in samples.seconds(measure, model):
            if kind.priced.series.reported:
                (hits if kind.halves_read else misses).extend(seconds)
        if hits or misses:
            yield Latency(
                model, measure, len(hits), len(misses), median_of(hits).value, median_of(misses).value
            )


def diagnose_latency(model: str, samples: Samples) -> Iterator[Diagnosis]:
    """Report hits that are no faster than misses of like length. Hits tend to be the longer prompts."""
    for measure, name in WAITS.items():
        alike: dict[tuple[int, int], tuple[array[float], array[float]]] = defaultdict(
            lambda: (array("d"), array("d"))
        )
        for kind, seconds in samples.seconds(measure, model):
            if kind.priced.series.reported and kind.halves_read != 1:
                lengths = kind.prompt_bits, kind.output_bits * (measure == "whole reply")
                alike[lengths][not kind.halves_read].extend(seconds)
        pairs = [(hits, misses) for hits, misses in alike.values() if hits and misses]
        weights = [min(map(len, pair)) for pair in pairs]
        if sum(weights) < MIN_TIMED:
            continue
        hit = miss = error = 0.0
        for weight, (hits, misses) in zip(weights, pairs, strict=True):
            share, of_hits, of_misses = weight / sum(weights), median_of(hits), median_of(misses)
            hit += share * (of_hits.value or 0)
            miss += share * (of_misses.value or 0)
            error = hypot(error, share * of_hits.error, share * of_misses.error)
        # Scattered times must also rule out a gain of twice the least.
        if miss - hit < LEAST_GAIN * miss and miss - hit + error < 2 * LEAST_GAIN * miss:
            hit_count, miss_count = (sum(len(pair[side]) for pair in pairs) for side in (0, 1))
            yield Diagnosis(
                "hits-not-faster",
                model,
                "hits are no faster than misses",
                f"The median {name} is {hit * 1000:,.0f} ms for {hit_count:,} requests that read most of "
                f"their prompt, and {miss * 1000:,.0f} ms for {miss_count:,} misses of like length.",
                _NEXT_STEP[measure],
            )
        return
