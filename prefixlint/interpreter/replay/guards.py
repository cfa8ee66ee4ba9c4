"""The conditions under which a place runs, and whether they can be expected to hold turn after turn."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, takewhile

from msgspec import Struct

from prefixlint.interpreter.predicates import PRESENCE_CALLS, conjuncts
from prefixlint.interpreter.replay.conversation import ROLE_WORDS
from prefixlint.interpreter.replay.sites import ProgramPoint
from prefixlint.source import ir
from prefixlint.source.syntax import children, constant_text, dotted, is_inequality, last_name, walk

_MISMATCHES = ("!=", "is not", "not in")
_READS_A_VALUE = (*PRESENCE_CALLS, "bool")


class Guard(Struct, frozen=True):
    """One test, without its `not`, and the outcome that lets the place run."""

    test: ir.Expr
    holds: bool
    block: tuple[ir.Node, ...]
    """All that runs on that outcome."""

    @property
    def _matches(self) -> bool:
        """Whether the place runs on a match: `a == b`, `a in b` or `a is b`."""
        test = self.test
        is_matched = isinstance(test, ir.Compare) and not is_inequality(test)
        return is_matched and self.holds is (getattr(test, "operator", "") not in _MISMATCHES)

    @property
    def is_rare(self) -> bool:
        """Whether it is seen to fail on most turns: it holds on every nth, or only the first time."""
        is_nth = self._matches and getattr(getattr(self.test, "left", None), "operator", "") == "%"
        return is_nth or self._undoes_itself

    @property
    def is_command(self) -> bool:
        """Whether it tests for a slash command, as `line == "/clear"` and `line.startswith("/save")` do."""
        is_asked = self._matches or (self.holds and isinstance(self.test, ir.Call))
        return is_asked and any((constant_text(one) or "").startswith("/") for one in walk(self.test))

    @property
    def _undoes_itself(self) -> bool:
        """Whether the block makes its own test fail, as in `if key not in sessions: sessions[key] = ...`."""
        match self.test:
            case ir.Compare(operator="in" | "not in", right=subject):
                is_missing = not self._matches
            case ir.Compare(left=subject, right=ir.Constant(value=None)):
                is_missing = self._matches
            case ir.Compare():
                return False
            case subject:
                is_missing = not self.holds
        name = dotted(subject)
        # A local variable starts afresh on each call, so only fields and entries count.
        writes = (
            node.value
            for one in self.block
            for node in (walk(one) if name else ())
            if isinstance(node, ir.Assign)
            and any(dotted(target) == name and not isinstance(target, ir.Name) for target in node.targets)
        )
        return any(is_missing or (isinstance(one, ir.Constant) and not one.value) for one in writes)

    @property
    def is_threshold(self) -> bool:
        """Whether it compares a size, other than to see that there is something."""
        sides = children(self.test) if is_inequality(self.test) else ()
        return bool(sides) and not any(isinstance(one, ir.Constant) and one.value in (0, 1) for one in sides)

    def is_an_event(self, known: set[str]) -> bool:
        """Whether it waits for one case among several, for the answer of a call, or for a flag.

        A field or a constant is a setting. So are the variables in `known`.
        """
        test = self.test
        if self._matches:
            sides = children(test)
            words = {constant_text(one) for one in walk(test)} - {None}
            is_of_a_turn = not ROLE_WORDS.keys().isdisjoint(words)
            is_setting = any(
                isinstance(one, ir.Attribute) and dotted(one).startswith("self.") for one in sides
            )
            is_lookup = getattr(test, "operator", "").endswith("in") and not words
            return not (is_of_a_turn or is_setting or is_lookup)
        if isinstance(test, ir.Name):
            return test.id not in known and not test.id.isupper()
        is_answer = isinstance(test, ir.Call) and last_name(test.function) not in _READS_A_VALUE
        return is_answer or (self.holds and isinstance(test, ir.Opaque))


def guards_of(place: ProgramPoint) -> list[Guard]:
    """The guards of a place in its own function: the tests around it, and earlier tests that leave."""
    steps = reversed(list(pairwise((*place.around, place.node))))
    found: list[Guard] = []
    for outer, inner in steps:
        found += _guards_between(outer, inner)
        if outer is place.function:
            break
    return found


def _guards_between(outer: ir.Node, inner: ir.Node) -> Iterator[Guard]:
    if isinstance(outer, ir.Conditional) and inner is not outer.test:
        yield from _guards(outer.test, inner is outer.then, (inner,))
    arms = outer.arms if isinstance(outer, ir.If) else ()
    blocks = (*(block for _, block in arms), getattr(outer, "body", ()), getattr(outer, "otherwise", ()))
    block = next((one for one in blocks if isinstance(one, tuple) and inner in one), ())
    for test, own in arms if block else ():
        yield from _guards(test, own is block, block)
        if own is block:
            break
    for position, earlier in enumerate(takewhile(lambda one: one is not inner, block)):
        for test, own in earlier.arms if isinstance(earlier, ir.If) else ():
            if own and isinstance(own[-1], ir.Return | ir.Jump) and getattr(own[-1], "kind", "") != "raise":
                yield from _guards(test, False, block[position + 1 :])


def _guards(test: ir.Expr, holds: bool, block: tuple[ir.Node, ...]) -> Iterator[Guard]:
    return (Guard(part, outcome, block) for part, outcome in conjuncts(test, holds))
