"""Small programs, and logs of what they could have sent."""

from pathlib import Path

from tests.usage.logs import RULES, at, chat, lines

HEADER = f"""\
import json, os, uuid
from datetime import date, datetime
from openai import OpenAI
RULES = {RULES!r}
"""
FIRST_LINE = 6
"""Of the body of the first function behind HEADER."""


def function(body, *, name="answer", history="", model='"gpt-4.1"', more=""):
    """`body` sets `system`, and may replace `question`."""
    return (
        f"def {name}(question, shop, history):\n"
        + "".join(f"    {line}\n" for line in body.splitlines())
        + f'    messages = [{{"role": "system", "content": system}}, {history}\n'
        + '                {"role": "user", "content": question}]\n'
        + f"    return OpenAI().chat.completions.create(model={model}, messages=messages{more})\n"
    )


def program(body, **options):
    return HEADER + function(body, **options)


def body(system, *turns, **more):
    """The turns alternate, and the user's is the last."""
    roles = ("user", "assistant")
    messages = [{"role": roles[(len(turns) - 1 - n) % 2], "content": text} for n, text in enumerate(turns)]
    return {"messages": [{"role": "system", "content": system}, *messages], **more}


def asked(systems):
    return [body(system, f"Question {number}?") for number, system in enumerate(systems)]


def talk(name, turns):
    """The messages of each turn of one conversation."""
    said = [f"{name} {'answer' if n % 2 else 'question'} {n // 2}" for n in range(2 * turns)]
    return [said[: 2 * turn + 1] for turn in range(turns)]


def records(bodies, *, model="gpt-4.1", seconds=60, start=0, **more):
    """None stands for a request whose body was not logged."""
    return [
        at(start + n * seconds, chat(2000, model=model), **({"request": each} if each else {}), **more)
        for n, each in enumerate(bodies)
    ]


def joined(workspace, source, log, *options):
    workspace.write({"app.py": source})
    Path("log.jsonl").write_text(lines(log), encoding="utf-8")
    return workspace.report("--usage", "log.jsonl", "--notes", *options)


def places(report):
    """Each finding's rule, severity and line."""
    return [(f["rule"], f["severity"], f["locations"][0]["line"]) for f in report["findings"]]
