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

    reads: set[str] = set()
    assigns: set[str] = set()
    mutates: set[str] = set()
    passes: set[str] = set()
    """Handed to a call, which may change it."""
    aliases: set[str] = set()
    """What the names that it assigns may be a part of."""
    walruses: list[ir.Walrus] = []
    effects: list[ir.Call] = []
    """Calls inside an expression that may change a variable."""
    nested: list[ir.Call] = []
    """Those of the calls that `nested_effects` must make, since they are not the statement's own value."""
    handed: set[str] = set()
    """The variables that are passed whole to what may be a function of the project."""
    holds: set[str] = set()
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
            result.aliases.add(root_key(value))
            if isinstance(value, ir.Name) and not isinstance(targets[0], ir.Name):
                result.holds.add(value.id)
        case ir.Augment():
            targets, expressions = [statement.target], [statement.target, statement.value]
        case ir.Delete():
            targets = [statement.target]
        case ir.For():
            targets, expressions = [statement.target], [statement.iterable]
            result.aliases.update(node.id for node in walk(statement.iterable) if isinstance(node, ir.Name))
        case ir.With():
            targets = [target for _, target in statement.items if target]
            expressions = [manager for manager, _ in statement.items]
        case ir.If():
            expressions = [test for test, _ in statement.arms]
        case ir.While():
            expressions = [statement.test]
        case ir.Import():
            result.assigns.add(statement.binds)
        case ir.Function() | ir.Class():
            result.assigns.add(statement.name)
            result.reads.update(node.id for node in walk(statement) if isinstance(node, ir.Name))
            result.aliases.update(result.reads)
        case ir.Evaluate() | ir.Return() if statement.value is not None:
            expressions = [statement.value]
    while targets:
        target = targets.pop()
        if isinstance(target, ir.Name):
            result.assigns.add(target.id)
        elif isinstance(target, ir.Display | ir.Starred):
            targets.extend(target.items if isinstance(target, ir.Display) else [target.value])
        else:
            result.mutates.add(root_key(target))
            expressions.append(target)
    _scan(expressions, result)
    if result.nested:
        # A test is run by its own statement, when its turn comes.
        is_test = isinstance(statement, ir.If | ir.While)
        own = None if isinstance(statement, ir.Augment) else getattr(statement, "value", None)
        result.nested = [] if is_test else [call for call in result.nested if call is not own]
    if isinstance(statement, ir.Evaluate) and isinstance(call := statement.value, ir.Call):
        if dotted(call).startswith(_QUIET):
            result.passes.clear()
        else:
            function = call.function
            result.passes.discard(EVERY_FIELD)
            result.passes.add(root_key(function.value if isinstance(function, ir.Attribute) else function))
    return result


@cache
def effects_in(expr: ir.Expr) -> list[ir.Call]:
    """The calls in an expression that may change a variable."""
    result = Summary()
    _scan([expr], result)
    return result.nested


def _scan(pending: list[ir.Node], result: Summary) -> None:
    while pending:
        node = pending.pop()
        match node:
            case ir.Constant():
                continue
            case ir.Name():
                result.reads.add(node.id)
                continue
            case ir.Attribute(value=ir.Name(id="self")):
                result.reads.add(f"self.{node.name}")
                continue
            case ir.Comprehension() | ir.Function():
                for inner in walk(node):
                    if isinstance(inner, ir.Name):
                        result.reads.add(inner.id)
                    elif type(node) is ir.Comprehension and isinstance(inner, ir.Call) and mutated_by(inner):
                        result.mutates.add(mutated_by(inner))
                        result.nested.append(inner)
                continue
            case ir.Display():
                result.holds.update(item.id for item in node.items if isinstance(item, ir.Name))
            case ir.DictDisplay():
                result.holds.update(
                    item.id for key, item in node.entries if key and isinstance(item, ir.Name)
                )
            case ir.Walrus():
                result.walruses.append(node)
                result.assigns.add(node.name)
            case ir.Yield():
                result.yields = True
            case ir.Call():
                _scan_call(node, result)
        pending.extend(children(node))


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
            result.reads.add(EVERY_FIELD)
        elif function.name in MUTATORS:
            result.mutates.add(root_key(function.value))
            result.effects.append(call)
            result.nested.append(call)
            result.holds.update(value.id for value in call.arguments if isinstance(value, ir.Name))
            return
    arguments = (*call.arguments, *(value for _, value in call.keywords))
    passed = {
        root_key(value) for value in arguments if isinstance(value, ir.Name | ir.Attribute | ir.Subscript)
    }
    if passed:
        result.passes |= passed
        result.effects.append(call)
        names = [value.id for value in arguments if isinstance(value, ir.Name)]
        if names and may_be_a_helper(function):
            result.handed.update(names)
            result.nested.append(call)


def may_be_a_helper(function: ir.Expr) -> bool:
    if isinstance(function, ir.Attribute):
        return isinstance(function.value, ir.Name) and function.value.id == "self"
    return isinstance(function, ir.Name) and not hasattr(builtins, function.id)


@cache
def written(statement: ir.Stmt) -> frozenset[str]:
    """The keys that a statement, with its blocks, assigns or is seen to mutate."""
    own = summary(statement)
    inner = (written(child) for block in blocks(statement) for child in block)
    return frozenset(own.assigns.union(own.mutates, *inner))
