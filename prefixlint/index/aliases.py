"""Changes that are made to a value under another name: a loop's variable, or a callee's parameter."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from prefixlint.index.facts import Attr, Call, Item, Term, Write
from prefixlint.index.units import Files, Unit

_GIVE_MEMBERS = ("enumerate", "reversed", "zip", "next", "list")


class Aliases:
    def __init__(self, files: Files) -> None:
        self._files = files
        self.writes = cache(_through_aliases)
        self.handed_to = cache(_handed_to)
        self.field_writes = cache(self._field_writes)

    def _field_writes(self, name: str) -> list[tuple[Unit, list[Write]]]:
        """The methods that change a field of this name through an alias of it, or of one of its members."""
        methods = (one for one in self._files.using(name) if one.owner)
        return [(one, writes) for one in methods if (writes := self.writes(one).get(f".{name}"))]

    def may_change(self, function: Unit, parameter: str) -> bool:
        """Whether a function changes an argument in place, or hands it to a call that may."""
        is_changed = any(one.keys or one.kind != "set" for one in function.writes.get(parameter, ()))
        return is_changed or parameter in self.writes(function) or parameter in self.handed_to(function)


def _through_aliases(unit: Unit) -> dict[str, list[Write]]:
    """In `for one in items: one["k"] = v`, the write to `one` changes `items`."""
    found: dict[str, list[Write]] = defaultdict(list)
    for name, writes in unit.writes.items():
        if changes := [write for write in writes if write.keys or write.kind in ("put", "drop")]:
            sources = (write.value for write in writes if write not in changes)
            for container in dict.fromkeys(one for source in sources for one in _containers(unit, source)):
                found[container] += changes if container != name else ()
    return found


def _handed_to(unit: Unit) -> dict[str, list[tuple[Call, int]]]:
    """For each variable, the calls that are given it or a member of it, and may change it."""
    found = defaultdict(list)
    for call in (one for one in unit.calls if one.is_statement):
        for position, argument in enumerate(call.arguments):
            for container in _containers(unit, argument.value):
                found[container].append((call, position))
    return found


def _containers(unit: Unit, term: Term) -> Iterator[str]:
    """The variables, and fields as `.name`, of which a term may be a member."""
    if isinstance(term, str):
        yield term
    elif isinstance(term, Item) or (isinstance(term, Attr) and term.is_key and term.name.isdigit()):
        yield from _containers(unit, term.base)
    elif isinstance(term, Attr) and not term.is_key:
        yield f".{term.name}"
    elif isinstance(term, int) and unit.calls[term].callee in _GIVE_MEMBERS:
        yield from (name for one in unit.calls[term].arguments for name in _containers(unit, one.value))
