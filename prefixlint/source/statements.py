"""Lowers LibCST statements to the IR, with the cursor that `expressions` describes."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst
from msgspec.structs import replace

from prefixlint.source import ir
from prefixlint.source.expressions import OPERATORS, ExpressionLowering
from prefixlint.source.ir import Body
from prefixlint.source.literals import imports
from prefixlint.source.mask import bracket_end, header_end
from prefixlint.source.outline import first_code
from prefixlint.source.syntax import last_name


class Lowering(ExpressionLowering):
    def block(self, node: Any) -> Body:
        """The statements of a module, an indented block or a line."""
        lowered: list[ir.Stmt] = []
        for statement in node.body:
            lowered += _LOWERINGS[type(statement).__name__](self, statement)
        return tuple(lowered)

    def class_header(self, node: cst.ClassDef) -> tuple[int, tuple[ir.Expr, ...], tuple[ir.Expr, ...]]:
        """The offset of the `class` keyword, the decorators and the bases."""
        decorators = self._decorators(node)
        start = self.take("class")
        self._declared_name(node)
        if isinstance(node.lpar, cst.LeftParen):
            self.take("(")
        bases, _ = self.arguments([*node.bases, *node.keywords])
        self.take(":")
        return start, decorators, bases

    def _decorators(self, node: cst.FunctionDef | cst.ClassDef) -> tuple[ir.Expr, ...]:
        return tuple([self.after("@", each.decorator) for each in node.decorators])

    def _declared_name(self, node: cst.FunctionDef | cst.ClassDef | cst.TypeAlias) -> None:
        self.take(node.name.value)
        if node.type_parameters:
            self.position = bracket_end(self.mask, self.position)

    def _suite(self, node: cst.BaseSuite) -> Body:
        self.take(":")
        return self.block(node)

    def _clause(self, keyword: str, node: cst.Else | cst.Finally | None) -> Body:
        if node is None:
            return ()
        self.take(keyword)
        return self._suite(node.body)

    def _docstring(self, suite: Any) -> ir.Constant | None:
        """The docstring of the body that follows the cursor, which does not move."""
        first = suite.body[0]
        if isinstance(first, cst.SimpleStatementLine):
            first = first.body[0]
        if not (isinstance(first, cst.Expr) and isinstance(first.value, cst.SimpleString)):
            return None
        value = ExpressionLowering(self.source, self.mask, self.position).expression(first.value)
        return value if isinstance(value, ir.Constant) else None

    def _function(self, node: cst.FunctionDef) -> Body:
        decorators = self._decorators(node)
        start = self.take_keyword("def", node.asynchronous)
        self._declared_name(node)
        self.take("(")
        parameters = self.parameters(node.params)
        self.take(")")
        returns = self.annotation(node.returns)
        docstring = self._docstring(node.body)
        outer, self.saw_yield = self.saw_yield, False
        body = self._suite(node.body)
        is_generator, self.saw_yield = self.saw_yield, outer
        site, name = self.since(start), node.name.value
        return (ir.Function(site, name, parameters, body, decorators, returns, is_generator, docstring),)

    def _class(self, node: cst.ClassDef) -> Body:
        start, decorators, bases = self.class_header(node)
        docstring = self._docstring(node.body)
        body = self.block(node.body)
        return (ir.Class(self.since(start), node.name.value, bases, body, decorators, docstring),)

    def _evaluate(self, node: cst.Expr) -> Body:
        value, start = self.located(node.value)
        if isinstance(value, ir.Constant | ir.Opaque):
            return ()
        return (ir.Evaluate(self.since(start), value),)

    def _assign(self, node: cst.Assign) -> Body:
        targets = [self.located(each.target) for each in node.targets]
        value = self.expression(node.value)
        return (ir.Assign(self.since(targets[0][1]), tuple(target for target, _ in targets), value),)

    def _annotated(self, node: cst.AnnAssign) -> Body:
        # Found in the text, because the parentheses of `(x): int` are hidden from LibCST.
        start = first_code(self.mask, self.position, len(self.mask))
        if self.mask[start] == ";":
            start = first_code(self.mask, start + 1, len(self.mask))
        target = self.expression(node.target)
        self.take(":")
        annotation, value = self.annotation(node.annotation), self.optional(node.value)
        return (ir.Assign(self.since(start), (target,), value, annotation),)

    def _alias(self, node: cst.TypeAlias) -> Body:
        start = self.take("type")
        name = node.name.value
        offset = self.mask.index(name, self.position)
        target = ir.Name(self.source.site(offset, offset + len(name)), name)
        self._declared_name(node)
        value = self.expression(node.value)
        return (ir.Assign(self.since(start), (target,), value),)

    def _augment(self, node: cst.AugAssign) -> Body:
        target, start = self.located(node.target)
        operator = OPERATORS[type(node.operator).__name__.removesuffix("Assign")]
        value = self.after("=", node.value)
        return (ir.Augment(self.since(start), target, operator, value),)

    def _delete(self, node: cst.Del) -> Body:
        start = self.take("del")
        target = self.expression(node.target)
        targets = target.items if isinstance(target, ir.Display) else (target,)
        return tuple(ir.Delete(self.since(start), each) for each in targets)

    def _import(self, node: cst.Import | cst.ImportFrom) -> Body:
        start = self.take("import" if isinstance(node, cst.Import) else "from")
        nodes, self.position = imports(self.source, self.mask, start)
        return tuple(nodes)

    def _lazy_import(self, _: cst.CSTNode) -> Body:
        start = self.take("lazy")
        nodes, self.position = imports(
            self.source, self.mask, first_code(self.mask, self.position, len(self.mask))
        )
        return tuple(replace(node, site=self.since(start)) for node in nodes)

    def _global(self, node: cst.Global | cst.Nonlocal) -> Body:
        is_nonlocal = isinstance(node, cst.Nonlocal)
        start = self.take("nonlocal" if is_nonlocal else "global")
        names = tuple(item.name.value for item in node.names)
        for name in names:
            self.take(name)
        return (ir.Global(self.since(start), names, is_nonlocal),)

    def _return(self, node: cst.Return) -> Body:
        start = self.take("return")
        value = self.optional(node.value)
        return (ir.Return(self.since(start), value),)

    def _raise(self, node: cst.Raise) -> Body:
        start = self.take("raise")
        self.optional(node.exc)
        if node.cause:
            self.after("from", node.cause.item)
        return (ir.Jump(self.since(start), "raise"),)

    def _break(self, _: cst.Break) -> Body:
        return (ir.Jump(self.since(self.take("break")), "break"),)

    def _continue(self, _: cst.Continue) -> Body:
        return (ir.Jump(self.since(self.take("continue")), "continue"),)

    def _pass(self, _: cst.Pass) -> Body:
        self.take("pass")
        return ()

    def _assert(self, node: cst.Assert) -> Body:
        self.after("assert", node.test)
        self.optional(node.msg)
        return ()

    def _if(self, node: cst.If | cst.Else | None) -> Body:
        start = self.mask.index("if", self.position)
        arms = []
        while isinstance(node, cst.If):
            arms.append((self.after("if", node.test), self._suite(node.body)))
            node = node.orelse
        otherwise = self._clause("else", node)
        return (ir.If(self.since(start), tuple(arms), otherwise),)

    def _for(self, node: cst.For) -> Body:
        start = self.take_keyword("for", node.asynchronous)
        target, iterable = self.expression(node.target), self.after("in", node.iter)
        body, otherwise = self._suite(node.body), self._clause("else", node.orelse)
        return (ir.For(self.since(start), target, iterable, body, otherwise),)

    def _while(self, node: cst.While) -> Body:
        start = self.take("while")
        test = self.expression(node.test)
        body, otherwise = self._suite(node.body), self._clause("else", node.orelse)
        return (ir.While(self.since(start), test, body, otherwise),)

    def _with(self, node: cst.With) -> Body:
        start = self.take_keyword("with", node.asynchronous)
        if isinstance(node.lpar, cst.LeftParen):
            self.take("(")
        items = [
            (self.expression(each.item), self.after("as", each.asname.name) if each.asname else None)
            for each in node.items
        ]
        body = self._suite(node.body)
        return (ir.With(self.since(start), tuple(items), body),)

    def _try(self, node: cst.Try | cst.TryStar) -> Body:
        start = self.take("try")
        body = self._suite(node.body)
        handlers = [self._handler(each) for each in node.handlers]
        body += self._clause("else", node.orelse)
        final = self._clause("finally", node.finalbody)
        blocks, catches = tuple(block for _, block in handlers), tuple(names for names, _ in handlers)
        return (ir.Try(self.since(start), body, blocks, final, catches),)

    def _handler(self, node: cst.ExceptHandler | cst.ExceptStarHandler) -> tuple[tuple[str, ...], Body]:
        self.take("except")
        kind = self.optional(node.type)
        names = tuple(map(last_name, kind.items if isinstance(kind, ir.Display) else filter(None, [kind])))
        if not node.name:
            return names, self._suite(node.body)
        name = self.after("as", node.name.name)
        caught = ir.Assign(name.site, (name,), ir.Opaque(name.site, "a caught exception"))
        return names, (caught, *self._suite(node.body))

    def _match(self, node: cst.Match) -> Body:
        start = self.take("match")
        subject = self.expression(node.subject)
        before: Body = ()
        if not isinstance(subject, ir.Name):
            # The subject runs once, however many cases read it.
            value, subject = subject, ir.Name(subject.site, "<subject>")
            before = (ir.Assign(value.site, (subject,), value),)
        arms: list[tuple[ir.Expr, Body]] = []
        otherwise: Body = ()
        for case in node.cases:
            self.take("case")
            test, captures = self._case(case, subject)
            body = captures + self._suite(case.body)
            if test is None:
                otherwise = body
            else:
                arms.append((test, body))
        if not arms:
            return before + otherwise
        return (*before, ir.If(self.since(start), tuple(arms), otherwise))

    def _case(self, case: cst.MatchCase, subject: ir.Expr) -> tuple[ir.Expr | None, Body]:
        """The test, or None for a case that always matches, and the assignments of its captures."""
        colon = header_end(self.mask, self.position, len(self.mask)) - 1
        start = first_code(self.mask, self.position, colon)
        end = start + len(re.split(r"\bif\b", self.mask[start:colon], maxsplit=1)[0].rstrip())
        site = self.source.site(start, end)
        pattern = case.pattern
        options: list[Any]
        options = [each.pattern for each in pattern.patterns] if type(pattern) is cst.MatchOr else [pattern]
        test: ir.Expr | None = ir.Opaque(site, "a pattern")
        if all(type(each) in (cst.MatchValue, cst.MatchSingleton) for each in options):
            if "(" not in self.mask[start:end]:
                tests = [ir.Compare(site, "==", subject, self.expression(each.value)) for each in options]
                test = tests[0] if len(tests) == 1 else ir.Operation(site, "or", tuple(tests))
        elif isinstance(pattern, cst.MatchAs) and pattern.pattern is None:
            test = None
        captures = tuple(
            ir.Assign(site, (ir.Name(site, name),), subject if whole else ir.Opaque(site, "part of a match"))
            for name, whole in _captures(pattern)
        )
        self.position = end
        if case.guard:
            guard = self.after("if", case.guard)
            if captures:
                # The guard may read the captures, which are only assigned in the body.
                guard = ir.Opaque(guard.site, "a guard")
            test = guard if test is None else ir.Operation(self.since(start), "and", (test, guard))
        return test, captures


def _captures(pattern: cst.MatchPattern) -> list[tuple[str, bool]]:
    """Each name that a pattern binds, and whether it gets the whole subject."""
    names: dict[str, bool] = {}
    pending: list[cst.CSTNode] = [pattern]
    while pending:
        node = pending.pop()
        if isinstance(node, cst.MatchAs | cst.MatchStar) and node.name:
            names[node.name.value] = node is pattern
        elif isinstance(node, cst.MatchMapping) and node.rest:
            names[node.rest.value] = False
        pending += node.children
    return sorted(names.items())


_LOWERINGS: dict[str, Callable[[Lowering, Any], Sequence[ir.Stmt]]] = {
    "SimpleStatementLine": Lowering.block,
    "FunctionDef": Lowering._function,
    "ClassDef": Lowering._class,
    "Expr": Lowering._evaluate,
    "Assign": Lowering._assign,
    "AnnAssign": Lowering._annotated,
    "TypeAlias": Lowering._alias,
    "AugAssign": Lowering._augment,
    "Del": Lowering._delete,
    "Import": Lowering._import,
    "ImportFrom": Lowering._import,
    "LazyImport": Lowering._lazy_import,
    "LazyImportFrom": Lowering._lazy_import,
    "Global": Lowering._global,
    "Nonlocal": Lowering._global,
    "Return": Lowering._return,
    "Raise": Lowering._raise,
    "Break": Lowering._break,
    "Continue": Lowering._continue,
    "Pass": Lowering._pass,
    "Assert": Lowering._assert,
    "If": Lowering._if,
    "For": Lowering._for,
    "While": Lowering._while,
    "With": Lowering._with,
    "Try": Lowering._try,
    "TryStar": Lowering._try,
    "Match": Lowering._match,
}
