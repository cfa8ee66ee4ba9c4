"""Which way through its forks a request usually takes."""

import pytest

from prefixlint.requests.root_search import definitions_in
from prefixlint.requests.roots import new_world, rebuild
from prefixlint.runner.stack import run_deep
from prefixlint.source.project import Project
from tests.projects.analysis import write_files

SOURCE = """
import os
from pathlib import Path
from openai import OpenAI
{imports}
def answer(user, {parameters}):
    OpenAI().responses.create(model="gpt-4.1", instructions={text})
"""


def typical_text(root, text, parameters="", imports=""):
    write_files(root, {"app.py": SOURCE.format(text=text, parameters=parameters, imports=imports)})
    project = Project(root)
    world = new_world(project)
    (definition,) = definitions_in(world, project.module("app.py"))
    (request,) = run_deep(lambda: rebuild(world, definition))
    return "".join(piece.text for piece in request.typical_path() if piece.kind == "text")


@pytest.mark.parametrize(
    ("text", "parameters", "expected"),
    [
        (
            '"Help." + (" Greet members by name." if user.is_member else "")',
            "",
            "Help. Greet members by name.",
        ),
        ('"Use the tools that are listed." if user.tools else "None."', "", "Use the tools that are listed."),
        ('"Help." + (" Show each step." if verbose else "")', "verbose=False", "Help."),
        ('"Help." + (" Show each step." if verbose else "")', "verbose=True", "Help. Show each step."),
        ('"Log every step." if os.getenv("MODE", "live") == "debug" else "Help."', "", "Help."),
        ('{1: "a" * 10, 2: "b" * 30, 3: "c" * 20, 4: "?"}[user.level]', "", "c" * 20),
        ('("a" * 9 if user.is_new else "b" * 8) if user.is_away else "c" * 12', "", "c" * 12),
    ],
    ids=[
        "optional section",
        "fallback",
        "off by default",
        "on by default",
        "setting",
        "alternatives",
        "nested",
    ],
)
def test_the_typical_text(tmp_path, text, parameters, expected):
    assert typical_text(tmp_path, text, parameters) == expected


def test_a_default_decides_a_long_section_behind_an_unknown(tmp_path):
    text = f'f"For {{user.greeting()}}." + ("{"x" * 500}" if verbose else "")'
    assert typical_text(tmp_path, text, "verbose=False") == "For ."


def test_a_loop_over_an_argument_is_taken_to_run(tmp_path):
    text = '"Help." + "".join(" Obey." for rule in user)'
    assert typical_text(tmp_path, text) == "Help. Obey."


def test_a_test_that_picks_among_files_picks_one_of_middle_size(tmp_path):
    write_files(tmp_path, {f"skills/{name}.md": f"{name}\n" * 3 for name in ("a", "bbb", "cc")})
    files = 'sorted(Path("skills").iterdir())'
    text = f'"".join(one.read_text() for one in {files} if user.has(one.stem))'
    assert typical_text(tmp_path, text) == "cc\n" * 3


def test_a_search_through_folders_is_one_choice_of_a_file(tmp_path):
    search = """
def search(user):
    for folder in (user.first, user.second, user.third):
        if folder.has_rules():
            return folder.rules()
    return Path("rules.md").read_text()
"""
    write_files(tmp_path, {"rules.md": "Obey.\n" * 3, "lookup.py": f"from pathlib import Path{search}"})
    assert typical_text(tmp_path, "search(user)", imports="from lookup import search") == "Obey.\n" * 3
