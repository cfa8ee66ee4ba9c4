"""Finds the names that a statement may bind or mutate, without parsing it. It errs towards too many."""

from __future__ import annotations

import re
from collections.abc import Iterator

from prefixlint.source.mask import header_end
from prefixlint.source.outline import NAME

_NAME = re.compile(NAME)
_ROOT_NAME = re.compile(rf"(?<![.\w]){NAME}")
_BRACKET_OR_LINE_END = re.compile(r"[()\[\]{}\n]")
_BRACKET_OR_EQUALS = re.compile(r"[()\[\]{}]|(?<![=!<>:])=(?!=)|<<=|>>=")
_SIMPLE_ASSIGNMENT = re.compile(rf"({NAME}) *=[^=;\n]*")
_DEFINITION = re.compile(rf"(?:class|(?:async\s+)?def)\s+({NAME})")
_HEADER = re.compile(r"(?:async\s+)?(if|elif|else|for|while|with|try|except|finally|case)\b")
_LOOP_TARGET = re.compile(r"\bfor\b(.*?)\bin\b", re.DOTALL)
_AS_TARGET = re.compile(rf"\bas\b\s*([(\[][^:]*|{NAME})")
_WALRUS = re.compile(rf"(?<!\w)({NAME})\s*:=")
_IMPORTED = re.compile(r"(?:lazy\s+)?(?:from\b.*?\b)?import\b(.*)", re.DOTALL)
_ALIAS = re.compile(rf"({NAME})(?:[^,]*?\sas\s+({NAME}))?[^,]*")
_DECLARED = re.compile(rf"(?:del\b|type\s+(?={NAME}))(.*)", re.DOTALL)
_ANNOTATED = re.compile(rf"\(?({NAME})\)?\s*:(?!=)")
_RECEIVER = re.compile(rf"(?:await\s+)?({NAME})\s*[.\[]")
_MUTATED_ARGUMENT = re.compile(rf"\b(?:shuffle|setattr)\(\s*({NAME})")


def bound_names(statement: str) -> set[str]:
    """The names that a masked statement may bind or mutate. `*` stands for a star import."""
    if simple := _SIMPLE_ASSIGNMENT.fullmatch(statement):
        return {simple[1]}
    names = set(_WALRUS.findall(statement)) if ":=" in statement else set()
    definition_indent: int | None = None
    for line in _logical_lines(statement):
        code = line.strip()
        indent = len(line) - len(line.lstrip())
        if not code or (definition_indent is not None and indent > definition_indent):
            continue
        definition_indent = None
        if definition := _DEFINITION.match(code):
            names.add(definition[1])
            definition_indent = indent
            continue
        if header := _HEADER.match(code):
            body = header_end(code, 0, len(code))
            names.update(_header_names(header[1], code[:body]))
            code = code[body:]
        for part in code.split(";"):
            names.update(_simple_names(part.strip()))
    return names


def _logical_lines(statement: str) -> Iterator[str]:
    start = depth = 0
    for found in _BRACKET_OR_LINE_END.finditer(statement):
        if found[0] != "\n":
            depth += 1 if found[0] in "([{" else -1
        elif not depth:
            yield statement[start : found.start()]
            start = found.end()
    yield statement[start:]


def _header_names(keyword: str, header: str) -> list[str]:
    if keyword == "case":
        return _NAME.findall(header)
    loop = _LOOP_TARGET.search(header) if keyword == "for" else None
    return _ROOT_NAME.findall(loop[1] if loop else " ".join(_AS_TARGET.findall(header)))


def _simple_names(code: str) -> list[str]:
    if imported := _IMPORTED.match(code):
        return ["*"] if "*" in code else [alias or name for name, alias in _ALIAS.findall(imported[1])]
    if annotated := _ANNOTATED.match(code):
        return [annotated[1]]
    declared = _DECLARED.match(code)
    if targets := _assignment_targets(code) or (declared and declared[1]):
        return _ROOT_NAME.findall(targets)
    receiver = _RECEIVER.match(code)
    return _MUTATED_ARGUMENT.findall(code) + ([receiver[1]] if receiver else [])


def _assignment_targets(code: str) -> str:
    """Everything before the last `=` that is outside brackets."""
    depth = last = 0
    for found in _BRACKET_OR_EQUALS.finditer(code, 0, code.rfind("=") + 2):
        if not found[0].endswith("="):
            depth += 1 if found[0] in "([{" else -1
        elif not depth:
            last = found.start()
    return code[:last]
