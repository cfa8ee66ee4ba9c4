"""The state of a LangGraph graph, through which one step hands values to another.

    def retrieve(state): return {"context": index.search(state["question"])}
    def answer(state): return model.invoke([SystemMessage(RULES + state["context"]), *state["messages"]])

A step writes a key by returning it, in a dict or in `Command(update=...)`. The edges are not read, so a
reader may see what any step writes. Messages are added to, and not replaced, so they are left as history.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.frameworks import is_imported
from prefixlint.interpreter import dicts, functions, limits, provenance, text
from prefixlint.interpreter.criterion import Criterion
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    Arguments,
    Const,
    Function,
    Instance,
    Unknown,
    Value,
    Volatile,
    derived,
)
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import constant_text, dotted, last_name, walk

CLASS = "langgraph.State"
"""What library files call the state, whose real class is the project's own."""

_WRITING = "running the steps that write a key"


def within(m: Machine, reader: Function, request: Unknown) -> Unknown:
    """A copy of a middleware's request, with the `state` that this function reads."""
    own = replace(request, children=None, shadow=request.shadow and m.copy(request.shadow))
    table = dicts.as_dict(m, own)
    assert table is not None
    state = as_read_by(
        m, reader, replace(derived(request, "state", request.site), children=None, shadow=None)
    )
    table.initial = replace(m.entries(table), known={**m.entries(table).known, "state": state})
    return own


def as_read_by(m: Machine, reader: Function, state: Unknown) -> Unknown:
    """The state, with what the project writes under each key that the function names."""
    node, unseen = reader.routine.node, replace(state)
    keys = sorted({key for one in walk(node) if (key := _key_read(one))} - {"messages"}) if node else []
    if keys and _WRITING not in m.expanding:
        table = dicts.as_dict(m, state)
        assert table is not None
        known = {key: m.later(partial(_value, m, reader, unseen, key)) for key in keys}
        table.initial = replace(m.entries(table), known={**known})
    return state


def _key_read(node: ir.Node) -> str | None:
    if isinstance(node, ir.Call) and last_name(node.function) == "get" and node.arguments:
        return constant_text(node.arguments[0])
    return constant_text(node.index) if isinstance(node, ir.Subscript) else None


def _value(m: Machine, reader: Function, state: Unknown, key: str) -> Value:
    """What a reader may find under a key of the state: any of the values that steps write there."""
    m.refuse_probe()
    earlier = derived(state, key, state.site)
    written = [one for value in _written(m, reader, key) for one in m.options(value)]
    texts = [one for one in written if isinstance(one, Volatile) or (text.is_text(one) and not _is_word(one))]
    if len(texts) == len(written) == 1:
        return texts[0]
    # Which step wrote last changes as the graph runs. A request's state is known to change as it is.
    changing = Unknown("the state of a graph", state.site, "opaque", f"{CLASS}.{key}", True)
    if texts or (written and not state.is_library):
        constants = [changing] if any(isinstance(one, Const) and one not in texts for one in written) else []
        others = [one for one in written if not isinstance(one, Const) or one in texts]
        return m.one_of([*others, *constants], state.site, changing)
    return earlier


def _is_word(value: Value) -> bool:
    return isinstance(value, Const) and " " not in str(value.value)


def _written(m: Machine, reader: Function, key: str) -> Iterator[Value]:
    if not key.isidentifier():
        return
    libraries = [library for library, row in m.world.frameworks.callbacks if CLASS in row.parameters]
    pattern = re.compile(rf"""{key}(?<=["']{key})["']\s*:""")
    found = m.project.definitions_matching(key, pattern)
    # A middleware that writes the key itself is in no graph with the other writers.
    receiver = reader.receiver
    own = [one.definition for one in receiver.cls.lineage] if isinstance(receiver, Instance) else []
    for definition in [one for one in found if one.owner in own] or found:
        is_step = definition.kind == "function" and re.search(
            r"\bstate\b|State\b|\bCommand\(", definition.text
        )
        if is_step and any(is_imported(one, definition.module.text) for one in libraries) and not m.exhausted:
            criterion = _Writes(key)
            criterion.mark(functions.body_of(definition))
            if criterion.enclosing:
                run = m.later(partial(_run, m, definition, criterion))
                m.within(limits.STEPS_PER_CALLER, partial(m.force, run))
                yield from criterion.values


def _run(m: Machine, definition: Definition, criterion: _Writes) -> Value:
    m.expanding.add(_WRITING)
    try:
        functions.run_definition(m, definition, Frame(None), criterion)
    finally:
        m.expanding.discard(_WRITING)
    return Const(None)


def _is_from_a_model(frame: Frame, node: ir.Node) -> bool:
    """Whether it is an argument of a tool."""
    if frame.function is None or not isinstance(node, ir.Name):
        return False
    routine = frame.function.routine
    return node.id in routine.parameters and not load_conventions().tools.isdisjoint(routine.decorators)


class _Writes(Criterion):
    def __init__(self, key: str) -> None:
        super().__init__()
        self._key = key
        self._wanted: set[ir.Node] = set()
        self.values: list[Value] = []

    def wants(self, node: ir.Node) -> bool:
        changes = node.value if isinstance(node, ir.Return) else None
        if isinstance(node, ir.Call) and dotted(node).endswith("Command"):
            changes = dict(node.keywords).get("update")
        if isinstance(changes, ir.DictDisplay):
            self._wanted.update(value for key, value in changes.entries if constant_text(key) == self._key)
        return node in self._wanted

    def sends(self, node: ir.Node) -> bool:
        return False

    def saw(self, m: Machine, frame: Frame, node: ir.Node, value: Value) -> None:
        if self._counts(node) or _is_from_a_model(frame, node):
            hole = provenance.state_hole("a running count" if self._counts(node) else "the state", node.site)
            value = Volatile(replace(hole, confidence="medium"))
        self.values.append(value)

    def _counts(self, node: ir.Node) -> bool:
        match node:
            case ir.Operation(operator="+" | "-", operands=(old, ir.Constant(value=int()))):
                return _key_read(old) == self._key
        return False

    def saw_call(self, m: Machine, node: ir.Call, callee: Value, arguments: Arguments, result: Value) -> None:
        self.values.append(result)
