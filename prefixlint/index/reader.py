"""Reading the facts of one file from CPython's syntax tree, in one pass."""

from __future__ import annotations

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Raw, msgpack

from prefixlint.index.facts import (
    Attr,
    Call,
    Entry,
    FileFacts,
    Group,
    Import,
    Item,
    Loop,
    Nested,
    Parameter,
    Table,
    Term,
    Text,
    UnitFacts,
    Word,
    Write,
    WriteKind,
)
from prefixlint.index.units import Unit
from prefixlint.source.module import Module
from prefixlint.source.source import Refused

_LONGEST_WORD = 40

_PUTS = frozenset({"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "write"})
_DROPS = frozenset({"pop", "popleft", "remove", "discard"})

Position = Callable[[int, int], int]
"""From a node's line and column to an offset."""


def read_file(module: Module) -> FileFacts:
    """A file that is refused, or cannot be parsed, is reported and has no facts."""
    try:
        tree, position = _parsed(module)
        return _Reader(position).file(tree, len(module.text))
    except (Refused, RecursionError, MemoryError):
        module.verify()
        return _Reader(lambda line, column: 0).file(ast.Module([], []), 0)


def read_term(unit: Unit, start: int, end: int) -> Term:
    """The expression that stands between two offsets, or in the slot of an f-string that does."""
    text = unit.file.module.text[start:end]
    try:
        with warnings.catch_warnings(action="ignore"):
            is_slot = text.startswith("{") and unit.file.module.mask[start - 1] in '$}"'
            node: Any = ast.parse(f"f'''{text}'''" if is_slot else f"({text}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    own = (number for number, call in enumerate(unit.calls) if start <= call.start and call.end <= end)
    return _Rereader(own).term_of(node)


def _parsed(module: Module) -> tuple[ast.Module, Position]:
    module.check_depth()
    text, starts = module.text, module.source.line_starts
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError):
        from prefixlint.index.newer_syntax import tree_of

        module.verify()
        return tree_of(module), lambda line, offset: offset
    if text.isascii():
        return tree, lambda line, column: starts[line - 1] + column

    def position(line: int, column: int) -> int:
        # CPython counts columns in bytes.
        start = starts[line - 1]
        return start + len(text[start : start + column].encode()[:column].decode(errors="ignore"))

    return tree, position


class _Reader:
    def __init__(self, position: Position) -> None:
        self._position = position
        self._units: list[UnitFacts] = []
        self._unit = UnitFacts("module", "", -1, 0, 0)
        self._number = 0
        self._names: set[str] = set()
        self._words: set[str] = set()
        self._uses: dict[str, list[int]] = defaultdict(list)

    def file(self, tree: ast.Module, length: int) -> FileFacts:
        self._open(UnitFacts("module", "", -1, 0, length), lambda: self._block(tree.body))
        defines = defaultdict(list)
        for number, unit in enumerate(self._units):
            if unit.kind == "function" and self._units[unit.parent].kind == "class":
                defines[unit.name].append(number)
            for alias, source in unit.imports.items():
                if source.member and source.member != alias:
                    self._uses[source.member] += self._uses.get(alias, ())
        packed = [Raw(msgpack.encode(unit)) for unit in self._units]
        return FileFacts(
            packed, [(unit.start, unit.end) for unit in self._units], dict(self._uses), dict(defines)
        )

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
        for name in sorted(self._names | self._words):
            self._uses[name].append(nested.number)
        self._unit, self._number, self._names, self._words = outer
        return nested

    def _span(self, node: Any) -> tuple[int, int]:
        position = self._position
        return position(node.lineno, node.col_offset), position(node.end_lineno, node.end_col_offset)

    def _entry(self, name: str, node: ast.expr) -> Entry:
        return Entry(name, self._term(node), *self._span(node))

    # Statements

    def _block(self, body: Iterable[ast.stmt]) -> None:
        for statement in body:
            if read := _STATEMENTS.get(type(statement)):
                read(self, statement)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Nested:
        unit = UnitFacts("function", getattr(node, "name", "<lambda>"), self._number, *self._span(node))
        unit.parameters = list(self._parameters(node.args))
        if isinstance(node, ast.Lambda):
            return self._open(unit, lambda: unit.results.append(self._entry("", node.body)))
        unit.types = _types(node.returns)
        return self._define(unit, node)

    def _class(self, node: ast.ClassDef) -> None:
        bases = [name for base in node.bases for name in _types(base)[:1]]
        self._define(UnitFacts("class", node.name, self._number, *self._span(node), types=bases), node)

    def _define(self, unit: UnitFacts, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> Nested:
        unit.decorators = [self._term(decorator) for decorator in node.decorator_list]

        def read() -> None:
            self._words.update(name.rpartition(".")[2] for name in unit.types if unit.kind == "class")
            self._block(node.body)
            typed = (name for group in (unit.parameters, unit.writes) for one in group for name in one.types)
            self._words.update(name[5:].rpartition(".")[2] for name in typed if name.startswith("type:"))

        nested = self._open(unit, read)
        self._unit.writes.append(Write("set", unit.name, [], None, [], nested, unit.start, unit.start))
        return nested

    def _parameters(self, given: ast.arguments) -> Iterator[Parameter]:
        positional = given.posonlyargs + given.args
        defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
        for one, default in zip(positional, defaults, strict=True):
            yield Parameter(one.arg, "positional", _types(one.annotation), self._term(default), not default)
        if given.vararg:
            yield Parameter(given.vararg.arg, "args", [], None, False)
        for one, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
            yield Parameter(one.arg, "keyword", _types(one.annotation), self._term(default), not default)
        if given.kwarg:
            yield Parameter(given.kwarg.arg, "kwargs", [], None, False)

    def _assign(self, node: ast.Assign) -> None:
        value = self._entry("", node.value)
        for target in node.targets:
            self._write("set", target, value)

    def _annotated(self, node: ast.AnnAssign) -> None:
        value = self._entry("", node.value) if node.value else Entry("", None, *self._span(node.target))
        self._write("set", node.target, value, _types(node.annotation))

    def _augment(self, node: ast.AugAssign) -> None:
        is_number = isinstance(node.value, ast.Constant) and isinstance(node.value.value, int | float)
        self._write("count" if is_number else "grow", node.target, self._entry("", node.value))

    def _delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self._write("drop", target.value, Entry("", None, *self._span(target)))

    def _write(self, kind: WriteKind, target: ast.expr, value: Entry, types: Iterable[str] = ()) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for position, item in enumerate(target.elts):
                part = Attr(value.value, str(position), True)
                self._write(
                    kind,
                    item.value if isinstance(item, ast.Starred) else item,
                    Entry("", part, value.start, value.end),
                )
        else:
            self._write_to(kind, self._term(target), value, types)

    def _write_to(
        self,
        kind: WriteKind,
        holder: Term,
        value: Entry,
        types: Iterable[str] = (),
        is_at_start: bool = False,
    ) -> None:
        if isinstance(holder, Item) and kind == "set":
            kind, is_at_start = "put", True
        keys: list[str] = []
        field, inner, is_of_the_last = None, list[str](), False
        while isinstance(holder, Attr | Item):
            if isinstance(holder, Attr):
                if field is None and not holder.is_key:
                    field, inner = holder, keys
                keys = [holder.name, *keys]
            is_of_the_last |= isinstance(holder, Item) and holder.kind == "last"
            holder = holder.base
        name = holder if isinstance(holder, str) else ""
        self._unit.writes.append(
            Write(
                kind,
                name,
                keys,
                field,
                inner,
                value.value,
                value.start,
                value.end,
                list(types),
                is_at_start,
                is_of_the_last,
            )
        )

    def _expression(self, node: ast.Expr) -> None:
        if type(term := self._term(node.value)) is int:
            self._unit.calls[term].is_statement = True

    def _return(self, node: ast.Return | ast.Yield | ast.YieldFrom) -> None:
        if node.value is not None:
            self._unit.results.append(self._entry("", node.value))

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

    # Expressions

    def _term(self, node: ast.expr | None) -> Term:
        read = _EXPRESSIONS.get(type(node))
        return read(self, node) if read else None

    def _terms(self, nodes: Iterable[ast.expr | None]) -> list[Term]:
        return [term for term in map(self._term, nodes) if term is not None]

    def _name(self, node: ast.Name) -> Term:
        self._names.add(node.id)
        return node.id

    def _constant(self, node: ast.Constant) -> Term:
        text = node.value
        if not isinstance(text, str):
            return None
        return Word(text) if len(text) <= _LONGEST_WORD and text.isascii() else Text(len(text), [])

    def _formatted(self, node: ast.JoinedStr) -> Term:
        written = (part.value for part in node.values if isinstance(part, ast.Constant))
        slots = (part.value for part in node.values if isinstance(part, ast.FormattedValue))
        return Text(sum(len(str(text)) for text in written), self._terms(slots))

    def _attribute(self, node: ast.Attribute) -> Term:
        return self._member(self._term(node.value), node.attr)

    def _member(self, base: Term, name: str, is_key: bool = False) -> Attr:
        self._words.add(name)
        return Attr(base, name, is_key)

    def _subscript(self, node: ast.Subscript) -> Term:
        base, index = self._term(node.value), node.slice
        if isinstance(index, ast.Slice):
            self._terms((index.lower, index.upper))
            is_whole = index.lower is None and index.upper is None
            return Item(base, None, "member" if is_whole else "slice", *self._span(node))
        key = self._term(index)
        if isinstance(key, Word):
            return self._member(base, key.text, True)
        is_last = isinstance(index, ast.UnaryOp) and getattr(index.operand, "value", None) == 1
        return Item(base, key, "last" if is_last else "member", *self._span(node))

    def _call(self, node: ast.Call) -> Term:
        callee = self._term(node.func)
        given = [
            self._entry("*", one.value) if isinstance(one, ast.Starred) else self._entry("", one)
            for one in node.args
        ]
        given += [self._entry(one.arg or "**", one.value) for one in node.keywords]
        self._words.update(one.arg for one in node.keywords if one.arg)
        self._words.update(
            one.value.text for one in given if isinstance(one.value, Word) and one.value.text.isidentifier()
        )
        span, values = self._span(node), [one.value for one in given]
        match callee, values:
            case Attr(name="get"), [Word() as key, *defaults]:
                assert isinstance(callee, Attr)
                return self._or_else(self._member(callee.base, key.text, True), defaults)
            case "getattr", [owner, Word() as key, *defaults]:
                return self._or_else(self._member(owner, key.text), defaults)
            case "dict", _ if node.keywords:
                return Table([Entry(one.name or "**", one.value, one.start, one.end) for one in given], *span)
            case Attr(name=method), _ if method in _PUTS or method in _DROPS:
                assert isinstance(callee, Attr)
                self._mutation(callee, given, span)
        return self._noted(Call(callee, given, *span))

    def _noted(self, call: Call) -> Term:
        self._unit.calls.append(call)
        return len(self._unit.calls) - 1

    def _or_else(self, found: Attr, defaults: list[Term]) -> Term:
        return Group("either", [found, *defaults]) if any(one is not None for one in defaults) else found

    def _mutation(self, method: Attr, given: list[Entry], span: tuple[int, int]) -> None:
        if method.name in _DROPS:
            if not given or not isinstance(given[0].value, Word):
                self._write_to("drop", method.base, Entry("", None, *span))
        elif any(one.name not in ("", "*") for one in given):
            self._write_to("put", method.base, Entry("", Table(given, *span), *span))
        elif len(given) == 2 and isinstance(key := given[0].value, Word):
            self._write_to("set", Attr(method.base, key.text, True), given[1])
        elif given:
            self._write_to("put", method.base, given[-1], is_at_start=method.name in ("insert", "appendleft"))

    def _display(self, node: ast.List | ast.Tuple | ast.Set) -> Term:
        parts = [self._term(item) for item in node.elts]
        return Group(_DISPLAYS[type(node)], parts)

    def _dict(self, node: ast.Dict) -> Term:
        entries = []
        for key, value in zip(node.keys, node.values, strict=True):
            term = self._term(key)
            name = "**" if key is None else term.text if isinstance(term, Word) else ""
            self._words.add(name)
            entries.append(self._entry(name, value))
        return Table(entries, *self._span(node))

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Term:
        for clause in node.generators:
            self._write("member", clause.target, self._entry("", clause.iter))
            self._terms(clause.ifs)
        element = node.value if isinstance(node, ast.DictComp) else node.elt
        self._unit.loops.append(Loop(*self._span(element), False, False))
        if isinstance(node, ast.DictComp):
            self._term(node.key)
            return Table([self._entry("", element)], *self._span(node))
        return Group("set" if isinstance(node, ast.SetComp) else "list", [self._term(element)])

    def _sum(self, node: ast.expr) -> Term:
        operands = []
        while isinstance(node, ast.BinOp):
            operands.append(node.right)
            node = node.left
        return Group("sum", self._terms((node, *reversed(operands))))

    def _conditional(self, node: ast.IfExp) -> Term:
        self._term(node.test)
        return Group("either", self._terms((node.body, node.orelse)))

    def _walrus(self, node: ast.NamedExpr) -> Term:
        self._write("set", node.target, self._entry("", node.value))
        return node.target.id

    def _test(self, node: ast.Compare | ast.UnaryOp) -> None:
        self._terms((node.left, *node.comparators) if isinstance(node, ast.Compare) else (node.operand,))


class _Rereader(_Reader):
    """Reads an expression again. Its calls are met in the same order, and keep the numbers that they have."""

    def __init__(self, calls: Iterator[int]) -> None:
        super().__init__(lambda line, column: 0)
        self._calls = calls

    def term_of(self, node: ast.expr) -> Term:
        return self._term(node)

    def _noted(self, call: Call) -> Term:
        return next(self._calls, None)

    def _open(self, unit: UnitFacts, read: Callable[[], object]) -> Nested:
        return Nested(0)


def _types(annotation: ast.expr | None, prefix: str = "") -> list[str]:
    match annotation:
        case ast.Name():
            return [prefix + annotation.id]
        case ast.Attribute():
            return [f"{base}.{annotation.attr}" for base in _types(annotation.value, prefix)[:1]]
        case ast.Constant(value=str(quoted)):
            return [prefix + name for name in re.findall(r"[A-Za-z_][\w.]*", quoted[:200])]
        case ast.BinOp():
            return _types(annotation.left, prefix) + _types(annotation.right, prefix)
        case ast.Tuple():
            return [name for item in annotation.elts for name in _types(item, prefix)]
        case ast.Subscript():
            outer = _types(annotation.value, prefix)
            generic = "".join(outer).rpartition(".")[2]
            if generic in ("Literal", "Callable"):
                return []
            return outer + _types(annotation.slice, "type:" if generic in ("type", "Type") else prefix)
    return []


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


_DISPLAYS: dict[type, Any] = {ast.List: "list", ast.Tuple: "tuple", ast.Set: "set"}


def _by_type(
    table: dict[tuple[type, ...], Callable[[_Reader, Any], Any]],
) -> dict[type, Callable[[_Reader, Any], Term]]:
    return {kind: read for kinds, read in table.items() for kind in kinds}


_STATEMENTS = _by_type(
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
_EXPRESSIONS = _by_type(
    {
        (ast.Name,): _Reader._name,
        (ast.Constant,): _Reader._constant,
        (ast.JoinedStr,): _Reader._formatted,
        (ast.Attribute,): _Reader._attribute,
        (ast.Subscript,): _Reader._subscript,
        (ast.Call,): _Reader._call,
        (ast.List, ast.Tuple, ast.Set): _Reader._display,
        (ast.Dict,): _Reader._dict,
        (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp): _Reader._comprehension,
        (ast.BinOp,): _Reader._sum,
        (ast.BoolOp,): lambda reader, node: Group("either", reader._terms(node.values)),
        (ast.IfExp,): _Reader._conditional,
        (ast.NamedExpr,): _Reader._walrus,
        (ast.Compare, ast.UnaryOp): _Reader._test,
        (ast.Lambda,): _Reader._function,
        (ast.Await, ast.Starred): lambda reader, node: reader._term(node.value),
        (ast.Yield, ast.YieldFrom): _Reader._return,
    }
)
