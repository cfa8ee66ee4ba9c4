"""Each diagnosis, beside a twin that is healthy."""

from tests.usage.logs import DAY, at, chat, claude, report


def diagnoses(log):
    return {each["name"]: each for each in report(log)["diagnoses"]}


def hit(**more):
    return claude(100, 0, 5000, 10, **more)


def miss():
    return claude(100, 5000, 0, 10)


def test_healthy_traffic_has_none():
    assert diagnoses([at(0, miss()), *(at(n * 30, hit()) for n in range(1, 20))]) == {}


def test_one_cold_request_has_none():
    assert diagnoses([at(0, miss())]) == {}


def test_reads_always_zero_points_to_the_missing_marker():
    found = diagnoses([at(n, claude(5000, 0, 0, 10)) for n in range(3)])
    assert list(found) == ["reads-always-zero"]
    assert "0 of 15,000" in found["reads-always-zero"]["evidence"]
    assert "marker" in found["reads-always-zero"]["next_step"]


def test_unknown_reads_are_not_zero_reads():
    assert diagnoses([chat(5000, None, 10) for _ in range(5)]) == {}


def test_writes_never_read():
    found = diagnoses([at(n, miss()) for n in range(4)])
    assert list(found) == ["reads-always-zero", "writes-never-read"]
    assert (
        "20,000 tokens were written and 0 read. That costs 24% more" in found["writes-never-read"]["evidence"]
    )


def test_writes_read_too_seldom_to_pay():
    assert "seldom" in diagnoses([hit(), *(miss() for _ in range(9))])["writes-never-read"]["message"]
    assert diagnoses([hit(), hit(), miss(), miss()]) == {}


def test_gaps_longer_than_the_ttl_in_any_order():
    found = diagnoses([at(n * 1200, miss()) for n in (3, 0, 4, 1, 2)])["gaps-exceed-ttl"]
    assert found["evidence"] == "4 of 4 gaps exceed the TTL (5m); their median is 20m."
    assert "TTL of 1h" in found["next_step"]
    assert "gaps-exceed-ttl" not in diagnoses([at(n * 300, miss()) for n in range(5)])


def test_gaps_are_held_against_the_ttl_that_the_log_uses():
    split = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 5000}
    log = [at(n * 1200, claude(100, 5000, 0, 10, cache_creation=split)) for n in range(5)]
    assert "gaps-exceed-ttl" not in diagnoses(log)


def test_gaps_between_turns_count_on_a_busy_model():
    log = [at(n * 60, claude(100, 5000, 2000, 10), task_id=f"task-{n % 10}") for n in range(30)]
    assert "turns of a conversation" in diagnoses(log)["gaps-exceed-ttl"]["message"]


def test_dates_with_no_time_of_day_show_no_gaps():
    assert "gaps-exceed-ttl" not in diagnoses([miss() | {"date": f"2026-10-0{n}"} for n in range(1, 6)])


def test_prompts_under_the_minimum_of_their_own_model():
    found = diagnoses([claude(3000, 0, 0, 10, model="claude-haiku-4-5") for _ in range(3)])
    assert found["below-minimum"]["evidence"] == "3 of 3 prompts are shorter than 4,096 tokens."
    assert "too short" in found["reads-always-zero"]["next_step"]
    assert "below-minimum" not in diagnoses([claude(3000, 0, 0, 10) for _ in range(3)])


def days_of(*hits, requests=20):
    return [
        at(day * DAY + n, hit() if n < k else miss()) for day, k in enumerate(hits) for n in range(requests)
    ]


def test_the_day_on_which_the_hit_rate_fell():
    found = diagnoses(days_of(19, 18, 19, 6, 5, 5))["hit-rate-fell"]
    assert found["message"] == "the hit rate fell on 2026-10-04"
    assert "It has not recovered." in found["evidence"]
    assert "back on 2026-10-04" in diagnoses(days_of(19, 19, 4, 19))["hit-rate-fell"]["evidence"]


def test_a_rise_a_wobble_and_a_quiet_day_are_no_fall():
    assert diagnoses(days_of(8, 19, 19, 17, 19)) == {}
    assert diagnoses(days_of(3, 3, 2, 3, requests=4)) == {}


def conversation(lengths, **task):
    return [at(turn, claude(100, 0, length, 10), **task) for turn, length in enumerate(lengths)]


def test_history_that_grows_without_bound():
    growing = range(2000, 32_000, 1000)
    for task in ({"session_id": "a"}, {}):
        evidence = diagnoses(conversation(growing, **task))["unbounded-history"]["evidence"]
        assert "from 2,100 to 31,100 tokens over 30 turns" in evidence


def test_history_that_is_cut_capped_or_short_is_bounded():
    growing = range(2000, 32_000, 1000)
    assert diagnoses(conversation([*growing, *growing], session_id="a")) == {}
    assert diagnoses(conversation([min(length, 15_000) for length in growing], session_id="a")) == {}
    assert diagnoses(conversation(growing[::4], session_id="a")) == {}


def test_output_that_dominates_the_bill():
    found = diagnoses([claude(0, 0, 10_000, 1800)])
    assert found["output-dominates"]["evidence"].startswith("Output is 90%")
