from decimal import Decimal

import pytest

from prefixlint.catalog.providers import load_providers
from prefixlint.cost.prices import Tariff
from prefixlint.errors import UserError
from prefixlint.model.caching import Prices

SOURCES = "sources: {ours: {url: contract.pdf, date: 2026-11-02}}\n"


def extended(folder, platform, text):
    (folder / "providers").mkdir()
    (folder / "providers" / f"{platform}.yaml").write_text(SOURCES + text)
    return load_providers((folder,))


def fact(fields):
    return f"facts: [{{source: ours, status: confirmed, {fields}}}]\n"


def test_a_file_adds_a_model_and_overrides_another(tmp_path):
    fields = "models: [claude-next, claude-opus-5], minimum: 256, prices: [{input: 2, output: 9}]"
    providers = extended(tmp_path, "anthropic", fact(fields))
    for model in ("claude-next-20270101", "claude-opus-5"):
        rules = providers.rules_for(model)
        assert (rules.known, rules.minimum, rules.needs_marker) == (True, 256, True)
        assert Tariff(rules, providers).at() == Prices(*map(Decimal, ("2", "2.5", "0.2", "9")))
    assert providers.rules_for("claude-haiku-4-5").minimum == 4096
    assert load_providers().rules_for("claude-opus-5").minimum == 512


def test_a_file_adds_a_platform(tmp_path):
    providers = extended(tmp_path, "acme", "hosts: [llm.acme.example]\n" + fact("models: [a1], interval: 32"))
    assert providers.platform_for_url("https://llm.acme.example/v1") == "acme"
    rules = providers.rules_for("a1", "openai")
    assert (rules.platform, rules.interval, rules.ttl_seconds) == ("acme", 32, 300)


def test_an_alias_names_a_deployment(tmp_path):
    providers = extended(tmp_path, "azure", "aliases: {gpt-4.1-mini: [gpt-4]}")
    rules = providers.rules_for("gpt-4", "azure")
    assert Tariff(rules, providers).at().input == Decimal("0.4")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (fact("minimun: 3"), "unknown field `minimun`"),
        (fact("minimum: -1"), ">= 1"),
        (fact("ttl: soon"), r"facts\[0\].ttl"),
        (fact("read: .nan"), "zero or more"),
        (fact("ratio: {low: 2, typical: 1, high: 3}"), "low <= typical"),
        (fact("prices: [{above: 5, input: 1, output: 1}]"), "one tier with no `above`"),
        ("facts: [{source: ours, minimum: 3}]", "missing required field `status`"),
        ("facts: [{source: theirs, status: confirmed}]", "`theirs` is not listed"),
        (fact("since: 2027-01-01, prices: [{input: 1, output: 1}]"), "cannot date `prices`"),
        ("serves: [nobody]", "`nobody`, which is no platform"),
        ("aliases: {nothing: [x]}", "`nothing` has aliases"),
        ("spellings: ['(']", "no regular expression"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(tmp_path, text, message):
    with pytest.raises(UserError, match=f"acme.yaml: .*{message}"):
        extended(tmp_path, "acme", text)
