"""Reading expressions as terms, and noting the calls and writes that they make."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from prefixlint.index.facts import (
    Attr,
    Call,
    Entry,
    Group,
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

_LONGEST_WORD = 40

_PUTS = frozenset({"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "write"})

_DROPS = frozenset({"pop", "popleft", "remove", "discard"})

_DISPLAYS: dict[type, Any] = {ast.List: "list", ast.Tuple: "tuple", ast.Set: "set"}

Span = Callable[[Any], tuple[int, int]]
"""Gives the offsets at which a node starts and ends."""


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


class TermReader:
    """Notes what it meets in the facts of the unit that is being read. `reader.py` adds the statements."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._unit = UnitFacts("module", "", -1, 0, 0)
        self._number = 0
        self._names: set[str] = set()
        """The variables that the unit mentions."""
        self._words: set[str] = set()
        """The attributes, keys and keywords that it mentions."""

    def _open(self, unit: UnitFacts, read: Callable[[], object]) -> Nested:
        """The term for a unit inside this one. Only a reader of whole files calls `read` for its body."""
        return Nested(0)

    def _signature(self, name: str, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> UnitFacts:
        return UnitFacts("function", name, self._number, *self._span(node), list(self._parameters(node.args)))

    def _lambda(self, node: ast.Lambda) -> Nested:
        unit = self._signature("<lambda>", node)
        return self._open(unit, lambda: unit.results.append(self._entry("", node.body)))

    def _entry(self, name: str, node: ast.expr) -> Entry:
        start, end = self._span(node)
        return Entry(name, self._term(node), start, end)

    def _parameters(self, given: ast.arguments) -> Iterator[Parameter]:
        positional = given.posonlyargs + given.args
        defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
        for one, default in zip(positional, defaults, strict=True):
            yield Parameter(
                one.arg, "positional", type_names(one.annotation), self._term(default), not default
            )
        if given.vararg:
            yield Parameter(given.vararg.arg, "args", (), None, False)
        for one, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
            yield Parameter(one.arg, "keyword", type_names(one.annotation), self._term(default), not default)
        if given.kwarg:
            yield Parameter(given.kwarg.arg, "kwargs", (), None, False)

    def _write(self, kind: WriteKind, target: ast.expr, value: Entry, types: tuple[str, ...] = ()) -> None:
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
        types: tuple[str, ...] = (),
        is_at_start: bool = False,
    ) -> None:
        if type(holder) is Item and kind == "set":
            kind, is_at_start = "put", True
        keys: tuple[str, ...] = ()
        inner: tuple[str, ...] = ()
        field, is_of_the_last = None, False
        while type(holder) is Attr or type(holder) is Item:
            if isinstance(holder, Item):
                is_of_the_last |= holder.kind == "last"
            else:
                if field is None and not holder.is_key:
                    field, inner = holder, keys
                keys = (holder.name, *keys)
            holder = holder.base
        name = holder if isinstance(holder, str) else ""
        written = value.value, value.start, value.end, types
        self._unit.writes.append(Write(kind, name, keys, field, inner, *written, is_at_start, is_of_the_last))

    def _return(self, node: ast.Return | ast.Yield | ast.YieldFrom) -> None:
        if node.value is not None:
            self._unit.results.append(self._entry("", node.value))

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
        self._words.add(node.attr)
        return Attr(self._term(node.value), node.attr)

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
            self._entry("*", one.value) if type(one) is ast.Starred else self._entry("", one)
            for one in node.args
        ]
        for keyword in node.keywords:
            given.append(self._entry(keyword.arg or "**", keyword.value))
            if keyword.arg:
                self._words.add(keyword.arg)
        for one in given:
            if type(one.value) is Word and one.value.text.isidentifier():
                self._words.add(one.value.text)
        span = self._span(node)
        if type(callee) is Attr:
            if callee.name == "get" and given and type(key := given[0].value) is Word:
                return _or_else(self._member(callee.base, key.text, True), given[1:])
            if callee.name in _PUTS or callee.name in _DROPS:
                self._mutation(callee, given, span)
        elif callee == "getattr" and len(given) > 1 and type(key := given[1].value) is Word:
            return _or_else(self._member(given[0].value, key.text), given[2:])
        elif callee == "dict" and node.keywords:
            return Table([Entry(one.name or "**", one.value, one.start, one.end) for one in given], *span)
        return self._noted(Call(callee, tuple(given), *span))

    def _noted(self, call: Call) -> Term:
        self._unit.calls.append(call)
        return len(self._unit.calls) - 1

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


class _Rereader(TermReader):
    """Reads an expression again. Its calls are met in the same order, and keep the numbers that they have."""

    def __init__(self, calls: Iterator[int]) -> None:
        super().__init__(lambda node: (0, 0))
        self._calls = calls

    def term_of(self, node: ast.expr) -> Term:
        return self._term(node)

    def _noted(self, call: Call) -> Term:
        return next(self._calls, None)


def _or_else(found: Attr, defaults: list[Entry]) -> Term:
    values = [one.value for one in defaults]
    return Group("either", [found, *values]) if any(one is not None for one in values) else found


def type_names(annotation: ast.expr | None, prefix: str = "") -> tuple[str, ...]:
    """The dotted names in an annotation, as `Parameter.types` has them."""
    match annotation:
        case ast.Name():
            return (prefix + annotation.id,)
        case ast.Attribute():
            return tuple(f"{base}.{annotation.attr}" for base in type_names(annotation.value, prefix)[:1])
        case ast.Constant(value=str(quoted)):
            return tuple(prefix + name for name in re.findall(r"[A-Za-z_][\w.]*", quoted[:200]))
        case ast.BinOp():
            return type_names(annotation.left, prefix) + type_names(annotation.right, prefix)
        case ast.Tuple():
            return tuple(name for item in annotation.elts for name in type_names(item, prefix))
        case ast.Subscript():
            outer = type_names(annotation.value, prefix)
            generic = "".join(outer).rpartition(".")[2]
            inner = "type:" if generic in ("type", "Type") else prefix
            if generic not in ("Literal", "Callable"):
                return outer + type_names(annotation.slice, inner)
    return ()


def by_type(
    table: dict[tuple[type, ...], Callable[[Any, Any], Any]],
) -> dict[type, Callable[[Any, Any], Term]]:
    return {kind: read for kinds, read in table.items() for kind in kinds}


_EXPRESSIONS = by_type(
    {
        (ast.Name,): TermReader._name,
        (ast.Constant,): TermReader._constant,
        (ast.JoinedStr,): TermReader._formatted,
        (ast.Attribute,): TermReader._attribute,
        (ast.Subscript,): TermReader._subscript,
        (ast.Call,): TermReader._call,
        (ast.List, ast.Tuple, ast.Set): TermReader._display,
        (ast.Dict,): TermReader._dict,
        (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp): TermReader._comprehension,
        (ast.BinOp,): TermReader._sum,
        (ast.BoolOp,): lambda reader, node: Group("either", reader._terms(node.values)),
        (ast.IfExp,): TermReader._conditional,
        (ast.NamedExpr,): TermReader._walrus,
        (ast.Compare, ast.UnaryOp): TermReader._test,
        (ast.Lambda,): TermReader._lambda,
        (ast.Await, ast.Starred): lambda reader, node: reader._term(node.value),
        (ast.Yield, ast.YieldFrom): TermReader._return,
    }
)
