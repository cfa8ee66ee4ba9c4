"""Finding a value of the present request that is written into every earlier turn.

    [{"role": turn.role, "content": f"[{time.time() - turn.at:.0f} s ago] {turn.text}"} for turn in history]

A time that is stored with its turn is harmless, and is never joined to a member of the history in this way.
"""

from __future__ import annotations

from collections.abc import Iterator

from prefixlint.interpreter import limits
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Concat, Dict, Placed, Repeat, Unknown, Value, Volatile
from prefixlint.model.lifetime import EACH_TURN


def stamp_in(m: Machine, loop: Repeat) -> Value | None:
    """The slot of such a value, if a loop over stored turns puts one into each message, on every path."""
    match loop.items:
        case (Value() as message,) if not loop.grows_here:
            parts = m.attempt(limits.EXPRESSIONS_PER_VALUE, lambda: list(_content(m, message))) or []
        case _:
            return None
    if not any(_is_part_of(one, loop.source) for _, one in parts):
        return None
    values = ((slot, one.hole) for slot, one in parts if isinstance(one, Volatile))
    return next((slot for slot, hole in values if hole.lifetime.cadence in EACH_TURN), None)


def _content(m: Machine, message: Value) -> Iterator[tuple[Value, Value]]:
    if isinstance(known := m.force(message), Dict):
        yield from _parts(m, m.entries(known).known.get("content", MISSING))


def _parts(m: Machine, text: Value, slot: Placed | None = None) -> Iterator[tuple[Value, Value]]:
    """What a text holds on every path, each with the innermost slot that it stands in."""
    match known := m.force(text):
        case Concat():
            yield from (one for part in known.parts if isinstance(part, Value) for one in _parts(m, part))
        case Placed():
            yield from _parts(m, known.value, known)
        case _:
            yield slot or known, known


def _is_part_of(value: Value | None, whole: Value | None) -> bool:
    return isinstance(value, Unknown) and (value is whole or _is_part_of(value.base, whole))
