"""Evaluating expressions eagerly, on one path. One that fails gives an unseen value."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal

from prefixlint.interpreter.replay import operations
from prefixlint.interpreter.replay.state import ReplayState
from prefixlint.interpreter.replay.values import (
    UNSET,
    Closure,
    Environment,
    Guess,
    Size,
    Table,
    Unseen,
    known,
)
from prefixlint.source import ir
from prefixlint.source.syntax import is_inequality, last_name

GuardPosition = Literal["around", "ahead"]
"""A condition that holds the place under test, or one that leaves the function before it."""

FAILURES = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What Python's own operations raise on values that the replay has guessed."""


class ArrivedError(Exception):
    """Ends the search for the stored history, at the place under test."""


class Evaluator(ReplayState, ABC):
    @abstractmethod
    def _call(self, scope: Environment, expr: ir.Call) -> Any: ...

    @abstractmethod
    def assign(self, scope: Environment, target: ir.Expr, value: Any) -> None: ...

    def evaluate(self, scope: Environment, expr: ir.Expr) -> Any:
        self.spend(1)
        try:
            value = _EVALUATORS[type(expr)](self, scope, expr)
        except FAILURES:
            value = Unseen()
        if expr is self.place.node:
            self._arrive(expr)
        return value

    def _arrive(self, node: ir.Node) -> None:
        self.reached.add(node)
        if self.source is None:
            raise ArrivedError

    def _constant(self, scope: Environment, expr: ir.Constant) -> Any:
        value = expr.value
        if type(value) is not int:
            return value
        return self.outside.within_reach(value) if value >= 0 else -self.outside.within_reach(-value)

    def _name(self, scope: Environment, expr: ir.Name) -> Any:
        owner: Environment | None = scope
        while owner is not None:
            if expr.id in owner.variables:
                return owner.variables[expr.id]
            owner = owner.parent
        path = scope.module.path, expr.id
        if path not in self.globals:
            self.globals[path] = self.adopt(self.outside.global_(scope.module, expr.id))
        return self.globals[path]

    def _text(self, scope: Environment, expr: ir.Text) -> Any:
        values = (self.evaluate(scope, one.value if isinstance(one, ir.Slot) else one) for one in expr.parts)
        return self.joined("", values)

    def _attribute(self, scope: Environment, expr: ir.Attribute) -> Any:
        return operations.attribute(self, self.evaluate(scope, expr.value), expr.name)

    def _bounds(self, scope: Environment, index: ir.Slice, *, in_text: bool = False) -> slice:
        bounds = (index.lower, index.upper, index.step)
        values = [known(self.evaluate(scope, bound)) if bound else None for bound in bounds]
        if type(values[0]) is Unseen:
            values[0] = 0  # A start that is kept elsewhere is a position, and no limit.
        values = [self.as_number(value) for value in values]
        is_tested = index is getattr(self.place.node, "index", None)
        if is_tested or not in_text:
            self.make_room([*values, Size()] if in_text else values)
        if is_tested:
            self.limits.update(map(type, values))
        start, stop, step = (None if value is None else int(value) for value in values)
        return slice(start, stop, step)

    def _subscript(self, scope: Environment, expr: ir.Subscript) -> Any:
        owner = self.evaluate(scope, expr.value)
        if not isinstance(expr.index, ir.Slice):
            return operations.item(self, owner, self.evaluate(scope, expr.index))
        whole = known(owner)
        if type(whole) is Unseen and whole.message is not None:
            whole = self.as_text(whole)
        elif type(whole) is Unseen and self.source is not None and not self.holds_messages(whole.given):
            return Unseen()
        elif type(owner) is Unseen:
            whole = self.as_list(owner)
        if self.source is None:
            return whole[:]
        part = whole[self._bounds(scope, expr.index, in_text=isinstance(whole, str))]
        if isinstance(whole, list):
            self.cut(expr, whole[:], part)
        elif expr is self.place.node:
            self.limits.add(Size)
            self.cut(expr, whole, part)
        return part

    def _spread(self, scope: Environment, items: tuple[ir.Expr, ...]) -> list[Any]:
        values: list[Any] = []
        for item in items:
            if isinstance(item, ir.Starred):
                values += self.paid(self.as_list(self.evaluate(scope, item.value)))
            else:
                values.append(self.evaluate(scope, item))
        return values

    def _display(self, scope: Environment, expr: ir.Display) -> Any:
        values = self._spread(scope, expr.items)
        return tuple(values) if expr.kind == "tuple" else values

    def _dict(self, scope: Environment, expr: ir.DictDisplay) -> Any:
        table = Table()
        for key, written in expr.entries:
            value = self.evaluate(scope, written)
            if key is not None:
                table[operations.key_of(self.evaluate(scope, key))] = value
            elif isinstance(value := known(value), Table):
                table.update(value)
                table.number = value.number
        table.stamp = self.stamp()
        return table

    def _members(self, value: Any, loop: ir.Node) -> list[Any]:
        members = self.as_list(value)
        members = list(members) if isinstance(members, list | tuple | Table) else []
        # A loop around the place under test runs once, if it is over something else that is not seen.
        is_unseen = self.source is None or (type(value) is Unseen and value.value is not self.history)
        return [Unseen()] if not members and loop in self.way and is_unseen else members

    def _comprehension(self, scope: Environment, expr: ir.Comprehension) -> Any:
        inner = Environment(scope.module, parent=scope)

        def passes(clauses: tuple[ir.Clause, ...]) -> Iterator[None]:
            if not clauses:
                yield None
                return
            for member in self._members(self.evaluate(inner, clauses[0].iterable), expr):
                self.assign(inner, clauses[0].target, member)
                tests = () if self.source is None else clauses[0].conditions
                if all(self._decide(inner, test, otherwise=True) for test in tests):
                    yield from passes(clauses[1:])

        if expr.key is not None:
            key = expr.key
            pairs = (
                (self.evaluate(inner, key), self.evaluate(inner, expr.value)) for _ in passes(expr.clauses)
            )
            return Table((operations.key_of(name), value) for name, value in pairs)
        values = [self.evaluate(inner, expr.value) for _ in passes(expr.clauses)]
        if self.place.node in expr.clauses:
            self._arrive(self.place.node)
            self.cut(self.place.node, self.history[:], values)
        return set(map(operations.key_of, values)) if expr.kind == "set" else values

    def _operation(self, scope: Environment, expr: ir.Operation) -> Any:
        value = self.evaluate(scope, expr.operands[0])
        for operand in expr.operands[1:]:
            if expr.operator in ("and", "or"):
                truth = self.truth(value)
                is_wanted = self.source is None and operand in self.way
                if not is_wanted and (truth is None or truth is (expr.operator == "or")):
                    is_limit = truth is None and expr.operator == "or" and not value.given
                    if not (is_limit and isinstance(operand, ir.Constant | ir.Attribute | ir.Name)):
                        return value
                    return self._limit_or(value, self.evaluate(scope, operand))
                value = self.evaluate(scope, operand)
            else:
                value = operations.binary(self, expr.operator, value, self.evaluate(scope, operand))
        return value

    def _limit_or(self, value: Unseen, fallback: Any) -> Any:
        """`limit or 20` is 20, unless a caller is seen to pass another number."""
        is_number = type(known(fallback)) is int
        if self.source is not None and (value.path in self.outside.defaults or is_number):
            setting = self.outside.setting(value)
            return fallback if setting is UNSET or not setting else setting
        return value

    def _unary(self, scope: Environment, expr: ir.Unary) -> Any:
        if expr.operator == "not":
            return self._test(scope, expr)
        value = self.as_number(self.evaluate(scope, expr.operand))
        return operations.like(-value, [value]) if expr.operator == "-" else value

    def _test(self, scope: Environment, expr: ir.Expr) -> Any:
        truth = self._truth(scope, expr, None)
        return Unseen() if truth is None else truth

    def _truth(self, scope: Environment, test: ir.Expr, guard: GuardPosition | None) -> bool | None:
        match test:
            case ir.Operation(operator="and" | "or"):
                settles, is_open = test.operator == "or", False
                awaits = self.awaits_event, self.awaits_count
                for operand in test.operands:
                    truth = self._truth(scope, operand, guard)
                    if truth is settles and self.source is not None:
                        self.awaits_event, self.awaits_count = awaits
                        return settles
                    is_open |= truth is None
                return None if is_open else not settles
            case ir.Unary(operator="not"):
                truth = self._truth(scope, test.operand, guard)
                return None if truth is None else not truth
            case ir.Compare():
                left, right = (self._tested(scope, side, guard) for side in (test.left, test.right))
                truth = None
                with suppress(*FAILURES):
                    truth = (
                        None if self.source is None else operations.compare(self, test.operator, left, right)
                    )
                if type(left) is Guess and getattr(test.left, "operator", "") == "%":
                    truth = None  # A counter, whose value on this turn is not known.
                if truth is None and guard and _counts(test) and getattr(left, "message", None) is None:
                    self.awaits_event |= guard == "around"
                    self.awaits_count = True
                return truth
        value = self._tested(scope, test, guard)
        if type(value) is not Unseen:
            return bool(value)
        if value.message is not None:
            # A flag that the model's messages lack, such as `pinned`, is not set.
            return False if guard != "around" and _is_lookup(test) else None
        self.awaits_event |= guard == "ahead" and any(known(one) is self.history for one in value.given)
        return None

    def _tested(self, scope: Environment, expr: ir.Expr, guard: GuardPosition | None) -> Any:
        """The value of an operand of a test. A setting is looked up only in a guard of the tested place."""
        value = known(self.evaluate(scope, expr))
        is_setting = type(value) is Unseen and not value.given and self.source is not None
        if not is_setting or not (guard == "around" or (guard and value.path in self.outside.guesses)):
            return value
        setting = self.outside.switch(value)
        return value if setting is UNSET else setting

    def _decide(
        self, scope: Environment, test: ir.Expr, *, otherwise: bool, guard: GuardPosition | None = None
    ) -> bool:
        was_deciding, self.is_deciding = self.is_deciding, self.is_deciding or guard == "around"
        truth = self._truth(scope, test, guard)
        self.is_deciding = was_deciding
        if truth is not None and not (guard and self.source is None):
            self.is_turned_away |= guard == "around" and truth is not otherwise and self.holder is not None
            return truth
        self.undecided += 1
        return otherwise

    def _conditional(self, scope: Environment, expr: ir.Conditional) -> Any:
        guard: GuardPosition | None = "around" if expr in self.way else None
        holds = self._decide(scope, expr.test, otherwise=expr.otherwise not in self.way, guard=guard)
        return self.evaluate(scope, expr.then if holds else expr.otherwise)

    def _walrus(self, scope: Environment, expr: ir.Walrus) -> Any:
        scope.variables[expr.name] = self.evaluate(scope, expr.value)
        return scope.variables[expr.name]

    def _yield(self, scope: Environment, expr: ir.Yield) -> Any:
        scope.yielded += self._spread(scope, (expr.value,))
        self.grown = scope.yielded


def _counts(test: ir.Compare) -> bool:
    """`used > limit`, or `turn % 20 == 0`."""
    return is_inequality(test) or (isinstance(test.left, ir.Operation) and test.left.operator == "%")


def _is_lookup(test: ir.Expr) -> bool:
    return isinstance(test, ir.Call) and last_name(test.function) in ("get", "getattr")


def _unmodelled(evaluator: Evaluator, scope: Environment, expr: ir.Expr) -> Any:
    return Unseen()


_EVALUATORS: dict[type, Callable[[Evaluator, Environment, Any], Any]] = {
    ir.Constant: Evaluator._constant,
    ir.Name: Evaluator._name,
    ir.Text: Evaluator._text,
    ir.Attribute: Evaluator._attribute,
    ir.Subscript: Evaluator._subscript,
    ir.Call: lambda evaluator, scope, expr: evaluator._call(scope, expr),
    ir.Display: Evaluator._display,
    ir.DictDisplay: Evaluator._dict,
    ir.Comprehension: Evaluator._comprehension,
    ir.Operation: Evaluator._operation,
    ir.Unary: Evaluator._unary,
    ir.Compare: Evaluator._test,
    ir.Conditional: Evaluator._conditional,
    ir.Walrus: Evaluator._walrus,
    ir.Yield: Evaluator._yield,
    ir.Function: lambda evaluator, scope, expr: Closure(expr, scope),
    **dict.fromkeys((ir.Library, ir.Slice, ir.Starred, ir.Opaque), _unmodelled),
}
