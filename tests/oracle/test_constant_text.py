"""Text that is built from constants alone must be rebuilt exactly as Python builds it."""

from pathlib import Path

import pytest

from tests.oracle.claims import agrees, analysed
from tests.projects.analysis import write_files

HEADER = """\
import collections, copy, functools, inspect, io, itertools, json, operator, string, textwrap
from dataclasses import asdict, dataclass, field, replace
from enum import Enum, StrEnum
from typing import NamedTuple, TypedDict
import jinja2
"""
SENDER = """
def answer(client):
    client.chat.completions.create(model="gpt-4.1", messages=[{"role": "system", "content": f"<{build()}>"}])
"""


def programs(name):
    """An expression on each line, or a function's body in each paragraph, with any globals above `---`."""
    text = (Path(__file__).parent / name).read_text(encoding="utf-8")
    if name == "expressions.txt":
        return [f"return {line}" for line in text.splitlines()]
    return text.rstrip().split("\n\n")


def both_texts(body, root, monkeypatch):
    """What Python builds, and the request that prefixlint rebuilds."""
    top, _, body = body.rpartition("\n---\n")
    code = f"{HEADER}{top}\ndef build():\n    " + body.replace("\n", "\n    ") + SENDER
    namespace = {"__name__": "builtins"}
    exec(code, namespace)
    write_files(root, {"app.py": code})
    _, (request,) = analysed(root, monkeypatch)
    return f"<{namespace['build']()}>", request


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("body", programs("expressions.txt") + programs("statements.txt"))
def test_rebuilt_in_full(body, tmp_path, monkeypatch):
    real, request = both_texts(body, tmp_path, monkeypatch)
    certain = (
        one.text if one.kind == "text" and not one.path and not one.repeated else "?"
        for one in request.pieces
    )
    assert "".join(certain) == real


@pytest.mark.parametrize("body", programs("partial.txt"))
def test_rebuilt_in_part_and_nothing_wrong(body, tmp_path, monkeypatch):
    real, request = both_texts(body, tmp_path, monkeypatch)
    assert agrees(request, request.pieces, real, whole=True)
