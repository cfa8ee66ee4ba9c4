"""Calls that are known by their name to choose something for the question at hand.

A project's own search ends in a database or an HTTP call, where nothing says that it is one. Its name and its
arguments are the evidence, so the confidence is medium.
"""

from __future__ import annotations

import re
from functools import cache

from prefixlint.interpreter.sources import new_hole
from prefixlint.interpreter.values import Arguments, Value, Volatile
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, last_name, snake

_SEARCHES = re.compile(r"(?:^|_)(?:a?retrieve|recall|get_relevant|find_relevant|find_similar)(?:_|$)")
_QUERIES = re.compile(r"(?:^|_)(?:a?search|a?query|a?invoke|lookup)(?:_|$)")
_STORES = re.compile(
    r"retriever|vector|knowledge|memor|(?:^|_)(?:rag|kb|docs?|index|collections?|semantic|top_k)(?:_|$)"
)
_GATHERS = re.compile(r"(?:^|_)(?:context|memories|prefetch)(?:_for\w*)?$")
_FILLS_IN_HITS = re.compile(r"(?:^|_)rag_(?:context|template)$")
_OF_A_STORE = re.compile(r"retriever|knowledge|memor|(?:^|_)(?:rag|kb)(?:_|$)")
_A_QUESTION = re.compile(r"(?:^|_)(?:query|question|task|goal|user_(?:input|message|msg|text))$")
_MAKES_TEXT = re.compile(
    r"prompt|build|format|config|rewrite|(?:_id|instance|retriever|client|engine|class|type|store|index)$"
)
_SEARCHED_FOR = re.compile(
    r"quer|question|message|prompt|input|(?:^|_)(?:text|content|msg|task|q|user|last|latest)$"
)
_CHOOSES = re.compile(
    r"(?:^|_)(?:select|choose|pick|filter|relevant|dynamic|retriev|a?search|(?:re)?rank|tools_for_)"
)
_IS_NO_CHOICE = re.compile(r"call|result|message|choice|prompt|histor|(?:make|create|build)_\w*tool$")


def result_of(arguments: Arguments) -> Value | None:
    found = _named_as(arguments.node) if arguments.node else None
    if found is None:
        return None
    return Volatile(new_hole(*found, "request", arguments.site, arguments.frame, doubtful=True))


@cache
def _named_as(call: ir.Call) -> tuple[str, str] | None:
    """The rule, and what the call gives."""
    name = snake(last_name(call.function))
    given = [*(("", argument) for argument in call.arguments), *call.keywords]
    spelt = (
        snake(f"{keyword}.{dotted(value)}") for keyword, value in given if not isinstance(value, ir.Constant)
    )
    if last_name(call.function)[:1].isupper() or not any(_SEARCHED_FOR.search(words) for words in spelt):
        return None
    if "tool" in name:
        is_choice = _CHOOSES.search(name) and not _IS_NO_CHOICE.search(name)
        return ("changing-tools", "the choice of tools") if is_choice else None
    if _FILLS_IN_HITS.search(name) or (_GATHERS.search(name) and _is_asked_of_a_store(call, given)):
        return "retrieval-in-prefix", "the retrieved text"
    is_search = _SEARCHES.search(name) or (
        _QUERIES.search(name)
        and _STORES.search(snake(" ".join((dotted(call), *(key or "" for key, _ in call.keywords)))))
    )
    return (
        ("retrieval-in-prefix", "the retrieved text") if is_search and not _MAKES_TEXT.search(name) else None
    )


def _is_asked_of_a_store(call: ir.Call, given: list[tuple[str | None, ir.Expr]]) -> bool:
    """As in `memory.context_for(question)`. With an id or with no argument, it gives the same each time."""
    asked = (snake(dotted(value)) for _, value in given)
    return bool(_OF_A_STORE.search(snake(dotted(call)))) and any(map(_A_QUESTION.search, asked))
