"""Working out whether an unread value is fixed, and which changing values go into it.

`clean(f"{datetime.now()}")` is not read, but it is handed a clock, so it is taken to change with the time.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.searches import OF_A_MATCH, names_a_question
from prefixlint.interpreter import history, limits, provenance
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import retrieved_text
from prefixlint.interpreter.values import (
    Arguments,
    Branch,
    Cell,
    Choice,
    Concat,
    Entries,
    Form,
    Instance,
    Item,
    List,
    Placed,
    ReasonCode,
    Repeat,
    Spread,
    Tuple,
    Unknown,
    Value,
    Volatile,
)
from prefixlint.model.lifetime import Period
from prefixlint.model.request import STATE_RULE, Hole
from prefixlint.model.site import Site
from prefixlint.requests.name_hints import is_a_search, is_named_as_question, is_named_as_setting
from prefixlint.semantics import clocks
from prefixlint.source.syntax import has_word

_READ_AT_RUN_TIME = (
    "sys.stdin",
    "streamlit.session_state",
    "flask.request",
    "flask.session",
    "quart.request",
)
_KEYS_AND_ORDERS = (
    "random-in-prefix",
    "request-id-in-prefix",
    "unstable-order",
    "unsorted-dump",
    "sliding-history",
)
"""Rules whose holes an unread call does not pass on: an id only names what to find, and it may sort."""
_OF_TEXT = frozenset(dir(str))


class Variability(Struct, frozen=True):
    """Whether a value differs between requests, and why. A sum describes a value made from both."""

    holes: tuple[Hole, ...] = ()
    """The changing values that go into it."""
    is_fixed: bool = True
    is_input: bool = False
    """It comes from an argument, a handler or a loop variable."""
    is_question: bool = False
    """It is, or is named as, what the user has just said."""
    is_state: bool = False
    """It is read from a framework's state, which also holds what is set once for a whole run."""
    asked: Unknown | None = None
    """The question, or the item of the loop that sends, where it is seen to be made from one."""
    said: Site | None = None
    """Where the question comes in, if `is_question`."""

    @classmethod
    def changing(cls, hole: Hole) -> Variability:
        return cls((hole,), is_fixed=False)

    def __add__(self, other: Variability) -> Variability:
        if other is FIXED or (other is OPEN and not self.is_fixed):
            return self
        new = [hole for hole in other.holes[: limits.CHOICE_ARMS] if hole not in self.holes]
        return Variability(
            (*self.holes, *new),
            self.is_fixed and other.is_fixed,
            self.is_input or other.is_input,
            self.is_question or other.is_question,
            self.is_state or other.is_state,
            self.asked or other.asked,
            self.said or other.said,
        )


FIXED = Variability()
OPEN = Variability(is_fixed=False)
"""Not known to be fixed, and not seen to change."""


class VariabilityAnalysis:
    """Finds the `Variability` of values, and keeps each answer."""

    def __init__(self, m: Machine) -> None:
        self.m = m
        self._known: dict[Item, Variability] = {}

    def of(self, item: Item | None) -> Variability:
        if item is None:
            return FIXED
        item = self.m.force(item) if isinstance(item, Value) else item
        if item not in self._known:
            self.m.steps += 1
            self._known[item] = OPEN
            try:
                self._known[item] = OPEN if self.m.exhausted else self._compute(item)
            except BaseException:
                del self._known[item]
                raise
        return self._known[item]

    def quickly(self, item: Item | None) -> Variability:
        """Like `of`, but `OPEN` if the answer is not cheap to find."""
        return self.m.probe(lambda: self.of(item)) or OPEN

    def _all(self, items: Sequence[Item | None]) -> Variability:
        return sum(map(self.of, items), FIXED)

    def _compute(self, item: Item) -> Variability:
        match item:
            case Unknown():
                return self._unknown(item)
            case Volatile():
                return Variability.changing(item.hole)
            case Placed() | Spread():
                return self.of(item.value)
            case Concat():
                return self._all(item.parts)
            case Tuple():
                return self._all(item.items)
            case Choice():
                return self._all(item.arms) + self._condition(item.fork.test)
            case Branch():
                members = [inner for arm in item.arms for inner in arm]
                return self._all(members) + self._condition(item.fork.test)
            case Repeat():
                own = Variability.changing(item.cause) if item.cause else FIXED
                return own + self._all(item.items) + self._condition(item.source)
            case Instance():
                given = item.arguments
                return OPEN if given is None else self._condition(Tuple(given.values(), item.site))
            case Cell():
                content = self.m.read(item)
                if isinstance(content, Entries):
                    return self._all([*content.known.values(), *content.pairs, *content.bases])
                return self._all(content)
        return FIXED

    def _condition(self, test: Value | None) -> Variability:
        """`FIXED` or `OPEN`. A test's own holes are left out, since its text is not sent."""
        return FIXED if self.quickly(test).is_fixed else OPEN

    def _unknown(self, value: Unknown) -> Variability:
        if value.origin == "setting" or (value.origin != "computed" and is_named_as_setting(value)):
            return FIXED
        if value.is_library and f"{value.name}.".startswith(self.m.world.sdks.per_request):
            return OPEN
        if value.is_library and self.m.world.frameworks.is_state(value.name):
            return Variability(is_fixed=False, is_state=True)
        if value.is_library and value.name.startswith(_READ_AT_RUN_TIME):
            return Variability(is_fixed=False, is_input=True)
        if value.origin == "library":
            return FIXED
        if value.origin == "either":
            return self._all(value.inputs)
        if value.origin == "computed":
            variability = self._all(value.inputs)
            return self._length(value, variability) if value.name == "len" else _doubted(variability)
        if value.origin == "question" or value.reason is ReasonCode.LOOP_ITEM:
            is_question = value.origin == "question"
            return replace(OPEN, is_input=True, is_question=is_question, asked=value, said=value.site)
        if value.origin != "derived":
            is_typed = value.origin == "input" and not value.name
            is_question = is_typed or is_named_as_question(value.name, is_input=value.origin == "input")
            said = value.site if is_question else None
            return replace(OPEN, is_input=value.origin != "opaque", is_question=is_question, said=said)
        return self._derived(value)

    def _length(self, value: Unknown, counted: Variability) -> Variability:
        """For `len(...)`: a count changes with the state, and not with the members' order or text."""
        # What is sent as messages may also be one text, whose length is no count of turns.
        items = (item for given in value.inputs if isinstance(given, List) for item in self.m.items(given))
        may_be_turns = not counted.is_fixed and any(map(_may_be_turns, items))
        if may_be_turns and self.m.world.index.counts_turns(value.site):
            return _doubted(Variability.changing(provenance.count_hole("the number of turns", value.site)))
        holes = _unsure(hole for hole in counted.holes if hole.rule == STATE_RULE)
        return replace(counted, holes=holes, asked=None)

    def _lookup(self, value: Unknown, arguments: Arguments) -> Variability:
        """For an unread call: it passes on its arguments' holes, or is retrieval if keyed by the question."""
        look = partial(self.of, Tuple(self._given(value, arguments), value.site))
        given = self.m.attempt(limits.CONDITION_EXPRESSIONS, look) or OPEN
        words, name = load_conventions(), value.name.rpartition(".")[2]
        is_foreign = value.reason is not ReasonCode.OUT_OF_BUDGET
        # A time that is handed to a lookup is a bound or a signature, and is not in the answer.
        spent = (*_KEYS_AND_ORDERS, *["clock-in-prefix"] * (is_foreign and has_word(name, words.looks_up)))
        holes = tuple(hole for hole in given.holes if hole.rule not in spent)
        is_a_wrapper = name[:1].isupper() and has_word(name, words.message_classes)
        if is_a_wrapper or not is_foreign:
            return _doubted(Variability(holes, given.is_fixed))
        if holes or has_word(name, words.finds_no_text):
            # State or a reply may only be the key, and select among things that last.
            keys = [hole for hole in holes if hole.rule == STATE_RULE and not self._makes_new_text(value)]
            kept = (hole for hole in holes if hole not in keys)
            return _doubted(Variability((*kept, *_unsure(keys)), given.is_fixed))
        found = None if given.is_fixed else self._retrieved(value, arguments, given)
        return _doubted(Variability((found,) if found else (), given.is_fixed))

    def _given(self, call: Unknown, arguments: Arguments) -> tuple[Value, ...]:
        """The arguments of a call. Of a `datetime`, a library's function is only known to keep the day."""
        name = call.name.rpartition(".")[2]
        if not call.is_library or _is_formatting(name) or "time" in name.lower():
            return arguments.values()

        def kept(value: Value) -> Value:
            known = self.m.attempt(limits.CONDITION_EXPRESSIONS, partial(self.m.force, value))
            if isinstance(known, Volatile) and known.form == "moment":
                return clocks.coarsened(known, Period.DAY)
            return value

        return tuple(map(kept, arguments.values()))

    def _makes_new_text(self, call: Unknown) -> bool:
        """Whether a call formats or searches for what it is given, or runs in the loop as a tool does."""
        is_formatting = _is_formatting(call.name.rpartition(".")[2])
        return is_formatting or is_a_search(call) or self.m.world.index.is_in_a_sending_loop(call.site)

    def _retrieved(self, call: Unknown, arguments: Arguments, given: Variability) -> Hole | None:
        """The result of a search for the question, or of a lookup whose key is the question itself.

        Any other call that is handed the question may give the same for each.
        """
        words, name = load_conventions(), call.name.rpartition(".")[2]
        hole = retrieved_text(call.site, arguments.frame)
        searches = is_a_search(call)
        if given.is_question or given.asked is not None:
            asks_a_service = call.is_library and has_word(name, words.looks_up)
            is_of_a_store = not call.is_library and call.base is not None
            keys = arguments.values()[: None if searches or asks_a_service else 1]
            options = (one for key in keys for one in self.m.options(key))
            if any(self._is_the_question(one, is_a_query=searches) for one in options):
                if given.asked is not None and (searches or is_of_a_store or asks_a_service):
                    return hole
                if searches or (is_of_a_store and not has_word(name, words.sends)):
                    return replace(hole, guessed=not searches)
        is_in_source = arguments.node is not None and arguments.frame.rendering is None
        if is_in_source and (search := self.m.world.index.lookup_by_question(call.site)):
            return replace(hole, made=search)
        is_handed_it = given.is_question and not has_word(name, words.sends)
        return replace(hole, confidence="low") if is_handed_it else None

    def _is_the_question(self, value: Value, *, is_a_query: bool) -> bool:
        """Whether a value is the question or holds it. A search's query need only be made from it."""
        variability = self.quickly(value)
        if is_a_query:
            return variability.is_question or variability.asked is not None
        is_the_item = (
            isinstance(value, Unknown) and value.reason is ReasonCode.LOOP_ITEM and value is variability.asked
        )
        return variability.is_question or is_the_item

    def _derived(self, value: Unknown) -> Variability:
        """For a field or item of an unread value, or the result of calling one."""
        base = self.of(value.base)
        keys = self._condition(Tuple(value.inputs, value.site))
        if value.arguments is None:
            state = None if base.holes or base.is_fixed else self.m.world.index.state_at(value.site)
            if state and not state.key:
                return self.of(provenance.written(self.m, state))
            return replace(_doubted(base), is_question=_is_part_of_question(value, base)) + keys
        name = value.name.rpartition(".")[2]
        if name in OF_A_MATCH:
            base = replace(base, holes=tuple(one for one in base.holes if one.rule != "retrieval-in-prefix"))
        sdks, looks_up = self.m.world.sdks, has_word(name, load_conventions().looks_up)
        if value.is_library and sdks.is_pure(value.name):
            return _doubted(base + self._all(self._given(value, value.arguments)))
        found, receiver = self._lookup(value, value.arguments), _doubted(replace(base, asked=None))
        if value.is_library and not sdks.knows(value.name) and not looks_up:
            return OPEN + receiver + found
        return (
            found + (_doubted(base) if name in _OF_TEXT else receiver) + (OPEN if value.is_library else FIXED)
        )


def _is_formatting(name: str) -> bool:
    words = load_conventions()
    return name in _OF_TEXT or name in words.keeps_text or name in words.parses


def _is_part_of_question(part: Unknown, whole: Variability) -> bool:
    """Whether a field or slice of the question is its text, and not its sender or an option."""
    is_an_item = isinstance(part.base, Unknown) and part.name == part.base.name
    name = part.name.rpartition(".")[2]
    is_its_text = is_an_item or name in _OF_TEXT or names_a_question(name)
    return (whole.is_question and is_its_text) or (
        whole.is_input and is_named_as_question(part.name, is_input=True)
    )


def _may_be_turns(item: Item) -> bool:
    """Whether an item of a counted list may stand for turns of a conversation."""
    source = item.source if isinstance(item, Repeat) else None
    if not isinstance(source, Unknown):
        return True
    return source.shape.form is Form.LIST or history.names_a_history(source.name)


def _doubted(variability: Variability) -> Variability:
    """With `high` confidence lowered to `medium`, since an unread operation may drop what changes."""
    holes = (
        replace(one, confidence="medium") if one.confidence == "high" else one for one in variability.holes
    )
    return replace(variability, holes=tuple(holes)) if variability.holes else variability


def _unsure(holes: Iterable[Hole]) -> tuple[Hole, ...]:
    return tuple(replace(hole, confidence="low") for hole in holes)
