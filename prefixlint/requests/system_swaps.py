"""A system text that is replaced between two requests of one conversation.

    thread.send(page)
    thread.system = JUDGE
    thread.send("Now decide.")

The second request shares nothing with the first, although it repeats all of its history.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from prefixlint.interpreter.replay.conversation import Change
from prefixlint.interpreter.replay.sites import PointKind, ProgramPoint, are_apart, nodes_in
from prefixlint.interpreter.sources import LIFETIMES
from prefixlint.interpreter.world import World
from prefixlint.model.request import Hole, HoleKind
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import dotted, last_name, walk

_SETS_A_FIELD = re.compile(r"\.(\w+) *=(?!=)")
_ADVICE = "keep the system text, and give the new instructions in a message at the end"


def swaps_in(world: World, definition: Definition) -> Iterator[Hole]:
    """A hole for each assignment to an object's system text that lies between two of its sends."""
    if not any(_is_system(world, field) for field in _SETS_A_FIELD.findall(definition.text)):
        return
    for position, (node, _) in enumerate(nodes_in(definition)):
        match node:
            case ir.Assign(targets=(ir.Attribute(value=owner, name=field),)) if _is_system(world, field):
                if _is_between_sends(world, definition, position, dotted(owner)):
                    hole = Hole(Change.REWRITES.value, "the new system text", LIFETIMES["request"], node.site)
                    yield replace(hole, confidence="medium", advice=_ADVICE, kind=HoleKind.SWAP)


def _is_between_sends(world: World, definition: Definition, position: int, name: str) -> bool:
    """Whether the named object is sent ahead of a node and behind it, on one path and in one conversation."""
    nodes, sending = nodes_in(definition), set(world.index.sending_calls(definition.site))
    swap = ProgramPoint(PointKind.EDIT, *nodes[position])
    uses = [
        (index, node, outer[-1])
        for index, (node, outer) in enumerate(nodes)
        if _mentions(node, name) and not are_apart(ProgramPoint(PointKind.CALL, node, outer), swap)
    ]
    seen = [index for index, node, _ in uses if node.site in sending]
    sends = seen if sending else _unseen_sends(world, name, uses, position)
    before, after = [one for one in sends if one < position], [one for one in sends if one > position]
    if not before or not after:
        return False
    between = (node for node, _ in nodes[before[-1] : after[0]] if node is not swap.node)
    return not any(_starts_anew(world, node, name) for node in between)


def _unseen_sends(world: World, name: str, uses: list[tuple[int, ir.Node, ir.Node]], swap: int) -> list[int]:
    """The indices of the uses that are taken for sends, where a callback does the sending.

    They hand the object to a loop that asks it for requests, or use a result of it behind the swap.
    """

    def is_handed_on(call: ir.Node) -> bool:
        if not isinstance(call, ir.Call) or name not in (given := list(map(dotted, call.arguments))):
            return False
        callees = (world.project.definition_at(site) for site, _ in world.index.callees(call.site))
        return any(_asks_in_a_loop(one, given.index(name)) for one in callees if one)

    return [
        index
        for index, call, parent in uses
        if is_handed_on(call) or (index > swap and not isinstance(parent, ir.Evaluate))
    ]


def _asks_in_a_loop(definition: Definition, position: int) -> bool:
    """Whether a loop uses the result of a method of the argument at a position."""
    names = [one.name for code in definition.code() for one in getattr(code, "parameters", ())]
    own = [name for name in names if name not in ("self", "cls")][position : position + 1]
    for node, around in nodes_in(definition):
        match node:
            case ir.Call(function=ir.Attribute(value=ir.Name(id=name))) if name in own:
                is_used = not isinstance(around[-1], ir.Evaluate)
                if is_used and any(isinstance(one, ir.For | ir.While) for one in around):
                    return True
    return False


def _is_system(world: World, field: str) -> bool:
    return "system" in world.index.field_sorts(field)


def _mentions(node: ir.Node, name: str) -> bool:
    parts = walk(node) if isinstance(node, ir.Call) else ()
    return any(isinstance(one, ir.Name | ir.Attribute) and dotted(one) == name for one in parts)


def _starts_anew(world: World, node: ir.Node, name: str) -> bool:
    """Whether the object or its history may be replaced, which opens another conversation."""
    if isinstance(node, ir.Assign):
        targets = [target for target in node.targets if f"{dotted(target)}.".startswith(f"{name}.")]
        return any(dotted(one) == name or world.index.field_sorts(last_name(one)) for one in targets)
    # A method that is given nothing cannot add a turn, and may well empty the history.
    call = node.value if isinstance(node, ir.Evaluate) else None
    is_bare = isinstance(call, ir.Call) and not call.arguments and not call.keywords
    return call is not None and is_bare and dotted(call).startswith(f"{name}.")
