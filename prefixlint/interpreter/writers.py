"""Joining the first value of a global or a field with what the functions that write it may leave there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile

from msgspec.structs import replace

from prefixlint.interpreter import (
    functions,
    provenance,
)
from prefixlint.interpreter.frame import AMONG_CALLERS, Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    Choice,
    Const,
    Dict,
    Entries,
    Fork,
    Instance,
    Item,
    List,
    Repeat,
    Spread,
    Tuple,
    Unknown,
    Value,
    Volatile,
    derived,
)
from prefixlint.model.lifetime import Scope
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Definition, Module
from prefixlint.source.syntax import dotted, walk

Update = Callable[[Value], Value]
"""Runs one writer on the value as it was, and gives the value as it is left."""


def from_earlier_calls(name: str, site: Site) -> Unknown:
    return Unknown("kept from earlier calls", site, name=name)


def global_with_writers(m: Machine, module: Module, name: str, initial: Value) -> Value:
    """A global as it starts, or as any function of its module may have left it."""
    value = m.force(initial)
    is_changeable = isinstance(value, Const | List | Dict)
    if not is_changeable and module.path not in m.project.mentioning("global"):
        return value
    holders = map(m.project.definition_at, m.world.index.global_writers(module.path, name))
    writers = [holder for holder in dict.fromkeys(holders) if holder and holder.kind == "function"]
    if not any(is_changeable or "global " in writer.text for writer in writers):
        return value

    def run(writer: Definition, old: Value) -> Value:
        function = functions.function_of(m, writer)
        outer = Frame(None, kept=Scope.PROCESS, chain=AMONG_CALLERS)
        frame, _ = functions.run_uncalled(m, function, outer, {name}, None, preset={name: old})
        return frame.variables.get(name, old)

    m.refuse_probe()
    if isinstance(value, Const) and type(value.value) is int and (count := _count(m, name, writers)):
        return count
    index, earlier = m.world.index, from_earlier_calls(name, writers[0].site)
    telling = (
        one
        for one in writers
        if index.sorts(one.site, name)
        or provenance.is_prompt_material(index.carried_by_writer(one.site, name))
    )
    return with_writers(m, value, [partial(run, writer) for writer in telling], earlier)


def _count(m: Machine, name: str, writers: Sequence[Definition]) -> Value | None:
    """The value of a global number, if a function adds to it."""
    index = m.world.index
    for writer in writers:
        for node in (node for top in writer.code() for node in walk(top)):
            if isinstance(node, ir.Augment) and dotted(node.target) == name:
                is_seen = bool(index.sending_calls(writer.site) or index.turn_calls(node.site))
                return Volatile(provenance.count_hole("a running count", node.site, is_seen=is_seen))
    return None


def with_writers(m: Machine, initial: Value, writers: Sequence[Update], earlier: Unknown) -> Value:
    """A choice of the initial value and what each writer leaves. `earlier` stands for what is not seen."""
    site = earlier.site
    fork = Fork("variant", site, earlier)

    def combine(first: Value) -> Value:
        if isinstance(first, List | Dict):
            return _grown(m, first, writers, earlier, fork)
        old = earlier if isinstance(first, Const) and isinstance(first.value, int | float) else first
        written = [m.later(writer, old) for writer in writers]
        arms = (*([] if first is MISSING else [first]), *written)
        return m.one_of(arms if written and not earlier.inputs else (*arms, earlier), site, earlier)

    # Objects are replaced and not built upon, so each writer is run once however many there may be at first.
    if initial is MISSING or all(isinstance(one, Instance) for one in m.options(initial)):
        return combine(initial)
    return m.each(initial, combine)


def _with_changed_keys(before: Entries, after: Entries, fork: Fork) -> Entries:
    changed = {
        key: Choice(fork, (before.known.get(key, MISSING), value))
        for key, value in after.known.items()
        if before.known.get(key) is not value
    }
    return replace(before, known=before.known | changed)


def _grown(m: Machine, first: List | Dict, writers: Sequence[Update], earlier: Unknown, fork: Fork) -> Value:
    """A choice of a list or dict with all that the writers add to it, and each new one that they make."""
    member = derived(earlier, "", earlier.site)
    content, site = m.read(first), first.site
    if isinstance(content, Entries):
        start: tuple[Item, ...] = (*content.pairs, Repeat((Tuple((member, member), site),), source=earlier))
    else:
        start = (*content, Repeat((member,), source=earlier))

    def holding(items: tuple[Item, ...]) -> Value:
        cell = m.copy(first)
        cell.initial = replace(content, pairs=items) if isinstance(content, Entries) else items
        return cell

    def options_of(value: Value) -> list[Value]:
        return m.sharing(lambda: list(m.options(value)))

    added: list[Item] = []
    anew: list[Value] = []
    for writer in takewhile(lambda _: not m.exhausted, writers):
        for option in options_of(m.later(writer, holding(start))):
            now = m.read(option) if type(option) is type(first) and isinstance(option, List | Dict) else None
            items = now.pairs if isinstance(now, Entries) else now
            if isinstance(now, Entries) and isinstance(content, Entries):
                content = _with_changed_keys(content, now, fork)
            if items is not None and items[: len(start)] == start:
                added.extend(items[len(start) :])
            elif not isinstance(option, Const):
                anew.append(option)
    grown = holding((*start, Repeat(tuple(added), source=earlier)) if added else start)
    opened = [one for one in anew if isinstance(one, List) and _opens(m.items(one))]
    if opened and not content and not added:
        # An empty list that waits for a method to fill it is not what is sent.
        arms = [holding((*m.items(one), *start)) if one in opened else one for one in anew]
        return m.one_of(arms, fork.site, earlier)
    return m.one_of([grown, *anew], fork.site, earlier)


def _opens(items: tuple[Item, ...]) -> bool:
    """Whether a writer's list starts with a member of its own, and keeps none of the earlier ones."""
    return (
        bool(items)
        and isinstance(items[0], Value)
        and not any(isinstance(one, Repeat | Spread) for one in items)
    )
