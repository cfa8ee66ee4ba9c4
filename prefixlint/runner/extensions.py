"""The entries of `extend-rules` that can have no effect, since a slip in one would read as "No findings".

Calls are matched by their names alone. That is looser than the analysis, so what is reported here is sure.
"""

import ast
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from prefixlint.catalog.layouts import ModelCall
from prefixlint.catalog.libraries import Library, Object
from prefixlint.catalog.loading import BUILT_IN, read_file
from prefixlint.catalog.rules import Rule
from prefixlint.source.module import Module
from prefixlint.source.project import Project


def idle_entries(project: Project, folders: Sequence[Path]) -> Iterator[str]:
    for folder in folders:
        for path in sorted(folder.rglob("*.y*ml")):
            shown = os.path.relpath(path)
            yield from (f"{shown}: {problem}" for problem in _problems(project, folder, path))


def _problems(project: Project, folder: Path, path: Path) -> Iterator[str]:
    kind = path.parent.relative_to(folder).as_posix()
    if kind == ".":
        for source in read_file(path, Rule).sources:
            yield from _unused(project, (*source.calls, *source.methods))
    elif kind == "libraries":
        library = read_file(path, Library)
        for template in library.templates:
            yield from _unused(project, template.names)
        for call in library.calls:
            yield from _of_entry(project, call, (*call.functions, *call.methods))
        for row in library.objects:
            yield from _of_entry(project, row, (*row.names, *row.methods))
    elif not (BUILT_IN / kind).is_dir():
        yield "not read; only the top of an `extend-rules` folder is, and its `libraries/` and `providers/`"


def _users(project: Project, name: str) -> list[Module]:
    """The modules that use the last part of a dotted name, provided that one of them spells all of it."""
    *_, last = parts = name.split(".")
    modules = list(filter(None, map(project.module, project.mentioning(last))))
    if not any(
        {*parts} <= {*module.words, *re.split(r"[/.]", module.name + "/" + module.path)} for module in modules
    ):
        return []
    use = re.compile(rf"(?<!def )(?<!class )\b{re.escape(last)}\b")
    return modules if any(use.search(module.text) for module in modules) else []


def _unused(project: Project, names: Sequence[str]) -> Iterator[str]:
    """A notice if the project uses none of an entry's names."""
    if names and not any(_users(project, name) for name in names):
        yield f"`{names[0]}` matches no call in the project"


def _of_entry(project: Project, entry: ModelCall | Object, names: Sequence[str]) -> Iterator[str]:
    """Notices for an entry that matches no call, or that names an argument which no call passes."""
    yield from _unused(project, names)
    calls, parameters = [], set[str]()
    for name in names:
        last = name.rpartition(".")[2]
        for node in (node for module in _users(project, name) for node in _nodes(module)):
            if (
                isinstance(node, ast.Call)
                and getattr(node.func, "attr", getattr(node.func, "id", "")) == last
            ):
                calls.append(node)
            elif (
                isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and node.name == last
            ):
                parameters |= {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
    keywords = {keyword.arg or "**" for call in calls for keyword in call.keywords}
    by_position = max((len(call.args) for call in calls), default=0)
    # A parameter that no call uses yet is no slip, unless it may be passed by a position that is not listed.
    known = (
        keywords
        | {*entry.positional[:by_position]}
        | (parameters if by_position <= len(entry.positional) else set())
    )
    is_method = any(name in entry.methods for name in names)
    if not calls or ("**" in keywords and not parameters) or (isinstance(entry, ModelCall) and entry.body):
        return
    for is_needed, parts in (
        (not is_method or bool(parameters), (*entry.system, *entry.messages)),
        (False, entry.tools),
    ):
        for part in parts:
            argument = (part if isinstance(part, str) else part.path).partition(".")[0]
            close = get_close_matches(argument, sorted(known), n=1)
            if argument not in {"", "run", *known} and (is_needed or close):
                hint = f"did you mean `{close[0]}`?" if close else "correct it, or list it under `positional`"
                yield f"no call of `{names[0]}` passes `{argument}`; {hint}"


def _nodes(module: Module) -> Iterator[ast.AST]:
    with (
        suppress(SyntaxError, ValueError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.walk(ast.parse(module.text))
    return iter(())
