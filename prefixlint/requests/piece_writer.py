"""Writing values out as the pieces of a request. A lazy value is computed when it is written."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import limits, provenance, text
from prefixlint.interpreter.sources import retrieved_text
from prefixlint.interpreter.values import (
    Branch,
    Choice,
    Concat,
    Const,
    Dumped,
    FilePath,
    Item,
    Items,
    Missing,
    ModuleValue,
    Native,
    Placed,
    Repeat,
    RoleSwitch,
    Unknown,
    Value,
    Volatile,
    written_at,
)
from prefixlint.model.request import ROLES, SHARED_PARTS, PieceKind, has_kind, text_length
from prefixlint.requests import branching, unknowns
from prefixlint.requests.piece_list import PieceList

_RECENT = 200
"""Pieces among which a history is sought, since it is only to save work."""


class PieceWriter(PieceList):
    def write_all(self, items: Items) -> None:
        for item in items:
            self.write(item)

    def write(self, item: Item) -> None:
        if self.is_full():
            return
        item = self.m.force(item) if isinstance(item, Value) else item
        match item:
            case Const(value=str(words)):
                self._length += len(words)
                if words:
                    self.add("text", words, item.site if item.site.path else None)
            case Concat():
                self.write_all(item.parts)
            case Placed() if item in self._open_slots:
                # As in `task.text = f"{task.text} More."`, where the field is a choice among its writers.
                self.add("unknown", "defined in terms of itself")
            case Placed():
                self._open_slots.add(item)
                try:
                    self._inside(item, lambda: self._write_placed(item))
                finally:
                    self._open_slots.discard(item)
            case Choice():
                branching.write_fork(self, item.fork, item.arms, self.write)
            case Branch():
                branching.write_fork(self, item.fork, item.arms, self.write_all)
            case Repeat():
                branching.write_repeat(self, item, self.write_all)
            case Volatile():
                self.add_hole(item.hole)
            case Unknown():
                unknowns.write_unknown(self, item)
            case RoleSwitch():
                self._switch(item)
            case FilePath() | ModuleValue():
                self.add("fixed", "a path")
            case Native():
                self.add("unknown", "an object that is not text")
            case Const(value=None) | Missing() | Dumped():
                pass
            case Value():
                self.write(text.as_text(self.m, item, self._placement(), self.frame))

    def _write_placed(self, placed: Placed) -> None:
        """Write a slot, on a budget set by what the index sees in it, so that it hides no later slot."""
        m, start, write = self.m, len(self.pieces), partial(self.write, placed.value)
        if not placed.label or isinstance(placed.value, Concat):
            write()
            return
        site = written_at(placed.given or placed.value, placed.site)
        carried = self.carried(site)
        is_out_of_sight = carried.is_open and not carried.length and not placed.among_words
        is_long = provenance.has_instructions(carried) or is_out_of_sight
        is_shared, is_system = self.part in SHARED_PARTS, self.part == "system"
        # Behind a history, neither its length nor its changing costs anything.
        matters = (is_long or carried.is_drawn) and (is_shared or not self._is_past_the_history())
        is_long &= matters
        if m.exhausted and carried.is_counted and not (is_long or provenance.is_prompt_material(carried)):
            self.write(provenance.in_place_of(m, placed, site, is_system=is_system))
        elif m.exhausted and is_shared and (carried.changes or (is_long and not self._is_late)):
            self._write_late(placed.value)
        elif matters:
            m.sharing(write) if placed.among_words else write()
        elif m.attempt(limits.EXPRESSIONS_PER_VALUE, lambda: list(m.options(placed.value))) is not None:
            m.within(limits.STEPS_PER_SLOT if is_shared else limits.STEPS_PER_INPUT, write)
        else:
            self.write(provenance.in_place_of(m, placed, site, is_system=is_system))
        is_unseen = self.part == "system" and self._is_unseen_since(start)
        if is_unseen and (lookup := m.world.index.lookup_by_question(site)):
            self.add_hole(retrieved_text(lookup, self.frame, doubtful=True))
            self.pieces.insert(start, self.pieces.pop())
        self._simplify(start)

    def _is_unseen_since(self, start: int) -> bool:
        """Whether the pieces from `start` on are unread, with no instructions and no changing value."""
        written = self.pieces[start:]
        return (
            has_kind(written, "unknown")
            and text_length(piece for piece in written if not piece.repeated) < provenance.A_PARAGRAPH
            and not any(piece.is_seen_to_change for piece in written)
        )

    def _is_past_the_history(self) -> bool:
        arms = dict(self.path)
        histories = [one for one in self.pieces[-_RECENT:] if one.kind == "history" and not one.grows_here]
        return any(all(arms.get(fork) == arm for fork, arm in piece.path) for piece in histories)

    def _simplify(self, start: int) -> None:
        """Merge the pieces from `start` on, if they have next to no text and nothing that changes."""
        written = self.pieces[start:]
        if len(written) < 2 or any(
            piece.hole or piece.varies or piece.kind in ("history", "breakpoint") for piece in written
        ):
            return
        lengths = [len(piece.text) for piece in written if piece.kind == "text"]
        is_a_tangle = (
            len(written) > limits.PIECES_OF_A_SHORT_VALUE
            and max(lengths, default=0) < limits.SHORT_VALUE
            and all(piece.path != self.path for piece in written[1:])
        )
        if lengths and not is_a_tangle:
            return
        unread = (piece for piece in written if piece.kind == "unknown")
        worst = max(unread, key=lambda piece: piece.is_cut_short, default=None)
        worst = worst or max(written, key=lambda piece: (piece.kind == "fork", piece.kind == "fixed"))
        kind: PieceKind = "unknown" if worst.kind in ("unknown", "fork") else "fixed"
        words = worst.text if worst.kind == kind else "depends on a condition"
        self.pieces[start:] = [replace(worst, kind=kind, text=words, path=self.path, repeated=self.repeated)]

    def _write_late(self, value: Value) -> None:
        """Write a slot on a small budget of its own, after the request's has run out.

        What changes is mostly added last, and is cheap to read.
        """
        was_late, self._is_late = self._is_late, True
        try:
            self.m.with_own_share(limits.STEPS_PER_LATE_SLOT, lambda: self.write(value))
        finally:
            self._is_late = was_late

    def _switch(self, switch: RoleSwitch) -> None:
        part = self.part
        if switch.role == "history":
            self.start_message("history")
            self.add("history", "earlier turns", switch.site)
        self.start_message(ROLES.get(switch.role, part))

    def each(self, value: Value, write: Callable[[Value], None]) -> None:
        """Call `write` with each thing that a value can be, on its own path. `None` is skipped."""
        value = self.m.force(value)
        if self.is_full() or isinstance(value, Missing) or (isinstance(value, Const) and value.value is None):
            return
        if isinstance(value, Choice):
            branching.write_fork(self, value.fork, value.arms, lambda arm: self.each(arm, write))
        else:
            write(value)
