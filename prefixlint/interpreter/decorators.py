"""The project's own decorators.

Most retry, time or log, and reading through them would only lose sight of the result. So one is applied only
where its wrapper is seen to build something around what the function returns.
"""

from __future__ import annotations

from functools import cache

from msgspec.structs import replace

from prefixlint.interpreter import calls, expressions
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Arguments, Function, Value
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, last_name, walk

_BUILT_IN = frozenset({"staticmethod", "classmethod", "property", "abstractmethod", "override", "wraps"})
_EDITS = frozenset(dir(str))


def call_through(m: Machine, function: Function, arguments: Arguments) -> Value | None:
    """The result of a decorated function, or None where no decorator changes it."""
    if function.is_bare or m.exhausted or function.routine.decorators <= _BUILT_IN:
        return None
    node, frame = function.routine.node, function.closure
    changing = [one for one in (node.decorators if node else ()) if _changes_results(m, function, one)]
    if not changing:
        return None
    wrapped: Value = replace(function, receiver=None, is_bare=True)
    for decorator in reversed(changing):
        given = Arguments(decorator.site, frame, (wrapped,))
        wrapped = calls.call(m, expressions.evaluate(m, frame, decorator), given)
    own = () if function.receiver is None else (function.receiver,)
    return calls.call(m, wrapped, replace(arguments, positional=(*own, *arguments.positional)))


def _changes_results(m: Machine, function: Function, decorator: ir.Expr) -> bool:
    name = decorator.function if isinstance(decorator, ir.Call) else decorator
    found = m.probe(lambda: m.force(expressions.evaluate(m, function.closure, name)))
    node = found.routine.node if isinstance(found, Function) else None
    return node is not None and _builds_on_results(node)


@cache
def _builds_on_results(decorator: ir.Function) -> bool:
    nodes = list(walk(decorator))
    given = {one.name for node in nodes if isinstance(node, ir.Function) for one in node.parameters}
    results: set[str] = set()

    def is_result(node: ir.Node | None) -> bool:
        if isinstance(node, ir.Call):
            return isinstance(node.function, ir.Name) and node.function.id in given
        return isinstance(node, ir.Name) and node.id in results

    def builds_on_it(node: ir.Node | None) -> bool:
        is_edit = isinstance(node, ir.Call) and last_name(node.function) in _EDITS
        is_built = is_edit or isinstance(node, ir.Text | ir.Operation | ir.Display)
        return node is not None and is_built and any(map(is_result, walk(node)))

    for node in nodes:
        if isinstance(node, ir.Assign) and is_result(node.value):
            results.update(map(dotted, node.targets))
    return any(
        (isinstance(node, ir.Return | ir.Assign) and builds_on_it(node.value))
        or (isinstance(node, ir.Augment) and is_result(node.target))
        for node in nodes
    )
