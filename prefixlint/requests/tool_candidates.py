"""The project's tools that can be in a list whose members the interpreter does not see."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from prefixlint.interpreter import expressions, functions
from prefixlint.interpreter.classes import ClassInfo
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Class, Value
from prefixlint.model.request import Piece
from prefixlint.model.site import Site
from prefixlint.semantics import tools
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import walk


def candidates(m: Machine, sources: Sequence[Site], written: Sequence[Piece]) -> list[Value]:
    """The classes and functions that flow into any of the `sources`, less those that are written already.

    Tools that are discovered or imported by name flow nowhere. The subclasses of their base stand for them.
    """
    sites = dict.fromkeys(site for source in sources for site in m.world.index.definitions_at(source))
    found = [one for site in sites if (one := m.project.definition_at(site)) and one.site.line == site.line]
    decorated = list(
        _registered_by_decorators(m, (*sources, *(one.site for one in written if one.kind == "unknown")))
    )
    found = list(dict.fromkeys((*found, *decorated)))
    classes = [m.world.class_info(one) for one in found if one.kind == "class"]
    concrete = [info for info in classes if tools.describes_itself(info)]
    documented = [
        one
        for one in found
        if _is_documented_function(m, one) or (one in decorated and one.kind == "function")
    ]
    if not concrete and not documented:
        named = (*classes, *_converting(m, written), *_declared(m, sources))
        bases = filter(tools.is_base_of_tools, named)
        heirs = dict.fromkeys(heir for info in bases for heir in info.subclasses)
        concrete = list(filter(tools.describes_itself, heirs or _taking(m, classes)))
    concrete = [info for info in concrete if not _is_a_variant(info, concrete)]
    texts = [piece.site for piece in written if piece.kind == "text"]

    def is_new(definition: Definition) -> bool:
        return not any(map(definition.site.holds, texts))

    return [
        *(Class(info) for info in concrete if is_new(info.definition)),
        *(functions.function_of(m, one) for one in documented if is_new(one)),
    ]


def _is_a_variant(info: ClassInfo, others: Sequence[ClassInfo]) -> bool:
    """Whether it only changes how another of the tools runs, so that one of the two is sent."""
    return any(
        other is not info and other in info.lineage and tools.is_described_alike(info, other)
        for other in others
    )


def _registered_by_decorators(m: Machine, sites: Iterable[Site]) -> Iterator[Definition]:
    """What is decorated with a function at one of the sites, or with a method of the same class."""
    holders = dict.fromkeys(filter(None, map(m.project.definition_at, dict.fromkeys(sites))))
    routines = [m.world.routine(one) for one in holders if one.kind == "function"]
    routines += [method for one in holders if one.owner for method in m.world.class_info(one.owner).methods]
    for name in dict.fromkeys(routine.name for routine in routines if routine.changed):
        # The index holds calls, and a decorator is applied without one.
        use = re.compile(rf"@(?:\w+\.)*{name}(?![\w.])")
        yield from (
            one for one in m.project.definitions_matching(name, use) if use.search(one.masked_decorators)
        )


def _is_documented_function(m: Machine, definition: Definition) -> bool:
    node = (
        m.world.routine(definition).node if definition.kind == "function" and not definition.owner else None
    )
    return node is not None and node.docstring is not None


def _taking(m: Machine, schemas: Sequence[ClassInfo]) -> list[ClassInfo]:
    """The classes that are generic over a schema in their file, as `class Search(Tool[Arguments])` is."""
    homes = {(info.name, info.definition.module.path) for info in schemas if info.field_order}
    found = (
        one
        for name in sorted({name for name, _ in homes})
        for one in m.project.definitions_matching(name, re.compile(rf"class \w+\(\s*[\w.]+\[\s*{name}\b"))
        if one.kind == "class" and (name, one.module.path) in homes
    )
    return list(map(m.world.class_info, dict.fromkeys(found)))


def _declared(m: Machine, sources: Sequence[Site]) -> Iterator[ClassInfo]:
    """The classes in the return types of the functions that hold the sources, as in `list[type[Tool]]`."""
    for definition in dict.fromkeys(filter(None, map(m.project.definition_at, sources))):
        node = m.world.routine(definition).node if definition.kind == "function" else None
        for name in walk(node.returns) if node and node.returns else ():
            if isinstance(name, ir.Name):
                value = m.force(expressions.delay(m, Frame(definition.module), name))
                yield from [value.info] if isinstance(value, Class) else []


def _converting(m: Machine, written: Sequence[Piece]) -> Iterator[ClassInfo]:
    """The classes whose methods wrote the unseen parts."""
    for site in dict.fromkeys(piece.site for piece in written if piece.kind == "unknown"):
        if (definition := m.project.definition_at(site)) and definition.owner:
            yield m.world.class_info(definition.owner)
