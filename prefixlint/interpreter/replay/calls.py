"""Calls in a replay: entering the project's helpers, and noting what is handed to code that is not read."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, Literal

from prefixlint.interpreter.predicates import Block
from prefixlint.interpreter.replay import library, operations
from prefixlint.interpreter.replay.expressions import Evaluator
from prefixlint.interpreter.replay.sites import PointKind
from prefixlint.interpreter.replay.values import (
    UNSET,
    Closure,
    Environment,
    Library,
    Table,
    Unseen,
    known,
)
from prefixlint.source import ir
from prefixlint.source.syntax import last_name

Jump = Literal["break", "continue", "return", "raise"] | None

RESULT = "<result>"

_CALL_DEPTH = 4
"""Helpers that are entered below the replayed function."""


class CallEvaluator(Evaluator):
    _on_the_way = True
    """The function that is running holds the place under test, or a call that leads to it."""

    @abstractmethod
    def run(self, scope: Environment, block: Block) -> Jump: ...

    def _call(self, scope: Environment, expr: ir.Call) -> Any:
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
        if node is self.place.node and self.place.kind is PointKind.CUT:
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
        scope = Environment(closure.scope.module, parent=closure.scope)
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
        if found is not None:
            self.takers.add(node.site)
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
