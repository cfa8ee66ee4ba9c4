"""What the names of an unread value suggest that it is: the weakest evidence, and the last resort."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.searches import names_a_search
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import LIFETIMES
from prefixlint.interpreter.values import Unknown
from prefixlint.model.evidence import Confidence
from prefixlint.model.lifetime import Lifetime, Scope
from prefixlint.model.request import INPUT_RULE, Hole
from prefixlint.model.site import Site
from prefixlint.source.syntax import ends_in, has_word, snake

_INHERITED = "retrieval-in-prefix"
"""The rule whose name for a collection holds for its members and for text made from it."""


def hole_by_name(
    m: Machine, value: Unknown, labels: Sequence[str], outer: Sequence[str], site: Site
) -> Hole | None:
    """The hole that a value's name suggests, such as a clock for `current_time`. None if none does.

    `labels` are what the source calls the value, and `outer` its names for the text around it.
    """
    named = m.world.sources.named
    own = (*labels, value.name) if not value.is_library or "." in value.name else labels
    found = [(name, row) for name in own if name and (row := named(name.removesuffix(".get")))]
    around = (*outer, *(base.name for base in _bases(value)))
    found += [(name, row) for name in around if name and (row := named(name)) and row.rule == _INHERITED]
    if not found:
        return None
    name, (rule, source) = min(found, key=lambda pair: pair[1].rule == INPUT_RULE)
    lifetime = LIFETIMES[source.changes]
    if name.startswith("self.") and lifetime.scope is Scope.SHARED:
        lifetime = Lifetime(lifetime.period, Scope.CONVERSATION)
    return Hole(rule, source.what, lifetime, site, "medium", guessed=True)


def input_hole(
    value: Unknown, labels: Sequence[str], site: Site, *, is_input: bool, is_list: bool, is_user: bool
) -> Hole | None:
    """The input's hole, for a handler's argument or, in a user message, any argument or list."""
    if value.origin != "input" and not (is_user and (is_input or is_list)):
        return None
    if any(map(steers, (*labels, value.name))):
        return None
    names = (*labels, *(base.name for base in _bases(value)))
    if not is_input and (any(map(_names_settings, names)) or _is_fetched_without_a_key(value)):
        return None
    return the_input(site, "medium" if value.origin == "input" or (is_list and is_input) else "low")


def the_input(site: Site, confidence: Confidence, *, guessed: bool = True) -> Hole:
    return Hole(INPUT_RULE, "the input", LIFETIMES["request"], site, confidence, guessed=guessed)


def _is_fetched_without_a_key(value: Unknown) -> bool:
    """Whether it is part of a result like `registry.load_all()`, which nothing of one request selects."""
    chain = [value, *_bases(value)]
    calls = [one.arguments for one in chain if one.arguments is not None]
    # A value that only has a library's type, as an annotation gives it, may be anything.
    return chain[-1].origin == "library" and bool(calls) and not any(call.values() for call in calls)


def is_a_search(call: Unknown) -> bool:
    """Whether a call is named as a search, or its receiver is, as in `retriever.invoke`."""
    words, (*owners, name) = load_conventions(), call.name.split(".")
    telling = (name, *owners[-1:]) if has_word(name, words.looks_up) else (name,)
    return names_a_search(name) or any(has_word(one, words.finds_by_meaning) for one in telling)


def is_named_as_setting(value: Unknown) -> bool:
    # LangGraph hands each run's own values over as `config["configurable"]`.
    if "configurable" in value.name or value.is_library:
        return False
    last = value.name.rpartition(".")[2].removeprefix("_")
    is_constant = value.origin != "parameter" and last.isupper() and last.isidentifier() and len(last) > 2
    return is_constant or _names_settings(value.name)


@cache
def steers(name: str) -> bool:
    """Whether a name is that of something that many calls share, such as `language` or `examples`."""
    return has_word(name, load_conventions().steers)


@cache
def _names_settings(name: str) -> bool:
    return any(part.rpartition("_")[2] in load_conventions().settings for part in name.lower().split("."))


@cache
def is_named_as_question(name: str, *, is_input: bool) -> bool:
    """Whether a value is named as what the user has just said.

    Being a handler's argument is not enough: a body that it relays mostly repeats through a conversation.
    """
    name = snake(name)
    if name.rpartition(".")[2].startswith("on_") or name.endswith("read_text"):
        return False  # A callback, or a file.
    words = load_conventions()
    is_said = is_input and ends_in(name, words.said) and not steers(name)
    return is_said or ends_in(name, words.questions)


def _bases(value: Unknown) -> Iterator[Unknown]:
    """The values that this one is taken from, the nearest first."""
    base = value.base
    while isinstance(base, Unknown):
        yield base
        base = base.base
