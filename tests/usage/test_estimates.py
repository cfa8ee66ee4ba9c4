"""Token counts for bodies that were logged without any."""

import pytest

from prefixlint.tokens import count_tokens
from prefixlint.usage.bodies import estimation, tracker
from tests.joining.logs import asked, body, talk
from tests.joining.recorded import frame, recorded
from tests.usage import logs
from tests.usage.logs import CLAUDE, at, chat, report, tokens

RULES = logs.RULES + " Be kind to all who ask." * 5
"""It ends well inside one of OpenAI's intervals."""
LENGTH = count_tokens(RULES)
WHOLE_INTERVALS = LENGTH - LENGTH % 128
MARKER = {"type": "ephemeral"}


def offline(bodies, **options):
    return recorded(bodies, frame(1), **options)


def marked(text, question="Hi", marker=MARKER, **more):
    system = [{"type": "text", "text": text, "cache_control": marker}]
    return {"system": system, "messages": [{"role": "user", "content": question}], **more}


def reads(bodies, **options):
    return tokens(offline(bodies, **options))[2]


def test_a_stable_prefix_is_read_in_whole_intervals_and_the_report_says_how_it_knows():
    found = report(offline(asked([RULES] * 4)))
    assert (found["totals"]["read_tokens"], found["totals"]["write_tokens"]) == (3 * WHOLE_INTERVALS, 0)
    assert any("cache model" in note for note in found["notes"])


def test_a_hit_ends_at_the_first_difference():
    assert reads(asked(f"12:0{n} {RULES}" for n in range(4))) == 0
    assert reads(asked(f"{RULES} 12:0{n} {RULES}" for n in range(4))) == 3 * WHOLE_INTERVALS


def test_nothing_under_the_minimum_is_read():
    assert reads(asked([RULES[:2000]] * 4)) == 0


def test_prompts_that_alternate_each_read_their_own_entry_and_what_they_share():
    assert reads(asked([f"A {RULES}", f"B {RULES}"] * 2)) == 2 * WHOLE_INTERVALS
    assert reads(asked([f"{RULES} Sort it.", f"{RULES} Sum it up."])) == WHOLE_INTERVALS


@pytest.mark.parametrize(
    ("marker", "seconds", "hits"),
    [(MARKER, 200, 3), (MARKER, 400, 0), (MARKER | {"ttl": "1h"}, 400, 3), (None, 1, 0)],
    ids=["refreshed by each read", "expired", "long-lived", "unmarked"],
)
def test_claude_reads_only_what_a_live_marker_left(marker, seconds, hits):
    log = offline((marked(RULES, f"Why {n}?", marker) for n in range(4)), model=CLAUDE, seconds=seconds)
    _, written, read, _ = tokens(log)
    size = tokens(offline([marked(RULES)], model=CLAUDE))[1]
    assert size >= LENGTH
    assert (written, read) == ((4 - hits) * size * bool(marker), hits * size)


def test_a_long_lived_write_has_its_own_price():
    usual, hour = (
        report(offline([marked(RULES, marker=each)], model=CLAUDE))["totals"]["usd"]
        for each in (MARKER, MARKER | {"ttl": "1h"})
    )
    assert hour / usual == pytest.approx(2 / 1.25, rel=0.01)


def test_bedrocks_marker_is_an_item_of_its_own():
    system = [{"text": RULES}, {"cachePoint": {"type": "default"}}]
    bodies = [{"system": system, "messages": [{"role": "user", "content": [{"text": q}]}]} for q in "ab"]
    assert reads(bodies, model=f"us.anthropic.{CLAUDE}", platform="bedrock") >= LENGTH


def conversation(**settings):
    """With a marker on the request, which follows the newest message."""
    for turn, said in enumerate(talk(RULES, 3)):
        request = {"system": "Be kind.", "messages": body("", *said)["messages"][1:], "cache_control": MARKER}
        yield request | {name: values[turn] for name, values in settings.items()}


@pytest.mark.parametrize(
    ("block", "read"),
    [
        ({"type": "document"}, True),
        ({"type": "document", "citations": {"enabled": True}}, False),
        ({"type": "image"}, False),
        ({"type": "tool_result", "content": [{"type": "image"}]}, False),
    ],
)
def test_a_first_image_or_citation_loses_claudes_messages_from_behind_the_marker(block, read):
    opening = {"type": "text", "text": RULES, "cache_control": MARKER}
    bodies = [{"messages": [{"role": "user", "content": [opening, *more]}]} for more in ([], [block])]
    assert bool(reads(bodies, model=CLAUDE)) == read


def test_deepseek_reads_a_shared_prefix_from_the_third_request():
    assert reads(asked([RULES] * 2), model="deepseek-flash") == 0
    assert reads(asked([RULES] * 3), model="deepseek-flash") >= LENGTH


def test_a_changed_setting_loses_the_history_and_is_the_diagnosis():
    steady = offline(conversation(tool_choice=[None, {"type": "auto"}, None]), model=CLAUDE)
    assert tokens(steady)[2] >= 4 * LENGTH
    assert report(steady)["prompts"][0]["differences"] == []
    changing = report(offline(conversation(thinking=[{"budget_tokens": n} for n in (1, 2, 3)]), model=CLAUDE))
    assert changing["totals"]["read_tokens"] == 0
    assert "`thinking`" in next(
        d["evidence"] for d in changing["diagnoses"] if d["name"] == "requests-differ"
    )


def test_an_image_is_not_counted_as_its_base64():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "iVBORw0K" * 20_000}}
    assert tokens(offline([{"messages": [{"role": "user", "content": [image]}]}]))[0] < 50


def test_beyond_what_is_tokenised_the_counts_go_by_length(monkeypatch):
    bodies = asked(f"{RULES} {n}" for n in range(5))
    exact = tokens(offline(bodies))
    monkeypatch.setattr(estimation, "MAX_COUNTED", 1)
    assert tokens(offline(bodies)) == pytest.approx(exact, rel=0.01, abs=20)


def test_a_long_log_is_sampled_to_the_same_figures(monkeypatch):
    bodies = [body(f"It is 12:{n % 60:02}. {RULES}", *talk(f"c{n // 3:03}", 3)[n % 3]) for n in range(240)]
    log = [at(n, chat(2000), request=each) for n, each in enumerate(bodies)]
    (whole,) = report(log)["prompts"]
    for name, value in {"ALL_COMPARED": 24, "PERIOD": 48, "WARM_UP": 3, "SAMPLED": 6}.items():
        monkeypatch.setattr(tracker, name, value)
    (sampled,) = report(log)["prompts"]
    assert (sampled["requests"], sampled["compared"], whole["compared"]) == (240, 53, 239)
    assert sampled["avoidable_usd"] == pytest.approx(whole["avoidable_usd"], rel=0.02)


def test_a_long_log_without_counts_takes_them_from_its_sample(monkeypatch):
    log = offline(body(RULES, *talk(f"c{n // 3:03}", 3)[n % 3]) for n in range(240))
    whole = tokens(log)
    for name, value in {"ALL_COMPARED": 24, "PERIOD": 48, "WARM_UP": 3, "SAMPLED": 6}.items():
        monkeypatch.setattr(tracker, name, value)
    assert tokens(log) == pytest.approx(whole, rel=0.02)


def test_the_stack_tells_apart_prompts_that_share_a_long_text():
    def sent(function, test, systems):
        return recorded(asked(systems), frame(3, "send"), frame(9, function), frame(20, test))

    log = sent("triage", "main", [f"Sort it. {RULES}"] * 2) + sent("sum_up", "main", [f"Sum up. {RULES}"] * 2)
    assert [prompt["differences"] for prompt in report(log)["prompts"]] == [[], []]
    log = sent("answer", "test_a", [f"Ash. {RULES}"]) + sent("answer", "test_b", [f"Elm. {RULES}"])
    assert [prompt["compared"] for prompt in report(log)["prompts"]] == [1]


def test_a_time_that_only_the_newest_message_has_is_no_difference():
    turns = [[*said[:-1], f"It is 12:0{n}. {said[-1]}"] for n, said in enumerate(talk("A", 4))]
    (prompt,) = report(offline((body(RULES, *said) for said in turns), task_id="a"))["prompts"]
    assert prompt["differences"] == []


@pytest.mark.parametrize(
    "stack", ["a traceback", [1], [{"file": []}], [{"file": 1, "line": {}, "function": 2}]]
)
def test_a_stack_of_another_form_is_passed_over(stack):
    log = [record | {"stack": stack} for record in offline(asked([RULES] * 2))]
    assert tokens(log)[2] == WHOLE_INTERVALS
