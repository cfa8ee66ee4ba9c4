"""The questions that the rest of the analysis asks of the index.

Questions and answers are sites and plain values. Each question is noted in the project's journal, so that a
cached result is used again only while the index still gives the answers that it rests on.
"""

from __future__ import annotations

from functools import cache
from inspect import signature
from pathlib import Path
from types import GenericAlias
from typing import cast, get_type_hints

from msgspec import json

from prefixlint.index.queries.calls import CallQueries, CallSite
from prefixlint.index.queries.frequency import FrequencyQueries
from prefixlint.index.queries.routes import Reach, RouteQueries
from prefixlint.index.queries.values import ValueQueries
from prefixlint.source.project import Project

__all__ = ["CallSite", "Index", "Reach", "index_of"]


class Index(CallQueries, RouteQueries, ValueQueries, FrequencyQueries):
    def __call__(self, name: str, packed: str) -> object:
        """The present answer to a question from the journal."""
        return getattr(self, name)(*_decoder(name).decode(packed))


def index_of(project: Project, extensions: tuple[Path, ...]) -> Index:
    """The project's one index. It reads the files itself, unless an analysis has provided their facts."""
    project.provide_index(lambda: Index(project, extensions))
    return cast(Index, project.index)


@cache
def _decoder(name: str) -> json.Decoder[tuple[object, ...]]:
    ask = getattr(Index, name)
    hints = get_type_hints(ask)
    return json.Decoder(GenericAlias(tuple, tuple(hints[one] for one in list(signature(ask).parameters)[1:])))
