"""What a value can carry: written text, a changing value, or what a model has said."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from prefixlint.catalog.conventions import load_conventions
from prefixlint.catalog.sdks import Sdks
from prefixlint.index.call_graph import Caller, CallGraph
from prefixlint.index.context import Context
from prefixlint.index.facts import Attr, Call, Entry, Group, Item, Term, Text, Word, Write
from prefixlint.index.flow import Cursor, Demand, Node, Walk
from prefixlint.index.objects import Instance
from prefixlint.index.routes import MESSAGES, Routes
from prefixlint.index.scopes import CONSTRUCTORS, Scope
from prefixlint.index.sources import Sources
from prefixlint.source.syntax import snake

_MOST_NODES = 90
"""A value with more sources than this is a general one. What is nearest to it has been seen by then."""


class Provenance(Struct, frozen=True):
    length: int = 0
    """Characters: the most text that one function or constant adds to it."""
    reads_a_file: bool = False
    is_drawn: bool = False
    """A clock, a random value or another source of `rules/` flows into it."""
    is_counted: bool = False
    """A number that goes up between two requests does."""
    is_replied: bool = False
    """A model's reply does, or what a model passes to a tool. `Composed` tells whether either is sure."""
    is_stored: bool = False
    """Some of it is read from a field."""
    is_object: bool = False
    """It may be a function, class or object of the project."""
    is_open: bool = False
    """Not all that flows into it is seen."""

    @property
    def changes(self) -> bool:
        return self.is_drawn or self.is_counted or self.is_replied


class Carried(Walk):
    def __init__(self, routes: Routes, context: Context, sdks: Sdks, sources: Sources) -> None:
        super().__init__(routes.graph)
        self._routes, self._context, self._sdks, self._sources = routes, context, sdks, sources
        self._lengths: Counter[object] = Counter()
        self._found: set[str] = set()
        self.definitions: dict[Scope, None] = {}

    def result(self, most: int = _MOST_NODES) -> Provenance:
        if not self.run(most):
            self._found.add("is_open")
        return Provenance(max(self._lengths.values(), default=0), **dict.fromkeys(self._found, True))

    def text(self, at: Cursor, text: Text | Word, demand: Demand) -> None:
        self._lengths[at.scope if at.scope.kind == "function" else at.node] += (
            text.length if isinstance(text, Text) else len(text.text)
        )
        super().text(at, text, demand)

    def visit(self, at: Cursor, term: Term, demand: Demand) -> None:
        super().visit(at, term, demand)
        if isinstance(term, Item):
            self.visit(at, term.key, Demand("any"))
        elif isinstance(term, Group) and term.kind == "set":
            self._found.add("is_drawn")

    def defined(self, at: Cursor, definition: Scope, demand: Demand) -> None:
        self._found.add("is_object")
        self.definitions[definition] = None

    def constructed(self, at: Cursor, call: Call, cls: Scope, demand: Demand) -> None:
        """What an object was given is carried by its fields, and only if they are asked for."""

    def outside(self, at: Cursor, name: str | None, demand: Demand) -> None:
        if name is None or not self._sdks.is_pure(name):
            self._found.add("is_open")

    def parameter(self, at: Cursor, name: str, demand: Demand) -> None:
        function = at.scope
        if at.context is None and name != function.receiver and self._is_called_by_a_model(function):
            self._found.add("is_replied")
        else:
            super().parameter(at, name, demand)

    def _is_called_by_a_model(self, function: Scope) -> bool:
        if self._context.is_tool(function) or function in self._routes.tools:
            return True
        is_of_a_tool = function.owner in self._routes.tools and function.name not in CONSTRUCTORS
        return is_of_a_tool and all(one.is_candidate for one in self.graph.callers(function))

    def changed(self, at: Cursor, write: Write, keys: Sequence[str], demand: Demand) -> None:
        scope, context = at.scope, self._context
        if write.kind == "count" and not keys:
            is_stored = write.field is not None or write.name in scope.unit.outer_names
            if (
                context.runs_in_a_turn(scope)
                if is_stored
                else context.is_in_a_sending_loop(scope, write.start)
            ):
                self._found.add("is_counted")
        super().changed(at, write, keys, demand)

    def call(self, at: Cursor, call: Call, demand: Demand) -> None:
        if call in self._routes.replies:
            self._found.add("is_replied")
        else:
            super().call(at, call, demand)

    def unread(self, at: Cursor, call: Call, demand: Demand) -> None:
        last = at.scope.spelt(call.callee).rpartition(".")[2]
        if self._sources.of_call(self.graph.library_names(at.scope, call), last) or call.callee == "set":
            self._found.add("is_drawn")
        elif last in load_conventions().reads_files:
            self._found.add("reads_a_file")
        else:
            if isinstance(call.callee, str):
                self.visit(at, call.callee, Demand("any"))
            super().unread(at, call, demand)


class Composed(Carried):
    """What a value is sure to be made of.

    It leaves out the keys of lookups, other stored values, and the arguments of calls that may not keep
    them. Of callers it reads those that send or that a model calls. In an agent nearly every value depends
    on a reply in some other way, and few change with it.
    """

    def visit(self, at: Cursor, term: Term, demand: Demand) -> None:
        if isinstance(term, Attr) and self._is_of_a_local(at.scope, term):
            self.visit(at, term.base, Demand("any"))  # A part of a reply is as new as the reply.
        else:
            Walk.visit(self, at, term, demand)

    def _is_of_a_local(self, scope: Scope, term: Attr) -> bool:
        base = term.base
        while isinstance(base, Attr | Item):
            base = base.base
        return isinstance(base, int) or (base in scope.writes and base not in scope.parameters)

    def parameter(self, at: Cursor, name: str, demand: Demand) -> None:
        if at.context is not None or at.scope not in self._context.sending:
            super().parameter(at, name, demand)

    def passed(self, at: Cursor, caller: Caller, entry: Entry, demand: Demand) -> None:
        is_in_a_turn = caller.scope in self._context.sending or self._is_called_by_a_model(caller.scope)
        if not caller.is_candidate and (is_in_a_turn or at.node.kind == "call"):
            super().passed(at, caller, entry, demand)

    def constructed(self, at: Cursor, call: Call, cls: Scope, demand: Demand) -> None:
        Walk.constructed(self, at, call, cls, demand)

    def field(self, at: Cursor, instance: Instance, name: str, demand: Demand) -> None:
        """A stored value is followed only if it is a counter."""
        self._found.add("is_stored")
        for scope, write in self.graph.writers(instance.cls, name):
            if write.kind == "count" and not write.inner:
                self.changed(Cursor(at.node, scope, None), write, (), demand)

    def unread(self, at: Cursor, call: Call, demand: Demand) -> None:
        words, last = load_conventions(), at.scope.spelt(call.callee).rpartition(".")[2]
        receiver = getattr(call.callee, "base", None)
        is_lookup = last in words.keeps_members and receiver is not None
        if (
            last in words.keeps_members
            or last in words.keeps_text
            or last in words.parses
            or hasattr(str, last)
        ):
            self.visit(at, receiver, demand if is_lookup else Demand("any"))
            for one in call.arguments[is_lookup:]:
                self.entry(at, one, demand if last in words.keeps_members else Demand("any"))


def lookup_by_question(
    routes: Routes, context: Context, scope: Scope, term: Term
) -> tuple[Scope, Call] | None:
    """The call that is handed the newest user message, if a term is made from its result."""
    walk = _Asked(routes, context)
    walk.visit(walk.start(scope), term, Demand("any"))
    walk.run(_MOST_NODES)
    user_of: dict[Node, Node] = {}
    for user, others in walk.edges.items() if walk.found else ():
        for other in others:
            user_of.setdefault(other, user)
    return next(filter(None, (_first_lookup(routes, node, user_of) for node in walk.found)), None)


def _first_lookup(routes: Routes, question: Node, user_of: dict[Node, Node]) -> tuple[Scope, Call] | None:
    node: Node | None = question
    user_of_question = question if question.kind == "call" else user_of.get(question)
    while node is not None:
        if isinstance(call := node.subject, Call):
            if _has_word(node.scope, call, load_conventions().finds_no_text):
                return None
            is_keyed = node is user_of_question and _is_of_a_store(routes.graph, node.scope, call)
            if is_keyed or is_a_search(routes.graph, node.scope, call):
                return node.scope, call
        node = user_of.pop(node, None)
    return None


def _is_of_a_store(graph: CallGraph, scope: Scope, call: Call) -> bool:
    """Whether it is a method of an object that is not known, and none that a text or a container has."""
    name, words = getattr(call.callee, "name", ""), load_conventions()
    is_plain = hasattr(str, name) or name in words.keeps_text or name in words.keeps_members
    return bool(name) and not (is_plain or graph.targets(scope, call) or graph.library_names(scope, call))


def is_a_search(graph: CallGraph, scope: Scope, call: Call) -> bool:
    """By its own name, or that of a call whose result it gives back.

    The walk to the question ignores conditions and order, so that alone does not make a call a search.
    """
    walk = _Searching(graph)
    walk.call(walk.start(scope), call, Demand("any"))
    walk.run(_MOST_NODES * 4)
    return walk.is_found


class _Searching(Walk):
    """Goes down into the functions that make a value, and never up to their callers."""

    is_found = False

    def call(self, at: Cursor, call: Call, demand: Demand) -> None:
        words = load_conventions()
        is_a_class = at.scope.spelt(call.callee).rpartition(".")[2][:1].isupper()
        telling = words.searches | words.finds_by_meaning if at.context is None else words.searches
        is_named = not is_a_class and _has_word(at.scope, call, telling)
        is_of_a_pattern = any(
            name.startswith(("re.", "regex.")) for name in self.graph.library_names(at.scope, call)
        )
        self.is_found |= is_named and not is_of_a_pattern and bool(call.arguments)
        if at.context is not None or self.graph.targets(at.scope, call):
            super().call(at, call, Demand("any"))

    def parameter(self, at: Cursor, name: str, demand: Demand) -> None:
        if at.context is not None and at.context.scope is at.scope:
            super().parameter(at, name, demand)

    def field(self, at: Cursor, instance: Instance, name: str, demand: Demand) -> None:
        """A stored value was not found for this question."""


def _has_word(scope: Scope, call: Call, words: frozenset[str]) -> bool:
    return not words.isdisjoint(snake(scope.spelt(call.callee).rpartition(".")[2]).split("_"))


class _Asked(Walk):
    """Follows a value through variables and arguments. A call's result depends on what the call is given."""

    def __init__(self, routes: Routes, context: Context) -> None:
        super().__init__(routes.graph)
        self._routes, self._context = routes, context
        self.found: list[Node] = []

    def visit(self, at: Cursor, term: Term, demand: Demand) -> None:
        if (
            isinstance(term, Item)
            and term.kind == "last"
            and self._routes.holds_messages(at.scope, term.base)
        ):
            self.found.append(at.node)
        elif isinstance(term, Attr) and (
            term.name in load_conventions().content or _is_of_a_member(at.scope, term)
        ):
            self.visit(at, term.base, demand)
        else:
            super().visit(at, term, demand)

    def variable(self, at: Cursor, name: str, demand: Demand) -> None:
        scope = at.scope
        if name == scope.receiver:
            return  # An object lasts longer than one question, whatever it was made from.
        if name in scope.parameters and scope.parameters[name].types in (["Path"], ["pathlib.Path"]):
            return  # A question is a text.
        writes = scope.writes.get(name, ())
        is_a_question = Demand("question", demand.path) in self._routes.variables.get(scope, {}).get(name, ())
        is_a_question |= not demand.path and self._is_the_whole_input(scope, name)
        # A text that is put together here holds the question, and is followed to it.
        is_given = name in scope.parameters or not all(isinstance(one.value, Text | Word) for one in writes)
        if name not in scope.parameters and self._context.has_a_sending_loop(scope):
            is_given &= any(scope.is_in_loop(one.start) for one in writes)  # Otherwise it is set up once.
        is_a_turn = any(
            one.kind == "member" and self._routes.holds_messages(scope, _reversed(scope, one.value))
            for one in writes
        )
        if (is_a_question and is_given and self._makes_a_request(scope)) or is_a_turn:
            self.found.append(at.node)
        super().variable(at, name, demand)

    def _makes_a_request(self, scope: Scope) -> bool:
        """Elsewhere, what goes into a user's message is only an ingredient, which may never change."""
        marks = self._routes.marks.get(scope, ())
        return scope.kind == "function" and (
            scope in self._context.sending or any(mark.demand.sort in MESSAGES for mark in marks)
        )

    def _is_the_whole_input(self, scope: Scope, name: str) -> bool:
        """As in `input=question`. An argument called `messages` takes only a list, in every SDK."""
        given = (one for send in self._routes.sends if send.scope is scope for one in send.arguments)
        return all(one.kind == "set" for one in scope.writes.get(name, ())) and any(
            entry.value == name and entry.name != "messages" and demand == Demand("messages")
            for entry, demand in given
        )

    def field(self, at: Cursor, instance: Instance, name: str, demand: Demand) -> None:
        """A stored value lasts longer than one question."""

    def call(self, at: Cursor, call: Call, demand: Demand) -> None:
        if call.callee != "len":
            self.unread(at, call, demand.unpositioned)


def _is_of_a_member(scope: Scope, term: Attr) -> bool:
    """A record in a list may be stored, while the choice of the records depends on the question."""
    return isinstance(term.base, str) and any(one.kind == "member" for one in scope.writes.get(term.base, ()))


def _reversed(scope: Scope, term: Term) -> Term:
    """What a loop goes through from its end, as it does to find the newest user message."""
    call = scope.calls[term] if isinstance(term, int) else None
    return call.arguments[0].value if call and call.callee == "reversed" and call.arguments else None
