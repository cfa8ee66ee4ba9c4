"""Writing values out as the pieces of a request. This is what makes the lazy work happen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from msgspec.structs import replace

from prefixlint.evaluate import conditions, dumps, history, limits, text
from prefixlint.evaluate.frame import Frame
from prefixlint.evaluate.interest import is_prompt_material
from prefixlint.evaluate.judging import INPUT_RULE, OPEN, Judge, Verdict, as_input
from prefixlint.evaluate.machine import Machine
from prefixlint.evaluate.sources import LIFETIMES
from prefixlint.evaluate.values import (
    Branch,
    Choice,
    Concat,
    Const,
    Dumped,
    FilePath,
    Fork,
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
)
from prefixlint.model.request import BEYOND_BUDGET, Hole, Part, Path, Piece
from prefixlint.model.site import Site

ROLES: dict[str, Part] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
Kind = Literal["text", "fixed", "hole", "unknown", "fork", "history", "breakpoint"]


class Writer:
    def __init__(self, m: Machine, site: Site, frame: Frame) -> None:
        self.m, self.site, self.frame = m, site, frame
        self.judge = Judge(m)
        self.pieces: list[Piece] = []
        self.forks: dict[Fork, int] = {}
        self.arm_counts: list[int] = []
        self.part: Part = "system"
        self.message = self.block = 0
        self.may_be_marked = False
        self._notes_conditions = True
        self._path: Path = ()
        self._repeated = False
        self._outside_list = 0
        """How much of the trail lies outside the outermost list of unknown length. 0 outside any."""
        self._trail: tuple[Placed, ...] = ()
        self._is_stable = True
        """Nothing so far ends the prefix, so it is worth finding out whether a condition does."""
        self._visited = self._length = self._depth = 0

    def start_message(self, part: Part) -> None:
        self.part = part
        self.message += 1
        self.block += 1

    def add(
        self,
        kind: Kind,
        words: str,
        site: Site | None = None,
        hole: Hole | None = None,
        *,
        grows_here: bool = False,
    ) -> None:
        places = [placed.site for placed in self._trail]
        if site is None:
            site = self._placement(hole)
        via = tuple(dict.fromkeys(place for place in places if place != site and place.path)) if hole else ()
        piece = Piece(
            kind,
            self.part,
            self.message,
            self.block,
            words,
            site,
            self._path,
            self._repeated,
            hole,
            via,
            grows_here,
        )
        self.pieces.append(piece)
        if kind in ("unknown", "history") or (hole and hole.lifetime.ends_prefix):
            self._is_stable = False

    def follows_history(self, grows_here: bool) -> bool:
        """Whether the last piece is such a history, on every path to here."""
        last = self.pieces[-1] if self.pieces else None
        if last is None or last.kind != "history" or last.grows_here != grows_here:
            return False
        return self._path[: len(last.path)] == last.path

    def _placement(self, hole: Hole | None = None) -> Site:
        """The first place at which the value stands among words: in the function that makes it, if it does there."""
        trail = [placed for placed in self._trail if placed.site.path]
        places = [placed.site for placed in trail if placed.among_words]
        if hole is not None and len(places) > 1 and places[0].path.endswith(".py"):
            symbol_at, made = self.m.project.symbol_at, hole.made
            places.sort(key=lambda site: site.path != made.path or symbol_at(site) != symbol_at(made))
        return places[0] if places else trail[0].site if trail else self.site

    def at(self, site: Site, label: str, write: Callable[[], None]) -> None:
        """Write something that the source hands over at this place, under this name."""
        self._inside(Placed(Const(None), site, label), write)

    def _inside(self, placed: Placed, write: Callable[[], None]) -> None:
        trail, self._trail = self._trail, (placed, *self._trail[: limits.CALL_DEPTH * 2])
        self._depth += 1
        if self._depth > limits.NESTING:
            self.add("unknown", BEYOND_BUDGET)
        else:
            write()
        self._depth -= 1
        self._trail = trail

    def is_full(self) -> bool:
        self._visited += 1
        self.m.steps += self._visited % 2
        if self._visited <= limits.PARTS * 4 and self._length <= limits.TEXT_LENGTH:
            return False
        if not self.pieces or self.pieces[-1].text != BEYOND_BUDGET:
            self.add("unknown", BEYOND_BUDGET)
        return True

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
            case Placed():
                self._inside(item, lambda: self._write_placed(item))
            case Choice():
                self.fork(item.fork, [(arm,) for arm in item.arms], self.write_all)
            case Branch():
                self.fork(item.fork, item.arms, self.write_all)
            case Repeat():
                self.repeat(item, self.write_all)
            case Volatile():
                self.add_hole(item.hole)
            case Unknown():
                self._unknown(item)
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
        start = len(self.pieces)
        if not placed.label or (is_prompt_material(placed.label) and not placed.among_words):
            self.write(placed.value)
        elif is_prompt_material(placed.label):
            self.m.sharing(lambda: self.write(placed.value))
        else:
            steps = limits.STEPS_PER_INPUT if self.part == "user" else limits.STEPS_PER_SLOT
            self.m.within(steps, lambda: self.write(placed.value))
        written = self.pieces[start:]
        if len(written) > 1 and all(piece.kind in ("fixed", "unknown", "fork") for piece in written):
            # Nothing was learnt from the paths to it, so it stands as one piece.
            unknowns = (piece for piece in written if piece.kind == "unknown")
            worst = max(unknowns, key=lambda piece: piece.text.endswith(BEYOND_BUDGET), default=None)
            worst = worst or max(written, key=lambda piece: piece.kind == "fork")
            kind: Kind = "fixed" if worst.kind == "fixed" else "unknown"
            words = "depends on a condition" if worst.kind == "fork" else worst.text
            self.pieces[start:] = [
                replace(worst, kind=kind, text=words, path=self._path, repeated=self._repeated)
            ]

    def _switch(self, switch: RoleSwitch) -> None:
        part = self.part
        if switch.role == "history":
            self.start_message("history")
            self.add("history", "earlier turns", switch.site)
        self.start_message(ROLES.get(switch.role, part))

    def add_hole(self, hole: Hole, site: Site | None = None) -> None:
        if history.is_window(hole) and hole.confidence != "high":
            return
        self.add("hole", self._label() or hole.what, site, hole)

    def _label(self) -> str:
        return next((placed.label for placed in self._trail[:2] if placed.label), "")

    def each(self, value: Value, write: Callable[[Value], None]) -> None:
        """Write a value that is not text, on each path."""
        value = self.m.force(value)
        if self.is_full() or isinstance(value, Missing) or (isinstance(value, Const) and value.value is None):
            return
        if isinstance(value, Choice):
            self.fork(value.fork, [(arm,) for arm in value.arms], lambda arm: self.each(arm[0], write))  # type: ignore[arg-type]
        else:
            write(value)

    def fork(
        self, fork: Fork, arms: Sequence[Items], write: Callable[[Items], None], *, matters: bool = False
    ) -> None:
        """A condition is looked into where it could end the stable prefix, or keep a value out of the request."""
        m, was_stable = self.m, self._is_stable
        matters |= was_stable
        decided = m.taken.get(fork)
        if decided is None and fork.kind == "condition" and fork.test is not None:
            look = partial(m.attempt, limits.CONDITION_EXPRESSIONS) if matters else m.probe
            test = look(partial(m.force, fork.test))
            if (
                isinstance(test, Choice)
                and test.fork.kind == "caller"
                and (matters or test.fork in self.forks)
            ):
                # A flag that callers pass is decided for each of them.
                self.fork(
                    test.fork, [()] * len(test.arms), lambda _: self.fork(fork, arms, write, matters=matters)
                )
                return
            truth = test and look(partial(conditions.truth, m, test))
            decided = int(not truth) if isinstance(truth, bool) else None
        if decided is not None:
            write(arms[decided])
            return
        number, written = self._write_arms(fork, arms, write)
        depth = len(self._path)
        if written and _is_same_on_each_arm(written, depth, len(arms)):
            first = written[: len(written) // len(arms)]
            self.pieces += [replace(piece, path=(*self._path, *piece.path[depth + 1 :])) for piece in first]
        elif not matters and fork.kind == "condition" and self._is_settled(fork, written):
            self._is_stable = was_stable
            self.fork(fork, arms, write, matters=True)
        elif written:
            if self._notes_conditions:
                # The condition belongs to the message that its arms start in.
                place = self.part, self.message, self.block
                self.part, self.message, self.block = written[0].part, written[0].message, written[0].block
                self._note_condition(fork, number, was_stable)
                self.part, self.message, self.block = place
            self.pieces += written

    def _write_arms(
        self, fork: Fork, arms: Sequence[Items], write: Callable[[Items], None]
    ) -> tuple[int, list[Piece]]:
        """The fork's number, and the pieces of all its arms, which are not added yet."""
        if fork not in self.forks:
            self.forks[fork] = len(self.forks)
            self.arm_counts.append(len(arms))
        m, number, start, was_stable = self.m, self.forks[fork], len(self.pieces), self._is_stable
        path, taken, stays_stable = self._path, m.taken, was_stable
        for index, arm in enumerate(arms):
            self._path, m.taken = (*path, (number, index)), {**taken, fork: index}
            self._is_stable = was_stable
            if start < len(self.pieces) > limits.FORKED_PIECES and fork.kind != "caller":
                self.add("unknown", BEYOND_BUDGET)
            else:
                write(arm)
            stays_stable &= self._is_stable
        self._path, m.taken, self._is_stable = path, taken, stays_stable
        written = self.pieces[start:]
        del self.pieces[start:]
        return number, written

    def _is_settled(self, fork: Fork, written: Sequence[Piece]) -> bool:
        """Whether a closer look at a condition that guards a changing value would tell when it holds."""
        m, test = self.m, fork.test
        if test is None or not any(piece.hole and not piece.hole.guessed for piece in written):
            return False
        found = m.attempt(limits.CONDITION_EXPRESSIONS, lambda: (m.force(test), conditions.truth(m, test)))
        if found is None:
            return False
        return found[1] is not None or (isinstance(found[0], Choice) and found[0].fork.kind == "caller")

    def has_written_since(self, start: int) -> bool:
        """On the present path."""
        arms = dict(self._path)
        return any(
            all(arms.get(fork, arm) == arm for fork, arm in piece.path) for piece in self.pieces[start:]
        )

    def ignoring_conditions(self, write: Callable[[], object]) -> None:
        notes, self._notes_conditions = self._notes_conditions, False
        write()
        self._notes_conditions = notes

    def _note_condition(self, fork: Fork, number: int, matters: bool) -> None:
        """Text that depends on a condition is only as stable as the condition."""
        judge = self.judge.verdict if matters else self.judge.quick_verdict
        verdict = self.m.attempt(limits.CONDITION_EXPRESSIONS, lambda: judge(fork.test)) or OPEN
        if verdict.is_fixed:
            return
        changing = [
            hole for hole in verdict.holes if hole.rule in ("random-in-prefix", "request-id-in-prefix")
        ]
        if verdict.is_question and fork.kind == "condition":
            changing.append(Hole("", "", LIFETIMES["request"], fork.site))
        if changing and self.part in ("tools", "schema"):
            hole = replace(
                changing[0], rule="changing-tools", what="the choice of tools", confidence="medium"
            )
            self.add("hole", "a condition", fork.site, hole)
        self.add("fork", str(number), fork.site)
        self._is_stable &= fork.kind == "caller"

    def repeat(self, loop: Repeat, write: Callable[[Items], None]) -> None:
        start, was_stable, repeated = len(self.pieces), self._is_stable, self._repeated
        # The members of a set or a shuffled list are all there. Only their order is open.
        self._repeated = repeated or loop.source is not None
        outside, self._outside_list = (
            self._outside_list,
            self._outside_list or len(self._trail) * self._repeated,
        )
        if loop.cause is not None:
            self.add_hole(loop.cause, loop.site)
        first = len(self.pieces)
        write(loop.items)
        self._repeated, self._outside_list = repeated, outside
        written = self.pieces[first:]
        if not written or (loop.source is not None and all(piece.kind == "text" for piece in written)):
            del self.pieces[start:first]
        if written and loop.cause is None and was_stable:
            verdict = self.m.attempt(limits.CONDITION_EXPRESSIONS, lambda: self.judge.verdict(loop.source))
            is_fixed = (verdict or OPEN).is_fixed
            self.pieces.insert(
                start,
                replace(
                    written[0],
                    kind="fixed" if is_fixed else "fork",
                    text="a list",
                    hole=None,
                    path=self._path,
                ),
            )
            self._is_stable &= is_fixed

    def _unknown(self, value: Unknown) -> None:
        verdict = self.judge.verdict(value)
        is_shared = self.part in ("tools", "schema", "system")
        # A dump that stands among no words is a provider's conversion of a message, and no part of a prompt.
        is_dumped = is_shared and any(placed.among_words for placed in self._trail)
        is_outside = not verdict.is_fixed or any(
            getattr(one, "origin", "") == "parameter" for one in value.inputs
        )
        if value.cause is not None and (value.cause.rule != dumps.RULE or (is_dumped and is_outside)):
            self.add_hole(value.cause)
        for hole in verdict.holes:
            self.add_hole(hole)
        if verdict.is_fixed:
            self.add("fixed", value.reason)
        elif verdict.holes or not self._add_guess(value, verdict):
            self.add("unknown", f"{self._label() or value.name}: {value.reason}".lstrip(": "))

    def _add_guess(self, value: Unknown, verdict: Verdict) -> bool:
        """Judge an unseen value by its name or its origin."""
        if self.part in ("tools", "schema"):
            return False
        # A list of records is one value, which is placed where the whole list is.
        trail = [placed for placed in self._trail[-self._outside_list :] if placed.site.path]
        slot = next((index for index, placed in enumerate(trail) if placed.among_words), 0)
        site = trail[slot].site if trail else self.site
        labels = [placed.label for placed in trail]
        hole = self.judge.by_name(value, labels[: slot + 1], labels[slot + 1 :], site)
        # Inside a list, an id or a time belongs to a record and not to the request.
        if hole is None or (self._repeated and hole.rule not in ("retrieval-in-prefix", INPUT_RULE)):
            hole = as_input(
                value, verdict, labels[: slot + 1], site, is_list=self._repeated, is_user=self.part == "user"
            )
        if hole is not None:
            # The argument that fills a template's slot is as near to the value's origin as is seen.
            made = trail[slot - 1].site if slot else site
            self.add(
                "hole", next(filter(None, labels[: slot + 1]), hole.what), site, replace(hole, made=made)
            )
        return hole is not None


def _is_same_on_each_arm(pieces: Sequence[Piece], depth: int, arms: int) -> bool:
    length, rest = divmod(len(pieces), arms)
    return not rest and all(
        piece.path[depth][1] == index // length
        and (piece.kind, piece.text, piece.site, piece.hole, piece.part, piece.path[depth + 1 :])
        == (first.kind, first.text, first.site, first.hole, first.part, first.path[depth + 1 :])
        for index, piece in enumerate(pieces)
        for first in [pieces[index % length]]
    )
