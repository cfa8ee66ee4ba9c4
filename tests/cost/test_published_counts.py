"""The cache model against token counts that others have published. Each test names where.

A source seldom gives the length of each block, so those are worked out from its first request. What is
tested is how the later requests divide into tokens read, written and paid in full.
"""

from decimal import Decimal

import pytest

from prefixlint.cost.cache_model import USUAL_TTL, Block, CacheUse, bill_of
from prefixlint.cost.prices import Tariff
from tests.cost.test_cache_model import CLAUDE, PROVIDERS, counts, marked, prompt, use


def played(model, *requests):
    """The counts of each request, starting from an empty cache."""
    return [counts(model, before, now) for before, now in zip((None, *requests), requests, strict=False)]


def fresh(tokens):
    return Block(None, tokens, "user")


# Providers' guides and cookbooks


@pytest.mark.parametrize(
    ("setting", "opening", "rest"), [("thinking", 1370, (17, 303, 747)), ("effort", 3546, (15, 1062, 2706))]
)
def test_claude_writes_a_marked_message_again_when_its_thinking_changes(setting, opening, rest):
    """Anthropic's guides to extended thinking, and to steering it."""
    passage = marked(Block("passage", opening, "user", ends="block"))
    requests = (prompt(passage, fresh(n), settings={setting: v}) for n, v in zip(rest, "aab", strict=True))
    assert played(CLAUDE, *requests) == [(0, opening, rest[0]), (opening, 0, rest[1]), (0, opening, rest[2])]


def test_a_changed_system_text_is_all_written_again():
    """Anthropic's guide to cache diagnostics."""
    before, after = (prompt(marked(Block(text, 41_850, "system")), fresh(42)) for text in "ab")
    assert counts(CLAUDE, before, after) == (0, 41_850, 42)


@pytest.mark.parametrize(
    ("model", "part", "opening", "question"),
    [("claude-opus-5", "system", 5120, 8), ("claude-3-5-sonnet-20241022", "user", 151_629, 22)],
)
def test_a_request_that_warms_the_cache_pays_the_write_for_the_next(model, part, opening, question):
    """The write in Anthropic's caching guide, and both counts in its cookbook on speculative caching."""
    request = prompt(marked(Block("context", opening, part, ends="block")), fresh(question))
    assert played(model, request, request) == [(0, opening, question), (opening, 0, question)]


@pytest.mark.parametrize(
    ("added", "tail", "reads"),
    [
        ((187_354, 36, 308, 301), 4, (0, 187_354, 187_390, 187_698)),
        ((187_361, 38, 283, 315), 3, (0, 187_361, 187_399, 187_682)),
    ],
    ids=["a marker on the newest message", "the edition of 2026"],
)
def test_each_turn_about_a_novel_reads_all_that_the_last_one_wrote(added, tail, reads):
    """Anthropic's caching cookbook. A few tokens open the reply, behind any marker."""
    turns = [Block(turn, tokens, "user") for turn, tokens in enumerate(added)]
    requests = (prompt(*turns[:n], marked(turn), fresh(tail)) for n, turn in enumerate(turns))
    assert played(CLAUDE, *requests) == [(read, n, tail) for read, n in zip(reads, added, strict=True)]


def test_openrouter_reads_a_marked_prefix_and_writes_nothing():
    """OpenRouter's caching guide, which names no model: 10,318 of 10,339 tokens."""
    request = prompt(marked(Block("context", 10_318, "system")), fresh(21))
    assert counts("openrouter/anthropic/claude-sonnet-4.6", request) == (10_318, 0, 21)


@pytest.mark.parametrize(("document", "question"), [(322_698, 9), (323_383, 5)])
def test_gemini_reads_a_document_to_its_last_token(document, question):
    """The two caching quickstarts of Google's Gemini cookbook, which use a cache object."""
    read, written, full = counts("gemini-2.5-flash", prompt(Block("text", document, "user"), fresh(question)))
    assert (read, written + full) == (document, question)


def test_mistral_bills_a_hit_at_a_tenth_and_ends_it_at_a_whole_block():
    """Mistral's guide shows 1,008 of 1,013 tokens read, and then says that reads are multiples of 64.

    Both cannot hold. The model follows the rule, and the example checks the bill.
    """
    model = "mistral-large-latest"
    assert use(model, prompt(Block("rules", 1008, "system"), fresh(5))).read == 960
    prices = Tariff(PROVIDERS.rules_for(model), PROVIDERS).at()
    bill = bill_of(CacheUse(read=1008, full=5), prices, output=30)
    assert bill.total * 1_000_000 == (5 + 1008 * Decimal("0.1")) * prices.input + 30 * prices.output


def test_deepseek_finds_a_shared_document_from_the_third_request_and_a_conversation_from_the_second():
    """The example of a document with three questions in DeepSeek's guide. The lengths are made up."""
    report = Block("report", 4096, "user", ends="text")
    first, second, third = (prompt(report, Block(question, 20, "user")) for question in "bcd")
    assert use("deepseek-flash", first, second, is_second=True).read == 0
    assert use("deepseek-flash", second, third).read == 4096
    assert use("deepseek-flash", first, prompt(*first.blocks, fresh(90)), is_second=True).read == 4116
    assert use("gpt-5.4", first, second, is_second=True).read == 4096


# Live exchanges that pydantic-ai's maintainers recorded, as of August 2026


def test_gpt_5_6_in_explicit_mode_caches_exactly_the_marked_part():
    request = prompt(
        marked(Block("catalog", 4012, "user", "block")), Block("ask", 8, "user"), explicit_only=True
    )
    assert played("gpt-5.6-sol", request, request) == [(0, 4012, 8), (4012, 0, 8)]


def test_claude_on_bedrock_writes_up_to_its_last_checkpoint_and_reads_it_all():
    request = prompt(Block("all", 1322, "user", marker=USUAL_TTL), fresh(2))
    assert played("us.anthropic.claude-sonnet-4-5-20250929-v1:0", request, request) == [
        (0, 1322, 2),
        (1322, 0, 2),
    ]


@pytest.mark.parametrize(
    ("model", "opening", "rest", "expected"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 2752, 386, (2752, 0, 386)),
        ("us.amazon.nova-lite-v1:0", 2492, 64, (0, 2492, 64)),
    ],
)
def test_a_changed_tool_choice_keeps_claudes_system_text_but_not_novas(model, opening, rest, expected):
    blocks = (marked(Block("rules", opening, "system")), fresh(rest))
    forced, free = (prompt(*blocks, settings={"tool_choice": choice}) for choice in ("tool", "auto"))
    assert counts(model, forced, free) == expected


def test_gemini_on_openrouter_reads_a_marked_system_message():
    rules = marked(Block("rules", 2161, "system"))
    found = use("openrouter/google/gemini-2.5-flash", prompt(rules, fresh(7)), prompt(rules, fresh(6)))
    assert (found.read, found.tokens) == (2161, 2167)
