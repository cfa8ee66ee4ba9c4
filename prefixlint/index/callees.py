"""Which functions a call may reach.

Where the class of a receiver is not known, each method of that name that fits the arguments is a candidate.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from prefixlint.index.arguments import fits
from prefixlint.index.facts import Attr, Call, Entry
from prefixlint.index.inference import Inference, Instance
from prefixlint.index.symbols import Variable, definitions_of
from prefixlint.index.units import Unit

_OF_BUILTINS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))
"""A call of such a method on an unknown object is nearly always on a string or a container."""

_UNRELATED_CANDIDATES = 4
"""A method name that more families of classes have, such as `run`, says nothing about what is called."""


class Callee(NamedTuple):
    unit: Unit
    """A function, or a class that is constructed."""
    is_candidate: bool = False


class Caller(NamedTuple):
    unit: Unit
    call: Call
    skipped: int = 0
    """Leading arguments that are not the function's, as in `to_thread(function, a, b)`."""
    is_candidate: bool = False

    @property
    def arguments(self) -> Sequence[Entry]:
        return self.call.arguments[self.skipped :]


class Callees:
    def __init__(self, inference: Inference) -> None:
        self.inference, self.symbols, self.files = inference, inference.symbols, inference.symbols.files
        self.targets = cache(self._targets)
        self.likely_targets = cache(self._likely_targets)

    def _targets(self, unit: Unit, call: Call) -> list[Callee]:
        callee, found = call.callee, self.inference.of(unit, call.callee)
        targets = [Callee(one) for one in found if isinstance(one, Unit)]
        for instance in (one for one in found if isinstance(one, Instance)):
            methods = self.inference.member(instance, "__call__")
            targets += [Callee(one) for one in methods if isinstance(one, Unit)]
        if (
            isinstance(callee, Attr)
            and not callee.is_key
            and self._may_be_any_object(unit, callee, bool(found))
        ):
            known = {target.unit for target in targets}
            fitting = (
                one
                for one in self.files.methods_named(callee.name)
                if one not in known and one is not unit and fits(one, call.arguments)
            )
            targets += [Callee(one, True) for one in fitting]
        return targets

    def _likely_targets(self, unit: Unit, call: Call) -> list[Callee]:
        """Like `targets`, but empty if all are candidates from many unrelated classes."""
        targets = self.targets(unit, call)
        families = {self.symbols.lineage(one.unit.owner)[-1] for one in targets if one.unit.owner}
        is_a_crowd = len(families) > _UNRELATED_CANDIDATES and all(one.is_candidate for one in targets)
        return [] if is_a_crowd else targets

    def _may_be_any_object(self, unit: Unit, method: Attr, is_found: bool) -> bool:
        """Whether the receiver's class is so uncertain that any method of this name may run."""
        if method.name in _OF_BUILTINS:
            return False
        receivers = self.inference.of(unit, method.base)
        if any(isinstance(one, Instance) and self.symbols.is_protocol(one.cls) for one in receivers):
            return True
        # An object that lacks the method may be a proxy, or a member of the container that it stands for.
        return (
            not is_found
            and not any(isinstance(one, str) and self.inference.is_described(one) for one in receivers)
            and not self._is_own(unit, method)
        )

    def _is_own(self, unit: Unit, method: Attr) -> bool:
        """Whether a method is called on `self` or on `super()`."""
        base = method.base
        if isinstance(base, int):
            return bool(unit.calls[base].callee == "super")
        return isinstance(base, str) and unit.home_of(base).receiver == base

    def library_names(self, unit: Unit, call: Call) -> list[str]:
        """The dotted names from outside the project that a call may be of."""
        return [one for one in self.inference.of(unit, call.callee) if isinstance(one, str)]

    def constructor(self, cls: Unit) -> Unit | None:
        definers = self.symbols.definers(cls, "__init__", exact=True)
        return next(
            (one for definer in definers for one in definitions_of(Variable(definer, "__init__"))), None
        )
