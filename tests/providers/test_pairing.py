"""A request is judged only by a model that its client can serve."""

import pytest

from prefixlint.catalog.providers import load_providers
from prefixlint.config import Config
from prefixlint.model.request import Anchor, Api, Request
from prefixlint.model.site import Site
from prefixlint.report.inventory import rows
from prefixlint.requests.stated_models import project_defaults, stated_in_module
from prefixlint.runner.analysis import analyse
from prefixlint.runner.models import ModelChooser
from prefixlint.source.journal import Journal
from prefixlint.source.module import Module
from prefixlint.source.project import Project
from prefixlint.source.source import Source

SITE = Site("adapter.py", 1, 1, 1, 2)
CLAUDE, GPT, GEMINI = "claude-opus-4-8", "gpt-6-sol", "gemini-3.8-flash"
OPENAI_API = {"marker_keys": ("prompt_cache_breakpoint", "cache_control")}
CLIENTS = {
    "openai": {"platform": "openai", **OPENAI_API},
    "openai with a base URL": OPENAI_API,
    "litellm": {"marker_keys": ("cache_control",), "converts_markers": True},
    "anthropic": {"platform": "anthropic"},
    "anthropic on vertex": {"platform": "vertex", "maker": "anthropic"},
    "gemini": {"platform": "gemini"},
    "ollama": {"platform": "ollama"},
}


def pricing(client, named=(), **fields):
    chooser = ModelChooser(load_providers(), Config(), {"settings.py": [(n, True) for n in named]})
    fields = CLIENTS[client] | fields
    api = Api(**{name: fields.pop(name) for name in Api.__struct_fields__ if name in fields})
    return chooser.pricing(Request(SITE, Anchor.CALL, (), api=api, **fields))


@pytest.mark.parametrize(
    ("client", "default", "expected"),
    [
        ("anthropic", GPT, "claude-sonnet-4-6"),
        ("anthropic", CLAUDE, CLAUDE),
        ("anthropic on vertex", GEMINI, "claude-sonnet-4-6"),
        ("gemini", CLAUDE, "gemini-3.5-flash"),
        ("gemini", "deepseek-chat", "gemini-3.5-flash"),
        ("openai", CLAUDE, "gpt-5.4"),
        ("openai", GEMINI, "gpt-5.4"),
        ("openai", "deepseek-chat", "deepseek-chat"),
        ("openai with a base URL", CLAUDE, "gpt-5.4"),
        ("openai with a base URL", f"anthropic/{CLAUDE}", f"anthropic/{CLAUDE}"),
        ("openai with a base URL", GEMINI, GEMINI),
        ("litellm", CLAUDE, CLAUDE),
        ("ollama", "qwen3", "qwen3"),
        ("ollama", GPT, "self-hosted"),
        ("ollama", "gpt-oss:20b", "gpt-oss:20b"),
        ("anthropic", "in-house-7b", "in-house-7b"),
    ],
)
def test_one_default_reaches_only_the_adapters_that_can_serve_it(client, default, expected):
    found = pricing(client, model=default, model_is_default=True)
    assert found.rules.model == expected
    assert (f"cannot serve {default}" in found.origin) == (expected != default)


@pytest.mark.parametrize(("client", "model"), [("openai", CLAUDE), ("anthropic", "kimi-k3")])
def test_a_model_that_the_call_states_is_believed_where_other_servers_copy_the_api(client, model):
    assert pricing(client, model=model).rules.model == model


def test_each_adapter_takes_the_projects_default_for_its_provider():
    clients = ("openai", "openai with a base URL", "anthropic", "gemini")
    chosen = [pricing(client, (CLAUDE, GPT, GEMINI)).rules.model for client in clients]
    assert chosen == [GPT, GPT, CLAUDE, GEMINI]


def test_a_route_or_an_option_that_stores_nothing_turns_the_cache_off():
    assert pricing("anthropic", model=CLAUDE).rules.caches
    assert not pricing("anthropic", model=CLAUDE, takes_markers=False).rules.caches
    assert not pricing("gemini", model=GEMINI, writes_cache=False).rules.caches


def test_an_unknown_host_makes_the_provider_unknown():
    found = pricing("openai with a base URL", model=GPT, unknown_host="llm.example.com")
    assert not found.rules.platform_known


@pytest.mark.parametrize(
    ("code", "is_default"),
    [
        ("class Options:\n    brain: str = ID", True),
        ("class Options:\n    brain: str = Field(default=ID)", True),
        ("brain = os.environ.get('BRAIN', ID)", True),
        ("class Options: brain = ID", True),
        ("class Agent:\n\t@option(default=ID)\n\tdef main(self): ...", True),
        ("@register(brain=ID)\nclass Agent:\n    name = 'a'", False),
        ("BRAIN = ID", True),
        ("def ask(brain=ID): ...", True),
        ("@option(default=ID)\ndef main(): ...", True),
        ("ask(chosen or ID)", True),
        ("ask(options.get('brain', ID))", True),
        ("ask(brain=ID)", False),
        ("OPTIONS = {'brain': ID, 'retries': 3}", False),
        ("MODELS = [ID]", None),
        ("MODEL_PRICES = {ID: 3}", None),
        ("MODELS = {'fast': ID, 'slow': ID}", None),
        ("if model == ID: ...", None),
        ("# model = ID", None),
        ("model = ID +", None),
    ],
)
def test_a_model_counts_by_where_it_stands_whatever_it_is_called(code, is_default):
    module = Module(Source("a.py", code.replace("ID", "'deepseek-chat'")), "a", False, Journal())
    found = stated_in_module(module, load_providers().is_model)
    assert found == ([("deepseek-chat", is_default)] if is_default is not None else [])


def test_one_default_outweighs_several_mentions_and_a_registry():
    stated = {f"{n}.py": [(GPT, False)] for n in range(4)}
    stated |= {"registry.py": [(GPT, True), (GEMINI, True)], "z.py": [(CLAUDE, True)]}
    assert project_defaults(stated) == [CLAUDE, GPT, GEMINI]


def test_a_model_with_no_discount_is_believed_at_the_call_and_never_guessed():
    assert pricing("openai", ["gpt-4"]).rules.model == "gpt-5.4"
    assert pricing("openai", model="gpt-4", model_is_default=True).rules.model == "gpt-4"


ADAPTERS = """
import os, uuid
import anthropic, openai

MODEL = os.getenv("MODEL", "anthropic/claude-opus-4-8")
RULES = "%s"


def ask_claude(question):
    system = [{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral"}}]
    messages = [{"role": "user", "content": question}]
    return anthropic.Anthropic().messages.create(model=MODEL, system=system, messages=messages)


def ask_gateway(question):
    client = openai.OpenAI(base_url=os.environ["URL"])
    key = str(uuid.uuid4())
    return client.responses.create(model=MODEL, instructions=RULES, input=question, prompt_cache_key=key)
""" % ("Answer briefly, and cite the handbook. " * 400)


def test_an_adapters_cache_key_is_priced_and_shown_with_a_model_that_takes_one(tmp_path):
    (tmp_path / "adapters.py").write_text(ADAPTERS)
    report = analyse(Project(tmp_path), Config())
    (finding,), (row,) = report.findings, rows(report)
    assert (finding.rule, finding.cost.model) == ("unstable-cache-key", "gpt-5.4")
    assert "claude" in row.prompt.model
    assert (row.route.model, row.other_models) == ("gpt-5.4", [row.prompt.model])
