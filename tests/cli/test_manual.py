"""The manual agrees with the project: its links, file names, commands, options and sample finding."""

import re
import shutil
from pathlib import Path

import click
import pytest

from prefixlint.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_every_command_takes_the_options_that_are_shown(page):
    text = page.read_text(encoding="utf-8")
    for name, rest in re.findall(r"(?m)(?:`|^|\$ |- |\| |bin/)prefixlint (\w+) ([^`\n]*)", text):
        if options := set(re.findall(r"(?<!\S)--?[a-z][\w-]*", rest.partition(" -- ")[0])) - {"--help"}:
            command = main.get_command(click.Context(main), name)
            assert options <= {option for each in command.params for option in each.opts}, name


def test_the_architecture_names_real_files():
    paths = re.findall(r"`([\w/]+(?:/|\.py))`", prose(ROOT / "docs/architecture.md"))
    assert paths
    assert [
        path for path in paths if not (ROOT / "prefixlint" / path).exists() and not (ROOT / path).exists()
    ] == []


def test_the_readme_shows_a_real_finding(workspace):
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("*_cache"))
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    printed = workspace.run("check", "examples").stdout.splitlines()
    assert [line for line in shown.splitlines() if line not in printed] == []
