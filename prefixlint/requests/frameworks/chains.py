"""Following the input of a chain, `step | template | model`, to the model."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.libraries import Object, Pipes, Template
from prefixlint.index.frameworks import split_name
from prefixlint.interpreter import dicts, limits
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import retrieved_text
from prefixlint.interpreter.values import (
    MISSING,
    Dict,
    Entries,
    Function,
    ReasonCode,
    Unknown,
    Value,
    Volatile,
    computed,
)
from prefixlint.model.site import Site
from prefixlint.requests.frameworks import described, slots
from prefixlint.requests.frameworks.described import DescribedObject
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.source.syntax import snake


def piped(m: Machine, left: Value, right: Value, site: Site) -> Value | None:
    """The chain that `left | right` makes. None unless one side comes from a library with such chains."""
    for side in (left, *m.options(right)):
        if isinstance(side, Unknown) and side.is_library and m.world.frameworks.pipes(side.name):
            name = f"{side.name.partition('.')[0]}.chain"
            return Unknown(ReasonCode.CHAIN, site, "opaque", name, True, inputs=(left, right))
    return None


def pipes_of(w: PieceWriter, value: Value) -> tuple[Pipes, Unknown] | None:
    """The chain that a value is, looking through the methods that return it."""
    if not isinstance(value, Unknown) or (pipes := w.m.world.frameworks.pipes(value.name)) is None:
        return None
    if value.reason is ReasonCode.CHAIN and value.inputs:
        return pipes, value
    is_copy = value.arguments is not None and value.name.rpartition(".")[2] in pipes.copies
    receiver = value.base.base if is_copy and isinstance(value.base, Unknown) else None
    return pipes_of(w, receiver) if receiver else None


def _steps(w: PieceWriter, value: Value, depth: int = 0) -> Iterator[Value]:
    step = next(w.m.options(value), MISSING)
    found = pipes_of(w, step)
    chain = found[1] if found else step
    # Within a chain, `|` joins steps even where neither is seen to come from the library.
    if isinstance(chain, Unknown) and (found or chain.name == "|") and depth < limits.CALL_DEPTH:
        for side in chain.inputs:
            yield from _steps(w, side, depth + 1)
    else:
        yield step


def sent_by(
    w: PieceWriter, pipes: Pipes, chain: Value, value: Value
) -> Iterator[tuple[DescribedObject | None, Value]]:
    """Each model in a chain, with its input. The model is None for an unseen step behind a template."""
    is_prompt = False
    for step in _steps(w, chain):
        one = described.object_of(w.m, step)
        if one is not None and isinstance(one.row, Object):
            yield one, value
        elif is_prompt and one is None:
            yield None, value
        is_prompt = one is not None and isinstance(one.row, Template)
        value = w.m.later(partial(_output, w, pipes, step, value))


def _through(w: PieceWriter, pipes: Pipes, chain: Value, value: Value) -> Value:
    for step in _steps(w, chain):
        value = w.m.later(partial(_output, w, pipes, step, value))
    return value


def _output(w: PieceWriter, pipes: Pipes, step: Value, given: Value) -> Value:
    m = w.m

    def each_of(steps: Entries) -> Dict:
        known = {key: m.later(partial(_through, w, pipes, one, given)) for key, one in steps.known.items()}
        return m.new_dict(replace(steps, known={**known}), w.site)

    if isinstance(step, Dict):
        return each_of(m.entries(step))
    if slots.is_function(m, step):
        found = m.force(given)
        # A function of retrieved text is taken to lay that text out.
        is_retrieved = isinstance(step, Function) and isinstance(found, Volatile)
        return computed(w.site, found) if is_retrieved else slots.called(w, step, given)
    if (one := described.object_of(m, step)) and isinstance(one.row, Template):
        return slots.result_of(w, one, given)
    if isinstance(step, Unknown):
        name = split_name(step.name)[1]
        if name in pipes.passes:
            return given
        if name in pipes.assigns and step.arguments:
            result = m.new_dict(Entries(), w.site)
            for added in (given, each_of(m.entries(m.new_table(step.arguments.keywords, w.site)))):
                dicts.update(m, result, added, w.frame)
            return result
        if f"_{snake(step.name)}".endswith(tuple(f"_{ending}" for ending in pipes.retrievers)):
            return Volatile(retrieved_text(step.site, Frame(None), doubtful=True))
    return Unknown("the output of a step that is not followed", w.site)
