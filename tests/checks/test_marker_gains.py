"""The advice on markers and settings, against whole conversations that are played through the cache model."""

from itertools import pairwise, product
from math import exp

import pytest
from msgspec.structs import replace

from prefixlint.catalog.providers import load_providers
from prefixlint.checks.breakpoints import check_markers
from prefixlint.checks.invalid_markers import check_invalid
from prefixlint.checks.settings import check_settings
from prefixlint.checks.verdict import Verdict
from prefixlint.config import Config
from prefixlint.cost.cache_model import USUAL_TTL, Block, Prompt, bill_of, cache_use
from prefixlint.cost.prices import Tariff
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.lifetime import Lifetime, Period
from prefixlint.model.request import Anchor, ChangingSetting, Hole, Piece, Request
from prefixlint.model.site import Site
from prefixlint.runner.models import ModelChooser
from prefixlint.tokens import count_tokens

PROVIDERS = load_providers()
SITE = Site("app.py", 1, 1, 1, 2)
HISTORY = 5_120
MODELS = [
    *((PROVIDERS.reference_model(platform), platform) for platform in PROVIDERS.platforms),
    ("claude-haiku-4-5", "anthropic"),
    ("claude-opus-5", "vertex"),
    ("us.amazon.nova-pro-v1:0", "bedrock"),
    ("us.meta.llama3-3-70b-instruct-v1:0", "bedrock"),
    ("gpt-6.1-sol", "openai"),
    ("gpt-6.1-sol", "azure"),
    ("anthropic/claude-sonnet-4.6", "openrouter"),
    ("qwen/qwen3-max", "openrouter"),
    ("google/gemini-2.5-flash", "openrouter"),
]
"""Every platform, and the models that cache unlike the rest of theirs."""
MARKED = [set(), {"opening"}, {"last"}, {"opening", "last"}]
SENTENCES = [5, 200, 700, 3_000]


class Case:
    """A prompt, both as the checks see it and as a provider is sent it.

    `layout` is `system`, `chat` or `one message`. `marked` holds `opening`, `last`, both or neither.
    """

    def __init__(self, model, layout, marked, sentences, requests_per_day=None):
        self.layout, self.marked = layout, marked
        text = "Refunds take five working days. " * sentences
        opening = ("user", 3) if layout == "one message" else ("system", 1)
        rows = [
            ("text", *opening, text),
            *([("breakpoint", *opening, "")] if "opening" in marked else []),
            *([("history", "history", 2, "")] if layout == "chat" else []),
            ("unknown", "user", 3, "question"),
            *([("breakpoint", "user", 3, "")] if "last" in marked else []),
        ]
        pieces = tuple(
            Piece(kind, part, message, message, words, SITE) for kind, part, message, words in rows
        )
        self.request = Request(
            SITE,
            Anchor.CALL,
            pieces,
            model=model[0],
            platform=model[1],
            link=Evidence.TRACED,
            reuse=Reuse.REPEATED,
        )
        config = Config(history_tokens=HISTORY, requests_per_day=requests_per_day)
        self.pricing = ModelChooser(PROVIDERS, config, {}).pricing(self.request)
        self.rules = PROVIDERS.rules_for(*model)
        self.tokens = self.pricing.own_tokens(count_tokens(text))

    def verdicts(self, checks=(check_markers, check_invalid), **changes):
        request = replace(self.request, **changes)
        return [
            each for check in checks for each in check(request, self.pricing) if isinstance(each, Verdict)
        ]

    def _prompt(self, conversation, turn, setting):
        opening, last = (USUAL_TTL if place in self.marked else None for place in ("opening", "last"))
        part, ends = ("user", "block") if self.layout == "one message" else ("system", "message")
        earlier = [Block(conversation, HISTORY - 1, "history")] if self.layout == "chat" else []
        questions = [Block((conversation, each), 1, "user") for each in range(turn)] if earlier else []
        newest = Block((conversation, turn), 1, "user", marker=last)
        blocks = (Block("opening", self.tokens, part, ends, opening), *earlier, *questions, newest)
        return Prompt(blocks, {setting: turn} if setting else {})

    def played(self, changing=None, gap_seconds=0):
        """The second turn of one conversation, and then the first of another."""
        prompts = [self._prompt(*each, changing) for each in (("a", 0), ("a", 1), ("b", 0))]
        return [cache_use(*pair, self.rules, gap_seconds=gap_seconds) for pair in pairwise(prompts)]

    def assert_saves(self, verdict, now, then):
        """The verdict's tokens and dollars are the difference between two uses of the cache."""
        slack = self.rules.interval
        assert 0 < verdict.cost.tokens_lost == pytest.approx(then.read - now.read, abs=slack - 1)
        tariff = Tariff(self.rules, PROVIDERS)
        saved = float(bill_of(now, tariff).total - bill_of(then, tariff).total)
        rate = verdict.cost.loss.usd_per_token
        assert 0 < saved == pytest.approx(verdict.cost.tokens_lost * rate, abs=(slack + 1) * rate)


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_following_the_advice_gains_what_is_reported_and_leaves_no_fault(model):
    advised = 0
    for layout, marked, sentences in product(["system", "chat", "one message"], MARKED, SENTENCES):
        case = Case(model, layout, marked, sentences)
        for verdict in case.verdicts():
            places = {"opening"} if "fixed" in verdict.help or "share" in verdict.help else set()
            places |= {"last"} if "newest message" in verdict.help else set()
            mended = Case(
                model, layout, places if verdict.rule == "wasted-breakpoint" else marked | places, sentences
            )
            now, then = case.played(), mended.played()
            at = 0 if verdict.facts.gain.history else 1
            case.assert_saves(verdict, now[at], then[at])
            assert all(before.read <= after.read for before, after in zip(now, then, strict=True))
            assert not mended.verdicts()
            advised += 1
    # A marker can help only where some hits end nowhere else.
    rules = PROVIDERS.rules_for(*model)
    assert bool(advised) == (rules.honours_markers and (rules.boundary != "interval" or rules.markers_only))


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_keeping_a_setting_gains_what_is_reported(model):
    hole = Hole("changing-settings", "the question", Lifetime(Period.REQUEST), SITE)
    for name, marked, sentences in product(["effort", "speed", "tool_choice"], MARKED, [1_000, 3_000]):
        case = Case(model, "chat", marked, sentences)
        found = case.verdicts([check_settings], changing_settings=(ChangingSetting(name, name, SITE, hole),))
        now, then = case.played(name)[0], case.played()[0]
        assert len(found) == (then.read > now.read)
        for verdict in found:
            case.assert_saves(verdict, now, then)
            assert verdict.facts.gain.history == (then.read > case.tokens)


@pytest.mark.parametrize("requests_per_day", [1, 20, 60, 80, 300, 5_000])
@pytest.mark.parametrize(
    "model", [("claude-sonnet-4-6", "anthropic"), ("us.amazon.nova-pro-v1:0", "bedrock")]
)
def test_a_marker_is_advised_only_at_traffic_that_repays_its_writes(model, requests_per_day):
    now, mended = (Case(model, "system", marked, 700, requests_per_day) for marked in (set(), {"opening"}))
    cold = exp(-requests_per_day * 300 / 86_400)

    def usd_per_1k(case):
        tariff = Tariff(case.rules, PROVIDERS)
        hit, miss = (float(bill_of(case.played(gap_seconds=gap)[1], tariff).total) for gap in (0, 300))
        return 1000 * (cold * miss + (1 - cold) * hit)

    saved = usd_per_1k(now) - usd_per_1k(mended)
    (verdict,) = now.verdicts()
    assert verdict.cost.usd_per_1k_requests == pytest.approx(max(saved, 0))
    assert verdict.severity == ("warning" if saved > 0 else "note")
