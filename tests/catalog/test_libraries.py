import inspect
import pkgutil
import re
import typing
from functools import reduce

import pytest

from prefixlint.catalog.libraries import Library, load_libraries
from prefixlint.catalog.loading import BUILT_IN, read_folder
from prefixlint.errors import UserError

LIBRARIES = dict(read_folder("libraries", Library, ()))
CALLS = [call for library in LIBRARIES.values() for call in library.calls]
# The SDKs that the tests have, so that their rows can be held against the real thing.
INSTALLED = {"openai": "openai.OpenAI", "anthropic": "anthropic.Anthropic"}


def extend(folder, text):
    (folder / "libraries").mkdir()
    (folder / "libraries" / "gateway.yaml").write_text(text)
    return load_libraries((folder,))


def made(library):
    return (*library.objects, *library.templates)


def plain(parts):
    return tuple(part for part in parts if isinstance(part, str))


def calls_on_unknown_receiver(dotted, keywords):
    return [
        call
        for call in CALLS
        if call.evidence
        and set(call.evidence) <= keywords
        and any(f".{dotted}".endswith(f".{method}") for method in call.methods)
    ]


@pytest.mark.parametrize("name", LIBRARIES)
def test_library_says_what_was_read_and_when(name):
    library = LIBRARIES[name]
    assert re.search(r"\d+\.\d+", library.source)
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", library.checked)


@pytest.mark.parametrize("name", LIBRARIES)
def test_dotted_names_belong_to_the_library(name):
    library = LIBRARIES[name]
    names = [name for row in (*library.clients, *library.messages, *made(library)) for name in row.names]
    names += [function for call in library.calls for function in call.functions]
    roots = tuple(f"{package}." for package in library.packages)
    assert [name for name in names if not name.startswith(roots)] == []


def test_every_call_can_be_recognised_and_has_content():
    assert [
        call for call in CALLS if not (call.functions or call.methods or call.url_endings or call.keys)
    ] == []
    assert [call for call in CALLS if not (call.tools or call.system or call.messages)] == []


def test_every_platform_has_provider_rules():
    clients = [row for library in LIBRARIES.values() for row in (*library.clients, *library.objects)]
    platforms = {row.platform for row in (*clients, *CALLS) if row.platform}
    assert platforms <= {path.stem for path in (BUILT_IN / "providers").glob("*.yaml")}


@pytest.mark.parametrize(
    ("dotted", "keywords"),
    [
        ("sms.messages.create", {"body", "to", "from_"}),
        ("slack.messages.create", {"channel", "text"}),
        ("conversation.messages.create", {"role", "content", "model"}),
        ("client.beta.threads.messages.create", {"thread_id", "role", "content"}),
        ("survey.responses.create", {"user", "input"}),
        ("bot.send_message", {"chat_id", "message"}),
        ("provider.chat", {"model", "messages"}),
    ],
)
def test_lookalike_is_no_evidence_of_an_sdk(dotted, keywords):
    assert calls_on_unknown_receiver(dotted, keywords) == []


@pytest.mark.parametrize(
    ("dotted", "keywords", "system"),
    [
        ("client.beta.messages.create", {"model", "messages"}, ("system",)),
        ("client.chat.completions.create", {"messages"}, ()),
        ("client.responses.create", {"model", "input"}, ("instructions",)),
        ("client.models.generate_content", {"model", "contents"}, ("config.system_instruction",)),
        ("client.converse", {"modelId", "messages"}, ("system",)),
    ],
)
def test_sdk_call_on_an_unknown_receiver_has_one_row(dotted, keywords, system):
    assert [plain(call.system) for call in calls_on_unknown_receiver(dotted, keywords)] == [system]


@pytest.mark.parametrize("name", INSTALLED)
def test_classes_exist_in_the_sdk(name):
    library = LIBRARIES[name]
    names = [dotted for row in (*library.clients, *library.messages) for dotted in row.names]
    found = [pkgutil.resolve_name(dotted) for dotted in names if dotted.startswith(name)]
    # From Python 3.14 on, a union of classes cannot be called.
    assert all(callable(one) or typing.get_args(one) for one in found)


@pytest.mark.parametrize("name", INSTALLED)
def test_arguments_exist_in_the_sdk(name):
    client = pkgutil.resolve_name(INSTALLED[name])(api_key="unused")
    for call in (call for call in LIBRARIES[name].calls if call.methods):
        parameters = set()
        for method in call.methods:
            found = [
                reduce(lambda owner, part: getattr(owner, part, None), method.split("."), root)
                for root in (client, client.beta)
            ]
            assert any(found), method
            parameters.update(*(inspect.signature(function).parameters for function in found if function))
        paths = call.body or (
            *call.model,
            *call.tools,
            *call.schema,
            *call.system,
            *call.history,
            *call.messages,
        )
        assert {path.partition(".")[0] for path in (*paths, *call.evidence)} <= parameters, call.methods


def test_extension_describes_a_wrapper(tmp_path):
    *built_in, own = extend(
        tmp_path, "calls: [{functions: [gateway.ask], system: [rules], cache-key: [shard]}]"
    )
    assert built_in == list(LIBRARIES.values())
    assert (own.calls[0].system, own.calls[0].cache_key) == (("rules",), ("shard",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("call: []", "unknown field `call`"),
        ("calls: [{functions: [gateway.ask], cache_key: [shard]}]", "unknown field `cache_key`"),
        ("calls: [{functions: gateway.ask}]", r"Expected `array`, got `str` - at `\$.calls\[0\].functions`"),
        ("calls: [{positional: [0]}]", "Expected `str`, got `int`"),
        ("clients: [{platform: openai}]", "missing required field `names`"),
        ("messages: [{role: system}]", "missing required field `names`"),
        ("calls: [{functions: [gateway.ask}]", "line 1"),
        ("objects: [{names: [g.Bot], system: [{path: rules, syntax: [erb]}]}]", "Invalid enum value 'erb'"),
        ("objects: [{names: [g.Bot], system: [{injects: {rule: clock, what: it}}]}]", "clock is no rule"),
        ("- gateway.ask", "Expected `object`, got `array`"),
    ],
)
def test_broken_row_is_refused_in_one_line_with_its_file_and_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=rf"\A.*gateway\.yaml: .*{cause}.*\Z"):
        extend(tmp_path, text)
