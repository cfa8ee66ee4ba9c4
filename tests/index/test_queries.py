"""What the index answers about small projects. A comment marks each line that an answer should name."""

import json
import re
from textwrap import dedent

import pytest

from prefixlint.index import flow
from prefixlint.index.queries import index_of
from prefixlint.model.evidence import Reuse
from prefixlint.model.site import Site
from prefixlint.source.project import Project
from tests.projects.analysis import write_files

SEND = 'openai.responses.create(model="gpt-5.4", instructions=text, input=input())'
TARGET = "def target(text):\n    return text\n"


class Indexed:
    def __init__(self, root, files):
        files = files if isinstance(files, dict) else {"app.py": files}
        self.files = {path: dedent(text).replace("SEND", SEND) for path, text in files.items()}
        write_files(root, self.files)
        self.project = Project(root)
        self.index = index_of(self.project, ())

    def lines(self):
        for path, text in self.files.items():
            yield from ((path, number, line) for number, line in enumerate(text.split("\n"), 1))

    def site(self, code):
        """Of the first place that has this code."""
        path, number, line = next(one for one in self.lines() if code in one[2])
        return Site(path, number, line.index(code) + 1, number, line.index(code) + len(code) + 1)

    def marked(self):
        return {(path, number) for path, number, line in self.lines() if line.endswith("# calls")}

    def callers(self, header="def target"):
        return self.index.callers(self.site(header))


CALLERS = {
    "a protocol": """
        from typing import Protocol
        class Backend(Protocol):
            def target(this, text): ...
        class Hosted:
            def target(self, text):
                return text
        def ask(backend: Backend):
            backend.target("a")  # calls
    """,
    "a base class": """
        class Base:
            def target(this, text): ...
            def ask(self):
                self.target("a")  # calls
        class Hosted(Base):
            def target(self, text):
                return text
        class Stranger:
            def target(this, text): ...
        Stranger().target("b")
    """,
    "a table of bound methods": """
        class Backend:
            def __init__(self):
                self.senders = {"hosted": self.target}
                self.printers = {"plain": print}
            def target(self, text):
                return text
            def ask(self, kind):
                self.senders[kind]("a")  # calls
                self.senders.get(kind)("b")  # calls
                self.printers[kind]("c")
    """,
    "a retry wrapper that is handed a function": """
        from lib import target
        def retry(work, text):
            for _ in range(3):
                return work(text)  # calls
        def once(work, text):
            return work(text)
        retry(target, "a")
        once(print, "b")
    """,
    "a retry wrapper that relays its arguments": """
        from lib import target
        def retry(work, *args, **kwargs):
            return work(*args, **kwargs)
        retry(target, "a")  # calls
        retry(print, "b")
    """,
    "a thread": """
        import asyncio
        from lib import target
        async def ask():
            await asyncio.to_thread(target, "a")  # calls
            await asyncio.to_thread(print, "b")
    """,
    "a decorator": """
        import functools
        def logged(work):
            @functools.wraps(work)
            def wrapper(*args, **kwargs):
                return work(*args, **kwargs)
            return wrapper
        @logged
        def target(text):
            return text
        @logged
        def other(text):
            return text
        target("a")  # calls
        other("b")
    """,
    "a decorator applied by hand": """
        from tenacity import retry
        from lib import target
        patient = retry(reraise=True)(target)
        patient("a")  # calls
    """,
    "partial, which binds the argument": """
        from functools import partial
        from lib import target
        bound = partial(target, "a")  # calls
        other = partial(print, "b")
    """,
    "partial, which leaves the argument open": """
        from functools import partial
        from lib import target
        bound = partial(target)
        bound("a")  # calls
    """,
    "keywords from a dict": """
        from lib import target
        options = {"text": "a"}
        target(**options)  # calls
    """,
    "a function passed by keyword": """
        from lib import target
        class Job:
            def __init__(self, *, work):
                self.work = work
            def run(self):
                self.work("a")  # calls
        Job(work=target)
    """,
    "a registry filled by assignment": """
        from lib import target
        HANDLERS, OTHERS = {}, {}
        HANDLERS["ask"] = target
        OTHERS["ask"] = print
        def dispatch(kind):
            HANDLERS[kind]("a")  # calls
            OTHERS[kind]("b")
    """,
    "a registry filled by a function": """
        from lib import target
        HANDLERS = []
        def register(work):
            HANDLERS.append(work)
        register(target)
        def dispatch():
            for handler in HANDLERS:
                handler("a")  # calls
    """,
    "a registry filled by a decorator": """
        HANDLERS = {}
        def register(work):
            HANDLERS[work.__name__] = work
            return work
        @register
        def target(text):
            return text
        def dispatch(kind):
            HANDLERS[kind]("a")  # calls
    """,
    "a registry filled by a decorator with arguments": """
        HANDLERS = {}
        def register(kind):
            def add(work):
                HANDLERS[kind] = work
                return work
            return add
        @register("ask")
        def target(text):
            return text
        def dispatch(kind):
            HANDLERS[kind]("a")  # calls
    """,
    "getattr on the object itself": """
        class Backend:
            def target(self, text):
                return text
            def ask(self):
                getattr(self, "target")("a")  # calls
                getattr(self, "other")("b")
    """,
    "getattr on a module": """
        import lib
        getattr(lib, "target")("a")  # calls
        getattr(lib, "other")("b")
    """,
    "importlib": """
        import importlib
        module = importlib.import_module("lib")
        module.target("a")  # calls
        importlib.import_module("json").target("b")
    """,
    "a decorator that calls it itself": """
        def with_text(work):
            def wrapper():
                return work("a")  # calls
            return wrapper
        @with_text
        def target(text):
            return text
    """,
    "an alias, and a stranger of the same name": """
        from lib import target as ask
        from elsewhere import target
        ask("a")  # calls
        target("b")
    """,
}


@pytest.mark.parametrize("way", CALLERS)
def test_callers_through(way, tmp_path):
    project = Indexed(tmp_path, {"app.py": CALLERS[way], "lib.py": TARGET})
    header = "def target(self" if "def target(self" in CALLERS[way] else "def target"
    assert {(one.site.path, one.site.line) for one in project.callers(header)} == project.marked()


def test_a_relayed_call_skips_the_function_itself(tmp_path):
    project = Indexed(tmp_path, {"app.py": CALLERS["a thread"], "lib.py": TARGET})
    assert [one.skipped for one in project.callers()] == [1]


def test_a_call_on_an_unknown_object_is_a_candidate_if_its_arguments_fit(tmp_path):
    code = """
        class Backend:
            def target(self, text): ...
        def ask(anything):
            Backend().target("a")
            anything.target("b")
            anything.target("c", "d")
    """
    found = Indexed(tmp_path, code).callers()
    assert [(one.site.line, one.is_candidate) for one in found] == [(5, False), (6, True)]


@pytest.mark.parametrize(
    ("name", "use", "reuse"),
    [
        ("ask", "while True:\n    ask('a')", Reuse.REPEATED),
        ("ask", "def step():\n    ask('a')\nanswers = [step() for _ in open('cases')]", Reuse.REPEATED),
        ("ask", "app = fastapi.FastAPI()\n@app.post('/')\ndef route():\n    ask('a')", Reuse.REPEATED),
        ("ask", "schedule.every().hour.do(ask)", Reuse.REPEATED),
        ("ask", "def main():\n    ask('a')\nmain()", Reuse.ONCE),
        ("ask", "def main():\n    ask('a')\n    ask('b')\nmain()", Reuse.UNKNOWN),
        ("ask", "", Reuse.UNKNOWN),
        ("_ask", "", Reuse.NEVER),
    ],
)
def test_reuse(name, use, reuse, tmp_path):
    project = Indexed(tmp_path, f"import fastapi, openai, schedule\ndef {name}(text):\n    SEND\n{use}\n")
    assert project.index.reuse(project.site(SEND)) is reuse


AGENT = """
    import openai
    class Agent:
        def __init__(self):
            self.steps, self.notes, self.tone, self.built = 0, "", "", 0
            self.built += 1
        def run(self, text):
            while True:
                reply = SEND
                self.steps += 1
                self.notes = reply.output_text
                self.tone = "polite"
"""


@pytest.mark.parametrize(
    ("field", "state"), [("steps", (10, True)), ("notes", (11, False)), ("tone", None), ("built", None)]
)
def test_state_is_what_differs_between_two_requests(field, state, tmp_path):
    project = Indexed(tmp_path, AGENT)
    found = project.index.state(project.site("class Agent"), field)
    assert (found and (found.site.line, found.is_counted)) == state


def test_a_parameter_carries_what_any_caller_gives(tmp_path):
    code = """
        import time
        def target(head, tail): ...
        def relay(**options):
            target(**options)
        relay(head="a", tail="b")
        relay(head=time.time(), tail="c")
    """
    project = Indexed(tmp_path, code)
    carried = (
        project.index.carried_by_parameter(project.site("def target"), one) for one in ("head", "tail")
    )
    assert [one.is_drawn for one in carried] == [True, False]


@pytest.mark.parametrize(
    "newer", ["type Texts = list[str]", "def first[T](items: list[T]) -> T: ...", 'f"{"a"}"', 't"{1}"']
)
@pytest.mark.parametrize("way", ["a table of bound methods", "a retry wrapper that relays its arguments"])
def test_newer_syntax_changes_no_answer(newer, way, tmp_path):
    old, new = (
        Indexed(tmp_path / name, {"app.py": f"{dedent(CALLERS[way])}{last}\n", "lib.py": TARGET})
        for name, last in (("old", "pass"), ("new", newer))
    )
    assert new.callers() == old.callers() != ()
    assert new.project.skipped == []


@pytest.mark.parametrize("last", ["pass", "type Texts = list[str]"])
@pytest.mark.parametrize("before", ["é", "日本語", "🙂🙂", "\u2028", "\f"])
def test_columns_count_characters(before, last, tmp_path):
    project = Indexed(tmp_path, f'{TARGET}print("{before}", target("{before}"), "{before}")\n{last}\n')
    assert [one.site for one in project.callers()] == [project.site(f'target("{before}")')]


def test_a_notebook_is_answered_by_cell(tmp_path):
    sources = [("code", f"%pip install openai\n{TARGET}"), ("markdown", "target('a')")]
    sources.append(("code", "!ls\nfor é in 'ab':\n    é = target(é)"))
    cells = [{"cell_type": kind, "source": re.findall(r".+\n?", text)} for kind, text in sources]
    index = Indexed(tmp_path, {"n.ipynb": json.dumps({"cells": cells, "nbformat": 4})}).index
    (caller,) = index.callers(Site("n.ipynb", 2, 1, 2, 4, cell=1))
    assert caller.site == Site("n.ipynb", 3, 9, 3, 18, cell=3)
    assert index.reuse(caller.site) is Reuse.REPEATED


def test_a_question_from_the_journal_is_answered_for_the_edited_project(tmp_path):
    before = Indexed(tmp_path, {"lib.py": TARGET})
    with before.project.journal.page() as (asked, _):
        assert before.callers() == ()
    ((_, *question),) = asked
    after = Indexed(tmp_path, {"app.py": "from lib import target\ntarget('a')\n"})
    assert [one.site for one in after.index(*question)] == [after.site("target('a')")]


@pytest.mark.parametrize("most_readings", [0, flow._MOST_READINGS])
def test_a_walk_that_replays_an_earlier_one_keeps_its_own_callers(tmp_path, monkeypatch, most_readings):
    monkeypatch.setattr(flow, "_MOST_READINGS", most_readings)
    code = """
        import time
        def framed(value):
            return f"<{value}>"
        drawn = framed(time.time())
        fixed = framed("Be brief.")
        print(drawn, fixed)
    """
    found = Indexed(tmp_path, code)
    drawn = found.index.carried(found.site("framed(time.time())"))
    fixed = found.index.carried(found.site('framed("Be brief.")'))
    assert (drawn.is_drawn, drawn.length) == (True, len("<>"))
    assert (fixed.is_drawn, fixed.length) == (False, len("Be brief."))


def test_a_subclass_of_a_frameworks_agent_is_a_way_to_make_one(tmp_path):
    files = {
        "agents_of_ours.py": "import crewai\nclass Writer(crewai.Agent): ...\n",
        "other.py": "from game import Agent\nclass Player(Agent): ...\n",
        "app.py": "from agents_of_ours import Writer\nfrom other import Player\nWriter()\nPlayer()\n",
    }
    spellings = Indexed(tmp_path, files).index.spellings("app.py").of_frameworks
    assert ".Writer" in spellings
    assert ".Player" not in spellings
