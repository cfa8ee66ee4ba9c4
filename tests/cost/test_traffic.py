import random

import pytest

from prefixlint.cost.traffic import miss_share, usd_per_1k_requests, usd_per_month
from prefixlint.model.lifetime import CADENCES
from prefixlint.model.report import Loss, Traffic


def test_shares_with_no_traffic():
    assert [miss_share(cadence, Traffic(), 300) for cadence in CADENCES] == [0, 0, 0, 0.2, 0.2, 0.2, 1, 1]


@pytest.mark.parametrize(
    ("cadence", "period", "rate", "ttl"),
    [
        ("request", 1e-9, 300, 300),
        ("minute", 60, 5000, 300),
        ("hour", 3600, 400, 300),
        ("day", 86_400, 4, 86_400),
    ],
)
def test_the_share_matches_simulated_traffic(cadence, period, rate, ttl):
    arrivals, now, lost = random.Random(1), 0.0, 0
    for _ in range(20_000):
        gap = arrivals.expovariate(rate / 86_400)
        lost += gap <= ttl and now // period != (now + gap) // period
        now += gap
    assert miss_share(cadence, Traffic(rate), ttl) == pytest.approx(lost / 20_000, rel=0.1)


def test_observed_gaps_replace_the_rate_as_the_limit():
    traffic = Traffic(requests_per_day=1e6, turns_per_conversation=4, within_ttl_share=0.5)
    assert [miss_share(cadence, traffic, 300) for cadence in ("request", "user")] == [0.5, 0.125]


@pytest.mark.parametrize("rate", [0, 1e-300, 1e-9, 1e15])
def test_extreme_rates_give_a_share(rate):
    assert all(0 <= miss_share(cadence, Traffic(rate), 300) <= 1 for cadence in CADENCES)


def test_history_counts_only_where_it_is_lost():
    traffic = Traffic(history_tokens=3000)
    prices = [
        usd_per_1k_requests(Loss("request", 5570, lost, 1.5e-6, 300), traffic) for lost in (False, True)
    ]
    assert prices == pytest.approx([8.355, 12.855])


def test_a_month_needs_traffic():
    assert usd_per_month(8, Traffic()) is None
    assert usd_per_month(8, Traffic(requests_per_day=10_000)) == 2400
