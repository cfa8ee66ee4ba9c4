import json
import os

import pytest

from prefixlint.source import limits
from prefixlint.source.project import Project
from tests.source.oracle import module_of
from tests.source.trees import project_of, reasons

CHAIN = "a chain has more than 3,000"
REFUSED = {
    "terms": ("x = a" + " + a" * 20_000, CHAIN),
    "terms in a slot": ("x = f'{a" + "+a" * 20_000 + "}'", CHAIN),
    "terms across brackets": ("x = " + "(" * 9 + "a" + ("+a" * 2_000 + ")") * 9, CHAIN),
    "calls": ("x = a" + ".b()" * 20_000, CHAIN),
    "arms": ("if a: b\n" + "elif a: b\n" * 20_000, CHAIN),
    "lambdas": ("x = " + "lambda a, b: " * 20_000 + "a", CHAIN),
    "lists": ("x = " + "[" * 5_000 + "]" * 5_000, "brackets are nested"),
    "f-strings": ("x = " + "f'{" * 5_000 + "}'" * 5_000, "f-strings are nested"),
    "negations": ("x = " + "not " * 2_000 + "a", "an expression is nested too deeply"),
    "classes": ("".join(" " * level + "class A:\n" for level in range(150)), "classes are nested"),
    "tokens": ("x = [" + "1," * limits.MAX_DEFINITION_TOKENS + "]", "a definition has more than"),
    "lines": ("def f():" + "\n" * limits.MAX_DEFINITION_LINES + " x", "a definition has more than 25,000"),
    "statements": ("x\n" * (limits.MAX_STATEMENTS + 1), "more than 100,000 statements"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused_by_name(case):
    code, reason = REFUSED[case]
    module, found = module_of(code)
    module.verify()
    for definition in module.walk():
        definition.code()
    assert any(each.startswith(reason) for each in found)


@pytest.mark.parametrize(
    ("code", "parts", "count"),
    [
        ("x = a" + " + a" * 699, lambda node: node.value.operands, 700),
        ("if a: b\n" + "elif a: b\n" * 1_099, lambda node: node.arms, 1_100),
        ("x = (" + "'a'\n" * 4_000 + ")", lambda node: node.value.parts, 4_000),
        ("x = [" + "-a, " * 4_000 + "]", lambda node: node.value.items, 4_000),
        ("x = f'" + "{a}" * 4_000 + "'", lambda node: node.value.parts, 4_000),
        ("x = '" + " " * 1_000_000 + "'", lambda node: node.value.value, 1_000_000),
    ],
    ids=["terms", "arms", "strings", "items", "slots", "spaces"],
)
def test_long_chains_are_flat(code, parts, count):
    module, _ = module_of(code)
    assert len(parts(module.definitions[0].code()[0])) == count


def test_large_files_are_refused_unread(tmp_path):
    sizes = {
        "a.py": limits.MAX_SOURCE_BYTES,
        "b.ipynb": limits.MAX_NOTEBOOK_BYTES,
        "c.txt": limits.MAX_TEXT_BYTES,
    }
    for name, size in sizes.items():
        (tmp_path / name).touch()
        os.truncate(tmp_path / name, size + 1)
    project = Project(tmp_path)
    assert project.read_text("c.txt") is None
    assert reasons(project) == {name: f"larger than {size // 10**6} MB" for name, size in sizes.items()}


def test_a_notebook_has_the_same_limit_on_code(tmp_path):
    cell = {"cell_type": "code", "source": "#" * limits.MAX_SOURCE_BYTES}
    project = project_of(tmp_path, {"n.ipynb": json.dumps({"cells": [cell]})})
    assert reasons(project) == {"n.ipynb": "more than 5,000,000 bytes of code"}
