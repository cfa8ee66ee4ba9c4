"""Looking up the sources of volatile values that `rules/` lists."""

from __future__ import annotations

import re
from collections.abc import Mapping

from prefixlint.catalog.rules import Rule, Source
from prefixlint.interpreter.frame import Frame
from prefixlint.model.lifetime import Cadence, Lifetime, Period, Scope
from prefixlint.model.request import Hole
from prefixlint.model.site import Site
from prefixlint.source.syntax import snake

Found = tuple[str, Source]
"""A rule's name, and one of its sources."""

LIFETIMES: dict[Cadence, Lifetime] = {
    "never": Lifetime(),
    "day": Lifetime(Period.DAY),
    "hour": Lifetime(Period.HOUR),
    "minute": Lifetime(Period.MINUTE),
    "request": Lifetime(Period.REQUEST),
    "process": Lifetime(Period.NEVER, Scope.PROCESS),
    "user": Lifetime(Period.NEVER, Scope.USER),
    "conversation": Lifetime(Period.NEVER, Scope.CONVERSATION),
}

# These turn the name of a value into that of a limit, a flag or a template for it.
_NOT_THE_VALUE = frozenset(
    {"max", "min", "default", "is", "has", "use", "enable", "include", "add", "example"}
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

    def named(self, name: str) -> Found | None:
        """The source that the longest ending of a name suggests."""
        words = snake(name).split("_")
        for start in range(len(words)):
            if found := self._names.get("_".join(words[start:])):
                is_adverb = name.endswith("_now") and not _OF_TIME.search(name)
                return None if start and (is_adverb or words[start - 1] in _NOT_THE_VALUE) else found
        return None


def make_hole(found: Found, site: Site, frame: Frame, *, by_name: bool = False) -> Hole:
    rule, source = found
    return new_hole(rule, source.what, source.changes, site, frame, doubtful=by_name)


def new_hole(
    rule: str, what: str, changes: Cadence, site: Site, frame: Frame, *, doubtful: bool = False
) -> Hole:
    lifetime = LIFETIMES[changes]
    if lifetime.scope is Scope.SHARED:
        lifetime = Lifetime(lifetime.period, frame.kept)
    return Hole(rule, what, lifetime, site, "medium" if doubtful or frame.doubtful else "high")
