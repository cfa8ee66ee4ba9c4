"""Telling the role of a message from the dict or the call that makes it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from prefixlint.catalog.conventions import Role, load_conventions
from prefixlint.catalog.sdks import Sdks
from prefixlint.index.call_graph import CallGraph
from prefixlint.index.callees import Callee
from prefixlint.index.facts import Attr, Call, Entry, Group, Word
from prefixlint.index.units import Unit
from prefixlint.source.syntax import snake


class Roles:
    def __init__(self, graph: CallGraph, sdks: Sdks) -> None:
        self._graph, self._sdks, self._words = graph, sdks, load_conventions()
        self.is_a_message_class = cache(self._has_a_role)
        self.of_call = cache(self._of_call)

    def of_class(self, name: str) -> Role | None:
        """The role in a name such as `SystemMessage`, `UserPromptPart` or `Message.system`."""
        return _role_in(snake(name))

    def of_entries(self, entries: Sequence[Entry]) -> Role | None:
        """The role that `role` names, among the entries of a dict or the arguments of a call."""
        value = next((one.value for one in entries if one.name == "role"), None)
        if isinstance(value, Attr) and value.name == "value":
            value = value.base
        if isinstance(value, Group):
            words = [self._words.role(part.text) for part in value.parts if isinstance(part, Word)]
            return words[0] if len(words) == len(value.parts) and len(set(words)) == 1 else None
        if isinstance(value, Attr) and not value.is_key:
            return self._words.role(value.name)  # A member of an enum.
        return self._words.role(value.text) if isinstance(value, Word) else None

    def _of_call(self, unit: Unit, call: Call) -> Role | None:
        """The role of the message that a call constructs. None for a function of the project."""
        if role := self.of_entries(call.arguments):
            return role
        targets = [one.unit for one in self._graph.targets(unit, call)]
        if any(one.kind == "function" for one in targets):
            return None
        names = [*self._graph.library_names(unit, call)]
        names += [name for cls in targets for name in (cls.name, *self._graph.symbols.library_bases(cls))]
        described = (kind.role for name in names if (kind := self._sdks.message_type(name)) and kind.role)
        named = (self.of_class(".".join(name.split(".")[-count:])) for name in names for count in (1, 2))
        first = call.arguments[0].value if targets and len(call.arguments) > 1 else None
        spoken = self._words.role(first.text) if isinstance(first, Word) else None
        return next(filter(None, (*map(self._words.role, described), *named, spoken)), None)

    def of_builder(self, unit: Unit, call: Call) -> tuple[Role | None, list[Entry]] | None:
        """The role and texts of the message that `Builder().role(SYSTEM).text(prompt).build()` makes."""
        if call.arguments or not any(map(self._makes_a_message, self._graph.targets(unit, call))):
            return None
        given, term = list[Entry](), call.receiver
        while isinstance(term, int):
            given += unit.calls[term].arguments
            term = unit.calls[term].receiver
        if isinstance(term, str) and term not in unit.parameters:
            steps = (one for one in unit.calls if one.is_statement and one.receiver == term)
            given += [entry for step in steps for entry in step.arguments]
        roles = {one: self.of_entries([replace(one, name="role")]) for one in given}
        return next(filter(None, roles.values()), None), [one for one in given if not roles[one]]

    def _makes_a_message(self, method: Callee) -> bool:
        unit = method.unit
        calls = (unit.calls[one.value] for one in unit.facts.results if isinstance(one.value, int))
        made = (one.unit for call in calls for one in self._graph.targets(unit, call))
        return any(one.kind == "class" and self.is_a_message_class(one) for one in made)

    def _has_a_role(self, cls: Unit) -> bool:
        has_text = any(self._graph.has_field(cls, name) for name in sorted(self._words.content))
        return has_text and bool(self.of_class(cls.name) or self._graph.has_field(cls, "role"))


@cache
def _role_in(name: str) -> Role | None:
    conventions, words = load_conventions(), name.split("_")
    if conventions.message_classes.isdisjoint(words):
        return None
    role = next(filter(None, map(conventions.role, (words[0], words[-1]))), None)
    return None if words[0] == "model" else role
