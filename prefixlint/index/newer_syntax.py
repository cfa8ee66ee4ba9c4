"""A syntax tree for a file that the running Python cannot parse, built from what LibCST makes of it.

Only what the reader looks at is filled in. A node's columns are its offsets in the file.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any

from prefixlint.source import ir
from prefixlint.source.module import Definition, Module
from prefixlint.source.source import Source


def tree_of(module: Module) -> ast.Module:
    return ast.Module(_Raising(module.source).definitions(module.definitions), [])


class _Raising:
    def __init__(self, source: Source) -> None:
        self._source = source

    def definitions(self, definitions: Iterable[Definition]) -> list[ast.stmt]:
        body = []
        for definition in definitions:
            nodes = self.all(definition.code())
            if definition.kind == "class" and nodes:
                nodes[0].body = self.definitions(definition.members)
            body += nodes
        return body

    def all(self, nodes: Iterable[ir.Node | None]) -> list[Any]:
        return [self.one(node) for node in nodes]

    def one(self, node: ir.Node | None) -> Any:
        if node is None:
            return None
        raised: Any = self._expression(node) or self._statement(node)
        site, offset = node.site, self._source.offset
        raised.lineno = raised.end_lineno = 1
        raised.col_offset = offset(site.line, site.column, site.cell)
        raised.end_col_offset = offset(site.end_line, site.end_column, site.cell)
        return raised

    def _expression(self, node: ir.Node) -> ast.AST | None:
        one, each = self.one, self.all
        match node:
            case ir.Constant():
                return ast.Constant(node.value)
            case ir.Text():
                return ast.JoinedStr(each(node.parts))
            case ir.Slot():
                return ast.FormattedValue(one(node.value), -1, None)
            case ir.Name():
                return ast.Name(node.id)
            case ir.Attribute():
                return ast.Attribute(one(node.value), node.name)
            case ir.Subscript():
                return ast.Subscript(one(node.value), one(node.index))
            case ir.Slice():
                return ast.Slice(one(node.lower), one(node.upper), None)
            case ir.Starred():
                return ast.Starred(one(node.value))
            case ir.Call():
                keywords = [ast.keyword(name, one(value)) for name, value in node.keywords]
                return ast.Call(one(node.function), each(node.arguments), keywords)
            case ir.Display(kind="set"):
                return ast.Set(each(node.items))
            case ir.Display():
                return (ast.List if node.kind == "list" else ast.Tuple)(each(node.items))
            case ir.DictDisplay():
                return ast.Dict(
                    [one(key) for key, _ in node.entries], [one(value) for _, value in node.entries]
                )
            case ir.Clause():
                return ast.comprehension(one(node.target), one(node.iterable), each(node.conditions), 0)
            case ir.Comprehension(kind="dict"):
                return ast.DictComp(one(node.key), one(node.value), each(node.clauses))
            case ir.Comprehension():
                return (ast.SetComp if node.kind == "set" else ast.ListComp)(
                    one(node.value), each(node.clauses)
                )
            case ir.Operation(operator="and" | "or"):
                return ast.BoolOp(ast.Or(), each(node.operands))
            case ir.Operation():
                total, *rest = each(node.operands)
                for operand in rest:
                    total = ast.BinOp(total, ast.Add(), operand)
                return total  # type: ignore[no-any-return]
            case ir.Unary():
                return ast.UnaryOp(ast.Not(), one(node.operand))
            case ir.Compare():
                return ast.Compare(one(node.left), [], [one(node.right)])
            case ir.Conditional():
                return ast.IfExp(one(node.test), one(node.then), one(node.otherwise))
            case ir.Walrus():
                return ast.NamedExpr(ast.Name(node.name), one(node.value))
            case ir.Yield():
                return ast.Yield(one(node.value))
            case ir.Function(name="<lambda>", body=(ir.Return(value=value),)):
                return ast.Lambda(self._parameters(node), one(value))
        return None

    def _statement(self, node: ir.Node) -> ast.AST:
        one, each = self.one, self.all
        match node:
            case ir.Function():
                parts = {"args": self._parameters(node), "returns": one(node.returns)}
                return _definition(ast.FunctionDef, node.name, each(node.body), each(node.decorators), parts)
            case ir.Class():
                parts = {"bases": each(node.bases), "keywords": []}
                return _definition(ast.ClassDef, node.name, each(node.body), each(node.decorators), parts)
            case ir.Evaluate():
                return ast.Expr(one(node.value))
            case ir.Assign(annotation=None):
                return ast.Assign(each(node.targets), one(node.value))
            case ir.Assign():
                return ast.AnnAssign(one(node.targets[0]), one(node.annotation), one(node.value), 1)
            case ir.Augment():
                return ast.AugAssign(one(node.target), ast.Add(), one(node.value))
            case ir.Delete():
                return ast.Delete([one(node.target)])
            case ir.Import(member=None) if node.binds != "*":
                return ast.Import([ast.alias(node.module, node.binds)])
            case ir.Import():
                return ast.ImportFrom(node.module, [ast.alias(node.member or "*", node.binds)], node.level)
            case ir.Global():
                return ast.Global(list(node.names))
            case ir.If():
                otherwise = each(node.otherwise)
                for test, body in reversed(node.arms):
                    otherwise = [ast.If(one(test), each(body), otherwise)]
                return otherwise[0]  # type: ignore[no-any-return]
            case ir.For():
                return ast.For(one(node.target), one(node.iterable), each(node.body), each(node.otherwise))
            case ir.While():
                return ast.While(one(node.test), each(node.body), each(node.otherwise))
            case ir.With():
                return ast.With(
                    [ast.withitem(one(made), one(name)) for made, name in node.items], each(node.body)
                )
            case ir.Try():
                handlers = [ast.ExceptHandler(None, None, each(body)) for body in node.handlers]
                return ast.Try(each(node.body), handlers, [], each(node.final))
            case ir.Return():
                return ast.Return(one(node.value))
            case ir.Jump():
                return {"break": ast.Break, "continue": ast.Continue, "raise": ast.Raise}[node.kind]()
        return ast.Pass()

    def _parameters(self, node: ir.Function) -> ast.arguments:
        def of_kind(kind: str) -> list[Any]:
            return [
                ast.arg(one.name, self.one(one.annotation)) for one in node.parameters if one.kind == kind
            ]

        def defaults(kind: str) -> list[Any]:
            return self.all(one.default for one in node.parameters if one.kind == kind)

        rest, options = (next(iter(of_kind(kind)), None) for kind in ("args", "kwargs"))
        given = list(filter(None, defaults("positional")))
        return ast.arguments(
            [], of_kind("positional"), rest, of_kind("keyword"), defaults("keyword"), options, given
        )


def _definition(
    kind: type[ast.AST], name: str, body: list[Any], decorators: list[Any], parts: Any
) -> ast.AST:
    return kind(**{"name": name, "body": body, "decorator_list": decorators, **parts})
