"""Evaluating expressions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from prefixlint.interpreter import (
    calls,
    conditions,
    dicts,
    loops,
    names,
    narrowing,
    nested_effects,
    objects,
    operators,
    sequences,
    text,
)
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.laziness import Given
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    NONE,
    Arguments,
    Choice,
    Concat,
    Const,
    Entries,
    Function,
    Item,
    Lazy,
    Spread,
    Tuple,
    Unknown,
    Value,
    library,
    written_at,
)
from prefixlint.source import ir
from prefixlint.source.syntax import dotted


def evaluate(m: Machine, frame: Frame, expr: ir.Expr) -> Value:
    """The value of an expression, which may still be lazy."""
    m.count_expression()
    if frame.pinned and expr in frame.pinned:
        return frame.pinned[expr]
    value = _EVALUATORS[type(expr)](m, frame, expr)
    criterion = frame.criterion
    if (
        criterion is not None
        and expr in criterion.points
        and type(expr) is not ir.Call
        and not criterion.is_dry_run
    ):
        criterion.saw(m, frame, expr, value)
    return value


def delay(m: Machine, frame: Frame, expr: ir.Expr) -> Value:
    """The value of an expression, to be worked out if it is ever needed."""
    if frame.criterion is not None and expr in frame.criterion.enclosing:
        return evaluate(m, frame, expr)
    if type(expr) is ir.Constant:
        return Const(expr.value, expr.site)
    if type(expr) is ir.Name and expr not in frame.pinned:
        # A variable of an outer function is read now too, since it may be bound again before it is needed.
        value = names.variable(frame, expr.id)
        if value is not MISSING:
            return narrowing.narrowed(m, frame, expr, value)
        # The index knows what flows into the expression that a template is handed, and not into its slot.
        if frame.rendering is not None and written_at(given := frame.rendering.given(m, expr.id)).path:
            return given
    elif type(expr) is ir.Function:
        return evaluate(m, frame, expr)
    return m.later(evaluate, m, replace(frame, criterion=None), expr, expr=expr)


def _then(
    m: Machine, frame: Frame, expr: ir.Expr, finish: Callable[[*Given], Value], *given: *Given
) -> Value:
    """Call `finish`, lazily if the expression is evaluated only to reach a point inside it."""
    return (
        m.later(finish, *given) if frame.criterion and expr in frame.criterion.enclosing else finish(*given)
    )


def _text(m: Machine, frame: Frame, expr: ir.Text) -> Value:
    written = [str(part.value) for part in expr.parts if isinstance(part, ir.Constant)]
    # Values on lines of their own are sections of a text.
    among_words = text.has_words(written) or (
        len(expr.parts) - len(written) > 1 and any("\n" in one for one in written)
    )
    parts: list[Item] = []
    for part in expr.parts:
        if isinstance(part, ir.Constant):
            parts.append(Const(part.value, part.site))
        else:
            spec = delay(m, frame, part.spec) if part.spec else None
            parts.append(
                text.place(
                    m,
                    delay(m, frame, part.value),
                    part.site,
                    frame,
                    label=label_of(part.value),
                    among_words=among_words or frame.rendering is not None,
                    conversion=part.conversion,
                    spec=spec,
                )
            )
    return Concat(tuple(parts))


def label_of(expr: ir.Expr) -> str:
    """What the source calls a value, looking through the calls that only turn it into text."""
    match expr:
        case ir.Call(function=ir.Name(id="str") | ir.Library(), arguments=(inner,)):
            return label_of(inner)
        case ir.Call(function=ir.Attribute(name="join"), arguments=(inner,)):
            return label_of(inner)
        case ir.Call(
            function=ir.Attribute(name="strip" | "lower" | "upper" | "title" | "isoformat") as method
        ):
            return label_of(method.value)
        case ir.Operation(operator="or"):
            return label_of(expr.operands[0])
    return dotted(expr)


def name_of(value: Value) -> str:
    """What the source calls a lazy value. Empty for any other."""
    return label_of(value.expr) if isinstance(value, Lazy) and value.expr else ""


def receiver_of(m: Machine, arguments: Arguments) -> Value:
    """The object on which a method is called, which an inherited method does not record. Else MISSING."""
    method = arguments.node.function if arguments.node else None
    frame = replace(arguments.frame, criterion=None)
    return delay(m, frame, method.value) if isinstance(method, ir.Attribute) else MISSING


def _attribute(m: Machine, frame: Frame, expr: ir.Attribute) -> Value:
    base = evaluate(m, frame, expr.value)
    value = _then(m, frame, expr, objects.attribute, m, base, expr.name, expr.site, frame)
    return narrowing.narrowed(m, frame, expr, value)


def _name(m: Machine, frame: Frame, expr: ir.Name) -> Value:
    return narrowing.narrowed(m, frame, expr, names.lookup(m, frame, expr.id, expr.site))


def _subscript(m: Machine, frame: Frame, expr: ir.Subscript) -> Value:
    base, index = evaluate(m, frame, expr.value), expr.index
    if isinstance(index, ir.Slice):
        return _then(m, frame, expr, operators.sliced, m, base, index, expr, frame)
    key = delay(m, frame, index)
    return _then(m, frame, expr, operators.item, m, base, key, expr.site, frame)


def _display(m: Machine, frame: Frame, expr: ir.Display) -> Value:
    items = tuple(
        sequences.spread(m, delay(m, frame, item.value))
        if isinstance(item, ir.Starred)
        else delay(m, frame, item)
        for item in expr.items
    )
    if expr.kind == "tuple":
        return Tuple(items, expr.site)
    return m.new_list(items, expr.site, expr.kind)


def _dict(m: Machine, frame: Frame, expr: ir.DictDisplay) -> Value:
    written = [(key.value, value) for key, value in expr.entries if isinstance(key, ir.Constant)]
    if len(written) == len(expr.entries):
        return m.new_dict(Entries({key: delay(m, frame, value) for key, value in written}), expr.site)
    entries = [(delay(m, frame, key) if key else None, delay(m, frame, value)) for key, value in expr.entries]
    result = m.new_dict(Entries(), expr.site)
    for key, value in entries:
        if key is None:
            dicts.update(m, result, value, frame)
        else:
            dicts.set_item(m, result, key, value)
    return result


def _comprehension(m: Machine, frame: Frame, expr: ir.Comprehension) -> Value:
    collected = m.new_list((), expr.site, "set" if expr.kind == "set" else "list")
    inner = frame.snapshot()

    def run(clauses: tuple[ir.Clause, ...]) -> bool:
        if clauses:
            clause = clauses[0]
            return loops.run_clause(m, inner, clause, lambda: run(clauses[1:]))
        nested_effects.run_in(m, inner, expr.value)
        value = delay(m, inner, expr.value)
        if expr.key is not None:
            value = Tuple((delay(m, inner, expr.key), value), expr.site)
        m.write(collected, (*m.items(collected), value))
        return True

    run(expr.clauses)
    return dicts.from_value(m, collected, expr.site, frame) if expr.kind == "dict" else collected


def _operation(m: Machine, frame: Frame, expr: ir.Operation) -> Value:
    operands = [delay(m, frame, operand) for operand in expr.operands]
    if expr.operator in ("and", "or"):
        return _then(m, frame, expr, conditions.short_circuit, m, expr, operands)
    return _then(m, frame, expr, operators.operate, m, expr, operands, frame)


def _conditional(m: Machine, frame: Frame, expr: ir.Conditional) -> Value:
    decided = conditions.decide(m, frame, expr.test)
    if decided is not None:
        return evaluate(m, frame, expr.then if decided else expr.otherwise)
    fork, written = conditions.either(m, frame, expr.test, expr.then, expr.otherwise)
    path, arms = frame.path, []
    for index, arm in enumerate(written):
        frame.path = (*path, (fork, index))
        arms.append(delay(m, frame, arm))
    frame.path = path
    return Choice(fork, tuple(arms))


def _walrus(m: Machine, frame: Frame, expr: ir.Walrus) -> Value:
    # Its statement has bound the name already, since the expression may never be evaluated.
    return frame.variables.get(expr.name) or evaluate(m, frame, expr.value)


def _yield(m: Machine, frame: Frame, expr: ir.Yield) -> Value:
    value = expr.value
    item = Spread(delay(m, frame, value.value)) if isinstance(value, ir.Starred) else delay(m, frame, value)
    if frame.yielded is not None:
        sequences.append(m, frame.yielded, item)
    return NONE


def _function(m: Machine, frame: Frame, expr: ir.Function) -> Value:
    function = Function(m.world.routine(frame.definition, expr), frame)
    if any(parameter.default for parameter in expr.parameters):
        function.defined = frame.snapshot()
    if frame.criterion is not None and expr in frame.criterion.enclosing:
        frame.criterion.closures.setdefault(expr, function)
    return function


def _unmodelled(m: Machine, frame: Frame, expr: ir.Expr) -> Value:
    return Unknown(expr.reason if isinstance(expr, ir.Opaque) else "not modelled", expr.site)


_EVALUATORS: dict[type, Callable[[Machine, Frame, Any], Value]] = {
    ir.Constant: lambda m, frame, expr: Const(expr.value, expr.site),
    ir.Name: _name,
    ir.Library: lambda m, frame, expr: library(expr.name, expr.site),
    ir.Text: _text,
    ir.Attribute: _attribute,
    ir.Subscript: _subscript,
    ir.Call: lambda m, frame, expr: calls.evaluate_call(m, frame, expr),
    ir.Display: _display,
    ir.DictDisplay: _dict,
    ir.Comprehension: _comprehension,
    ir.Operation: _operation,
    ir.Unary: lambda m, frame, expr: operators.unary(m, expr, evaluate(m, frame, expr.operand)),
    ir.Compare: lambda m, frame, expr: conditions.compare(m, frame, expr),
    ir.Conditional: _conditional,
    ir.Walrus: _walrus,
    ir.Yield: _yield,
    ir.Function: _function,
    ir.Slice: _unmodelled,
    ir.Starred: _unmodelled,
    ir.Opaque: _unmodelled,
}
