"""Templates that a server holds. Only the values that are given to them are seen.

Such a template puts the question, and what is found for it, where its author chose, which is usually last. A
clock, a random value or an unstable order has no reason to be there, so these are written ahead of it,
with the name of their slot. The checks allow for their standing anywhere in it.
"""

from __future__ import annotations

from collections.abc import Mapping

from msgspec.structs import replace

from prefixlint.interpreter import text
from prefixlint.interpreter.values import (
    Concat,
    Const,
    Item,
    List,
    Placed,
    Spread,
    Tuple,
    Unknown,
    Value,
    Volatile,
    written_at,
)
from prefixlint.model.site import Site
from prefixlint.requests import messages
from prefixlint.requests.piece_writer import PieceWriter

_NO_PART_OF_A_QUESTION = ("clock-in-prefix", "random-in-prefix", "request-id-in-prefix", "unstable-order")


def as_text(w: PieceWriter, template: Value, values: Mapping[str, Value]) -> Value:
    """The unseen text, with the values that may change it ahead of its end."""
    slots = []
    for name, value in values.items():
        site = written_at(value, w.site)
        holes = w.variability.of(text.place(w.m, value, site, w.frame)).holes
        slots += [
            Placed(Volatile(replace(hole, confidence="medium", slot=name)), site, name, True)
            for hole in holes
            if hole.rule in _NO_PART_OF_A_QUESTION
        ]
    return Concat((*slots, template)) if slots else template


def as_messages(w: PieceWriter, site: Site, values: Mapping[str, Value]) -> Value:
    """A system message, the lists that are cut to a window, and a user message."""
    m = w.m
    windows = {name: value for name, value in values.items() if _is_a_window(w, value)}
    others = {name: value for name, value in values.items() if name not in windows}
    system = as_text(w, Unknown("a template that is not seen", site), others)
    items: list[Item] = [Tuple((Const("system"), system), site), *map(Spread, windows.values())]
    return m.new_list(
        (*items, Tuple((Const("user"), Unknown("a template that is not seen", site)), site)), site
    )


def _is_a_window(w: PieceWriter, value: Value) -> bool:
    lists = (one for one in w.m.options(value) if isinstance(one, List | Unknown))
    return any(messages.window_in(w.members(one)) for one in lists)
