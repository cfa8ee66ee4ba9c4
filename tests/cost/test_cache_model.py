"""The cache model, against the rules that the providers' guides state."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from prefixlint.catalog.providers import load_providers
from prefixlint.cost.cache_model import USUAL_TTL, Block, CacheUse, Prompt, best_use, bill_of, cache_use
from prefixlint.cost.prices import Tariff

PROVIDERS = load_providers()
CLAUDE, GPT_6, GPT_5 = "claude-sonnet-4-6", "gpt-6.1-sol", "gpt-5.4"
HOUR = 3600
RULES = Block("rules", 2000, "system")
QUESTION = Block(None, 50, "user")


def marked(block, ttl=USUAL_TTL):
    return replace(block, marker=ttl)


def prompt(*blocks, **options):
    return Prompt(blocks, **options)


def use(model, previous, current=None, **options):
    return cache_use(previous, current or previous, PROVIDERS.rules_for(model), **options)


def counts(*arguments, **options):
    """Read, written and paid in full. With one request, it is sent twice."""
    found = use(*arguments, **options)
    return found.read, found.written, found.full


def talk(blocks, *markers, **options):
    """A conversation in blocks of 200 tokens, with markers on some, counted from 1."""
    turns = (Block(n, 200, "user" if n % 2 else "assistant") for n in range(1, blocks + 1))
    return prompt(*(marked(each) if each.identity in markers else each for each in turns), **options)


# Anthropic's guide


@pytest.mark.parametrize("size", [100_000, 200_000])
def test_claude_reads_a_marked_document_and_charges_the_question_in_full(size):
    request = prompt(marked(Block("book", size, "system")), QUESTION)
    assert counts(CLAUDE, None, request) == (0, size, 50)
    assert counts(CLAUDE, request) == (size, 0, 50)


def test_claude_caches_nothing_without_a_marker():
    assert counts(CLAUDE, prompt(RULES, QUESTION)) == (0, 0, 2050)


def test_a_top_level_marker_moves_on_with_the_conversation():
    first, second, third = (prompt(RULES, *talk(n).blocks, top_level_marker=USUAL_TTL) for n in (3, 5, 7))
    assert counts(CLAUDE, None, first) == (0, 2600, 0)
    assert counts(CLAUDE, first, second) == (2600, 400, 0)
    assert counts(CLAUDE, second, third) == (3000, 400, 0)


def test_claude_looks_back_20_blocks_from_each_marker():
    assert counts(CLAUDE, None, talk(10, 10)) == (0, 2000, 0)
    assert counts(CLAUDE, talk(10, 10), talk(15, 15)) == (2000, 1000, 0)
    assert counts(CLAUDE, talk(15, 15), talk(34, 34)) == (3000, 3800, 0)
    assert counts(CLAUDE, talk(15, 15), talk(35, 35)) == (0, 7000, 0)
    assert counts(CLAUDE, talk(15, 15), talk(35, 15, 35)) == (3000, 4000, 0)


def test_the_look_back_finds_entries_and_not_unchanged_text():
    fixed = [Block(n, 400, "system", ends="block") for n in range(5)]
    assert counts(CLAUDE, prompt(*fixed, marked(QUESTION))) == (0, 2050, 0)
    assert counts(CLAUDE, prompt(*fixed, QUESTION, top_level_marker=USUAL_TTL)) == (0, 2050, 0)
    assert counts(CLAUDE, prompt(*fixed[:4], marked(fixed[4]), QUESTION)) == (2000, 0, 50)


def test_mixed_ttls_are_billed_from_the_hit_to_the_last_long_marker_and_on_to_the_last_marker():
    opening = marked(Block("rules", 1800, "system"), HOUR)
    rest = (
        marked(Block(None, 100, "user"), HOUR),
        marked(Block(None, 148, "user")),
        Block(None, 2048, "user"),
    )
    found = use(CLAUDE, prompt(opening, *rest))
    assert found == CacheUse(1800, ((HOUR, 100), (300, 148)), 2048, marked=True)
    bill = bill_of(found, Tariff(PROVIDERS.rules_for(CLAUDE), PROVIDERS), output=503)
    assert (
        bill.total * 1_000_000
        == 1800 * Decimal("0.3") + 100 * 6 + 148 * Decimal("3.75") + 2048 * 3 + 503 * 15
    )


@pytest.mark.parametrize(
    ("setting", "read"),
    [
        ("model", 0),
        *((name, 1500) for name in ("web_search", "citations", "speed")),
        *((name, 3500) for name in ("tool_choice", "parallel_tool_calls", "images", "thinking", "effort")),
        ("cache_key", 3700),
    ],
)
def test_a_changed_setting_loses_its_section_of_claudes_cache_and_those_behind(setting, read):
    blocks = (marked(Block("tools", 1500, "tools")), marked(RULES), *talk(1, 1).blocks)
    before, after = (prompt(*blocks, settings={setting: value}) for value in "ab")
    assert counts(CLAUDE, before, after) == (read, 3700 - read, 0)


@pytest.mark.parametrize(("tokens", "expected"), [(1023, (0, 0, 1073)), (1024, (1024, 0, 50))])
def test_a_marker_under_the_minimum_does_nothing(tokens, expected):
    assert counts(CLAUDE, prompt(marked(Block("rules", tokens, "system")), QUESTION)) == expected


@pytest.mark.parametrize(
    ("ttl", "gap", "read"), [(0, 299, 2000), (0, 300, 0), (HOUR, 300, 2000), (HOUR, HOUR, 0)]
)
def test_an_entry_expires(ttl, gap, read):
    assert use(CLAUDE, prompt(marked(RULES, ttl)), gap_seconds=gap).read == read


# OpenAI's guide, from GPT-5.6


def test_a_conversation_reads_up_to_the_last_user_message_and_writes_the_rest():
    first, second = (prompt(RULES, *talk(n).blocks) for n in (1, 3))
    assert counts(GPT_6, None, first) == (0, 2200, 0)
    assert counts(GPT_6, first, second) == (2200, 400, 0)


def test_fixed_text_and_the_question_in_one_message_never_hit():
    fixed = Block("rules", 2000, "user", ends="block")
    assert counts(GPT_6, prompt(fixed, QUESTION)) == (0, 2050, 0)
    assert counts(GPT_6, prompt(marked(fixed), QUESTION)) == (2000, 50, 0)
    assert counts(GPT_6, prompt(marked(fixed), QUESTION, explicit_only=True)) == (2000, 0, 50)


def test_the_opening_instructions_are_read_only_if_all_of_them_are_the_same():
    assert counts(GPT_6, prompt(RULES, QUESTION)) == (2000, 50, 0)
    assert counts(GPT_6, prompt(RULES, Block(None, 10, "system"), QUESTION)) == (0, 2060, 0)


def test_text_that_is_added_to_a_message_loses_the_entry_at_its_end():
    asked = Block("asked", 2000, "user")
    assert counts(GPT_6, prompt(asked), prompt(replace(asked, ends="text"), QUESTION)) == (0, 2050, 0)


def test_explicit_mode_with_no_marker_turns_caching_off():
    assert counts(GPT_6, prompt(RULES, QUESTION, explicit_only=True)) == (0, 0, 2050)


def test_only_the_latest_four_markers_are_written():
    before = talk(14, 6, 8, 10, 12, 14, explicit_only=True)
    assert use(GPT_6, before, talk(6, 6, explicit_only=True)).read == 0
    assert use(GPT_6, before, talk(8, 8, explicit_only=True)).read == 1600


def test_a_later_long_marker_bills_all_before_it_at_its_rate():
    request = prompt(marked(RULES), marked(Block("file", 500, "user"), 12 * HOUR), QUESTION)
    assert use(GPT_6, None, request).writes == ((12 * HOUR, 2500), (1800, 50))


@pytest.mark.parametrize(
    "setting", ["effort", "verbosity", "parallel_tool_calls", "service_tier", "cache_key"]
)
def test_a_changed_setting_loses_all_of_openais_cache(setting):
    before, after = (prompt(RULES, QUESTION, settings={setting: value}) for value in "ab")
    assert (use(GPT_6, before, after).read, use(GPT_6, before).read) == (0, 2000)


def test_tool_choice_keeps_openais_cache():
    before, after = (prompt(RULES, QUESTION, settings={"tool_choice": value}) for value in "ab")
    assert use(GPT_6, before, after).read == 2000


# Hits at intervals


@pytest.mark.parametrize(
    ("model", "shared", "read"),
    [
        (GPT_5, 2006, 1920),
        ("azure/gpt-4.1", 1566, 1536),
        ("azure/gpt-4.1", 1024, 1024),
        ("azure/gpt-4.1", 1023, 0),
        ("gpt-5.5", 4095, 2048),
        ("gpt-5.5", 2047, 0),
        ("mistral-small-latest", 63, 0),
        ("gemini-3.5-flash", 4095, 0),
    ],
)
def test_a_hit_is_a_whole_number_of_intervals_and_reaches_the_minimum(model, shared, read):
    assert use(model, prompt(Block("rules", shared, "user", ends="text"), QUESTION)).read == read


def test_a_marker_is_ignored_by_a_model_that_takes_none():
    assert use(GPT_5, prompt(marked(RULES), QUESTION)) == use(GPT_5, prompt(RULES, QUESTION))


def test_a_marker_on_qwen_gives_up_the_automatic_cache():
    fixed, clock = replace(RULES, ends="text"), Block(None, 10, "system")
    assert use("qwen-plus", prompt(fixed, clock, QUESTION)).read == 2000
    assert counts("qwen-plus", prompt(fixed, marked(clock), QUESTION)) == (0, 2010, 50)


def test_qwen_writes_only_what_a_longer_marked_prefix_adds():
    first = Block("a", 1200, "system")
    longer = prompt(first, marked(Block("b", 300, "user")))
    assert counts("qwen-plus", prompt(marked(first)), longer) == (1200, 300, 0)


@pytest.mark.parametrize(("tokens", "read"), [(19_999, 19_999), (30_000, 20_000)])
def test_nova_caches_no_more_than_its_maximum(tokens, read):
    request = prompt(marked(Block("rules", tokens, "system")), QUESTION)
    assert counts("us.amazon.nova-pro-v1:0", None, request) == (0, read, tokens + 50 - read)
    assert counts("us.amazon.nova-pro-v1:0", request) == (read, 0, tokens + 50 - read)


def test_gemini_before_implicit_caching_hits_only_where_a_gateway_makes_a_cache_object():
    long = Block("rules", 9000, "system")
    reads = [
        use(model, prompt(block, QUESTION)).read
        for model in ("gemini-2.0-flash", "openrouter/google/gemini-2.0-flash-001")
        for block in (long, marked(long))
    ]
    assert reads == [0, 0, 0, 9000]


def test_a_model_with_no_cache_charges_everything_in_full():
    assert counts("us.meta.llama3-3-70b-instruct-v1:0", prompt(marked(RULES), QUESTION)) == (0, 0, 2050)


# Prices


@pytest.mark.parametrize(
    ("model", "tokens", "tier", "lost_per_million"),
    [
        ("claude-sonnet-4-5", 200_000, None, "3.45"),
        ("claude-sonnet-4-5", 200_001, None, "6.9"),
        (CLAUDE, 2000, "batch", "1.725"),
        ("gpt-4-turbo", 2048, None, "0"),
        ("qwen-plus", 2000, None, "0.46"),
    ],
)
def test_a_miss_is_priced_by_the_prompts_length_and_service_tier(model, tokens, tier, lost_per_million):
    request, tariff = (
        prompt(marked(Block("rules", tokens, "system"))),
        Tariff(PROVIDERS.rules_for(model), PROVIDERS),
    )
    miss, hit = (
        bill_of(use(model, before, request), tariff, service_tier=tier) for before in (None, request)
    )
    assert (miss.total - hit.total) * 1_000_000 == tokens * Decimal(lost_per_million)


def test_an_unpriced_model_has_no_bill():
    assert bill_of(CacheUse(full=10), Tariff(PROVIDERS.rules_for("in-house-7b"), PROVIDERS)) is None


BLOCKS = st.lists(
    st.builds(
        lambda size, identity, **rest: Block(identity and (identity, size), size, **rest),
        size=st.sampled_from([0, 40, 1100, 5000]),
        identity=st.sampled_from([None, "a", "a", "b"]),
        part=st.sampled_from(["tools", "system", "history", "user", "assistant", "tool"]),
        ends=st.sampled_from(["text", "block", "message"]),
        marker=st.sampled_from([None, None, USUAL_TTL, HOUR]),
    ),
    max_size=4,
)
MODELS = [*map(PROVIDERS.reference_model, PROVIDERS.platforms), GPT_6, "gpt-5.5", "us.amazon.nova-pro-v1:0"]


@given(BLOCKS, BLOCKS, BLOCKS, st.sampled_from(MODELS), st.sampled_from([None, USUAL_TTL]))
def test_every_token_is_counted_once_and_no_layout_beats_the_best(shared, old, new, model, top):
    before, after = (prompt(*shared, *rest, top_level_marker=top) for rest in (old, new))
    found = use(model, before, after)
    assert found.tokens == after.tokens
    assert min(found.read, found.full, *(tokens for _, tokens in found.writes)) >= 0
    assert found.read <= best_use(min(before.tokens, after.tokens), PROVIDERS.rules_for(model)).read
    assert use(model, None, after).read == 0
