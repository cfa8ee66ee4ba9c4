"""The searches, and the lookups by the question, whose results flow into a value."""

from __future__ import annotations

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.call_graph import CallGraph
from prefixlint.index.context import Context
from prefixlint.index.facts import Attr, Call, Entry, Item, Term, Text, Word
from prefixlint.index.flow import Cursor, Demand, Node, Walk
from prefixlint.index.objects import Instance
from prefixlint.index.provenance import MOST_NODES, Carried
from prefixlint.index.routes import MESSAGES, Routes
from prefixlint.index.scopes import Scope
from prefixlint.source.syntax import ends_in, has_word, snake

OF_A_MATCH = ("group", "groups", "groupdict")
"""The methods of `re.Match`. They show that a `search` on an unknown object was a pattern's."""


def names_a_search(name: str) -> bool:
    """As `search_docs` and `vector_search` do. `build_search_tool` only speaks of one."""
    words = snake(name).split("_")
    return not name[:1].isupper() and not load_conventions().searches.isdisjoint((words[0], words[-1]))


def names_a_question(name: str) -> bool:
    """For a variable, a keyword or a field that holds what the user has said."""
    words = load_conventions()
    return ends_in(name, words.questions | words.said | {"content"})


_OPTIONS = ("bool", "int", "float", "Path", "pathlib.Path", "Literal")
"""The declared types of what is no question."""


class Searched(Carried):
    search: tuple[Scope, Call] | None = None
    """The nearest library call that searches for words which are not written out."""

    def unread(self, at: Cursor, call: Call, demand: Demand) -> None:
        name, words = at.scope.spelt(call.callee).rpartition(".")[2], load_conventions()
        source = self._sources.of_call(self.graph.library_names(at.scope, call), name)
        asked = (one for one in call.arguments if not isinstance(one.value, Text | Word))
        is_search = (
            any(asked)
            if source and source[0] == "retrieval-in-prefix"
            else name in words.searches and any(one.name in words.questions for one in asked)
        )
        if is_search and self.search is None:
            self.search = at.scope, call
        super().unread(at, call, demand)


def is_the_question(routes: Routes, context: Context, scope: Scope, name: str) -> bool:
    """Whether a parameter goes into the user's message of a request that its own function leads to."""
    demands, parameter = routes.variables.get(scope, {}).get(name, ()), scope.parameters.get(name)
    is_only_said = {"system", "tools"}.isdisjoint(one.sort for one in demands)
    types = set(parameter.types if parameter else ()) - {"None", "Optional"}
    is_an_option = bool(types) and all(one in _OPTIONS or one.startswith("type") for one in types)
    is_said = Demand("question") in demands and is_only_said and not is_an_option
    return is_said and _makes_a_request(routes, context, scope)


def _makes_a_request(routes: Routes, context: Context, scope: Scope) -> bool:
    """Elsewhere, what goes into a user's message is only an ingredient, which may never change."""
    has_messages = any(mark.demand.sort in MESSAGES for mark in routes.marks.get(scope, ()))
    return scope.kind == "function" and (has_messages or scope in context.sending)


def lookup_by_question(
    routes: Routes, context: Context, scope: Scope, term: Term
) -> tuple[Scope, Call] | None:
    """The call that is handed the newest user message, if a term is made from its result."""
    walk = _Asked(routes, context)
    walk.visit(walk.start(scope), term, Demand("any"))
    walk.run(MOST_NODES)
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
            is_keyed = node is user_of_question and _is_keyed(routes, node.scope, call)
            if is_keyed or is_a_search(routes.graph, node.scope, call):
                return node.scope, call
        node = user_of.pop(node, None)
    return None


def _is_keyed(routes: Routes, scope: Scope, call: Call) -> bool:
    """Whether a method of an unknown object, and no text's or container's, is given the question first."""
    name, words, graph = getattr(call.callee, "name", ""), load_conventions(), routes.graph
    is_plain = hasattr(str, name) or name in words.keeps_text or name in words.keeps_members
    if not name or is_plain or graph.targets(scope, call) or graph.library_names(scope, call):
        return False
    return any(
        _is_a_query(scope, key) or _is_the_whole_input(routes, scope, key.value) for key in call.arguments[:1]
    )


def _is_the_whole_input(routes: Routes, scope: Scope, term: Term) -> bool:
    """As in `input=question`. An argument called `messages` takes only a list, in every SDK."""
    if not isinstance(term, str) or any(one.kind != "set" for one in scope.writes.get(term, ())):
        return False
    given = (one for send in routes.sends if send.scope is scope for one in send.arguments)
    return any(
        entry.value == term and entry.name != "messages" and demand == Demand("messages")
        for entry, demand in given
    )


def is_a_search(graph: CallGraph, scope: Scope, call: Call) -> bool:
    """Whether a call, or one whose result it gives back, is named as a search and is handed a query.

    The walk to the question ignores conditions and order, so that alone does not make a call a search.
    """
    walk = _Searching(graph)
    walk.call(walk.start(scope), call, Demand("any"))
    walk.run(MOST_NODES * 4)
    return walk.is_found


class _Searching(Walk):
    """Goes down into the functions that make a value, and never up to their callers."""

    is_found = False

    def call(self, at: Cursor, call: Call, demand: Demand) -> None:
        name = at.scope.spelt(call.callee).rpartition(".")[2]
        if name in OF_A_MATCH:
            return
        is_outermost = at.context is None and not name[:1].isupper()
        self.is_found |= (
            (names_a_search(name) or (is_outermost and has_word(name, load_conventions().finds_by_meaning)))
            and any(_is_a_query(at.scope, one) for one in call.arguments)
            and not any(one.startswith(("re.", "regex.")) for one in self.graph.library_names(at.scope, call))
        )
        if at.context is not None or self.graph.targets(at.scope, call):
            super().call(at, call, Demand("any"))

    def parameter(self, at: Cursor, name: str, demand: Demand) -> None:
        if at.context is not None and at.context.scope is at.scope:
            super().parameter(at, name, demand)

    def field(self, at: Cursor, instance: Instance, name: str, demand: Demand) -> None:
        """A stored value was not found for this question."""


def _is_a_query(scope: Scope, argument: Entry) -> bool:
    parts = (argument.value, *getattr(argument.value, "slots", ()), *getattr(argument.value, "parts", ()))
    return not isinstance(argument.value, Word) and any(
        map(names_a_question, (argument.name, *map(scope.spelt, parts)))
    )


def _has_word(scope: Scope, call: Call, words: frozenset[str]) -> bool:
    return has_word(scope.spelt(call.callee).rpartition(".")[2], words)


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
        is_a_question |= not demand.path and _is_the_whole_input(self._routes, scope, name)
        # A text that is put together here holds the question, and is followed to it.
        is_given = name in scope.parameters or not all(isinstance(one.value, Text | Word) for one in writes)
        if name not in scope.parameters and self._context.has_a_sending_loop(scope):
            is_given &= any(scope.is_in_loop(one.start) for one in writes)  # Otherwise it is set up once.
        is_a_turn = any(
            one.kind == "member" and self._routes.holds_messages(scope, _reversed(scope, one.value))
            for one in writes
        )
        if (is_a_question and is_given and _makes_a_request(self._routes, self._context, scope)) or is_a_turn:
            self.found.append(at.node)
        super().variable(at, name, demand)

    def field(self, at: Cursor, instance: Instance, name: str, demand: Demand) -> None:
        """A stored value lasts longer than one question."""

    def call(self, at: Cursor, call: Call, demand: Demand) -> None:
        if call.callee != "len" and getattr(call.callee, "name", "") not in OF_A_MATCH:
            self.unread(at, call, demand.unpositioned)


def _is_of_a_member(scope: Scope, term: Attr) -> bool:
    """A record in a list may be stored, while the choice of the records depends on the question."""
    return isinstance(term.base, str) and any(one.kind == "member" for one in scope.writes.get(term.base, ()))


def _reversed(scope: Scope, term: Term) -> Term:
    """What a loop goes through from its end, as it does to find the newest user message."""
    call = scope.calls[term] if isinstance(term, int) else None
    return call.arguments[0].value if call and call.callee == "reversed" and call.arguments else None
