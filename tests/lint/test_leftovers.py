import pytest

BUILDER = """\
from datetime import datetime
def build_system_prompt():
    return f"It is {datetime.now()}. " + "Refunds take five working days. " * 400
"""
IMPORT = "from app.prompt import build_system_prompt\n"
OTHERS = {f"app/part_{number}.py": "x = 1\n" for number in range(15)}


@pytest.mark.parametrize(
    ("others", "is_reported"),
    [
        (OTHERS, False),
        (OTHERS | {"app/main.py": IMPORT + "while True:\n    ask(build_system_prompt())\n"}, True),
        ({}, True),
    ],
    ids=["unused", "used", "in a project that may be an excerpt"],
)
def test_a_builder_is_a_note_only_if_a_whole_project_never_names_it(workspace, others, is_reported):
    workspace.write({"app/prompt.py": BUILDER} | others)
    severities = [finding["severity"] for finding in workspace.report("--notes")["findings"]]
    assert severities == ["warning" if is_reported else "note"]


MEMORY = """\
import openai
class Memory:
    def reply(self, history):
        messages = [{"role": "system", "content": "Refunds take five days. " * 400}, *history[-30:]]
        return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
"""
WRAPPER = "from app.memory import Memory\ndef chat(turns):\n    return Memory().reply(turns)\n"


def findings_among_others(workspace, files):
    workspace.write(OTHERS | files)
    return workspace.report("--notes")["findings"]


@pytest.mark.parametrize(
    "users",
    [
        {},
        {"app/chat.py": WRAPPER},
        {"app/chat.py": WRAPPER, "app/help.py": "# Call chat to talk.\nHELP = 'Use chat to talk.'\n"},
        {"app/chat.py": WRAPPER + "    chat(turns)\n"},
        {"app/main.py": "from app.memory import Memory\ndef main():\n    return Memory()\n"},
    ],
    ids=["no user", "an unused user", "named in prose", "only by itself", "the class alone is used"],
)
def test_a_window_that_nothing_leads_to_is_a_note(workspace, users):
    (finding,) = findings_among_others(workspace, {"app/memory.py": MEMORY} | users)
    assert finding["severity"] == "note"
    assert finding["message"].endswith("but nothing in the project uses `reply`")


@pytest.mark.parametrize(
    "users",
    [
        {"app/chat.py": WRAPPER + "chat(load())\n"},
        {"app/chat.py": WRAPPER + "def lambda_handler(event):\n    return chat(event)\n"},
        {"app/chat.py": WRAPPER.replace("def chat", "@server.post('/')\ndef chat")},
        {"app/chat.py": WRAPPER, "app/jobs.py": "JOBS = ['app.chat:chat']\n"},
        {"app/chat.py": WRAPPER, "app/jobs.py": "from app.chat import chat as talk\n"},
        {"app/__init__.py": "from app.memory import Memory\n"},
    ],
    ids=["a statement", "an entry point", "a decorator", "a string", "another name", "an export"],
)
def test_a_window_that_may_be_reached_is_a_warning(workspace, users):
    (finding,) = findings_among_others(workspace, {"app/memory.py": MEMORY} | users)
    assert finding["severity"] == "warning"


@pytest.mark.parametrize(("loader", "severity"), [("Base.__subclasses__()", "warning"), ("[]", "note")])
def test_a_subclass_is_reached_where_plugins_are_looked_for(workspace, loader, severity):
    files = {"app/memory.py": MEMORY.replace("Memory:", "Memory(Base):"), "app/load.py": f"ALL = {loader}\n"}
    assert [finding["severity"] for finding in findings_among_others(workspace, files)] == [severity]


ADAPTER = """\
import anthropic
def ask(messages, tools):
    client = anthropic.Anthropic()
    return client.messages.create(model="claude-sonnet-4-6", system=SYSTEM, tools=tools, messages=messages)
"""
TOOL_LOOP = {"app/loop.py": "def result(text):\n    return {'type': 'tool_result', 'content': text}\n"}
MARKED = {
    "app/other.py": """\
import anthropic
def summarise(text):
    system = [{"type": "text", "text": "Keep it short. " * 900, "cache_control": {"type": "ephemeral"}}]
    messages = [{"role": "user", "content": text}]
    return anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=system, messages=messages)
"""
}


@pytest.mark.parametrize(
    ("repeats", "others", "severity"),
    [(1, TOOL_LOOP, "warning"), (1, {}, "note"), (1, TOOL_LOOP | MARKED, "note"), (400, MARKED, "warning")],
    ids=["a tool loop", "no tool loop", "others are marked", "long enough in any case"],
)
def test_a_missing_marker_on_a_short_prompt_is_judged_by_the_project(workspace, repeats, others, severity):
    source = f"SYSTEM = 'Refunds take five working days. ' * {repeats}\n{ADAPTER}"
    (finding,) = findings_among_others(workspace, {"app/claude.py": source} | others)
    assert (finding["rule"], finding["severity"]) == ("missing-breakpoint", severity)


ONE_CALL = """\
import anthropic
def grade(essay):
    messages = [{"role": "user", "content": essay}]
    rules = "Refunds take five working days. " * 400
    return anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=rules, messages=messages)
"""


@pytest.mark.parametrize(
    ("user", "severity"),
    [
        ("def main():\n    grade(read())\n", "note"),
        ("def main():\n    for attempt in range(3):\n        grade(read())\n", "note"),
        ("def main():\n    for essay in read():\n        grade(essay)\n", "warning"),
        ("def main():\n    return [grade(essay) for essay in read()]\n", "warning"),
        ("def main():\n    return pool.map(grade, read())\n", "warning"),
        ("@server.post('/')\ndef marks(essay):\n    return grade(essay)\n", "warning"),
    ],
    ids=["once", "until it succeeds", "a loop", "a comprehension", "a pool", "a route"],
)
def test_a_missing_marker_with_no_history_needs_a_call_that_repeats(workspace, user, severity):
    files = {"app/claude.py": ONE_CALL, "app/main.py": f"from app.claude import grade\n{user}"}
    (finding,) = findings_among_others(workspace, files)
    assert (finding["rule"], finding["severity"]) == ("missing-breakpoint", severity)


@pytest.mark.parametrize(
    ("user", "severity"),
    [
        ("def main():\n    save(build_system_prompt())\n", "note"),
        ("def main():\n    register(build_system_prompt, 'prompt')\n", "warning"),
        (
            "class Bot:\n    def __init__(self):\n        use(build_system_prompt())\n"
            "def on_join(user):\n    Bot()\n",
            "warning",
        ),
    ],
    ids=["once", "a callback", "a constructor in a handler"],
)
def test_a_time_in_a_text_with_no_call_in_sight_needs_code_that_repeats(workspace, user, severity):
    (finding,) = findings_among_others(workspace, {"app/prompt.py": BUILDER, "app/main.py": IMPORT + user})
    assert (finding["rule"], finding["severity"]) == ("clock-in-prefix", severity)


@pytest.mark.parametrize(("others", "severity"), [({}, "warning"), (OTHERS, "note")])
def test_a_time_that_costs_nothing_is_a_note_in_a_whole_project(workspace, others, severity):
    source = """\
import openai, time
def answer(question):
    system = {"role": "system", "content": f"It is {time.ctime()}. Answer in one short sentence."}
    messages = [system, {"role": "user", "content": question}]
    return openai.OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
"""
    workspace.write({"app/chat.py": source} | others)
    assert [finding["severity"] for finding in workspace.report("--notes")["findings"]] == [severity]
