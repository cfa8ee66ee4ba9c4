"""Each tool of a registry is counted, and counted once, however the registry is filled."""

import pytest

from tests.projects.analysis import report_on, write_files

JOBS = [f"job{number}" for number in range(12)]

SENDS = """
def answer():
    OpenAI().responses.create(model="gpt-4.1", instructions="Help.", tools={tools}, input=input())
"""

BASE = """
class Tool:
    name: str
    description: str
    def spec(self):
        return {"name": self.name, "description": self.description, "parameters": {}}
"""

CLASSES = BASE + "".join(
    f'class {job.title()}(Tool):\n    name = "{job}"\n    description = "Does {job}."\n' for job in JOBS
)
FUNCTIONS = "".join(f'@tool\ndef {job}(path: str):\n    """Does {job}."""\n' for job in JOBS)

REGISTRIES = {
    "a decorator that keeps functions": (
        "TOOLS = {}\ndef tool(function):\n    TOOLS[function.__name__] = function\n    return function\n"
        + FUNCTIONS,
        '[{"name": name, "description": one.__doc__} for name, one in TOOLS.items()]',
    ),
    "a decorator that keeps schemas": (
        "TOOLS = []\ndef tool(function):\n"
        '    TOOLS.append({"name": function.__name__, "description": function.__doc__})\n'
        "    return function\n" + FUNCTIONS,
        "TOOLS",
    ),
    "a decorator that is a method": (
        "class Box:\n    def __init__(self):\n        self.specs = []\n    def tool(self, function):\n"
        '        self.specs.append({"name": function.__name__, "description": function.__doc__})\n'
        "        return function\n    def listed(self):\n        return list(self.specs)\nBOX = Box()\n"
        + FUNCTIONS.replace("@tool", "@BOX.tool"),
        "BOX.listed()",
    ),
    "calls of register": (
        CLASSES
        + "class Registry:\n    def __init__(self):\n        self.tools = {}\n"
        + "    def register(self, tool: Tool):\n        self.tools[tool.name] = tool\n"
        + "REGISTRY = Registry()\ndef set_up():\n"
        + "".join(f"    REGISTRY.register({job.title()}())\n" for job in JOBS),
        "[one.spec() for one in REGISTRY.tools.values()]",
    ),
    "a table of classes": (
        CLASSES + "TABLE = {" + ", ".join(f'"{job}": {job.title()}' for job in JOBS) + "}\n",
        '[TABLE[name]().spec() for name in os.environ["TOOLS"].split()]',
    ),
    "classes that are discovered, and known by a return type": (
        CLASSES
        + "def discovered() -> dict[str, type[Tool]]:\n    return plugins.scan()\n"
        + "def listed() -> list[type[Tool]]:\n    return [one for one in discovered().values()]\n",
        '[{"name": one.name, "description": one.description} for one in listed()]',
    ),
    "discovered classes, of which one only changes how another runs": (
        CLASSES
        + "class Remote(Job0):\n    def run(self): ...\n"
        + "def listed() -> list[type[Tool]]:\n    return [one for one in plugins.scan()]\n",
        '[{"name": one.name, "description": one.description} for one in listed()]',
    ),
    "subclasses that register themselves": (
        CLASSES.replace(
            "    def spec", "    def __init_subclass__(cls):\n        KINDS.append(cls)\n    def spec"
        )
        + "KINDS: list[type[Tool]] = []\n",
        "[kind().spec() for kind in KINDS]",
    ),
}


@pytest.mark.parametrize(("source", "tools"), REGISTRIES.values(), ids=REGISTRIES)
def test_each_tool_is_counted_once(source, tools, tmp_path):
    write_files(
        tmp_path, {"app.py": "import os\nfrom openai import OpenAI\n" + source + SENDS.format(tools=tools)}
    )
    (prompt,) = report_on(tmp_path).prompts
    sent = "".join(segment.text for segment in prompt.segments if segment.part == "tools")
    assert [sent.count(f"Does {job}.") for job in JOBS] == [1] * len(JOBS), sent


def test_the_setter_of_a_property_is_no_tool(tmp_path):
    source = """
from openai import OpenAI
class Agent:
    @property
    def task(self):
        return self._task
    @task.setter
    def task(self, words):
        \"\"\"Set the task.\"\"\"
        self._task = words
    def answer(self, given):
        tools = [{"name": one.name} for one in given]
        OpenAI().responses.create(model="gpt-4.1", instructions="Help.", tools=tools)
"""
    write_files(tmp_path, {"app.py": source})
    (prompt,) = report_on(tmp_path).prompts
    assert "Set the task." not in "".join(segment.text for segment in prompt.segments)


def test_a_schema_that_flows_to_the_tools_stands_for_the_tool_declared_over_it(tmp_path):
    source = """
from openai import OpenAI
from pydantic import BaseModel
class Tool:
    def run(self): ...
class Wanted(BaseModel):
    path: str
class Unused(BaseModel):
    path: str
class Read(Tool[Wanted]):
    name = "read"
    description = "Reads a file."
class Wipe(Tool[Unused]):
    name = "wipe"
    description = "Wipes a disk."
"""
    write_files(tmp_path, {"app.py": source + SENDS.format(tools="[*plugins.with_schemas([Wanted])]")})
    (prompt,) = report_on(tmp_path).prompts
    sent = "".join(segment.text for segment in prompt.segments)
    assert "Reads a file." in sent
    assert "Wipes a disk." not in sent


@pytest.mark.parametrize(("given", "rules"), [("query=question", ["changing-tools"]), ("limit=count", [])])
def test_a_search_chooses_the_tools_of_a_list_that_was_not_read_to_its_end(given, rules, tmp_path):
    passed = "(store, question, count)"
    steps = "".join(f"def pick{n}{passed}:\n    return pick{n + 1}{passed}\n" for n in range(20))
    source = f"""
from openai import OpenAI
{steps}
def pick20{passed}:
    return [one.value for one in store.search(("tools",), {given})]
def answer{passed}:
    tools = pick0{passed}
    OpenAI().responses.create(model="gpt-4.1", instructions="Help. " * 2000, tools=tools, input="Go.")
"""
    write_files(tmp_path, {"app.py": source})
    assert [finding.rule for finding in report_on(tmp_path).findings] == rules
