"""Running statements eagerly, on one path.

A condition that cannot be decided goes towards the place under test, and otherwise along the path on which
the function carries on.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from prefixlint.interpreter.predicates import Block
from prefixlint.interpreter.replay import operations
from prefixlint.interpreter.replay.calls import RESULT, CallEvaluator, Jump
from prefixlint.interpreter.replay.conversation import ORDINARY_LENGTH
from prefixlint.interpreter.replay.expressions import FAILURES
from prefixlint.interpreter.replay.sites import PointKind
from prefixlint.interpreter.replay.values import (
    Closure,
    Environment,
    Table,
    Unseen,
    known,
)
from prefixlint.source import ir

_PASSES = 4 * ORDINARY_LENGTH
"""Of one `while` loop, which is enough to take the conversation apart."""


class Executor(CallEvaluator):
    def run(self, scope: Environment, block: Block) -> Jump:
        for statement in block:
            self.spend(1)
            self.site = statement.site
            self.executed.add(statement.site)
            if self._on_the_way:
                self.outer = statement.site
            jump: Jump = None
            try:  # noqa: SIM105 - `suppress` would double the cost of a statement
                jump = _RUNNERS.get(type(statement), Executor._skip)(self, scope, statement)
            except FAILURES:
                pass
            if statement is self.place.node:
                self._arrive(statement)
            if jump:
                return jump
        return None

    def _skip(self, scope: Environment, statement: ir.Stmt) -> None:
        return None

    def assign(self, scope: Environment, target: ir.Expr, value: Any) -> None:
        match target:
            case ir.Name() if target.id in scope.outer_names:
                owner = scope.parent
                while owner is not None and target.id not in owner.variables:
                    owner = owner.parent
                if owner is None:
                    self.globals[scope.module.path, target.id] = value
                else:
                    owner.variables[target.id] = value
            case ir.Name():
                scope.variables[target.id] = value
            case ir.Display():
                self._unpack(scope, target, value)
            case ir.Attribute():
                operations.set_member(self, self.evaluate(scope, target.value), target.name, value)
            case ir.Subscript(index=ir.Slice() as index):
                members = self.as_list(self.evaluate(scope, target.value))
                before = members[:]
                members[self._bounds(scope, index)] = self.as_list(value)
                self.cut(target, before, members)
            case ir.Subscript():
                owner = self.evaluate(scope, target.value)
                operations.set_member(self, owner, self.evaluate(scope, target.index), value)
        if target is self.place.node:
            self._arrive(target)

    def _unpack(self, scope: Environment, target: ir.Display, value: Any) -> None:
        value, count = known(value), len(target.items)
        star = next((i for i, item in enumerate(target.items) if isinstance(item, ir.Starred)), None)
        values: list[Any]
        if star is not None:
            members = list(self.as_list(value))
            members += [Unseen() for _ in range(count - 1 - len(members))]
            end = len(members) - (count - 1 - star)
            values = [*members[:star], members[star:end], *members[end:]]
        elif type(value) is Unseen:
            values = [self.member(value, index) for index in range(count)]
        elif isinstance(value, Table) and value.number is not None:
            values = [self.field(value, index) for index in range(count)]  # A history of pairs.
        else:
            is_whole = isinstance(value, list | tuple) and len(value) == count
            values = list(value) if is_whole else [Unseen() for _ in range(count)]
        for item, one in zip(target.items, values, strict=True):
            self.assign(scope, item.value if isinstance(item, ir.Starred) else item, one)

    def _evaluate(self, scope: Environment, statement: ir.Evaluate) -> None:
        self.evaluate(scope, statement.value)

    def _assign(self, scope: Environment, statement: ir.Assign) -> None:
        if statement.value is not None:
            value = self.evaluate(scope, statement.value)
            if isinstance(statement.value, ir.Operation | ir.Text | ir.Display) and self.holds_messages(
                value
            ):
                self.grown = value if isinstance(value, list | str) else self.grown
            for target in statement.targets:
                self.assign(scope, target, value)

    def _augment(self, scope: Environment, statement: ir.Augment) -> None:
        old, operand = self.evaluate(scope, statement.target), self.evaluate(scope, statement.value)
        if statement.operator == "+" and any(isinstance(known(one), list) for one in (old, operand)):
            members = self.as_list(old)
            members.extend(self.paid(self.as_list(operand)))
            self.grown = members
        else:
            self.assign(scope, statement.target, operations.binary(self, statement.operator, old, operand))

    def _delete(self, scope: Environment, statement: ir.Delete) -> None:
        target = statement.target
        if not isinstance(target, ir.Subscript):
            return
        owner = self.evaluate(scope, target.value)
        index = target.index
        key = (
            self._bounds(scope, index) if isinstance(index, ir.Slice) else known(self.evaluate(scope, index))
        )
        members = self.as_list(owner) if isinstance(key, int | slice) else known(owner)
        if target is self.place.node:
            self._arrive(target)
        before = self.cuts[target][0] if target in self.cuts else list(members)
        del members[key]
        self.cut(target, before, members)

    def _if(self, scope: Environment, statement: ir.If) -> Jump:
        on_the_way = statement in self.way
        for test, block in statement.arms:
            if on_the_way and test not in self.way:
                holds = self._decide(scope, test, otherwise=not self.way.isdisjoint(block), guard="around")
            else:
                leaves = _leaves(block)
                is_exit = (
                    leaves and isinstance(block[-1], ir.Return) and not self.reached and self._on_the_way
                )
                holds = self._decide(scope, test, otherwise=not leaves, guard="ahead" if is_exit else None)
                holds &= not (leaves and self.source is None)
            if holds:
                return self.run(scope, block)
        return self.run(scope, statement.otherwise)

    def _for(self, scope: Environment, loop: ir.For) -> Jump:
        members = self._members(self.evaluate(scope, loop.iterable), loop)

        def passes() -> Iterator[None]:
            for member in members:
                self.assign(scope, loop.target, member)
                yield None

        is_over_messages = self.place.node is loop and self.holds_messages(members)
        grown, is_behind = self.grown, bool(self.reached)
        jump = self._loop(scope, loop, passes(), members if is_over_messages else self.history)
        if is_behind and self.grown is not grown:
            self.digested.append(members)
        return jump

    def _while(self, scope: Environment, loop: ir.While) -> Jump:
        is_guard = loop in self.place.around[-3:] and self.place.kind is PointKind.CUT

        def passes() -> Iterator[None]:
            for _ in range(1 if self.source is None else _PASSES):
                undecided, handed = self.undecided, len(self.handed)
                if not self._decide(scope, loop.test, otherwise=True, guard="around" if is_guard else None):
                    return
                is_open = self.undecided > undecided
                yield None
                # A loop that waits for a reply or a person would never end.
                is_endless = isinstance(loop.test, ir.Constant)
                if is_open or (is_endless and (self.undecided > undecided or len(self.handed) > handed + 1)):
                    return

        return self._loop(scope, loop, passes(), self.history)

    def _loop(
        self, scope: Environment, loop: ir.For | ir.While, passes: Iterator[None], over: list[Any]
    ) -> Jump:
        is_tested, jump = loop is self.place.node, None
        if is_tested:
            self.grown, over = None, over[:]
        was_deciding = self.is_deciding
        self.is_deciding |= not self.reached and not self.place.takes_suffix
        for _ in passes:
            jump = self.run(scope, loop.body)
            if jump not in (None, "continue"):
                break
        self.is_deciding = was_deciding
        if is_tested and self.grown is not None:
            kept = self.grown
            if isinstance(kept, list) and all(type(one) is int for one in kept):
                kept = [self.history[index] for index in sorted(kept) if 0 <= index < len(self.history)]
            self.cut(loop, over, kept)
        if jump in (None, "continue"):
            return self.run(scope, loop.otherwise)
        return None if jump == "break" else jump

    def _with(self, scope: Environment, statement: ir.With) -> Jump:
        for manager, target in statement.items:
            value = self.evaluate(scope, manager)
            if target is not None:
                self.assign(scope, target, value)
        return self.run(scope, statement.body)

    def _try(self, scope: Environment, statement: ir.Try) -> Jump:
        """Nothing fails on an ordinary turn, so no handler runs."""
        jump = self.run(scope, statement.body)
        return self.run(scope, statement.final) or jump

    def _return(self, scope: Environment, statement: ir.Return) -> Jump:
        scope.variables[RESULT] = statement.value and self.evaluate(scope, statement.value)
        return "return"

    def _import(self, scope: Environment, statement: ir.Import) -> None:
        scope.variables[statement.binds] = self.outside.imported(scope.module, statement)

    def _global(self, scope: Environment, statement: ir.Global) -> None:
        scope.outer_names.update(statement.names)

    def _define(self, scope: Environment, statement: ir.Function) -> None:
        scope.variables[statement.name] = Closure(statement, scope)


@lru_cache(maxsize=1024)
def _leaves(block: Block) -> bool:
    """Whether a block gives up on the turn or on the message, or empties a list."""
    for statement in block:
        match statement:
            case ir.Evaluate(value=ir.Call(function=ir.Attribute(name="clear"))):
                return True
    return bool(block) and isinstance(block[-1], ir.Return | ir.Jump)


_RUNNERS: dict[type, Callable[[Executor, Environment, Any], Jump]] = {
    ir.Evaluate: Executor._evaluate,
    ir.Assign: Executor._assign,
    ir.Augment: Executor._augment,
    ir.Delete: Executor._delete,
    ir.If: Executor._if,
    ir.For: Executor._for,
    ir.While: Executor._while,
    ir.With: Executor._with,
    ir.Try: Executor._try,
    ir.Return: Executor._return,
    ir.Jump: lambda executor, scope, statement: statement.kind,
    ir.Import: Executor._import,
    ir.Global: Executor._global,
    ir.Function: Executor._define,
}
