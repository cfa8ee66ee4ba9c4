"""The requests of a call that makes, fills or runs a described object."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice

from msgspec.structs import replace

from prefixlint.catalog.layouts import Layout
from prefixlint.catalog.libraries import Object, Pipes, Run, Template
from prefixlint.interpreter import expressions, limits, objects, opaque
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Class,
    Function,
    Instance,
    Unknown,
    Value,
)
from prefixlint.model.request import Anchor, Request, has_content
from prefixlint.model.site import Site
from prefixlint.requests import sending, splitting
from prefixlint.requests.fields import message_role
from prefixlint.requests.frameworks import chains, described, middleware, options, signatures, slots
from prefixlint.requests.frameworks.described import DescribedObject
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, last_name

_ONLY_MESSAGES = Layout(messages=("messages",), may_be_marked=True)
"""Messages that go to a model which is not seen."""


def requests_of(m: Machine, callee: Value, arguments: Arguments) -> list[Request]:
    w, node, function = (
        PieceWriter(m, arguments.site, arguments.frame),
        arguments.node,
        arguments.frame.function,
    )
    assert node is not None
    if dotted(node) == "super.__init__":
        row = described.row_of_class(m, function.owner) if function and function.owner else None
        return _on_its_own(w, described.constructed(m, row, arguments)) if row else []
    callees = list(islice(m.options(callee), limits.CHOICE_ARMS))
    found = [request for one in callees for request in _called(w, one, arguments)]
    if found or not isinstance(node.function, ir.Attribute):
        return found
    receivers = [one.base for one in callees if isinstance(one, Unknown) and one.base and not one.arguments]
    if not any(isinstance(one, Unknown) and one.origin != "library" for one in receivers):
        receivers = list(islice(m.options(expressions.receiver_of(m, arguments)), limits.CHOICE_ARMS))
    return [request for one in receivers for request in _method(w, one, last_name(node.function), arguments)]


def without_earlier_links(requests: list[Request], site: Site) -> list[Request]:
    """The requests, less those from an earlier call in the chain of methods that ends at `site`.

    In `Template(...).partial(...)`, the last call knows all that the first does.
    """
    start = (site.path, site.cell, site.line, site.column)
    return [
        one
        for one in requests
        if one.anchor is Anchor.CALL
        or (one.site.path, one.site.cell, one.site.line, one.site.column) != start
    ]


def _called(w: PieceWriter, callee: Value, arguments: Arguments) -> list[Request]:
    m, index = w.m, w.m.world.frameworks
    run: Run | None = None
    result: Value = MISSING
    if isinstance(callee, Class) and described.row_of_class(m, callee.info):
        result = objects.construct(m, callee.info, arguments)
    elif (
        isinstance(callee, Function)
        and (definition := callee.routine.definition)
        and not callee.routine.inline
    ):
        name = described.full_name(definition)
        if call := index.own_calls.find(name, in_project=True):
            return sending.of_call(w, call, None, arguments)
        run = index.runners.find(name, in_project=True)
    elif isinstance(callee, Unknown) and callee.arguments is None:
        run = index.runners.find(callee.name) if callee.is_library else None
        result = opaque.result_of(callee, arguments)
    else:
        return _method(w, callee, "__call__", arguments)
    if run is not None:
        given = _given(m, run, arguments)
        targets = (described.object_of(m, one) for one in m.options(options.at(w, given, run.target)))
        return [request for one in targets if one for request in _run(w, one, given)]
    one = described.object_of(m, result)
    return _on_its_own(w, one) if one and not _is_plain_copy(m, one, callee) else []


def _is_plain_copy(m: Machine, one: DescribedObject, method: Value) -> bool:
    """Whether a method gives a copy with the same arguments, as `agent.with_config(config)` does.

    The original has been read already.
    """
    original = described.object_of(m, method.base) if isinstance(method, Unknown) and method.base else None
    if original is None or not isinstance(one.row, Object):
        return False
    return one.rest == original.rest and all(original.known.get(key) is one.known[key] for key in one.known)


def _given(m: Machine, run: Run, arguments: Arguments) -> Value:
    return m.new_table(described.named(run.positional, arguments), arguments.site, arguments.rest)


def _method(w: PieceWriter, receiver: Value, method: str, arguments: Arguments) -> list[Request]:
    m = w.m
    if (found := chains.pipes_of(w, receiver)) and method in found[0].runs:
        return list(_chain(w, found[0], receiver, arguments))
    if (hooks := middleware.row_of(m, receiver)) and isinstance(receiver, Unknown) and method == hooks.copy:
        return sending.rebuild(w, hooks.layout, middleware.sent_by_override(w, hooks, receiver, arguments))
    if filled := slots.filled_by(m, receiver, method, arguments):
        return _messages(w, filled[1], Anchor.MESSAGES)
    one = described.object_of(m, receiver) or _stand_in(w, receiver, method, arguments)
    runs = one.row.runs if one and isinstance(one.row, Object) else ()
    run = next((run for run in runs if method in run.methods), None)
    return _run(w, one, _given(m, run, arguments)) if one and run else []


def _stand_in(w: PieceWriter, receiver: Value, method: str, arguments: Arguments) -> DescribedObject | None:
    """A model object for an unseen receiver, if it is handed the messages of a known library."""
    if not isinstance(receiver, Unknown) or not arguments.values():
        return None
    for library, row in w.m.world.frameworks.stand_ins:
        if any(method in run.methods for run in row.runs):
            packages = tuple(f"{package}." for package in library.packages)
            for message in islice(w.possible_members(arguments.values()[0]), limits.CHOICE_ARMS):
                names = message.cls.library_bases if isinstance(message, Instance) else []
                if isinstance(message, Unknown) and message.is_library:
                    names = [message.name]
                if any(name.startswith(packages) for name in names) and message_role(w, message):
                    return DescribedObject(row, receiver.site, {}, (receiver,))
    return None


def _prepared(w: PieceWriter, one: DescribedObject, given: Value) -> Value:
    """The arguments of an object as its layout reads them, with those of the call that runs it."""
    known = middleware.applied(w, one).known | {"run": given}
    if isinstance(one.row, Object) and (signature := known.get(one.row.signature)):
        known[one.row.signature] = w.m.later(partial(signatures.system_text, w, signature))
    return replace(one, known=known).as_dict(w.m)


def _chain(w: PieceWriter, pipes: Pipes, chain: Value, arguments: Arguments) -> Iterator[Request]:
    for model, value in chains.sent_by(w, pipes, chain, arguments.get(0, "input") or MISSING):
        run = next(iter(model.row.runs), None) if model and isinstance(model.row, Object) else None
        if model is None or run is None:
            yield from _messages(w, value, Anchor.CALL)
        else:
            yield from _run(w, model, _given(w.m, run, arguments.only(value)))


def _run(w: PieceWriter, one: DescribedObject, given: Value) -> list[Request]:
    m, row = w.m, one.row
    if not isinstance(row, Object):
        return []
    if not row.members:
        return sending.rebuild(w, row, _prepared(w, one, given), owner=one)
    found: list[Request] = []
    sent: list[DescribedObject] = []
    for path in row.members:
        for value in islice(w.possible_members(options.at(w, one.as_dict(m), path)), limits.CHOICE_ARMS):
            member = described.object_of(m, value)
            # An object that another one inherits from has been sent as a part of that.
            if member and not any(_inherits(m, other, member) for other in sent):
                sent.append(member)
                found += [replace(request, caller=member.site) for request in _run(w, member, given)]
    return found


def _inherits(m: Machine, heir: DescribedObject, other: DescribedObject) -> bool:
    names = heir.row.inherits if isinstance(heir.row, Object) else ()
    sources = (
        described.object_of(m, one) for name in names for one in m.options(heir.known.get(name, MISSING))
    )
    return any(source and source.site == other.site for source in sources)


def _on_its_own(w: PieceWriter, one: DescribedObject) -> list[Request]:
    """The requests of an object as its constructor shows them, without a call that runs it."""
    row = one.row
    if isinstance(row, Template):
        return _messages(w, slots.result_of(w, one, MISSING), Anchor.MESSAGES)
    if not row.system:
        return []
    later = Unknown("the arguments of a call that is not seen", w.site, "parameter")
    root = _prepared(w, one, later)
    requests = sending.rebuild(w, row, root, owner=one, anchor=Anchor.MESSAGES)
    # The library sends it from within, so this is the last line of the project on its way.
    return [replace(request, sent=(w.site,)) for request in requests if has_content(request.pieces)]


def _messages(w: PieceWriter, value: Value, anchor: Anchor) -> list[Request]:
    root = w.m.new_table({"messages": value}, w.site)
    return splitting.as_prompts(sending.rebuild(w, _ONLY_MESSAGES, root, anchor=anchor))
