"""The marker advice against whole conversations that are played through the cache model."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from prefixlint.catalog.providers import load_providers
from prefixlint.checks.breakpoints import check_markers
from prefixlint.checks.invalid_markers import check_invalid
from prefixlint.checks.verdict import Verdict
from prefixlint.cost.cache_model import USUAL_TTL, Block, Prompt, bill_of, cache_use
from prefixlint.cost.estimate import Pricing
from prefixlint.cost.prices import Tariff
from prefixlint.model.facts import Evidence, Reuse
from prefixlint.model.report import Traffic
from prefixlint.model.request import Anchor, Piece, Request
from prefixlint.model.site import Site
from prefixlint.tokens import count_tokens

SITE = Site("app.py", 1, 1, 1, 2)
HISTORY = 5_000
MODELS = [
    ("claude-sonnet-4-6", "anthropic"),
    ("claude-haiku-4-5", "anthropic"),
    ("claude-opus-5", "vertex"),
    ("us.amazon.nova-pro-v1:0", "bedrock"),
    ("us.meta.llama3-3-70b-instruct-v1:0", "bedrock"),
    ("gpt-6.1-sol", "openai"),
    ("gpt-5.4", "openai"),
    ("qwen-plus", "qwen"),
]


def request_of(text, layout, marked, model, platform):
    """`layout` is `system`, `chat` or `one message`. `marked` holds `opening`, `last`, both or neither."""
    opening = ("user", 3) if layout == "one message" else ("system", 1)
    rows = [
        ("text", *opening, text),
        *([("breakpoint", *opening, "")] if "opening" in marked else []),
        *([("history", "history", 2, "")] if layout == "chat" else []),
        ("unknown", "user", 3, "question"),
        *([("breakpoint", "user", 3, "")] if "last" in marked else []),
    ]
    pieces = tuple(Piece(kind, part, message, message, words, SITE) for kind, part, message, words in rows)
    return Request(
        SITE, Anchor.CALL, pieces, model=model, platform=platform, link=Evidence.TRACED, reuse=Reuse.REPEATED
    )


def prompt_of(tokens, layout, marked, conversation, turn):
    def marker(place):
        return USUAL_TTL if place in marked else None

    part, ends = ("user", "block") if layout == "one message" else ("system", "message")
    earlier = [Block(conversation, HISTORY - 1, "history")] if layout == "chat" else []
    questions = [Block((conversation, each), 1, "user") for each in range(turn)] if earlier else []
    newest = Block((conversation, turn), 1, "user", marker=marker("last"))
    return Prompt((Block("opening", tokens, part, ends, marker("opening")), *earlier, *questions, newest))


@settings(max_examples=300, deadline=None)
@given(
    st.sampled_from(MODELS),
    st.sampled_from(["system", "chat", "one message"]),
    st.frozensets(st.sampled_from(["opening", "last"])),
    st.sampled_from([5, 100, 200, 400, 1_000]),
)
def test_following_the_advice_gains_what_is_reported_and_leaves_no_fault(model, layout, marked, sentences):
    providers = load_providers()
    rules = providers.rules_for(*model)
    tariff = Tariff(rules, providers, None)
    pricing = Pricing(rules, "", Traffic(history_tokens=HISTORY), tariff.at)
    text = "Refunds take five working days. " * sentences
    tokens = pricing.own_tokens(count_tokens(text))

    def verdicts(places):
        request = request_of(text, layout, places, *model)
        found = (*check_markers(request, pricing), *check_invalid(request, pricing))
        return [each for each in found if isinstance(each, Verdict)]

    def played(places):
        """The second turn of one conversation, and then the first of another."""
        prompts = [prompt_of(tokens, layout, places, *each) for each in (("a", 0), ("a", 1), ("b", 0))]
        return [cache_use(before, after, rules) for before, after in pairwise(prompts)]

    for verdict in verdicts(marked):
        advised = {"opening"} if "fixed" in verdict.help or "share" in verdict.help else set()
        advised |= {"last"} if "newest message" in verdict.help else set()
        mended = advised if verdict.rule == "wasted-breakpoint" else marked | advised
        now, then = played(marked), played(mended)
        at = 0 if verdict.facts.gain.history else 1
        assert then[at].read - now[at].read == verdict.cost.tokens_lost > 0
        assert bill_of(then[at], tariff).total < bill_of(now[at], tariff).total
        assert not verdicts(mended)
