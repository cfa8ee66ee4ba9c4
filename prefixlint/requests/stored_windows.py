"""Windows that a database makes: a query that gives only the newest rows of a conversation."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from prefixlint.interpreter import history, limits, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Arguments, Unknown, Value
from prefixlint.model.request import Hole

_NEWEST_ROWS = re.compile(
    r"(?is)\border\s+by\s+([\w.\"`]+)\s+desc\b(?:(?!\border\s+by\b)[\w\s,.])*?\blimit\s+(\d{1,19})(?!\d)"
)
"""It stops at the next `ORDER BY`, which keeps a search linear. No database takes a longer limit."""
_OF_AGE = re.compile(r"(?i)(?<![a-z])(?:id|rowid|at|ts|time|timestamp|date|created|seq|sequence)(?![a-z])")
"""In the name of a column. Rows that are ordered by a score are examples or hits, and no turns."""

_MOST_STEPS = 16
"""From the rows back to the start of the query that they come from."""


def window_behind(m: Machine, rows: Value | None) -> Hole | None:
    """The hole for a query with a limit that is seen, and that counts from the newest row."""
    return m.attempt(limits.CONDITION_EXPRESSIONS, lambda: _window(m, rows)) if rows else None


def _window(m: Machine, rows: Value) -> Hole | None:
    steps = list(islice(_steps(m, rows), _MOST_STEPS))
    is_newest_first = any(_is_newest_first(m, step) for step in steps)
    for step in steps:
        name, given = step.name.rpartition(".")[2], step.arguments
        if given and (count := _count(m, name, given, is_newest_first=is_newest_first)):
            return history.window_of(count, given.site)
    return None


def _is_newest_first(m: Machine, step: Unknown) -> bool:
    """Whether a step orders by age, descending: `Message.id.desc()` or `desc(Message.id)`."""
    owner, _, name = step.name.rpartition(".")
    if name != "desc" or step.arguments is None:
        return False
    column = next((getattr(m.force(one), "name", "") for one in step.arguments.positional), owner)
    return bool(_OF_AGE.search(column.rpartition(".")[2]))


def _steps(m: Machine, rows: Value) -> Iterator[Unknown]:
    """The calls of a chain, with the statement that it executes and the order that it asks for."""
    order = [rows]
    for value in order:
        if isinstance(step := m.force(value), Unknown):
            yield step
            takes_a_query = step.name.rpartition(".")[2] in ("exec", "execute", "scalars", "order_by")
            order += step.arguments.positional[:1] if step.arguments and takes_a_query else ()
            order += filter(None, [step.base])


def _count(m: Machine, name: str, arguments: Arguments, *, is_newest_first: bool) -> int:
    """How many of the newest rows a call keeps, by `limit`, Redis's `lrange` or SQL. 0 if not seen."""

    def number(position: int) -> int:
        given = arguments.get(position)
        known = text.constant(m, given) if given else None
        return known.value if known and type(known.value) is int else 0

    if name == "limit" and is_newest_first:
        return number(0)
    if name == "lrange" and number(2) == -1:
        return max(-number(1), 0)
    statement = arguments.get(0) if name.startswith(("exec", "fetch")) else None
    return newest_rows(text.literal(m, statement) or "") if statement else 0


def newest_rows(sql: str) -> int:
    """The limit of a query for the newest rows: 20 for `ORDER BY id DESC LIMIT 20`. 0 for any other."""
    found = _NEWEST_ROWS.search(sql)
    return int(found[2]) if found and _OF_AGE.search(found[1]) else 0
