import pytest
from msgspec.structs import replace

from prefixlint.model.report import Cost, Report, Traffic
from prefixlint.report.summary import total_sentence
from prefixlint.report.totals import total_cost
from tests.report.samples import CHAT, CLOCK, COST, LOSS, REPORT

BOUND = replace(CLOCK, cost=replace(COST, at_least=True))
# $1.50 for 1,000 requests.
PLAIN_LOSS = replace(LOSS, cadence="request", tokens=1000, history=False)


def prompt(*losses, **traffic):
    return replace(CHAT, losses=losses, traffic=Traffic(**traffic))


def test_findings_that_strand_the_same_tokens_are_counted_once():
    report = replace(REPORT, findings=(CLOCK, replace(CLOCK, fingerprint="uuid")))
    assert total_cost(report).usd_per_1k_requests == pytest.approx(11.355)


def test_a_finding_that_is_not_reported_is_not_charged():
    report = Report((CLOCK,), (prompt(PLAIN_LOSS, replace(LOSS, fingerprint="suppressed")),), 1)
    assert total_sentence(report) == "Avoidable cost: $1.50 for 1,000 requests to 1 prompt."
    assert total_sentence(replace(report, findings=())) == ""


def test_history_of_unknown_length_is_priced_at_a_usual_one():
    loss = replace(PLAIN_LOSS, history=True)
    assert "cost: $4.50 " in total_sentence(Report((CLOCK,), (prompt(loss),), 1))
    assert "cost: $3.00 " in total_sentence(Report((CLOCK,), (prompt(loss, history_tokens=1000),), 1))


def test_the_total_is_a_lower_bound_only_if_each_part_is():
    alone = Report((BOUND,), (prompt(PLAIN_LOSS, requests_per_day=100_000),), 1)
    assert total_cost(alone).at_least
    other = replace(PLAIN_LOSS, fingerprint="other", start=1000)
    both = (prompt(PLAIN_LOSS, other, requests_per_day=100_000),)
    assert not total_cost(Report((BOUND, replace(CLOCK, fingerprint="other")), both, 1)).at_least


def test_the_month_covers_only_known_traffic():
    unpriced = replace(CLOCK, fingerprint="other", cost=Cost("m", False, 0, False, None))
    report = Report((CLOCK, unpriced), (prompt(PLAIN_LOSS, requests_per_day=100_000), prompt(PLAIN_LOSS)), 1)
    assert total_sentence(report) == (
        "Avoidable cost: $3.00 for 1,000 requests to each of 2 prompts;"
        " $4,500.00 a month for the 1 with known traffic, if all requests go to the dearest"
        " (1 finding not priced)."
    )
