"""Writing what depends on the path taken or on a loop. Each piece records the arms that it lies on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TypeVar

from msgspec.structs import replace

from prefixlint.interpreter import conditions, limits
from prefixlint.interpreter.values import NONE, Branch, Cell, Choice, Fork, Items, Repeat, Unknown, Value
from prefixlint.model.lifetime import Lifetime, Period, Scope
from prefixlint.model.request import (
    BEYOND_BUDGET,
    JSON_PARTS,
    SHARED_PARTS,
    STATE_RULE,
    Hole,
    HoleKind,
    Piece,
    PieceKind,
)
from prefixlint.requests import unknowns
from prefixlint.requests.piece_list import PieceList
from prefixlint.requests.variability import OPEN, Variability
from prefixlint.source import ir
from prefixlint.source.syntax import dotted, walk

Arm = TypeVar("Arm")


def write_fork(
    w: PieceList, fork: Fork, arms: Sequence[Arm], write: Callable[[Arm], None], *, matters: bool = False
) -> None:
    """Write the arm that is taken or, if that cannot be told, every arm on its own path.

    The condition gets a closer look if it `matters`: it could end the stable prefix, or guards a hole.
    """
    m, was_stable = w.m, w.is_stable
    matters |= was_stable
    decided = m.taken.get(fork)
    if decided is None and fork.kind == "condition" and fork.test is not None:
        look = partial(m.attempt, limits.CONDITION_EXPRESSIONS) if matters else m.probe
        test = look(partial(m.force, fork.test))
        callers = _callers_behind(test)
        if callers is not None and (matters or callers.fork in w.forks):
            # A flag that callers pass is decided for each of them.
            write_fork(
                w, callers.fork, callers.arms, lambda _: write_fork(w, fork, arms, write, matters=matters)
            )
            return
        truth = test and look(partial(conditions.truth, m, test))
        decided = int(not truth) if isinstance(truth, bool) else None
    if decided is not None:
        w.nested(partial(write, arms[decided]))
        return
    number, written = _write_arms(w, fork, arms, write)
    depth = len(w.path)
    if written and _is_same_on_each_arm(written, depth, len(arms)):
        first = written[: len(written) // len(arms)]
        w.pieces += [replace(piece, path=(*w.path, *piece.path[depth + 1 :])) for piece in first]
    elif not matters and fork.kind == "condition" and _is_settled(w, fork, written):
        w.is_stable = was_stable
        write_fork(w, fork, arms, write, matters=True)
    elif written:
        if w.notes_conditions:
            # The condition belongs to the message that its arms start in.
            place = w.part, w.message, w.block
            start = next((piece for piece in written if piece.part in SHARED_PARTS), written[0])
            w.part, w.message, w.block = start.part, start.message, start.block
            _note_condition(w, fork, number, was_stable, arms, written)
            w.part, w.message, w.block = place
        w.pieces += written


def _write_arms(
    w: PieceList, fork: Fork, arms: Sequence[Arm], write: Callable[[Arm], None]
) -> tuple[int, list[Piece]]:
    """The fork's number, and the pieces of all its arms, which are not added yet."""
    if fork not in w.forks:
        w.forks[fork] = len(w.forks)
        w.arm_counts.append(len(arms))
    m, number, start, was_stable = w.m, w.forks[fork], len(w.pieces), w.is_stable
    path, taken, stays_stable = w.path, m.taken, was_stable
    is_a_crowd = fork.kind == "variant" and len(arms) > limits.FEW_VARIANTS and w.part not in JSON_PARTS
    for index, arm in enumerate(arms):
        w.path, m.taken = (*path, (number, index)), {**taken, fork: index}
        w.is_stable = was_stable
        has_an_arm = len(w.pieces) > start
        if is_a_crowd and len(w.pieces) - start > limits.PIECES_OF_VARIANTS:
            w.read_arms.setdefault(fork, index)
        is_left_out = index >= w.read_arms.get(fork, len(arms))
        if is_left_out or (has_an_arm and len(w.pieces) > limits.FORKED_PIECES and fork.kind != "caller"):
            w.add("unknown", BEYOND_BUDGET, is_cut_short=True)
        else:
            write(arm)
        stays_stable &= w.is_stable
    w.path, m.taken, w.is_stable = path, taken, stays_stable
    written = w.pieces[start:]
    del w.pieces[start:]
    return number, written


def _callers_behind(test: Value | None) -> Choice | None:
    """The test of a condition, if it is something else for each caller."""
    return test if isinstance(test, Choice) and test.fork.kind == "caller" else None


def _is_same_on_each_arm(pieces: Sequence[Piece], depth: int, arms: int) -> bool:
    length, rest = divmod(len(pieces), arms)
    return not rest and all(
        piece.path[depth][1] == index // length
        and (piece.kind, piece.text, piece.site, piece.hole, piece.part, piece.path[depth + 1 :])
        == (first.kind, first.text, first.site, first.hole, first.part, first.path[depth + 1 :])
        for index, piece in enumerate(pieces)
        for first in [pieces[index % length]]
    )


def _is_settled(w: PieceList, fork: Fork, written: Sequence[Piece]) -> bool:
    """Whether a closer look at a condition that guards a changing value would tell when it holds."""
    m, test = w.m, fork.test
    if test is None or not any(piece.hole and not piece.hole.guessed for piece in written):
        return False
    found = m.attempt(limits.CONDITION_EXPRESSIONS, lambda: (m.force(test), conditions.truth(m, test)))
    return found is not None and (found[1] is not None or _callers_behind(found[0]) is not None)


def _note_condition(
    w: PieceList, fork: Fork, number: int, matters: bool, arms: Sequence[object], written: Sequence[Piece]
) -> None:
    """Add a `fork` piece for a condition that is not fixed, and a hole if it chooses the tools."""
    assess = w.variability.of if matters else w.variability.quickly
    variability = w.m.attempt(limits.CONDITION_EXPRESSIONS, lambda: assess(fork.test)) or OPEN
    if variability.is_fixed:
        return
    cause = _what_decides(w, fork, variability)
    is_seen = cause is not None and cause.confidence != "low"
    if cause and w.part in JSON_PARTS:
        lists = (w.m.force(arm) for arm in arms if isinstance(arm, Value))
        hole = replace(
            cause,
            rule="changing-tools",
            what="the choice of tools",
            confidence="medium" if is_seen and _chooses(w, fork, len(arms), written) else "low",
            via=tuple(one.site for one in lists if isinstance(one, Cell)),
        )
        w.add("hole", "a condition", fork.site, hole)
    w.add("fork", str(number), fork.site, varies=is_seen)
    w.is_stable &= fork.kind == "caller"


def _what_decides(w: PieceList, fork: Fork, variability: Variability) -> Hole | None:
    """The surest of the values that can make a condition come out differently for the next request."""
    if not (variability.holes or variability.is_question or variability.is_state) or _asks_for_a_kind(
        fork.node
    ):
        return None
    # State can flip a test, and so can `random() < 0.1`. An id is only looked up.
    operators = _operators_in(fork.node)
    rules = (
        (STATE_RULE,) if operators.isdisjoint(("<", "<=", ">", ">=")) else (STATE_RULE, "random-in-prefix")
    )
    holes = [hole for hole in variability.holes if hole.rule in rules]
    if "%" not in operators:
        # A count passes a limit once.
        holes = [replace(one, confidence="low") if one.kind is HoleKind.COUNT else one for one in holes]
    # Further up, what the index takes for the question is as often a setting or a list of messages.
    is_asked = variability.is_question and (
        variability.asked is None or w.m.site.holds(variability.asked.site)
    )
    if fork.kind == "condition" and (is_asked or variability.is_state):
        test = w.m.force(fork.test or NONE)
        # `options or None` asks whether a dict is empty, whatever it holds.
        if not isinstance(test, Cell) and (variability.is_state or _is_worked_out(test)):
            is_for_a_run = (
                is_asked and variability.said and w.m.world.index.is_outside_the_loop(variability.said)
            )
            lifetime = Lifetime(Period.REQUEST, Scope.RUN if is_for_a_run else Scope.SHARED)
            holes.append(Hole("", "", lifetime, fork.site))
    return min(holes, key=lambda hole: hole.confidence == "low", default=None)


@cache
def _operators_in(test: ir.Expr | None) -> frozenset[str]:
    return frozenset(getattr(node, "operator", "") for node in walk(test)) if test else frozenset()


def _is_worked_out(test: Value) -> bool:
    """Whether it is a comparison or a call. `if question` holds for every question."""
    if isinstance(test, Unknown) and test.name == "not":
        return any(map(_is_worked_out, test.inputs))
    return (
        not isinstance(test, Unknown) or test.origin in ("computed", "either") or test.arguments is not None
    )


def _chooses(w: PieceList, fork: Fork, arms: int, written: Sequence[Piece]) -> bool:
    """Whether a fork is met on each turn, and its arms are not only two ways to the same tools."""
    depth, sent = len(w.path), [list[tuple[str, str]]() for _ in range(arms)]
    for piece in written:
        sent[piece.path[depth][1]].append((piece.kind, piece.text))
    is_each_turn = w.m.site.holds(fork.site) or bool(w.m.world.index.turn_calls(fork.site))
    return is_each_turn and any(arm != sent[0] for arm in sent)


def _asks_for_a_kind(test: ir.Expr | None) -> bool:
    """Whether a test asks only for a value's class or whether it is set, which outlasts its changes."""
    match test:
        case ir.Compare(operator="is" | "is not", right=ir.Constant(value=None)):
            return True
        case ir.Compare(operator="==" | "!=", right=ir.Constant(value="")):
            return True
        case ir.Operation(operator="and" | "or"):
            return any(dotted(one) == "isinstance" for one in test.operands) or _asks_for_a_kind(
                test.operands[-1]
            )
        case ir.Unary(operator="not"):
            return _asks_for_a_kind(test.operand)
    return isinstance(test, ir.Call) and dotted(test) == "isinstance"


def write_repeat(w: PieceList, loop: Repeat, write: Callable[[Items], None]) -> None:
    """Write a loop's body once, as repeated pieces, behind a piece for what decides its members or order."""
    start, was_stable, repeated = len(w.pieces), w.is_stable, w.repeated
    # The members of a set or a shuffled list are all there. Only their order is open.
    w.repeated = repeated or loop.source is not None
    outside = w.outside_list
    if w.repeated and not outside:
        w.outside_list = len(w.trail)
    if loop.cause is not None:
        w.add_hole(loop.cause, loop.site)
    first = len(w.pieces)
    write(loop.items)
    w.repeated, w.outside_list = repeated, outside
    written = w.pieces[first:]
    if not written or (loop.source is not None and all(piece.kind == "text" for piece in written)):
        del w.pieces[start:first]
    if not written or loop.cause is not None:
        return
    if w.part == "system" and not any(piece.is_seen_to_change for piece in written):
        w.pieces[start:start] = unknowns.pieces_for_members(w, loop.source)
    if was_stable:
        variability = w.m.attempt(limits.CONDITION_EXPRESSIONS, lambda: w.variability.of(loop.source))
        is_fixed = (variability or OPEN).is_fixed
        kind: PieceKind = "fixed" if is_fixed else "fork"
        w.pieces.insert(start, replace(written[0], kind=kind, text="a list", hole=None, path=w.path))
        w.is_stable &= is_fixed


def each_member(w: PieceList, items: Items, write: Callable[[Value], None]) -> None:
    """Call `write` with each member of a list, through its branches and loops."""
    for item in items:
        if isinstance(item, Branch):
            write_fork(w, item.fork, item.arms, lambda arm: each_member(w, arm, write))
        elif isinstance(item, Repeat):
            write_repeat(w, item, lambda run: each_member(w, run, write))
        elif isinstance(item, Value):
            write(item)
