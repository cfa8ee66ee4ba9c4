"""Finding the functions that a method of an object decorates, as in `@agent.instructions`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from prefixlint.interpreter import calls, expressions, functions
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Function, Value
from prefixlint.requests.frameworks import described
from prefixlint.requests.frameworks.described import DescribedObject
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, statements


def decorated_by(m: Machine, owner: DescribedObject, method: str) -> Iterator[tuple[Function, Value]]:
    """Each function in the order of the source, with the keywords of its decorator."""
    if owner.call is None:
        return
    pattern = re.compile(rf"@[\w.]+\.{method}\b")
    maker = owner.call.frame.snapshot()
    maker.criterion = None
    for definition in m.project.definitions_matching(method, pattern):
        if definition is maker.definition:
            # Beside the constructor, the variable may not be bound yet, so it is known by its name.
            body = list(statements(functions.body_of(definition)))
            names = {
                dotted(target)
                for node in body
                if isinstance(node, ir.Assign) and node.value is owner.call.node
                for target in node.targets
            }
            for node in body:
                for receiver, keywords in _uses(m, node, method, maker):
                    if dotted(receiver) in names and isinstance(node, ir.Function):
                        yield Function(m.world.routine(definition, node), maker), keywords
        elif definition.kind == "function":
            frame = Frame(definition.module)
            for receiver, keywords in _uses(m, next(iter(definition.code()), None), method, frame):
                found = (
                    described.object_of(m, one) for one in m.options(expressions.delay(m, frame, receiver))
                )
                if any(one and one.site == owner.site for one in found):
                    yield functions.function_of(m, definition), keywords


def _uses(m: Machine, node: ir.Stmt | None, method: str, frame: Frame) -> Iterator[tuple[ir.Expr, Value]]:
    for decorator in node.decorators if isinstance(node, ir.Function) else ():
        call = decorator if isinstance(decorator, ir.Call) else ir.Call(decorator.site, decorator, (), ())
        if isinstance(call.function, ir.Attribute) and call.function.name == method:
            yield call.function.value, m.new_table(calls.arguments_of(m, frame, call).keywords, call.site)
