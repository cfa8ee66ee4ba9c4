"""The values of a prompt file's slots, where a setting names the file and so no code is seen to load it."""

from __future__ import annotations

import re
from collections.abc import Set
from functools import partial
from posixpath import commonpath

from prefixlint.interpreter import functions, limits
from prefixlint.interpreter.criterion import Criterion
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Dict, Value
from prefixlint.source import ir
from prefixlint.source.syntax import constant_text

_FEWEST_SLOTS = 3
"""Fewer names than this are shared by dicts that have nothing to do with the prompt."""


def table_for(m: Machine, slots: Set[str]) -> Dict | None:
    """The dict that is written with an entry for each slot. Of several, the nearest to the file."""
    if len(slots) < _FEWEST_SLOTS:
        return None
    rarest = max(sorted(slots), key=len)
    entries = {slot: re.compile(rf"""{slot}(?<=["']{slot})["']\s*:""") for slot in slots}
    makers = [
        one
        for one in m.project.definitions_matching(rarest, entries[rarest])
        if one.kind == "function" and all(entry.search(one.text) for entry in entries.values())
    ]
    if not makers:
        return None
    maker = max(makers, key=lambda one: len(commonpath([m.site.path, one.module.path])))
    criterion = _Tables(slots)
    criterion.mark(functions.body_of(maker))
    if criterion.enclosing:
        m.within(limits.STEPS_PER_LOOP, partial(functions.run_definition, m, maker, Frame(None), criterion))
    return next((table for table in map(m.force, criterion.found) if isinstance(table, Dict)), None)


class _Tables(Criterion):
    def __init__(self, slots: Set[str]) -> None:
        super().__init__()
        self._slots = slots
        self.found: list[Value] = []

    def wants(self, node: ir.Node) -> bool:
        return isinstance(node, ir.DictDisplay) and self._slots <= {
            constant_text(key) for key, _ in node.entries
        }

    def sends(self, node: ir.Node) -> bool:
        return False

    def saw(self, m: Machine, frame: Frame, node: ir.Node, value: Value) -> None:
        self.found.append(value)
