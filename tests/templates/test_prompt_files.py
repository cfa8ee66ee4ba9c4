import json

import pytest

from prefixlint.source import ir
from prefixlint.templates.messages import MAX_MESSAGES
from prefixlint.templates.prompt_files import read_prompt_file
from prefixlint.templates.prompt_names import could_be_prompt_file
from prefixlint.templates.source import TemplateError
from tests.templates.interpreter import lower, render, walk


def constructor(kind, **arguments):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": arguments}


SERIALISED = constructor(
    "ChatPromptTemplate",
    messages=[
        constructor("SystemMessagePromptTemplate", prompt=constructor("PromptTemplate", template="S {now}")),
        constructor("MessagesPlaceholder", variable_name="past"),
        constructor("HumanMessage", content="{q}"),
    ],
)
CHAT = ["system: S NOW", "history: ", "user: Q"]
# Each case has a slot named `now`. Its messages are written as `role: text`, with slots in capitals.
CASES = {
    "a.prompty": (
        "---\nmodel: {id: gpt-4.1}\ninputs:\n- {name: past, kind: thread}\n---\n# System:\n\nS {{now}}\n\n"
        "{{past}}\nuser[name=x]:\n{{q}}\n",
        CHAT,
    ),
    "loop.prompty": (
        "---\nname: x\n---\n{% set a = 'Q' %}S {{now}}\n{% for m in past %}\n{{m.role}}:\n{{m.content}}\n"
        "{% endfor %}\nuser:\n{{a}}",
        CHAT,
    ),
    "inline.prompty": ("---\n---\nuser: {{now}}", ["system: user: NOW"]),
    "m.prompty": ("---\ntemplate: {format: {kind: mustache}}\n---\n{{#q}}{{now}}{{/q}}", ["system: NOW"]),
    "a.prompt": (
        '# licence\n---\nmodel: gpt-4.1\n---\n{{role "system"}}S {{now}}{{history}}\n{{role "user"}}{{q}}',
        CHAT,
    ),
    "bare.prompt": ("S {{now}}", ["user: S NOW"]),
    "lite.prompt": ("---\nmodel: gpt-4.1\n---\nSystem: S {{now}}\n\nUser: {{q|trim}}\n", [CHAT[0], CHAT[2]]),
    ".github/a.prompt.yml": (
        "model: gpt-4.1\nmessages:\n- role: system\n  content: S {{now}}\ntestData:\n- prompt: a b",
        CHAT[:1],
    ),
    "prompts/one.json": ('{"_type": "prompt",\n"template": "{{a}}\\n{now}"}', ["None: {a}\nNOW"]),
    "prompts/shots.yaml": (
        "_type: few_shot\nprefix: P {now}\nexamples: [{q: one}, {q: two}]\n"
        "example_prompt: {template: '{q}'}\nsuffix: '{q}'",
        ["None: P NOW\n\none\n\ntwo\n\nQ"],
    ),
    "prompts/chat.json": (
        '{"_type": "chat", "messages": [{"prompt": {"template": "{now}"}}, {"prompt": {"template": "x"}}]}',
        ["user: NOW"],
    ),
    "prompts/dump.json": (json.dumps(SERIALISED, indent=1), [*CHAT[:2], "user: {q}"]),
    "config/agents.yaml": (
        "a:\n  role: R\n  goal: >-\n    G\n    {now}\n  backstory: B\n  llm: gpt-4.1",
        ["system: You are R. B\nYour personal goal is: G NOW"],
    ),
    "crew.jsonc": (
        '// c\n{"tasks": [{"description": "D {now}", "expected_output": "E"}]}',
        ["user: \nCurrent Task: D NOW\n\nThis is the expected criteria for your final answer: E"],
    ),
    "promptfooconfig.yaml": (
        "providers: [openai:chat:gpt-4.1]\nprompts:\n- S {{now}}\n- file://p.txt\n- file://make.py:build",
        ["user: S NOW", "user: included"],
    ),
    "chat/promptfooconfig.yaml": (
        'prompts:\n- |\n  [{"role": "system",\n  "content": "S {{now}}"}]',
        CHAT[:1],
    ),
    "Fun/Joke/skprompt.txt": ("S {{$now}}\n", ["user: S NOW"]),
    "plugins/joke.yaml": (
        'template: |\n  <message role="system">S {{$now}}</message>\n  {{$chat_history}}\n  {{$q}}\n'
        "execution_settings: {default: {model_id: gpt-4.1}}",
        CHAT,
    ),
    "agent.yaml": ("model: gpt-4.1\ninstructions:\n- Be brief.\n- S {{now}}", ["system: Be brief.\n\nS NOW"]),
    "config.toml": ('[bot]\nsystem_prompt = """\nS $now"""\nprompt_file = "a b.txt"', CHAT[:1]),
    "settings.yaml": ("judge:\n  user: '{q}'\n  system: S {now}", [CHAT[0], CHAT[2]]),
    "prompts.json": ('[{"role": "developer", "content": [{"type": "text", "text": "S {now}"}]}]', CHAT[:1]),
    "prompts/system/a.md": ("---\ntime: {{ now }}\n---\nS", ["system: ---\ntime: NOW\n---\nS"]),
    "prompts/file_system_report.txt": ("{{ now }} {{ odd one }}", ["None: NOW {{ odd one }}"]),
    "templates/user_message.j2": ("You are a judge. {{ now }}\n", ["user: You are a judge. NOW"]),
}


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize("path", CASES)
def test_messages_model_and_place(path, save):
    text, expected = CASES[path]
    prompts = read_prompt_file(path, save(text))
    messages = [message for prompt in prompts for message in prompt.messages]
    context, files = {"now": "NOW", "q": "Q"}, {"p.txt": lower("included")}
    assert [f"{message.role}: {render(message.body, context, files)}" for message in messages] == expected
    assert prompts[0].model == ("gpt-4.1" if "gpt-4.1" in text else None)
    slots = (node for node in walk(tuple(m.body for m in messages)) if isinstance(node, ir.Slot))
    (site,) = (slot.site for slot in slots if getattr(slot.value, "id", "") == "now")
    assert text.split("\n")[site.line - 1][site.column - 1 : site.end_column - 1].strip("{$ }") == "now"


@pytest.mark.parametrize(
    ("path", "name", "by_name_only"),
    [("config.toml", "bot.system_prompt", True), ("config/agents.yaml", "a", False), ("a.prompt", "", False)],
)
def test_name_and_evidence(path, name, by_name_only):
    (prompt,) = read_prompt_file(path, CASES[path][0])
    assert (prompt.name, prompt.by_name_only) == (name, by_name_only)


@pytest.mark.parametrize(
    "path",
    [
        *(
            "prompts/README.md",
            "prompts/README_zh.md",
            "CHANGELOG.md",
            "LICENSE.txt",
            "docs/system_prompt.md",
        ),
        *("prompts/page.html", "templates/page.html.j2", "templates/email/welcome.txt", "prompts/main.py.j2"),
        *("package-lock.json", ".github/workflows/prompts.yml", "locales/messages.json", "data/rows.json"),
        *("{{cookiecutter.name}}/prompts/a.txt", "prompts/requirements.txt", "notes.md", ".prompt"),
    ],
)
def test_path_rules_a_file_out(path):
    assert not could_be_prompt_file(path)


@pytest.mark.parametrize(
    "path", ["prompts/email/reply.txt", "prompts/readme_writer.md", "My Prompts/提示.txt"]
)
def test_similar_path_is_kept(path):
    assert could_be_prompt_file(path)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("templates/welcome.txt", "You are receiving this because {{ now }}"),
        ("templates/welcome.j2", "Subject: Hi\nYou are a member since {{ now }}"),
        ("prompts/view.j2", "<!DOCTYPE html>{{ now }}"),
        ("prompt_toolkit/notes.txt", "{now}"),
        ("nginx.j2", "listen {{ port }};"),
        ("_part.prompt", "{{now}}"),
        ("config.yaml", "system: linux\nuser: root\nprompt: '{now} > '\ninstructions: Run make first"),
        ("config.yaml", "system_prompt: prompts/system.txt\nuser_prompt: ${PROMPT}"),
        ("templates/pod.yaml", "{{- if .Values.x }}\ntemplate: a\n{{- end }}"),
        ("chat.json", '[{"role": "user", "content": "a recorded turn"}]'),
    ],
)
def test_content_rules_a_file_out(path, text):
    assert read_prompt_file(path, text) == []


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.prompty", "---\na: 1\n---\n{% if %}", "line 4"),
        ("a.prompt", "---\na: 1\n", "no closing"),
        ("prompts/a.j2", "{{ a", "line 1"),
        ("prompts.yaml", "a: [", "line 2"),
        ("a.prompt", '{{role "user"}}x' * MAX_MESSAGES, "messages"),
    ],
    ids=lambda part: part[:16],
)
def test_broken_prompt_file_is_reported(path, text, reason):
    with pytest.raises(TemplateError, match=reason):
        read_prompt_file(path, text)


@pytest.mark.parametrize(
    ("path", "is_prompt"),
    [
        ("web/messages/en.json", False),
        ("web/i18n/pt-BR/prompts.json", False),
        ("ui/lang/zh-CN/settings.yaml", False),
        (".codex/agents/review.toml", False),
        ("prompts/locales/en.yaml", True),
        ("bot/en/system_prompt.yaml", True),
        ("locales/de/system_prompt.md", True),
    ],
)
def test_translations_of_a_page_are_not_prompts(path, is_prompt):
    assert could_be_prompt_file(path) is is_prompt
