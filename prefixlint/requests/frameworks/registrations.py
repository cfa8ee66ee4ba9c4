"""The functions that are registered on an agent after it is made, here or in a helper that is handed it.

    agent = Agent(...)
    for name in set(names):
        INSTALLERS[name](agent)      # Each holds an `@agent.tool`, or calls `agent.tool(function)`.

The statements that use the agent are followed in order. The interpreter runs those between them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import (
    assignment,
    calls,
    dicts,
    expressions,
    functions,
    limits,
    sequences,
    statements,
)
from prefixlint.interpreter.frame import CallChain, Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Dict,
    Function,
    Item,
    Items,
    Repeat,
    Unknown,
    Value,
    leaves,
    map_items,
)
from prefixlint.semantics import tools
from prefixlint.source import ir, syntax
from prefixlint.source.syntax import dotted, walk


def registered(m: Machine, made: Arguments, method: str) -> Value:
    """The list of what the agent's `method` is given. `made` is the call of its constructor.

    Decorators beside the constructor are left out, since `decorated_by` finds them.
    """

    def collect() -> Value:
        frame, body, name = _holder(made)
        found = _Follower(m, method).block(frame, body, name, is_helper=False) if name else ()
        return m.new_list(found, made.site)

    return m.later(collect)


def _holder(made: Arguments) -> tuple[Frame, Sequence[ir.Stmt], str]:
    """The frame and the statements that follow an agent's assignment, and the name of its variable."""
    frame, definition = made.frame, made.frame.definition
    if definition is None or made.node is None:
        return frame, (), ""
    factory = frame.function.routine.name if frame.function and frame.parent else None
    frame = frame.parent or frame
    body = functions.body_of(definition)
    holders = [
        node
        for node in syntax.statements(body)
        if isinstance(node, ir.Assign) and isinstance(node.value, ir.Call)
        if node.value is made.node or dotted(node.value) == factory
    ]
    if not holders:
        return frame, (), ""
    name = dotted(holders[-1].targets[0])
    if definition.kind != "function" and definition.owner is None:
        later = definition.module.definitions[definition.index + 1 :]
        body = tuple(
            node for one in later if one.kind == "statement" and name in one.text for node in one.code()
        )
    start = holders[-1].site.end_line
    return frame, [node for node in body if node.site.end_line > start], name


class _Follower:
    def __init__(self, m: Machine, method: str) -> None:
        self.m, self.method = m, method

    def block(self, outer: Frame, body: Sequence[ir.Stmt], agent: str, *, is_helper: bool = True) -> Items:
        frame = replace(outer, criterion=None, returns=[], jumps={"break": [], "continue": []})
        uses = [index for index, node in enumerate(body) if self._uses(node, agent)]
        seeds = {name.id for index in uses for name in walk(body[index]) if isinstance(name, ir.Name)}
        found: list[Item] = []
        for start, index in zip([0, *(index + 1 for index in uses)], uses, strict=False):
            if self.m.exhausted or not statements.run_for(
                self.m, frame, tuple(body[start:index]), seeds - {agent}
            ):
                break
            found += self._statement(frame, body[index], agent, is_helper)
        return tuple(found)

    def _uses(self, statement: ir.Stmt, agent: str) -> bool:
        """Whether it names the method, or hands the agent to a call for that call's effect."""
        for node in syntax.statements((statement,)):
            call = node.value if isinstance(node, ir.Evaluate) else None
            if isinstance(call, ir.Call) and _position(call, agent) is not None:
                return True
            named = node.decorators if isinstance(node, ir.Function) else (call,) if call else ()
            if any(dotted(one) == f"{agent}.{self.method}" for one in named):
                return True
        return False

    def _statement(self, frame: Frame, statement: ir.Stmt, agent: str, is_helper: bool) -> Items:
        m, follow = self.m, partial(self.block, agent=agent, is_helper=is_helper)
        match statement:
            case ir.Function():
                return (expressions.evaluate(m, frame, statement),) if is_helper else ()
            case ir.Evaluate(value=ir.Call() as call) if dotted(call) == f"{agent}.{self.method}":
                return tuple(expressions.delay(m, frame, one) for one in call.arguments[:1])
            case ir.Evaluate(value=ir.Call() as call):
                helpers = self._callees(frame, call)
                return tuple(item for one in helpers for item in self._enter(frame, one, call, agent))
            case ir.For():

                def one_pass(member: Value) -> Items:
                    inner = frame.snapshot()
                    assignment.assign(m, inner, statement.target, member)
                    return follow(inner, statement.body)

                site = statement.iterable.site
                items = sequences.members(m, expressions.delay(m, frame, statement.iterable), frame, site)
                placed = tuple(
                    replace(item, site=site) if isinstance(item, Repeat) else item for item in items
                )
                passes = map_items(placed, one_pass)
                return passes if next(leaves(passes), None) else ()
        found = tuple(item for block in syntax.blocks(statement) for item in follow(frame, block))
        if found and isinstance(statement, ir.If):
            return (Repeat(found, source=Unknown("a condition", statement.site, "setting")),)
        return found

    def _callees(self, frame: Frame, call: ir.Call) -> Iterator[Function]:
        """The functions that a call may run. From a table under an unknown key, it is every entry."""
        m = self.m
        callee = expressions.delay(m, frame, call.function)
        options, written = list(m.options(callee)), getattr(callee, "expr", None)
        if isinstance(written, ir.Subscript) and not any(isinstance(one, Function) for one in options):
            tables = (
                one for one in m.options(expressions.delay(m, frame, written.value)) if isinstance(one, Dict)
            )
            entries = (dicts.view(m, table, "values", frame, call.site) for table in tables)
            options = [m.force(entry) for items in entries for entry in leaves(items)]
        return (one for one in options if isinstance(one, Function))

    def _enter(self, caller: Frame, helper: Function, call: ir.Call, agent: str) -> Items:
        m, routine, position = self.m, helper.routine, _position(call, agent)
        stack, node = caller.chain.stack, routine.node
        if routine in stack or len(stack) >= limits.CALL_DEPTH or node is None:
            return ()
        names = [one.name for one in tools.own_parameters(helper)]
        name = position if isinstance(position, str) else next(iter(names[position:]), "")
        frame = Frame(
            helper.closure.module,
            routine.definition,
            functions.bind(m, helper, node, calls.arguments_of(m, caller, call)),
            parent=helper.closure if routine.inline else None,
            function=helper,
            kept=caller.kept,
            chain=CallChain((*stack, routine)),
        )
        return self.block(frame, node.body, name)


def _position(call: ir.Call, agent: str) -> int | str | None:
    """The index or keyword of the argument that is the agent."""
    given: list[tuple[int | str | None, ir.Expr]] = [*enumerate(call.arguments), *call.keywords]
    return next((key for key, one in given if not isinstance(one, ir.Call) and dotted(one) == agent), None)
