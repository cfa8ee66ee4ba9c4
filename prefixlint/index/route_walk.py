"""Finding the routes: one walk backwards from all of them.

The walk knows what sort of thing it follows. From a list of messages it goes on to the text of those with the
system role, and to the question in a user's. It leaves the other messages' text alone, since in an agent that
is the output of the whole program. For the same reason, what is put into a text is followed only through
the code that makes the text, and not into the records and unknown callers that its data comes from.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Literal

from prefixlint.catalog.conventions import Role, load_conventions
from prefixlint.catalog.sdks import Sdks
from prefixlint.index.call_graph import CallGraph
from prefixlint.index.callees import Caller
from prefixlint.index.facts import Attr, Call, Entry, Group, Item, Table, Term, Text, Word, Write
from prefixlint.index.flow import CALLED, Cursor, Demand, Node, Sort, Walk
from prefixlint.index.inference import Instance
from prefixlint.index.roles import Roles
from prefixlint.index.routes import INSERTED, MESSAGES, SYSTEM, TOOLS, Mark, Routes
from prefixlint.index.sends import PIPED, Send
from prefixlint.index.sources import Sources
from prefixlint.index.units import CONSTRUCTORS, Unit

_OF_TURNS: tuple[Sort, ...] = (*MESSAGES, "content", "question")

Stage = Literal["lists", "records", "tools", "section"]

_MOST_NODES: dict[Stage, int] = {"lists": 15_000, "records": 4_000, "tools": 4_000, "section": 4_000}
"""For each stage of the walk, the nearest first. Real prompts are made of some hundreds. Beyond these
lie a program's storage of past conversations, the options of its tools and the sources of its data."""

_OF_TEXT = frozenset(dir(str))

_SETS = ("set", "frozenset")


class RouteWalk(Walk):
    shares_readings = False

    def __init__(self, graph: CallGraph, sdks: Sdks, sources: Sources, sends: Sequence[Send]) -> None:
        super().__init__(graph)
        self._sdks, self._sources, self._words = sdks, sources, load_conventions()
        self._roles = Roles(graph, sdks)
        self._routes = Routes(graph, self._roles, sends, self.edges)
        said = (keys for part, keys in self._words.arguments.items() if part != "tools")
        self._not_tools = self._words.content.union(*said)
        """The keys and fields that hold the other parts of a request."""
        self._put_off: dict[Stage, deque[Node]] = {"records": deque(), "tools": deque(), "section": deque()}

    def find(self) -> Routes:
        for number, send in enumerate(self._routes.sends):
            at = self.start(send.unit, number + 1)
            for entry, demand in send.arguments:
                self.entry(at, entry, demand)
            for demand in send.receiver:
                self.visit(at, send.call.receiver, demand)
        self._run_nearest(deque(), _MOST_NODES["lists"])
        self._start_at_system_messages()
        self._run_nearest(deque(), _MOST_NODES["lists"])
        for stage, nodes in self._put_off.items():
            self._run_nearest(nodes, _MOST_NODES[stage])
        return self._routes

    def _run_nearest(self, put_off: deque[Node], most: int) -> None:
        """Visit the pending nodes and then those put off, until `most` new ones are found."""
        last = len(self.edges) + most
        while self.run(last) and put_off and len(self.edges) < last:
            self._pending += put_off
            put_off.clear()
        self._pending.clear()

    def _start_at_system_messages(self) -> None:
        """Also start at each message that is written out, so that a missing edge hides no prompt."""
        files = self.symbols.files
        classes = (
            name for file in files.by_path.values() for name in file.facts.uses if name.startswith("System")
        )
        for name in (
            "role",
            *sorted(self._words.arguments["system"] - {"system"}),
            *sorted(set(filter(self._roles.of_class, classes))),
        ):
            for unit in files.using(name):
                at = self.start(unit)
                for term in unit.terms():
                    if isinstance(term, Table) and self._roles.of_entries(term.entries) in ("system", "user"):
                        self.visit(at, term, Demand("messages"))
                for call in unit.calls:
                    if self._roles.of_call(unit, call) == "system":
                        self.link(at, Node("call", unit, call, Demand("messages")))
                    elif name != "role" and not self.graph.targets(unit, call):
                        self.pick(
                            at, (one for one in call.arguments if one.name == name), Demand("system", (name,))
                        )

    # Messages

    def _message(self, at: Cursor, role: Role | None, entries: Sequence[Entry], demand: Demand) -> None:
        """Follow the text of a message that is made from these entries, as its role requires."""
        sorts: dict[Role | None, Sort] = {"user": "question", None: "content"}
        sort = sorts.get(role, "system" if role == "system" and demand.sort == "messages" else None)
        for one in entries:
            if one.name == "**":
                self.entry(at, one, Demand(demand.sort))
            elif sort and (one.name in self._words.content or not one.name):
                self.entry(at, one, Demand(sort))

    def _is_message(self, entries: Sequence[Entry], demand: Demand) -> bool:
        return demand.sort in MESSAGES and not demand.path and any(one.name == "role" for one in entries)

    # The walk

    def schedule(self, node: Node) -> None:
        if node.kind in ("variable", "effect"):
            self._routes.variables[node.unit][str(node.subject)].add(node.demand)
        elif node.kind == "field" and node.demand.sort not in ("question", "content"):
            self._routes.fields[node.demand.path[0]].add(node.demand.after())
        if node.kind == "field":
            self._routes.field_nodes[node.demand.path[0]].append(node)
        # Sections come last, when it is known which variables hold the question and the messages.
        sort = node.demand.sort
        if sort == "tools" or sort in INSERTED:
            self._put_off["tools" if sort == "tools" else "section"].append(node)
        elif sort != "system" and len(node.demand.path) > 1:
            self._put_off["records"].append(node)
        else:
            super().schedule(node)

    def variable(self, at: Cursor, name: str, demand: Demand) -> None:
        if demand.sort in MESSAGES and not demand.path and _is_a_text(at.unit, name):
            self.link(at, Node("variable", at.unit, name, Demand("question"), at.context))
        else:
            super().variable(at, name, demand)

    def parameter(self, at: Cursor, name: str, demand: Demand) -> None:
        """A parameter that also holds the user's question is not followed into its callers."""
        is_asked = Demand("question") in self._routes.variables[at.unit][name]
        if not (demand.sort in INSERTED and is_asked and at.context is None):
            super().parameter(at, name, demand)

    def entry(self, at: Cursor, entry: Entry | Write, demand: Demand) -> None:
        if demand.sort in INSERTED and demand.unpositioned.path and getattr(entry, "kind", "") == "member":
            return  # The fields of a list's records are data, which may come from anywhere.
        if demand == Demand("tools") and isinstance(entry, Entry) and entry.name in self._not_tools:
            return
        node = at.node
        is_exit = (
            node.kind not in ("variable", "call")
            or node.unit is not at.unit
            or (node.kind == "variable" and bool(node.demand.path) and not demand.path)
            or (node.demand.sort in MESSAGES) is not (demand.sort in MESSAGES)
        )
        self._routes.marks[at.unit].append(Mark(entry.start, entry.end, demand, node, is_exit))
        self.visit(at, entry.value, demand)

    def visit(self, at: Cursor, term: Term, demand: Demand) -> None:
        sort, is_whole = demand.sort, not demand.path
        match term:
            case str() | int() | None:
                super().visit(at, term, demand)
            case Table() if self._is_message(term.entries, demand):
                self._message(at, self._roles.of_entries(term.entries), term.entries, demand)
            case Group(kind="tuple", parts=[Word() as first, content]) if sort in MESSAGES and is_whole:
                if role := self._words.role(first.text):
                    self.visit(at, content, Demand("system" if role == "system" else "question"))
            case Table() if sort in MESSAGES and is_whole and any(one.name == "type" for one in term.entries):
                self.pick(at, term.entries, Demand("content"))  # A block, or the call of a tool.
            case Attr() if sort not in (*TOOLS, "question") and self._is_of_a_message(at.unit, term, demand):
                if sort != "section":
                    self.visit(at, term.base, Demand(sort if sort in MESSAGES else "messages"))
            case Attr(name="description") if sort == "tools" and is_whole:
                self.visit(at, term.base, demand)  # A converter reads this of each tool.
                super().visit(at, term, demand)
            case Group(kind="sum") if demand.path == (PIPED,):
                self.visit_all(at, term.parts[:1], Demand(sort))
            case Group(kind="sum") if sort in SYSTEM:
                if any(isinstance(part, Text | Word) for part in term.parts):
                    self._routes.worded.add(at.unit)
                self.visit_all(at, term.parts, Demand("section", demand.path))
            case Attr(is_key=False) if sort in (*MESSAGES, "system", "tools") and not self.inference.of(
                at.unit, term.base
            ):
                if cls := self.graph.only_class_with(term.name):
                    self.link_field(at, Instance(cls, False), demand.inside(term.name))
                super().visit(at, term, demand)
            case Group(kind="set") if sort in (*SYSTEM, *TOOLS):
                self._routes.changes.append(at.node)
                self.visit_all(at, term.parts, demand)
            case Item(kind="member") if sort == "tools" and is_whole:
                self._pick_by_key(at, term.base, term.key, term.start)
            case Item():
                if term.kind == "slice" and sort in MESSAGES and not demand.unpositioned.path:
                    self._routes.reshapings[at.unit, term.start, term.end] = None
                self.visit(at, term.base, demand)
            case _:
                super().visit(at, term, demand)

    def _pick_by_key(self, at: Cursor, table: Term, key: Term, offset: int) -> None:
        """Tools that a loop looks up, itself or through a helper, come in the order of their keys."""
        known = len(self.edges[at.node])
        self.visit(at, table, Demand("tools"))
        is_in_a_loop = any(loop.start <= offset < loop.end for loop in at.unit.facts.loops)
        if is_in_a_loop:
            self._routes.lookups.update((at.node, one) for one in self.edges[at.node][known:])
        if is_in_a_loop or (at.context and isinstance(key, str) and key in at.unit.parameters):
            self.visit(at, key.base if isinstance(key, Attr) else key, Demand("tools"))

    def _is_of_a_message(self, unit: Unit, term: Attr, demand: Demand) -> bool:
        """Whether a term reads a field of a message, as a converter does."""
        classes = [one.cls for one in self.inference.of(unit, term.base) if isinstance(one, Instance)]
        if not classes and demand.sort == "section":
            return term.name == "content" or self._routes.holds_messages(unit, term.base)
        if not classes:
            return term.name in self._words.content and not demand.path
        return CALLED not in demand.path and any(map(self._roles.is_a_message_class, classes))

    def text(self, at: Cursor, text: Text | Word, demand: Demand) -> None:
        slots = text.slots if isinstance(text, Text) else []
        if demand.sort in SYSTEM:
            if slots and isinstance(text, Text) and text.length > len(slots) * 2:
                self._routes.worded.add(at.unit)
            self.visit_all(at, slots, Demand("section"))
        elif demand.sort in TOOLS:
            self.visit_all(at, () if demand.unpositioned.path else slots, Demand("description"))
        elif len(slots) == 1 and demand.sort != "content":
            self.visit_all(at, slots, Demand("question"))

    def defined(self, at: Cursor, definition: Unit, demand: Demand) -> None:
        if demand.sort == "tools":
            self._routes.tools.add(definition)
        elif definition.kind == "function" and demand.sort == "system" and not demand.path:
            # A framework calls what it is given in place of a text.
            self.link(at, Node("result", definition, "", demand))

    def passed(self, at: Cursor, caller: Caller, entry: Entry, demand: Demand) -> None:
        if demand.sort in INSERTED and caller.is_candidate:
            return
        if demand.sort == "system" and isinstance(caller.call.callee, Item):
            demand = Demand("content")  # One of several makers of messages, which the role picks.
        elif demand.sort == "content":
            words = (
                one.value.text for one in caller.arguments if isinstance(one.value, Word) and one is not entry
            )
            role = self._roles.of_entries(caller.arguments) or next(
                filter(None, map(self._words.role, words)), None
            )
            if role is not None:
                self._message(at, role, [Entry("", entry.value, entry.start, entry.end)], Demand("messages"))
                return
        if at.node.kind != "call" and at.context is None and not demand.path:
            self._routes.hand_offs[caller].append((entry, demand))
            self._routes.takers[caller].append(at.node)
        self.entry(at, entry, demand)

    def changed(self, at: Cursor, write: Write, keys: tuple[str, ...], demand: Demand) -> None:
        if demand.sort not in MESSAGES or demand.path:
            is_added = demand.sort == "system" and write.kind in ("grow", "put")
            super().changed(at, write, keys, Demand("section", demand.path) if is_added else demand)
            return
        unit, is_edit = at.unit, not self._words.content.isdisjoint(keys)
        if keys and not (is_edit or keys[-1].isdigit()):
            return  # Another field of one message.
        is_bounded = any(loop.breaks and loop.start <= write.start < loop.end for loop in unit.facts.loops)
        if (
            (is_edit and not write.is_of_the_last)
            or write.kind == "drop"
            or (write.kind == "put" and is_bounded)
        ):
            self._routes.reshapings[unit, write.start, write.end] = None
        is_late = write.kind in ("put", "grow") and not self._opens(unit, write)
        self.entry(at, write, Demand("content" if is_edit else "late" if is_late else demand.sort))

    def _opens(self, unit: Unit, write: Write) -> bool:
        """Whether what is added to a list may be its first message, as the function makes the list itself."""
        earlier = [one for one in unit.writes[write.name] if one.keys == write.keys and one is not write]
        if write.is_at_start or (write.field is not None and unit.name in CONSTRUCTORS):
            return True
        if write.field is not None or write.name in unit.parameters:
            return any(one.kind == "set" and isinstance(one.value, Group) for one in earlier)
        ahead = (one.value for one in earlier if one.start < write.start and not unit.is_in_loop(one.start))
        members = (one for value in ahead for one in getattr(value, "parts", (value,)))
        return not any(
            isinstance(one, Table) and self._roles.of_entries(one.entries) == "user" for one in members
        )

    def link_field(self, at: Cursor, instance: Instance, demand: Demand) -> None:
        """For what is put into a text, follow only the class-level values of another object."""
        if demand.sort == "tools" and demand.path[0] in self._not_tools:
            return
        own = next((one for one in at.unit.enclosing if one.kind == "class"), None)
        if demand.sort not in INSERTED or (own and self.symbols.are_related(own, instance.cls)):
            super().link_field(at, instance, demand)
            return
        name = demand.path[0]
        self._routes.fields[name].add(demand.after())
        for definer in self.symbols.definers(instance.cls, name, exact=instance.is_exact):
            self.link(at, Node("variable", definer, name, demand.after()))

    def field(self, at: Cursor, instance: Instance, name: str, demand: Demand) -> None:
        others = (one for one in self._routes.field_nodes[name] if one.unit is instance.cls)
        is_said = demand.sort in INSERTED and any(one.demand.sort in _OF_TURNS for one in others)
        definers = self.symbols.definers(instance.cls, name, exact=instance.is_exact)
        is_said |= demand.sort in MESSAGES and any(_is_a_text(one, name) for one in definers)
        if demand.sort not in ("question", "content") and not is_said:
            super().field(at, instance, name, demand)

    def call(self, at: Cursor, call: Call, demand: Demand) -> None:
        if call in self._routes.replies or _reads_a_memo(at.unit, call):
            return
        if demand.sort in INSERTED and self._roles.of_call(at.unit, call) not in (None, "system"):
            return
        if demand.sort in MESSAGES and not demand.unpositioned.path:
            role = self._roles.of_call(at.unit, call)
            targets = self.graph.targets(at.unit, call)
            is_made = not any(one.unit.kind == "function" for one in targets)
            if is_made and (role or self._is_message(call.arguments, demand.unpositioned)):
                self._message(at, role, call.arguments, demand)
                return
            if built := self._roles.of_builder(at.unit, call):
                self._message(at, *built, demand)
            if targets and _converts_its_receiver(call):
                self.visit(at, call.receiver, demand)
        super().call(at, call, demand)

    def constructed(self, at: Cursor, call: Call, cls: Unit, demand: Demand) -> None:
        if demand.sort == "tools":
            self.pick(at, (one for one in call.arguments if self.graph.constructor(cls) is None), demand)
        else:
            super().constructed(at, call, cls, demand)
        for method in ("__str__",) if demand.sort in SYSTEM else ("__iter__",):
            if self.symbols.definers(cls, method, exact=True):
                self.link_field(at, Instance(cls, True), demand.inside(method, CALLED))

    def unread(self, at: Cursor, call: Call, demand: Demand) -> None:
        """Only what a call is known to keep is followed, since an argument is as often a key or an option."""
        names, sort = self.graph.library_names(at.unit, call), demand.sort
        last = at.unit.last_name(call.callee)
        is_source = call.callee == "len" or self._sources.of_call(names, last) is not None
        if sort in (*SYSTEM, *TOOLS) and (is_source or call.callee in _SETS):
            self._routes.changes.append(at.node)
        if sort in MESSAGES and any(one.name in ("maxlen", "max_tokens") for one in call.arguments):
            self._routes.reshapings[at.unit, call.start, call.end] = None
        if is_source:
            return
        receiver, is_described = call.receiver, any(map(self._sdks.knows, names))
        if last == "get" and demand == Demand("tools") and len(call.arguments) == 1 and not names:
            self._pick_by_key(at, receiver, call.arguments[0].value, call.start)
        elif last == "defaultdict" and call.arguments:
            self.entry(at, call.arguments[0], demand.inside(CALLED))
        elif last in self._words.keeps_members or any(name in self._sdks.wrappers for name in names):
            is_lookup = receiver is not None and not names
            self.visit(at, receiver, demand)
            for one in call.arguments[1:] if is_lookup else call.arguments:
                if not one.name or one.name == "update":
                    self.entry(at, one, demand)
        elif demand.path:
            if self._sdks.first_argument(last) == demand.path[0] and call.arguments:
                self.entry(at, call.arguments[0], demand.after())
            self.pick(at, (one for one in call.arguments if one.name), demand)
            if is_described or self._sdks.first_argument(last):
                self.visit(at, receiver, demand)
        elif last in _OF_TEXT or last in self._words.keeps_text:
            self._formatted(at, call, last, demand)
        elif sort in (*MESSAGES, "tools") and (is_described or not names):
            # A converter, or a framework's own class.
            is_converted = not call.arguments and receiver != at.unit.receiver
            self.visit(at, receiver if is_described or is_converted else None, demand)
            # What a class from a registry is handed are the dependencies of its tool.
            is_a_class = isinstance(call.callee, str) and call.callee in at.unit.writes
            for one in call.arguments if is_described else call.arguments[:1]:
                if is_described or sort != "tools" or (one.name in ("", "tools") and not is_a_class):
                    self.entry(at, one, demand)

    def _formatted(self, at: Cursor, call: Call, method: str, demand: Demand) -> None:
        """A call that makes a text from its receiver and its arguments."""
        receiver, given = call.receiver, list(call.arguments)
        is_filled = method in ("format", "render") or len(given) > 1 or any(one.name for one in given)
        inner = demand
        if demand.sort in SYSTEM and (is_filled or method == "join"):
            inner = Demand("section")
            # A mapping is often offered to several templates, each of which takes what it needs.
            given = [
                one
                for one in given
                if one.name != "**" and (one.name or method in ("format", "join", "replace", "sub"))
            ]
            self._routes.worded.update((at.unit,) if is_filled else ())
        elif is_filled and demand.sort in TOOLS:
            inner = Demand("description")
        elif is_filled and demand.sort not in MESSAGES:
            given = []
        self.visit(at, receiver, demand)
        for one in given:
            self.entry(at, one, inner)


def _is_a_text(unit: Unit, name: str) -> bool:
    """Whether a variable is declared to be a string. Where messages are expected, that is a question."""
    declared = (unit.parameters.get(name), *unit.writes.get(name, ()))
    types = {kind for one in declared if one for kind in one.types}
    return "str" in types and types <= {"str", "None", "Optional"}


def _converts_its_receiver(call: Call) -> bool:
    """Whether a call is like `turn.to_message()`, so that the list of turns is the history."""
    callee = call.callee
    return isinstance(callee, Attr) and callee.base != "self" and callee.name.startswith(("to_", "as_"))


def _reads_a_memo(unit: Unit, call: Call) -> bool:
    """Whether a call is `store.get(key)` in a function that also calls `store.set`."""
    if not call.arguments or unit.last_name(call.callee) != "get":
        return False
    store = unit.spelt(call.callee).removesuffix("get")
    setters = unit.calls_by_name.get("set", ())
    return bool(store) and any(unit.spelt(one.callee) == f"{store}set" for one in setters)
