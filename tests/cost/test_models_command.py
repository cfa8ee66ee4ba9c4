import pytest

from prefixlint.catalog.providers import load_providers


def test_the_list_covers_every_platform_with_sources(run, run_json):
    models = [model for name in ("", "azure", "openrouter") for model in run_json(f"models {name}")["models"]]
    assert {model["platform"] for model in models} == set(load_providers().platforms)
    for model in models:
        assert model["known"]
        assert model["sources"]["needs_marker"]["url"].startswith("https://")
    assert "name it: azure, bedrock, openrouter, vertex." in run("models").stdout


def test_one_model_has_its_facts_prices_and_sources(run, run_json):
    (model,) = run_json("models us.anthropic.claude-opus-4-7")["models"]
    assert (model["id"], model["platform"], model["minimum"]) == ("claude-opus-4-7", "bedrock", 4096)
    assert model["ttls"] == [{"ttl_seconds": 300, "write": 6.875}, {"ttl_seconds": 3600, "write": 11}]
    assert model["sources"]["minimum"]["url"].startswith("https://docs.aws.amazon.com/")
    text = " ".join(run("models claude-sonnet-4-5").stdout.split())
    assert "minimum 1,024 tokens confirmed [1]" in text
    assert "prompts over 200,000 tokens 6 7.5 0.6 22.5" in text
    assert "[1] https://platform.claude.com/docs/en/build-with-claude/prompt-caching, 2026-12-31" in text


def test_a_platform_lists_only_what_it_serves(run_json):
    names = {model["model"] for model in run_json("models bedrock")["models"]}
    assert {"nova-pro", "claude-sonnet-4-6", "gpt-6-sol"} <= names
    assert "gpt-4o" not in names


def test_a_word_lists_the_ids_that_hold_it(run_json):
    assert [model["model"] for model in run_json("models haiku-4.")["models"]] == ["claude-haiku-4-5"]


def test_an_unknown_model_of_a_known_family_is_called_unknown(run):
    text = run("models claude-opus-9").stdout
    assert "An unknown model" in text
    assert " confirmed" not in text


@pytest.mark.parametrize(
    ("name", "hint"), [("cluade-opus-5", "`claude-opus-5`?"), ("zzz", "lists the known")]
)
def test_any_other_name_is_an_error(run, name, hint):
    result = run(f"models {name}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert hint in result.stderr


def test_the_projects_models_and_prices_are_shown(tmp_path, run, run_json):
    (tmp_path / "own/providers").mkdir(parents=True)
    (tmp_path / "own/providers/azure.yaml").write_text("aliases: {gpt-4.1: [prod-chat]}")
    (tmp_path / "settings.yaml").write_text("extend-rules: [own]\nprices: {read: 0.1}")
    (model,) = run_json("models prod-chat --config settings.yaml")["models"]
    assert (model["id"], model["prices"]) == ("gpt-4.1", {"input": 2, "write": 2, "read": 0.1, "output": 8})
    assert "replace these" in run("models gpt-4. --config settings.yaml").stdout
