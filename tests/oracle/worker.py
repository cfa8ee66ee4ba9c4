"""Runs generated programs, with the clock, chance and the SDK replaced. One JSON job and answer on each line.

A job has a project's `root` and some `runs`. Each run imports the project anew, as a fresh process would,
and sends one request for each of its `turns`. With `only`, the sources on that line move and no others do.
A run with `questions` holds one conversation, and gives a digest of each message of each request.
"""

import datetime
import importlib
import json
import os
import random
import sys
import time
import traceback
import types
import uuid

START = datetime.datetime(2031, 5, 17, 9, 0, 1, 1, tzinfo=datetime.UTC)
TICK = datetime.timedelta(seconds=61, microseconds=7)
"""Fifty of them stay within one hour."""

state = types.SimpleNamespace(tick=0, flags=(), only=None, sent=[], is_conversation=False)


def tick():
    caller = sys._getframe(2)
    moves = state.only is None or [os.path.basename(caller.f_code.co_filename), caller.f_lineno] == state.only
    return state.tick if moves else 0


class Clock(datetime.datetime):
    @classmethod
    def now(cls, zone=None):
        return (START + TICK * tick()).replace(tzinfo=zone)


class Calendar(datetime.date):
    @classmethod
    def today(cls):
        return START.date()


def module(name, **members):
    sys.modules[name] = types.ModuleType(name)
    vars(sys.modules[name]).update(members)


def create(**request):
    contents = [message["content"] for message in request["messages"]]
    state.sent.append([hash(text) for text in contents] if state.is_conversation else contents[0])
    return f"Answer {len(state.sent)}. " + "words " * 130


def install():
    datetime.datetime, datetime.date = Clock, Calendar
    time.time = lambda: (START + TICK * tick()).timestamp()
    uuid.uuid4 = lambda: uuid.UUID(int=random.Random(tick()).getrandbits(128))
    random.random = lambda: random.Random(tick()).random()
    random.shuffle = lambda members: random.Random(tick()).shuffle(members)
    completions = types.SimpleNamespace(create=create)
    module("openai", chat=types.SimpleNamespace(completions=completions))
    module("backend", fetch_flag=lambda name: name in state.flags, fetch_text=lambda: f"news{tick()}")


def requests_of(run):
    for name in [name for name in sys.modules if name.partition(".")[0] == "shop"]:
        del sys.modules[name]
    for name in [name for name in os.environ if name.startswith("FLAG")]:
        del os.environ[name]
    os.environ.update(dict.fromkeys(run["settings"], "1"), SHOP="north")
    state.only, state.sent = run.get("only"), []
    state.is_conversation = "questions" in run
    if state.is_conversation:
        questions = (f"Question {number}. " + "words " * 130 for number in range(run["questions"]))
        importlib.import_module("shop.main").converse(questions)
        return state.sent
    state.tick, state.flags = run["turns"][0]
    answer = importlib.import_module("shop.main").answer
    for state.tick, state.flags in run["turns"]:
        answer("Where is my order?")
    return state.sent


def main():
    sys.dont_write_bytecode = True
    install()
    for line in sys.stdin:
        job = json.loads(line)
        sys.path.insert(0, job["root"])
        try:
            answer = {"requests": [requests_of(run) for run in job["runs"]]}
        except Exception:
            answer = {"error": traceback.format_exc()}
        sys.path.pop(0)
        sys.path_importer_cache.clear()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
