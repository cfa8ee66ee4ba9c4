"""The calls that may send a request: those that the catalog describes, and those that only look the part.

A lookalike leaves the project, and is handed arguments that are named as a model's are. No finding rests on
one. They are listed so that a run can say which calls it did not understand.
"""

from __future__ import annotations

from collections.abc import Iterator

from prefixlint.catalog.conventions import load_conventions
from prefixlint.catalog.sdks import Sdks
from prefixlint.index.facts import Call, Entry, Table, Term
from prefixlint.index.routes import Routes
from prefixlint.index.units import Unit
from prefixlint.model.report import CandidateCall
from prefixlint.source.syntax import snake


def model_calls(routes: Routes, sdks: Sdks) -> tuple[CandidateCall, ...]:
    found = [
        CandidateCall(send.sites[-1], send.unit.spelt(send.call.callee))
        for send in routes.sends
        if not send.is_declaration
    ]
    return tuple(sorted({*found, *_lookalikes(routes, sdks)}))


def _lookalikes(routes: Routes, sdks: Sdks) -> Iterator[CandidateCall]:
    words, graph = load_conventions(), routes.graph
    alone = words.arguments["messages"] | (words.arguments["system"] - {"system"})
    known = {send.call for send in routes.sends}
    units = (
        unit
        for name in sorted(alone | words.model_arguments | words.asks)
        for unit in graph.files.using(name)
    )
    for unit in dict.fromkeys(units):
        # A call that only shapes messages on their way to a send is understood.
        on_a_route = {mark.node.subject for mark in routes.marks.get(unit, ())}
        for call in unit.calls:
            spelling = unit.spelt(call.callee)
            action = snake(spelling.rpartition(".")[2]).split("_")
            if call in known or call in on_a_route or words.sends.isdisjoint(action):
                continue
            names = _argument_names(unit, call, with_body=not sdks.http_methods.isdisjoint(action))
            if not words.asks.isdisjoint(action):
                names |= {unit.last_name(one.value) for one in call.arguments if not one.name}
            has_model = not words.model_arguments.isdisjoint(names)
            telling = names & (alone | words.model_inputs if has_model else alone)
            if telling and not graph.targets(unit, call):
                yield CandidateCall(unit.site(call.start, call.end), spelling, tuple(sorted(telling)))


def _argument_names(unit: Unit, call: Call, *, with_body: bool) -> set[str]:
    """A call's keywords, with the keys of a dict that is spread into it or sent as its body."""
    names = {one.name for one in call.arguments}
    for one in call.arguments:
        if one.name == "**" or with_body:
            names |= {entry.name for entry in _entries(unit, one.value)}
    return names


def _entries(unit: Unit, term: Term) -> Iterator[Entry]:
    """The entries of a dict that is written out, even if it is kept in a variable or serialised."""
    pending, seen = [term], set[str]()
    while pending:
        term = pending.pop()
        if isinstance(term, Table):
            yield from term.entries
        elif isinstance(term, str) and term not in seen:
            seen.add(term)
            pending += (one.value for one in unit.writes.get(term, ()) if not one.keys)
        elif isinstance(term, int) and unit.spelt(unit.calls[term].callee).endswith(("dict", "dumps")):
            yield from unit.calls[term].arguments
            pending += (one.value for one in unit.calls[term].arguments[:1])
