"""What each statement reads, binds and may change, from its syntax alone.

Each is given as a *key*: the name of a variable, or `self.name` for a field.
"""

from __future__ import annotations

import builtins
from functools import cache

from msgspec import Struct

from prefixlint.source import ir
from prefixlint.source.syntax import MUTATORS, blocks, children, dotted, walk

EVERY_FIELD = "self"
"""The key of `self` as a whole. One field has the key `self.name`."""

_QUIET = ("log", "_log", "self.log", "self._log", "console", "warnings", "isinstance", "len")
"""How the names of calls start that change none of their arguments."""


class Summary(Struct):
    """What one statement reads and changes, without the blocks inside it."""

    reads: frozenset[str] = frozenset()
    assigns: frozenset[str] = frozenset()
    mutates: frozenset[str] = frozenset()
    passes: frozenset[str] = frozenset()
    """Handed to a call, which may change it."""
    aliases: frozenset[str] = frozenset()
    """What the names that it assigns may be a part of."""
    walruses: tuple[ir.Walrus, ...] = ()
    effects: tuple[ir.Call, ...] = ()
    """Calls inside an expression that may change a variable."""
    nested: tuple[ir.Call, ...] = ()
    """Those of the calls that `nested_effects` must make, since they are not the statement's own value."""
    handed: frozenset[str] = frozenset()
    """The variables that are passed whole to what may be a function of the project."""
    holds: frozenset[str] = frozenset()
    """The variables that it puts into a list or dict."""
    yields: bool = False


@cache
def root_key(expr: ir.Expr) -> str:
    """The variable, or field of `self`, that an expression is a part of."""
    field = ""
    while True:
        if isinstance(expr, ir.Name):
            return f"self.{field}" if expr.id == "self" and field else expr.id
        if isinstance(expr, ir.Attribute):
            field, expr = expr.name, expr.value
        elif isinstance(expr, ir.Subscript | ir.Starred):
            field, expr = "", expr.value
        elif isinstance(expr, ir.Call) and isinstance(expr.function, ir.Attribute):
            field, expr = "", expr.function.value
        elif isinstance(expr, ir.Call) and dotted(expr) == "super":
            return EVERY_FIELD
        else:
            return ""


@cache
def summary(statement: ir.Stmt) -> Summary:
    result = Summary()
    expressions: list[ir.Node] = []
    targets: list[ir.Expr] = []
    match statement:
        case ir.Assign(value=value) if value is not None:
            targets, expressions = [*statement.targets], [value]
            result.aliases |= {root_key(value)}
            if isinstance(value, ir.Name) and not isinstance(targets[0], ir.Name):
                result.holds |= {value.id}
        case ir.Augment():
            targets, expressions = [statement.target], [statement.target, statement.value]
        case ir.Delete():
            targets = [statement.target]
        case ir.For():
            targets, expressions = [statement.target], [statement.iterable]
            result.aliases |= {node.id for node in walk(statement.iterable) if isinstance(node, ir.Name)}
        case ir.With():
            targets = [target for _, target in statement.items if target]
            expressions = [manager for manager, _ in statement.items]
        case ir.If():
            expressions = [test for test, _ in statement.arms]
        case ir.While():
            expressions = [statement.test]
        case ir.Import():
            result.assigns |= {statement.binds}
        case ir.Function() | ir.Class():
            result.assigns |= {statement.name}
            result.reads |= {node.id for node in walk(statement) if isinstance(node, ir.Name)}
            result.aliases = result.reads
        case ir.Evaluate() | ir.Return() if statement.value is not None:
            expressions = [statement.value]
    while targets:
        target = targets.pop()
        if isinstance(target, ir.Name):
            result.assigns |= {target.id}
        elif isinstance(target, ir.Display | ir.Starred):
            targets.extend(target.items if isinstance(target, ir.Display) else [target.value])
        else:
            result.mutates |= {root_key(target)}
            expressions.append(target)
    _scan(expressions, result)
    if result.nested:
        # A test is run by its own statement, when its turn comes.
        is_test = isinstance(statement, ir.If | ir.While)
        own = None if isinstance(statement, ir.Augment) else getattr(statement, "value", None)
        result.nested = () if is_test else tuple(call for call in result.nested if call is not own)
    if isinstance(statement, ir.Evaluate) and isinstance(call := statement.value, ir.Call):
        if dotted(call).startswith(_QUIET):
            result.passes = frozenset()
        else:
            function = call.function
            result.passes -= {EVERY_FIELD}
            result.passes |= {root_key(function.value if isinstance(function, ir.Attribute) else function)}
    return result


@cache
def effects_in(expr: ir.Expr) -> tuple[ir.Call, ...]:
    """The calls in an expression that may change a variable."""
    result = Summary()
    _scan([expr], result)
    return result.nested


def _scan(pending: list[ir.Node], result: Summary) -> None:
    reads: set[str] = set()
    while pending:
        node = pending.pop()
        match node:
            case ir.Name():
                reads.add(node.id)
                continue
            case ir.Constant():
                continue
            case ir.Attribute(value=ir.Name(id="self")):
                reads.add(f"self.{node.name}")
                continue
            case ir.Comprehension() | ir.Function():
                for inner in walk(node):
                    if isinstance(inner, ir.Name):
                        reads.add(inner.id)
                    elif type(node) is ir.Comprehension and isinstance(inner, ir.Call) and mutated_by(inner):
                        result.mutates |= {mutated_by(inner)}
                        result.nested += (inner,)
                continue
            case ir.Display():
                result.holds |= {item.id for item in node.items if isinstance(item, ir.Name)}
            case ir.DictDisplay():
                result.holds |= {item.id for key, item in node.entries if key and isinstance(item, ir.Name)}
            case ir.Walrus():
                result.walruses += (node,)
                result.assigns |= {node.name}
            case ir.Yield():
                result.yields = True
            case ir.Call():
                _scan_call(node, result)
        pending.extend(children(node))
    result.reads |= reads


def mutated_by(call: ir.Call) -> str:
    """The key of what a call such as `parts.append(...)` changes. Empty for any other call."""
    function = call.function
    return (
        root_key(function.value) if isinstance(function, ir.Attribute) and function.name in MUTATORS else ""
    )


def _scan_call(call: ir.Call, result: Summary) -> None:
    function = call.function
    if isinstance(function, ir.Attribute):
        if isinstance(function.value, ir.Name) and function.value.id == "self":
            result.reads |= {EVERY_FIELD}
        elif function.name in MUTATORS:
            result.mutates |= {root_key(function.value)}
            result.effects += (call,)
            result.nested += (call,)
            result.holds |= {value.id for value in call.arguments if isinstance(value, ir.Name)}
            return
    arguments = (*call.arguments, *(value for _, value in call.keywords))
    passed = {
        root_key(value) for value in arguments if isinstance(value, ir.Name | ir.Attribute | ir.Subscript)
    }
    if passed:
        result.passes |= passed
        result.effects += (call,)
        names = [value.id for value in arguments if isinstance(value, ir.Name)]
        if names and may_be_a_helper(function):
            result.handed |= set(names)
            result.nested += (call,)


def may_be_a_helper(function: ir.Expr) -> bool:
    if isinstance(function, ir.Attribute):
        return isinstance(function.value, ir.Name) and function.value.id == "self"
    return isinstance(function, ir.Name) and not hasattr(builtins, function.id)


@cache
def written(statement: ir.Stmt) -> frozenset[str]:
    """The keys that a statement, with its blocks, assigns or is seen to mutate."""
    own = summary(statement)
    inner = [written(child) for block in blocks(statement) for child in block]
    return own.assigns.union(own.mutates, *inner) if own.mutates or inner else own.assigns
