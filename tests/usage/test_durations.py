"""Latencies, as any program might spell them."""

from math import inf
from random import Random

from prefixlint.usage.fields.durations import read_duration
from prefixlint.usage.fields.shapes import Shapes
from prefixlint.usage.fields.times import TimeReader
from prefixlint.usage.fields.vocabulary import load_vocabulary

SCRAPS = [*"0159.,-+e_' :/T", "ms", "s", "000", "9" * 400, "nan", "inf", "\u0663", "\u00b2", "2026-11-03"]


def test_any_text_is_a_finite_latency_or_unreadable():
    chance, shapes = Random(0), Shapes(load_vocabulary())
    for _ in range(3000):
        text = "".join(chance.choices(SCRAPS, k=chance.randrange(1, 7)))
        timing = chance.choice([{"ttft_ms": text}, {"start_time": "2026-11-03", "end_time": text}])
        layout, values = shapes.read({"prompt_tokens": 1, **timing})
        assert layout.timing
        latency = read_duration(layout, values, TimeReader(None), chance.random() < 0.5)
        assert latency is None or 0 <= latency < inf, text
