"""Passing an agent's request through its middleware, as LangChain does before each call to the model.

A request is held as an object of the library's class, with the fields that are known laid over it. Each hook
is called with a handler that returns the request it is given, so that the hook's result is what it would
send.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.libraries import Middleware, Object
from prefixlint.index.frameworks import split_name
from prefixlint.interpreter import merging, objects, sequences, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.routines import Routine
from prefixlint.interpreter.values import (
    EMPTY,
    MISSING,
    NONE,
    Arguments,
    Choice,
    Concat,
    Const,
    Dict,
    Form,
    Function,
    Instance,
    List,
    Native,
    ReasonCode,
    Repeat,
    Shape,
    Unknown,
    Value,
    derived,
    leaves,
    map_items,
)
from prefixlint.model.site import Site
from prefixlint.requests.fields import fields_of
from prefixlint.requests.frameworks import callbacks, graph_state, options, slots
from prefixlint.requests.frameworks.described import DescribedObject
from prefixlint.requests.piece_writer import PieceWriter

SYSTEM, TOOLS, MESSAGES = "system_prompt", "tools", "messages"
_SYSTEM_MESSAGE = "system_message"

_CHANGES = {
    SYSTEM: (f"{SYSTEM}=", f".{SYSTEM} =", f"{_SYSTEM_MESSAGE}=", f".{_SYSTEM_MESSAGE} ="),
    MESSAGES: (f"{MESSAGES}=", f".{MESSAGES} ="),
    # Each call of `override` is read on its own too. Here each would double the tools that are written out.
    TOOLS: (f".{TOOLS} =",),
}
"""How the source of a hook that changes a field is spelt."""

_RequestFields = dict[str, Value]


def row_of(m: Machine, value: Value | None) -> Middleware | None:
    """The middleware whose request this is."""
    if isinstance(value, Unknown) and value.is_library and value.arguments is None:
        return m.world.frameworks.middleware_of(value.name)
    return None


def overridden(w: PieceWriter, row: Middleware, request: Unknown, arguments: Arguments) -> Unknown:
    """The copy of a request that `request.override(...)` returns."""
    fields = _fields(w, row, request) | arguments.keywords
    if _SYSTEM_MESSAGE in arguments.keywords:
        fields[SYSTEM] = w.m.later(partial(_content, w, row, arguments.keywords[_SYSTEM_MESSAGE]))
    return _request(w, row, fields)


def sent_by_override(w: PieceWriter, row: Middleware, request: Unknown, arguments: Arguments) -> Value:
    """The fields that a hook sends, where its agent is out of sight.

    The hook is read up to one call of `override`. On the paths that pass it by, the tools stay as they were.
    """
    fields = _fields(w, row, overridden(w, row, request, arguments))
    if TOOLS in arguments.keywords:
        for fork, arm in arguments.frame.path:
            if fork.kind == "condition" and fork.node is not None:
                pair: list[Value] = [derived(request, TOOLS, request.site)] * 2
                pair[min(arm, 1)] = fields[TOOLS]
                fields[TOOLS] = _at_the_new_list(w.m, Choice(fork, tuple(pair)), MISSING)
    return w.m.new_table(fields, w.site)


def _at_the_new_list(m: Machine, tools: Value, old: Value) -> Value:
    """The choice of tools, with its site moved to the list that the hook makes."""
    if not isinstance(tools, Choice):
        return tools
    lists = (one for arm in tools.arms if arm is not old for one in m.options(arm) if isinstance(one, List))
    site = next((one.site for one in lists if one is not m.force(old)), tools.fork.site)
    return Choice(replace(tools.fork, site=site), tools.arms)


def _request(w: PieceWriter, row: Middleware, fields: Mapping[str, Value]) -> Unknown:
    request, known = callbacks.handed(row.request, w.site), dict(fields)
    if SYSTEM in fields:
        known[_SYSTEM_MESSAGE] = Native(attribute=partial(_of_system_message, w, fields[SYSTEM]))
    return replace(request, shadow=w.m.new_table(known, w.site, (replace(request),)))


def _fields(w: PieceWriter, row: Middleware, request: Unknown) -> _RequestFields:
    """The fields that have been set on a request, by `override` or by assignment."""
    fields = w.m.named_entries(request.shadow) if request.shadow else {}
    message = fields.pop(_SYSTEM_MESSAGE, None)
    if message is not None and not isinstance(message, Native):
        fields[SYSTEM] = w.m.later(partial(_content, w, row, message))
    return fields


def _of_system_message(w: PieceWriter, content: Value, name: str, site: Site) -> Value:
    m = w.m

    def as_text(one: Value) -> Value:
        if not isinstance(one, List):
            return one
        blocks = sequences.members(m, one, w.frame, site)
        return Concat(map_items(blocks, lambda block: (m.later(partial(text_of_block, block)),)))

    def text_of_block(block: Value) -> Value:
        return m.each(block, lambda one: options.at(w, one, "text") if isinstance(one, Dict) else one)

    def as_blocks(one: Value) -> Value:
        block = m.new_table({"type": Const("text"), "text": one}, site)
        return one if isinstance(one, List) else m.new_list((block,), site)

    if name in ("text", "content_blocks"):
        return m.each(content, as_text if name == "text" else as_blocks)
    return content if name == "content" else Unknown("a part of a message", site, name=name)


def _content(w: PieceWriter, row: Middleware, message: Value) -> Value:
    def content(one: Value) -> Value:
        if isinstance(one, Native):
            return objects.attribute(w.m, one, "content", w.site, w.frame)
        if isinstance(one, Unknown) and one.name in row.appends and (given := one.arguments):
            earlier = _content(w, row, given.get(0, _SYSTEM_MESSAGE) or NONE)
            old = _of_system_message(w, earlier, "text", w.site)
            added = text.place(w.m, given.get(1, "text") or EMPTY, given.site, given.frame, among_words=True)
            return Concat((old, Const("\n\n", given.site), added))
        fields = fields_of(w, one)
        return merging.or_else(w.m, fields("content"), lambda: fields("content_blocks")) if fields else one

    return w.m.each(message, content)


def applied(w: PieceWriter, agent: DescribedObject) -> DescribedObject:
    """The agent, with the system text, tools and earlier turns that its middleware leaves."""
    m, row = w.m, agent.row
    if not isinstance(row, Object) or row.middleware not in agent.known:
        return agent
    # A list that is built on several paths holds each of its members once for each path.
    members = w.possible_members(agent.known[row.middleware])
    listed = list({one.site if isinstance(one, Instance) else one: one for one in members}.values())
    turns = Unknown("earlier turns", agent.site, name=MESSAGES, shape=Shape(Form.LIST))
    start: _RequestFields = {
        SYSTEM: agent.known.get(SYSTEM, EMPTY),
        TOOLS: agent.known.get(TOOLS, m.new_list((), agent.site)),
        MESSAGES: m.new_list((Repeat((derived(turns, "", agent.site),), source=turns),), agent.site),
    }
    fields = dict(start)
    for hooks in m.world.frameworks.middleware:
        for hook in _hooks(w, listed, hooks.updates):
            if hooks.removal in hook.routine.text:
                fields[MESSAGES] = m.later(partial(_updated, w, hooks, hook, fields[MESSAGES]))
        for hook in _hooks(w, listed, (*hooks.wraps, *hooks.instructs)):
            fields = _through(w, hooks, hook, fields)
    changed = {name: value for name, value in fields.items() if value is not start[name]}
    return replace(agent, known=agent.known | changed)


def _hooks(w: PieceWriter, listed: list[Value], names: tuple[str, ...]) -> Iterator[Function]:
    for one in listed:
        if isinstance(one, Function) and not one.routine.decorators.isdisjoint(names):
            yield one
        elif isinstance(one, Instance):
            members = ((name, one.cls.lookup(name)) for name in names)
            for name in [name for name, found in members if found and isinstance(found[1], Routine)][:1]:
                bound = w.m.options(objects.attribute(w.m, one, name, one.site, w.frame))
                yield from [method for method in bound if isinstance(method, Function)][:1]


def _through(w: PieceWriter, row: Middleware, hook: Function, fields: _RequestFields) -> _RequestFields:
    """The fields of a request once one hook has handled it."""
    m = w.m

    def request() -> Unknown:
        return graph_state.within(m, hook, _request(w, row, fields))

    if not hook.routine.decorators.isdisjoint(row.instructs):
        return fields | {SYSTEM: m.later(lambda: _content(w, row, slots.call(w, hook, request())))}

    def as_sent(arguments: Arguments) -> Value:
        return m.each(arguments.get(0, "request") or NONE, snapshot)

    def snapshot(one: Value) -> Value:
        return _request(w, row, _fields(w, row, one)) if isinstance(one, Unknown) and row_of(m, one) else one

    sent = m.later(lambda: slots.call(w, hook, request(), Native(as_sent)))

    def field(name: str) -> Value:
        def of(one: Value) -> Value:
            known = _fields(w, row, one) if isinstance(one, Unknown) and row_of(m, one) else {}
            if name == SYSTEM and isinstance(one, Unknown) and one.reason is ReasonCode.OUT_OF_BUDGET:
                return Concat((fields[name], one))
            return known.get(name, fields[name])

        value = m.each(sent, of)
        return _at_the_new_list(m, value, fields[name]) if name == TOOLS else value

    # Most hooks leave most fields alone, and running one for nothing would multiply the paths.
    source = hook.owner.definition.module.text if hook.owner else hook.routine.text
    touched = [name for name, spellings in _CHANGES.items() if any(one in source for one in spellings)]
    return fields | {name: m.later(partial(field, name)) for name in touched}


def _updated(w: PieceWriter, row: Middleware, hook: Function, messages: Value) -> Value:
    """The stored messages, after a hook that may clear them and put others in their place."""
    m = w.m
    state = m.new_table({MESSAGES: messages}, w.site, (Unknown("the state of a graph", w.site, "parameter"),))

    def after(changes: Value) -> Value:
        new = m.force(options.at(w, changes, MESSAGES))
        items = w.members(new) if isinstance(new, List) else ()
        first = m.force(next(leaves(items[:1]), MISSING))
        is_cleared = isinstance(first, Unknown) and split_name(first.name)[1] == row.removal
        return m.new_list(items[1:], w.site) if is_cleared and isinstance(items[0], Value) else messages

    return m.each(slots.call(w, hook, state, callbacks.handed("langgraph.runtime.Runtime", w.site)), after)
