"""Looking up the sources of changing values that `rules/` lists."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from prefixlint.catalog.rules import Rule, Source
from prefixlint.source.syntax import snake


class RuleSource(NamedTuple):
    """A source of changing values, with the name of the rule that lists it."""

    rule: str
    source: Source


_NOT_THE_VALUE = frozenset(
    {"max", "min", "default", "is", "has", "use", "enable", "include", "add", "example", "bot"}
)


_OF_TIME = re.compile(r"(?:time|date|stamp|utc|local|iso|tz|dt|ts|get|current|formatted|\b)_now$")
"""In any other name that ends so, as in `price_now`, the last word only says when."""


class Sources:
    def __init__(self, rules: Mapping[str, Rule]) -> None:
        found = [RuleSource(name, source) for name, rule in rules.items() for source in rule.sources]
        self.calls = {call: row for row in reversed(found) for call in row.source.calls}
        self.methods = {method: row for row in reversed(found) for method in row.source.methods}
        self.commands = {command: row for row in reversed(found) for command in row.source.commands}
        self._names = {name: row for row in reversed(found) for name in row.source.names}
        self.named = cache(self._named)

    def of_call(self, names: Iterable[str], method: str) -> RuleSource | None:
        """The source for a call with one of these dotted names, or else for a method of this name."""
        for name in names:
            while name:
                if found := self.calls.get(name):
                    return found
                name = name.rpartition(".")[0]
        return self.methods.get(method)

    def _named(self, name: str) -> RuleSource | None:
        """The source that the longest ending of a name suggests."""
        words = snake(name).split("_")
        for start in range(len(words)):
            if found := self._names.get("_".join(words[start:])):
                is_adverb = name.endswith("_now") and not _OF_TIME.search(name)
                return None if start and (is_adverb or words[start - 1] in _NOT_THE_VALUE) else found
        return None
