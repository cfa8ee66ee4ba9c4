"""Reading the facts of one file from CPython's syntax tree, in one pass."""

from __future__ import annotations

import ast
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Raw, msgpack

from prefixlint.index.facts import (
    Entry,
    FileFacts,
    Import,
    Loop,
    Nested,
    UnitFacts,
    Write,
)
from prefixlint.index.terms import Span, TermReader, by_type, type_names
from prefixlint.source.module import Module
from prefixlint.source.source import Refused


def read_file(module: Module) -> FileFacts:
    """A file that is refused, or cannot be parsed, is reported and has no facts."""
    try:
        tree, span = _parsed(module)
        return _Reader(span).file(tree, len(module.text))
    except (Refused, RecursionError, MemoryError):
        module.verify()
        return _Reader(lambda node: (0, 0)).file(ast.Module([], []), 0)


def _parsed(module: Module) -> tuple[ast.Module, Span]:
    module.check_depth()
    text, starts = module.text, module.source.line_starts
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError):
        from prefixlint.index.newer_syntax import tree_of

        module.verify()
        return tree_of(module), lambda node: (node.col_offset, node.end_col_offset)
    encoded = (
        {}
        if text.isascii()
        else {number: line.encode() for number, line in enumerate(text.split("\n")) if not line.isascii()}
    )

    def span(node: Any) -> tuple[int, int]:
        first, last = node.lineno - 1, node.end_lineno - 1
        column, end_column = node.col_offset, node.end_col_offset
        # CPython counts columns in bytes.
        if first in encoded:
            column = len(encoded[first][:column].decode(errors="ignore"))
        if last in encoded:
            end_column = len(encoded[last][:end_column].decode(errors="ignore"))
        return starts[first] + column, starts[last] + end_column

    return tree, span


class _Reader(TermReader):
    def __init__(self, span: Span) -> None:
        super().__init__(span)
        self._units: list[UnitFacts] = []
        self._uses: dict[str, list[int]] = defaultdict(list)
        self._writes: dict[str, list[int]] = defaultdict(list)

    def file(self, tree: ast.Module, length: int) -> FileFacts:
        self._open(UnitFacts("module", "", -1, 0, length), lambda: self._block(tree.body))
        defines = defaultdict(list)
        for number, unit in enumerate(self._units):
            if unit.kind == "function" and self._units[unit.parent].kind == "class":
                defines[unit.name].append(number)
            for alias, source in unit.imports.items():
                if source.member and source.member != alias:
                    users = (*self._uses[source.member], *self._uses.get(alias, ()))
                    self._uses[source.member] = list(dict.fromkeys(users))
        packed = [Raw(msgpack.encode(unit)) for unit in self._units]
        spans = [(unit.start, unit.end) for unit in self._units]
        return FileFacts(packed, spans, dict(self._uses), dict(self._writes), dict(defines))

    def _open(self, unit: UnitFacts, read: Callable[[], object]) -> Nested:
        outer = self._unit, self._number, self._names, self._words
        self._unit, self._number, self._names, self._words = unit, len(self._units), set(), set()
        nested = Nested(self._number)
        self._units.append(unit)
        read()
        if unit.kind == "class":
            self._names.update(write.name for write in unit.writes if type(write.value) is not Nested)
        elif unit.kind == "function":
            own = {write.name for write in unit.writes if write.kind in ("set", "member") and not write.keys}
            self._names -= own.union(one.name for one in unit.parameters).difference(unit.outer_names)
        mentioned = self._names | self._words
        written = {write.name for write in unit.writes} | {one.field.name for one in unit.writes if one.field}
        for table, names in ((self._uses, mentioned), (self._writes, mentioned & written)):
            for name in sorted(names):
                table[name].append(nested.number)
        self._unit, self._number, self._names, self._words = outer
        return nested

    # Statements

    def _block(self, body: Iterable[ast.stmt]) -> None:
        for statement in body:
            if read := _STATEMENTS.get(type(statement)):
                read(self, statement)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        unit = self._signature(node.name, node)
        unit.types = type_names(node.returns)
        self._define(unit, node)

    def _class(self, node: ast.ClassDef) -> None:
        bases = tuple(name for base in node.bases for name in type_names(base)[:1])
        self._define(UnitFacts("class", node.name, self._number, *self._span(node), types=bases), node)

    def _define(self, unit: UnitFacts, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        unit.decorators = [self._term(decorator) for decorator in node.decorator_list]

        def read() -> None:
            self._words.update(name.rpartition(".")[2] for name in unit.types if unit.kind == "class")
            self._block(node.body)
            typed = (name for group in (unit.parameters, unit.writes) for one in group for name in one.types)
            self._words.update(name[5:].rpartition(".")[2] for name in typed if name.startswith("type:"))

        nested = self._open(unit, read)
        self._unit.writes.append(Write("set", unit.name, (), None, (), nested, unit.start, unit.start))

    def _assign(self, node: ast.Assign) -> None:
        value = self._entry("", node.value)
        for target in node.targets:
            self._write("set", target, value)

    def _annotated(self, node: ast.AnnAssign) -> None:
        value = self._entry("", node.value) if node.value else Entry("", None, *self._span(node.target))
        self._write("set", node.target, value, type_names(node.annotation))

    def _augment(self, node: ast.AugAssign) -> None:
        is_number = isinstance(node.value, ast.Constant) and isinstance(node.value.value, int | float)
        self._write("count" if is_number else "grow", node.target, self._entry("", node.value))

    def _delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self._write("drop", target.value, Entry("", None, *self._span(target)))

    def _expression(self, node: ast.Expr) -> None:
        if type(term := self._term(node.value)) is int:
            self._unit.calls[term].is_statement = True

    def _if(self, node: ast.If) -> None:
        while len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            self._term(node.test)
            self._block(node.body)
            node = node.orelse[0]
        self._term(node.test)
        self._block((*node.body, *node.orelse))

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        if isinstance(node, ast.While):
            self._term(node.test)
        else:
            self._write("member", node.target, self._entry("", node.iter))
        if node.body:
            start, end = self._span(node.body[0])[0], self._span(node.body[-1])[1]
            self._unit.loops.append(Loop(start, end, _always_leaves(node.body), _may_break(node.body)))
        self._block((*node.body, *node.orelse))

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        for item in node.items:
            value = self._entry("", item.context_expr)
            if item.optional_vars:
                self._write("set", item.optional_vars, value)
        self._block(node.body)

    def _try(self, node: ast.Try) -> None:
        handled = (statement for handler in node.handlers for statement in handler.body)
        self._block((*node.body, *handled, *node.orelse, *node.finalbody))

    def _match(self, node: ast.Match) -> None:
        subject = self._entry("", node.subject)
        for case in node.cases:
            for pattern in ast.walk(case.pattern):
                if name := getattr(pattern, "name", None):
                    self._write_to("set", name, subject)
            self._block(case.body)

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            first = alias.name.partition(".")[0]
            self._unit.imports[alias.asname or first] = Import(alias.name if alias.asname else first, None, 0)

    def _import_from(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            source = Import(node.module or "", alias.name, node.level)
            if alias.name == "*":
                self._unit.stars.append(source)
            else:
                self._unit.imports[alias.asname or alias.name] = source
                self._words.add(alias.name)


def _always_leaves(body: list[ast.stmt]) -> bool:
    """Whether a loop's body ends the loop, unless it fails or says `continue`."""
    for statement in body:
        if isinstance(statement, ast.Return | ast.Break | ast.Raise):
            return True
        if isinstance(statement, ast.Try | ast.With | ast.AsyncWith) and _always_leaves(
            [*statement.body, *getattr(statement, "orelse", ())]
        ):
            return True
        if isinstance(statement, ast.If) and any(isinstance(inner, ast.Continue) for inner in statement.body):
            return False
    return False


def _may_break(body: list[ast.stmt]) -> bool:
    return any(
        isinstance(one, ast.Break) or (isinstance(one, ast.If) and _may_break([*one.body, *one.orelse]))
        for one in body
    )


_STATEMENTS = by_type(
    {
        (ast.FunctionDef, ast.AsyncFunctionDef): _Reader._function,
        (ast.ClassDef,): _Reader._class,
        (ast.Assign,): _Reader._assign,
        (ast.AnnAssign,): _Reader._annotated,
        (ast.AugAssign,): _Reader._augment,
        (ast.Delete,): _Reader._delete,
        (ast.Expr,): _Reader._expression,
        (ast.Return,): _Reader._return,
        (ast.If,): _Reader._if,
        (ast.For, ast.AsyncFor, ast.While): _Reader._loop,
        (ast.With, ast.AsyncWith): _Reader._with,
        (ast.Try, ast.TryStar): _Reader._try,
        (ast.Match,): _Reader._match,
        (ast.Import,): _Reader._import,
        (ast.ImportFrom,): _Reader._import_from,
        (ast.Global, ast.Nonlocal): lambda reader, node: reader._unit.outer_names.extend(node.names),
    }
)
