"""The searches whose results flow into a value."""

from __future__ import annotations

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.facts import Call, Text, Word
from prefixlint.index.flow import Cursor, Demand
from prefixlint.index.provenance import Carried
from prefixlint.index.scopes import Scope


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
