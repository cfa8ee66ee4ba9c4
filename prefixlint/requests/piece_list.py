"""The pieces of a request so far, and the message, path and trail of places at which the next is added."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from prefixlint.index.provenance import Provenance
from prefixlint.interpreter import conditions, history, limits, sequences
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import NONE, Fork, Items, Placed, Value
from prefixlint.model.forks import agrees
from prefixlint.model.request import BEYOND_BUDGET, ForkPath, Hole, Part, Piece, PieceKind
from prefixlint.model.site import Site
from prefixlint.requests.variability import VariabilityAnalysis


class PieceList:
    def __init__(self, m: Machine, site: Site, frame: Frame) -> None:
        self.m, self.site, self.frame = m, site, frame
        self.variability = VariabilityAnalysis(m)
        self.pieces: list[Piece] = []
        self.forks: dict[Fork, int] = {}
        self.arm_counts: list[int] = []
        self.read_arms: dict[Fork, int] = {}
        """For a fork among many long variants, how many of them are read."""
        self.part: Part = "system"
        self.message = self.block = 0
        self.may_be_marked = False
        self.notes_conditions = True
        self.path: ForkPath = ()
        self.repeated = False
        self.outside_list = 0
        """How much of the trail lies outside the outermost list of unknown length. 0 outside any."""
        self.trail: tuple[Placed, ...] = ()
        self.is_stable = True
        """Nothing so far ends the prefix, so it is worth finding out whether a condition does."""
        self.item_site: Site | None = None
        """Where the loop that sends takes the item that has been written."""
        self.arguments: set[str] = set()
        """The names of the unread values that callers hand in."""
        self._open_slots: set[Placed] = set()
        self._is_late = False
        self._visited = self._length = self._depth = 0

    def members(self, value: Value) -> Items:
        """The items of a list, or of anything else that can be looped over."""
        return sequences.members(self.m, value, self.frame, self.site)

    def possible_members(self, value: Value) -> Iterator[Value]:
        return sequences.possible_members(self.m, value, self.frame, self.site)

    def start_message(self, part: Part) -> None:
        self.part = part
        self.message += 1
        self.block += 1

    def add(
        self,
        kind: PieceKind,
        words: str,
        site: Site | None = None,
        hole: Hole | None = None,
        **details: Any,
    ) -> None:
        """Add a piece at the present place. `details` are further fields of `Piece`."""
        site = site or self._placement(hole)
        others = [one.site for one in self.trail if one.site != site and one.site.path] if hole else ()
        place, via = (self.part, self.message, self.block), tuple(dict.fromkeys(others))
        piece = Piece(kind, *place, words, site, self.path, self.repeated, hole, via, **details)
        self.pieces.append(piece)
        if kind in ("unknown", "history") or (hole and hole.lifetime.ends_prefix):
            self.is_stable = False

    def follows_history(self, grows_here: bool) -> bool:
        """Whether the last piece is a history with the same `grows_here`, on every path to here."""
        last = self.pieces[-1] if self.pieces else None
        if last is None or last.kind != "history" or last.grows_here != grows_here:
            return False
        return self.path[: len(last.path)] == last.path

    def _placement(self, hole: Hole | None = None) -> Site:
        """The site for the next piece: where its value is first put among words.

        A place in the function that makes the value is preferred.
        """
        trail = [placed for placed in self.trail if placed.site.path]
        places = [placed.site for placed in trail if placed.among_words]
        if hole is not None and len(places) > 1 and places[0].path.endswith(".py"):
            symbol_at, made = self.m.project.symbol_at, hole.made
            places.sort(key=lambda site: site.path != made.path or symbol_at(site) != symbol_at(made))
        return places[0] if places else trail[0].site if trail else self.site

    def at(self, site: Site, label: str, write: Callable[[], None]) -> None:
        """Write something that the source hands over at this place, under this name."""
        self._inside(Placed(NONE, site, label), write)

    def _inside(self, placed: Placed, write: Callable[[], None]) -> None:
        trail, self.trail = self.trail, (placed, *self.trail[: limits.CALL_DEPTH * 2])
        self.nested(write)
        self.trail = trail

    def nested(self, write: Callable[[], None]) -> None:
        """Run `write` one level deeper, or add an unknown piece if that is too deep."""
        self._depth += 1
        if self._depth > limits.NESTING:
            self.add("unknown", BEYOND_BUDGET, is_cut_short=True)
        else:
            write()
        self._depth -= 1

    def is_full(self) -> bool:
        """Count a visit, and tell whether the request is too long to go on. If so, a piece says that."""
        self._visited += 1
        self.m.steps += self._visited % 2
        if self._visited <= limits.PARTS * 4 and self._length <= limits.TEXT_LENGTH:
            return False
        if not self.pieces or self.pieces[-1].text != BEYOND_BUDGET:
            self.add("unknown", BEYOND_BUDGET, is_cut_short=True)
        return True

    def carried(self, site: Site | None = None) -> Provenance:
        """What the index sees flow into the value at a site, or into the one that is being written."""
        site = site or next((placed.site for placed in self.trail if placed.site.path), None)
        return self.m.world.index.carried(site) if site and site.path else Provenance(is_open=True)

    def add_hole(self, hole: Hole, site: Site | None = None) -> None:
        """Add a changing value, unless it is a doubtful window or lies on a path that cannot be taken."""
        if history.is_window(hole) and hole.confidence != "high":
            return  # In a text, the last few of a list are as often log lines or results as they are turns.
        if self.part == "system" and self._is_ruled_out():
            return  # Otherwise a value of the newest message would be reported in the system text.
        self.add("hole", self.label() or hole.what, site, hole)

    def _is_ruled_out(self) -> bool:
        """Whether the choices made further in contradict a condition that was open when its arm was entered.

        A converter tests the role of each message. Which message it is shows only where its text is read.
        """
        m = self.m
        for fork, arm in m.taken.items():
            if fork.kind == "condition" and fork.test is not None:
                truth = m.attempt(limits.CONDITION_EXPRESSIONS, partial(conditions.truth, m, fork.test))
                if truth is bool(arm):
                    return True
        return False

    def label(self) -> str:
        """What the source calls the value that is being written. Empty if it has no name."""
        return next((placed.label for placed in self.trail[:2] if placed.label), "")

    def has_written_since(self, start: int) -> bool:
        """Whether a piece from index `start` on can be sent together with what is written next."""
        arms = dict(self.path)
        return any(agrees(arms, piece.path) for piece in reversed(self.pieces[start:]))

    def ignoring_conditions(self, write: Callable[[], object]) -> None:
        """Run `write` without adding pieces for the conditions that it meets."""
        notes, self.notes_conditions = self.notes_conditions, False
        write()
        self.notes_conditions = notes
