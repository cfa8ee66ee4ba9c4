"""Code that guards itself against a second run. Each function says for how long what it makes is kept."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from prefixlint.interpreter import guards, relevance
from prefixlint.interpreter.frame import Frame
from prefixlint.model.lifetime import Scope
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, statements, walk

Block = tuple[ir.Stmt, ...]


def by_test(frame: Frame, test: ir.Expr, body: Block) -> Scope:
    """How long a block's values last, if it runs only once: `if self.text is None: self.text = ...`."""
    match test:
        case ir.Compare(operator="is", left=subject) | ir.Unary(operator="not", operand=subject):
            pass
        case ir.Compare(operator="not in", right=subject):
            pass
        case _:
            return Scope.SHARED
    keys = {relevance.root_key(node) for node in walk(subject) if isinstance(node, ir.Name | ir.Attribute)}
    for statement in body:
        for key in sorted(keys & relevance.written(statement)):
            if key.startswith("self.") or key in relevance.summary(statement).mutates:
                return Scope.CONVERSATION
            if key in frame.outer_names:
                return Scope.PROCESS
    return Scope.SHARED


@cache
def by_early_return(function: ir.Function) -> Scope:
    """How long a function's values last, if it opens with `if self.ready: return` and then sets that flag."""
    flags = {
        name
        for test, block in _arms(function.body)
        if block and isinstance(block[-1], ir.Return)
        for name, arm in guards.present_when(test)
        if arm == 0
    }
    inner = list(statements(function.body)) if flags else []
    shared = {name for one in inner if isinstance(one, ir.Global) and not one.nonlocal_ for name in one.names}
    writes = [
        (dotted(target), one.value) for one in inner if isinstance(one, ir.Assign) for target in one.targets
    ]
    cleared = {name for name, value in writes if isinstance(value, ir.Constant) and not value.value}
    kept = flags.intersection(name for name, _ in writes) - cleared
    if any(name.startswith("self.") for name in kept):
        return Scope.CONVERSATION
    return Scope.PROCESS if kept & shared else Scope.SHARED


def _arms(body: Block) -> Iterator[tuple[ir.Expr, Block]]:
    """The test and first block of each `if` that every run of a block meets."""
    for statement in body:
        if isinstance(statement, ir.If):
            yield statement.arms[0]
        elif isinstance(statement, ir.With):
            yield from _arms(statement.body)
