"""The sizes and stable prefixes of rows, and which requests share one."""

import pytest
from msgspec.structs import replace

from prefixlint.checks.lengths import known_tokens
from prefixlint.checks.stable_prefix import stable_start
from prefixlint.findings.prompt_groups import group_by_prompt, is_scrap
from prefixlint.findings.prompts import merged
from prefixlint.findings.sizes import size_of
from prefixlint.model.evidence import Evidence
from prefixlint.model.report import Prompt, Segment, Size
from prefixlint.model.request import BEYOND_BUDGET, Anchor, Piece, Request
from prefixlint.model.site import Site


def at(line, end=None):
    return Site("app.py", line, 1, end or line, 80)


def words(count, part="system", line=1, **more):
    return Piece("text", part, line, line, " word" * count, at(line), **more)


def unread(part="system", **more):
    return Piece("unknown", part, 0, 0, BEYOND_BUDGET, at(9), is_cut_short=True, **more)


def history(**more):
    return Piece("history", "history", 9, 9, "", at(9), **more)


def call(*pieces, **more):
    return Request(at(50), Anchor.CALL, pieces, **more)


def groups(*requests):
    return sorted(map(sorted, group_by_prompt(requests, lambda site: "")))


@pytest.mark.parametrize(
    ("lengths", "tokens"), [([4_000] * 60, 1_000), ([4_000, 2_000], 1_500), ([20] * 3, 15)]
)
def test_a_long_text_that_flows_into_many_unread_lines_counts_once(lengths, tokens):
    assert known_tokens([unread(likely_length=length) for length in lengths]) == tokens


def test_a_history_that_has_lost_its_instructions_is_not_typical():
    first, second, third = (((0, arm),) for arm in range(3))
    pieces = words(600, path=first), history(path=first), history(path=second), history(path=third)
    assert size_of(call(*pieces, forks=(3,))).tokens == 600


def test_examples_count_and_the_question_does_not():
    examples = words(700, "user", 2), words(20, "assistant", 3)
    assert size_of(call(words(100), *examples, history(), words(50, "user", 4))).tokens == 820
    assert size_of(call(words(100), history(), *examples)).tokens == 100


def test_messages_that_are_passed_on_have_no_known_size():
    assert size_of(call(history())).most is None


@pytest.mark.parametrize(("part", "tokens"), [("tools", 900), ("system", 300)])
def test_an_unread_part_of_a_tool_does_not_end_the_stable_prefix(part, tokens):
    assert known_tokens(stable_start([words(300, "tools"), unread(part), words(600, line=2)])) == tokens


@pytest.mark.parametrize(("part", "expected"), [("user", [[0, 1]]), ("system", [[0], [1]])])
def test_callers_that_fill_a_template_with_their_question_share_a_prompt(part, expected):
    asked = (
        call(words(300, part), words(60, part, line), words(300, part, 2), caller=at(line)) for line in (7, 8)
    )
    assert groups(*asked) == expected


def test_a_file_with_slots_is_a_route_of_the_prompt_that_fills_it():
    file = Request(at(1, 2), Anchor.FILE, (words(100), unread(), words(100, line=2)))
    filled = call(replace(words(101), site=at(1, 2)), words(90, line=2), words(5, line=3))
    assert groups(file, filled) == [[0, 1]]
    assert groups(file, call(words(101))) == [[0], [1]]


@pytest.mark.parametrize(("text", "scrap"), [("Formatting is on again.", True), ("You are a clerk.", False)])
def test_a_short_system_text_that_is_seen_alone_must_address_the_model(text, scrap):
    request = Request(at(1), Anchor.PART, (replace(words(0), text=text),), link=Evidence.INFERRED)
    assert is_scrap(request) is scrap


def test_a_short_message_in_each_role_of_a_converter_is_no_prompt():
    pieces = tuple(words(30, part, path=((0, arm),)) for arm, part in enumerate(("system", "user")))
    assert is_scrap(Request(at(1), Anchor.MESSAGES, pieces, (2,), link=Evidence.INFERRED))


def route(size, stable, *parts):
    segments = tuple(Segment("text", part, "", 0, None) for part in parts)
    prompt = Prompt("one", at(1), "", "gpt-4.1", False, True, False, stable, None, segments, size=size)
    return replace(prompt, sent=(at(50),), written=4 * (size.tokens - size.tools))


@pytest.mark.parametrize(
    ("is_handed_over", "text", "tools"), [(True, 2_500, 0), (True, 2_020, 600), (False, 2_500, 600)]
)
def test_a_hand_off_with_instructions_of_its_own_takes_no_tools_from_another(is_handed_over, text, tools):
    plain = replace(route(Size(text), text, "system", "user"), is_handed_over=is_handed_over)
    armed = replace(route(Size(2_600, tools=600), 2_600, "tools", "system", "user"), is_handed_over=True)
    assert merged([plain, armed]).size.tools == tools


@pytest.mark.parametrize(("is_cut_short", "tokens"), [(True, 4_000), (False, 2_000)])
def test_a_route_that_was_cut_short_takes_the_text_of_one_that_sees_far_more(is_cut_short, tokens):
    first = replace(route(Size(2_000), 0, "system"), written=16_000, is_cut_short=is_cut_short)
    assert merged([first, route(Size(4_000), 0, "system")]).size.tokens == tokens


@pytest.mark.parametrize(("stable_tools", "stable"), [(600, 2_100), (200, 200)])
def test_the_stable_prefix_runs_on_from_an_adapters_tools_into_the_text(stable_tools, stable):
    tools = route(Size(600, tools=600), stable_tools, "tools", "history")
    prompt = merged([route(Size(2_000, 1_000), 1_500, "system"), tools])
    assert (prompt.size.tokens, prompt.size.least, prompt.stable_prefix_tokens) == (2_600, 1_000, stable)
