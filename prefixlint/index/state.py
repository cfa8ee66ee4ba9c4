"""Fields that are written between two requests, with a count, a reply or what a model hands to a tool."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from prefixlint.index.facts import Attr, Group, Table, Term, Text, Write
from prefixlint.index.flow import Cursor, Demand
from prefixlint.index.frequency import Frequency
from prefixlint.index.inference import Instance
from prefixlint.index.provenance import Carried
from prefixlint.index.routes import Routes
from prefixlint.index.units import CONSTRUCTORS, Unit
from prefixlint.model.site import Site


class State(Struct, frozen=True):
    """A write to a field that can run between two requests, with a value that differs each time."""

    site: Site
    is_counted: bool
    key: str
    """The entry of the field that is written, if it is one alone."""
    steps: tuple[Site, ...]
    """The write, and the calls by which each turn comes to it. Empty where no turn is seen to."""


def _is_arithmetic(term: Term) -> bool:
    """Whether a term is a variable, a field or a sum of such. A list or an object only holds its count."""
    if isinstance(term, Group):
        return term.kind == "sum" and all(map(_is_arithmetic, term.parts))
    return not isinstance(term, Table | int)


def state_of(
    routes: Routes,
    frequency: Frequency,
    walk_in: Callable[[Unit], tuple[Carried, Cursor]],
    instance: Instance,
    field: str,
) -> State | None:
    """A write that changes a field between two requests. One that each turn reaches is preferred.

    `walk_in` starts a walk that finds what a written value is made of.
    """
    first = None
    for unit, write in routes.graph.writers(instance.cls, field):
        if write.kind == "drop" or frequency.constructs(unit, write):
            continue
        walk, at = walk_in(unit)
        walk.changed(at, write, (), Demand("any"))
        found = walk.result()
        site, key = unit.site(write.start, write.end), next(iter(write.inner), "")
        is_counted = found.is_counted and write.kind != "put" and _is_arithmetic(write.value)
        if is_counted:
            steps = _steps(routes, unit, write, partial(_is_beside_a_send, frequency))
        elif found.is_replied and _runs_between(routes, frequency, unit, write, field):
            is_a_tool = (frequency.is_tool(unit) or unit in routes.tools or found.is_requested) and not key
            steps = (site,) if is_a_tool else _steps(routes, unit, write, _turns(routes, frequency, field))
        else:
            continue
        state = State(site, is_counted and not found.is_replied, key, steps)
        if steps:
            return state
        first = first or state
    return first


def _runs_between(routes: Routes, frequency: Frequency, unit: Unit, write: Write, field: str) -> bool:
    return frequency.is_in_a_sending_loop(unit, write.start) or frequency.runs_between(
        unit, routes.sends_of(routes.field_nodes.get(field, ()))
    )


def _is_beside_a_send(frequency: Frequency, unit: Unit, offset: int) -> bool:
    return unit in frequency.sending or frequency.is_in_a_sending_loop(unit, offset)


def _reads(term: Term, field: str) -> bool:
    if isinstance(term, Attr):
        return term.name == field or _reads(term.base, field)
    return isinstance(term, Text) and any(_reads(slot, field) for slot in term.slots)


def _turns(routes: Routes, frequency: Frequency, field: str) -> Callable[[Unit, int], bool]:
    """A test of whether a place runs once for each request that holds a field.

    Its function must both read the field and send that request, and not leave them to a loop further down.
    """
    nodes = routes.field_nodes.get(field, ())
    users = {user for node in nodes for user in routes.users.get(node, ())}
    # A field that is handed to a shared client is read by that caller, and not by the client's others.
    handing = {
        (mark.node, unit)
        for unit in routes.graph.symbols.files.using(field)
        for mark in routes.marks.get(unit, ())
        if mark.node in users and any(_reads(term, field) for term in unit.terms())
    }
    unmarked = users - {user for user, _ in handing}
    readers = frequency.leading_to((*(unit for _, unit in handing), *(user.unit for user in unmarked)))
    senders = frequency.leading_to(send.unit for send in routes.sends_of(nodes))
    loops = frequency.leading_to(filter(frequency.has_a_sending_loop, readers))
    turns = readers & senders
    return lambda unit, at: unit in turns and (unit not in loops or frequency.is_in_a_sending_loop(unit, at))


def _steps(
    routes: Routes, unit: Unit, write: Write, is_a_turn: Callable[[Unit, int], bool]
) -> tuple[Site, ...]:
    """The write, and the calls by which a turn comes to it: one of its own, then the object's helpers."""
    order: list[tuple[Unit, int, tuple[Site, ...]]]
    order, seen = [(unit, write.start, (unit.site(write.start, write.end),))], set[object]()
    for one, offset, steps in order:
        if one.name in CONSTRUCTORS:
            continue
        if is_a_turn(one, offset):
            return steps
        for caller in routes.graph.callers(one) if one.kind == "function" else ():
            above, call = caller.unit, caller.call
            receiver = above.spelt(call.callee).rpartition(".")[0]
            # A function that makes an object and then calls it is setting it up.
            is_set_up = any(
                isinstance(made.value, int) and not made.keys for made in above.writes.get(receiver, ())
            )
            is_own = receiver.partition(".")[0] == above.receiver
            is_on_the_way = is_own or (is_a_turn(above, call.start) and not is_set_up)
            if is_on_the_way and not caller.is_candidate and call not in seen:
                seen.add(call)
                order.append((above, call.start, (*steps, above.site(call.start, call.end))))
    return ()
