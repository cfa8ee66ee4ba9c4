"""The gain of moving a changing value, against requests that are played through the cache model."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from prefixlint.catalog.providers import load_providers
from prefixlint.checks.conversation import check_history
from prefixlint.checks.inputs import check_input
from prefixlint.checks.values import check_values
from prefixlint.checks.verdict import Verdict
from prefixlint.cost.cache_model import USUAL_TTL, Block, Prompt, bill_of, cache_use
from prefixlint.cost.estimate import Pricing
from prefixlint.cost.prices import Tariff
from prefixlint.model.decision import Reason
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.lifetime import Lifetime, Period, Scope
from prefixlint.model.report import Traffic
from prefixlint.model.request import INPUT_RULE, Anchor, Hole, Piece, Request
from prefixlint.model.site import Site
from prefixlint.tokens import count_tokens

SITE = Site("app.py", 1, 1, 1, 2)
HISTORY = 6_000
CLOCK = Hole("clock-in-prefix", "the time", Lifetime(Period.REQUEST), SITE)
QUESTION = Hole(INPUT_RULE, "the input", Lifetime(Period.REQUEST), SITE)
MODELS = [
    ("claude-sonnet-4-6", "anthropic"),
    ("claude-haiku-4-5", "anthropic"),
    ("claude-opus-5", "vertex"),
    ("us.amazon.nova-pro-v1:0", "bedrock"),
    ("gpt-6.1-sol", "openai"),
    ("gpt-5.4", "openai"),
    ("gemini-2.5-flash", "google"),
    ("deepseek-chat", "deepseek"),
    ("qwen-plus", "qwen"),
    ("gpt-5.5", "openai"),
    ("gpt-5.4", "azure"),
    ("anthropic/claude-sonnet-4.6", "openrouter"),
    ("mistral-medium-latest", "mistral"),
    ("grok-4.7", "xai"),
    ("kimi-k3", "kimi"),
    ("glm-5.3", "glm"),
    ("openai/gpt-oss-120b", "groq"),
]
_MESSAGES = {"system": 1, "history": 2, "user": 3}


def text(sentences):
    return "Refunds take five working days. " * sentences


def piece(kind, part, words="", hole=None):
    return Piece(kind, part, _MESSAGES[part], _MESSAGES[part], words, SITE, hole=hole)


TURNS, ASKED = piece("history", "history"), piece("unknown", "user", "question")


def request_of(*pieces, **fields):
    return Request(SITE, Anchor.CALL, pieces, **{"link": Evidence.TRACED, "reuse": Reuse.REPEATED} | fields)


def pricing_of(model="gpt-5.4", platform="openai", **traffic):
    providers = load_providers()
    rules = providers.rules_for(model, platform)
    return Pricing(rules, "", Traffic(history_tokens=HISTORY, **traffic), Tariff(rules, providers).at)


def found(request, pricing=None):
    checks = (check_values, check_input, check_history)
    return [each for check in checks for each in check(request, pricing or pricing_of())]


def played(ahead, behind, pricing, *, chat, moved):
    """The second request of two. The value is one token, in the system text or in the newest message."""
    marker = USUAL_TTL if pricing.rules.needs_marker else None

    def prompt(turn):
        value = Block("fixed" if moved else None, 1, "system", "text")
        system = (
            Block("ahead", ahead, "system", "text"),
            value,
            Block("behind", behind - 1, "system", marker=marker),
        )
        history = [Block("turns", HISTORY, "history", marker=marker)] * chat
        return Prompt((*system, *history, *[Block(None, 1, "user")] * (turn > 0 or not chat)))

    return cache_use(prompt(0), prompt(1), pricing.rules)


@pytest.mark.parametrize("model", MODELS, ids=str)
@settings(max_examples=25, deadline=None)
@given(before=st.sampled_from([0, 3, 90, 900]), behind=st.integers(1, 2_400), chat=st.booleans())
@example(before=900, behind=2_400, chat=True)
# The fixed text is one token short of a minimum of 1,024.
@example(before=0, behind=146, chat=False)
@example(before=3, behind=143, chat=False)
@example(before=90, behind=56, chat=False)
def test_moving_a_value_never_raises_the_bill_and_gains_what_is_reported(model, before, behind, chat):
    pricing = pricing_of(*model)
    marker = [piece("breakpoint", "system")] * pricing.rules.needs_marker
    turns = [TURNS, *[piece("breakpoint", "history")] * bool(marker)] * chat
    ahead, rest = piece("text", "system", text(before)), piece("text", "system", text(behind))
    clock = piece("hole", "system", hole=CLOCK)
    (result,) = found(request_of(ahead, clock, rest, *marker, *turns, ASKED), pricing)
    sizes = [pricing.own_tokens(count_tokens(each.text)) for each in (ahead, rest)]
    now, mended = (played(*sizes, pricing, chat=chat, moved=moved) for moved in (False, True))
    saving = float(bill_of(now, pricing.prices).total - bill_of(mended, pricing.prices).total)
    assert saving >= 0
    (after,) = found(
        request_of(ahead, rest, *marker, *turns, ASKED, piece("hole", "user", hole=CLOCK)), pricing
    )
    assert not isinstance(after, Verdict)
    fixed = count_tokens(ahead.text) + count_tokens(rest.text)
    if not isinstance(result, Verdict):
        assert mended.read - now.read < pricing.rules.interval + 10
    elif fixed * pricing.rules.ratio.low >= pricing.minimum:
        # The length of a history is only typical, so its tokens are not rounded to the provider's interval.
        slack = pricing.rules.interval if chat else 1
        assert abs(result.cost.tokens_lost - (mended.read - now.read)) <= slack
        rate = result.cost.loss.usd_per_token
        assert result.cost.usd_per_1k_requests / 1000 == pytest.approx(saving, abs=(slack + 1) * rate)


def test_a_value_that_lasts_a_conversation_loses_no_history():
    started = piece(
        "hole", "system", hole=replace(CLOCK, lifetime=Lifetime(Period.REQUEST, Scope.CONVERSATION))
    )
    rules = piece("text", "system", text(400))
    (first,) = found(request_of(started, rules, TURNS, ASKED))
    assert (first.severity, first.facts.gain.history) == ("warning", False)
    (last,) = found(request_of(rules, started, TURNS, ASKED))
    assert last.reason is Reason.NOTHING_BEHIND


def test_the_question_in_the_system_text_loses_the_history():
    rules, question = piece("text", "system", text(400)), piece("hole", "system", hole=QUESTION)
    (verdict,) = found(request_of(rules, question, TURNS, piece("hole", "user", hole=QUESTION)))
    assert (verdict.severity, verdict.facts.gain.history) == ("error", True)
    (topic,) = found(request_of(rules, question, TURNS, ASKED))
    assert topic.reason is Reason.NOTHING_BEHIND


@pytest.mark.parametrize(("is_first", "severities"), [(True, ["warning"]), (False, [])])
def test_a_question_ahead_of_an_unread_document_that_all_calls_share(is_first, severities):
    question = [piece("text", "user", "Question: "), piece("hole", "user", hole=QUESTION)]
    document = [piece("text", "user", "\n\nContract:\n"), piece("fixed", "user", "the contract")]
    results = found(request_of(*(question + document if is_first else document + question)))
    assert [each.severity for each in results if isinstance(each, Verdict)] == severities


def test_a_history_that_is_kept_as_text_is_a_history():
    clock, transcript = piece("hole", "user", hole=CLOCK), piece("history", "user")
    (ahead,) = found(request_of(clock, transcript, ASKED))
    assert (ahead.severity, ahead.facts.gain.history) == ("error", True)
    (behind,) = found(request_of(transcript, clock, piece("text", "user", text(400)), ASKED))
    assert behind.reason is Reason.BEHIND_THE_HISTORY


@pytest.mark.parametrize(
    ("unseen", "severity", "reason"),
    [
        ([], "warning", Reason.TOO_SHORT),
        ([piece("unknown", "system", "persona")], "warning", None),
        ([replace(piece("unknown", "system", "persona"), likely_length=20_000)], "error", None),
        ([replace(piece("unknown", "system", "persona"), likely_length=40)], "note", Reason.SMALL_GAIN),
    ],
)
def test_only_a_prompt_that_is_seen_whole_is_too_short(unseen, severity, reason):
    start = piece("hole", "system", hole=CLOCK), piece("text", "system", " You answer for the shop.\n")
    (verdict,) = found(request_of(*start, *unseen, ASKED))
    assert (verdict.severity, verdict.facts.gain.reason) == (severity, reason)


def test_what_else_stands_in_the_way_is_named_and_leaves_no_lower_bound():
    draw = replace(CLOCK, rule="random-in-prefix", what="a uuid", made=replace(SITE, line=2))
    values = (piece("hole", "system", hole=hole) for hole in (CLOCK, draw))
    request = request_of(
        *values, piece("text", "system", text(200)), piece("unknown", "system"), TURNS, ASKED
    )
    clock, _ = found(request, pricing_of("claude-haiku-4-5", "anthropic", requests_per_day=10_000))
    marker, minimum = clock.cost.obstacles
    assert "breakpoint" in marker and "minimum of 4,096" in minimum
    assert clock.cost.other_values == ("a uuid",)
    assert not clock.cost.at_least


@pytest.mark.parametrize(("traffic", "is_bound"), [({}, False), ({"requests_per_day": 500}, True)])
def test_unseen_text_makes_a_lower_bound_only_with_known_traffic(traffic, is_bound):
    system = (
        piece("hole", "system", hole=CLOCK),
        piece("text", "system", text(400)),
        piece("unknown", "system"),
    )
    (verdict,) = found(request_of(*system, ASKED), pricing_of(**traffic))
    assert verdict.cost.at_least == is_bound


@pytest.mark.parametrize(("words", "severity"), [("It is now ", "warning"), (": ", "note")])
def test_a_fragment_that_only_the_index_leads_to_a_call_needs_words(words, severity):
    pieces = (piece("text", "system", words), piece("hole", "system", "now", CLOCK))
    request = Request(SITE, Anchor.NAME, pieces, link=Evidence.INFERRED, reuse=Reuse.REPEATED)
    assert [verdict.severity for verdict in found(request)] == [severity]
