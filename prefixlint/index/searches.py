"""The searches, and the lookups by the question, whose results flow into a value."""

from __future__ import annotations

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.call_graph import CallGraph
from prefixlint.index.facts import Attr, Call, Entry, Item, Term, Text, Word
from prefixlint.index.flow import Cursor, Demand, Node, Walk
from prefixlint.index.frequency import Frequency
from prefixlint.index.inference import Instance
from prefixlint.index.provenance import MOST_NODES, Carried
from prefixlint.index.routes import MESSAGES, Routes
from prefixlint.index.units import Unit
from prefixlint.model.site import Site
from prefixlint.source.syntax import ends_in, has_word, snake

OF_A_MATCH = ("group", "groups", "groupdict")
"""The methods of `re.Match`. They show that a `search` on an unknown object was a pattern's."""


def names_a_search(name: str) -> bool:
    """True of `search_docs` and `vector_search`, and not of `build_search_tool`."""
    words = snake(name).split("_")
    return not name[:1].isupper() and not load_conventions().searches.isdisjoint((words[0], words[-1]))


def names_a_question(name: str) -> bool:
    """Whether a variable, a keyword or a field is named as if it held what the user has said."""
    words = load_conventions()
    return ends_in(name, words.questions | words.said | {"content"})


_OPTIONS = ("bool", "int", "float", "Path", "pathlib.Path", "Literal")
"""The declared types of what is no question."""


class Searched(Carried):
    """Also notes the site of each library call that searches for words which are not written out."""

    def unread(self, at: Cursor, call: Call, demand: Demand) -> None:
        name, words = at.unit.last_name(call.callee), load_conventions()
        source = self._sources.of_call(self.graph.library_names(at.unit, call), name)
        asked = (one for one in call.arguments if not isinstance(one.value, Text | Word))
        is_search = (
            any(asked)
            if source and source.rule == "retrieval-in-prefix"
            else name in words.searches and any(one.name in words.questions for one in asked)
        )
        if is_search:
            self.notes[at.unit.site(call.start, call.end)] += 1
        super().unread(at, call, demand)


def is_the_question(routes: Routes, frequency: Frequency, unit: Unit, name: str) -> bool:
    """Whether a parameter goes into the user's message of a request that its own function leads to."""
    demands, parameter = routes.variables.get(unit, {}).get(name, ()), unit.parameters.get(name)
    is_only_said = {"system", "tools"}.isdisjoint(one.sort for one in demands)
    types = set(parameter.types if parameter else ()) - {"None", "Optional"}
    is_an_option = bool(types) and all(one in _OPTIONS or one.startswith("type") for one in types)
    is_said = Demand("question") in demands and is_only_said and not is_an_option
    return is_said and _makes_a_request(routes, frequency, unit)


def _makes_a_request(routes: Routes, frequency: Frequency, unit: Unit) -> bool:
    """Whether a function builds messages or sends. In others, a user's text may be a fixed part."""
    has_messages = any(mark.demand.sort in MESSAGES for mark in routes.marks.get(unit, ()))
    return unit.kind == "function" and (has_messages or unit in frequency.sending)


def lookup_by_question(routes: Routes, frequency: Frequency, unit: Unit, term: Term) -> Site | None:
    """The call that is handed the newest user message, if a term is made from its result."""
    walk = _Asked(routes, frequency)
    walk.visit(walk.start(unit), term, Demand("any"))
    walk.run(MOST_NODES)
    user_of: dict[Node, Node] = {}
    for user, others in walk.edges.items() if walk.notes else ():
        for other in others:
            user_of.setdefault(other, user)
    questions = (note for note in walk.notes if isinstance(note, Node))
    return next(filter(None, (_first_lookup(routes, node, user_of) for node in questions)), None)


def _first_lookup(routes: Routes, question: Node, user_of: dict[Node, Node]) -> Site | None:
    node: Node | None = question
    user_of_question = question if question.kind == "call" else user_of.get(question)
    while node is not None:
        if isinstance(call := node.subject, Call):
            if has_word(node.unit.last_name(call.callee), load_conventions().finds_no_text):
                return None
            is_keyed = node is user_of_question and _is_keyed(routes, node.unit, call)
            if is_keyed or is_a_search(routes.graph, node.unit, call):
                return node.unit.site(call.start, call.end)
        node = user_of.pop(node, None)
    return None


def _is_keyed(routes: Routes, unit: Unit, call: Call) -> bool:
    """Whether a method of an unknown object, and no text's or container's, is given the question first."""
    name, words, graph = getattr(call.callee, "name", ""), load_conventions(), routes.graph
    is_plain = hasattr(str, name) or name in words.keeps_text or name in words.keeps_members
    if not name or is_plain or graph.targets(unit, call) or graph.library_names(unit, call):
        return False
    return any(
        _is_a_query(unit, key) or _is_the_whole_input(routes, unit, key.value) for key in call.arguments[:1]
    )


def _is_the_whole_input(routes: Routes, unit: Unit, term: Term) -> bool:
    """Whether a variable is all that a send is given as messages, as in `input=question`."""
    if not isinstance(term, str) or any(one.kind != "set" for one in unit.writes.get(term, ())):
        return False
    given = (one for send in routes.sends if send.unit is unit for one in send.arguments)
    return any(
        entry.value == term and entry.name != "messages" and demand == Demand("messages")
        for entry, demand in given
    )


def is_a_search(graph: CallGraph, unit: Unit, call: Call) -> bool:
    """Whether a call, or one whose result it gives back, is named as a search and is handed a query.

    The walk to the question ignores conditions and order, so that alone does not make a call a search.
    """
    walk = _Searching(graph)
    walk.call(walk.start(unit), call, Demand("any"))
    walk.run(MOST_NODES * 4)
    return bool(walk.notes)


class _Searching(Walk):
    """Notes the searches in the functions that make a value, and never goes up to their callers."""

    def call(self, at: Cursor, call: Call, demand: Demand) -> None:
        name = at.unit.last_name(call.callee)
        if name in OF_A_MATCH:
            return
        is_outermost = at.context is None and not name[:1].isupper()
        if (
            (names_a_search(name) or (is_outermost and has_word(name, load_conventions().finds_by_meaning)))
            and any(_is_a_query(at.unit, one) for one in call.arguments)
            and not any(one.startswith(("re.", "regex.")) for one in self.graph.library_names(at.unit, call))
        ):
            self.notes[call] += 1
        if at.context is not None or self.graph.targets(at.unit, call):
            super().call(at, call, Demand("any"))

    def parameter(self, at: Cursor, name: str, demand: Demand) -> None:
        if at.context is not None and at.context.unit is at.unit:
            super().parameter(at, name, demand)

    def field(self, at: Cursor, instance: Instance, name: str, demand: Demand) -> None:
        """A stored value was not found for this question."""


def _is_a_query(unit: Unit, argument: Entry) -> bool:
    parts = (argument.value, *getattr(argument.value, "slots", ()), *getattr(argument.value, "parts", ()))
    return not isinstance(argument.value, Word) and any(
        map(names_a_question, (argument.name, *map(unit.spelt, parts)))
    )


class _Asked(Walk):
    """Notes the nodes that hold the question. A call's result depends on what the call is given."""

    def __init__(self, routes: Routes, frequency: Frequency) -> None:
        super().__init__(routes.graph)
        self._routes, self._frequency = routes, frequency

    def visit(self, at: Cursor, term: Term, demand: Demand) -> None:
        if isinstance(term, Item) and term.kind == "last" and self._routes.holds_messages(at.unit, term.base):
            self.notes[at.node] += 1
        elif isinstance(term, Attr) and (
            term.name in load_conventions().content or _is_of_a_member(at.unit, term)
        ):
            self.visit(at, term.base, demand)
        else:
            super().visit(at, term, demand)

    def variable(self, at: Cursor, name: str, demand: Demand) -> None:
        unit = at.unit
        if name == unit.receiver:
            return  # An object lasts longer than one question, whatever it was made from.
        if name in unit.parameters and unit.parameters[name].types in (("Path",), ("pathlib.Path",)):
            return  # A question is a text.
        writes = unit.writes.get(name, ())
        is_a_question = Demand("question", demand.path) in self._routes.variables.get(unit, {}).get(name, ())
        is_a_question |= not demand.path and _is_the_whole_input(self._routes, unit, name)
        # A text that is put together here holds the question, and is followed to it.
        is_given = name in unit.parameters or not all(isinstance(one.value, Text | Word) for one in writes)
        if name not in unit.parameters and self._frequency.has_a_sending_loop(unit):
            is_given &= any(unit.is_in_loop(one.start) for one in writes)  # Otherwise it is set up once.
        is_a_turn = any(
            one.kind == "member" and self._routes.holds_messages(unit, _reversed(unit, one.value))
            for one in writes
        )
        if (
            is_a_question and is_given and _makes_a_request(self._routes, self._frequency, unit)
        ) or is_a_turn:
            self.notes[at.node] += 1
        super().variable(at, name, demand)

    def field(self, at: Cursor, instance: Instance, name: str, demand: Demand) -> None:
        """A stored value lasts longer than one question."""

    def call(self, at: Cursor, call: Call, demand: Demand) -> None:
        if call.callee != "len" and getattr(call.callee, "name", "") not in OF_A_MATCH:
            self.unread(at, call, demand.unpositioned)


def _is_of_a_member(unit: Unit, term: Attr) -> bool:
    """Whether a term is a field of a loop's item. The choice of items may depend on the question."""
    return isinstance(term.base, str) and any(one.kind == "member" for one in unit.writes.get(term.base, ()))


def _reversed(unit: Unit, term: Term) -> Term:
    """The `x` of `reversed(x)`, by which a loop finds the newest user message."""
    call = unit.calls[term] if isinstance(term, int) else None
    return call.arguments[0].value if call and call.callee == "reversed" and call.arguments else None
