"""Calls that are known by their name to choose something for the question at hand.

A project's own search ends in a database or an HTTP call, where nothing says that it is one. Its name and its
arguments are the evidence, so the confidence is medium.
"""

from __future__ import annotations

import re
from functools import cache

from prefixlint.evaluate.sources import new_hole
from prefixlint.evaluate.syntax import dotted, last_name, snake
from prefixlint.evaluate.values import Arguments, Value, Volatile
from prefixlint.program import ir

_SEARCHES = re.compile(r"(?:^|_)(?:a?retrieve|recall|get_relevant|find_relevant|find_similar)(?:_|$)")
_QUERIES = re.compile(r"(?:^|_)(?:a?search|a?query|a?invoke|lookup)(?:_|$)")
_STORES = re.compile(
    r"retriever|vector|knowledge|memor|(?:^|_)(?:rag|kb|docs?|index|collections?|semantic|top_k)(?:_|$)"
)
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
    is_search = _SEARCHES.search(name) or (
        _QUERIES.search(name)
        and _STORES.search(snake(" ".join((dotted(call), *(key or "" for key, _ in call.keywords)))))
    )
    return (
        ("retrieval-in-prefix", "the retrieved text") if is_search and not _MAKES_TEXT.search(name) else None
    )
