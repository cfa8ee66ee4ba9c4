"""The text of a project's files, for the steps that follow the analysis."""

from itertools import groupby

from prefixlint.model.site import Site
from prefixlint.source.project import Project
from prefixlint.source.walk import SOURCE_SUFFIXES


def excerpt(project: Project, site: Site) -> str:
    lines = project.source_lines(site)
    if not lines:
        return ""
    lines[-1] = lines[-1][: site.end_column - 1]
    lines[0] = lines[0][site.column - 1 :]
    return "\n".join(lines)


def words_within(project: Project, site: Site, words: str, row: int) -> Site:
    """Where some words stand in a long literal, or the whole literal if escapes hide them.

    `row` is their line within the literal's value, from which escapes and folded lines shift the source.
    """
    lines = project.source_lines(site) if words and site.line < site.end_line else []
    rows = (at for at, line in enumerate(lines) if words in line)
    if (found := min(rows, key=lambda at: abs(at - row), default=None)) is None:
        return site
    line, column = site.line + found, lines[found].index(words) + 1
    return Site(site.path, line, column, line, column + len(words), site.cell)


def lines_of(project: Project, path: str) -> list[str]:
    module = project.module(path)
    return (module.text if module else project.text_or_reason(path)[0] or "").split("\n")


def cells_holding(project: Project, path: str, word: str) -> list[tuple[int, str]]:
    """The number and text of each cell of a file that holds the word. Any file but a notebook is cell 0."""
    module = project.module(path)
    text = module.text if module else "" if path.endswith(SOURCE_SUFFIXES) else project.read_text(path) or ""
    if word not in text:
        return []
    if module is None or not path.endswith(".ipynb"):
        return [(0, text)]
    source = module.source
    lines = zip(source.line_starts, text.split("\n"), strict=False)
    cells = groupby(lines, key=lambda line: source.site(line[0], line[0]).cell)
    return [(cell, "".join(f"{line}\n" for _, line in group)) for cell, group in cells]
