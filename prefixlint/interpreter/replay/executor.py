"""Evaluating statements and expressions eagerly, on one path.

An expression that fails gives an unseen value, and the replay goes on. A condition that cannot be decided
goes towards the place under test, and otherwise along the path on which the function carries on.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal

from prefixlint.interpreter.replay import library, operations
from prefixlint.interpreter.replay.conversation import ORDINARY_LENGTH
from prefixlint.interpreter.replay.sites import Kind
from prefixlint.interpreter.replay.state import State
from prefixlint.interpreter.replay.values import (
    UNSET,
    Closure,
    Guess,
    Library,
    Scope,
    Size,
    Table,
    Unseen,
    known,
)
from prefixlint.source import ir
from prefixlint.source.syntax import is_inequality, last_name

Block = tuple[ir.Stmt, ...]
Jump = Literal["break", "continue", "return", "raise"] | None
Guard = Literal["around", "ahead"]
"""A condition that holds the place under test, or one that leaves the function before it."""

RESULT = "<result>"

_CALL_DEPTH = 4
"""Helpers that are entered below the replayed function."""

_PASSES = 4 * ORDINARY_LENGTH
"""Of one `while` loop, which is enough to take the conversation apart."""

_FAILURES = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What Python's own operations raise on values that the replay has guessed."""


class ArrivedError(Exception):
    """Ends the search for the stored history, at the place under test."""


class Executor(State):
    _on_the_way = True
    """The function that is running holds the place under test, or a call that leads to it."""

    def evaluate(self, scope: Scope, expr: ir.Expr) -> Any:
        self.spend(1)
        try:
            value = _EVALUATORS[type(expr)](self, scope, expr)
        except _FAILURES:
            value = Unseen()
        if expr is self.place.node:
            self._arrive(expr)
        return value

    def _arrive(self, node: ir.Node) -> None:
        self.reached.add(node)
        if self.source is None:
            raise ArrivedError

    def _constant(self, scope: Scope, expr: ir.Constant) -> Any:
        value = expr.value
        if type(value) is not int:
            return value
        return self.outside.within_reach(value) if value >= 0 else -self.outside.within_reach(-value)

    def _name(self, scope: Scope, expr: ir.Name) -> Any:
        owner: Scope | None = scope
        while owner is not None:
            if expr.id in owner.variables:
                return owner.variables[expr.id]
            owner = owner.parent
        path = scope.module.path, expr.id
        if path not in self.globals:
            self.globals[path] = self.adopt(self.outside.global_(scope.module, expr.id))
        return self.globals[path]

    def _text(self, scope: Scope, expr: ir.Text) -> Any:
        values = (self.evaluate(scope, one.value if isinstance(one, ir.Slot) else one) for one in expr.parts)
        return self.joined("", values)

    def _attribute(self, scope: Scope, expr: ir.Attribute) -> Any:
        return operations.attribute(self, self.evaluate(scope, expr.value), expr.name)

    def _bounds(self, scope: Scope, index: ir.Slice, *, in_text: bool = False) -> slice:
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

    def _subscript(self, scope: Scope, expr: ir.Subscript) -> Any:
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

    def _spread(self, scope: Scope, items: tuple[ir.Expr, ...]) -> list[Any]:
        values: list[Any] = []
        for item in items:
            if isinstance(item, ir.Starred):
                values += self.paid(self.as_list(self.evaluate(scope, item.value)))
            else:
                values.append(self.evaluate(scope, item))
        return values

    def _display(self, scope: Scope, expr: ir.Display) -> Any:
        values = self._spread(scope, expr.items)
        return tuple(values) if expr.kind == "tuple" else values

    def _dict(self, scope: Scope, expr: ir.DictDisplay) -> Any:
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

    def _comprehension(self, scope: Scope, expr: ir.Comprehension) -> Any:
        inner = Scope(scope.module, parent=scope)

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

    def _operation(self, scope: Scope, expr: ir.Operation) -> Any:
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

    def _unary(self, scope: Scope, expr: ir.Unary) -> Any:
        if expr.operator == "not":
            return self._test(scope, expr)
        value = self.as_number(self.evaluate(scope, expr.operand))
        return operations.like(-value, [value]) if expr.operator == "-" else value

    def _test(self, scope: Scope, expr: ir.Expr) -> Any:
        truth = self._truth(scope, expr, None)
        return Unseen() if truth is None else truth

    def _truth(self, scope: Scope, test: ir.Expr, guard: Guard | None) -> bool | None:
        match test:
            case ir.Operation(operator="and" | "or"):
                settles, is_open = test.operator == "or", False
                awaits = self.awaits_event, self.awaits_answer
                for operand in test.operands:
                    truth = self._truth(scope, operand, guard)
                    if truth is settles and self.source is not None:
                        self.awaits_event, self.awaits_answer = awaits
                        return settles
                    is_open |= truth is None
                return None if is_open else not settles
            case ir.Unary(operator="not"):
                truth = self._truth(scope, test.operand, guard)
                return None if truth is None else not truth
            case ir.Compare():
                left, right = (self._tested(scope, side, guard) for side in (test.left, test.right))
                truth = None
                with suppress(*_FAILURES):
                    truth = (
                        None if self.source is None else operations.compare(self, test.operator, left, right)
                    )
                if type(left) is Guess and getattr(test.left, "operator", "") == "%":
                    truth = None  # A counter, whose value on this turn is not known.
                if truth is None and guard and _counts(test) and getattr(left, "message", None) is None:
                    self.awaits_event |= guard == "around"
                    self.awaits_answer = True
                return truth
        value = self._tested(scope, test, guard)
        if type(value) is not Unseen:
            return bool(value)
        if value.message is not None:
            # A flag that the model's messages lack, such as `pinned`, is not set.
            return False if guard != "around" and _is_lookup(test) else None
        if guard and (value.given or "()" in value.path or (value.path and isinstance(test, ir.Call))):
            self.awaits_answer = True
            self.awaits_event |= guard == "ahead" and any(known(one) is self.history for one in value.given)
        return None

    def _tested(self, scope: Scope, expr: ir.Expr, guard: Guard | None) -> Any:
        """Only for a guard of the place under test is it worth looking for the value of a setting."""
        value = known(self.evaluate(scope, expr))
        is_setting = type(value) is Unseen and not value.given and self.source is not None
        if not is_setting or not (guard == "around" or (guard and value.path in self.outside.guesses)):
            return value
        setting = self.outside.switch(value)
        return value if setting is UNSET else setting

    def _decide(self, scope: Scope, test: ir.Expr, *, otherwise: bool, guard: Guard | None = None) -> bool:
        was_deciding, self.is_deciding = self.is_deciding, self.is_deciding or guard == "around"
        truth = self._truth(scope, test, guard)
        self.is_deciding = was_deciding
        if truth is not None and not (guard and self.source is None):
            self.is_turned_away |= guard == "around" and truth is not otherwise and self.holder is not None
            return truth
        self.undecided += 1
        return otherwise

    def _conditional(self, scope: Scope, expr: ir.Conditional) -> Any:
        guard: Guard | None = "around" if expr in self.way else None
        holds = self._decide(scope, expr.test, otherwise=expr.otherwise not in self.way, guard=guard)
        return self.evaluate(scope, expr.then if holds else expr.otherwise)

    def _walrus(self, scope: Scope, expr: ir.Walrus) -> Any:
        scope.variables[expr.name] = self.evaluate(scope, expr.value)
        return scope.variables[expr.name]

    def _yield(self, scope: Scope, expr: ir.Yield) -> Any:
        scope.yielded += self._spread(scope, (expr.value,))
        self.grown = scope.yielded

    # Calls

    def _call(self, scope: Scope, expr: ir.Call) -> Any:
        written = expr.function
        is_method = isinstance(written, ir.Attribute)
        owner = self.evaluate(scope, written.value if isinstance(written, ir.Attribute) else written)
        given, named = self._spread(scope, expr.arguments), {}
        for keyword, argument in expr.keywords:
            value = self.evaluate(scope, argument)
            if keyword is not None:
                named[keyword] = value
            elif isinstance(value := known(value), Table):
                named |= {key: one for key, one in value.items() if isinstance(key, str)}
        for _, call, definition in self.route.calls:
            if call is expr:
                return self._enter(self.outside.closure(definition, owner), given, named)
        if not is_method:
            return self.call(owner, given, named, expr)
        name = last_name(written)
        is_module = type(owner) is Unseen and name == "copy" and given
        result = UNSET if is_module else library.method(self, owner, name, given, named, expr)
        if result is not UNSET:
            return result
        if type(known(owner)) is not Unseen and not isinstance(owner, Library):
            return self._unread(Unseen(), [owner, *given], named, expr)
        return self.call(operations.attribute(self, owner, name), given, named, expr)

    def call(self, callee: Any, given: list[Any], named: dict[str, Any], node: ir.Call) -> Any:
        target = callee
        if type(callee) is Unseen and self._is_worth_reading(callee, [*given, *named.values()], node):
            target = self.outside.code(callee) or callee
        if isinstance(target, Library):

            def apply(function: Any, *values: Any) -> Any:
                return self.call(function, list(values), {}, node)

            result = library.function(self, target.name, given, named, node, apply)
            if result is not UNSET:
                return result
        elif isinstance(target, Closure) and self.depth < _CALL_DEPTH:
            self._hand_over([*given, *named.values()], node)
            result = self._enter(target, given, named)
            # A helper that the replay cannot follow to its end still passes on what it is given.
            if type(known(result)) is not Unseen or result.path or result.given:
                return result
        return self._unread(callee if type(callee) is Unseen else Unseen(), given, named, node)

    def _is_worth_reading(self, callee: Unseen, values: list[Any], node: ir.Call) -> bool:
        if node is self.place.node and self.place.kind is Kind.CUT:
            return True
        if self.source is None:
            return last_name(node.function) in ("deepcopy", "copy", "cast")
        if self.reached and self.place.takes_suffix:
            return False  # What follows the cut passes the list on.
        if callee.parent is not None and callee.parent.path == ("self",) and len(self.source) > 1:
            text = self.outside.method_text(last_name(node.function))
            if self.source[: len(callee.path)] != callee.path and f"self.{self.source[1]}" in text:
                return True
        # Finding the class of an object is costly, and mostly leads to the client that sends.
        is_near = len(callee.path) <= (2 if callee.path[:1] == ("self",) else 3) and "()" not in callee.path
        is_global = bool(callee.path) and str(callee.path[0]).endswith((".py", ".ipynb"))
        is_own = callee.path[:1] in (("self",), ("cls",))
        return is_near and (is_global or is_own) and self.holds_messages(values)

    def _enter(self, closure: Closure, given: list[Any], named: dict[str, Any]) -> Any:
        node, named = closure.node, dict(named)
        scope = Scope(closure.scope.module, parent=closure.scope)
        given = list(given) if closure.receiver is UNSET else [closure.receiver, *given]
        for parameter in node.parameters:
            value: Any
            if parameter.kind == "args":
                value, given = tuple(given), []
            elif parameter.kind == "kwargs":
                value = Table(named)
            elif parameter.kind == "positional" and given:
                value = given.pop(0)
            elif parameter.name in named:
                value = named.pop(parameter.name)
            else:
                value = self.evaluate(closure.scope, parameter.default) if parameter.default else Unseen()
            scope.variables[parameter.name] = value
        site, self.depth = self.site, self.depth + 1
        was_on_the_way, self._on_the_way = self._on_the_way, node in self.way
        try:
            jump = self.run(scope, node.body)
        finally:
            self.site, self.depth, self._on_the_way = site, self.depth - 1, was_on_the_way
        if node.is_generator:
            return scope.yielded
        return Unseen() if jump == "raise" else scope.variables.get(RESULT)

    def _hand_over(self, values: list[Any], node: ir.Call) -> list[Any] | None:
        """Note the list of messages among a call's arguments, or in a dict that is one."""
        values = [known(value) for value in values]
        values += [known(one) for value in values if isinstance(value, Table) for one in value.values()]
        found = next((one for one in values if isinstance(one, list) and self.holds_messages(one)), None)
        self.hands_on |= found is not None
        if found is not None and found is not self.history:
            self.handed[node.site] = self.paid(found[:])
        return found

    def _unread(self, callee: Unseen, given: list[Any], named: dict[str, Any], node: ir.Call) -> Any:
        values = [*given, *named.values()]
        if self.source is not None and (*callee.path, "()") == self.source:
            return self.member(callee, "()")
        if not self.holds_messages(values):
            if "content" in named or "role" in named:
                return Unseen(children=dict(named.items()), stamp=self.stamp())
            result = self.member(callee, "()")
            if type(result) is Unseen and not callee.path:
                result.path, result.stamp = (node.site, "()"), self.stamp()
                return self.adopt(result)
            if type(result) is Unseen:
                result.stamp = self.stamp()
            return result
        listed = self._hand_over(values, node)
        source = self.source or ()
        if listed is not None and source[-1:] == ("()",) and callee.path[:-1] == source[:-2]:
            self.saved = listed[:]
        return Unseen(given=tuple(values), children=dict(named.items()), stamp=self.stamp())

    # Statements

    def run(self, scope: Scope, block: Block) -> Jump:
        for statement in block:
            self.spend(1)
            self.site = statement.site
            self.executed.add(statement.site)
            if self._on_the_way:
                self.outer = statement.site
            jump: Jump = None
            try:  # noqa: SIM105 - `suppress` would double the cost of a statement
                jump = _RUNNERS.get(type(statement), Executor._skip)(self, scope, statement)
            except _FAILURES:
                pass
            if statement is self.place.node:
                self._arrive(statement)
            if jump:
                return jump
        return None

    def _skip(self, scope: Scope, statement: ir.Stmt) -> None:
        return None

    def assign(self, scope: Scope, target: ir.Expr, value: Any) -> None:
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

    def _unpack(self, scope: Scope, target: ir.Display, value: Any) -> None:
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

    def _evaluate(self, scope: Scope, statement: ir.Evaluate) -> None:
        self.evaluate(scope, statement.value)

    def _assign(self, scope: Scope, statement: ir.Assign) -> None:
        if statement.value is not None:
            value = self.evaluate(scope, statement.value)
            if isinstance(statement.value, ir.Operation | ir.Text | ir.Display) and self.holds_messages(
                value
            ):
                self.grown = value if isinstance(value, list | str) else self.grown
            for target in statement.targets:
                self.assign(scope, target, value)

    def _augment(self, scope: Scope, statement: ir.Augment) -> None:
        old, operand = self.evaluate(scope, statement.target), self.evaluate(scope, statement.value)
        if statement.operator == "+" and any(isinstance(known(one), list) for one in (old, operand)):
            members = self.as_list(old)
            members.extend(self.paid(self.as_list(operand)))
            self.grown = members
        else:
            self.assign(scope, statement.target, operations.binary(self, statement.operator, old, operand))

    def _delete(self, scope: Scope, statement: ir.Delete) -> None:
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

    def _if(self, scope: Scope, statement: ir.If) -> Jump:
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

    def _for(self, scope: Scope, loop: ir.For) -> Jump:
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

    def _while(self, scope: Scope, loop: ir.While) -> Jump:
        is_guard = loop in self.place.around[-3:] and self.place.kind is Kind.CUT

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

    def _loop(self, scope: Scope, loop: ir.For | ir.While, passes: Iterator[None], over: list[Any]) -> Jump:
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

    def _with(self, scope: Scope, statement: ir.With) -> Jump:
        for manager, target in statement.items:
            value = self.evaluate(scope, manager)
            if target is not None:
                self.assign(scope, target, value)
        return self.run(scope, statement.body)

    def _try(self, scope: Scope, statement: ir.Try) -> Jump:
        """Nothing fails on an ordinary turn, so no handler runs."""
        jump = self.run(scope, statement.body)
        return self.run(scope, statement.final) or jump

    def _return(self, scope: Scope, statement: ir.Return) -> Jump:
        scope.variables[RESULT] = statement.value and self.evaluate(scope, statement.value)
        return "return"

    def _import(self, scope: Scope, statement: ir.Import) -> None:
        scope.variables[statement.binds] = self.outside.imported(scope.module, statement)

    def _global(self, scope: Scope, statement: ir.Global) -> None:
        scope.outer_names.update(statement.names)

    def _define(self, scope: Scope, statement: ir.Function) -> None:
        scope.variables[statement.name] = Closure(statement, scope)


@lru_cache(maxsize=1024)
def _leaves(block: Block) -> bool:
    """Whether a block gives up on the turn or on the message, or empties a list."""
    for statement in block:
        match statement:
            case ir.Evaluate(value=ir.Call(function=ir.Attribute(name="clear"))):
                return True
    return bool(block) and isinstance(block[-1], ir.Return | ir.Jump)


def _counts(test: ir.Compare) -> bool:
    """`used > limit`, or `turn % 20 == 0`."""
    return is_inequality(test) or (isinstance(test.left, ir.Operation) and test.left.operator == "%")


def _is_lookup(test: ir.Expr) -> bool:
    return isinstance(test, ir.Call) and last_name(test.function) in ("get", "getattr")


def _unmodelled(executor: Executor, scope: Scope, expr: ir.Expr) -> Any:
    return Unseen()


_EVALUATORS: dict[type, Callable[[Executor, Scope, Any], Any]] = {
    ir.Constant: Executor._constant,
    ir.Name: Executor._name,
    ir.Text: Executor._text,
    ir.Attribute: Executor._attribute,
    ir.Subscript: Executor._subscript,
    ir.Call: Executor._call,
    ir.Display: Executor._display,
    ir.DictDisplay: Executor._dict,
    ir.Comprehension: Executor._comprehension,
    ir.Operation: Executor._operation,
    ir.Unary: Executor._unary,
    ir.Compare: Executor._test,
    ir.Conditional: Executor._conditional,
    ir.Walrus: Executor._walrus,
    ir.Yield: Executor._yield,
    ir.Function: lambda executor, scope, expr: Closure(expr, scope),
    **dict.fromkeys((ir.Library, ir.Slice, ir.Starred, ir.Opaque), _unmodelled),
}

_RUNNERS: dict[type, Callable[[Executor, Scope, Any], Jump]] = {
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
