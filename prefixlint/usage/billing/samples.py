"""What sums cannot give: the latencies of requests, and how far a log's figures are down to chance."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from math import sqrt
from statistics import median
from typing import NamedTuple

from prefixlint.model.usage import Measure, Wait
from prefixlint.usage.billing.pricing import PricedSeries
from prefixlint.usage.fields.layouts import Timing

HIT_RATE, USD_PER_REQUEST = "hit rate", "cost for each request"
WAITS: dict[Wait, str] = {"first token": "time to first token", "whole reply": "time to whole reply"}

# A field with no unit in its name is in seconds if its median is below this, and else in milliseconds,
_MOST_SECONDS: dict[Wait, int] = {"first token": 30, "whole reply": 150}
# or, from a quarter of an hour's worth of those, in nanoseconds.
_MOST_MILLISECONDS = 1e6
_UNITS = {1.0: "seconds", 1e-3: "milliseconds", 1e-9: "nanoseconds"}


class LatencyClass(NamedTuple):
    """Requests that are alike in what decides their latency. Lengths are alike within a factor of two."""

    priced: PricedSeries
    halves_read: int
    """0 for a miss, 1 for a hit on under half of the prompt, and 2 for a hit on more."""
    prompt_bits: int
    output_bits: int


class _Ratio:
    """A ratio of two sums, with its standard error by the delta method."""

    def __init__(self) -> None:
        self.n = 0
        self.y = self.x = self.yy = self.xy = self.xx = 0.0

    def add(self, y: float, x: float) -> None:
        self.n += 1
        self.y += y
        self.x += x
        self.yy += y * y
        self.xy += x * y
        self.xx += x * x

    def measure(self) -> Measure:
        if not self.x:
            return Measure(None)
        ratio = self.y / self.x
        squares = max(self.yy - 2 * ratio * self.xy + ratio * ratio * self.xx, 0)
        return Measure(ratio, sqrt(squares * self.n / max(self.n - 1, 1)) / self.x)


class Samples:
    def __init__(self, is_compared: bool) -> None:
        self.is_compared = is_compared
        self._hit_rate, self._usd = _Ratio(), _Ratio()
        self._counts_requests = True
        self._latencies: dict[tuple[PricedSeries, int, int, int], array[float]] = defaultdict(
            lambda: array("d")
        )
        self._units: dict[Timing, float] = {}

    def add(self, priced: PricedSeries, requests: int, prompt: int, read: int, usd: float | None) -> None:
        series = priced.series
        self._counts_requests &= series.kind.sums != "uncounted"
        if series.reported:
            self._hit_rate.add(read, prompt)
        if usd is not None:
            self._usd.add(usd, requests * series.is_request)

    def add_latency(self, priced: PricedSeries, latency: float, prompt: int, read: int, output: int) -> None:
        halves = 2 if read and 2 * read >= prompt else 1 if read else 0
        self._latencies[priced, halves, prompt.bit_length(), output.bit_length()].append(latency)

    @cached_property
    def _classes(self) -> dict[str, list[LatencyClass]]:
        """By model. It is first read when all latencies have been added."""
        classes = defaultdict(list)
        for key in self._latencies:
            classes[key[0].name].append(LatencyClass(*key))
        return classes

    def seconds(self, measure: Wait, model: str) -> Iterator[tuple[LatencyClass, "array[float]"]]:
        """The latencies of each class of a model's requests, in seconds."""
        for kind in self._classes.get(model, ()):
            timing = kind.priced.series.timing
            if timing and timing.measure == measure:
                yield kind, array("d", map(self._unit(timing).__mul__, self._latencies[kind]))

    def _unit(self, timing: Timing) -> float:
        if timing.unit is None and timing not in self._units:
            usual = median(
                median(each) for key, each in self._latencies.items() if key[0].series.timing == timing
            )
            is_seconds = usual < _MOST_SECONDS[timing.measure]
            self._units[timing] = 1.0 if is_seconds else 1e-3 if usual < _MOST_MILLISECONDS else 1e-9
        return timing.unit or self._units[timing]

    def assumed_units(self) -> Iterator[str]:
        timings = {
            key[0].series.timing for key in self._latencies if key[0].series.reported or self.is_compared
        }
        for timing in sorted(each for each in timings if each and each.unit is None):
            yield f"`{timing.key}` names no unit, and by its size is read as {_UNITS[self._unit(timing)]}."

    def measures(self) -> dict[str, Measure]:
        usd = self._usd.measure() if self._counts_requests else Measure(None)
        waits = {name: median_of(self._all_seconds(measure)) for measure, name in WAITS.items()}
        return {HIT_RATE: self._hit_rate.measure(), USD_PER_REQUEST: usd, **waits}

    def _all_seconds(self, measure: Wait) -> "array[float]":
        return array(
            "d",
            (
                one
                for model in self._classes
                for _, seconds in self.seconds(measure, model)
                for one in seconds
            ),
        )


def median_of(values: "array[float]") -> Measure:
    """The median. Its error is a quarter of the 95% interval, which lies √n ranks to each side of it."""
    if not values:
        return Measure(None)
    ranked, last = sorted(values), len(values) - 1
    reach = sqrt(len(values))
    low, high = ranked[max(int(last / 2 - reach), 0)], ranked[min(int(last / 2 + reach + 1), last)]
    return Measure((ranked[last // 2] + ranked[(last + 1) // 2]) / 2, (high - low) / 4)
