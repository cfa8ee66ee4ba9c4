"""Damaged code is indexed or reported as skipped, and no question about it raises."""

import random
import re

import pytest

from prefixlint.index.queries import index_of
from prefixlint.source.project import Project
from tests.index.small import read_projects
from tests.projects.analysis import write_files

SOURCES = [text for small in read_projects() for path, text in small.files.items() if path.endswith(".py")]
TOKEN = re.compile(r"\w+|\S")
INSERTS = [*"*()[]{},.:=\"'", "**", "self", "None", "lambda: ", "await ", "é", "f'{", "[-1]", "[1:]", "()"]


def damaged(text, chance):
    tokens = list(TOKEN.finditer(text))
    token = chance.choice(tokens)
    new = chance.choice([chance.choice(tokens)[0], chance.choice(INSERTS), token[0] + chance.choice(INSERTS)])
    return text[: token.start()] + new + text[token.end() :]


@pytest.mark.parametrize("seed", range(15))
def test_damaged_code_is_indexed_or_skipped(tmp_path, seed):
    chance = random.Random(seed)
    write_files(tmp_path, {"app.py": damaged(chance.choice(SOURCES), chance)})
    project = Project(tmp_path)
    index, module = index_of(project, ()), project.module("app.py")
    for site in index.all_entry_points():
        assert site.path == "app.py"
        assert project.source_line(site).strip()
        index.reach(site)
    for _ in range(10):
        start = chance.randrange(len(module.text))
        site = module.source.site(start, min(start + chance.randrange(1, 40), len(module.text)))
        assert index.carried(site).length >= 0
