"""Walking the flow graph backwards, from a use of a value to wherever it may come from.

The graph is never built whole. A node is a variable, field, call or result, with what is wanted of it: for
`options["system"]` that is the key `system` of `options`. A walk that enters a function through a call
leaves it through that call's arguments alone, so a shared helper does not join its callers' values.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal

from msgspec import Struct

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.arguments import given_for, open_parameters
from prefixlint.index.call_graph import CallGraph
from prefixlint.index.callees import Caller
from prefixlint.index.facts import Attr, Call, Entry, Group, Item, Nested, Table, Term, Text, Word, Write
from prefixlint.index.inference import Instance
from prefixlint.index.symbols import Variable
from prefixlint.index.units import Unit
from prefixlint.source.module import Module
from prefixlint.source.syntax import RUNS_ITS_ARGUMENT

CALLED = "()"
"""In a path: the result of calling the value."""

LONGEST_PATH = 3
"""What lies under more keys than this is part of a record, and no longer of a prompt."""

_MOST_PATHS = 6
"""A function or variable of which more parts are wanted is a general one, which joins all that uses it."""

_MOST_READINGS = 20_000
"""Those that one kind of walk keeps, at about a kilobyte each."""


Sort = Literal["messages", "late", "content", "system", "section", "tools", "description", "question", "any"]
"""The part of a request as which a value is wanted.

`content` is the text of a message whose role is not known, `question` that of a user's, and `any` is for
walks that do not start at a send. `routes.py` explains the others.
"""


class Demand(Struct, frozen=True, gc=False, cache_hash=True):
    """What is wanted of a value: the part under the keys of `path`, as this sort."""

    sort: Sort
    path: tuple[str, ...] = ()

    def inside(self, *keys: str) -> Demand:
        """The same demand on a container that holds the value under these keys."""
        return Demand(self.sort, (*keys, *self.path))

    def after(self, count: int = 1) -> Demand:
        """What is left of the demand once its first keys have been looked up."""
        return Demand(self.sort, self.path[count:]) if count else self

    @property
    def unpositioned(self) -> Demand:
        """The demand without a leading tuple position, for a value that is not seen to be a tuple."""
        return self.after() if self.path and self.path[0].isdigit() else self


class Node(Struct, frozen=True, gc=False, cache_hash=True):
    """A value with a demand on it. An `effect` is what a function does to one of its arguments.

    The subject is a variable's name, a call, or the object of a field. For a `start` it is the send's number,
    counted from 1, or 0 if there is no send.
    """

    kind: Literal["start", "variable", "field", "call", "result", "effect"]
    unit: Unit
    subject: str | Call | Instance | int
    demand: Demand
    context: Node | None = None
    """The result or effect for which the function was entered."""


Edges = dict[Node, list[Node]]
"""For each node, the nodes that its value may come from."""


class Cursor(Struct, frozen=True, gc=False):
    """Where a term stands, and the node for which it is read."""

    node: Node
    unit: Unit
    context: Node | None


_Step = tuple[Callable[[Any, Node, Any], None], Node, Any]
"""A change to a walk's own state: a method, and its two arguments."""


class Walk:
    """Subclasses override the public methods, and count what they meet in `notes`.

    Many walks meet the same nodes. So the code behind a node is read once for each kind of walk, which gives
    notes and steps, and these are replayed. An overriding method must therefore keep no state of its own.
    """

    shares_readings = True

    def __init__(self, graph: CallGraph) -> None:
        self.graph, self.symbols, self.inference = graph, graph.symbols, graph.inference
        self.edges: Edges = {}
        self.notes: dict[Hashable, int] = defaultdict(int)
        self._paths: dict[object, set[tuple[str, ...]]] = defaultdict(set)
        self._pending: deque[Node] = deque()
        self._waiting: dict[Node, list[tuple[Cursor, Caller]]] = defaultdict(list)
        self._summaries: dict[Node, dict[tuple[str, Demand], None]] = defaultdict(dict)
        self._steps: list[_Step] | None = None
        """The steps of the reading that is being recorded."""
        self._readings = graph.readings[type(self)]
        if len(self._readings) > _MOST_READINGS:
            self._readings.clear()

    def start(self, unit: Unit, subject: int = 0) -> Cursor:
        node = Node("start", unit, subject, Demand("any"))
        self.edges.setdefault(node, [])
        return Cursor(node, unit, None)

    def run(self, most: int) -> bool:
        """Visit the pending nodes. Returns False if some are left because `most` have been visited."""
        pending, edges, read = self._pending, self.edges, self._read_node
        while pending and len(edges) - len(pending) < most:
            self._replay(read, pending.popleft())
        return not pending

    def link(self, at: Cursor, node: Node) -> None:
        """Note that a value comes from a node, and schedule the node if it is new."""
        self._take(Walk._add_edge, at.node, node)

    def schedule(self, node: Node) -> None:
        self._pending.append(node)

    def _replay(self, read: Callable[..., None], *arguments: Hashable) -> None:
        """Do what `read` does with these arguments. It is called only if no walk has recorded that yet."""
        if not self.shares_readings:
            read(*arguments)
            return
        notes = self.notes
        if (reading := self._readings.get(arguments)) is None:
            self._steps, self.notes = [], defaultdict(int)
            read(*arguments)
            reading = self._readings[arguments] = tuple(self._steps), tuple(self.notes.items())
            self._steps, self.notes = None, notes
        for note, count in reading[1]:
            notes[note] += count
        for step, node, detail in reading[0]:
            step(self, node, detail)

    # Steps

    def _take(self, step: Callable[[Any, Node, Any], None], node: Node, detail: object) -> None:
        if self._steps is None:
            step(self, node, detail)
        else:
            self._steps.append((step, node, detail))

    def _add_edge(self, user: Node, node: Node) -> None:
        edges = self.edges
        if node not in edges:
            if path := node.demand.path:
                wanted = self._paths[node.kind, node.unit, path[0] if node.kind == "field" else node.subject]
                if len(path) > LONGEST_PATH or (
                    path not in wanted and len(wanted) >= _MOST_PATHS * (1 + (len(path) == 1))
                ):
                    self.outside(None)
                    return
                wanted.add(path)
            edges[node] = []
            self.schedule(node)
        edges[user].append(node)

    def _add_entrance(self, entered: Node, entrance: tuple[Cursor, Caller]) -> None:
        """Come back through one more call, for each parameter that is wanted of the function."""
        self._waiting[entered].append(entrance)
        for parameter in list(self._summaries[entered]):
            self._replay(self._supply, *entrance, entered.unit, *parameter)

    def _add_parameter(self, entered: Node, parameter: tuple[str, Demand]) -> None:
        """Come back for one more parameter, through each call by which the function was entered."""
        if parameter not in self._summaries[entered]:
            self._summaries[entered][parameter] = None
            for entrance in self._waiting[entered]:
                self._replay(self._supply, *entrance, entered.unit, *parameter)

    # What a subclass may want to note

    def entry(self, at: Cursor, entry: Entry | Write, demand: Demand) -> None:
        self.visit(at, entry.value, demand)

    def text(self, at: Cursor, text: Text | Word, demand: Demand) -> None:
        if type(text) is Text and text.slots:
            self.visit_all(at, text.slots, Demand(demand.sort))

    def defined(self, at: Cursor, definition: Unit, demand: Demand) -> None:
        """The value is this function or class, or an object of this class."""

    def outside(self, name: str | None) -> None:
        """The value is this name of a library, or comes from no place that is seen."""

    def passed(self, at: Cursor, caller: Caller, entry: Entry, demand: Demand) -> None:
        """A caller supplies the value."""
        self.entry(at, entry, demand)

    def changed(self, at: Cursor, write: Write, keys: tuple[str, ...], demand: Demand) -> None:
        """A write changes the value, or the part of it under these keys."""
        self.entry(at, write, Demand(demand.sort) if keys else demand)

    def unread(self, at: Cursor, call: Call, demand: Demand) -> None:
        """Code that is not read passes on what it is given."""
        key = demand.path[:1]
        named = [one for one in call.arguments if (one.name,) == key]
        if at.unit.last_name(call.callee) not in load_conventions().keeps_members and not named:
            demand = Demand(demand.sort)
        for one in named or call.arguments:
            self.entry(at, one, demand.after() if named else demand)
        if isinstance(call.callee, Attr):
            self.visit(at, call.callee.base, demand)

    def constructed(self, at: Cursor, call: Call, cls: Unit, demand: Demand) -> None:
        """An object is wanted as a whole."""
        for one in call.arguments:
            self.entry(at, one, demand)

    # Terms

    def visit_all(self, at: Cursor, terms: Iterable[Term], demand: Demand) -> None:
        for term in terms:
            self.visit(at, term, demand)

    def visit(self, at: Cursor, term: Term, demand: Demand) -> None:
        # Class patterns would be several times slower, since they go through msgspec's metaclass.
        if type(term) is str:
            self._symbol(at, self.symbols.lookup(at.unit, term), demand)
        elif type(term) is int:
            self.link(at, Node("call", at.unit, at.unit.calls[term], demand, at.context))
        elif type(term) is Attr:
            self._attribute(at, term, demand)
        elif type(term) is Word or type(term) is Text:
            self.text(at, term, demand)
        elif type(term) is Item:
            self.visit(at, term.base, demand)
        elif type(term) is Group:
            if term.kind == "tuple" and demand != demand.unpositioned:
                self.visit_all(at, term.parts[int(demand.path[0]) :][:1], demand.after())
            else:
                self.visit_all(at, term.parts, demand)
        elif type(term) is Table:
            self.pick(at, term.entries, demand.unpositioned)
        elif type(term) is Nested and term.number:
            self._definition(at, at.unit.file.unit(term.number), demand)

    def pick(self, at: Cursor, entries: Iterable[Entry], demand: Demand) -> None:
        """Visit those entries of a dict, or keywords of a call, that may hold what is wanted."""
        for one in entries:
            if one.name == "**" or not demand.path or demand.path[0] == CALLED:
                self.entry(at, one, demand)
            elif one.name == demand.path[0]:
                self.entry(at, one, demand.after())
            elif not one.name:
                self.entry(at, one, demand)

    def _symbol(self, at: Cursor, symbol: Variable | Module | str | None, demand: Demand) -> None:
        if isinstance(symbol, Variable):
            is_inside = at.context is not None and at.context.unit in symbol.unit.enclosing
            self.link(
                at, Node("variable", symbol.unit, symbol.name, demand, at.context if is_inside else None)
            )
        elif not isinstance(symbol, Module):
            self.outside(symbol)

    def _definition(self, at: Cursor, definition: Unit, demand: Demand) -> None:
        is_called = demand.path[:1] == (CALLED,)
        if definition.kind == "function" and (is_called or definition.is_property):
            self.link(at, Node("result", definition, "", demand.after(is_called)))
        elif definition.kind == "class" and (wanted := demand.after(is_called)).path:
            self.link_field(at, Instance(definition, True), wanted)
        else:
            self.defined(at, definition, demand)

    def link_field(self, at: Cursor, instance: Instance, demand: Demand) -> None:
        """Link to a field of an object. The first key of the demand's path names the field."""
        self.link(at, Node("field", instance.cls, instance, demand))

    def _attribute(self, at: Cursor, term: Attr, demand: Demand) -> None:
        is_known = False
        for base in () if term.is_key else self.inference.of(at.unit, term.base):
            if isinstance(base, Module):
                self._symbol(at, self.symbols.member(base, term.name), demand)
            elif isinstance(base, Instance):
                self.link_field(at, base, demand.inside(term.name))
            elif isinstance(base, Unit) and base.kind == "class":
                self.link_field(at, Instance(base, term.base != "cls"), demand.inside(term.name))
            else:
                continue
            is_known = True
        if not is_known:
            self.visit(at, term.base, demand.inside(term.name))

    # Nodes

    def _read_node(self, node: Node) -> None:
        at = Cursor(node, node.unit, node if node.kind in ("result", "effect") else node.context)
        subject = node.subject
        if type(subject) is Call:
            self.call(at, subject, node.demand)
        elif isinstance(subject, Instance):
            self.field(at, subject, node.demand.path[0], node.demand.after())
        elif node.kind == "result":
            for result in node.unit.facts.results:
                self.entry(at, result, node.demand)
        else:
            self.variable(at, str(subject), node.demand)

    def variable(self, at: Cursor, name: str, demand: Demand) -> None:
        unit = at.unit
        if name == unit.receiver and unit.owner and demand.path:
            self.link_field(at, Instance(unit.owner, False), demand)
            return
        if name in unit.parameters and at.node.kind != "effect":
            self.parameter(at, name, demand)
        if name == unit.receiver:
            return
        for writer, write in self.symbols.writes_of(unit, name):
            self._apply(_within(at, writer), write, write.keys, demand)
        for write in self.graph.aliases.writes(unit).get(name, ()):
            self._apply(at, write, write.keys, demand)
        for caller, taker in self.graph.changers(unit, name):
            self._enter(at, caller, Node("effect", taker.unit, taker.name, demand))

    def _apply(self, at: Cursor, write: Write, keys: tuple[str, ...], demand: Demand) -> None:
        """Follow a write to the part under `keys`, unless a different part is wanted."""
        shared = min(len(keys), len(demand.path))
        if keys[:shared] != demand.path[:shared]:
            return
        if shared == len(keys) and write.kind in ("set", "member"):
            self.entry(at, write, demand.after(shared))
        else:
            self.changed(at, write, keys[shared:], demand.after(shared))

    def parameter(self, at: Cursor, name: str, demand: Demand) -> None:
        function, context = at.unit, at.context
        if function.parent:
            self.visit(Cursor(at.node, function.parent, None), function.parameters[name].default, demand)
        if context is None or context.unit is not function:
            callers = self.graph.callers(function)
            for caller in callers:
                self._supply(Cursor(at.node, caller.unit, None), caller, function, name, demand)
            if not callers:
                self.outside(None)
        else:
            self._take(Walk._add_parameter, context, (name, demand))

    def _supply(self, at: Cursor, caller: Caller, function: Unit, name: str, demand: Demand) -> None:
        """Follow a parameter to the arguments that one call gives for it."""
        if name == function.receiver:
            self.visit(at, caller.call.receiver, demand)
            return
        kind, entries = function.parameters[name].kind, given_for(function, name, caller.arguments)
        is_gathered = kind == "kwargs"
        if kind == "args" and demand != demand.unpositioned and not any(one.name for one in entries):
            entries, demand = entries[int(demand.path[0]) :][:1], demand.after()
        for entry in entries:
            wanted = demand.inside(name) if entry.name == "**" and not is_gathered else demand
            if entry.name == "*" and kind == "positional":
                position = open_parameters(function).index(function.parameters[name])
                wanted = demand.inside(str(position - caller.arguments.index(entry)))
            if is_gathered and entry.name != "**" and demand.path:
                if entry.name != demand.path[0]:
                    continue
                wanted = demand.after()
            self.passed(at, caller, entry, wanted)

    def _enter(self, at: Cursor, caller: Caller, entered: Node) -> None:
        """Go into a function, and come back through this call for each parameter that is wanted."""
        self.link(at, entered)
        self._take(Walk._add_entrance, entered, (at, caller))

    def call(self, at: Cursor, call: Call, demand: Demand) -> None:
        unit, targets = at.unit, self.graph.likely_targets(at.unit, call)
        for target, _ in targets:
            if target.kind == "function":
                self._enter(at, Caller(unit, call), Node("result", target, "", demand))
            elif demand.unpositioned.path:
                self.link_field(at, Instance(target, True), demand.unpositioned)
            else:
                self.defined(at, target, demand)
                self.constructed(at, call, target, demand.unpositioned)
        if all(one.is_candidate for one in targets):
            if not self.graph.library_names(unit, call) and not isinstance(call.callee, Attr):
                self.visit(at, call.callee, demand.inside(CALLED))
            run = None if CALLED in demand.path else RUNS_ITS_ARGUMENT.get(call.name)
            for position, one in enumerate(call.arguments):
                if position == run or one.name in ("default", "default_factory"):
                    self.entry(at, one, demand if one.name == "default" else demand.inside(CALLED))
            self.unread(at, call, demand.unpositioned)

    def field(self, at: Cursor, instance: Instance, name: str, demand: Demand) -> None:
        for definer in self.symbols.definers(instance.cls, name, exact=instance.is_exact):
            self.link(at, Node("variable", definer, name, demand))
        for unit, write in self.graph.writers(instance.cls, name):
            self._apply(Cursor(at.node, unit, None), write, write.inner, demand)
        for unit, writes in self.graph.aliases.field_writes(name):
            if unit.owner and self.symbols.are_related(unit.owner, instance.cls):
                for write in writes:
                    self._apply(Cursor(at.node, unit, None), write, write.keys, demand)
        for caller, entry in self.graph.field_arguments(instance, name):
            wanted = demand.inside(name) if entry.name == "**" else demand
            self.passed(Cursor(at.node, caller.unit, None), caller, entry, wanted)


def _within(at: Cursor, unit: Unit) -> Cursor:
    return at if unit is at.unit else Cursor(at.node, unit, at.context)
