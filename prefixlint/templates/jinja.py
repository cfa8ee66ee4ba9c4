"""Lowers a Jinja or Nunjucks template to the body of a generator."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator

from jinja2 import nodes
from msgspec.structs import replace

from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.ir import Body
from prefixlint.templates.jinja_expressions import Expressions
from prefixlint.templates.jinja_parser import SpanParser, Tag
from prefixlint.templates.output import (
    assign,
    call,
    joined,
    method,
    switch_role,
    write,
    write_fixed,
    write_slot,
)
from prefixlint.templates.source import Locate, TemplateError

# The default of Haystack's `now` tag.
_NOW_FORMAT = "%Y-%m-%d %H:%M:%S"
_DEFINITIONS = (nodes.Assign, nodes.AssignBlock, nodes.ExprStmt, nodes.FromImport, nodes.Import, nodes.Macro)


def lower_jinja(
    text: str, locate: Locate, markers: re.Pattern[str] | None, whitespace: tuple[bool, bool, bool]
) -> Body:
    if "\r" in text:
        locate = _before_normalising(text, locate)
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    parser = SpanParser(text, whitespace)
    try:
        return _Lowering(text, parser, locate, markers).template(parser.parse_text(locate))
    except RecursionError as error:
        # Jinja's parser recurses on `not not ...` and the like without passing a depth check.
        raise TemplateError("an expression is nested too deeply") from error


def _before_normalising(text: str, locate: Locate) -> Locate:
    breaks = [match.start() - count for count, match in enumerate(re.finditer("\r\n", text))]
    return lambda start, end: locate(start + bisect_left(breaks, start), end + bisect_left(breaks, end))


def _names(roots: Iterable[nodes.Node], *contexts: str) -> Iterator[nodes.Name]:
    pending = list(roots)
    while pending:
        node = pending.pop()
        if isinstance(node, nodes.Name) and node.ctx in contexts:
            yield node
        elif isinstance(node, nodes.Const) and isinstance(tag := node.value, Tag):
            pending += [*tag.arguments, *tag.keywords.values(), *(tag.body or ())]
        pending += node.iter_child_nodes()


class _Lowering:
    def __init__(
        self, text: str, parser: SpanParser, locate: Locate, markers: re.Pattern[str] | None
    ) -> None:
        self._text = text
        self._parser = parser
        self._locate = locate
        self._markers = markers
        self._expressions = Expressions(parser.spans, locate)
        self._lower = self._expressions.lower
        self._read_at: dict[str, list[int]] = {}

    def template(self, body: list[nodes.Node]) -> Body:
        for name in sorted(_names(body, "load"), key=lambda name: name.lineno):
            self._read_at.setdefault(name.name, []).append(name.lineno)
        for index, node in enumerate(body):
            if isinstance(node, nodes.Extends):
                return (*self._body(body[:index]), *self._child(body[index + 1 :]), *self._statement(node))
        return self._body(body)

    def _site(self, node: nodes.Node) -> Site:
        return self._locate(*self._parser.spans[id(node)])

    def _child(self, body: list[nodes.Node]) -> Iterator[ir.Stmt]:
        """Lower the statements after `extends`, which define blocks and variables but write nothing."""
        for node in body:
            if isinstance(node, nodes.Block):
                yield ir.Evaluate(self._site(node), self._block(node, "template.override"))
            elif isinstance(node, _DEFINITIONS):
                yield from self._statement(node)
            elif isinstance(node, nodes.If):
                yield self._if(node, lambda arm: tuple(self._child(arm)))

    def _body(self, body: list[nodes.Node]) -> Body:
        return tuple(statement for node in body for statement in self._statement(node))

    def _statement(self, node: nodes.Node) -> Iterator[ir.Stmt]:
        if slot := self._parser.slots.get(id(node)):
            site = self._locate(*slot)
            yield write_slot(site, self._lower(node, site))
            return
        if isinstance(node, nodes.TemplateData):
            yield from write_fixed(self._text, *self._parser.spans[id(node)], self._locate, self._markers)
            return
        site = self._site(node)
        match node:
            case nodes.Output():
                yield from (write_slot(site, self._lower(value, site)) for value in node.nodes)
            case nodes.If():
                yield self._if(node, self._body)
            case nodes.For():
                yield from self._scoped(node, self._for(node, site))
            case nodes.With():
                targets = ir.Display(site, "tuple", tuple(self._lower(name, site) for name in node.targets))
                values = ir.Display(site, "tuple", tuple(self._lower(value, site) for value in node.values))
                yield from self._scoped(node, (ir.Assign(site, (targets,), values), *self._body(node.body)))
            case nodes.Assign():
                yield ir.Assign(site, (self._lower(node.target, site),), self._lower(node.node, site))
            case nodes.AssignBlock():
                yield ir.Assign(site, (self._lower(node.target, site),), self._filtered(node, site))
            case nodes.FilterBlock():
                yield write_slot(site, self._filtered(node, site))
            case nodes.Macro():
                yield self._macro(node, node.name, site)
            case nodes.CallBlock():
                called = self._lower(node.call, site)
                assert isinstance(called, ir.Call)
                caller = ("caller", self._macro(node, "caller", site))
                yield write_slot(site, replace(called, keywords=(*called.keywords, caller)))
            case nodes.Block():
                yield write(self._block(node, "template.block"))
            case nodes.Include() | nodes.Extends():
                yield write(call(site, "template.include", self._lower(node.template, site)))
            case nodes.Import():
                yield assign(
                    site, node.target, call(site, "template.import", self._lower(node.template, site))
                )
            case nodes.FromImport():
                module = call(site, "template.import", self._lower(node.template, site))
                for imported in node.names:
                    name, alias = imported if isinstance(imported, tuple) else (imported, imported)
                    yield assign(site, alias, ir.Attribute(site, module, name))
            case nodes.ExprStmt():
                yield ir.Evaluate(site, self._lower(node.node, site))
            case nodes.Break() | nodes.Continue():
                yield ir.Jump(site, "break" if isinstance(node, nodes.Break) else "continue")
            case nodes.Scope(body=[nodes.ScopedEvalContextModifier() as autoescape]):
                yield from self._body(autoescape.body)
            case nodes.Const(value=Tag() as tag):
                yield from self._tag(tag, site)

    def _if(self, node: nodes.If, lower: Callable[[list[nodes.Node]], Body]) -> ir.If:
        site = self._site(node)
        arms = tuple((self._lower(arm.test, site), lower(arm.body)) for arm in (node, *node.elif_))
        return ir.If(site, arms, lower(node.else_))

    def _for(self, node: nodes.For, site: Site) -> Iterator[ir.Stmt]:
        target, items = self._lower(node.target, site), self._lower(node.iter, site)
        if node.test:
            clause = ir.Clause(site, target, items, (self._lower(node.test, site),))
            items = ir.Comprehension(site, "list", None, target, (clause,))
        if self._reads(node, "loop"):
            yield assign(site, "loop", ir.Opaque(site, "the state of a template's loop"))
        loop = ir.For(site, target, items, self._body(node.body))
        # Unlike Python's, this `else` runs only when there are no items.
        yield ir.If(site, ((items, (loop,)),), self._body(node.else_)) if node.else_ else loop

    def _reads(self, node: nodes.Node, name: str) -> bool:
        start, end = self._parser.spans[id(node)]
        offsets = self._read_at.get(name, [])
        return bisect_left(offsets, start) < bisect_left(offsets, end)

    def _scoped(self, node: nodes.Node, body: Iterable[ir.Stmt]) -> Iterator[ir.Stmt]:
        """Names that a `for` or `with` binds end with it, so restore those that are read afterwards."""
        site = self._site(node)
        start, end = self._parser.spans[id(node)]
        bound = {name.name for name in _names([node], "store", "param")}
        kept = [
            (name, f"<{name} at {start}>") for name in sorted(bound) if self._read_at.get(name, [0])[-1] > end
        ]
        yield from (assign(site, copy, ir.Name(site, name)) for name, copy in kept)
        yield from body
        yield from (assign(site, name, ir.Name(site, copy)) for name, copy in kept)

    def _filtered(self, node: nodes.AssignBlock | nodes.FilterBlock, site: Site) -> ir.Expr:
        text = joined(site, self._body(node.body))
        return self._lower(node.filter, site, subject=text) if node.filter else text

    def _block(self, node: nodes.Block, function: str) -> ir.Expr:
        site = self._site(node)
        generator = ir.Function(site, node.name, (), self._body(node.body), is_generator=True)
        return call(site, function, ir.Constant(site, node.name), generator)

    def _macro(self, node: nodes.Macro | nodes.CallBlock, name: str, site: Site) -> ir.Function:
        # An argument that is left out is undefined, which is false and writes nothing.
        undefined = ir.Constant(site, "")
        defaults = [undefined] * (len(node.args) - len(node.defaults))
        parameters = [
            ir.Parameter(site, argument.name, "positional", default)
            for argument, default in zip(
                node.args, [*defaults, *(self._lower(value, site) for value in node.defaults)], strict=True
            )
        ]
        declared = {argument.name for argument in node.args}
        implicit = (
            ir.Parameter(site, "varargs", "args"),
            ir.Parameter(site, "caller", "keyword", undefined),
            ir.Parameter(site, "kwargs", "kwargs"),
        )
        if isinstance(node, nodes.Macro):
            parameters += [p for p in implicit if p.name not in declared and self._reads(node, p.name)]
        return ir.Function(
            site, name, tuple(parameters), (ir.Return(site, joined(site, self._body(node.body))),)
        )

    def _tag(self, tag: Tag, site: Site) -> Iterator[ir.Stmt]:
        arguments = [self._lower(argument, site) for argument in tag.arguments]
        if tag.name == "now":
            pattern = arguments[1] if len(arguments) > 1 else ir.Constant(site, _NOW_FORMAT)
            yield write_slot(site, method(site, call(site, "datetime.datetime.now"), "strftime", pattern))
        elif tag.name in ("message", "chat") and "role" in tag.keywords:
            yield switch_role(site, self._lower(tag.keywords["role"], site))
        elif tag.name == "insert":
            yield switch_role(site, "history")
        elif tag.body is None:
            yield write_slot(site, call(site, f"template.tag.{tag.name}", *arguments))
        yield from self._body(tag.body or [])
