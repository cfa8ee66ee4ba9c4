"""Looking up the sources of changing values that `rules/` lists."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from prefixlint.catalog.rules import Rule, Source
from prefixlint.source.syntax import snake

Found = tuple[str, Source]
"""A rule's name, and one of its sources."""


_NOT_THE_VALUE = frozenset(
    {"max", "min", "default", "is", "has", "use", "enable", "include", "add", "example", "bot"}
)


_OF_TIME = re.compile(r"(?:time|date|stamp|utc|local|iso|tz|dt|ts|get|current|formatted|\b)_now$")
"""In any other name that ends so, as in `price_now`, the last word only says when."""


class Sources:
    def __init__(self, rules: Mapping[str, Rule]) -> None:
        found = [(name, source) for name, rule in rules.items() for source in rule.sources]
        self.calls = {call: row for row in reversed(found) for call in row[1].calls}
        self.methods = {method: row for row in reversed(found) for method in row[1].methods}
        self.commands = {command: row for row in reversed(found) for command in row[1].commands}
        self._names = {name: row for row in reversed(found) for name in row[1].names}

    def of_call(self, names: Iterable[str], method: str) -> Found | None:
        """For a call that may have these dotted names, or else is of this method on an unknown object."""
        for name in names:
            while name:
                if found := self.calls.get(name):
                    return found
                name = name.rpartition(".")[0]
        return self.methods.get(method)

    def named(self, name: str) -> Found | None:
        """The source that the longest ending of a name suggests."""
        words = snake(name).split("_")
        for start in range(len(words)):
            if found := self._names.get("_".join(words[start:])):
                is_adverb = name.endswith("_now") and not _OF_TIME.search(name)
                return None if start and (is_adverb or words[start - 1] in _NOT_THE_VALUE) else found
        return None
