"""Putting `os.walk` in order. `sorted` around it would defeat pruning, so its lists are sorted in place."""

import re
from collections.abc import Iterator

import libcst as cst

from prefixlint.fixes import passes, variables
from prefixlint.fixes.code import Code, sites
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.syntax import key_of
from prefixlint.model.report import Finding

_FOLDERS = "dirnames"


def sort_walk(code: Code, finding: Finding) -> Iterator[Fix]:
    calls = [node for node in map(code.at, sites(finding, "made")) if isinstance(node, cst.Call)]
    calls = [call for call in calls if variables.dotted(code, call.func) == "os.walk"]
    twins = [
        twin
        for call in calls
        for twin in passes.twins(code, call)
        if isinstance(twin, cst.Call) and twin not in calls
    ]
    edits = [_in_place(code, call) for call in (*calls, *twins)]
    if calls and not all(edits[: len(calls)]):
        raise Refusal("only a plain loop over a walk from the top can be put in order")
    if calls:
        doubt = "" if all(edits) else "the same walk is made in another place, which cannot be sorted alike"
        yield Fix(tuple(edit for group in edits for edit in group), "sort the walk", not doubt, doubt)


def _in_place(code: Code, call: cst.Call) -> list[Edit]:
    # From the bottom up, the folders are visited before the loop can sort them.
    if any(key_of(each) not in ("followlinks", "onerror") for each in call.args[1:]):
        return []
    match code.parent(call):
        case cst.For(
            target=cst.Tuple(
                elements=[_, cst.Element(value=cst.Name() as folders), cst.Element(value=cst.Name() as files)]
            ),
            body=cst.IndentedBlock(body=[first, *_]) as body,
        ):
            pass
        case _:
            return []
    edits, lists = [], [folders.value, *([files.value] if files.value != "_" else [])]
    if folders.value == "_":
        if variables.reads(code, folders) or _FOLDERS in code.home(call).text:
            return []
        edits, lists[0] = [code.replace(folders, _FOLDERS)], _FOLDERS
    text = code.home(call).text
    start = code.span(first)[0]
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    # Ahead of any comment, which belongs to the statement below it.
    line = text.index("\n", code.home(call).spans[body.header][0]) + 1
    missing = [name for name in lists if not re.search(rf"\b{name}\.sort\(", text[slice(*code.span(body))])]
    added = "".join(f"{indent}{name}.sort()\n" for name in missing)
    return [*edits, code.edit(call, (line, line), added)] if added else []
